/* Builders: sets of values that are assembled one at a time, and then spawned or copied. */

#include "core/change/entity.h"
#include "core/commands/record.h"
#include "core/types/values.h"

#include <weft/builder.h>

#include <pthread.h>
#include <string.h>

struct weft_builder {
    weft_world *world;
    weft_builder *next;
    weft_builder **link; /* What points to it. */
    /* Each slot has its own copy of a descriptor, and room for a value. The first `held` have a
     * value, in the order in which those were set; the rest are kept for reuse. */
    WF_VECTOR(weft_value) slots;
    size_t held;
    bool busy; /* A call on the builder is running a user's callback. */
};

static size_t descriptor_size(const weft_type *type) {
    return wf_round_up(sizeof(wf_descriptor) + wf_descriptor_extra_size(type), wf_align_of(type));
}

/* A slot holds a descriptor and two values. An old value is destroyed only after the new one is
 * stored, since the new one may come from memory that the old one owns. */
static size_t slot_size(const weft_type *type) {
    return descriptor_size(type) + 2 * type->size;
}

static wf_descriptor *descriptor_of(weft_value slot) {
    return (wf_descriptor *)slot.type;
}

/* Returns the number of slots if none is for `key`. */
static size_t find_slot(const weft_builder *builder, wf_key key) {
    size_t index = 0;
    while (index < builder->slots.count && descriptor_of(builder->slots.items[index])->key != key)
        index++;
    return index;
}

/* The effective descriptor of a slot. */
static const weft_type *slot_type(const weft_builder *builder, size_t index) {
    return wf_effective_descriptor(builder->world, builder->slots.items[index].type);
}

/* The first step of every call that changes a builder. */
static weft_status enter_builder(const weft_builder *builder, const char *function) {
    if (!builder) return WF_FAIL_NULL(NULL, function, "builder");
    if (!builder->busy) return WEFT_OK;
    return WF_FAIL(builder->world, WEFT_ERR_BUSY,
                   "%s: a call on this builder led to the callback that is changing it; use "
                   "another builder there",
                   function);
}

static void destroy_value(weft_builder *builder, size_t index, void *value) {
    builder->busy = true;
    wf_value_destroy(builder->world, slot_type(builder, index), value);
    builder->busy = false;
}

static void remove_value(weft_builder *builder, size_t index) {
    weft_value *slots = builder->slots.items;
    const weft_value slot = slots[index];
    builder->held--;
    memmove(&slots[index], &slots[index + 1], (builder->held - index) * sizeof slot);
    slots[builder->held] = slot;
    destroy_value(builder, builder->held, (void *)slot.data);
}

static void remove_all(weft_builder *builder) {
    while (builder->held)
        remove_value(builder, builder->held - 1);
}

static void free_builder(weft_builder *builder) {
    const weft_allocator *allocator = &builder->world->allocator;
    for (size_t i = 0; i < builder->slots.count; i++) {
        const weft_value slot = builder->slots.items[i];
        wf_free(allocator, descriptor_of(slot), slot_size(slot.type));
    }
    WF_RELEASE(allocator, &builder->slots);
    wf_free(allocator, builder, sizeof *builder);
}

void wf_builders_init(wf_builders *builders) {
    *builders = (wf_builders){.lock = PTHREAD_MUTEX_INITIALIZER};
}

bool wf_builders_clear(weft_world *world) {
    bool any = false;
    for (weft_builder *builder = world->builders.first; builder; builder = builder->next) {
        if (builder->held) any = true;
        remove_all(builder);
    }
    return any;
}

void wf_builders_release(weft_world *world) {
    for (weft_builder *builder = world->builders.first, *next; builder; builder = next) {
        next = builder->next;
        free_builder(builder);
    }
    pthread_mutex_destroy(&world->builders.lock);
}

weft_builder *weft_builder_create(weft_world *world) {
    if (wf_enter(world, WF_SHARED, __func__) != WEFT_OK) return NULL;
    weft_builder *builder = wf_alloc_zeroed(&world->allocator, sizeof *builder);
    if (!builder) {
        (void)WF_FAIL_MEMORY(world, __func__);
        return NULL;
    }
    wf_builders *all = &world->builders;
    pthread_mutex_lock(&all->lock);
    *builder = (weft_builder){.world = world, .next = all->first, .link = &all->first};
    if (all->first) all->first->link = &builder->next;
    all->first = builder;
    pthread_mutex_unlock(&all->lock);
    return builder;
}

void weft_builder_destroy(weft_builder *builder) {
    if (!builder || enter_builder(builder, __func__) != WEFT_OK) return;
    remove_all(builder);
    /* weft_world_destroy may be walking the list, and will free every builder on it. */
    if (builder->world->destroying) return;
    wf_builders *all = &builder->world->builders;
    pthread_mutex_lock(&all->lock);
    *builder->link = builder->next;
    if (builder->next) builder->next->link = builder->link;
    pthread_mutex_unlock(&all->lock);
    free_builder(builder);
}

/* Sets `*index` as find_slot does. For a type with no value here, checks that one may be added. */
static weft_status look_up(const weft_builder *builder, const char *function, const weft_type *type,
                           size_t *index) {
    *index = find_slot(builder, wf_key_of(type));
    if (*index < builder->held) return WEFT_OK;
    wf_type *known;
    const weft_status status = wf_type_look_up(builder->world, function, type, &known);
    if (status != WEFT_OK || known) return status;
    for (size_t i = 0; i < builder->held; i++)
        if (strcmp(builder->slots.items[i].type->name, type->name) == 0)
            return WF_FAIL(builder->world, WEFT_ERR_INVALID,
                           "%s: the type \"%s\" clashes with the layout that the builder has under "
                           "that name; declare it alike everywhere, or rename one with "
                           "WEFT_COMPONENT_NAMED",
                           function, type->name);
    return WEFT_OK;
}

static weft_status add_slot(weft_builder *builder, const char *function, const weft_type *type) {
    const weft_world *world = builder->world;
    if (builder->slots.count == WEFT_MAX_TYPES)
        return WF_FAIL(world, WEFT_ERR_LIMIT,
                       "%s: the type \"%s\" would pass the limit of %d types that one builder has "
                       "held; make a new builder",
                       function, type->name, WEFT_MAX_TYPES);
    if (!WF_RESERVE(&world->allocator, &builder->slots, builder->slots.count + 1))
        return WF_FAIL_MEMORY(world, function);
    wf_descriptor *copy = wf_alloc(&world->allocator, slot_size(type),
                                   wf_max(wf_align_of(type), _Alignof(wf_descriptor)));
    if (!copy) return WF_FAIL_MEMORY(world, function);
    wf_descriptor_copy(copy, copy + 1, type);
    WF_PUT(&builder->slots, (weft_value){&copy->type, (char *)copy + descriptor_size(type)});
    return WEFT_OK;
}

static void store(weft_builder *builder, size_t index, const void *data) {
    const weft_type *type = slot_type(builder, index);
    void *value = (void *)builder->slots.items[index].data;
    if (data) {
        memmove(value, data, type->size);
        return;
    }
    memset(value, 0, type->size);
    builder->busy = true;
    wf_value_init(builder->world, type, value);
    builder->busy = false;
}

static void replace_value(weft_builder *builder, size_t index, const void *data) {
    const weft_value slot = builder->slots.items[index];
    void *old = memcpy((char *)slot.data + slot.type->size, slot.data, slot.type->size);
    store(builder, index, data);
    destroy_value(builder, index, old);
}

static weft_status add_value(weft_builder *builder, const char *function, size_t index,
                             weft_value value) {
    if (index == builder->slots.count) {
        const weft_status status = add_slot(builder, function, value.type);
        if (status != WEFT_OK) return status;
    }
    weft_value *slots = builder->slots.items;
    const weft_value slot = slots[index];
    slots[index] = slots[builder->held];
    slots[builder->held] = slot;
    /* A reused slot may have the callbacks of a plugin that has been unloaded. */
    wf_descriptor_rebind(descriptor_of(slot), value.type);
    store(builder, builder->held, value.data);
    builder->held++;
    return WEFT_OK;
}

static bool holds(const weft_builder *builder, weft_value value) {
    const size_t index = find_slot(builder, wf_key_of(value.type));
    return index < builder->held && builder->slots.items[index].data == value.data;
}

weft_status weft_builder_set(weft_builder *builder, const weft_type *type, const void *data) {
    const weft_value value = {type, data};
    if (builder && holds(builder, value)) return WEFT_OK;
    /* The error handler may destroy the builder. */
    weft_world *world = builder ? builder->world : NULL;
    size_t index = 0;
    weft_status status = enter_builder(builder, __func__);
    if (status == WEFT_OK) status = look_up(builder, __func__, type, &index);
    if (status == WEFT_OK && index < builder->held)
        replace_value(builder, index, data);
    else if (status == WEFT_OK)
        status = add_value(builder, __func__, index, value);
    if (status != WEFT_OK) wf_values_discard(world, &value, 1);
    return status;
}

weft_status weft_builder_remove(weft_builder *builder, const weft_type *type) {
    size_t index = 0;
    weft_status status = enter_builder(builder, __func__);
    if (status == WEFT_OK) status = look_up(builder, __func__, type, &index);
    if (status == WEFT_OK && index < builder->held) remove_value(builder, index);
    return status;
}

weft_status weft_builder_clear(weft_builder *builder) {
    const weft_status status = enter_builder(builder, __func__);
    if (status == WEFT_OK) remove_all(builder);
    return status;
}

static const void *value_of(const weft_builder *builder, const char *function,
                            const weft_type *type) {
    size_t index = 0;
    const weft_status status = builder ? look_up(builder, function, type, &index)
                                       : WF_FAIL_NULL(NULL, function, "builder");
    return status == WEFT_OK && index < builder->held ? builder->slots.items[index].data : NULL;
}

const void *weft_builder_get(const weft_builder *builder, const weft_type *type) {
    return value_of(builder, __func__, type);
}

void *weft_builder_get_mut(weft_builder *builder, const weft_type *type) {
    return (void *)value_of(builder, __func__, type);
}

bool weft_builder_has(const weft_builder *builder, const weft_type *type) {
    return value_of(builder, __func__, type);
}

/* Spawning from a builder: its values themselves, or copies of them. */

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
    if (enter_builder(builder, __func__) != WEFT_OK) return WEFT_NO_ENTITY;
    /* The world owns the values by the time hooks run, so the builder must look empty to them. */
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
    weft_status status = enter_builder(builder, __func__);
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
        const weft_type *type = slot_type(builder, i);
        const weft_status status = wf_check_copyable(builder->world, function, type);
        if (status != WEFT_OK) return status;
        *deep |= wf_copies_deeply(type);
    }
    if (count <= WEFT_MAX_ENTITIES) return WEFT_OK;
    return WF_FAIL(builder->world, WEFT_ERR_LIMIT,
                   "%s: the count passes the limit of %u entities; correct the count", function,
                   WEFT_MAX_ENTITIES);
}

/* `busy` keeps callbacks from changing a builder while it is read. Returns the value to restore. In
 * a stage threads share the builder, so nothing is written. */
static bool set_busy(const weft_builder *builder, bool busy) {
    const bool before = builder->busy;
    if (wf_phase_of(builder->world) != WF_SHARED) ((weft_builder *)builder)->busy = busy;
    return before;
}

/* Turns the byte copies in a transaction's spawns into deep ones, and counts those in `*made`. */
static weft_status make_deep_copies(const weft_builder *builder, const wf_transaction *transaction,
                                    size_t *made) {
    for (wf_command_packet *packet = transaction->commands.lane.chain.first; packet;
         packet = packet->next) {
        WF_EACH_COMMAND(command, packet) {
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

static void destroy_deep_copies(weft_world *world, const wf_transaction *transaction, size_t made) {
    for (wf_command_packet *packet = transaction->commands.lane.chain.first; packet;
         packet = packet->next) {
        WF_EACH_COMMAND(command, packet) {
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
    /* One command needs no transaction, and so can share a packet with those around it. */
    weft_entity unused_id;
    if (count == 1 && !deep)
        return wf_defer_spawn(commands, function, values, builder->held, ids ? ids : &unused_id);

    wf_transaction transaction = wf_transaction_begin(commands, function);
    size_t made = 0;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status =
            wf_transaction_record(&transaction, WF_SPAWN, WEFT_NO_ENTITY, values, builder->held);
    if (status == WEFT_OK && deep) status = make_deep_copies(builder, &transaction, &made);
    if (status == WEFT_OK) status = wf_transaction_assign_ids(&transaction, ids);
    if (status != WEFT_OK) destroy_deep_copies(builder->world, &transaction, made);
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
        const weft_type *type = slot_type(builder, count);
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
#define MAX_BORROWED_BYTES ((size_t)4 << 20)

static weft_status spawn_copies(const weft_builder *builder, const char *function, size_t count,
                                weft_entity *ids) {
    weft_world *world = builder->world;
    const size_t size = lot_size(builder, count);
    wf_page *page = NULL;
    void *memory = NULL;
    if (size <= MAX_BORROWED_BYTES)
        page = wf_page_take(&world->pages, &world->allocator, size);
    else if (size < SIZE_MAX / 2)
        memory = wf_alloc(&world->allocator, size, WF_CACHE_LINE);
    if (!page && !memory) return WF_FAIL_MEMORY(world, function);
    const weft_status status = spawn_lot(builder, function, page ? page + 1 : memory, count, ids);
    if (page) wf_page_recycle(&world->pages, page);
    wf_free(&world->allocator, memory, size);
    return status;
}

/* Entering an idle world frees objects whose destruction was deferred, and their values may own the
 * builder. */
static weft_status enter_world(const weft_builder *builder, const char *function) {
    if (!wf_allows(builder->world, WF_IDLE)) return wf_enter(builder->world, WF_IDLE, function);
    const bool was_busy = set_busy(builder, true);
    const weft_status status = wf_enter_game(builder->world, WF_IDLE, function);
    set_busy(builder, was_busy);
    return status;
}

weft_status weft_builder_spawn_copies(const weft_builder *builder, weft_entity *ids, size_t count) {
    if (!builder) return WF_FAIL_NULL(NULL, __func__, "builder");
    bool deep;
    weft_status status = enter_world(builder, __func__);
    if (status == WEFT_OK) status = check_copies(builder, __func__, count, &deep);
    if (status != WEFT_OK) return status;
    const bool was_busy = set_busy(builder, true);
    status = spawn_copies(builder, __func__, count, ids);
    set_busy(builder, was_busy);
    return status;
}
