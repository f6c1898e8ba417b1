/* Looking types up, registering them, replacing their callbacks, and undoing that. */
#include "core/types/types.h"

#include "core/base/hash.h"
#include "core/state/module.h"

#include <string.h>

wf_type *wf_type_by_name(const wf_types *types, const char *name) {
    const uint64_t hash = wf_mix_text(0, name);
    size_t probe = 0;
    wf_type *type;
    do
        type = wf_hash_table_next(&types->by_name, hash, &probe);
    while (type && strcmp(wf_type_name(type), name) != 0);
    return type;
}

weft_status wf_type_look_up(const weft_world *world, const char *function, const weft_type *type,
                            wf_type **found) {
    const wf_key key = wf_key_of(type);
    *found = wf_type_by_key(&world->types, key);
    if (WF_LIKELY(*found)) return WEFT_OK;
    if (key == WF_INVALID_KEY) return wf_report_invalid_type(world, function, type);
    const wf_type *same_name = wf_type_by_name(&world->types, type->name);
    if (!same_name) return WEFT_OK;
    const weft_type *known = &same_name->descriptor.type;
    if (wf_layout_hash(known) == wf_layout_hash(type))
        return WF_FAIL(
            world, WEFT_ERR_INVALID,
            "%s: the type \"%s\" clashes with the declaration that the world has under "
            "that name: %s; declare it alike everywhere, or rename one with WEFT_COMPONENT_NAMED. "
            "If it is meant to replace that one, give a copy of its descriptor to "
            "weft_type_register",
            function, type->name, wf_fingerprint_difference(known, type));
    const bool same_extent = known->size == type->size && known->align == wf_align_of(type);
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the type \"%s\" (size %zu, alignment %zu) clashes with the layout that the "
                   "world has under that name (size %zu, alignment %zu%s); declare it alike "
                   "everywhere, or rename one with WEFT_COMPONENT_NAMED",
                   function, type->name, type->size, wf_align_of(type), known->size, known->align,
                   same_extent ? ", other fields or another .kind" : "");
}

static size_t record_size(const weft_type *type) {
    return sizeof(wf_type) + wf_descriptor_extra_size(type);
}

/* The callbacks that an unregistered type had before they were replaced. Lazy resources and loads
 * use such a type's callbacks too, so a function that fails must restore them. */
typedef struct wf_replaced_callbacks {
    struct wf_replaced_callbacks *next;
    wf_type *record;
    uint32_t registration;
    wf_descriptor descriptor; /* Its extra bytes follow. */
} wf_replaced_callbacks;

static size_t replaced_size(const weft_type *type) {
    return sizeof(wf_replaced_callbacks) + wf_descriptor_extra_size(type);
}

static bool remember_callbacks(weft_world *world, wf_type *record) {
    wf_types *types = &world->types;
    wf_replaced_callbacks *replaced =
        wf_alloc_zeroed(&world->allocator, replaced_size(&record->descriptor.type));
    if (!replaced) return false;
    replaced->next = types->replaced;
    replaced->record = record;
    replaced->registration = types->registrations++;
    wf_descriptor_copy(&replaced->descriptor, replaced + 1, &record->descriptor.type);
    types->replaced = replaced;
    return true;
}

static void drop_replaced(wf_types *types, const weft_allocator *allocator, uint32_t registrations,
                          bool restore) {
    while (types->replaced && types->replaced->registration >= registrations) {
        wf_replaced_callbacks *replaced = types->replaced;
        if (restore)
            wf_descriptor_rebind(&replaced->record->descriptor, &replaced->descriptor.type);
        types->replaced = replaced->next;
        wf_free(allocator, replaced, replaced_size(&replaced->descriptor.type));
    }
}

void wf_types_keep_callbacks(wf_types *types, const weft_allocator *allocator,
                             uint32_t registrations) {
    drop_replaced(types, allocator, registrations, false);
}

static bool rebind(weft_world *world, wf_type *record, const weft_type *type) {
    if (type == &record->descriptor.type) return true;
    if (!record->registered && !remember_callbacks(world, record)) return false;
    if (type->lazy && !record->descriptor.type.lazy) world->late_lazy = true;
    wf_descriptor_rebind(&record->descriptor, type);
    return true;
}

static weft_status add_type(weft_world *world, const char *function, const weft_type *type,
                            wf_type **found) {
    wf_types *types = &world->types;
    const weft_allocator *allocator = &world->allocator;
    if (types->all.count == WEFT_MAX_TYPES)
        return WF_FAIL(world, WEFT_ERR_LIMIT,
                       "%s: the type \"%s\" would pass the limit of %d types in a world; keep "
                       "such variety in a component's value",
                       function, type->name, WEFT_MAX_TYPES);
    const bool has_room = WF_RESERVE(allocator, &types->all, types->all.count + 1) &&
                          wf_hash_table_reserve(&types->by_key, allocator) &&
                          wf_hash_table_reserve(&types->by_name, allocator);
    wf_type *record = has_room ? wf_alloc_zeroed(allocator, record_size(type)) : NULL;
    if (!record) return WF_FAIL_MEMORY(world, function);

    wf_descriptor_copy(&record->descriptor, record + 1, type);
    record->id = (uint32_t)types->all.count;
    WF_PUT(&types->all, record);
    wf_hash_table_insert(&types->by_key, record->descriptor.key, record);
    wf_hash_table_insert(&types->by_name, wf_mix_text(0, type->name), record);
    *found = record;
    return WEFT_OK;
}

weft_status wf_type_declare(weft_world *world, const char *function, const weft_type *type,
                            wf_type **found) {
    const weft_status status = wf_type_look_up(world, function, type, found);
    if (status != WEFT_OK) return status;
    if (!*found) return add_type(world, function, type, found);
    /* A lazy resource is created from the record, so an earlier descriptor without `lazy` must not
     * hide this one. */
    const bool hidden = !(*found)->registered && type->lazy && !(*found)->descriptor.type.lazy;
    return !hidden || rebind(world, *found, type) ? WEFT_OK : WF_FAIL_MEMORY(world, function);
}

static weft_status register_callbacks(weft_world *world, const char *function, wf_type *record,
                                      const weft_type *type) {
    if (type->destroy && !record->spare) {
        record->spare = wf_alloc(&world->allocator, type->size, record->descriptor.type.align);
        if (!record->spare) return WF_FAIL_MEMORY(world, function);
    }
    if (!rebind(world, record, type)) return WF_FAIL_MEMORY(world, function);
    if (!record->registered) record->registration = world->types.registrations++;
    record->registered = true;
    if (type->destroy) world->types.any_owning = true;
    if (type->init) world->types.any_init = true;
    return WEFT_OK;
}

weft_status wf_type_register(weft_world *world, const char *function, const weft_type *type,
                             wf_type **found) {
    weft_status status = wf_type_look_up(world, function, type, found);
    if (status != WEFT_OK) return status;
    if (*found)
        return (*found)->registered ? WEFT_OK : register_callbacks(world, function, *found, type);
    status = add_type(world, function, type, found);
    return status == WEFT_OK
               ? register_callbacks(world, function, *found, &(*found)->descriptor.type)
               : status;
}

/* Refuses to make a type owning while a module holds byte copies of its values, which own
 * nothing. */
static weft_status check_shallow_copies(const weft_world *world, const char *function,
                                        const wf_type *record, const weft_type *type) {
    const weft_type *known = &record->descriptor.type;
    if (known->destroy || known->copy || !(type->destroy || type->copy)) return WEFT_OK;
    WF_EACH_MODULE(module, world, holds_copies) {
        const char *holder = module->type->holds_copies(module, record);
        if (holder)
            return WF_FAIL(world, WEFT_ERR_INVALID,
                           "%s: the type \"%s\" cannot gain .destroy or .copy while a %s holds "
                           "shallow copies of its values; destroy that first",
                           function, type->name, holder);
    }
    return WEFT_OK;
}

/* A rebuilt plugin keeps its source paths, and two plugins have different ones. A copy of a
 * descriptor from the macros is made on purpose, so it may come from any file. */
static bool may_replace(const weft_type *known, const weft_type *type) {
    if (wf_layout_hash(known) != wf_layout_hash(type)) return false;
    const uint64_t origin = type->cache.owner == type ? wf_origin_of(type) : 0;
    return wf_origins_agree(origin, known->traits.origin);
}

/* As wf_type_look_up, but also finds a type with another fingerprint that this one may replace. */
static weft_status look_up_replaceable(const weft_world *world, const char *function,
                                       const weft_type *type, wf_type **found) {
    *found = wf_key_of(type) == WF_INVALID_KEY ? NULL : wf_type_by_name(&world->types, type->name);
    if (*found && may_replace(&(*found)->descriptor.type, type)) return WEFT_OK;
    return wf_type_look_up(world, function, type, found);
}

static weft_status replace_callbacks(weft_world *world, const char *function, wf_type *record,
                                     const weft_type *type) {
    const weft_status status = check_shallow_copies(world, function, record, type);
    if (status != WEFT_OK) return status;
    if (wf_key_of(type) != record->descriptor.key && !wf_can_merge_keys())
        return WF_FAIL(
            world, WEFT_ERR_LIMIT,
            "%s: the type \"%s\" would pass the limit of %d times that a process changes "
            "which callbacks a type has; keep the same set",
            function, type->name, WF_MAX_MERGED_KEYS);
    return register_callbacks(world, function, record, type);
}

weft_status weft_type_register(weft_world *world, const weft_type *type) {
    weft_status status = wf_enter(world, WF_IDLE, __func__);
    if (status != WEFT_OK) return status;
    const wf_types before = world->types;
    wf_type *record;
    status = look_up_replaceable(world, __func__, type, &record);
    if (status == WEFT_OK)
        status = record ? replace_callbacks(world, __func__, record, type)
                        : wf_type_register(world, __func__, type, &record);
    if (status == WEFT_OK) wf_merge_keys(type, record->descriptor.key);
    /* What the user has made, such as a tracker, cannot know a type that is new. */
    const bool is_new = world->types.all.count > before.all.count;
    for (wf_module *module = is_new ? world->built_ins : world->modules; module;
         module = module->next)
        if (status == WEFT_OK && module->type->rebind) module->type->rebind(module, record);
    return wf_types_roll_back_on_failure(world, &before, status);
}

weft_status wf_type_check(const weft_world *world, const char *function, const weft_type *type) {
    wf_type *known;
    if (world) return wf_type_look_up(world, function, type, &known);
    return wf_key_of(type) == WF_INVALID_KEY ? wf_report_invalid_type(NULL, function, type)
                                             : WEFT_OK;
}

weft_status weft_type_check(const weft_world *world, const weft_type *type) {
    wf_type *known;
    return world ? look_up_replaceable(world, __func__, type, &known)
                 : wf_type_check(NULL, __func__, type);
}

const weft_type *weft_type_find(const weft_world *world, const char *name) {
    if (wf_enter(world, WF_SEALED, __func__) != WEFT_OK) return NULL;
    if (!name) {
        (void)WF_FAIL_NULL(world, __func__, "name");
        return NULL;
    }
    const wf_type *type = wf_type_by_name(&world->types, name);
    return type && type->registered ? &type->descriptor.type : NULL;
}

void wf_types_roll_back(wf_types *types, const weft_allocator *allocator, size_t count,
                        uint32_t registrations) {
    WF_ASSERT(count <= types->all.count);
    drop_replaced(types, allocator, registrations, true);
    while (types->all.count > count) {
        wf_type *type = types->all.items[--types->all.count];
        wf_hash_table_remove(&types->by_key, type->descriptor.key, type);
        wf_hash_table_remove(&types->by_name, wf_mix_text(0, wf_type_name(type)), type);
        wf_meta_free(allocator, type->meta);
        wf_free(allocator, type->spare, type->descriptor.type.size);
        wf_free(allocator, type, record_size(&type->descriptor.type));
    }
    for (size_t i = 0; types->registrations > registrations && i < count; i++)
        if (types->all.items[i]->registration >= registrations)
            types->all.items[i]->registered = false;
    types->registrations = registrations;
}

void wf_types_release(wf_types *types, const weft_allocator *allocator) {
    wf_types_roll_back(types, allocator, 0, 0);
    WF_RELEASE(allocator, &types->all);
    wf_hash_table_release(&types->by_key, allocator);
    wf_hash_table_release(&types->by_name, allocator);
}
