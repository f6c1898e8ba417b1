#include <inttypes.h>
#include <stdio.h>
#include <weft/weft.h>

typedef struct {
    int32_t height, speed; /* In millimetres, and millimetres a frame. */
} Flight;
typedef int32_t Fuse; /* Frames until it bursts. */
typedef int32_t Gravity;
typedef int32_t Record;

WEFT_COMPONENT(Flight, .fields = WEFT_FIELDS(WEFT_MEMBERS(Flight, height, speed)));
WEFT_COMPONENT(Fuse);
WEFT_COMPONENT(Gravity);
WEFT_COMPONENT(Record);
WEFT_TAG(Spark);

static void fly(weft_view *view) {
    const Gravity gravity = *WEFT_RESOURCE(view, Gravity);
    Flight *flight = WEFT_COLUMN_MUT(view, Flight);
    for (size_t i = 0; i < view->count; i++) {
        flight[i].speed -= gravity;
        flight[i].height += flight[i].speed;
    }
}

static void measure(weft_view *view) {
    Record *record = WEFT_RESOURCE_MUT(view, Record);
    const Flight *flight = WEFT_COLUMN(view, Flight);
    for (size_t i = 0; i < view->count; i++)
        if (flight[i].height > *record) *record = flight[i].height;
}

static void burst(weft_view *view) {
    Fuse *fuse = WEFT_COLUMN_MUT(view, Fuse);
    const Flight *flight = WEFT_COLUMN(view, Flight);
    for (size_t i = 0; i < view->count; i++) {
        if (--fuse[i] > 0) continue;
        weft_defer_despawn(view->commands, view->entities[i]);
        for (int32_t speed = -100; speed <= 100; speed += 100)
            WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Flight, flight[i].height, speed),
                             WEFT_DEFAULT(Spark));
    }
}

static weft_schedule *set_up(weft_world *world, unsigned threads) {
    WEFT_RESOURCE_SET(world, Gravity, 3);
    WEFT_RESOURCE_SET(world, Record, 0);
    for (int32_t i = 0; i < 20000; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Flight, 0, 500 + i % 200), WEFT_VALUE(Fuse, 11 + i % 100));

    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = threads});
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    weft_pool_destroy(pool); /* The schedule keeps it alive. */

    const weft_system_desc systems[] = {
        {.name = "fly", .each = fly, .terms = {WEFT_WRITE(Flight), WEFT_READ_RESOURCE(Gravity)}},
        {.name = "measure",
         .each = measure,
         .terms = {WEFT_READ(Flight), WEFT_WITH(Spark), WEFT_WRITE_RESOURCE(Record)}},
        {.name = "burst",
         .each = burst,
         .terms = {WEFT_WRITE(Fuse), WEFT_READ(Flight)},
         .defers = true},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++)
        weft_system_add(update, &systems[i]);
    return update;
}

static void play(weft_world *world, weft_schedule *update, int frames) {
    for (int frame = 0; frame < frames; frame++)
        if (weft_schedule_run(update, 1.0F / 60, NULL) != WEFT_OK) return;
    const uint64_t hash = weft_world_hash(world);
    if (hash == 0) return; /* The hash failed, and Weft has printed why. */
    printf("%zu entities, record %" PRId32 " mm, hash %016" PRIx64 "\n", weft_entity_count(world),
           *WEFT_RESOURCE_GET(world, Record), hash);
}
