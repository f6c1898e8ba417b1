/* Recording: writes a command into its thread's page. The fast path is here, so that it is
 * inlined. */
#ifndef WF_COMMANDS_RECORD_H
#define WF_COMMANDS_RECORD_H

#include "core/commands/commands.h"
#include "core/storage/entities.h"

/* The lane's last packet, if it is also the writer's latest; or NULL. */
WF_ALWAYS_INLINE wf_command_packet *wf_open_packet(const weft_commands *commands) {
    wf_command_packet *packet = commands->lane.chain.last;
    return packet == commands->writer->latest ? packet : NULL;
}

WF_ALWAYS_INLINE size_t wf_writer_space(const wf_command_writer *writer) {
    return (size_t)(writer->limit - (char *)writer->latest->end);
}

/* The fast path uses only a cached key. A descriptor with none is rare, and takes the slow path. */
WF_ALWAYS_INLINE wf_key wf_key_for(const weft_type *type, bool slow) {
    return slow ? wf_key_of(type) : wf_cached_key(type);
}

WF_ALWAYS_INLINE wf_command_layout **
wf_layout_cache_slot(wf_command_writer *writer, const weft_value *values, size_t count, bool slow) {
    const wf_key key = count ? wf_key_for(values[count - 1].type, slow) : 0;
    return &writer->layouts[(key + count + (count && values[0].data)) % WF_LAYOUT_CACHE_SIZE];
}

/* The most bytes of a page that a command with this layout takes. */
WF_ALWAYS_INLINE size_t wf_command_size(const wf_command_layout *layout) {
    return sizeof(wf_command) + (layout ? layout->data_size + layout->data_align - 1 : 0);
}

/* Where the next command's values go. */
WF_ALWAYS_INLINE char *wf_next_data(const wf_command_writer *writer,
                                    const wf_command_layout *layout) {
    char *data = writer->limit - layout->data_size;
    return data - ((uintptr_t)data & (layout->data_align - 1));
}

/* Appends to the writer's latest packet, which must have room. A despawn has neither `layout` nor
 * `data`. */
WF_ALWAYS_INLINE void wf_add_command(wf_command_writer *writer, wf_opcode opcode,
                                     weft_entity entity, const wf_command_layout *layout,
                                     char *data) {
    WF_ASSERT(wf_writer_space(writer) >= wf_command_size(layout));
    wf_command_packet *packet = writer->latest;
    wf_command *command = packet->end++;
    command->entity = entity;
    command->layout_and_opcode =
        (uint32_t)opcode + (layout ? (uint32_t)((const char *)layout - (char *)command) : 0);
    command->data = layout ? (uint32_t)(data - (char *)command) : 0;
    if (opcode == WF_SPAWN) packet->spawns++;
    if (opcode == WF_DESPAWN) packet->despawns++;
    if (layout) writer->limit = data;
}

weft_status wf_record_slow(weft_commands *commands, const char *function, wf_opcode opcode,
                           weft_entity entity, const weft_value *values, size_t count);

weft_status wf_record_link(weft_commands *commands, const char *function, weft_entity child,
                           weft_entity parent);

/* Writes the values below the writer's limit, if they fit the layout. A cached layout has been
 * checked, so they need no other checking. */
WF_ALWAYS_INLINE bool wf_try_values(char *data, const wf_command_layout *layout,
                                    const weft_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const wf_layout_entry *entry = &layout->entries[i];
        const weft_value value = values[i];
        if (WF_UNLIKELY(entry->key != wf_cached_key(value.type) || entry->given == !value.data))
            return false;
        if (value.data) wf_copy(data + entry->offset, value.data, value.type->size);
    }
    return true;
}

/* The fast path: false, with nothing recorded, if the slow one must decide. */
WF_ALWAYS_INLINE bool wf_try_command(weft_commands *commands, wf_opcode opcode, weft_entity entity,
                                     const weft_value *values, size_t count) {
    wf_command_writer *writer = commands->writer;
    if (WF_UNLIKELY(!wf_open_packet(commands))) return false;
    const wf_command_layout *layout =
        opcode == WF_DESPAWN ? NULL : *wf_layout_cache_slot(writer, values, count, false);
    if (WF_UNLIKELY((opcode != WF_DESPAWN && (!layout || layout->count != count)) ||
                    wf_writer_space(writer) < wf_command_size(layout)))
        return false;
    char *data = layout ? wf_next_data(writer, layout) : NULL;
    if (layout && WF_UNLIKELY(!wf_try_values(data, layout, values, count))) return false;
    wf_add_command(writer, opcode, entity, layout, data);
    commands->recorded++;
    return true;
}

WF_ALWAYS_INLINE weft_status wf_record_command(weft_commands *commands, const char *function,
                                               wf_opcode opcode, weft_entity entity,
                                               const weft_value *values, size_t count) {
    return wf_try_command(commands, opcode, entity, values, count)
               ? WEFT_OK
               : wf_record_slow(commands, function, opcode, entity, values, count);
}

/* For any buffer but a lane's. */
weft_status wf_check_buffer_slow(const weft_commands *commands, const char *function,
                                 const weft_type *type);

/* Whether the buffer takes commands now. `type` is for the message, and may be NULL. */
WF_ALWAYS_INLINE weft_status wf_check_buffer(const weft_commands *commands, const char *function,
                                             const weft_type *type) {
    if (WF_LIKELY(commands && commands->mode == WF_LANE)) return WEFT_OK;
    if (commands && commands->mode == WF_OWN_BUFFER)
        return wf_enter_game(commands->world, WF_SEALED, function);
    return wf_check_buffer_slow(commands, function, type);
}

/* The counter for the id of a buffer's next spawn. A provider gets that id as a suggestion. */
static inline weft_entity *wf_id_counter(weft_commands *commands) {
    return commands->mode == WF_LANE ? &commands->next_id : &commands->world->entities.next_id;
}

/* Sets `*id` to `suggested`, or to the provider's choice. */
WF_ALWAYS_INLINE weft_status wf_choose_id(weft_world *world, const char *function,
                                          weft_entity suggested, weft_entity *id) {
    const weft_status status = wf_check_entity_id(world, function, suggested);
    *id = suggested;
    if (WF_LIKELY(!wf_has_provider(world)) || status != WEFT_OK) return status;
    /* A separate variable, so that the caller's `*id` can stay in a register. */
    weft_entity provided = suggested;
    const weft_status provider_status = wf_provide_id(world, function, &provided);
    *id = provided;
    return provider_status;
}

/* As weft_defer_spawn, but if it fails the values are still the caller's. */
weft_status wf_defer_spawn(weft_commands *commands, const char *function, const weft_value *values,
                           size_t count, weft_entity *entity);

/* A transaction queues several commands, or none. It uses its buffer's writer, but a chain of its
 * own, which joins the buffer only when nothing more can fail. So its failure does not affect what
 * a callback queues in the meantime. Its spawns get their ids last. */
typedef struct wf_transaction {
    weft_commands *target;
    weft_commands commands;
    const char *function;
} wf_transaction;

/* `target` must have passed wf_check_buffer. */
wf_transaction wf_transaction_begin(weft_commands *target, const char *function);
weft_status wf_transaction_record(wf_transaction *transaction, wf_opcode opcode, weft_entity entity,
                                  const weft_value *values, size_t count);
/* Gives an id to every command, or on failure to none. All must be spawns. `ids` may be NULL. */
weft_status wf_transaction_assign_ids(wf_transaction *transaction, weft_entity *ids);
/* Queues the commands if `status` is WEFT_OK. Otherwise it drops them, and destroys no value.
 * Returns `status`. */
weft_status wf_transaction_end(wf_transaction *transaction, weft_status status);

#endif
