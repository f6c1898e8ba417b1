/* The section "types", and the references to it. */
#include "core/file/sections.h"
#include "core/types/values.h"

enum { LEAST_TYPE_BYTES = 3 };

static int compare_names(const void *a, const void *b) {
    return strcmp(wf_type_name(*(const wf_type *const *)a),
                  wf_type_name(*(const wf_type *const *)b));
}

/* Where a type is in the list, or would be. */
static size_t place_of(const wf_saving *saving, const wf_type *type) {
    size_t low = 0;
    for (size_t high = saving->types.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (compare_names(&saving->types.items[middle], &type) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void list_type(wf_saving *saving, const wf_type *type) {
    const wf_type **items = saving->types.items;
    const size_t place = place_of(saving, type);
    if (place < saving->types.count && items[place] == type) return;
    memmove(items + place + 1, items + place, (saving->types.count++ - place) * sizeof *items);
    items[place] = type;
}

/* Only those in use, so that a file owes nothing to types that its world merely met. */
static bool list_types(wf_saving *saving) {
    const wf_image *image = saving->image;
    if (!WF_RESERVE(saving->out->allocator, &saving->types, image->types.count))
        return wf_reject_for_memory(saving->out->outcome);
    for (size_t i = 0; i < image->tables.count; i++) {
        const wf_archetype *table = image->tables.items[i];
        for (size_t k = 0; table->count && k < table->column_count; k++)
            list_type(saving, table->columns[k].type);
    }
    for (size_t i = 0; i < image->resources.count; i++)
        list_type(saving, image->resources.items[i]);
    for (size_t i = 0; i < image->backlogs.count; i++)
        if (image->backlogs.items[i].log.held.count)
            list_type(saving, image->backlogs.items[i].type);
    return true;
}

void wf_write_types(wf_saving *saving) {
    if (!list_types(saving)) return;
    wf_write_number(saving->out, 4, saving->types.count);
    for (size_t i = 0; i < saving->types.count; i++) {
        wf_write_name(saving->out, wf_type_name(saving->types.items[i]));
        wf_write_layout(saving->out, &saving->types.items[i]->own.type);
    }
}

static bool read_type(wf_loading *loading, wf_input *in, const char *name) {
    const wf_type *known = wf_type_by_name(&loading->world->types, name);
    if (!known && !loading->skips_unknown)
        return wf_reject(in->outcome, WEFT_ERR_FORMAT,
                         "the file has the type \"%s\", which the world does not know; register "
                         "it with weft_type_register, or set .skip_unknown_types",
                         name);
    const wf_stored_type stored = {.type = known ? wf_image_type(loading->image, &known->own.type)
                                                 : NULL,
                                   .pattern = loading->patterns.all.count};
    if (known && !stored.type) return wf_reject_for_memory(in->outcome);
    WF_PUT(&loading->types, stored);
    return wf_read_layout(in, &loading->patterns, known ? &stored.type->own.type : NULL);
}

bool wf_read_types(wf_loading *loading, wf_input *in) {
    const size_t count = wf_read_count(in, 4, LEAST_TYPE_BYTES);
    if (count > WEFT_MAX_TYPES) return wf_reject_malformed(in->outcome, "it has too many types");
    if (!WF_RESERVE(&loading->image->allocator, &loading->types, count))
        return wf_reject_for_memory(in->outcome);
    wf_name previous = {""};
    for (size_t i = 0; i < count; i++) {
        wf_name name = {""};
        wf_read_name(in, &name);
        if (strcmp(previous.text, name.text) >= 0)
            return wf_reject_malformed(in->outcome, "its types are out of order");
        if (!read_type(loading, in, name.text)) return false;
        previous = name;
    }
    return true;
}

void wf_write_type_number(const wf_saving *saving, const wf_type *type) {
    wf_write_number(saving->out, 4, place_of(saving, type));
}

wf_stored_type *wf_read_type_number(const wf_loading *loading, wf_input *in,
                                    const wf_stored_type **previous) {
    const uint64_t number = wf_read_number(in, 4);
    wf_stored_type *stored = number < loading->types.count ? &loading->types.items[number] : NULL;
    if (!stored || (previous && *previous && *previous >= stored))
        wf_reject_malformed(in->outcome, "a type's number is too high, or out of order");
    if (previous) *previous = stored;
    return wf_input_ok(in) ? stored : NULL;
}

bool wf_load_value(const wf_loading *loading, wf_input *in, const wf_stored_type *stored,
                   void *zeroed) {
    const weft_type *type = &stored->type->own.type;
    const wf_pattern *pattern = &loading->patterns.all.items[stored->pattern];
    if (type->init) wf_value_init(loading->world, type, zeroed);
    return wf_read_value(in, pattern, type, zeroed);
}
