/* A schedule's life, and the systems that are added to it and taken from it. */
#include "scheduler/schedule.h"

#include "core/call/reduction.h"
#include "scheduler/keeper.h"
#include "scheduler/now.h"
#include "scheduler/pool/jobs.h"
#include "scheduler/profile/profiler.h"
#include "scheduler/systems/lifecycle.h"
#include "scheduler/systems/waves.h"

#include <stdio.h>

static void trim(wf_attachment *attachment) {
    weft_schedule *schedule = (weft_schedule *)attachment;
    const weft_allocator *allocator = &schedule->world->allocator;
    for (size_t i = 0; i < schedule->stages.count; i++)
        wf_stage_drop_plans(&schedule->stages.items[i], allocator);
    for (size_t i = 0; i < schedule->roster.all.count; i++) {
        const wf_system *system = schedule->roster.all.items[i];
        wf_waves_trim(system->waves, allocator);
        /* An exclusive system that trims may hold a partial result. */
        if (!system->called) wf_reductions_trim(schedule->world, system->actor.reductions);
    }
    wf_planner_destroy(schedule->planner, allocator);
    schedule->planner = NULL;
}

static void clear(wf_attachment *attachment, unsigned what) {
    if (what & WEFT_CLEAR_SYSTEMS) wf_retire_all((weft_schedule *)attachment);
}

static void free_ended(wf_attachment *attachment) {
    weft_schedule *schedule = (weft_schedule *)attachment;
    if (schedule->roster.all.count != schedule->roster.by_name.count) schedule->arranged = false;
    wf_roster_sweep(&schedule->roster, schedule->world);
}

static weft_status wind_up(weft_schedule *schedule) {
    schedule->ending = true;
    return wf_retire_all(schedule);
}

static void dispose(wf_attachment *attachment) {
    wind_up((weft_schedule *)attachment);
}

weft_status wf_schedule_destroy(weft_schedule *schedule) {
    weft_world *world = schedule->world;
    const weft_status status = wind_up(schedule);
    wf_detach(&schedule->attachment);
    wf_profiler_destroy(schedule->profiler);
    wf_stages_release(schedule);
    wf_planner_destroy(schedule->planner, &world->allocator);
    wf_order_release(&schedule->order, &world->allocator);
    wf_roster_release(&schedule->roster, world);
    wf_layers_release(&schedule->layers, &world->allocator);
    wf_pool_release(schedule->pool);
    wf_free(&world->allocator, schedule, sizeof *schedule);
    return status;
}

static void destroy(wf_attachment *attachment) {
    wf_schedule_destroy((weft_schedule *)attachment);
}

weft_status wf_schedule_create(weft_world *world, const char *call, const weft_schedule_desc *desc,
                               weft_schedule **created) {
    /* Its systems would be disposed of when the world is no longer whole. */
    if (world->ending)
        return WF_FAIL(world, WEFT_ERR_BUSY,
                       "%s: the world is being destroyed; make no schedule from its last callbacks",
                       call);
    const bool named = desc->name && desc->name[0];
    wf_ticker ticker;
    weft_status status = named ? wf_check_name(world, call, "schedule", desc->name) : WEFT_OK;
    if (status == WEFT_OK)
        status = wf_ticker_init(&ticker, world, call, desc->step, desc->max_ticks);
    if (status != WEFT_OK) return status;
    const unsigned threads = world->checks ? 1 : weft_pool_threads(desc->pool);
    weft_schedule *schedule = wf_seats_reserve(world, threads)
                                  ? wf_alloc_zeroed(&world->allocator, sizeof *schedule)
                                  : NULL;
    if (!schedule) return WF_FAIL_MEMORY(world, call);
    (void)snprintf(schedule->subject, sizeof schedule->subject, "schedule%s%s%s",
                   named ? " \"" : "", named ? desc->name : "", named ? "\"" : "");
    if (named) memcpy(schedule->name, desc->name, strlen(desc->name) + 1);
    schedule->attachment = (wf_attachment){.trim = trim,
                                           .clear = clear,
                                           .dispose = dispose,
                                           .free_ended = free_ended,
                                           .destroy = destroy,
                                           .keeper = &wf_schedule_keeper};
    schedule->world = world;
    schedule->pool = desc->pool;
    schedule->threads = threads;
    schedule->presentation = desc->presentation;
    schedule->clock_cost_ns = wf_clock_cost_ns();
    schedule->ticker = ticker;
    wf_layers_init(&schedule->layers);
    if (desc->pool) wf_pool_retain(desc->pool);
    wf_attach(world, &schedule->attachment);
    schedule->slot = wf_free_slot(schedule);
    *created = schedule;
    return WEFT_OK;
}

weft_schedule *weft_schedule_create(weft_world *world, const weft_schedule_desc *desc) {
    static const weft_schedule_desc defaults;
    weft_schedule *schedule = NULL;
    if (wf_enter(world, WF_ITERATING, __func__) == WEFT_OK)
        wf_schedule_create(world, __func__, desc ? desc : &defaults, &schedule);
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

/* Which systems a game has, and which are enabled, is a part of the game. */
static weft_status check_changer(const weft_schedule *schedule, const char *call) {
    return schedule->presentation ? WEFT_OK : wf_check_game_change(schedule->world, call);
}

void weft_schedule_destroy(weft_schedule *schedule) {
    if (!schedule || check_changer(schedule, __func__) != WEFT_OK) return;
    if (wf_defer_destroy(schedule->world, &schedule->attachment.ended)) {
        wind_up(schedule);
        return;
    }
    if (wf_schedule_enter_at_rest(schedule, __func__) != WEFT_OK) return;
    if (schedule->holds)
        wf_report(schedule->world, WEFT_ERR_BUSY,
                  "%s: an .init or .dispose in the %s is running; let it end first", __func__,
                  schedule->subject);
    else
        wf_schedule_destroy(schedule);
}

const weft_clock *weft_schedule_clock(const weft_schedule *schedule) {
    if (schedule) return &schedule->ticker.clock;
    (void)WF_FAIL_NULL(NULL, __func__, "schedule");
    return NULL;
}

weft_status weft_system_add(weft_schedule *schedule, const weft_system_desc *desc) {
    weft_status status = wf_schedule_enter(schedule, __func__);
    if (status == WEFT_OK) status = check_changer(schedule, __func__);
    return status == WEFT_OK ? wf_enlist(schedule, __func__, desc) : status;
}

static weft_status look_up(const weft_schedule *schedule, wf_phase last_allowed, const char *call,
                           const char *name, wf_system **system) {
    *system = NULL;
    if (!schedule) return WF_FAIL_NULL(NULL, call, "schedule");
    const weft_status status = wf_enter(schedule->world, last_allowed, call);
    if (status != WEFT_OK) return status;
    if (!name) return WF_FAIL_NULL(schedule->world, call, "name");
    *system = wf_roster_find(&schedule->roster, name);
    return WEFT_OK;
}

static weft_status require(const weft_schedule *schedule, wf_phase last_allowed, const char *call,
                           const char *name, wf_system **system) {
    const weft_status status = look_up(schedule, last_allowed, call, name, system);
    if (status != WEFT_OK) return status;
    if (*system) return check_changer(schedule, call);
    return WF_FAIL(schedule->world, WEFT_ERR_INVALID,
                   "%s: the %s has no system \"%.*s\"; correct the name", call, schedule->subject,
                   WEFT_MAX_NAME, name);
}

weft_status weft_system_remove(weft_schedule *schedule, const char *name) {
    const bool sealed = schedule && wf_phase_of(schedule->world) == WF_SEALED;
    /* A clear and the world's end remove the systems before the values that own them. */
    if (sealed && !schedule->roster.by_name.count) return WEFT_OK;
    wf_system *system;
    const weft_status status =
        require(schedule, sealed ? WF_SEALED : WF_ITERATING, __func__, name, &system);
    return status == WEFT_OK ? wf_retire(schedule, system) : status;
}

weft_status weft_system_replace(weft_schedule *schedule, const weft_system_desc *desc) {
    wf_system *system = NULL;
    weft_status status = wf_schedule_enter_at_rest(schedule, __func__);
    if (status == WEFT_OK)
        status = require(schedule, WF_ITERATING, __func__, desc ? desc->name : NULL, &system);
    return status == WEFT_OK ? wf_replace(schedule, __func__, system, desc) : status;
}

void wf_system_set_enabled(weft_schedule *schedule, wf_system *system, bool enabled) {
    system->info.enabled = enabled;
    wf_plan *plan = schedule->arranged ? &wf_stage_of(schedule, system)->plan : NULL;
    if (plan && wf_is_misplanned(system, plan)) plan->built = false;
}

weft_status weft_system_enable(weft_schedule *schedule, const char *name, bool enabled) {
    wf_system *system;
    const weft_status status = require(schedule, WF_ITERATING, __func__, name, &system);
    if (status != WEFT_OK) return status;
    wf_system_set_enabled(schedule, system, enabled);
    return WEFT_OK;
}

const weft_system_info *weft_system_find(const weft_schedule *schedule, const char *name) {
    wf_system *system;
    look_up(schedule, WF_REPORTING, __func__, name, &system);
    return system ? &system->info : NULL;
}
