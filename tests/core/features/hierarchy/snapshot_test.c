/* Snapshots of links: that they are right in any order, and that they cost what changed. */
#include "core/base/hash.h"
#include "core/change/reclaim.h"
#include "core/storage/hierarchy.h"
#include "tests/support/out_of_memory.h"

/* The model: each entity's parent, and when it joined that one. Ids are indexes. */

enum { MAX_IDS = 4096, START = 3 * WF_PAGE_NODES, RING = 5, ROUNDS = 150, SEEDS = 4 };

typedef struct forest {
    bool alive[MAX_IDS];
    weft_entity parent[MAX_IDS];
    uint64_t joined[MAX_IDS];
    weft_entity next_id;
} forest;

static forest model, saved[RING];
static uint64_t state, joinings;

static size_t below(size_t limit) {
    state = wf_mix(state, 1);
    return (size_t)(state >> 16) % limit;
}

static weft_entity any_living(void) {
    const weft_entity entity = below(model.next_id);
    return model.alive[entity] ? entity : WEFT_NO_ENTITY;
}

static bool is_within(weft_entity entity, weft_entity root) {
    while (entity && entity != root)
        entity = model.parent[entity];
    return entity;
}

static void set_parent(weft_entity child, weft_entity parent) {
    if (!child || is_within(parent, child)) return;
    ASSERT_OK(below(2) ? weft_set_parent(world, child, parent)
                       : weft_defer_set_parent(commands, child, parent));
    ASSERT_OK(weft_flush(world));
    if (model.parent[child] != parent) model.joined[child] = ++joinings;
    model.parent[child] = parent;
}

static void spawn_child(void) {
    if (model.next_id == MAX_IDS) return;
    const weft_entity parent = below(8) ? any_living() : WEFT_NO_ENTITY;
    ASSERT_EQ(spawn_health(0), model.next_id);
    model.alive[model.next_id++] = true;
    set_parent(model.next_id - 1, parent);
}

static void despawn(weft_entity root) {
    if (!root) return;
    ASSERT_OK(weft_despawn(world, root));
    for (weft_entity entity = 1; entity < model.next_id; entity++)
        model.alive[entity] = model.alive[entity] && !is_within(entity, root);
}

static void change(void) {
    const size_t kind = below(8);
    const weft_entity entity = any_living();
    if (kind < 3)
        spawn_child();
    else if (kind < 4)
        despawn(entity);
    else
        set_parent(entity, kind < 6 ? any_living() : WEFT_NO_ENTITY);
}

/* Health becomes the depth, provided that the waves run parents first. */
static void count_depth(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        const Health *above = WEFT_PARENT_VALUE(view, i, Health);
        WEFT_COLUMN_MUT(view, Health)[i].points = above ? above->points + 1 : 0;
    }
}

static bool has_links_of(weft_entity entity) {
    uint64_t joined = 0;
    for (weft_entity child = weft_first_child(world, entity); child;
         child = weft_next_sibling(world, child)) {
        if (model.parent[child] != entity || model.joined[child] <= joined) return false;
        joined = model.joined[child];
    }
    return weft_alive(world, entity) && weft_parent(world, entity) == model.parent[entity];
}

static void compare(bool runs_waves) {
    ASSERT_OK(weft_world_validate(world));
    if (runs_waves) ASSERT_OK(run_frame());
    size_t living = 0;
    size_t wrong = 0;
    for (weft_entity entity = 1; entity < model.next_id; entity++) {
        if (!model.alive[entity]) continue;
        int32_t depth = 0;
        for (weft_entity up = model.parent[entity]; up; up = model.parent[up])
            depth++;
        living++;
        wrong += !has_links_of(entity) ||
                 (runs_waves && WEFT_GET(world, entity, Health)->points != depth);
    }
    ASSERT_EQ(wrong, 0);
    ASSERT_EQ(weft_entity_count(world), living);
}

static void play(uint64_t seed) {
    state = seed;
    model = (forest){.next_id = 1};
    SYSTEM(.name = "depth", .each = count_depth,
           .terms = {WEFT_WRITE(Health), WEFT_READ_PARENT(Health)});
    weft_snapshot *ring[RING];
    for (size_t slot = 0; slot < RING; slot++) {
        ring[slot] = weft_snapshot_create(world); /* The first is from before any link. */
        saved[slot] = model;
        while (model.next_id < (seed % 2 ? START : 40))
            spawn_child();
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t changes = below(6) ? below(4) : 60; changes; changes--)
            change();
        if (!below(20)) ASSERT_OK(weft_world_trim(world));
        if (!below(3)) wf_end_period(world);
        const size_t slot = below(RING);
        if (below(2) && (slot || round > ROUNDS / 2)) {
            if (!below(30)) ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
            ASSERT_OK(weft_snapshot_restore(world, ring[slot]));
            model = saved[slot];
        } else if (slot) {
            ASSERT_OK(weft_snapshot_update(ring[slot], world));
            saved[slot] = model;
        }
        compare(below(3));
    }
    for (size_t slot = 0; slot < RING; slot++)
        weft_snapshot_destroy(ring[slot]);
}

Test(link_snapshots, a_ring_restored_in_any_order_agrees_with_plain_arrays) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        fixture_open((fixture_desc){.threads = 1});
        play(seed);
        fixture_close();
    }
}

/* Costs. */

enum { MANY = 50000, FAMILY = 10 };

static void link_families(size_t count) {
    const weft_entity first = spawn_crowd(count);
    for (size_t i = 0; i < count; i++)
        if (i % FAMILY) ASSERT_OK(weft_set_parent(world, first + i, first + i - 1));
}

static size_t nodes_changed_since(uint64_t version) {
    const wf_node_array *nodes = &world->hierarchy->nodes;
    wf_node_changes changes = {
        .array = nodes, .since = version, .shared = nodes->count, .count = nodes->count};
    size_t count = 0;
    while (wf_node_changes_next(&changes))
        count += changes.end - changes.first;
    return count;
}

WORLD_TEST(link_snapshots, a_rollback_changes_only_the_nodes_that_the_game_did) {
    link_families(MANY);
    weft_snapshot *ring[] = {weft_snapshot_create(world), weft_snapshot_create(world)};
    const uint64_t version = world->hierarchy->version;
    ASSERT_OK(weft_set_parent(world, 20005, 30001));
    ASSERT_OK(weft_snapshot_update(ring[1], world));
    const size_t changed = nodes_changed_since(version);
    cr_assert(changed > 0 && changed <= (size_t)4 * WF_GRANULE_NODES);
    const size_t calls = heap.calls;
    for (size_t i = 0; i < 6; i++) {
        ASSERT_OK(weft_snapshot_restore(world, ring[i % 2]));
        ASSERT_EQ(weft_parent(world, 20005), i % 2 ? 30001 : 20004);
        ASSERT_EQ(nodes_changed_since(version), changed);
    }
    ASSERT_EQ(heap.calls, calls);
    weft_snapshot_destroy(ring[0]);
    weft_snapshot_destroy(ring[1]);
}

WORLD_TEST(link_snapshots, a_change_is_found_at_either_edge_of_a_region) {
    enum { REGION = WF_REGION_PAGES * WF_PAGE_NODES };
    static const size_t positions[] = {0, REGION - 1, REGION, 2 * REGION - 1, (size_t)2 * REGION};
    link_families((size_t)2 * REGION + 100);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    for (size_t i = 0; i < LENGTH(positions); i++) {
        const wf_parent_node before = *wf_node_at(&world->hierarchy->nodes, positions[i]);
        const weft_entity adopter = (weft_entity)100 * FAMILY;
        ASSERT_OK(weft_set_parent(world, before.entity, adopter));
        ASSERT_OK(weft_snapshot_restore(world, snapshot));
        ASSERT_EQ(weft_parent(world, before.entity), before.parent);
        ASSERT_OK(weft_world_validate(world));
    }
    weft_snapshot_destroy(snapshot);
}

/* A write that bypasses the versions shows which nodes are looked at. */
WORLD_TEST(link_snapshots, unchanged_nodes_are_neither_captured_nor_restored) {
    link_families(MANY);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    wf_parent_node *far = wf_node_of(world->hierarchy, 40000);
    far->next = 1;
    ASSERT_OK(weft_set_parent(world, 105, 101));
    ASSERT_OK(weft_snapshot_update(snapshot, world));
    ASSERT_OK(weft_set_parent(world, 105, 102));
    far->next = 2;
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(weft_parent(world, 105), 101);
    ASSERT_EQ(far->next, 2);
    far->next = WEFT_NO_ENTITY;
    ASSERT_WORLD_AS_IN(snapshot);
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(link_snapshots, growth_moves_no_full_page_and_keeps_the_latest_depth_changes) {
    link_families((size_t)2 * WF_PAGE_NODES);
    const wf_parent_node *node = wf_node_of(world->hierarchy, 2);
    wf_hierarchy_update_depths(world->hierarchy);
    for (size_t step = 0; step < 50; step++) {
        const uint64_t read = world->hierarchy->depth_log_count;
        const weft_entity second = weft_entity_count(world) + 2;
        link_families(1000);
        const wf_hierarchy *hierarchy = world->hierarchy;
        cr_assert(wf_has_depth_log_from(hierarchy, read));
        ASSERT_EQ(hierarchy->depth_log[read & (hierarchy->depth_log_size - 1)], second);
    }
    cr_assert_eq(wf_node_of(world->hierarchy, 2), node);
}

FIXTURE_TEST(link_snapshots, the_world_and_a_snapshot_give_back_links_that_have_long_gone,
             .threads = 1) {
    spawn_crowd(MANY);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    const size_t without = heap.bytes;
    for (weft_entity child = 2; child <= MANY; child++)
        ASSERT_OK(weft_set_parent(world, child, 1));
    ASSERT_OK(weft_snapshot_update(snapshot, world));
    const size_t with = heap.bytes;
    for (weft_entity child = 3; child <= MANY; child++)
        ASSERT_OK(weft_set_parent(world, child, WEFT_NO_ENTITY));
    for (int frame = 0; frame < 4 * WF_SYNCS_PER_PERIOD; frame++)
        ASSERT_OK(run_frame());
    ASSERT_OK(weft_snapshot_update(snapshot, world));
    cr_assert_lt(heap.bytes, without + (with - without) / 20);
    ASSERT_OK(weft_set_parent(world, 2, 3));
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(weft_parent(world, 2), 1);
    weft_snapshot_destroy(snapshot);
}

/* Running out of memory. */

static weft_snapshot *unlinked, *linked;

static void snapshot_and_link(void) {
    const weft_entity first = spawn_crowd(WF_PAGE_NODES + FAMILY);
    unlinked = weft_snapshot_create(world);
    ASSERT_OK(weft_set_parent(world, first + 1, first));
    linked = weft_snapshot_create(world);
    for (size_t i = 2; i < WF_PAGE_NODES + FAMILY; i++)
        ASSERT_OK(weft_set_parent(world, first + i, first + i / 3));
}

static void roll_back_and_forth(void) {
    STEP(weft_snapshot_update(linked, world));
    STEP(weft_snapshot_restore(world, unlinked));
    STEP(weft_world_trim(world));
    STEP(weft_snapshot_restore(world, linked));
    weft_snapshot_destroy(unlinked);
    weft_snapshot_destroy(linked);
}

Test(link_snapshots, survive_each_failed_allocation) {
    sweep_allocations_after(snapshot_and_link, roll_back_and_forth, (fixture_desc){.threads = 1});
}
