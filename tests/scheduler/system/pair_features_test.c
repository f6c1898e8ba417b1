/* Pairs together with change filters, split types, fixed steps and single runs. */
#include "tests/support/pairs.h"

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

static pair_tally tally;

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
