/* Loops over a query on the calling thread: with a callback, into an array, or by an iterator. */
#include "core/exec/loops.h"

#include "core/commands/commands.h"
#include "core/exec/invoke.h"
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

/* `plain` is a constant, and says that wf_invoke would put nothing around the callback. */
WF_ALWAYS_INLINE void call_chunk(wf_call *call, const weft_view *prototype, weft_view_fn *each,
                                 wf_chunk chunk, char **columns, bool plain) {
    call->view = *prototype;
    call->rows.match = chunk.match;
    call->view.entities = call->rows.ids = wf_match_locate(chunk.match, chunk.first, columns);
    call->rows.first = chunk.first;
    call->view.count = call->rows.count = chunk.count;
    call->view.first = chunk.match->rows_before + chunk.first;
    if (plain)
        each(&call->view);
    else
        wf_invoke(call, each);
}

__attribute__((noinline)) static void call_blocks(wf_call *call, const weft_view *prototype,
                                                  weft_view_fn *each, const wf_match *match,
                                                  char **columns) {
    const uint32_t count = match->archetype->count;
    const uint32_t block = (uint32_t)wf_block_rows(match->archetype, count);
    for (uint32_t row = 0; row < count; row += block)
        call_chunk(call, prototype, each,
                   (wf_chunk){match, row, (uint32_t)wf_min(block, count - row)}, columns, false);
}

static void call_chunks(wf_call *call, const weft_query *query, weft_view_fn *each) {
    char *columns[WEFT_MAX_TERMS];
    weft_view prototype = call->view;
    prototype.total = query->row_count;
    call->rows.query = query;
    call->rows.columns = columns;
    /* If a callback turns stamps on, wf_loop_close stamps all rows. */
    const bool plain = !wf_needs_slow_invoke(call->world);
    wf_arena *arena = &call->thread->arena;
    const size_t scratch_used = arena->used;
    for (size_t i = 0; i < query->active.count; i++) {
        const wf_match *match = query->active.items[i];
        const uint32_t count = match->archetype->count;
        /* A count of 0 wraps, and is large. */
        if (WF_LIKELY(plain && (count - 1) >> match->archetype->granule_shift == 0)) {
            call_chunk(call, &prototype, each, (wf_chunk){match, 0, count}, columns, true);
            arena->used = scratch_used;
        } else if (count) {
            call_blocks(call, &prototype, each, match, columns);
        }
    }
    call->rows.columns = NULL;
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

/*
 * Iterators: loops that their caller drives.
 *
 * One that begins in a loop, a hook or a stage relies on that to keep rows from moving. Any other
 * raises the world's phase itself, and since iterators may end in any order, the world counts them.
 * They open no error scope: if one were never ended, the errors that say so would never be
 * delivered.
 */

/* What a weft_iter holds. */
typedef struct iterator {
    const weft_iter *address;
    weft_query *query; /* NULL unless it is open. */
    bool direct;
    bool has_chunk; /* The view has rows, whose writes are yet to be stamped. */
    wf_binding_set unchanged;
    uint64_t series; /* Of the world's iterators, if it is counted among them; or else 0. */
    wf_walk walk;
    const wf_match *last_match; /* The match of the latest seek. */
    wf_system_context system;
    wf_call call;
    char *columns[WEFT_MAX_TERMS];
} iterator;

_Static_assert(sizeof(iterator) <= sizeof(weft_iter), "a weft_iter must have room for an iterator");
_Static_assert(_Alignof(iterator) <= _Alignof(weft_iter), "and be aligned for one");

static iterator *iterator_of(weft_iter *iter) {
    return (iterator *)(void *)iter;
}

/* Whether the counted iterators set the current phase, and no callback has begun since. */
static bool iterators_set_phase(const weft_world *world) {
    return world->iterators.open && wf_phase_of(world) == WF_ITERATING &&
           world->iterators.scopes == world->errors.scopes;
}

/* Returns the series in which the new iterator is counted, or 0. */
static uint64_t count_iterator(weft_world *world) {
    wf_iterators *iterators = &world->iterators;
    if (wf_phase_of(world) == WF_IDLE) {
        *iterators = (wf_iterators){0, world->errors.scopes, iterators->series + 1};
        wf_raise_phase(world, WF_ITERATING);
    } else if (!iterators_set_phase(world)) {
        return 0;
    }
    iterators->open++;
    return iterators->series;
}

static void uncount_iterator(weft_world *world) {
    if (--world->iterators.open) return;
    wf_restore_phase(world, WF_IDLE);
    if (world->errors.scopes) return;
    wf_dummies_release(wf_caller_thread(world));
    wf_caller_thread(world)->arena.used = 0;
}

void wf_iterators_abandon(weft_world *world) {
    if (!world->iterators.open) return;
    world->iterators.open = 0;
    world->iterators.series++;
    wf_restore_phase(world, WF_IDLE);
    wf_report(world, WEFT_ERR_INVALID, "it returned with an iterator open; call weft_iter_end");
}

weft_status weft_iter_begin(weft_iter *iter, const weft_iter_desc *desc) {
    static const weft_iter_desc defaults;
    if (!desc) desc = &defaults;
    weft_query *query = desc->query;
    if (!iter) return WF_FAIL_NULL(query ? query->world : NULL, __func__, "iterator");
    iterator *self = iterator_of(iter);
    self->address = iter;
    self->query = NULL;
    const weft_status status = wf_loop_check(__func__, desc->within, query);
    if (status != WEFT_OK) return status;

    self->system = wf_loop_context(query);
    self->call = desc->within ? wf_call_within(desc->within, desc->within->context)
                              : wf_call_direct(query->world, &self->system, NULL);
    self->query = query;
    self->direct = self->call.system->direct;
    self->has_chunk = false;
    self->call.unchanged = &self->unchanged;
    self->series = 0;
    self->last_match = NULL;
    if (self->direct) {
        wf_query_refresh(query);
        query->ref_count++;
        self->series = count_iterator(query->world);
    }
    wf_pass_begin(&self->call, query);
    self->walk = wf_walk_over(query, desc->grain);
    return WEFT_OK;
}

static weft_status refuse_moved(const char *function) {
    return WF_FAIL(NULL, WEFT_ERR_INVALID,
                   "%s: the iterator was never begun, or has been moved; use the one that "
                   "weft_iter_begin was given",
                   function);
}

static bool is_abandoned(const iterator *self) {
    const weft_world *world = self->query->world;
    return self->series ? self->series != world->iterators.series : wf_phase_of(world) == WF_IDLE;
}

/* Use after the end, or after a failed begin, is not reported: the world may be gone. */
static weft_status check_open(weft_iter *iter, const char *function) {
    if (!iter) return WF_FAIL_NULL(NULL, function, "iterator");
    const iterator *self = iterator_of(iter);
    if (self->address != iter) return refuse_moved(function);
    if (!self->query) return WEFT_ERR_INVALID;
    if (is_abandoned(self))
        return WF_FAIL(self->query->world, WEFT_ERR_INVALID,
                       "%s: the iterator has outlived the callback that began it; end it there",
                       function);
    return self->direct ? wf_enter(self->query->world, WF_HOOKED, function) : WEFT_OK;
}

static bool keeps_stamps(const iterator *self) {
    return WF_UNLIKELY(self->call.world->catalog.stamps.on);
}

/* Stamps are written after the loop's body, so that it can still call weft_unchanged. */
static void end_chunk(iterator *self) {
    if (self->has_chunk && keeps_stamps(self)) wf_stamp_writes(&self->call, self->unchanged);
    self->has_chunk = false;
}

/* The enclosing callback is checked against its own terms, which may not allow these writes. */
static void allow_writes(const weft_query *query) {
    for (size_t i = 0; i < query->term_count; i++)
        if (query->terms[i].writes)
            wf_checks_allow_write(query->world->checks, query->terms[i].type);
}

/* False if the change filter rejects the chunk's block. */
static bool begin_chunk(iterator *self, wf_chunk chunk) {
    wf_call_set_chunk(&self->call, chunk, self->columns);
    if (WF_UNLIKELY(self->call.world->checks)) allow_writes(self->query);
    self->unchanged = 0;
    self->has_chunk = !keeps_stamps(self) || wf_passes_filter(&self->call);
    return self->has_chunk;
}

weft_view *weft_iter_next(weft_iter *iter) {
    if (check_open(iter, __func__) != WEFT_OK) return NULL;
    iterator *self = iterator_of(iter);
    end_chunk(self);
    for (wf_chunk chunk; wf_walk_next(&self->walk, &chunk); wf_walk_skip_block(&self->walk))
        if (begin_chunk(self, chunk)) return &self->call.view;
    wf_pass_finish(&self->call, self->query);
    return NULL;
}

static const wf_match *find_match(iterator *self, const wf_archetype *archetype) {
    if (self->last_match && self->last_match->archetype == archetype) return self->last_match;
    const wf_match *match = wf_match_of(self->query, archetype);
    if (match) self->last_match = match;
    return match;
}

weft_status weft_iter_seek(weft_iter *iter, weft_entity entity, weft_view **view) {
    if (view) *view = NULL;
    const weft_status status = check_open(iter, __func__);
    if (status != WEFT_OK) return status;
    iterator *self = iterator_of(iter);
    const weft_world *world = self->query->world;
    if (!view) return WF_FAIL_NULL(world, __func__, "place for the view");
    end_chunk(self);
    const wf_slot *slot = wf_entity_find(&world->entities, entity);
    if (!slot) return WEFT_ERR_DEAD_ENTITY;
    const wf_chunk chunk = {find_match(self, wf_archetype_of(world, slot)), slot->row, 1};
    if (!chunk.match || !begin_chunk(self, chunk)) return WEFT_ERR_ABSENT;
    *view = &self->call.view;
    return WEFT_OK;
}

void weft_iter_end(weft_iter *iter) {
    iterator *self = iterator_of(iter);
    if (!self || !self->address) return;
    if (self->address != iter) {
        refuse_moved(__func__);
        return;
    }
    if (!self->query) return;
    weft_world *world = self->query->world;
    if (!is_abandoned(self)) {
        if (self->series && !iterators_set_phase(world)) {
            wf_report(world, WEFT_ERR_BUSY,
                      "%s: the iterator began outside this callback; end it where it began",
                      __func__);
            return;
        }
        end_chunk(self);
        if (self->series) uncount_iterator(world);
    }
    if (self->direct) wf_query_release(self->query);
    self->query = NULL;
    wf_call_end(&self->call, NULL);
}
