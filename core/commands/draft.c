#include "core/commands/draft.h"

#include "core/commands/defer.h"
#include "core/commands/record.h"

wf_draft wf_draft_begin(weft_commands *target, const char *call) {
    return (wf_draft){
        .target = target,
        .commands = {.world = target->world, .pen = target->pen, .actor = target->actor},
        .call = call};
}

weft_status wf_draft_record(wf_draft *draft, wf_verb verb, weft_entity entity,
                            const weft_value *values, size_t count) {
    return wf_record_command(&draft->commands, draft->call, verb, entity, values, count);
}

weft_status wf_draft_assign_ids(wf_draft *draft, weft_entity *ids) {
    weft_commands *target = draft->target;
    weft_entity *counter = wf_id_counter(target);
    weft_entity counted = *counter;
    for (wf_batch *batch = draft->commands.lane.chain.first; batch; batch = batch->next) {
        WF_EACH_COMMAND(command, batch) {
            const weft_status status =
                wf_choose_id(target->world, draft->call, counted, &command->entity);
            if (status != WEFT_OK) return status;
            if (ids) *ids++ = command->entity;
            counted += target->id_stride;
        }
    }
    if (counted != *counter) target->lane.highest_id = counted - target->id_stride;
    *counter = counted;
    return WEFT_OK;
}

/* A page that cannot go back yet stays in the buffer, under an empty batch: any during a stage, and
 * the last, where the pen may have written since. A lane's are settled when its stage ends. */
static void abandon(const wf_draft *draft) {
    weft_commands *target = draft->target;
    for (wf_batch *batch = draft->commands.lane.chain.first, *next; batch; batch = next) {
        next = batch->next;
        wf_page *page = batch->page;
        *batch = (wf_batch){
            .end = (wf_command *)(void *)(batch + 1), .page = page, .actor = target->actor};
        if (!page) continue;
        if (next && target->permit != WF_LANE)
            wf_page_give_back(&target->world->pages, page);
        else
            wf_chain_append(&target->lane.chain, (wf_chain){batch, batch});
    }
    if (target->permit != WF_LANE) wf_commands_settle(target);
}

weft_status wf_draft_end(wf_draft *draft, weft_status status) {
    if (status == WEFT_OK)
        wf_chain_append(&draft->target->lane.chain, draft->commands.lane.chain);
    else
        abandon(draft);
    return status;
}
