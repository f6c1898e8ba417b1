/* When advice is given, and in what words. The times are made up, so no machine can change them. */
#include "scheduler/run/schedule.h"
#include "scheduler/tools/profile/profiler.h"
#include "tests/scheduler/tools/profile/profiling.h"

#define ADVICE_TEST(name) FIXTURE_TEST(advice, name, .threads = 1)

enum { MOST_SYSTEMS = 40 };

static weft_system_profile systems[MOST_SYSTEMS];
static weft_sync_profile syncs[2];
static wf_flush_work flushes[2];
static weft_frame_profile frame = {.work_ms = 32, .span_ms = 10};
static weft_profile made_up = {.frames = &frame,
                               .frame_count = 1,
                               .systems = systems,
                               .system_count = MOST_SYSTEMS,
                               .syncs = syncs,
                               .sync_count = LENGTH(syncs)};

/* Returns how much advice there is. The schedule's own heap frees it. */
static size_t advise(void) {
    read_profile();
    wf_advise(&made_up, &schedule->profiler->region, &(wf_outline){0}, flushes);
    return made_up.advice_count;
}

static void assert_only(weft_advice_kind kind, size_t system, const char *text) {
    ASSERT_EQ(advise(), 1);
    ASSERT_EQ(made_up.advice[0].kind, kind);
    ASSERT_EQ(made_up.advice[0].system, system);
    ASSERT_MENTIONS(made_up.advice[0].message, text);
}

ADVICE_TEST(a_serial_system_is_named_with_its_cause_and_share) {
    systems[1] = (weft_system_profile){.name = "damage",
                                       .serial_reason = "writes Health of other entities",
                                       .has_rows = true,
                                       .critical_share = 0.41};
    assert_only(WEFT_ADVICE_SERIAL, 1,
                "`damage` is serial because it writes Health of other entities, and is 41% of the "
                "critical path: move its costly work");
    systems[1] = (weft_system_profile){.name = "sort", .critical_share = 1};
    assert_only(WEFT_ADVICE_SERIAL, 1, "it is a single .run call, and is 100%");
    systems[1].exclusive = true;
    assert_only(WEFT_ADVICE_SERIAL, 1, "`sort` is serial because it is exclusive");
}

ADVICE_TEST(a_serial_system_that_delays_little_is_left_alone) {
    static const struct {
        double share, span_ms, work_ms;
        bool advised;
    } cases[] = {{0.11, 10, 10, true}, {0.09, 10, 10, false},   {0.5, 2, 31, true},
                 {0.5, 2, 33, false},  {1, 0.021, 0.021, true}, {1, 0.019, 0.019, false}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        systems[0] = (weft_system_profile){.name = "sort", .critical_share = cases[i].share};
        frame = (weft_frame_profile){.work_ms = cases[i].work_ms, .span_ms = cases[i].span_ms};
        cr_assert_eq(advise(), cases[i].advised, "case %zu", i);
    }
}

static weft_system_profile think_profile(double call_ms) {
    return (weft_system_profile){
        .name = "think", .has_rows = true, .longest_call_ms = call_ms, .rows = 256, .chunks = 2};
}

ADVICE_TEST(a_long_chunk_gets_a_grain_that_ends_the_advice) {
    systems[0] = think_profile(3);
    assert_only(WEFT_ADVICE_GRAIN, 0, "one chunk of `think` takes 3.0 ms: set `.grain` to 8");
    systems[0] = think_profile(3.0 * 8 / 128);
    systems[0].chunks = 32;
    ASSERT_EQ(advise(), 0);
    systems[0] = think_profile(1000);
    assert_only(WEFT_ADVICE_GRAIN, 0, "takes 1000.0 ms: set `.grain` to 1");
    frame.work_ms = 1;
    systems[0] = think_profile(0.4);
    assert_only(WEFT_ADVICE_GRAIN, 0, "takes 400 microseconds: set `.grain` to 16");
    systems[0] = think_profile(0.96);
    assert_only(WEFT_ADVICE_GRAIN, 0, "takes 1.0 ms");
}

ADVICE_TEST(no_grain_is_advised_where_it_would_not_help) {
    systems[0] = think_profile(0.9); /* Less than 1/32 of the work. */
    systems[1] = think_profile(3);
    systems[1].chunks = systems[1].rows;
    systems[2] = think_profile(3);
    systems[2].serial_reason = "is declared .serial";
    ASSERT_EQ(advise(), 0);
    frame.work_ms = 1;
    systems[0] = think_profile(0.24);
    ASSERT_EQ(advise(), 0);
}

ADVICE_TEST(a_long_flush_is_attributed_to_the_system_before_it_that_queues_most) {
    systems[0] = (weft_system_profile){.name = "few", .commands_queued = 10};
    systems[1] = (weft_system_profile){.name = "many", .commands_queued = 5000};
    systems[2] = (weft_system_profile){.name = "later", .commands_queued = 9000, .stage = 1};
    syncs[0].critical_share = 0.4; /* No system queued for this one. */
    flushes[0].rows.moved = flushes[1].rows.moved = 5000;
    syncs[1].critical_share = 0.09;
    ASSERT_EQ(advise(), 0);
    syncs[1].critical_share = 0.6;
    assert_only(WEFT_ADVICE_FLUSH, 1,
                "the flush after `many`, which queues 5000 commands a frame, is 60% of the "
                "critical path");
}

ADVICE_TEST(a_long_flush_gets_the_fix_for_what_it_did_most) {
    static const struct {
        wf_flush_totals done;
        const char *text;
        uint64_t hook_calls; /* Of a microsecond each. */
    } cases[] = {
        {{.moved = 900, .spawned = 1000},
         "moves 900 entities to another archetype: keep a state",
         0},
        {{.moved = 90, .spawned = 1000}, "spawns 1000 entities: spawn like ones together", 0},
        {{.despawned = 1000, .spawned = 10}, "despawns 1000 entities: reuse", 0},
        {{.edited_in_place = 1000}, "edits 1000 entities that keep their archetype: write", 0},
        {{.links = 1000, .spawned = 1000}, "sets 1000 parents: set a parent only", 0},
        {{.dropped = 1000, .despawned = 10}, "drops 1000 commands", 0},
        {{.moved = 1000, .bytes = 4000 << 10}, "copies 4000 KiB of rows: move large components", 0},
        {{.despawned = 100, .callbacks = 100},
         "`destroy` or `init` 100 times: make those cheaper",
         0},
        {{.despawned = 50000, .callbacks = 100}, "despawns 50000 entities", 0},
        {{.spawned = 1000, .callbacks = 9}, "calls hooks or watchers 900 times: move", 900},
        {{.spawned = 1000}, "spawns 1000 entities", 1},
    };
    systems[0] = (weft_system_profile){.name = "busy", .commands_queued = 5000};
    syncs[1] = (weft_sync_profile){.time.mean_ms = 1, .critical_share = 0.6};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        flushes[1] =
            (wf_flush_work){cases[i].done, {1000 * cases[i].hook_calls, cases[i].hook_calls}};
        assert_only(WEFT_ADVICE_FLUSH, 0, cases[i].text);
    }
}

static void queue_spawns(weft_view *view) {
    for (int i = 0; i < 7; i++)
        WEFT_DEFER_SPAWN(view->commands, WEFT_DEFAULT(Target));
}

FRAME_TEST(advice, each_sync_point_counts_only_what_its_own_flushes_did) {
    spawn_crowd(3000);
    cr_assert(weft_hook_create(
        world, &(weft_hook_desc){.name = "greet", .terms = {WEFT_WITH(Target)}, .on_add = idle}));
    SYSTEM(.name = "set", .each = queue_sets, .defers = true, .terms = {WEFT_WITH(Health)});
    SYSTEM(.name = "spawn", .run = queue_spawns, .defers = true, .after = {"set"});
    run_frames(1);
    START(.frames = 2);
    run_frames(3);
    ASSERT_EQ(read_profile()->sync_count, 3);
    const wf_flush_work *sums = wf_sum_flushes(&schedule->profiler->region, schedule->profiler);
    cr_assert(sums[1].hooks.calls == 0 && sums[2].hooks.calls > 0);
    cr_assert(sums[1].rows.edited_in_place == 6000 && sums[1].rows.spawned == 0);
    cr_assert(sums[2].rows.edited_in_place == 0 && sums[2].rows.spawned == 14);
}

ADVICE_TEST(the_sixteen_most_costly_come_in_order) {
    for (size_t i = 0; i < MOST_SYSTEMS; i++)
        systems[i] = think_profile((double)(2 + i * 7 % MOST_SYSTEMS));
    ASSERT_EQ(advise(), 16);
    for (size_t i = 0; i < 16; i++)
        ASSERT_NEAR(systems[made_up.advice[i].system].longest_call_ms,
                    (double)(MOST_SYSTEMS + 1 - i));
}

/* The rest run real schedules, and ask only what no delay can change. */

static size_t count_advice(const weft_profile *profile, weft_advice_kind kind,
                           const weft_advice **last) {
    size_t count = 0;
    for (size_t i = 0; i < profile->advice_count; i++) {
        if (profile->advice[i].kind != kind) continue;
        count++;
        *last = &profile->advice[i];
    }
    return count;
}

static const weft_advice *only_advice(weft_advice_kind kind) {
    static const weft_advice none;
    const weft_advice *advice = &none;
    run_frames(1);
    ASSERT_EQ(count_advice(profile_frames(3), kind, &advice), 1);
    return advice;
}

static void assert_no_constraint_is_redundant(void) {
    const weft_advice *advice = NULL;
    const size_t count = count_advice(profile_frames(2), WEFT_ADVICE_CONSTRAINT, &advice);
    cr_assert_eq(count, 0, "%s", advice ? advice->message : "");
}

ADVICE_TEST(a_frame_that_is_one_serial_system_is_reported_as_such) {
    spawn_health(1);
    SYSTEM(.name = "damage", .each = spin, .context = &(double){0.1},
           .terms = {WEFT_WRITE_OTHERS(Health)});
    ASSERT_MENTIONS(only_advice(WEFT_ADVICE_SERIAL)->message,
                    "`damage` is serial because it writes Health of other entities, and is 100%");
}

FRAME_TEST(advice, an_after_is_called_redundant_where_each_block_could_wait_for_itself) {
    spawn_health(1);
    SYSTEM(.name = "heal", .each = idle, .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "show", .each = idle, .terms = {WEFT_READ(Health)}, .after = {"heal"});
    const weft_advice *advice = only_advice(WEFT_ADVICE_CONSTRAINT);
    ASSERT_EQ(advice->system, 1);
    ASSERT_MENTIONS(advice->message, "the `after` that puts `show` behind `heal` forces a barrier "
                                     "that the access does not need");
}

ADVICE_TEST(a_needless_before_is_attributed_to_the_system_that_declares_it) {
    SYSTEM(.name = "first", .run = idle, .before = {"second"});
    SYSTEM(.name = "second", .run = idle);
    const weft_advice *advice = only_advice(WEFT_ADVICE_CONSTRAINT);
    ASSERT_EQ(advice->system, 0);
    ASSERT_MENTIONS(advice->message, "the `before` that puts `second` behind `first`");
}

ADVICE_TEST(a_constraint_that_costs_nothing_is_not_called_redundant) {
    spawn_health(1);
    SYSTEM(.name = "heal", .each = idle, .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "aim", .each = idle, .terms = {WEFT_READ_OTHERS(Health)}, .after = {"heal"});
    SYSTEM(.name = "rowless", .each = idle, .terms = {WEFT_READ(Target)}, .after = {"aim"});
    SYSTEM(.name = "late", .run = idle, .layer = "end", .after = {"aim"});
    assert_no_constraint_is_redundant();
}

ADVICE_TEST(a_constraint_that_the_access_implies_through_a_third_system_is_not_called_redundant) {
    spawn_crowd(1);
    SYSTEM(.name = "heal", .each = idle, .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "count", .run = idle,
           .terms = {WEFT_READ_OTHERS(Health), WEFT_WRITE_RESOURCE(Score)});
    SYSTEM(.name = "show", .each = idle, .terms = {WEFT_READ_RESOURCE(Score)}, .after = {"heal"});
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    assert_no_constraint_is_redundant();
}

ADVICE_TEST(a_sync_point_is_called_redundant_only_while_no_commands_come) {
    SYSTEM(.name = "spawn", .run = idle, .defers = true);
    SYSTEM(.name = "use", .run = idle, .after = {"spawn"});
    const weft_advice *advice = only_advice(WEFT_ADVICE_CONSTRAINT);
    ASSERT_EQ(advice->system, 0);
    ASSERT_MENTIONS(advice->message, "`use` behind `spawn` forces a sync point", "drop `.defers`");
    spawn_health(1);
    ASSERT_OK(weft_system_remove(schedule, "spawn"));
    SYSTEM(.name = "spawn", .each = queue_sets, .terms = {WEFT_READ(Health)}, .defers = true);
    assert_no_constraint_is_redundant();
}

ADVICE_TEST(a_sync_point_that_another_systems_commands_need_is_not_called_redundant) {
    spawn_health(1);
    SYSTEM(.name = "quiet", .run = idle, .defers = true);
    SYSTEM(.name = "busy", .each = queue_sets, .terms = {WEFT_READ(Health)}, .defers = true);
    SYSTEM(.name = "use", .run = idle, .after = {"quiet", "busy"});
    assert_no_constraint_is_redundant();
}
