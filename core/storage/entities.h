/*
 * The entity table: a hash table from ids to rows.
 *
 * An id is never reused, so one counter is all the state that a later frame depends on. An id's
 * home slot is given by its low bits, so ids that were given out together lie together, and seldom
 * collide. One that finds its home taken goes to an overflow area after the homes. In another id's
 * home it would displace that id in turn, and after some turnover half the ids would be displaced.
 * Only where the overflow area is crowded does the search go on among the homes, by double hashing.
 * Each slot counts the ids that probed past it, which ends a search without tombstones.
 *
 * A large table is resized in steps, so that no call stalls: the next table is cleared, then takes
 * over, and then the previous one is drained into it.
 */
#ifndef WF_STORAGE_ENTITIES_H
#define WF_STORAGE_ENTITIES_H

#include "core/state/parts.h"
#include "core/state/world.h"

#define WF_FIRST_ID 1
/* Far enough below 2^64 that an id plus any number of lanes cannot wrap. */
#define WF_LAST_ID (UINT64_MAX >> 1)

typedef struct wf_slot {
    weft_entity id;   /* WEFT_NO_ENTITY in a free slot. */
    uint32_t row;     /* In its archetype. */
    uint32_t segment; /* The id of the row's segment; 0 in a free slot. */
} wf_slot;

/* There is one overflow slot for every 2^WF_OVERFLOW_SHIFT homes. */
enum { WF_OVERFLOW_SHIFT = 2 };

static inline wf_slot *wf_entity_home(const wf_entities *entities, weft_entity id) {
    return &entities->table.slots[id & entities->table.mask];
}

static inline uint32_t wf_entity_hash(weft_entity id) {
    return (uint32_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* The index of the first overflow slot that an id tries. The hash's highest bits choose it, since
 * those spread consecutive ids evenly. */
static inline size_t wf_overflow_index(size_t mask, weft_entity id) {
    return mask + 1 +
           (size_t)(wf_entity_hash(id) * ((uint64_t)mask + 1) >> (32 + WF_OVERFLOW_SHIFT));
}

/* The id's slot if it is its home or its first overflow slot, as nearly all are. Otherwise NULL.
 * WEFT_NO_ENTITY may find a free slot. */
WF_ALWAYS_INLINE wf_slot *wf_entity_find_near(wf_slot_table table, weft_entity id) {
    wf_slot *slot = &table.slots[id & table.mask];
    if (WF_LIKELY(slot->id == id)) return slot;
    slot = &table.slots[wf_overflow_index(table.mask, id)];
    return slot->id == id ? slot : NULL;
}

/* Looks everywhere. NULL if the id is not there. */
wf_slot *wf_entity_search(const wf_entities *entities, weft_entity id);

/* NULL for a dead entity. */
static inline wf_slot *wf_entity_find(const wf_entities *entities, weft_entity id) {
    wf_slot *home = wf_entity_home(entities, id);
    if (WF_LIKELY(home->id == id && id != WEFT_NO_ENTITY)) return home;
    return wf_entity_search(entities, id);
}

/* For an id that is in the table. */
static inline wf_slot *wf_entity_find_alive(const wf_entities *entities, weft_entity id) {
    wf_slot *home = wf_entity_home(entities, id);
    return WF_LIKELY(home->id == id) ? home : wf_entity_search(entities, id);
}

static inline void wf_slot_point(wf_slot *slot, uint32_t segment, uint32_t row) {
    slot->row = row;
    slot->segment = segment;
}

bool wf_entities_init(wf_entities *entities, const weft_allocator *allocator);
bool wf_entities_grow(wf_entities *entities, const weft_allocator *allocator, size_t extra);

/* Makes room for `extra` inserts. Only the functions that take an allocator move slots. */
static inline bool wf_entities_reserve(wf_entities *entities, const weft_allocator *allocator,
                                       size_t extra) {
    return WF_LIKELY(entities->count + extra <= entities->limit) ||
           wf_entities_grow(entities, allocator, extra);
}

/*
 * These two leave `count` to the caller. With `shared`, several threads may occupy slots at once,
 * or several may vacate them, provided that none searches meanwhile. All their atomic operations
 * are relaxed: they only decide who gets a slot, and the pool orders what is stored in it.
 */

wf_slot *wf_slot_occupy_displaced(const wf_entities *entities, weft_entity id);
void wf_slot_undo_probes(const wf_entities *entities, const wf_slot *slot);

WF_ALWAYS_INLINE bool wf_slot_try_occupy(wf_slot *slot, weft_entity id, bool shared) {
    weft_entity none = WEFT_NO_ENTITY;
    if (shared)
        return __atomic_compare_exchange_n(&slot->id, &none, id, false, __ATOMIC_RELAXED,
                                           __ATOMIC_RELAXED);
    if (slot->id) return false;
    slot->id = id;
    return true;
}

WF_ALWAYS_INLINE wf_slot *wf_slot_occupy(const wf_entities *entities, weft_entity id, bool shared) {
    WF_ASSERT(id != WEFT_NO_ENTITY);
    wf_slot *home = wf_entity_home(entities, id);
    return WF_LIKELY(wf_slot_try_occupy(home, id, shared)) ? home
                                                           : wf_slot_occupy_displaced(entities, id);
}

static inline void wf_slot_vacate(const wf_entities *entities, wf_slot *slot) {
    WF_ASSERT(slot->id != WEFT_NO_ENTITY);
    if (WF_UNLIKELY(slot != wf_entity_home(entities, slot->id)))
        wf_slot_undo_probes(entities, slot);
    *slot = (wf_slot){0};
}

static inline wf_slot *wf_entity_insert(wf_entities *entities, weft_entity id) {
    WF_ASSERT(entities->count < entities->table.mask);
    entities->count++;
    return wf_slot_occupy(entities, id, false);
}

static inline void wf_entity_remove(wf_entities *entities, wf_slot *slot) {
    wf_slot_vacate(entities, slot);
    entities->count--;
}

/* Removes all entities, and leaves `next_id` as it is. */
void wf_entities_clear(wf_entities *entities);
/* Takes a step of the resize that is under way, if any. */
void wf_entities_advance(wf_entities *entities, const weft_allocator *allocator);
/* Begins to shrink the table, if it is far too large for `count` entities and there is memory. */
void wf_entities_shrink(wf_entities *entities, const weft_allocator *allocator, size_t count);
/* Shrinks the table to fit, at once. */
bool wf_entities_trim(wf_entities *entities, const weft_allocator *allocator);
void wf_entities_release(wf_entities *entities, const weft_allocator *allocator);
/* How many slots are occupied, by counting them. */
size_t wf_entities_recount(const wf_entities *entities);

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
