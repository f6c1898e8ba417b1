/* An event for an entity whose spawn is still queued waits for the reader's next turn. */
#include "core/entity/ids.h"
#include "core/events/delivery.h"

weft_entity wf_first_unborn_id(const weft_world *world) {
    bool is_counted = !wf_has_provider(world);
    for (const weft_commands *buffer = &world->commands; buffer; buffer = buffer->next)
        is_counted = is_counted && !buffer->lane.chain.first;
    return is_counted ? world->entities.next_id : WEFT_NO_ENTITY;
}

/* Returns how many events are addressed to the entities that the buffer will spawn. */
static size_t mark_spawns(const wf_inbox *inbox, const weft_commands *buffer) {
    size_t count = 0;
    for (wf_batch *batch = buffer->lane.chain.first; batch; batch = batch->next) {
        if (!batch->spawns) continue;
        WF_EACH_COMMAND(command, batch) {
            if (wf_verb_of(command) != WF_SPAWN || !wf_inbox_may_have(inbox, command->entity))
                continue;
            const wf_inbox_slot *slot = wf_inbox_find(inbox, command->entity);
            if (!slot->count || wf_group_state_of(inbox, slot) != WF_GROUP_UNREAD) continue;
            wf_set_group_state(inbox, slot, WF_GROUP_HELD);
            count += slot->count;
        }
    }
    return count;
}

bool wf_port_hold_for_unborn(const weft_world *world, wf_port *port) {
    const wf_inbox *inbox = &port->inbox;
    const wf_event_span events = inbox->source;
    size_t count = 0;
    for (const weft_commands *buffer = &world->commands; inbox->shard_count && buffer;
         buffer = buffer->next)
        count += mark_spawns(inbox, buffer);
    port->held.count = 0;
    if (!WF_RESERVE(&world->allocator, &port->held, count)) return false;
    for (size_t i = 0; port->held.count < count; i++) {
        if (events.to[i] == WEFT_NO_ENTITY ||
            wf_group_state_of(inbox, wf_inbox_find(inbox, events.to[i])) != WF_GROUP_HELD)
            continue;
        WF_PUT(&port->held,
               i < port->picked.count ? port->picked.items[i] : port->reached - (events.count - i));
    }
    return true;
}
