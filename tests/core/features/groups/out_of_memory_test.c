#include "tests/support/memory_stream.h"
#include "tests/support/out_of_memory.h"

enum { CROWD = 60 };

static weft_query *everyone;
static weft_group *watched;
static uint64_t fingerprint;

static void prepare(void) {
    spawn_crowd(CROWD);
    everyone = QUERY(WEFT_WITH(Health));
}

static uint64_t fingerprint_of(const weft_group *group) {
    uint64_t sum = 0;
    for (size_t i = 0; i < weft_group_count(group); i++)
        sum = 31 * sum + weft_group_entities(group)[i];
    return sum;
}

/* The world's hash does not cover groups, so a resource carries their contents into it. */
static weft_status check_unchanged_on_failure(weft_status status) {
    const uint64_t now = fingerprint_of(watched);
    if (status != WEFT_OK) ASSERT_EQ(now, fingerprint);
    return status;
}

#define CHANGE(group, call)                                         \
    STEP((watched = (group), fingerprint = fingerprint_of(watched), \
          check_unchanged_on_failure(call)));                       \
    STEP(WEFT_RESOURCE_SET(world, Score, score() ^ (int64_t)fingerprint_of(group)))

static void script(void) {
    weft_group *a = NULL;
    weft_group *b = NULL;
    weft_group *c = NULL;
    STEP(WEFT_RESOURCE_SET(world, Score, 0));
    MAKE(a = weft_group_create(world, &(weft_group_desc){.guard = WEFT_TYPE(Frozen)}));
    MAKE(b = weft_group_create(world, NULL));
    MAKE(c = weft_group_create(world, NULL));
    for (weft_entity entity = 1; entity <= 10; entity++) {
        CHANGE(a, weft_group_add(a, 3 * entity));
    }
    CHANGE(b, weft_group_combine(b, a, WEFT_GROUP_INVERSE, NULL));
    CHANGE(c, weft_group_add(c, 1));
    CHANGE(c, weft_group_fill(c, everyone));
    CHANGE(a, weft_group_combine(a, a, WEFT_GROUP_UNION, b));
    CHANGE(c, weft_group_combine(c, b, WEFT_GROUP_SYMMETRIC_EXCEPT, c));
    STEP(weft_world_trim(world));
    CHANGE(c, weft_group_remove(c, 3));
}

Test(groups_out_of_memory, each_call_succeeds_or_changes_nothing) {
    sweep_allocations_after(prepare, script, (fixture_desc){0});
}

static memory_stream file;

static void prepare_file(void) {
    prepare();
    const char *const names[] = {"red", "blue"};
    for (size_t i = 0; i < 2; i++)
        ASSERT_OK(weft_group_fill(weft_group_create(world, &(weft_group_desc){.name = names[i]}),
                                  everyone));
    ASSERT_OK(stream_save(&file, world));
    for (size_t i = 0; i < 2; i++)
        weft_group_destroy(weft_group_find(world, names[i]));
    ASSERT_OK(weft_world_trim(world));
}

static weft_status load_both_or_neither(void) {
    const weft_status status = stream_load(&file, world);
    ASSERT_EQ(weft_group_find(world, "red") != NULL, status == WEFT_OK);
    ASSERT_EQ(weft_group_find(world, "blue") != NULL, status == WEFT_OK);
    return status;
}

static weft_status visit_all_or_none(void) {
    weft_group_iter iter;
    const weft_status status = weft_group_iter_begin(&iter, weft_group_find(world, "red"));
    size_t visits = 0;
    while (weft_group_iter_next(&iter))
        visits++;
    weft_group_iter_end(&iter);
    ASSERT_EQ(visits, status == WEFT_OK ? CROWD : 0);
    return status;
}

static void load_and_loop(void) {
    STEP(load_both_or_neither());
    STEP(visit_all_or_none());
    STEP(stream_save(&file, world));
}

Test(groups_out_of_memory, named_groups_come_back_together_or_not_at_all) {
    sweep_allocations_after(prepare_file, load_and_loop, (fixture_desc){0});
    stream_free(&file);
}
