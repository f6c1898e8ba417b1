/* The model's groups (weft/group.h). */
#include "stress/model/serial/serial.h"

#include <stdlib.h>
#include <string.h>

typedef LIST(weft_entity) id_list;

weft_group *serial_group_create(weft_world *world, const weft_group_desc *desc) {
    size_t number = 0;
    while (world->groups[number].world)
        number++;
    world->groups[number].world = world;
    world->groups[number].number = number;
    world->groups[number].name = desc->name;
    return &world->groups[number];
}

weft_group *serial_group_find(const weft_world *world, const char *name) {
    for (size_t i = 0; i < SERIAL_GROUPS; i++) {
        const weft_group *group = &world->groups[i];
        if (group->world && group->name && strcmp(group->name, name) == 0)
            return &group->world->groups[i];
    }
    return NULL;
}

void serial_group_destroy(weft_group *group) {
    serial_group_clear(group);
    group->world = NULL;
}

weft_status serial_group_add(weft_group *group, weft_entity entity) {
    if (serial_check_change(group->world) != WEFT_OK) return WEFT_ERR_ACCESS;
    struct serial_entity *found = serial_find_alive(group->world, entity);
    if (!found) return serial_fail(group->world, WEFT_ERR_DEAD_ENTITY);
    if (found->indexes[group->number] != 0) return WEFT_OK;
    LIST_PUSH(group->members, entity);
    found->indexes[group->number] = group->members.count;
    return WEFT_OK;
}

static void leave(weft_group *group, struct serial_entity *entity) {
    const size_t index = entity->indexes[group->number];
    if (index == 0) return;
    const weft_entity last = group->members.items[--group->members.count];
    group->members.items[index - 1] = last;
    serial_find(group->world, last)->indexes[group->number] = index;
    entity->indexes[group->number] = 0;
}

void serial_leave_groups(weft_world *world, struct serial_entity *entity) {
    for (size_t i = 0; i < SERIAL_GROUPS; i++)
        if (world->groups[i].world) leave(&world->groups[i], entity);
}

weft_status serial_group_remove(weft_group *group, weft_entity entity) {
    if (serial_check_change(group->world) != WEFT_OK) return WEFT_ERR_ACCESS;
    struct serial_entity *found = serial_find_alive(group->world, entity);
    if (found) leave(group, found);
    return WEFT_OK;
}

weft_status serial_group_clear(weft_group *group) {
    while (group->members.count > 0)
        serial_group_remove(group, group->members.items[0]);
    return WEFT_OK;
}

bool serial_group_has(const weft_group *group, weft_entity entity) {
    const struct serial_entity *found = serial_find_alive(group->world, entity);
    return found && found->indexes[group->number] != 0;
}

size_t serial_group_count(const weft_group *group) {
    return group->members.count;
}

const weft_entity *serial_group_entities(const weft_group *group) {
    return group->members.items;
}

/** What a weft_group_iter holds. */
struct loop {
    const weft_group *group;
    id_list ids; /**< The members when the loop began. */
    size_t done;
};

weft_status serial_group_iter_begin(weft_group_iter *iter, const weft_group *group) {
    struct loop loop = {.group = group};
    for (size_t i = 0; i < group->members.count; i++)
        LIST_PUSH(loop.ids, group->members.items[i]);
    memcpy(iter, &loop, sizeof loop);
    return WEFT_OK;
}

weft_entity serial_group_iter_next(weft_group_iter *iter) {
    struct loop loop;
    memcpy(&loop, iter, sizeof loop);
    weft_entity next = WEFT_NO_ENTITY;
    for (; next == WEFT_NO_ENTITY && loop.done < loop.ids.count; loop.done++)
        if (serial_group_has(loop.group, loop.ids.items[loop.done]))
            next = loop.ids.items[loop.done];
    memcpy(iter, &loop, sizeof loop);
    return next;
}

void serial_group_iter_end(weft_group_iter *iter) {
    struct loop loop;
    memcpy(&loop, iter, sizeof loop);
    free(loop.ids.items);
}

/** Replaces the members with `ids`, and frees that list. */
static weft_status refill(weft_group *group, id_list ids) {
    serial_group_clear(group);
    for (size_t i = 0; i < ids.count; i++)
        serial_group_add(group, ids.items[i]);
    free(ids.items);
    return WEFT_OK;
}

static id_list ids_of(weft_query *query) {
    const size_t count = serial_query_count(query);
    const id_list ids = {heap_zeroed(count * sizeof(weft_entity)), count};
    serial_query_entities(query, NULL, ids.items, count);
    return ids;
}

weft_status serial_group_fill(weft_group *group, weft_query *query) {
    return refill(group, ids_of(query));
}

static int by_id(const void *left, const void *right) {
    const weft_entity a = *(const weft_entity *)left;
    const weft_entity b = *(const weft_entity *)right;
    return (a > b) - (a < b);
}

static id_list inverse_of(const weft_group *group) {
    weft_query everything = serial_compile(group->world, &(weft_term){0}, 1);
    id_list ids = ids_of(&everything);
    size_t allocations = 0;
    for (size_t i = 0; i < ids.count; i++)
        if (!serial_group_has(group, ids.items[i])) ids.items[allocations++] = ids.items[i];
    ids.count = allocations;
    qsort(ids.items, ids.count, sizeof *ids.items, by_id);
    return ids;
}

static bool keeps(weft_group_operation operation, bool in_a, bool in_b) {
    if (operation == WEFT_GROUP_INTERSECT) return in_a && in_b;
    if (operation == WEFT_GROUP_EXCEPT) return in_a && !in_b;
    return operation == WEFT_GROUP_UNION || in_a != in_b;
}

weft_status serial_group_combine(weft_group *result, const weft_group *a,
                                 weft_group_operation operation, const weft_group *b) {
    if (operation == WEFT_GROUP_INVERSE) return refill(result, inverse_of(a));
    id_list ids = {0};
    for (size_t i = 0; i < a->members.count + b->members.count; i++) {
        const weft_entity id =
            i < a->members.count ? a->members.items[i] : b->members.items[i - a->members.count];
        if (keeps(operation, serial_group_has(a, id), serial_group_has(b, id))) LIST_PUSH(ids, id);
    }
    return refill(result, ids);
}

bool serial_group_compare(const weft_group *a, weft_group_relation relation, const weft_group *b) {
    size_t shared = 0;
    for (size_t i = 0; i < a->members.count; i++)
        shared += serial_group_has(b, a->members.items[i]);
    if (relation == WEFT_GROUP_OVERLAPS) return shared > 0;
    return shared == a->members.count &&
           (relation == WEFT_GROUP_SUBSET || shared == b->members.count);
}
