/* A search that takes several frames. Its result arrives in the same frame on every machine. */
#include <stdio.h>
#include <weft/weft.h>

enum { PATIENCE = 5 }; /* Frames. */

/* Kept outside the world, which a job must not access. */
typedef struct search {
    weft_pool *pool;
    weft_job job;
    uint64_t due;
    unsigned from, steps;
} search;

typedef unsigned Route;
WEFT_COMPONENT(Route, .lazy = true);

/* Stands in for a real search: counts the Collatz steps needed to reach 1. */
static void find_route(weft_pool *pool, weft_job job, void *context) {
    search *route = context;
    for (unsigned at = route->from; at != 1 && !weft_job_should_stop(pool, job); route->steps++)
        at = at % 2 ? 3 * at + 1 : at / 2;
}

static void navigate(weft_view *view) {
    search *route = view->context;
    if (route->job == WEFT_NO_JOB) {
        route->job = weft_job_submit(route->pool, find_route, route);
        route->due = view->clock->frame + PATIENCE;
    } else if (view->clock->frame == route->due) {
        weft_job_wait(route->pool, route->job);
        *WEFT_RESOURCE_MUT(view, Route) = route->steps;
    }
}

int main(void) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 4});
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    search route = {.pool = pool, .from = 27};
    const weft_system_desc navigation = {.name = "navigate",
                                         .run = navigate,
                                         .terms = {WEFT_WRITE_RESOURCE(Route)},
                                         .context = &route};
    weft_system_add(update, &navigation);

    int frames = 0;
    for (; frames < 100 && !*WEFT_RESOURCE_GET(world, Route); frames++)
        weft_schedule_run(update, 1.0F / 60, NULL);
    printf("a route of %u steps, after %d frames\n", *WEFT_RESOURCE_GET(world, Route), frames);
    weft_world_destroy(world);
    weft_pool_destroy(pool);
    return 0;
}
