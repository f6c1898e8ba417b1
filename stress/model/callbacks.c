/* What a system does when it is called. */
#include "visit.h"

#include <math.h>

static size_t active_rows(const struct play *play, const weft_view *view) {
    size_t count = 0;
    for (size_t row = 0; row < view->count; row++)
        count += play_is_active(play, view->entities[row]);
    return count;
}

static void visit_queries(struct visit *visit, weft_view *view, const struct behaviour *behaviour) {
    const struct play *play = visit->play;
    if (view->partner && !rng_one_in(&visit->rng, play->handles.count / 8 + 1)) return;
    for (size_t i = 0; i < behaviour->query_count; i++) {
        /* A few chunks of a system loop, and not all: that would take quadratic time. */
        if (behaviour->each &&
            rng_below(&visit->rng, play->handles.count) >= 3 * active_rows(play, view))
            continue;
        const struct query *query = &behaviour->queries[i];
        if (play->style.uses[FEATURE_PAIRS] && rng_one_in(&visit->rng, 6)) {
            visit_pairs(visit, view, query, i > 0 ? query - 1 : NULL);
        } else {
            visit_query(visit, view, query);
        }
    }
}

static void share_state(struct visit *visit, uint64_t *state) {
    rng_mix(&visit->rng, *state);
    *state = visit->rng.state;
}

static void use_group(struct visit *visit, const weft_view *view,
                      const struct behaviour *behaviour) {
    weft_group *group = visit->play->groups[0];
    const weft_entity entity =
        view->count > 0 ? view->entities[rng_below(&visit->rng, view->count)] : visit_entity(visit);
    if (behaviour->group_use == USE_WRITTEN && visit->play->api->view_alive(view, entity)) {
        visit_change_group(visit, group, entity);
    } else {
        visit_read_group(visit, group, entity);
    }
}

/* The model's times are exact, and Weft's rounded. All of a program's are multiples of 25 ms. */
uint64_t play_clock_digest(const weft_clock *clock) {
    struct rng digest = {clock->frame};
    rng_mix(&digest, clock->tick);
    rng_mix(&digest, clock->skipped);
    rng_mix(&digest, (uint64_t)llround(1000 * clock->elapsed));
    rng_mix(&digest, (uint64_t)lroundf(1200 * clock->alpha));
    return digest.state;
}

static void run_system(weft_view *view, size_t index) {
    struct play *play = view->args;
    struct slot *slot = &play->slots[index];
    /* A copy, since an exclusive system may put another in its own slot. */
    const struct behaviour behaviour = slot->behaviour;
    if (behaviour.echo.input_count > 0) {
        const uint64_t rows = echo_chunk(play, &behaviour.echo, view);
        atomic_fetch_add_explicit(&slot->visited, rows, memory_order_relaxed);
        return;
    }
    struct visit visit = {.play = play,
                          .access = &behaviour.access,
                          .partner = &behaviour.partner,
                          .life = view->partner ? NULL : behaviour.life,
                          .forms = behaviour.forms,
                          .command_odds = behaviour.command_odds,
                          .effort = behaviour.effort,
                          .rng = {index}};
    rng_mix(&visit.rng, view->world == (behaviour.exclusive ? play->world : NULL));
    rng_mix(&visit.rng, play_clock_digest(view->clock));
    if (behaviour.main_thread || behaviour.exclusive) {
        rng_mix(&visit.rng, pthread_equal(pthread_self(), play->caller) != 0);
        share_state(&visit, &play->main_thread_state);
    }
    if (behaviour.uses_context) share_state(&visit, view->context);
    /* First, since a poll may or may not see the writes of its own call. */
    if (behaviour.polls) visit_poll(&visit, &play->trackers[0]);
    if (behaviour.forms.received) visit_receive(&visit, view, view->first == 0 && !view->partner);
    visit_chunk(&visit, view);
    if (behaviour.board_use != USE_NONE)
        visit_board(&visit, view, behaviour.board_use == USE_WRITTEN);
    if (behaviour.group_use != USE_NONE) use_group(&visit, view, &behaviour);
    visit.life = NULL;
    visit.effort = 0;
    visit.forms.inherited = 0;
    visit_queries(&visit, view, &behaviour);
    if (behaviour.command_odds != 0) rng_mix(&visit.rng, play->api->commands_count(view->commands));
    /* Relaxed, so that it gives ThreadSanitizer no order that Weft did not make. */
    atomic_fetch_add_explicit(&slot->seen, visit.rng.state, memory_order_relaxed);

    if (!behaviour.exclusive) return;
    play->in_system = true;
    play_operations(play, rng_below(&play->rng, play->style.steady ? 2 : 8));
    if (behaviour.command_odds != 0) visit_queue(&visit, view->commands, visit_entity(&visit));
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

weft_view_fn *play_system_callback(size_t slot) {
    static weft_view_fn *const callbacks[] = {SLOTS(NAME)};
    _Static_assert(COUNT_OF(callbacks) == PLAY_SYSTEMS, "a callback for each slot");
    return callbacks[slot];
}
