/* What a callback can ask of its view. Each function has one quick path, for what was declared. */
#include "core/world.h"

/* What a callback asked for, where the quick path did not find it. */
typedef struct request {
    const char *function;
    const weft_type *type;
    wf_reach reach;
    bool writes;
} request;

static const wf_call *call_of(const weft_view *view) {
    return (const wf_call *)(const void *)view;
}

static void report_undeclared(const wf_call *call, request asked) {
    static const char *const subjects[] = {[WF_OWN_ROWS] = "the column",
                                           [WF_OTHERS] = "other entities' values of",
                                           [WF_RESOURCE] = "the resource"};
    static const char *const suffixes[] = {
        [WF_OWN_ROWS] = "", [WF_OTHERS] = "_OTHERS", [WF_RESOURCE] = "_RESOURCE"};
    if (asked.reach == WF_OWN_ROWS && call->rows.match == &wf_no_match) {
        wf_report(call->world, WEFT_ERR_ACCESS,
                  "%s: a .run callback has no rows, and so no column \"%s\"; use .each",
                  asked.function, asked.type->name);
        return;
    }
    wf_report(call->world, WEFT_ERR_ACCESS,
              "%s: %s %s \"%s\" is not declared; add WEFT_%s%s(%s) to .terms", asked.function,
              asked.writes ? "writing" : "reading", subjects[asked.reach], asked.type->name,
              asked.writes ? "WRITE" : "READ", suffixes[asked.reach], asked.type->name);
}

/* Says why a request fails, unless the callback needs no term for it: then it returns true, and
 * sets `*type` to the world's type or NULL. */
static bool is_allowed_anyway(const wf_call *call, request asked, wf_type **type) {
    *type = NULL;
    if (call->actor->ended) {
        wf_refuse_ended(call->world, asked.function, call->actor, asked.type);
        return false;
    }
    if (wf_type_look_up(call->world, asked.function, asked.type, type) != WEFT_OK) return false;
    const wf_key key = wf_key_of(asked.type);
    if (asked.reach != WF_OWN_ROWS) {
        if (call->actor->direct && call->actor->name) return true;
        if (wf_terms_grant(call->actor->terms, key, asked.reach, asked.writes)) return true;
        if (wf_terms_grant(wf_query_terms(call->rows.query), key, asked.reach, asked.writes))
            return true;
    }
    report_undeclared(call, asked);
    return false;
}

static void *scratch(const wf_call *call, const weft_type *type, size_t count) {
    return wf_key_of(type) == WF_UNSOUND_KEY ? NULL : wf_scratch_for(call->seat, type, count);
}

static void *refuse_no_view(const char *function) {
    (void)WF_FAIL_NULL(NULL, function, "view");
    return NULL;
}

static void note_write(const wf_call *call, wf_type *type, bool writes) {
    if (writes && WF_UNLIKELY(call->world->checks)) wf_checks_excuse(call->world->checks, type);
}

/* The index of the binding that gives this access, or else the number of bindings. */
static inline size_t find_binding(const weft_query *query, wf_key key, bool writes) {
    size_t i = 0;
    while (i < query->binding_count &&
           (query->terms[i].key != key || query->terms[i].writes < writes))
        i++;
    return i;
}

__attribute__((noinline)) static void *find_column(const wf_call *call, const weft_type *type,
                                                   bool writes, const char *function) {
    if (!call) return refuse_no_view(function);
    const size_t index = find_binding(call->rows.query, wf_key_of(type), writes);
    if (index < call->rows.query->binding_count) {
        if (call->outer) note_write(call, call->rows.query->terms[index].type, writes);
        return call->rows.columns[index];
    }
    wf_type *known;
    is_allowed_anyway(call, (request){function, type, WF_OWN_ROWS, writes}, &known);
    return scratch(call, type, call->rows.count);
}

WF_ALWAYS_INLINE void *column(const wf_call *call, const weft_type *type, bool writes,
                              const char *function) {
    if (WF_LIKELY(call && !(writes && call->outer))) {
        const size_t index = find_binding(call->rows.query, wf_cached_key(type), writes);
        if (WF_LIKELY(index < call->rows.query->binding_count)) return call->rows.columns[index];
    }
    return find_column(call, type, writes, function);
}

const void *weft_column(const weft_view *view, const weft_type *type) {
    return column(call_of(view), type, false, __func__);
}

void *weft_column_mut(weft_view *view, const weft_type *type) {
    return column(call_of(view), type, true, __func__);
}

static inline const wf_term *declared(const wf_call *call, wf_key key, wf_reach reach,
                                      bool writes) {
    return call ? wf_terms_grant(call->actor->terms, key, reach, writes) : NULL;
}

WF_COLD static void *look_up_undeclared(const wf_call *call, weft_entity entity, request asked) {
    if (!call) return refuse_no_view(asked.function);
    wf_type *type;
    const bool allowed = is_allowed_anyway(call, asked, &type);
    if (wf_phase_of(call->world) == WF_SEALED) return NULL;
    /* Scratch stands in only for a value that exists, so that a walk along handles still ends. */
    void *value = wf_component_of(call->world, entity, wf_key_of(asked.type));
    if (!value) return NULL;
    if (!allowed) return scratch(call, asked.type, 1);
    note_write(call, type, asked.writes);
    return value;
}

__attribute__((noinline)) static void *search(const wf_call *call, weft_entity entity,
                                              const weft_type *type, bool writes,
                                              const char *function) {
    const wf_term *term = declared(call, wf_key_of(type), WF_OTHERS, writes);
    if (!term)
        return look_up_undeclared(call, entity, (request){function, type, WF_OTHERS, writes});
    note_write(call, term->type, writes);
    return wf_component_of(call->world, entity, term->key);
}

WF_ALWAYS_INLINE void *look_up(const wf_call *call, weft_entity entity, const weft_type *type,
                               bool writes, const char *function) {
    const wf_key key = wf_cached_key(type);
    void *value;
    if (WF_LIKELY(declared(call, key, WF_OTHERS, writes) && !(writes && call->world->checks) &&
                  wf_component_at_once(call->world, entity, type, key, &value)))
        return value;
    return search(call, entity, type, writes, function);
}

const void *weft_lookup(const weft_view *view, weft_entity entity, const weft_type *type) {
    return look_up(call_of(view), entity, type, false, __func__);
}

void *weft_lookup_mut(weft_view *view, weft_entity entity, const weft_type *type) {
    return look_up(call_of(view), entity, type, true, __func__);
}

WF_COLD static void *find_resource(const wf_call *call, request asked) {
    if (!call) return refuse_no_view(asked.function);
    wf_type *type;
    if (!is_allowed_anyway(call, asked, &type)) return scratch(call, asked.type, 1);
    if (type && type->resource) {
        note_write(call, type, asked.writes);
        return type->resource;
    }
    wf_report(call->world, WEFT_ERR_INVALID,
              "%s: the resource \"%s\" was never set; call WEFT_RESOURCE_SET first", asked.function,
              asked.type->name);
    return scratch(call, asked.type, 1);
}

static inline void *resource(const wf_call *call, request asked) {
    const wf_term *term = declared(call, wf_key_of(asked.type), asked.reach, asked.writes);
    return WF_LIKELY(term && term->type->resource) ? term->type->resource
                                                   : find_resource(call, asked);
}

const void *weft_resource(const weft_view *view, const weft_type *type) {
    return resource(call_of(view), (request){__func__, type, WF_RESOURCE, false});
}

void *weft_resource_mut(weft_view *view, const weft_type *type) {
    return resource(call_of(view), (request){__func__, type, WF_RESOURCE, true});
}

bool weft_view_alive(const weft_view *view, weft_entity entity) {
    const wf_call *call = call_of(view);
    if (!call) return refuse_no_view(__func__);
    if (!call->actor->ended) return wf_entity_find(&call->world->entities, entity);
    wf_refuse_ended(call->world, __func__, call->actor, NULL);
    return false;
}
