/*
 * The fast path for a round that only spawns, such as one of a deferred bulk spawn. No command can
 * name its entities, and no row leaves. So it needs no changes, and its rows go straight from the
 * packets to the ends of their archetypes.
 */
#include "core/change/flush.h"
#include "core/storage/rows.h"

/* The end of the commands from `first` on that have its layout. */
static const wf_command *end_of_run(const wf_command *first, const wf_command *end) {
    const wf_command_layout *layout = wf_layout_of(first);
    while (first < end && wf_layout_of(first) == layout)
        first++;
    return first;
}

static const wf_command *first_command(const wf_command_packet *packet) {
    return packet->end - wf_packet_count(packet);
}

/* Flags the range if the user's code or the caller would have to do something for it. */
static void count_spawns(weft_world *world, size_t index) {
    const wf_round *round = world->round;
    wf_command_range *range = &round->ranges.items[index];
    wf_part *part = &range->parts[WF_SPAWNS];
    wf_tally_cursor cursor;
    wf_tally_cursor_init(&cursor, &round->tallies.items[2 * (size_t)part->first]);
    for (uint32_t i = range->first_packet; i < range->end_packet; i++) {
        const wf_command_packet *packet = round->packets.items[i];
        for (const wf_command *run = first_command(packet), *end; run < packet->end; run = end) {
            const uint32_t archetype = wf_find_spawn_archetype(world, wf_layout_of(run));
            if (archetype == WF_NO_ARCHETYPE || wf_archetype_at(world, archetype)->hook_matches ||
                packet->has_new_types || (packet->has_defaults && world->types.any_init)) {
                part->flags = WF_UNRESOLVED;
                return;
            }
            end = end_of_run(run, packet->end);
            wf_tally_for(&cursor, archetype, true)->arriving += (uint32_t)(end - run);
        }
    }
    part->tally_count = cursor.count;
}

bool wf_round_count_only_spawns(weft_world *world) {
    const wf_round *round = world->round;
    /* A watcher may queue a further round, which needs this one's changes. */
    if (round->counts[WF_SPAWNS] != round->changes.count || round->links.count ||
        world->sync_subscribers || wf_spawns_need_order(world))
        return false;
    wf_round_run(world, round->ranges.count, count_spawns);
    bool counted = true;
    WF_EACH_RANGE(range, round) {
        counted &= !range->parts[WF_SPAWNS].flags;
    }
    return counted;
}

WF_ALWAYS_INLINE void store_column(char *to, const wf_command *spawns, size_t count, size_t offset,
                                   size_t size) {
    for (size_t i = 0; i < count; i++)
        wf_copy(to + i * size, (const char *)&spawns[i] + spawns[i].data + offset, size);
}

/* The spawns have one layout, and their rows lie in one segment. */
static void append(const weft_world *world, const wf_archetype *to, uint32_t row,
                   const wf_command *spawns, uint32_t count) {
    const wf_entities entities = world->entities; /* A copy, which the stores cannot change. */
    const bool shared = world->round->shared;
    const uint32_t segment = to->segments[row >> to->row_shift].id;
    const wf_place place = wf_place_of(to, row);
    /* Consecutive ids have consecutive slots, which the hardware fetches by itself. */
    for (uint32_t i = 0; spawns[count - 1].entity - spawns->entity >= count && i < count; i++)
        WF_PREFETCH(wf_entity_home(&entities, spawns[i].entity));
    const wf_command_layout *layout = wf_layout_of(spawns);
    for (size_t k = 0; k < layout->count; k++) {
        const wf_layout_entry entry = layout->entries[k];
        const wf_column *column = wf_column_of(to, entry.key);
        if (entry.given && !column->split)
            WF_BY_SIZE(column->size, store_column, wf_value_at(place, column), spawns, count,
                       entry.offset);
        else if (!column->split)
            wf_store(wf_value_at(place, column), NULL, (size_t)count * column->size);
        for (uint32_t i = 0; column->split && i < count; i++)
            wf_scatter(wf_place_of(to, row + i), column, wf_value_of(&spawns[i], k).data);
    }
    for (uint32_t i = 0; i < count; i++) {
        const weft_entity id = wf_id_at(place)[i] = spawns[i].entity;
        wf_slot_point(wf_slot_occupy(&entities, id, shared), segment, row + i);
    }
    if (world->catalog.stamps.on) wf_stamp_arrival(to, row, count, world->catalog.stamps.now);
}

static void append_spawns(weft_world *world, size_t index) {
    const wf_round *round = world->round;
    const wf_command_range *range = &round->ranges.items[index];
    wf_tally_cursor cursor;
    wf_tally_cursor_init(&cursor, &round->tallies.items[2 * (size_t)range->parts[WF_SPAWNS].first]);
    for (uint32_t i = range->first_packet; i < range->end_packet; i++) {
        const wf_command_packet *packet = round->packets.items[i];
        for (const wf_command *run = first_command(packet), *end; run < packet->end; run = end) {
            const uint32_t id = wf_find_spawn_archetype(world, wf_layout_of(run));
            const wf_archetype *to = wf_archetype_at(world, id);
            wf_tally *tally = wf_tally_for(&cursor, id, false);
            const uint32_t row = tally->arriving;
            const size_t room = (size_t)(row | to->row_mask) + 1 - row;
            end = end_of_run(run, run + wf_min((size_t)(packet->end - run), room));
            tally->arriving += (uint32_t)(end - run);
            append(world, to, row, run, (uint32_t)(end - run));
        }
    }
}

void wf_round_append_only_spawns(weft_world *world) {
    wf_round_run(world, world->round->ranges.count, append_spawns);
    world->entities.count += world->round->counts[WF_SPAWNS];
}
