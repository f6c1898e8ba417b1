/* Creating and destroying schedules, and the schedule as a module of its world. */
#include "scheduler/run/schedule.h"

#include "core/base/clock.h"
#include "core/exec/reduction.h"
#include "core/exec/run.h"
#include "scheduler/pool/jobs.h"
#include "scheduler/system/waves.h"

#include <stdio.h>
#include <string.h>

static void trim(wf_module *module) {
    weft_schedule *schedule = (weft_schedule *)module;
    const weft_allocator *allocator = &schedule->world->allocator;
    for (size_t i = 0; i < schedule->stages.count; i++)
        wf_stage_drop_plans(&schedule->stages.items[i], allocator);
    for (size_t i = 0; i < schedule->system_list.all.count; i++) {
        const wf_system *system = schedule->system_list.all.items[i];
        wf_waves_trim(system->waves, allocator);
        /* An exclusive system that calls for the trim may hold a partial result. */
        if (!system->in_callback) wf_reductions_trim(schedule->world, system->base.reductions);
    }
    wf_planner_destroy(schedule->planner, allocator);
    schedule->planner = NULL;
}

static void reclaim(wf_module *module, wf_period_end end) {
    weft_schedule *schedule = (weft_schedule *)module;
    if (end.shrunk) trim(module);
    for (size_t i = 0; end.expiring && i < schedule->stages.count; i++)
        wf_coverage_drop_expired(&schedule->stages.items[i].coverage);
    for (size_t i = 0; end.expiring && i < schedule->system_list.all.count; i++)
        wf_waves_trim(schedule->system_list.all.items[i]->waves, &schedule->world->allocator);
}

static void clear(wf_module *module, unsigned what) {
    if (what & WEFT_CLEAR_SYSTEMS) wf_systems_remove_all((weft_schedule *)module);
}

static void sweep(wf_module *module) {
    weft_schedule *schedule = (weft_schedule *)module;
    if (schedule->system_list.all.count != schedule->system_list.by_name.count)
        schedule->arranged = false;
    wf_system_list_sweep(&schedule->system_list, schedule->world);
}

static weft_status begin_destroy(weft_schedule *schedule) {
    schedule->destroying = true;
    return wf_systems_remove_all(schedule);
}

static void dispose(wf_module *module) {
    begin_destroy((weft_schedule *)module);
}

weft_status wf_schedule_destroy(weft_schedule *schedule) {
    weft_world *world = schedule->world;
    const weft_status status = begin_destroy(schedule);
    wf_module_detach(&schedule->module);
    wf_schedule_unlist(schedule);
    if (schedule->profiler) schedule->profiler_callbacks->destroy(schedule->profiler);
    wf_stages_release(schedule);
    wf_planner_destroy(schedule->planner, &world->allocator);
    wf_order_release(&schedule->order, &world->allocator);
    wf_system_list_release(&schedule->system_list, world);
    wf_layers_release(&schedule->layers, &world->allocator);
    wf_pool_release(schedule->pool);
    wf_free(&world->allocator, schedule, sizeof *schedule);
    return status;
}

static void destroy(wf_module *module) {
    wf_schedule_destroy((weft_schedule *)module);
}

static const wf_executor *executor(const wf_module *module) {
    return &((const weft_schedule *)module)->copy_executor;
}

static const wf_module_type schedule_module = {.trim = trim,
                                               .reclaim = reclaim,
                                               .clear = clear,
                                               .dispose = dispose,
                                               .sweep = sweep,
                                               .destroy = destroy,
                                               .executor = executor,
                                               .check_save = wf_schedule_check_save,
                                               .save = wf_schedule_save,
                                               .prepare_load = wf_schedule_prepare_load,
                                               .load = wf_schedule_load};

weft_status wf_schedule_create(weft_world *world, const char *function,
                               const weft_schedule_desc *desc, weft_schedule **created) {
    /* Its systems would be disposed of after parts of the world have been destroyed. */
    if (world->destroying)
        return WF_FAIL(world, WEFT_ERR_BUSY,
                       "%s: the world is being destroyed; make no schedule from its last callbacks",
                       function);
    const bool named = desc->name && desc->name[0];
    wf_ticker ticker;
    weft_status status = named ? wf_check_name(world, function, "schedule", desc->name) : WEFT_OK;
    if (status == WEFT_OK)
        status = wf_ticker_init(&ticker, world, function, desc->step, desc->max_ticks);
    if (status != WEFT_OK) return status;
    const unsigned threads = world->checks ? 1 : weft_pool_threads(desc->pool);
    weft_schedule *schedule = wf_alloc_zeroed(&world->allocator, sizeof *schedule);
    if (!schedule) return WF_FAIL_MEMORY(world, function);
    (void)snprintf(schedule->subject, sizeof schedule->subject, "schedule%s%s%s",
                   named ? " \"" : "", named ? desc->name : "", named ? "\"" : "");
    if (named) memcpy(schedule->name, desc->name, strlen(desc->name) + 1);
    schedule->world = world;
    schedule->pool = desc->pool;
    schedule->threads = threads;
    schedule->presentation = desc->presentation;
    schedule->clock_cost_ns = wf_clock_cost_ns();
    schedule->ticker = ticker;
    wf_layers_init(&schedule->layers);
    schedule->owner = (wf_system_owner){.world = world,
                                        .layers = &schedule->layers,
                                        .clock = &schedule->ticker.clock,
                                        .presentation = desc->presentation};
    if (desc->pool) wf_pool_retain(desc->pool);
    wf_module_attach(world, &schedule->module, &schedule_module);
    wf_executors_init(schedule);
    wf_schedule_list_by_name(schedule);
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

weft_status wf_schedule_enter(const weft_schedule *schedule, const char *function) {
    return schedule ? wf_enter(schedule->world, WF_ITERATING, function)
                    : WF_FAIL_NULL(NULL, function, "schedule");
}

weft_status wf_schedule_enter_idle(const weft_schedule *schedule, const char *function) {
    const weft_status status = wf_schedule_enter(schedule, function);
    if (status != WEFT_OK || !schedule->running) return status;
    return WF_FAIL(schedule->world, WEFT_ERR_BUSY, "%s: the %s is running; let it end first",
                   function, schedule->subject);
}

weft_status wf_schedule_check_change(const weft_schedule *schedule, const char *function) {
    return schedule->presentation ? WEFT_OK : wf_check_game_change(schedule->world, function);
}

void weft_schedule_destroy(weft_schedule *schedule) {
    if (!schedule || wf_schedule_check_change(schedule, __func__) != WEFT_OK) return;
    if (wf_defer_destroy(schedule->world, &schedule->module.pending_destroy)) {
        begin_destroy(schedule);
        return;
    }
    if (wf_schedule_enter_idle(schedule, __func__) != WEFT_OK) return;
    if (schedule->pins)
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

weft_status weft_layer_add(weft_schedule *schedule, const weft_layer_desc *desc) {
    static const weft_layer_desc defaults;
    const weft_status status = wf_schedule_enter(schedule, __func__);
    if (status != WEFT_OK) return status;
    return wf_layers_add(&schedule->layers, schedule->world, __func__, schedule->subject,
                         desc ? desc : &defaults);
}

/* weft_system_run puts its system in a schedule of its own, which lasts for one frame. */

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
    status = wf_system_add(schedule, __func__, desc);
    if (status == WEFT_OK) status = wf_schedule_run(schedule, __func__, dt, args);
    const weft_status disposal = wf_schedule_destroy(schedule);
    return status != WEFT_OK ? status : disposal;
}
