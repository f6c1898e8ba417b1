#include "tests/support/fixture.h"

enum { CROWD = 1000, GRAIN = 7 };

typedef struct Sum {
    float total;
} Sum;
WEFT_COMPONENT(Sum);

typedef struct Wide {
    _Alignas(256) int32_t least;
} Wide;
WEFT_COMPONENT(Wide);

static void add_scores(void *into, void *partial, void *context) {
    (void)context;
    ((Score *)into)->total += ((const Score *)partial)->total;
}

static const weft_reducer adding = {.merge = add_scores};
static const weft_reducer adding_anew = {.merge = add_scores, .restart = true};

static void count_rows(weft_view *view) {
    WEFT_PARTIAL(view, Score)->total += (int64_t)view->count;
}

static void count_call(weft_view *view) {
    WEFT_PARTIAL(view, Score)->total++;
}

static void copy_score(weft_view *view) {
    *(int64_t *)view->context = WEFT_RESOURCE(view, Score)->total;
}

static void populate(void) {
    spawn_crowd(CROWD);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 5));
}

#define COUNTER(reducer, ...)                               \
    SYSTEM(.each = count_rows, .grain = GRAIN, __VA_ARGS__, \
           .terms = {WEFT_READ(Health), WEFT_REDUCE(Score, reducer)})

static float share_of(int32_t points) {
    return (points % 2 ? 1e7F : 1.0F) / (float)(points + 3);
}

static void sum_shares(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++)
        WEFT_PARTIAL(view, Sum)->total += share_of(health[i].points);
}

static void add_sums(void *into, void *partial, void *context) {
    (void)context;
    ((Sum *)into)->total += ((const Sum *)partial)->total;
}

FRAME_TEST(reduction, floats_are_folded_in_chunk_order) {
    spawn_crowd(CROWD);
    float expected = 0;
    WEFT_FOR(view, QUERY(WEFT_READ(Health)), .grain = GRAIN) {
        float partial = 0;
        for (size_t i = 0; i < view->count; i++)
            partial += share_of(WEFT_COLUMN(view, Health)[i].points);
        expected += partial;
    }
    ASSERT_OK(WEFT_RESOURCE_SET(world, Sum, 0));
    const weft_reducer reducer = {.merge = add_sums, .restart = true};
    SYSTEM(.name = "sum", .each = sum_shares, .grain = GRAIN, .require_parallel = true,
           .terms = {WEFT_READ(Health), WEFT_REDUCE(Sum, &reducer)});
    for (int frame = 0; frame < 8; frame++) {
        ASSERT_OK(run_frame());
        cr_assert(WEFT_RESOURCE_GET(world, Sum)->total == expected);
    }
}

FRAME_TEST(reduction, systems_around_it_see_the_resource_as_in_the_serial_frame) {
    populate();
    int64_t before = 0, between = 0, after = 0;
    SYSTEM(.name = "before", .run = copy_score, .context = &before,
           .terms = {WEFT_READ_RESOURCE(Score)});
    COUNTER(&adding, .name = "first");
    SYSTEM(.name = "between", .run = copy_score, .context = &between,
           .terms = {WEFT_READ_RESOURCE(Score)});
    COUNTER(&adding, .name = "second");
    COUNTER(&adding, .name = "third");
    SYSTEM(.name = "after", .each = copy_score, .context = &after, .serial = true,
           .terms = {WEFT_WITH(Health), WEFT_READ_RESOURCE(Score)});
    for (int64_t start = 5; start < 20L * CROWD; start += 3L * CROWD) {
        ASSERT_OK(run_frame());
        ASSERT_EQ(before, start);
        ASSERT_EQ(between, start + CROWD);
        ASSERT_EQ(after, start + 3L * CROWD);
    }
}

static void add_old_score(weft_view *view) {
    WEFT_PARTIAL(view, Score)->total += WEFT_RESOURCE(view, Score)->total * (int64_t)view->count;
}

FRAME_TEST(reduction, its_own_chunks_read_the_old_value) {
    populate();
    SYSTEM(.name = "add", .each = add_old_score, .grain = GRAIN, .require_parallel = true,
           .terms = {WEFT_WITH(Health), WEFT_READ_RESOURCE(Score),
                     WEFT_REDUCE(Score, &adding_anew)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(score(), 5 * CROWD);
}

FRAME_TEST(reduction, it_restarts_without_rows_but_not_while_disabled) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 5));
    COUNTER(&adding_anew, .name = "count");
    ASSERT_OK(weft_system_enable(schedule, "count", false));
    ASSERT_OK(run_frame());
    ASSERT_EQ(score(), 5);
    ASSERT_OK(weft_system_enable(schedule, "count", true));
    ASSERT_OK(run_frame());
    ASSERT_EQ(score(), 0);
    for (size_t round = 1; round <= 3; round++) {
        spawn_crowd(CROWD);
        ASSERT_OK(run_frame());
        ASSERT_EQ(score(), round * CROWD);
        ASSERT_OK(weft_world_trim(world));
    }
}

static void begin_at_context(void *value, void *context) {
    ((Wide *)value)->least = *(const int32_t *)context;
}

static void keep_least(void *into, void *partial, void *context) {
    (void)context;
    if (((Wide *)partial)->least < ((Wide *)into)->least) *(Wide *)into = *(Wide *)partial;
}

static void find_least(weft_view *view) {
    Wide *wide = WEFT_PARTIAL(view, Wide);
    const int32_t first = is_aligned(wide, 256) ? WEFT_COLUMN(view, Health)->points + 10 : -1;
    if (first < wide->least) wide->least = first;
    count_rows(view);
}

FRAME_TEST(reduction, each_of_several_reductions_has_its_identity_and_alignment) {
    populate();
    int32_t most = INT32_MAX;
    ASSERT_OK(WEFT_RESOURCE_SET(world, Wide, 0));
    const weft_reducer least = {keep_least, begin_at_context, &most, true};
    SYSTEM(.name = "least", .each = find_least, .grain = GRAIN,
           .terms = {WEFT_READ(Health), WEFT_REDUCE(Wide, &least), WEFT_REDUCE(Score, &adding)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(WEFT_RESOURCE_GET(world, Wide)->least, 10);
    ASSERT_EQ(score(), 5 + CROWD);
}

static void own_first(weft_view *view) {
    if (view->first < CROWD / 2) *WEFT_PARTIAL(view, Owned) = owned_new((int32_t)view->first);
}

static void take_later(void *into, void *partial, void *context) {
    (void)context;
    const Owned earlier = *(Owned *)into;
    *(Owned *)into = *(Owned *)partial;
    *(Owned *)partial = earlier;
}

FRAME_TEST(reduction, owning_values_are_destroyed_once_and_unused_partials_are_not_merged) {
    spawn_crowd(CROWD);
    const weft_reducer latest = {.merge = take_later, .restart = true};
    SYSTEM(.name = "own", .each = own_first, .grain = 1,
           .terms = {WEFT_WITH(Health), WEFT_REDUCE(Owned, &latest)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ABSENT, "own", "Owned", "never set");
    const Owned initial = owned_new(-2);
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, &initial));
    ASSERT_OK(run_frame());
    ASSERT_EQ(times_destroyed(initial), 1);
    ASSERT_EQ(WEFT_RESOURCE_GET(world, Owned)->payload, CROWD / 2 - 1);
}

static void count_pairs(weft_view *view) {
    WEFT_PARTIAL(view, Score)->total += (int64_t)(view->count * view->partner->count);
}

static void count_listed(weft_view *view) {
    weft_view_each(view, view->context, count_rows, NULL);
}

static void count_around_trim(weft_view *view) {
    Score *partial = WEFT_PARTIAL(view, Score);
    weft_world_trim(view->world);
    partial->total++;
}

FRAME_TEST(reduction, every_kind_of_system_can_reduce) {
    spawn_crowd(100);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    const weft_term term = WEFT_REDUCE(Score, &adding);
    weft_query *query = QUERY(WEFT_READ(Health));
    SYSTEM(.name = "run", .run = count_call, .terms = {term});
    SYSTEM(.name = "main", .run = count_call, .main_thread = true, .terms = {term});
    SYSTEM(.name = "pairs", .each = count_pairs, .pairs = {.self = true},
           .terms = {WEFT_WITH(Health), term});
    SYSTEM(.name = "loop", .run = count_listed, .context = query, .queries = {query},
           .terms = {term});
    SYSTEM(.name = "alone", .run = count_around_trim, .exclusive = true, .terms = {term});
    SYSTEM(.name = "ticks", .run = count_call, .step = 0.25F, .terms = {term});
    for (int frame = 1; frame <= 4; frame++) {
        ASSERT_OK(weft_schedule_run(schedule, 1, NULL));
        ASSERT_EQ(score(), frame * (1 + 1 + 100 * 99 / 2 + 100 + 1 + 4));
    }
}

typedef struct Tally {
    int64_t total;
} Tally;
WEFT_COMPONENT(Tally, .lazy = true);

static void tally_call(weft_view *view) {
    WEFT_PARTIAL(view, Tally)->total++;
}

FIXTURE_TEST(reduction, a_lazy_resource_is_made_also_in_a_checked_world, .threads = 1,
             .checked = true) {
    SYSTEM(.name = "tally", .run = tally_call, .terms = {WEFT_REDUCE(Tally, &adding)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(WEFT_RESOURCE_GET(world, Tally)->total, 1);
}

FIXTURE_TEST(reduction, a_steady_frame_allocates_nothing, .threads = 3) {
    populate();
    COUNTER(&adding, .name = "count");
    ASSERT_OK(run_frame());
    const size_t calls = heap.calls;
    for (int frame = 0; frame < 20; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(heap.calls, calls);
}

FRAME_TEST(reduction, a_partial_must_be_declared) {
    populate();
    SYSTEM(.name = "count", .each = count_rows,
           .terms = {WEFT_WITH(Health), WEFT_WRITE_RESOURCE(Score)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "count", "weft_partial", "WEFT_REDUCE(Score");
    ASSERT_FAILS(EACH(count_rows, NULL, WEFT_WITH(Health)), WEFT_ERR_ACCESS, "WEFT_REDUCE(Score");
    ASSERT_EQ(score(), 5);
    cr_assert_null(WEFT_PARTIAL(NULL, Score));
}

#define ASSERT_TERMS_REFUSED(word, ...)                                           \
    ASSERT_FAILS(TRY_SYSTEM(.name = "bad", .each = idle, .terms = {__VA_ARGS__}), \
                 WEFT_ERR_INVALID, "bad", word)

FIXTURE_TEST(reduction, invalid_terms_are_refused, .threads = 1) {
    const weft_reducer empty = {0};
    ASSERT_TERMS_REFUSED(".merge", WEFT_REDUCE(Score, NULL));
    ASSERT_TERMS_REFUSED(".merge", WEFT_REDUCE(Score, &empty));
    ASSERT_TERMS_REFUSED("tag", WEFT_REDUCE(Frozen, &adding));
    ASSERT_TERMS_REFUSED("two terms", WEFT_REDUCE(Score, &adding), WEFT_REDUCE(Score, &adding));
    ASSERT_TERMS_REFUSED("WEFT_ANY", WEFT_ANY(WEFT_REDUCE(Score, &adding)));
    ASSERT_TERMS_REFUSED(
        ".reducer", {.type = WEFT_TYPE(Score), .access = WEFT_ACCESS_READ, .reducer = &adding});
    ASSERT_TERMS_REFUSED(".reducer", {.access = WEFT_ACCESS_ALL, .reducer = &adding});
    cr_assert_null(weft_system_find(schedule, "bad"));
}

static void count_and_retire(weft_view *view) {
    count_call(view);
    ASSERT_OK(weft_system_remove(schedule, "last"));
}

static void note_score_and_trim(weft_view *view) {
    *(int64_t *)view->context = score();
    ASSERT_OK(weft_world_trim(view->world));
}

FRAME_TEST(reduction, a_system_that_removes_itself_merges_before_it_is_disposed_of) {
    int64_t at_disposal = 0;
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    SYSTEM(.name = "last", .run = count_and_retire, .exclusive = true,
           .dispose = note_score_and_trim, .context = &at_disposal,
           .terms = {WEFT_REDUCE(Score, &adding)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(at_disposal, 1);
}

static void count_and_clear(weft_view *view) {
    WEFT_PARTIAL(view, Tally)->total++;
    ASSERT_OK(weft_world_clear(view->world, WEFT_CLEAR_RESOURCES));
}

FRAME_TEST(reduction, a_lazy_resource_that_its_exclusive_system_cleared_is_made_again) {
    SYSTEM(.name = "count", .run = count_and_clear, .exclusive = true,
           .terms = {WEFT_REDUCE(Tally, &adding)});
    ASSERT_OK(run_frame());
    ASSERT_OK(run_frame());
    ASSERT_EQ(WEFT_RESOURCE_GET(world, Tally)->total, 1);
}
