#include "tests/support/run_order.h"

#define TRY_LAYER(...) weft_layer_add(schedule, &(weft_layer_desc){__VA_ARGS__})
#define LAYER(...) ASSERT_OK(TRY_LAYER(__VA_ARGS__))
#define LAYER_TEST(name) FIXTURE_TEST(layer, name, .threads = 1)

/* A system for each layer, named after it. */
static void fill(const char *const *layers) {
    for (; *layers; layers++)
        RECORDED(.name = *layers, .layer = *layers);
}

FRAME_TEST(layer, goes_before_or_after_any_other) {
    LAYER(.name = "first", .before = "pre_begin");
    LAYER(.name = "last", .after = "post_end");
    LAYER(.name = "physics", .after = "basic");
    LAYER(.name = "forces", .before = "physics");
    fill(WORDS("last", "post_end", "end", "physics", "forces", "basic", "pre_begin", "first"));
    ASSERT_FRAME("first pre_begin basic forces physics end post_end last");
}

LAYER_TEST(ties_keep_the_order_of_adding) {
    LAYER(.name = "a", .after = "basic");
    LAYER(.name = "a+", .after = "a");
    LAYER(.name = "y", .before = "end");
    LAYER(.name = "b", .after = "basic");
    LAYER(.name = "z", .before = "end");
    LAYER(.name = "-z", .before = "z");
    fill(WORDS("end", "z", "-z", "y", "b", "a+", "a", "basic"));
    ASSERT_FRAME("basic a a+ b y -z z end");
}

LAYER_TEST(sorts_its_systems_by_order_and_then_registration) {
    LAYER(.name = "late", .after = "basic");
    RECORDED(.name = "c", .layer = "late");
    RECORDED(.name = "d", .layer = "late");
    RECORDED(.name = "b", .layer = "late", .order = -1);
    RECORDED(.name = "a", .order = 9);
    ASSERT_FRAME("a b c d");
}

static void spawn_one(weft_view *view) {
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 1));
}

static void count_rows(weft_view *view) {
    WEFT_RESOURCE_MUT(view, Score)->total += (int64_t)view->count;
}

FRAME_TEST(layer, ends_with_a_sync_point) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    LAYER(.name = "births", .before = "basic");
    SYSTEM(.name = "count", .each = count_rows, .terms = {WEFT_WRITE_RESOURCE(Score)});
    SYSTEM(.name = "spawn", .run = spawn_one, .defers = true, .layer = "births");
    ASSERT_OK(run_frame());
    ASSERT_EQ(score(), 1);
    ASSERT_TEXT(weft_profile_read(schedule)->syncs[1].reason, "end of the layer births");
}

static void add_late_system(weft_view *view) {
    if (view->clock->frame) return;
    char name[] = "between";
    LAYER(.name = name, .after = "begin");
    name[0] = 'X';
    RECORDED(.name = "new", .layer = "between");
}

FRAME_TEST(layer, may_be_added_during_a_run) {
    SYSTEM(.name = "add", .run = add_late_system, .exclusive = true, .layer = "pre_begin");
    fill(WORDS("basic", "begin"));
    ASSERT_FRAME("begin basic");
    ASSERT_FRAME("begin new basic");
}

LAYER_TEST(a_constraint_against_it_names_it) {
    LAYER(.name = "physics", .after = "basic");
    RECORDED(.name = "collide", .layer = "physics");
    RECORDED(.name = "move", .after = {"collide"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "move", "collide", "physics");
}

LAYER_TEST(an_invalid_layer_is_refused) {
    ASSERT_FAILS(weft_layer_add(schedule, NULL), WEFT_ERR_INVALID, "weft_layer_add", "no name");
    ASSERT_FAILS(TRY_LAYER(.name = "end", .after = "basic"), WEFT_ERR_INVALID, "already", "end");
    ASSERT_FAILS(TRY_LAYER(.name = "ai"), WEFT_ERR_INVALID, "ai", "either");
    ASSERT_FAILS(TRY_LAYER(.name = "ai", .after = "begin", .before = "end"), WEFT_ERR_INVALID,
                 "either");
    ASSERT_FAILS(TRY_LAYER(.name = "ai", .before = "ai"), WEFT_ERR_INVALID, "no layer \"ai\"");
    ASSERT_FAILS(TRY_SYSTEM(.name = "think", .run = idle, .layer = "ai"), WEFT_ERR_INVALID, "think",
                 "weft_layer_add");
}

LAYER_TEST(has_a_limit) {
    for (unsigned i = 5; i < WEFT_MAX_LAYERS; i++)
        LAYER(.name = DIGITS(i), .after = "basic");
    ASSERT_FAILS(TRY_LAYER(.name = "more", .after = "basic"), WEFT_ERR_LIMIT, "more",
                 DIGITS(WEFT_MAX_LAYERS));
}

static void use_no_schedule(void) {
    ASSERT_EQ(weft_layer_add(NULL, NULL), WEFT_ERR_INVALID);
}

Test(layer, needs_a_schedule) {
    ASSERT_MENTIONS(stderr_of(use_no_schedule), "weft_layer_add", "schedule is NULL");
}
