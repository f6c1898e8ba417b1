#include "core/world.h"

#include <weft/resource.h>

static size_t storage_size(const wf_type *type) {
    /* Whole cache lines, since systems write different resources at once. */
    return wf_round_up(wf_max(type->own.type.size, 1), WF_CACHE_LINE);
}

static weft_status set_resource(weft_world *world, const char *call, weft_value value) {
    wf_type *type = NULL;
    const weft_status status = wf_type_admit(world, call, value.type, &type);
    if (status != WEFT_OK) return status;
    if (world->checks) wf_checks_excuse(world->checks, type);
    if (type->resource) {
        wf_value_replace(world, type, type->resource, value.data);
        return WEFT_OK;
    }
    if (WF_RESERVE(&world->allocator, &world->resources, world->resources.count + 1))
        type->resource = wf_alloc(&world->allocator, storage_size(type),
                                  wf_max(type->own.type.align, WF_CACHE_LINE));
    if (!type->resource) return WF_FAIL_MEMORY(world, call);
    wf_store(type->resource, value.data, type->own.type.size);
    WF_PUT(&world->resources, type);
    return WEFT_OK;
}

weft_status weft_resource_set(weft_world *world, const weft_type *type, const void *data) {
    const weft_value value = {type, data};
    weft_status status = wf_enter(world, WF_ITERATING, __func__);
    if (status == WEFT_OK) {
        const wf_baseline baseline = wf_baseline_of(world);
        status = wf_retract_on_failure(world, baseline, set_resource(world, __func__, value));
    }
    if (status != WEFT_OK && !wf_value_is_stored(world, WEFT_NO_ENTITY, value))
        wf_values_discard(world, &value, 1);
    return status;
}

void *weft_resource_get(weft_world *world, const weft_type *type) {
    wf_type *known;
    if (wf_enter(world, WF_SEALED, __func__) != WEFT_OK ||
        wf_type_look_up(world, __func__, type, &known) != WEFT_OK || !known)
        return NULL;
    if (world->checks) wf_checks_excuse(world->checks, known);
    return known->resource;
}

void wf_resources_release(weft_world *world) {
    while (world->resources.count) {
        wf_type *type = world->resources.items[--world->resources.count];
        void *value = type->resource;
        type->resource = NULL;
        wf_value_destroy(world, &type->own.type, value);
        wf_free(&world->allocator, value, storage_size(type));
    }
    WF_RELEASE(&world->allocator, &world->resources);
}
