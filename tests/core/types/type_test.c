/* Descriptors and their registration, tags and variants. */
#include "tests/support/fixture.h"

#include <stdlib.h>
#include <string.h>

typedef struct State {
    int32_t mood;
} State;
WEFT_COMPONENT_NAMED(State, "ai.State");

static const weft_type mana = {.name = "Script.Mana", .size = 4, .align = 4};

static weft_status register_field(weft_field field) {
    const weft_field fields[] = {field, {0}};
    return weft_type_register(world, &(weft_type){.name = "Gauge", .size = 8, .fields = fields});
}

static void count_call(void *value, void *context) {
    (void)value;
    ++*(int *)context;
}

/* A descriptor whose every part is on the heap, so that a later use of it shows. */
typedef struct heap_type {
    weft_type type;
    weft_field fields[2];
    char name[16], field_name[16];
} heap_type;

static heap_type *heap_type_new(void) {
    heap_type *made = malloc(sizeof *made);
    cr_assert_not_null(made);
    *made = (heap_type){
        .type = {.name = made->name, .size = 8, .fields = made->fields, .destroy = owned_destroy},
        .fields = {{made->field_name, 4, 4, WEFT_KIND_I32, NULL, NULL, false}},
        .name = "Fleeting",
        .field_name = "payload"};
    return made;
}

static void heap_type_free(heap_type *made) {
    for (volatile char *byte = (char *)made; byte < (char *)(made + 1); byte++)
        *byte = 'x';
    free(made);
}

static void assert_heap_type_survived(weft_entity entity) {
    const weft_type *found = weft_type_find(world, "Fleeting");
    cr_assert_not_null(found);
    ASSERT_TEXT(found->fields[0].name, "payload");
    ASSERT_EQ(((const Owned *)weft_get(world, entity, found))->payload, 7);
}

WORLD_TEST(type, descriptors_in_two_source_files_are_one_type) {
    const weft_entity entity = spawn_health(5);
    ASSERT_EQ(WEFT_GET(world, entity, Health)->points, 5);
    ASSERT_OK(WEFT_SET(world, entity, Health, 6));
    ASSERT_EQ(health_of(entity), 6);
}

WORLD_TEST(type, can_be_built_at_run_time) {
    const weft_entity entity = weft_spawn(world, &(weft_value){&mana, &(int32_t){42}}, 1);
    ASSERT_EQ(*(const int32_t *)weft_get(world, entity, &mana), 42);
}

WORLD_TEST(type, is_identified_by_its_name) {
    const weft_type twin = {.name = "Health",
                            .size = sizeof(Health),
                            .align = _Alignof(Health),
                            .fields = WEFT_TYPE(Health)->fields};
    const weft_entity entity = spawn_health(5);
    cr_assert_eq(weft_get(world, entity, &twin), WEFT_GET(world, entity, Health));
}

WORLD_TEST(type, can_have_a_name_other_than_its_typedef) {
    WEFT_SPAWN(world, WEFT_VALUE(State, 1));
    cr_assert_not_null(weft_type_find(world, "ai.State"));
    cr_assert_null(weft_type_find(world, "State"));
}

WORLD_TEST(type, a_renamed_copy_of_a_descriptor_is_another_type) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 1));
    weft_type shield = *WEFT_TYPE(Health);
    shield.name = "Shield";
    cr_assert_not(weft_has(world, entity, &shield));
    ASSERT_OK(weft_set(world, entity, &shield, &(Health){2}));
    ASSERT_EQ(health_of(entity), 1);
}

WORLD_TEST(type, one_descriptor_can_be_reused_for_other_names) {
    const weft_entity entity = weft_spawn(world, NULL, 0);
    for (size_t i = 0; i < 100; i++)
        ASSERT_OK(weft_set(world, entity, numbered_type(i, sizeof i), &i));
    for (size_t i = 0; i < 100; i++)
        ASSERT_EQ(*(const size_t *)weft_get(world, entity, numbered_type(i, sizeof i)), i);
}

WORLD_TEST(type, find_gives_a_copy_that_lasts) {
    ASSERT_OK(weft_type_register(world, &mana));
    const weft_type *found = weft_type_find(world, "Script.Mana");
    for (size_t i = 0; i < 500; i++)
        ASSERT_OK(weft_type_register(world, numbered_type(i, 4)));
    ASSERT_OK(weft_world_trim(world));
    cr_assert(found != &mana && found == weft_type_find(world, "Script.Mana"));
    ASSERT_TEXT(found->name, "Script.Mana");
    ASSERT_EQ(found->size, 4);
}

WORLD_TEST(type, the_copy_of_one_world_serves_another) {
    weft_world *other = another_world();
    ASSERT_OK(weft_type_register(other, WEFT_TYPE(Position)));
    ASSERT_OK(weft_type_register(other, WEFT_TYPE(Health)));
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(weft_set(world, entity, weft_type_find(other, "Health"), &(Health){2}));
    weft_world_destroy(other);
    ASSERT_EQ(health_of(entity), 2);
}

WORLD_TEST(type, a_read_never_registers) {
    const weft_entity entity = weft_spawn(world, NULL, 0);
    cr_assert_null(WEFT_GET(world, entity, Health));
    cr_assert_null(WEFT_GET_MUT(world, entity, Health));
    cr_assert_not(WEFT_HAS(world, entity, Health));
    cr_assert_null(WEFT_RESOURCE_GET(world, Health));
    cr_assert_null(weft_type_find(world, "Health"));
}

WORLD_TEST(type, the_descriptor_need_not_outlive_the_call) {
    heap_type *made = heap_type_new();
    const Owned value = owned_new(7);
    const weft_entity entity = weft_spawn(world, &(weft_value){&made->type, &value}, 1);
    heap_type_free(made);
    assert_heap_type_survived(entity);
}

WORLD_TEST(type, first_met_in_a_deferred_spawn_is_registered_by_the_flush) {
    heap_type *made = heap_type_new();
    const Owned value = owned_new(7);
    const weft_entity entity = weft_defer_spawn(commands, &(weft_value){&made->type, &value}, 1);
    heap_type_free(made);
    cr_assert_null(weft_type_find(world, "Fleeting"));
    ASSERT_OK(weft_flush(world));
    assert_heap_type_survived(entity);
}

WORLD_TEST(type, first_met_in_a_deferred_set_is_registered_by_the_flush) {
    const weft_entity entity = spawn_health(1);
    heap_type *made = heap_type_new();
    ASSERT_OK(weft_defer_set(commands, entity, &made->type, (Owned[]){owned_new(7)}));
    heap_type_free(made);
    ASSERT_OK(weft_flush(world));
    assert_heap_type_survived(entity);
}

WORLD_TEST(type, first_met_in_a_command_that_is_never_flushed_still_destroys_its_value) {
    heap_type *made = heap_type_new();
    const Owned value = owned_new(7);
    weft_defer_spawn(commands, &(weft_value){&made->type, &value}, 1);
    heap_type_free(made);
    destroy_world();
    ASSERT_EQ(times_destroyed(value), 1);
}

WORLD_TEST(type, another_size_is_refused_by_every_write) {
    const weft_entity entity = spawn_crowd(1);
    const weft_value value = {CLASHING_POSITION, NULL};
    ASSERT_FAILS(weft_type_register(world, value.type), WEFT_ERR_INVALID, "Position");
    ASSERT_REFUSED(weft_spawn(world, &value, 1), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_set(world, entity, value.type, NULL), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_add(world, entity, value.type), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_remove(world, entity, value.type), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_resource_set(world, value.type, NULL), WEFT_ERR_INVALID, "Position");
    ASSERT_REFUSED(QUERY({.type = value.type, .access = WEFT_ACCESS_READ}), WEFT_ERR_INVALID,
                   "Position");
}

WORLD_TEST(type, another_size_is_refused_by_every_read) {
    const weft_entity entity = spawn_crowd(1);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Position, 1, 2));
    ASSERT_REFUSED(weft_get(world, entity, CLASHING_POSITION), WEFT_ERR_INVALID, "Position");
    ASSERT_REFUSED(weft_get_mut(world, entity, CLASHING_POSITION), WEFT_ERR_INVALID, "Position");
    ASSERT_REFUSED(weft_has(world, entity, CLASHING_POSITION), WEFT_ERR_INVALID, "Position");
    ASSERT_REFUSED(weft_resource_get(world, CLASHING_POSITION), WEFT_ERR_INVALID, "Position");
}

WORLD_TEST(type, another_size_is_refused_by_every_command) {
    const weft_entity entity = spawn_crowd(1);
    const weft_value value = {CLASHING_POSITION, NULL};
    ASSERT_REFUSED(weft_defer_spawn(commands, &value, 1), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_defer_set(commands, entity, value.type, NULL), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_defer_add(commands, entity, value.type), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_defer_remove(commands, entity, value.type), WEFT_ERR_INVALID, "Position");
    ASSERT_OK(weft_flush(world));
}

WORLD_TEST(type, another_alignment_is_refused) {
    spawn_crowd(1);
    const weft_type aligned = {.name = "Position", .size = sizeof(Position), .align = 8};
    ASSERT_FAILS(weft_type_register(world, &aligned), WEFT_ERR_INVALID, "Position");
}

WORLD_TEST(type, other_fields_are_refused) {
    ASSERT_OK(register_field((weft_field){"level", 0, 4, WEFT_KIND_I32, NULL, NULL, false}));
    const weft_field others[] = {{"depth", 0, 4, WEFT_KIND_I32, NULL, NULL, false},
                                 {"level", 4, 4, WEFT_KIND_I32, NULL, NULL, false},
                                 {"level", 0, 8, WEFT_KIND_I32, NULL, NULL, false},
                                 {"level", 0, 4, WEFT_KIND_F32, NULL, NULL, false},
                                 {0}};
    for (size_t i = 0; i < LENGTH(others); i++)
        ASSERT_FAILS(register_field(others[i]), WEFT_ERR_INVALID, "Gauge");
}

WORLD_TEST(type, two_layouts_in_one_spawn_are_refused) {
    ASSERT_REFUSED(WEFT_SPAWN(world, WEFT_DEFAULT(Position), {CLASHING_POSITION, NULL}),
                   WEFT_ERR_INVALID, "Position");
}

WORLD_TEST(type, a_failed_spawn_registers_nothing) {
    ASSERT_REFUSED(WEFT_SPAWN(world, WEFT_DEFAULT(Position), {&(weft_type){.size = 4}, NULL}),
                   WEFT_ERR_INVALID, "name");
    cr_assert_null(weft_type_find(world, "Position"));
}

WORLD_TEST(type, needs_a_name) {
    ASSERT_FAILS(weft_type_register(world, &(weft_type){.size = 4}), WEFT_ERR_INVALID, "name");
    ASSERT_FAILS(weft_type_register(world, &(weft_type){.name = ""}), WEFT_ERR_INVALID, "name");
}

WORLD_TEST(type, alignment_is_a_power_of_two_that_divides_the_size) {
    ASSERT_FAILS(weft_type_register(world, &(weft_type){.name = "Odd", .size = 12, .align = 3}),
                 WEFT_ERR_INVALID, "Odd", "align");
    ASSERT_FAILS(weft_type_register(world, &(weft_type){.name = "Odd", .size = 12, .align = 8}),
                 WEFT_ERR_INVALID, "Odd", "align");
    cr_assert_null(weft_type_find(world, "Odd"));
}

WORLD_TEST(type, default_alignment_is_the_largest_up_to_16) {
    const size_t sizes[] = {3, 6, 12, 24, 64};
    const size_t aligns[] = {1, 2, 4, 8, 16};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        weft_type type = *numbered_type(i, sizes[i]);
        ASSERT_OK(weft_type_register(world, &type));
        type.align = aligns[i];
        ASSERT_OK(weft_type_register(world, &type));
    }
}

WORLD_TEST(type, a_bad_field_is_refused_by_name) {
    const weft_field bad[] = {{"level", 6, 4, WEFT_KIND_I32, NULL, NULL, false},
                              {"level", SIZE_MAX - 3, 8, WEFT_KIND_U8, NULL, NULL, false},
                              {"level", 4, SIZE_MAX - 3, WEFT_KIND_U8, NULL, NULL, false},
                              {"level", 0, 6, WEFT_KIND_I32, NULL, NULL, false},
                              {"level", 0, 0, WEFT_KIND_I32, NULL, NULL, false},
                              {.name = "level", .size = 4},
                              {"level", 0, 4, WEFT_KIND_STRUCT + 1, NULL, NULL, false}};
    for (size_t i = 0; i < LENGTH(bad); i++)
        ASSERT_FAILS(register_field(bad[i]), WEFT_ERR_INVALID, "Gauge", "level");
}

WORLD_TEST(type, a_write_keeps_the_callbacks_it_first_met) {
    int first = 0;
    int second = 0;
    weft_type type = {.name = "Plugin", .size = 4, .destroy = count_call, .context = &first};
    const weft_entity entity = weft_spawn(world, &(weft_value){&type, NULL}, 1);
    type.context = &second;
    ASSERT_OK(weft_set(world, entity, &type, &(int32_t){1}));
    destroy_world();
    ASSERT_EQ(first, 2);
    ASSERT_EQ(second, 0);
}

WORLD_TEST(type, register_replaces_callbacks_for_stored_and_queued_values) {
    int first = 0;
    int second = 0;
    weft_type type = {.name = "Plugin", .size = 4, .destroy = count_call, .context = &first};
    const weft_value value = {&type, &(int32_t){1}};
    weft_spawn(world, &value, 1);
    ASSERT_OK(weft_resource_set(world, &type, value.data));
    weft_defer_spawn(commands, &value, 1);
    type.context = &second;
    ASSERT_OK(weft_type_register(world, &type));
    destroy_world();
    ASSERT_EQ(first, 0);
    ASSERT_EQ(second, 3);
}

WORLD_TEST(type, register_replaces_callbacks_of_a_type_met_only_in_a_command) {
    int first = 0;
    int second = 0;
    weft_type type = {.name = "Plugin", .size = 4, .destroy = count_call, .context = &first};
    weft_defer_spawn(commands, &(weft_value){&type, &(int32_t){1}}, 1);
    type.context = &second;
    ASSERT_OK(weft_type_register(world, &type));
    destroy_world();
    ASSERT_EQ(first, 0);
    ASSERT_EQ(second, 1);
}

WORLD_TEST(type, register_can_give_a_plain_type_a_destroy_callback) {
    int calls = 0;
    const weft_entity now = spawn_health(1);
    const weft_entity later = spawn_health(2);
    weft_type type = *WEFT_TYPE(Health);
    type.destroy = count_call;
    type.context = &calls;
    ASSERT_OK(weft_type_register(world, &type));
    ASSERT_OK(weft_despawn(world, now));
    ASSERT_OK(weft_defer_despawn(commands, later));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(calls, 2);
}

WORLD_TEST(type, register_can_take_a_destroy_callback_away) {
    int calls = 0;
    weft_type type = {.name = "Plugin", .size = 4, .destroy = count_call, .context = &calls};
    weft_spawn(world, &(weft_value){&type, NULL}, 1);
    type.destroy = NULL;
    ASSERT_OK(weft_type_register(world, &type));
    destroy_world();
    ASSERT_EQ(calls, 0);
}

WORLD_TEST(type, a_field_that_is_declared_twice_is_refused) {
    const weft_field fields[] = {{"level", 0, 2, WEFT_KIND_I16, NULL, NULL, false},
                                 {"level", 2, 2, WEFT_KIND_U16, NULL, NULL, false},
                                 {0}};
    const weft_type type = {.name = "Gauge", .size = 4, .fields = fields};
    ASSERT_FAILS(weft_type_register(world, &type), WEFT_ERR_INVALID, "Gauge", "level");
}

/* Tags, which have no data. */

WEFT_TAGS(Red, Green, Blue);
WEFT_TAGS(Lonely);
WEFT_TAGS(T1, T2, T3, T4, T5, T6, T7, T8, T9, T10, T11, T12, T13, T14, T15, T16, T17, T18, T19, T20,
          T21, T22, T23, T24, T25, T26, T27, T28, T29, T30, T31, T32);

WORLD_TEST(tag, a_list_declares_one_for_each_name) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_DEFAULT(Green), WEFT_DEFAULT(Lonely),
                                          WEFT_DEFAULT(T1), WEFT_DEFAULT(T32));
    cr_assert(WEFT_HAS(world, entity, Green) && WEFT_HAS(world, entity, T32));
    cr_assert_not(WEFT_HAS(world, entity, Red) || WEFT_HAS(world, entity, Blue));
    ASSERT_TEXT(WEFT_TYPE(T17)->name, "T17");
}

static size_t bytes_for_more_like(weft_entity first) {
    const size_t before = heap.bytes;
    for (size_t i = 0; i < 20000; i++)
        weft_clone(world, first);
    return heap.bytes - before;
}

WORLD_TEST(tag, takes_no_bytes_for_each_entity) {
    const size_t plain = bytes_for_more_like(spawn_health(1));
    fixture_reopen((fixture_desc){0});
    const size_t tagged = bytes_for_more_like(WEFT_SPAWN(
        world, WEFT_VALUE(Health, 1), WEFT_DEFAULT(Red), WEFT_DEFAULT(Green), WEFT_DEFAULT(Blue)));
    cr_assert_lt(tagged, plain + 20000 / 8, "not even a bit each: %zu, %zu", tagged, plain);
}

static void clear_value(void *value, void *context) {
    (void)context;
    *(int *)value = 0;
}

WORLD_TEST(tag, with_a_callback_is_refused) {
    const weft_type sizeless[] = {{.name = "Mana", .init = clear_value},
                                  {.name = "Mana", .destroy = clear_value}};
    for (size_t i = 0; i < LENGTH(sizeless); i++)
        ASSERT_FAILS(weft_type_register(world, &sizeless[i]), WEFT_ERR_INVALID, "\"Mana\"",
                     "callbacks", ".size");
}

/* Variants: one layout under several names. */

WEFT_COMPONENT_VARIANT(Shield, Health, "shield");

WORLD_TEST(variant, gives_one_layout_several_names) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 1), WEFT_VALUE(Shield, 2));
    ASSERT_OK(weft_set(world, entity, WEFT_VARIANT(Health, "hull"), &(Health){3}));
    ASSERT_EQ(health_of(entity), 1);
    ASSERT_EQ(WEFT_GET(world, entity, Shield)->points, 2);
    cr_assert_eq(weft_get(world, entity, WEFT_VARIANT(Health, "shield")),
                 WEFT_GET(world, entity, Shield));
    const Health *hull = weft_get(world, entity, weft_type_find(world, "Health<hull>"));
    ASSERT_EQ(hull->points, 3);
}

WORLD_TEST(variant, keeps_the_callbacks) {
    const Owned value = owned_new(1);
    const weft_entity entity =
        weft_spawn(world, &(weft_value){WEFT_VARIANT(Owned, "a"), &value}, 1);
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_EQ(times_destroyed(value), 1);
}

WORLD_TEST(variant, storage_can_be_used_again_even_for_its_own_type) {
    weft_variant storage;
    const weft_entity entity = weft_spawn(world, NULL, 0);
    ASSERT_OK(weft_add(world, entity, weft_type_variant(&storage, WEFT_TYPE(Health), "a")));
    cr_assert_not(weft_has(world, entity, weft_type_variant(&storage, &storage.type, "b")));
    ASSERT_TEXT(storage.type.name, "Health<a><b>");
}

WORLD_TEST(variant, a_name_that_grows_too_long_is_refused_and_its_value_destroyed) {
    char label[WEFT_MAX_NAME] = "";
    memset(label, 'x', WEFT_MAX_NAME - strlen("Owned<>"));
    ASSERT_OK(weft_type_register(world, WEFT_VARIANT(Owned, label)));
    label[strlen(label)] = 'x';
    const Owned value = owned_new(1);
    ASSERT_FAILS(weft_resource_set(world, WEFT_VARIANT(Owned, label), &value), WEFT_ERR_LIMIT,
                 "Owned<x", "shorten");
    ASSERT_EQ(times_destroyed(value), 1);
}

static void pass_nulls(void) {
    cr_assert_null(weft_type_variant(NULL, WEFT_TYPE(Health), "a"));
    cr_assert_null(weft_type_variant(&(weft_variant){0}, NULL, "a"));
    ASSERT_FAILS(weft_type_register(world, WEFT_VARIANT(Health, NULL)), WEFT_ERR_INVALID, "name");
}

WORLD_TEST(variant, null_arguments_are_reported_on_stderr) {
    ASSERT_MENTIONS(stderr_of(pass_nulls), "weft_type_variant", "storage is NULL", "type is NULL",
                    "label is NULL");
}

static void charge_shields(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    Health *shield = weft_column_mut(view, WEFT_VARIANT(Health, "shield"));
    for (size_t i = 0; i < view->count; i++) {
        shield[i].points += health[i].points;
        if (shield[i].points % 2) WEFT_DEFER_ADD(view->commands, view->entities[i], Frozen);
    }
}

FRAME_TEST(variant, works_in_parallel_systems) {
    weft_entity last = WEFT_NO_ENTITY;
    for (int32_t i = 0; i < 1000; i++)
        last = WEFT_SPAWN(world, WEFT_VALUE(Health, i), WEFT_DEFAULT(Shield));
    SYSTEM(.name = "charge", .each = charge_shields, .defers = true,
           .terms = {WEFT_READ(Health), WEFT_WRITE(Shield), WEFT_WITHOUT(Frozen)});
    ASSERT_OK(run_frame());
    ASSERT_OK(run_frame());
    ASSERT_EQ(count_with(WEFT_TYPE(Frozen)), 500);
    ASSERT_EQ(WEFT_GET(world, last, Shield)->points, 999);
}
