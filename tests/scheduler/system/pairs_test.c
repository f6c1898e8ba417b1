/* Systems that visit pairs of entities. */
#include "scheduler/system/pairs.h"
#include "stress/model/audit.h"
#include "tests/support/pairs.h"
#include "tests/support/rendezvous.h"

static pair_tally tally;

static void run_frames(int count) {
    for (int frame = 0; frame < count; frame++)
        ASSERT_OK(run_frame());
}

/* The script gives the same world on the fixture's threads as on one. */
static void assert_as_on_one_thread(void (*script)(void)) {
    script();
    const uint64_t hash = weft_world_hash(world);
    fixture_reopen((fixture_desc){.threads = 1, .checked = true});
    script();
    ASSERT_EQ(hash, weft_world_hash(world));
}

FRAME_TEST(pair_system, each_unordered_pair_comes_once_as_the_rows_change) {
    SYSTEM(.name = "meet", .each = tally_pairs, .terms = {WEFT_WRITE(Health)}, .context = &tally,
           .pairs = {.self = true});
    static const size_t sizes[] = {0, 1, 2, 40, 41, 150, MOST_PAIRED};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        spawn_mixture(sizes[i] - weft_entity_count(world));
        tally = (pair_tally){0};
        run_frames(1);
        assert_each_unordered_pair(&tally, sizes[i]);
    }
    for (weft_entity entity = 31; entity <= MOST_PAIRED; entity++)
        weft_despawn(world, entity);
    ASSERT_OK(weft_world_trim(world));
    tally = (pair_tally){0};
    run_frames(1);
    assert_each_unordered_pair(&tally, 30);
}

FRAME_TEST(pair_system, queries_that_overlap_give_each_ordered_pair_once) {
    spawn_mixture(MOST_PAIRED);
    weft_query *burning = QUERY(WEFT_WITH(Burning));
    SYSTEM(.name = "meet", .each = tally_pairs, .terms = {WEFT_WITH(Frozen)}, .context = &tally,
           .pairs = {.with = burning});
    weft_query_destroy(burning);
    run_frames(1);
    assert_frozen_met_burning(&tally, MOST_PAIRED);
}

static void tally_small_chunks(weft_view *view) {
    if (view->count <= 3 && view->partner->count <= 3) tally_pairs(view);
}

FRAME_TEST(pair_system, a_grain_limits_both_sides) {
    spawn_crowd(MOST_PAIRED);
    SYSTEM(.name = "meet", .each = tally_small_chunks, .terms = {WEFT_WRITE(Health)},
           .context = &tally, .pairs = {.self = true}, .grain = 3);
    run_frames(1);
    assert_each_unordered_pair(&tally, MOST_PAIRED);
}

static weft_query *placed_with(weft_term tag) {
    return QUERY(WEFT_WRITE(Position), tag);
}

FRAME_TEST(pair_system, writes_to_both_sides_are_those_of_the_loop_on_the_caller) {
    spawn_mixture(300);
    SYSTEM(.name = "within", .each = mix_both, .terms = {WEFT_WRITE(Position)},
           .pairs = {.self = true});
    SYSTEM(.name = "across", .each = mix_both, .terms = {WEFT_WRITE(Position), WEFT_WITH(Frozen)},
           .pairs = {.with = placed_with(WEFT_WITH(Burning))});
    cr_assert_null(weft_system_find(schedule, "across")->serial_reason);
    run_frames(6);
    const uint64_t hash = weft_world_hash(world);

    fixture_reopen((fixture_desc){0});
    spawn_mixture(300);
    for (int frame = 0; frame < 6; frame++) {
        ASSERT_OK(weft_query_each_pair(QUERY(WEFT_WRITE(Position)), NULL, SELF, mix_both, NULL));
        ASSERT_OK(weft_query_each_pair(placed_with(WEFT_WITH(Frozen)), NULL,
                                       WITH(placed_with(WEFT_WITH(Burning))), mix_both, NULL));
    }
    ASSERT_EQ(hash, weft_world_hash(world));
}

/* Notes where each row last came, and counts those that come in two tiles of one round. */
typedef struct round_check {
    unsigned round;
    size_t tile;
    struct {
        unsigned round;
        size_t tile;
    } latest[MOST_PAIRED + 1];
    size_t shared;
} round_check;

static void note_rows(round_check *check, const wf_rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        const weft_entity id = rows->ids[i];
        check->shared +=
            check->latest[id].round == check->round && check->latest[id].tile != check->tile;
        check->latest[id].round = check->round;
        check->latest[id].tile = check->tile;
    }
}

static void note_both(void *context, const wf_rows *own, const wf_rows *partner) {
    note_rows(context, own);
    note_rows(context, partner);
}

WORLD_TEST(pair_system, no_two_tiles_of_a_round_share_a_row) {
    spawn_mixture(MOST_PAIRED);
    wf_pair_system pairs = {0};
    wf_pairing_init(&pairs.pairing, QUERY(WEFT_WITH(Frozen)), WITH(QUERY(WEFT_WITH(Burning))), 8);
    wf_pair_system_refresh(&pairs);
    round_check check = {0};
    wf_pair_tile tile;
    for (wf_tile_walk walk = {0}; wf_next_pair_tile(&pairs.pairing, &walk, &tile); check.tile++) {
        check.round = walk.round + 1;
        wf_pair_tile_visit(&pairs.pairing, tile, note_both, &check);
    }
    ASSERT_EQ(check.shared, 0);
    cr_assert_gt(check.tile, (size_t)5 * check.round, "the rounds are too narrow to share out");
}

static rendezvous overlap;

/* The first call holds its tile up, so the second can come only from another thread's. */
static void meet_another_tile(weft_view *view) {
    (void)view;
    rendezvous_meet(&overlap, 2);
}

FIXTURE_TEST(pair_system, tiles_that_write_both_sides_run_at_once, .threads = 2) {
    spawn_crowd(128);
    SYSTEM(.name = "meet", .each = meet_another_tile, .terms = {WEFT_WRITE(Health)},
           .pairs = {.self = true});
    run_frames(1);
    cr_assert(!overlap.missed && overlap.arrived > 2);
}

FIXTURE_TEST(pair_system, a_side_that_is_only_read_orders_nothing, .threads = 2) {
    spawn_crowd(64);
    WEFT_SPAWN(world, WEFT_DEFAULT(Target));
    SYSTEM(.name = "meet", .each = meet_another_tile, .terms = {WEFT_WRITE(Health)},
           .pairs = {.with = QUERY(WEFT_READ(Target))});
    run_frames(1);
    cr_assert(rendezvous_met(&overlap, 2));
}

static void heal_by_position(weft_view *view) {
    const Position *position = WEFT_COLUMN(view, Position);
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points = (health[i].points * 7 + position[i].x) % 9973;
}

static void push_partners(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    Position *position = WEFT_COLUMN_MUT(view->partner, Position);
    for (size_t i = 0; i < view->count; i++)
        for (size_t k = 0; k < view->partner->count; k++)
            position[k].x = (position[k].x * 3 + health[i].points) % 9973;
}

static void pairs_between_others(void) {
    spawn_mixture(300);
    SYSTEM(.name = "before", .each = heal_by_position,
           .terms = {WEFT_READ(Position), WEFT_WRITE(Health)});
    SYSTEM(.name = "push", .each = push_partners, .terms = {WEFT_READ(Health), WEFT_WITH(Target)},
           .pairs = {.with = QUERY(WEFT_WRITE(Position))});
    SYSTEM(.name = "after", .each = heal_by_position,
           .terms = {WEFT_READ(Position), WEFT_WRITE(Health)});
    run_frames(8);
    ASSERT_OK(weft_system_enable(schedule, "push", false));
    run_frames(2);
}

FRAME_TEST(pair_system, the_access_of_both_sides_orders_other_systems) {
    assert_as_on_one_thread(pairs_between_others);
}

static void spawn_for_pair(weft_view *view) {
    const weft_entity first = view->entities[0];
    const weft_entity second = view->partner->entities[0];
    if ((first + second) % 5) return;
    const weft_entity child = WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Target, first));
    WEFT_DEFER_SET(view->partner->commands, second, Target, child);
    WEFT_COLUMN_MUT(view, Health)->points++;
}

static void add_health(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        *(int64_t *)view->context += WEFT_COLUMN(view, Health)[i].points;
}

static void spawning(void) {
    for (int i = 0; i < 150; i++)
        spawn_health(0);
    SYSTEM(.name = "breed", .each = spawn_for_pair, .terms = {WEFT_WRITE(Health)}, .defers = true,
           .pairs = {.self = true});
    run_frames(6);
    int64_t children = 0;
    ASSERT_OK(EACH(add_health, &children, WEFT_READ(Health)));
    cr_assert_gt(children, 0);
    ASSERT_EQ(weft_entity_count(world), 150 + children);
    ASSERT_EQ(weft_system_find(schedule, "breed")->commands_queued, 2 * children);
}

FRAME_TEST(pair_system, commands_and_ids_are_the_same_on_any_threads) {
    assert_as_on_one_thread(spawning);
}

static void mix_score(weft_view *view) {
    Score *total = WEFT_RESOURCE_MUT(view->partner, Score);
    total->total = (total->total * 31 + (int64_t)view->partner->entities[0]) % 1000003;
}

static void scoring(void) {
    spawn_mixture(150);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    SYSTEM(.name = "score", .each = mix_score, .terms = {WEFT_READ(Health)},
           .pairs = {.with = QUERY(WEFT_READ(Health), WEFT_WRITE_RESOURCE(Score))});
    ASSERT_TEXT(weft_system_find(schedule, "score")->serial_reason, "writes the resource Score");
    run_frames(4);
}

FRAME_TEST(pair_system, a_pair_system_that_would_race_with_itself_is_serial) {
    assert_as_on_one_thread(scoring);
    SYSTEM(.name = "peek", .each = idle, .terms = {WEFT_READ_OTHERS(Health)},
           .pairs = {.with = QUERY(WEFT_WRITE(Health))});
    ASSERT_MENTIONS(weft_system_find(schedule, "peek")->serial_reason, "reads Health of other");
}

static pthread_t caller;

static void tally_on_caller(weft_view *view) {
    if (pthread_equal(pthread_self(), caller)) tally_pairs(view);
}

FRAME_TEST(pair_system, main_thread_keeps_every_tile_on_the_caller) {
    caller = pthread_self();
    spawn_mixture(MOST_PAIRED);
    SYSTEM(.name = "meet", .each = tally_on_caller, .terms = {WEFT_READ(Health)}, .context = &tally,
           .main_thread = true, .pairs = {.self = true});
    run_frames(1);
    assert_each_unordered_pair(&tally, MOST_PAIRED);
}

static void write_undeclared(weft_view *view) {
    WEFT_COLUMN_MUT(view->partner, Health)->points = -1;
    WEFT_LOOKUP_MUT(view, 1, Position)->x = -1;
}

FRAME_TEST(pair_system, undeclared_access_is_reported_once_and_in_order) {
    spawn_crowd(100);
    const uint64_t hash = weft_world_hash(world);
    SYSTEM(.name = "greedy", .each = write_undeclared,
           .terms = {WEFT_READ(Health), WEFT_WRITE(Position)}, .pairs = {.self = true});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "greedy", "WEFT_WRITE(Health)");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "greedy", "WEFT_WRITE_OTHERS(Position)");
    ASSERT_EQ(weft_world_hash(world), hash);
}

static void note_partner(weft_view *view) {
    if (view->partner) tally.total++;
}

FRAME_TEST(pair_system, other_systems_have_no_partner) {
    spawn_crowd(100);
    SYSTEM(.name = "meet", .each = idle, .terms = {WEFT_WRITE(Health)}, .pairs = {.self = true});
    SYSTEM(.name = "alone", .each = note_partner, .terms = {WEFT_READ(Health)});
    run_frames(2);
    ASSERT_EQ(tally.total, 0);
}

static void loop_over_pairs(weft_view *view) {
    weft_query **queries = view->context;
    weft_query_each_pair(queries[0], view, WITH(queries[1]), tally_pairs, &tally);
}

FRAME_TEST(pair_system, a_system_loops_over_the_pairs_of_queries_that_it_lists) {
    spawn_mixture(100);
    weft_query *queries[] = {QUERY(WEFT_WITH(Frozen)), QUERY(WEFT_WITH(Burning))};
    SYSTEM(.name = "both", .run = loop_over_pairs, .queries = {queries[0], queries[1]},
           .context = queries);
    SYSTEM(.name = "half", .run = loop_over_pairs, .queries = {queries[0]}, .context = queries);
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "half", "weft_query_each_pair", ".queries");
    assert_frozen_met_burning(&tally, 100);
}

FRAME_TEST(pair_system, a_steady_frame_allocates_nothing) {
    spawn_mixture(100);
    SYSTEM(.name = "stir", .each = mix_both, .terms = {WEFT_WRITE(Position)},
           .pairs = {.self = true});
    run_frames(1);
    const size_t calls = heap.calls;
    run_frames(10);
    ASSERT_EQ(heap.calls, calls);
}

FRAME_TEST(pair_system, the_profiler_has_a_task_for_each_tile_and_an_edge_to_what_follows) {
    spawn_crowd(256);
    SYSTEM(.name = "stir", .each = mix_both, .terms = {WEFT_WRITE(Position)},
           .pairs = {.self = true});
    SYSTEM(.name = "read", .each = idle, .terms = {WEFT_READ(Position)});
    ASSERT_OK(weft_profile_start(schedule, NULL));
    run_frames(3);
    const weft_profile *profile = weft_profile_read(schedule);
    cr_assert_null(audit_profile(profile), "%s", audit_profile(profile));
    cr_assert(profile->systems[0].has_rows);
    ASSERT_EQ(profile->systems[0].chunks, 8 * 9 / 2);
    cr_assert_lt(profile->span_ms, profile->work_ms);
    ASSERT_EQ(profile->edge_count, 1);
    cr_assert_not(profile->edges[0].per_block);
}

FIXTURE_TEST(pair_system, an_invalid_pairing_is_refused, .threads = 1) {
    weft_query *query = QUERY(WEFT_READ(Health));
    ASSERT_FAILS(TRY_SYSTEM(.name = "bad", .run = idle, .pairs = {.self = true}), WEFT_ERR_INVALID,
                 "bad", ".pairs needs .each");
    ASSERT_FAILS(TRY_SYSTEM(.name = "bad", .each = idle, .pairs = {true, query}), WEFT_ERR_INVALID,
                 "bad", "both .self and .with");
    weft_world *other = another_world();
    weft_query *foreign = weft_query_create(other, &(weft_query_desc){{WEFT_WRITE(Health)}});
    ASSERT_FAILS(TRY_SYSTEM(.name = "bad", .each = idle, .pairs = {.with = foreign}),
                 WEFT_ERR_INVALID, "bad", "another world");
    weft_world_destroy(other);
    cr_assert_null(weft_system_find(schedule, "bad"));
}

static weft_schedule *set_up(weft_world *made, weft_pool *threads, void *context) {
    for (int32_t i = 0; i < 100; i++)
        WEFT_SPAWN(made, WEFT_VALUE(Position, i, 0));
    weft_schedule *update = weft_schedule_create(made, &(weft_schedule_desc){.pool = threads});
    weft_system_add(update, &(weft_system_desc){.name = "stir",
                                                .each = *(weft_view_fn **)context,
                                                .terms = {WEFT_WRITE(Position)},
                                                .pairs = {.self = true}});
    return update;
}

static void leak_state_to_partner(weft_view *view) {
    static _Atomic int32_t calls;
    WEFT_COLUMN_MUT(view->partner, Position)->y = calls++;
}

WORLD_TEST(pair_system, the_divergence_finder_sees_what_is_written_to_a_partner) {
    weft_view_fn *each = mix_both;
    const weft_verify_desc desc = {.setup = set_up,
                                   .context = (void *)&each,
                                   .frames = 2,
                                   .attempts = 3,
                                   .world = {.on_error = record_error, .error_context = &errors}};
    weft_divergence found;
    ASSERT_OK(weft_verify(&desc, &found));
    each = leak_state_to_partner;
    ASSERT_FAILS(weft_verify(&desc, &found), WEFT_ERR_DIVERGED, "stir", "Position");
    ASSERT_EQ(found.entity, 2);
}

/* Pairs together with change filters, split types, fixed steps and single runs. */

static void count_rows(weft_view *view) {
    *(_Atomic size_t *)view->context += view->count;
}

static size_t count_changed_rows(weft_query *query) {
    _Atomic size_t rows = 0;
    ASSERT_OK(weft_query_each(query, count_rows, (void *)&rows));
    return rows;
}

static void leave_partner_unchanged(weft_view *view) {
    weft_unchanged(view->partner, WEFT_TYPE(Health));
}

/* Forty that are Frozen, and one that is not. */
static void spawn_two_sides(void) {
    for (int i = 0; i < 40; i++)
        WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Frozen));
    spawn_health(0);
}

FRAME_TEST(pair_features, each_side_counts_as_changed_unless_it_says_otherwise) {
    spawn_two_sides();
    weft_query *changed = QUERY(WEFT_CHANGED(Health));
    weft_query *thawed = QUERY(WEFT_WRITE(Health), WEFT_WITHOUT(Frozen));
    weft_query *frozen = QUERY(WEFT_WRITE(Health), WEFT_WITH(Frozen));
    weft_view_fn *const callbacks[] = {idle, leave_partner_unchanged};
    const size_t expected[] = {41, 1};
    ASSERT_EQ(count_changed_rows(changed), 41);
    for (size_t i = 0; i < LENGTH(callbacks); i++) {
        ASSERT_OK(weft_query_each_pair(thawed, NULL, WITH(frozen), callbacks[i], NULL));
        ASSERT_EQ(count_changed_rows(changed), expected[i]);
        SYSTEM(.name = "meet", .each = callbacks[i],
               .terms = {WEFT_WRITE(Health), WEFT_WITHOUT(Frozen)}, .pairs = {.with = frozen});
        ASSERT_OK(run_frame());
        ASSERT_EQ(count_changed_rows(changed), expected[i]);
        ASSERT_OK(weft_system_remove(schedule, "meet"));
    }
}

FIXTURE_TEST(pair_features, a_change_filter_is_refused_on_either_side, .threads = 1) {
    weft_query *changed = QUERY(WEFT_CHANGED(Health));
    weft_query *plain = QUERY(WEFT_READ(Health));
    ASSERT_FAILS(weft_query_each_pair(changed, NULL, SELF, idle, NULL), WEFT_ERR_INVALID,
                 "WEFT_CHANGED");
    ASSERT_FAILS(weft_query_each_pair(plain, NULL, WITH(changed), idle, NULL), WEFT_ERR_INVALID,
                 "WEFT_CHANGED");
    ASSERT_FAILS(TRY_SYSTEM(.name = "bad", .each = idle, .terms = {WEFT_CHANGED(Health)},
                            .pairs = {.self = true}),
                 WEFT_ERR_INVALID, "bad", "WEFT_CHANGED");
    ASSERT_FAILS(TRY_SYSTEM(.name = "bad", .each = idle, .pairs = {.with = changed}),
                 WEFT_ERR_INVALID, "bad", "WEFT_CHANGED");
}

typedef struct Charge {
    int32_t own;
    int64_t felt;
} Charge;

WEFT_COMPONENT(Charge, .split = true,
               .fields = WEFT_FIELDS(WEFT_FIELD(Charge, own, WEFT_KIND_I32),
                                     WEFT_FIELD(Charge, felt, WEFT_KIND_I64)));

static void feel_partner(weft_view *view) {
    const int32_t *own = weft_column_field(view->partner, WEFT_TYPE(Charge), offsetof(Charge, own));
    int64_t *felt = weft_column_field_mut(view, WEFT_TYPE(Charge), offsetof(Charge, felt));
    for (size_t i = 0; i < view->count; i++)
        for (size_t k = 0; k < view->partner->count; k++)
            felt[i] += own[k];
}

static void feel_each_other(weft_view *view) {
    feel_partner(view);
    feel_partner(view->partner);
}

static void assert_all_charges_felt(void) {
    const int32_t count = 100;
    for (int32_t i = 1; i <= count; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Charge, i, 0));
    SYSTEM(.name = "feel", .each = feel_each_other, .terms = {WEFT_WRITE(Charge)},
           .pairs = {.self = true});
    ASSERT_OK(run_frame());
    for (int32_t i = 1; i <= count; i++) {
        Charge charge;
        ASSERT_OK(weft_get_copy(world, (weft_entity)i, WEFT_TYPE(Charge), &charge));
        ASSERT_EQ(charge.felt, count * (count + 1) / 2 - i);
    }
}

FRAME_TEST(pair_features, both_sides_give_the_arrays_of_a_split_type) {
    assert_all_charges_felt();
}

FIXTURE_TEST(pair_features, a_checked_world_lets_split_arrays_be_written, .threads = 1,
             .checked = true) {
    assert_all_charges_felt();
}

static void write_const_field(weft_view *view) {
    *(int64_t *)weft_column_field(view->partner, WEFT_TYPE(Charge), offsetof(Charge, felt)) = 1;
}

FIXTURE_TEST(pair_features, a_checked_world_checks_each_array, .checked = true) {
    for (int i = 0; i < 2; i++)
        WEFT_SPAWN(world, WEFT_DEFAULT(Charge));
    ASSERT_FAILS(
        weft_query_each_pair(QUERY(WEFT_READ(Charge)), NULL, SELF, write_const_field, NULL),
        WEFT_ERR_ACCESS, "const column", "Charge");
}

FRAME_TEST(pair_features, a_fixed_step_meets_each_pair_once_in_a_tick) {
    spawn_mixture(100);
    SYSTEM(.name = "meet", .each = tally_pairs, .terms = {WEFT_WRITE(Health)}, .context = &tally,
           .pairs = {.self = true}, .step = 0.25F);
    ASSERT_OK(weft_schedule_run(schedule, 0.75F, NULL));
    ASSERT_EQ(tally.total, 3 * 100 * 99 / 2);
}

FRAME_TEST(pair_features, a_pair_system_can_be_run_once) {
    spawn_mixture(100);
    const weft_system_desc desc = {.name = "meet",
                                   .each = tally_pairs,
                                   .terms = {WEFT_WRITE(Health)},
                                   .context = &tally,
                                   .pairs = {.self = true}};
    ASSERT_OK(weft_system_run(world, pool, &desc, 0, NULL));
    assert_each_unordered_pair(&tally, 100);
}
