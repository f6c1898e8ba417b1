/* Accessors: look-ups by entity whose type and access have been checked beforehand. */
#include "core/exec/access.h"

#include <weft/accessor.h>

/* An accessor is usable while the counter at its `guard_` is no higher than its LIMIT. That is the
 * world's phase, or for a view in a stage the number of stages that have ended. */
enum {
    LIMIT,
    KEY,  /* REFUSED_KEY if the accessor gives dummies. */
    SIZE, /* Of a value. */
    REAL_KEY,
};

_Static_assert(sizeof(_Atomic wf_phase) == sizeof(atomic_uint), "a phase can be a guard");

/* No type and no unused shortcut has this key. */
#define REFUSED_KEY ((wf_key)0)

enum { BATCH_SIZE = 256 };

static weft_accessor accessor_for(const weft_world *world, const weft_type *type) {
    const wf_key key = wf_key_of(type);
    return (weft_accessor){
        world,
        (const void *)&world->phase,
        {[LIMIT] = WF_REPORTING, [KEY] = key, [SIZE] = type->size, [REAL_KEY] = key}};
}

/* It is never usable. Its error has been reported, so using it reports none. */
static weft_accessor failed(const weft_world *world) {
    return (weft_accessor){.world_ = world};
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
        accessor.guard_ = (const void *)&world->run.stages_ended;
        accessor.words_[LIMIT] =
            atomic_load_explicit(&world->run.stages_ended, memory_order_relaxed);
    }
    return accessor;
}

/* Relaxed: it is atomic only so that a call from another thread can be refused. */
WF_ALWAYS_INLINE bool is_usable(const weft_accessor *accessor) {
    return accessor && accessor->guard_ &&
           atomic_load_explicit((const atomic_uint *)accessor->guard_, memory_order_relaxed) <=
               accessor->words_[LIMIT];
}

static weft_status refuse(const weft_accessor *accessor, const char *function) {
    if (!accessor) return WF_FAIL_NULL(NULL, function, "accessor");
    const weft_world *world = accessor->world_;
    if (world && !accessor->guard_) return WEFT_ERR_INVALID;
    if (!world)
        return WF_FAIL(NULL, WEFT_ERR_INVALID,
                       "%s: the accessor has no world; make it with WEFT_ACCESSOR or "
                       "WEFT_VIEW_ACCESSOR",
                       function);
    if (accessor->guard_ != (const void *)&world->phase)
        return WF_FAIL(
            world, WEFT_ERR_ACCESS,
            "%s: a view's accessor is used after the callback returned; make one in each call",
            function);
    if (wf_phase_of(world) != WF_SHARED) return wf_enter(world, WF_REPORTING, function);
    return WF_FAIL(world, WEFT_ERR_BUSY,
                   "%s: a world's accessor is used while systems run; in a system, make one with "
                   "WEFT_VIEW_ACCESSOR",
                   function);
}

static const void *search(const weft_accessor *accessor, weft_entity entity) {
    const weft_world *world = accessor->world_;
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
    if (is_usable(accessor)) return search(accessor, entity);
    refuse(accessor, "weft_accessor_get");
    return NULL;
}

const void *weft_accessor_get(const weft_accessor *accessor, weft_entity entity) {
    void *value;
    if (WF_LIKELY(is_usable(accessor)) &&
        WF_LIKELY(wf_component_fast(accessor->world_, entity, accessor->words_[KEY],
                                    (size_t)accessor->words_[SIZE], &value)))
        return value;
    return get_slow(accessor, entity);
}

/* Each loop only starts cache misses that the next one needs, so that many are under way at once.
 */
static void get_batch(const weft_accessor *accessor, const weft_entity *entities, size_t count,
                      const void **values) {
    /* Copies, which the stores to `values` cannot change. */
    const wf_slot_table table = accessor->world_->entities.table;
    const wf_shortcuts *shortcuts = accessor->world_->catalog.directory.shortcuts.items;
    const wf_key key = accessor->words_[KEY];
    const size_t size = (size_t)accessor->words_[SIZE];
    uint16_t displaced[BATCH_SIZE];
    size_t displaced_count = 0;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&table.slots[entities[i] & table.mask]);
    for (size_t i = 0; i < count; i++) {
        const wf_slot *slot = &table.slots[entities[i] & table.mask];
        void *value;
        if (WF_LIKELY(slot->id == entities[i]) &&
            WF_LIKELY(wf_shortcut_value(shortcuts, slot, key, size, &value))) {
            values[i] = value;
            __builtin_prefetch(value);
        } else {
            displaced[displaced_count++] = (uint16_t)i;
            __builtin_prefetch(&table.slots[wf_overflow_index(table.mask, entities[i])]);
        }
    }
    for (size_t k = 0; k < displaced_count; k++) {
        const size_t i = displaced[k];
        void *value;
        values[i] = wf_component_fast(accessor->world_, entities[i], key, size, &value)
                        ? value
                        : search(accessor, entities[i]);
        __builtin_prefetch(values[i]);
    }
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
    for (size_t first = 0; first < count; first += BATCH_SIZE)
        get_batch(accessor, entities + first, wf_min(count - first, BATCH_SIZE), values + first);
    return WEFT_OK;
}
