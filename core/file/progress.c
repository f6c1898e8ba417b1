/* The sections "counters" and "ledger": how far the world and its attachments have come. */
#include "core/file/sections.h"

enum { LEAST_ENTRY_BYTES = 16 };

static bool counters_are_sound(const wf_image *image) {
    return image->next_id >= WF_FIRST_ID && image->next_id <= WF_LAST_ID &&
           image->now >= WF_STAMPS_AT_FIRST.now && image->now <= WF_LAST_SAVED_STAMP;
}

void wf_write_counters(wf_saving *saving) {
    if (!counters_are_sound(saving->image))
        wf_reject(saving->out->outcome, WEFT_ERR_LIMIT,
                  "the world has run out of ids or change stamps, so the file could not be "
                  "loaded; make a new world");
    wf_write_number(saving->out, 8, saving->image->next_id);
    wf_write_number(saving->out, 8, saving->image->now);
}

bool wf_read_counters(wf_loading *loading, wf_input *in) {
    loading->image->next_id = wf_read_number(in, 8);
    loading->image->now = wf_read_number(in, 8);
    return counters_are_sound(loading->image) ||
           wf_reject_malformed(in->outcome, "its next id or its present stamp is out of range");
}

void wf_write_ledger(wf_saving *saving) {
    const wf_ledger *ledger = &saving->image->ledger;
    wf_write_number(saving->out, 4, ledger->entries.count);
    for (size_t i = 0; i < ledger->entries.count; i++) {
        const wf_entry *entry = &ledger->entries.items[i];
        wf_write_number(saving->out, 8, entry->key);
        wf_write_number(saving->out, 8, entry->count);
        for (size_t k = 0; k < entry->count; k++)
            wf_write_number(saving->out, 8, ledger->words.items[entry->first + k]);
    }
}

bool wf_read_ledger(wf_loading *loading, wf_input *in) {
    wf_image *image = loading->image;
    const size_t entries = wf_read_count(in, 4, LEAST_ENTRY_BYTES);
    uint64_t previous = 0;
    for (size_t i = 0; i < entries; i++) {
        const uint64_t key = wf_read_number(in, 8);
        const size_t count = wf_read_count(in, 8, sizeof(uint64_t));
        if ((i && key <= previous) || !wf_input_ok(in))
            return wf_reject_malformed(in->outcome, "its ledger is out of order");
        previous = key;
        uint64_t *words = wf_ledger_add(&image->ledger, &image->allocator, key, count);
        if (!words) return wf_reject_for_memory(in->outcome);
        for (size_t k = 0; k < count; k++)
            words[k] = wf_read_number(in, 8);
    }
    wf_ledger_close(&image->ledger);
    return true;
}
