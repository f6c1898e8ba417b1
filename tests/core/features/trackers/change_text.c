#include "tests/core/features/trackers/change_text.h"

#include <stdio.h>

char change_text[1024];

void append_change(const weft_change *change) {
    const bool has_before = change->kind != WEFT_CHANGE_ADDED;
    const bool has_after = change->kind != WEFT_CHANGE_REMOVED;
    cr_assert(has_before == !!change->before && has_after == !!change->after);
    const size_t length = strlen(change_text);
    snprintf(change_text + length, sizeof change_text - length, "%d:%s>%s ", (int)change->entity,
             has_before ? DIGITS((uint64_t) * (const int32_t *)change->before) : "",
             has_after ? DIGITS((uint64_t) * (const int32_t *)change->after) : "");
}

void record(weft_world *watched, const weft_change *change, void *context) {
    cr_assert(watched == world);
    if (context) strncat(change_text, context, 2);
    append_change(change);
}

void heal_one(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points += view->entities[i] == *(const weft_entity *)view->context;
}
