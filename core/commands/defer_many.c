/* The deferred forms of the bulk calls. Each is a draft of ordinary commands. */
#include "core/commands/defer.h"
#include "core/commands/draft.h"
#include "core/entity/spawn.h"
#include "core/types/values.h"

/* The values of a row with no more than this many lie on the stack. */
enum { FEW_VALUES = 64 };

static weft_status record_rows(wf_draft *draft, const weft_lot *lot, weft_value *values) {
    const size_t count = lot->array_count;
    for (size_t i = 0; i < count; i++)
        values[i] = (weft_value){lot->arrays[i].type, lot->arrays[i].data};
    for (size_t row = 0; row < lot->rows; row++) {
        const weft_status status = wf_draft_record(draft, WF_SPAWN, WEFT_NO_ENTITY, values, count);
        if (status != WEFT_OK) return status;
        for (size_t i = 0; i < count; i++)
            if (values[i].data)
                values[i].data = (const char *)values[i].data + values[i].type->size;
    }
    return WEFT_OK;
}

static weft_status record_lot(wf_draft *draft, const weft_lot *lot) {
    weft_value few[FEW_VALUES];
    if (lot->array_count <= FEW_VALUES) return record_rows(draft, lot, few);
    const weft_world *world = draft->target->world;
    const size_t size = lot->array_count * sizeof(weft_value);
    weft_value *many = wf_alloc(&world->allocator, size, _Alignof(weft_value));
    if (!many) return WF_FAIL_MEMORY(world, draft->call);
    const weft_status status = record_rows(draft, lot, many);
    wf_free(&world->allocator, many, size);
    return status;
}

static weft_status queue_lots(weft_commands *commands, const char *call, const weft_lot *lots,
                              size_t lot_count, weft_entity *ids) {
    weft_status status = wf_check_buffer(commands, call, NULL);
    size_t rows;
    if (status == WEFT_OK) status = wf_check_lots(commands->world, call, lots, lot_count, &rows);
    if (status != WEFT_OK) return status;
    wf_draft draft = wf_draft_begin(commands, call);
    for (size_t i = 0; i < lot_count && status == WEFT_OK; i++)
        status = record_lot(&draft, &lots[i]);
    if (status == WEFT_OK) status = wf_draft_assign_ids(&draft, ids);
    return wf_draft_end(&draft, status);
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
    wf_draft draft = wf_draft_begin(commands, __func__);
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = wf_draft_record(&draft, WF_DESPAWN, ids[i], NULL, 0);
    return wf_draft_end(&draft, status);
}

static weft_status record_set(wf_draft *draft, weft_entity entity, const weft_value *values,
                              size_t index) {
    const weft_world *world = draft->target->world;
    const wf_key key = wf_key_of(values[index].type);
    for (size_t i = 0; i < index; i++)
        if (wf_key_of(values[i].type) == key)
            return wf_refuse_repeat(world, draft->call, values[i].type);
    if (world->types.any_owning && wf_value_is_stored(world, entity, values[index])) return WEFT_OK;
    return wf_draft_record(draft, WF_SET, entity, &values[index], 1);
}

static weft_status queue_sets(weft_commands *commands, const char *call, weft_entity entity,
                              const weft_value *values, size_t count) {
    weft_status status = wf_check_buffer(commands, call, NULL);
    if (status == WEFT_OK) status = wf_check_values(commands->world, call, values, count);
    if (status != WEFT_OK) return status;
    wf_draft draft = wf_draft_begin(commands, call);
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = record_set(&draft, entity, values, i);
    return wf_draft_end(&draft, status);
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
    wf_draft draft = wf_draft_begin(commands, __func__);
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = wf_draft_record(&draft, WF_REMOVE, entity, &(weft_value){types[i], NULL}, 1);
    return wf_draft_end(&draft, status);
}
