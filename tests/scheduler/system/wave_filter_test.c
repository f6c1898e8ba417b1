/* WEFT_CHANGED beside WEFT_READ_PARENT. */
#include "core/base/hash.h"
#include "stress/memory_file.h"
#include "tests/support/fixture.h"

#include <stdatomic.h>

typedef int32_t Local, Global, Shown;
WEFT_COMPONENT(Local);
WEFT_COMPONENT(Global);
WEFT_COMPONENT(Shown, .transient = true);

static atomic_uint_fast64_t visits; /* A digest of the calls; 0 for none. */

static void note_visit(weft_view *view) {
    atomic_fetch_add_explicit(&visits, wf_mix(view->entities[0], view->count) | 1,
                              memory_order_relaxed);
}

/* The context is the type that becomes the sum of Local over the entity and its ancestors. */
static void propagate(weft_view *view) {
    const weft_type *type = view->context;
    int32_t *sums = weft_column_mut(view, type);
    bool wrote = false;
    for (size_t i = 0; i < view->count; i++) {
        const int32_t *above = weft_parent_value(view, i, type);
        const int32_t sum = WEFT_COLUMN(view, Local)[i] + (above ? *above : 0);
        wrote |= sums[i] != sum;
        sums[i] = sum;
    }
    if (!wrote) weft_unchanged(view, type);
    note_visit(view);
}

#define PROPAGATING(T)                                                       \
    .name = "propagate", .each = propagate, .context = (void *)WEFT_TYPE(T), \
    .terms = {WEFT_CHANGED(Local), WEFT_WRITE(T), WEFT_READ_PARENT(T)}

static uint64_t visits_of_frame(weft_schedule *run) {
    visits = 0;
    ASSERT_OK(weft_schedule_run(run, 1, NULL));
    return visits;
}

/* Each `kind` is an archetype, so that no two such entities share a block. */
static weft_entity spawn_apart(size_t kind, weft_entity parent, Local local) {
    const weft_entity entity =
        WEFT_SPAWN(world, WEFT_VALUE(Local, local), WEFT_DEFAULT(Global), WEFT_DEFAULT(Shown));
    ASSERT_OK(weft_add(world, entity, numbered_type(kind, 0)));
    ASSERT_OK(weft_set_parent(world, entity, parent));
    return entity;
}

static weft_entity root, middle, leaf, other;

static void spawn_tree(void) {
    root = spawn_apart(0, WEFT_NO_ENTITY, 100);
    middle = spawn_apart(1, root, 10);
    leaf = spawn_apart(2, middle, 1);
    other = spawn_apart(3, WEFT_NO_ENTITY, 500);
}

static Global leaf_after_a_frame(void) {
    ASSERT_OK(run_frame());
    ASSERT_EQ(visits_of_frame(schedule), 0);
    return *WEFT_GET(world, leaf, Global);
}

FRAME_TEST(wave_filter, a_change_runs_down_the_tree_in_one_frame) {
    spawn_tree();
    SYSTEM(PROPAGATING(Global), .require_parallel = true);
    ASSERT_EQ(leaf_after_a_frame(), 111);
    ASSERT_OK(WEFT_SET(world, root, Local, 200));
    ASSERT_EQ(leaf_after_a_frame(), 211);
    *WEFT_GET_MUT(world, root, Global) = 300;
    ASSERT_EQ(leaf_after_a_frame(), 311);
}

FRAME_TEST(wave_filter, it_sees_a_link_that_is_set_or_unset) {
    spawn_tree();
    SYSTEM(PROPAGATING(Global));
    ASSERT_EQ(leaf_after_a_frame(), 111);
    ASSERT_OK(weft_set_parent(world, middle, other));
    ASSERT_EQ(leaf_after_a_frame(), 511);
    ASSERT_OK(weft_set_parent(world, middle, WEFT_NO_ENTITY));
    ASSERT_EQ(leaf_after_a_frame(), 11);
    ASSERT_OK(weft_defer_set_parent(commands, middle, root));
    ASSERT_EQ(leaf_after_a_frame(), 111);
    ASSERT_OK(weft_defer_set_parent(commands, middle, WEFT_NO_ENTITY));
    ASSERT_OK(weft_defer_despawn(commands, root));
    ASSERT_EQ(leaf_after_a_frame(), 11);
}

FRAME_TEST(wave_filter, it_sees_a_parent_lose_and_gain_the_value) {
    spawn_tree();
    SYSTEM(PROPAGATING(Global));
    ASSERT_EQ(leaf_after_a_frame(), 111);
    ASSERT_OK(WEFT_REMOVE(world, root, Global));
    ASSERT_EQ(leaf_after_a_frame(), 11);
    ASSERT_OK(WEFT_REMOVE(world, root, Local));
    ASSERT_OK(WEFT_SET(world, root, Global, 700));
    ASSERT_EQ(leaf_after_a_frame(), 711);
    ASSERT_OK(weft_defer_remove(commands, root, WEFT_TYPE(Global)));
    ASSERT_EQ(leaf_after_a_frame(), 11);
}

FRAME_TEST(wave_filter, it_visits_only_what_a_change_reaches) {
    spawn_tree();
    SYSTEM(PROPAGATING(Global));
    ASSERT_OK(run_frame());
    ASSERT_OK(WEFT_SET(world, middle, Local, 20));
    ASSERT_EQ(visits_of_frame(schedule), (wf_mix(middle, 1) | 1) + (wf_mix(leaf, 1) | 1));
    /* The callback finds the same sum, and says so. */
    ASSERT_OK(WEFT_SET(world, middle, Local, 20));
    ASSERT_EQ(visits_of_frame(schedule), wf_mix(middle, 1) | 1);
    ASSERT_OK(weft_world_trim(world));
    ASSERT_EQ(visits_of_frame(schedule), 0);
}

FRAME_TEST(wave_filter, a_filter_without_the_parent_term_ignores_links) {
    spawn_tree();
    SYSTEM(.name = "plain", .each = note_visit, .terms = {WEFT_CHANGED(Local)});
    ASSERT_OK(run_frame());
    ASSERT_OK(weft_set_parent(world, middle, other));
    ASSERT_EQ(visits_of_frame(schedule), 0);
}

static void write_middle(weft_view *view) {
    const Global *above = WEFT_PARENT_VALUE(view, 0, Global);
    if (view->entities[0] == root)
        *WEFT_LOOKUP_MUT(view, middle, Global) = *WEFT_COLUMN(view, Local);
    if (view->entities[0] == leaf) *WEFT_LOOKUP_MUT(view, leaf, Global) = *above;
    note_visit(view);
}

FRAME_TEST(wave_filter, it_sees_its_own_earlier_write_through_a_look_up) {
    spawn_tree();
    SYSTEM(.name = "write", .each = write_middle,
           .terms = {WEFT_CHANGED(Local), WEFT_WRITE_OTHERS(Global), WEFT_READ_PARENT(Global)});
    ASSERT_EQ(leaf_after_a_frame(), 100);
    ASSERT_OK(WEFT_SET(world, root, Local, 200));
    ASSERT_EQ(leaf_after_a_frame(), 200);
}

static Shown shown_at_leaf(weft_schedule *render) {
    ASSERT_OK(weft_schedule_run(render, 1, NULL));
    ASSERT_EQ(visits_of_frame(render), 0);
    return *WEFT_GET(world, leaf, Shown);
}

static void check_restores(weft_schedule *render) {
    spawn_tree();
    ASSERT_OK(weft_system_add(render, &(weft_system_desc){PROPAGATING(Shown)}));
    ASSERT_EQ(shown_at_leaf(render), 111);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    for (int change = 0; change < 3; change++) {
        ASSERT_OK(change == 0   ? weft_set_parent(world, middle, other)
                  : change == 1 ? WEFT_SET(world, root, Local, 500)
                                : WEFT_REMOVE(world, root, Shown));
        ASSERT_EQ(shown_at_leaf(render), change == 2 ? 11 : 511);
        ASSERT_OK(weft_snapshot_restore(world, snapshot));
        ASSERT_EQ(shown_at_leaf(render), 111);
    }
    weft_snapshot_destroy(snapshot);
}

FRAME_TEST(wave_filter, a_presentation_sees_what_a_restore_undid) {
    check_restores(weft_schedule_create(
        world, &(weft_schedule_desc){.name = "render", .pool = pool, .presentation = true}));
}

FRAME_TEST(wave_filter, a_game_system_that_derives_a_transient_value_sees_what_a_restore_undid) {
    check_restores(schedule);
}

static void show_middle(weft_view *view) {
    const Shown *above = WEFT_PARENT_VALUE(view, 0, Shown);
    if (view->entities[0] == root)
        *WEFT_LOOKUP_MUT(view, middle, Shown) = *WEFT_COLUMN(view, Local);
    if (view->entities[0] == leaf) *WEFT_LOOKUP_MUT(view, leaf, Shown) = *above;
    note_visit(view);
}

FRAME_TEST(wave_filter, a_presentation_sees_its_own_earlier_write_through_a_look_up) {
    spawn_tree();
    weft_schedule *render = weft_schedule_create(
        world, &(weft_schedule_desc){.name = "render", .pool = pool, .presentation = true});
    const weft_system_desc desc = {
        .name = "show",
        .each = show_middle,
        .terms = {WEFT_CHANGED(Local), WEFT_WRITE_OTHERS(Shown), WEFT_READ_PARENT(Shown)}};
    ASSERT_OK(weft_system_add(render, &desc));
    ASSERT_EQ(shown_at_leaf(render), 100);
    ASSERT_OK(WEFT_SET(world, root, Local, 200));
    ASSERT_EQ(shown_at_leaf(render), 200);
}

enum { FOREST = 3000, FRAMES = 40 };

static size_t below(uint64_t *state, size_t limit) {
    *state = wf_mix(*state, 1);
    return (size_t)(*state >> 16) % limit;
}

/* A parent always has the lower id, so there is no cycle. */
static void change_at_random(uint64_t state) {
    for (size_t steps = below(&state, 4); steps; steps--) {
        const weft_entity entity = 2 + below(&state, FOREST - 1);
        const weft_entity parent = 1 + below(&state, entity - 1);
        const size_t kind = below(&state, 6);
        if (kind == 0) ASSERT_OK(weft_set_parent(world, entity, parent));
        if (kind == 1) ASSERT_OK(WEFT_SET(world, parent, Local, (Local)below(&state, 100)));
        if (kind == 2) ASSERT_OK(weft_defer_set_parent(commands, entity, WEFT_NO_ENTITY));
        if (kind == 3) ASSERT_OK(weft_defer_add(commands, parent, WEFT_TYPE(Frozen)));
        if (kind == 4) ASSERT_OK(WEFT_REMOVE(world, parent, Global));
        if (kind == 5) ASSERT_OK(weft_defer_set_parent(commands, entity, parent));
    }
    ASSERT_OK(weft_flush(world));
}

static void check_sums(void) {
    for (weft_entity entity = 1; entity <= FOREST; entity++) {
        const Global *own = WEFT_GET(world, entity, Global);
        const Global *above = WEFT_GET(world, weft_parent(world, entity), Global);
        if (own && *own != *WEFT_GET(world, entity, Local) + (above ? *above : 0))
            cr_assert_fail("the entity %d was missed", (int)entity);
    }
}

typedef enum probe { NO_PROBE, RESTORE, LOAD } probe;

/* Runs two frames with other changes, and comes back to before them. */
static void run_rollback_probe(probe kind, weft_snapshot *snapshot, uint64_t seed) {
    memory_file file = {0};
    ASSERT_OK(kind == LOAD ? memory_file_save(&file, world)
                           : weft_snapshot_update(snapshot, world));
    ASSERT_OK(run_frame());
    change_at_random(seed);
    ASSERT_OK(run_frame());
    ASSERT_OK(kind == LOAD ? memory_file_load(&file, world)
                           : weft_snapshot_restore(world, snapshot));
    memory_file_release(&file);
}

/* Returns a digest of all the calls. */
static uint64_t play(fixture_desc desc, probe kind) {
    fixture_open(desc);
    uint64_t state = 1;
    for (weft_entity entity = 1; entity <= FOREST; entity++) {
        ASSERT_EQ(WEFT_SPAWN(world, WEFT_VALUE(Local, 1), WEFT_DEFAULT(Global)), entity);
        if (entity > 20) ASSERT_OK(weft_set_parent(world, entity, entity / 2 - below(&state, 9)));
    }
    SYSTEM(PROPAGATING(Global), .grain = 50);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    uint64_t digest = 0;
    for (uint64_t frame = 0; frame < FRAMES; frame++) {
        change_at_random(frame);
        if (kind != NO_PROBE) run_rollback_probe(kind, snapshot, ~frame);
        digest = wf_mix(digest, visits_of_frame(schedule));
        check_sums();
    }
    weft_snapshot_destroy(snapshot);
    fixture_close();
    return digest;
}

Test(wave_filter, it_makes_the_same_calls_on_any_threads_and_after_a_restore_or_a_load) {
    const uint64_t digest = play((fixture_desc){.threads = 1}, NO_PROBE);
    ASSERT_EQ(play((fixture_desc){.threads = 8, .shake = 1}, NO_PROBE), digest);
    ASSERT_EQ(play((fixture_desc){.threads = 2, .checked = true}, RESTORE), digest);
    ASSERT_EQ(play((fixture_desc){.threads = 3, .shake = 2}, LOAD), digest);
}
