/* What format 2 holds beyond format 1. The file was saved after `play`. Never regenerate it. */
#include "tests/support/fixture.h"

#define VERSION2 WEFT_TESTS_PATH "/core/snapshot/file/version2.weft"

typedef int32_t Gift;
WEFT_COMPONENT(Gift);
typedef float Wealth[2];
WEFT_COMPONENT(Wealth);

static weft_group *unnamed;

static void greet(weft_view *view) {
    const weft_entity guest = WEFT_DEFER_SPAWN(view->commands, WEFT_DEFAULT(Wealth));
    WEFT_VIEW_SEND(view, guest, Gift, 10 + (int32_t)view->clock->tick);
}

/* It shares a stage with `greet`, so each gift is held for a turn. */
static void take(weft_view *view) {
    Wealth *wealth = WEFT_COLUMN_MUT(view, Wealth);
    for (size_t row = 0; row < view->count; row++) {
        size_t count;
        const Gift *gifts = WEFT_INBOX(view, view->entities[row], Gift, &count);
        for (size_t i = 0; i < count; i++)
            wealth[row][1] += (float)gifts[i];
    }
}

static void prepare(void) {
    weft_schedule_destroy(schedule);
    schedule = weft_schedule_create(
        world, &(weft_schedule_desc){.name = "party", .step = 0.5F, .max_ticks = 4});
    unnamed = weft_group_create(world, NULL);
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Health)));
    ASSERT_OK(WEFT_EVENT_SET_LIMIT(world, Gift, 2));
    SYSTEM(.name = "greet", .run = greet, .defers = true, .terms = {WEFT_SEND_EVENTS(Gift)});
    SYSTEM(.name = "take", .each = take, .terms = {WEFT_WRITE(Wealth), WEFT_READ_INBOX(Gift)});
    SYSTEM(.name = "late", .run = idle, .step = 100, .terms = {WEFT_READ_EVENTS(Gift)});
}

static void play(void) {
    ASSERT_FAILS(weft_schedule_run(schedule, 3.25F, NULL), WEFT_ERR_LIMIT, "\"late\"");
    weft_group *crew = weft_group_create(world, &(weft_group_desc){.name = "made in play"});
    ASSERT_OK(weft_group_add(crew, 3));
    ASSERT_OK(weft_group_add(crew, 1));
    ASSERT_OK(weft_group_add(unnamed, 2));
}

FIXTURE_TEST(version2, opens_with_all_that_it_held, .threads = 1) {
    prepare();
    ASSERT_OK(WEFT_RESOURCE_SET(world, Health, 1)); /* The file lists this type, */
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));  /* and not this. */
    ASSERT_OK(weft_world_load(world, VERSION2));
    cr_assert_null(WEFT_RESOURCE_GET(world, Health));
    ASSERT_EQ(score(), 7);

    const weft_group *crew = weft_group_find(world, "made in play");
    cr_assert(weft_group_count(crew) == 2 && weft_group_entities(crew)[0] == 3);
    cr_assert(weft_group_count(unnamed) == 1 && weft_group_has(unnamed, 2));
    const weft_clock *clock = weft_schedule_clock(schedule);
    cr_assert(clock->tick == 4 && clock->skipped == 2 && clock->elapsed == 2 &&
              clock->alpha == 0.5F);
    ASSERT_EQ(weft_system_find(schedule, "late")->events_lost, 2);
    cr_assert_eq((*WEFT_GET(world, 3, Wealth))[1], 12);
    cr_assert_eq((*WEFT_GET(world, 4, Wealth))[1], 0);
    ASSERT_OK(weft_schedule_run(schedule, 0.25F, NULL));
    cr_assert_eq((*WEFT_GET(world, 4, Wealth))[1], 13);
}

FIXTURE_TEST(version2, equals_the_game_that_it_was_saved_from, .threads = 1) {
    prepare();
    play();
    weft_snapshot *played = weft_snapshot_create(world);
    ASSERT_OK(weft_world_load(world, VERSION2));
    ASSERT_WORLD_AS_IN(played);
    weft_snapshot_destroy(played);
}
