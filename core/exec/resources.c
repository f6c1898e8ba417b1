#include "core/exec/resources.h"

#include "core/exec/checks.h"
#include "core/query/effects.h"
#include "core/query/resources.h"
#include "core/storage/rows.h"
#include "core/types/values.h"

#include <weft/resource.h>

/* Whoever has the world may change the resource, and so those of its other keys too. */
static void excuse(weft_world *world, const wf_type *type) {
    if (!world->checks || !type->resource) return;
    const wf_type *object = wf_resource_object(type);
    for (size_t i = 0; i < world->resources.count; i++)
        if (wf_resource_object(world->resources.items[i]) == object)
            wf_checks_allow_write(world->checks, world->resources.items[i]);
}

/* Those in the making are listed after the ones that their `init` asks for. */
static bool reserve_place(weft_world *world) {
    return WF_RESERVE(&world->allocator, &world->resources,
                      world->resources.count + world->resource_init_depth +
                          world->resources_reserved + 1);
}

/* Returns where the value is. It is off the list already. */
static void *detach(wf_type *type) {
    void *value = type->resource;
    type->resource = NULL;
    type->alias_of = NULL;
    type->borrowed = false;
    return value;
}

/* Ends the world's own value, unless there is an `out` to move it to. */
static void give_up(weft_world *world, wf_type *type, void *out) {
    const bool owned = !type->borrowed;
    void *value = detach(type);
    if (out) memmove(out, value, type->own.type.size);
    if (owned && !out) wf_value_destroy(world, &type->own.type, value);
    if (owned) wf_resource_free(&world->allocator, type, value);
}

/* Keys that were provided with a part of the world's own value go with it. */
static void withdraw(weft_world *world, wf_type *type, void *out) {
    excuse(world, type);
    const bool aliased = wf_is_aliased(world, type, type->resource);
    size_t kept = 0;
    for (size_t i = 0; i < world->resources.count; i++) {
        wf_type *other = world->resources.items[i];
        if (other == type) continue;
        if (!type->borrowed && wf_overlaps(type, type->resource, other))
            detach(other);
        else
            world->resources.items[kept++] = other;
    }
    world->resources.count = kept;
    if (aliased) wf_aliases_regroup(world);
    give_up(world, type, out);
}

void wf_resource_remove(weft_world *world, wf_type *type) {
    withdraw(world, type, NULL);
}

static void begin_making(weft_world *world, wf_type *type) {
    type->initializing = true;
    world->resource_init_depth++;
}

static void end_making(weft_world *world, wf_type *type) {
    world->resource_init_depth--;
    type->initializing = false;
}

/* For a resource that is absent or borrowed. */
static weft_status make(weft_world *world, const char *function, wf_type *type, const void *data) {
    void *storage = reserve_place(world) ? wf_resource_alloc(&world->allocator, type) : NULL;
    if (!storage) return WF_FAIL_MEMORY(world, function);
    wf_store(storage, data, type->own.type.size);
    if (type->resource) withdraw(world, type, NULL);
    begin_making(world, type);
    if (!data) wf_value_init(world, &type->own.type, storage);
    end_making(world, type);
    type->resource = storage;
    WF_PUT(&world->resources, type);
    return WEFT_OK;
}

static weft_status set_resource(weft_world *world, const char *function, weft_value value) {
    wf_type *type = NULL;
    weft_status status = wf_type_register(world, function, value.type, &type);
    if (status == WEFT_OK)
        status = wf_check_game_write(world, function, type, type->own.type.transient);
    if (status != WEFT_OK || (value.data && value.data == type->resource)) return status;
    if (!type->resource || type->borrowed) return make(world, function, type, value.data);
    excuse(world, type);
    begin_making(world, type);
    wf_value_replace(world, type, type->resource, value.data);
    end_making(world, type);
    return WEFT_OK;
}

weft_status weft_resource_set(weft_world *world, const weft_type *type, const void *data) {
    const weft_value value = {type, data};
    weft_status status = wf_enter(world, WF_ITERATING, __func__);
    if (status == WEFT_OK) {
        const wf_savepoint savepoint = wf_savepoint_of(world);
        status = wf_roll_back_on_failure(world, savepoint, set_resource(world, __func__, value));
    }
    if (status != WEFT_OK) wf_values_discard_unless_stored(world, WEFT_NO_ENTITY, &value, 1);
    return status;
}

static weft_status make_lazily(weft_world *world, const char *function, wf_type *type) {
    if (world->role == WF_PLAYING || type->own.type.transient)
        return make(world, function, type, NULL);
    begin_making(world, type);
    const bool made = wf_placeholder_make(world, type);
    end_making(world, type);
    return made ? WEFT_OK : WF_FAIL_MEMORY(world, function);
}

static weft_status check_demand(const weft_world *world, const char *function,
                                const weft_type *type, const wf_type *known) {
    if (known && known->initializing)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the lazy resource \"%s\" is asked for while its own .init runs; break "
                       "the cycle",
                       function, type->name);
    /* Other callbacks run in the midst of calls that may yet take back the types that they met. */
    const wf_phase phase = wf_phase_of(world);
    if (phase < WF_REPORTING || (phase == WF_SEALED && world->resource_init_depth)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_BUSY,
                   "%s: the lazy resource \"%s\" cannot be made from this callback; ask for it "
                   "beforehand",
                   function, type->name);
}

weft_status wf_resource_get_or_make(weft_world *world, const char *function, const weft_type *type,
                                    wf_type **found) {
    weft_status status = wf_type_look_up(world, function, type, found);
    const wf_type *known = *found;
    if (known) excuse(world, known);
    if (status != WEFT_OK || (known && known->resource) ||
        !wf_effective_descriptor(world, type)->lazy)
        return status;
    status = check_demand(world, function, type, known);
    if (status != WEFT_OK) return status;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    status = wf_type_register(world, function, type, found);
    if (status == WEFT_OK) status = make_lazily(world, function, *found);
    if (status != WEFT_OK) *found = NULL;
    return wf_roll_back_on_failure(world, savepoint, status);
}

weft_status wf_resources_prepare(weft_world *world, const char *function, wf_terms terms) {
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < terms.count && status == WEFT_OK; i++) {
        wf_type *type = terms.items[i].type;
        if (wf_term_names_resource(&terms.items[i]) && !type->resource)
            status = wf_resource_get_or_make(world, function, &type->own.type, &type);
    }
    return status;
}

void *weft_resource_get(weft_world *world, const weft_type *type) {
    wf_type *known;
    if (wf_enter(world, WF_SEALED, __func__) != WEFT_OK ||
        wf_resource_get_or_make(world, __func__, type, &known) != WEFT_OK || !known)
        return NULL;
    if (WF_UNLIKELY(world->role == WF_PRESENTING) && known->resource &&
        !wf_protect_resource(world, known))
        (void)WF_FAIL_MEMORY(world, __func__);
    return known->resource;
}

weft_status weft_resource_take(weft_world *world, const weft_type *type, void *out) {
    wf_type *known = NULL;
    weft_status status = wf_enter(world, WF_IDLE, __func__);
    if (status == WEFT_OK) status = wf_type_look_up(world, __func__, type, &known);
    if (status != WEFT_OK) return status;
    if (!known || !known->resource) return WEFT_ERR_ABSENT;
    if (!known->borrowed) status = wf_check_game_write(world, __func__, known, true);
    if (status == WEFT_OK) withdraw(world, known, out);
    return status;
}

static weft_status check_object(const weft_world *world, const char *function, const wf_type *type,
                                const void *object) {
    const char *name = wf_type_name(type);
    if ((uintptr_t)object % type->own.type.align)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the object is not aligned to %zu bytes, as \"%s\" asks; pass one of "
                       "that type",
                       function, type->own.type.align, name);
    if (type->resource && !type->borrowed && wf_overlaps(type, object, type))
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the object lies in the value of \"%s\" that it would replace; provide "
                       "it under another key",
                       function, name);
    return WEFT_OK;
}

static weft_status provide(weft_world *world, const char *function, const weft_type *key,
                           void *object) {
    wf_type *type = NULL;
    weft_status status = wf_type_register(world, function, key, &type);
    if (status != WEFT_OK || type->resource == object) return status;
    status = check_object(world, function, type, object);
    if (status == WEFT_OK && type->resource && !type->borrowed)
        status = wf_check_game_write(world, function, type, true);
    if (status != WEFT_OK) return status;
    if (!reserve_place(world)) return WF_FAIL_MEMORY(world, function);
    if (type->resource) withdraw(world, type, NULL);
    type->resource = object;
    type->borrowed = true;
    WF_PUT(&world->resources, type);
    if (wf_is_aliased(world, type, object)) wf_aliases_regroup(world);
    return WEFT_OK;
}

weft_status weft_resource_provide(weft_world *world, const weft_type *type, void *object) {
    const weft_status status = wf_enter(world, WF_IDLE, __func__);
    if (status != WEFT_OK) return status;
    if (!object) return WF_FAIL_NULL(world, __func__, "object");
    const wf_savepoint savepoint = wf_savepoint_of(world);
    return wf_roll_back_on_failure(world, savepoint, provide(world, __func__, type, object));
}

void wf_resources_end_start_up(weft_world *world) {
    for (size_t i = 0; !world->started && i < world->resources.count; i++)
        world->resources.items[i]->set_at_start_up = true;
    world->started = true;
}

void wf_resources_roll_back(weft_world *world, size_t count) {
    while (world->resources.count > count) {
        wf_type *type = world->resources.items[--world->resources.count];
        if (world->checks) wf_checks_allow_write(world->checks, type);
        if (type->borrowed) world->aliasing++;
        give_up(world, type, NULL);
    }
}

void wf_resources_release(weft_world *world) {
    wf_placeholders_release(world);
    wf_resources_roll_back(world, 0);
    WF_RELEASE(&world->allocator, &world->resources);
}
