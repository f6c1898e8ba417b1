/* Systems with nested terms are ordered wherever they can conflict, and nowhere else. */
#include "tests/support/fixture.h"
#include "tests/support/random_terms.h"
#include "tests/support/rendezvous.h"

enum { SYSTEMS = 10, ENTITIES = 700, FRAMES = 2, PROGRAMS = 4 };

typedef struct mixer {
    random_terms terms;
    uint32_t salt;
} mixer;

/* Each value that is written depends on all that are read, so that any wrong order shows. */
static void mix_row(const mixer *system, const uint32_t *const from[LETTERS],
                    uint32_t *const to[LETTERS], size_t row) {
    uint32_t sum = system->salt;
    for (size_t i = 0; i < LETTERS; i++)
        sum = sum * 31 + (from[i] ? from[i][row] : 1);
    for (size_t i = 0; i < LETTERS; i++)
        if (to[i]) to[i][row] = sum + (uint32_t)i;
}

static void mix_chunk(weft_view *view) {
    const mixer *system = view->context;
    const uint32_t *from[LETTERS] = {0};
    uint32_t *to[LETTERS] = {0};
    for (size_t i = 0; i < LETTERS; i++) {
        if (system->terms.readable >> i & 1) from[i] = weft_column(view, &letters[i]);
        if (system->terms.writable >> i & 1) to[i] = weft_column_mut(view, &letters[i]);
    }
    for (size_t row = 0; row < view->count; row++)
        mix_row(system, from, to, row);
}

/* Every set has rows, and the full one several blocks. */
static unsigned set_of(size_t index) {
    return index < ENTITIES / 2 ? index % LETTER_SETS : LETTER_SETS - 1;
}

static void mix_plainly(const mixer *system, uint32_t values[ENTITIES][LETTERS]) {
    outcome outcomes[LETTER_SETS];
    for (unsigned set = 0; set < LETTER_SETS; set++)
        outcomes[set] = evaluate_terms(system->terms.top, set);
    for (size_t index = 0; index < ENTITIES; index++) {
        const unsigned given = outcomes[set_of(index)].given;
        const uint32_t *from[LETTERS] = {0};
        uint32_t *to[LETTERS] = {0};
        for (size_t i = 0; i < LETTERS; i++) {
            if (given >> i & 1) from[i] = &values[index][i];
            if ((given & system->terms.writable) >> i & 1) to[i] = &values[index][i];
        }
        mix_row(system, from, to, 0);
    }
}

/* Draws from `*seed` on until it has terms that write. */
static void add_mixer(mixer *system, uint32_t *seed) {
    do
        draw_terms(&system->terms, ++*seed, false);
    while (!system->terms.writable);
    system->salt = *seed;
    weft_system_desc desc = {
        .name = DIGITS(*seed), .each = mix_chunk, .context = system, .grain = *seed % 4 ? 0 : 50};
    copy_top_terms(&system->terms, desc.terms);
    ASSERT_OK(weft_system_add(schedule, &desc));
}

static size_t count_differences(uint32_t values[ENTITIES][LETTERS]) {
    size_t count = 0;
    for (size_t index = 0; index < ENTITIES; index++)
        for (size_t i = 0; i < LETTERS; i++) {
            const uint32_t *value = weft_get(world, index + 1, &letters[i]);
            count += value && *value != values[index][i];
        }
    return count;
}

static void compare_random_programs(void) {
    static uint32_t values[ENTITIES][LETTERS];
    static mixer systems[SYSTEMS];
    for (size_t index = 0; index < ENTITIES; index++)
        spawn_letters(world, set_of(index), 0);
    uint32_t seed = 1000 * (pool ? weft_pool_threads(pool) : 1);
    for (size_t program = 0; program < PROGRAMS; program++) {
        for (size_t i = 0; i < SYSTEMS; i++)
            add_mixer(&systems[i], &seed);
        for (size_t frame = 0; frame < FRAMES; frame++) {
            ASSERT_OK(run_frame());
            for (size_t i = 0; i < SYSTEMS; i++)
                mix_plainly(&systems[i], values);
            cr_assert(count_differences(values) == 0, "with the seeds up to %u", seed);
        }
        for (size_t i = 0; i < SYSTEMS; i++)
            ASSERT_OK(weft_system_remove(schedule, DIGITS(systems[i].salt)));
    }
}

FRAME_TEST(nested_terms, random_systems_give_what_a_plain_serial_loop_does) {
    compare_random_programs();
}

FIXTURE_TEST(nested_terms, a_checked_world_reports_no_error_for_random_systems, .threads = 2,
             .checked = true) {
    compare_random_programs();
}

static void count_visit(weft_view *view) {
    Score *visits = WEFT_COLUMN_MUT(view, Score);
    for (size_t i = 0; i < view->count; i++)
        visits[i].total++;
}

static int64_t visits_to(weft_entity entity) {
    return WEFT_GET(world, entity, Score)->total;
}

FRAME_TEST(nested_terms, a_changed_term_filters_only_where_its_side_matches) {
    const weft_value visits = WEFT_DEFAULT(Score);
    const weft_entity quiet = WEFT_SPAWN(world, visits, WEFT_DEFAULT(Health));
    const weft_entity written =
        WEFT_SPAWN(world, visits, WEFT_DEFAULT(Health), WEFT_DEFAULT(Burning));
    const weft_entity unfiltered =
        WEFT_SPAWN(world, visits, WEFT_DEFAULT(Health), WEFT_DEFAULT(Frozen));
    SYSTEM(.name = "burn", .each = idle,
           .terms = {WEFT_OPTIONAL(WEFT_WRITE(Health), WEFT_WITH(Burning))});
    SYSTEM(.name = "count", .each = count_visit,
           .terms = {
               WEFT_WRITE(Score),
               WEFT_ANY(WEFT_ALL(WEFT_CHANGED(Health), WEFT_WITHOUT(Frozen)), WEFT_WITH(Frozen))});
    for (int frame = 0; frame < 3; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(visits_to(quiet), 1);
    ASSERT_EQ(visits_to(written), 3);
    ASSERT_EQ(visits_to(unfiltered), 3);
}

FIXTURE_TEST(nested_terms, aspects_that_inject_one_resource_each_get_it, .threads = 1) {
    const Score *read = NULL;
    Score *written = NULL;
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    SYSTEM(.name = "both", .run = idle,
           .terms = {WEFT_ASPECT(WEFT_INJECT_MUT(Score, &written)),
                     WEFT_ASPECT(WEFT_INJECT(Score, &read))});
    cr_assert(written == WEFT_RESOURCE_GET(world, Score) && read == written);
}

/* The rest look at first frames, in which a system counts as costly and so gets a thread. */
#define THREADED_TEST(name) FIXTURE_TEST(nested_terms, name, .threads = 4)

#define HEALING WEFT_ASPECT(WEFT_WRITE(Health))
#define THAWED WEFT_ASPECT(WEFT_WRITE(Health), WEFT_WITHOUT(Frozen))
#define LOOKING WEFT_ASPECT(WEFT_READ_OTHERS(Health))

static void run_two(weft_system_desc first, weft_system_desc second, void *args) {
    first.name = "first";
    second.name = "second";
    ASSERT_OK(weft_system_add(schedule, &first));
    ASSERT_OK(weft_system_add(schedule, &second));
    ASSERT_OK(weft_schedule_run(schedule, 1, args));
    weft_schedule_destroy(schedule);
    schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
}

static void meet(weft_view *view) {
    rendezvous_meet(view->args, 2);
}

static bool overlap(weft_term first, weft_term second) {
    rendezvous point = {0};
    run_two((weft_system_desc){.each = meet, .terms = {first}},
            (weft_system_desc){.each = meet, .terms = {second}}, &point);
    return rendezvous_met(&point, 2);
}

typedef struct overlap_probe {
    rendezvous started;
    bool overlapped;
} overlap_probe;

static void wait_for_overlap(weft_view *view) {
    overlap_probe *state = view->args;
    state->overlapped = rendezvous_wait_briefly(&state->started, 1);
}

static void note_start(weft_view *view) {
    rendezvous_arrive(&((overlap_probe *)view->args)->started);
}

static bool waits(weft_term first, weft_system_desc second) {
    overlap_probe state = {.overlapped = true};
    second.each = note_start;
    run_two((weft_system_desc){.each = wait_for_overlap, .terms = {first}}, second, &state);
    return state.started.arrived > 0 && !state.overlapped;
}

#define TERMS(...) ((weft_system_desc){.terms = {__VA_ARGS__}})

THREADED_TEST(a_column_in_any_group_is_a_conflict) {
    spawn_crowd(1);
    cr_assert(waits(WEFT_ANY(WEFT_WITH(Position), WEFT_WRITE(Health)), TERMS(WEFT_READ(Health))));
    cr_assert(waits(WEFT_WRITE(Health), TERMS(WEFT_OPTIONAL(WEFT_READ(Health)))));
    cr_assert(waits(WEFT_WRITE(Health), TERMS(WEFT_CHANGED(Health))));
    cr_assert(waits(WEFT_ALL(WEFT_READ(Health), HEALING), TERMS(WEFT_READ(Health))));
}

THREADED_TEST(filters_that_only_seem_disjoint_are_a_conflict) {
    WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Frozen));
    const weft_term frozen = WEFT_ALL(WEFT_WRITE(Health), WEFT_WITH(Frozen));
    cr_assert(waits(frozen,
                    TERMS(WEFT_READ(Health), WEFT_NOT_ALL(WEFT_WITH(Frozen), WEFT_WITH(Burning)))));
    cr_assert(waits(frozen, TERMS(WEFT_ANY(WEFT_WITHOUT(Frozen), WEFT_READ(Health)))));
    cr_assert(waits(frozen, TERMS(THAWED, WEFT_WITH(Frozen))));
}

THREADED_TEST(access_to_others_through_an_aspect_or_a_listed_query_is_a_conflict) {
    spawn_health(1);
    WEFT_SPAWN(world, WEFT_DEFAULT(Position));
    weft_query *listed = QUERY(WEFT_ANY(WEFT_WITH(Frozen), WEFT_OPTIONAL(WEFT_READ(Health))));
    cr_assert(waits(WEFT_WRITE(Health), TERMS(WEFT_WITH(Position), LOOKING)));
    cr_assert(waits(WEFT_WRITE(Health),
                    (weft_system_desc){.terms = {WEFT_WITH(Position)}, .queries = {listed}}));
}

THREADED_TEST(a_filter_or_a_side_that_fails_is_no_conflict) {
    spawn_crowd(1);
    cr_assert(overlap(WEFT_WRITE(Health), WEFT_WITH_ALL(WEFT_WRITE(Health))));
    cr_assert(overlap(WEFT_WRITE(Health), WEFT_OPTIONAL(WEFT_WRITE(Health), WEFT_WITH(Frozen))));
    cr_assert(overlap(WEFT_WRITE(Health), WEFT_ANY(WEFT_ALL(WEFT_READ(Health), WEFT_WITH(Frozen)),
                                                   WEFT_WRITE(Position))));
}
