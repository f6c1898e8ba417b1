/* One object that is injected under its own key and under its base's. */
#include "tests/support/fixture.h"

typedef struct Match {
    Score base;
    int64_t bonus;
} Match;
WEFT_COMPONENT(Match);

static Match *whole;
static const Score *base;
static int64_t total_at_init;

static void award(weft_view *view) {
    whole->base.total += whole->bonus * (int64_t)view->count;
}

static void read_total(weft_view *view) {
    (void)view;
    total_at_init = base->total;
}

static void publish(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points = (int32_t)base->total;
}

static weft_status add_reader(void) {
    return TRY_SYSTEM(.name = "publish", .each = publish, .init = read_total,
                      .terms = {WEFT_WRITE(Health), WEFT_INJECT(Score, &base)});
}

FRAME_TEST(base_key, is_injected_once_provided_and_orders_its_readers) {
    static Match match = {.base = {7}, .bonus = 2};
    const weft_entity first = spawn_crowd(1000);
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Match, &match));
    SYSTEM(.name = "award", .each = award,
           .terms = {WEFT_WITH(Position), WEFT_INJECT_MUT(Match, &whole)});
    ASSERT_FAILS(add_reader(), WEFT_ERR_ABSENT, "publish", "Score");

    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Score, &match.base));
    ASSERT_OK(add_reader());
    cr_assert(whole == &match && base == &match.base);
    ASSERT_EQ(total_at_init, 7);
    ASSERT_OK(run_frame());
    for (weft_entity i = 0; i < 1000; i++)
        ASSERT_EQ(health_of(first + i), 2007);
}
