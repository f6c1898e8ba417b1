/* The deferred changes: each checks its buffer, and records a command. */
#include "core/record.h"

WF_COLD static weft_status refuse_buffer(const weft_commands *commands, const char *call,
                                         const weft_type *type) {
    if (!commands) return WF_FAIL_NULL(NULL, call, "command buffer");
    if (commands == &commands->world->commands) return WEFT_ERR_BUSY; /* From the error handler. */
    if (commands->permit == WF_FORBIDDEN)
        return WF_FAIL(commands->world, WEFT_ERR_ACCESS,
                       "%s: the system queues a command but does not declare it; set .defers",
                       call);
    return wf_refuse_ended(commands->world, call, commands->actor, type);
}

WF_ALWAYS_INLINE weft_status check_buffer(const weft_commands *commands, const char *call,
                                          const weft_type *type) {
    if (WF_LIKELY(commands && commands->permit == WF_LANE)) return WEFT_OK;
    if (commands && commands->permit == WF_OWN_BUFFER)
        return wf_enter(commands->world, WF_SEALED, call);
    return refuse_buffer(commands, call, type);
}

static weft_status queue_spawn(weft_commands *commands, const char *call, const weft_value *values,
                               size_t count, weft_entity *entity) {
    weft_status status = check_buffer(commands, call, values && count ? values[0].type : NULL);
    if (status == WEFT_OK) status = wf_check_values(commands->world, call, values, count);
    if (status != WEFT_OK) return status;
    weft_entity *next_id =
        commands->permit == WF_LANE ? &commands->next_id : &commands->world->entities.next_id;
    status = wf_check_entity_id(commands->world, call, *next_id);
    if (status == WEFT_OK)
        status = wf_record_command(commands, call, WF_SPAWN, *next_id, values, count);
    if (status != WEFT_OK) return status;
    *entity = commands->lane.highest_id = *next_id;
    *next_id += commands->id_stride;
    return WEFT_OK;
}

weft_entity weft_defer_spawn(weft_commands *commands, const weft_value *values, size_t count) {
    weft_entity entity = WEFT_NO_ENTITY;
    if (queue_spawn(commands, __func__, values, count, &entity) != WEFT_OK)
        wf_values_discard(commands ? commands->world : NULL, values, count);
    return entity;
}

weft_status weft_defer_despawn(weft_commands *commands, weft_entity entity) {
    const weft_status status = check_buffer(commands, __func__, NULL);
    return status == WEFT_OK ? wf_record_command(commands, __func__, WF_DESPAWN, entity, NULL, 0)
                             : status;
}

WF_ALWAYS_INLINE weft_status queue_edit(weft_commands *commands, const char *call, wf_verb verb,
                                        weft_entity entity, weft_value value) {
    const weft_status status = check_buffer(commands, call, value.type);
    return status == WEFT_OK ? wf_record_command(commands, call, verb, entity, &value, 1) : status;
}

weft_status weft_defer_set(weft_commands *commands, weft_entity entity, const weft_type *type,
                           const void *data) {
    const weft_value value = {type, data};
    weft_world *world = commands ? commands->world : NULL;
    weft_status status = check_buffer(commands, __func__, type);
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
