/* Every macro evaluates each of its arguments once. */
#include "tests/support/fixture.h"

static int evaluations;

static void count_evaluation(void) {
    evaluations++;
}

#define COUNTED(argument) (count_evaluation(), argument)
#define ASSERT_EVALUATES(count, call) (evaluations = 0, (void)(call), ASSERT_EQ(evaluations, count))

static const Health full = {100};

WORLD_TEST(macro, macros_for_entities_evaluate_each_argument_once) {
    ASSERT_EVALUATES(3, WEFT_SPAWN(COUNTED(world), WEFT_VALUE(Target, COUNTED(1)),
                                   WEFT_VALUE_FROM(Health, COUNTED(&full))));
    ASSERT_EVALUATES(3, WEFT_SET(COUNTED(world), COUNTED(1), Health, COUNTED(2)));
    ASSERT_EVALUATES(3, WEFT_SET_FROM(COUNTED(world), COUNTED(1), Health, COUNTED(&full)));
    ASSERT_EVALUATES(2, WEFT_ADD(COUNTED(world), COUNTED(1), Frozen));
    ASSERT_EVALUATES(2, WEFT_REMOVE(COUNTED(world), COUNTED(1), Frozen));
    ASSERT_EVALUATES(2, WEFT_GET(COUNTED(world), COUNTED(1), Health));
    ASSERT_EVALUATES(2, WEFT_GET_MUT(COUNTED(world), COUNTED(1), Health));
    ASSERT_EVALUATES(2, WEFT_HAS(COUNTED(world), COUNTED(1), Health));
}

WORLD_TEST(macro, macros_for_commands_evaluate_each_argument_once) {
    ASSERT_EVALUATES(2, WEFT_DEFER_SPAWN(COUNTED(commands), WEFT_VALUE(Health, COUNTED(1))));
    ASSERT_EVALUATES(3, WEFT_DEFER_SET(COUNTED(commands), COUNTED(1), Health, COUNTED(2)));
    ASSERT_EVALUATES(3, WEFT_DEFER_SET_FROM(COUNTED(commands), COUNTED(1), Health, COUNTED(&full)));
    ASSERT_EVALUATES(2, WEFT_DEFER_ADD(COUNTED(commands), COUNTED(1), Frozen));
    ASSERT_EVALUATES(2, WEFT_DEFER_REMOVE(COUNTED(commands), COUNTED(1), Frozen));
}

WORLD_TEST(macro, macros_for_resources_evaluate_each_argument_once) {
    ASSERT_EVALUATES(2, WEFT_RESOURCE_SET(COUNTED(world), Health, COUNTED(1)));
    ASSERT_EVALUATES(2, WEFT_RESOURCE_SET_FROM(COUNTED(world), Health, COUNTED(&full)));
    ASSERT_EVALUATES(1, WEFT_RESOURCE_GET(COUNTED(world), Health));
}

static void use_view(weft_view *view) {
    ASSERT_EVALUATES(1, WEFT_COLUMN(COUNTED(view), Health));
    ASSERT_EVALUATES(1, WEFT_COLUMN_MUT(COUNTED(view), Health));
    ASSERT_EVALUATES(2, WEFT_LOOKUP(COUNTED(view), COUNTED(1), Position));
    ASSERT_EVALUATES(2, WEFT_LOOKUP_MUT(COUNTED(view), COUNTED(1), Position));
    ASSERT_EVALUATES(1, WEFT_RESOURCE(COUNTED(view), Score));
    WEFT_RESOURCE_MUT(COUNTED(view), Score)->total = 1;
}

WORLD_TEST(macro, macros_for_views_evaluate_each_argument_once) {
    spawn_crowd(1);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    ASSERT_OK(EACH(use_view, NULL, WEFT_WRITE(Health), WEFT_WRITE_OTHERS(Position),
                   WEFT_WRITE_RESOURCE(Score)));
    ASSERT_EQ(evaluations, 2);
    ASSERT_EQ(score(), 1);
}

WORLD_TEST(macro, takes_designated_initializers) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Position, .y = 2));
    ASSERT_EQ(WEFT_GET(world, entity, Position)->y, 2);
    ASSERT_OK(WEFT_SET(world, entity, Position, .x = 3));
    ASSERT_EQ(WEFT_GET(world, entity, Position)->y, 0);
}
