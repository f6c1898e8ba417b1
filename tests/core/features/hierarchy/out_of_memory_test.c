/* Parents, children and waves while memory runs out. */
#include "tests/support/out_of_memory.h"

enum { FAMILY = 40 };

static weft_entity first;

static void populate(void) {
    first = spawn_crowd(FAMILY);
    for (weft_entity entity = first; entity < first + FAMILY; entity += 2)
        ASSERT_OK(weft_set(world, entity, WEFT_TYPE(Owned), (Owned[]){owned_new(1)}));
}

static void link_at_once(void) {
    for (size_t i = 1; i < FAMILY; i++)
        STEP(weft_set_parent(world, first + i, first + i / 3));
}

static void link_in_a_flush(void) {
    MAKE(weft_hook_create(world, &(weft_hook_desc){.name = "leave", .on_remove = idle}));
    for (size_t i = 1; i < FAMILY; i++)
        STEP(weft_defer_set_parent(commands, first + i, first + i / 3));
    STEP(weft_flush(world));
    weft_entity newborn = WEFT_NO_ENTITY;
    MAKE(newborn = WEFT_DEFER_SPAWN(commands, NEW_OWNED(2), WEFT_DEFAULT(Frozen)));
    STEP(weft_defer_set_parent(commands, first + 4, newborn));
    STEP(weft_defer_set_parent(commands, first + 7, WEFT_NO_ENTITY));
    STEP(weft_defer_despawn(commands, first));
    STEP(weft_world_trim(world));
    STEP(weft_flush(world));
}

static void spawn_under_a_dead_parent(void) {
    ASSERT_OK(weft_despawn(world, first));
    weft_entity orphan = WEFT_NO_ENTITY;
    MAKE(orphan = WEFT_DEFER_SPAWN(commands, NEW_OWNED(2)));
    STEP(weft_defer_set_parent(commands, orphan, first));
    STEP(weft_defer_set_parent(commands, first + 2, orphan));
    STEP(weft_flush(world));
}

static void accumulate(weft_view *view) {
    note_system_call();
    for (size_t i = 0; i < view->count; i++) {
        const Health *above = WEFT_PARENT_VALUE(view, i, Health);
        if (above) WEFT_COLUMN_MUT(view, Health)[i].points += above->points;
        if (view->entities[i] % 5 == 0)
            note_command(weft_defer_set_parent(view->commands, view->entities[i], first) ==
                         WEFT_OK);
    }
}

static void run_waves(void) {
    link_at_once();
    STEP(TRY_SYSTEM(.name = "sum", .each = accumulate, .defers = true, .grain = 8,
                    .terms = {WEFT_WRITE(Health), WEFT_READ_PARENT(Health)}));
    STEP(TRY_SYSTEM(.name = "filtered", .each = accumulate, .defers = true,
                    .terms = {WEFT_CHANGED(Position), WEFT_WRITE(Health),
                              WEFT_READ_PARENT(Health)}));
    FRAME();
    FRAME();
}

Test(hierarchy_out_of_memory, links_are_made_at_once_and_in_a_flush) {
    sweep_allocations_after(populate, link_at_once, (fixture_desc){.threads = 1});
    sweep_allocations_after(populate, link_in_a_flush, (fixture_desc){.threads = 1});
    sweep_allocations_after(populate, spawn_under_a_dead_parent, (fixture_desc){.threads = 1});
}

Test(hierarchy_out_of_memory, a_system_runs_in_waves) {
    sweep_allocations_after(populate, run_waves, (fixture_desc){.threads = 1});
    sweep_allocations_after(populate, run_waves, (fixture_desc){.threads = 1, .checked = true});
    sweep_allocations_after(populate, run_waves, (fixture_desc){.threads = 3, .shake = 1});
}

WORLD_TEST(hierarchy_out_of_memory, to_unset_a_parent_or_despawn_a_subtree_needs_no_memory) {
    populate();
    for (size_t i = 1; i < FAMILY; i++)
        ASSERT_OK(weft_set_parent(world, first + i, first + i - 1));
    heap_fail_permanently(&heap, 0);
    ASSERT_OK(weft_set_parent(world, first + FAMILY - 2, WEFT_NO_ENTITY));
    ASSERT_OK(weft_despawn(world, first));
    heap_recover(&heap);
    ASSERT_EQ(weft_entity_count(world), 2);
}
