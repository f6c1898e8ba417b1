/* Standalone buffers, deferred bulk calls and builders, with each allocation failing in turn. */
#include "tests/support/out_of_memory.h"

enum { ROWS = 700 };

static weft_commands *buffer;
static weft_builder *builder;
static weft_entity ids[ROWS];

/* A call that fails must not change the buffer's length. */
static weft_status unless_queued(size_t before, weft_status status) {
    if (status != WEFT_OK) ASSERT_EQ(weft_commands_count(buffer), before);
    return status;
}

#define QUEUE(call)                                                     \
    do {                                                                \
        const size_t before = buffer ? weft_commands_count(buffer) : 0; \
        STEP(unless_queued(before, call));                              \
    } while (0)

static weft_status spawn_owners(void) {
    Owned values[ROWS];
    for (int32_t i = 0; i < ROWS; i++)
        values[i] = owned_new(i);
    return WEFT_DEFER_SPAWN_MANY(
        buffer, ids, WEFT_LOT(ROWS - 1, WEFT_ARRAY(Owned, values)),
        WEFT_LOT(1, WEFT_ARRAY(Owned, &values[ROWS - 1]), WEFT_DEFAULT_ARRAY(Health)));
}

static void use_buffer(void) {
    static const weft_type large = {.name = "Large", .size = 20000, .plain_bytes = true};
    static const char bytes[20000];
    buffer = NULL;
    MAKE(WEFT_DEFER_SPAWN(commands, NEW_OWNED(1)));
    MAKE(buffer = weft_commands_create(world));
    QUEUE(spawn_owners());
    QUEUE(WEFT_DEFER_SET_MANY(buffer, ids[0], NEW_OWNED(2), ((weft_value){&large, bytes}),
                              WEFT_DEFAULT(Frozen)));
    QUEUE(WEFT_DEFER_REMOVE_MANY(buffer, ids[1], WEFT_TYPE(Owned), WEFT_TYPE(Frozen)));
    QUEUE(weft_commands_flush(buffer));
    STEP(weft_world_trim(world));
    QUEUE(weft_defer_despawn_many(buffer, ids + 2, ROWS - 2));
    QUEUE(weft_commands_flush(buffer));
    STEP(weft_flush(world));
}

Test(commands_out_of_memory, standalone_buffers_and_bulk_calls) {
    sweep_allocations(use_buffer, (fixture_desc){0});
}

static void use_builder(void) {
    MAKE(builder = weft_builder_create(world));
    STEP(weft_builder_set(builder, WEFT_TYPE(Owned), NEW_OWNED(1).data));
    STEP(WEFT_BUILDER_SET(builder, Position, 1, 2));
    STEP(weft_builder_defer_spawn_copies(builder, commands, NULL, ROWS));
    STEP(weft_builder_spawn_copies(builder, NULL, ROWS));
    STEP(WEFT_BUILDER_SET_DEFAULT(builder, Frozen));
    MAKE(weft_builder_spawn(builder));
    STEP(weft_flush(world));
    STEP(weft_world_trim(world));
    STEP(weft_builder_set(builder, WEFT_TYPE(Owned), NEW_OWNED(2).data));
    MAKE(weft_builder_defer_spawn(builder, commands));
    STEP(weft_flush(world));
}

Test(commands_out_of_memory, builders_and_prefabs) {
    sweep_allocations(use_builder, (fixture_desc){0});
}

static void fire(weft_view *view) {
    note_system_call();
    note_command(weft_builder_defer_spawn_copies(builder, view->commands, NULL, ROWS) == WEFT_OK);
}

static void prepare_turrets(void) {
    builder = weft_builder_create(world);
    ASSERT_OK(weft_builder_set(builder, WEFT_TYPE(Owned), NEW_OWNED(1).data));
    spawn_crowd(2);
    SYSTEM(.name = "fire", .each = fire, .terms = {WEFT_READ(Health)}, .defers = true, .grain = 1);
}

static void run_turrets(void) {
    FRAME();
}

Test(commands_out_of_memory, prefabs_in_parallel_systems) {
    sweep_allocations_after(prepare_turrets, run_turrets, (fixture_desc){.threads = 2});
}
