/* Types whose resources overlap form a tree by `alias_of`. Its root is the first by name. */
#include "core/query/resources.h"

#include "core/base/hash.h"
#include "core/query/terms.h"

#include <string.h>

static size_t storage_size(const wf_type *type) {
    /* Whole cache lines, since systems write different resources at once. */
    return wf_round_up(wf_max(type->descriptor.type.size, 1), WF_CACHE_LINE);
}

void *wf_resource_alloc(const weft_allocator *allocator, const wf_type *type) {
    return wf_alloc(allocator, storage_size(type),
                    wf_max(type->descriptor.type.align, WF_CACHE_LINE));
}

void wf_resource_free(const weft_allocator *allocator, const wf_type *type, void *storage) {
    wf_free(allocator, storage, storage_size(type));
}

/* The type of an opaque object is a tag, and stands for the object's first byte. */
static size_t extent_of(const wf_type *type) {
    return wf_max(type->descriptor.type.size, 1);
}

bool wf_overlaps(const wf_type *type, const void *address, const wf_type *other) {
    const uintptr_t own = (uintptr_t)address;
    const uintptr_t theirs = (uintptr_t)other->resource;
    return own <= theirs ? theirs - own < extent_of(type) : own - theirs < extent_of(other);
}

bool wf_is_aliased(const weft_world *world, const wf_type *type, const void *address) {
    for (size_t i = 0; i < world->resources.count; i++) {
        const wf_type *other = world->resources.items[i];
        if (other != type && wf_overlaps(type, address, other)) return true;
    }
    return false;
}

static void join(wf_type *a, wf_type *b) {
    while (a->alias_of)
        a = a->alias_of;
    while (b->alias_of)
        b = b->alias_of;
    const int order = strcmp(wf_type_name(a), wf_type_name(b));
    if (order < 0) b->alias_of = a;
    if (order > 0) a->alias_of = b;
}

void wf_aliases_regroup(weft_world *world) {
    wf_type *const *all = world->resources.items;
    const size_t count = world->resources.count;
    for (size_t i = 0; i < count; i++)
        all[i]->alias_of = NULL;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; all[i]->borrowed && k < i; k++)
            if (wf_overlaps(all[i], all[i]->resource, all[k])) join(all[i], all[k]);
    world->aliasing++;
}

bool wf_terms_write_resource(wf_terms terms, const wf_type *type) {
    const wf_type *object = wf_resource_object(type);
    for (const wf_term *term = terms.items; term < terms.items + terms.count; term++)
        if (wf_term_names_resource(term) && term->writes &&
            wf_resource_object(term->type) == object)
            return true;
    return false;
}

uint64_t wf_hash_resource(wf_hasher *hasher, const wf_type *resource) {
    const weft_type *type = &resource->descriptor.type;
    if (!resource->resource || resource->borrowed || !wf_hasher_counts(hasher, type)) return 0;
    return wf_hash_value_checked(wf_mix_text(0, type->name), type, resource->resource,
                                 &hasher->unsaved);
}
