/* What a callback can ask of its view. Each function has a fast path for declared access. */
#include "core/commands/commands.h"
#include "core/exec/access.h"
#include "core/exec/reduction.h"
#include "core/exec/resources.h"
#include "core/query/effects.h"

#include <weft/query.h>

/* What a callback asked for, when the fast path did not find it. */
typedef struct access_request {
    const char *function;
    const weft_type *type;
    wf_reach reach;
    bool writes;
} access_request;

static void report_undeclared(const wf_call *call, access_request access) {
    static const char *const subjects[] = {[WF_OWN_ROWS] = "the column",
                                           [WF_OTHERS] = "other entities' values of",
                                           [WF_RESOURCE] = "the resource"};
    static const char *const suffixes[] = {
        [WF_OWN_ROWS] = "", [WF_OTHERS] = "_OTHERS", [WF_RESOURCE] = "_RESOURCE"};
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a NULL type has been refused. */
    const char *name = access.type->name;
    if (call->system->in_range && (access.reach == WF_OWN_ROWS || access.reach == WF_PARTIAL)) {
        wf_report(
            call->world, WEFT_ERR_ACCESS,
            "%s: a range of weft_parallel_for has no rows or partial results, and so no \"%s\"; "
            "pass it a pointer in the context",
            access.function, name);
        return;
    }
    if (access.reach == WF_OWN_ROWS && call->rows.match == &wf_no_match) {
        wf_report(call->world, WEFT_ERR_ACCESS,
                  "%s: a .run callback has no rows, and so no column \"%s\"; use .each",
                  access.function, name);
        return;
    }
    if (access.reach == WF_PARTIAL) {
        wf_report(call->world, WEFT_ERR_ACCESS,
                  "%s: reducing \"%s\" is not declared; add WEFT_REDUCE(%s, &reducer) to a "
                  "system's .terms",
                  access.function, name, name);
        return;
    }
    wf_report(call->world, WEFT_ERR_ACCESS,
              "%s: %s %s \"%s\" is not declared; add WEFT_%s%s(%s) to .terms", access.function,
              access.writes ? "writing" : "reading", subjects[access.reach], name,
              access.writes ? "WRITE" : "READ", suffixes[access.reach], name);
}

static bool grants(wf_terms terms, wf_key key, access_request access) {
    return wf_terms_grant(terms, key, access.reach, access.writes) ||
           (access.reach == WF_RESOURCE && wf_terms_grant(terms, key, WF_PARTS, true));
}

/* Reports why a request is refused, and returns false. If the callback may have it all the same,
 * returns true and sets `*type` to the world's type or NULL. */
static bool allow_or_report(const wf_call *call, access_request access, wf_type **type) {
    *type = NULL;
    if (call->system->ended) {
        wf_refuse_stale_view(call->world, access.function, call->system, access.type);
        return false;
    }
    if (wf_type_look_up(call->world, access.function, access.type, type) != WEFT_OK) return false;
    const wf_key key = wf_key_of(access.type);
    if (access.reach == WF_OTHERS || access.reach == WF_RESOURCE) {
        if (call->system->direct && call->system->name) return true;
        if (grants(call->system->terms, key, access)) return true;
        if (grants(wf_query_terms(call->rows.query), key, access)) return true;
    }
    report_undeclared(call, access);
    return false;
}

static void *dummy(const wf_call *call, const weft_type *type, size_t count) {
    return wf_key_of(type) == WF_INVALID_KEY ? NULL : wf_dummy_for(call->thread, type, count);
}

static void *refuse_no_view(const char *function) {
    (void)WF_FAIL_NULL(NULL, function, "view");
    return NULL;
}

static void note_write(const wf_call *call, wf_type *type, bool writes) {
    if (writes && WF_UNLIKELY(call->world->checks))
        wf_checks_allow_write(call->world->checks, type);
}

/* The index of the binding that gives this access, or else the number of bindings. */
static inline size_t find_binding(const weft_query *query, wf_key key, bool writes) {
    size_t i = 0;
    while (i < query->binding_count &&
           (query->terms[i].key != key || query->terms[i].writes < writes))
        i++;
    return i;
}

static void refuse_column(const wf_call *call, const weft_type *type, wf_value_request request) {
    wf_type *known;
    allow_or_report(call, (access_request){request.function, type, WF_OWN_ROWS, request.writes},
                    &known);
}

static weft_status check_array(const wf_call *call, const weft_type *type, wf_value_request request,
                               size_t *field) {
    if (!request.is_field || type->split)
        return wf_check_request(call->world, type, request, field);
    return WF_FAIL(call->world, WEFT_ERR_INVALID,
                   "%s: the type \"%s\" has no array for each field; use WEFT_COLUMN, or make it "
                   ".split",
                   request.function, type->name);
}

__attribute__((noinline)) static void *find_column(const wf_call *call, const weft_type *type,
                                                   wf_value_request request) {
    if (!call) return refuse_no_view(request.function);
    const wf_rows *rows = &call->rows;
    const size_t index = find_binding(rows->query, wf_key_of(type), request.writes);
    size_t field = 0;
    if (index == rows->query->binding_count) {
        refuse_column(call, type, request);
        return dummy(call, type, call->system->in_range ? call->view.total : rows->count);
    }
    if (check_array(call, type, request, &field) != WEFT_OK) return dummy(call, type, rows->count);
    if (call->outer) note_write(call, rows->query->terms[index].type, request.writes);
    if (!request.is_field || !rows->columns[index]) return rows->columns[index];
    const wf_cell first = {rows->match->archetype, rows->match->bindings[index].column,
                           rows->first};
    return wf_requested_address(first, request, field);
}

WF_ALWAYS_INLINE void *column(const wf_call *call, const weft_type *type, bool writes,
                              const char *function) {
    const wf_key key = wf_cached_key(type);
    if (WF_LIKELY(key && call && !(writes && call->outer))) {
        for (size_t i = 0; i < WF_QUICK_BINDINGS; i++)
            if (WF_LIKELY(call->rows.query->quick_keys[writes][i] == key))
                return call->rows.columns[i];
    }
    return find_column(call, type, wf_whole_request(function, writes));
}

const void *weft_column(const weft_view *view, const weft_type *type) {
    return column(wf_call_of(view), type, false, __func__);
}

void *weft_column_mut(weft_view *view, const weft_type *type) {
    return column(wf_call_of(view), type, true, __func__);
}

const void *weft_column_field(const weft_view *view, const weft_type *type, size_t offset) {
    return find_column(wf_call_of(view), type, wf_field_request(__func__, false, offset));
}

void *weft_column_field_mut(weft_view *view, const weft_type *type, size_t offset) {
    return find_column(wf_call_of(view), type, wf_field_request(__func__, true, offset));
}

void weft_unchanged(weft_view *view, const weft_type *type) {
    const wf_call *call = wf_call_of(view);
    if (!call) {
        refuse_no_view(__func__);
        return;
    }
    const size_t index = find_binding(call->rows.query, wf_key_of(type), true);
    if (index == call->rows.query->binding_count)
        refuse_column(call, type, wf_whole_request(__func__, true));
    else if (call->unchanged)
        *call->unchanged |= (wf_binding_set)1 << index;
}

static inline const wf_term *declared_term(const wf_call *call, wf_key key, wf_reach reach,
                                           bool writes) {
    return call ? wf_terms_grant(call->system->terms, key, reach, writes) : NULL;
}

bool wf_may_read_others(const wf_call *call, const char *function, const weft_type *type) {
    wf_type *known;
    return declared_term(call, wf_key_of(type), WF_OTHERS, false) ||
           allow_or_report(call, (access_request){function, type, WF_OTHERS, false}, &known);
}

__attribute__((noinline)) static void *look_up_slow(const wf_call *call, weft_entity entity,
                                                    const weft_type *type,
                                                    wf_value_request request) {
    if (!call) return refuse_no_view(request.function);
    const wf_key key = wf_key_of(type);
    const access_request access = {request.function, type, WF_OTHERS, request.writes};
    wf_type *known;
    size_t field = 0;
    const bool allowed = (declared_term(call, key, WF_OTHERS, request.writes) ||
                          allow_or_report(call, access, &known)) &&
                         wf_check_request(call->world, type, request, &field) == WEFT_OK;
    if (wf_phase_of(call->world) == WF_SEALED) return NULL;
    /* A dummy replaces only a value that exists, so that a loop along entity ids still ends. */
    const wf_cell cell = wf_cell_of(call->world, entity, key);
    if (!cell.column) return NULL;
    if (!allowed || (request.writes && wf_check_game_write(call->world, request.function,
                                                           cell.column->type, false) != WEFT_OK))
        return dummy(call, type, 1);
    if (request.writes) wf_note_write(call->world, cell, wf_stamp_of(call));
    return wf_requested_address(cell, request, field);
}

WF_ALWAYS_INLINE void *look_up(const wf_call *call, weft_entity entity, const weft_type *type,
                               bool writes, const char *function) {
    const wf_key key = wf_cached_key(type);
    void *value;
    if (WF_LIKELY(declared_term(call, key, WF_OTHERS, writes) &&
                  !(writes && wf_tracks_writes(call->world)) &&
                  wf_component_fast(call->world, entity, key, type->size, &value)))
        return value;
    return look_up_slow(call, entity, type, wf_whole_request(function, writes));
}

const void *weft_lookup(const weft_view *view, weft_entity entity, const weft_type *type) {
    return look_up(wf_call_of(view), entity, type, false, __func__);
}

void *weft_lookup_mut(weft_view *view, weft_entity entity, const weft_type *type) {
    return look_up(wf_call_of(view), entity, type, true, __func__);
}

const void *weft_lookup_field(const weft_view *view, weft_entity entity, const weft_type *type,
                              size_t offset) {
    return look_up_slow(wf_call_of(view), entity, type, wf_field_request(__func__, false, offset));
}

void *weft_lookup_field_mut(weft_view *view, weft_entity entity, const weft_type *type,
                            size_t offset) {
    return look_up_slow(wf_call_of(view), entity, type, wf_field_request(__func__, true, offset));
}

WF_COLD static void *find_resource(const wf_call *call, access_request access) {
    if (!call) return refuse_no_view(access.function);
    wf_type *type;
    if (!allow_or_report(call, access, &type)) return dummy(call, access.type, 1);
    if (call->system->direct &&
        wf_resource_get_or_make(call->world, access.function, access.type, &type) != WEFT_OK)
        return dummy(call, access.type, 1);
    if (type && type->resource) {
        if (access.writes &&
            wf_check_game_write(call->world, access.function, type, true) != WEFT_OK)
            return dummy(call, access.type, 1);
        note_write(call, type, access.writes);
        return type->resource;
    }
    wf_report(call->world, WEFT_ERR_ABSENT,
              "%s: the resource \"%s\" was never set; call WEFT_RESOURCE_SET first",
              access.function, access.type->name);
    return dummy(call, access.type, 1);
}

static inline void *resource(const wf_call *call, access_request access) {
    const wf_key key = wf_key_of(access.type);
    const wf_term *term = declared_term(call, key, WF_RESOURCE, access.writes);
    if (WF_UNLIKELY(!term)) term = declared_term(call, key, WF_PARTS, true);
    return WF_LIKELY(term && term->type->resource) ? term->type->resource
                                                   : find_resource(call, access);
}

const void *weft_resource(const weft_view *view, const weft_type *type) {
    return resource(wf_call_of(view), (access_request){__func__, type, WF_RESOURCE, false});
}

void *weft_resource_mut(weft_view *view, const weft_type *type) {
    return resource(wf_call_of(view), (access_request){__func__, type, WF_RESOURCE, true});
}

void *weft_partial(weft_view *view, const weft_type *type) {
    const wf_call *call = wf_call_of(view);
    if (!call) return refuse_no_view(__func__);
    const wf_key key = wf_key_of(type);
    if (declared_term(call, key, WF_PARTIAL, false))
        return wf_reductions_partial(call->system->reductions, key, call->thread->log.chunk);
    wf_type *known;
    allow_or_report(call, (access_request){__func__, type, WF_PARTIAL, false}, &known);
    return dummy(call, type, 1);
}

bool weft_view_alive(const weft_view *view, weft_entity entity) {
    const wf_call *call = wf_call_of(view);
    if (!call) return refuse_no_view(__func__);
    if (!call->system->ended) return wf_entity_find(&call->world->entities, entity);
    wf_refuse_stale_view(call->world, __func__, call->system, NULL);
    return false;
}

static weft_status check_chunk(const wf_call *call, const char *function) {
    if (!call) return WF_FAIL_NULL(NULL, function, "view");
    if (call->system->ended) return wf_refuse_stale_view(call->world, function, call->system, NULL);
    if (call->rows.match->archetype) return WEFT_OK;
    return WF_FAIL(call->world, WEFT_ERR_ACCESS, "%s: this callback has no rows to test; use .each",
                   function);
}

bool weft_view_matches(const weft_view *view, weft_term term) {
    const wf_call *call = wf_call_of(view);
    wf_tree tree;
    return check_chunk(call, __func__) == WEFT_OK &&
           wf_read_test(call->world, __func__, &term, &tree) &&
           wf_tree_match(tree.clauses, call->rows.match->archetype).fits;
}
