/* Queries, and plain loops over them. */
#include "family.h"

static void create_query(struct play *play, struct query *query) {
    weft_query_desc desc = {0};
    struct terms terms;
    query->access = play_choose_terms(play, &terms, desc.terms);
    query->handle = play->api->query_create(play->world, &desc);
    play_expect_zero(play, "queries that were refused", query->handle == NULL);
}

static uint64_t count_query(struct play *play) {
    return play->api->query_count(RNG_PICK(&play->rng, play->queries).handle);
}

static uint64_t loop_over_query(struct play *play) {
    const struct query *query = &RNG_PICK(&play->rng, play->queries);
    struct visit visit = play_visit(play);
    visit.command_odds = rng_below(&play->rng, 40);
    visit.forms = play_world_forms(play);
    visit_query(&visit, NULL, query);
    return visit.rng.state;
}

/* Systems that list the old query go on using it. */
static uint64_t replace_query(struct play *play) {
    struct query *query = &RNG_PICK(&play->rng, play->queries);
    play->api->query_destroy(query->handle);
    create_query(play, query);
    return play->api->query_count(query->handle);
}

static void set_up(struct play *play) {
    for (size_t i = 0; i < PLAY_QUERIES; i++)
        create_query(play, &play->queries[i]);
}

static const struct operation operations[] = {
    OPERATION(4, count_query),
    OPERATION(8, loop_over_query),
    OPERATION(2, replace_query),
};

const struct family family_queries = {OPERATIONS(operations), .set_up = set_up};
