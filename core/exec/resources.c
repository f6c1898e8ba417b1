/* Roles with their placeholders, and then the resources themselves. See resources.h. */
#include "core/exec/resources.h"

#include "core/commands/commands.h"
#include "core/exec/invoke.h"
#include "core/query/effects.h"
#include "core/query/resources.h"
#include "core/storage/rows.h"
#include "core/types/values.h"

#include <weft/resource.h>

#include <string.h>

/* Discards what the type's callback queues, since another peer does not call it. */
static void call_discarding(weft_world *world, wf_placeholder placeholder,
                            void (*callback)(weft_world *, const weft_type *, void *)) {
    const wf_role role = world->role;
    const wf_discard_scope discard_scope = wf_discard_scope_begin(world);
    world->role = WF_DISCARDING;
    callback(world, &placeholder.type->descriptor.type, placeholder.value);
    wf_discard_scope_end(world, discard_scope);
    world->role = role;
}

static void destroy_placeholder(weft_world *world, wf_placeholder placeholder) {
    call_discarding(world, placeholder, wf_value_destroy);
    wf_resource_free(&world->allocator, placeholder.type, placeholder.value);
}

static void destroy_placeholders(weft_world *world) {
    while (world->placeholders.count)
        destroy_placeholder(world, world->placeholders.items[--world->placeholders.count]);
}

static void show_placeholders(weft_world *world) {
    size_t kept = 0;
    for (size_t i = 0; i < world->placeholders.count; i++) {
        const wf_placeholder placeholder = world->placeholders.items[i];
        if (placeholder.type->resource) {
            destroy_placeholder(world, placeholder);
        } else {
            placeholder.type->resource = placeholder.value;
            world->placeholders.items[kept++] = placeholder;
        }
    }
    world->placeholders.count = kept;
}

/* False if there is no memory. */
static bool make_placeholder(weft_world *world, wf_type *type) {
    WF_ASSERT(world->role != WF_PLAYING && !type->resource);
    /* Counts those whose `init` is running, which are listed after the ones it asks for. */
    const size_t most = world->placeholders.count + world->resource_init_depth;
    const wf_placeholder placeholder = {type,
                                        WF_RESERVE(&world->allocator, &world->placeholders, most)
                                            ? wf_resource_alloc(&world->allocator, type)
                                            : NULL};
    if (!placeholder.value) return false;
    wf_store(placeholder.value, NULL, type->descriptor.type.size);
    call_discarding(world, placeholder, wf_value_init);
    type->resource = placeholder.value;
    WF_PUT(&world->placeholders, placeholder);
    return true;
}

static void release_placeholders(weft_world *world) {
    destroy_placeholders(world);
    WF_RELEASE(&world->allocator, &world->placeholders);
    WF_RELEASE(&world->allocator, &world->protected_resources.types);
    WF_RELEASE(&world->allocator, &world->protected_resources.bytes);
}

/* weft_resource_get gives a presentation a pointer that is not const. This copies the resource, so
 * that wf_role_end can report and undo a write to it. False if there is no memory. */
static bool protect_resource(weft_world *world, const wf_type *type) {
    wf_protected_resources *saved = &world->protected_resources;
    const size_t size = type->descriptor.type.size;
    for (size_t i = 0; i < saved->types.count; i++)
        if (saved->types.items[i] == type) return true;
    if (!size || !wf_has_saved_resource(type)) return true;
    if (!WF_RESERVE(&world->allocator, &saved->bytes, saved->bytes.count + size) ||
        !WF_PUSH(&world->allocator, &saved->types, type))
        return false;
    memcpy(saved->bytes.items + saved->bytes.count, type->resource, size);
    saved->bytes.count += size;
    return true;
}

/* An owning value's old bytes may point to freed memory, so its change is only reported. */
static void undo_protected_writes(weft_world *world) {
    wf_protected_resources *saved = &world->protected_resources;
    const char *copy = saved->bytes.items;
    for (size_t i = 0; i < saved->types.count; i++) {
        const wf_type *type = saved->types.items[i];
        const size_t size = type->descriptor.type.size;
        if (memcmp(type->resource, copy, size) != 0) {
            if (!type->descriptor.type.destroy) memcpy(type->resource, copy, size);
            wf_refuse_presentation(world, "weft_resource_get", wf_type_name(type));
        }
        copy += size;
    }
    saved->types.count = saved->bytes.count = 0;
}

wf_role wf_role_begin(weft_world *world, wf_role role) {
    const wf_role outer = world->role;
    if (role == WF_PLAYING) return outer;
    world->role = role;
    if (outer == WF_PLAYING) show_placeholders(world);
    return outer;
}

void wf_role_end(weft_world *world, wf_role outer) {
    if (outer == WF_PLAYING && world->role != outer) {
        undo_protected_writes(world);
        for (size_t i = 0; i < world->placeholders.count; i++)
            world->placeholders.items[i].type->resource = NULL;
        /* Hooks may have written to the placeholders. */
        if (world->role == WF_DISCARDING) destroy_placeholders(world);
    }
    world->role = outer;
}

/* In a checked world: a caller that has the world may write the resource, under any of its keys. */
static void allow_write(weft_world *world, const wf_type *type) {
    if (!world->checks || !type->resource) return;
    const wf_type *object = wf_resource_object(type);
    for (size_t i = 0; i < world->resources.count; i++)
        if (wf_resource_object(world->resources.items[i]) == object)
            wf_checks_allow_write(world->checks, world->resources.items[i]);
}

/* Counts those whose `init` is running, which are listed after the ones it asks for. */
static bool reserve_entry(weft_world *world) {
    return WF_RESERVE(&world->allocator, &world->resources,
                      world->resources.count + world->resource_init_depth +
                          world->resources_reserved + 1);
}

/* Returns the value's address. The type must already be off the world's list. */
static void *detach(wf_type *type) {
    void *value = type->resource;
    type->resource = NULL;
    type->alias_of = NULL;
    type->borrowed = false;
    return value;
}

/* Destroys and frees a value that the world owns. With an `out`, the value moves there instead. */
static void release_value(weft_world *world, wf_type *type, void *out) {
    const bool owned = !type->borrowed;
    void *value = detach(type);
    if (out) memmove(out, value, type->descriptor.type.size);
    if (owned && !out) wf_value_destroy(world, &type->descriptor.type, value);
    if (owned) wf_resource_free(&world->allocator, type, value);
}

/* Searches from the end, since a restore removes the latest first. */
static void unlist(weft_world *world, const wf_type *type) {
    wf_type **last = world->resources.items + --world->resources.count;
    wf_type **place = last;
    while (*place != type)
        place--;
    memmove(place, place + 1, (size_t)(last - place) * sizeof(wf_type *));
}

static void remove_keys_into(weft_world *world, const wf_type *type) {
    size_t kept = 0;
    for (size_t i = 0; i < world->resources.count; i++) {
        wf_type *other = world->resources.items[i];
        if (wf_overlaps(type, type->resource, other))
            detach(other);
        else
            world->resources.items[kept++] = other;
    }
    world->resources.count = kept;
}

/* Also removes the keys that were provided with a part of a value that the world owns. */
static void remove_resource(weft_world *world, wf_type *type, void *out) {
    allow_write(world, type);
    unlist(world, type);
    /* `aliasing` is 0 until some two resources have shared an object. */
    if (world->aliasing && wf_is_aliased(world, type, type->resource)) {
        if (!type->borrowed) remove_keys_into(world, type);
        wf_aliases_regroup(world);
    }
    release_value(world, type, out);
}

void wf_resource_remove(weft_world *world, wf_type *type) {
    WF_ASSERT(type->resource);
    remove_resource(world, type, NULL);
}

static void begin_init(weft_world *world, wf_type *type) {
    type->initializing = true;
    world->resource_init_depth++;
}

static void end_init(weft_world *world, wf_type *type) {
    world->resource_init_depth--;
    type->initializing = false;
}

/* For a resource that is absent or borrowed. */
static weft_status make_resource(weft_world *world, const char *function, wf_type *type,
                                 const void *data) {
    WF_ASSERT(!type->resource || type->borrowed);
    void *storage = reserve_entry(world) ? wf_resource_alloc(&world->allocator, type) : NULL;
    if (!storage) return WF_FAIL_MEMORY(world, function);
    wf_store(storage, data, type->descriptor.type.size);
    if (type->resource) remove_resource(world, type, NULL);
    begin_init(world, type);
    if (!data) wf_value_init(world, &type->descriptor.type, storage);
    end_init(world, type);
    type->resource = storage;
    WF_PUT(&world->resources, type);
    return WEFT_OK;
}

static weft_status set_resource(weft_world *world, const char *function, weft_value value) {
    wf_type *type = NULL;
    weft_status status = wf_type_register(world, function, value.type, &type);
    if (status == WEFT_OK)
        status = wf_check_game_write(world, function, type, type->descriptor.type.transient);
    if (status != WEFT_OK || (value.data && value.data == type->resource)) return status;
    if (!type->resource || type->borrowed) return make_resource(world, function, type, value.data);
    allow_write(world, type);
    begin_init(world, type);
    wf_value_replace(world, type, type->resource, value.data);
    end_init(world, type);
    return WEFT_OK;
}

weft_status weft_resource_set(weft_world *world, const weft_type *type, const void *data) {
    const weft_value value = {type, data};
    weft_status status = wf_enter(world, WF_ITERATING, __func__);
    if (status == WEFT_OK) {
        const wf_savepoint savepoint = wf_savepoint_of(world);
        status = wf_roll_back_on_failure(world, savepoint, set_resource(world, __func__, value));
    }
    if (status != WEFT_OK) wf_values_discard_unless_stored(world, WEFT_NO_ENTITY, &value, 1);
    return status;
}

static weft_status make_lazily(weft_world *world, const char *function, wf_type *type) {
    if (world->role == WF_PLAYING || type->descriptor.type.transient)
        return make_resource(world, function, type, NULL);
    begin_init(world, type);
    const bool made = make_placeholder(world, type);
    end_init(world, type);
    return made ? WEFT_OK : WF_FAIL_MEMORY(world, function);
}

static weft_status check_lazy_make(const weft_world *world, const char *function,
                                   const weft_type *type, const wf_type *known) {
    if (known && known->initializing)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the lazy resource \"%s\" is asked for while its own .init runs; break "
                       "the cycle",
                       function, type->name);
    /* Any other callback is inside a call that may still roll back the types registered here. */
    const wf_phase phase = wf_phase_of(world);
    if (phase < WF_REPORTING || (phase == WF_SEALED && world->resource_init_depth)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_BUSY,
                   "%s: the lazy resource \"%s\" cannot be made from this callback; ask for it "
                   "beforehand",
                   function, type->name);
}

weft_status wf_resource_get_or_make(weft_world *world, const char *function, const weft_type *type,
                                    wf_type **found) {
    weft_status status = wf_type_look_up(world, function, type, found);
    const wf_type *known = *found;
    if (known) allow_write(world, known);
    if (status != WEFT_OK || (known && known->resource) ||
        !wf_effective_descriptor(world, type)->lazy)
        return status;
    status = check_lazy_make(world, function, type, known);
    if (status != WEFT_OK) return status;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    status = wf_type_register(world, function, type, found);
    if (status == WEFT_OK) status = make_lazily(world, function, *found);
    if (status != WEFT_OK) *found = NULL;
    return wf_roll_back_on_failure(world, savepoint, status);
}

weft_status wf_resources_prepare(weft_world *world, const char *function, wf_terms terms) {
    WF_ASSERT(wf_phase_of(world) != WF_SHARED);
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < terms.count && status == WEFT_OK; i++) {
        wf_type *type = terms.items[i].type;
        if (wf_term_names_resource(&terms.items[i]) && !type->resource)
            status = wf_resource_get_or_make(world, function, &type->descriptor.type, &type);
    }
    return status;
}

void *weft_resource_get(weft_world *world, const weft_type *type) {
    wf_type *known;
    if (wf_enter(world, WF_SEALED, __func__) != WEFT_OK ||
        wf_resource_get_or_make(world, __func__, type, &known) != WEFT_OK || !known)
        return NULL;
    if (WF_UNLIKELY(world->role == WF_PRESENTING) && known->resource &&
        !protect_resource(world, known))
        (void)WF_FAIL_MEMORY(world, __func__);
    return known->resource;
}

weft_status weft_resource_take(weft_world *world, const weft_type *type, void *out) {
    wf_type *known = NULL;
    weft_status status = wf_enter(world, WF_IDLE, __func__);
    if (status == WEFT_OK) status = wf_type_look_up(world, __func__, type, &known);
    if (status != WEFT_OK) return status;
    if (!known || !known->resource) return WEFT_ERR_ABSENT;
    if (!known->borrowed) status = wf_check_game_write(world, __func__, known, true);
    if (status == WEFT_OK) remove_resource(world, known, out);
    return status;
}

static weft_status check_object(const weft_world *world, const char *function, const wf_type *type,
                                const void *object) {
    const char *name = wf_type_name(type);
    if ((uintptr_t)object % type->descriptor.type.align)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the object is not aligned to %zu bytes, as \"%s\" asks; pass one of "
                       "that type",
                       function, type->descriptor.type.align, name);
    if (type->resource && !type->borrowed && wf_overlaps(type, object, type))
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the object lies in the value of \"%s\" that it would replace; provide "
                       "it under another key",
                       function, name);
    return WEFT_OK;
}

static weft_status provide(weft_world *world, const char *function, const weft_type *key,
                           void *object) {
    wf_type *type = NULL;
    weft_status status = wf_type_register(world, function, key, &type);
    if (status != WEFT_OK || type->resource == object) return status;
    status = check_object(world, function, type, object);
    if (status == WEFT_OK && type->resource && !type->borrowed)
        status = wf_check_game_write(world, function, type, true);
    if (status != WEFT_OK) return status;
    if (!reserve_entry(world)) return WF_FAIL_MEMORY(world, function);
    if (type->resource) remove_resource(world, type, NULL);
    type->resource = object;
    type->borrowed = true;
    WF_PUT(&world->resources, type);
    if (wf_is_aliased(world, type, object)) wf_aliases_regroup(world);
    return WEFT_OK;
}

weft_status weft_resource_provide(weft_world *world, const weft_type *type, void *object) {
    const weft_status status = wf_enter(world, WF_IDLE, __func__);
    if (status != WEFT_OK) return status;
    if (!object) return WF_FAIL_NULL(world, __func__, "object");
    const wf_savepoint savepoint = wf_savepoint_of(world);
    return wf_roll_back_on_failure(world, savepoint, provide(world, __func__, type, object));
}

void wf_resources_end_start_up(weft_world *world) {
    for (size_t i = 0; !world->started && i < world->resources.count; i++)
        world->resources.items[i]->set_at_start_up = true;
    world->started = true;
}

void wf_resources_roll_back(weft_world *world, size_t count) {
    while (world->resources.count > count) {
        wf_type *type = world->resources.items[--world->resources.count];
        if (world->checks) wf_checks_allow_write(world->checks, type);
        if (type->borrowed) world->aliasing++;
        release_value(world, type, NULL);
    }
}

void wf_resources_release(weft_world *world) {
    release_placeholders(world);
    wf_resources_roll_back(world, 0);
    WF_RELEASE(&world->allocator, &world->resources);
}
