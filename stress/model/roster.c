/* Which systems the schedules have, in which places, and with which steps. */
#include "play.h"

#include <stdio.h>

enum { BASIC = 2 };

static const char *const layer_names[PLAY_LAYERS] = {
    "pre_begin", "begin", "basic", "end", "post_end", "l5", "l6", "l7", "l8"};

static size_t root_of(const struct play *play, const struct slot *slot) {
    return play->layers[slot->layer].root;
}

/* The program does not work out the order of two layers that hang on the same one. */
static bool can_rank(const struct play *play, const struct slot *left, const struct slot *right) {
    return left->schedule == right->schedule &&
           (left->layer == right->layer || root_of(play, left) != root_of(play, right));
}

static bool ranks_before(const struct play *play, const struct slot *left,
                         const struct slot *right) {
    return left->layer != right->layer ? root_of(play, left) < root_of(play, right)
                                       : left->rank < right->rank;
}

static void choose_step(struct play *play, size_t odds, float *step, unsigned *max_ticks) {
    static const float steps[] = {0.025F, 0.1F, 0.25F, 0.25F, 0.3F, 0.5F, 1};
    if (!play->style.uses[FEATURE_STEPS] || !rng_one_in(&play->rng, odds)) return;
    *step = RNG_PICK(&play->rng, steps);
    /* The default lets a frame take up to ten times as long. */
    *max_ticks = (unsigned)rng_between(&play->rng, play->style.population > 100, 3);
}

static void choose_place(struct play *play, struct slot *slot, weft_system_desc *desc) {
    struct rng *rng = &play->rng;
    if (slot->layer != BASIC || rng_one_in(rng, 2)) desc->layer = layer_names[slot->layer];
    if (rng_one_in(rng, play->style.odds.order)) desc->order = (int)rng_below(rng, 5) - 2;

    size_t afters = 0;
    size_t befores = 0;
    for (size_t i = 0; i < PLAY_CONSTRAINTS; i++) {
        struct slot *other = &play->slots[rng_below(rng, play->style.systems)];
        slot->named[i] = NULL;
        if (!rng_one_in(rng, play->style.odds.constraint) || other == slot) continue;
        if (!slot->wild && !can_rank(play, other, slot)) continue;
        slot->named[i] = other;
        if (slot->wild ? rng_one_in(rng, 2) : ranks_before(play, other, slot)) {
            desc->after[afters++] = other->name;
        } else {
            desc->before[befores++] = other->name;
        }
    }
}

static void describe(struct play *play, struct slot *slot, struct terms *terms,
                     weft_system_desc *desc) {
    slot->origin = play->rng;
    *desc = (weft_system_desc){.name = slot->name};
    play_describe_system(play, slot, terms, desc, play_presents(play, slot->schedule));
    choose_place(play, slot, desc);
    choose_step(play, 4, &desc->step, &desc->max_ticks);
}

/* A restore would give an echo what the filter of an earlier one of its name had seen. */
static void describe_anew(struct play *play, struct slot *slot, struct terms *terms,
                          weft_system_desc *desc) {
    describe(play, slot, terms, desc);
    if (slot->behaviour.echo.input_count > 0 && !play_presents(play, slot->schedule))
        play_invalidate_checkpoints(play);
}

static void add_system(struct play *play, struct slot *slot, bool wild) {
    weft_system_desc desc;
    struct terms terms;
    slot->wild = wild;
    describe_anew(play, slot, &terms, &desc);
    const weft_status status = play->api->system_add(play->schedules[slot->schedule], &desc);
    slot->present = status == WEFT_OK;
    play_note(play, "status of adding system", play_slot_index(play, slot), status);
}

void play_add_system(struct play *play, struct slot *slot) {
    add_system(play, slot, rng_one_in(&play->rng, play->style.odds.wild));
}

weft_status play_replace_system(struct play *play, struct slot *slot) {
    weft_system_desc desc;
    struct terms terms;
    struct slot former;
    memcpy(&former, slot, sizeof former);
    describe_anew(play, slot, &terms, &desc);
    /* An echo with the same filters would keep the cursor, and not derive its own output. */
    const bool are_echoes =
        former.behaviour.echo.input_count > 0 && slot->behaviour.echo.input_count > 0;
    const weft_status status =
        are_echoes ? WEFT_ERR_INVALID
                   : play->api->system_replace(play->schedules[slot->schedule], &desc);
    if (status != WEFT_OK) memcpy(slot, &former, sizeof former);
    return status;
}

weft_status play_reload_echo(struct play *play, struct slot *slot) {
    if (!slot->present || slot->behaviour.echo.input_count == 0) return WEFT_OK;
    weft_system_desc desc;
    struct terms terms;
    const struct rng rng = play->rng;
    play->rng = slot->origin;
    describe(play, slot, &terms, &desc);
    play->rng = rng;
    const weft_status status = weft_system_replace(play->schedules[slot->schedule], &desc);
    /* The game may have come to read what it writes. */
    return status == WEFT_ERR_ACCESS && play_presents(play, slot->schedule) ? WEFT_OK : status;
}

void play_remove_system(struct play *play, struct slot *slot) {
    slot->present = false;
    play_note(play, "status of removing system", play_slot_index(play, slot),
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
    for (struct slot *slot = named_but_absent(play); slot && !play->difference[0];
         slot = named_but_absent(play))
        add_system(play, slot, false);
}

void play_fill_schedule(struct play *play, size_t schedule) {
    for (struct slot *slot = play->slots; slot < play->slots + play->style.systems; slot++) {
        if (slot->schedule != schedule) continue;
        slot->present = false;
        if (!rng_one_in(&play->rng, 8)) play_add_system(play, slot);
    }
}

static void add_layers(struct play *play, weft_schedule *schedule) {
    for (size_t i = PLAY_BUILT_IN_LAYERS; i < PLAY_LAYERS; i++) {
        weft_layer_desc desc = {.name = layer_names[i]};
        *(play->layers[i].behind ? &desc.after : &desc.before) =
            layer_names[play->layers[i].anchor];
        play_note(play, "status of adding layer", i, play->api->layer_add(schedule, &desc));
    }
}

void play_create_schedule(struct play *play, size_t schedule) {
    static const char *const names[PLAY_SCHEDULES] = {"first", "second"};
    weft_schedule_desc desc = {.pool = play->pool, .presentation = play_presents(play, schedule)};
    /* The model's snapshots know a schedule only by its name. */
    if (play->style.uses[FEATURE_SNAPSHOTS]) desc.name = names[schedule];
    choose_step(play, 3, &desc.step, &desc.max_ticks);
    play->schedules[schedule] = play->api->schedule_create(play->world, &desc);
    play_expect_zero(play, "schedules that were refused", play->schedules[schedule] == NULL);
    if (play->style.uses[FEATURE_LAYERS]) add_layers(play, play->schedules[schedule]);
    play_fill_schedule(play, schedule);
}

/* Most of the added ones crowd around "basic", where their order matters. */
static void lay_out_layers(struct play *play) {
    for (size_t i = 0; i < PLAY_LAYERS; i++) {
        struct layer *layer = &play->layers[i];
        layer->root = i;
        if (i < PLAY_BUILT_IN_LAYERS) continue;
        layer->anchor = rng_one_in(&play->rng, 2) ? BASIC : i - 1 - rng_below(&play->rng, 3);
        layer->behind = !rng_one_in(&play->rng, 3);
        layer->root = play->layers[layer->anchor].root;
    }
}

void play_lay_out_slots(struct play *play) {
    struct rng *rng = &play->rng;
    lay_out_layers(play);
    for (size_t i = 0; i < play->style.systems; i++) {
        struct slot *slot = &play->slots[i];
        snprintf(slot->name, sizeof slot->name, "s%u", (unsigned)(i % PLAY_SYSTEMS));
        slot->schedule = rng_below(rng, play->style.schedules);
        slot->layer =
            rng_one_in(rng, play->style.odds.layer) ? rng_below(rng, PLAY_BUILT_IN_LAYERS) : BASIC;
        if (play->style.uses[FEATURE_LAYERS] && rng_one_in(rng, 2))
            slot->layer = rng_between(rng, PLAY_BUILT_IN_LAYERS, PLAY_LAYERS - 1);
        slot->rank = rng_next(rng);
    }
}
