/* Change filters. */
#include "stress/model/operations/operations.h"
#include "stress/model/terms.h"
#include "stress/model/visit.h"

#include <string.h>

/* Derivations, the callbacks that run under change filters: see struct derivation. */

static bool can_be_output(const struct program *program, enum type_id type) {
    const weft_type *descriptor = program->catalog.types[type];
    return !descriptor->destroy && descriptor->size > 0 &&
           descriptor->size <= sizeof(struct value_ref){0}.whole;
}

static weft_term term_on(const struct program *program, enum type_id type, weft_access access) {
    return (weft_term){.type = program->catalog.types[type], .access = access};
}

enum type_id derivation_choose_input(struct program *program, const struct derivation *derivation) {
    const weft_type *const *types = program->catalog.types;
    const bool avoids_transient =
        !types[derivation->output]->transient && !rng_one_in(&program->rng, 12);
    for (;;) {
        const enum type_id type = config_type(&program->config, &program->rng);
        if (type != derivation->output && !(avoids_transient && types[type]->transient))
            return type;
    }
}

struct derivation derivation_choose(struct program *program, struct terms *terms,
                                    weft_term list[WEFT_MAX_TERMS], bool is_presentation) {
    struct rng *rng = &program->rng;
    terms->used = 0;
    if (rng_one_in(rng, 4)) {
        /* Inside WITH_ALL the terms only filter, and access no data. */
        const weft_term predicate =
            terms_choose_predicate(terms, &program->catalog, &program->config, rng);
        list[4] = terms_group(terms, WEFT_ACCESS_WITH_ALL, &predicate, 1);
    }
    struct derivation derivation = {.input_count =
                                        rng_between(rng, 1, COUNT_OF(derivation.inputs))};
    do {
        derivation.output = config_type(&program->config, rng);
    } while (!can_be_output(program, derivation.output) ||
             (is_presentation && !program->catalog.types[derivation.output]->transient));
    for (size_t i = 0; i < derivation.input_count; i++) {
        derivation.inputs[i] = derivation_choose_input(program, &derivation);
        list[i] = term_on(program, derivation.inputs[i], WEFT_ACCESS_CHANGED);
    }
    if (rng_one_in(rng, 3)) {
        list[0] = terms_group(terms, WEFT_ACCESS_ANY, list, derivation.input_count);
        list[1] = (weft_term){0};
    }
    list[2] = term_on(program, derivation.output, WEFT_ACCESS_WRITE);
    list[3] = term_on(program, derivation.output, WEFT_ACCESS_CHANGED);
    terms_reconcile(terms, list, WEFT_MAX_TERMS);
    return derivation;
}

static uint64_t digest_value(const struct program *program, struct value_ref ref) {
    return catalog_digest(&program->catalog, ref.type, ref_read(program, &ref));
}

/** Returns whether it wrote. */
static bool derivation_row(struct program *program, const struct derivation *derivation,
                           weft_view *view, size_t row) {
    struct rng seed = {view->entities[row]};
    for (size_t i = 0; i < derivation->input_count; i++)
        rng_mix(&seed, digest_value(program, (struct value_ref){.type = derivation->inputs[i],
                                                                .view = view,
                                                                .row = row}));
    const struct value_ref above = {
        .type = derivation->inherited, .view = view, .row = row, .of_parent = true};
    if (derivation->inherits) rng_mix(&seed, digest_value(program, above));
    struct value_ref output = {.type = derivation->output, .view = view, .row = row};
    uint64_t wanted[COUNT_OF(output.whole)] = {0};
    catalog_write(&program->catalog, output.type, wanted, seed.state, seed.state);
    if (catalog_digest(&program->catalog, output.type, wanted) == digest_value(program, output))
        return false;
    memcpy(ref_begin_write(program, &output), wanted, program->catalog.types[output.type]->size);
    ref_end_write(program, &output);
    return true;
}

uint64_t derivation_chunk(struct program *program, const struct derivation *derivation,
                          weft_view *view) {
    bool wrote = false;
    for (size_t row = 0; row < view->count; row++)
        wrote |= derivation_row(program, derivation, view, row);
    if (!wrote) program->api->unchanged(view, program->catalog.types[derivation->output]);
    struct rng rows = {view->entities[0]};
    rng_mix(&rows, view->count);
    return rows.state;
}

/* Loops over a query that has a change filter. */

struct pass {
    struct program *program;
    atomic_uint_fast64_t visited;
};

static void pass_chunk(struct pass *pass, weft_view *view) {
    const uint64_t rows = derivation_chunk(pass->program, &pass->program->filter_derivation, view);
    atomic_fetch_add_explicit(&pass->visited, rows, memory_order_relaxed);
}

static void pass_callback(weft_view *view) {
    pass_chunk(view->context, view);
}

/** Returns a digest of the chunks that it got; 0 for none. */
static uint64_t make_pass(struct program *program) {
    static const size_t grains[] = {0, 0, 1, 50};
    const struct backend *api = program->api;
    const size_t grain = RNG_PICK(&program->rng, grains);
    const size_t way = rng_below(&program->rng, 3);
    struct pass pass = {.program = program};
    if (way == 0) {
        api->query_each(program->filter, pass_callback, &pass);
    } else if (way == 1) {
        api->query_each_on(program->filter, program->pool, grain, pass_callback, &pass);
    } else {
        weft_iter iter;
        api->iter_begin(&iter, &(weft_iter_desc){.query = program->filter, .grain = grain});
        for (weft_view *view = api->iter_next(&iter); view; view = api->iter_next(&iter))
            pass_chunk(&pass, view);
        api->iter_end(&iter);
    }
    return pass.visited;
}

static uint64_t loop_over_changes(struct program *program) {
    program_record_weft(program, "digest of the changed chunks at step", program->step,
                        make_pass(program));
    if (!rng_one_in(&program->rng, 4)) return 0;
    /* Only the loop's own writes have happened since, so Weft must skip every block. */
    const uint64_t again = make_pass(program);
    return program->weft_only ? again : 0;
}

uint64_t program_derive(struct program *program, weft_entity entity) {
    struct rng digest = {loop_over_changes(program)};
    const struct value_ref output = {.type = program->filter_derivation.output, .entity = entity};
    rng_mix(&digest, digest_value(program, output));
    return digest.state;
}

/* An unfinished loop must leave the changes for the next one. */
static uint64_t peek_at_changes(struct program *program) {
    weft_iter iter;
    const weft_status status =
        program->api->iter_begin(&iter, &(weft_iter_desc){.query = program->filter});
    program->api->iter_next(&iter);
    program->api->iter_end(&iter);
    return status;
}

static void set_up(struct program *program) {
    weft_query_desc desc = {0};
    struct terms terms;
    program->filter_derivation = derivation_choose(program, &terms, desc.terms, false);
    program->filter = program->api->query_create(program->world, &desc);
}

static const struct operation operations[] = {
    OPERATION(16, loop_over_changes),
    OPERATION(6, peek_at_changes),
};

const struct op_group filters_ops = {OPERATIONS(operations), .feature = FEATURE_FILTERS,
                                     .set_up = set_up};
