/* Loops over a query that has a change filter. */
#include "family.h"

struct pass {
    struct play *play;
    atomic_uint_fast64_t visited;
};

static void pass_chunk(struct pass *pass, weft_view *view) {
    const uint64_t rows = echo_chunk(pass->play, &pass->play->filter_echo, view);
    atomic_fetch_add_explicit(&pass->visited, rows, memory_order_relaxed);
}

static void pass_callback(weft_view *view) {
    pass_chunk(view->context, view);
}

/** Returns a digest of the chunks that it got; 0 for none. */
static uint64_t make_pass(struct play *play) {
    static const size_t grains[] = {0, 0, 1, 50};
    const struct backend *api = play->api;
    const size_t grain = RNG_PICK(&play->rng, grains);
    const size_t way = rng_below(&play->rng, 3);
    struct pass pass = {.play = play};
    if (way == 0) {
        api->query_each(play->filter, pass_callback, &pass);
    } else if (way == 1) {
        api->query_each_on(play->filter, play->pool, grain, pass_callback, &pass);
    } else {
        weft_iter iter;
        api->iter_begin(&iter, &(weft_iter_desc){.query = play->filter, .grain = grain});
        for (weft_view *view = api->iter_next(&iter); view; view = api->iter_next(&iter))
            pass_chunk(&pass, view);
        api->iter_end(&iter);
    }
    return pass.visited;
}

static uint64_t loop_over_changes(struct play *play) {
    play_note_weft(play, "digest of the changed chunks at step", play->step, make_pass(play));
    if (!rng_one_in(&play->rng, 4)) return 0;
    /* Nothing has changed since, but by its own writes: Weft is to skip every block. */
    const uint64_t again = make_pass(play);
    return play->weft_only ? again : 0;
}

/* This leaves the changes for the next loop. */
static uint64_t glance_at_changes(struct play *play) {
    weft_iter iter;
    const weft_status status =
        play->api->iter_begin(&iter, &(weft_iter_desc){.query = play->filter});
    play->api->iter_next(&iter);
    play->api->iter_end(&iter);
    return status;
}

static void set_up(struct play *play) {
    weft_query_desc desc = {0};
    struct terms terms;
    play->filter_echo = echo_choose(play, &terms, desc.terms, false);
    play->filter = play->api->query_create(play->world, &desc);
}

static const struct operation operations[] = {
    OPERATION(16, loop_over_changes),
    OPERATION(6, glance_at_changes),
};

const struct family family_filters = {OPERATIONS(operations), .feature = FEATURE_FILTERS,
                                      .set_up = set_up};
