/*
 * A set of entity ids: an array of them, and an open-addressed table of their positions in it.
 * Adding, finding and removing take constant time, and the order owes nothing to the table.
 */
#ifndef WF_IDSET_H
#define WF_IDSET_H

#include "core/base/memory.h"

#define WF_NOWHERE SIZE_MAX

/* All zero is empty. */
typedef struct wf_idset {
    WF_VECTOR(weft_entity) ids;
    uint32_t *slots;   /* Each is a position plus one, or 0. At most half are taken. */
    size_t slot_count; /* A power of two, or 0. */
} wf_idset;

/* The id's position, or WF_NOWHERE. */
size_t wf_idset_find(const wf_idset *set, weft_entity id);

static inline bool wf_idset_has(const wf_idset *set, weft_entity id) {
    return wf_idset_find(set, id) != WF_NOWHERE;
}

/* Makes room for `count` ids in all. */
bool wf_idset_reserve(wf_idset *set, const weft_allocator *allocator, size_t count);
/* Appends an id that the set lacks, and has room for. */
void wf_idset_put(wf_idset *set, weft_entity id);
/* The last id takes its position. */
void wf_idset_remove_at(wf_idset *set, size_t position);
/* Its cost follows the ids, and not the room. It leaves the array's contents alone. */
void wf_idset_clear(wf_idset *set);
/* Whether the table leads to each id, and to nothing else. */
bool wf_idset_is_sound(const wf_idset *set);
/* Gives back what it can. It keeps more if it cannot get the memory for less. */
void wf_idset_trim(wf_idset *set, const weft_allocator *allocator);
void wf_idset_release(wf_idset *set, const weft_allocator *allocator);

/* Sorts ids, in an array with room for as many again. */
void wf_sort_ids(weft_entity *ids, size_t count);

#endif
