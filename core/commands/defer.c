/* The public weft_defer functions. Each checks its buffer, and records a command, or for the bulk
 * forms a transaction of ordinary commands. */
#include "core/commands/record.h"
#include "core/storage/rows.h"
#include "core/types/values.h"

WF_ALWAYS_INLINE weft_status queue_spawn(weft_commands *commands, const char *function,
                                         const weft_value *values, size_t count,
                                         weft_entity *entity) {
    weft_status status =
        wf_check_buffer(commands, function, values && count ? values[0].type : NULL);
    if (status == WEFT_OK) status = wf_check_values(commands->world, function, values, count);
    if (status != WEFT_OK) return status;
    weft_entity *counter = wf_id_counter(commands);
    weft_entity id;
    status = wf_choose_id(commands->world, function, *counter, &id);
    if (status == WEFT_OK)
        status = wf_record_command(commands, function, WF_SPAWN, id, values, count);
    if (status != WEFT_OK) return status;
    commands->lane.highest_id = *counter;
    *counter += commands->id_stride;
    *entity = id;
    return WEFT_OK;
}

weft_status wf_defer_spawn(weft_commands *commands, const char *function, const weft_value *values,
                           size_t count, weft_entity *entity) {
    return queue_spawn(commands, function, values, count, entity);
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

WF_ALWAYS_INLINE weft_status queue_edit(weft_commands *commands, const char *function,
                                        wf_opcode opcode, weft_entity entity, weft_value value) {
    const weft_status status = wf_check_buffer(commands, function, value.type);
    return status == WEFT_OK ? wf_record_command(commands, function, opcode, entity, &value, 1)
                             : status;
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

/* The values of a row with no more than this many lie on the stack. */
enum { FEW_VALUES = 64 };

static weft_status record_rows(wf_transaction *transaction, const weft_lot *lot,
                               weft_value *values) {
    const size_t count = lot->array_count;
    for (size_t i = 0; i < count; i++)
        values[i] = (weft_value){lot->arrays[i].type, lot->arrays[i].data};
    for (size_t row = 0; row < lot->rows; row++) {
        const weft_status status =
            wf_transaction_record(transaction, WF_SPAWN, WEFT_NO_ENTITY, values, count);
        if (status != WEFT_OK) return status;
        for (size_t i = 0; i < count; i++)
            if (values[i].data)
                values[i].data = (const char *)values[i].data + values[i].type->size;
    }
    return WEFT_OK;
}

static weft_status record_lot(wf_transaction *transaction, const weft_lot *lot) {
    weft_value few[FEW_VALUES];
    if (lot->array_count <= FEW_VALUES) return record_rows(transaction, lot, few);
    const weft_world *world = transaction->target->world;
    const size_t size = lot->array_count * sizeof(weft_value);
    weft_value *many = wf_alloc(&world->allocator, size, _Alignof(weft_value));
    if (!many) return WF_FAIL_MEMORY(world, transaction->function);
    const weft_status status = record_rows(transaction, lot, many);
    wf_free(&world->allocator, many, size);
    return status;
}

static weft_status queue_lots(weft_commands *commands, const char *function, const weft_lot *lots,
                              size_t lot_count, weft_entity *ids) {
    weft_status status = wf_check_buffer(commands, function, NULL);
    size_t rows;
    if (status == WEFT_OK)
        status = wf_check_lots(commands->world, function, lots, lot_count, &rows);
    if (status != WEFT_OK) return status;
    wf_transaction transaction = wf_transaction_begin(commands, function);
    for (size_t i = 0; i < lot_count && status == WEFT_OK; i++)
        status = record_lot(&transaction, &lots[i]);
    if (status == WEFT_OK) status = wf_transaction_assign_ids(&transaction, ids);
    return wf_transaction_end(&transaction, status);
}

weft_status weft_defer_spawn_many(weft_commands *commands, weft_entity *ids, const weft_lot *lots,
                                  size_t lot_count) {
    const weft_status status = queue_lots(commands, __func__, lots, lot_count, ids);
    if (status != WEFT_OK) wf_lots_discard(commands ? commands->world : NULL, lots, lot_count);
    return status;
}

weft_status weft_defer_despawn_many(weft_commands *commands, const weft_entity *ids, size_t count) {
    weft_status status = wf_check_buffer(commands, __func__, NULL);
    if (status == WEFT_OK) status = wf_check_ids(commands->world, __func__, ids, count);
    if (status != WEFT_OK) return status;
    wf_transaction transaction = wf_transaction_begin(commands, __func__);
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = wf_transaction_record(&transaction, WF_DESPAWN, ids[i], NULL, 0);
    return wf_transaction_end(&transaction, status);
}

static weft_status record_set(wf_transaction *transaction, weft_entity entity,
                              const weft_value *values, size_t index) {
    const weft_world *world = transaction->target->world;
    const wf_key key = wf_key_of(values[index].type);
    for (size_t i = 0; i < index; i++)
        if (wf_key_of(values[i].type) == key)
            return wf_refuse_duplicate_type(world, transaction->function, values[i].type);
    if (world->types.any_owning && wf_value_is_stored(world, entity, values[index])) return WEFT_OK;
    return wf_transaction_record(transaction, WF_SET, entity, &values[index], 1);
}

static weft_status queue_sets(weft_commands *commands, const char *function, weft_entity entity,
                              const weft_value *values, size_t count) {
    weft_status status = wf_check_buffer(commands, function, NULL);
    if (status == WEFT_OK) status = wf_check_values(commands->world, function, values, count);
    if (status != WEFT_OK) return status;
    wf_transaction transaction = wf_transaction_begin(commands, function);
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = record_set(&transaction, entity, values, i);
    return wf_transaction_end(&transaction, status);
}

weft_status weft_defer_set_many(weft_commands *commands, weft_entity entity,
                                const weft_value *values, size_t count) {
    const weft_status status = queue_sets(commands, __func__, entity, values, count);
    if (status != WEFT_OK)
        wf_values_discard_unless_stored(commands ? commands->world : NULL, entity, values, count);
    return status;
}

weft_status weft_defer_remove_many(weft_commands *commands, weft_entity entity,
                                   const weft_type *const *types, size_t count) {
    weft_status status = wf_check_buffer(commands, __func__, NULL);
    if (status == WEFT_OK)
        status = wf_check_type_list(commands->world, __func__, "types", types, count);
    if (status != WEFT_OK) return status;
    wf_transaction transaction = wf_transaction_begin(commands, __func__);
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = wf_transaction_record(&transaction, WF_REMOVE, entity,
                                       &(weft_value){types[i], NULL}, 1);
    return wf_transaction_end(&transaction, status);
}
