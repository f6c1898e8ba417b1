/* A sync point: errors are delivered, and commands applied, on as many threads as that is worth. */
#include "scheduler/frame.h"
#include "scheduler/now.h"
#include "scheduler/pool/jobs.h"

enum { COPIED_ROWS_PER_JOB = 2048, SHAKEN_ROWS_PER_JOB = 8 };

static bool is_shaken(const weft_schedule *schedule) {
    return schedule->threads > 1 && wf_pool_shake(schedule->pool);
}

static unsigned full_width(const weft_schedule *schedule) {
    return schedule->threads == 1 ? 1 : wf_pool_full_width(schedule->pool);
}

static void share_copying(void *context, uint32_t count, void (*run)(void *data, uint32_t index),
                          void *data) {
    const weft_schedule *schedule = context;
    wf_pool_for(schedule->pool, count, full_width(schedule), run, data);
}

wf_executor wf_schedule_executor(weft_schedule *schedule) {
    return (wf_executor){share_copying, schedule,
                         is_shaken(schedule) ? SHAKEN_ROWS_PER_JOB : COPIED_ROWS_PER_JOB};
}

typedef struct flusher {
    const weft_schedule *schedule;
    const wf_pace *pace;
} flusher;

/* Time decides who runs the jobs, but not how many there are: a profile takes memory for each. */
static void share_flush(void *context, uint32_t count, void (*run)(void *data, uint32_t index),
                        void *data) {
    const flusher *own = context;
    const weft_schedule *schedule = own->schedule;
    const bool shares = is_shaken(schedule) || wf_pace_shares_flush(own->pace, count);
    const unsigned width = shares && count > 1 ? full_width(schedule) : 1;
    if (schedule->recorder)
        wf_record_flush_jobs(schedule->recorder, schedule->pool, width, count, run, data);
    else
        wf_pool_for(schedule->pool, count, width, run, data);
}

/* `pace` is that of the stage before it, or NULL. */
static bool flush_in_jobs(weft_schedule *schedule, wf_pace *pace) {
    weft_world *world = schedule->world;
    flusher own = {schedule, pace};
    const wf_executor executor = {
        share_flush, &own, is_shaken(schedule) ? SHAKEN_ROWS_PER_JOB : WF_FLUSH_ROWS_PER_JOB};
    const bool timed = pace && wf_has_commands(world);
    const uint64_t start_ns = timed ? wf_now_ns() : 0;
    const bool applied = wf_flush(world, &executor);
    if (timed) wf_pace_learn_flush(pace, world->round.changes.count, wf_now_ns() - start_ns);
    return applied;
}

static bool flush(weft_schedule *schedule, wf_pace *pace) {
    weft_world *world = schedule->world;
    /* Even on one thread a profile must show what others could have taken. */
    const bool in_jobs = schedule->threads > 1 || schedule->recorder;
    wf_serial_begin(schedule, WEFT_TASK_FLUSH, NULL);
    const bool applied = in_jobs ? flush_in_jobs(schedule, pace) : wf_flush(world, NULL);
    wf_serial_end(schedule);
    wf_faults_deliver(world);
    return applied;
}

bool wf_sync_point(weft_schedule *schedule, size_t index) {
    weft_world *world = schedule->world;
    wf_faults_deliver(world);
    if (schedule->recorder) schedule->recorder->sync = index;
    wf_pace *pace = index ? &schedule->stages.items[index - 1].pace : NULL;
    /* The commands and the watchers are the game's, and wait for its own sync point. */
    if (!schedule->presentation && wf_needs_flush(world) && !flush(schedule, pace)) return false;
    wf_catalog_pack(&world->catalog, &world->allocator);
    return true;
}
