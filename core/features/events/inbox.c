/* Builds an inbox, by a counting sort: first into shards, and then by target within each shard. */
#include "core/features/events/inbox.h"

#include "core/storage/rows.h"

#include <string.h>

enum {
    EVENTS_PER_SHARD = 2048, /* Some twenty microseconds, and a table that fits in cache. */
    SLOTS_PER_EVENT = 2,
    SPARE_SLOTS = 256, /* So that with few events most searches end at the first slot. */
    MAX_EVENTS = 1 << 30,
    ROWS_PER_WORD = 64,
    MIN_FILTER_WORDS = 256,
};

static size_t shards_for(size_t count) {
    return count ? wf_min(count / EVENTS_PER_SHARD + 1, WF_MAX_SHARDS) : 0;
}

/* Two words for each event keep false positives under one row in a hundred. Where most rows have
 * events, a few bits for each entity are enough. */
static bool reserve_row_filter(wf_inbox *inbox, const weft_world *world, size_t count) {
    inbox->row_filter.count = 0;
    /* Relaxed: the calls that set it have ended. */
    if (!atomic_load_explicit(&inbox->wants_row_filter, memory_order_relaxed)) return true;
    size_t words = MIN_FILTER_WORDS;
    while (words < wf_min(2 * count, 4 * world->entities.count / ROWS_PER_WORD))
        words *= 2;
    if (!WF_RESERVE(&world->allocator, &inbox->row_filter, words)) return false;
    memset((void *)inbox->row_filter.items, 0, words * sizeof(uint64_t));
    inbox->row_filter.count = words;
    inbox->world = world;
    return true;
}

bool wf_inbox_reserve(wf_inbox *inbox, const weft_world *world, const weft_type *type,
                      size_t count) {
    const weft_allocator *allocator = &world->allocator;
    const size_t shards = shards_for(count);
    return !count ||
           (count <= MAX_EVENTS && WF_RESERVE(allocator, &inbox->shards, shards) &&
            WF_RESERVE(allocator, &inbox->slots, SLOTS_PER_EVENT * count + SPARE_SLOTS * shards) &&
            WF_RESERVE(allocator, &inbox->entries, count) &&
            WF_RESERVE(allocator, &inbox->states, count) &&
            reserve_row_filter(inbox, world, count) &&
            WF_RESERVE(allocator, &inbox->bytes, count * type->size + type->align));
}

void wf_inbox_begin(wf_inbox *inbox, const weft_type *type, wf_event_span source) {
    inbox->shard_count = (uint32_t)shards_for(source.count);
    if (!source.count) return;
    WF_ASSERT(source.count <= inbox->entries.capacity);
    inbox->size = type->size;
    inbox->values = wf_align_pointer(inbox->bytes.items, type->align);
    inbox->source = source;
}

static uint32_t piece_start(const wf_inbox *inbox, size_t piece) {
    return (uint32_t)(inbox->source.count * piece / inbox->shard_count);
}

/* The address only spreads archetypes over the filter. It decides no result. */
static _Atomic uint64_t *filter_word(const wf_inbox *inbox, const wf_archetype *archetype,
                                     size_t row) {
    const size_t start = (size_t)((uintptr_t)archetype * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    return &inbox->row_filter.items[(start + row / ROWS_PER_WORD) & (inbox->row_filter.count - 1)];
}

/* Relaxed here and below: the reader's calls start after the inbox is built. */
static void mark_row(const wf_inbox *inbox, weft_entity entity) {
    const wf_slot *slot = wf_entity_find(&inbox->world->entities, entity);
    if (!slot) return;
    _Atomic uint64_t *word = filter_word(inbox, wf_archetype_of(inbox->world, slot), slot->row);
    const uint64_t bit = UINT64_C(1) << slot->row % ROWS_PER_WORD;
    const uint64_t bits = atomic_load_explicit(word, memory_order_relaxed);
    /* A locked instruction would keep the look-ups' cache misses from overlapping. */
    if (inbox->shard_count == 1)
        atomic_store_explicit(word, bits | bit, memory_order_relaxed);
    else if (!(bits & bit))
        atomic_fetch_or_explicit(word, bit, memory_order_relaxed);
}

/* The first row from `row` on that the filter does not rule out. It may be `end` or beyond. */
static size_t next_candidate(const wf_inbox *inbox, const wf_archetype *archetype, size_t row,
                             size_t end) {
    for (; inbox->row_filter.count && row < end; row = (row | (ROWS_PER_WORD - 1)) + 1) {
        const uint64_t bits =
            atomic_load_explicit(filter_word(inbox, archetype, row), memory_order_relaxed) >>
            row % ROWS_PER_WORD;
        if (bits) return row + (size_t)__builtin_ctzll(bits);
    }
    return row;
}

size_t wf_inbox_next_row(wf_inbox *inbox, const wf_archetype *archetype, size_t first,
                         const weft_entity *ids, size_t row, size_t count) {
    /* Relaxed: it is read after the stage. The test spares the other threads' caches. */
    if (!atomic_load_explicit(&inbox->wants_row_filter, memory_order_relaxed))
        atomic_store_explicit(&inbox->wants_row_filter, true, memory_order_relaxed);
    for (; inbox->shard_count && row < count; row++) {
        row = next_candidate(inbox, archetype, first + row, first + count) - first;
        if (row >= count) break;
        if (wf_inbox_may_have(inbox, ids[row]) && wf_inbox_find(inbox, ids[row])->count) return row;
    }
    return count;
}

void wf_inbox_split(wf_inbox *inbox, size_t piece) {
    const uint32_t first = piece_start(inbox, piece);
    const uint32_t end = piece_start(inbox, piece + 1);
    const weft_entity *to = inbox->source.to;
    uint32_t next[WF_MAX_SHARDS + 1] = {first};
    weft_entity highest = WEFT_NO_ENTITY;
    for (uint32_t i = first; i < end; i++) {
        next[(wf_inbox_address(inbox, to[i]) >> 32) + 1] += to[i] != WEFT_NO_ENTITY;
        if (to[i] > highest) highest = to[i];
    }
    inbox->shards.items[piece].highest_target = highest;
    for (size_t shard = 0; shard < inbox->shard_count; shard++)
        next[shard + 1] += next[shard];
    memcpy(inbox->shards.items[piece].offsets, next, sizeof next);
    for (uint32_t i = first; i < end; i++)
        if (to[i] != WEFT_NO_ENTITY)
            inbox->entries.items[next[wf_inbox_address(inbox, to[i]) >> 32]++].event = i;
    for (uint32_t i = first; inbox->row_filter.count && i < end; i++)
        if (to[i] != WEFT_NO_ENTITY) mark_row(inbox, to[i]);
}

/* How many events the shards before this one have. */
static uint32_t events_before(const wf_inbox *inbox, size_t shard) {
    uint32_t count = 0;
    for (size_t piece = 0; piece < inbox->shard_count; piece++)
        count += inbox->shards.items[piece].offsets[shard] - inbox->shards.items[piece].offsets[0];
    return count;
}

static void count_events(const wf_inbox *inbox, size_t shard) {
    const wf_inbox_slot *slots = inbox->shards.items[shard].slots;
    uint64_t *bitmap = memset(inbox->shards.items[shard].bitmap, 0, WF_SHARD_BITS / 8);
    for (size_t piece = 0; piece < inbox->shard_count; piece++) {
        const uint32_t *offsets = inbox->shards.items[piece].offsets;
        for (uint32_t i = offsets[shard], end = offsets[shard + 1]; i < end; i++) {
            wf_inbox_entry *entry = &inbox->entries.items[i];
            const weft_entity entity = inbox->source.to[entry->event];
            wf_inbox_slot *slot = wf_inbox_find(inbox, entity);
            slot->entity = entity;
            slot->count++;
            const size_t bit = wf_shard_bit(wf_inbox_address(inbox, entity));
            bitmap[bit / 64] |= UINT64_C(1) << bit % 64;
            entry->slot = (uint32_t)(slot - slots);
        }
    }
}

/* Pieces and their entries are in the source's order, so each entity's events are too. */
static void place_events(const wf_inbox *inbox, size_t shard) {
    wf_inbox_slot *slots = inbox->shards.items[shard].slots;
    const size_t size = inbox->size;
    for (size_t piece = 0; piece < inbox->shard_count; piece++) {
        const uint32_t *offsets = inbox->shards.items[piece].offsets;
        for (uint32_t i = offsets[shard], end = offsets[shard + 1]; i < end; i++) {
            const wf_inbox_entry entry = inbox->entries.items[i];
            wf_copy(inbox->values + slots[entry.slot].end++ * size,
                    inbox->source.values + entry.event * size, size);
        }
    }
}

void wf_inbox_fill_shard(wf_inbox *inbox, size_t shard) {
    uint32_t first = events_before(inbox, shard);
    const uint32_t count = events_before(inbox, shard + 1) - first;
    const uint32_t slot_count = SLOTS_PER_EVENT * count + SPARE_SLOTS;
    wf_inbox_slot *slots =
        &inbox->slots.items[SLOTS_PER_EVENT * (size_t)first + SPARE_SLOTS * shard];
    inbox->shards.items[shard].slots = memset(slots, 0, slot_count * sizeof *slots);
    inbox->shards.items[shard].slot_count = slot_count;
    memset((void *)(inbox->states.items + first), WF_INBOX_UNREAD, count);
    count_events(inbox, shard);
    for (size_t i = 0; i < slot_count; i++) {
        slots[i].end = first;
        first += slots[i].count;
    }
    place_events(inbox, shard);
}

bool wf_inbox_may_await_spawn(const wf_inbox *inbox) {
    for (size_t piece = 0; piece < inbox->shard_count; piece++)
        if (inbox->shards.items[piece].highest_target >= inbox->first_queued_id) return true;
    return false;
}

size_t wf_inbox_bytes(const wf_inbox *inbox) {
    return events_before(inbox, inbox->shard_count) * inbox->size;
}

void wf_inbox_release(wf_inbox *inbox, const weft_allocator *allocator) {
    inbox->shard_count = 0;
    WF_RELEASE(allocator, &inbox->shards);
    WF_RELEASE(allocator, &inbox->slots);
    WF_RELEASE(allocator, &inbox->entries);
    WF_RELEASE(allocator, &inbox->bytes);
    WF_RELEASE(allocator, &inbox->states);
    WF_RELEASE(allocator, &inbox->row_filter);
}
