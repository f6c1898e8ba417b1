/* How the model runs a schedule. */
#include "stress/model/serial/serial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Turns: what happens before and after all the calls of one system, reductions included. */

static void serial_begin_turn(weft_world *world, struct serial_system *system) {
    world->turn = heap_zeroed(sizeof *world->turn);
    world->turn->system = system;
    serial_deliver_events(world, world->turn);
}

static void *make_identity(const weft_reducer *reducer, void *value, size_t size) {
    memset(value, 0, size);
    if (reducer->identity) reducer->identity(value, reducer->context);
    return value;
}

void *serial_partial(weft_view *view, const weft_type *type) {
    struct serial_turn *turn = view->commands->world->turn;
    const size_t slot = serial_slot(view->commands->world, type);
    serial_partials *partials = &turn->partials[slot];
    while (partials->count <= view->commands->lane)
        LIST_PUSH(*partials, NULL);
    void **partial = &partials->items[view->commands->lane];
    if (!*partial)
        *partial =
            make_identity(&turn->system->reducers[slot], heap_zeroed(type->size), type->size);
    return *partial;
}

static void fold(weft_world *world, size_t slot, const weft_reducer *reducer,
                 serial_partials partials) {
    const weft_type *type = &world->types[slot];
    void *resource = serial_resource_get(world, type);
    if (!resource) serial_fail(world, WEFT_ERR_ABSENT);
    if (resource && reducer->restart) {
        if (type->destroy) type->destroy(resource, type->context);
        make_identity(reducer, resource, type->size);
    }
    for (void **it = partials.items; partials.count > 0; it++, partials.count--) {
        if (resource && *it) reducer->merge(resource, *it, reducer->context);
        serial_replace(world, slot, it, NULL);
    }
    free(partials.items);
}

void serial_end_turn(weft_world *world) {
    struct serial_turn *turn = world->turn;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        const weft_reducer *reducer = &turn->system->reducers[slot];
        if (reducer->merge) fold(world, slot, reducer, turn->partials[slot]);
        serial_free_event_array(turn->events[slot]);
        serial_free_event_array(turn->inboxes[slot]);
    }
    free(turn);
    world->turn = NULL;
}

/* Stages, sync points and fixed steps. */

static bool needs_own_stage(const struct serial_system *system) {
    return system->desc.exclusive || system->timer.step > 0;
}

/** Whether a sync point lies between the stage so far and `next`. */
static bool ends_before(serial_systems stage, const struct serial_system *next) {
    const struct serial_system *last = stage.items[stage.count - 1];
    if (last->layer != next->layer || needs_own_stage(last) || needs_own_stage(next)) return true;
    for (size_t i = 0; i < stage.count; i++)
        if (stage.items[i]->desc.defers && serial_must_precede(stage.items[i], next)) return true;
    return false;
}

static struct serial_work work_of(const struct serial_system *system) {
    const weft_system_desc *desc = &system->desc;
    if (desc->pairs.self || desc->pairs.with)
        return serial_work_on_pairs(&system->query, desc->pairs, desc->grain);
    if (system->query.inherited) return serial_work_in_waves(&system->query, desc->grain);
    if (desc->each) return serial_work_on(&system->query, desc->grain);
    struct serial_work once = {.lanes = 1};
    LIST_PUSH(once.calls, (struct serial_call){0});
    return once;
}

/* Checks access again, since a resource that a presentation writes may no longer be provided. */
static void prepare(weft_world *world, const struct serial_system *system) {
    if (world->halted || !system->info.enabled) return;
    world->halted = serial_check_system(&system->query, &system->desc) != WEFT_OK;
    if (world->halted) return;
    serial_make_lazy_resources(&system->query);
    serial_make_lazy_resources(system->desc.pairs.with);
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++)
        serial_make_lazy_resources(system->desc.queries[i]);
    serial_inject(world, system);
}

static void run_stage(weft_world *world, serial_systems stage, weft_view view) {
    struct serial_work *works = heap_zeroed(stage.count * sizeof *works);
    uint64_t lanes = 0;
    for (size_t i = 0; i < stage.count; i++) {
        works[i] = work_of(stage.items[i]);
        if (stage.items[i]->desc.defers) lanes += works[i].lanes;
    }
    weft_commands first = {.world = world, .lane_next = world->next_id, .lane_count = lanes | 1U};
    for (size_t i = 0; i < stage.count; i++) {
        struct serial_system *system = stage.items[i];
        const weft_system_desc *desc = &system->desc;
        first.system = &system->info;
        view.context = desc->context;
        if (system->info.enabled) {
            serial_begin_turn(world, system);
            serial_run_work_in_lanes(works[i], desc->each ? desc->each : desc->run, view, first);
            serial_end_turn(world);
        } else {
            free(works[i].calls.items);
        }
        if (desc->defers) first.lane_next += works[i].lanes;
    }
    free(works);
}

static void run_exclusive(weft_world *world, struct serial_system *system, weft_view view) {
    if (!system->info.enabled) return;
    world->commands.system = &system->info;
    world->dt = view.dt;
    serial_begin_turn(world, system);
    serial_call_exclusive(world, system, system->desc.run, view);
    world->commands.system = NULL;
    world->dt = 0;
}

static void reach_sync_point(weft_world *world, const weft_clock *clock) {
    if (world->mode != SERIAL_MODE_GAME) return;
    world->tick = clock->tick;
    serial_flush(world);
}

static void run_and_sync(weft_world *world, serial_systems stage, weft_view view) {
    if (world->mode == SERIAL_MODE_GAME) world->tick = view.clock->tick;
    for (size_t i = 0; i < stage.count; i++)
        prepare(world, stage.items[i]);
    if (world->halted) return;
    if (stage.items[0]->desc.exclusive) {
        run_exclusive(world, stage.items[0], view);
        serial_retire_events(world);
    } else {
        /* The errors of a shared stage are reported at its sync point. */
        const weft_status earlier = serial_begin_error_scope(world);
        run_stage(world, stage, view);
        const weft_status of_stage = world->first_error;
        world->first_error = earlier;
        serial_retire_events(world);
        serial_fail(world, of_stage);
    }
    reach_sync_point(world, view.clock);
}

/* Integer time gives exactly the ticks that a program intends, with no rounding error. */
static long long microseconds(float seconds) {
    return llround(1e6 * seconds);
}

/** Returns how many ticks are due. */
static unsigned advance_timer(struct serial_timer *timer, float dt) {
    const long long step = microseconds(timer->step);
    const long long accumulator = timer->accumulator + microseconds(dt);
    long long max = (microseconds(0.25F) + step - 1) / step;
    if (max < 8) max = 8;
    if (timer->max_ticks) max = timer->max_ticks;
    const long long ticks = accumulator / step < max ? accumulator / step : max;
    timer->accumulator = accumulator % step;
    timer->clock.alpha = (float)timer->accumulator / (float)step;
    timer->clock.skipped += (uint64_t)(accumulator / step - ticks);
    return (unsigned)ticks;
}

void serial_resume(struct serial_timer *timer, struct serial_timer former) {
    timer->clock = former.clock;
    timer->accumulator = former.accumulator;
    if (timer->step > 0) return;
    timer->clock.elapsed += 1e-6 * (double)timer->accumulator;
    timer->clock.alpha = 0;
    timer->accumulator = 0;
}

struct serial_timer serial_shared_time(const weft_schedule *schedule) {
    const weft_clock *clock = &schedule->timer.clock;
    return (struct serial_timer){.clock = {.tick = clock->tick, .elapsed = clock->elapsed}};
}

static weft_view begin_tick(struct serial_timer *timer, weft_view view) {
    timer->clock.elapsed += timer->step;
    view.dt = timer->step;
    view.clock = &timer->clock;
    return view;
}

static void run_stepped(weft_world *world, struct serial_system *system, weft_view view) {
    struct serial_timer *timer = &system->timer;
    timer->clock.frame = view.clock->frame;
    unsigned due = system->info.enabled ? advance_timer(timer, view.dt) : 0;
    if (due == 0) reach_sync_point(world, view.clock);
    for (; due > 0 && system->info.enabled && !world->halted; due--, timer->clock.tick++)
        run_and_sync(world, (serial_systems){&system, 1}, begin_tick(timer, view));
}

static void run_in_order(weft_world *world, serial_systems order, weft_view view) {
    for (size_t done = 0; done < order.count && !world->halted;) {
        serial_systems stage = {&order.items[done], 1};
        while (done + stage.count < order.count && !ends_before(stage, stage.items[stage.count]))
            stage.count++;
        if (stage.items[0]->timer.step > 0) {
            run_stepped(world, stage.items[0], view);
        } else {
            run_and_sync(world, stage, view);
        }
        done += stage.count;
    }
}

static void run_ticks(weft_schedule *schedule, serial_systems order, weft_view view) {
    weft_world *world = schedule->world;
    struct serial_timer *timer = &schedule->timer;
    if (timer->step > 0) {
        for (unsigned due = advance_timer(timer, view.dt); due > 0 && !world->halted;
             due--, timer->clock.tick++)
            run_in_order(world, order, begin_tick(timer, view));
    } else {
        timer->clock.elapsed += view.dt;
        run_in_order(world, order, view);
        timer->clock.tick++;
    }
    timer->clock.frame++;
}

static void run_frame(weft_schedule *schedule, serial_systems order, weft_view view) {
    weft_world *world = schedule->world;
    world->running = schedule->running = true;
    serial_switch_mode(world,
                       schedule->is_presentation ? SERIAL_MODE_PRESENTATION : SERIAL_MODE_GAME);
    if (!schedule->is_presentation && !world->has_run) serial_end_start_up(world);
    reach_sync_point(world, view.clock);
    run_ticks(schedule, order, view);
    if (!schedule->is_presentation) world->tick = view.clock->tick;
    serial_switch_mode(world, SERIAL_MODE_GAME);
    world->running = schedule->running = world->halted = false;
}

weft_status serial_schedule_run(weft_schedule *schedule, float dt, void *args) {
    const weft_status earlier = serial_begin_error_scope(schedule->world);
    serial_systems order = {0};
    if (serial_order(schedule, &order)) {
        run_frame(schedule, order,
                  (weft_view){.dt = dt, .args = args, .clock = &schedule->timer.clock});
    } else {
        serial_fail(schedule->world, WEFT_ERR_ORDER);
    }
    free(order.items);
    return serial_end_error_scope(schedule->world, earlier);
}

weft_status serial_system_run(weft_world *world, weft_pool *pool, const weft_system_desc *desc,
                              float dt, void *args) {
    const weft_status earlier = serial_begin_error_scope(world);
    weft_schedule *schedule = serial_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    if (serial_system_add(schedule, desc) == WEFT_OK) serial_schedule_run(schedule, dt, args);
    serial_schedule_destroy(schedule);
    return serial_end_error_scope(world, earlier);
}
