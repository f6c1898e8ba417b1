/* Rockets climb until their fuel is spent, and then turn into sparks. */
#include <stdio.h>
#include <weft/weft.h>

typedef struct {
    float height, speed;
} Flight;
typedef struct {
    int frames;
} Fuel;
WEFT_COMPONENT(Flight, .fields = WEFT_FIELDS(WEFT_MEMBERS(Flight, height, speed)));
WEFT_COMPONENT(Fuel, .fields = WEFT_FIELDS(WEFT_MEMBERS(Fuel, frames)));
WEFT_TAG(Spark);

static void fly(weft_view *view) {
    Flight *flight = WEFT_COLUMN_MUT(view, Flight);
    for (size_t i = 0; i < view->count; i++)
        flight[i].height += flight[i].speed * view->dt;
}

static void burst(weft_view *view) {
    Fuel *fuel = WEFT_COLUMN_MUT(view, Fuel);
    const Flight *flight = WEFT_COLUMN(view, Flight);
    for (size_t i = 0; i < view->count; i++) {
        if (--fuel[i].frames > 0) continue;
        weft_defer_despawn(view->commands, view->entities[i]);
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Flight, flight[i].height, -1),
                         WEFT_DEFAULT(Spark));
    }
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_pool *pool = weft_pool_create(NULL); /* One thread for each core. */
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});

    /* The terms are all that Weft needs to run these in parallel. */
    weft_system_add(update,
                    &(weft_system_desc){.name = "fly", .each = fly, .terms = {WEFT_WRITE(Flight)}});
    weft_system_add(update, &(weft_system_desc){.name = "burst",
                                                .each = burst,
                                                .terms = {WEFT_WRITE(Fuel), WEFT_READ(Flight)},
                                                .defers = true});

    for (int i = 0; i < 100000; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Flight, 0, 40), WEFT_VALUE(Fuel, 51 + i % 100));

    weft_status status = WEFT_OK;
    for (int frame = 0; frame < 60 && status == WEFT_OK; frame++)
        status = weft_schedule_run(update, 1.0F / 60, NULL);

    weft_query *rockets = weft_query_create(world, &(weft_query_desc){.terms = {WEFT_WITH(Fuel)}});
    weft_query *sparks = weft_query_create(world, &(weft_query_desc){.terms = {WEFT_WITH(Spark)}});
    printf("rockets %zu, sparks %zu\n", weft_query_count(rockets), weft_query_count(sparks));

    weft_world_destroy(world); /* Also destroys its schedule and queries. */
    weft_pool_destroy(pool);
    return status != WEFT_OK;
}
