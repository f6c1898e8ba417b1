#include "tests/core/features/trackers/change_text.h"

#define ASSERT_POLL(tracker, expected) ASSERT_TEXT(polled(tracker), expected)

WEFT_TAG(Polled);

static const weft_change *changes;
static size_t count;

static void poll_now(weft_tracker *tracker) {
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
}

static const char *polled(weft_tracker *tracker) {
    poll_now(tracker);
    change_text[0] = '\0';
    for (size_t i = 0; i < count; i++)
        append_change(&changes[i]);
    return change_text;
}

WORLD_TEST(tracker, it_reports_added_changed_and_removed_values_once_in_the_order_of_ids) {
    spawn_crowd(4);
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Health));
    ASSERT_POLL(tracker, "1:>0 2:>1 3:>2 4:>3 ");
    ASSERT_POLL(tracker, "");
    spawn_health(50);
    ASSERT_OK(weft_despawn(world, 4));
    WEFT_GET_MUT(world, 3, Health)->points = 30;
    ASSERT_OK(WEFT_REMOVE(world, 2, Health));
    ASSERT_OK(WEFT_SET(world, 1, Health, 10));
    ASSERT_POLL(tracker, "1:0>10 2:1> 3:2>30 4:3> 5:>50 ");
    ASSERT_POLL(tracker, "");
}

WORLD_TEST(tracker, a_change_that_is_undone_before_the_poll_is_not_reported) {
    spawn_crowd(4);
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Health));
    poll_now(tracker);
    ASSERT_OK(WEFT_SET(world, 1, Health, 0));
    ASSERT_OK(WEFT_SET(world, 2, Health, 9));
    ASSERT_OK(WEFT_SET(world, 2, Health, 1));
    ASSERT_OK(WEFT_REMOVE(world, 3, Health));
    ASSERT_OK(WEFT_SET(world, 3, Health, 2));
    ASSERT_OK(WEFT_ADD(world, 4, Frozen));
    ASSERT_OK(weft_despawn(world, spawn_health(5)));
    ASSERT_POLL(tracker, "");
}

WORLD_TEST(tracker, each_of_a_types_trackers_has_its_own_previous_values) {
    weft_tracker *often = TRACKER(.type = WEFT_TYPE(Health));
    weft_tracker *seldom = TRACKER(.type = WEFT_TYPE(Health));
    spawn_health(1);
    ASSERT_POLL(often, "1:>1 ");
    ASSERT_OK(WEFT_SET(world, 1, Health, 2));
    ASSERT_POLL(often, "1:1>2 ");
    weft_tracker_destroy(often);
    ASSERT_POLL(seldom, "1:>2 ");
}

WORLD_TEST(tracker, padding_and_what_follows_a_string_are_ignored) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Ship, .fuel = 1, .name = "ab"));
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Ship));
    poll_now(tracker);
    Ship *ship = WEFT_GET_MUT(world, entity, Ship);
    ship->name[4] = 'x';
    memset((char *)&ship->plates[1] + sizeof(Plate) - 1, 0x55, 1);
    ASSERT_POLL(tracker, "");
    WEFT_GET_MUT(world, entity, Ship)->name[2] = 'c';
    ASSERT_POLL(tracker, "1:1>1 ");
}

static void check_tracked_fields(const weft_type *type) {
    Ship ship = {.fuel = 1};
    const weft_entity entity = weft_spawn(world, &(weft_value){type, &ship}, 1);
    weft_tracker *tracker = TRACKER(.type = type, .fields = {"name", [31] = "plates[1].armour"});
    ASSERT_POLL(tracker, "1:>1 ");
    ship.fuel = 2;
    ship.plates[0].armour = 7;
    ASSERT_OK(weft_set(world, entity, type, &ship));
    ASSERT_POLL(tracker, "");
    ship.fuel = 3;
    ship.plates[1].armour = 8;
    ASSERT_OK(weft_set(world, entity, type, &ship));
    ASSERT_POLL(tracker, "1:2>3 ");
    ASSERT_EQ(changes->fields, 1U << 31);
    ASSERT_EQ(((const Ship *)changes->after)->plates[1].armour, 8);
    ship.name[0] = 'a';
    ship.plates[1].armour = 9;
    ASSERT_OK(weft_set(world, entity, type, &ship));
    ASSERT_POLL(tracker, "1:3>3 ");
    ASSERT_EQ(changes->fields, 1U << 31 | 1);
    *(int32_t *)weft_get_field_mut(world, entity, type, offsetof(Ship, fuel)) = 4;
    ASSERT_POLL(tracker, "");
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_POLL(tracker, "1:4> ");
}

WORLD_TEST(tracker, only_tracked_fields_count) {
    check_tracked_fields(WEFT_TYPE(Ship));
}

WORLD_TEST(tracker, a_split_type_gives_whole_values) {
    check_tracked_fields(WEFT_TYPE(SplitShip));
}

WORLD_TEST(tracker, a_tag_is_added_and_removed_with_no_values) {
    spawn_crowd(2);
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Frozen));
    ASSERT_OK(WEFT_ADD(world, 1, Frozen));
    poll_now(tracker);
    ASSERT_OK(WEFT_ADD(world, 1, Burning));
    ASSERT_OK(WEFT_ADD(world, 2, Frozen));
    poll_now(tracker);
    cr_assert(count == 1 && changes->entity == 2 && changes->kind == WEFT_CHANGE_ADDED);
    cr_assert_null(changes->after);
    ASSERT_OK(WEFT_REMOVE(world, 1, Frozen));
    poll_now(tracker);
    cr_assert(count == 1 && changes->entity == 1 && changes->kind == WEFT_CHANGE_REMOVED);
    cr_assert_null(changes->before);
}

WORLD_TEST(tracker, values_are_aligned_as_their_type_asks) {
    const weft_type wide = {.name = "Wide", .size = 512, .align = 256, .plain_bytes = true};
    weft_tracker *tracker = TRACKER(.type = &wide);
    const weft_entity entity = weft_spawn(world, &(weft_value){&wide, NULL}, 1);
    poll_now(tracker);
    ((char *)weft_get_mut(world, entity, &wide))[511] = 1;
    poll_now(tracker);
    ASSERT_EQ(count, 1);
    cr_assert(is_aligned(changes->before, 256) && is_aligned(changes->after, 256));
    cr_assert(is_zeroed(changes->before, 512) && ((const char *)changes->after)[511] == 1);
}

WORLD_TEST(tracker, owning_values_are_copied_and_outlast_the_originals) {
    const Owned original = owned_new(1);
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE_FROM(Owned, &original));
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Owned));
    poll_now(tracker);
    const Owned copy = *(const Owned *)changes->after;
    cr_assert(copy.identity != original.identity && copy.payload == 1);
    ASSERT_OK(weft_set(world, entity, WEFT_TYPE(Owned), NEW_OWNED(2).data));
    poll_now(tracker);
    ASSERT_EQ(((const Owned *)changes->before)->identity, copy.identity);
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_EQ(times_destroyed(*(const Owned *)changes->after), 0);
    ASSERT_OK(weft_world_trim(world));
    ASSERT_EQ(times_destroyed(copy), 0);
    WEFT_SPAWN(world, NEW_OWNED(3));
    poll_now(tracker);
    ASSERT_EQ(times_destroyed(copy), 1);
    ASSERT_EQ(count, 2);
    ASSERT_EQ(((const Owned *)changes->before)->payload, 2);
}

WORLD_TEST(tracker, a_copy_that_fails_loses_no_change) {
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Owned));
    WEFT_SPAWN(world, NEW_OWNED(1));
    poll_now(tracker);
    ASSERT_OK(weft_despawn(world, 1));
    WEFT_SPAWN(world, NEW_OWNED(2));
    const weft_entity stubborn = WEFT_SPAWN(world, NEW_OWNED(UNCOPYABLE));
    ASSERT_FAILS(weft_tracker_poll(tracker, &changes, &count), WEFT_ERR_NO_MEMORY,
                 "weft_tracker_poll", "Owned", ".copy");
    ASSERT_EQ(count, 0);
    WEFT_GET_MUT(world, stubborn, Owned)->payload = 3;
    poll_now(tracker);
    ASSERT_EQ(count, 3);
}

WORLD_TEST(tracker, a_reused_id_is_removed_and_then_added) {
    spawn_health(1);
    spawn_health(2);
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Health));
    poll_now(tracker);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING));
    spawn_health(1);
    ASSERT_POLL(tracker, "1:1> 1:>1 2:2> ");
    ASSERT_POLL(tracker, "");
}

static void edit_entity_five(weft_view *view) {
    if (view->entities[0] == 1)
        WEFT_COLUMN_MUT(view, Health)[4].points++;
    else
        weft_unchanged(view, WEFT_TYPE(Health));
}

/* A write with `const` cast away gets no stamp, so a poll sees it only where it looks anyway. */
FRAME_TEST(tracker, untouched_blocks_are_skipped) {
    for (int i = 0; i < 4000; i++)
        spawn_health(0);
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Health));
    poll_now(tracker);
    ((Health *)WEFT_GET(world, 128, Health))->points = 7;
    ((Health *)WEFT_GET(world, 129, Health))->points = 7;
    ASSERT_POLL(tracker, "");
    SYSTEM(.name = "edit", .each = edit_entity_five, .terms = {WEFT_WRITE(Health)});
    ASSERT_OK(run_frame());
    ASSERT_POLL(tracker, "5:0>1 128:0>7 ");
}

static void poll_and_then_write(weft_view *view) {
    poll_now(view->context);
    WEFT_COLUMN_MUT(view, Health)[0].points += 1000;
}

WORLD_TEST(tracker, a_poll_inside_a_loop_misses_none_of_its_later_writes) {
    spawn_crowd(200);
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Health));
    ASSERT_OK(EACH(poll_and_then_write, tracker, WEFT_WRITE(Health)));
    ASSERT_EQ(count, 1);
    ASSERT_POLL(tracker, "129:128>1128 ");
}

static void poll_between_writes(weft_view *view) {
    WEFT_LOOKUP_MUT(view, 1, Health)->points++;
    polled(view->context);
    WEFT_LOOKUP_MUT(view, 200, Health)->points++;
}

FRAME_TEST(tracker, an_exclusive_system_polls_between_its_own_writes) {
    spawn_crowd(200);
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Health));
    poll_now(tracker);
    SYSTEM(.name = "poll", .run = poll_between_writes, .context = tracker, .exclusive = true);
    ASSERT_OK(run_frame());
    ASSERT_TEXT(change_text, "1:0>1 ");
    ASSERT_POLL(tracker, "200:199>200 ");
}

static void heal_in_hook(weft_view *view) {
    WEFT_COLUMN_MUT(view, Health)->points += 100;
}

static void heal_partner(weft_view *view) {
    if (view->partner->entities[0] == 1) WEFT_COLUMN_MUT(view->partner, Health)->points++;
}

static void heal_by_lookup(weft_view *view) {
    WEFT_LOOKUP_MUT(view, 6, Health)->points++;
}

FRAME_TEST(tracker, every_way_to_write_is_seen) {
    spawn_crowd(300);
    WEFT_SPAWN(world, WEFT_DEFAULT(Burning));
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Health));
    weft_query *healths = QUERY(WEFT_WRITE(Health));
    poll_now(tracker);
    ASSERT_OK(weft_query_each_on(healths, pool, 16, heal_one, &(weft_entity){200}));
    ASSERT_POLL(tracker, "200:199>200 ");
    WEFT_FOR(view, healths, .grain = 1) {
        if (view->entities[0] < 3) continue;
        WEFT_COLUMN_MUT(view, Health)->points++;
        break;
    }
    ASSERT_POLL(tracker, "3:2>3 ");
    ASSERT_OK(weft_set_many(world, 4, &WEFT_VALUE(Health, 40), 1));
    ASSERT_POLL(tracker, "4:3>40 ");
    SYSTEM(.name = "afar", .run = heal_by_lookup, .terms = {WEFT_WRITE_OTHERS(Health)});
    ASSERT_OK(run_frame());
    ASSERT_POLL(tracker, "6:5>6 ");
    ASSERT_OK(weft_system_remove(schedule, "afar"));
    SYSTEM(.name = "pairs", .each = heal_partner, .terms = {WEFT_WITH(Burning)},
           .pairs = {.with = healths});
    ASSERT_OK(run_frame());
    ASSERT_POLL(tracker, "1:0>1 ");
    weft_hook_create(world, &(weft_hook_desc){.name = "heal",
                                              .terms = {WEFT_WRITE(Health), WEFT_READ(Position)},
                                              .on_add = heal_in_hook});
    ASSERT_OK(WEFT_SET(world, 5, Position, 0, 0));
    ASSERT_POLL(tracker, "5:4>104 ");
}

static void poll_in_hook(weft_view *view) {
    polled(view->context);
}

WORLD_TEST(tracker, a_hook_may_poll_in_the_middle_of_a_flush) {
    spawn_crowd(2);
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Health));
    weft_hook *hook = weft_hook_create(
        world, &(weft_hook_desc){.name = "poll", .on_remove = poll_in_hook, .context = tracker});
    ASSERT_OK(weft_defer_despawn(commands, 1));
    ASSERT_OK(WEFT_DEFER_SET(commands, 2, Health, 9));
    ASSERT_OK(weft_flush(world));
    ASSERT_TEXT(change_text, "1:>0 2:>1 ");
    ASSERT_POLL(tracker, "1:0> 2:1>9 ");
    weft_hook_destroy(hook);
}

static void poll_in_system(weft_view *view) {
    weft_tracker_poll(view->context, &changes, &count);
}

static const char *changes_of_frame(void) {
    change_text[0] = '\0';
    for (size_t i = 0; i < count; i++)
        append_change(&changes[i]);
    return change_text;
}

FRAME_TEST(tracker, a_system_sees_the_writes_before_it_in_the_serial_frame) {
    spawn_crowd(1000);
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Health), .guard = WEFT_TYPE(Polled));
    poll_now(tracker);
    weft_entity targets[] = {900, 10};
    SYSTEM(.name = "early", .each = heal_one, .context = &targets[0], .grain = 16,
           .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "poll", .run = poll_in_system, .context = tracker,
           .terms = {WEFT_READ_OTHERS(Health), WEFT_WRITE_RESOURCE(Polled)});
    SYSTEM(.name = "late", .each = heal_one, .context = &targets[1], .grain = 16,
           .terms = {WEFT_WRITE(Health)});
    ASSERT_OK(run_frame());
    ASSERT_TEXT(changes_of_frame(), "900:899>900 ");
    ASSERT_OK(weft_system_enable(schedule, "early", false));
    spawn_health(7);
    ASSERT_OK(run_frame());
    ASSERT_TEXT(changes_of_frame(), "10:9>10 1001:>7 ");
}

static void poll_for_nothing(weft_view *view) {
    weft_tracker_poll(view->context, &(const weft_change *){NULL}, &(size_t){0});
}

FRAME_TEST(tracker, an_undeclared_poll_from_a_system_is_refused) {
    spawn_health(1);
    weft_tracker *bare = TRACKER(.type = WEFT_TYPE(Health));
    weft_tracker *guarded = TRACKER(.type = WEFT_TYPE(Health), .guard = WEFT_TYPE(Polled));
    SYSTEM(.name = "a", .run = poll_for_nothing, .context = bare,
           .terms = {WEFT_READ_OTHERS(Health)});
    SYSTEM(.name = "b", .run = poll_for_nothing, .context = guarded,
           .terms = {WEFT_READ_OTHERS(Health), WEFT_READ_RESOURCE(Polled)});
    SYSTEM(.name = "c", .run = poll_for_nothing, .context = guarded,
           .terms = {WEFT_WRITE_RESOURCE(Polled)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "\"a\"", "weft_tracker_poll", ".guard");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "\"b\"", "WEFT_WRITE_RESOURCE(Polled)");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "\"c\"", "WEFT_READ_OTHERS(Health)");
    ASSERT_POLL(bare, "1:>1 ");
    ASSERT_POLL(guarded, "1:>1 ");
}

static bool polling_copy(void *to, const void *from, void *context) {
    weft_tracker_poll(*(weft_tracker **)context, &(const weft_change *){NULL}, &(size_t){0});
    return memcpy(to, from, sizeof(int32_t));
}

FRAME_TEST(tracker, a_types_callback_may_not_poll) {
    static weft_tracker *tracker;
    const weft_type nosy = {
        .name = "Nosy", .size = 4, .copy = polling_copy, .context = &tracker, .plain_bytes = true};
    tracker = TRACKER(.type = &nosy, .guard = WEFT_TYPE(Polled));
    weft_spawn(world, &(weft_value){&nosy, NULL}, 1);
    ASSERT_EQ(weft_tracker_poll(tracker, &changes, &count), WEFT_OK);
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_tracker_poll", "type's callback");
    weft_spawn(world, &(weft_value){&nosy, NULL}, 1);
    SYSTEM(.name = "poll", .run = poll_in_system, .context = tracker,
           .terms = {{.type = &nosy, .access = WEFT_ACCESS_READ_OTHERS},
                     WEFT_WRITE_RESOURCE(Polled)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "\"poll\"", "type's callback");
    ASSERT_TEXT(changes_of_frame(), "2:>0 ");
}

WORLD_TEST(tracker, a_trim_frees_the_memory_of_a_spike) {
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Health));
    spawn_crowd(3000);
    poll_now(tracker);
    for (weft_entity entity = 2; entity <= 3000; entity++)
        ASSERT_OK(weft_despawn(world, entity));
    poll_now(tracker);
    ASSERT_OK(weft_world_trim(world));
    ASSERT_OK(WEFT_SET(world, 1, Health, 5));
    ASSERT_POLL(tracker, "1:0>5 ");
    const size_t bytes = heap.bytes;
    weft_tracker_destroy(tracker);
    cr_assert_lt(bytes - heap.bytes, 4000);
}

WORLD_TEST(tracker, misuse_is_refused) {
    spawn_crowd(1);
    const weft_type sole = {.name = "Sole", .size = sizeof(Owned), .destroy = owned_destroy};
    ASSERT_REFUSED(weft_tracker_create(world, NULL), WEFT_ERR_INVALID, "weft_tracker_create",
                   "NULL");
    ASSERT_REFUSED(TRACKER(.type = CLASHING_POSITION), WEFT_ERR_INVALID, "Position");
    ASSERT_REFUSED(TRACKER(.type = WEFT_TYPE(Ship), .guard = CLASHING_POSITION), WEFT_ERR_INVALID,
                   "Position");
    ASSERT_REFUSED(TRACKER(.type = &sole), WEFT_ERR_INVALID, "Sole", ".copy");
    ASSERT_REFUSED(TRACKER(.name = "", .type = WEFT_TYPE(Ship)), WEFT_ERR_INVALID, "no name");
    ASSERT_REFUSED(TRACKER(.type = WEFT_TYPE(Ship), .fields = {"fuel", "plates[2]"}),
                   WEFT_ERR_INVALID, "Ship", "plates[2]");
    ASSERT_REFUSED(
        TRACKER(.type = WEFT_TYPE(Ship), .on_change = record, .guard = WEFT_TYPE(Polled)),
        WEFT_ERR_INVALID, "watcher", ".guard");

    weft_tracker *watcher = TRACKER(.name = "eye", .type = WEFT_TYPE(Ship), .on_change = record);
    ASSERT_FAILS(weft_tracker_poll(watcher, &changes, &count), WEFT_ERR_INVALID, "\"eye\"",
                 "weft_flush");
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Health));
    ASSERT_FAILS(weft_tracker_poll(tracker, NULL, &count), WEFT_ERR_INVALID, "changes is NULL");
    ASSERT_FAILS(weft_tracker_poll(tracker, &changes, NULL), WEFT_ERR_INVALID, "count is NULL");
    ASSERT_POLL(tracker, "1:>0 ");
}

WORLD_TEST(tracker, a_type_that_turns_out_to_have_no_copy_is_refused_at_the_poll) {
    weft_tracker *tracker = TRACKER(.type = WEFT_TYPE(Score));
    weft_type owning = *WEFT_TYPE(Score);
    owning.destroy = owned_destroy;
    weft_spawn(world, &(weft_value){&owning, NULL}, 1);
    ASSERT_FAILS(weft_tracker_poll(tracker, &changes, &count), WEFT_ERR_INVALID, "Score", ".copy");
}

static void pass_null(void) {
    weft_tracker_destroy(NULL);
    cr_assert_null(weft_tracker_create(NULL, NULL));
    ASSERT_EQ(weft_tracker_poll(NULL, &changes, &count), WEFT_ERR_INVALID);
}

Test(tracker, a_null_handle_is_reported_on_stderr) {
    ASSERT_MENTIONS(stderr_of(pass_null), "_create: the world is NULL",
                    "_poll: the tracker is NULL");
}
