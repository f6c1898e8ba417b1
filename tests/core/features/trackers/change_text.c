#include "tests/core/features/trackers/change_text.h"

#include <stdio.h>

char story[1024];

void tell(const weft_change *change) {
    const bool has_before = change->kind != WEFT_CHANGE_ADDED;
    const bool has_after = change->kind != WEFT_CHANGE_REMOVED;
    cr_assert(has_before == !!change->before && has_after == !!change->after);
    const size_t length = strlen(story);
    snprintf(story + length, sizeof story - length, "%d:%s>%s ", (int)change->entity,
             has_before ? DIGITS((uint64_t) * (const int32_t *)change->before) : "",
             has_after ? DIGITS((uint64_t) * (const int32_t *)change->after) : "");
}

void record(weft_world *watched, const weft_change *change, void *context) {
    cr_assert(watched == world);
    if (context) strncat(story, context, 2);
    tell(change);
}

void heal_one(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points += view->entities[i] == *(const weft_entity *)view->context;
}
