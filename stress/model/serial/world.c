/* The model's world, with its values and resources. */
#include "stress/model/serial/serial.h"

#include <stdlib.h>
#include <string.h>

/* The world, its types and its errors. */

void *serial_alloc(weft_world *world, size_t size) {
    void *memory = heap_zeroed(size);
    LIST_PUSH(world->allocations, memory);
    return memory;
}

const char *serial_strdup(weft_world *world, const char *text) {
    if (!text) return NULL;
    const size_t size = strlen(text) + 1;
    return memcpy(serial_alloc(world, size), text, size);
}

weft_status serial_fail(weft_world *world, weft_status status) {
    if (world->first_error == WEFT_OK) world->first_error = status;
    return status;
}

weft_status serial_begin_error_scope(weft_world *world) {
    const weft_status earlier = world->first_error;
    world->first_error = WEFT_OK;
    return earlier;
}

weft_status serial_end_error_scope(weft_world *world, weft_status earlier) {
    const weft_status within = world->first_error;
    if (earlier != WEFT_OK) world->first_error = earlier;
    return within;
}

size_t serial_slot(const weft_world *world, const weft_type *type) {
    size_t slot = 0;
    while (slot < world->type_count && strcmp(world->types[slot].name, type->name) != 0)
        slot++;
    return slot;
}

size_t serial_register(weft_world *world, const weft_type *type) {
    const size_t slot = serial_slot(world, type);
    if (slot == world->type_count) {
        world->types[slot] = *type;
        world->types[slot].name = serial_strdup(world, type->name);
        world->transient |= (serial_mask)type->transient << slot;
        world->tags |= (serial_mask)(type->size == 0) << slot;
        world->type_count++;
    }
    return slot;
}

weft_world *serial_world_create(const weft_world_desc *desc) {
    weft_world *world = heap_zeroed(sizeof *world);
    world->next_id = 1;
    world->epoch = 1;
    world->provider = desc->id_provider;
    world->commands = (weft_commands){.world = world, .queue = &world->queue};
    return world;
}

/* Creating, copying and destroying values. */

enum { MAX_SAVED = 32 }; /* The most bytes that any catalog type's `save` writes. */

void *serial_value(const weft_type *type, const void *data) {
    void *value = heap_zeroed(type->size);
    if (data) return memcpy(value, data, type->size);
    if (type->init) type->init(value, type->context);
    return value;
}

void serial_replace(const weft_world *world, size_t slot, void **place, void *value) {
    const weft_type *type = &world->types[slot];
    if (*place && type->destroy) type->destroy(*place, type->context);
    free(*place);
    *place = value;
}

void serial_destroy_values(const weft_world *world, serial_values values) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        serial_replace(world, slot, &values[slot], NULL);
}

serial_mask serial_mask_of(const serial_values values) {
    serial_mask mask = 0;
    for (size_t slot = 0; slot < SERIAL_TYPES; slot++)
        if (values[slot]) mask |= 1U << slot;
    return mask;
}

bool serial_pack(weft_world *world, const weft_value *values, size_t count, serial_values packed) {
    bool distinct = true;
    for (size_t i = 0; i < count; i++) {
        const size_t slot = serial_register(world, values[i].type);
        distinct &= !packed[slot];
        serial_replace(world, slot, &packed[slot], serial_value(values[i].type, values[i].data));
    }
    if (!distinct) serial_destroy_values(world, packed);
    return distinct;
}

void *serial_copy_value(const weft_type *type, const void *from) {
    void *copy = heap_zeroed(type->size);
    if (!type->copy) return memcpy(copy, from, type->size);
    if (type->copy(copy, from, type->context)) return copy;
    free(copy);
    return NULL;
}

static bool append(const void *bytes, size_t size, void *stream) {
    memory_file *saved = stream;
    if (size > MAX_SAVED - saved->size) return false;
    memcpy(saved->bytes + saved->size, bytes, size);
    saved->size += size;
    return true;
}

void *serial_duplicate(const weft_type *type, const void *from) {
    if (!from || !type->save) return serial_value(type, from);
    char bytes[MAX_SAVED];
    memory_file saved = {bytes, 0};
    type->save(from, append, &saved, type->context);
    void *value = serial_value(type, NULL);
    type->load(value, bytes, saved.size, type->context);
    return value;
}

bool serial_values_differ(const weft_type *type, const void *left, const void *right) {
    if (type->hash) return type->hash(left, type->context) != type->hash(right, type->context);
    if (!type->fields) return memcmp(left, right, type->size) != 0;
    for (const weft_field *it = type->fields; it->name; it++)
        if (memcmp((const char *)left + it->offset, (const char *)right + it->offset, it->size) !=
            0)
            return true;
    return false;
}

weft_status serial_copy(const weft_world *world, const serial_values from, serial_values to) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        if (from[slot] && world->types[slot].destroy && !world->types[slot].copy)
            return WEFT_ERR_INVALID;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        if (!from[slot]) continue;
        to[slot] = serial_copy_value(&world->types[slot], from[slot]);
        if (!to[slot]) return WEFT_ERR_NO_MEMORY;
    }
    return WEFT_OK;
}

/* Resources. */

void serial_put_resource(weft_world *world, size_t slot, void *value) {
    if (world->provided >> slot & 1U) world->resources[slot] = NULL;
    world->provided &= ~(1U << slot);
    world->placeholders &= ~(1U << slot);
    serial_replace(world, slot, &world->resources[slot], value);
}

weft_status serial_resource_set(weft_world *world, const weft_type *type, const void *data) {
    const size_t slot = serial_register(world, type);
    const weft_status status =
        serial_check_write(world, 0, 1U << slot & ~(world->provided & world->transient));
    if (status == WEFT_OK && (!data || data != world->resources[slot]))
        serial_put_resource(world, slot, serial_value(type, data));
    return status;
}

void *serial_resource_get(weft_world *world, const weft_type *type) {
    const size_t slot = type->lazy ? serial_register(world, type) : serial_slot(world, type);
    if (type->lazy && !world->resources[slot]) {
        serial_put_resource(world, slot, serial_value(type, NULL));
        if (world->mode != SERIAL_MODE_GAME && !type->transient) world->placeholders |= 1U << slot;
    }
    return world->resources[slot];
}

void serial_drop_placeholders(weft_world *world) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        if (world->placeholders >> slot & 1U) serial_put_resource(world, slot, NULL);
}

weft_status serial_resource_take(weft_world *world, const weft_type *type, void *out) {
    const size_t slot = serial_slot(world, type);
    if (!world->resources[slot]) return WEFT_ERR_ABSENT;
    if (out) memcpy(out, world->resources[slot], type->size);
    if (out && !(world->provided >> slot & 1U)) {
        free(world->resources[slot]);
        world->resources[slot] = NULL;
    }
    serial_put_resource(world, slot, NULL);
    return WEFT_OK;
}

weft_status serial_resource_provide(weft_world *world, const weft_type *type, void *object) {
    const size_t slot = serial_register(world, type);
    serial_put_resource(world, slot, object);
    world->provided |= 1U << slot;
    return WEFT_OK;
}

static void serial_clear_resources(weft_world *world) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        serial_put_resource(world, slot, NULL);
}

void serial_make_lazy_resources(const weft_query *query) {
    for (size_t slot = 0; query && slot < query->world->type_count; slot++)
        if (query->resources >> slot & 1U)
            serial_resource_get(query->world, &query->world->types[slot]);
}

/* Clearing and destroying the world. */

serial_entities serial_all_entities(const weft_world *world) {
    serial_entities all = {0};
    for (size_t i = 0; i < world->archetypes.count; i++)
        for (size_t row = 0; row < world->archetypes.items[i]->rows.count; row++)
            LIST_PUSH(all, world->archetypes.items[i]->rows.items[row]);
    return all;
}

/* NOLINTNEXTLINE(misc-no-recursion): the programs' trees are shallow. */
static void notify_hooks_of_tree(weft_world *world, struct serial_entity *entity) {
    for (struct serial_entity *child = entity->links.first; child; child = child->links.next)
        notify_hooks_of_tree(world, child);
    serial_hooks_before(world, &(struct serial_edit){.entity = entity,
                                                     .despawns = true,
                                                     .before = entity->archetype->mask,
                                                     .existed = true});
}

void serial_notify_hooks_of_end(weft_world *world) {
    const serial_entities all = serial_all_entities(world);
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i]->links.parent) notify_hooks_of_tree(world, all.items[i]);
    free(all.items);
}

static void clear_entities(weft_world *world, weft_cause cause) {
    world->cause = cause;
    serial_notify_hooks_of_end(world);
    world->cause = WEFT_CAUSE_CHANGE;
    const serial_entities all = serial_all_entities(world);
    for (size_t i = 0; i < all.count; i++) {
        all.items[i]->archetype->rows.count = 0;
        serial_destroy_entity(world, all.items[i]);
    }
    free(all.items);
    serial_publish_links(world);
    serial_clear_events(world);
    for (size_t i = 0; i < world->buffers.count; i++)
        serial_commands_clear(world->buffers.items[i]);
}

static void restart_numbering(weft_world *world) {
    memset(world->buckets, 0, sizeof world->buckets);
    world->next_id = 1;
    if (world->provider.reset) world->provider.reset(world, world->provider.context);
}

static void clear(weft_world *world, unsigned what, weft_cause cause) {
    if (what & WEFT_CLEAR_SYSTEMS) serial_clear_systems(world);
    if (what & WEFT_CLEAR_ENTITIES) clear_entities(world, cause);
    if (what & WEFT_CLEAR_RESOURCES) serial_clear_resources(world);
    /* Clearing the entities also drops the commands that the clear's callbacks have queued. */
    while (what & WEFT_CLEAR_ENTITIES && world->queue.count > 0)
        serial_commands_clear(&world->commands);
    if (what & WEFT_CLEAR_NUMBERING) restart_numbering(world);
    world->version++;
}

weft_status serial_world_clear(weft_world *world, unsigned what) {
    const weft_status status = serial_check_change(world);
    if (status == WEFT_OK) clear(world, what, WEFT_CAUSE_CLEAR);
    return status;
}

uint64_t serial_world_clear_count(const weft_world *world) {
    return world->version;
}

void serial_world_destroy(weft_world *world) {
    clear(world, WEFT_CLEAR_ALL, WEFT_CAUSE_END);
    for (size_t i = 0; i < world->files.count; i++)
        serial_snapshot_destroy(world->files.items[i]);
    for (size_t i = 0; i < world->builders.count; i++)
        serial_builder_clear(world->builders.items[i]);
    for (size_t i = 0; i < SERIAL_TRACKERS; i++)
        if (world->trackers[i].world) serial_tracker_destroy(&world->trackers[i]);
    for (size_t i = 0; i < SERIAL_TYPES; i++)
        free(world->channels[i].readers.items);
    for (size_t i = 0; i < SERIAL_GROUPS; i++)
        free(world->groups[i].members.items);
    for (size_t i = 0; i < world->archetypes.count; i++)
        free(world->archetypes.items[i]->rows.items);
    for (size_t i = 0; i < world->allocations.count; i++)
        free(world->allocations.items[i]);
    free(world->buffers.items);
    free(world->builders.items);
    free(world->queries.items);
    free(world->files.items);
    free(world->hooks.items);
    free(world->schedules.items);
    free(world->watchers.items);
    free(world->archetypes.items);
    free(world->allocations.items);
    free(world);
}
