#include "visit.h"

#include "place.h"

enum { ROWS_OF_A_RUN_SYSTEM = 6, PAIR_CALLS_TO_A_ROW = 32 };

static void read_value(struct visit *visit, enum type_id type, const void *value) {
    const struct catalog *catalog = &visit->play->catalog;
    rng_mix(&visit->rng, catalog_digest(catalog, type, value));
    if (value && type == TYPE_LINK && *(const weft_entity *)value != WEFT_NO_ENTITY)
        visit->recent = *(const weft_entity *)value;
}

static void change_value(struct visit *visit, enum type_id type, void *value) {
    const weft_entity link = visit->recent;
    read_value(visit, type, value);
    if (value) catalog_write(&visit->play->catalog, type, value, visit->rng.state, link);
}

weft_entity visit_entity(struct visit *visit) {
    if (visit->recent != WEFT_NO_ENTITY && rng_one_in(&visit->rng, 2)) return visit->recent;
    return play_handle(visit->play, &visit->rng);
}

static void use_component(struct visit *visit, struct place place, bool writes) {
    if (!writes) {
        read_value(visit, place.type, place_read(visit->play, &place));
        return;
    }
    void *value = place_open(visit->play, &place);
    change_value(visit, place.type, value);
    if (value) place_store(visit->play, &place);
}

static void use_resource(struct visit *visit, weft_view *view, struct term term) {
    const struct backend *api = visit->play->api;
    const weft_type *type = visit->play->catalog.types[term.type];
    void *injected = visit->life ? visit->life->injected[term.type] : NULL;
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
    struct place place = {.type = term.type, .view = view, .row = row};
    if (term_reach(term) == REACH_OTHERS || view->count == 0) place.entity = visit_entity(visit);
    use_component(visit, place, term_writes(term));
}

void visit_beyond_rows(struct visit *visit, weft_view *view) {
    for (size_t i = 0; i < visit->access->count; i++) {
        const struct term term = visit->access->terms[i];
        if (term_reach(term) == REACH_RESOURCE)
            use_term(visit, view, (struct term){term.type, WEFT_ACCESS_READ_RESOURCE}, 0);
        if (term_reach(term) == REACH_OTHERS)
            use_term(visit, view, (struct term){term.type, WEFT_ACCESS_READ_OTHERS}, 0);
    }
}

static void read_parent(struct visit *visit, weft_view *view, size_t row) {
    for (enum type_id type = 0; visit->forms.inherited >> type != 0; type++)
        if (visit->forms.inherited >> type & 1U)
            use_component(visit,
                          (struct place){.type = type, .view = view, .row = row, .of_parent = true},
                          false);
}

static void visit_row(struct visit *visit, const struct access *access, weft_view *view,
                      size_t row) {
    struct rng *rng = &visit->rng;
    const weft_entity entity = view->count > 0 ? view->entities[row] : visit_entity(visit);
    rng_mix(rng, entity);
    if (visit->forms.inherited) read_parent(visit, view, row);
    if (visit->forms.mailed) visit_mail(visit, view, entity);
    if (visit->play->style.uses[FEATURE_HIERARCHY] && rng_one_in(rng, view->count > 1 ? 8 : 2))
        visit_links(visit, view, entity);
    for (size_t i = 0; i < access->count; i++)
        use_term(visit, view, access->terms[i], row);
    for (size_t i = 0; i < visit->effort; i++)
        rng_next(rng);
    if (rng_one_in(rng, 8)) rng_mix(rng, visit->play->api->view_alive(view, visit_entity(visit)));
    /* A row is in many calls on pairs. */
    if (view->partner && !rng_one_in(rng, PAIR_CALLS_TO_A_ROW)) return;
    if (rng_one_in(rng, visit->command_odds) && play_is_active(visit->play, entity))
        visit_queue(visit, view->commands, entity);
    if (visit->forms.sent && rng_one_in(rng, visit->forms.send_odds))
        visit_send(visit, view, entity);
}

static void see_place(struct visit *visit, const weft_view *view) {
    rng_mix(&visit->rng, view->count);
    rng_mix(&visit->rng, (uint64_t)view->first << 32 | view->total);
}

/* Its first row is one that any two calls on the same piece both touch. */
static void visit_side(struct visit *visit, const struct access *access, weft_view *view) {
    see_place(visit, view);
    rng_mix(&visit->rng, view->partner->partner == view);
    visit_row(visit, access, view, 0);
    visit_row(visit, access, view, rng_below(&visit->rng, view->count));
}

static void ask_about(struct visit *visit, const weft_view *view) {
    struct terms terms;
    const weft_term question =
        terms_question(&terms, &visit->play->catalog, &visit->play->style, &visit->rng);
    rng_mix(&visit->rng, visit->play->api->view_matches(view, question));
}

void visit_chunk(struct visit *visit, weft_view *view) {
    if (!visit->timeless) rng_mix_double(&visit->rng, view->dt);
    if (visit->play->style.uses[FEATURE_RANGES]) visit_ranges(visit, view);
    if (visit->forms.reduced) visit_reduce(visit, view);
    if (view->partner) {
        visit_side(visit, visit->access, view);
        visit_side(visit, visit->partner, view->partner);
        return;
    }
    see_place(visit, view);
    if (view->count > 0 && visit->play->style.uses[FEATURE_NESTING] && rng_one_in(&visit->rng, 8))
        ask_about(visit, view);
    for (size_t row = 0; row < (view->count > 0 ? view->count : ROWS_OF_A_RUN_SYSTEM); row++)
        visit_row(visit, visit->access, view, row);
}

void visit_query_chunk(weft_view *view) {
    visit_chunk(view->context, view);
}
