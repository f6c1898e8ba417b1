#include "core/events/inbox.h"

enum {
    LETTERS_PER_SHARD = 2048, /* Some twenty microseconds, and a table that fits in cache. */
    HOLES_PER_LETTER = 2,
    SPARE_HOLES = 256, /* Where mail is scarce, a search then ends at once. */
    MOST_LETTERS = 1 << 30,
};

bool wf_inbox_plan(wf_inbox *inbox, const weft_allocator *allocator, const weft_type *type,
                   wf_letters source) {
    inbox->shard_count = 0;
    if (!source.count) return true;
    const size_t shards = wf_min(source.count / LETTERS_PER_SHARD + 1, WF_MOST_SHARDS);
    const size_t holes = HOLES_PER_LETTER * source.count + SPARE_HOLES * shards;
    if (source.count > MOST_LETTERS || !WF_RESERVE(allocator, &inbox->shards, shards) ||
        !WF_RESERVE(allocator, &inbox->holes, holes) ||
        !WF_RESERVE(allocator, &inbox->tickets, source.count) ||
        !WF_RESERVE(allocator, &inbox->bytes, source.count * type->size + type->align))
        return false;
    inbox->shard_count = (uint32_t)shards;
    inbox->size = type->size;
    inbox->values = wf_align_pointer(inbox->bytes.items, type->align);
    inbox->source = source;
    return true;
}

static uint32_t piece_start(const wf_inbox *inbox, size_t piece) {
    return (uint32_t)(inbox->source.count * piece / inbox->shard_count);
}

void wf_inbox_deal(wf_inbox *inbox, size_t piece) {
    const uint32_t first = piece_start(inbox, piece);
    const uint32_t end = piece_start(inbox, piece + 1);
    const weft_entity *to = inbox->source.to;
    uint32_t next[WF_MOST_SHARDS + 1] = {first};
    for (uint32_t i = first; i < end; i++)
        next[(wf_inbox_address(inbox, to[i]) >> 32) + 1] += to[i] != WEFT_NO_ENTITY;
    for (size_t shard = 0; shard < inbox->shard_count; shard++)
        next[shard + 1] += next[shard];
    memcpy(inbox->shards.items[piece].cuts, next, sizeof next);
    for (uint32_t i = first; i < end; i++)
        if (to[i] != WEFT_NO_ENTITY)
            inbox->tickets.items[next[wf_inbox_address(inbox, to[i]) >> 32]++].letter = i;
}

/* How many letters the shards before this one have. */
static uint32_t letters_before(const wf_inbox *inbox, size_t shard) {
    uint32_t count = 0;
    for (size_t piece = 0; piece < inbox->shard_count; piece++)
        count += inbox->shards.items[piece].cuts[shard] - inbox->shards.items[piece].cuts[0];
    return count;
}

static void count_letters(const wf_inbox *inbox, size_t shard) {
    const wf_pigeonhole *holes = inbox->shards.items[shard].holes;
    uint64_t *sieve = memset(inbox->shards.items[shard].sieve, 0, WF_SIEVE_BITS / 8);
    for (size_t piece = 0; piece < inbox->shard_count; piece++) {
        const uint32_t *cuts = inbox->shards.items[piece].cuts;
        for (uint32_t i = cuts[shard], end = cuts[shard + 1]; i < end; i++) {
            wf_ticket *ticket = &inbox->tickets.items[i];
            const weft_entity entity = inbox->source.to[ticket->letter];
            wf_pigeonhole *hole = wf_inbox_find(inbox, entity);
            hole->entity = entity;
            hole->count++;
            const size_t bit = wf_sieve_bit(wf_inbox_address(inbox, entity));
            sieve[bit / 64] |= UINT64_C(1) << bit % 64;
            ticket->hole = (uint32_t)(hole - holes);
        }
    }
}

/* Pieces and their tickets are in the source's order, so each group is too. */
static void place_letters(const wf_inbox *inbox, size_t shard) {
    wf_pigeonhole *holes = inbox->shards.items[shard].holes;
    const size_t size = inbox->size;
    for (size_t piece = 0; piece < inbox->shard_count; piece++) {
        const uint32_t *cuts = inbox->shards.items[piece].cuts;
        for (uint32_t i = cuts[shard], end = cuts[shard + 1]; i < end; i++) {
            const wf_ticket ticket = inbox->tickets.items[i];
            wf_copy(inbox->values + holes[ticket.hole].end++ * size,
                    inbox->source.values + ticket.letter * size, size);
        }
    }
}

void wf_inbox_group(wf_inbox *inbox, size_t shard) {
    uint32_t first = letters_before(inbox, shard);
    const uint32_t count = letters_before(inbox, shard + 1) - first;
    const uint32_t hole_count = HOLES_PER_LETTER * count + SPARE_HOLES;
    wf_pigeonhole *holes =
        &inbox->holes.items[HOLES_PER_LETTER * (size_t)first + SPARE_HOLES * shard];
    inbox->shards.items[shard].holes = memset(holes, 0, hole_count * sizeof *holes);
    inbox->shards.items[shard].hole_count = hole_count;
    count_letters(inbox, shard);
    for (size_t i = 0; i < hole_count; i++) {
        holes[i].end = first;
        first += holes[i].count;
    }
    place_letters(inbox, shard);
}

size_t wf_inbox_bytes(const wf_inbox *inbox) {
    return letters_before(inbox, inbox->shard_count) * inbox->size;
}

void wf_inbox_release(wf_inbox *inbox, const weft_allocator *allocator) {
    inbox->shard_count = 0;
    WF_RELEASE(allocator, &inbox->shards);
    WF_RELEASE(allocator, &inbox->holes);
    WF_RELEASE(allocator, &inbox->tickets);
    WF_RELEASE(allocator, &inbox->bytes);
}
