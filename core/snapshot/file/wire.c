/* Writes and reads numbers, names and spans, with bounds checks. */
#include "core/snapshot/file/wire.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool wf_reject_at(wf_failure *failure, weft_status status, const wf_field_path *path,
                  const char *format, ...) {
    char path_text[2 * WEFT_MAX_NAME];
    wf_path_format(path_text, sizeof path_text, path, WF_PATH_KEEP_START, wf_copy_name);
    char reason[2 * WEFT_MAX_NAME];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return wf_reject_field(failure, status, path, path_text, reason);
}

bool wf_reject_for_memory(wf_failure *failure) {
    return wf_reject(failure, WEFT_ERR_NO_MEMORY, "out of memory; free some and try again");
}

bool wf_reject_malformed(wf_failure *failure, const char *reason) {
    return wf_reject(failure, WEFT_ERR_FORMAT,
                     "the file is malformed, though its checksum is right: %s; use one that Weft "
                     "wrote",
                     reason);
}

uint8_t *wf_write_reserve(wf_output *out, size_t size) {
    if (out->failure->status != WEFT_OK) return NULL;
    if (size > SIZE_MAX / 2 || !WF_RESERVE(out->allocator, &out->bytes, out->bytes.count + size)) {
        wf_reject_for_memory(out->failure);
        return NULL;
    }
    out->bytes.count += size;
    return out->bytes.items + out->bytes.count - size;
}

void wf_write_bytes(wf_output *out, const void *bytes, size_t size) {
    uint8_t *room = size ? wf_write_reserve(out, size) : NULL;
    if (room) memcpy(room, bytes, size);
}

void wf_write_number(wf_output *out, size_t width, uint64_t number) {
    uint8_t *room = wf_write_reserve(out, width);
    if (room) wf_set_number_at(room, width, number);
}

void wf_write_name(wf_output *out, const char *name) {
    WF_ASSERT(name[0] && strlen(name) <= WEFT_MAX_NAME);
    wf_write_number(out, 1, strlen(name));
    wf_write_bytes(out, name, strlen(name));
}

size_t wf_open_span(wf_output *out, size_t width) {
    wf_write_number(out, width, 0);
    return out->bytes.count;
}

void wf_close_span(wf_output *out, size_t width, size_t start) {
    if (out->failure->status == WEFT_OK)
        wf_set_number_at(out->bytes.items + start - width, width, out->bytes.count - start);
}

const uint8_t *wf_read_bytes(wf_input *in, uint64_t size) {
    if (size > in->left) wf_reject_malformed(in->failure, "a part reaches past its end");
    if (!wf_input_ok(in)) return NULL;
    in->next += size;
    in->left -= (size_t)size;
    return in->next - size;
}

uint64_t wf_read_number(wf_input *in, size_t width) {
    const uint8_t *bytes = wf_read_bytes(in, width);
    return bytes ? wf_number_at(bytes, width) : 0;
}

size_t wf_read_count(wf_input *in, size_t width, size_t item_size) {
    const uint64_t count = wf_read_number(in, width);
    if (count <= in->left / item_size) return (size_t)count;
    wf_reject_malformed(in->failure, "a count is larger than the bytes behind it allow");
    return 0;
}

void wf_read_name(wf_input *in, wf_name *name) {
    const wf_input text = wf_read_span(in, 1);
    if (!text.left || memchr(text.next, 0, text.left))
        wf_reject_malformed(in->failure, "a name is empty, or has a NUL in it");
    else
        memcpy(name->text, text.next, text.left);
    name->text[wf_input_ok(in) ? text.left : 0] = '\0';
}

wf_input wf_read_span(wf_input *in, size_t width) {
    const uint64_t size = wf_read_number(in, width);
    const uint8_t *bytes = wf_read_bytes(in, size);
    return (wf_input){bytes, bytes ? (size_t)size : 0, in->failure};
}

bool wf_read_end(const wf_input *in) {
    if (in->left) wf_reject_malformed(in->failure, "a part has bytes left over");
    return wf_input_ok(in);
}
