/* The end of a period changes no result of any feature, and frees what a burst took. */
#include "core/base/hash.h"
#include "core/change/reclaim.h"
#include "tests/support/fixture.h"

static void let_time_pass(void) {
    for (int period = 0; period < 3; period++)
        wf_end_period(world);
}

/* A game that uses every feature, and folds all that it sees into one number. */

enum { STEPS = 160, RING = 3, BURST = 6000 };

static struct {
    uint64_t random;
    _Atomic uint64_t seen; /* A sum, since calls may come in any order. */
    weft_entity newest;
    size_t freed_archetypes;
    size_t shrinks;
} game;

static uint32_t below(uint32_t limit) {
    game.random = wf_mix(game.random, 1);
    return (uint32_t)(game.random >> 32) % limit;
}

static void see(uint64_t what, uint64_t value) {
    game.seen += wf_mix(wf_mix(0, what), value);
}

static void see_change(weft_world *in, const weft_change *change, void *context) {
    (void)in, (void)context;
    const Health *before = change->before;
    const Health *after = change->after;
    see(change->entity, wf_mix(change->kind, (uint64_t)(before ? before->points : -1) * 1000003 +
                                                 (uint64_t)(after ? after->points : -1)));
}

static void send_changed(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        see(view->entities[i], view->first + i);
        WEFT_VIEW_SEND(view, view->entities[i], Score, WEFT_COLUMN(view, Health)[i].points);
    }
}

static void read_inbox(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        size_t count;
        const Score *scores = WEFT_INBOX(view, view->entities[i], Score, &count);
        for (size_t k = 0; k < count; k++)
            see(view->entities[i] + k, (uint64_t)scores[k].total);
    }
}

static void inherit(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        const Position *above = WEFT_PARENT_VALUE(view, i, Position);
        WEFT_COLUMN_MUT(view, Position)[i].y += 1 + (above ? above->y % 7 : 0);
    }
}

static void add_systems(void) {
    SYSTEM(.name = "read", .each = read_inbox,
           .terms = {WEFT_WITH(Health), WEFT_READ_INBOX(Score)});
    SYSTEM(.name = "send", .each = send_changed,
           .terms = {WEFT_CHANGED(Health), WEFT_SEND_EVENTS(Score)});
    SYSTEM(.name = "inherit", .each = inherit,
           .terms = {WEFT_WRITE(Position), WEFT_CHANGED(Health), WEFT_READ_PARENT(Position)});
}

static void change_one(weft_group *group) {
    const weft_entity entity = game.newest - below(12);
    if (!weft_alive(world, entity)) return;
    switch (below(6)) {
    case 0:
        ASSERT_OK(weft_despawn(world, entity));
        break;
    case 1:
        ASSERT_OK(WEFT_ADD(world, entity, Frozen));
        break;
    case 2:
        ASSERT_OK(weft_group_add(group, entity));
        break;
    case 3:
        if (weft_alive(world, entity - 1)) ASSERT_OK(weft_set_parent(world, entity, entity - 1));
        break;
    default:
        ASSERT_OK(WEFT_SET(world, entity, Health, (int32_t)below(100)));
    }
}

static void change_world(int step, weft_group *group) {
    if (step % 40 == 5) {
        const weft_entity first = spawn_crowd(BURST);
        ASSERT_OK(run_frame());
        for (weft_entity entity = first + 200; entity < first + BURST; entity++)
            ASSERT_OK(weft_despawn(world, entity));
    }
    for (int i = 0; i < 3; i++) {
        game.newest = spawn_combination(below(64));
        ASSERT_OK(WEFT_SET(world, game.newest, Position, step, 0));
        ASSERT_OK(WEFT_SET(world, game.newest, Health, i));
    }
    for (int i = 0; i < 6; i++)
        change_one(group);
}

static void reclaim_if(bool reclaims) {
    world->catalog.period = (wf_period){.budget = SIZE_MAX};
    if (!below(2) || !reclaims) return;
    const size_t archetypes = world->catalog.all.count;
    const size_t bytes = heap.bytes;
    let_time_pass();
    game.freed_archetypes += archetypes - world->catalog.all.count;
    game.shrinks += heap.bytes + BURST * sizeof(Position) < bytes;
}

static void play(bool reclaims, uint64_t results[STEPS]) {
    game.random = game.freed_archetypes = game.shrinks = 0;
    game.seen = 0;
    add_systems();
    weft_group *group = weft_group_create(world, &(weft_group_desc){.name = "chosen"});
    weft_tracker *tracker =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    cr_assert(weft_tracker_create(
        world, &(weft_tracker_desc){.type = WEFT_TYPE(Health), .on_change = see_change}));
    weft_snapshot *ring[RING];
    uint64_t hashes[RING];
    for (size_t i = 0; i < RING; i++) {
        ring[i] = weft_snapshot_create(world);
        hashes[i] = weft_world_hash(world);
    }
    for (int step = 0; step < STEPS; step++) {
        change_world(step, group);
        reclaim_if(reclaims);
        ASSERT_OK(run_frame());
        const size_t slot = below(RING);
        if (below(4)) {
            ASSERT_OK(weft_snapshot_update(ring[slot], world));
            hashes[slot] = weft_world_hash(world);
        } else {
            ASSERT_OK(weft_snapshot_restore(world, ring[slot]));
            ASSERT_EQ(weft_world_hash(world), hashes[slot]);
        }
        const weft_change *changes = NULL;
        size_t count = 0;
        if (below(2)) ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
        reclaim_if(reclaims);
        for (size_t i = 0; i < count; i++)
            see_change(world, &changes[i], NULL);
        for (size_t i = 0; i < weft_group_count(group); i++)
            see(i, weft_group_entities(group)[i]);
        results[step] = wf_mix(game.seen, weft_world_hash(world));
    }
    for (size_t i = 0; i < RING; i++)
        weft_snapshot_destroy(ring[i]);
}

FIXTURE_TEST(reclaim, changes_nothing_that_a_game_can_see, .threads = 1) {
    uint64_t without[STEPS];
    uint64_t with[STEPS];
    play(false, without);
    fixture_reopen((fixture_desc){.threads = 2});
    play(true, with);
    cr_assert(game.freed_archetypes > STEPS && game.shrinks > 1);
    for (size_t step = 0; step < STEPS; step++)
        cr_assert_eq(with[step], without[step], "step %zu differs", step);
}

/* The memory of a burst. */

enum { CROWD = 20000 };

static size_t poll_all(weft_tracker *tracker, const weft_change **changes) {
    size_t count;
    ASSERT_OK(weft_tracker_poll(tracker, changes, &count));
    return count;
}

WORLD_TEST(reclaim, a_tracker_frees_a_burst_but_not_the_changes_that_the_user_holds) {
    const weft_change *changes;
    spawn_crowd(CROWD);
    weft_tracker *tracker =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    ASSERT_EQ(poll_all(tracker, &changes), CROWD);
    size_t bytes = heap.bytes;
    let_time_pass();
    ASSERT_EQ(heap.bytes, bytes);
    ASSERT_EQ(((const Health *)changes[CROWD - 1].after)->points, CROWD - 1);

    size_t calls = 0;
    for (int32_t frame = 0; frame < 8; frame++) {
        ASSERT_OK(WEFT_SET(world, 1, Health, frame + 1));
        ASSERT_EQ(poll_all(tracker, &changes), 1);
        cr_assert_lt(heap.bytes, bytes - CROWD * sizeof(weft_change));
        wf_end_period(world);
        if (!frame) calls = heap.calls;
    }
    ASSERT_EQ(heap.calls, calls);

    for (weft_entity entity = 2; entity <= CROWD; entity++)
        ASSERT_OK(weft_despawn(world, entity));
    ASSERT_EQ(poll_all(tracker, &changes), CROWD - 1);
    ASSERT_EQ(poll_all(tracker, &changes), 0);
    let_time_pass();
    wf_end_period(world);
    bytes = heap.bytes;
    weft_tracker_destroy(tracker);
    cr_assert_lt(bytes - heap.bytes, CROWD * sizeof(Health));
}

WORLD_TEST(reclaim, a_tracker_keeps_its_memory_after_a_clear) {
    const weft_change *changes;
    weft_tracker *tracker =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    size_t calls = 0;
    for (int level = 0; level < 3; level++) {
        if (level == 1) calls = heap.calls;
        spawn_crowd(CROWD);
        ASSERT_EQ(poll_all(tracker, &changes), CROWD);
        ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
        ASSERT_EQ(poll_all(tracker, &changes), CROWD);
        ASSERT_EQ(poll_all(tracker, &changes), 0);
        let_time_pass();
        let_time_pass();
    }
    ASSERT_EQ(heap.calls, calls);
}

static size_t to_send;

static void send_many(weft_view *view) {
    for (size_t i = 0; i < to_send; i++)
        WEFT_VIEW_SEND(view, 1, Score, 1);
}

static void send_in_one_frame(size_t count) {
    to_send = count;
    ASSERT_OK(run_frame());
}

static void add_reader_and_sender(void) {
    spawn_health(1);
    SYSTEM(.name = "read", .each = read_inbox,
           .terms = {WEFT_WITH(Health), WEFT_READ_INBOX(Score)});
    SYSTEM(.name = "send", .run = send_many, .terms = {WEFT_SEND_EVENTS(Score)});
}

/* Returns how many allocations these periods made. */
static size_t send_for_periods(size_t count, int periods) {
    const size_t calls = heap.calls;
    for (int period = 0; period < periods; period++) {
        send_in_one_frame(count);
        send_in_one_frame(1);
        wf_end_period(world);
    }
    return heap.calls - calls;
}

FIXTURE_TEST(reclaim, events_free_a_burst_unless_it_keeps_coming_back, .threads = 1) {
    add_reader_and_sender();
    send_for_periods(1, 2);
    const size_t calm = heap.bytes;
    send_for_periods(CROWD, 3);
    cr_assert_gt(heap.bytes, calm + CROWD * sizeof(Score));
    ASSERT_EQ(send_for_periods(CROWD, 6), 0);
    send_for_periods(1, 4);
    cr_assert_lt(heap.bytes, calm + CROWD);
    ASSERT_EQ(send_for_periods(1, 6), 0);
}

FIXTURE_TEST(reclaim, cleared_events_keep_their_memory_until_a_trim, .threads = 1) {
    add_reader_and_sender();
    send_in_one_frame(CROWD);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    const size_t bytes = heap.bytes;
    let_time_pass();
    ASSERT_EQ(heap.bytes, bytes);
    ASSERT_OK(weft_world_trim(world));
    cr_assert_lt(heap.bytes, bytes - CROWD * sizeof(Score));
}
