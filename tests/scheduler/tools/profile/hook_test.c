/* Hooks, watchers, metadata and fixed steps in a profile. */
#include "tests/scheduler/tools/profile/profiling.h"

static double one_ms = 1;

static weft_hook *hook_on_health(const char *name) {
    return weft_hook_create(
        world, &(weft_hook_desc){
                   .name = name, .terms = {WEFT_READ(Health)}, .on_add = spin, .context = &one_ms});
}

static void add_setter(float step) {
    SYSTEM(.name = "set", .each = queue_sets, .terms = {WEFT_READ(Health)}, .defers = true,
           .step = step);
}

FRAME_TEST(hook_profile, shows_the_time_and_calls_of_each_name) {
    spawn_crowd(2);
    add_setter(0);
    weft_hook *first = hook_on_health("index");
    hook_on_health("index");
    hook_on_health("sound");
    START(.frames = 2);
    run_frames(2);
    weft_hook_destroy(first);
    spawn_health(1);
    const weft_profile *profile = read_profile();
    ASSERT_EQ(profile->hook_count, 2);
    ASSERT_TEXT(profile->hooks[0].name, "index");
    ASSERT_TEXT(profile->hooks[1].name, "sound");
    ASSERT_NEAR(profile->hooks[0].calls, 4);
    ASSERT_NEAR(profile->hooks[1].calls, 2);
    cr_assert_geq(profile->hooks[0].time.p50_ms, 4);
    const double *hook_ms = profile->frames[1].hook_ms;
    cr_assert_geq(hook_ms[1], 2);
    cr_assert_leq(hook_ms[0] + hook_ms[1], profile->syncs[1].time.max_ms);
}

static void spin_on_change(weft_world *watched, const weft_change *change, void *context) {
    (void)watched;
    (void)change;
    spin(&(weft_view){.context = context});
}

FRAME_TEST(hook_profile, shows_watchers) {
    spawn_crowd(3);
    cr_assert(weft_tracker_create(world, &(weft_tracker_desc){.name = "bars",
                                                              .type = WEFT_TYPE(Health),
                                                              .on_change = spin_on_change,
                                                              .context = &one_ms}));
    const weft_profile *profile = profile_frames(1);
    ASSERT_EQ(profile->hook_count, 1);
    ASSERT_TEXT(profile->hooks[0].name, "bars");
    cr_assert_geq(profile->hooks[0].time.max_ms, 3);
}

FIXTURE_TEST(hook_profile, a_hook_that_comes_later_has_no_time_before, .threads = 1) {
    spawn_crowd(1);
    add_setter(0);
    ASSERT_EQ(profile_frames(1)->hook_count, 0);
    hook_on_health("late");
    run_frames(1);
    const weft_profile *profile = read_profile();
    ASSERT_NEAR(profile->frames[0].hook_ms[0], 0);
    cr_assert_geq(profile->frames[1].hook_ms[0], 1);
    ASSERT_NEAR(profile->hooks[0].calls, 0.5);
}

FIXTURE_TEST(hook_profile, a_frame_runs_on_if_a_name_cannot_be_kept, .threads = 1) {
    spawn_crowd(1);
    add_setter(0);
    hook_on_health("early");
    profile_frames(2);
    hook_on_health("late");
    heap_fail_permanently(&heap, 0);
    run_frames(1);
    heap_recover(&heap);
    run_frames(1);
    const weft_profile *profile = read_profile();
    ASSERT_EQ(profile->frames_dropped, 1);
    ASSERT_TEXT(profile->hooks[1].name, "late");
    ASSERT_NEAR(profile->hooks[1].calls, 1.0 / 3);
}

FIXTURE_TEST(hook_profile, metadata_outlasts_its_system, .threads = 1) {
    spawn_crowd(1);
    ASSERT_OK(weft_type_set_meta(world, WEFT_TYPE(Health), &(weft_meta){.name = "Life"}));
    SYSTEM(.name = "heal", .run = idle, .meta = {.color = 5, .group = "combat", .tags = {"hot"}});
    profile_frames(1);
    ASSERT_OK(weft_system_remove(schedule, "heal"));
    const weft_profile *profile = read_profile();
    const weft_meta *meta = profile->systems[0].meta;
    ASSERT_EQ(meta->color, 5);
    ASSERT_TEXT(meta->group, "combat");
    ASSERT_TEXT(meta->tags[0], "hot");
    cr_assert_null(meta->name);
    ASSERT_TEXT(profile->archetypes[0].types, "Life, Position");
}

FRAME_TEST(hook_profile, a_frame_sums_its_steps_and_their_flushes) {
    spawn_crowd(1);
    hook_on_health("index");
    SYSTEM(.name = "first", .run = idle);
    add_setter(1);
    SYSTEM(.name = "slow", .run = spin, .context = &one_ms, .step = 1);
    START(.frames = 1);
    ASSERT_OK(weft_schedule_run(schedule, 3, NULL));
    const weft_profile *profile = weft_profile_read(schedule);
    cr_assert_null(audit_stepped_profile(profile), "%s", audit_stepped_profile(profile));
    ASSERT_TEXT(profile->syncs[1].reason, "before the steps of set");
    ASSERT_TEXT(profile->syncs[2].reason, "after each step of set");
    ASSERT_NEAR(profile->systems[1].chunks, 3);
    ASSERT_NEAR(profile->systems[1].commands_queued, 3);
    cr_assert_geq(profile->syncs[2].time.p50_ms, 3);
    cr_assert_geq(profile->frames[0].span_ms, 6);
}

FIXTURE_TEST(hook_profile, a_flush_does_not_span_the_ticks_between, .threads = 1) {
    spawn_crowd(1);
    weft_schedule_destroy(schedule);
    schedule = weft_schedule_create(world, &(weft_schedule_desc){.step = 1});
    add_setter(0);
    SYSTEM(.name = "slow", .run = spin, .context = &one_ms);
    START(.frames = 1);
    ASSERT_OK(weft_schedule_run(schedule, 3, NULL));
    const weft_profile *profile = weft_profile_read(schedule);
    cr_assert_null(audit_stepped_profile(profile), "%s", audit_stepped_profile(profile));
    cr_assert_leq(profile->syncs[1].time.p50_ms + profile->systems[1].time.p50_ms,
                  profile->frames[0].duration_ms);
}
