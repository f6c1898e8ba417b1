/* The model's runs: "Sync points", and the fixed steps of docs/systems.md. */
#include "serial.h"

#include <math.h>
#include <stdlib.h>

static bool stands_alone(const struct serial_system *system) {
    return system->desc.exclusive || system->timer.step > 0;
}

/** Whether a sync point lies between the stage so far and `next`. */
static bool ends_before(serial_systems stage, const struct serial_system *next) {
    const struct serial_system *last = stage.items[stage.count - 1];
    if (last->layer != next->layer || stands_alone(last) || stands_alone(next)) return true;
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

/* What a presentation writes may have ceased to be provided. */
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
            serial_work_in_lanes(works[i], desc->each ? desc->each : desc->run, view, first);
            serial_end_turn(world);
        } else {
            free(works[i].calls.items);
        }
        if (desc->defers) first.lane_next += works[i].lanes;
    }
    free(works);
}

static void run_alone(weft_world *world, struct serial_system *system, weft_view view) {
    if (!system->info.enabled) return;
    world->commands.system = &system->info;
    world->dt = view.dt;
    serial_begin_turn(world, system);
    serial_call_alone(world, system, system->desc.run, view);
    world->commands.system = NULL;
    world->dt = 0;
}

static void reach_sync_point(weft_world *world, const weft_clock *clock) {
    if (world->role != SERIAL_PLAYING) return;
    world->tick = clock->tick;
    serial_flush(world);
}

static void run_and_sync(weft_world *world, serial_systems stage, weft_view view) {
    if (world->role == SERIAL_PLAYING) world->tick = view.clock->tick;
    for (size_t i = 0; i < stage.count; i++)
        prepare(world, stage.items[i]);
    if (world->halted) return;
    if (stage.items[0]->desc.exclusive) {
        run_alone(world, stage.items[0], view);
        serial_settle_events(world);
    } else {
        /* The errors of a shared stage are reported at its sync point. */
        const weft_status earlier = serial_begin_span(world);
        run_stage(world, stage, view);
        const weft_status of_stage = world->first_error;
        world->first_error = earlier;
        serial_settle_events(world);
        serial_fail(world, of_stage);
    }
    reach_sync_point(world, view.clock);
}

/* Counting in whole numbers gives the ticks that a program means, with no rounding to allow for. */
static long long microseconds(float seconds) {
    return llround(1e6 * seconds);
}

/** Returns how many ticks are due. */
static unsigned let_pass(struct serial_timer *timer, float dt) {
    const long long step = microseconds(timer->step);
    const long long owed = timer->owed + microseconds(dt);
    long long most = (microseconds(0.25F) + step - 1) / step;
    if (most < 8) most = 8;
    if (timer->max_ticks) most = timer->max_ticks;
    const long long ticks = owed / step < most ? owed / step : most;
    timer->owed = owed % step;
    timer->clock.alpha = (float)timer->owed / (float)step;
    timer->clock.skipped += (uint64_t)(owed / step - ticks);
    return (unsigned)ticks;
}

void serial_resume(struct serial_timer *timer, struct serial_timer former) {
    timer->clock = former.clock;
    timer->owed = former.owed;
    if (timer->step > 0) return;
    timer->clock.elapsed += 1e-6 * (double)timer->owed;
    timer->clock.alpha = 0;
    timer->owed = 0;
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
    unsigned due = system->info.enabled ? let_pass(timer, view.dt) : 0;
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
        for (unsigned due = let_pass(timer, view.dt); due > 0 && !world->halted;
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
    serial_switch_role(world, schedule->presents ? SERIAL_PRESENTING : SERIAL_PLAYING);
    if (!schedule->presents && !world->has_begun) serial_end_start_up(world);
    reach_sync_point(world, view.clock);
    run_ticks(schedule, order, view);
    if (!schedule->presents) world->tick = view.clock->tick;
    serial_switch_role(world, SERIAL_PLAYING);
    world->running = schedule->running = world->halted = false;
}

weft_status serial_schedule_run(weft_schedule *schedule, float dt, void *args) {
    const weft_status earlier = serial_begin_span(schedule->world);
    serial_systems order = {0};
    if (serial_order(schedule, &order)) {
        run_frame(schedule, order,
                  (weft_view){.dt = dt, .args = args, .clock = &schedule->timer.clock});
    } else {
        serial_fail(schedule->world, WEFT_ERR_ORDER);
    }
    free(order.items);
    return serial_end_span(schedule->world, earlier);
}

weft_status serial_system_run(weft_world *world, weft_pool *pool, const weft_system_desc *desc,
                              float dt, void *args) {
    const weft_status earlier = serial_begin_span(world);
    weft_schedule *schedule = serial_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    if (serial_system_add(schedule, desc) == WEFT_OK) serial_schedule_run(schedule, dt, args);
    serial_schedule_destroy(schedule);
    return serial_end_span(world, earlier);
}
