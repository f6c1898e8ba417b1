#include "core/snapshot/ledger.h"

#include "core/base/mix.h"
#include "core/base/sort.h"

uint64_t *wf_ledger_add(wf_ledger *ledger, const weft_allocator *allocator, uint64_t key,
                        size_t count) {
    /* One word more, so that even an empty entry has an address. */
    if (!WF_RESERVE(allocator, &ledger->entries, 2 * (ledger->entries.count + 1)) ||
        !WF_RESERVE(allocator, &ledger->words, ledger->words.count + count + 1))
        return NULL;
    uint64_t *words = ledger->words.items + ledger->words.count;
    WF_PUT(&ledger->entries, (wf_entry){.key = key, .first = ledger->words.count, .count = count});
    ledger->words.count += count;
    return words;
}

bool wf_ledger_label(const wf_giving *giving, const wf_schema *schema, const char *name) {
    wf_ledger *ledger = giving->ledger;
    const size_t size = strlen(name) + 1;
    if (giving->for_file) return true;
    if (!WF_RESERVE(&giving->world->allocator, &ledger->names, ledger->names.count + size))
        return false;
    wf_entry *entry = &ledger->entries.items[ledger->entries.count - 1];
    entry->schema = schema;
    entry->name = ledger->names.count;
    memcpy(ledger->names.items + entry->name, name, size);
    ledger->names.count += size;
    return true;
}

bool wf_give_filter(const wf_giving *giving, uint64_t key, const char *name,
                    const weft_query *query, const wf_cursor *cursor) {
    static const wf_schema schema = {.kind = WEFT_DIFFERENCE_CHANGES, .noun = "filter"};
    if (giving->for_file) return true;
    size_t count = 1;
    for (size_t i = 0; i < query->binding_count; i++)
        count += query->terms[i].changed;
    uint64_t *words =
        wf_ledger_add(giving->ledger, &giving->world->allocator, wf_mix(key, UINT64_MAX), count);
    if (!words) return false;
    *words++ = wf_cursor_get(cursor);
    for (size_t i = 0; i < query->binding_count; i++)
        if (query->terms[i].changed) *words++ = query->terms[i].key;
    return wf_ledger_label(giving, &schema, name);
}

static int compare_entries(const void *a, const void *b) {
    const uint64_t left = ((const wf_entry *)a)->key;
    const uint64_t right = ((const wf_entry *)b)->key;
    return (left > right) - (left < right);
}

void wf_ledger_close(wf_ledger *ledger) {
    wf_sort(ledger->entries.items, ledger->entries.count, sizeof(wf_entry), compare_entries);
}

void wf_ledger_release(wf_ledger *ledger, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &ledger->entries);
    WF_RELEASE(allocator, &ledger->words);
    WF_RELEASE(allocator, &ledger->names);
}

wf_words wf_ledger_find(const wf_ledger *ledger, uint64_t key) {
    for (size_t low = 0, high = ledger->entries.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const wf_entry *entry = &ledger->entries.items[middle];
        if (entry->key == key) return (wf_words){ledger->words.items + entry->first, entry->count};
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

uint64_t *wf_give_nameless(const wf_giving *giving, uint64_t key, const char *kind, uint64_t serial,
                           size_t count) {
    const weft_allocator *allocator = &giving->world->allocator;
    if (!giving->for_file) {
        uint64_t *alias = wf_ledger_add(giving->ledger, allocator, serial_key(kind, serial), 1);
        if (!alias) return NULL;
        *alias = key;
    }
    return wf_ledger_add(giving->ledger, allocator, key, count);
}

uint64_t wf_nameless_key(const wf_taking *taking, uint64_t key, const char *kind, uint64_t serial) {
    if (!taking->at_home) return key;
    const uint64_t alias_key = serial_key(kind, serial);
    const wf_words alias = wf_ledger_find(taking->ledger, alias_key);
    return alias.items ? alias.items[0] : alias_key;
}

wf_words wf_find_nameless(const wf_taking *taking, uint64_t key, const char *kind,
                          uint64_t serial) {
    return wf_ledger_find(taking->ledger, wf_nameless_key(taking, key, kind, serial));
}

weft_status wf_refuse_words(const wf_taking *taking, const char *what) {
    return WF_FAIL(taking->world, WEFT_ERR_FORMAT,
                   "%s: the saved state of the %s is damaged; use another file", taking->call,
                   what);
}
