/* Builds an inbox, by a counting sort: first into shards, and then by target within each shard. */
#include "core/features/events/inbox.h"

#include <string.h>

enum {
    EVENTS_PER_SHARD = 2048, /* Some twenty microseconds, and a table that fits in cache. */
    SLOTS_PER_EVENT = 2,
    SPARE_SLOTS = 256, /* So that with few events most searches end at the first slot. */
    MAX_EVENTS = 1 << 30,
};

static size_t shards_for(size_t count) {
    return count ? wf_min(count / EVENTS_PER_SHARD + 1, WF_MAX_SHARDS) : 0;
}

bool wf_inbox_reserve(wf_inbox *inbox, const weft_allocator *allocator, const weft_type *type,
                      size_t count) {
    const size_t shards = shards_for(count);
    return !count ||
           (count <= MAX_EVENTS && WF_RESERVE(allocator, &inbox->shards, shards) &&
            WF_RESERVE(allocator, &inbox->slots, SLOTS_PER_EVENT * count + SPARE_SLOTS * shards) &&
            WF_RESERVE(allocator, &inbox->entries, count) &&
            WF_RESERVE(allocator, &inbox->states, count) &&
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

void wf_inbox_split(wf_inbox *inbox, size_t piece) {
    const uint32_t first = piece_start(inbox, piece);
    const uint32_t end = piece_start(inbox, piece + 1);
    const weft_entity *to = inbox->source.to;
    uint32_t next[WF_MAX_SHARDS + 1] = {first};
    for (uint32_t i = first; i < end; i++)
        next[(wf_inbox_address(inbox, to[i]) >> 32) + 1] += to[i] != WEFT_NO_ENTITY;
    for (size_t shard = 0; shard < inbox->shard_count; shard++)
        next[shard + 1] += next[shard];
    memcpy(inbox->shards.items[piece].offsets, next, sizeof next);
    for (uint32_t i = first; i < end; i++)
        if (to[i] != WEFT_NO_ENTITY)
            inbox->entries.items[next[wf_inbox_address(inbox, to[i]) >> 32]++].event = i;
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
}
