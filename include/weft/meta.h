/** @file
 * Metadata: how tools show a type or a system.
 *
 * It has no part in a layout, a hash or a frame.
 */
#ifndef WEFT_META_H
#define WEFT_META_H

#include <weft/type.h>

WEFT_BEGIN_

/** Words in the `tags` of one weft_meta. */
#define WEFT_MAX_META_TAGS 8

/**
 * What tools show. The call that takes metadata resolves it once: each member that is unset comes
 * from `base`, and then `compute` may change any. The call copies the strings. All but the
 * description are limited to WEFT_MAX_NAME bytes.
 */
typedef struct weft_meta {
    const char *name WEFT_ZERO_;        /**< For display. It need not be unique. */
    uint32_t color WEFT_ZERO_;          /**< 0xRRGGBBAA. 0: none. */
    const char *group WEFT_ZERO_;       /**< A heading to list it under. It is no weft_group. */
    const char *description WEFT_ZERO_; /**< Free text. */
    /** Words to find it by, not types. Inherited as a whole, if none is set. */
    const char *tags[WEFT_MAX_META_TAGS] WEFT_ZERO_;
    const weft_type *base WEFT_ZERO_; /**< It must have metadata already. */
    /**
     * Its strings must last until the call that took the metadata returns. Like a type's callback,
     * it may only read resources and queue commands.
     */
    void (*compute)(struct weft_meta *meta, void *context) WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Handed to `compute`. */
} weft_meta;

/**
 * Replaces the metadata of `type`, and registers the type as its first write would. NULL or an
 * all-zero `meta` takes it away.
 * Where: idle.
 */
WEFT_API_ weft_status weft_type_set_meta(weft_world *world, const weft_type *type,
                                         const weft_meta *meta);

/**
 * The resolved metadata, or NULL, silently, if the type has none. Its tags come first in their
 * array, and it has no `base` or `compute`. It is the world's, and lasts until the next
 * weft_type_set_meta for the type.
 * Where: world readable, or a type's callback.
 */
WEFT_API_ const weft_meta *weft_type_meta(const weft_world *world, const weft_type *type);

WEFT_END_

#endif
