/* What a callback can ask of its view. Each function has one quick path, for what was declared. */
#include "core/commands/commands.h"
#include "core/exec/access.h"
#include "core/exec/reduction.h"
#include "core/exec/resources.h"
#include "core/query/effects.h"

#include <weft/query.h>

/* What a callback asked for, where the quick path did not find it. */
typedef struct request {
    const char *function;
    const weft_type *type;
    wf_reach reach;
    bool writes;
} request;

static void report_undeclared(const wf_call *call, request asked) {
    static const char *const subjects[] = {[WF_OWN_ROWS] = "the column",
                                           [WF_OTHERS] = "other entities' values of",
                                           [WF_RESOURCE] = "the resource"};
    static const char *const suffixes[] = {
        [WF_OWN_ROWS] = "", [WF_OTHERS] = "_OTHERS", [WF_RESOURCE] = "_RESOURCE"};
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a NULL type has been refused. */
    const char *name = asked.type->name;
    if (call->system->in_range && (asked.reach == WF_OWN_ROWS || asked.reach == WF_PARTIAL)) {
        wf_report(
            call->world, WEFT_ERR_ACCESS,
            "%s: a range of weft_parallel_for has no rows or partial results, and so no \"%s\"; "
            "pass it a pointer in the context",
            asked.function, name);
        return;
    }
    if (asked.reach == WF_OWN_ROWS && call->rows.match == &wf_no_match) {
        wf_report(call->world, WEFT_ERR_ACCESS,
                  "%s: a .run callback has no rows, and so no column \"%s\"; use .each",
                  asked.function, name);
        return;
    }
    if (asked.reach == WF_PARTIAL) {
        wf_report(call->world, WEFT_ERR_ACCESS,
                  "%s: reducing \"%s\" is not declared; add WEFT_REDUCE(%s, &reducer) to a "
                  "system's .terms",
                  asked.function, name, name);
        return;
    }
    wf_report(call->world, WEFT_ERR_ACCESS,
              "%s: %s %s \"%s\" is not declared; add WEFT_%s%s(%s) to .terms", asked.function,
              asked.writes ? "writing" : "reading", subjects[asked.reach], name,
              asked.writes ? "WRITE" : "READ", suffixes[asked.reach], name);
}

static bool grants(wf_terms terms, wf_key key, request asked) {
    return wf_terms_grant(terms, key, asked.reach, asked.writes) ||
           (asked.reach == WF_RESOURCE && wf_terms_grant(terms, key, WF_PARTS, true));
}

/* Says why a request fails, unless the callback needs no term for it: then it returns true, and
 * sets `*type` to the world's type or NULL. */
static bool is_allowed_anyway(const wf_call *call, request asked, wf_type **type) {
    *type = NULL;
    if (call->system->ended) {
        wf_refuse_stale_view(call->world, asked.function, call->system, asked.type);
        return false;
    }
    if (wf_type_look_up(call->world, asked.function, asked.type, type) != WEFT_OK) return false;
    const wf_key key = wf_key_of(asked.type);
    if (asked.reach == WF_OTHERS || asked.reach == WF_RESOURCE) {
        if (call->system->direct && call->system->name) return true;
        if (grants(call->system->terms, key, asked)) return true;
        if (grants(wf_query_terms(call->rows.query), key, asked)) return true;
    }
    report_undeclared(call, asked);
    return false;
}

static void *scratch(const wf_call *call, const weft_type *type, size_t count) {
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

static void refuse_column(const wf_call *call, const weft_type *type, wf_value_request wanted) {
    wf_type *known;
    is_allowed_anyway(call, (request){wanted.function, type, WF_OWN_ROWS, wanted.writes}, &known);
}

static weft_status check_array(const wf_call *call, const weft_type *type, wf_value_request wanted,
                               size_t *field) {
    if (!wanted.is_field || type->split) return wf_check_request(call->world, type, wanted, field);
    return WF_FAIL(call->world, WEFT_ERR_INVALID,
                   "%s: the type \"%s\" has no array for each field; use WEFT_COLUMN, or make it "
                   ".split",
                   wanted.function, type->name);
}

__attribute__((noinline)) static void *find_column(const wf_call *call, const weft_type *type,
                                                   wf_value_request wanted) {
    if (!call) return refuse_no_view(wanted.function);
    const wf_rows *rows = &call->rows;
    const size_t index = find_binding(rows->query, wf_key_of(type), wanted.writes);
    size_t field = 0;
    if (index == rows->query->binding_count) {
        refuse_column(call, type, wanted);
        return scratch(call, type, call->system->in_range ? call->view.total : rows->count);
    }
    if (check_array(call, type, wanted, &field) != WEFT_OK) return scratch(call, type, rows->count);
    if (call->outer) note_write(call, rows->query->terms[index].type, wanted.writes);
    if (!wanted.is_field || !rows->columns[index]) return rows->columns[index];
    const wf_cell first = {rows->match->archetype, rows->match->bindings[index].column,
                           rows->first};
    return wf_requested_address(first, wanted, field);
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

static inline const wf_term *declared(const wf_call *call, wf_key key, wf_reach reach,
                                      bool writes) {
    return call ? wf_terms_grant(call->system->terms, key, reach, writes) : NULL;
}

__attribute__((noinline)) static void *search(const wf_call *call, weft_entity entity,
                                              const weft_type *type, wf_value_request wanted) {
    if (!call) return refuse_no_view(wanted.function);
    const wf_key key = wf_key_of(type);
    const request asked = {wanted.function, type, WF_OTHERS, wanted.writes};
    wf_type *known;
    size_t field = 0;
    const bool allowed =
        (declared(call, key, WF_OTHERS, wanted.writes) || is_allowed_anyway(call, asked, &known)) &&
        wf_check_request(call->world, type, wanted, &field) == WEFT_OK;
    if (wf_phase_of(call->world) == WF_SEALED) return NULL;
    /* Scratch stands in only for a value that exists, so that a walk along handles still ends. */
    const wf_cell cell = wf_cell_of(call->world, entity, key);
    if (!cell.column) return NULL;
    if (!allowed || (wanted.writes && wf_check_game_write(call->world, wanted.function,
                                                          cell.column->type, false) != WEFT_OK))
        return scratch(call, type, 1);
    if (wanted.writes) wf_note_write(call->world, cell, wf_stamp_of(call));
    return wf_requested_address(cell, wanted, field);
}

WF_ALWAYS_INLINE void *look_up(const wf_call *call, weft_entity entity, const weft_type *type,
                               bool writes, const char *function) {
    const wf_key key = wf_cached_key(type);
    void *value;
    if (WF_LIKELY(declared(call, key, WF_OTHERS, writes) &&
                  !(writes && wf_tracks_writes(call->world)) &&
                  wf_component_fast(call->world, entity, type, key, &value)))
        return value;
    return search(call, entity, type, wf_whole_request(function, writes));
}

const void *weft_lookup(const weft_view *view, weft_entity entity, const weft_type *type) {
    return look_up(wf_call_of(view), entity, type, false, __func__);
}

void *weft_lookup_mut(weft_view *view, weft_entity entity, const weft_type *type) {
    return look_up(wf_call_of(view), entity, type, true, __func__);
}

const void *weft_lookup_field(const weft_view *view, weft_entity entity, const weft_type *type,
                              size_t offset) {
    return search(wf_call_of(view), entity, type, wf_field_request(__func__, false, offset));
}

void *weft_lookup_field_mut(weft_view *view, weft_entity entity, const weft_type *type,
                            size_t offset) {
    return search(wf_call_of(view), entity, type, wf_field_request(__func__, true, offset));
}

WF_COLD static void *find_resource(const wf_call *call, request asked) {
    if (!call) return refuse_no_view(asked.function);
    wf_type *type;
    if (!is_allowed_anyway(call, asked, &type)) return scratch(call, asked.type, 1);
    if (call->system->direct &&
        wf_resource_get_or_make(call->world, asked.function, asked.type, &type) != WEFT_OK)
        return scratch(call, asked.type, 1);
    if (type && type->resource) {
        if (asked.writes && wf_check_game_write(call->world, asked.function, type, true) != WEFT_OK)
            return scratch(call, asked.type, 1);
        note_write(call, type, asked.writes);
        return type->resource;
    }
    wf_report(call->world, WEFT_ERR_ABSENT,
              "%s: the resource \"%s\" was never set; call WEFT_RESOURCE_SET first", asked.function,
              asked.type->name);
    return scratch(call, asked.type, 1);
}

static inline void *resource(const wf_call *call, request asked) {
    const wf_key key = wf_key_of(asked.type);
    const wf_term *term = declared(call, key, WF_RESOURCE, asked.writes);
    if (WF_UNLIKELY(!term)) term = declared(call, key, WF_PARTS, true);
    return WF_LIKELY(term && term->type->resource) ? term->type->resource
                                                   : find_resource(call, asked);
}

const void *weft_resource(const weft_view *view, const weft_type *type) {
    return resource(wf_call_of(view), (request){__func__, type, WF_RESOURCE, false});
}

void *weft_resource_mut(weft_view *view, const weft_type *type) {
    return resource(wf_call_of(view), (request){__func__, type, WF_RESOURCE, true});
}

void *weft_partial(weft_view *view, const weft_type *type) {
    const wf_call *call = wf_call_of(view);
    if (!call) return refuse_no_view(__func__);
    const wf_key key = wf_key_of(type);
    if (declared(call, key, WF_PARTIAL, false))
        return wf_reductions_partial(call->system->reductions, key, call->thread->log.chunk);
    wf_type *known;
    is_allowed_anyway(call, (request){__func__, type, WF_PARTIAL, false}, &known);
    return scratch(call, type, 1);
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
