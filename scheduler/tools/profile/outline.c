#include "scheduler/tools/profile/profiler.h"

#include "scheduler/run/schedule.h"

/*
 * The edges through systems' own rows. No graph holds them, since a plan finds them block by block.
 * A system is linked to the nearest earlier ones that it conflicts with over a column. The search
 * goes back through that column's users only, and mostly ends at the first writer.
 */

/* Indexes into `uses`, counted from 1 so that 0 is none. */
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
    system_list writers, readers; /* Those that the current system is known to follow. */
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
        /* Several terms may read one column. Only the first of them counts. */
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

static void add_row_edges(wf_outline *outline, const weft_schedule *schedule) {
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

/* Redundant constraints. */

/* A stage's edges that come from access, listed by their targets. Edges are counted from 1. */
typedef struct access_graph {
    const wf_graph *graph;
    uint32_t *first_edge; /* By node. */
    uint32_t *next_edge;  /* By edge. */
    size_t *seen;         /* By node: the latest search that reached it. */
    uint32_t *pending;
    size_t search;
} access_graph;

static bool list_access(access_graph *access, wf_region *region, const wf_graph *graph) {
    *access = (access_graph){.graph = graph};
    access->first_edge = WF_REGION_ARRAY(region, uint32_t, graph->nodes.count);
    access->next_edge = WF_REGION_ARRAY(region, uint32_t, graph->edges.count);
    access->seen = WF_REGION_ARRAY(region, size_t, graph->nodes.count);
    access->pending = WF_REGION_ARRAY(region, uint32_t, graph->nodes.count);
    if (region->failed) return false;
    for (uint32_t i = 0; i < graph->edges.count; i++) {
        const wf_channel channel = graph->causes.items[i].channel;
        if (channel == WF_AFTER || channel == WF_BEFORE) continue;
        uint32_t *first = &access->first_edge[graph->edges.items[i].to];
        access->next_edge[i] = *first;
        *first = i + 1;
    }
    return true;
}

/* Whether access already makes the later system wait for the whole of the earlier, directly or
 * not. */
static bool access_orders(access_graph *access, const wf_constraint *constraint) {
    const uint32_t first = access->graph->systems[0]->base.position;
    const uint32_t earlier = constraint->earlier->base.position - first;
    access->search++;
    access->pending[0] = constraint->later->base.position - first;
    for (size_t count = 1; count;) {
        const uint32_t node = access->pending[--count];
        for (uint32_t edge = access->first_edge[node]; edge; edge = access->next_edge[edge - 1]) {
            const uint32_t from = access->graph->edges.items[edge - 1].from;
            if (from == earlier) return true;
            if (from < earlier || access->seen[from] == access->search) continue;
            access->seen[from] = access->search;
            access->pending[count++] = from;
        }
    }
    return false;
}

/* Whether the later system begins its stage to see the commands of the earlier. */
static bool forces_sync(const weft_schedule *schedule, const wf_constraint *constraint) {
    const wf_stage *stage = wf_stage_of(schedule, constraint->later);
    return stage->bounds.awaited_deferrer && stage->graph.systems[0] == constraint->later &&
           constraint->earlier->base.defers &&
           wf_stage_of(schedule, constraint->earlier) + 1 == stage;
}

static void find_redundant_constraints(wf_outline *outline, const weft_schedule *schedule) {
    wf_region temporary = {.allocator = outline->region.allocator};
    access_graph access = {0};
    for (size_t i = 0; i < schedule->order.constraints.count; i++) {
        const wf_constraint *constraint = &schedule->order.constraints.items[i];
        const wf_stage *stage = wf_stage_of(schedule, constraint->later);
        const bool within_stage = stage == wf_stage_of(schedule, constraint->earlier);
        if (within_stage && access.graph != &stage->graph &&
            !list_access(&access, &temporary, &stage->graph))
            break;
        if (within_stage ? !access_orders(&access, constraint) : forces_sync(schedule, constraint))
            outline->redundant[outline->redundant_count++] = (wf_redundant_constraint){
                wf_system_index(constraint->earlier), wf_system_index(constraint->later),
                constraint->is_after, !within_stage};
    }
    outline->region.failed |= temporary.failed;
    wf_region_release(&temporary);
}

/* Systems, whole-system edges and sync points. */

static const char *explain_cause(wf_region *region, wf_cause cause) {
    switch (cause.channel) {
    case WF_RESOURCE_CHANNEL:
        return wf_region_printf(region, "the resource %s", wf_type_name(cause.type));
    case WF_OTHERS_AND_ROW_WRITERS:
    case WF_OTHERS_AND_ROW_READERS:
        return wf_region_printf(region, "%s of other entities", wf_type_name(cause.type));
    case WF_EVENT_CHANNEL:
        return wf_region_printf(region, "the events %s", wf_type_name(cause.type));
    case WF_CONTEXT_CHANNEL:
        return "the same context";
    case WF_MAIN_THREAD_CHANNEL:
        return "the main thread";
    case WF_ID_CHANNEL:
        return "the id provider";
    case WF_AFTER:
        return "after";
    case WF_BEFORE:
        break;
    }
    return "before";
}

static size_t node_index(const wf_outline *outline, const wf_graph *graph, uint32_t node) {
    if (node < graph->system_count) return wf_system_index(graph->systems[node]);
    return outline->system_count + outline->junction_count + (node - graph->system_count);
}

static void add_whole_edges(wf_outline *outline, const wf_graph *graph) {
    for (size_t i = 0; i < graph->edges.count; i++) {
        const wf_edge edge = graph->edges.items[i];
        const weft_edge whole = {node_index(outline, graph, edge.from),
                                 node_index(outline, graph, edge.to), false,
                                 explain_cause(&outline->region, graph->causes.items[i])};
        if (!WF_PUSH(outline->region.allocator, &outline->edges, whole))
            outline->region.failed = true;
    }
    outline->junction_count += graph->nodes.count - graph->system_count;
}

static const char *copy_text(wf_region *region, const char *text) {
    return text ? wf_region_printf(region, "%s", text) : NULL;
}

static const weft_meta *copy_meta(wf_region *region, const weft_meta *meta) {
    weft_meta *copy = meta ? WF_REGION_ARRAY(region, weft_meta, 1) : NULL;
    if (!copy) return NULL;
    *copy = (weft_meta){.name = copy_text(region, meta->name),
                        .color = meta->color,
                        .group = copy_text(region, meta->group),
                        .description = copy_text(region, meta->description)};
    for (size_t i = 0; i < WEFT_MAX_META_TAGS; i++)
        copy->tags[i] = copy_text(region, meta->tags[i]);
    return copy;
}

static void add_stage(wf_outline *outline, const wf_graph *graph, size_t stage) {
    wf_region *region = &outline->region;
    for (size_t i = 0; i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        outline->systems[wf_system_index(system)] =
            (weft_system_profile){.name = copy_text(region, system->info.name),
                                  .layer = system->layer->name,
                                  .serial_reason = copy_text(region, system->info.serial_reason),
                                  .has_rows = system->query || system->pairs,
                                  .exclusive = wf_system_is_exclusive(system),
                                  .stage = stage,
                                  .meta = copy_meta(region, system->meta)};
    }
    add_whole_edges(outline, graph);
}

static const char *explain_sync(wf_region *region, const weft_schedule *schedule, size_t index) {
    if (index == 0) return "start of the run";
    const wf_system *earlier = schedule->stages.items[index - 1].graph.systems[0];
    const wf_stage *next = index < schedule->stages.count ? &schedule->stages.items[index] : NULL;
    if (wf_system_is_exclusive(earlier))
        return wf_region_printf(region, "after the exclusive system %s", earlier->info.name);
    if (wf_system_has_fixed_step(earlier))
        return wf_region_printf(region, "after each step of %s", earlier->info.name);
    if (!next || next->graph.systems[0]->layer != earlier->layer)
        return wf_region_printf(region, "end of the layer %s", earlier->layer->name);
    const char *later = next->graph.systems[0]->info.name;
    if (wf_system_has_fixed_step(next->graph.systems[0]))
        return wf_region_printf(region, "before the steps of %s", later);
    if (!next->bounds.awaited_deferrer)
        return wf_region_printf(region, "before the exclusive system %s", later);
    return wf_region_printf(region, "%s waits for the commands of %s", later,
                            next->bounds.awaited_deferrer->info.name);
}

bool wf_outline_build(wf_outline *outline, const weft_schedule *schedule) {
    wf_outline_release(outline);
    wf_region *region = &outline->region;
    outline->system_count = schedule->order.systems.count;
    WF_ASSERT(schedule->arranged || schedule->running);
    outline->sync_count = schedule->stages.count + 1;
    outline->systems = WF_REGION_ARRAY(region, weft_system_profile, outline->system_count);
    outline->syncs = WF_REGION_ARRAY(region, weft_sync_profile, outline->sync_count);
    outline->redundant =
        WF_REGION_ARRAY(region, wf_redundant_constraint, schedule->order.constraints.count);
    if (outline->systems && outline->syncs && outline->redundant) {
        for (size_t i = 0; i < schedule->stages.count; i++)
            add_stage(outline, &schedule->stages.items[i].graph, i);
        for (size_t i = 0; i < outline->sync_count; i++)
            outline->syncs[i].reason = explain_sync(region, schedule, i);
        add_row_edges(outline, schedule);
        find_redundant_constraints(outline, schedule);
    }
    outline->arrangement = schedule->arrangement;
    if (region->failed) wf_outline_release(outline);
    return outline->arrangement;
}

void wf_outline_release(wf_outline *outline) {
    wf_region_release(&outline->region);
    WF_RELEASE(outline->region.allocator, &outline->edges);
    *outline = (wf_outline){.region = outline->region};
}
