/* The one place where values are initialized, copied and destroyed. */
#include "core/types/values.h"

#include <string.h>

enum { MAX_NESTED_DISCARDS = 256 };

static void call_sealed(weft_world *world, const weft_type *type,
                        void (*callback)(void *value, void *context), void *value) {
    if (!callback || !type->size) return;
    /* A stage already restricts what a callback can do, and its threads must not write to the
     * world. */
    if (!world || wf_phase_of(world) == WF_SHARED) {
        callback(value, type->context);
        return;
    }
    const wf_phase phase = wf_raise_phase(world, WF_SEALED);
    const uint64_t recorded = world->commands.recorded;
    callback(value, type->context);
    /* If the callback queued commands, notes their source by the world's copy of the name: the
     * descriptor itself may lie in a command page that is about to be reused. */
    const wf_type *known = world->commands.recorded == recorded
                               ? NULL
                               : wf_type_by_key(&world->types, wf_key_of(type));
    if (known && known->registered)
        wf_note_command_source(&world->command_sources, wf_type_name(known));
    wf_restore_phase(world, phase);
}

void wf_value_init(weft_world *world, const weft_type *type, void *zeroed) {
    call_sealed(world, type, type->init, zeroed);
}

void wf_value_destroy(weft_world *world, const weft_type *type, void *value) {
    call_sealed(world, type, type->destroy, value);
}

void wf_values_destroy(weft_world *world, const weft_type *type, void *values, size_t count) {
    for (size_t i = 0; type->destroy && type->size && i < count; i++)
        wf_value_destroy(world, type, (char *)values + i * type->size);
}

bool wf_value_copy(const weft_world *world, const weft_type *type, void *to, const void *from) {
    if (!wf_copies_deeply(type)) {
        wf_copy(to, from, type->size);
        return true;
    }
    const wf_phase phase = wf_seal(world);
    const bool copied = type->copy(memset(to, 0, type->size), from, type->context);
    wf_unseal(world, phase);
    return copied;
}

/* A `destroy` may call a function that fails, and so discards a value, whose `destroy` does the
 * same. Values past the limit are leaked, since destroying them would only create more. */
static void discard(weft_world *world, const weft_type *type, void *value) {
    if (!world) {
        wf_value_destroy(NULL, type, value);
        return;
    }
    if (!type->destroy) return;
    wf_error_log *log = wf_current_log(world);
    unsigned unlogged = 0;
    unsigned *nested = log ? &log->discard_depth : &unlogged;
    if (*nested == MAX_NESTED_DISCARDS) return;
    const bool outermost = (*nested)++ == 0;
    wf_value_destroy(world, type, value);
    if (outermost) *nested = 0;
}

const weft_type *wf_effective_descriptor(const weft_world *world, const weft_type *type) {
    const wf_type *known = world ? wf_type_by_key(&world->types, wf_key_of(type)) : NULL;
    return known && known->registered ? &known->descriptor.type : type;
}

bool wf_is_owning(const weft_world *world, const weft_type *type) {
    return type && wf_effective_descriptor(world, type)->destroy;
}

void wf_values_discard(weft_world *world, const weft_value *values, size_t count) {
    if (!wf_is_value_array(values, count)) return;
    for (size_t i = 0; i < count; i++) {
        const weft_type *type = values[i].type;
        if (!type || !values[i].data) continue;
        /* The function consumed the value, so the library may change it. */
        discard(world, wf_effective_descriptor(world, type), (void *)values[i].data);
    }
}

void wf_value_replace(weft_world *world, const wf_type *type, void *value, const void *data) {
    const size_t size = type->descriptor.type.size;
    if (data == value || !size) return;
    const bool owning = type->descriptor.type.destroy;
    WF_ASSERT(!owning || type->spare);
    if (owning) memcpy(type->spare, value, size);
    if (data)
        memmove(value, data, size);
    else
        wf_value_init(world, &type->descriptor.type, memset(value, 0, size));
    if (owning) wf_value_destroy(world, &type->descriptor.type, type->spare);
}

weft_status wf_refuse_duplicate_type(const weft_world *world, const char *function,
                                     const weft_type *type) {
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the type \"%s\" is given twice; an entity has one value of each type",
                   function, type->name);
}

static bool is_within_limits(const weft_lot *lot) {
    return lot->rows <= WEFT_MAX_ENTITIES && lot->array_count <= WEFT_MAX_TYPES;
}

weft_status wf_check_lots(const weft_world *world, const char *function, const weft_lot *lots,
                          size_t lot_count, size_t *rows) {
    if (!lots && lot_count) return WF_FAIL_NULL(world, function, "array of lots");
    *rows = 0;
    bool within_limits = lot_count <= WEFT_MAX_ENTITIES;
    for (size_t i = 0; within_limits && i < lot_count; i++) {
        if (!lots[i].arrays && lots[i].array_count)
            return WF_FAIL_NULL(world, function, ".arrays of a lot");
        *rows += lots[i].rows;
        within_limits = is_within_limits(&lots[i]) && *rows <= WEFT_MAX_ENTITIES;
    }
    if (within_limits) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_LIMIT,
                   "%s: the lots pass the limit of %u entities or %d types; correct the counts",
                   function, WEFT_MAX_ENTITIES, WEFT_MAX_TYPES);
}

void wf_lots_discard(weft_world *world, const weft_lot *lots, size_t lot_count) {
    /* A count past a limit is a mistake, and cannot be trusted as the length of an array. */
    for (size_t i = 0; lots && lot_count <= WEFT_MAX_ENTITIES && i < lot_count; i++) {
        for (size_t k = 0; lots[i].arrays && is_within_limits(&lots[i]) && k < lots[i].array_count;
             k++) {
            const weft_array array = lots[i].arrays[k];
            if (!array.data || !wf_is_owning(world, array.type)) continue;
            for (size_t row = 0; row < lots[i].rows; row++)
                wf_values_discard(world, &(weft_value){array.type, wf_array_value(array, row)}, 1);
        }
    }
}
