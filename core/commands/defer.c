/* The deferred changes: each checks its buffer, and records a command. */
#include "core/commands/defer.h"

#include "core/commands/record.h"
#include "core/types/values.h"

weft_status wf_check_buffer_with_care(const weft_commands *commands, const char *call,
                                      const weft_type *type) {
    if (!commands) return WF_FAIL_NULL(NULL, call, "command buffer");
    if (commands->permit == WF_STANDALONE) return wf_enter_game(commands->world, WF_HOOKED, call);
    /* Or from the error handler, whose own errors are not reported. */
    if (commands == &commands->world->commands)
        return WF_FAIL(commands->world, WEFT_ERR_BUSY,
                       "%s: an id provider may only read the world; queue the command from a hook",
                       call);
    if (commands->permit == WF_FORBIDDEN && wf_forbids_game_changes(commands->world))
        return wf_vet_game_change(commands->world, call, NULL);
    if (commands->permit == WF_FORBIDDEN)
        return WF_FAIL(commands->world, WEFT_ERR_ACCESS,
                       "%s: the system queues a command but does not declare it; set .defers",
                       call);
    return wf_refuse_ended(commands->world, call, commands->actor, type);
}

WF_ALWAYS_INLINE weft_status queue_spawn(weft_commands *commands, const char *call,
                                         const weft_value *values, size_t count,
                                         weft_entity *entity) {
    weft_status status = wf_check_buffer(commands, call, values && count ? values[0].type : NULL);
    if (status == WEFT_OK) status = wf_check_values(commands->world, call, values, count);
    if (status != WEFT_OK) return status;
    weft_entity *counter = wf_id_counter(commands);
    weft_entity id;
    status = wf_choose_id(commands->world, call, *counter, &id);
    if (status == WEFT_OK) status = wf_record_command(commands, call, WF_SPAWN, id, values, count);
    if (status != WEFT_OK) return status;
    commands->lane.highest_id = *counter;
    *counter += commands->id_stride;
    *entity = id;
    return WEFT_OK;
}

weft_status wf_defer_spawn(weft_commands *commands, const char *call, const weft_value *values,
                           size_t count, weft_entity *entity) {
    return queue_spawn(commands, call, values, count, entity);
}

weft_entity weft_defer_spawn(weft_commands *commands, const weft_value *values, size_t count) {
    weft_entity entity = WEFT_NO_ENTITY;
    if (queue_spawn(commands, __func__, values, count, &entity) != WEFT_OK)
        wf_values_discard(commands ? commands->world : NULL, values, count);
    return entity;
}

weft_status weft_defer_despawn(weft_commands *commands, weft_entity entity) {
    const weft_status status = wf_check_buffer(commands, __func__, NULL);
    return status == WEFT_OK ? wf_record_command(commands, __func__, WF_DESPAWN, entity, NULL, 0)
                             : status;
}

WF_ALWAYS_INLINE weft_status queue_edit(weft_commands *commands, const char *call, wf_verb verb,
                                        weft_entity entity, weft_value value) {
    const weft_status status = wf_check_buffer(commands, call, value.type);
    return status == WEFT_OK ? wf_record_command(commands, call, verb, entity, &value, 1) : status;
}

weft_status weft_defer_set(weft_commands *commands, weft_entity entity, const weft_type *type,
                           const void *data) {
    const weft_value value = {type, data};
    weft_world *world = commands ? commands->world : NULL;
    weft_status status = wf_check_buffer(commands, __func__, type);
    if (world && world->types.any_owning && wf_value_is_stored(world, entity, value)) return status;
    if (status == WEFT_OK)
        status = wf_record_command(commands, __func__, WF_SET, entity, &value, 1);
    if (status != WEFT_OK) wf_values_discard(world, &value, 1);
    return status;
}

weft_status weft_defer_add(weft_commands *commands, weft_entity entity, const weft_type *type) {
    return queue_edit(commands, __func__, WF_ADD, entity, (weft_value){type, NULL});
}

weft_status weft_defer_remove(weft_commands *commands, weft_entity entity, const weft_type *type) {
    return queue_edit(commands, __func__, WF_REMOVE, entity, (weft_value){type, NULL});
}

weft_commands *weft_world_commands(weft_world *world) {
    return wf_enter(world, WF_SEALED, __func__) == WEFT_OK ? &world->commands : NULL;
}
