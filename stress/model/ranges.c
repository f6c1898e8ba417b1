/* Loops over ranges, which nest, and the scratch that they work in. */
#include "visit.h"

enum { DEEPEST = 3 };

struct fork {
    const struct visit *parent;
    uint64_t *results; /**< One for each item, in the scratch of the call that started the loop. */
    size_t depth;
};

/* It is left dirty, for whoever gets it next. */
static uint64_t *take_scratch(struct visit *visit, weft_view *view, size_t count) {
    static const size_t aligns[] = {8, 8, 8, 256};
    const size_t align = RNG_PICK(&visit->rng, aligns);
    uint64_t *words = visit->play->api->scratch(view, count, sizeof *words, align);
    rng_mix(&visit->rng, (uintptr_t)words % (align < 64 ? 64 : align));
    for (size_t i = 0; i < count; i++) {
        rng_mix(&visit->rng, words[i]);
        words[i] = visit->rng.state;
    }
    return words;
}

static void fork_at(struct visit *visit, weft_view *view, size_t depth);

static void visit_range(weft_view *range) {
    const struct fork *fork = range->context;
    struct visit visit = *fork->parent;
    rng_mix(&visit.rng, range->first);
    rng_mix(&visit.rng, range->count);
    rng_mix(&visit.rng, range->total);
    rng_mix(&visit.rng, range->world != NULL);
    if (!visit.timeless) rng_mix_double(&visit.rng, range->dt);
    visit_beyond_rows(&visit, range);
    const uint64_t *own = take_scratch(&visit, range, 2);
    if (fork->depth < DEEPEST && rng_below(&visit.rng, range->total) < range->count)
        fork_at(&visit, range, fork->depth + 1);
    /* While it waited, this thread may have made other calls. */
    rng_mix(&visit.rng, own[0] + own[1]);
    for (size_t i = range->first; i < range->first + range->count; i++)
        fork->results[i] += rng_next(&visit.rng);
}

static void fork_at(struct visit *visit, weft_view *view, size_t depth) {
    static const struct cut {
        size_t count, grain;
    } cuts[] = {{0, 0}, {1, 0}, {2, 1}, {3, 5}, {5, 0}, {7, 2}, {12, 4}, {129, 0}, {300, 128}};
    const struct cut cut = cuts[rng_below(&visit->rng, COUNT_OF(cuts) - (depth > 1 ? 2 : 0))];
    struct fork fork = {visit, take_scratch(visit, view, cut.count + 1), depth};
    const weft_status status =
        visit->play->api->parallel_for(view, cut.count, cut.grain, visit_range, &fork);
    rng_mix(&visit->rng, status);
    for (size_t i = 0; i <= cut.count; i++)
        rng_mix(&visit->rng, fork.results[i]);
}

void visit_ranges(struct visit *visit, weft_view *view) {
    /* About one call in a system or a loop, however many it makes. */
    if (view->partner && !rng_one_in(&visit->rng, view->partner->total / 4 + 1)) return;
    const size_t rows = view->total ? view->total : 32 * view->count;
    if (rng_below(&visit->rng, rows) <= view->count) fork_at(visit, view, 1);
}
