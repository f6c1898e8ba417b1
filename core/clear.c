/* Emptying a world, or some parts of it. Nothing here needs memory. */
#include "core/clear.h"
#include "core/entity/ids.h"
#include "core/hierarchy/hierarchy.h"
#include "core/resources/resources.h"
#include "core/watch/hooks.h"

static void clear_attachment(wf_attachment *attachment, unsigned what) {
    if (attachment->clear) attachment->clear(attachment, what);
}

static void end_rows(weft_world *world, wf_archetype *archetype) {
    wf_catalog *catalog = &world->catalog;
    const uint32_t owning_rows = wf_archetype_owns_values(archetype) ? archetype->count : 0;
    for (uint32_t row = 0; row < owning_rows; row++)
        wf_row_destroy(world, archetype, row);
    if (catalog->stamps.on)
        wf_stamp_rows(archetype, NULL, 0, archetype->count, catalog->stamps.now);
    archetype->next_filler = archetype->count; /* Its ids are still needed. */
    wf_set_row_count(catalog, archetype, 0);
}

static void tell_of_each_death(weft_world *world, wf_archetype *const *archetypes,
                               wf_teller *tell) {
    for (size_t i = 0; i < world->catalog.all.count; i++)
        for (uint32_t row = 0; row < archetypes[i]->next_filler; row++)
            tell(world, *wf_id_at(wf_place_of(archetypes[i], row)));
}

void wf_tell_hooks_of_end(weft_world *world) {
    if (!world->hooks) return;
    wf_archetype *const *archetypes = wf_catalog_in_order(&world->catalog);
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        if (!wf_hooks_mind(world, WF_LEAVING, archetypes[i], NULL)) continue;
        for (uint32_t row = 0; row < archetypes[i]->count; row++)
            wf_hooks_tell_all(world, WF_LEAVING, archetypes[i], row, NULL);
    }
}

void wf_end_entities(weft_world *world) {
    wf_tell_hooks_of_end(world);
    wf_discard_commands(world);
    wf_archetype *const *archetypes = wf_catalog_in_order(&world->catalog);
    const size_t count = world->catalog.all.count;
    for (size_t i = 0; i < count; i++)
        end_rows(world, archetypes[i]);
    wf_entities_clear(&world->entities);
    if (world->hierarchy) wf_hierarchy_clear(world->hierarchy);
    if (world->listeners) tell_of_each_death(world, archetypes, wf_tell_listeners);
    if (world->provider.remove) tell_of_each_death(world, archetypes, wf_tell_provider);
    wf_discard_commands(world);
}

static void clear_parts(weft_world *world, unsigned what) {
    const unsigned entities = what & (WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING);
    if (what & WEFT_CLEAR_SYSTEMS)
        wf_visit_attachments(world, clear_attachment, WEFT_CLEAR_SYSTEMS);
    if (entities) {
        wf_end_entities(world);
        wf_visit_attachments(world, clear_attachment, entities);
        wf_discard_commands(world);
    }
    if (what & WEFT_CLEAR_RESOURCES) {
        wf_resources_release(world);
        wf_visit_attachments(world, clear_attachment, WEFT_CLEAR_RESOURCES);
        if (entities) wf_discard_commands(world);
    }
    if (what & WEFT_CLEAR_NUMBERING) {
        world->entities.next_id = WF_FIRST_ID;
        wf_provider_reset(world);
    }
}

weft_status weft_world_clear(weft_world *world, unsigned what) {
    const weft_status status = wf_enter(world, WF_IDLE, __func__);
    if (status != WEFT_OK) return status;
    if (!what || (what & ~(unsigned)(WEFT_CLEAR_ALL | WEFT_CLEAR_NUMBERING)))
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: it is not told what to clear; combine some of the WEFT_CLEAR_ flags",
                       __func__);
    if ((what & WEFT_CLEAR_NUMBERING) && !(what & WEFT_CLEAR_ENTITIES))
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the numbering cannot restart while entities remain; add "
                       "WEFT_CLEAR_ENTITIES",
                       __func__);
    const wf_scope scope = wf_scope_open(world);
    clear_parts(world, what);
    world->version++;
    wf_scope_close(world, scope);
    return WEFT_OK;
}

uint64_t weft_world_clear_count(const weft_world *world) {
    return wf_enter(world, WF_REPORTING, __func__) == WEFT_OK ? world->version : 0;
}
