/* The one place where values are given their default, copied and destroyed. */
#include "core/types/values.h"
#include "core/entity/locate.h"
#include "core/world.h"

enum { MOST_NESTED_DISCARDS = 256 };

static void call_sealed(weft_world *world, const weft_type *type,
                        void (*callback)(void *value, void *context), void *value) {
    if (!callback || !type->size) return;
    /* A stage keeps callbacks out already, and its threads must not write to the world. */
    if (!world || wf_phase_of(world) == WF_SHARED) {
        callback(value, type->context);
        return;
    }
    const wf_phase phase = wf_raise_phase(world, WF_SEALED);
    const wf_command *queued = wf_queue_end(&world->commands);
    callback(value, type->context);
    /* The descriptor itself may lie in a page that is about to be reused. */
    const wf_type *known = wf_queue_end(&world->commands) == queued
                               ? NULL
                               : wf_type_by_key(&world->types, wf_key_of(type));
    if (known && known->registered) wf_suspect(&world->suspects, wf_type_name(known));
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

/* A callback may make a call that fails, and so discards a value, whose callback does the same.
 * Those past the limit are abandoned, since to destroy them would only breed others. */
static void discard(weft_world *world, const weft_type *type, void *value) {
    if (!world) {
        wf_value_destroy(NULL, type, value);
        return;
    }
    if (!type->destroy) return;
    wf_seat *seat = wf_seat_of_this_thread(world);
    unsigned seatless = 0;
    unsigned *nested = seat ? &seat->nested_discards : &seatless;
    if (*nested == MOST_NESTED_DISCARDS) return;
    const bool outermost = (*nested)++ == 0;
    wf_value_destroy(world, type, value);
    if (outermost) *nested = 0;
}

bool wf_value_is_stored(const weft_world *world, weft_entity entity, weft_value value) {
    if (!world || !value.data) return false;
    const wf_type *known = wf_type_by_key(&world->types, wf_key_of(value.type));
    if (!known || !known->own.type.destroy) return false;
    if (entity == WEFT_NO_ENTITY) return value.data == known->resource;
    return wf_phase_of(world) != WF_SEALED &&
           value.data == wf_component_of(world, entity, known->own.key);
}

const weft_type *wf_ruling_descriptor(const weft_world *world, const weft_type *type) {
    const wf_type *known = world ? wf_type_by_key(&world->types, wf_key_of(type)) : NULL;
    return known && known->registered ? &known->own.type : type;
}

bool wf_is_owning(const weft_world *world, const weft_type *type) {
    return type && wf_ruling_descriptor(world, type)->destroy;
}

/* A count past the limit is a slip, not the length of the array. */
static bool is_array(const weft_value *values, size_t count) {
    return values && count <= WEFT_MAX_TYPES;
}

void wf_values_discard(weft_world *world, const weft_value *values, size_t count) {
    if (!is_array(values, count)) return;
    for (size_t i = 0; i < count; i++) {
        const weft_type *type = values[i].type;
        if (!type || !values[i].data) continue;
        /* The call consumed the value, so it is the library's to change. */
        discard(world, wf_ruling_descriptor(world, type), (void *)values[i].data);
    }
}

void wf_values_discard_unless_stored(weft_world *world, weft_entity entity,
                                     const weft_value *values, size_t count) {
    for (size_t i = 0; is_array(values, count) && i < count; i++)
        if (!wf_value_is_stored(world, entity, values[i])) wf_values_discard(world, &values[i], 1);
}

void wf_value_replace(weft_world *world, const wf_type *type, void *value, const void *data) {
    const size_t size = type->own.type.size;
    if (data == value || !size) return;
    const bool owning = type->own.type.destroy;
    if (owning) memcpy(type->spare, value, size);
    if (data)
        memmove(value, data, size);
    else
        wf_value_init(world, &type->own.type, memset(value, 0, size));
    if (owning) wf_value_destroy(world, &type->own.type, type->spare);
}
