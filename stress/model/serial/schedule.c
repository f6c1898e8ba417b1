/* The model's schedules: schedule.h, but for their runs. */
#include "serial.h"

#include <string.h>

weft_schedule *serial_schedule_create(weft_world *world, const weft_schedule_desc *desc) {
    weft_schedule *schedule = serial_keep(world, sizeof *schedule);
    schedule->world = world;
    schedule->name = desc->name;
    schedule->presents = desc->presentation;
    schedule->timer = (struct serial_timer){.step = desc->step, .max_ticks = desc->max_ticks};
    serial_add_built_in_layers(schedule);
    LIST_PUSH(world->schedules, schedule);
    return schedule;
}

static void remove_systems(weft_schedule *schedule) {
    while (schedule->first) {
        const struct serial_system *latest = schedule->first;
        while (latest->next)
            latest = latest->next;
        serial_system_remove(schedule, latest->info.name);
    }
}

void serial_schedule_destroy(weft_schedule *schedule) {
    remove_systems(schedule);
    schedule->name = NULL;
}

void serial_clear_systems(weft_world *world) {
    for (size_t i = world->schedules.count; i > 0; i--)
        remove_systems(world->schedules.items[i - 1]);
}

const weft_clock *serial_schedule_clock(const weft_schedule *schedule) {
    return &schedule->timer.clock;
}

void serial_inject(const weft_world *world, const struct serial_system *system) {
    for (const weft_term *it = system->desc.terms; it < system->desc.terms + WEFT_MAX_TERMS; it++)
        if (it->inject) *(void **)it->inject = world->resources[serial_slot(world, it->type)];
}

static void make_lazy_injections(weft_world *world, const weft_system_desc *desc) {
    for (const weft_term *it = desc->terms; it < desc->terms + WEFT_MAX_TERMS; it++)
        if (it->inject) serial_resource_get(world, it->type);
}

static void call_with_world(weft_world *world, const struct serial_system *system,
                            weft_view_fn *callback, weft_view view) {
    view.commands = &world->commands;
    view.context = system->desc.context;
    view.world = world;
    if (callback) serial_call(callback, view, (struct serial_call){0});
}

static enum serial_role enter_role(weft_world *world, bool presents) {
    return serial_switch_role(world, presents ? SERIAL_PRESENTING : world->role);
}

static void dispose(weft_world *world, struct serial_system *system) {
    system->doomed = system->in_callback;
    if (system->doomed || !system->desc.dispose) return;
    const enum serial_role outer = enter_role(world, system->presents);
    serial_inject(world, system);
    call_with_world(world, system, system->desc.dispose, serial_plain_view(world));
    serial_switch_role(world, outer);
}

void serial_call_alone(weft_world *world, struct serial_system *system, weft_view_fn *callback,
                       weft_view view) {
    system->in_callback = true;
    call_with_world(world, system, callback, view);
    if (world->turn && world->turn->system == system) {
        serial_end_turn(world);
        serial_settle_events(world);
    }
    system->in_callback = false;
    if (system->doomed) dispose(world, system);
}

/** The link that points to the system, or else the NULL one at the end. */
static struct serial_system **link_to(weft_schedule *schedule, const char *name) {
    struct serial_system **link = &schedule->first;
    while (*link && strcmp((*link)->info.name, name) != 0)
        link = &(*link)->next;
    return link;
}

/** On failure the system is as it was. */
static weft_status describe(weft_schedule *schedule, struct serial_system *system,
                            const weft_system_desc *desc) {
    weft_world *world = schedule->world;
    const weft_query query = serial_compile(world, desc->terms, WEFT_MAX_TERMS);
    if (desc->require_parallel && !serial_is_parallel(&query, desc))
        return serial_fail(world, WEFT_ERR_INVALID);
    if (serial_check_system(&query, desc) != WEFT_OK) return WEFT_ERR_ACCESS;
    serial_stop_reading(world, system, system->query.events & ~query.events);
    serial_start_reading(world, system, query.events & ~system->query.events);
    system->desc = *desc;
    system->desc.defers &= !system->presents;
    system->query = query;
    system->changes_game = !system->presents && serial_changes_game(system, 0);
    serial_release_held(world, system);
    memset(system->reducers, 0, sizeof system->reducers);
    for (const weft_term *it = desc->terms; it < desc->terms + WEFT_MAX_TERMS; it++)
        if (it->reducer) system->reducers[serial_slot(world, it->type)] = *it->reducer;
    system->layer = serial_find_layer(schedule, desc->layer ? desc->layer : "basic");
    system->timer.step = desc->step;
    system->timer.max_ticks = desc->max_ticks;
    system->info.context = desc->context;
    system->info.clock = desc->step > 0 ? &system->timer.clock : &schedule->timer.clock;
    for (size_t i = 0; i < WEFT_MAX_CONSTRAINTS; i++) {
        system->desc.after[i] = serial_keep_text(world, desc->after[i]);
        system->desc.before[i] = serial_keep_text(world, desc->before[i]);
    }
    make_lazy_injections(world, desc);
    serial_inject(world, system);
    return WEFT_OK;
}

static weft_status initialise(weft_schedule *schedule, struct serial_system *system) {
    weft_world *world = schedule->world;
    const weft_status earlier = serial_begin_span(world);
    serial_call_alone(world, system, system->desc.init, serial_plain_view(world));
    const weft_status status = serial_end_span(world, earlier);
    if (status != WEFT_OK) serial_system_remove(schedule, system->info.name);
    return status;
}

weft_status serial_system_add(weft_schedule *schedule, const weft_system_desc *desc) {
    weft_world *world = schedule->world;
    struct serial_system **link = link_to(schedule, desc->name);
    if (*link) return serial_fail(world, WEFT_ERR_INVALID);
    struct serial_system *system = serial_keep(world, sizeof *system);
    system->info.name = serial_keep_text(world, desc->name);
    system->info.enabled = true;
    system->presents = schedule->presents;
    const enum serial_role outer = enter_role(world, schedule->presents);
    weft_status status = describe(schedule, system, desc);
    if (status == WEFT_OK) status = initialise(schedule, *link = system);
    serial_switch_role(world, outer);
    return status;
}

weft_status serial_system_replace(weft_schedule *schedule, const weft_system_desc *desc) {
    weft_world *world = schedule->world;
    struct serial_system *system = *link_to(schedule, desc->name);
    if (schedule->running) return serial_fail(world, WEFT_ERR_BUSY);
    if (!system) return serial_fail(world, WEFT_ERR_INVALID);
    const struct serial_timer former =
        system->timer.step > 0 ? system->timer : serial_shared_time(schedule);
    const enum serial_role outer = enter_role(world, schedule->presents);
    const weft_status status = describe(schedule, system, desc);
    if (status == WEFT_OK) serial_resume(&system->timer, former);
    serial_switch_role(world, outer);
    return status;
}

weft_status serial_system_enable(weft_schedule *schedule, const char *name, bool enabled) {
    struct serial_system *system = *link_to(schedule, name);
    if (!system) return serial_fail(schedule->world, WEFT_ERR_INVALID);
    system->info.enabled = enabled;
    return WEFT_OK;
}

weft_status serial_system_remove(weft_schedule *schedule, const char *name) {
    struct serial_system **link = link_to(schedule, name);
    struct serial_system *system = *link;
    if (!system) return serial_fail(schedule->world, WEFT_ERR_INVALID);
    /* A run that is under way has its order already, and sees the system as disabled. */
    system->info.enabled = false;
    *link = system->next;
    const weft_status earlier = serial_begin_span(schedule->world);
    serial_stop_reading(schedule->world, system, system->query.events);
    dispose(schedule->world, system);
    return serial_end_span(schedule->world, earlier);
}

const weft_system_info *serial_system_find(const weft_schedule *schedule, const char *name) {
    const struct serial_system *system = *link_to((weft_schedule *)schedule, name);
    return system ? &system->info : NULL;
}
