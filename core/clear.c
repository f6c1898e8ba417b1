/* Emptying a world, or some parts of it. Nothing here needs memory. */
#include "core/clear.h"
#include "core/entity/ids.h"
#include "core/entity/locate.h"
#include "core/hierarchy/hierarchy.h"
#include "core/resources/resources.h"
#include "core/watch/hooks.h"

static void clear_attachment(wf_attachment *attachment, unsigned what) {
    if (attachment->clear) attachment->clear(attachment, what);
}

static void end_rows(weft_world *world, wf_archetype *archetype) {
    wf_catalog *catalog = &world->catalog;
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

typedef void row_fn(weft_world *world, const wf_archetype *archetype, size_t row);

static void visit_tree(weft_world *world, const wf_kin *root, row_fn *visit) {
    for (const wf_kin *kin = wf_first_leaf(world->hierarchy, root); kin;
         kin = wf_walk_out(world->hierarchy, root->entity, kin)) {
        const wf_slot *slot = wf_entity_find(&world->entities, kin->entity);
        visit(world, wf_archetype_of(world, slot), slot->row);
    }
}

/* In the order of a query's rows, but each tree whole at its root's turn, and children first.
 * `needs_visit` only saves time: `visit` must do nothing in an archetype that it rejects. */
static void visit_rows(weft_world *world,
                       bool (*needs_visit)(const weft_world *world, const wf_archetype *archetype),
                       row_fn *visit) {
    const bool linked = world->hierarchy && world->hierarchy->nodes.count;
    wf_archetype *const *archetypes = wf_catalog_in_order(&world->catalog);
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        const wf_archetype *archetype = archetypes[i];
        const bool needed = needs_visit(world, archetype);
        for (size_t row = 0; (needed || linked) && row < archetype->count; row++) {
            const wf_kin *kin = wf_kin_of(world->hierarchy, *wf_id_at(wf_place_of(archetype, row)));
            if (!kin && needed) visit(world, archetype, row);
            if (kin && !kin->parent) visit_tree(world, kin, visit);
        }
    }
}

static bool has_hooks(const weft_world *world, const wf_archetype *archetype) {
    return wf_hooks_mind(world, WF_LEAVING, archetype, NULL);
}

static void tell_hooks(weft_world *world, const wf_archetype *archetype, size_t row) {
    wf_hooks_tell_all(world, WF_LEAVING, archetype, (uint32_t)row, NULL);
}

static bool owns_values(const weft_world *world, const wf_archetype *archetype) {
    (void)world;
    return wf_archetype_owns_values(archetype);
}

void wf_tell_hooks_of_end(weft_world *world) {
    if (world->hooks) visit_rows(world, has_hooks, tell_hooks);
}

void wf_end_entities(weft_world *world) {
    world->cause = world->ending ? WEFT_CAUSE_END : WEFT_CAUSE_CLEAR;
    wf_tell_hooks_of_end(world);
    world->cause = WEFT_CAUSE_CHANGE;
    wf_discard_commands(world);
    if (world->types.any_owning) visit_rows(world, owns_values, wf_row_destroy);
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
    const weft_status status = wf_enter_game(world, WF_IDLE, __func__);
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
