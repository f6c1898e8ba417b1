/* One pool runs the frames of a schedule, and a background job beside them. */
#include <stdio.h>
#include <weft/weft.h>

typedef struct search {
    unsigned at, steps;
} search;

/* Stands in for a real search: counts the Collatz steps needed to reach 1. */
static void find_path(weft_pool *pool, weft_job job, void *context) {
    search *path = context;
    for (; path->at != 1 && !weft_job_should_stop(pool, job); path->steps++)
        path->at = path->at % 2 ? 3 * path->at + 1 : path->at / 2;
}

static void search_during_frames(weft_pool *pool, weft_schedule *update) {
    search path = {.at = 27};
    const weft_job job = weft_job_submit(pool, find_path, &path);
    for (int frame = 0; frame < 10 && !weft_job_ended(pool, job); frame++)
        weft_schedule_run(update, 1.0F / 60, NULL);
    weft_job_wait(pool, job); /* It returns at once if the job has ended. */
    printf("the path has %u steps\n", path.steps);
}

int main(void) {
    /* The caller is one of the four. */
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 4});
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});

    printf("the pool has %u threads\n", weft_pool_threads(pool));
    search_during_frames(pool, update);

    weft_world_destroy(world);
    weft_pool_destroy(pool);
    return 0;
}
