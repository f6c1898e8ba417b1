/* A round's ranges: cutting the commands into them, running a pass over them, and summing the rows
 * that they move. */
#include "core/change/flush.h"
#include "core/storage/catalog.h"

/* Beyond FEW_RANGES they get longer, up to LONG_GRAINS times the grain, since each costs the caller
 * some sums. */
enum { FEW_RANGES = 32, LONG_GRAINS = 8, MAX_RANGES = 512 };

static size_t ranges_for(size_t commands, size_t grain) {
    const size_t short_ones = wf_min(wf_max(commands / grain, 1), FEW_RANGES);
    return wf_min(wf_max(commands / grain / LONG_GRAINS, short_ones), MAX_RANGES);
}

typedef struct pass_call {
    weft_world *world;
    wf_pass_fn *pass;
} pass_call;

/* The grain is 1. */
static void run_range(void *data, wf_thread_context *thread, size_t index, size_t count) {
    (void)thread, (void)count;
    const pass_call *call = data;
    call->pass(call->world, index);
}

void wf_round_run(weft_world *world, size_t count, wf_pass_fn *pass) {
    pass_call call = {world, pass};
    wf_parallel_for(
        count > 1 ? world->round->executor : NULL,
        &(wf_parallel_loop){.count = count, .grain = 1, .run = run_range, .data = &call});
}

/* Commands, by the array that they go to. */
typedef struct command_counts {
    size_t changes[WF_CHANGE_KINDS];
    size_t links;
    size_t all;
} command_counts;

static void add_packet(command_counts *counts, const wf_command_packet *packet) {
    const size_t all = wf_packet_count(packet);
    counts->changes[WF_SPAWNS] += packet->spawns;
    counts->changes[WF_DESPAWNS] += packet->despawns;
    counts->changes[WF_EDITS] += all - packet->spawns - packet->despawns - packet->links;
    counts->links += packet->links;
    counts->all += all;
}

static bool reserve_ranges(weft_world *world, size_t count) {
    wf_round *round = world->round;
    return count <= round->ranges.capacity ||
           wf_grow_aligned(&world->allocator, &round->ranges.items, &round->ranges.capacity, 0,
                           count, sizeof(wf_command_range), _Alignof(wf_command_range));
}

/* `spawns` of them are spawns, which neither find an entity claimed nor vacate a row. */
static bool reserve_changes(weft_world *world, size_t count, size_t spawns) {
    const weft_allocator *allocator = &world->allocator;
    wf_round *round = world->round;
    return count < WF_CLAIMED && WF_RESERVE(allocator, &round->changes, count + 1) &&
           WF_RESERVE(allocator, &round->tallies, 2 * count + 1) &&
           WF_RESERVE(allocator, &round->repeats, count - spawns) &&
           WF_RESERVE(allocator, &round->vacancies, count - spawns);
}

/* Packets end where pages did, which depends on the threads. The number of ranges does not, so that
 * a steady frame allocates nothing. A range may therefore be empty. */
static void cut_ranges(wf_round *round, size_t range_count, size_t total) {
    const size_t starts[] = {0, round->counts[WF_SPAWNS],
                             round->counts[WF_SPAWNS] + round->counts[WF_DESPAWNS]};
    command_counts before = {0};
    uint32_t packet = 0;
    for (size_t i = 1; i <= range_count; i++) {
        const command_counts first = before;
        const uint32_t first_packet = packet;
        const uint64_t end = i < range_count ? (uint64_t)total * i / range_count : UINT64_MAX;
        while (packet < round->packets.count && before.all < end)
            add_packet(&before, round->packets.items[packet++]);
        wf_command_range *range = &round->ranges.items[round->ranges.count++];
        *range = (wf_command_range){
            .first_packet = first_packet,
            .end_packet = packet,
            .first_link = (uint32_t)first.links,
            .first_repeat = (uint32_t)(first.changes[WF_DESPAWNS] + first.changes[WF_EDITS])};
        for (size_t kind = 0; kind < WF_CHANGE_KINDS; kind++) {
            range->parts[kind].first = (uint32_t)(starts[kind] + first.changes[kind]);
            range->parts[kind].end = (uint32_t)(starts[kind] + before.changes[kind]);
        }
    }
}

bool wf_round_cut(weft_world *world, wf_chain commands, const wf_executor *executor) {
    const weft_allocator *allocator = &world->allocator;
    wf_round *round = world->round;
    round->packets.count = round->ranges.count = round->changes.count = round->repeats.count = 0;
    round->links.count = round->descendants.count = round->despawn_order.count = 0;
    command_counts counts = {0};
    size_t packets = 0;
    for (wf_command_packet *packet = commands.first; packet; packet = packet->next, packets++) {
        add_packet(&counts, packet);
        packet->dropped = 0;
    }
    round->peaks[0] = wf_max(round->peaks[0], counts.all);
    const size_t changes = counts.all - counts.links;
    const size_t spawns = counts.changes[WF_SPAWNS];
    const size_t range_count = executor ? ranges_for(counts.all, executor->grain) : 1;
    /* A profiler brings an executor, and the flush must need no more memory for that. */
    const size_t most_ranges =
        wf_max(range_count, ranges_for(counts.all, WF_COMMANDS_PER_RANGE)) + 1;
    /* The number of packets varies with the threads, but nearly every one has a command. Reserving
     * for the commands keeps a steady frame from allocating. */
    if (!WF_RESERVE(allocator, &round->packets, wf_max(counts.all, packets)) ||
        !reserve_ranges(world, most_ranges) || !reserve_changes(world, changes, spawns) ||
        !WF_RESERVE(allocator, &round->hole_ranges, most_ranges) ||
        !WF_RESERVE(allocator, &round->links, counts.links) ||
        !wf_entities_reserve(&world->entities, allocator,
                             wf_min(spawns, WEFT_MAX_ENTITIES - world->entities.count)))
        return false;
    wf_period *period = &world->catalog.period;
    period->entities = wf_max(period->entities, world->entities.count + spawns);

    for (wf_command_packet *packet = commands.first; packet; packet = packet->next)
        WF_PUT(&round->packets, packet);
    memcpy(round->counts, counts.changes, sizeof round->counts);
    round->changes.count = changes;
    round->repeats.count = changes - spawns;
    round->links.count = counts.links;
    round->executor = range_count > 1 ? executor : NULL;
    round->shared = round->executor && executor->threads > 1;
    cut_ranges(round, range_count, counts.all);
    return true;
}

wf_command_range *wf_round_add_descendants(weft_world *world) {
    wf_round *round = world->round;
    const size_t first = round->changes.count;
    const size_t end = first + round->descendants.count;
    /* Growing may lose the tallies, so they must be counted again. */
    if (!reserve_changes(world, end, round->counts[WF_SPAWNS])) return NULL;
    WF_PUT(&round->ranges, (wf_command_range){.parts[WF_DESPAWNS] = {.first = (uint32_t)first,
                                                                     .end = (uint32_t)end},
                                              .first_repeat = (uint32_t)round->repeats.count});
    round->changes.count = end;
    return &round->ranges.items[round->ranges.count - 1];
}

void wf_part_count(const weft_world *world, wf_part *part) {
    const wf_round *round = world->round;
    wf_part counted = {.first = part->first, .end = part->end};
    wf_tally_cursor cursor;
    wf_tally_cursor_init(&cursor, &round->tallies.items[2 * (size_t)part->first]);
    for (uint32_t i = part->first, count; i < part->end; i += count) {
        const wf_change *run = &round->changes.items[i];
        const uint32_t most = (uint32_t)wf_min(part->end - i, WF_MAX_CHANGE_RUN);
        unsigned discards = 0;
        for (count = 0; count < most && wf_go_alike(&run[count], run); count++) {
            counted.flags |= run[count].flags;
            discards |= run[count].discard;
        }
        if (discards) counted.flags |= WF_DISCARDS;
        const wf_archetype *from = wf_archetype_or_null(world, run->from);
        const wf_archetype *to = wf_archetype_or_null(world, run->to);
        if ((from && from->hook_matches) || (to && to->hook_matches))
            counted.flags |= WF_HOOKED_ROWS;
        if (from == to) continue;
        if (from) wf_tally_for(&cursor, run->from, true)->leaving += count;
        if (to) wf_tally_for(&cursor, run->to, true)->arriving += count;
    }
    counted.tally_count = cursor.count;
    *part = counted;
}

static uint32_t resize_index(const weft_world *world, uint32_t id) {
    wf_round *round = world->round;
    wf_archetype *archetype = wf_archetype_at(world, id);
    uint32_t *index = &round->resize_of.items[id];
    if (*index >= round->resizes.count || round->resizes.items[*index].archetype != archetype) {
        *index = (uint32_t)round->resizes.count;
        WF_PUT(&round->resizes, (wf_resize){.archetype = archetype, .old_count = archetype->count});
    }
    return *index;
}

static void sum_part(const weft_world *world, const wf_part *part, wf_change_kind kind) {
    const wf_round *round = world->round;
    wf_tally *first = &round->tallies.items[2 * (size_t)part->first];
    for (wf_tally *tally = first; tally < first + part->tally_count; tally++) {
        const wf_tally own = *tally;
        const uint32_t index = resize_index(world, own.archetype);
        wf_resize *resize = &round->resizes.items[index];
        *tally = (wf_tally){index, resize->old_count + resize->arriving, resize->leaving};
        resize->arriving += own.arriving;
        resize->leaving += own.leaving;
        if (kind == WF_SPAWNS) resize->spawning += own.arriving;
    }
}

bool wf_round_reserve_rows(weft_world *world) {
    const weft_allocator *allocator = &world->allocator;
    wf_round *round = world->round;
    const size_t archetypes = world->catalog.all.count;
    round->resizes.count = 0;
    if (!WF_RESERVE(allocator, &round->resize_of, archetypes) ||
        !WF_RESERVE(allocator, &round->resizes, wf_min(2 * round->changes.count, archetypes)))
        return false;
    while (round->resize_of.count < archetypes)
        WF_PUT(&round->resize_of, 0);
    for (wf_change_kind kind = 0; kind < WF_CHANGE_KINDS; kind++)
        WF_EACH_RANGE(range, round) {
            sum_part(world, &range->parts[kind], kind);
        }
    uint32_t vacancies = 0;
    for (size_t i = 0; i < round->resizes.count; i++) {
        wf_resize *resize = &round->resizes.items[i];
        resize->first_vacancy = vacancies;
        vacancies += resize->leaving;
        if (!wf_reserve_rows(&world->catalog, allocator, resize->archetype,
                             (size_t)resize->old_count + resize->arriving, NULL))
            return false;
    }
    return true;
}
