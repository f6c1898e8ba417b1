/* The model's schedules: their layers and systems, and the order of those. frame.c runs them. */
#include "stress/model/serial/serial.h"

#include <stdlib.h>
#include <string.h>

/* Layers. They form a tree, in which each layer's parent is its anchor. */

static const struct serial_layer *serial_find_layer(const weft_schedule *schedule,
                                                    const char *name) {
    const struct serial_layer *layer = schedule->layers;
    while (strcmp(layer->name, name) != 0)
        layer++;
    return layer;
}

/* NOLINTNEXTLINE(misc-no-recursion): it walks a tree. */
static void rank_side(weft_schedule *schedule, const struct serial_layer *anchor, bool after_anchor,
                      size_t *next) {
    for (size_t i = 0; i < schedule->layer_count; i++) {
        struct serial_layer *layer = &schedule->layers[i];
        if (layer->anchor != anchor || layer->after_anchor != after_anchor) continue;
        rank_side(schedule, layer, false, next);
        layer->rank = (*next)++;
        rank_side(schedule, layer, true, next);
    }
}

static void add_layer(weft_schedule *schedule, struct serial_layer layer) {
    schedule->layers[schedule->layer_count++] = layer;
    rank_side(schedule, NULL, false, &(size_t){0});
}

static void serial_add_built_in_layers(weft_schedule *schedule) {
    static const char *const names[] = {"pre_begin", "begin", "basic", "end", "post_end", NULL};
    for (const char *const *name = names; *name; name++)
        add_layer(schedule, (struct serial_layer){.name = *name});
}

weft_status serial_layer_add(weft_schedule *schedule, const weft_layer_desc *desc) {
    add_layer(schedule,
              (struct serial_layer){
                  .name = serial_strdup(schedule->world, desc->name),
                  .anchor = serial_find_layer(schedule, desc->after ? desc->after : desc->before),
                  .after_anchor = desc->after != NULL});
    return WEFT_OK;
}

/* The check behind `.require_parallel`. */

static bool serial_is_parallel(const weft_query *own, const weft_system_desc *desc) {
    const weft_world *world = own->world;
    if (desc->serial || desc->main_thread || desc->run) return false;
    if (desc->defers && world->provider.create && !world->provider.concurrent) return false;
    serial_mask written = 0;
    serial_mask read_elsewhere = 0;
    const weft_query *const sides[] = {own, desc->pairs.with};
    for (size_t i = 0; i < 2 && sides[i]; i++) {
        if (sides[i]->writes_beyond_rows) return false;
        written |= sides[i]->written;
        read_elsewhere |= sides[i]->others;
    }
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++) {
        const weft_query *query = desc->queries[i];
        if (!query) continue;
        if (query->writes_beyond_rows || query->written) return false;
        read_elsewhere |= query->others;
        for (size_t k = 0; k < query->column_count; k++)
            read_elsewhere |= 1U << query->columns[k];
    }
    return !(written & read_elsewhere);
}

/* Adding, replacing and removing systems. */

weft_schedule *serial_schedule_create(weft_world *world, const weft_schedule_desc *desc) {
    weft_schedule *schedule = serial_alloc(world, sizeof *schedule);
    schedule->world = world;
    schedule->name = desc->name;
    schedule->is_presentation = desc->presentation;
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

static enum serial_mode enter_mode(weft_world *world, bool is_presentation) {
    return serial_switch_mode(world, is_presentation ? SERIAL_MODE_PRESENTATION : world->mode);
}

static void dispose(weft_world *world, struct serial_system *system) {
    system->dispose_pending = system->in_callback;
    if (system->dispose_pending || !system->desc.dispose) return;
    const enum serial_mode outer = enter_mode(world, system->is_presentation);
    serial_inject(world, system);
    call_with_world(world, system, system->desc.dispose, serial_plain_view(world));
    serial_switch_mode(world, outer);
}

void serial_call_exclusive(weft_world *world, struct serial_system *system, weft_view_fn *callback,
                           weft_view view) {
    system->in_callback = true;
    call_with_world(world, system, callback, view);
    if (world->turn && world->turn->system == system) {
        serial_end_turn(world);
        serial_retire_events(world);
    }
    system->in_callback = false;
    if (system->dispose_pending) dispose(world, system);
}

/** Returns the list link that points to the system, or else the NULL link at the end. */
static struct serial_system **link_to(weft_schedule *schedule, const char *name) {
    struct serial_system **link = &schedule->first;
    while (*link && strcmp((*link)->info.name, name) != 0)
        link = &(*link)->next;
    return link;
}

/** Applies `desc` to the system, which is unchanged on failure. */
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
    system->desc.defers &= !system->is_presentation;
    system->query = query;
    system->changes_game = !system->is_presentation && serial_changes_game(system, 0);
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
        system->desc.after[i] = serial_strdup(world, desc->after[i]);
        system->desc.before[i] = serial_strdup(world, desc->before[i]);
    }
    make_lazy_injections(world, desc);
    serial_inject(world, system);
    return WEFT_OK;
}

static weft_status initialise(weft_schedule *schedule, struct serial_system *system) {
    weft_world *world = schedule->world;
    const weft_status earlier = serial_begin_error_scope(world);
    serial_call_exclusive(world, system, system->desc.init, serial_plain_view(world));
    const weft_status status = serial_end_error_scope(world, earlier);
    if (status != WEFT_OK) serial_system_remove(schedule, system->info.name);
    return status;
}

weft_status serial_system_add(weft_schedule *schedule, const weft_system_desc *desc) {
    weft_world *world = schedule->world;
    struct serial_system **link = link_to(schedule, desc->name);
    if (*link) return serial_fail(world, WEFT_ERR_INVALID);
    struct serial_system *system = serial_alloc(world, sizeof *system);
    system->info.name = serial_strdup(world, desc->name);
    system->info.enabled = true;
    system->is_presentation = schedule->is_presentation;
    const enum serial_mode outer = enter_mode(world, schedule->is_presentation);
    weft_status status = describe(schedule, system, desc);
    if (status == WEFT_OK) status = initialise(schedule, *link = system);
    serial_switch_mode(world, outer);
    return status;
}

weft_status serial_system_replace(weft_schedule *schedule, const weft_system_desc *desc) {
    weft_world *world = schedule->world;
    struct serial_system *system = *link_to(schedule, desc->name);
    if (schedule->running) return serial_fail(world, WEFT_ERR_BUSY);
    if (!system) return serial_fail(world, WEFT_ERR_INVALID);
    const struct serial_timer former =
        system->timer.step > 0 ? system->timer : serial_shared_time(schedule);
    const enum serial_mode outer = enter_mode(world, schedule->is_presentation);
    const weft_status status = describe(schedule, system, desc);
    if (status == WEFT_OK) serial_resume(&system->timer, former);
    serial_switch_mode(world, outer);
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
    const weft_status earlier = serial_begin_error_scope(schedule->world);
    serial_stop_reading(schedule->world, system, system->query.events);
    dispose(schedule->world, system);
    return serial_end_error_scope(schedule->world, earlier);
}

const weft_system_info *serial_system_find(const weft_schedule *schedule, const char *name) {
    const struct serial_system *system = *link_to((weft_schedule *)schedule, name);
    return system ? &system->info : NULL;
}

/* "Order of systems" in docs/rules.md. */

struct ordering {
    serial_systems sorted;
    serial_systems *placed;
};

static bool names(const char *const list[WEFT_MAX_CONSTRAINTS],
                  const struct serial_system *system) {
    for (size_t i = 0; i < WEFT_MAX_CONSTRAINTS; i++)
        if (list[i] && strcmp(list[i], system->info.name) == 0) return true;
    return false;
}

bool serial_must_precede(const struct serial_system *first, const struct serial_system *second) {
    return names(second->desc.after, first) || names(first->desc.before, second);
}

static bool all_known(const weft_schedule *schedule, const char *const list[WEFT_MAX_CONSTRAINTS]) {
    for (size_t i = 0; i < WEFT_MAX_CONSTRAINTS; i++)
        if (list[i] && !serial_system_find(schedule, list[i])) return false;
    return true;
}

static bool constraints_are_valid(const weft_schedule *schedule) {
    for (const struct serial_system *it = schedule->first; it; it = it->next) {
        if (!all_known(schedule, it->desc.after) || !all_known(schedule, it->desc.before))
            return false;
        for (const struct serial_system *other = schedule->first; other; other = other->next)
            if (it->layer->rank > other->layer->rank && serial_must_precede(it, other))
                return false;
    }
    return true;
}

static bool sorts_later(const struct serial_system *left, const struct serial_system *right) {
    if (left->layer != right->layer) return left->layer->rank > right->layer->rank;
    return left->desc.order > right->desc.order;
}

static serial_systems sort(const weft_schedule *schedule) {
    serial_systems sorted = {0};
    for (struct serial_system *it = schedule->first; it; it = it->next) {
        it->called = it->placed = it->waiting = it->has_called = false;
        size_t place = sorted.count;
        LIST_PUSH(sorted, it);
        for (; place > 0 && sorts_later(sorted.items[place - 1], it); place--)
            sorted.items[place] = sorted.items[place - 1];
        sorted.items[place] = it;
    }
    return sorted;
}

static bool afters_are_placed(serial_systems all, const struct serial_system *system) {
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i]->placed && names(system->desc.after, all.items[i])) return false;
    return true;
}

static bool befores_are_placed(serial_systems all, const struct serial_system *system) {
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i]->placed && names(all.items[i]->desc.before, system)) return false;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): the rule itself is recursive. */
static void try_to_place(const struct ordering *ordering, struct serial_system *system) {
    const serial_systems all = ordering->sorted;
    system->called = system->waiting = true;
    if (!afters_are_placed(all, system)) return;

    system->has_called = true;
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i]->called && names(all.items[i]->desc.before, system))
            try_to_place(ordering, all.items[i]);

    if (!befores_are_placed(all, system)) return;
    system->waiting = false;
    system->placed = true;
    LIST_PUSH(*ordering->placed, system);
}

static struct serial_system *first_unblocked(serial_systems all) {
    for (size_t i = 0; i < all.count; i++) {
        struct serial_system *system = all.items[i];
        if (system->waiting && afters_are_placed(all, system) &&
            (!system->has_called || befores_are_placed(all, system)))
            return system;
    }
    return NULL;
}

bool serial_order(const weft_schedule *schedule, serial_systems *order) {
    if (!constraints_are_valid(schedule)) return false;
    const struct ordering ordering = {sort(schedule), order};
    for (size_t i = 0; i < ordering.sorted.count; i++)
        for (struct serial_system *next = ordering.sorted.items[i]; next;
             next = first_unblocked(ordering.sorted))
            if (!next->placed) try_to_place(&ordering, next);
    free(ordering.sorted.items);
    return order->count == ordering.sorted.count;
}
