/*
 * Adding, replacing and removing a schedule's systems, and injecting their resources.
 *
 * `init` and `dispose` have the world, and may themselves add and remove systems. So the schedule
 * is pinned around them, which keeps it and its removed systems in memory.
 */
#include "core/exec/resources.h"
#include "core/exec/run.h"
#include "core/features/events/events.h"
#include "core/query/effects.h"
#include "scheduler/run/schedule.h"

#include <string.h>

static void unpin(weft_schedule *schedule) {
    if (--schedule->pins || schedule->running) return;
    /* The call that ran a type's callback may be using a system's queries or events. */
    if (wf_phase_of(schedule->world) == WF_SEALED)
        schedule->world->has_pending_destroys = true;
    else
        wf_system_list_sweep(&schedule->system_list, schedule->world);
}

static void inject(const wf_system *system) {
    for (size_t i = 0; i < system->injections.count; i++) {
        const wf_term *term = &system->injections.items[i];
        memcpy(term->inject, (const void *)&term->type->resource, sizeof(void *));
    }
}

static weft_status check_injections(const weft_world *world, const char *subject,
                                    const wf_system *system) {
    for (size_t i = 0; i < system->injections.count; i++) {
        const wf_type *type = system->injections.items[i].type;
        if (!type->resource && !type->descriptor.type.lazy)
            return WF_FAIL(world, WEFT_ERR_ABSENT,
                           "%s: the system \"%s\" asks for \"%s\" to be injected, and there is no "
                           "such resource; set or provide it first",
                           subject, system->info.name, wf_type_name(type));
    }
    return WEFT_OK;
}

/* `needed` are the terms whose lazy resources must exist. */
static weft_status prepare_resources(weft_world *world, const char *subject,
                                     const wf_system *system, wf_terms needed) {
    weft_status status = check_injections(world, subject, system);
    if (status == WEFT_OK) status = wf_check_game_writes(world, subject, system->base.terms);
    if (status == WEFT_OK) status = wf_resources_prepare(world, subject, needed);
    if (status == WEFT_OK) inject(system);
    return status;
}

weft_status wf_stage_prepare_resources(weft_schedule *schedule, const wf_stage *stage) {
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < stage->graph.system_count && status == WEFT_OK; i++) {
        const wf_system *system = stage->graph.systems[i];
        if ((system->needs_resources || schedule->world->late_lazy) && system->info.enabled)
            status =
                prepare_resources(schedule->world, schedule->subject, system, system->base.terms);
    }
    return status;
}

static weft_status dispose(weft_schedule *schedule, const wf_system *system) {
    /* In a type's callback this is left to the sweep, because the event queues may be changing. */
    if (wf_phase_of(schedule->world) != WF_SEALED)
        wf_ports_stop_reading(schedule->world, &system->base);
    if (!system->dispose) return WEFT_OK;
    const wf_role outer = wf_role_begin(schedule->world, wf_role_of(schedule));
    inject(system);
    const weft_status status = wf_call_with_world(schedule->world, &system->base, system->dispose);
    wf_role_end(schedule->world, outer);
    return status;
}

void wf_system_leave(weft_schedule *schedule, wf_system *system) {
    system->in_callback = false;
    if (system->base.removed) dispose(schedule, system);
}

static weft_status remove_system(weft_schedule *schedule, wf_system *system) {
    wf_system_list_remove(&schedule->system_list, system);
    schedule->arranged = false;
    schedule->pins++;
    const weft_status status = system->in_callback ? WEFT_OK : dispose(schedule, system);
    unpin(schedule);
    return status;
}

weft_status wf_systems_remove_all(weft_schedule *schedule) {
    weft_status first = WEFT_OK;
    schedule->pins++;
    wf_system_list_sort(&schedule->system_list);
    for (size_t i = schedule->system_list.all.count; i-- > 0;) {
        wf_system *system = schedule->system_list.all.items[i];
        const weft_status status = system->base.removed ? WEFT_OK : remove_system(schedule, system);
        if (first == WEFT_OK) first = status;
    }
    unpin(schedule);
    return first;
}

static weft_status check_new_system(const weft_schedule *schedule, const char *function,
                                    const weft_system_desc *desc) {
    const char *name = desc ? desc->name : NULL;
    const weft_status status = wf_check_name(schedule->world, function, "system", name);
    if (status != WEFT_OK) return status;
    if (schedule->destroying)
        return WF_FAIL(schedule->world, WEFT_ERR_BUSY,
                       "%s: the %s is being destroyed; add the system \"%s\" to another", function,
                       schedule->subject, name);
    if (wf_system_list_find(&schedule->system_list, name))
        return WF_FAIL(schedule->world, WEFT_ERR_INVALID,
                       "%s: the %s already has a system \"%s\"; choose another name, or call "
                       "weft_system_replace",
                       function, schedule->subject, name);
    if (schedule->system_list.by_name.count == WEFT_MAX_SYSTEMS)
        return WF_FAIL(schedule->world, WEFT_ERR_LIMIT,
                       "%s: the system \"%s\" would pass the limit of %d in the %s; use a second "
                       "schedule",
                       function, name, WEFT_MAX_SYSTEMS, schedule->subject);
    return WEFT_OK;
}

static weft_status create(weft_schedule *schedule, const char *function,
                          const weft_system_desc *desc, wf_system **created) {
    weft_world *world = schedule->world;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    const size_t resources = world->resources.count;
    const size_t placeholders = world->placeholders.count;
    weft_status status = wf_system_create(&schedule->owner, function, desc, created);
    if (status != WEFT_OK) return wf_roll_back_on_failure(world, savepoint, status);
    status = prepare_resources(world, function, *created, (*created)->injections);
    if (status == WEFT_OK) return WEFT_OK;
    wf_system_destroy(world, *created);
    /* Once a lazy resource's `init` has run, its commands may name the new types. */
    if (world->resources.count == resources && world->placeholders.count == placeholders)
        wf_roll_back(world, savepoint);
    wf_resources_roll_back(world, resources);
    return status;
}

static weft_status initialise(weft_schedule *schedule, wf_system *system, weft_view_fn *init) {
    schedule->pins++;
    wf_system_enter(system);
    const weft_status status = wf_call_with_world(schedule->world, &system->base, init);
    if (status != WEFT_OK && !system->base.removed) remove_system(schedule, system);
    wf_system_leave(schedule, system);
    unpin(schedule);
    return status;
}

weft_status wf_system_add(weft_schedule *schedule, const char *function,
                          const weft_system_desc *desc) {
    weft_status status = check_new_system(schedule, function, desc);
    if (status != WEFT_OK) return status;
    if (!wf_system_list_reserve(&schedule->system_list, &schedule->world->allocator))
        return WF_FAIL_MEMORY(schedule->world, function);
    const wf_role outer = wf_role_begin(schedule->world, wf_role_of(schedule));
    wf_system *system;
    status = create(schedule, function, desc, &system);
    if (status == WEFT_OK) {
        wf_system_list_add(&schedule->system_list, system);
        schedule->arranged = false;
        if (desc->init) status = initialise(schedule, system, desc->init);
    }
    wf_role_end(schedule->world, outer);
    return status;
}

/* A filter that now matches other rows keeps its new cursor, since it has not seen them. */
static void inherit_cursors(wf_system *replacement, const wf_system *former) {
    if (replacement->query && former->query &&
        wf_queries_filter_alike(replacement->query, former->query)) {
        wf_cursor_set(&replacement->query->cursor, wf_cursor_get(&former->query->cursor));
        wf_cursor_set(&replacement->query->presentation_cursor,
                      wf_cursor_get(&former->query->presentation_cursor));
    }
    for (size_t i = 0; i < wf_min(replacement->base.query_count, former->base.query_count); i++)
        if (wf_queries_filter_alike(replacement->queries[i], former->queries[i]))
            wf_cursor_set(&replacement->cursors[i], wf_cursor_get(&former->cursors[i]));
}

static void inherit(const weft_schedule *schedule, wf_system *replacement,
                    const wf_system *former) {
    replacement->sequence = former->sequence;
    replacement->list_index = former->list_index;
    replacement->info.enabled = former->info.enabled;
    replacement->info.commands_queued = former->info.commands_queued;
    replacement->info.commands_dropped = former->info.commands_dropped;
    replacement->info.events_lost = former->info.events_lost;
    wf_system_resume(&schedule->owner, replacement,
                     wf_system_has_fixed_step(former) ? &former->ticker : NULL);
    wf_ports_inherit(&replacement->base, &former->base);
    inherit_cursors(replacement, former);
}

static weft_status replace_system(weft_schedule *schedule, const char *function, wf_system *system,
                                  const weft_system_desc *desc) {
    WF_ASSERT(!schedule->running);
    if (system->in_callback)
        return WF_FAIL(schedule->world, WEFT_ERR_BUSY,
                       "%s: the .init of the system \"%s\" is running; let it end first", function,
                       system->name);
    const wf_role outer = wf_role_begin(schedule->world, wf_role_of(schedule));
    wf_system *spare;
    const weft_status status = create(schedule, function, desc, &spare);
    if (status == WEFT_OK) {
        inherit(schedule, spare, system);
        wf_system_swap(&schedule->owner, system, spare);
        wf_system_destroy(schedule->world, spare);
        schedule->arranged = false;
    }
    wf_role_end(schedule->world, outer);
    return status;
}

/* The public functions. */

weft_status weft_system_add(weft_schedule *schedule, const weft_system_desc *desc) {
    weft_status status = wf_schedule_enter(schedule, __func__);
    if (status == WEFT_OK) status = wf_schedule_check_change(schedule, __func__);
    return status == WEFT_OK ? wf_system_add(schedule, __func__, desc) : status;
}

static weft_status look_up(const weft_schedule *schedule, wf_phase last_allowed,
                           const char *function, const char *name, wf_system **system) {
    *system = NULL;
    if (!schedule) return WF_FAIL_NULL(NULL, function, "schedule");
    const weft_status status = wf_enter(schedule->world, last_allowed, function);
    if (status != WEFT_OK) return status;
    if (!name) return WF_FAIL_NULL(schedule->world, function, "name");
    *system = wf_system_list_find(&schedule->system_list, name);
    return WEFT_OK;
}

static weft_status require(const weft_schedule *schedule, wf_phase last_allowed,
                           const char *function, const char *name, wf_system **system) {
    const weft_status status = look_up(schedule, last_allowed, function, name, system);
    if (status != WEFT_OK) return status;
    if (*system) return wf_schedule_check_change(schedule, function);
    return WF_FAIL(schedule->world, WEFT_ERR_INVALID,
                   "%s: the %s has no system \"%.*s\"; correct the name", function,
                   schedule->subject, WEFT_MAX_NAME, name);
}

weft_status weft_system_remove(weft_schedule *schedule, const char *name) {
    const bool sealed = schedule && wf_phase_of(schedule->world) == WF_SEALED;
    /* A clear and the world's destruction remove the systems before the values that own them. */
    if (sealed && !schedule->system_list.by_name.count) return WEFT_OK;
    wf_system *system;
    const weft_status status =
        require(schedule, sealed ? WF_SEALED : WF_ITERATING, __func__, name, &system);
    return status == WEFT_OK ? remove_system(schedule, system) : status;
}

weft_status weft_system_replace(weft_schedule *schedule, const weft_system_desc *desc) {
    wf_system *system = NULL;
    weft_status status = wf_schedule_enter_idle(schedule, __func__);
    if (status == WEFT_OK)
        status = require(schedule, WF_ITERATING, __func__, desc ? desc->name : NULL, &system);
    return status == WEFT_OK ? replace_system(schedule, __func__, system, desc) : status;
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
