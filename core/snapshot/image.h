/*
 * An image: a copy of all of a world's state that can affect a later frame, which depends on no
 * world. A snapshot keeps an image; a save writes one out, and a load builds one.
 *
 * An image has its own type records, and keeps rows in archetypes of those types, called its
 * tables. So storage/rows.h and storage/stamps.h work on an image as they do on a world, with two
 * exceptions. A transient column has no bytes in a table, so test the column's type before reading
 * a value. And a table uses only the write stamps, not the restore stamps.
 */
#ifndef WF_SNAPSHOT_IMAGE_H
#define WF_SNAPSHOT_IMAGE_H

#include "core/state/module.h"
#include "core/state/saved_state.h"
#include "core/storage/entities.h"
#include "core/storage/stamps.h"

#include <weft/snapshot.h>

/* The version at which an image last equalled a world. All zero if it never did. */
typedef struct wf_synced_version {
    /* A granule is equal in both if its stamps are no higher than this, and it has as many rows in
     * both. */
    wf_stamp mark;
    uint64_t clears; /* The world's `clear_count` then. */
} wf_synced_version;

/* What one module keeps in an image. */
typedef struct wf_image_part {
    const wf_module_type *module;
    void *data;
} wf_image_part;

enum { WF_MAX_IMAGE_PARTS = 8 };

typedef struct wf_image {
    weft_allocator allocator;
    bool borrows; /* Its values are shallow copies of a world's, so it must not destroy them. */
    WF_VECTOR(wf_type *) types; /* Some may be unused. */
    wf_hash_table types_by_key;
    WF_VECTOR(wf_archetype *) tables; /* In no order. Some may be empty. */
    wf_hash_table tables_by_signature;
    wf_image_part parts[WF_MAX_IMAGE_PARTS]; /* In the order of their modules. */
    size_t part_count;
    wf_saved_state saved_state;
    weft_entity next_id;
    wf_stamp now; /* Above every stamp and cursor in it. */
} wf_image;

/* Building an image. These return NULL or false if there is no memory, and the image can still be
 * released. */

static inline wf_image wf_image_empty(const weft_allocator *allocator) {
    return (wf_image){
        .allocator = *allocator, .next_id = WF_FIRST_ID, .now = WF_INITIAL_STAMPS.now};
}

/* Adds an empty part for each of the world's modules that needs one and has none yet. */
bool wf_image_add_parts(wf_image *image, const weft_world *world);

static inline void *wf_image_part_of(const wf_image *image, const wf_module_type *module) {
    const wf_image_part *part = image->parts;
    while (part->module != module)
        part++;
    return part->data;
}

#define WF_EACH_PART(each, image)                    \
    for (const wf_image_part *each = (image)->parts; \
         (each) < (image)->parts + (image)->part_count; (each)++)

/* Whether any of its rows or parts has the type. */
bool wf_image_has_values(const wf_image *image, const wf_type *type);

/* Finds or creates the image's record of a valid descriptor. */
wf_type *wf_image_type(wf_image *image, const weft_type *type);
/* Adds an empty table, which must not exist yet. `types` are the image's own records, distinct and
 * sorted by name. */
wf_archetype *wf_image_add_table(wf_image *image, wf_type *const *types, size_t count);
/* New rows are uninitialized, and have stamps of 0. The caller sets `count` once it has filled
 * them. */
bool wf_image_reserve_rows(wf_image *image, wf_archetype *table, size_t rows);

/* These return NULL if the image has no such thing. `like` may belong to any world or image. */
wf_type *wf_image_find_type(const wf_image *image, wf_key key);
wf_archetype *wf_image_find_table(const wf_image *image, const wf_archetype *like);
/* Frees the tables that have no rows. */
void wf_image_trim(wf_image *image);
/* Frees the tables and capacity that `world`, which the image equals, has given up itself. So an
 * image is never much larger than its world was, and allocates again only where the world does. */
void wf_image_reclaim(wf_image *image, const weft_world *world);
/* Frees the image and destroys its values, unless it borrows them. `world` is sealed meanwhile, and
 * may be NULL. */
void wf_image_release(wf_image *image, weft_world *world);

/* Copying between an image and a world, as far as files need it. */

/* Refuses a world that is NULL, in a callback or a run, or has commands queued. */
weft_status wf_enter_at_rest(const weft_world *world, const char *function);

/* The same check, before a snapshot or a save. It also has watchers report their pending changes,
 * since a restore or a load makes them skip to the captured state. */
weft_status wf_enter_to_capture(weft_world *world, const char *function);

/* Fills an empty image with shallow copies. It calls no user's code, needs no type to have `copy`,
 * and does not turn on the world's stamps: if they are off, every stamp in the image is 1. */
weft_status wf_image_borrow(wf_image *image, weft_world *world, const char *function);

/*
 * Restores an image by moving its values into the world, after which it only borrows them. If the
 * restore cannot be prepared, it still owns them, and the world is unchanged.
 *
 * Only the saved state is checked. The caller must have validated the rest: ids are distinct, not
 * 0, and no more than WEFT_MAX_ENTITIES; links form trees of those ids; stamps are from 1 to `now`;
 * and neither `now` nor `next_id` is about to overflow.
 */
weft_status wf_image_move_in(wf_image *image, const wf_image *second, weft_world *world,
                             const char *function);
/* Whether wf_image_move_in needs `second`: an equal image, whose values replace any owning values
 * that a hook changes. Otherwise `second` may be NULL. The caller releases it. */
bool wf_load_needs_second_image(const weft_world *world, const wf_image *image);

/* Whether two descriptors of one type agree on who destroys its values, and on saving them. */
static inline bool wf_same_ownership(const weft_type *a, const weft_type *b) {
    return !a->destroy == !b->destroy && a->transient == b->transient;
}

struct weft_snapshot {
    /* Its place among its world's snapshots, which are in the order of their last captures. */
    weft_snapshot *older;
    weft_snapshot *newer;
    wf_destroy_mark pending_destroy;
    weft_world *world; /* The world that it was taken from, or NULL once that is destroyed. */
    weft_allocator allocator; /* Of this record. */
    wf_synced_version synced; /* With `world`. */
    wf_image image;
};

/* Gives the snapshot's types the callbacks that its world has now. False if a type has since gained
 * or lost `destroy` or `transient`. */
bool wf_snapshot_rebind(const weft_snapshot *snapshot);

#endif
