/* Which hooks the model calls for an edit: docs/hooks.md. */
#include "serial.h"

weft_hook *serial_hook_create(weft_world *world, const weft_hook_desc *desc) {
    weft_hook *hook = serial_keep(world, sizeof *hook);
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

/** Whether some entity that lacks the type in `slot` could give `answer` to the term. */
/* NOLINTNEXTLINE(misc-no-recursion): terms nest. */
static bool could_answer(const struct serial_term *term, size_t slot, bool answer) {
    if (term->access == WEFT_ACCESS_OPTIONAL) return answer;
    if (!term->children)
        return serial_term_holds(term, 0) == answer ||
               serial_term_holds(term, ~(1U << slot)) == answer;
    if (term->access == WEFT_ACCESS_NOT_ALL) answer = !answer;
    const bool one_is_enough = answer == (term->access == WEFT_ACCESS_ANY);
    for (size_t i = 0; i < term->child_count; i++)
        if (could_answer(&term->children[i], slot, answer) == one_is_enough) return one_is_enough;
    return !one_is_enough;
}

/** Whether a READ or WRITE term within `term` names one of `named` that every match has. */
/* NOLINTNEXTLINE(misc-no-recursion): terms nest. */
static bool requires_a_column(const weft_query *query, const struct serial_term *term,
                              serial_mask named) {
    if (term->access == WEFT_ACCESS_READ || term->access == WEFT_ACCESS_WRITE)
        return named >> term->slot & 1U && !could_answer(&query->root, term->slot, true);
    if (term->access == WEFT_ACCESS_WITH_ALL || term->access == WEFT_ACCESS_NOT_ALL) return false;
    for (size_t i = 0; i < term->child_count; i++)
        if (requires_a_column(query, &term->children[i], named)) return true;
    return false;
}

static bool matched(const weft_hook *hook, const struct serial_edit *edit) {
    return edit->lived && serial_term_holds(&hook->query.root, edit->before);
}

static bool will_match(const weft_hook *hook, const struct serial_edit *edit) {
    const serial_mask kept = serial_mask_of(edit->entity->values) & ~edit->named;
    return !edit->ends && serial_term_holds(&hook->query.root, kept | serial_mask_of(edit->values));
}

static bool stays(const weft_hook *hook, const struct serial_edit *edit) {
    return matched(hook, edit) && will_match(hook, edit) &&
           !requires_a_column(&hook->query, &hook->query.root, edit->named);
}

static void call(const weft_hook *hook, weft_view_fn *callback, struct serial_entity *entity) {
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
            call(hook, hook->desc.on_remove, edit->entity);
    }
}

void serial_hooks_after(weft_world *world, const struct serial_edit *edit) {
    for (size_t i = 0; i < world->hooks.count; i++) {
        const weft_hook *hook = world->hooks.items[i];
        if (hook->desc.on_add && will_match(hook, edit) && !stays(hook, edit))
            call(hook, hook->desc.on_add, edit->entity);
    }
}
