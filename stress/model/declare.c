/* Makes up queries and systems, and declares them. */
#include "play.h"

#include <stdio.h>

/** A type has at most one term of each family in a list. */
static int family(weft_access access) {
    if (access == WEFT_ACCESS_READ_RESOURCE || access == WEFT_ACCESS_WRITE_RESOURCE) return 2;
    return access == WEFT_ACCESS_READ_OTHERS || access == WEFT_ACCESS_WRITE_OTHERS;
}

static struct term choose_term(const struct style *style, struct dice *dice) {
    static const weft_access own_rows[] = {WEFT_ACCESS_READ,          WEFT_ACCESS_READ,
                                           WEFT_ACCESS_WRITE,         WEFT_ACCESS_WRITE,
                                           WEFT_ACCESS_READ_OPTIONAL, WEFT_ACCESS_WRITE_OPTIONAL,
                                           WEFT_ACCESS_WITH,          WEFT_ACCESS_WITHOUT};
    const bool writes = dice_one_in(dice, 3);
    enum type_id type = style_type(style, dice);
    if (style->resources != 0 && dice_one_in(dice, style->odds.resource)) {
        while (!(style->resources >> type & 1U))
            type = (enum type_id)dice_below(dice, TYPE_COUNT);
        return (struct term){type, writes ? WEFT_ACCESS_WRITE_RESOURCE : WEFT_ACCESS_READ_RESOURCE};
    }
    if (dice_one_in(dice, style->odds.others))
        return (struct term){type, writes ? WEFT_ACCESS_WRITE_OTHERS : WEFT_ACCESS_READ_OTHERS};
    return (struct term){type, DICE_PICK(dice, own_rows)};
}

static struct access choose_access(struct play *play, weft_term terms[WEFT_MAX_TERMS]) {
    static const size_t counts[] = {0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, PLAY_TERMS};
    struct access access = {0};
    const size_t count = DICE_PICK(&play->dice, counts);
    for (size_t i = 0; i < count; i++) {
        const struct term term = choose_term(&play->style, &play->dice);
        bool repeats = false;
        for (const struct term *it = access.terms; it < access.terms + access.count; it++)
            repeats |= it->type == term.type && family(it->access) == family(term.access);
        /* This leaves an all-zero term among the others. */
        if (repeats) continue;
        access.terms[access.count++] = term;
        terms[i] = (weft_term){.type = play->catalog.types[term.type], .access = term.access};
    }
    return access;
}

void play_create_query(struct play *play, struct query *query) {
    weft_query_desc desc = {0};
    query->access = choose_access(play, desc.terms);
    query->handle = play->api->query_create(play->world, &desc);
    play_expect_zero(play, "queries that were refused", query->handle == NULL);
}

static size_t slot_index(const struct play *play, const struct slot *slot) {
    return (size_t)(slot - play->slots);
}

static void choose_calls(struct play *play, struct slot *slot, weft_system_desc *desc) {
    static const size_t grains[] = {1, 2, 3, 7, 16, 50, 64, 127, 128, 200, 1000, 5000};
    const struct style *style = &play->style;
    struct dice *dice = &play->dice;
    weft_view_fn *callback = play_system_callback(slot_index(play, slot));
    desc->exclusive = dice_one_in(dice, style->odds.exclusive);
    if (desc->exclusive || dice_one_in(dice, style->odds.run)) {
        desc->run = callback;
    } else {
        desc->each = callback;
        desc->serial = dice_one_in(dice, style->odds.serial);
        if (dice_one_in(dice, style->odds.grain)) desc->grain = DICE_PICK(dice, grains);
    }
    desc->main_thread = !desc->exclusive && dice_one_in(dice, style->odds.main_thread);
    desc->defers = dice_one_in(dice, style->odds.defers);
    if (dice_one_in(dice, style->odds.shared_context)) {
        desc->context = &DICE_PICK(dice, play->shared_contexts);
    } else if (dice_one_in(dice, 2)) {
        desc->context = &slot->context;
    }
}

static struct behaviour choose_behaviour(struct play *play, weft_system_desc *desc) {
    static const size_t command_odds[] = {3, 10, 30, 100, 1000};
    static const size_t efforts[] = {0, 0, 10, 100};
    struct dice *dice = &play->dice;
    struct behaviour behaviour = {.access = choose_access(play, desc->terms),
                                  .each = desc->each != NULL,
                                  .exclusive = desc->exclusive,
                                  .main_thread = desc->main_thread,
                                  .uses_context = desc->context &&
                                                  (desc->run || desc->serial || desc->main_thread)};
    if (desc->defers) behaviour.command_odds = DICE_PICK(dice, command_odds);
    if (desc->defers && (desc->run || play->style.stormy)) behaviour.command_odds = 1;
    if (play->style.steady) behaviour.effort = DICE_PICK(dice, efforts);
    if (dice_one_in(dice, play->style.odds.queries))
        behaviour.query_count = dice_between(dice, 1, PLAY_SYSTEM_QUERIES);
    for (size_t i = 0; i < behaviour.query_count; i++) {
        behaviour.queries[i] = DICE_PICK(dice, play->queries);
        desc->queries[i] = behaviour.queries[i].handle;
    }
    return behaviour;
}

static void choose_pairs(struct play *play, struct behaviour *behaviour, weft_system_desc *desc) {
    struct dice *dice = &play->dice;
    if (!play->style.uses[FEATURE_PAIRS] || !desc->each || !dice_one_in(dice, 3)) return;
    const struct query *other = &DICE_PICK(dice, play->queries);
    desc->pairs.within = dice_one_in(dice, 2);
    desc->pairs.with = desc->pairs.within ? NULL : other->handle;
    behaviour->partner = desc->pairs.within ? behaviour->access : other->access;
    if (desc->grain != 0) desc->grain += play->style.population / 80;
}

static bool ranks_before(const struct slot *left, const struct slot *right) {
    return left->layer != right->layer ? left->layer < right->layer : left->rank < right->rank;
}

static void choose_place(struct play *play, struct slot *slot, weft_system_desc *desc) {
    static const char *const layers[] = {"pre_begin", "begin", "basic", "end", "post_end"};
    struct dice *dice = &play->dice;
    if (slot->layer != 2 || dice_one_in(dice, 2)) desc->layer = layers[slot->layer];
    if (dice_one_in(dice, play->style.odds.order)) desc->order = (int)dice_below(dice, 5) - 2;

    size_t afters = 0;
    size_t befores = 0;
    for (size_t i = 0; i < PLAY_CONSTRAINTS; i++) {
        struct slot *other = &play->slots[dice_below(dice, play->style.systems)];
        slot->named[i] = NULL;
        if (!dice_one_in(dice, play->style.odds.constraint) || other == slot) continue;
        if (other->schedule != slot->schedule && !slot->wild) continue;
        slot->named[i] = other;
        if (slot->wild ? dice_one_in(dice, 2) : ranks_before(other, slot)) {
            desc->after[afters++] = other->name;
        } else {
            desc->before[befores++] = other->name;
        }
    }
}

static void add_system(struct play *play, struct slot *slot, bool wild) {
    weft_system_desc desc = {.name = slot->name};
    slot->present = true;
    slot->wild = wild;
    choose_calls(play, slot, &desc);
    choose_place(play, slot, &desc);
    slot->behaviour = choose_behaviour(play, &desc);
    choose_pairs(play, &slot->behaviour, &desc);
    play_note(play, "status of adding system", slot_index(play, slot),
              play->api->system_add(play->schedules[slot->schedule], &desc));
}

void play_add_system(struct play *play, struct slot *slot) {
    add_system(play, slot, dice_one_in(&play->dice, play->style.odds.wild));
}

void play_remove_system(struct play *play, struct slot *slot) {
    slot->present = false;
    play_note(play, "status of removing system", slot_index(play, slot),
              play->api->system_remove(play->schedules[slot->schedule], slot->name));
}

static struct slot *named_but_absent(struct play *play) {
    for (const struct slot *slot = play->slots; slot < play->slots + play->style.systems; slot++)
        for (size_t i = 0; slot->present && i < PLAY_CONSTRAINTS; i++)
            if (slot->named[i] && !slot->named[i]->present) return slot->named[i];
    return NULL;
}

void play_mend_constraints(struct play *play, bool tame) {
    for (struct slot *slot = play->slots; slot < play->slots + play->style.systems; slot++) {
        if (!tame || !slot->present || !slot->wild) continue;
        play_remove_system(play, slot);
        add_system(play, slot, false);
    }
    for (struct slot *slot = named_but_absent(play); slot; slot = named_but_absent(play))
        add_system(play, slot, false);
}

void play_create_schedule(struct play *play, size_t schedule) {
    struct dice *dice = &play->dice;
    play->schedules[schedule] =
        play->api->schedule_create(play->world, &(weft_schedule_desc){.pool = play->pool});
    play_expect_zero(play, "schedules that were refused", play->schedules[schedule] == NULL);
    for (struct slot *slot = play->slots; slot < play->slots + play->style.systems; slot++) {
        if (slot->schedule != schedule) continue;
        slot->present = false;
        if (!dice_one_in(dice, 8)) play_add_system(play, slot);
    }
}

void play_lay_out_slots(struct play *play) {
    struct dice *dice = &play->dice;
    for (size_t i = 0; i < play->style.systems; i++) {
        struct slot *slot = &play->slots[i];
        snprintf(slot->name, sizeof slot->name, "s%u", (unsigned)(i % PLAY_SYSTEMS));
        slot->schedule = dice_below(dice, play->style.schedules);
        slot->layer = dice_one_in(dice, play->style.odds.layer) ? dice_below(dice, 5) : 2;
        slot->rank = dice_roll(dice);
    }
}
