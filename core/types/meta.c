/* Metadata of types and systems: inheriting, computing and storing it. */
#include "core/types/types.h"

#include <string.h>

enum { MAX_STRINGS = 3 + WEFT_MAX_META_TAGS };

/* The members of a weft_meta that hold a string. */
typedef struct string_list {
    const char **members[MAX_STRINGS];
    size_t count;
} string_list;

static string_list strings_of(weft_meta *meta) {
    string_list found = {.count = 0};
    if (meta->name) found.members[found.count++] = &meta->name;
    if (meta->group) found.members[found.count++] = &meta->group;
    if (meta->description) found.members[found.count++] = &meta->description;
    for (size_t i = 0; i < WEFT_MAX_META_TAGS; i++)
        if (meta->tags[i]) found.members[found.count++] = &meta->tags[i];
    return found;
}

/* Resolved metadata, in one allocation with its strings. */
typedef struct stored_meta {
    weft_meta meta;
    size_t size;
    char strings[];
} stored_meta;

/* Keeps only the members that tools show, and closes the gaps between the tags. */
static weft_meta normalize(const weft_meta *meta) {
    weft_meta normal = {.name = meta->name,
                        .color = meta->color,
                        .group = meta->group,
                        .description = meta->description};
    size_t count = 0;
    for (size_t i = 0; i < WEFT_MAX_META_TAGS; i++)
        if (meta->tags[i]) normal.tags[count++] = meta->tags[i];
    return normal;
}

static weft_status inherit(const weft_world *world, const char *function, weft_meta *meta,
                           const weft_type *base) {
    wf_type *known;
    const weft_status status = wf_type_look_up(world, function, base, &known);
    if (status != WEFT_OK) return status;
    if (!known || !known->meta)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the base \"%s\" has no metadata to inherit; call weft_type_set_meta "
                       "for it first",
                       function, base->name);
    const weft_meta *from = known->meta;
    if (!meta->name) meta->name = from->name;
    if (!meta->color) meta->color = from->color;
    if (!meta->group) meta->group = from->group;
    if (!meta->description) meta->description = from->description;
    if (!meta->tags[0]) memcpy(meta->tags, from->tags, sizeof meta->tags);
    return WEFT_OK;
}

static weft_status store(weft_world *world, const char *function, weft_meta meta,
                         weft_meta **resolved) {
    const string_list all = strings_of(&meta);
    if (!all.count && !meta.color) return WEFT_OK;
    size_t size = sizeof(stored_meta);
    for (size_t i = 0; i < all.count; i++) {
        const size_t length = strlen(*all.members[i]);
        if (length > WEFT_MAX_NAME && all.members[i] != &meta.description)
            return wf_check_name(world, function, "metadata", *all.members[i]);
        size += length + 1;
    }
    stored_meta *stored = wf_alloc_zeroed(&world->allocator, size);
    if (!stored) return WF_FAIL_MEMORY(world, function);
    char *cursor = stored->strings;
    for (size_t i = 0; i < all.count; i++)
        *all.members[i] = wf_copy_text(&cursor, *all.members[i]);
    stored->meta = meta;
    stored->size = size;
    *resolved = &stored->meta;
    return WEFT_OK;
}

weft_status wf_meta_resolve(weft_world *world, const char *function, const weft_meta *given,
                            weft_meta **resolved) {
    *resolved = NULL;
    if (!given) return WEFT_OK;
    weft_meta meta = normalize(given);
    const weft_status status = given->base ? inherit(world, function, &meta, given->base) : WEFT_OK;
    if (status != WEFT_OK) return status;
    if (given->compute) {
        /* Sealed, since setting the base's metadata from the callback would free the inherited
         * strings. */
        const wf_phase phase = wf_seal(world);
        given->compute(&meta, given->context);
        wf_unseal(world, phase);
    }
    return store(world, function, normalize(&meta), resolved);
}

void wf_meta_free(const weft_allocator *allocator, weft_meta *meta) {
    if (meta) wf_free(allocator, meta, ((stored_meta *)meta)->size);
}

weft_status weft_type_set_meta(weft_world *world, const weft_type *type, const weft_meta *meta) {
    weft_meta *resolved = NULL;
    wf_type *record;
    weft_status status = wf_enter(world, WF_IDLE, __func__);
    if (status == WEFT_OK) status = wf_type_look_up(world, __func__, type, &record);
    if (status == WEFT_OK) status = wf_meta_resolve(world, __func__, meta, &resolved);
    if (status != WEFT_OK) return status;
    const wf_types before = world->types;
    status = wf_type_register(world, __func__, type, &record);
    wf_meta_free(&world->allocator, status == WEFT_OK ? record->meta : resolved);
    if (status == WEFT_OK) record->meta = resolved;
    return wf_types_roll_back_on_failure(world, &before, status);
}

const weft_meta *weft_type_meta(const weft_world *world, const weft_type *type) {
    wf_type *known;
    if (wf_enter(world, WF_SEALED, __func__) != WEFT_OK ||
        wf_type_look_up(world, __func__, type, &known) != WEFT_OK || !known)
        return NULL;
    return known->meta;
}
