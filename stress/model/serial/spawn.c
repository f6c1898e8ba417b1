/* The model's spawns, instant and deferred. Each is a litter of entities, made whole or not at all.
 */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

struct serial_entity *serial_conceive(weft_world *world, struct serial_litter *litter) {
    struct serial_entity *entity = serial_keep(world, sizeof *entity);
    LIST_PUSH(litter->entities, entity);
    return entity;
}

static weft_status take_ids(weft_commands *commands, serial_entities entities) {
    weft_world *world = commands->world;
    const weft_id_provider *provider = &world->provider;
    weft_entity next = commands->lane_count ? commands->lane_next : world->next_id;
    weft_entity suggested = WEFT_NO_ENTITY;
    for (size_t i = 0; i < entities.count; i++) {
        suggested = next;
        next += commands->lane_count ? commands->lane_count : 1;
        const weft_entity id =
            provider->create ? provider->create(NULL, suggested, provider->context) : suggested;
        if (id == WEFT_NO_ENTITY) return WEFT_ERR_LIMIT;
        entities.items[i]->id = id;
    }
    commands->lane_next = next;
    if (suggested >= world->next_id) world->next_id = suggested + 1;
    return WEFT_OK;
}

weft_status serial_deliver(weft_world *world, weft_commands *commands, struct serial_litter litter,
                           weft_entity *ids) {
    const bool is_kept = world->role == SERIAL_PLAYING;
    if (!is_kept) litter.status = serial_check_change(world);
    if (is_kept && litter.status == WEFT_OK)
        litter.status = take_ids(commands ? commands : &world->commands, litter.entities);
    serial_edits births = {0};
    for (size_t i = 0; i < litter.entities.count; i++) {
        struct serial_entity *entity = litter.entities.items[i];
        if (!is_kept || litter.status != WEFT_OK) {
            if (!litter.borrowed || litter.status == WEFT_OK) serial_strip(world, entity->values);
            if (ids) ids[i] = WEFT_NO_ENTITY;
            continue;
        }
        if (ids) ids[i] = entity->id;
        serial_enter(world, entity);
        if (commands) {
            serial_queue_spawn(commands, entity->id);
        } else {
            LIST_PUSH(births, (struct serial_edit){.entity = entity});
        }
    }
    if (!commands) serial_make(world, births.items, births.count, false);
    free(births.items);
    free(litter.entities.items);
    return serial_fail(world, litter.status);
}

static weft_entity spawn_one(weft_world *world, weft_commands *commands, const weft_value *values,
                             size_t count) {
    struct serial_litter litter = {0};
    if (!serial_pack(world, values, count, serial_conceive(world, &litter)->values))
        litter.status = WEFT_ERR_INVALID;
    weft_entity id = WEFT_NO_ENTITY;
    serial_deliver(world, commands, litter, &id);
    return id;
}

weft_entity serial_spawn(weft_world *world, const weft_value *values, size_t count) {
    return spawn_one(world, NULL, values, count);
}

weft_entity serial_defer_spawn(weft_commands *commands, const weft_value *values, size_t count) {
    return spawn_one(commands->world, commands, values, count);
}

static bool pack_row(weft_world *world, const weft_lot *lot, size_t row, serial_values packed) {
    weft_value values[SERIAL_TYPES];
    for (size_t i = 0; i < lot->array_count; i++) {
        const char *data = lot->arrays[i].data;
        const weft_type *type = lot->arrays[i].type;
        values[i] = (weft_value){type, data ? data + row * type->size : NULL};
    }
    return serial_pack(world, values, lot->array_count, packed);
}

static struct serial_litter litter_of(weft_world *world, const weft_lot *lots, size_t count) {
    struct serial_litter litter = {0};
    for (const weft_lot *lot = lots; lot < lots + count; lot++)
        for (size_t row = 0; row < lot->rows; row++)
            if (!pack_row(world, lot, row, serial_conceive(world, &litter)->values))
                litter.status = WEFT_ERR_INVALID;
    return litter;
}

weft_status serial_spawn_many(weft_world *world, weft_entity *ids, const weft_lot *lots,
                              size_t lot_count) {
    return serial_deliver(world, NULL, litter_of(world, lots, lot_count), ids);
}

weft_status serial_defer_spawn_many(weft_commands *commands, weft_entity *ids, const weft_lot *lots,
                                    size_t lot_count) {
    weft_world *world = commands->world;
    return serial_deliver(world, commands, litter_of(world, lots, lot_count), ids);
}

struct serial_litter serial_copies_of(weft_world *world, const serial_values values, size_t count) {
    struct serial_litter litter = {0};
    while (litter.entities.count < count && litter.status == WEFT_OK)
        litter.status = serial_copy(world, values, serial_conceive(world, &litter)->values);
    return litter;
}

weft_entity serial_clone(weft_world *world, weft_entity entity) {
    const struct serial_entity *original = serial_find_alive(world, entity);
    struct serial_litter litter = {.status = WEFT_ERR_DEAD_ENTITY};
    if (original) litter = serial_copies_of(world, original->values, 1);
    weft_entity id = WEFT_NO_ENTITY;
    serial_deliver(world, NULL, litter, &id);
    return id;
}
