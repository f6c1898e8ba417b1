/* The model's schedules: schedule.h and "Sync points". */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

weft_schedule *serial_schedule_create(weft_world *world, const weft_schedule_desc *desc) {
    (void)desc;
    weft_schedule *schedule = serial_keep(world, sizeof *schedule);
    schedule->world = world;
    return schedule;
}

void serial_schedule_destroy(weft_schedule *schedule) {
    schedule->first = NULL;
}

static size_t layer_number(const char *layer) {
    static const char *const layers[] = {"pre_begin", "begin", "basic", "end", "post_end"};
    size_t number = 0;
    while (strcmp(layers[number], layer ? layer : "basic") != 0)
        number++;
    return number;
}

/** The link that points to the system, or else the NULL one at the end. */
static struct serial_system **link_to(weft_schedule *schedule, const char *name) {
    struct serial_system **link = &schedule->first;
    while (*link && strcmp((*link)->info.name, name) != 0)
        link = &(*link)->next;
    return link;
}

weft_status serial_system_add(weft_schedule *schedule, const weft_system_desc *desc) {
    weft_world *world = schedule->world;
    struct serial_system **link = link_to(schedule, desc->name);
    if (*link) return serial_fail(world, WEFT_ERR_INVALID);
    struct serial_system *system = serial_keep(world, sizeof *system);
    system->info.name = serial_keep_text(world, desc->name);
    system->info.enabled = true;
    system->desc = *desc;
    system->query = serial_compile(world, desc->terms, WEFT_MAX_TERMS);
    system->layer = layer_number(desc->layer);
    for (size_t i = 0; i < WEFT_MAX_CONSTRAINTS; i++) {
        system->desc.after[i] = serial_keep_text(world, desc->after[i]);
        system->desc.before[i] = serial_keep_text(world, desc->before[i]);
    }
    *link = system;
    return WEFT_OK;
}

weft_status serial_system_enable(weft_schedule *schedule, const char *name, bool enabled) {
    struct serial_system *system = *link_to(schedule, name);
    if (!system) return serial_fail(schedule->world, WEFT_ERR_INVALID);
    system->info.enabled = enabled;
    return WEFT_OK;
}

weft_status serial_system_remove(weft_schedule *schedule, const char *name) {
    /* A run that is under way has its order already, and sees the system as disabled. */
    const weft_status status = serial_system_enable(schedule, name, false);
    struct serial_system **link = link_to(schedule, name);
    if (*link) *link = (*link)->next;
    return status;
}

const weft_system_info *serial_system_find(const weft_schedule *schedule, const char *name) {
    weft_schedule copy = *schedule;
    const struct serial_system *system = *link_to(&copy, name);
    return system ? &system->info : NULL;
}

/** Whether a sync point lies between the stage so far and `next`. */
static bool ends_before(serial_systems stage, const struct serial_system *next) {
    const struct serial_system *last = stage.items[stage.count - 1];
    if (last->layer != next->layer || last->desc.exclusive || next->desc.exclusive) return true;
    for (size_t i = 0; i < stage.count; i++)
        if (stage.items[i]->desc.defers && serial_must_precede(stage.items[i], next)) return true;
    return false;
}

static struct serial_work work_of(const struct serial_system *system) {
    const weft_system_desc *desc = &system->desc;
    if (desc->pairs.within || desc->pairs.with)
        return serial_work_on_pairs(&system->query, desc->pairs, desc->grain);
    if (desc->each) return serial_work_on(&system->query, desc->grain);
    struct serial_work once = {.lanes = 1};
    LIST_PUSH(once.calls, (struct serial_call){0});
    return once;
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
        if (!system->info.enabled) works[i].calls.count = 0;
        serial_work_in_lanes(works[i], desc->each ? desc->each : desc->run, view, first);
        if (desc->defers) first.lane_next += works[i].lanes;
    }
    free(works);
}

static void run_alone(weft_world *world, struct serial_system *system, weft_view view) {
    if (!system->info.enabled) return;
    view.commands = &world->commands;
    view.context = system->desc.context;
    view.world = world;
    world->commands.system = &system->info;
    serial_call(system->desc.run, view, (struct serial_call){0});
    world->commands.system = NULL;
}

static void run_in_order(weft_world *world, serial_systems order, weft_view view) {
    serial_flush(world);
    for (size_t done = 0; done < order.count;) {
        serial_systems stage = {&order.items[done], 1};
        while (done + stage.count < order.count && !ends_before(stage, stage.items[stage.count]))
            stage.count++;
        if (stage.items[0]->desc.exclusive) {
            run_alone(world, stage.items[0], view);
        } else {
            run_stage(world, stage, view);
        }
        serial_flush(world);
        done += stage.count;
    }
}

weft_status serial_schedule_run(weft_schedule *schedule, float dt, void *args) {
    weft_world *world = schedule->world;
    serial_systems order = {0};
    world->first_error = serial_order(schedule, &order) ? WEFT_OK : WEFT_ERR_ORDER;
    if (world->first_error == WEFT_OK)
        run_in_order(world, order, (weft_view){.dt = dt, .args = args});
    free(order.items);
    return world->first_error;
}
