/*
 * All of a world's state that can affect a later frame, apart from any world. A snapshot keeps an
 * image; a save writes one out, and a load builds one.
 *
 * An image has type records of its own, and keeps rows in archetypes of those, called its tables.
 * So cells.h and stamps.h serve it as they do a world. A transient column has no bytes in a table:
 * test the column's type before reaching for a value. Of each pair of stamps only that of writes
 * counts.
 */
#ifndef WF_IMAGE_H
#define WF_IMAGE_H

#include "core/events/buffer.h"
#include "core/hierarchy/hierarchy.h"
#include "core/snapshot/ledger.h"

/* The events of one type that wait for a reader. How far each reader lags is in the ledger. */
typedef struct wf_event_backlog {
    wf_type *type;
    wf_event_buffer log;
    uint64_t readers; /* Their wf_readers_hash, which only a diff uses. */
} wf_event_backlog;

typedef struct wf_image {
    weft_allocator allocator;
    bool borrows; /* Its values are byte copies of a world's, and not its to destroy. */
    WF_VECTOR(wf_type *) types; /* Some may be unused. */
    wf_index types_by_key;
    WF_VECTOR(wf_archetype *) tables; /* In no order. Some may be empty. */
    wf_index tables_by_signature;
    /* In the order of setting. Each value is its type's `resource`. None is transient. */
    WF_VECTOR(wf_type *) resources;
    WF_VECTOR(wf_event_backlog) backlogs; /* By type name. Some may be empty. None is transient. */
    WF_VECTOR(wf_kin) links;              /* In no order. Their depths do not count. */
    wf_ledger ledger;
    weft_entity next_id;
    wf_stamp now; /* Above every stamp and cursor in it. */
} wf_image;

/* Whether a world's resource is a part of its state, as snapshots and files have it. */
static inline bool wf_has_kept_resource(const wf_type *type) {
    return type->resource && !type->borrowed && !type->own.type.transient;
}

/* Building one. Each of these returns NULL if there is no memory, and leaves it fit to release. */

static inline wf_image wf_image_empty(const weft_allocator *allocator) {
    return (wf_image){
        .allocator = *allocator, .next_id = WF_FIRST_ID, .now = WF_STAMPS_AT_FIRST.now};
}

/* Finds or makes its record of a sound descriptor. */
wf_type *wf_image_type(wf_image *image, const weft_type *type);
/* Adds a table with no rows. `types` are its own, distinct and sorted by name; it has no table of
 * them yet. */
wf_archetype *wf_image_add_table(wf_image *image, wf_type *const *types, size_t count);
/* Makes room, with no values and with stamps of 0. The caller sets `count` once it has filled them.
 */
bool wf_image_reserve_rows(wf_image *image, wf_archetype *table, size_t rows);
/* Adds a zeroed resource of one of its types that has none. */
void *wf_image_add_resource(wf_image *image, wf_type *type);
/* Finds or makes the backlog of one of its types. It lasts until the next is made. */
wf_event_backlog *wf_image_backlog(wf_image *image, wf_type *type);

/* NULL if it has none. The second takes an archetype of any world or image. */
wf_type *wf_image_find_type(const wf_image *image, wf_key key);
wf_archetype *wf_image_find_table(const wf_image *image, const wf_archetype *like);
const wf_event_backlog *wf_image_find_backlog(const wf_image *image, wf_key key);

/* Destroys its events. `world` may be NULL. */
void wf_event_backlog_empty(wf_event_backlog *backlog, weft_world *world);
/* Frees the tables that have no rows. */
void wf_image_trim(wf_image *image);
/* Destroys its values, unless it borrows them. `world` is sealed meanwhile, and may be NULL. */
void wf_image_release(wf_image *image, weft_world *world);

/* Around callbacks on values that are not the world's, or are so no longer: what they queue is
 * dropped, and uses up no id. `world` may be NULL. */
typedef struct wf_hush {
    wf_chain waiting;
    weft_entity next_id;
} wf_hush;

wf_hush wf_hush_begin(weft_world *world);
void wf_hush_end(weft_world *world, wf_hush hush);

/* Between an image and a world. A file needs only these. */

/* Refuses a world that is NULL, in a callback or a run, or has commands queued. */
weft_status wf_enter_at_rest(const weft_world *world, const char *call);

/* The same before a snapshot or a save. Watchers first report what they have yet to, since a
 * restore or a load has them skip to its state. */
weft_status wf_enter_to_capture(weft_world *world, const char *call);

/* Fills an empty image with byte copies. It calls no user's code, asks no type for `copy`, and
 * does not have the world keep stamps: if it keeps none, all in the image are 1. */
weft_status wf_image_borrow(wf_image *image, weft_world *world, const char *call);

/*
 * Restores an image by moving its values, after which it borrows them; on failure it still owns
 * them, and the world is as it was. Only the ledger is checked. The rest must be sound: ids are
 * distinct and not 0, and no more than WEFT_MAX_ENTITIES; links form trees of those; stamps are
 * from 1 to `now`; and neither `now` nor `next_id` is near its end.
 */
weft_status wf_image_move_in(wf_image *image, const wf_image *second, weft_world *world,
                             const char *call);
/* Whether that needs `second`, an equal image whose values replace owning ones that a hook changes.
 * It may be NULL otherwise, and is the caller's to release. */
bool wf_load_needs_second_image(const weft_world *world, const wf_image *image);

#endif
