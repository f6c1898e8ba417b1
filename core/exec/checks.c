/*
 * A checked world's checks. Before a callback, the memory that it must not write is copied, and
 * afterwards it is compared. The callback's view comes from a ring, and is ended when it returns.
 */
#include "core/exec/invoke.h"

#include "core/base/hash.h"
#include "core/exec/pairs.h"
#include "core/query/resources.h"
#include "core/storage/rows.h"

#include <string.h>

enum { VIEWS_PER_SYSTEM = 32, POISON = 0xa5 };

/* The views that one system's calls get in turn. They outlive the system, so that the use of a
 * stale view is reported, with that system's name, instead of crashing. */
typedef struct view_ring {
    struct view_ring *next;
    wf_system_context ended_system;
    size_t next_view;
    char name[WEFT_MAX_NAME + 1];
    wf_call calls[VIEWS_PER_SYSTEM];
} view_ring;

typedef enum region_kind {
    CONST_IDS,
    CONST_COLUMN,
    CONST_RESOURCE,
    LATER_ROWS,
    PAST_LAST_ROW
} region_kind;

/* Memory that the callback must not change. */
typedef struct region {
    region_kind kind;
    const wf_type *type;
    char *memory;
    size_t size;
    size_t copy; /* Where in `copies` it was saved. */
    bool exempt; /* A nested loop has the right to write there. */
} region;

struct wf_checks {
    view_ring *rings;
    wf_hash_table rings_by_name;
    WF_VECTOR(region) regions; /* Stacks, since calls nest. */
    WF_VECTOR(char) copies;
    size_t depth;
    /* A bit for each type that was passed to wf_checks_allow_write during the outermost call. */
    uint64_t writable[WEFT_MAX_TYPES / 64];
    bool any_writable;
};

wf_checks *wf_checks_create(const weft_allocator *allocator) {
    return wf_alloc_zeroed(allocator, sizeof(wf_checks));
}

void wf_checks_trim(wf_checks *checks, const weft_allocator *allocator) {
    if (!checks || checks->regions.count) return;
    WF_RELEASE(allocator, &checks->regions);
    WF_RELEASE(allocator, &checks->copies);
}

void wf_checks_destroy(wf_checks *checks, const weft_allocator *allocator) {
    if (!checks) return;
    while (checks->rings) {
        view_ring *ring = checks->rings;
        checks->rings = ring->next;
        wf_free(allocator, ring, sizeof *ring);
    }
    wf_hash_table_release(&checks->rings_by_name, allocator);
    wf_checks_trim(checks, allocator);
    wf_free(allocator, checks, sizeof *checks);
}

void wf_checks_allow_write(wf_checks *checks, const wf_type *type) {
    checks->writable[type->id / 64] |= UINT64_C(1) << type->id % 64;
    checks->any_writable = true;
}

static bool is_writable(const wf_checks *checks, const wf_type *type) {
    return checks->writable[type->id / 64] >> type->id % 64 & 1;
}

static view_ring *ring_of(weft_world *world, const wf_system_context *system) {
    wf_checks *checks = world->checks;
    const char *name = system->name ? system->name : "";
    const uint64_t hash = wf_mix_text(0, name);
    size_t probe = 0;
    view_ring *ring;
    while ((ring = wf_hash_table_next(&checks->rings_by_name, hash, &probe)))
        if (strcmp(ring->name, name) == 0) return ring;

    if (!wf_hash_table_reserve(&checks->rings_by_name, &world->allocator)) return NULL;
    ring = wf_alloc_zeroed(&world->allocator, sizeof *ring);
    if (!ring) return NULL;
    memcpy(ring->name, name, strlen(name) + 1);
    ring->ended_system =
        (wf_system_context){.name = system->name ? ring->name : NULL, .ended = true};
    ring->next = checks->rings;
    checks->rings = ring;
    wf_hash_table_insert(&checks->rings_by_name, hash, ring);
    return ring;
}

/* The least recently used view, or NULL if loops are nested so deep that all are in use. */
static wf_call *take_view(view_ring *ring) {
    for (size_t tries = 0; tries < VIEWS_PER_SYSTEM; tries++) {
        wf_call *call = &ring->calls[ring->next_view++ % VIEWS_PER_SYSTEM];
        if (!call->system || call->system->ended) return call;
    }
    return NULL;
}

static bool protect(weft_world *world, region_kind kind, const wf_type *type, void *memory,
                    size_t size) {
    wf_checks *checks = world->checks;
    if (!size) return true;
    const region added = {kind, type, memory, size, checks->copies.count, false};
    if (!WF_RESERVE(&world->allocator, &checks->copies, added.copy + size) ||
        !WF_PUSH(&world->allocator, &checks->regions, added))
        return false;
    /* Poison, so that even a write of the bytes that were there is detected. */
    if (kind == PAST_LAST_ROW) memset(memory, POISON, size);
    memcpy(checks->copies.items + added.copy, memory, size);
    checks->copies.count += size;
    return true;
}

static bool binds(const wf_call *call, wf_key key, bool writes) {
    for (size_t i = 0; call && i < call->rows.match->binding_count; i++)
        if (call->rows.match->bindings[i].key == key &&
            call->rows.match->bindings[i].writes >= writes)
            return true;
    return false;
}

static bool writes_column(const wf_call *call, wf_key key) {
    for (; call; call = call->outer)
        if (binds(call, key, true) || binds(wf_partner_of(call), key, true)) return true;
    return false;
}

/* The number of rows between the call's and its partner's, if the partner binds the column in later
 * rows of the same archetype. Otherwise SIZE_MAX. */
static size_t rows_until_partner(const wf_call *call, wf_key key) {
    const wf_call *partner = wf_partner_of(call);
    if (!binds(partner, key, false) ||
        partner->rows.match->archetype != call->rows.match->archetype ||
        partner->rows.first < call->rows.first)
        return SIZE_MAX;
    return partner->rows.first - call->rows.first - call->rows.count;
}

/* `array` is the binding's column, or that of one of its fields. */
static bool protect_array(const wf_call *call, const wf_binding *binding, const wf_column *array) {
    const wf_archetype *archetype = call->rows.match->archetype;
    const size_t segment_end = (call->rows.first | archetype->row_mask) + 1;
    const size_t later_rows =
        wf_min(archetype->count, segment_end) - call->rows.first - call->rows.count;
    const size_t free_rows = rows_until_partner(call, binding->key);
    const size_t size = (size_t)call->rows.count * array->size;
    const size_t margin = free_rows < later_rows
                              ? wf_min(free_rows * array->size, wf_margin_size(array))
                              : wf_margin_size(array);
    const size_t live = wf_min(later_rows * array->size, margin);
    char *first = wf_value_at(wf_place_of(archetype, call->rows.first), array);
    weft_world *world = call->world;
    const wf_type *type = binding->column->type;
    return (binding->writes || protect(world, CONST_COLUMN, type, first, size)) &&
           protect(world, LATER_ROWS, type, first + size, live) &&
           protect(world, PAST_LAST_ROW, type, first + size + live, margin - live);
}

static bool protect_column(const wf_call *call, const wf_binding *binding) {
    const wf_column *column = binding->column;
    if (!column || writes_column(call->outer, binding->key)) return true;
    if (!column->split) return protect_array(call, binding, column);
    for (const wf_column *field = wf_field_columns(column); field->key; field++)
        if (!protect_array(call, binding, field)) return false;
    return true;
}

static bool protect_resources(const wf_call *call) {
    const wf_terms terms = call->system->terms;
    for (size_t i = 0; i < terms.count; i++) {
        const wf_term *term = &terms.items[i];
        const wf_type *type = term->type;
        if (term->reach != WF_RESOURCE || !type->resource || wf_terms_write_resource(terms, type))
            continue;
        if (!protect(call->world, CONST_RESOURCE, type, type->resource, type->descriptor.type.size))
            return false;
    }
    return true;
}

static bool protect_rows(const wf_call *call) {
    if (!call || !call->rows.count) return true;
    for (size_t i = 0; i < call->rows.match->binding_count; i++)
        if (!protect_column(call, &call->rows.match->bindings[i])) return false;
    return protect(call->world, CONST_IDS, NULL,
                   wf_id_at(wf_place_of(call->rows.match->archetype, call->rows.first)),
                   call->rows.count * sizeof(weft_entity));
}

static bool protect_call(const wf_call *call) {
    return (call->outer || protect_resources(call)) && protect_rows(call) &&
           protect_rows(wf_partner_of(call));
}

/* A weft_query_each inside a callback writes by terms of its own, which the enclosing calls did not
 * know of when they copied their regions. */
static void exempt_outer_regions(wf_checks *checks, wf_terms terms) {
    for (size_t i = 0; i < checks->regions.count; i++) {
        region *outer = &checks->regions.items[i];
        if (outer->kind == CONST_RESOURCE)
            outer->exempt |= wf_terms_write_resource(terms, outer->type);
        else if (outer->type &&
                 wf_terms_grant(terms, outer->type->descriptor.key, WF_OWN_ROWS, true))
            outer->exempt = true;
    }
}

static void report_write(const weft_world *world, const region *written) {
    const char *type = written->type ? wf_type_name(written->type) : NULL;
    if (written->kind == CONST_IDS)
        wf_report(world, WEFT_ERR_ACCESS, "it wrote to view->entities; leave the ids as they are");
    else if (written->kind == CONST_COLUMN)
        wf_report(world, WEFT_ERR_ACCESS,
                  "it wrote through the const column \"%s\"; declare WEFT_WRITE for it", type);
    else if (written->kind == CONST_RESOURCE)
        wf_report(world, WEFT_ERR_ACCESS,
                  "it wrote through the const resource \"%s\"; declare WEFT_WRITE_RESOURCE for it",
                  type);
    else
        wf_report(world, WEFT_ERR_ACCESS,
                  "it wrote past the chunk's last row of \"%s\"; stay below view->count", type);
}

static void check_regions(weft_world *world, size_t first) {
    wf_checks *checks = world->checks;
    if (first == checks->regions.count) return;
    for (size_t i = first; i < checks->regions.count; i++) {
        const region *saved = &checks->regions.items[i];
        const char *copy = checks->copies.items + saved->copy;
        const bool allowed = saved->type && saved->kind != PAST_LAST_ROW &&
                             (saved->exempt || is_writable(checks, saved->type));
        if (allowed || memcmp(saved->memory, copy, saved->size) == 0) continue;
        report_write(world, saved);
        memcpy(saved->memory, copy, saved->size);
    }
    checks->copies.count = checks->regions.items[first].copy;
    checks->regions.count = first;
}

/* The two copied views must be each other's partner. */
static void invoke_with_partner(view_ring *ring, wf_call *copy, weft_view_fn *callback) {
    wf_call *partner = wf_partner_of(copy);
    wf_call *partner_copy = take_view(ring);
    if (partner_copy) *partner_copy = *partner;
    wf_call *other = partner_copy ? partner_copy : partner;
    other->view.commands = copy->view.commands;
    other->view.partner = &copy->view;
    copy->view.partner = &other->view;
    callback(&copy->view);
    if (partner_copy) wf_call_end(partner_copy, &ring->ended_system);
}

static void invoke_in_ring(view_ring *ring, wf_call *call, weft_view_fn *callback) {
    wf_call *copy = ring ? take_view(ring) : NULL;
    if (!copy) {
        callback(&call->view);
        return;
    }
    *copy = *call;
    if (call->view.commands == &call->commands) copy->view.commands = &copy->commands;
    if (call->view.partner)
        invoke_with_partner(ring, copy, callback);
    else
        callback(&copy->view);
    call->commands = copy->commands;
    wf_call_end(copy, &ring->ended_system);
}

void wf_checked_invoke(void *context, wf_call *call, weft_view_fn *callback) {
    weft_world *world = call->world;
    wf_checks *checks = context;
    if (checks->depth++ == 0 && checks->any_writable) {
        memset(checks->writable, 0, sizeof checks->writable);
        checks->any_writable = false;
    }
    if (!call->outer) exempt_outer_regions(checks, call->system->terms);
    if (!call->outer && call->view.partner)
        exempt_outer_regions(checks, wf_query_terms(wf_partner_of(call)->rows.query));
    const size_t first_region = checks->regions.count;
    view_ring *ring = ring_of(world, call->system);
    if (!ring || !protect_call(call)) (void)WF_FAIL_MEMORY(world, "checking the callback");
    invoke_in_ring(ring, call, callback);
    check_regions(world, first_region);
    checks->depth--;
}

void wf_invoke_unintercepted(wf_call *call, weft_view_fn *callback) {
    if (call->world->checks)
        wf_checked_invoke(call->world->checks, call, callback);
    else
        callback(&call->view);
}
