#include "core/change/entity.h"
#include "core/change/hooks.h"
#include "core/commands/commands.h"
#include "core/exec/access.h"
#include "core/exec/resources.h"
#include "core/storage/hierarchy.h"
#include "core/storage/ids.h"

bool wf_poll_watchers(weft_world *world) {
    const wf_phase phase = wf_seal(world);
    bool polled = true;
    WF_EACH_SUBSCRIBER(module, world, sync) {
        if (polled) polled = module->type->sync(module);
    }
    wf_unseal(world, phase);
    return polled;
}

/* The cell that a command's value would overwrite, if that is transient. */
static wf_cell transient_cell(const weft_world *world, const wf_command *command, size_t index) {
    if (wf_opcode_of(command) != WF_SET) return (wf_cell){0};
    const wf_cell cell =
        wf_cell_of(world, command->entity, wf_layout_of(command)->entries[index].key);
    return cell.column && cell.column->type->own.type.transient ? cell : (wf_cell){0};
}

static void store_if_transient(weft_world *world, const wf_command *command, size_t index) {
    const wf_cell cell = transient_cell(world, command, index);
    if (!cell.column) {
        wf_command_discard(world, command, index, 1);
        return;
    }
    wf_cell_replace(world, wf_place_of(cell.archetype, cell.row), cell.column,
                    wf_value_of(command, index).data);
    wf_note_write(world, cell, world->catalog.stamps.now);
}

/* A hook that attached a transient handle by a command finds the component there after a load,
 * with no value. So such a command counts as a write, and only the others are discarded. */
static void keep_transient_sets(weft_world *world) {
    const wf_chain chain = wf_commands_take(&world->commands);
    for (wf_command_packet *packet = chain.first; packet; packet = packet->next) {
        WF_EACH_COMMAND(command, packet) {
            for (size_t i = 0; i < wf_value_count(command); i++)
                store_if_transient(world, command, i);
        }
    }
    wf_chain_recycle(&world->pages, chain);
}

wf_hook_scope wf_hook_scope_begin(weft_world *world, const char *name, bool presents) {
    /* Those are not the callback's own. */
    if (world->role == WF_DISCARDING && wf_has_commands(world)) wf_discard_commands(world);
    const wf_hook_scope reaction = {name, wf_phase_of(world), world->command_sources.requests};
    wf_restore_phase(world, WF_HOOKED);
    if (presents && world->role == WF_PLAYING) {
        wf_role_begin(world, WF_PRESENTING);
        world->presents_in_game = true;
    }
    world->running_hook = name;
    if (world->observer.begin) world->observer.begin(world->observer.context, name);
    return reaction;
}

void wf_hook_scope_end(weft_world *world, wf_hook_scope reaction) {
    if (world->observer.end) world->observer.end(world->observer.context, reaction.name);
    if (world->presents_in_game) wf_role_end(world, WF_PLAYING);
    world->presents_in_game = false;
    world->running_hook = NULL;
    if (world->role == WF_DISCARDING)
        keep_transient_sets(world);
    else if (world->command_sources.requests != reaction.requests)
        wf_note_command_source(&world->command_sources, reaction.name);
    wf_restore_phase(world, reaction.phase);
}

/* Ending every entity at once. Nothing here needs memory. */

static void end_rows(weft_world *world, wf_archetype *archetype) {
    wf_catalog *catalog = &world->catalog;
    if (catalog->stamps.on)
        wf_stamp_rows(archetype, NULL, 0, archetype->count, catalog->stamps.now);
    /* Marks the end of the ids, which list_despawned reads after the count is gone. */
    if (archetype->count < archetype->capacity)
        *wf_id_at(wf_place_of(archetype, archetype->count)) = WEFT_NO_ENTITY;
    wf_set_row_count(catalog, archetype, 0);
}

static void list_despawned(weft_world *world, const void *context, wf_despawn_fn *notify) {
    wf_archetype *const *archetypes = context;
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        for (size_t row = 0; row < archetypes[i]->capacity; row++) {
            const weft_entity entity = *wf_id_at(wf_place_of(archetypes[i], row));
            if (entity == WEFT_NO_ENTITY) break;
            notify(world, entity);
        }
    }
}

typedef void row_fn(weft_world *world, const wf_archetype *archetype, size_t row);

static void visit_tree(weft_world *world, const wf_parent_node *root, row_fn *visit) {
    for (const wf_parent_node *node = wf_first_leaf(world->hierarchy, root); node;
         node = wf_postorder_next(world->hierarchy, root->entity, node)) {
        const wf_slot *slot = wf_entity_find(&world->entities, node->entity);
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
            const wf_parent_node *node =
                wf_node_of(world->hierarchy, *wf_id_at(wf_place_of(archetype, row)));
            if (!node && needed) visit(world, archetype, row);
            if (node && !node->parent) visit_tree(world, node, visit);
        }
    }
}

static bool has_hooks(const weft_world *world, const wf_archetype *archetype) {
    return wf_any_hook_applies(world, WF_ON_REMOVE, archetype, NULL, NULL);
}

static void notify_hooks(weft_world *world, const wf_archetype *archetype, size_t row) {
    wf_call_hooks_slow(world, WF_ON_REMOVE, archetype, (uint32_t)row, NULL, NULL);
}

static bool owns_values(const weft_world *world, const wf_archetype *archetype) {
    (void)world;
    return wf_archetype_owns_values(archetype);
}

void wf_call_remove_hooks_for_all(weft_world *world) {
    if (world->hooks) visit_rows(world, has_hooks, notify_hooks);
}

void wf_despawn_all(weft_world *world) {
    world->cause = world->destroying ? WEFT_CAUSE_END : WEFT_CAUSE_CLEAR;
    wf_call_remove_hooks_for_all(world);
    world->cause = WEFT_CAUSE_CHANGE;
    wf_discard_commands(world);
    if (world->types.any_owning) visit_rows(world, owns_values, wf_row_destroy);
    wf_archetype *const *archetypes = wf_catalog_in_order(&world->catalog);
    const size_t count = world->catalog.all.count;
    for (size_t i = 0; i < count; i++)
        end_rows(world, archetypes[i]);
    wf_entities_clear(&world->entities);
    if (world->hierarchy) wf_hierarchy_clear(world->hierarchy);
    wf_notify_despawns(world, list_despawned, (const void *)archetypes);
    wf_discard_commands(world);
}
