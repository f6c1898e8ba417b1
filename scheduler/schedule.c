/* A schedule's life, and the systems that are added to it and taken from it. */
#include "scheduler/schedule.h"

#include "scheduler/jobs.h"
#include "scheduler/profile/profiler.h"

#include <stdio.h>

static void trim(wf_attachment *attachment) {
    weft_schedule *schedule = (weft_schedule *)attachment;
    const weft_allocator *allocator = &schedule->world->allocator;
    for (size_t i = 0; i < schedule->stages.count; i++)
        wf_stage_drop_plans(&schedule->stages.items[i], allocator);
    wf_planner_destroy(schedule->planner, allocator);
    schedule->planner = NULL;
}

static void destroy(wf_attachment *attachment) {
    weft_schedule *schedule = (weft_schedule *)attachment;
    weft_world *world = schedule->world;
    wf_detach(world, attachment);
    wf_profiler_destroy(schedule->profiler);
    wf_stages_release(schedule);
    wf_planner_destroy(schedule->planner, &world->allocator);
    wf_order_release(&schedule->order, &world->allocator);
    wf_roster_release(&schedule->roster, world);
    weft_pool_destroy(schedule->pool);
    wf_free(&world->allocator, schedule, sizeof *schedule);
}

weft_schedule *weft_schedule_create(weft_world *world, const weft_schedule_desc *desc) {
    static const weft_schedule_desc defaults;
    if (!desc) desc = &defaults;
    const bool named = desc->name && desc->name[0];
    if (wf_enter(world, WF_ITERATING, __func__) != WEFT_OK ||
        (named && wf_check_name(world, __func__, "schedule", desc->name) != WEFT_OK))
        return NULL;
    const unsigned threads = world->checks ? 1 : weft_pool_threads(desc->pool);
    weft_schedule *schedule = wf_seats_reserve(world, threads)
                                  ? wf_alloc_zeroed(&world->allocator, sizeof *schedule)
                                  : NULL;
    if (!schedule) {
        (void)WF_FAIL_MEMORY(world, __func__);
        return NULL;
    }
    (void)snprintf(schedule->subject, sizeof schedule->subject, "schedule%s%s%s",
                   named ? " \"" : "", named ? desc->name : "", named ? "\"" : "");
    if (named) memcpy(schedule->name, desc->name, strlen(desc->name) + 1);
    schedule->attachment = (wf_attachment){.trim = trim, .destroy = destroy};
    schedule->world = world;
    schedule->pool = desc->pool;
    schedule->threads = threads;
    schedule->clock_cost_ns = wf_clock_cost_ns();
    if (desc->pool) wf_pool_retain(desc->pool);
    wf_attach(world, &schedule->attachment);
    return schedule;
}

weft_status wf_schedule_enter(const weft_schedule *schedule, const char *call) {
    return schedule ? wf_enter(schedule->world, WF_ITERATING, call)
                    : WF_FAIL_NULL(NULL, call, "schedule");
}

weft_status wf_schedule_enter_at_rest(const weft_schedule *schedule, const char *call) {
    const weft_status status = wf_schedule_enter(schedule, call);
    if (status != WEFT_OK || !schedule->running) return status;
    return WF_FAIL(schedule->world, WEFT_ERR_BUSY, "%s: the %s is running; let it end first", call,
                   schedule->subject);
}

void weft_schedule_destroy(weft_schedule *schedule) {
    if (schedule && wf_schedule_enter_at_rest(schedule, __func__) == WEFT_OK)
        destroy(&schedule->attachment);
}

static weft_status check_newcomer(const weft_schedule *schedule, const char *call,
                                  const weft_system_desc *desc) {
    const char *name = desc ? desc->name : NULL;
    const weft_status status = wf_check_name(schedule->world, call, "system", name);
    if (status != WEFT_OK) return status;
    if (wf_roster_find(&schedule->roster, name))
        return WF_FAIL(schedule->world, WEFT_ERR_INVALID,
                       "%s: the %s already has a system \"%s\"; choose another name, or remove "
                       "that one first",
                       call, schedule->subject, name);
    if (schedule->roster.by_name.count == WEFT_MAX_SYSTEMS)
        return WF_FAIL(schedule->world, WEFT_ERR_LIMIT,
                       "%s: the system \"%s\" would pass the limit of %d in the %s; use a second "
                       "schedule",
                       call, name, WEFT_MAX_SYSTEMS, schedule->subject);
    return WEFT_OK;
}

weft_status weft_system_add(weft_schedule *schedule, const weft_system_desc *desc) {
    weft_status status = wf_schedule_enter(schedule, __func__);
    if (status == WEFT_OK) status = check_newcomer(schedule, __func__, desc);
    if (status != WEFT_OK) return status;
    if (!wf_roster_reserve(&schedule->roster, &schedule->world->allocator))
        return WF_FAIL_MEMORY(schedule->world, __func__);
    wf_system *system;
    const wf_baseline baseline = wf_baseline_of(schedule->world);
    status = wf_system_create(schedule->world, desc, &system);
    if (status != WEFT_OK) return wf_retract_on_failure(schedule->world, baseline, status);
    wf_roster_add(&schedule->roster, system);
    schedule->arranged = false;
    return WEFT_OK;
}

static weft_status look_up(const weft_schedule *schedule, const char *call, const char *name,
                           wf_system **system) {
    *system = NULL;
    const weft_status status = wf_schedule_enter(schedule, call);
    if (status != WEFT_OK) return status;
    if (!name) return WF_FAIL_NULL(schedule->world, call, "name");
    *system = wf_roster_find(&schedule->roster, name);
    return WEFT_OK;
}

static weft_status require(const weft_schedule *schedule, const char *call, const char *name,
                           wf_system **system) {
    const weft_status status = look_up(schedule, call, name, system);
    if (status != WEFT_OK || *system) return status;
    return WF_FAIL(schedule->world, WEFT_ERR_INVALID,
                   "%s: the %s has no system \"%.*s\"; correct the name", call, schedule->subject,
                   WEFT_MAX_NAME, name);
}

weft_status weft_system_remove(weft_schedule *schedule, const char *name) {
    wf_system *system;
    const weft_status status = require(schedule, __func__, name, &system);
    if (status != WEFT_OK) return status;
    wf_roster_remove(&schedule->roster, system);
    schedule->arranged = false;
    if (!schedule->running) wf_roster_sweep(&schedule->roster, schedule->world);
    return WEFT_OK;
}

weft_status weft_system_enable(weft_schedule *schedule, const char *name, bool enabled) {
    wf_system *system;
    const weft_status status = require(schedule, __func__, name, &system);
    if (status != WEFT_OK) return status;
    system->info.enabled = enabled;
    wf_plan *plan = schedule->arranged ? &wf_stage_of(schedule, system)->plan : NULL;
    if (plan && wf_is_misplanned(system, plan)) plan->built = false;
    return WEFT_OK;
}

const weft_system_info *weft_system_find(const weft_schedule *schedule, const char *name) {
    wf_system *system;
    look_up(schedule, __func__, name, &system);
    return system ? &system->info : NULL;
}
