/*
 * A copy of every value of one type, and how the world has come to differ from it.
 *
 * An update has three steps: note the differences, get memory and copies for them, and commit. The
 * last cannot fail, and the others change nothing, so a failed update loses no change.
 */
#ifndef WF_TRACKERS_SHADOW_H
#define WF_TRACKERS_SHADOW_H

#include "core/types/types.h"

#include <weft/tracker.h>

/* An array of values, aligned as their type asks. */
typedef struct wf_shelf {
    char *bytes;
    size_t capacity;
} wf_shelf;

/* A value that differs, but in no field that is tracked. Its copy is renewed without a word. */
#define WF_UNTRACKED_CHANGE ((weft_change_kind)0)

typedef struct wf_shadow {
    weft_world *world;
    const wf_type *type;
    weft_query *query;                          /* Of the entities that have the type. */
    weft_field fields[WEFT_MAX_TRACKED_FIELDS]; /* Those whose bit is set in `tracked`. */
    uint32_t tracked;

    /* The copies: three arrays in step. */
    wf_id_set owners;
    wf_shelf values;
    /* Whether the owner has been despawned, so that another with its id is told from it. */
    WF_VECTOR(bool) despawned;
    size_t despawned_count;
    wf_stamp since; /* Rows with no higher stamp equal their copies. */

    /* The latest update: two arrays in step. `former` owns a value for each note but an added. */
    WF_VECTOR(weft_change) notes;
    wf_shelf former;
    WF_VECTOR(weft_change) changes; /* The notes that are reported, with their values. */
} wf_shadow;

/* Fills `changes`. False, with nothing reported, if memory or a copy cannot be had. The world must
 * be sealed or shared, and every later write must get a stamp above `settled`. */
bool wf_shadow_update(wf_shadow *shadow, wf_stamp settled);
/* Ends the latest update's changes, and destroys the former values. */
void wf_shadow_forget(wf_shadow *shadow);

void wf_shadow_note_despawn(wf_shadow *shadow, weft_entity entity);

/* Whether it has any copy, present or former. */
static inline bool wf_shadow_has_copies(const wf_shadow *shadow) {
    return shadow->owners.ids.count || shadow->notes.count;
}

/* The first invariant that is broken, or NULL. */
const char *wf_shadow_validate(const wf_shadow *shadow);

/* Destroys every copy, as if it had never been updated. */
void wf_shadow_empty(wf_shadow *shadow);
void wf_shadow_trim(wf_shadow *shadow);
void wf_shadow_release(wf_shadow *shadow);

#endif
