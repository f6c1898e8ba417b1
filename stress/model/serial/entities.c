/* The model's entities. */
#include "stress/model/serial/serial.h"

#include <stdlib.h>
#include <string.h>

/* Edits, through which every change to an entity goes. */

void serial_destroy_entity(weft_world *world, struct serial_entity *entity) {
    entity->alive = false;
    serial_destroy_values(world, entity->values);
    serial_link(world, entity, NULL);
    serial_leave_groups(world, entity);
    if (world->provider.remove) world->provider.remove(world, entity->id, world->provider.context);
}

static void change_values(weft_world *world, const struct serial_edit *edit) {
    struct serial_entity *entity = edit->entity;
    entity->alive = true;
    for (size_t slot = 0; slot < world->type_count; slot++)
        if (edit->named >> slot & 1U)
            serial_replace(world, slot, &entity->values[slot], edit->values[slot]);
    if (edit->despawns) serial_destroy_entity(world, entity);
}

void serial_apply_edits(weft_world *world, struct serial_edit *edits, size_t count, bool as_flush) {
    for (size_t i = 0; i < count; i++) {
        struct serial_edit *edit = &edits[i];
        edit->existed = edit->entity->archetype != NULL;
        edit->before = edit->existed ? edit->entity->archetype->mask : 0;
    }
    if (as_flush) serial_notify_destroys(world);
    for (size_t i = 0; i < count; i++)
        if (!edits[i].notified) serial_hooks_before(world, &edits[i]);
    serial_entities moving = {0};
    for (size_t i = 0; i < count; i++) {
        change_values(world, &edits[i]);
        if (as_flush) {
            LIST_PUSH(moving, edits[i].entity);
        } else {
            serial_move_now(world, edits[i].entity);
        }
    }
    if (as_flush) serial_move_together(world, moving);
    free(moving.items);
    serial_publish_links(world);
    for (size_t i = 0; i < count; i++)
        serial_hooks_after(world, &edits[i]);
}

/* Finding entities, and instant changes. */

void serial_index_entity(weft_world *world, struct serial_entity *entity) {
    entity->next_in_bucket = world->buckets[entity->id % SERIAL_BUCKETS];
    world->buckets[entity->id % SERIAL_BUCKETS] = entity;
}

struct serial_entity *serial_find(const weft_world *world, weft_entity id) {
    struct serial_entity *entity = world->buckets[id % SERIAL_BUCKETS];
    while (entity && entity->id != id)
        entity = entity->next_in_bucket;
    return entity;
}

struct serial_entity *serial_find_alive(const weft_world *world, weft_entity id) {
    struct serial_entity *entity = serial_find(world, id);
    return entity && entity->alive ? entity : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): the programs' trees are shallow. */
weft_status serial_despawn(weft_world *world, weft_entity entity) {
    struct serial_entity *found = serial_find_alive(world, entity);
    if (!found) return WEFT_ERR_DEAD_ENTITY;
    if (serial_check_change(world) != WEFT_OK) return WEFT_ERR_ACCESS;
    while (found->links.first)
        serial_despawn(world, found->links.first->id);
    serial_apply_edits(world, &(struct serial_edit){.entity = found, .despawns = true}, 1, false);
    return WEFT_OK;
}

weft_status serial_despawn_many(weft_world *world, const weft_entity *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        serial_despawn(world, ids[i]);
    return WEFT_OK;
}

/** Sets the `named` types to `values`, which it consumes. A NULL value removes its type. */
static weft_status change(weft_world *world, weft_entity entity, serial_mask named,
                          serial_values values) {
    struct serial_entity *found = serial_find_alive(world, entity);
    if (!found) {
        serial_destroy_values(world, values);
        return serial_fail(world, WEFT_ERR_DEAD_ENTITY);
    }
    const serial_mask had = serial_mask_of(found->values) & named;
    const weft_status status = had == serial_mask_of(values) ? serial_check_write(world, had, 0)
                                                             : serial_check_change(world);
    if (status != WEFT_OK) {
        serial_destroy_values(world, values);
        return status;
    }
    struct serial_edit edit = {.entity = found, .named = named};
    memcpy(edit.values, values, sizeof edit.values);
    serial_apply_edits(world, &edit, 1, false);
    return WEFT_OK;
}

weft_status serial_set_many(weft_world *world, weft_entity entity, const weft_value *values,
                            size_t count) {
    serial_values packed = {0};
    if (!serial_pack(world, values, count, packed)) return serial_fail(world, WEFT_ERR_INVALID);
    return change(world, entity, serial_mask_of(packed), packed);
}

weft_status serial_set(weft_world *world, weft_entity entity, const weft_type *type,
                       const void *data) {
    if (data && type->size > 0 && data == serial_get(world, entity, type)) return WEFT_OK;
    return serial_set_many(world, entity, &(weft_value){type, data}, 1);
}

weft_status serial_add(weft_world *world, weft_entity entity, const weft_type *type) {
    return serial_has(world, entity, type) ? WEFT_OK : serial_set(world, entity, type, NULL);
}

weft_status serial_remove_many(weft_world *world, weft_entity entity, const weft_type *const *types,
                               size_t count) {
    serial_mask named = 0;
    for (size_t i = 0; i < count; i++)
        named |= 1U << serial_register(world, types[i]);
    return change(world, entity, named, (serial_values){0});
}

weft_status serial_remove(weft_world *world, weft_entity entity, const weft_type *type) {
    return serial_remove_many(world, entity, &type, 1);
}

/* Reading entities. */

static void *component(const weft_world *world, weft_entity entity, const weft_type *type) {
    const struct serial_entity *found = serial_find_alive(world, entity);
    return found ? found->values[serial_slot(world, type)] : NULL;
}

const void *serial_get(const weft_world *world, weft_entity entity, const weft_type *type) {
    return component(world, entity, type);
}

void *serial_get_mut(weft_world *world, weft_entity entity, const weft_type *type) {
    void *value = component(world, entity, type);
    if (!value || serial_check_write(world, 1U << serial_slot(world, type), 0) == WEFT_OK)
        return value;
    return serial_alloc(world, type->size); /* A refused call returns scratch memory. */
}

/* An accessor holds only its world and the address of its type. */
weft_accessor serial_world_accessor(const weft_world *world, const weft_type *type) {
    return (weft_accessor){.world_ = world, .guard_ = type};
}

weft_accessor serial_view_accessor(const weft_view *view, const weft_type *type) {
    return serial_world_accessor(view->commands->world, type);
}

const void *serial_accessor_get(const weft_accessor *accessor, weft_entity entity) {
    return component(accessor->world_, entity, accessor->guard_);
}

weft_status serial_accessor_get_many(const weft_accessor *accessor, const weft_entity *entities,
                                     size_t count, const void **values) {
    for (size_t i = 0; i < count; i++)
        values[i] = serial_accessor_get(accessor, entities[i]);
    return WEFT_OK;
}

bool serial_has(const weft_world *world, weft_entity entity, const weft_type *type) {
    return component(world, entity, type) != NULL;
}

bool serial_alive(const weft_world *world, weft_entity entity) {
    return serial_find_alive(world, entity) != NULL;
}

size_t serial_entity_count(const weft_world *world) {
    size_t count = 0;
    for (size_t i = 0; i < world->archetypes.count; i++)
        count += world->archetypes.items[i]->rows.count;
    return count;
}

size_t serial_archetype_count(const weft_world *world) {
    size_t count = 0;
    for (size_t i = 0; i < world->archetypes.count; i++)
        count += world->archetypes.items[i]->rows.count > 0;
    return count;
}

void *serial_get_field_mut(weft_world *world, weft_entity entity, const weft_type *type,
                           size_t offset) {
    char *value = component(world, entity, type);
    return value ? value + offset : NULL;
}

const void *serial_get_field(const weft_world *world, weft_entity entity, const weft_type *type,
                             size_t offset) {
    return serial_get_field_mut((weft_world *)world, entity, type, offset);
}

static weft_status why_absent(const weft_world *world, weft_entity entity) {
    return serial_alive(world, entity) ? WEFT_ERR_ABSENT : WEFT_ERR_DEAD_ENTITY;
}

const void *serial_require(const weft_world *world, weft_entity entity, const weft_type *type) {
    const void *value = component(world, entity, type);
    if (!value) serial_fail((weft_world *)world, why_absent(world, entity));
    return value;
}

weft_status serial_get_copy(const weft_world *world, weft_entity entity, const weft_type *type,
                            void *out) {
    const void *value = component(world, entity, type);
    if (!value) return why_absent(world, entity);
    memcpy(out, value, type->size);
    return WEFT_OK;
}

size_t serial_entity_types(const weft_world *world, weft_entity entity, const weft_type **types,
                           size_t capacity) {
    const struct serial_entity *found = serial_find_alive(world, entity);
    size_t count = 0;
    for (; found && found->archetype->names[count]; count++) {
        const weft_type named = {.name = found->archetype->names[count]};
        if (count < capacity) types[count] = &world->types[serial_slot(world, &named)];
    }
    return count;
}

bool serial_matches(const weft_world *world, weft_entity entity, weft_term term) {
    const struct serial_entity *found = serial_find_alive(world, entity);
    const weft_query query = serial_compile((weft_world *)world, &term, 1);
    return found && serial_term_matches(&query.root, found->archetype->mask);
}

/* Spawns, instant and deferred. Each call spawns all its entities or none. */

static struct serial_entity *serial_add_spawn(weft_world *world, struct serial_spawn_list *spawns) {
    struct serial_entity *entity = serial_alloc(world, sizeof *entity);
    LIST_PUSH(spawns->entities, entity);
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

/**
 * Spawns the entities, at once if `commands` is NULL. On failure it destroys their values. `ids`
 * may be NULL.
 */
static weft_status serial_commit_spawns(weft_world *world, weft_commands *commands,
                                        struct serial_spawn_list spawns, weft_entity *ids) {
    const bool takes_effect = world->mode == SERIAL_MODE_GAME;
    if (!takes_effect) spawns.status = serial_check_change(world);
    if (takes_effect && spawns.status == WEFT_OK)
        spawns.status = take_ids(commands ? commands : &world->commands, spawns.entities);
    serial_edits edits = {0};
    for (size_t i = 0; i < spawns.entities.count; i++) {
        struct serial_entity *entity = spawns.entities.items[i];
        if (!takes_effect || spawns.status != WEFT_OK) {
            if (!spawns.borrowed || spawns.status == WEFT_OK)
                serial_destroy_values(world, entity->values);
            if (ids) ids[i] = WEFT_NO_ENTITY;
            continue;
        }
        if (ids) ids[i] = entity->id;
        serial_index_entity(world, entity);
        if (commands) {
            serial_queue_spawn(commands, entity->id);
        } else {
            LIST_PUSH(edits, (struct serial_edit){.entity = entity});
        }
    }
    if (!commands) serial_apply_edits(world, edits.items, edits.count, false);
    free(edits.items);
    free(spawns.entities.items);
    return serial_fail(world, spawns.status);
}

static weft_entity spawn_one(weft_world *world, weft_commands *commands, const weft_value *values,
                             size_t count) {
    struct serial_spawn_list spawns = {0};
    if (!serial_pack(world, values, count, serial_add_spawn(world, &spawns)->values))
        spawns.status = WEFT_ERR_INVALID;
    weft_entity id = WEFT_NO_ENTITY;
    serial_commit_spawns(world, commands, spawns, &id);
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

static struct serial_spawn_list spawns_of(weft_world *world, const weft_lot *lots, size_t count) {
    struct serial_spawn_list spawns = {0};
    for (const weft_lot *lot = lots; lot < lots + count; lot++)
        for (size_t row = 0; row < lot->rows; row++)
            if (!pack_row(world, lot, row, serial_add_spawn(world, &spawns)->values))
                spawns.status = WEFT_ERR_INVALID;
    return spawns;
}

weft_status serial_spawn_many(weft_world *world, weft_entity *ids, const weft_lot *lots,
                              size_t lot_count) {
    return serial_commit_spawns(world, NULL, spawns_of(world, lots, lot_count), ids);
}

weft_status serial_defer_spawn_many(weft_commands *commands, weft_entity *ids, const weft_lot *lots,
                                    size_t lot_count) {
    weft_world *world = commands->world;
    return serial_commit_spawns(world, commands, spawns_of(world, lots, lot_count), ids);
}

static struct serial_spawn_list serial_copies_of(weft_world *world, const serial_values values,
                                                 size_t count) {
    struct serial_spawn_list spawns = {0};
    while (spawns.entities.count < count && spawns.status == WEFT_OK)
        spawns.status = serial_copy(world, values, serial_add_spawn(world, &spawns)->values);
    return spawns;
}

weft_entity serial_clone(weft_world *world, weft_entity entity) {
    const struct serial_entity *original = serial_find_alive(world, entity);
    struct serial_spawn_list spawns = {.status = WEFT_ERR_DEAD_ENTITY};
    if (original) spawns = serial_copies_of(world, original->values, 1);
    weft_entity id = WEFT_NO_ENTITY;
    serial_commit_spawns(world, NULL, spawns, &id);
    return id;
}

/* Builders and prefabs. */

weft_builder *serial_builder_create(weft_world *world) {
    weft_builder *builder = serial_alloc(world, sizeof *builder);
    builder->world = world;
    LIST_PUSH(world->builders, builder);
    return builder;
}

weft_status serial_builder_clear(weft_builder *builder) {
    serial_destroy_values(builder->world, builder->values);
    return WEFT_OK;
}

void serial_builder_destroy(weft_builder *builder) {
    serial_builder_clear(builder);
}

static weft_status builder_put(weft_builder *builder, const weft_type *type, void *value) {
    const size_t slot = serial_register(builder->world, type);
    serial_replace(builder->world, slot, &builder->values[slot], value);
    return WEFT_OK;
}

weft_status serial_builder_set(weft_builder *builder, const weft_type *type, const void *data) {
    return builder_put(builder, type, serial_value(type, data));
}

weft_status serial_builder_remove(weft_builder *builder, const weft_type *type) {
    return builder_put(builder, type, NULL);
}

const void *serial_builder_get(const weft_builder *builder, const weft_type *type) {
    return builder->values[serial_slot(builder->world, type)];
}

void *serial_builder_get_mut(weft_builder *builder, const weft_type *type) {
    return builder->values[serial_slot(builder->world, type)];
}

bool serial_builder_has(const weft_builder *builder, const weft_type *type) {
    return serial_builder_get(builder, type) != NULL;
}

weft_entity serial_builder_defer_spawn(weft_builder *builder, weft_commands *commands) {
    struct serial_spawn_list spawns = {.borrowed = true};
    memcpy(serial_add_spawn(builder->world, &spawns)->values, builder->values,
           sizeof builder->values);
    weft_entity id = WEFT_NO_ENTITY;
    if (serial_commit_spawns(builder->world, commands, spawns, &id) == WEFT_OK)
        memset(builder->values, 0, sizeof builder->values);
    return id;
}

weft_entity serial_builder_spawn(weft_builder *builder) {
    return serial_builder_defer_spawn(builder, NULL);
}

weft_status serial_builder_defer_spawn_copies(const weft_builder *builder, weft_commands *commands,
                                              weft_entity *ids, size_t count) {
    return serial_commit_spawns(builder->world, commands,
                                serial_copies_of(builder->world, builder->values, count), ids);
}

weft_status serial_builder_spawn_copies(const weft_builder *builder, weft_entity *ids,
                                        size_t count) {
    return serial_builder_defer_spawn_copies(builder, NULL, ids, count);
}
