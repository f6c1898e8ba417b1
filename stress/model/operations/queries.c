/* Operations that create queries, loop over them and look up entities. */
#include "stress/model/operations/operations.h"

#include <stdlib.h>
#include <string.h>

static void create_query(struct program *program, struct query *query) {
    weft_query_desc desc = {0};
    struct terms terms;
    query->access = program_choose_terms(program, &terms, desc.terms);
    query->handle = program->api->query_create(program->world, &desc);
    program_expect_zero(program, "queries that were refused", query->handle == NULL);
}

static uint64_t count_query(struct program *program) {
    return program->api->query_count(RNG_PICK(&program->rng, program->queries).handle);
}

static uint64_t loop_over_query(struct program *program) {
    const struct query *query = &RNG_PICK(&program->rng, program->queries);
    struct visit visit = program_visit(program);
    visit.command_odds = rng_below(&program->rng, 40);
    visit.extra_access = program_world_extra_access(program);
    visit_query(&visit, NULL, query);
    return visit.rng.state;
}

/* Systems that list the old query go on using it. */
static uint64_t replace_query(struct program *program) {
    struct query *query = &RNG_PICK(&program->rng, program->queries);
    program->api->query_destroy(query->handle);
    create_query(program, query);
    return program->api->query_count(query->handle);
}

static void set_up_queries(struct program *program) {
    for (size_t i = 0; i < PROGRAM_QUERIES; i++)
        create_query(program, &program->queries[i]);
}

static const struct operation query_operations[] = {
    OPERATION(4, count_query),
    OPERATION(8, loop_over_query),
    OPERATION(2, replace_query),
};

const struct op_group queries_ops = {OPERATIONS(query_operations), .set_up = set_up_queries};

/* Loops over pairs, on the calling thread. */

static uint64_t loop_over_pairs(struct program *program) {
    const struct query *first = &RNG_PICK(&program->rng, program->queries);
    const struct query *second = &RNG_PICK(&program->rng, program->queries);
    struct visit visit = program_visit(program);
    visit.command_odds = rng_below(&program->rng, 4);
    visit_pairs(&visit, NULL, first, rng_one_in(&program->rng, 2) ? second : NULL);
    return visit.rng.state;
}

static const struct operation pair_operations[] = {OPERATION(3, loop_over_pairs)};

const struct op_group pairs_ops = {OPERATIONS(pair_operations), .feature = FEATURE_PAIRS};

/* Loops that run on several threads: a pool's, or the program's own. */

struct batches {
    struct visit start; /**< Each batch has a copy. */
    atomic_uint_fast64_t digest;
};

static void visit_batch(weft_view *view) {
    struct batches *batches = view->context;
    struct visit visit = batches->start;
    rng_mix(&visit.rng, view->world != NULL);
    visit_chunk(&visit, view);
    atomic_fetch_add_explicit(&batches->digest, visit.rng.state, memory_order_relaxed);
}

struct share {
    weft_batches *batches;
    size_t count, first;
};

/* Runs every third batch, in reverse order. */
static void *run_share(void *context) {
    const struct share *share = context;
    for (size_t index = share->count; index-- > 0;)
        if (index % 3 == share->first) weft_batch_run(share->batches, index);
    return NULL;
}

/* Only Weft calls this. Two threads run a third each, and the last third may be left to Weft. */
static void distribute(weft_batches *batches, size_t count, void *context) {
    struct program *program = ((struct batches *)context)->start.program;
    struct share shares[] = {{batches, count, 0}, {batches, count, 1}, {batches, count, 2}};
    pthread_t thread;
    const bool started = pthread_create(&thread, NULL, run_share, &shares[1]) == 0;
    run_share(&shares[2]);
    if (rng_one_in(&program->noise, 2)) run_share(&shares[0]);
    if (started) pthread_join(thread, NULL);
}

static uint64_t loop_in_batches(struct program *program) {
    static const size_t grains[] = {0, 0, 1, 7, 50, 128};
    const struct query *query = &RNG_PICK(&program->rng, program->queries);
    struct batches batches = {.start = program_visit(program)};
    batches.start.access = &query->access;
    batches.start.command_odds = rng_below(&program->rng, 40);
    const size_t grain = RNG_PICK(&program->rng, grains);
    const weft_status status = rng_one_in(&program->rng, 3)
                                   ? program->api->query_each_batch(query->handle, distribute,
                                                                    grain, visit_batch, &batches)
                                   : program->api->query_each_on(query->handle, program->pool,
                                                                 grain, visit_batch, &batches);
    return batches.digest + status;
}

static const struct operation batch_operations[] = {OPERATION(6, loop_in_batches)};

const struct op_group batches_ops = {OPERATIONS(batch_operations), .feature = FEATURE_LOOPS};

/* Lookups on an entity or a query that need no loop. */

static uint64_t matches(struct program *program) {
    struct terms terms;
    const weft_term predicate =
        terms_choose_predicate(&terms, &program->catalog, &program->config, &program->rng);
    uint64_t answers = 0;
    for (size_t i = 0; i < 8; i++)
        answers = 2 * answers +
                  program->api->matches(program->world, program_pick_entity(program), predicate);
    return answers;
}

static uint64_t list_archetypes(struct program *program) {
    weft_query *query = RNG_PICK(&program->rng, program->queries).handle;
    const size_t capacity = rng_below(&program->rng, 12);
    weft_archetype_info *archetypes = heap_zeroed(capacity * sizeof *archetypes);
    struct rng digest = {program->api->query_archetypes(query, archetypes, capacity)};
    for (size_t i = 0; i < capacity; i++) {
        rng_mix(&digest, archetypes[i].rows);
        rng_mix(&digest, archetypes[i].first);
    }
    free(archetypes);
    return digest.state;
}

static uint64_t list_types(struct program *program) {
    const size_t capacity = rng_below(&program->rng, 8);
    const weft_type **types = heap_zeroed(capacity * sizeof *types);
    struct rng digest = {
        program->api->entity_types(program->world, program_pick_entity(program), types, capacity)};
    for (size_t i = 0; i < capacity && types[i]; i++)
        for (const char *letter = types[i]->name; *letter; letter++)
            rng_mix(&digest, (unsigned char)*letter);
    free(types);
    return digest.state;
}

static uint64_t read_copy(struct program *program) {
    const enum type_id type = program_pick_type(program);
    const weft_type *descriptor = program->catalog.types[type];
    void *copy = heap_zeroed(descriptor->size);
    struct rng digest = {
        program->api->get_copy(program->world, program_pick_entity(program), descriptor, copy)};
    rng_mix(&digest, catalog_digest(&program->catalog, type, copy));
    free(copy);
    return digest.state;
}

/* Reads a field of a whole or a split type. */
static uint64_t read_field(struct program *program) {
    const weft_type *type = program->catalog.types[program_pick_type(program)];
    if (!type->fields) return 0;
    const weft_field *field = &type->fields[1];
    const void *part =
        program->api->get_field(program->world, program_pick_entity(program), type, field->offset);
    uint64_t bits = 0;
    if (part) memcpy(&bits, part, field->size);
    return bits;
}

static uint64_t require(struct program *program) {
    const enum type_id type = program_pick_type(program);
    const weft_type *descriptor = program->catalog.types[type];
    if (descriptor->split) return 0;
    return catalog_digest(
        &program->catalog, type,
        program->api->require(program->world, program_pick_entity(program), descriptor));
}

static const struct operation lookup_operations[] = {
    OPERATION(4, matches),   OPERATION(2, list_archetypes), OPERATION(2, list_types),
    OPERATION(4, read_copy), OPERATION(4, read_field),      OPERATION(1, require),
};

const struct op_group lookups_ops = {OPERATIONS(lookup_operations)};
