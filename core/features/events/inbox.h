/* Events of one type in order: an array of values, and beside it one of addressees. */
#ifndef WF_EVENTS_INBOX_H
#define WF_EVENTS_INBOX_H

#include "core/base/memory.h"

#include <stdatomic.h>

/* It does not own their memory. */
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

/* First in, first out, in one allocation. It moves bytes, and destroys nothing. Each function takes
 * the world's own descriptor of their type. */
typedef struct wf_event_buffer {
    wf_event_span held;
    char *memory;
    size_t capacity;
} wf_event_buffer;

/* Makes room to append `extra`. On failure the buffer is as it was. */
bool wf_event_buffer_reserve(wf_event_buffer *buffer, const weft_allocator *allocator,
                             const weft_type *type, size_t extra);
void wf_event_buffer_append(wf_event_buffer *buffer, const weft_type *type, wf_event_span events);
/* Forgets the first `count`. */
void wf_event_buffer_drop(wf_event_buffer *buffer, const weft_type *type, size_t count);
/* Keeps no more room than it uses, if the memory for that can be had. */
void wf_event_buffer_trim(wf_event_buffer *buffer, const weft_allocator *allocator,
                          const weft_type *type);
void wf_event_buffer_release(wf_event_buffer *buffer, const weft_allocator *allocator,
                             const weft_type *type);

/*
 * One reader's events, grouped by addressee, with a table that finds each group.
 *
 * It goes by ids alone, so its cost follows the events and not the rows, and it is blind to where
 * an entity lies. Ids are split by hash into shards, each with its own part of the table, so that
 * both steps of the build can be shared among threads:
 *
 *     wf_inbox_reserve, wf_inbox_plan
 *     wf_inbox_split for each shard's number, in any order
 *     wf_inbox_group likewise
 */

enum { WF_MOST_SHARDS = 32, WF_SIEVE_BITS = 1 << 14 };

typedef struct wf_inbox_slot {
    weft_entity entity; /* WEFT_NO_ENTITY in a free one. */
    uint32_t end;       /* Of its group. */
    uint32_t count;
} wf_inbox_slot;

/* What has become of the events for an entity that is not alive. */
typedef enum wf_group_state { WF_GROUP_UNREAD, WF_GROUP_READ, WF_GROUP_HELD } wf_group_state;

/* An event on its way to its group. */
typedef struct wf_inbox_entry {
    uint32_t event;
    uint32_t slot;
} wf_inbox_entry;

typedef struct wf_shard {
    wf_inbox_slot *slots;
    uint32_t slot_count;
    /* A bit for each part of the shard's range in which an addressee lies. Most rows have no
     * events, and learn that here by a branch that is easy to predict, as those of a search are
     * not. */
    uint64_t sieve[WF_SIEVE_BITS / 64];
    /* The source is cut into as many pieces as there are shards. These say where, among the
     * entries of the piece with this number, those of each shard begin. */
    uint32_t cuts[WF_MOST_SHARDS + 1];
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
    WF_VECTOR(atomic_uchar) states; /* A wf_group_state at the place of each group's last event. */
    weft_entity first_unborn;       /* No entity with a lower id has a spawn queued. */
} wf_inbox;

bool wf_inbox_reserve(wf_inbox *inbox, const weft_allocator *allocator, const weft_type *type,
                      size_t count);
/* For no more events than were reserved. `source` must last as long as the inbox is in use. */
void wf_inbox_plan(wf_inbox *inbox, const weft_type *type, wf_event_span source);
void wf_inbox_split(wf_inbox *inbox, size_t piece);
void wf_inbox_group(wf_inbox *inbox, size_t shard);
/* How many bytes of `values` a built inbox uses. */
size_t wf_inbox_bytes(const wf_inbox *inbox);
void wf_inbox_release(wf_inbox *inbox, const weft_allocator *allocator);

/* The high half is the entity's shard, and the low half how far into that its search begins. */
static inline uint64_t wf_inbox_address(const wf_inbox *inbox, weft_entity entity) {
    return ((entity * UINT64_C(0x9e3779b97f4a7c15)) >> 32) * inbox->shard_count;
}

static inline size_t wf_sieve_bit(uint64_t address) {
    return (size_t)(((address & UINT32_MAX) * WF_SIEVE_BITS) >> 32);
}

/* False if the entity surely has no events. */
static inline bool wf_inbox_may_have(const wf_inbox *inbox, weft_entity entity) {
    if (!inbox->shard_count) return false;
    const uint64_t address = wf_inbox_address(inbox, entity);
    const size_t bit = wf_sieve_bit(address);
    return (inbox->shards.items[address >> 32].sieve[bit / 64] >> bit % 64 & 1) != 0;
}

/* The entity's slot, or the free one that it would take. The inbox is not empty. */
static inline wf_inbox_slot *wf_inbox_find(const wf_inbox *inbox, weft_entity entity) {
    const uint64_t address = wf_inbox_address(inbox, entity);
    const wf_shard *shard = &inbox->shards.items[address >> 32];
    size_t at = ((address & UINT32_MAX) * shard->slot_count) >> 32;
    while (shard->slots[at].entity != entity && shard->slots[at].entity != WEFT_NO_ENTITY)
        at = at + 1 == shard->slot_count ? 0 : at + 1;
    return &shard->slots[at];
}

/* Relaxed: chunks all store the same, and the stage ends before anything loads it. */
static inline void wf_set_group_state(const wf_inbox *inbox, const wf_inbox_slot *slot,
                                      wf_group_state state) {
    atomic_store_explicit(&inbox->states.items[slot->end - 1], (unsigned char)state,
                          memory_order_relaxed);
}

static inline wf_group_state wf_group_state_of(const wf_inbox *inbox, const wf_inbox_slot *slot) {
    return atomic_load_explicit(&inbox->states.items[slot->end - 1], memory_order_relaxed);
}

#endif
