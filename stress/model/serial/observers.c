/* The model's hooks, trackers and watchers. */
#include "stress/model/serial/serial.h"

#include <stdlib.h>
#include <string.h>

/* Hooks. */

weft_hook *serial_hook_create(weft_world *world, const weft_hook_desc *desc) {
    weft_hook *hook = serial_alloc(world, sizeof *hook);
    *hook = (weft_hook){*desc, serial_compile(world, desc->terms, WEFT_MAX_TERMS)};
    LIST_PUSH(world->hooks, hook);
    return hook;
}

weft_status serial_hook_replace(weft_hook *hook, const weft_hook_desc *desc) {
    *hook = (weft_hook){*desc, serial_compile(hook->query.world, desc->terms, WEFT_MAX_TERMS)};
    return WEFT_OK;
}

weft_cause serial_hook_cause(const weft_world *world) {
    return world->cause;
}

void serial_hook_destroy(weft_hook *hook) {
    hook->desc.on_add = hook->desc.on_remove = NULL;
}

/** Whether the term can evaluate to `result` for some entity that lacks the type in `slot`. */
/* NOLINTNEXTLINE(misc-no-recursion): terms nest. */
static bool could_evaluate_to(const struct serial_term *term, size_t slot, bool result) {
    if (term->access == WEFT_ACCESS_OPTIONAL) return result;
    if (!term->children)
        return serial_term_matches(term, 0) == result ||
               serial_term_matches(term, ~(1U << slot)) == result;
    if (term->access == WEFT_ACCESS_NOT_ALL) result = !result;
    const bool one_is_enough = result == (term->access == WEFT_ACCESS_ANY);
    for (size_t i = 0; i < term->child_count; i++)
        if (could_evaluate_to(&term->children[i], slot, result) == one_is_enough)
            return one_is_enough;
    return !one_is_enough;
}

/** Whether a READ or WRITE term within `term` names one of `named` that every match has. */
/* NOLINTNEXTLINE(misc-no-recursion): terms nest. */
static bool requires_a_column(const weft_query *query, const struct serial_term *term,
                              serial_mask named) {
    if (term->access == WEFT_ACCESS_READ || term->access == WEFT_ACCESS_WRITE)
        return named >> term->slot & 1U && !could_evaluate_to(&query->root, term->slot, true);
    if (term->access == WEFT_ACCESS_WITH_ALL || term->access == WEFT_ACCESS_NOT_ALL) return false;
    for (size_t i = 0; i < term->child_count; i++)
        if (requires_a_column(query, &term->children[i], named)) return true;
    return false;
}

static bool matched(const weft_hook *hook, const struct serial_edit *edit) {
    return edit->existed && serial_term_matches(&hook->query.root, edit->before);
}

static bool will_match(const weft_hook *hook, const struct serial_edit *edit) {
    const serial_mask allocations = serial_mask_of(edit->entity->values) & ~edit->named;
    return !edit->despawns &&
           serial_term_matches(&hook->query.root, allocations | serial_mask_of(edit->values));
}

static bool stays(const weft_hook *hook, const struct serial_edit *edit) {
    return matched(hook, edit) && will_match(hook, edit) &&
           !requires_a_column(&hook->query, &hook->query.root, edit->named);
}

static void call_hook(const weft_hook *hook, weft_view_fn *callback, struct serial_entity *entity) {
    if (hook->query.world->cause == WEFT_CAUSE_RESTORE && !hook->desc.on_restore) return;
    if (serial_check_terms(&hook->query) != WEFT_OK) return;
    weft_view view = serial_plain_view(hook->query.world);
    view.context = hook->desc.context;
    serial_call(
        callback, view,
        (struct serial_call){.chunk = {.query = &hook->query, .rows = &entity, .count = 1}});
}

void serial_hooks_before(weft_world *world, const struct serial_edit *edit) {
    for (size_t i = 0; i < world->hooks.count; i++) {
        const weft_hook *hook = world->hooks.items[i];
        if (hook->desc.on_remove && matched(hook, edit) && !stays(hook, edit))
            call_hook(hook, hook->desc.on_remove, edit->entity);
    }
}

void serial_hooks_after(weft_world *world, const struct serial_edit *edit) {
    for (size_t i = 0; i < world->hooks.count; i++) {
        const weft_hook *hook = world->hooks.items[i];
        if (hook->desc.on_add && will_match(hook, edit) && !stays(hook, edit))
            call_hook(hook, hook->desc.on_add, edit->entity);
    }
}

/* Trackers and watchers. Each poll copies and compares every value. */

weft_tracker *serial_tracker_create(weft_world *world, const weft_tracker_desc *desc) {
    size_t number = 0;
    while (world->trackers[number].world)
        number++;
    weft_tracker *tracker = &world->trackers[number];
    *tracker = (weft_tracker){.world = world,
                              .number = number,
                              .slot = serial_register(world, desc->type),
                              .desc = *desc};
    if (desc->on_change) LIST_PUSH(world->watchers, tracker);
    return tracker;
}

weft_status serial_tracker_replace(weft_tracker *tracker, const weft_tracker_desc *desc) {
    if (serial_slot(tracker->world, desc->type) != tracker->slot ||
        !desc->on_change != !tracker->desc.on_change)
        return serial_fail(tracker->world, WEFT_ERR_INVALID);
    tracker->desc = *desc;
    return WEFT_OK;
}

static void forget_changes(weft_tracker *tracker) {
    while (tracker->outdated.count > 0)
        serial_replace(tracker->world, tracker->slot,
                       &tracker->outdated.items[--tracker->outdated.count], NULL);
    tracker->changes.count = 0;
}

void serial_tracker_destroy(weft_tracker *tracker) {
    weft_world *world = tracker->world;
    forget_changes(tracker);
    for (size_t i = 0; i < tracker->known.count; i++)
        serial_replace(world, tracker->slot,
                       &tracker->known.items[i]->tracked_values[tracker->number], NULL);
    for (size_t i = 0; i < world->watchers.count; i++)
        if (world->watchers.items[i] == tracker) world->watchers.items[i] = NULL;
    free(tracker->known.items);
    free(tracker->changes.items);
    free(tracker->outdated.items);
    tracker->world = NULL;
}

static bool field_differs(const weft_field *field, const char *left, const char *right) {
    return memcmp(left + field->offset, right + field->offset, field->size) != 0;
}

static void compare(weft_tracker *tracker, weft_entity entity, const void *before,
                    const void *after) {
    const weft_type *type = &tracker->world->types[tracker->slot];
    weft_change change = {entity, WEFT_CHANGE_CHANGED, 0, before, after};
    if (!before) change.kind = WEFT_CHANGE_ADDED;
    if (!after) change.kind = WEFT_CHANGE_REMOVED;
    if (before && after) {
        weft_field field;
        for (size_t i = 0; tracker->desc.fields[i]; i++)
            if (weft_field_find(type, tracker->desc.fields[i], &field) &&
                field_differs(&field, before, after))
                change.fields |= 1U << i;
        if (tracker->desc.fields[0] ? !change.fields : !serial_values_differ(type, before, after))
            return;
    }
    if (type->size == 0) change.before = change.after = NULL;
    LIST_PUSH(tracker->changes, change);
}

static void update_copy(weft_tracker *tracker, struct serial_entity *entity) {
    const void *value = entity->values[tracker->slot];
    void *before = entity->tracked_values[tracker->number];
    void *after = value ? serial_copy_value(&tracker->world->types[tracker->slot], value) : NULL;
    compare(tracker, entity->id, before, after);
    entity->tracked_values[tracker->number] = after;
    if (before) LIST_PUSH(tracker->outdated, before);
    if (after) LIST_PUSH(tracker->known, entity);
}

/* Of two changes with one id, the removal is first. */
static int by_entity(const void *left, const void *right) {
    const weft_change *a = left;
    const weft_change *b = right;
    if (a->entity != b->entity) return a->entity < b->entity ? -1 : 1;
    return a->kind == WEFT_CHANGE_REMOVED ? -1 : 1;
}

static void find_changes(weft_tracker *tracker) {
    const weft_world *world = tracker->world;
    forget_changes(tracker);
    const serial_entities known = tracker->known;
    tracker->known = (serial_entities){0};
    for (size_t i = 0; i < known.count; i++)
        update_copy(tracker, known.items[i]);
    free(known.items);
    for (size_t i = 0; i < world->archetypes.count; i++) {
        const struct serial_archetype *archetype = world->archetypes.items[i];
        if (!(archetype->mask >> tracker->slot & 1U)) continue;
        for (size_t row = 0; row < archetype->rows.count; row++)
            if (!archetype->rows.items[row]->tracked_values[tracker->number])
                update_copy(tracker, archetype->rows.items[row]);
    }
    if (tracker->changes.count > 0)
        qsort(tracker->changes.items, tracker->changes.count, sizeof(weft_change), by_entity);
}

static bool would_desync(const weft_tracker *tracker) {
    const weft_world *world = tracker->world;
    const struct serial_system *system = world->turn ? world->turn->system : NULL;
    return tracker->restored && system && !system->desc.exclusive && !system->is_presentation &&
           serial_changes_game(system, 1U << serial_slot(world, tracker->desc.guard));
}

weft_status serial_tracker_poll(weft_tracker *tracker, const weft_change **changes, size_t *count) {
    *count = 0;
    if (tracker->desc.on_change || would_desync(tracker))
        return serial_fail(tracker->world, WEFT_ERR_INVALID);
    tracker->restored = false;
    find_changes(tracker);
    *changes = tracker->changes.items;
    *count = tracker->changes.count;
    return WEFT_OK;
}

void serial_run_watchers(weft_world *world) {
    for (size_t i = 0; i < world->watchers.count; i++) {
        weft_tracker *watcher = world->watchers.items[i];
        if (!watcher) continue;
        find_changes(watcher);
        for (size_t k = 0; k < watcher->changes.count; k++)
            watcher->desc.on_change(world, &watcher->changes.items[k], watcher->desc.context);
    }
}
