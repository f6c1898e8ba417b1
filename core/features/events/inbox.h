/*
 * An inbox: one reader's events, sorted by target entity, with a hash table that finds each
 * entity's events.
 *
 * It uses only ids, so its cost follows the events and not the rows, and it does not depend on
 * where an entity is stored. Ids are split by hash into shards, each with its own part of the
 * table, so that threads can share both steps of building it:
 *
 *     wf_inbox_reserve, wf_inbox_begin
 *     wf_inbox_split        for each index below `shard_count`, in any order
 *     wf_inbox_fill_shard   likewise, after all of those
 *
 * A reader that asks which rows have events also gets a row filter: a Bloom filter with one hash,
 * in which an archetype's consecutive rows have consecutive bits. So one load rules out 64 rows.
 */
#ifndef WF_EVENTS_INBOX_H
#define WF_EVENTS_INBOX_H

#include "core/state/parts.h"

#include <stdatomic.h>

/* Events of one type in order, as parallel arrays of targets and values. It does not own them. */
typedef struct wf_event_span {
    weft_entity *to;
    char *values;
    size_t count;
} wf_event_span;

static inline wf_event_span wf_event_span_after(wf_event_span events, size_t skipped, size_t size) {
    if (skipped == events.count) return (wf_event_span){0};
    return (wf_event_span){events.to + skipped, events.values + skipped * size,
                           events.count - skipped};
}

enum { WF_MAX_SHARDS = 32, WF_SHARD_BITS = 1 << 14 };

typedef struct wf_inbox_slot {
    weft_entity entity; /* WEFT_NO_ENTITY in a free slot. */
    uint32_t end;       /* The index after the entity's last event in `values`. */
    uint32_t count;
} wf_inbox_slot;

/* What has happened to the events for an entity whose spawn may still be queued. */
typedef enum wf_inbox_state { WF_INBOX_UNREAD, WF_INBOX_READ, WF_INBOX_POSTPONED } wf_inbox_state;

/* An event's index in the source, and that of its target's slot in the shard. */
typedef struct wf_inbox_entry {
    uint32_t event;
    uint32_t slot;
} wf_inbox_entry;

typedef struct wf_shard {
    wf_inbox_slot *slots;
    uint32_t slot_count;
    /* A Bloom filter with one hash: a bit is set if some target's address maps to it. Most rows
     * have no events, and learn that here from one predictable branch. Those of a table search are
     * not predictable. */
    uint64_t bitmap[WF_SHARD_BITS / 64];
    /* The source is cut into as many pieces as there are shards. For the piece with this shard's
     * index, these give where each shard's entries begin. */
    uint32_t offsets[WF_MAX_SHARDS + 1];
    weft_entity highest_target; /* In that piece. */
} wf_shard;

typedef struct wf_inbox {
    uint32_t shard_count; /* 0 if it is empty. */
    size_t size;          /* Of a value. */
    char *values;         /* In `bytes`. */
    wf_event_span source;
    WF_VECTOR(wf_shard) shards;
    WF_VECTOR(wf_inbox_slot) slots;
    WF_VECTOR(wf_inbox_entry) entries;
    WF_VECTOR(char) bytes;
    /* A wf_inbox_state for each entity, at the index of its last event. */
    WF_VECTOR(atomic_uchar) states;
    /* No entity with a lower id has a spawn queued, so no event for one has to be postponed. */
    weft_entity first_queued_id;
    /* Its count is a power of two, or 0 if there is no filter. */
    WF_VECTOR(_Atomic uint64_t) row_filter;
    const weft_world *world;      /* Set while there is a filter. */
    atomic_bool wants_row_filter; /* The reader has called wf_inbox_next_row. */
} wf_inbox;

bool wf_inbox_reserve(wf_inbox *inbox, const weft_world *world, const weft_type *type,
                      size_t count);
/* For no more events than were reserved. `source` must last as long as the inbox is in use. */
void wf_inbox_begin(wf_inbox *inbox, const weft_type *type, wf_event_span source);
void wf_inbox_split(wf_inbox *inbox, size_t piece);
void wf_inbox_fill_shard(wf_inbox *inbox, size_t shard);
/* The first of `count` rows, from `row` on, whose entity has events; or else `count`. `ids` are
 * the archetype's from its row `first`. Any thread may call it. */
size_t wf_inbox_next_row(wf_inbox *inbox, const wf_archetype *archetype, size_t first,
                         const weft_entity *ids, size_t row, size_t count);
/* Whether any target's id is so high that its spawn could be queued. */
bool wf_inbox_may_await_spawn(const wf_inbox *inbox);
/* How many bytes of `values` a built inbox uses. */
size_t wf_inbox_bytes(const wf_inbox *inbox);
void wf_inbox_release(wf_inbox *inbox, const weft_allocator *allocator);

/* The high half is the entity's shard. The low half is where its search begins, as a fraction of
 * the shard. */
static inline uint64_t wf_inbox_address(const wf_inbox *inbox, weft_entity entity) {
    return ((entity * UINT64_C(0x9e3779b97f4a7c15)) >> 32) * inbox->shard_count;
}

static inline size_t wf_shard_bit(uint64_t address) {
    return (size_t)(((address & UINT32_MAX) * WF_SHARD_BITS) >> 32);
}

/* False if the entity surely has no events. */
static inline bool wf_inbox_may_have(const wf_inbox *inbox, weft_entity entity) {
    if (!inbox->shard_count) return false;
    const uint64_t address = wf_inbox_address(inbox, entity);
    const size_t bit = wf_shard_bit(address);
    return (inbox->shards.items[address >> 32].bitmap[bit / 64] >> bit % 64 & 1) != 0;
}

/* The entity's slot, or the free one that it would take. The inbox must not be empty. */
static inline wf_inbox_slot *wf_inbox_find(const wf_inbox *inbox, weft_entity entity) {
    WF_ASSERT(inbox->shard_count);
    const uint64_t address = wf_inbox_address(inbox, entity);
    const wf_shard *shard = &inbox->shards.items[address >> 32];
    size_t at = ((address & UINT32_MAX) * shard->slot_count) >> 32;
    while (shard->slots[at].entity != entity && shard->slots[at].entity != WEFT_NO_ENTITY)
        at = at + 1 == shard->slot_count ? 0 : at + 1;
    return &shard->slots[at];
}

/* Relaxed: all chunks store the same value, and the stage ends before anything loads it. */
static inline void wf_inbox_set_state(const wf_inbox *inbox, const wf_inbox_slot *slot,
                                      wf_inbox_state state) {
    atomic_store_explicit(&inbox->states.items[slot->end - 1], (unsigned char)state,
                          memory_order_relaxed);
}

static inline wf_inbox_state wf_inbox_state_of(const wf_inbox *inbox, const wf_inbox_slot *slot) {
    return atomic_load_explicit(&inbox->states.items[slot->end - 1], memory_order_relaxed);
}

#endif
