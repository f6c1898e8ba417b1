/** @file
 * Converting values to and from JSON.
 *
 * These functions are in a separate library, `weft::json` (pkg-config: weft-json), which needs
 * jansson, so weft.h does not include this header. The JSON section of docs/files.md gives the
 * format of each kind of field.
 *
 * Text is NUL-terminated UTF-8, owned by the caller. Results do not depend on the locale or the
 * floating-point mode; `to_json` and `from_json` also run in the "C" locale and the default mode.
 * Temporary memory comes from malloc, and is freed before the call returns.
 *
 * A type is converted by its JSON callback if it has one, and otherwise by its fields or its kind.
 * A type with none of these is WEFT_ERR_INVALID, unless it is a tag. So is a `split` type with
 * `destroy` and no JSON callback, unless the type of one of its fields has `destroy`.
 */
#ifndef WEFT_JSON_H
#define WEFT_JSON_H

#include <weft/type.h>

/* Exceeding a limit gives WEFT_ERR_LIMIT, both in writing and in reading. */
#define WEFT_MAX_JSON_SIZE (1U << 23) /**< Bytes in one text, without its NUL. */
#define WEFT_MAX_JSON_DEPTH 64        /**< Nesting depth of arrays and objects. */

WEFT_BEGIN_

/**
 * Writes `value` to `text` as JSON with no white space. Returns the text's length, or 0 on failure.
 * If the length is `capacity` or more, `text` is left empty: call again with room for the length
 * plus a NUL. `text` may be NULL if `capacity` is 0.
 *
 * Errors are reported to `world`. If `world` is NULL, any thread may call this.
 * Where: the world's thread, or any system.
 */
WEFT_API_ size_t weft_json_write(const weft_world *world, const weft_type *type, const void *value,
                                 char *text, size_t capacity);

/**
 * Updates `value` from JSON. Fields that `text` omits keep their values, and the caller still owns
 * `value`. Text that does not match the type changes nothing and gives WEFT_ERR_FORMAT, with the
 * field's path in the message. A type that has `destroy` also needs `copy` if it, or a type nested
 * in it, has `from_json`.
 *
 * `world` is used as in weft_json_write.
 * Where: the world's thread, or any system.
 */
WEFT_API_ weft_status weft_json_read(const weft_world *world, const weft_type *type, void *value,
                                     const char *text);

/**
 * As weft_json_write, for an entity's component, which may be `split`. Uses the callbacks that the
 * world has registered for the type. Silently returns 0 if the component is absent or the entity is
 * dead. `world` is required, here and in weft_json_set.
 * Where: world readable.
 */
WEFT_API_ size_t weft_json_get(const weft_world *world, weft_entity entity, const weft_type *type,
                               char *text, size_t capacity);

/**
 * Updates an entity's component from JSON: calls weft_json_read on a copy of the component, or on
 * the default value if it is absent, and then weft_set. Uses the callbacks that the world has
 * registered for the type. Copying a value whose type has `destroy` needs `copy`. A dead entity
 * gives WEFT_ERR_DEAD_ENTITY.
 * Where: idle, or loop if the entity has the component.
 */
WEFT_API_ weft_status weft_json_set(weft_world *world, weft_entity entity, const weft_type *type,
                                    const char *text);

WEFT_END_

/** weft_json_write with a pointer to a T, type-checked. */
#define WEFT_JSON_WRITE(world, T, pointer, text, capacity) \
    weft_json_write(world, WEFT_TYPE(T), WEFT_CHECK_(T, pointer), text, capacity)
/** weft_json_read into a T, type-checked. */
#define WEFT_JSON_READ(world, T, pointer, text) \
    weft_json_read(world, WEFT_TYPE(T), WEFT_WRITABLE_(T, pointer), text)
/** weft_json_get for T. */
#define WEFT_JSON_GET(world, entity, T, text, capacity) \
    weft_json_get(world, entity, WEFT_TYPE(T), text, capacity)
/** weft_json_set for T. */
#define WEFT_JSON_SET(world, entity, T, text) weft_json_set(world, entity, WEFT_TYPE(T), text)

#endif
