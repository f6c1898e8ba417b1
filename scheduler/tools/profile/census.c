#include "core/base/sort.h"
#include "scheduler/tools/profile/analysis.h"

static const char separator[] = ", ";

static const char *shown_name(const wf_type *type) {
    return type->meta && type->meta->name ? type->meta->name : wf_type_name(type);
}

static const char *list_types(wf_heap *heap, const wf_archetype *archetype) {
    size_t size = 1;
    for (const wf_column *column = archetype->columns; column->key; column++)
        size += strlen(shown_name(column->type)) + strlen(separator);
    char *list = wf_heap_alloc(heap, size, 1);
    if (!list) return "";
    char *end = list;
    for (const wf_column *column = archetype->columns; column->key; column++)
        end = stpcpy(end == list ? end : stpcpy(end, separator), shown_name(column->type));
    return list;
}

/* Without the padding of split types. */
static size_t stored_row_size(const wf_archetype *archetype) {
    size_t size = sizeof(weft_entity);
    for (size_t i = 0; i < archetype->array_count; i++)
        size += archetype->columns[i].size;
    return size;
}

static int compare_sizes(const void *left, const void *right) {
    const weft_archetype_profile *a = left;
    const weft_archetype_profile *b = right;
    if (a->reserved_bytes != b->reserved_bytes)
        return a->reserved_bytes > b->reserved_bytes ? -1 : 1;
    return strcmp(a->types, b->types);
}

void wf_take_census(weft_profile *profile, wf_heap *heap, const weft_world *world) {
    const size_t count = world->catalog.all.count;
    weft_archetype_profile *census = WF_HEAP_ARRAY(heap, weft_archetype_profile, 2 * count);
    if (!census) return;
    for (size_t i = 0; i < count; i++) {
        const wf_archetype *archetype = world->catalog.all.items[i];
        census[i] = (weft_archetype_profile){list_types(heap, archetype), archetype->count,
                                             archetype->count * stored_row_size(archetype),
                                             wf_archetype_reserved_bytes(archetype)};
    }
    wf_sort(census, count, sizeof *census, compare_sizes);
    profile->archetypes = census;
    profile->archetype_count = count;
}
