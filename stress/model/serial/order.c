/* The model's "Order of systems". */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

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

static bool constraints_make_sense(const weft_schedule *schedule) {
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
static void call_up(const struct ordering *ordering, struct serial_system *system) {
    const serial_systems all = ordering->sorted;
    system->called = system->waiting = true;
    if (!afters_are_placed(all, system)) return;

    system->has_called = true;
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i]->called && names(all.items[i]->desc.before, system))
            call_up(ordering, all.items[i]);

    if (!befores_are_placed(all, system)) return;
    system->waiting = false;
    system->placed = true;
    LIST_PUSH(*ordering->placed, system);
}

static struct serial_system *earliest_that_can_go_on(serial_systems all) {
    for (size_t i = 0; i < all.count; i++) {
        struct serial_system *system = all.items[i];
        if (system->waiting && afters_are_placed(all, system) &&
            (!system->has_called || befores_are_placed(all, system)))
            return system;
    }
    return NULL;
}

bool serial_order(const weft_schedule *schedule, serial_systems *order) {
    if (!constraints_make_sense(schedule)) return false;
    const struct ordering ordering = {sort(schedule), order};
    for (size_t i = 0; i < ordering.sorted.count; i++)
        for (struct serial_system *next = ordering.sorted.items[i]; next;
             next = earliest_that_can_go_on(ordering.sorted))
            if (!next->placed) call_up(&ordering, next);
    free(ordering.sorted.items);
    return order->count == ordering.sorted.count;
}
