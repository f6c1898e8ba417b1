/* Recording commands. */
#include "core/commands/record.h"

#include "core/storage/rows.h"
#include "core/types/values.h"

#include <string.h>

/* The slow path of recording, for a command that needs a new layout, packet or page, or is invalid;
 * links; and transactions. */

weft_status wf_check_buffer_slow(const weft_commands *commands, const char *function,
                                 const weft_type *type) {
    if (!commands) return WF_FAIL_NULL(NULL, function, "command buffer");
    if (commands->mode == WF_STANDALONE) return wf_enter_game(commands->world, WF_HOOKED, function);
    /* The caller may also be the error handler, whose own errors are not reported. */
    if (commands == &commands->world->commands)
        return WF_FAIL(commands->world, WEFT_ERR_BUSY,
                       "%s: an id provider may only read the world; queue the command from a hook",
                       function);
    if (commands->mode == WF_FORBIDDEN && wf_forbids_game_changes(commands->world))
        return wf_check_game_change_slow(commands->world, function, NULL);
    if (commands->mode == WF_FORBIDDEN)
        return WF_FAIL(commands->world, WEFT_ERR_ACCESS,
                       "%s: the system queues a command but does not declare it; set .defers",
                       function);
    return wf_refuse_stale_view(commands->world, function, commands->system, type);
}

/* Layouts are aligned so that an opcode fits in the low bits of the offset to one. */
enum { LAYOUT_ALIGN = 1 << WF_OPCODE_BITS };

/* Begins a packet with room for `size` bytes, in the writer's page if they fit there. */
static bool begin_packet(weft_commands *commands, size_t size) {
    weft_world *world = commands->world;
    wf_command_writer *writer = commands->writer;
    const size_t needed = sizeof(wf_command_packet) + size;
    wf_command_packet *packet =
        writer->latest ? (wf_command_packet *)(void *)writer->latest->end : NULL;
    wf_page *page = NULL;
    if (!packet || wf_writer_space(writer) < needed) {
        page = wf_page_take(&world->pages, &world->allocator, needed);
        if (!page) return false;
        packet = (wf_command_packet *)(void *)(page + 1);
        /* A large page holds one command, so that the number of them is the same on any threads. */
        writer->limit = page->size_class ? (char *)packet + needed : (char *)page + page->size;
    }
    *packet = (wf_command_packet){
        .end = (wf_command *)(void *)(packet + 1), .page = page, .system = commands->system};
    wf_chain_append(&commands->lane.chain, (wf_chain){packet, packet});
    writer->latest = packet;
    /* A lane must not reuse another's copy of a descriptor, as that would depend on timing. */
    memset(writer->layouts, 0, sizeof writer->layouts);
    return true;
}

static weft_status check_repeat(const weft_world *world, const char *function,
                                const weft_value *values, size_t index) {
    const weft_type *type = values[index].type;
    for (size_t i = 0; i < index; i++)
        if (strcmp(values[i].type->name, type->name) == 0)
            return wf_refuse_duplicate_type(world, function, type);
    return WEFT_OK;
}

static size_t layout_size(size_t count) {
    return sizeof(wf_command_layout) + count * sizeof(wf_layout_entry);
}

static size_t copy_size(const weft_type *type) {
    return sizeof(wf_descriptor) + wf_descriptor_extra_size(type);
}

/* Checks the values, and sets `*size` to the most that their command takes with a new layout. */
static weft_status measure(const weft_world *world, const char *function, const weft_value *values,
                           size_t count, size_t *size) {
    uint64_t total = sizeof(wf_command) + layout_size(count) + LAYOUT_ALIGN;
    uint64_t data = 0;
    for (size_t i = 0; i < count; i++) {
        const weft_type *type = values[i].type;
        wf_type *known;
        weft_status status = wf_type_look_up(world, function, type, &known);
        if (status == WEFT_OK) status = check_repeat(world, function, values, i);
        if (status != WEFT_OK) return status;
        if (!known || !known->registered) total += copy_size(type) + LAYOUT_ALIGN;
        if (!values[i].data) continue;
        data += type->size;
        /* Padding before the value, and perhaps for the data as a whole. */
        total += type->size + 2 * wf_align_of(type);
    }
    if (data > WEFT_MAX_SPAWN_SIZE)
        return WF_FAIL(world, WEFT_ERR_LIMIT,
                       "%s: the values pass the limit of %u bytes in one command; set some of them "
                       "in further commands",
                       function, WEFT_MAX_SPAWN_SIZE);
    *size = (size_t)(total < UINT32_MAX ? total : UINT32_MAX);
    return WEFT_OK;
}

static void *take_space(wf_command_writer *writer, size_t size) {
    writer->limit -= size;
    writer->limit -= (uintptr_t)writer->limit % LAYOUT_ALIGN;
    WF_ASSERT(writer->limit >= (char *)writer->latest->end);
    return writer->limit;
}

/* The user's descriptor may be gone by the flush, and a worker cannot register it. */
static const weft_type *stable_descriptor(const weft_world *world, wf_command_writer *writer,
                                          const weft_type *type) {
    const wf_type *known = wf_type_by_key(&world->types, wf_key_of(type));
    if (known && known->registered) return &known->descriptor.type;
    writer->latest->has_new_types = true;
    wf_descriptor *copy = take_space(writer, copy_size(type));
    wf_descriptor_copy(copy, copy + 1, type);
    return &copy->type;
}

static wf_command_layout *write_layout(const weft_world *world, wf_command_writer *writer,
                                       const weft_value *values, size_t count) {
    wf_command_layout *layout = take_space(writer, layout_size(count));
    *layout = (wf_command_layout){.count = (uint32_t)count, .data_align = 1};
    for (size_t i = 0; i < count; i++) {
        const weft_type *type = stable_descriptor(world, writer, values[i].type);
        const size_t offset = wf_round_up(layout->data_size, type->align);
        layout->entries[i] =
            (wf_layout_entry){wf_key_of(type), type, (uint32_t)offset, values[i].data};
        writer->latest->has_defaults |= !values[i].data && (type->size || type->init);
        if (!values[i].data) continue;
        layout->data_size = (uint32_t)(offset + type->size);
        layout->data_align = (uint32_t)wf_max(layout->data_align, type->align);
    }
    return layout;
}

static bool layout_fits(const wf_command_layout *layout, const weft_value *values, size_t count) {
    if (!layout || layout->count != count) return false;
    for (size_t i = 0; i < count; i++)
        if (layout->entries[i].key != wf_key_of(values[i].type) ||
            layout->entries[i].given == !values[i].data)
            return false;
    return true;
}

weft_status wf_record_slow(weft_commands *commands, const char *function, wf_opcode opcode,
                           weft_entity entity, const weft_value *values, size_t count) {
    const weft_world *world = commands->world;
    wf_command_writer *writer = commands->writer;
    const bool open = wf_open_packet(commands);
    wf_command_layout **cached = wf_layout_cache_slot(writer, values, count, true);
    if (opcode == WF_DESPAWN || !open || !layout_fits(*cached, values, count) ||
        wf_writer_space(writer) < wf_command_size(*cached)) {
        size_t size = 0;
        const weft_status status = measure(world, function, values, count, &size);
        if (status != WEFT_OK) return status;
        if ((!open || wf_writer_space(writer) < size) && !begin_packet(commands, size))
            return WF_FAIL_MEMORY(world, function);
        if (opcode != WF_DESPAWN) *cached = write_layout(world, writer, values, count);
    }
    const wf_command_layout *layout = opcode == WF_DESPAWN ? NULL : *cached;
    char *data = layout ? wf_next_data(writer, layout) : NULL;
    for (size_t i = 0; layout && i < count; i++)
        if (values[i].data)
            wf_copy(data + layout->entries[i].offset, values[i].data, values[i].type->size);
    wf_add_command(writer, opcode, entity, layout, data);
    commands->recorded++;
    return WEFT_OK;
}

weft_status wf_record_link(weft_commands *commands, const char *function, weft_entity child,
                           weft_entity parent) {
    wf_command_writer *writer = commands->writer;
    const size_t size = sizeof(wf_command) + sizeof parent + LAYOUT_ALIGN;
    if ((!wf_open_packet(commands) || wf_writer_space(writer) < size) &&
        !begin_packet(commands, size))
        return WF_FAIL_MEMORY(commands->world, function);
    const char *data = memcpy(take_space(writer, sizeof parent), &parent, sizeof parent);
    wf_command *command = writer->latest->end++;
    *command = (wf_command){child, WF_LINK, (uint32_t)(data - (char *)command)};
    writer->latest->links++;
    commands->recorded++;
    return WEFT_OK;
}

wf_transaction wf_transaction_begin(weft_commands *target, const char *function) {
    return (wf_transaction){
        .target = target,
        .commands = {.world = target->world, .writer = target->writer, .system = target->system},
        .function = function};
}

weft_status wf_transaction_record(wf_transaction *transaction, wf_opcode opcode, weft_entity entity,
                                  const weft_value *values, size_t count) {
    return wf_record_command(&transaction->commands, transaction->function, opcode, entity, values,
                             count);
}

weft_status wf_transaction_assign_ids(wf_transaction *transaction, weft_entity *ids) {
    weft_commands *target = transaction->target;
    weft_entity *counter = wf_id_counter(target);
    weft_entity next = *counter;
    const uint64_t stride = target->id_stride;
    for (wf_command_packet *packet = transaction->commands.lane.chain.first; packet;
         packet = packet->next) {
        const size_t count = wf_packet_count(packet);
        if (!wf_has_provider(target->world) && next + count * stride <= WF_LAST_ID) {
            for (wf_command *command = packet->end - count, *end = packet->end; command < end;
                 command++, next += stride) {
                command->entity = next;
                if (ids) *ids++ = next;
            }
            continue;
        }
        WF_EACH_COMMAND(command, packet) {
            WF_ASSERT(wf_opcode_of(command) == WF_SPAWN);
            const weft_status status =
                wf_choose_id(target->world, transaction->function, next, &command->entity);
            if (status != WEFT_OK) return status;
            if (ids) *ids++ = command->entity;
            next += target->id_stride;
        }
    }
    if (next != *counter) target->lane.highest_id = next - target->id_stride;
    *counter = next;
    return WEFT_OK;
}

/* A page that cannot be recycled yet stays in the buffer, under an empty packet: every page during
 * a stage, and otherwise the last, which the writer may have used since. A lane's empty packets are
 * dropped when its stage ends. */
static void abandon(const wf_transaction *transaction) {
    weft_commands *target = transaction->target;
    for (wf_command_packet *packet = transaction->commands.lane.chain.first, *next; packet;
         packet = next) {
        next = packet->next;
        wf_page *page = packet->page;
        *packet = (wf_command_packet){
            .end = (wf_command *)(void *)(packet + 1), .page = page, .system = target->system};
        if (!page) continue;
        if (next && target->mode != WF_LANE)
            wf_page_recycle(&target->world->pages, page);
        else
            wf_chain_append(&target->lane.chain, (wf_chain){packet, packet});
    }
    if (target->mode != WF_LANE) wf_commands_drop_if_empty(target);
}

weft_status wf_transaction_end(wf_transaction *transaction, weft_status status) {
    if (status != WEFT_OK) {
        abandon(transaction);
        return status;
    }
    wf_chain_append(&transaction->target->lane.chain, transaction->commands.lane.chain);
    transaction->target->recorded += transaction->commands.recorded;
    return WEFT_OK;
}

/* The public weft_defer functions. Each checks its buffer, and records a command, or for the bulk
 * forms a transaction of ordinary commands. */

weft_status wf_defer_spawn(weft_commands *commands, const char *function, const weft_value *values,
                           size_t count, weft_entity *entity) {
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

__attribute__((noinline)) static weft_entity
defer_spawn_slow(weft_commands *commands, const weft_value *values, size_t count) {
    weft_entity entity = WEFT_NO_ENTITY;
    if (wf_defer_spawn(commands, "weft_defer_spawn", values, count, &entity) != WEFT_OK)
        wf_values_discard(commands ? commands->world : NULL, values, count);
    return entity;
}

weft_entity weft_defer_spawn(weft_commands *commands, const weft_value *values, size_t count) {
    if (WF_UNLIKELY(!commands || commands->mode != WF_LANE || !wf_is_value_array(values, count) ||
                    commands->next_id > WF_LAST_ID || wf_has_provider(commands->world) ||
                    !wf_try_command(commands, WF_SPAWN, commands->next_id, values, count)))
        return defer_spawn_slow(commands, values, count);
    commands->lane.highest_id = commands->next_id;
    commands->next_id += commands->id_stride;
    return commands->lane.highest_id;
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

WF_ALWAYS_INLINE void copy_strided(char *to, size_t stride, const char *from, size_t count,
                                   size_t size) {
    for (size_t i = 0; i < count; i++)
        wf_copy(to - i * stride, from + i * size, size);
}

/* Follows the spawn that was just recorded with as many of the lot's rows from `first` on as its
 * page holds, column by column. Returns how many. */
static size_t repeat_spawn(weft_commands *commands, const weft_lot *lot, size_t first) {
    wf_command_writer *writer = commands->writer;
    wf_command *latest = writer->latest->end - 1;
    const wf_command_layout *layout = wf_layout_of(latest);
    const size_t stride = wf_round_up(layout->data_size, layout->data_align);
    const size_t count =
        wf_min(lot->rows - first, wf_writer_space(writer) / (sizeof *latest + stride));
    if (!count) return 0;
    const wf_command like = *latest;
    for (uint32_t i = 1; i <= count; i++) {
        latest[i].layout_and_opcode = like.layout_and_opcode - i * (uint32_t)sizeof like;
        latest[i].data = like.data - i * (uint32_t)(sizeof like + stride);
    }
    for (size_t i = 0; i < lot->array_count; i++)
        if (lot->arrays[i].data)
            WF_BY_SIZE(lot->arrays[i].type->size, copy_strided,
                       writer->limit - stride + layout->entries[i].offset, stride,
                       wf_array_value(lot->arrays[i], first), count);
    writer->limit -= count * stride;
    writer->latest->end += count;
    writer->latest->spawns += (uint32_t)count;
    commands->recorded += count;
    return count;
}

static weft_status record_rows(wf_transaction *transaction, const weft_lot *lot,
                               weft_value *values) {
    for (size_t row = 0; row < lot->rows;) {
        for (size_t i = 0; i < lot->array_count; i++)
            values[i] = (weft_value){lot->arrays[i].type, wf_array_value(lot->arrays[i], row)};
        const weft_status status =
            wf_transaction_record(transaction, WF_SPAWN, WEFT_NO_ENTITY, values, lot->array_count);
        if (status != WEFT_OK) return status;
        row += 1 + repeat_spawn(&transaction->commands, lot, row + 1);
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
