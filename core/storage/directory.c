#include "core/storage/directory.h"

static wf_shortcuts no_shortcuts(void) {
    wf_shortcuts none;
    for (size_t i = 0; i < WF_SHORTCUTS; i++)
        none.by_key[i] = (wf_shortcut){WF_UNSOUND_KEY, 0};
    return none;
}

/* A key has two places. Every type tries its first before any takes a second, and tags come last.
 */
static wf_shortcuts shortcuts_of(const wf_archetype *archetype, size_t segment) {
    wf_shortcuts made = no_shortcuts();
    const uint64_t memory = (uintptr_t)archetype->segments[segment].memory;
    const size_t first_row = segment << archetype->row_shift;
    for (size_t turn = 0; turn < 4; turn++) {
        for (const wf_column *column = archetype->columns; column->key; column++) {
            const size_t home = column->key / sizeof(wf_shortcut) % WF_SHORTCUTS;
            wf_shortcut *place = &made.by_key[home ^ (turn & 1)];
            if (column->split || (column->size != 0) != (turn < 2) ||
                place->key != WF_UNSOUND_KEY || made.by_key[home].key == column->key)
                continue;
            *place = (wf_shortcut){column->key,
                                   memory + column->offset - (uint64_t)first_row * column->size};
        }
    }
    return made;
}

bool wf_directory_reserve(wf_directory *directory, const weft_allocator *allocator, size_t extra) {
    const size_t needed = wf_max(directory->owners.count, 1) + extra;
    if (needed >= WF_CHANGING || !WF_RESERVE(allocator, &directory->shortcuts, needed) ||
        !WF_RESERVE(allocator, &directory->owners, needed))
        return false;
    if (directory->owners.count) return true;
    WF_PUT(&directory->shortcuts, no_shortcuts());
    WF_PUT(&directory->owners, NULL);
    return true;
}

static void list_segment(wf_directory *directory, wf_archetype *archetype, size_t segment) {
    archetype->segments[segment].id = (uint32_t)directory->owners.count;
    WF_PUT(&directory->shortcuts, shortcuts_of(archetype, segment));
    WF_PUT(&directory->owners, archetype);
}

void wf_directory_update(wf_directory *directory, wf_archetype *archetype) {
    const wf_segment *segments = archetype->segments;
    if (segments[0].id) directory->shortcuts.items[segments[0].id] = shortcuts_of(archetype, 0);
    for (size_t i = wf_segments_for(archetype, archetype->capacity); i-- > 0 && !segments[i].id;)
        list_segment(directory, archetype, i);
}

void wf_directory_unlist(wf_directory *directory, const wf_archetype *archetype) {
    for (size_t i = 0; i < wf_segments_for(archetype, archetype->capacity); i++)
        directory->owners.items[archetype->segments[i].id] = NULL;
    while (directory->owners.count > 1 && !directory->owners.items[directory->owners.count - 1])
        directory->owners.count--;
    directory->shortcuts.count = directory->owners.count;
}

void wf_directory_rebuild(wf_directory *directory, const weft_allocator *allocator,
                          wf_entities *entities, wf_archetype *const *archetypes, size_t count) {
    directory->shortcuts.count = directory->owners.count = 1;
    for (size_t i = 0; i < count; i++) {
        wf_archetype *archetype = archetypes[i];
        for (size_t segment = 0; segment < wf_segments_for(archetype, archetype->capacity);
             segment++)
            list_segment(directory, archetype, segment);
        for (uint32_t row = 0; row < archetype->count; row++)
            wf_slot_place(wf_entity_find(entities, *wf_id_at(wf_place_of(archetype, row))),
                          archetype, row);
    }
    WF_SHRINK(allocator, &directory->shortcuts, directory->shortcuts.count);
    WF_SHRINK(allocator, &directory->owners, directory->owners.count);
}

bool wf_directory_is_current(const wf_directory *directory, const wf_archetype *archetype) {
    for (size_t i = 0; i < wf_segments_for(archetype, archetype->capacity); i++) {
        const uint32_t id = archetype->segments[i].id;
        if (id >= directory->owners.count || directory->owners.items[id] != archetype) return false;
        const wf_shortcuts right = shortcuts_of(archetype, i);
        for (size_t k = 0; k < WF_SHORTCUTS; k++) {
            const wf_shortcut *listed = &directory->shortcuts.items[id].by_key[k];
            if (listed->key != right.by_key[k].key || listed->origin != right.by_key[k].origin)
                return false;
        }
    }
    return true;
}

void wf_directory_release(wf_directory *directory, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &directory->shortcuts);
    WF_RELEASE(allocator, &directory->owners);
}
