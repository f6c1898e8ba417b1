#include "core/cells.h"
#include "core/fields.h"
#include "core/hierarchy.h"
#include "core/mailbox.h"
#include "core/mix.h"

static uint64_t hash_archetype(const wf_archetype *archetype) {
    wf_whole room;
    uint64_t hash = wf_mix(0, archetype->count);
    for (size_t row = 0; row < archetype->count; row++)
        hash = wf_mix(hash, *wf_id_at(wf_place_of(archetype, row)));
    for (const wf_column *column = archetype->columns; column->key; column++) {
        const weft_type *type = &column->type->own.type;
        hash = wf_mix_text(hash, type->name);
        for (size_t row = 0; type->size && row < archetype->count; row++)
            hash = wf_hash_value(hash, type,
                                 wf_cell_value(wf_place_of(archetype, row), column, &room));
    }
    return hash;
}

static uint64_t hash_resource(const wf_type *resource) {
    const weft_type *type = &resource->own.type;
    return wf_hash_value(wf_mix_text(0, type->name), type, resource->resource);
}

uint64_t weft_world_hash(const weft_world *world) {
    if (wf_enter(world, WF_REPORTING, __func__) != WEFT_OK) return 0;
    weft_world *sealed = (weft_world *)world; /* Against the `hash` callbacks, and only for now. */
    const wf_phase phase = wf_raise_phase(sealed, WF_SEALED);
    /* Each part's hash covers its names, and those alone give the parts their order. So the parts
     * can be summed, and the order in which they were made leaves no trace. */
    uint64_t archetypes = 0;
    for (size_t i = 0; i < world->catalog.all.count; i++)
        if (world->catalog.all.items[i]->count)
            archetypes += hash_archetype(world->catalog.all.items[i]);
    uint64_t resources = wf_events_hash(world);
    for (size_t i = 0; i < world->resources.count; i++)
        resources += hash_resource(world->resources.items[i]);
    wf_restore_phase(sealed, phase);
    const uint64_t entities = archetypes + wf_hierarchy_hash(world->hierarchy);
    const uint64_t hash = wf_mix(wf_mix(wf_mix(0, world->entities.next_id), entities), resources);
    return hash ? hash : 1;
}
