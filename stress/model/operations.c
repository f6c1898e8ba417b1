/*
 * What a program does between frames, and in exclusive systems. An operation returns what it saw,
 * which is compared under its name in the table at the end.
 */
#include "play.h"

#include <string.h>

static weft_entity some_entity(struct play *play) {
    return play_handle(play, &play->dice);
}

static enum type_id some_type(struct play *play) {
    return style_type(&play->style, &play->dice);
}

static weft_entity remember(struct play *play, weft_entity entity) {
    if (entity != WEFT_NO_ENTITY) LIST_PUSH(play->handles, entity);
    return entity;
}

static void pack(struct play *play, struct parcel *parcel, type_set types) {
    const weft_entity link = some_entity(play);
    parcel_fill(parcel, &play->catalog, types, &play->dice, link);
}

static weft_entity spawn_parcel(struct play *play, struct parcel *parcel) {
    const weft_entity entity = play->api->spawn(play->world, parcel->values, parcel->count);
    parcel_free(parcel);
    return remember(play, entity);
}

static uint64_t spawn(struct play *play) {
    struct parcel parcel = {0};
    pack(play, &parcel, style_template(&play->style, &play->dice));
    return spawn_parcel(play, &parcel);
}

static uint64_t spawn_with_a_type_twice(struct play *play) {
    struct parcel parcel = {0};
    const type_set twice = 1U << some_type(play);
    pack(play, &parcel, twice | style_template(&play->style, &play->dice));
    pack(play, &parcel, twice);
    return spawn_parcel(play, &parcel);
}

/* The new row is often in the source's own archetype, which may have to grow. */
static uint64_t spawn_from_world(struct play *play) {
    const weft_entity source = some_entity(play);
    struct parcel parcel = {0};
    for (size_t i = 0; i < TYPE_COUNT; i++) {
        const weft_type *type = play->catalog.types[i];
        const void *value = play->api->get(play->world, source, type);
        if (value) parcel.values[parcel.count++] = (weft_value){type, type->destroy ? NULL : value};
    }
    return spawn_parcel(play, &parcel);
}

static uint64_t clone_entity(struct play *play) {
    return remember(play, play->api->clone(play->world, some_entity(play)));
}

static uint64_t despawn(struct play *play) {
    return play->api->despawn(play->world, some_entity(play));
}

static uint64_t despawn_many(struct play *play) {
    struct dice statuses = {0};
    for (size_t i = dice_below(&play->dice, play->handles.count); i > 0; i--)
        dice_stir(&statuses, despawn(play));
    return statuses.state;
}

static uint64_t set(struct play *play) {
    struct parcel parcel = {0};
    pack(play, &parcel, 1U << some_type(play));
    const weft_value value = parcel.values[0];
    const weft_status status =
        play->api->set(play->world, some_entity(play), value.type, value.data);
    parcel_free(&parcel);
    return status;
}

static uint64_t set_from_world(struct play *play) {
    const weft_type *type = play->catalog.types[some_type(play)];
    const weft_entity target = some_entity(play);
    /* An owning value may be given only to the entity that has it. */
    const weft_entity source = type->destroy ? target : some_entity(play);
    const void *value = play->api->get(play->world, source, type);
    if (type->destroy || dice_one_in(&play->dice, 2))
        return play->api->set(play->world, target, type, value);
    return play->api->defer_set(play->api->world_commands(play->world), target, type, value);
}

static uint64_t add(struct play *play) {
    const weft_type *type = play->catalog.types[some_type(play)];
    return play->api->add(play->world, some_entity(play), type);
}

static uint64_t remove_component(struct play *play) {
    const weft_type *type = play->catalog.types[some_type(play)];
    return play->api->remove(play->world, some_entity(play), type);
}

static uint64_t get_and_change(struct play *play) {
    const enum type_id type = some_type(play);
    const weft_type *descriptor = play->catalog.types[type];
    const weft_entity entity = some_entity(play);
    void *value = play->api->get_mut(play->world, entity, descriptor);
    struct dice seen = {catalog_digest(&play->catalog, type, value)};
    dice_stir(&seen, play->api->alive(play->world, entity));
    dice_stir(&seen, play->api->has(play->world, entity, descriptor));
    if (value) catalog_write(&play->catalog, type, value, seen.state, entity);
    return seen.state;
}

static weft_status set_resource_of(struct play *play, enum type_id type) {
    struct parcel parcel = {0};
    pack(play, &parcel, 1U << type);
    const weft_status status =
        play->api->resource_set(play->world, parcel.values[0].type, parcel.values[0].data);
    parcel_free(&parcel);
    return status;
}

static uint64_t set_resource(struct play *play) {
    const enum type_id type = some_type(play);
    const weft_type *descriptor = play->catalog.types[type];
    if (descriptor->size == 0) return 0;
    if (!dice_one_in(&play->dice, 4)) return set_resource_of(play, type);
    const void *itself = play->api->resource_get(play->world, descriptor);
    return play->api->resource_set(play->world, descriptor, itself);
}

static struct visit start_visit(struct play *play) {
    return (struct visit){.play = play, .dice = {dice_roll(&play->dice)}};
}

static uint64_t queue_commands(struct play *play) {
    struct visit visit = start_visit(play);
    const bool storm = play->style.stormy && dice_one_in(&play->dice, 8);
    for (size_t i = dice_between(&play->dice, 1, storm ? 20000 : 12); i > 0; i--)
        visit_queue(&visit, play->api->world_commands(play->world), some_entity(play));
    remember(play, visit.recent);
    return visit.dice.state;
}

static uint64_t flush(struct play *play) {
    return play->api->flush(play->world);
}

static uint64_t count_query(struct play *play) {
    return play->api->query_count(DICE_PICK(&play->dice, play->queries).handle);
}

static uint64_t loop_over_query(struct play *play) {
    const struct query *query = &DICE_PICK(&play->dice, play->queries);
    struct visit visit = start_visit(play);
    visit.access = &query->access;
    visit.command_odds = dice_below(&play->dice, 40);
    const weft_status status = play->api->query_each(query->handle, visit_query_chunk, &visit);
    dice_stir(&visit.dice, status);
    return visit.dice.state;
}

/* Systems that list the old query go on using it. */
static uint64_t replace_query(struct play *play) {
    struct query *query = &DICE_PICK(&play->dice, play->queries);
    play->api->query_destroy(query->handle);
    play_create_query(play, query);
    return play->api->query_count(query->handle);
}

static struct slot *some_slot(struct play *play) {
    return play->style.systems ? &play->slots[dice_below(&play->dice, play->style.systems)] : NULL;
}

static uint64_t enable_system(struct play *play) {
    const struct slot *slot = some_slot(play);
    if (!slot) return 0;
    return play->api->system_enable(play->schedules[slot->schedule], slot->name,
                                    dice_one_in(&play->dice, 2));
}

static uint64_t add_or_remove_system(struct play *play) {
    struct slot *slot = some_slot(play);
    if (!slot) return 0;
    if (slot->present) {
        play_remove_system(play, slot);
    } else {
        play_add_system(play, slot);
    }
    if (!dice_one_in(&play->dice, 8)) play_mend_constraints(play, false);
    return slot->present;
}

static uint64_t replace_schedule(struct play *play) {
    const size_t schedule = dice_below(&play->dice, play->style.schedules);
    if (play->in_system || play->style.steady) return 0;
    play->api->schedule_destroy(play->schedules[schedule]);
    play_create_schedule(play, schedule);
    play_mend_constraints(play, false);
    return schedule;
}

/* The rest must change nothing, so the model leaves them out and each run has its own whims. */

static uint64_t trim(struct play *play) {
    return play->weft_only && dice_one_in(&play->whims, 2) ? weft_world_trim(play->world) : WEFT_OK;
}

/* From a descriptor that is gone after the call. */
static uint64_t register_type(struct play *play) {
    if (!play->weft_only) return WEFT_OK;
    weft_type type = *DICE_PICK(&play->whims, play->catalog.types);
    char name[WEFT_MAX_NAME + 1];
    type.name = memcpy(name, type.name, strlen(type.name) + 1);
    return weft_type_register(play->world, &type);
}

static uint64_t adopt_descriptor(struct play *play) {
    if (!play->weft_only) return 0;
    const weft_type **type = &DICE_PICK(&play->whims, play->catalog.types);
    const weft_type *found = weft_type_find(play->world, (*type)->name);
    if (!found) return 0;
    const uint64_t size_difference = found->size - (*type)->size;
    *type = found;
    return size_difference;
}

#define OPERATION(weight, function) \
    { weight, function, #function " at step" }

static const struct operation {
    size_t weight;
    uint64_t (*run)(struct play *play);
    const char *label;
} operations[] = {
    OPERATION(20, spawn),
    OPERATION(2, spawn_with_a_type_twice),
    OPERATION(10, spawn_from_world),
    OPERATION(12, clone_entity),
    OPERATION(20, despawn),
    OPERATION(1, despawn_many),
    OPERATION(20, set),
    OPERATION(12, set_from_world),
    OPERATION(12, add),
    OPERATION(16, remove_component),
    OPERATION(10, get_and_change),
    OPERATION(6, set_resource),
    OPERATION(20, queue_commands),
    OPERATION(10, flush),
    OPERATION(4, count_query),
    OPERATION(4, loop_over_query),
    OPERATION(2, replace_query),
    OPERATION(12, enable_system),
    OPERATION(8, add_or_remove_system),
    OPERATION(1, replace_schedule),
    OPERATION(6, trim),
    OPERATION(3, register_type),
    OPERATION(4, adopt_descriptor),
};

static void perform(struct play *play, const struct operation *operation) {
    const uint64_t result = operation->run(play);
    play_note(play, operation->label, ++play->step, result);
}

void play_operations(struct play *play, size_t count) {
    for (size_t i = 0; i < count && !play->difference[0]; i++) {
        const struct operation *operation;
        DICE_WEIGHTED(&play->dice, operations, operation);
        perform(play, operation);
    }
}

void play_prepare_types(struct play *play) {
    if (play->weft_only && dice_one_in(&play->whims, 2))
        for (size_t i = dice_below(&play->whims, TYPE_COUNT); i > 0; i--)
            play_expect_zero(play, "status of registering a type", register_type(play));
    for (unsigned type = 0; type < TYPE_COUNT; type++)
        if (play->style.resources >> type & 1U)
            play_note(play, "status of setting resource", type,
                      set_resource_of(play, (enum type_id)type));
}

static weft_entity newest_handle(const struct play *play) {
    weft_entity newest = WEFT_NO_ENTITY;
    for (size_t i = 0; i < play->handles.count; i++)
        if (play->handles.items[i] > newest) newest = play->handles.items[i];
    return newest;
}

void play_populate(struct play *play) {
    const size_t count = play->api->entity_count(play->world);
    play->crowded = count > play->style.population * 3 / 2 + 20;
    play->catalog.ashes = play->crowded ? NULL : play->api->world_commands(play->world);
    if (count <= play->style.population / 2)
        for (size_t i = count; i < play->style.population; i++)
            play_note(play, "id of filling spawn", i, spawn(play));
    play->last_active = newest_handle(play) + play->style.population + 20;
}
