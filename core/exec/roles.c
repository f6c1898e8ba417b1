#include "core/commands/commands.h"
#include "core/exec/resources.h"
#include "core/query/resources.h"
#include "core/types/values.h"

/* What the type's callback queues is dropped, since another peer does not call it. */
static void call_unseen(weft_world *world, wf_placeholder preview,
                        void (*callback)(weft_world *, const weft_type *, void *)) {
    const wf_role role = world->role;
    const wf_discard_scope discard_scope = wf_discard_scope_begin(world);
    world->role = WF_DISCARDING;
    callback(world, &preview.type->own.type, preview.value);
    wf_discard_scope_end(world, discard_scope);
    world->role = role;
}

static void destroy(weft_world *world, wf_placeholder preview) {
    call_unseen(world, preview, wf_value_destroy);
    wf_resource_free(&world->allocator, preview.type, preview.value);
}

static void destroy_all(weft_world *world) {
    while (world->placeholders.count)
        destroy(world, world->placeholders.items[--world->placeholders.count]);
}

static void show(weft_world *world) {
    size_t kept = 0;
    for (size_t i = 0; i < world->placeholders.count; i++) {
        const wf_placeholder preview = world->placeholders.items[i];
        if (preview.type->resource) {
            destroy(world, preview);
        } else {
            preview.type->resource = preview.value;
            world->placeholders.items[kept++] = preview;
        }
    }
    world->placeholders.count = kept;
}

wf_role wf_role_begin(weft_world *world, wf_role role) {
    const wf_role outer = world->role;
    if (role == WF_PLAYING) return outer;
    world->role = role;
    if (outer == WF_PLAYING) show(world);
    return outer;
}

bool wf_protect_resource(weft_world *world, const wf_type *type) {
    wf_protected_resources *all = &world->protected_resources;
    const size_t size = type->own.type.size;
    for (size_t i = 0; i < all->types.count; i++)
        if (all->types.items[i] == type) return true;
    if (!size || !wf_has_saved_resource(type)) return true;
    if (!WF_RESERVE(&world->allocator, &all->bytes, all->bytes.count + size) ||
        !WF_PUSH(&world->allocator, &all->types, type))
        return false;
    memcpy(all->bytes.items + all->bytes.count, type->resource, size);
    all->bytes.count += size;
    return true;
}

/* An owning value's former bytes may point to freed memory, so its change is only reported. */
static void undo_writes(weft_world *world) {
    wf_protected_resources *all = &world->protected_resources;
    const char *copy = all->bytes.items;
    for (size_t i = 0; i < all->types.count; i++) {
        const wf_type *type = all->types.items[i];
        const size_t size = type->own.type.size;
        if (memcmp(type->resource, copy, size) != 0) {
            if (!type->own.type.destroy) memcpy(type->resource, copy, size);
            wf_refuse_presentation(world, "weft_resource_get", wf_type_name(type));
        }
        copy += size;
    }
    all->types.count = all->bytes.count = 0;
}

void wf_role_end(weft_world *world, wf_role outer) {
    if (outer == WF_PLAYING && world->role != outer) {
        undo_writes(world);
        for (size_t i = 0; i < world->placeholders.count; i++)
            world->placeholders.items[i].type->resource = NULL;
        /* Hooks may have written them. */
        if (world->role == WF_DISCARDING) destroy_all(world);
    }
    world->role = outer;
}

bool wf_placeholder_make(weft_world *world, wf_type *type) {
    /* Those in the making are listed after the ones that their `init` asks for. */
    const size_t most = world->placeholders.count + world->resource_init_depth;
    const wf_placeholder preview = {type, WF_RESERVE(&world->allocator, &world->placeholders, most)
                                              ? wf_resource_alloc(&world->allocator, type)
                                              : NULL};
    if (!preview.value) return false;
    wf_store(preview.value, NULL, type->own.type.size);
    call_unseen(world, preview, wf_value_init);
    type->resource = preview.value;
    WF_PUT(&world->placeholders, preview);
    return true;
}

void wf_placeholders_release(weft_world *world) {
    destroy_all(world);
    WF_RELEASE(&world->allocator, &world->placeholders);
    WF_RELEASE(&world->allocator, &world->protected_resources.types);
    WF_RELEASE(&world->allocator, &world->protected_resources.bytes);
}
