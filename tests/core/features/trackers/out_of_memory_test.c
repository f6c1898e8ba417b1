#include "tests/support/out_of_memory.h"

#define FRESH(payload) ((Owned[]){owned_new(payload)})

static void prepare(void) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    for (int32_t i = 0; i < 6; i++)
        WEFT_SPAWN(world, NEW_OWNED(i));
}

/* The resource carries each change into the world's hash, so one that is lost or repeated shows. */
static void add_up(weft_world *watched, const weft_change *change, void *context) {
    const Owned *before = change->before;
    const Owned *after = change->after;
    int64_t *total = context;
    cr_assert(watched == world);
    *total = (*total * 31 + (int64_t)change->entity + 7 * (before ? before->payload : -1) +
              11 * (after ? after->payload : -1)) %
             1000003;
}

static weft_status poll_into_score(weft_tracker *tracker) {
    const weft_change *changes;
    size_t count;
    const weft_status status = weft_tracker_poll(tracker, &changes, &count);
    for (size_t i = 0; i < count; i++)
        add_up(world, &changes[i], &WEFT_RESOURCE_GET(world, Score)->total);
    return status;
}

static void change_much(void) {
    STEP(WEFT_SET_FROM(world, 1, Owned, FRESH(50)));
    STEP(WEFT_REMOVE(world, 2, Owned));
    STEP(weft_despawn(world, 3));
    for (int32_t i = 0; i < 20; i++)
        MAKE(WEFT_SPAWN(world, NEW_OWNED(i)));
}

static void polls(void) {
    weft_tracker *tracker = NULL;
    const weft_tracker_desc desc = {.type = WEFT_TYPE(Owned), .guard = WEFT_TYPE(Frozen)};
    MAKE(tracker = weft_tracker_create(world, &desc));
    STEP(poll_into_score(tracker));
    change_much();
    STEP(poll_into_score(tracker));
    for (weft_entity entity = 4; entity < 26; entity++)
        STEP(weft_despawn(world, entity));
    STEP(poll_into_score(tracker));
    STEP(poll_into_score(tracker));
    STEP(weft_world_trim(world));
    STEP(weft_despawn(world, 1));
    STEP(poll_into_score(tracker));
}

Test(trackers_out_of_memory, a_poll_that_fails_loses_no_change) {
    sweep_allocations_after(prepare, polls, (fixture_desc){0});
}

static void watches(void) {
    static int64_t total;
    total = 0;
    const weft_tracker_desc desc = {
        .type = WEFT_TYPE(Owned), .fields = {"payload"}, .on_change = add_up, .context = &total};
    MAKE(weft_tracker_create(world, &desc));
    FLUSH_IN_ROUNDS();
    change_much();
    STEP(weft_defer_despawn(commands, 4));
    FLUSH_IN_ROUNDS();
    STEP(WEFT_RESOURCE_SET(world, Score, total));
}

Test(trackers_out_of_memory, a_watcher_without_memory_catches_up_at_the_next_flush) {
    sweep_allocations_after(prepare, watches, (fixture_desc){0});
}
