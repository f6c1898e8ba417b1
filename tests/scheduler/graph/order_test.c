#include "tests/support/run_order.h"

#include <limits.h>
#include <string.h>

FRAME_TEST(order, follows_registration) {
    TRACED(.name = "c");
    TRACED(.name = "a");
    TRACED(.name = "b");
    ASSERT_FRAME("c a b");
    ASSERT_FRAME("c a b");
}

FRAME_TEST(order, the_number_comes_before_registration) {
    TRACED(.name = "last", .order = INT_MAX);
    TRACED(.name = "second");
    TRACED(.name = "first", .order = INT_MIN);
    TRACED(.name = "third");
    ASSERT_FRAME("first second third last");
}

FRAME_TEST(order, the_layer_comes_before_the_number) {
    TRACED(.name = "post_end", .layer = "post_end", .order = -2);
    TRACED(.name = "end", .layer = "end", .order = -1);
    TRACED(.name = "default");
    TRACED(.name = "basic", .layer = "basic");
    TRACED(.name = "begin", .layer = "begin", .order = 1);
    TRACED(.name = "pre_begin", .layer = "pre_begin", .order = 2);
    ASSERT_FRAME("pre_begin begin default basic end post_end");
}

FRAME_TEST(order, before_moves_the_system_that_declares_it) {
    TRACED(.name = "sound");
    TRACED(.name = "move");
    TRACED(.name = "collide");
    TRACED(.name = "input", .before = {"move"});
    ASSERT_FRAME("sound input move collide");
}

FRAME_TEST(order, after_moves_it_no_further_than_needed) {
    TRACED(.name = "a", .after = {"c"});
    TRACED(.name = "b");
    TRACED(.name = "c");
    TRACED(.name = "d");
    ASSERT_FRAME("b c a d");
}

FRAME_TEST(order, a_constraint_that_holds_moves_nothing) {
    TRACED(.name = "a", .before = {"c"});
    TRACED(.name = "b");
    TRACED(.name = "c", .after = {"a"});
    ASSERT_FRAME("a b c");
}

FRAME_TEST(order, a_constraint_beats_the_number) {
    TRACED(.name = "a", .order = -1, .after = {"b"});
    TRACED(.name = "b", .order = 1);
    ASSERT_FRAME("b a");
}

FRAME_TEST(order, systems_before_one_keep_their_own_order) {
    TRACED(.name = "a");
    TRACED(.name = "b", .before = {"a"});
    TRACED(.name = "c", .before = {"a"});
    TRACED(.name = "d", .before = {"c"});
    ASSERT_FRAME("b d c a");
}

FRAME_TEST(order, waiting_systems_go_on_earliest_first) {
    TRACED(.name = "a", .after = {"b"});
    TRACED(.name = "b", .after = {"d"});
    TRACED(.name = "c", .after = {"d"});
    TRACED(.name = "d");
    TRACED(.name = "e");
    ASSERT_FRAME("d b a c e");
}

FRAME_TEST(order, a_system_waits_for_one_before_it_that_waits) {
    TRACED(.name = "a");
    TRACED(.name = "b");
    TRACED(.name = "c", .before = {"a"}, .after = {"d"});
    TRACED(.name = "d");
    TRACED(.name = "e");
    ASSERT_FRAME("b d c a e");
}

FRAME_TEST(order, a_constraint_may_be_repeated_and_have_gaps) {
    TRACED(.name = "a", .after = {"b", NULL, "b", "c"});
    TRACED(.name = "b", .before = {"a", "a"});
    TRACED(.name = "c");
    ASSERT_FRAME("b c a");
}

FRAME_TEST(order, a_constraint_may_agree_with_the_layers) {
    TRACED(.name = "draw", .layer = "end", .after = {"input"});
    TRACED(.name = "move");
    TRACED(.name = "input", .layer = "begin", .before = {"move"});
    ASSERT_FRAME("input move draw");
}

FRAME_TEST(order, a_disabled_system_keeps_its_place_and_constraints) {
    TRACED(.name = "a", .after = {"b"});
    TRACED(.name = "b", .after = {"c"});
    TRACED(.name = "c");
    ASSERT_OK(weft_system_enable(schedule, "b", false));
    ASSERT_FRAME("c a");
    ASSERT_OK(weft_system_enable(schedule, "b", true));
    ASSERT_FRAME("c b a");
}

FRAME_TEST(order, a_system_that_is_added_again_goes_last) {
    TRACED(.name = "a");
    TRACED(.name = "b");
    TRACED(.name = "c");
    ASSERT_FRAME("a b c");
    ASSERT_OK(weft_system_remove(schedule, "a"));
    ASSERT_FRAME("b c");
    TRACED(.name = "a");
    ASSERT_FRAME("b c a");
}

FIXTURE_TEST(order, a_cycle_is_named_before_any_system_starts, .threads = 1) {
    TRACED(.name = "early", .layer = "pre_begin");
    TRACED(.name = "bystander", .after = {"rock"});
    TRACED(.name = "rock", .after = {"paper"});
    TRACED(.name = "paper", .after = {"scissors"});
    TRACED(.name = "scissors", .after = {"rock"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "cycle", "rock", "paper", "scissors");
    cr_assert_null(strstr(weft_last_error(world), "bystander"));
    ASSERT_TEXT(take_trace(), "");
}

FIXTURE_TEST(order, a_cycle_of_before_is_named, .threads = 1) {
    TRACED(.name = "hen", .before = {"egg"});
    TRACED(.name = "egg", .before = {"hen"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "cycle", "hen", "egg");
}

FIXTURE_TEST(order, a_cycle_of_before_and_after_is_named, .threads = 1) {
    TRACED(.name = "hen");
    TRACED(.name = "egg", .before = {"hen"}, .after = {"hen"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "cycle", "hen", "egg");
}

FIXTURE_TEST(order, a_system_after_itself_is_a_cycle, .threads = 1) {
    TRACED(.name = "snake", .after = {"snake"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "cycle", "snake");
}

FIXTURE_TEST(order, an_unknown_name_fails_every_run_until_it_is_added, .threads = 1) {
    TRACED(.name = "move", .after = {"input"}, .before = {"draw"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "move", "input");
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "move", "input");
    TRACED(.name = "input");
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "move", "draw");
    TRACED(.name = "draw");
    ASSERT_FRAME("input move draw");
}

FIXTURE_TEST(order, a_removed_system_is_an_unknown_name, .threads = 1) {
    TRACED(.name = "input");
    TRACED(.name = "move", .after = {"input"});
    ASSERT_FRAME("input move");
    ASSERT_OK(weft_system_remove(schedule, "input"));
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "move", "input");
}

FIXTURE_TEST(order, a_constraint_against_the_layers_is_named, .threads = 1) {
    TRACED(.name = "move");
    TRACED(.name = "input", .layer = "begin", .after = {"move"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "input", "move", "layer");
    ASSERT_OK(weft_system_remove(schedule, "input"));
    TRACED(.name = "draw", .layer = "end", .before = {"move"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "draw", "move", "layer");
}
