#include "core/commands/commands.h"

#include "core/types/values.h"
#include "core/world.h"

wf_chain wf_commands_take(weft_commands *commands) {
    const wf_chain chain = commands->lane.chain;
    commands->lane.chain = (wf_chain){0};
    commands->pen->latest = NULL;
    return chain;
}

void wf_chain_recycle(wf_pages *pages, wf_chain chain) {
    for (const wf_batch *batch = chain.first; batch; batch = batch->next)
        if (batch->page) wf_page_give_back(pages, batch->page);
}

void wf_commands_settle(weft_commands *commands) {
    for (const wf_batch *batch = commands->lane.chain.first; batch; batch = batch->next)
        if (wf_batch_count(batch)) return;
    wf_chain_recycle(&commands->world->pages, wf_commands_take(commands));
}

void wf_commands_disown(weft_commands *own, const wf_actor *actor) {
    for (wf_batch *batch = own->lane.chain.first; batch; batch = batch->next)
        if (batch->actor == actor) batch->actor = NULL;
}

void wf_command_discard(weft_world *world, const wf_command *command, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        const weft_value value = wf_value_of(command, i);
        wf_values_discard(world, &value, 1);
    }
}

void wf_commands_clear(weft_commands *commands) {
    weft_world *world = commands->world;
    const wf_chain chain = wf_commands_take(commands);
    for (wf_batch *batch = chain.first; batch; batch = batch->next)
        WF_EACH_COMMAND(command, batch)
    wf_command_discard(world, command, 0, wf_value_count(command));
    wf_chain_recycle(&world->pages, chain);
}

/* Destroy callbacks may queue owning values, whose own callbacks may queue more. Those of the last
 * round are abandoned, since to destroy them would only breed others. */
void wf_discard_commands(weft_world *world) {
    for (unsigned round = 0; round < WEFT_MAX_ROUNDS; round++)
        wf_commands_clear(&world->commands);
    wf_chain_recycle(&world->pages, wf_commands_take(&world->commands));
}
