/*
 * The table from ids to rows.
 *
 * An id is never reused, so one counter is all the state that a later frame depends on. An id's
 * home is the slot at its low bits: ids that were given out together lie together, and seldom
 * collide. From a taken home the search goes on in steps of a hash of the id. Each slot counts the
 * ids that passed over it, which ends a search without tombstones, and without ever moving a slot.
 */
#ifndef WF_ENTITIES_H
#define WF_ENTITIES_H

#include "core/errors.h"
#include "core/memory.h"

/* Far enough below 2^64 that an id plus any number of lanes cannot wrap. */
#define WF_LAST_ID (UINT64_MAX >> 1)

typedef struct wf_slot {
    weft_entity id; /* WEFT_NO_ENTITY in a free slot. */
    uint32_t archetype : 24;
    uint32_t passed : 8; /* Sticks at its maximum. */
    uint32_t row;
} wf_slot;

/* The `archetype` of an entity that a flush is changing. Its `row` is then the change's index. */
#define WF_CHANGING 0xffffffU

typedef struct wf_entities {
    wf_slot *slots;
    size_t mask; /* The number of slots, a power of two, less one. */
    size_t count;
    weft_entity next_id;
} wf_entities;

static inline wf_slot *wf_entity_home(const wf_entities *entities, weft_entity id) {
    return &entities->slots[id & entities->mask];
}

wf_slot *wf_entity_search(const wf_entities *entities, weft_entity id);

/* NULL for a dead entity. */
static inline wf_slot *wf_entity_find(const wf_entities *entities, weft_entity id) {
    wf_slot *home = wf_entity_home(entities, id);
    if (WF_LIKELY(home->id == id && id != WEFT_NO_ENTITY)) return home;
    return wf_entity_search(entities, id);
}

static inline void wf_slot_point(wf_slot *slot, uint32_t archetype, uint32_t row) {
    slot->archetype = archetype & WF_CHANGING;
    slot->row = row;
}

bool wf_entities_init(wf_entities *entities, const weft_allocator *allocator);
/* Makes room for `extra` inserts. Only this and wf_entities_trim move slots. */
bool wf_entities_reserve(wf_entities *entities, const weft_allocator *allocator, size_t extra);
wf_slot *wf_entity_insert(wf_entities *entities, weft_entity id);
void wf_entity_remove(wf_entities *entities, wf_slot *slot);
bool wf_entities_trim(wf_entities *entities, const weft_allocator *allocator);
void wf_entities_release(wf_entities *entities, const weft_allocator *allocator);

static inline weft_status wf_check_entity_count(const weft_world *world, const char *call,
                                                size_t count) {
    if (WF_LIKELY(count < WEFT_MAX_ENTITIES)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the world is at its limit of %u entities; despawn some first", call,
                   WEFT_MAX_ENTITIES);
}

static inline weft_status wf_check_entity_id(const weft_world *world, const char *call,
                                             weft_entity id) {
    if (WF_LIKELY(id <= WF_LAST_ID)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the world has run out of entity ids, whose limit is 2^63; make a new world",
                   call);
}

#endif
