#include "core/commands.h"

#include "core/world.h"

enum { WORD = sizeof(uint64_t), BYTES_AHEAD = 256 };

WF_COLD static weft_status refuse_buffer(const weft_commands *commands, const char *call,
                                         const weft_type *type) {
    if (!commands) return WF_FAIL_NULL(NULL, call, "command buffer");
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

/* Begins a batch with room for `size` bytes, in the pen's page if they fit there. */
static wf_batch *begin_batch(weft_commands *commands, size_t size) {
    weft_world *world = commands->world;
    wf_pen *pen = commands->pen;
    const size_t needed = sizeof(wf_batch) + size;
    char *start = pen->latest ? pen->latest->end : NULL;
    wf_page *page = NULL;
    if (!start || (size_t)(pen->limit - start) < needed) {
        page = wf_page_take(&world->pages, &world->allocator, needed);
        if (!page) return NULL;
        start = (char *)(page + 1);
        /* A large page takes one command, so that their number is the same on any threads. */
        pen->limit = page->size_class ? start + needed : (char *)page + WF_PAGE_SIZE;
    }
    wf_batch *batch = (wf_batch *)(void *)start;
    *batch = (wf_batch){.end = (char *)(batch + 1), .page = page, .actor = commands->actor};
    wf_chain_append(&commands->lane.chain, (wf_chain){batch, batch});
    pen->latest = batch;
    return batch;
}

/* The lane's last batch, if the pen has written nothing since, or NULL. */
WF_ALWAYS_INLINE wf_batch *open_batch(const weft_commands *commands) {
    wf_batch *batch = commands->lane.chain.last;
    return batch == commands->pen->latest ? batch : NULL;
}

WF_ALWAYS_INLINE const wf_type *registered_type(const weft_world *world, wf_key key) {
    const wf_type *known = wf_type_by_key(&world->types, key);
    return known && known->registered ? known : NULL;
}

WF_ALWAYS_INLINE size_t header_size(size_t count) {
    return sizeof(wf_command) + count * sizeof(weft_value);
}

/* With the most that aligning it can take. */
WF_ALWAYS_INLINE size_t data_size(size_t size, size_t align) {
    return wf_round_up(size, WORD) + wf_max(align, WORD) - WORD;
}

/* Returns the end of the data. */
WF_ALWAYS_INLINE char *write_value(weft_value *value, char *cursor, const weft_type *type,
                                   const void *data) {
    if (data && WF_UNLIKELY(type->align > WORD)) cursor = wf_align_pointer(cursor, type->align);
    *value = (weft_value){type, data ? cursor : NULL};
    if (!data) return cursor;
    const size_t size = type->size;
    wf_copy(cursor, data, size);
    return cursor + wf_round_up(size, WORD);
}

/* Until this, what has been written behind the batch is no part of it. */
WF_ALWAYS_INLINE void commit(wf_batch *batch, wf_verb verb, weft_entity entity, size_t count,
                             char *end) {
    wf_command *command = (wf_command *)(void *)batch->end;
    command->entity = entity;
    command->size = (uint32_t)(end - batch->end);
    command->verb = (uint16_t)verb;
    command->value_count = (uint16_t)count;
    batch->end = end;
    batch->count++;
    batch->spawns += verb == WF_SPAWN;
    batch->despawns += verb == WF_DESPAWN;
}

WF_ALWAYS_INLINE bool is_repeat(const weft_value *earlier, size_t count, const weft_type *type) {
    for (size_t i = 0; i < count; i++)
        if (earlier[i].type == type) return true;
    return false;
}

/* The usual case, in one pass: the types are distinct and registered, and the page has room. */
WF_ALWAYS_INLINE bool record_at_once(weft_commands *commands, wf_verb verb, weft_entity entity,
                                     const weft_value *values, size_t count) {
    wf_batch *batch = open_batch(commands);
    const char *limit = commands->pen->limit;
    if (WF_UNLIKELY(!batch || (size_t)(limit - batch->end) < header_size(count))) return false;
    weft_value *written = ((wf_command *)(void *)batch->end)->values;
    char *cursor = batch->end + header_size(count);
    WF_PREFETCH(cursor + BYTES_AHEAD);
    for (size_t i = 0; i < count; i++) {
        const wf_type *known = registered_type(commands->world, wf_cached_key(values[i].type));
        if (WF_UNLIKELY(!known)) return false;
        const weft_type *type = &known->own.type;
        /* The room is a multiple of a word, so rounding the size up cannot pass it. */
        if (WF_UNLIKELY((size_t)(limit - cursor) < type->size + type->align ||
                        is_repeat(written, i, type)))
            return false;
        cursor = write_value(&written[i], cursor, type, values[i].data);
    }
    commit(batch, verb, entity, count, cursor);
    return true;
}

static weft_status check_repeat(const weft_world *world, const char *call, const weft_value *values,
                                size_t index) {
    const weft_type *type = values[index].type;
    for (size_t i = 0; i < index; i++)
        if (strcmp(values[i].type->name, type->name) == 0)
            return wf_refuse_repeat(world, call, type);
    return WEFT_OK;
}

/* Checks the values, and sets `*size` to the most that their command can take. */
static weft_status measure(const weft_world *world, const char *call, const weft_value *values,
                           size_t count, size_t *size) {
    uint64_t total = header_size(count);
    uint64_t data = 0;
    for (size_t i = 0; i < count; i++) {
        const weft_type *type = values[i].type;
        wf_type *known;
        weft_status status = wf_type_look_up(world, call, type, &known);
        if (status == WEFT_OK) status = check_repeat(world, call, values, i);
        if (status != WEFT_OK) return status;
        if (!known || !known->registered)
            total += sizeof(wf_descriptor) + wf_descriptor_extra_size(type);
        if (!values[i].data) continue;
        data += type->size;
        total += data_size(type->size, wf_align_of(type));
    }
    if (data > WEFT_MAX_SPAWN_SIZE)
        return WF_FAIL(world, WEFT_ERR_LIMIT,
                       "%s: the values pass the limit of %u bytes in one command; set some of them "
                       "in further commands",
                       call, WEFT_MAX_SPAWN_SIZE);
    *size = (size_t)(total < UINT32_MAX ? total : UINT32_MAX);
    return WEFT_OK;
}

/* The user's descriptor may be gone by the flush, and a worker cannot register it. */
static const weft_type *copy_descriptor(char **cursor, const weft_type *type) {
    wf_descriptor *copy = (wf_descriptor *)(void *)*cursor;
    wf_descriptor_copy(copy, copy + 1, type);
    *cursor += sizeof *copy + wf_descriptor_extra_size(type);
    return &copy->type;
}

__attribute__((noinline)) static weft_status
record_with_care(weft_commands *commands, const char *call, wf_verb verb, weft_entity entity,
                 const weft_value *values, size_t count) {
    const weft_world *world = commands->world;
    size_t size = 0;
    const weft_status status = measure(world, call, values, count, &size);
    if (status != WEFT_OK) return status;
    wf_batch *batch = open_batch(commands);
    if (!batch || (size_t)(commands->pen->limit - batch->end) < size)
        batch = begin_batch(commands, size);
    if (!batch) return WF_FAIL_MEMORY(world, call);

    weft_value *written = ((wf_command *)(void *)batch->end)->values;
    char *cursor = batch->end + header_size(count);
    for (size_t i = 0; i < count; i++) {
        const wf_type *known = registered_type(world, wf_key_of(values[i].type));
        const weft_type *type = known ? &known->own.type : copy_descriptor(&cursor, values[i].type);
        cursor = write_value(&written[i], cursor, type, values[i].data);
    }
    commit(batch, verb, entity, count, cursor);
    return WEFT_OK;
}

WF_ALWAYS_INLINE weft_status record(weft_commands *commands, const char *call, wf_verb verb,
                                    weft_entity entity, const weft_value *values, size_t count) {
    if (WF_LIKELY(record_at_once(commands, verb, entity, values, count))) return WEFT_OK;
    return record_with_care(commands, call, verb, entity, values, count);
}

static weft_status queue_spawn(weft_commands *commands, const char *call, const weft_value *values,
                               size_t count, weft_entity *entity) {
    weft_status status = check_buffer(commands, call, values && count ? values[0].type : NULL);
    if (status == WEFT_OK) status = wf_check_values(commands->world, call, values, count);
    if (status != WEFT_OK) return status;
    weft_entity *next_id =
        commands->permit == WF_LANE ? &commands->next_id : &commands->world->entities.next_id;
    status = wf_check_entity_id(commands->world, call, *next_id);
    if (status == WEFT_OK) status = record(commands, call, WF_SPAWN, *next_id, values, count);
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
    return status == WEFT_OK ? record(commands, __func__, WF_DESPAWN, entity, NULL, 0) : status;
}

WF_ALWAYS_INLINE weft_status queue_edit(weft_commands *commands, const char *call, wf_verb verb,
                                        weft_entity entity, weft_value value) {
    const weft_status status = check_buffer(commands, call, value.type);
    return status == WEFT_OK ? record(commands, call, verb, entity, &value, 1) : status;
}

/* A copy of an owning value, set in its own place, would be destroyed twice. */
WF_ALWAYS_INLINE bool sets_itself(const weft_world *world, weft_entity entity, weft_value value) {
    if (!world->types.any_owning || !value.data || wf_phase_of(world) == WF_SEALED) return false;
    const wf_type *known = registered_type(world, wf_key_of(value.type));
    return known && known->own.type.destroy &&
           wf_component_of(world, entity, known->own.key) == value.data;
}

weft_status weft_defer_set(weft_commands *commands, weft_entity entity, const weft_type *type,
                           const void *data) {
    const weft_value value = {type, data};
    weft_status status = check_buffer(commands, __func__, type);
    if (status == WEFT_OK && !sets_itself(commands->world, entity, value))
        status = record(commands, __func__, WF_SET, entity, &value, 1);
    if (status != WEFT_OK) wf_values_discard(commands ? commands->world : NULL, &value, 1);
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

wf_chain wf_commands_take(weft_commands *own) {
    const wf_chain chain = own->lane.chain;
    own->lane.chain = (wf_chain){0};
    own->pen->latest = NULL;
    return chain;
}

void wf_chain_recycle(wf_pages *pages, wf_chain chain) {
    for (const wf_batch *batch = chain.first; batch; batch = batch->next)
        if (batch->page) wf_page_give_back(pages, batch->page);
}

void wf_commands_discard(weft_world *world) {
    const wf_chain chain = wf_commands_take(&world->commands);
    for (wf_batch *batch = chain.first; batch; batch = batch->next)
        WF_EACH_COMMAND(command, batch)
    wf_values_discard(world, command->values, command->value_count);
    wf_chain_recycle(&world->pages, chain);
}
