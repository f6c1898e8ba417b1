/* A system that runs once is the only one of a schedule that lasts for one frame. */
#include "core/call/run.h"
#include "scheduler/systems/lifecycle.h"

static bool has_place(const weft_system_desc *desc) {
    bool placed = desc->layer || desc->order || desc->step != 0;
    for (size_t i = 0; i < WEFT_MAX_CONSTRAINTS; i++)
        placed = placed || desc->after[i] || desc->before[i];
    return placed;
}

weft_status weft_system_run(weft_world *world, weft_pool *pool, const weft_system_desc *desc,
                            float dt, void *args) {
    static const weft_system_desc defaults;
    if (!desc) desc = &defaults;
    weft_status status = wf_run_check(world, __func__);
    if (status == WEFT_OK) status = wf_check_name(world, __func__, "system", desc->name);
    if (status != WEFT_OK) return status;
    if (has_place(desc))
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the system \"%s\" runs once and alone; leave out .layer, .order, "
                       ".after, .before and .step",
                       __func__, desc->name);
    weft_schedule *schedule;
    status = wf_schedule_create(world, __func__, &(weft_schedule_desc){.pool = pool}, &schedule);
    if (status != WEFT_OK) return status;
    status = wf_enlist(schedule, __func__, desc);
    if (status == WEFT_OK) status = wf_schedule_run(schedule, __func__, dt, args);
    const weft_status disposal = wf_schedule_destroy(schedule);
    return status != WEFT_OK ? status : disposal;
}
