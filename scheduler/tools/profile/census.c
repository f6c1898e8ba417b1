#include "core/base/sort.h"
#include "scheduler/tools/profile/analysis.h"

static const char separator[] = ", ";

static const char *shown_name(const wf_type *type) {
    return type->meta && type->meta->name ? type->meta->name : wf_type_name(type);
}

static const char *list_types(wf_region *region, const wf_archetype *archetype) {
    size_t size = 1;
    for (const wf_column *column = archetype->columns; column->key; column++)
        size += strlen(shown_name(column->type)) + strlen(separator);
    char *list = wf_region_alloc(region, size, 1);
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

void wf_list_archetypes(weft_profile *profile, wf_region *region, const weft_world *world) {
    const size_t count = world->catalog.all.count;
    weft_archetype_profile *archetypes = WF_REGION_ARRAY(region, weft_archetype_profile, 2 * count);
    if (!archetypes) return;
    for (size_t i = 0; i < count; i++) {
        const wf_archetype *archetype = world->catalog.all.items[i];
        archetypes[i] = (weft_archetype_profile){list_types(region, archetype), archetype->count,
                                                 archetype->count * stored_row_size(archetype),
                                                 wf_archetype_reserved_bytes(archetype)};
    }
    wf_sort(archetypes, count, sizeof *archetypes, compare_sizes);
    profile->archetypes = archetypes;
    profile->archetype_count = count;
}
