/*
 * A world that rolls back at random, through a ring of snapshots, against one that never does.
 * Whatever a system is shown (blocks, events, clocks) goes into a value, so that the hash sees it.
 */
#include "core/base/hash.h"
#include "tests/support/fixture.h"

enum { SEEDS = 3, TICKS = 30, STEPS = 70, RING = 4, MOST_ALIVE = 4096, FIRST_CROWD = 700 };

typedef struct Shown {
    int32_t points;
} Shown;

typedef struct Drift {
    int32_t x;
    int16_t y;
} Drift;

WEFT_COMPONENT(Shown, .transient = true);
WEFT_COMPONENT(Drift, .split = true,
               .fields = WEFT_FIELDS(WEFT_FIELD(Drift, x, WEFT_KIND_I32),
                                     WEFT_FIELD(Drift, y, WEFT_KIND_I16)));

typedef struct game {
    weft_world *world;
    weft_schedule *update;
    weft_schedule *render;
    weft_query *everyone;
    weft_query *moved; /* Listed by a system. */
    weft_query *hurt;  /* Run from outside. */
    weft_group *squad;
    weft_tracker *tracker;
    uint64_t tracked; /* The sum of what the tracker has reported. */
} game;

static size_t below(uint64_t *state, size_t limit) {
    *state = wf_mix(*state, 1);
    return (size_t)(*state >> 16) % limit;
}

static void fold(Score *into, uint64_t word) {
    into->total = (int64_t)(wf_mix((uint64_t)into->total, word) >> 1);
}

static void fold_rows(weft_view *view) {
    fold(view->context, view->entities[0] + view->count);
}

/* Most blocks are left alone in most ticks. */
static void wander(weft_view *view) {
    if ((view->entities[0] + view->clock->tick) % 5) {
        WEFT_UNCHANGED(view, Position);
        return;
    }
    Position *positions = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++)
        positions[i].x++;
}

static void spawn_and_despawn(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        const weft_entity entity = view->entities[i];
        uint64_t state = wf_mix(entity, view->clock->tick + (uint64_t)health[i].points);
        const size_t fate = below(&state, 600);
        if (fate == 0) weft_defer_despawn(view->commands, entity);
        if (fate == 1) WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 5), NEW_OWNED(1));
        if (fate == 2) WEFT_DEFER_ADD(view->commands, entity, Burning);
        if (fate > 590)
            weft_view_send(view, entity, WEFT_TYPE(Owned), (Owned[]){owned_new((int32_t)fate)});
    }
}

static void fold_chunk(weft_view *view) {
    fold(WEFT_RESOURCE_MUT(view, Score), view->entities[0] + view->count);
}

static void fold_listed_query(weft_view *view) {
    weft_view_each(view, view->context, fold_rows, WEFT_RESOURCE_MUT(view, Score));
}

static void fold_events(weft_view *view) {
    size_t count;
    const Owned *events = WEFT_EVENTS(view, Owned, &count);
    Score *score = WEFT_RESOURCE_MUT(view, Score);
    fold(score, view->clock->tick * 1000 + (uint64_t)(view->clock->elapsed * 64));
    for (size_t i = 0; i < count; i++)
        fold(score, WEFT_EVENT_TARGETS(view, Owned)[i] + (uint64_t)events[i].payload);
}

static void show(weft_view *view) {
    Shown *shown = WEFT_COLUMN_MUT(view, Shown);
    for (size_t i = 0; i < view->count; i++)
        shown[i].points = WEFT_COLUMN(view, Health)[i].points;
}

#define ADD(to, ...) ASSERT_OK(weft_system_add(to, &(weft_system_desc){__VA_ARGS__}))
#define QUERY_IN(own, ...) weft_query_create((own)->world, &(weft_query_desc){{__VA_ARGS__}})

static game game_open(weft_pool *threads, bool checked) {
    game own = {.world = weft_world_create(&(weft_world_desc){.allocator = heap_allocator(&heap),
                                                              .on_error = record_error,
                                                              .error_context = &errors,
                                                              .checked = checked})};
    own.update = weft_schedule_create(own.world, &(weft_schedule_desc){.pool = threads});
    own.render = weft_schedule_create(
        own.world, &(weft_schedule_desc){.name = "render", .presentation = true});
    own.everyone = weft_query_create(own.world, NULL);
    own.moved = QUERY_IN(&own, WEFT_CHANGED(Drift));
    own.hurt = QUERY_IN(&own, WEFT_CHANGED(Health));
    own.squad = weft_group_create(own.world, NULL);
    own.tracker = weft_tracker_create(own.world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    ADD(own.update, .name = "early", .run = fold_events,
        .terms = {WEFT_READ_EVENTS(Owned), WEFT_WRITE_RESOURCE(Score)});
    ADD(own.update, .name = "notice", .each = fold_chunk,
        .terms = {WEFT_CHANGED(Position), WEFT_WRITE_RESOURCE(Score)});
    ADD(own.update, .name = "wander", .each = wander, .terms = {WEFT_WRITE(Position)});
    ADD(own.update, .name = "breed", .each = spawn_and_despawn, .defers = true,
        .terms = {WEFT_READ(Health), WEFT_SEND_EVENTS(Owned)});
    ADD(own.update, .name = "survey", .run = fold_listed_query, .context = own.moved,
        .queries = {own.moved}, .terms = {WEFT_WRITE_RESOURCE(Score)});
    ADD(own.update, .name = "seldom", .run = fold_events, .step = 2.75F,
        .terms = {WEFT_READ_EVENTS(Owned), WEFT_WRITE_RESOURCE(Score)});
    ADD(own.render, .name = "show", .each = show,
        .terms = {WEFT_CHANGED(Health), WEFT_WRITE(Shown)});
    ADD(own.render, .name = "sound", .run = idle, .terms = {WEFT_READ_EVENTS(Owned)});
    return own;
}

static weft_entity alive[MOST_ALIVE];
static size_t alive_count;

static void list_rows(weft_view *view) {
    cr_assert_leq(alive_count + view->count, MOST_ALIVE);
    memcpy(alive + alive_count, view->entities, view->count * sizeof(weft_entity));
    alive_count += view->count;
}

static void list_alive(const game *own) {
    alive_count = 0;
    ASSERT_OK(weft_query_each(own->everyone, list_rows, NULL));
}

static void populate(weft_world *own, size_t count) {
    for (size_t i = 0; i < count; i++)
        WEFT_SPAWN(own, WEFT_VALUE(Position, (int32_t)i, 0), WEFT_VALUE(Health, (int32_t)i + 1),
                   WEFT_DEFAULT(Shown));
}

static void toggle(weft_world *own, weft_entity entity, const weft_type *type) {
    ASSERT_OK(weft_has(own, entity, type) ? weft_remove(own, entity, type)
                                          : weft_add(own, entity, type));
}

static void change_at_random(const game *own, uint64_t *state, weft_entity entity) {
    const int32_t number = (int32_t)below(state, 1000) + 1;
    const weft_entity other = alive[below(state, alive_count)];
    const weft_type *const toggled[] = {WEFT_TYPE(Frozen), WEFT_TYPE(Shown), WEFT_TYPE(Position)};
    switch (below(state, 9)) {
    case 0:
        ASSERT_OK(weft_despawn(own->world, entity));
        break;
    case 1:
        ASSERT_OK(WEFT_SET(own->world, entity, Health, number));
        break;
    case 2:
        ASSERT_OK(WEFT_SET(own->world, entity, Drift, number, (int16_t)number));
        break;
    case 3:
        ASSERT_OK(weft_set(own->world, entity, WEFT_TYPE(Owned), (Owned[]){owned_new(number)}));
        break;
    case 4:
        toggle(own->world, entity, toggled[below(state, LENGTH(toggled))]);
        break;
    case 5: /* An older parent closes no cycle. */
        if (other < entity && weft_alive(own->world, other))
            ASSERT_OK(weft_set_parent(own->world, entity, other));
        break;
    case 6:
        ASSERT_OK(weft_group_add(own->squad, entity));
        break;
    case 7:
        if (number % 3)
            ASSERT_OK(
                weft_resource_set(own->world, WEFT_TYPE(Owned), (Owned[]){owned_new(number)}));
        else
            weft_resource_take(own->world, WEFT_TYPE(Owned), NULL);
        break;
    default:
        ASSERT_OK(weft_system_enable(own->update, "notice", number % 3));
    }
}

/* All that a tick does follows from the world and `input`. */
static void play(const game *own, uint64_t input) {
    uint64_t state = input;
    if (below(&state, 40) == 0)
        ASSERT_OK(weft_world_clear(own->world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_RESOURCES |
                                                   (input % 2 ? WEFT_CLEAR_NUMBERING : 0)));
    if (!WEFT_RESOURCE_GET(own->world, Score)) {
        ASSERT_OK(WEFT_RESOURCE_SET(own->world, Score, 0));
        populate(own->world, FIRST_CROWD);
    }
    if (below(&state, 10) == 0 || weft_entity_count(own->world) < 100)
        populate(own->world, 100 + below(&state, 200));
    list_alive(own);
    const size_t culled = below(&state, 10) ? 0 : below(&state, alive_count / 3);
    for (size_t i = 0; i < culled; i++)
        weft_despawn(own->world, alive[alive_count - 1 - i]);
    for (size_t left = below(&state, 7); left; left--) {
        const weft_entity entity = alive[below(&state, alive_count)];
        if (weft_alive(own->world, entity)) change_at_random(own, &state, entity);
    }
    if (below(&state, 3) == 0)
        ASSERT_OK(weft_query_each(own->hurt, fold_rows, WEFT_RESOURCE_GET(own->world, Score)));
    ASSERT_OK(weft_schedule_run(own->update, 0.5F + (float)below(&state, 2), NULL));
}

static uint64_t digest(const game *own) {
    uint64_t hash = wf_mix(weft_world_hash(own->world), weft_schedule_clock(own->update)->frame);
    for (size_t i = 0; i < weft_group_count(own->squad); i++)
        hash = wf_mix(hash, weft_group_entities(own->squad)[i]);
    return hash;
}

static uint64_t hash_of_health(weft_entity entity, const Health *health) {
    return health ? wf_mix(entity, (uint64_t)health->points) : 0;
}

/* The presentation and the tracker, which are never rolled back, must catch up with the world. */
static void observe(game *own) {
    ASSERT_OK(weft_schedule_run(own->render, 1, NULL));
    const weft_change *changes;
    size_t count;
    ASSERT_OK(weft_tracker_poll(own->tracker, &changes, &count));
    for (size_t i = 0; i < count; i++)
        own->tracked += hash_of_health(changes[i].entity, changes[i].after) -
                        hash_of_health(changes[i].entity, changes[i].before);
    list_alive(own);
    uint64_t sum = 0;
    size_t stale = 0;
    for (size_t i = 0; i < alive_count; i++) {
        const Health *health = WEFT_GET(own->world, alive[i], Health);
        const Shown *shown = WEFT_GET(own->world, alive[i], Shown);
        sum += hash_of_health(alive[i], health);
        stale += health && shown && shown->points != health->points;
    }
    ASSERT_EQ(stale, 0);
    ASSERT_EQ(own->tracked, sum);
}

/* A world's place in the timeline. After a wrong input it is `mispredicted` until it rolls back. */
typedef struct position {
    size_t tick;
    bool mispredicted;
    uint64_t digest;
} position;

typedef struct trial {
    uint64_t seed;
    uint64_t truth[TICKS + 1];
    game own;
    position now;
    weft_snapshot *ring[RING];
    position kept[RING];
    size_t replays; /* Ticks that were compared after a restore. */
    bool restored;
} trial;

static void record_reference(trial *run) {
    const game reference = game_open(NULL, false);
    for (size_t tick = 0; tick < TICKS; tick++) {
        play(&reference, wf_mix(run->seed, tick));
        run->truth[tick + 1] = digest(&reference);
    }
    weft_world_destroy(reference.world);
}

static void advance(trial *run, uint64_t error) {
    run->now.mispredicted |= error || run->now.tick >= TICKS;
    play(&run->own, wf_mix(run->seed, run->now.tick++) + error);
    run->now.digest = digest(&run->own);
    if (run->now.mispredicted) return;
    cr_assert_eq(run->now.digest, run->truth[run->now.tick], "seed %llu, tick %zu",
                 (unsigned long long)run->seed, run->now.tick);
    run->replays += run->restored;
}

static void keep(trial *run, size_t slot) {
    ASSERT_OK(weft_snapshot_update(run->ring[slot], run->own.world));
    run->kept[slot] = run->now;
}

static void roll_back(trial *run, size_t slot) {
    ASSERT_OK(weft_snapshot_restore(run->own.world, run->ring[slot]));
    ASSERT_OK(weft_world_validate(run->own.world));
    run->now = run->kept[slot];
    run->restored = true;
    ASSERT_EQ(digest(&run->own), run->now.digest);
}

/* The last slot may hold a wrong timeline, and the others never do. */
static void take_step(trial *run, uint64_t *state, bool checked) {
    const size_t choice = below(state, 40);
    const size_t slot = below(state, RING);
    if (choice < 5) {
        advance(run, *state | 1);
    } else if (choice < 11 || (run->now.mispredicted && choice < 24)) {
        roll_back(run, slot);
    } else if (choice < 36) {
        advance(run, 0);
    } else if (choice < 39) {
        ASSERT_OK(weft_world_trim(run->own.world));
    } else {
        weft_world_destroy(run->own.world);
        run->own = game_open(pool, checked);
        roll_back(run, slot);
    }
    if (below(state, 2)) keep(run, run->now.mispredicted ? RING - 1 : below(state, RING));
    if (below(state, 3) == 0) observe(&run->own);
}

static size_t run_trial(uint64_t seed, bool checked) {
    trial run = {.seed = wf_mix(seed, 0)};
    record_reference(&run);
    run.own = game_open(pool, checked);
    advance(&run, 0);
    for (size_t i = 0; i < RING; i++) {
        run.ring[i] = weft_snapshot_create(run.own.world);
        run.kept[i] = run.now;
    }
    uint64_t state = ~seed;
    for (size_t i = 0; i < STEPS; i++)
        take_step(&run, &state, checked);
    weft_world_destroy(run.own.world);
    for (size_t i = 0; i < RING; i++)
        weft_snapshot_destroy(run.ring[i]);
    ASSERT_EQ(owned_check_and_reset(), 0);
    return run.replays;
}

static void run_trials(uint64_t first_seed, bool checked) {
    size_t replays = 0;
    for (uint64_t seed = first_seed; seed < first_seed + SEEDS; seed++)
        replays += run_trial(seed, checked);
    cr_assert_gt(replays, 10 * SEEDS);
}

WORLD_TEST(rollback_property, equals_a_world_that_never_rolled_back) {
    run_trials(1000, false);
}

WORLD_TEST(rollback_property, equals_the_reference_when_checked) {
    run_trials(2000, true);
}

FIXTURE_TEST(rollback_property, equals_the_reference_on_2_threads, .threads = 2) {
    run_trials(3000, false);
}

FIXTURE_TEST(rollback_property, equals_the_reference_on_3_shaken_threads, .threads = 3,
             .shake = 1) {
    run_trials(4000, false);
}

FIXTURE_TEST(rollback_property, equals_the_reference_on_8_shaken_threads, .threads = 8,
             .shake = 2) {
    run_trials(5000, false);
}
