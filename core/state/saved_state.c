#include "core/state/saved_state.h"

#include "core/base/hash.h"
#include "core/base/sort.h"
#include "core/state/module.h"

#include <string.h>

uint64_t *wf_saved_state_add(wf_saved_state *saved_state, const weft_allocator *allocator,
                             uint64_t key, size_t count) {
    /* One word more, so that even an empty entry has an address. */
    if (!WF_RESERVE(allocator, &saved_state->entries, 2 * (saved_state->entries.count + 1)) ||
        !WF_RESERVE(allocator, &saved_state->words, saved_state->words.count + count + 1))
        return NULL;
    uint64_t *words = saved_state->words.items + saved_state->words.count;
    WF_PUT(&saved_state->entries,
           (wf_saved_entry){.key = key, .first = saved_state->words.count, .count = count});
    saved_state->words.count += count;
    return words;
}

bool wf_saved_state_label(const wf_save_context *saving, const wf_schema *schema,
                          const char *name) {
    WF_ASSERT(saving->for_file || saving->saved_state->entries.count);
    wf_saved_state *saved_state = saving->saved_state;
    const size_t size = strlen(name) + 1;
    if (saving->for_file) return true;
    if (!WF_RESERVE(&saving->world->allocator, &saved_state->names,
                    saved_state->names.count + size))
        return false;
    wf_saved_entry *entry = &saved_state->entries.items[saved_state->entries.count - 1];
    entry->schema = schema;
    entry->name = saved_state->names.count;
    memcpy(saved_state->names.items + entry->name, name, size);
    saved_state->names.count += size;
    return true;
}

static int compare_entries(const void *a, const void *b) {
    const uint64_t left = ((const wf_saved_entry *)a)->key;
    const uint64_t right = ((const wf_saved_entry *)b)->key;
    return (left > right) - (left < right);
}

void wf_saved_state_sort(wf_saved_state *saved_state) {
    wf_sort(saved_state->entries.items, saved_state->entries.count, sizeof(wf_saved_entry),
            compare_entries);
}

void wf_saved_state_release(wf_saved_state *saved_state, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &saved_state->entries);
    WF_RELEASE(allocator, &saved_state->words);
    WF_RELEASE(allocator, &saved_state->names);
}

wf_words wf_saved_state_find(const wf_saved_state *saved_state, uint64_t key) {
    for (size_t low = 0, high = saved_state->entries.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const wf_saved_entry *entry = &saved_state->entries.items[middle];
        if (entry->key == key)
            return (wf_words){saved_state->words.items + entry->first, entry->count};
        if (entry->key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return (wf_words){0};
}

static uint64_t serial_key(const char *kind, uint64_t serial) {
    return wf_mix(wf_mix_text(wf_mix_text(0, "serial"), kind), serial);
}

uint64_t *wf_save_unnamed(const wf_save_context *saving, uint64_t key, const char *kind,
                          uint64_t serial, size_t count) {
    const weft_allocator *allocator = &saving->world->allocator;
    if (!saving->for_file) {
        uint64_t *alias =
            wf_saved_state_add(saving->saved_state, allocator, serial_key(kind, serial), 1);
        if (!alias) return NULL;
        *alias = key;
    }
    return wf_saved_state_add(saving->saved_state, allocator, key, count);
}

uint64_t wf_unnamed_key(const wf_load_context *loading, uint64_t key, const char *kind,
                        uint64_t serial) {
    if (!loading->same_world) return key;
    const uint64_t alias_key = serial_key(kind, serial);
    const wf_words alias = wf_saved_state_find(loading->saved_state, alias_key);
    return alias.items ? alias.items[0] : alias_key;
}

wf_words wf_find_unnamed(const wf_load_context *loading, uint64_t key, const char *kind,
                         uint64_t serial) {
    return wf_saved_state_find(loading->saved_state, wf_unnamed_key(loading, key, kind, serial));
}

weft_status wf_refuse_words(const wf_load_context *loading, const char *what) {
    return WF_FAIL(loading->world, WEFT_ERR_FORMAT,
                   "%s: the saved state of the %s is damaged; use another file", loading->function,
                   what);
}

void wf_load_modules(const wf_load_context *loading) {
    WF_EACH_MODULE(module, loading->world, load) {
        module->type->load(module, loading);
    }
}
