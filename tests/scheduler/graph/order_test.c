#include "tests/support/run_order.h"

#include <limits.h>
#include <string.h>

FRAME_TEST(order, follows_registration) {
    RECORDED(.name = "c");
    RECORDED(.name = "a");
    RECORDED(.name = "b");
    ASSERT_FRAME("c a b");
    ASSERT_FRAME("c a b");
}

FRAME_TEST(order, the_number_comes_before_registration) {
    RECORDED(.name = "last", .order = INT_MAX);
    RECORDED(.name = "second");
    RECORDED(.name = "first", .order = INT_MIN);
    RECORDED(.name = "third");
    ASSERT_FRAME("first second third last");
}

FRAME_TEST(order, the_layer_comes_before_the_number) {
    RECORDED(.name = "post_end", .layer = "post_end", .order = -2);
    RECORDED(.name = "end", .layer = "end", .order = -1);
    RECORDED(.name = "default");
    RECORDED(.name = "basic", .layer = "basic");
    RECORDED(.name = "begin", .layer = "begin", .order = 1);
    RECORDED(.name = "pre_begin", .layer = "pre_begin", .order = 2);
    ASSERT_FRAME("pre_begin begin default basic end post_end");
}

FRAME_TEST(order, before_moves_the_system_that_declares_it) {
    RECORDED(.name = "sound");
    RECORDED(.name = "move");
    RECORDED(.name = "collide");
    RECORDED(.name = "input", .before = {"move"});
    ASSERT_FRAME("sound input move collide");
}

FRAME_TEST(order, after_moves_it_no_further_than_needed) {
    RECORDED(.name = "a", .after = {"c"});
    RECORDED(.name = "b");
    RECORDED(.name = "c");
    RECORDED(.name = "d");
    ASSERT_FRAME("b c a d");
}

FRAME_TEST(order, a_constraint_that_holds_moves_nothing) {
    RECORDED(.name = "a", .before = {"c"});
    RECORDED(.name = "b");
    RECORDED(.name = "c", .after = {"a"});
    ASSERT_FRAME("a b c");
}

FRAME_TEST(order, a_constraint_beats_the_number) {
    RECORDED(.name = "a", .order = -1, .after = {"b"});
    RECORDED(.name = "b", .order = 1);
    ASSERT_FRAME("b a");
}

FRAME_TEST(order, systems_before_one_keep_their_own_order) {
    RECORDED(.name = "a");
    RECORDED(.name = "b", .before = {"a"});
    RECORDED(.name = "c", .before = {"a"});
    RECORDED(.name = "d", .before = {"c"});
    ASSERT_FRAME("b d c a");
}

FRAME_TEST(order, waiting_systems_go_on_earliest_first) {
    RECORDED(.name = "a", .after = {"b"});
    RECORDED(.name = "b", .after = {"d"});
    RECORDED(.name = "c", .after = {"d"});
    RECORDED(.name = "d");
    RECORDED(.name = "e");
    ASSERT_FRAME("d b a c e");
}

FRAME_TEST(order, a_system_waits_for_one_before_it_that_waits) {
    RECORDED(.name = "a");
    RECORDED(.name = "b");
    RECORDED(.name = "c", .before = {"a"}, .after = {"d"});
    RECORDED(.name = "d");
    RECORDED(.name = "e");
    ASSERT_FRAME("b d c a e");
}

FRAME_TEST(order, a_constraint_may_be_repeated_and_have_gaps) {
    RECORDED(.name = "a", .after = {"b", NULL, "b", "c"});
    RECORDED(.name = "b", .before = {"a", "a"});
    RECORDED(.name = "c");
    ASSERT_FRAME("b c a");
}

FRAME_TEST(order, a_constraint_may_agree_with_the_layers) {
    RECORDED(.name = "draw", .layer = "end", .after = {"input"});
    RECORDED(.name = "move");
    RECORDED(.name = "input", .layer = "begin", .before = {"move"});
    ASSERT_FRAME("input move draw");
}

FRAME_TEST(order, a_disabled_system_keeps_its_place_and_constraints) {
    RECORDED(.name = "a", .after = {"b"});
    RECORDED(.name = "b", .after = {"c"});
    RECORDED(.name = "c");
    ASSERT_OK(weft_system_enable(schedule, "b", false));
    ASSERT_FRAME("c a");
    ASSERT_OK(weft_system_enable(schedule, "b", true));
    ASSERT_FRAME("c b a");
}

FRAME_TEST(order, a_system_that_is_added_again_goes_last) {
    RECORDED(.name = "a");
    RECORDED(.name = "b");
    RECORDED(.name = "c");
    ASSERT_FRAME("a b c");
    ASSERT_OK(weft_system_remove(schedule, "a"));
    ASSERT_FRAME("b c");
    RECORDED(.name = "a");
    ASSERT_FRAME("b c a");
}

FIXTURE_TEST(order, a_cycle_is_named_before_any_system_starts, .threads = 1) {
    RECORDED(.name = "early", .layer = "pre_begin");
    RECORDED(.name = "bystander", .after = {"rock"});
    RECORDED(.name = "rock", .after = {"paper"});
    RECORDED(.name = "paper", .after = {"scissors"});
    RECORDED(.name = "scissors", .after = {"rock"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "cycle", "rock", "paper", "scissors");
    cr_assert_null(strstr(weft_last_error(world), "bystander"));
    ASSERT_TEXT(take_run_order(), "");
}

FIXTURE_TEST(order, a_cycle_of_before_is_named, .threads = 1) {
    RECORDED(.name = "hen", .before = {"egg"});
    RECORDED(.name = "egg", .before = {"hen"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "cycle", "hen", "egg");
}

FIXTURE_TEST(order, a_cycle_of_before_and_after_is_named, .threads = 1) {
    RECORDED(.name = "hen");
    RECORDED(.name = "egg", .before = {"hen"}, .after = {"hen"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "cycle", "hen", "egg");
}

FIXTURE_TEST(order, a_system_after_itself_is_a_cycle, .threads = 1) {
    RECORDED(.name = "snake", .after = {"snake"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "cycle", "snake");
}

FIXTURE_TEST(order, an_unknown_name_fails_every_run_until_it_is_added, .threads = 1) {
    RECORDED(.name = "move", .after = {"input"}, .before = {"draw"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "move", "input");
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "move", "input");
    RECORDED(.name = "input");
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "move", "draw");
    RECORDED(.name = "draw");
    ASSERT_FRAME("input move draw");
}

FIXTURE_TEST(order, a_removed_system_is_an_unknown_name, .threads = 1) {
    RECORDED(.name = "input");
    RECORDED(.name = "move", .after = {"input"});
    ASSERT_FRAME("input move");
    ASSERT_OK(weft_system_remove(schedule, "input"));
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "move", "input");
}

FIXTURE_TEST(order, a_constraint_against_the_layers_is_named, .threads = 1) {
    RECORDED(.name = "move");
    RECORDED(.name = "input", .layer = "begin", .after = {"move"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "input", "move", "layer");
    ASSERT_OK(weft_system_remove(schedule, "input"));
    RECORDED(.name = "draw", .layer = "end", .before = {"move"});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ORDER, "draw", "move", "layer");
}

FRAME_TEST(order, removing_and_replacing_systems_keeps_the_order_of_the_rest) {
    RECORDED(.name = "a");
    RECORDED(.name = "b");
    RECORDED(.name = "c");
    RECORDED(.name = "d");
    RECORDED(.name = "e");
    ASSERT_OK(weft_system_remove(schedule, "b"));
    ASSERT_OK(
        weft_system_replace(schedule, &(weft_system_desc){.name = "d",
                                                          .run = record_context,
                                                          .context = "D",
                                                          .terms = {WEFT_WRITE_RESOURCE(Score)}}));
    RECORDED(.name = "b");
    ASSERT_FRAME("a c D e b");
    ASSERT_OK(weft_system_remove(schedule, "d"));
    ASSERT_OK(weft_system_remove(schedule, "a"));
    ASSERT_FRAME("c e b");
}
