/** @file
 * Metadata that tools use to display a type or a system.
 *
 * It does not affect layouts, hashes or frames.
 */
#ifndef WEFT_META_H
#define WEFT_META_H

#include <weft/type.h>

WEFT_BEGIN_

/** The most `tags` in one weft_meta. */
#define WEFT_MAX_META_TAGS 8

/**
 * Display metadata. The call that takes it resolves it once: unset members are inherited from
 * `base`, and then `compute` may change any member. The call copies the strings. Each string except
 * `description` is limited to WEFT_MAX_NAME bytes.
 */
typedef struct weft_meta {
    const char *name WEFT_ZERO_;        /**< For display. It need not be unique. */
    uint32_t color WEFT_ZERO_;          /**< 0xRRGGBBAA. 0: none. */
    const char *group WEFT_ZERO_;       /**< A heading to list it under. Unrelated to weft_group. */
    const char *description WEFT_ZERO_; /**< Free text. */
    /**
     * Search keywords, unrelated to tag types. If none is set, all those of `base` are inherited.
     */
    const char *tags[WEFT_MAX_META_TAGS] WEFT_ZERO_;
    /** The type to inherit from. It must already have metadata. */
    const weft_type *base WEFT_ZERO_;
    /**
     * Adjusts the metadata. Strings that it sets must stay valid until the call that took the
     * metadata returns. Like a type's callback, it may only read resources and queue commands.
     */
    void (*compute)(struct weft_meta *meta, void *context) WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Passed to `compute`. */
} weft_meta;

/**
 * Replaces the metadata of `type`, and registers the type as its first write would. A NULL or
 * all-zero `meta` removes the metadata.
 * Where: idle.
 */
WEFT_API_ weft_status weft_type_set_meta(weft_world *world, const weft_type *type,
                                         const weft_meta *meta);

/**
 * Returns the type's resolved metadata, or silently NULL if it has none. Its tags are packed at the
 * start of their array, and `base` and `compute` are NULL. The world owns it, and it is valid until
 * the next weft_type_set_meta for the type.
 * Where: world readable, or a type's callback.
 */
WEFT_API_ const weft_meta *weft_type_meta(const weft_world *world, const weft_type *type);

WEFT_END_

#endif
