/* Which actions change the game, and so are refused in a presentation. */
#include "stress/model/serial/serial.h"

enum serial_mode serial_switch_mode(weft_world *world, enum serial_mode mode) {
    const enum serial_mode former = world->mode;
    world->mode = mode;
    if (mode == SERIAL_MODE_GAME) serial_drop_placeholders(world);
    return former;
}

/** Returns the combined access of a system and of the queries that it names. */
static struct serial_use use_of(const weft_query *own, const weft_system_desc *desc) {
    struct serial_use all = own->use;
    for (size_t i = 0; i <= WEFT_MAX_QUERIES; i++) {
        const weft_query *query = i < WEFT_MAX_QUERIES ? desc->queries[i] : desc->pairs.with;
        if (!query) continue;
        all.read |= query->use.read;
        all.written |= query->use.written;
        all.resources_read |= query->use.resources_read;
        all.resources_written |= query->use.resources_written;
        all.sent |= query->use.sent;
    }
    return all;
}

bool serial_changes_game(const struct serial_system *system, serial_mask own_guard) {
    const weft_world *world = system->query.world;
    const struct serial_use use = use_of(&system->query, &system->desc);
    return system->desc.defers || use.sent || use.written & ~own_guard & ~world->transient ||
           use.resources_written & ~own_guard & ~world->provided &
               (world->tags | ~world->transient);
}

weft_status serial_check_change(weft_world *world) {
    return world->mode == SERIAL_MODE_PRESENTATION ? serial_fail(world, WEFT_ERR_ACCESS) : WEFT_OK;
}

static bool game_reads(const struct serial_system *system, serial_mask types,
                       serial_mask resources) {
    const struct serial_use use = use_of(&system->query, &system->desc);
    const serial_mask read = (use.read & ~use.written) | system->query.filtered;
    const serial_mask resources_read = use.resources_read & ~use.resources_written;
    return system->changes_game &&
           ((types & read) | (resources & resources_read)) & ~system->query.world->tags;
}

weft_status serial_check_write(weft_world *world, serial_mask types, serial_mask resources) {
    if (world->mode != SERIAL_MODE_PRESENTATION) return WEFT_OK;
    bool refused = (types | resources) & ~world->transient;
    for (size_t i = 0; i < world->schedules.count; i++)
        for (const struct serial_system *it = world->schedules.items[i]->first; it; it = it->next)
            refused |= game_reads(it, types, resources);
    return refused ? serial_check_change(world) : WEFT_OK;
}

weft_status serial_check_system(const weft_query *query, const weft_system_desc *desc) {
    weft_world *world = query->world;
    const struct serial_use use = use_of(query, desc);
    return serial_check_write(world, use.written,
                              use.resources_written & ~world->provided & ~world->tags);
}

weft_status serial_check_terms(const weft_query *query) {
    return query ? serial_check_system(query, &(weft_system_desc){0}) : WEFT_OK;
}
