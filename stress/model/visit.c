#include "stress/model/visit.h"
#include "stress/model/layout.h"

#include <stdlib.h>
#include <string.h>

/** Returns one field, or the whole value if `field` is NULL. */
static const void *find_value(const struct program *program, const struct value_ref *ref,
                              const weft_field *field) {
    const struct backend *api = program->api;
    const weft_type *type = program->catalog.types[ref->type];
    if (!ref->view)
        return field ? api->get_field(program->world, ref->entity, type, field->offset)
                     : api->get(program->world, ref->entity, type);
    if (ref->of_parent)
        return field ? api->parent_value_field(ref->view, ref->row, type, field->offset)
                     : api->parent_value(ref->view, ref->row, type);
    if (ref->entity == WEFT_NO_ENTITY) return api->cell(ref->view, type, field, ref->row);
    return field ? api->lookup_field(ref->view, ref->entity, type, field->offset)
                 : api->lookup(ref->view, ref->entity, type);
}

static void *find_value_mut(const struct program *program, const struct value_ref *ref,
                            const weft_field *field) {
    const struct backend *api = program->api;
    const weft_type *type = program->catalog.types[ref->type];
    if (!ref->view)
        return field ? api->get_field_mut(program->world, ref->entity, type, field->offset)
                     : api->get_mut(program->world, ref->entity, type);
    if (ref->entity == WEFT_NO_ENTITY) return api->cell_mut(ref->view, type, field, ref->row);
    return field ? api->lookup_field_mut(ref->view, ref->entity, type, field->offset)
                 : api->lookup_mut(ref->view, ref->entity, type);
}

static void *gather_fields(const struct program *program, struct value_ref *ref) {
    for (const weft_field *it = program->catalog.types[ref->type]->fields; it->name; it++) {
        const void *part = find_value(program, ref, it);
        if (!part) return NULL;
        memcpy((char *)ref->whole + it->offset, part, it->size);
    }
    return ref->whole;
}

const void *ref_read(const struct program *program, struct value_ref *ref) {
    return program->catalog.types[ref->type]->split ? gather_fields(program, ref)
                                                    : find_value(program, ref, NULL);
}

void *ref_begin_write(const struct program *program, struct value_ref *ref) {
    return program->catalog.types[ref->type]->split ? gather_fields(program, ref)
                                                    : find_value_mut(program, ref, NULL);
}

void ref_end_write(const struct program *program, const struct value_ref *ref) {
    const weft_type *type = program->catalog.types[ref->type];
    for (const weft_field *it = type->fields; type->split && it->name; it++)
        memcpy(find_value_mut(program, ref, it), (const char *)ref->whole + it->offset, it->size);
}

/* Queueing commands. */

enum { MAX_LOT_ROWS = 2, POPULAR_ENTITIES = 16 };

static void digest_spawns(struct visit *visit, weft_status status, const weft_entity *ids,
                          size_t count) {
    rng_mix(&visit->rng, status);
    for (size_t i = 0; status == WEFT_OK && i < count; i++) {
        visit->recent = ids[i];
        rng_mix(&visit->rng, ids[i]);
    }
}

static void queue_spawn(struct visit *visit, weft_commands *commands, weft_entity parent) {
    struct program *program = visit->program;
    struct bundle bundle = {0};
    const type_set types = config_template(&program->config, &visit->rng);
    bundle_fill(&bundle, &program->catalog, types, &visit->rng, parent);
    visit->recent = program->api->defer_spawn(commands, bundle.values, bundle.count);
    rng_mix(&visit->rng, visit->recent);
    bundle_free(&bundle);
}

static void queue_spawn_many(struct visit *visit, weft_commands *commands) {
    struct program *program = visit->program;
    struct bulk_spawn bulk;
    weft_entity ids[COUNT_OF(bulk.lots) * MAX_LOT_ROWS];
    bulk_fill(&bulk, &program->catalog, &program->config, &visit->rng, MAX_LOT_ROWS);
    const weft_status status = program->api->defer_spawn_many(commands, ids, bulk.lots, bulk.count);
    digest_spawns(visit, status, ids, bulk.rows);
    bulk_free(&bulk);
}

static void queue_copies(struct visit *visit, weft_commands *commands) {
    weft_entity ids[MAX_LOT_ROWS];
    const size_t count = rng_between(&visit->rng, 0, MAX_LOT_ROWS);
    const weft_status status = visit->program->api->builder_defer_spawn_copies(
        visit->program->prefab, commands, ids, count);
    digest_spawns(visit, status, ids, count);
}

static void queue_built(struct visit *visit, weft_commands *commands, weft_entity parent) {
    struct program *program = visit->program;
    struct bundle bundle = {0};
    const type_set types = config_template(&program->config, &visit->rng);
    bundle_fill(&bundle, &program->catalog, types, &visit->rng, parent);
    weft_builder *builder = program->api->builder_create(program->world);
    for (const weft_value *it = bundle.values; it < bundle.values + bundle.count; it++)
        rng_mix(&visit->rng, program->api->builder_set(builder, it->type, it->data));
    visit->recent = program->api->builder_defer_spawn(builder, commands);
    rng_mix(&visit->rng, visit->recent);
    program->api->builder_destroy(builder);
    bundle_free(&bundle);
}

static void queue_some_spawn(struct visit *visit, weft_commands *commands, weft_entity parent) {
    const bool *uses = visit->program->config.uses;
    const size_t choice = rng_below(&visit->rng, 8);
    if (choice < 2 && uses[FEATURE_BULK]) {
        queue_spawn_many(visit, commands);
    } else if (choice == 2 && uses[FEATURE_BUILDERS]) {
        queue_built(visit, commands, parent);
    } else if (choice > 5 && visit->program->prefab) {
        queue_copies(visit, commands);
    } else {
        queue_spawn(visit, commands, parent);
    }
}

static weft_status queue_many_changes(struct visit *visit, weft_commands *commands,
                                      weft_entity entity) {
    struct program *program = visit->program;
    const size_t choice = rng_below(&visit->rng, 8);
    if (choice < 1) {
        const weft_entity despawned[] = {entity, visit_entity(visit), entity};
        const size_t count = rng_between(&visit->rng, 0, COUNT_OF(despawned));
        return program->api->defer_despawn_many(commands, despawned, count);
    }
    const type_set types = config_types(&program->config, &visit->rng);
    if (choice < 4) {
        const weft_type *descriptors[TYPE_COUNT];
        const size_t count = bundle_types(&program->catalog, types, descriptors);
        return program->api->defer_remove_many(commands, entity, descriptors, count);
    }
    struct bundle bundle = {0};
    bundle_fill(&bundle, &program->catalog, types, &visit->rng, visit->recent);
    const weft_status status =
        program->api->defer_set_many(commands, entity, bundle.values, bundle.count);
    bundle_free(&bundle);
    return status;
}

static weft_status queue_change(struct visit *visit, weft_commands *commands, weft_entity entity,
                                enum type_id type) {
    struct program *program = visit->program;
    const weft_type *descriptor = program->catalog.types[type];
    if (program->config.uses[FEATURE_BULK] && rng_one_in(&visit->rng, 4))
        return queue_many_changes(visit, commands, entity);
    if (program->config.uses[FEATURE_HIERARCHY] && rng_one_in(&visit->rng, 3))
        return visit_queue_link(visit, commands, entity);
    const size_t choice = rng_below(&visit->rng, 8);
    if (choice < 1) return program->api->defer_despawn(commands, entity);
    if (choice < 3) return program->api->defer_remove(commands, entity, descriptor);
    if (choice < 5) return program->api->defer_add(commands, entity, descriptor);
    struct bundle bundle = {0};
    bundle_fill(&bundle, &program->catalog, 1U << type, &visit->rng, visit->recent);
    const weft_status status =
        program->api->defer_set(commands, entity, descriptor, bundle.values[0].data);
    bundle_free(&bundle);
    return status;
}

static weft_entity popular_entity(struct visit *visit) {
    const size_t count = visit->program->handles.count;
    if (count < POPULAR_ENTITIES) return visit_entity(visit);
    const size_t index = rng_below(&visit->rng, POPULAR_ENTITIES) * (count / POPULAR_ENTITIES);
    return visit->program->handles.items[count - 1 - index];
}

void visit_queue(struct visit *visit, weft_commands *commands, weft_entity entity) {
    struct rng *rng = &visit->rng;
    const enum command_mix mix = visit->program->config.command_mix;
    if (!visit->program->overpopulated && (mix == MIX_ONLY_SPAWNS || rng_one_in(rng, 4))) {
        /* The ids of discarded spawns are unspecified, so they must not affect the visit. */
        struct visit throwaway = *visit;
        queue_some_spawn(visit->discarded ? &throwaway : visit, commands, entity);
        if (mix == MIX_ONLY_SPAWNS || rng_one_in(rng, 2)) return;
    }
    if (rng_one_in(rng, 2)) entity = visit_entity(visit);
    if (mix == MIX_FEW_TARGETS && !rng_one_in(rng, 4)) entity = popular_entity(visit);
    /* The ids just after a fresh one belong to other lanes, both earlier and later. */
    if (rng_one_in(rng, 12)) entity += rng_between(rng, 1, 3);
    enum type_id type = config_type(&visit->program->config, rng);
    do {
        rng_mix(rng, queue_change(visit, commands, entity, type));
        if (rng_one_in(rng, 2)) type = config_type(&visit->program->config, rng);
    } while (rng_one_in(rng, 3));
}

/* Nested weft_parallel_for loops, and their scratch memory. */

enum { MAX_LOOP_DEPTH = 3 };

static void visit_beyond_rows(struct visit *visit, weft_view *view);

struct range_loop {
    const struct visit *parent;
    uint64_t *results; /**< One for each item, in the scratch of the call that started the loop. */
    size_t depth;
};

/* Checks that the scratch is zeroed and aligned, and dirties it for its next user. */
static uint64_t *take_scratch(struct visit *visit, weft_view *view, size_t count) {
    static const size_t aligns[] = {8, 8, 8, 256};
    const size_t align = RNG_PICK(&visit->rng, aligns);
    uint64_t *words = visit->program->api->scratch(view, count, sizeof *words, align);
    rng_mix(&visit->rng, (uintptr_t)words % (align < 64 ? 64 : align));
    for (size_t i = 0; i < count; i++) {
        rng_mix(&visit->rng, words[i]);
        words[i] = visit->rng.state;
    }
    return words;
}

static void start_range_loop(struct visit *visit, weft_view *view, size_t depth);

static void visit_range(weft_view *range) {
    const struct range_loop *range_loop = range->context;
    struct visit visit = *range_loop->parent;
    rng_mix(&visit.rng, range->first);
    rng_mix(&visit.rng, range->count);
    rng_mix(&visit.rng, range->total);
    rng_mix(&visit.rng, range->world != NULL);
    if (!visit.ignores_dt) rng_mix_double(&visit.rng, range->dt);
    visit_beyond_rows(&visit, range);
    const uint64_t *own = take_scratch(&visit, range, 2);
    if (range_loop->depth < MAX_LOOP_DEPTH && rng_below(&visit.rng, range->total) < range->count)
        start_range_loop(&visit, range, range_loop->depth + 1);
    /* Read the scratch again: this thread may have made other calls while it waited. */
    rng_mix(&visit.rng, own[0] + own[1]);
    for (size_t i = range->first; i < range->first + range->count; i++)
        range_loop->results[i] += rng_next(&visit.rng);
}

static void start_range_loop(struct visit *visit, weft_view *view, size_t depth) {
    static const struct split {
        size_t count, grain;
    } splits[] = {{0, 0}, {1, 0}, {2, 1}, {3, 5}, {5, 0}, {7, 2}, {12, 4}, {129, 0}, {300, 128}};
    const struct split split =
        splits[rng_below(&visit->rng, COUNT_OF(splits) - (depth > 1 ? 2 : 0))];
    struct range_loop range_loop = {visit, take_scratch(visit, view, split.count + 1), depth};
    const weft_status status =
        visit->program->api->parallel_for(view, split.count, split.grain, visit_range, &range_loop);
    rng_mix(&visit->rng, status);
    for (size_t i = 0; i <= split.count; i++)
        rng_mix(&visit->rng, range_loop.results[i]);
}

/** Sometimes starts a weft_parallel_for. */
static void visit_ranges(struct visit *visit, weft_view *view) {
    /* Start a loop in about one call per system or query loop, however many calls it has. */
    if (view->partner && !rng_one_in(&visit->rng, view->partner->total / 4 + 1)) return;
    const size_t rows = view->total ? view->total : 32 * view->count;
    if (rng_below(&visit->rng, rows) <= view->count) start_range_loop(visit, view, 1);
}

/* Visiting rows. */

enum { ROWS_OF_A_RUN_SYSTEM = 6, PAIR_CALLS_PER_ROW = 32 };

static void read_value(struct visit *visit, enum type_id type, const void *value) {
    const struct catalog *catalog = &visit->program->catalog;
    rng_mix(&visit->rng, catalog_digest(catalog, type, value));
    if (value && type == TYPE_LINK && *(const weft_entity *)value != WEFT_NO_ENTITY)
        visit->recent = *(const weft_entity *)value;
}

static void change_value(struct visit *visit, enum type_id type, void *value) {
    const weft_entity link = visit->recent;
    read_value(visit, type, value);
    if (value) catalog_write(&visit->program->catalog, type, value, visit->rng.state, link);
}

weft_entity visit_entity(struct visit *visit) {
    if (visit->recent != WEFT_NO_ENTITY && rng_one_in(&visit->rng, 2)) return visit->recent;
    return program_pick_handle(visit->program, &visit->rng);
}

static void use_component(struct visit *visit, struct value_ref ref, bool writes) {
    if (!writes) {
        read_value(visit, ref.type, ref_read(visit->program, &ref));
        return;
    }
    void *value = ref_begin_write(visit->program, &ref);
    change_value(visit, ref.type, value);
    if (value) ref_end_write(visit->program, &ref);
}

static void use_resource(struct visit *visit, weft_view *view, struct term term) {
    const struct backend *api = visit->program->api;
    const weft_type *type = visit->program->catalog.types[term.type];
    void *injected = visit->lifecycle ? visit->lifecycle->injected[term.type] : NULL;
    if (term_writes(term)) {
        change_value(visit, term.type, injected ? injected : api->resource_mut(view, type));
    } else {
        read_value(visit, term.type, injected ? injected : api->resource(view, type));
    }
}

static void use_term(struct visit *visit, weft_view *view, struct term term, size_t row) {
    if (term_reach(term) == REACH_RESOURCE) {
        use_resource(visit, view, term);
        return;
    }
    struct value_ref ref = {.type = term.type, .view = view, .row = row};
    if (term_reach(term) == REACH_OTHERS || view->count == 0) ref.entity = visit_entity(visit);
    use_component(visit, ref, term_writes(term) && !(visit->unchanged >> term.type & 1U));
    const weft_type *type = visit->program->catalog.types[term.type];
    if (term_reach(term) != REACH_OTHERS || type->split || !rng_one_in(&visit->rng, 4)) return;
    const weft_accessor accessor = visit->program->api->view_accessor(view, type);
    visit_by_accessor(visit, &accessor, term.type, rng_one_in(&visit->rng, 200) ? 600 : 3);
}

/** Reads the resources and the other entities that its terms give. */
static void visit_beyond_rows(struct visit *visit, weft_view *view) {
    for (size_t i = 0; i < visit->access->count; i++) {
        const struct term term = visit->access->terms[i];
        if (term_reach(term) == REACH_RESOURCE)
            use_term(visit, view, (struct term){term.type, WEFT_ACCESS_READ_RESOURCE}, 0);
        if (term_reach(term) == REACH_OTHERS)
            use_term(visit, view, (struct term){term.type, WEFT_ACCESS_READ_OTHERS}, 0);
    }
}

static void read_parent(struct visit *visit, weft_view *view, size_t row) {
    for (enum type_id type = 0; visit->extra_access.inherited >> type != 0; type++)
        if (visit->extra_access.inherited >> type & 1U)
            use_component(
                visit,
                (struct value_ref){.type = type, .view = view, .row = row, .of_parent = true},
                false);
}

static void visit_row(struct visit *visit, const struct access *access, weft_view *view,
                      size_t row) {
    struct rng *rng = &visit->rng;
    const weft_entity entity = view->count > 0 ? view->entities[row] : visit_entity(visit);
    rng_mix(rng, entity);
    if (visit->extra_access.inherited) read_parent(visit, view, row);
    if (visit->extra_access.inboxes) visit_inbox(visit, view, entity);
    if (visit->program->config.uses[FEATURE_HIERARCHY] && rng_one_in(rng, view->count > 1 ? 8 : 2))
        visit_links(visit, view, entity);
    for (size_t i = 0; i < access->count; i++)
        use_term(visit, view, access->terms[i], row);
    for (size_t i = 0; i < visit->busy_work; i++)
        rng_next(rng);
    if (rng_one_in(rng, 8))
        rng_mix(rng, visit->program->api->view_alive(view, visit_entity(visit)));
    /* A row is in many calls on pairs, so only some of them queue or send. */
    if (view->partner && !rng_one_in(rng, PAIR_CALLS_PER_ROW)) return;
    if (rng_one_in(rng, visit->command_odds) && program_is_active(visit->program, entity))
        visit_queue(visit, view->commands, entity);
    if (visit->extra_access.sent && rng_one_in(rng, visit->extra_access.send_odds))
        visit_send(visit, view, entity);
}

static void digest_position(struct visit *visit, const weft_view *view) {
    rng_mix(&visit->rng, view->count);
    rng_mix(&visit->rng, (uint64_t)view->first << 32 | view->total);
}

/* Always visits row 0, so that any two calls on the same piece conflict. */
static void visit_side(struct visit *visit, const struct access *access, weft_view *view) {
    digest_position(visit, view);
    rng_mix(&visit->rng, view->partner->partner == view);
    if (visit->extra_access.inboxes) visit_rows_with_events(visit, view);
    visit_row(visit, access, view, 0);
    visit_row(visit, access, view, rng_below(&visit->rng, view->count));
}

static void match_predicate(struct visit *visit, const weft_view *view) {
    struct terms terms;
    const weft_term predicate = terms_choose_predicate(&terms, &visit->program->catalog,
                                                       &visit->program->config, &visit->rng);
    rng_mix(&visit->rng, visit->program->api->view_matches(view, predicate));
}

/** May declare that the call leaves one of its columns as it is. Returns that type, or none. */
static type_set declare_unchanged(struct visit *visit, weft_view *view) {
    if (view->count == 0 || visit->access->count == 0 || !rng_one_in(&visit->rng, 3)) return 0;
    const struct term term = visit->access->terms[rng_below(&visit->rng, visit->access->count)];
    if (term.access != WEFT_ACCESS_WRITE) return 0;
    visit->program->api->unchanged(view, visit->program->catalog.types[term.type]);
    return 1U << term.type;
}

void visit_chunk(struct visit *visit, weft_view *view) {
    if (!visit->ignores_dt) rng_mix_double(&visit->rng, view->dt);
    if (visit->program->config.uses[FEATURE_RANGES]) visit_ranges(visit, view);
    if (visit->extra_access.reduced) visit_reduce(visit, view);
    if (view->partner) {
        visit_side(visit, visit->access, view);
        visit_side(visit, visit->partner, view->partner);
        return;
    }
    digest_position(visit, view);
    if (view->count > 0 && visit->program->config.uses[FEATURE_NESTING] &&
        rng_one_in(&visit->rng, 8))
        match_predicate(visit, view);
    if (visit->extra_access.inboxes) visit_rows_with_events(visit, view);
    visit->unchanged = declare_unchanged(visit, view);
    for (size_t row = 0; row < (view->count > 0 ? view->count : ROWS_OF_A_RUN_SYSTEM); row++)
        visit_row(visit, visit->access, view, row);
    visit->unchanged = 0;
}

/** A callback for queries, whose context is a visit. */
static void visit_query_chunk(weft_view *view) {
    visit_chunk(view->context, view);
}

/* The ways to iterate a query. */

enum { MAX_COPIED = 40 };

static void iterate_by_callback(struct visit *visit, weft_view *within, const struct query *query) {
    const struct backend *api = visit->program->api;
    const weft_status status = within
                                   ? api->view_each(within, query->handle, visit_query_chunk, visit)
                                   : api->query_each(query->handle, visit_query_chunk, visit);
    rng_mix(&visit->rng, status);
}

static void seek(struct visit *visit, weft_iter *iter) {
    weft_view *view;
    const weft_status status = visit->program->api->iter_seek(iter, visit_entity(visit), &view);
    rng_mix(&visit->rng, status);
    if (view) visit_chunk(visit, view);
}

/* Interleaves two iterators, which sometimes seek, and may end early. */
static void iterate(struct visit *visit, weft_view *within, const struct query *query) {
    static const size_t grains[] = {0, 0, 1, 1, 3, 50, 127, 200};
    const struct backend *api = visit->program->api;
    struct rng *rng = &visit->rng;
    weft_iter iters[2];
    for (size_t i = 0; i < COUNT_OF(iters); i++) {
        const weft_iter_desc desc = {query->handle, within, RNG_PICK(rng, grains)};
        const weft_status status = api->iter_begin(&iters[i], &desc);
        rng_mix(rng, status);
        if (status != WEFT_OK) return;
    }
    const size_t break_odds = rng_one_in(rng, 2) ? 0 : 6;
    while (!rng_one_in(rng, break_odds)) {
        weft_iter *iter = &iters[rng_one_in(rng, 8)];
        while (rng_one_in(rng, 3))
            seek(visit, iter);
        weft_view *view = api->iter_next(iter);
        if (!view) break;
        visit_chunk(visit, view);
    }
    const bool last = rng_one_in(rng, 2);
    api->iter_end(&iters[!last]);
    api->iter_end(&iters[last]);
}

static void copy_entities(struct visit *visit, weft_view *within, const struct query *query) {
    const size_t capacity = rng_below(&visit->rng, 10 * MAX_COPIED);
    weft_entity *entities = heap_zeroed(capacity * sizeof *entities);
    rng_mix(&visit->rng,
            visit->program->api->query_entities(query->handle, within, entities, capacity));
    for (size_t i = 0; i < capacity; i++)
        rng_mix(&visit->rng, entities[i]);
    free(entities);
}

static void copy_values(struct visit *visit, weft_view *within, const struct query *query) {
    const struct catalog *catalog = &visit->program->catalog;
    struct layout layout = {0};
    size_t offsets[TYPE_COUNT] = {0};
    type_set members = 0;
    for (size_t i = 0; i < query->access.count; i++) {
        const struct term term = query->access.terms[i];
        if (term_reach(term) != REACH_ROWS || members >> term.type & 1U) continue;
        members |= 1U << term.type;
        offsets[term.type] = layout_append(&layout, catalog->types[term.type]);
    }
    const size_t size = layout_size(layout);
    if (size == 0) return;

    const size_t capacity = rng_below(&visit->rng, MAX_COPIED);
    char *rows = heap_zeroed(capacity * size);
    rng_mix(&visit->rng,
            visit->program->api->query_values(query->handle, within, rows, size, capacity));
    for (const char *row = rows; row < rows + capacity * size; row += size)
        for (enum type_id type = 0; type < TYPE_COUNT; type++)
            if (members >> type & 1U)
                rng_mix(&visit->rng, catalog_digest(catalog, type, row + offsets[type]));
    free(rows);
}

void visit_query(struct visit *visit, weft_view *within, const struct query *query) {
    static void (*const ways[])(struct visit *, weft_view *, const struct query *) = {
        iterate_by_callback, iterate, iterate, iterate, copy_entities, copy_values};
    visit->access = &query->access;
    const size_t way_count = visit->program->config.uses[FEATURE_LOOPS] ? COUNT_OF(ways) : 1;
    ways[rng_below(&visit->rng, way_count)](visit, within, query);
}

void visit_pairs(struct visit *visit, weft_view *within, const struct query *first,
                 const struct query *second) {
    const struct backend *api = visit->program->api;
    const weft_pairing pairing = {.self = !second, .with = second ? second->handle : NULL};
    visit->access = &first->access;
    visit->partner = second ? &second->access : &first->access;
    const weft_status status =
        api->query_each_pair(first->handle, within, pairing, visit_query_chunk, visit);
    rng_mix(&visit->rng, status);
}
