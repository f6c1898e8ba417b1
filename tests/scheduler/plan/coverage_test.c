/* A plan is patched as archetypes come and go, and must number its chunks as a loop does. */
#include "core/base/hash.h"
#include "core/storage/catalog.h"
#include "scheduler/run/schedule.h"
#include "tests/support/fixture.h"

enum { CROWD = 600, TAGS = 10, SYSTEMS = 4 };

static weft_entity listed[SYSTEMS][2 * CROWD];
static _Atomic size_t totals[SYSTEMS];

static void list_rows(weft_view *view) {
    const size_t system = *(const size_t *)view->context;
    memcpy(&listed[system][view->first], view->entities, view->count * sizeof *view->entities);
    totals[system] = view->total;
}

static weft_query *queries[SYSTEMS];

/* The second has a grain, the third a tag, and the last waits for the first. */
static void add_systems(void) {
    static size_t numbers[] = {0, 1, 2, 3};
    ASSERT_OK(weft_type_register(world, numbered_type(3, 0)));
    const weft_term tagged = {.type = weft_type_find(world, numbered_type(3, 0)->name),
                              .access = WEFT_ACCESS_WITH};
    for (size_t i = 0; i < SYSTEMS; i++) {
        const weft_term filter = i == 2 ? tagged : (weft_term){0};
        queries[i] = QUERY(WEFT_READ(Health), filter);
        SYSTEM(.name = DIGITS(i), .each = list_rows, .context = &numbers[i],
               .grain = i == 1 ? 3 : 0, .after = {i == 3 ? "0" : NULL},
               .terms = {WEFT_READ(Health), filter});
    }
}

static void assert_frame_lists_as_loops_do(void) {
    memset(listed, 0, sizeof listed);
    ASSERT_OK(run_frame());
    for (size_t i = 0; i < SYSTEMS; i++) {
        weft_entity expected[2 * CROWD] = {0};
        const size_t count = weft_query_entities(queries[i], NULL, expected, LENGTH(expected));
        if (count) ASSERT_EQ(totals[i], count);
        ASSERT_EQ(memcmp(listed[i], expected, sizeof expected), 0);
    }
}

static void toggle_tags(uint64_t seed, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = wf_mix(seed, i);
        const weft_type *tag = numbered_type(bits / CROWD % TAGS, 0);
        ASSERT_OK(((bits >> 40) % 3 ? weft_defer_remove : weft_defer_add)(commands,
                                                                          bits % CROWD + 1, tag));
    }
}

FRAME_TEST(coverage, follows_tags_that_come_and_go) {
    add_systems();
    spawn_crowd(CROWD);
    for (uint64_t frame = 0; frame < 150; frame++) {
        toggle_tags(frame, frame % 50 == 20 ? 3000 : 12);
        assert_frame_lists_as_loops_do();
    }
}

static const wf_coverage *coverage(void) {
    return &schedule->stages.items[0].coverage;
}

FIXTURE_TEST(coverage, a_new_archetype_joins_a_bundle_and_leaves_the_other_visits_alone,
             .threads = 1) {
    add_systems();
    spawn_crowd(CROWD);
    toggle_tags(1, 3000);
    assert_frame_lists_as_loops_do();
    const size_t visits = coverage()->visits.count;
    const uint32_t room = coverage()->bundles.items[0].room;
    ASSERT_OK(WEFT_ADD(world, spawn_health(0), Frozen));
    assert_frame_lists_as_loops_do();
    ASSERT_EQ(coverage()->visits.count, visits + SYSTEMS - 1);
    ASSERT_EQ(coverage()->misplaced, SYSTEMS - 1);
    ASSERT_EQ(coverage()->bundles.items[0].room, room - 1);
}

FRAME_TEST(coverage, emptied_archetypes_leave_once_they_are_many_and_may_come_back) {
    add_systems();
    spawn_crowd(CROWD);
    for (int round = 0; round < 3; round++) {
        toggle_tags(1, 3000);
        assert_frame_lists_as_loops_do();
        cr_assert_gt(coverage()->extents.count, 100);
        cr_assert_lt(coverage()->visits.count, 2 * (size_t)SYSTEMS * coverage()->extents.count);
        for (weft_entity entity = 1; entity <= CROWD; entity++)
            for (size_t tag = 0; tag < TAGS; tag++)
                ASSERT_OK(weft_defer_remove(commands, entity, numbered_type(tag, 0)));
        assert_frame_lists_as_loops_do();
        ASSERT_EQ(coverage()->extents.count, 1);
    }
}

/* An allocator that gives out the block that was freed last, whatever the size asked for. */

enum { BLOCK_BYTES = 1 << 20, MIN_BLOCK_USE = 8 << 10, BLOCKS = 32 };

static _Alignas(WEFT_MAX_ALIGN) char blocks[BLOCKS][BLOCK_BYTES];
static void *freed[BLOCKS];
static size_t freed_count, used_count;

static void *take_block(size_t size, size_t align, void *context) {
    if (size < MIN_BLOCK_USE) return heap_allocator(context).alloc(size, align, context);
    cr_assert(size <= BLOCK_BYTES && used_count < BLOCKS);
    return freed_count ? freed[--freed_count] : blocks[used_count++];
}

static void give_block(void *memory, size_t size, void *context) {
    if (size < MIN_BLOCK_USE)
        heap_allocator(context).free(memory, size, context);
    else
        freed[freed_count++] = memory;
}

static void add_one(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points++;
}

/* Only an archetype of one block is called with the addresses that the plan keeps. */
static void run_on_first_entity(weft_world *own, weft_schedule *update) {
    for (weft_entity entity = 2; weft_entity_count(own) > 1; entity++)
        if (weft_alive(own, entity)) ASSERT_OK(weft_despawn(own, entity));
    ASSERT_OK(weft_schedule_run(update, 1, NULL));
}

WORLD_TEST(coverage, follows_an_archetype_that_grows_back_to_the_same_address) {
    weft_world *own = weft_world_create(
        &(weft_world_desc){.allocator = {take_block, give_block, &heap}, .capacity = 10000});
    weft_schedule *update = weft_schedule_create(own, NULL);
    ASSERT_OK(weft_system_add(
        update,
        &(weft_system_desc){.name = "add", .each = add_one, .terms = {WEFT_WRITE(Health)}}));
    for (int i = 0; i < 1000; i++)
        WEFT_SPAWN(own, WEFT_VALUE(Health, 0));
    run_on_first_entity(own, update);
    const wf_archetype *archetype = own->catalog.all.items[0];
    const char *address = archetype->segments[0].memory;
    const size_t capacity = archetype->capacity;
    while (archetype->capacity == capacity || archetype->segments[0].memory != address)
        cr_assert_lt(WEFT_SPAWN(own, WEFT_VALUE(Health, 0)), 10000);
    run_on_first_entity(own, update);
    ASSERT_EQ(WEFT_GET(own, 1, Health)->points, 2);
    ASSERT_OK(weft_world_validate(own));
    weft_world_destroy(own);
}
