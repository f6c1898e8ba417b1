/* A sync point: errors are delivered, and commands applied, on as many threads as that is worth. */
#include "core/base/clock.h"
#include "core/change/flush.h"
#include "core/storage/catalog.h"
#include "scheduler/run/frame.h"

/* `cost_model` is that of the stage before it, or NULL. */
static bool flush_in_jobs(weft_schedule *schedule, wf_cost_model *cost_model) {
    weft_world *world = schedule->world;
    const wf_flush_executor own = wf_flush_executor_of(schedule, cost_model);
    const bool timed = cost_model && wf_has_commands(world);
    const uint64_t start_ns = timed ? wf_now_ns() : 0;
    const bool applied = wf_flush(world, &own.executor);
    if (timed)
        wf_cost_model_learn_flush(cost_model, world->round->changes.count, wf_now_ns() - start_ns);
    return applied;
}

static bool flush(weft_schedule *schedule, wf_cost_model *cost_model) {
    weft_world *world = schedule->world;
    /* Even on one thread a profile must show what others could have taken. */
    const bool in_jobs = schedule->threads > 1 || schedule->recorder;
    wf_serial_begin(schedule, WEFT_TASK_FLUSH, NULL);
    const bool applied = in_jobs ? flush_in_jobs(schedule, cost_model) : wf_flush(world, NULL);
    wf_serial_end(schedule);
    wf_errors_deliver(world);
    return applied;
}

bool wf_sync_point(weft_schedule *schedule, size_t index) {
    weft_world *world = schedule->world;
    wf_errors_deliver(world);
    if (schedule->recorder) schedule->recorder->sync = index;
    wf_cost_model *cost_model = index ? &schedule->stages.items[index - 1].cost_model : NULL;
    /* The commands and the watchers are the game's, and wait for its own sync point. */
    if (!schedule->presentation && wf_needs_flush(world) && !flush(schedule, cost_model))
        return false;
    wf_catalog_pack(&world->catalog, &world->allocator);
    return true;
}
