/*
 * One reader's events, grouped by addressee, with a table that finds each group.
 *
 * It goes by ids alone, so its cost follows the events and not the rows, and it is blind to where
 * an entity lies. Ids are dealt by hash into shards, each with its own part of the table, so that
 * both steps of the build can be shared among threads:
 *
 *     wf_inbox_plan
 *     wf_inbox_deal for each shard's number, in any order
 *     wf_inbox_group likewise
 */
#ifndef WF_INBOX_H
#define WF_INBOX_H

#include "core/events/letters.h"

enum { WF_MOST_SHARDS = 32, WF_SIEVE_BITS = 1 << 14 };

typedef struct wf_pigeonhole {
    weft_entity entity; /* WEFT_NO_ENTITY in a free one. */
    uint32_t end;       /* Of its group. */
    uint32_t count;
} wf_pigeonhole;

/* An event on its way to its group. */
typedef struct wf_ticket {
    uint32_t letter;
    uint32_t hole;
} wf_ticket;

typedef struct wf_shard {
    wf_pigeonhole *holes;
    uint32_t hole_count;
    /* A bit for each part of the shard's range in which an addressee lies. Most rows have no mail,
     * and learn that here by a branch that is easy to predict, as those of a search are not. */
    uint64_t sieve[WF_SIEVE_BITS / 64];
    /* The source is cut into as many pieces as there are shards. These say where, among the
     * tickets of the piece with this number, those of each shard begin. */
    uint32_t cuts[WF_MOST_SHARDS + 1];
} wf_shard;

typedef struct wf_inbox {
    uint32_t shard_count; /* 0 if it is empty. */
    size_t size;          /* Of a value. */
    char *values;         /* In `bytes`. */
    wf_letters source;
    WF_VECTOR(wf_shard) shards;
    WF_VECTOR(wf_pigeonhole) holes;
    WF_VECTOR(wf_ticket) tickets;
    WF_VECTOR(char) bytes;
} wf_inbox;

/* Gets the memory, or leaves the inbox empty. `source` must last until the build ends. */
bool wf_inbox_plan(wf_inbox *inbox, const weft_allocator *allocator, const weft_type *type,
                   wf_letters source);
void wf_inbox_deal(wf_inbox *inbox, size_t piece);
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

/* False if the entity surely has no mail. */
static inline bool wf_inbox_may_have(const wf_inbox *inbox, weft_entity entity) {
    if (!inbox->shard_count) return false;
    const uint64_t address = wf_inbox_address(inbox, entity);
    const size_t bit = wf_sieve_bit(address);
    return (inbox->shards.items[address >> 32].sieve[bit / 64] >> bit % 64 & 1) != 0;
}

/* The entity's pigeonhole, or the free one that it would take. The inbox is not empty. */
static inline wf_pigeonhole *wf_inbox_find(const wf_inbox *inbox, weft_entity entity) {
    const uint64_t address = wf_inbox_address(inbox, entity);
    const wf_shard *shard = &inbox->shards.items[address >> 32];
    size_t at = ((address & UINT32_MAX) * shard->hole_count) >> 32;
    while (shard->holes[at].entity != entity && shard->holes[at].entity != WEFT_NO_ENTITY)
        at = at + 1 == shard->hole_count ? 0 : at + 1;
    return &shard->holes[at];
}

#endif
