/*
 * Sorts the systems, and then lets each constraint move the system that declares it. docs/rules.md
 * gives the algorithm.
 */
#include "scheduler/graph/graph.h"

#include "core/base/sort.h"

#include <stdio.h>
#include <string.h>

#define NONE UINT32_MAX

/* A constraint between two nodes. It is on the `out` list of the earlier and the `in` list of the
 * later. */
typedef struct arc {
    uint32_t earlier, later;
    uint32_t next_in, next_out;
    bool is_after;
} arc;

typedef struct node {
    wf_system *system;
    uint32_t first_in, first_out;
    uint32_t afters_left, befores_left; /* Its incoming arcs from unplaced systems. */
    uint32_t next_to_visit;             /* The next of its incoming arcs to follow. */
    uint32_t parent; /* The node that visited it. These links replace recursion. */
    bool visited, placed;
} node;

typedef struct sorter {
    weft_world *world;
    const char *subject;
    wf_order *order;
    WF_VECTOR(node) nodes;
    WF_VECTOR(arc) arcs;
    WF_VECTOR(char) can_proceed; /* One for each node. */
    uint32_t first_to_proceed;
} sorter;

static int compare_systems(const void *left, const void *right) {
    const wf_system *a = *(wf_system *const *)left;
    const wf_system *b = *(wf_system *const *)right;
    if (a->layer != b->layer) return a->layer->rank < b->layer->rank ? -1 : 1;
    if (a->order != b->order) return a->order < b->order ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static bool sort_nodes(sorter *sort, const wf_system_list *list) {
    const weft_allocator *allocator = &sort->world->allocator;
    const size_t count = list->all.count;
    wf_order *order = sort->order;
    if (!WF_RESERVE(allocator, &order->systems, 2 * count) ||
        !WF_RESERVE(allocator, &sort->nodes, count) ||
        !WF_RESERVE(allocator, &sort->can_proceed, count))
        return false;
    for (size_t i = 0; i < count; i++)
        order->systems.items[i] = list->all.items[i];
    wf_sort_pointers(order->systems.items, count, compare_systems);
    for (uint32_t i = 0; i < count; i++) {
        wf_system *system = order->systems.items[i];
        system->base.position = i; /* Temporary: it leads from a name to the node. */
        WF_PUT(&sort->nodes, (node){.system = system, .first_in = NONE, .first_out = NONE});
        WF_PUT(&sort->can_proceed, 0);
    }
    return true;
}

static weft_status add_arc(sorter *sort, const wf_system_list *list, const wf_system *declarer,
                           const char *name, bool is_after) {
    const char *word = is_after ? "after" : "before";
    const wf_system *other = wf_system_list_find(list, name);
    if (!other)
        return WF_FAIL(
            sort->world, WEFT_ERR_ORDER,
            "%s: the system \"%s\" is to run %s the unknown system \"%s\"; add that one, "
            "or correct .%s",
            sort->subject, declarer->info.name, word, name, word);
    const wf_system *earlier = is_after ? other : declarer;
    const wf_system *later = is_after ? declarer : other;
    if (earlier->layer->rank > later->layer->rank)
        return WF_FAIL(
            sort->world, WEFT_ERR_ORDER,
            "%s: the system \"%s\" in the layer %s cannot run %s \"%s\" in the layer %s; "
            "change a layer, or drop the constraint",
            sort->subject, declarer->info.name, declarer->layer->name, word, name,
            other->layer->name);
    if (earlier->layer != later->layer) return WEFT_OK;
    const arc added = {earlier->base.position, later->base.position, NONE, NONE, is_after};
    if (!WF_PUSH(&sort->world->allocator, &sort->arcs, added))
        return WF_FAIL_MEMORY(sort->world, sort->subject);
    return WEFT_OK;
}

static weft_status add_arcs(sorter *sort, const wf_system_list *list) {
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < sort->nodes.count; i++) {
        const wf_system *system = sort->nodes.items[i].system;
        for (size_t k = 0; k < WEFT_MAX_CONSTRAINTS; k++) {
            if (system->after[k]) status = add_arc(sort, list, system, system->after[k], true);
            if (system->before[k] && status == WEFT_OK)
                status = add_arc(sort, list, system, system->before[k], false);
            if (status != WEFT_OK) return status;
        }
    }
    return WEFT_OK;
}

/* Backwards, so that each list ends up in the sorted order of the declaring systems. */
static void link_arcs(sorter *sort) {
    for (uint32_t i = (uint32_t)sort->arcs.count; i-- > 0;) {
        arc *linked = &sort->arcs.items[i];
        node *earlier = &sort->nodes.items[linked->earlier];
        node *later = &sort->nodes.items[linked->later];
        linked->next_in = later->first_in;
        linked->next_out = earlier->first_out;
        later->first_in = earlier->first_out = i;
        ++*(linked->is_after ? &later->afters_left : &later->befores_left);
    }
    for (size_t i = 0; i < sort->nodes.count; i++)
        sort->nodes.items[i].next_to_visit = sort->nodes.items[i].first_in;
}

static void place(sorter *sort, node *placed) {
    const arc *arcs = sort->arcs.items;
    placed->placed = true;
    WF_PUT(&sort->order->systems, placed->system);
    placed->system->base.position = (uint32_t)sort->order->systems.count;
    for (uint32_t i = placed->first_in; i != NONE; i = arcs[i].next_in)
        WF_PUT(&sort->order->constraints, (wf_constraint){sort->nodes.items[arcs[i].earlier].system,
                                                          placed->system, arcs[i].is_after});
    for (uint32_t i = placed->first_out; i != NONE; i = arcs[i].next_out) {
        node *later = &sort->nodes.items[arcs[i].later];
        const uint32_t left = --*(arcs[i].is_after ? &later->afters_left : &later->befores_left);
        if (left || !later->visited || later->afters_left) continue;
        sort->can_proceed.items[arcs[i].later] = 1;
        if (arcs[i].later < sort->first_to_proceed) sort->first_to_proceed = arcs[i].later;
    }
}

static void visit(sorter *sort, uint32_t index) {
    node *nodes = sort->nodes.items;
    nodes[index].parent = NONE;
    while (index != NONE) {
        node *current = &nodes[index];
        current->visited = true;
        if (!current->afters_left && current->next_to_visit != NONE) {
            const arc *in = &sort->arcs.items[current->next_to_visit];
            current->next_to_visit = in->next_in;
            if (nodes[in->earlier].visited) continue;
            nodes[in->earlier].parent = index;
            index = in->earlier;
            continue;
        }
        if (!current->placed && !current->afters_left && !current->befores_left)
            place(sort, current);
        index = current->parent;
    }
}

static void resume_waiting(sorter *sort) {
    char *flags = sort->can_proceed.items;
    while (sort->first_to_proceed < sort->nodes.count) {
        const uint32_t index = sort->first_to_proceed;
        flags[index] = 0;
        const char *next = memchr(flags + index, 1, sort->nodes.count - index);
        sort->first_to_proceed = next ? (uint32_t)(next - flags) : NONE;
        visit(sort, index);
    }
}

/* Every unplaced system waits for another unplaced one. Returns that one. */
static uint32_t blocker_of(const sorter *sort, uint32_t index) {
    const arc *in = &sort->arcs.items[sort->nodes.items[index].first_in];
    while (sort->nodes.items[in->earlier].placed)
        in = &sort->arcs.items[in->next_in];
    return in->earlier;
}

static weft_status refuse_cycle(const sorter *sort) {
    const node *nodes = sort->nodes.items;
    uint32_t start = 0;
    while (nodes[start].placed)
        start++;
    /* After this many steps `start` is in the cycle, and not merely waiting for it. */
    for (size_t i = 0; i < sort->nodes.count; i++)
        start = blocker_of(sort, start);

    char names[WF_MESSAGE_SIZE / 2];
    size_t length = 0;
    uint32_t index = start;
    do {
        length += (size_t)snprintf(names + length, sizeof names - length, "\"%s\" after ",
                                   nodes[index].system->info.name);
        index = blocker_of(sort, index);
    } while (index != start && sizeof names - length > WEFT_MAX_NAME + sizeof "\"\" after ");
    return WF_FAIL(sort->world, WEFT_ERR_ORDER,
                   "%s: the constraints form a cycle, %s%s\"%s\"; drop one .after or .before",
                   sort->subject, names, index == start ? "" : "... after ",
                   nodes[start].system->info.name);
}

static weft_status sort_systems(sorter *sort, const wf_system_list *list) {
    if (!sort_nodes(sort, list)) return WF_FAIL_MEMORY(sort->world, sort->subject);
    const weft_status status = add_arcs(sort, list);
    if (status != WEFT_OK) return status;
    if (!WF_RESERVE(&sort->world->allocator, &sort->order->constraints, sort->arcs.count))
        return WF_FAIL_MEMORY(sort->world, sort->subject);
    link_arcs(sort);
    for (uint32_t i = 0; i < sort->nodes.count; i++) {
        visit(sort, i);
        resume_waiting(sort);
    }
    return sort->order->systems.count == sort->nodes.count ? WEFT_OK : refuse_cycle(sort);
}

weft_status wf_order_build(wf_order *order, weft_world *world, const wf_system_list *list,
                           const char *subject) {
    order->systems.count = order->constraints.count = 0;
    sorter sort = {.world = world, .subject = subject, .order = order, .first_to_proceed = NONE};
    const weft_status status = sort_systems(&sort, list);
    WF_RELEASE(&world->allocator, &sort.nodes);
    WF_RELEASE(&world->allocator, &sort.arcs);
    WF_RELEASE(&world->allocator, &sort.can_proceed);
    return status;
}

void wf_order_release(wf_order *order, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &order->systems);
    WF_RELEASE(allocator, &order->constraints);
}

/* Cutting the order into stages. */

static bool stands_alone(const wf_system *system) {
    return wf_system_is_exclusive(system) || wf_system_has_fixed_step(system);
}

static bool needs_sync_between(const wf_system *first, const wf_system *system) {
    return system->layer != first->layer || stands_alone(system) || stands_alone(first);
}

/* Returns a deferring system, from `first` on, that one of the constraints waits for; or NULL. */
static const wf_system *awaited_deferrer(const wf_system *first, wf_constraints own) {
    for (size_t i = 0; i < own.count; i++) {
        const wf_system *earlier = own.items[i].earlier;
        if (earlier->base.defers && earlier->base.position >= first->base.position) return earlier;
    }
    return NULL;
}

static wf_constraints constraints_of(const wf_order *order, size_t from, const wf_system *system) {
    wf_constraints own = {NULL, 0};
    while (from + own.count < order->constraints.count &&
           order->constraints.items[from + own.count].later == system)
        own.count++;
    if (own.count) own.items = &order->constraints.items[from];
    return own;
}

bool wf_order_next_stage(const wf_order *order, wf_stage_cursor *cursor, wf_stage_bounds *stage) {
    if (cursor->system == order->systems.count) return false;
    *stage = (wf_stage_bounds){.systems = &order->systems.items[cursor->system],
                               .awaited_deferrer = cursor->awaited_deferrer};
    const wf_system *first = stage->systems[0];
    cursor->awaited_deferrer = NULL;
    for (; cursor->system < order->systems.count; cursor->system++, stage->system_count++) {
        const wf_system *system = order->systems.items[cursor->system];
        if (system != first && needs_sync_between(first, system)) break;
        const wf_constraints own = constraints_of(order, cursor->constraint, system);
        cursor->awaited_deferrer = awaited_deferrer(first, own);
        if (cursor->awaited_deferrer) break;
        if (!stage->constraints.items) stage->constraints.items = own.items;
        stage->constraints.count += own.count;
        cursor->constraint += own.count;
    }
    return true;
}
