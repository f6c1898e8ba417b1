/*
 * Iterators: loops that their caller drives.
 *
 * One that begins in a loop, a hook or a stage relies on that to keep rows from moving. Any other
 * raises the world's phase itself, and since iterators may end in any order, the world counts them.
 * They open no error scope: if one were never ended, the errors that say so would never be
 * delivered.
 */
#include "core/exec/invoke.h"
#include "core/exec/loops.h"
#include "core/storage/rows.h"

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
