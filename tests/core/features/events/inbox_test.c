#include "tests/support/fixture.h"

typedef struct Hit {
    int32_t damage;
} Hit;
WEFT_COMPONENT(Hit);

/* The result depends on the order of the hits. */
static int32_t after_hit(int32_t points, int32_t damage) {
    return (points * 31 + damage) % 1000003;
}

static void take_hits(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t row = 0; row < view->count; row++) {
        size_t count;
        const Hit *hits = WEFT_INBOX(view, view->entities[row], Hit, &count);
        for (size_t i = 0; i < count; i++)
            health[row].points = after_hit(health[row].points, hits[i].damage);
    }
}

static void shoot(weft_view *view) {
    const Target *targets = WEFT_COLUMN(view, Target);
    for (size_t row = 0; row < view->count; row++)
        WEFT_VIEW_SEND(view, targets[row].entity, Hit, (int32_t)(view->first + row));
}

#define SHOOT(...)                                                   \
    SYSTEM(.name = "shoot", .each = shoot, .require_parallel = true, \
           .terms = {WEFT_READ(Target), WEFT_SEND_EVENTS(Hit)}, __VA_ARGS__)
#define TAKE_HITS(...)                                                    \
    SYSTEM(.name = "suffer", .each = take_hits, .require_parallel = true, \
           .terms = {WEFT_WRITE(Health), WEFT_WITHOUT(Frozen), WEFT_READ_INBOX(Hit)}, __VA_ARGS__)

enum { UNITS = 3000, SHOTS = 9000 };

/* A third of the shots go to one unit, and some to nobody. */
static void open_fire(weft_entity first, int32_t expected[UNITS]) {
    for (int32_t i = 0; i < UNITS; i++)
        expected[i] = i;
    for (int32_t shot = 0; shot < SHOTS; shot++) {
        const int32_t unit = shot % 3 ? shot * 7919 % (UNITS - 500) : 5;
        const bool misses = shot % 11 == 0;
        cr_assert(WEFT_SPAWN(
            world, WEFT_VALUE(Target, misses ? WEFT_NO_ENTITY : first + (weft_entity)unit)));
        if (!misses) expected[unit] = after_hit(expected[unit], shot);
    }
}

FRAME_TEST(inbox, each_row_gets_all_its_events_in_order) {
    static int32_t expected[UNITS];
    const weft_entity first = spawn_crowd(UNITS);
    open_fire(first, expected);
    SHOOT(.grain = 50);
    TAKE_HITS(.grain = 64);
    ASSERT_OK(run_frame());
    for (size_t i = 0; i < UNITS; i++)
        ASSERT_EQ(health_of(first + i), expected[i]);
}

static void take_hits_sparsely(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    size_t row = 0;
    size_t count;
    for (const Hit *hits; (hits = WEFT_INBOX_NEXT(view, &row, Hit, &count)); row++)
        for (size_t i = 0; i < count; i++)
            health[row].points = after_hit(health[row].points, hits[i].damage);
    if (row != view->count || count) health[0].points = -1;
}

/* The first frame finds the rows by their ids, and later ones by the row filter. */
FRAME_TEST(inbox, next_gives_what_each_row_would_get_however_many_have_events) {
    static const int32_t shots[] = {40, 40, 0, 1, 700, SHOTS, 3};
    static int32_t expected[UNITS];
    const weft_entity first = spawn_crowd(UNITS);
    for (int32_t unit = 0; unit < UNITS; unit++)
        expected[unit] = unit;
    SYSTEM(.name = "suffer", .each = take_hits_sparsely, .grain = 100,
           .terms = {WEFT_WRITE(Health), WEFT_READ_INBOX(Hit)});
    for (size_t frame = 0; frame < LENGTH(shots); frame++) {
        for (int32_t shot = 0; shot < shots[frame]; shot++) {
            const int32_t unit = (shot * 7919 + (int32_t)frame) % UNITS;
            const weft_entity target = first + (weft_entity)unit;
            ASSERT_OK(WEFT_SEND(world, target, Hit, shot));
            expected[unit] = after_hit(expected[unit], shot);
            if (shot % 5 == 4) ASSERT_OK(WEFT_ADD(world, target, Burning));
        }
        ASSERT_OK(WEFT_SEND(world, first + UNITS, Hit, 1));
        ASSERT_OK(run_frame());
        for (size_t i = 0; i < UNITS; i++)
            ASSERT_EQ(health_of(first + i), expected[i]);
    }
}

static void take_hits_in_inner_loop(weft_view *view) {
    weft_view_each(view, view->context, take_hits_sparsely, NULL);
}

FRAME_TEST(inbox, next_takes_the_rows_of_an_inner_loop) {
    const weft_entity last = spawn_crowd(UNITS) + UNITS - 1;
    cr_assert(WEFT_SPAWN(world, WEFT_DEFAULT(Target)));
    weft_query *units = QUERY(WEFT_WRITE(Health));
    SYSTEM(.name = "suffer", .each = take_hits_in_inner_loop, .context = units, .queries = {units},
           .terms = {WEFT_WITH(Target), WEFT_READ_INBOX(Hit)});
    for (int32_t frame = 0; frame < 2; frame++) {
        const int32_t before = health_of(last);
        ASSERT_OK(WEFT_SEND(world, last, Hit, 7));
        ASSERT_OK(run_frame());
        ASSERT_EQ(health_of(last), after_hit(before, 7));
    }
}

FRAME_TEST(inbox, events_follow_an_entity_that_moves_and_not_the_row_of_one_that_dies) {
    const weft_entity dying = spawn_health(0);
    const weft_entity moving = spawn_health(0);
    const weft_entity swap_source = spawn_health(0);
    TAKE_HITS(.order = 0);
    ASSERT_OK(WEFT_SEND(world, dying, Hit, 1));
    ASSERT_OK(WEFT_SEND_FROM(world, moving, Hit, &(Hit){2}));
    ASSERT_OK(weft_despawn(world, dying));
    ASSERT_OK(WEFT_ADD(world, moving, Burning));
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(moving), 2);
    ASSERT_EQ(health_of(swap_source), 0);
}

FRAME_TEST(inbox, events_for_an_unmatched_entity_are_not_offered_again) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 0), WEFT_DEFAULT(Frozen));
    TAKE_HITS(.order = 0);
    ASSERT_OK(WEFT_SEND(world, entity, Hit, 1));
    ASSERT_OK(run_frame());
    ASSERT_OK(WEFT_REMOVE(world, entity, Frozen));
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(entity), 0);
}

static void spawn_and_hit(weft_view *view) {
    weft_entity *born = view->context;
    *born = WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 0));
    WEFT_VIEW_SEND_FROM(view, *born, Hit, &(Hit){9});
}

FRAME_TEST(inbox, events_for_a_queued_spawn_reach_a_reader_after_the_flush) {
    weft_entity born;
    SYSTEM(.name = "spawn", .run = spawn_and_hit, .context = &born, .defers = true,
           .terms = {WEFT_SEND_EVENTS(Hit)});
    TAKE_HITS(.order = 0);
    ASSERT_OK(run_frame());
    const weft_entity missed = born;
    ASSERT_OK(weft_system_remove(schedule, "suffer"));
    TAKE_HITS(.after = {"spawn"});
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(missed), 0);
    ASSERT_EQ(health_of(born), 9);
}

static void note_targets(weft_view *view) {
    size_t count;
    (void)WEFT_EVENTS(view, Hit, &count);
    const weft_entity *targets = WEFT_EVENT_TARGETS(view, Hit);
    for (size_t i = 0; i < count && i < 2; i++)
        ((weft_entity *)view->context)[i] = targets[i];
}

FRAME_TEST(inbox, a_receiver_sees_addressed_events_too_and_an_inbox_no_broadcasts) {
    weft_entity targets[2] = {99, 99};
    const weft_entity entity = spawn_health(0);
    TAKE_HITS(.order = 0);
    SYSTEM(.name = "log", .run = note_targets, .context = targets,
           .terms = {WEFT_READ_EVENTS(Hit)});
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Hit, 1));
    ASSERT_OK(WEFT_SEND(world, entity, Hit, 2));
    ASSERT_OK(run_frame());
    ASSERT_EQ(targets[0], WEFT_NO_ENTITY);
    ASSERT_EQ(targets[1], entity);
    ASSERT_EQ(health_of(entity), 2);
}

static void collide(weft_view *view) {
    const Position *own = WEFT_COLUMN(view, Position);
    for (size_t i = 0; i < view->count; i++)
        for (size_t k = 0; k < view->partner->count; k++)
            WEFT_VIEW_SEND(view->partner, view->partner->entities[k], Hit, own[i].x);
}

static uint64_t hash_after_collisions(fixture_desc desc) {
    fixture_reopen(desc);
    const weft_entity first = spawn_crowd(150);
    SYSTEM(.name = "collide", .each = collide, .grain = 16, .pairs = {.self = true},
           .terms = {WEFT_READ(Position), WEFT_SEND_EVENTS(Hit)});
    TAKE_HITS(.order = 0);
    ASSERT_OK(run_frame());
    cr_assert_neq(health_of(first + 149), 149);
    return weft_world_hash(world);
}

WORLD_TEST(inbox, a_pair_system_sends_in_one_order_on_any_threads) {
    const uint64_t serial = hash_after_collisions((fixture_desc){.threads = 1});
    ASSERT_EQ(hash_after_collisions((fixture_desc){.threads = 1, .checked = true}), serial);
    ASSERT_EQ(hash_after_collisions((fixture_desc){.threads = 3, .shake = 1}), serial);
    ASSERT_EQ(hash_after_collisions((fixture_desc){.threads = 8, .shake = 2}), serial);
}

static weft_entity spaced_id(const weft_world *unused, weft_entity suggested, void *context) {
    (void)unused;
    (void)context;
    return suggested << 40;
}

FIXTURE_TEST(inbox, ids_of_a_provider_get_their_inboxes, .threads = 2,
             .id_provider = {.create = spaced_id}) {
    weft_entity ids[500];
    TAKE_HITS(.order = 0);
    for (size_t i = 0; i < LENGTH(ids); i++) {
        ids[i] = spawn_health(0);
        ASSERT_OK(WEFT_SEND(world, ids[i], Hit, (int32_t)i));
    }
    ASSERT_OK(run_frame());
    for (size_t i = 0; i < LENGTH(ids); i++)
        ASSERT_EQ(health_of(ids[i]), i);
}
