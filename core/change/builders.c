/* A builder's life and contents. prefab.c spawns from it. */
#include "core/change/builders.h"

#include "core/types/values.h"

static size_t descriptor_size(const weft_type *type) {
    return wf_round_up(sizeof(wf_descriptor) + wf_descriptor_extra_size(type), wf_align_of(type));
}

/* A descriptor, its value, and a second one: an old value ends only when the new one is in place,
 * which may lie in memory that the old one owns. */
static size_t slot_size(const weft_type *type) {
    return descriptor_size(type) + 2 * type->size;
}

static wf_descriptor *descriptor_of(weft_value slot) {
    return (wf_descriptor *)slot.type;
}

/* The number of slots if none is for `key`. */
static size_t find_slot(const weft_builder *builder, wf_key key) {
    size_t index = 0;
    while (index < builder->slots.count && descriptor_of(builder->slots.items[index])->key != key)
        index++;
    return index;
}

const weft_type *wf_builder_type(const weft_builder *builder, size_t index) {
    return wf_effective_descriptor(builder->world, builder->slots.items[index].type);
}

weft_status wf_builder_enter(const weft_builder *builder, const char *function) {
    if (!builder) return WF_FAIL_NULL(NULL, function, "builder");
    if (!builder->busy) return WEFT_OK;
    return WF_FAIL(builder->world, WEFT_ERR_BUSY,
                   "%s: a call on this builder led to the callback that is changing it; use "
                   "another builder there",
                   function);
}

static void end_value(weft_builder *builder, size_t index, void *value) {
    builder->busy = true;
    wf_value_destroy(builder->world, wf_builder_type(builder, index), value);
    builder->busy = false;
}

static void remove_value(weft_builder *builder, size_t index) {
    weft_value *slots = builder->slots.items;
    const weft_value slot = slots[index];
    builder->held--;
    memmove(&slots[index], &slots[index + 1], (builder->held - index) * sizeof slot);
    slots[builder->held] = slot;
    end_value(builder, builder->held, (void *)slot.data);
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
    if (!builder || wf_builder_enter(builder, __func__) != WEFT_OK) return;
    remove_all(builder);
    /* The world may be walking its list, and will free them all. */
    if (builder->world->destroying) return;
    wf_builders *all = &builder->world->builders;
    pthread_mutex_lock(&all->lock);
    *builder->link = builder->next;
    if (builder->next) builder->next->link = builder->link;
    pthread_mutex_unlock(&all->lock);
    free_builder(builder);
}

/* Sets `*index` as find_slot does. A type that the builder does not hold must be fit to join. */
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
    const weft_type *type = wf_builder_type(builder, index);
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
    end_value(builder, index, old);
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
    /* A slot that was kept may have the callbacks of a plugin that is gone. */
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
    weft_status status = wf_builder_enter(builder, __func__);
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
    weft_status status = wf_builder_enter(builder, __func__);
    if (status == WEFT_OK) status = look_up(builder, __func__, type, &index);
    if (status == WEFT_OK && index < builder->held) remove_value(builder, index);
    return status;
}

weft_status weft_builder_clear(weft_builder *builder) {
    const weft_status status = wf_builder_enter(builder, __func__);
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
