/* What a save and a load keep, and what they refuse to be asked. */
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"
#include "tests/support/sample_game.h"

#include <string.h>

static memory_stream file;

static void forget_file(void) {
    stream_free(&file);
}

TestSuite(save, .fini = forget_file);

static bool same_bytes(const memory_stream *a, const memory_stream *b) {
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

static void check_lockstep(const sample_game *a, const sample_game *b, unsigned frames) {
    for (unsigned frame = 0; frame <= frames; frame++) {
        ASSERT_EQ(weft_world_hash(a->world), weft_world_hash(b->world));
        ASSERT_OK(sample_game_run(a, 1));
        ASSERT_OK(sample_game_run(b, 1));
    }
}

FRAME_TEST(save, a_loaded_world_goes_on_as_the_saved_one_does) {
    /* The joiner is behind the host at first, and ahead of it in the end. */
    const sample_game host = sample_game_prepare(another_world(), NULL);
    const sample_game joiner = sample_game_prepare(world, pool);
    sample_game_populate(&host, 3000);
    for (unsigned round = 0; round < 5; round++) {
        ASSERT_OK(sample_game_run(&host, 3));
        ASSERT_OK(stream_save(&file, host.world));
        ASSERT_OK(stream_load(&file, world));
        check_lockstep(&host, &joiner, 3);
        ASSERT_OK(sample_game_run(&joiner, 7 * round));
    }
    weft_world_destroy(host.world);
    destroy_world();
    ASSERT_EQ(notes_alive(), 0);
}

FIXTURE_TEST(save, a_world_goes_back_to_its_own_save, .checked = true) {
    const sample_game game = sample_game_prepare(world, NULL);
    sample_game_populate(&game, 300);
    ASSERT_OK(sample_game_run(&game, 6));
    ASSERT_OK(stream_save(&file, world));
    ASSERT_OK(sample_game_run(&game, 9));
    const uint64_t later = weft_world_hash(world);
    ASSERT_OK(weft_despawn(world, FLAGSHIP));
    ASSERT_OK(weft_world_trim(world));
    ASSERT_OK(stream_load(&file, world));
    ASSERT_OK(sample_game_run(&game, 9));
    ASSERT_EQ(weft_world_hash(world), later);
}

WORLD_TEST(save, an_archetype_of_several_segments_comes_back) {
    const weft_type *slab =
        &(weft_type){.name = "Slab", .size = 1 << 14, .align = 256, .plain_bytes = true};
    for (size_t i = 0; i < 300; i++) {
        const weft_entity entity = weft_spawn(world, &(weft_value){slab, NULL}, 1);
        memset(weft_get_mut(world, entity, slab), (int)i, slab->size);
    }
    const uint64_t hash = weft_world_hash(world);
    ASSERT_OK(stream_save(&file, world));
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ALL | WEFT_CLEAR_NUMBERING));
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(weft_world_hash(world), hash);
}

static void count_call(weft_view *view) {
    ++*(unsigned *)view->context;
}

WORLD_TEST(save, a_load_replaces_all_contents_as_a_clear_would) {
    ASSERT_OK(stream_save(&file, world));
    const weft_entity parent = WEFT_SPAWN(world, NEW_OWNED(1));
    ASSERT_OK(weft_set_parent(world, spawn_health(1), parent));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    unsigned calls = 0;
    cr_assert(weft_hook_create(world, &(weft_hook_desc){.name = "watch",
                                                        .terms = {WEFT_WITH(Health)},
                                                        .on_remove = count_call,
                                                        .context = &calls}));
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(weft_entity_count(world), 0);
    ASSERT_EQ(calls, 1);
    cr_assert_null(WEFT_RESOURCE_GET(world, Score));
    ASSERT_EQ(weft_spawn(world, NULL, 0), parent);
}

WORLD_TEST(save, the_bytes_do_not_depend_on_padding_or_the_order_of_registration) {
    memory_stream files[2] = {{0}};
    for (int turn = 0; turn < 2; turn++) {
        fixture_reopen((fixture_desc){0});
        if (turn) ASSERT_OK(weft_type_register(world, WEFT_TYPE(Target)));
        Ship ship;
        memset(&ship, turn, sizeof ship);
        memset(ship.name, turn * 'x', sizeof ship.name);
        ship.name[0] = '\0';
        for (const weft_field *field = WEFT_TYPE(Ship)->fields; field->name; field++)
            if (field->kind < WEFT_KIND_STRING)
                memset((char *)&ship + field->offset, 0, field->size);
        for (size_t i = 0; i < 2; i++)
            ship.plates[i].mass = ship.plates[i].armour = 0;
        const weft_entity entities[] = {weft_spawn(world, NULL, 0), weft_spawn(world, NULL, 0)};
        if (turn) ASSERT_OK(WEFT_SET(world, entities[1], Health, 2));
        ASSERT_OK(WEFT_SET_FROM(world, entities[0], Ship, &ship));
        ASSERT_OK(WEFT_SET(world, entities[1], Health, 2));
        ASSERT_OK(weft_type_register(world, WEFT_TYPE(Target)));
        ASSERT_OK(stream_save(&files[turn], world));
    }
    cr_assert(same_bytes(&files[0], &files[1]));
    stream_free(&files[0]);
    stream_free(&files[1]);
}

WORLD_TEST(save, a_stream_is_read_in_small_pieces_and_not_past_the_world) {
    for (int32_t points = 1; points <= 2; points++) {
        spawn_health(points);
        ASSERT_OK(
            weft_world_save_with(world, &(weft_save_desc){.write = stream_write, .stream = &file}));
    }
    const weft_load_desc desc = {.read = stream_read, .stream = &file};
    ASSERT_OK(weft_world_load_with(world, &desc));
    ASSERT_EQ(weft_entity_count(world), 1);
    file.max_read = 3;
    ASSERT_OK(weft_world_load_with(world, &desc));
    ASSERT_EQ(weft_entity_count(world), 2);
    ASSERT_EQ(file.position, file.size);
}

static weft_entity count_down(const weft_world *world, weft_entity suggested, void *context) {
    (void)world;
    (void)context;
    return UINT64_MAX - suggested;
}

FIXTURE_TEST(save, a_providers_ids_need_a_provider, .id_provider.create = count_down) {
    const weft_entity entity = spawn_health(4);
    ASSERT_OK(stream_save(&file, world));
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(health_of(entity), 4);
    fixture_reopen((fixture_desc){0});
    spawn_health(1);
    ASSERT_FAILS(stream_load(&file, world), WEFT_ERR_FORMAT, "id provider");
}

static void fill_with_ones(void *value, void *context) {
    memset(value, 1, *(size_t *)context);
}

WORLD_TEST(save, a_transient_type_is_saved_without_its_value) {
    size_t size = 5000;
    const weft_type *grid = &(weft_type){
        .name = "Grid", .size = size, .transient = true, .init = fill_with_ones, .context = &size};
    const weft_entity entity = weft_spawn(world, &(weft_value){grid, NULL}, 1);
    *(char *)weft_get_mut(world, entity, grid) = 7;
    ASSERT_OK(weft_resource_set(world, grid, NULL));
    ASSERT_OK(stream_save(&file, world));
    cr_assert_lt(file.size, size);
    *(char *)weft_resource_get(world, grid) = 9;
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(*(const char *)weft_get(world, entity, grid), 1);
    ASSERT_EQ(*(char *)weft_resource_get(world, grid), 9);
}

static bool refuse_bytes(const void *bytes, size_t size, void *stream) {
    (void)bytes;
    (void)size;
    ++*(unsigned *)stream;
    return false;
}

WORLD_TEST(save, a_value_that_cannot_be_saved_is_named_and_nothing_is_written) {
    unsigned writes = 0;
    const weft_entity entity = WEFT_SPAWN(world, NEW_OWNED(1));
    ASSERT_FAILS(
        weft_world_save_with(world, &(weft_save_desc){.write = refuse_bytes, .stream = &writes}),
        WEFT_ERR_INVALID, "weft_world_save_with", "\"Owned\"", ".destroy", ".save", ".transient");
    ASSERT_OK(WEFT_REMOVE(world, entity, Owned));
    const weft_type *pointer = &(weft_type){.name = "Pointer", .size = 8, .hash = note_hash};
    ASSERT_OK(weft_add(world, entity, pointer));
    ASSERT_FAILS(
        weft_world_save_with(world, &(weft_save_desc){.write = refuse_bytes, .stream = &writes}),
        WEFT_ERR_INVALID, "\"Pointer\"", ".hash");
    ASSERT_OK(weft_remove(world, entity, pointer));
    weft_type hashed = *WEFT_TYPE(Captain);
    hashed.hash = note_hash;
    ASSERT_OK(weft_add(world, entity, &hashed));
    ASSERT_FAILS(
        weft_world_save_with(world, &(weft_save_desc){.write = refuse_bytes, .stream = &writes}),
        WEFT_ERR_INVALID, "\"Captain\"");
    ASSERT_OK(weft_remove(world, entity, &hashed));
    ASSERT_OK(WEFT_ADD(world, entity, Ship));
    memset(WEFT_GET_MUT(world, entity, Ship)->name, 'x', sizeof((Ship){0}).name);
    ASSERT_FAILS(
        weft_world_save_with(world, &(weft_save_desc){.write = refuse_bytes, .stream = &writes}),
        WEFT_ERR_INVALID, "\"name\"", "\"Ship\"", "NUL");
    ASSERT_EQ(writes, 0);
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_FAILS(
        weft_world_save_with(world, &(weft_save_desc){.write = refuse_bytes, .stream = &writes}),
        WEFT_ERR_OS, "write");
    ASSERT_EQ(writes, 1);
}

static bool save_badly(const void *value, weft_write_fn *write, void *stream, void *context) {
    (void)context;
    return *(const char *)value && write(NULL, 1, stream);
}

WORLD_TEST(save, invalid_hooks_are_refused) {
    weft_type invalid = {.name = "Faulty", .size = 1, .save = save_badly};
    ASSERT_FAILS(weft_type_register(world, &invalid), WEFT_ERR_INVALID, ".save and .load");
    invalid.load = note_load;
    ASSERT_OK(weft_resource_set(world, &invalid, &(char){0}));
    ASSERT_FAILS(stream_save(&file, world), WEFT_ERR_INVALID, "\"Faulty\"", ".save failed");
    ASSERT_OK(weft_resource_set(world, &invalid, &(char){1}));
    ASSERT_FAILS(stream_save(&file, world), WEFT_ERR_INVALID, "NULL");
}

static void queue_a_spawn(void *value, void *context) {
    (void)value;
    (void)context;
    cr_assert(WEFT_DEFER_SPAWN(commands, NEW_OWNED(1)));
}

static size_t change_world_in_read(void *bytes, size_t capacity, void *stream) {
    ASSERT_REFUSED(weft_spawn(world, NULL, 0), WEFT_ERR_BUSY, "weft_spawn");
    ASSERT_FAILS(stream_load(stream, world), WEFT_ERR_BUSY, "weft_world_load_with");
    (void)bytes;
    return capacity + 1;
}

WORLD_TEST(save, callbacks_cannot_change_the_world) {
    const weft_type *seed =
        &(weft_type){.name = "Seed", .size = 1, .init = queue_a_spawn, .kind = WEFT_KIND_U8};
    ASSERT_OK(weft_resource_set(world, seed, &(char){0}));
    const uint64_t hash = weft_world_hash(world);
    ASSERT_OK(stream_save(&file, world));
    ASSERT_OK(stream_load(&file, world));
    ASSERT_OK(weft_flush(world));
    ASSERT_FAILS(weft_world_load_with(
                     world, &(weft_load_desc){.read = change_world_in_read, .stream = &file}),
                 WEFT_ERR_INVALID, ".read", "more bytes");
    ASSERT_EQ(weft_world_hash(world), hash);
}

static void save_and_load(weft_view *view) {
    (void)view;
    memory_stream other = {0};
    cr_assert_eq(stream_save(&other, world), WEFT_ERR_BUSY);
    cr_assert_eq(stream_load(&file, world), WEFT_ERR_BUSY);
}

FIXTURE_TEST(save, it_needs_an_idle_world, .threads = 1) {
    ASSERT_OK(stream_save(&file, world));
    SYSTEM(.name = "autosave", .run = save_and_load, .exclusive = true);
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "autosave", "weft_world_save_with");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_world_load_with");
    cr_assert(weft_defer_spawn(commands, NULL, 0));
    ASSERT_FAILS(stream_load(&file, world), WEFT_ERR_BUSY, "queued", "weft_flush");
    ASSERT_FAILS(stream_save(&file, world), WEFT_ERR_BUSY, "queued", "weft_flush");
}

static void call_without_a_world(void) {
    cr_assert_eq(weft_world_save(NULL, "a"), WEFT_ERR_INVALID);
    cr_assert_eq(weft_world_load(NULL, "a"), WEFT_ERR_INVALID);
    cr_assert_eq(stream_save(&file, NULL), WEFT_ERR_INVALID);
    cr_assert_eq(stream_load(&file, NULL), WEFT_ERR_INVALID);
}

WORLD_TEST(save, missing_arguments_are_refused) {
    ASSERT_MENTIONS(stderr_of(call_without_a_world), "weft_world_save:", "weft_world_load:",
                    "weft_world_save_with:", "weft_world_load_with:");
    ASSERT_FAILS(weft_world_save(world, NULL), WEFT_ERR_INVALID, "path");
    ASSERT_FAILS(weft_world_save(world, ""), WEFT_ERR_INVALID, "path");
    ASSERT_FAILS(weft_world_load(world, NULL), WEFT_ERR_INVALID, "path");
    ASSERT_FAILS(weft_world_save_with(world, &(weft_save_desc){.write = NULL, .stream = NULL}),
                 WEFT_ERR_INVALID, "write");
    ASSERT_FAILS(weft_world_load_with(world, NULL), WEFT_ERR_INVALID, ".path", ".read");
    ASSERT_FAILS(weft_world_load_with(world, &(weft_load_desc){0}), WEFT_ERR_INVALID, ".path");
    ASSERT_FAILS(stream_load_with(&file, world, (weft_load_desc){.path = "a"}), WEFT_ERR_INVALID,
                 "exactly one");
}

WORLD_TEST(save, a_deep_chain_and_a_wide_family_come_back) {
    enum { COUNT = 20000 };
    const weft_entity first = spawn_crowd(2 * COUNT);
    for (weft_entity i = 1; i < COUNT; i++) {
        weft_set_parent(world, first + i, first + i - 1);
        weft_set_parent(world, first + 2 * COUNT - i, first);
    }
    const uint64_t hash = weft_world_hash(world);
    ASSERT_OK(stream_save(&file, world));
    fixture_reopen((fixture_desc){0});
    spawn_crowd(1);
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(weft_world_hash(world), hash);
    ASSERT_OK(weft_despawn(world, first));
    ASSERT_EQ(weft_entity_count(world), 1);
}

/* Groups, queries and schedules have no names, or share one. Each must still get its own state. */

static weft_group *group_under(const weft_type *guard) {
    return weft_group_create(world, &(weft_group_desc){.guard = guard});
}

static size_t changed_rows_for(weft_query *query) {
    weft_entity entities[4];
    return weft_query_entities(query, NULL, entities, 4);
}

static memory_stream save_and_reopen(void) {
    memory_stream file = {0};
    ASSERT_OK(stream_save(&file, world));
    fixture_reopen((fixture_desc){0});
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Health)));
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Position)));
    return file;
}

WORLD_TEST(matching, a_group_with_another_guard_does_not_take_anothers_state) {
    weft_group *ended = group_under(WEFT_TYPE(Burning));
    const weft_entity first = spawn_health(1);
    const weft_entity second = spawn_health(2);
    ASSERT_OK(weft_group_add(group_under(WEFT_TYPE(Frozen)), first));
    ASSERT_OK(weft_group_add(group_under(WEFT_TYPE(Frozen)), second));
    weft_group_destroy(ended);
    memory_stream file = save_and_reopen();

    const weft_group *selection = group_under(NULL);
    const weft_group *older = group_under(WEFT_TYPE(Frozen));
    const weft_group *ablaze = group_under(WEFT_TYPE(Burning));
    const weft_group *younger = group_under(WEFT_TYPE(Frozen));
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(weft_group_count(selection) + weft_group_count(ablaze), 0);
    cr_assert(weft_group_has(older, first) && weft_group_has(younger, second));
    stream_free(&file);
}

WORLD_TEST(matching, a_query_of_other_types_does_not_take_anothers_state) {
    weft_query *ended = QUERY(WEFT_CHANGED(Health));
    weft_query *older = QUERY(WEFT_CHANGED(Health));
    QUERY(WEFT_CHANGED(Health));
    weft_query_destroy(ended);
    spawn_crowd(3);
    ASSERT_EQ(changed_rows_for(older), 3);
    memory_stream file = save_and_reopen();

    weft_query *sprites = QUERY(WEFT_CHANGED(Position));
    older = QUERY(WEFT_CHANGED(Health));
    weft_query *bars = QUERY(WEFT_CHANGED(Health), WEFT_READ(Position));
    weft_query *younger = QUERY(WEFT_CHANGED(Health));
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(changed_rows_for(sprites), 3);
    ASSERT_EQ(changed_rows_for(older), 0);
    ASSERT_EQ(changed_rows_for(bars), 3);
    ASSERT_EQ(changed_rows_for(younger), 3);
    stream_free(&file);
}

static weft_schedule *schedule_after(unsigned frames) {
    weft_schedule *made = weft_schedule_create(world, NULL);
    while (frames--)
        ASSERT_OK(weft_schedule_run(made, 1, NULL));
    return made;
}

WORLD_TEST(matching, a_schedule_that_is_destroyed_shifts_no_others_clock) {
    weft_schedule *menu = schedule_after(2);
    weft_schedule *game = schedule_after(5);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    weft_schedule_destroy(menu);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(weft_schedule_clock(game)->frame, 5);

    menu = schedule_after(0);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(weft_schedule_clock(game)->frame, 5);
    ASSERT_EQ(weft_schedule_clock(menu)->frame, 2);
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(matching, a_file_counts_only_the_schedules_that_are_left) {
    weft_schedule *menu = schedule_after(2);
    schedule_after(5);
    weft_schedule_destroy(menu);
    memory_stream file = save_and_reopen();
    const weft_schedule *game = schedule_after(0);
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(weft_schedule_clock(game)->frame, 5);
    stream_free(&file);
}
