/* Accessors: look-ups by entity whose type and access have been checked beforehand. */
#include "core/exec/access.h"

#include <weft/accessor.h>

/* The words of a weft_accessor. */
enum {
    KEY,        /* REFUSED_KEY if the accessor gives dummies. */
    SIZE,       /* Of a value. */
    LAST_PHASE, /* The last in which it may be used. */
    LAST_STAMP, /* Each stage ends by advancing the world's stamp, which so ends a view's accessor.
                 */
    REAL_KEY,
};

/* No type and no unused shortcut has this key. */
#define REFUSED_KEY ((wf_key)0)

enum { LOOKAHEAD = 16 };

static weft_accessor accessor_for(const weft_world *world, const weft_type *type) {
    return (weft_accessor){world,
                           {[KEY] = wf_key_of(type),
                            [SIZE] = type->size,
                            [LAST_PHASE] = WF_REPORTING,
                            [LAST_STAMP] = UINT64_MAX,
                            [REAL_KEY] = wf_key_of(type)}};
}

/* Its error has been reported, so using it reports none. */
static weft_accessor failed(const weft_world *world) {
    return (weft_accessor){world, {[LAST_PHASE] = WF_SHARED, [LAST_STAMP] = UINT64_MAX}};
}

static weft_status check_type(const weft_world *world, const char *function,
                              const weft_type *type) {
    wf_type *known;
    size_t field;
    const weft_status status = wf_type_look_up(world, function, type, &known);
    return status == WEFT_OK
               ? wf_check_request(world, type, wf_whole_request(function, false), &field)
               : status;
}

weft_accessor weft_world_accessor(const weft_world *world, const weft_type *type) {
    return wf_enter(world, WF_REPORTING, __func__) == WEFT_OK &&
                   check_type(world, __func__, type) == WEFT_OK
               ? accessor_for(world, type)
               : failed(world);
}

weft_accessor weft_view_accessor(const weft_view *view, const weft_type *type) {
    const wf_call *call = wf_call_of(view);
    if (!call) {
        (void)WF_FAIL_NULL(NULL, __func__, "view");
        return failed(NULL);
    }
    const weft_world *world = call->world;
    const bool allowed = wf_may_read_others(call, __func__, type);
    if (wf_key_of(type) == WF_INVALID_KEY || call->system->ended ||
        (allowed ? check_type(world, __func__, type) != WEFT_OK : type->split))
        return failed(world);
    weft_accessor accessor = accessor_for(world, type);
    if (!allowed) accessor.words_[KEY] = REFUSED_KEY;
    if (wf_phase_of(world) == WF_SHARED) {
        accessor.words_[LAST_PHASE] = WF_SHARED;
        accessor.words_[LAST_STAMP] = world->catalog.stamps.now;
    }
    return accessor;
}

WF_ALWAYS_INLINE bool is_usable(const weft_accessor *accessor) {
    return accessor && accessor->world_ &&
           wf_phase_of(accessor->world_) <= accessor->words_[LAST_PHASE] &&
           accessor->world_->catalog.stamps.now <= accessor->words_[LAST_STAMP];
}

static weft_status refuse(const weft_accessor *accessor, const char *function) {
    if (!accessor) return WF_FAIL_NULL(NULL, function, "accessor");
    const weft_world *world = accessor->world_;
    if (!world || accessor->words_[LAST_PHASE] == WF_REPORTING)
        return wf_enter(world, WF_REPORTING, function);
    return WF_FAIL(
        world, WEFT_ERR_ACCESS,
        "%s: a view's accessor is used after the callback returned; make one in each call",
        function);
}

static const void *search(const weft_accessor *accessor, weft_entity entity) {
    const weft_world *world = accessor->world_;
    if (!accessor->words_[REAL_KEY]) return NULL;
    const wf_cell cell = wf_cell_of(world, entity, accessor->words_[REAL_KEY]);
    if (!cell.column) return NULL;
    if (accessor->words_[KEY] != REFUSED_KEY)
        return wf_value_at(wf_place_of(cell.archetype, cell.row), cell.column);
    wf_error_log *log = wf_log_of_this_thread(world);
    if (!log && wf_phase_of(world) == WF_SHARED) return NULL;
    return wf_dummy_for(log ? wf_thread_of_log(log) : wf_caller_thread(world),
                        &cell.column->type->descriptor.type, 1);
}

__attribute__((noinline)) static const void *get_slow(const weft_accessor *accessor,
                                                      weft_entity entity) {
    if (!is_usable(accessor)) {
        refuse(accessor, "weft_accessor_get");
        return NULL;
    }
    if (wf_phase_of(accessor->world_) != WF_SHARED) wf_note_user_pointer(accessor->world_);
    return search(accessor, entity);
}

/* A view's pointers end with its callback, but others must keep the storage from being packed. */
WF_ALWAYS_INLINE bool is_noted(const weft_accessor *accessor) {
    return accessor->words_[LAST_PHASE] == WF_SHARED ||
           atomic_load_explicit(&accessor->world_->catalog.has_user_pointers, memory_order_relaxed);
}

const void *weft_accessor_get(const weft_accessor *accessor, weft_entity entity) {
    void *value;
    if (WF_LIKELY(is_usable(accessor) && is_noted(accessor) &&
                  wf_component_fast(accessor->world_, entity, accessor->words_[KEY],
                                    (size_t)accessor->words_[SIZE], &value)))
        return value;
    return get_slow(accessor, entity);
}

static weft_status check_arrays(const weft_accessor *accessor, const char *function,
                                const weft_entity *entities, size_t count, const void **values) {
    if (!is_usable(accessor)) return refuse(accessor, function);
    if (!values && count) return WF_FAIL_NULL(accessor->world_, function, "array of values");
    return wf_check_ids(accessor->world_, function, entities, count);
}

weft_status weft_accessor_get_many(const weft_accessor *accessor, const weft_entity *entities,
                                   size_t count, const void **values) {
    const weft_status status = check_arrays(accessor, __func__, entities, count, values);
    if (status != WEFT_OK) {
        for (size_t i = 0; values && count <= WEFT_MAX_ENTITIES && i < count; i++)
            values[i] = NULL;
        return status;
    }
    const weft_world *world = accessor->world_;
    if (wf_phase_of(world) != WF_SHARED) wf_note_user_pointer(world);
    /* Copies, which the stores to `values` cannot change. */
    const wf_slot_table table = world->entities.table;
    const wf_shortcuts *shortcuts = world->catalog.directory.shortcuts.items;
    const wf_key key = accessor->words_[KEY];
    const size_t size = (size_t)accessor->words_[SIZE];
    for (size_t i = 0; i < count; i++) {
        if (i + LOOKAHEAD < count)
            __builtin_prefetch(&table.slots[entities[i + LOOKAHEAD] & table.mask]);
        void *value;
        if (WF_LIKELY(wf_shortcut_value(table, shortcuts, entities[i], key, size, &value))) {
            __builtin_prefetch(value);
            values[i] = value;
        } else {
            values[i] = search(accessor, entities[i]);
        }
    }
    return WEFT_OK;
}
