/*
 * The order in which hooks and `destroy` callbacks meet the entities that die in a round: that of
 * the rows' changes, except that an entity waits for its children. Hooks see the links from before
 * the round, and despawns follow those after it, so a child by either counts.
 */
#include "core/hierarchy/hierarchy.h"

#define NO_DEATH UINT32_MAX

enum { OLD_LINK, NEW_LINK, LINKS };

static uint32_t death_of(const wf_round *round, weft_entity entity) {
    const size_t position = entity ? wf_idset_find(&round->dying, entity) : WF_NOWHERE;
    return position == WF_NOWHERE ? NO_DEATH : (uint32_t)position;
}

static weft_entity entity_of(const weft_world *world, uint32_t index) {
    const wf_change *change = &world->round.changes.items[index];
    if (change->from == WF_NO_ARCHETYPE) return world->round.spawns.items[index]->entity;
    return *wf_id_at(wf_place_of(wf_archetype_at(world, change->from), change->from_row));
}

static bool list_deaths(weft_world *world) {
    wf_round *round = &world->round;
    const size_t most = round->despawns.count + round->descendants.count;
    wf_idset_clear(&round->dying);
    if (!wf_idset_reserve(&round->dying, &world->allocator, most) ||
        !WF_RESERVE(&world->allocator, &round->deaths, most) ||
        !WF_RESERVE(&world->allocator, &round->death_order, most))
        return false;
    for (size_t i = 0; i < round->despawns.count; i++)
        if (round->despawns.items[i].earlier != WF_DROPPED)
            wf_idset_put(&round->dying, round->despawns.items[i].command->entity);
    for (size_t i = 0; i < round->descendants.count; i++)
        wf_idset_put(&round->dying, round->descendants.items[i]);
    round->deaths.count = round->dying.ids.count;
    for (uint32_t i = 0; i < round->changes.count; i++)
        if (round->changes.items[i].to == WF_NO_ARCHETYPE)
            round->deaths.items[death_of(round, entity_of(world, i))] = (wf_death){.change = i};
    return true;
}

static void find_parents(const weft_world *world) {
    const wf_round *round = &world->round;
    wf_death *deaths = round->deaths.items;
    for (size_t i = 0; i < round->deaths.count; i++)
        deaths[i].parents[OLD_LINK] = deaths[i].parents[NEW_LINK] =
            death_of(round, wf_links_of(world->hierarchy, round->dying.ids.items[i]).parent);
    /* Backwards, since a child's first link has the parent from before the round. */
    for (size_t i = round->links.count; i-- > 0;) {
        const wf_link *link = &round->links.items[i];
        const uint32_t child = death_of(round, link->command->entity);
        if (link->outcome == WF_LINK_MADE && child != NO_DEATH)
            deaths[child].parents[OLD_LINK] = death_of(round, link->former_parent);
    }
}

/* Counts off one of the things that the death waits for, and queues it after the last. */
static void count_off(wf_round *round, uint32_t death) {
    if (death != NO_DEATH && !--round->deaths.items[death].awaited)
        WF_PUT(&round->death_order, death);
}

/* A topological sort of those that have no place yet, by the first `links` of their parents. */
static void sort_deaths(wf_round *round, size_t links) {
    wf_death *deaths = round->deaths.items;
    const uint32_t count = (uint32_t)round->deaths.count;
    for (uint32_t i = 0; i < count; i++)
        deaths[i].awaited = 1;
    for (uint32_t i = 0; i < count; i++)
        for (size_t k = 0; !deaths[i].placed && k < links; k++)
            if (deaths[i].parents[k] != NO_DEATH) deaths[deaths[i].parents[k]].awaited++;
    size_t next = round->death_order.count;
    for (uint32_t i = 0; i < count; i++) {
        if (!deaths[i].placed) count_off(round, i);
        for (; next < round->death_order.count; next++) {
            wf_death *death = &deaths[round->death_order.items[next]];
            death->placed = true;
            for (size_t k = 0; k < links; k++)
                count_off(round, death->parents[k]);
        }
    }
}

bool wf_round_order_deaths(weft_world *world) {
    wf_round *round = &world->round;
    if (!list_deaths(world)) return false;
    find_parents(world);
    sort_deaths(round, LINKS);
    /* The old and the new links form a cycle. The old ones, which hooks see, decide. */
    if (round->death_order.count < round->deaths.count) sort_deaths(round, OLD_LINK + 1);
    for (size_t i = 0; i < round->death_order.count; i++)
        round->death_order.items[i] = round->deaths.items[round->death_order.items[i]].change;
    return true;
}
