/* Loops that are shared among threads: a pool's, or the program's own. */
#include "family.h"

struct batches {
    struct visit start; /**< Each batch has a copy. */
    atomic_uint_fast64_t seen;
};

static void visit_batch(weft_view *view) {
    struct batches *batches = view->context;
    struct visit visit = batches->start;
    rng_mix(&visit.rng, view->world != NULL);
    visit_chunk(&visit, view);
    atomic_fetch_add_explicit(&batches->seen, visit.rng.state, memory_order_relaxed);
}

struct hand {
    weft_batches *batches;
    size_t count, first;
};

/* Every third batch, backwards. */
static void *play_hand(void *context) {
    const struct hand *hand = context;
    for (size_t index = hand->count; index-- > 0;)
        if (index % 3 == hand->first) weft_batch_run(hand->batches, index);
    return NULL;
}

/* Only Weft deals. Two threads take a third each, and the last third may be left to it. */
static void deal(weft_batches *batches, size_t count, void *context) {
    struct play *play = ((struct batches *)context)->start.play;
    struct hand hands[] = {{batches, count, 0}, {batches, count, 1}, {batches, count, 2}};
    pthread_t thread;
    const bool started = pthread_create(&thread, NULL, play_hand, &hands[1]) == 0;
    play_hand(&hands[2]);
    if (rng_one_in(&play->whims, 2)) play_hand(&hands[0]);
    if (started) pthread_join(thread, NULL);
}

static uint64_t loop_in_batches(struct play *play) {
    static const size_t grains[] = {0, 0, 1, 7, 50, 128};
    const struct query *query = &RNG_PICK(&play->rng, play->queries);
    struct batches batches = {.start = play_visit(play)};
    batches.start.access = &query->access;
    batches.start.command_odds = rng_below(&play->rng, 40);
    const size_t grain = RNG_PICK(&play->rng, grains);
    const weft_status status =
        rng_one_in(&play->rng, 3)
            ? play->api->query_each_batch(query->handle, deal, grain, visit_batch, &batches)
            : play->api->query_each_on(query->handle, play->pool, grain, visit_batch, &batches);
    return batches.seen + status;
}

static const struct operation operations[] = {OPERATION(6, loop_in_batches)};

const struct family family_batches = {OPERATIONS(operations), .feature = FEATURE_LOOPS};
