/* Spawning from a builder: its values themselves, or copies of them. */
#include "core/change/builders.h"
#include "core/change/entity.h"
#include "core/commands/record.h"
#include "core/types/values.h"

static weft_status check_target(const weft_builder *builder, const weft_commands *commands,
                                const char *function) {
    if (!commands) return WF_FAIL_NULL(builder->world, function, "command buffer");
    if (commands->world == builder->world) return wf_check_buffer(commands, function, NULL);
    return WF_FAIL(builder->world, WEFT_ERR_INVALID,
                   "%s: the command buffer is of another world; make a builder for that one",
                   function);
}

weft_entity weft_builder_spawn(weft_builder *builder) {
    weft_entity entity;
    if (wf_builder_enter(builder, __func__) != WEFT_OK) return WEFT_NO_ENTITY;
    /* The hooks must not find values that the world owns by then. */
    const size_t count = builder->held;
    builder->held = 0;
    builder->busy = true;
    const weft_status status =
        wf_spawn(builder->world, __func__, builder->slots.items, count, &entity);
    builder->busy = false;
    if (status == WEFT_OK) return entity;
    builder->held = count;
    return WEFT_NO_ENTITY;
}

weft_entity weft_builder_defer_spawn(weft_builder *builder, weft_commands *commands) {
    weft_entity entity;
    weft_status status = wf_builder_enter(builder, __func__);
    if (status == WEFT_OK) status = check_target(builder, commands, __func__);
    if (status != WEFT_OK) return WEFT_NO_ENTITY;
    builder->busy = true;
    status = wf_defer_spawn(commands, __func__, builder->slots.items, builder->held, &entity);
    builder->busy = false;
    if (status != WEFT_OK) return WEFT_NO_ENTITY;
    builder->held = 0;
    return entity;
}

/* Sets `*deep` to whether any value needs its `copy`. */
static weft_status check_copies(const weft_builder *builder, const char *function, size_t count,
                                bool *deep) {
    *deep = false;
    for (size_t i = 0; i < builder->held; i++) {
        const weft_type *type = wf_builder_type(builder, i);
        const weft_status status = wf_check_copyable(builder->world, function, type);
        if (status != WEFT_OK) return status;
        *deep |= wf_copies_deeply(type);
    }
    if (count <= WEFT_MAX_ENTITIES) return WEFT_OK;
    return WF_FAIL(builder->world, WEFT_ERR_LIMIT,
                   "%s: the count passes the limit of %u entities; correct the count", function,
                   WEFT_MAX_ENTITIES);
}

/* Keeps the user's callbacks from changing a prefab while it is read, and returns what to restore.
 * In a stage it is shared, and nothing may be written to it. */
static bool set_busy(const weft_builder *builder, bool busy) {
    const bool before = builder->busy;
    if (wf_phase_of(builder->world) != WF_SHARED) ((weft_builder *)builder)->busy = busy;
    return before;
}

/* Turns the byte copies in a draft's spawns into deep ones, and counts those in `*made`. */
static weft_status deepen(const weft_builder *builder, const wf_transaction *transaction,
                          size_t *made) {
    for (wf_command_packet *batch = transaction->commands.lane.chain.first; batch;
         batch = batch->next) {
        WF_EACH_COMMAND(command, batch) {
            for (size_t i = 0; i < builder->held; i++) {
                const weft_value copy = wf_value_of(command, i);
                if (!copy.data || !wf_copies_deeply(copy.type)) continue;
                if (!wf_value_copy(builder->world, copy.type, (void *)copy.data,
                                   builder->slots.items[i].data))
                    return wf_report_copy_failure(builder->world, transaction->function, copy.type);
                ++*made;
            }
        }
    }
    return WEFT_OK;
}

static void end_deepened(weft_world *world, const wf_transaction *transaction, size_t made) {
    for (wf_command_packet *batch = transaction->commands.lane.chain.first; batch;
         batch = batch->next) {
        WF_EACH_COMMAND(command, batch) {
            for (size_t i = 0; i < wf_value_count(command) && made; i++) {
                const weft_value copy = wf_value_of(command, i);
                if (!copy.data || !wf_copies_deeply(copy.type)) continue;
                wf_value_destroy(world, copy.type, (void *)copy.data);
                made--;
            }
        }
    }
}

static weft_status queue_copies(const weft_builder *builder, weft_commands *commands,
                                const char *function, size_t count, weft_entity *ids) {
    const weft_value *values = builder->slots.items;
    bool deep;
    weft_status status = check_copies(builder, function, count, &deep);
    if (status != WEFT_OK) return status;
    /* One command needs no draft, and so can share a batch with those around it. */
    weft_entity unwanted;
    if (count == 1 && !deep)
        return wf_defer_spawn(commands, function, values, builder->held, ids ? ids : &unwanted);

    wf_transaction transaction = wf_transaction_begin(commands, function);
    size_t made = 0;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status =
            wf_transaction_record(&transaction, WF_SPAWN, WEFT_NO_ENTITY, values, builder->held);
    if (status == WEFT_OK && deep) status = deepen(builder, &transaction, &made);
    if (status == WEFT_OK) status = wf_transaction_assign_ids(&transaction, ids);
    if (status != WEFT_OK) end_deepened(builder->world, &transaction, made);
    return wf_transaction_end(&transaction, status);
}

weft_status weft_builder_defer_spawn_copies(const weft_builder *builder, weft_commands *commands,
                                            weft_entity *ids, size_t count) {
    if (!builder) return WF_FAIL_NULL(commands ? commands->world : NULL, __func__, "builder");
    weft_status status = check_target(builder, commands, __func__);
    if (status != WEFT_OK) return status;
    const bool was_busy = set_busy(builder, true);
    status = queue_copies(builder, commands, __func__, count, ids);
    set_busy(builder, was_busy);
    return status;
}

/* An instant spawn takes its copies as one lot, whose arrays lie in one piece of memory. */
static size_t lot_size(const weft_builder *builder, size_t rows) {
    size_t size = builder->held * sizeof(weft_array);
    for (size_t i = 0; i < builder->held; i++) {
        const weft_type *type = builder->slots.items[i].type;
        /* One term cannot overflow, by the limits on rows and sizes, but their sum could. */
        if (__builtin_add_overflow(size, rows * type->size + type->align - 1, &size))
            return SIZE_MAX;
    }
    return size;
}

/* Returns how many of the rows it has filled. */
static size_t fill_array(const weft_world *world, const weft_type *type, char *to, const void *from,
                         size_t rows) {
    for (size_t row = 0; row < rows; row++, to += type->size)
        if (!wf_value_copy(world, type, to, from)) return row;
    return rows;
}

static weft_status spawn_lot(const weft_builder *builder, const char *function, void *memory,
                             size_t rows, weft_entity *ids) {
    weft_world *world = builder->world;
    weft_array *arrays = memory;
    char *unused = (char *)(arrays + builder->held);
    weft_status status = WEFT_OK;
    size_t count = 0;
    for (; count < builder->held; count++) {
        const weft_type *type = wf_builder_type(builder, count);
        char *data = wf_align_pointer(unused, type->align);
        unused = data + rows * type->size;
        arrays[count] = (weft_array){type, data};
        const size_t filled = fill_array(world, type, data, builder->slots.items[count].data, rows);
        if (filled == rows) continue;
        wf_values_destroy(world, type, data, filled);
        status = wf_report_copy_failure(world, function, type);
        break;
    }
    if (status == WEFT_OK)
        status = wf_spawn_many(world, function, &(weft_lot){rows, arrays, count}, 1, ids);
    for (size_t i = 0; i < count && status != WEFT_OK; i++)
        wf_values_destroy(world, arrays[i].type, (void *)arrays[i].data, rows);
    return status;
}

/* A lot up to this size borrows a page of commands, so that a steady frame allocates nothing. */
#define MOST_BORROWED ((size_t)4 << 20)

static weft_status spawn_copies(const weft_builder *builder, const char *function, size_t count,
                                weft_entity *ids) {
    weft_world *world = builder->world;
    const size_t size = lot_size(builder, count);
    wf_page *page = NULL;
    void *memory = NULL;
    if (size <= MOST_BORROWED)
        page = wf_page_take(&world->pages, &world->allocator, size);
    else if (size < SIZE_MAX / 2)
        memory = wf_alloc(&world->allocator, size, WF_CACHE_LINE);
    if (!page && !memory) return WF_FAIL_MEMORY(world, function);
    const weft_status status = spawn_lot(builder, function, page ? page + 1 : memory, count, ids);
    if (page) wf_page_recycle(&world->pages, page);
    wf_free(&world->allocator, memory, size);
    return status;
}

/* To enter an idle world frees its ended objects, whose values may own the builder. */
static weft_status enter_with(const weft_builder *builder, const char *function) {
    if (!wf_allows(builder->world, WF_IDLE)) return wf_enter(builder->world, WF_IDLE, function);
    const bool was_busy = set_busy(builder, true);
    const weft_status status = wf_enter_game(builder->world, WF_IDLE, function);
    set_busy(builder, was_busy);
    return status;
}

weft_status weft_builder_spawn_copies(const weft_builder *builder, weft_entity *ids, size_t count) {
    if (!builder) return WF_FAIL_NULL(NULL, __func__, "builder");
    bool deep;
    weft_status status = enter_with(builder, __func__);
    if (status == WEFT_OK) status = check_copies(builder, __func__, count, &deep);
    if (status != WEFT_OK) return status;
    const bool was_busy = set_busy(builder, true);
    status = spawn_copies(builder, __func__, count, ids);
    set_busy(builder, was_busy);
    return status;
}
