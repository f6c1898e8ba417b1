/*
 * The entity table: a hash table from ids to rows.
 *
 * An id is never reused, so one counter is all the state that a later frame depends on. An id's
 * home slot is given by its low bits, so ids that were given out together lie together, and seldom
 * collide. A collision is resolved by double hashing. Each slot counts the ids that probed past it,
 * which ends a search without tombstones, and without ever moving a slot.
 */
#ifndef WF_STORAGE_ENTITIES_H
#define WF_STORAGE_ENTITIES_H

#include "core/state/parts.h"
#include "core/state/world.h"

#define WF_FIRST_ID 1
/* Far enough below 2^64 that an id plus any number of lanes cannot wrap. */
#define WF_LAST_ID (UINT64_MAX >> 1)

typedef struct wf_slot {
    weft_entity id; /* WEFT_NO_ENTITY in a free slot. */
    uint32_t row;   /* In its archetype. */
    /* The id of the row's segment, and in the low byte how many ids probed past this slot, which
     * saturates at 255. Access is by relaxed atomics, since in a flush one job may move a slot's
     * row while another's search probes past it. A free slot has segment 0. */
    uint32_t packed;
} wf_slot;

enum { WF_PROBE_BITS = 8, WF_MAX_PROBES = (1 << WF_PROBE_BITS) - 1 };

/* The segment of an entity that a flush is changing. Its `row` is then the change's index. */
#define WF_CHANGING (UINT32_MAX >> WF_PROBE_BITS)

static inline wf_slot *wf_entity_home(const wf_entities *entities, weft_entity id) {
    return &entities->slots[id & entities->mask];
}

/* The probe step. It is odd, so that it reaches every slot, and uses the high bits, since a
 * provider's ids may differ in those alone. */
static inline size_t wf_entity_step(weft_entity id) {
    return (size_t)(((id ^ id >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> 32) | 1;
}

/* The slot where an id most likely is, without a branch. For prefetching, once the home slot is in
 * the cache. */
static inline const wf_slot *wf_entity_guess(const wf_entities *entities, weft_entity id) {
    const size_t displaced = wf_entity_home(entities, id)->id != id;
    return wf_entity_home(entities, id + displaced * wf_entity_step(id));
}

/* Probes past the home slot. NULL if the id is not there. */
wf_slot *wf_entity_search(const wf_entities *entities, weft_entity id);

/* NULL for a dead entity. */
static inline wf_slot *wf_entity_find(const wf_entities *entities, weft_entity id) {
    wf_slot *home = wf_entity_home(entities, id);
    if (WF_LIKELY(home->id == id && id != WEFT_NO_ENTITY)) return home;
    return wf_entity_search(entities, id);
}

static inline uint32_t wf_slot_packed(const wf_slot *slot) {
    return __atomic_load_n(&slot->packed, __ATOMIC_RELAXED);
}

static inline uint32_t wf_slot_segment(const wf_slot *slot) {
    return wf_slot_packed(slot) >> WF_PROBE_BITS;
}

static inline void wf_slot_point(wf_slot *slot, uint32_t segment, uint32_t row) {
    const uint32_t packed = segment << WF_PROBE_BITS | (wf_slot_packed(slot) & WF_MAX_PROBES);
    __atomic_store_n(&slot->packed, packed, __ATOMIC_RELAXED);
    slot->row = row;
}

bool wf_entities_init(wf_entities *entities, const weft_allocator *allocator);
bool wf_entities_grow(wf_entities *entities, const weft_allocator *allocator, size_t needed);

/* The table is at most two thirds full. */
static inline bool wf_slots_hold(size_t slots, size_t count) {
    return count <= slots / 3 * 2;
}

/* Makes room for `extra` inserts. Only this and wf_entities_trim move slots. */
static inline bool wf_entities_reserve(wf_entities *entities, const weft_allocator *allocator,
                                       size_t extra) {
    const size_t needed = entities->count + extra;
    return WF_LIKELY(wf_slots_hold(entities->mask + 1, needed)) ||
           wf_entities_grow(entities, allocator, needed);
}

/* Finds a free slot for an id whose home is taken, and raises the probe counts on the way. */
wf_slot *wf_entity_probe_free(wf_entities *entities, weft_entity id);
/* Lowers those counts again. */
void wf_entity_undo_probes(wf_entities *entities, const wf_slot *slot);

static inline wf_slot *wf_entity_insert(wf_entities *entities, weft_entity id) {
    WF_ASSERT(id != WEFT_NO_ENTITY && wf_slots_hold(entities->mask + 1, entities->count + 1));
    wf_slot *slot = wf_entity_home(entities, id);
    if (WF_UNLIKELY(slot->id)) slot = wf_entity_probe_free(entities, id);
    slot->id = id;
    entities->count++;
    return slot;
}

static inline void wf_entity_remove(wf_entities *entities, wf_slot *slot) {
    WF_ASSERT(slot->id != WEFT_NO_ENTITY);
    if (WF_UNLIKELY(slot != wf_entity_home(entities, slot->id)))
        wf_entity_undo_probes(entities, slot);
    slot->id = WEFT_NO_ENTITY;
    wf_slot_point(slot, 0, 0);
    entities->count--;
}

/* Removes all entities, and leaves `next_id` as it is. */
void wf_entities_clear(wf_entities *entities);
bool wf_entities_trim(wf_entities *entities, const weft_allocator *allocator);
void wf_entities_release(wf_entities *entities, const weft_allocator *allocator);

static inline weft_status wf_check_entity_count(const weft_world *world, const char *function,
                                                size_t count) {
    if (WF_LIKELY(count < WEFT_MAX_ENTITIES)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the world is at its limit of %u entities; despawn some first", function,
                   WEFT_MAX_ENTITIES);
}

static inline weft_status wf_check_entity_id(const weft_world *world, const char *function,
                                             weft_entity id) {
    if (WF_LIKELY(id <= WF_LAST_ID)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the world has run out of entity ids, whose limit is 2^63; make a new world",
                   function);
}

/* Entity ids: the provider that may choose them, and notification of despawns. */

static inline bool wf_has_provider(const weft_world *world) {
    return world->provider.create;
}

/* Whether systems that defer must run one at a time, so that the provider is called in serial
 * order. */
static inline bool wf_provider_is_serial(const weft_world *world) {
    return world->provider.create && !world->provider.concurrent;
}

/* Replaces `*id`, the id that the world would give, with the provider's. An id that is alive is
 * refused here; one that only a queued spawn has is refused by the flush. Any thread of a stage may
 * call this. */
weft_status wf_provide_id(weft_world *world, const char *function, weft_entity *id);
weft_status wf_refuse_id_in_use(const weft_world *world, const char *function);

/* Checks an array of ids, but not what is in it. */
static inline weft_status wf_check_ids(const weft_world *world, const char *function,
                                       const weft_entity *ids, size_t count) {
    if (!ids && count) return WF_FAIL_NULL(world, function, "array of ids");
    if (count <= WEFT_MAX_ENTITIES) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the count passes the limit of %u entities; correct it", function,
                   WEFT_MAX_ENTITIES);
}

typedef void wf_despawn_fn(weft_world *world, weft_entity entity);

/* Calls `notify` for each of some entities that have just been despawned. */
typedef void wf_despawn_list(weft_world *world, const void *context, wf_despawn_fn *notify);

/* Notifies the subscribed modules of all the despawns, and then the id provider, which may read
 * those modules' state. */
void wf_notify_despawns(weft_world *world, wf_despawn_list *list, const void *context);

static inline bool wf_observes_despawns(const weft_world *world) {
    return world->subscribers || world->provider.remove;
}

void wf_provider_reset(weft_world *world);

#endif
