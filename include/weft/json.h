/** @file
 * Values as JSON.
 *
 * This is the library `weft::json` (pkg-config: weft-json), which needs jansson, so weft.h does not
 * include it. docs/json.md has the form of each kind of field.
 *
 * Text is UTF-8, ends with a NUL, and is the caller's. No result depends on the locale or the
 * floating-point mode: `to_json` and `from_json` too run in the "C" locale and the default mode.
 * Memory comes from malloc, and none is kept after a call.
 *
 * A type goes by its callback, or else by its fields or its kind. One that has none of them is
 * WEFT_ERR_INVALID, unless it is a tag. So is a `split` type with `destroy` and no callback, unless
 * a field's type has `destroy`.
 */
#ifndef WEFT_JSON_H
#define WEFT_JSON_H

#include <weft/type.h>

/* Passing a limit gives WEFT_ERR_LIMIT, in writing as in reading. */
#define WEFT_MAX_JSON_SIZE (1U << 23) /**< Bytes in one text, without its NUL. */
#define WEFT_MAX_JSON_DEPTH 64        /**< Arrays and objects within each other. */

WEFT_BEGIN_

/**
 * Writes `value` with no white space, and returns the text's length, or 0 on failure. If that is
 * not less than `capacity`, `text` is left empty: call again with room for the length and a NUL.
 * `text` may be NULL if `capacity` is 0.
 *
 * `world` takes the errors. It may be NULL, and then any thread may call this.
 * Where: the world's thread, or any system.
 */
WEFT_API_ size_t weft_json_write(const weft_world *world, const weft_type *type, const void *value,
                                 char *text, size_t capacity);

/**
 * Updates `value`, which stays the caller's, and in which each field that `text` leaves out stays
 * as it is. Text that does not fit the type is WEFT_ERR_FORMAT, with the field's path in the
 * message, and changes nothing. A type with `destroy` needs `copy` if it, or a type within it, has
 * `from_json`.
 *
 * `world` is as for weft_json_write.
 * Where: the world's thread, or any system.
 */
WEFT_API_ weft_status weft_json_read(const weft_world *world, const weft_type *type, void *value,
                                     const char *text);

/**
 * As weft_json_write for an entity's component, in either layout, with the callbacks that the world
 * has for the type. If the component is absent or the entity dead, it returns 0, silently.
 * `world` is required, here and in weft_json_set.
 * Where: world readable.
 */
WEFT_API_ size_t weft_json_get(const weft_world *world, weft_entity entity, const weft_type *type,
                               char *text, size_t capacity);

/**
 * weft_json_read into a copy of an entity's component, or into the default value if it is absent,
 * and then weft_set. The callbacks are those that the world has for the type. To copy a value whose
 * type has `destroy` needs `copy`. A dead entity is WEFT_ERR_DEAD_ENTITY.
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
