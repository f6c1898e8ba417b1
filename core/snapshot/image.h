/*
 * All of a world's state that can affect a later frame, apart from any world. A snapshot keeps an
 * image; a save writes one out, and a load builds one.
 *
 * An image has type records of its own, and keeps rows in archetypes of those, called its tables.
 * So cells.h and stamps.h serve it as they do a world. A transient column has no bytes in a table:
 * test the column's type before reaching for a value. Of each pair of stamps only that of writes
 * counts.
 */
#ifndef WF_SNAPSHOT_IMAGE_H
#define WF_SNAPSHOT_IMAGE_H

#include "core/state/module.h"
#include "core/state/saved_state.h"
#include "core/storage/entities.h"
#include "core/storage/stamps.h"

#include <weft/snapshot.h>

/* When an image last equalled a world. All zero: it never did. */
typedef struct wf_synced_version {
    wf_stamp mark;   /* A granule with no higher stamp, and as many rows, is the same in both. */
    uint64_t clears; /* The world's `version` then. */
} wf_synced_version;

/* What one module keeps in an image. */
typedef struct wf_image_part {
    const wf_module_type *module;
    void *data;
} wf_image_part;

enum { WF_MAX_IMAGE_PARTS = 8 };

typedef struct wf_image {
    weft_allocator allocator;
    bool borrows; /* Its values are byte copies of a world's, and not its to destroy. */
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

/* Building one. Each of these returns NULL if there is no memory, and leaves it fit to release. */

static inline wf_image wf_image_empty(const weft_allocator *allocator) {
    return (wf_image){
        .allocator = *allocator, .next_id = WF_FIRST_ID, .now = WF_INITIAL_STAMPS.now};
}

/* Gives it an empty part for each of the world's modules that has one, unless it has them. */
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

/* Finds or makes its record of a sound descriptor. */
wf_type *wf_image_type(wf_image *image, const weft_type *type);
/* Adds a table with no rows. `types` are its own, distinct and sorted by name; it has no table of
 * them yet. */
wf_archetype *wf_image_add_table(wf_image *image, wf_type *const *types, size_t count);
/* Makes room, with no values and with stamps of 0. The caller sets `count` once it has filled them.
 */
bool wf_image_reserve_rows(wf_image *image, wf_archetype *table, size_t rows);

/* NULL if it has none. The second takes an archetype of any world or image. */
wf_type *wf_image_find_type(const wf_image *image, wf_key key);
wf_archetype *wf_image_find_table(const wf_image *image, const wf_archetype *like);
/* Frees the tables that have no rows. */
void wf_image_trim(wf_image *image);
/* Destroys its values, unless it borrows them. `world` is sealed meanwhile, and may be NULL. */
void wf_image_release(wf_image *image, weft_world *world);

/* Between an image and a world. A file needs only these. */

/* Refuses a world that is NULL, in a callback or a run, or has commands queued. */
weft_status wf_enter_at_rest(const weft_world *world, const char *function);

/* The same before a snapshot or a save. Watchers first report what they have yet to, since a
 * restore or a load has them skip to its state. */
weft_status wf_enter_to_capture(weft_world *world, const char *function);

/* Fills an empty image with byte copies. It calls no user's code, asks no type for `copy`, and
 * does not have the world keep stamps: if it keeps none, all in the image are 1. */
weft_status wf_image_borrow(wf_image *image, weft_world *world, const char *function);

/*
 * Restores an image by moving its values, after which it borrows them; on failure it still owns
 * them, and the world is as it was. Only the ledger is checked. The rest must be sound: ids are
 * distinct and not 0, and no more than WEFT_MAX_ENTITIES; links form trees of those; stamps are
 * from 1 to `now`; and neither `now` nor `next_id` is near its end.
 */
weft_status wf_image_move_in(wf_image *image, const wf_image *second, weft_world *world,
                             const char *function);
/* Whether that needs `second`, an equal image whose values replace owning ones that a hook changes.
 * It may be NULL otherwise, and is the caller's to release. */
bool wf_load_needs_second_image(const weft_world *world, const wf_image *image);

struct weft_snapshot {
    wf_module module;
    weft_world *world;        /* Its home, or NULL once that has ended. */
    weft_allocator allocator; /* Of this record. */
    wf_synced_version synced; /* With its home. */
    wf_image image;
};

/* Gives its types the callbacks that its home has now. False if one has changed its nature. */
bool wf_snapshot_rebind(const weft_snapshot *snapshot);

#endif
