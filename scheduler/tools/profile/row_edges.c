/*
 * The edges through own rows, which no graph holds, since a plan finds them block by block. A
 * system is linked to the nearest earlier ones that it conflicts with over a column. The search
 * goes back through that column's users alone, and mostly ends at the first writer.
 */
#include "scheduler/run/schedule.h"
#include "scheduler/tools/profile/outline.h"

/* Places in `uses`, counted from 1, so that 0 is none. */
typedef struct links {
    size_t user, writer;
} links;

typedef struct column_use {
    const wf_system *system;
    bool writes;
    links previous;
} column_use;

typedef WF_VECTOR(const wf_system *) system_list;

typedef struct linker {
    wf_outline *outline;
    links *latest;  /* By type id. */
    bool *excluded; /* By type id: whether any system has a term that excludes it. */
    WF_VECTOR(column_use) uses;
    size_t earlier_stages_uses;
    system_list writers, readers; /* That the system being linked is known to follow. */
} linker;

#define PUSH(state, vector, ...)        \
    ((state)->outline->region.failed |= \
     !WF_PUSH((state)->outline->region.allocator, vector, __VA_ARGS__))

static bool demands(const wf_system *system, wf_key key, wf_filter filter) {
    const weft_query *query = system->query;
    for (size_t i = 0; i < query->term_count; i++)
        if (query->terms[i].key == key && query->terms[i].filter == filter) return true;
    return false;
}

static bool can_share_rows(const wf_system *a, const wf_system *b) {
    for (size_t i = 0; i < a->query->term_count; i++) {
        const wf_term *term = &a->query->terms[i];
        if (term->filter != WF_ANY &&
            demands(b, term->key, term->filter == WF_REQUIRED ? WF_EXCLUDED : WF_REQUIRED))
            return false;
    }
    return true;
}

static bool can_share_with_any(const wf_system *system, const system_list *others) {
    for (size_t i = others->count; i-- > 0;)
        if (can_share_rows(system, others->items[i])) return true;
    return false;
}

/* Whether every system that can share rows with `later` can share some with `writer` too. */
static bool covers(const linker *state, const wf_system *writer, const wf_system *later) {
    for (size_t i = 0; i < writer->query->term_count; i++) {
        const wf_term *term = &writer->query->terms[i];
        if (term->filter != WF_ANY && state->excluded[term->type->id] &&
            !demands(later, term->key, term->filter))
            return false;
    }
    return true;
}

static size_t follow(links previous, bool writes) {
    return writes ? previous.user : previous.writer;
}

static void link_column(linker *state, const wf_system *later, const wf_term *term) {
    const char *reason = NULL;
    state->writers.count = state->readers.count = 0;
    for (size_t place = follow(state->latest[term->type->id], term->writes);
         state->uses.items && place > state->earlier_stages_uses;) {
        const column_use *use = &state->uses.items[place - 1];
        place = follow(use->previous, term->writes);
        if (!can_share_rows(use->system, later)) continue;
        if (!can_share_with_any(use->system, &state->writers) &&
            !(use->writes && can_share_with_any(use->system, &state->readers))) {
            if (!reason)
                reason = wf_region_printf(&state->outline->region, "rows of %s",
                                          wf_type_name(term->type));
            PUSH(state, &state->outline->edges,
                 (weft_edge){wf_system_index(use->system), wf_system_index(later), true, reason});
        }
        if (use->writes && covers(state, use->system, later)) return;
        system_list *followed = use->writes ? &state->writers : &state->readers;
        PUSH(state, followed, use->system);
    }
}

static void link_system(linker *state, const wf_system *system) {
    const wf_terms terms = system->base.terms;
    for (const wf_term *term = terms.items; term < terms.items + terms.count; term++) {
        /* Several terms may read one column, and then the first speaks for all. */
        if (term != wf_terms_grant(terms, term->key, WF_OWN_ROWS, false)) continue;
        link_column(state, system, term);
        links *latest = &state->latest[term->type->id];
        PUSH(state, &state->uses, (column_use){system, term->writes, *latest});
        if (state->outline->region.failed) return;
        *latest = (links){state->uses.count, term->writes ? state->uses.count : latest->writer};
    }
}

static void link_stages(linker *state, const weft_schedule *schedule) {
    for (size_t i = 0; i < schedule->order.systems.count; i++) {
        const weft_query *query = schedule->order.systems.items[i]->query;
        for (size_t k = 0; query && k < query->term_count; k++)
            state->excluded[query->terms[k].type->id] |= query->terms[k].filter == WF_EXCLUDED;
    }
    for (size_t i = 0; i < schedule->stages.count; i++) {
        const wf_graph *graph = &schedule->stages.items[i].graph;
        state->earlier_stages_uses = state->uses.count;
        for (size_t k = 0; k < graph->system_count; k++)
            if (wf_blockwise_query(graph->systems[k])) link_system(state, graph->systems[k]);
    }
}

void wf_outline_add_row_edges(wf_outline *outline, const weft_schedule *schedule) {
    const weft_allocator *allocator = outline->region.allocator;
    const size_t type_count = schedule->world->types.all.count;
    wf_region temporary = {.allocator = allocator};
    linker state = {.outline = outline};
    state.latest = WF_REGION_ARRAY(&temporary, links, type_count);
    state.excluded = WF_REGION_ARRAY(&temporary, bool, type_count);
    if (state.latest && state.excluded) link_stages(&state, schedule);
    outline->region.failed |= temporary.failed;
    wf_region_release(&temporary);
    WF_RELEASE(allocator, &state.uses);
    WF_RELEASE(allocator, &state.writers);
    WF_RELEASE(allocator, &state.readers);
}
