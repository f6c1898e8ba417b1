/* Parents and children. Despawns, and so subtrees, come from the other families. */
#include "family.h"

void visit_links(struct visit *visit, const weft_view *view, weft_entity entity) {
    const struct backend *api = visit->play->api;
    const weft_entity kin[] = {api->view_parent(view, entity), api->view_first_child(view, entity),
                               api->view_next_sibling(view, entity)};
    for (size_t i = 0; i < COUNT_OF(kin); i++)
        rng_mix(&visit->rng, kin[i]);
    /* So that commands often name relatives, and close cycles. */
    const weft_entity relative = RNG_PICK(&visit->rng, kin);
    if (relative != WEFT_NO_ENTITY) visit->recent = relative;
}

weft_status visit_queue_link(struct visit *visit, weft_commands *commands, weft_entity entity) {
    const struct backend *api = visit->play->api;
    if (rng_one_in(&visit->rng, 6)) return api->defer_set_parent(commands, entity, WEFT_NO_ENTITY);
    const weft_entity other = visit_entity(visit);
    return rng_one_in(&visit->rng, 2) ? api->defer_set_parent(commands, entity, other)
                                      : api->defer_set_parent(commands, other, entity);
}

/* Neighbours often share a parent, so that a wave has runs of several rows. */
void play_adopt(struct play *play, weft_entity child, weft_entity *parent) {
    if (rng_one_in(&play->rng, 12))
        *parent = rng_one_in(&play->rng, 2) ? WEFT_NO_ENTITY : play_entity(play);
    if (child != WEFT_NO_ENTITY && *parent != WEFT_NO_ENTITY)
        play_note(play, "status of adopting entity", child,
                  play->api->set_parent(play->world, child, *parent));
}

static uint64_t set_parent(struct play *play) {
    const weft_entity child = play_entity(play);
    const weft_entity parent = rng_one_in(&play->rng, 5) ? WEFT_NO_ENTITY : play_entity(play);
    return play->api->set_parent(play->world, child, parent);
}

/* Under its own parent, which changes nothing, or any ancestor; or the reverse, a cycle. */
static uint64_t link_with_ancestor(struct play *play) {
    const weft_entity entity = play_entity(play);
    weft_entity ancestor = play->api->parent(play->world, entity);
    while (ancestor != WEFT_NO_ENTITY && rng_one_in(&play->rng, 3))
        ancestor = play->api->parent(play->world, ancestor);
    if (ancestor == WEFT_NO_ENTITY || rng_one_in(&play->rng, 2))
        return play->api->set_parent(play->world, entity, ancestor);
    return play->api->set_parent(play->world, ancestor, entity);
}

static uint64_t despawn_parent(struct play *play) {
    const weft_entity parent = play->api->parent(play->world, play_entity(play));
    if (parent == WEFT_NO_ENTITY) return 0;
    return rng_one_in(&play->rng, 2)
               ? play->api->despawn(play->world, parent)
               : play->api->defer_despawn(play->api->world_commands(play->world), parent);
}

/* Under a parent that may be dead, and perhaps with a child of its own. */
static uint64_t spawn_child(struct play *play) {
    const struct backend *api = play->api;
    weft_commands *commands = api->world_commands(play->world);
    const weft_entity child = api->defer_spawn(commands, NULL, 0);
    const weft_entity parent = play_entity(play);
    if (rng_one_in(&play->rng, 3)) api->despawn(play->world, parent);
    api->defer_set_parent(commands, child, parent);
    if (rng_one_in(&play->rng, 2)) api->defer_set_parent(commands, play_entity(play), child);
    if (rng_one_in(&play->rng, 4)) api->defer_set_parent(commands, child, play_entity(play));
    return child;
}

/* A child leaves its parent in the flush in which both die. It may become that one's parent. */
static uint64_t relink_and_despawn(struct play *play) {
    const struct backend *api = play->api;
    weft_commands *commands = api->world_commands(play->world);
    const weft_entity child = play_entity(play);
    const weft_entity parent = api->parent(play->world, child);
    if (parent == WEFT_NO_ENTITY) return 0;
    const weft_entity doomed[] = {parent, child, play_entity(play)};
    api->defer_set_parent(commands, child, doomed[2]);
    if (rng_one_in(&play->rng, 3)) api->defer_set_parent(commands, parent, child);
    for (size_t i = 0; i < COUNT_OF(doomed); i++)
        api->defer_despawn(commands, RNG_PICK(&play->rng, doomed));
    return parent;
}

void play_inspect_links(struct play *play, weft_entity entity) {
    const struct backend *api = play->api;
    play_note(play, "parent of entity", entity, api->parent(play->world, entity));
    play_note(play, "first child of entity", entity, api->first_child(play->world, entity));
    play_note(play, "next sibling of entity", entity, api->next_sibling(play->world, entity));
}

static const struct operation operations[] = {
    OPERATION(30, set_parent), OPERATION(10, link_with_ancestor), OPERATION(6, despawn_parent),
    OPERATION(6, spawn_child), OPERATION(6, relink_and_despawn),
};

const struct family family_hierarchy = {OPERATIONS(operations), .feature = FEATURE_HIERARCHY};
