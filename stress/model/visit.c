/*
 * What systems and loops do. A visit stirs in all that its terms let it read, and writes all that
 * they let it write, so that two calls in the wrong order change the result.
 */
#include "play.h"

enum { ROWS_OF_A_RUN_SYSTEM = 6 };

static void read_value(struct visit *visit, enum type_id type, const void *value) {
    const struct catalog *catalog = &visit->play->catalog;
    dice_stir(&visit->dice, catalog_digest(catalog, type, value));
    if (value && type == TYPE_LINK && *(const weft_entity *)value != WEFT_NO_ENTITY)
        visit->recent = *(const weft_entity *)value;
}

static void change_value(struct visit *visit, enum type_id type, void *value) {
    const weft_entity link = visit->recent;
    read_value(visit, type, value);
    if (value) catalog_write(&visit->play->catalog, type, value, visit->dice.state, link);
}

static weft_entity some_entity(struct visit *visit) {
    if (visit->recent != WEFT_NO_ENTITY && dice_one_in(&visit->dice, 2)) return visit->recent;
    return play_handle(visit->play, &visit->dice);
}

static void use_term(struct visit *visit, weft_view *view, struct term term, size_t row) {
    const struct backend *api = visit->play->api;
    const weft_type *type = visit->play->catalog.types[term.type];
    const bool has_rows = view->count > 0;
    switch (term.access) {
    case WEFT_ACCESS_READ:
    case WEFT_ACCESS_READ_OPTIONAL:
        read_value(visit, term.type,
                   has_rows ? api->cell(view, type, row)
                            : api->lookup(view, some_entity(visit), type));
        break;
    case WEFT_ACCESS_WRITE:
    case WEFT_ACCESS_WRITE_OPTIONAL:
        change_value(visit, term.type,
                     has_rows ? api->cell_mut(view, type, row)
                              : api->lookup_mut(view, some_entity(visit), type));
        break;
    case WEFT_ACCESS_READ_OTHERS:
        read_value(visit, term.type, api->lookup(view, some_entity(visit), type));
        break;
    case WEFT_ACCESS_WRITE_OTHERS:
        change_value(visit, term.type, api->lookup_mut(view, some_entity(visit), type));
        break;
    case WEFT_ACCESS_READ_RESOURCE:
        read_value(visit, term.type, api->resource(view, type));
        break;
    case WEFT_ACCESS_WRITE_RESOURCE:
        change_value(visit, term.type, api->resource_mut(view, type));
        break;
    default:
        break;
    }
}

static void queue_spawn(struct visit *visit, weft_commands *commands, weft_entity parent) {
    struct play *play = visit->play;
    struct parcel parcel = {0};
    const type_set types = style_template(&play->style, &visit->dice);
    parcel_fill(&parcel, &play->catalog, types, &visit->dice, parent);
    visit->recent = play->api->defer_spawn(commands, parcel.values, parcel.count);
    dice_stir(&visit->dice, visit->recent);
    parcel_free(&parcel);
}

static weft_status queue_change(struct visit *visit, weft_commands *commands, weft_entity entity,
                                enum type_id type) {
    struct play *play = visit->play;
    const weft_type *descriptor = play->catalog.types[type];
    const size_t choice = dice_below(&visit->dice, 8);
    if (choice < 1) return play->api->defer_despawn(commands, entity);
    if (choice < 3) return play->api->defer_remove(commands, entity, descriptor);
    if (choice < 5) return play->api->defer_add(commands, entity, descriptor);
    struct parcel parcel = {0};
    parcel_fill(&parcel, &play->catalog, 1U << type, &visit->dice, visit->recent);
    const weft_status status =
        play->api->defer_set(commands, entity, descriptor, parcel.values[0].data);
    parcel_free(&parcel);
    return status;
}

void visit_queue(struct visit *visit, weft_commands *commands, weft_entity entity) {
    struct dice *dice = &visit->dice;
    if (!visit->play->crowded && dice_one_in(dice, 4)) {
        queue_spawn(visit, commands, entity);
        if (dice_one_in(dice, 2)) return;
    }
    if (dice_one_in(dice, 2)) entity = some_entity(visit);
    /* Past a fresh id lie those of other lanes, earlier and later. */
    if (dice_one_in(dice, 12)) entity += dice_between(dice, 1, 3);
    enum type_id type = style_type(&visit->play->style, dice);
    do {
        dice_stir(dice, queue_change(visit, commands, entity, type));
        if (dice_one_in(dice, 2)) type = style_type(&visit->play->style, dice);
    } while (dice_one_in(dice, 3));
}

static void visit_row(struct visit *visit, weft_view *view, size_t row) {
    struct dice *dice = &visit->dice;
    const weft_entity entity = view->count > 0 ? view->entities[row] : some_entity(visit);
    dice_stir(dice, entity);
    for (size_t i = 0; i < visit->access->count; i++)
        use_term(visit, view, visit->access->terms[i], row);
    for (size_t i = 0; i < visit->effort; i++)
        dice_roll(dice);
    if (dice_one_in(dice, 8))
        dice_stir(dice, visit->play->api->view_alive(view, some_entity(visit)));
    if (dice_one_in(dice, visit->command_odds) && entity <= visit->play->last_active)
        visit_queue(visit, view->commands, entity);
}

static void visit_chunk(struct visit *visit, weft_view *view) {
    dice_stir(&visit->dice, view->count);
    dice_stir(&visit->dice, (uint64_t)view->dt);
    for (size_t row = 0; row < (view->count > 0 ? view->count : ROWS_OF_A_RUN_SYSTEM); row++)
        visit_row(visit, view, row);
}

void visit_query_chunk(weft_view *view) {
    visit_chunk(view->context, view);
}

static size_t active_rows(const struct play *play, const weft_view *view) {
    size_t count = 0;
    for (size_t row = 0; row < view->count; row++)
        count += view->entities[row] <= play->last_active;
    return count;
}

static void visit_queries(struct visit *visit, weft_view *view, const struct behaviour *behaviour) {
    const struct play *play = visit->play;
    for (size_t i = 0; i < behaviour->query_count; i++) {
        /* A few chunks of a system loop, and not all: that would take quadratic time. */
        if (behaviour->each &&
            dice_below(&visit->dice, play->handles.count) >= 3 * active_rows(play, view))
            continue;
        visit->access = &behaviour->queries[i].access;
        const weft_status status =
            play->api->view_each(view, behaviour->queries[i].handle, visit_query_chunk, visit);
        dice_stir(&visit->dice, status);
    }
}

static void share_state(struct visit *visit, uint64_t *state) {
    dice_stir(&visit->dice, *state);
    *state = visit->dice.state;
}

static void run_system(weft_view *view, size_t index) {
    struct play *play = view->args;
    struct slot *slot = &play->slots[index];
    /* A copy, since an exclusive system may put another in its own slot. */
    const struct behaviour behaviour = slot->behaviour;
    struct visit visit = {.play = play,
                          .access = &behaviour.access,
                          .command_odds = behaviour.command_odds,
                          .effort = behaviour.effort,
                          .dice = {index}};
    dice_stir(&visit.dice, view->world == (behaviour.exclusive ? play->world : NULL));
    if (behaviour.main_thread || behaviour.exclusive) {
        dice_stir(&visit.dice, pthread_equal(pthread_self(), play->caller) != 0);
        share_state(&visit, &play->main_thread_state);
    }
    if (behaviour.uses_context) share_state(&visit, view->context);
    visit_chunk(&visit, view);
    visit_queries(&visit, view, &behaviour);
    /* Relaxed, so that it gives ThreadSanitizer no order that Weft did not make. */
    atomic_fetch_add_explicit(&slot->seen, visit.dice.state, memory_order_relaxed);

    if (!behaviour.exclusive) return;
    play->in_system = true;
    play_operations(play, dice_below(&play->dice, play->style.steady ? 2 : 8));
    if (behaviour.command_odds != 0) visit_queue(&visit, view->commands, some_entity(&visit));
    play->in_system = false;
}

/* Systems may share a context, or have none, so only its callback can tell which one is called. */
/* clang-format off */
#define TEN(X, tens) \
    X(tens, 0) X(tens, 1) X(tens, 2) X(tens, 3) X(tens, 4) \
    X(tens, 5) X(tens, 6) X(tens, 7) X(tens, 8) X(tens, 9)
#define SLOTS(X) TEN(X, 0) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5) TEN(X, 6) TEN(X, 7)
#define DEFINE(tens, ones) \
    static void system_##tens##ones(weft_view *view) { run_system(view, 10 * tens + ones); }
#define NAME(tens, ones) system_##tens##ones,
SLOTS(DEFINE)
/* clang-format on */

weft_view_fn *visit_system_callback(size_t slot) {
    static weft_view_fn *const callbacks[] = {SLOTS(NAME)};
    _Static_assert(COUNT_OF(callbacks) == PLAY_SYSTEMS, "a callback for each slot");
    return callbacks[slot];
}
