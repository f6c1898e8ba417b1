/* The sections "resources" and "events": the values that no entity has. */
#include "core/file/sections.h"

enum { LEAST_RESOURCE_BYTES = 12, LEAST_BACKLOG_BYTES = 20 };

static bool is_kept(const wf_stored_type *stored) {
    return stored->type && !stored->type->own.type.transient;
}

void wf_write_resources(wf_saving *saving) {
    wf_output *out = saving->out;
    wf_write_number(out, 4, saving->image->resources.count);
    for (size_t i = 0; i < saving->image->resources.count; i++) {
        const wf_type *type = saving->image->resources.items[i];
        wf_write_type_number(saving, type);
        const size_t start = wf_open_span(out, 8);
        wf_write_value(out, &type->own.type, type->resource);
        wf_close_span(out, 8, start);
    }
}

/* They are not charged: the world's types bound their memory, and no count in the file. */
bool wf_read_resources(wf_loading *loading, wf_input *in) {
    for (size_t left = wf_read_count(in, 4, LEAST_RESOURCE_BYTES); left; left--) {
        wf_stored_type *stored = wf_read_type_number(loading, in, NULL);
        wf_input bytes = wf_read_span(in, 8);
        if (!stored || !wf_input_ok(in)) return false;
        if (stored->has_resource) return wf_reject_malformed(in->outcome, "a resource comes twice");
        stored->has_resource = true;
        if (!is_kept(stored)) continue;
        void *value = wf_image_add_resource(loading->image, stored->type);
        if (!value) return wf_reject_for_memory(in->outcome);
        if (!wf_load_value(loading, &bytes, stored, value) || !wf_read_end(&bytes)) return false;
    }
    return true;
}

static void write_backlog(const wf_saving *saving, const wf_event_backlog *backlog) {
    wf_output *out = saving->out;
    const weft_type *type = &backlog->type->own.type;
    const wf_event_span events = backlog->log.held;
    wf_write_type_number(saving, backlog->type);
    wf_write_number(out, 8, events.count);
    for (size_t i = 0; i < events.count; i++)
        wf_write_number(out, 8, events.to[i]);
    const size_t start = wf_open_span(out, 8);
    for (size_t i = 0; i < events.count; i++)
        wf_write_value(out, type, events.values + i * type->size);
    wf_close_span(out, 8, start);
}

void wf_write_backlogs(wf_saving *saving) {
    const wf_image *image = saving->image;
    size_t count = 0;
    for (size_t i = 0; i < image->backlogs.count; i++)
        count += image->backlogs.items[i].log.held.count != 0;
    wf_write_number(saving->out, 4, count);
    for (size_t i = 0; i < image->backlogs.count; i++)
        if (image->backlogs.items[i].log.held.count)
            write_backlog(saving, &image->backlogs.items[i]);
}

static bool read_backlog(wf_loading *loading, wf_input *in, const wf_stored_type *stored) {
    const size_t count = wf_read_count(in, 8, sizeof(weft_entity));
    const uint8_t *addressees = wf_read_bytes(in, count * sizeof(weft_entity));
    wf_input values = wf_read_span(in, 8);
    if (!wf_input_ok(in) || !is_kept(stored) || !count) return wf_input_ok(in);
    const weft_type *type = &stored->type->own.type;
    if (!wf_charge(loading, count, type->size + sizeof(weft_entity))) return false;
    wf_event_backlog *backlog = wf_image_backlog(loading->image, stored->type);
    if (!backlog ||
        !wf_event_buffer_reserve(&backlog->log, &loading->image->allocator, type, count))
        return wf_reject_for_memory(in->outcome);
    wf_event_span *events = &backlog->log.held;
    wf_copy_numbers(events->to, addressees, sizeof(weft_entity), count);
    while (events->count < count) {
        void *value = memset(events->values + events->count++ * type->size, 0, type->size);
        if (!wf_load_value(loading, &values, stored, value)) return false;
    }
    return wf_read_end(&values);
}

bool wf_read_backlogs(wf_loading *loading, wf_input *in) {
    const wf_stored_type *stored = NULL;
    for (size_t left = wf_read_count(in, 4, LEAST_BACKLOG_BYTES); left; left--)
        if (!wf_read_type_number(loading, in, &stored) || !read_backlog(loading, in, stored))
            return false;
    return true;
}
