/* Loops over a query on the calling thread: those that call back, and those that fill an array. */
#include "core/exec/loops.h"

#include "core/commands/commands.h"
#include "core/query/effects.h"
#include "core/storage/rows.h"

#include <weft/iter.h>

#include <string.h>

static weft_status check_listed(const wf_call *outer, const char *function,
                                const weft_query *query) {
    const wf_system_context *system = outer->system;
    for (size_t i = 0; i < system->query_count; i++)
        if (system->queries[i] == query) return WEFT_OK;
    if (!system->name)
        return WF_FAIL(outer->world, WEFT_ERR_ACCESS,
                       "%s: a batch may not start a loop; use an _OTHERS term, or a system with "
                       ".queries",
                       function);
    return WF_FAIL(outer->world, WEFT_ERR_ACCESS,
                   "%s: the query is not declared; list it in the system's .queries", function);
}

weft_status wf_read_loop_check(const char *function, const weft_view *within,
                               const weft_query *query) {
    const wf_call *outer = wf_call_of(within);
    if (outer && (outer->system->ended || outer->system->in_range))
        return wf_refuse_stale_view(outer->world, function, outer->system, NULL);
    if (!query) return WF_FAIL_NULL(outer ? outer->world : NULL, function, "query");
    if (outer && query->world != outer->world)
        return WF_FAIL(outer->world, WEFT_ERR_INVALID,
                       "%s: the query belongs to another world; make it on this one", function);
    return !outer || outer->system->direct ? wf_enter(query->world, WF_HOOKED, function)
                                           : check_listed(outer, function, query);
}

weft_status wf_loop_check(const char *function, const weft_view *within, const weft_query *query) {
    const weft_status status = wf_read_loop_check(function, within, query);
    return status == WEFT_OK ? wf_check_game_writes(query->world, function, wf_query_terms(query))
                             : status;
}

wf_loop wf_loop_open(const wf_call *call, weft_query *query) {
    /* In a stage the query is already refreshed, and no row can move. */
    if (!call->system->direct)
        return (wf_loop){.scope.outer_status = wf_log_restart(&call->thread->log)};
    wf_query_refresh(query);
    query->ref_count++;
    const wf_error_scope scope = wf_error_scope_open(call->world);
    return (wf_loop){scope, wf_raise_phase(call->world, WF_ITERATING),
                     call->world->catalog.stamps.on};
}

/* A callback created the world's first filter during this loop, so its writes were not stamped. */
WF_COLD static void stamp_all_writes(const weft_query *query) {
    for (size_t i = 0; i < query->active.count; i++) {
        const wf_match *match = query->active.items[i];
        for (size_t k = 0; k < match->binding_count; k++)
            if (match->bindings[k].writes && match->bindings[k].column)
                wf_stamp_rows(match->archetype, match->bindings[k].column, 0,
                              match->archetype->count, query->world->catalog.stamps.now);
    }
}

weft_status wf_loop_close(const wf_call *call, weft_query *query, wf_loop loop) {
    if (!call->system->direct) return wf_log_resume(&call->thread->log, loop.scope.outer_status);
    if (loop.stamped != call->world->catalog.stamps.on) stamp_all_writes(query);
    wf_restore_phase(call->world, loop.phase);
    wf_query_release(query);
    /* An enclosing iterator's body may still hold dummies. */
    if (loop.scope.outermost && loop.phase == WF_IDLE) wf_dummies_release(call->thread);
    return wf_error_scope_close(call->world, loop.scope);
}

static void call_chunks(wf_call *call, const weft_query *query, weft_view_fn *each) {
    const weft_view prototype = call->view;
    char *columns[WEFT_MAX_TERMS];
    for (size_t i = 0; i < query->active.count; i++) {
        const wf_match *match = query->active.items[i];
        const uint32_t count = match->archetype->count;
        const uint32_t block = count <= wf_granule_rows(match->archetype)
                                   ? count
                                   : (uint32_t)wf_block_rows(match->archetype, count);
        for (uint32_t row = 0; row < count; row += block) {
            const wf_rows rows = {query,   match, wf_match_locate(match, row, columns),
                                  columns, row,   (uint32_t)wf_min(block, count - row)};
            call->view = prototype;
            wf_call_set_rows(call, &rows);
            wf_call_number_rows(call);
            wf_invoke(call, each);
        }
    }
}

static weft_status loop_over(wf_call *call, weft_query *query, weft_view_fn *each) {
    const wf_loop loop = wf_loop_open(call, query);
    wf_pass_begin(call, query);
    call_chunks(call, query, each);
    wf_pass_finish(call, query);
    return wf_loop_close(call, query, loop);
}

weft_status weft_query_each(weft_query *query, weft_view_fn *each, void *context) {
    const weft_status status = wf_loop_check(__func__, NULL, query);
    if (status != WEFT_OK) return status;
    if (!each) return WF_FAIL_NULL(query->world, __func__, "callback");
    const wf_system_context system = wf_loop_context(query);
    wf_call call = wf_call_direct(query->world, &system, context);
    return loop_over(&call, query, each);
}

weft_status weft_view_each(weft_view *view, weft_query *query, weft_view_fn *each, void *context) {
    if (!view) return WF_FAIL_NULL(NULL, __func__, "view");
    const weft_status status = wf_loop_check(__func__, view, query);
    if (status != WEFT_OK) return status;
    if (!each) return WF_FAIL_NULL(query->world, __func__, "callback");
    wf_call call = wf_call_within(view, context);
    return loop_over(&call, query, each);
}

/* Gathering: copying a query's entities, or their values, into one array. */

/* An array that is being filled. */
typedef struct gather_target {
    /* Copies the chunk's rows to `to`. */
    void (*copy)(const struct gather_target *into, wf_chunk chunk, char *to);
    char *rows;
    size_t row_size;
    size_t capacity;
    size_t offsets[WEFT_MAX_TERMS]; /* In a row, of each binding's value. */
} gather_target;

static size_t gather(weft_query *query, const weft_view *within, const gather_target *into) {
    const wf_system_context system = wf_loop_context(query);
    wf_call call =
        within ? wf_call_within(within, NULL) : wf_call_direct(query->world, &system, NULL);
    if (call.system->direct) wf_query_refresh(query);
    wf_pass_begin(&call, query);
    char *columns[WEFT_MAX_TERMS];
    size_t total = 0;
    wf_walk walk = wf_walk_over(query, 0);
    for (wf_chunk chunk; wf_walk_next(&walk, &chunk);) {
        wf_call_set_chunk(&call, chunk, columns);
        if (!wf_passes_filter(&call)) continue;
        const size_t start = total;
        total += chunk.count;
        if (start >= into->capacity || !into->row_size) continue;
        chunk.count = (uint32_t)wf_min(chunk.count, into->capacity - start);
        into->copy(into, chunk, into->rows + start * into->row_size);
    }
    /* A caller whose array was too short will ask again for the same changes. */
    if (total <= into->capacity) wf_pass_finish(&call, query);
    return total;
}

static weft_status check_gather(const char *function, const weft_query *query,
                                const weft_view *within, const gather_target *into) {
    const weft_status status = wf_read_loop_check(function, within, query);
    if (status != WEFT_OK || into->rows || !into->capacity) return status;
    return WF_FAIL_NULL(query->world, function, "array");
}

static void copy_ids(const gather_target *into, wf_chunk chunk, char *to) {
    memcpy(to, wf_id_at(wf_place_of(chunk.match->archetype, chunk.first)),
           chunk.count * into->row_size);
}

size_t weft_query_entities(weft_query *query, weft_view *within, weft_entity *entities,
                           size_t capacity) {
    void *rows = entities;
    const gather_target into = {copy_ids, rows, sizeof *entities, capacity, {0}};
    return check_gather(__func__, query, within, &into) == WEFT_OK ? gather(query, within, &into)
                                                                   : 0;
}

static void copy_values(const gather_target *into, wf_chunk chunk, char *to) {
    const wf_match *match = chunk.match;
    wf_value_buffer buffer;
    memset(to, 0, chunk.count * into->row_size);
    for (size_t i = 0; i < match->binding_count; i++) {
        const wf_column *column = match->bindings[i].column;
        for (size_t k = 0; column && k < chunk.count; k++) {
            const wf_place place = wf_place_of(match->archetype, chunk.first + k);
            wf_copy(to + k * into->row_size + into->offsets[i],
                    wf_cell_value(place, column, &buffer), column->type->descriptor.type.size);
        }
    }
}

/* Places the values as C does the members of a struct, and returns that struct's size. */
static size_t lay_out(const weft_query *query, size_t *offsets) {
    size_t size = 0;
    size_t align = 1;
    for (size_t i = 0; i < query->binding_count; i++) {
        const weft_type *type = &query->terms[i].type->descriptor.type;
        const size_t own_align = type->size ? wf_align_of(type) : 1;
        offsets[i] = wf_round_up(size, own_align);
        size = offsets[i] + type->size;
        align = wf_max(align, own_align);
    }
    return wf_round_up(size, align);
}

size_t weft_query_values(weft_query *query, weft_view *within, void *rows, size_t row_size,
                         size_t capacity) {
    gather_target into = {copy_values, rows, row_size, capacity, {0}};
    if (check_gather(__func__, query, within, &into) != WEFT_OK) return 0;
    const size_t needed = lay_out(query, into.offsets);
    if (row_size == needed) return gather(query, within, &into);
    wf_report(query->world, WEFT_ERR_INVALID,
              "%s: a row of this query has %zu bytes, not %zu; use a struct with a member for "
              "each column, in term order",
              __func__, needed, row_size);
    return 0;
}
