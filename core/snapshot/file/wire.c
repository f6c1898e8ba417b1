/* A file's bytes, apart from what its sections mean. */
#include "core/snapshot/file/wire.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Writes and reads numbers, names and spans, with bounds checks. */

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

/* The envelope of a file: its header, its list of sections and its checksums. */

/* As in PNG, these bytes reveal a transfer that drops the eighth bit or converts line endings. */
static const uint8_t magic[] = {0x89, 'W', 'E', 'F', 'T', '\r', '\n', 0x1a};

enum { VERSION_AT = 8, SIZE_AT = 12, HEADER_CHECKSUM_AT = 20 };
enum { SECTION_IS_REQUIRED = 1 };
enum { FIRST_READ_SIZE = 64 * 1024 };

enum { STRIDE = 8, MIN_SIZE_FOR_TABLES = 512 };

/* Advances the CRC by one zero byte. */
static uint32_t shift_byte(uint32_t crc) {
    for (unsigned bit = 0; bit < 8; bit++)
        crc = (crc >> 1) ^ (crc & 1 ? UINT32_C(0xedb88320) : 0);
    return crc;
}

/* Slicing-by-8. Building the tables takes microseconds, and spares the library a global. */
static uint32_t crc_of_strides(uint32_t crc, const uint8_t *bytes, size_t strides) {
    uint32_t tables[STRIDE][256]; /* [n][b]: the CRC of b followed by n zero bytes. */
    for (uint32_t byte = 0; byte < 256; byte++)
        tables[0][byte] = shift_byte(byte);
    for (size_t more = 1; more < STRIDE; more++)
        for (size_t byte = 0; byte < 256; byte++)
            tables[more][byte] =
                (tables[more - 1][byte] >> 8) ^ tables[0][tables[more - 1][byte] & 0xff];
    for (; strides; strides--, bytes += STRIDE)
        crc = tables[7][bytes[0] ^ (crc & 0xff)] ^ tables[6][bytes[1] ^ ((crc >> 8) & 0xff)] ^
              tables[5][bytes[2] ^ ((crc >> 16) & 0xff)] ^ tables[4][bytes[3] ^ (crc >> 24)] ^
              tables[3][bytes[4]] ^ tables[2][bytes[5]] ^ tables[1][bytes[6]] ^ tables[0][bytes[7]];
    return crc;
}

uint32_t wf_crc32(const uint8_t *bytes, size_t size) {
    const size_t strides = size < MIN_SIZE_FOR_TABLES ? 0 : size / STRIDE;
    uint32_t crc = strides ? crc_of_strides(UINT32_MAX, bytes, strides) : UINT32_MAX;
    for (size_t i = strides * STRIDE; i < size; i++)
        crc = shift_byte(crc ^ bytes[i]);
    return ~crc;
}

void wf_envelope_begin(wf_output *out) {
    wf_write_bytes(out, magic, sizeof magic);
    wf_write_number(out, 4, WEFT_FILE_VERSION);
    wf_write_number(out, 8, 0);
    wf_write_number(out, WF_CHECKSUM_SIZE, 0);
}

void wf_envelope_seal(uint8_t *file, size_t size) {
    WF_ASSERT(size >= WF_HEADER_SIZE + WF_CHECKSUM_SIZE);
    const size_t covered = size - WF_CHECKSUM_SIZE;
    wf_set_number_at(file + SIZE_AT, 8, size);
    wf_set_number_at(file + HEADER_CHECKSUM_AT, 4, wf_crc32(file, HEADER_CHECKSUM_AT));
    wf_set_number_at(file + covered, 4, wf_crc32(file, covered));
}

void wf_envelope_end(wf_output *out) {
    if (wf_write_reserve(out, WF_CHECKSUM_SIZE))
        wf_envelope_seal(out->bytes.items, out->bytes.count);
}

size_t wf_section_begin(wf_output *out, const char *name) {
    wf_write_name(out, name);
    wf_write_number(out, 1, SECTION_IS_REQUIRED);
    return wf_open_span(out, 8);
}

void wf_section_end(wf_output *out, size_t start) {
    wf_close_span(out, 8, start);
}

/* Reads until `file` has `size` bytes, or the stream ends. False on any other failure. */
static bool read_up_to(wf_output *file, weft_read_fn *read, void *stream, uint64_t size) {
    for (size_t got = 1; got && file->bytes.count < size; file->bytes.count += got) {
        const size_t count = file->bytes.count;
        const size_t wanted = size - count < SIZE_MAX ? (size_t)(size - count) : SIZE_MAX;
        if (count == file->bytes.capacity &&
            !WF_RESERVE(file->allocator, &file->bytes, count + wf_min(wanted, FIRST_READ_SIZE)))
            return wf_reject_for_memory(file->failure);
        const size_t room = wf_min(wanted, file->bytes.capacity - count);
        got = read(file->bytes.items + count, room, stream);
        if (got > room)
            return wf_reject(file->failure, WEFT_ERR_INVALID,
                             "the .read callback says that it gave more bytes than there was room "
                             "for; have it return 0 when it fails");
    }
    return true;
}

static bool checksum_matches(const uint8_t *bytes, size_t covered) {
    return wf_number_at(bytes + covered, WF_CHECKSUM_SIZE) == wf_crc32(bytes, covered);
}

static bool check_header(const wf_output *file) {
    const uint8_t *header = file->bytes.items;
    const size_t count = file->bytes.count;
    if (memcmp(header, magic, wf_min(count, sizeof magic)) != 0)
        return wf_reject(file->failure, WEFT_ERR_FORMAT,
                         "this is not a Weft file, as its first bytes show; give one that "
                         "weft_world_save wrote, and copy it in binary mode");
    if (count < WF_HEADER_SIZE)
        return wf_reject(file->failure, WEFT_ERR_FORMAT,
                         "the file is truncated: it ends after %zu bytes, within its header; get a "
                         "whole copy",
                         count);
    if (!checksum_matches(header, HEADER_CHECKSUM_AT))
        return wf_reject(file->failure, WEFT_ERR_FORMAT,
                         "the file is damaged: its header's checksum is wrong; get another copy");
    const uint64_t version = wf_number_at(header + VERSION_AT, 4);
    if (version > WEFT_FILE_VERSION)
        return wf_reject(file->failure, WEFT_ERR_FORMAT,
                         "the file is newer than this library: it has format version %" PRIu64
                         ", and the latest known here is %d; update Weft",
                         version, WEFT_FILE_VERSION);
    if (!version || wf_number_at(header + SIZE_AT, 8) < WF_HEADER_SIZE + WF_CHECKSUM_SIZE)
        return wf_reject_malformed(file->failure, "its version or size is too low");
    return true;
}

bool wf_envelope_read(wf_output *file, weft_read_fn *read, void *stream, size_t limit) {
    if (!read_up_to(file, read, stream, WF_HEADER_SIZE) || !check_header(file)) return false;
    const uint64_t size = wf_number_at(file->bytes.items + SIZE_AT, 8);
    if (limit && size > limit)
        return wf_reject(file->failure, WEFT_ERR_LIMIT,
                         "the file has %" PRIu64 " bytes, which passes the .size_limit of %zu; "
                         "raise that, if you trust the file",
                         size, limit);
    if (!read_up_to(file, read, stream, size)) return false;
    if (file->bytes.count < size)
        return wf_reject(file->failure, WEFT_ERR_FORMAT,
                         "the file is truncated: it ends after %zu of %" PRIu64
                         " bytes; get a whole copy",
                         file->bytes.count, size);
    if (!checksum_matches(file->bytes.items, file->bytes.count - WF_CHECKSUM_SIZE))
        return wf_reject(file->failure, WEFT_ERR_FORMAT,
                         "the file is damaged: its checksum is wrong; get another copy");
    return true;
}

bool wf_sections_find(const wf_output *file, const char *const *names, wf_input *sections,
                      size_t count) {
    wf_input in = {file->bytes.items + WF_HEADER_SIZE,
                   file->bytes.count - WF_HEADER_SIZE - WF_CHECKSUM_SIZE, file->failure};
    for (size_t i = 0; i < count; i++)
        sections[i] = (wf_input){.failure = file->failure};
    while (in.left && wf_input_ok(&in)) {
        wf_name name;
        wf_read_name(&in, &name);
        const bool required = wf_read_number(&in, 1) & SECTION_IS_REQUIRED;
        const wf_input contents = wf_read_span(&in, 8);
        size_t i = 0;
        while (i < count && strcmp(names[i], name.text) != 0)
            i++;
        if (i < count && sections[i].next)
            wf_reject_malformed(in.failure, "a section comes twice");
        else if (i < count)
            sections[i] = contents;
        else if (required)
            wf_reject(in.failure, WEFT_ERR_FORMAT,
                      "the file is newer than this library: it cannot be loaded without its "
                      "section \"%s\"; update Weft",
                      name.text);
    }
    return wf_input_ok(&in);
}
