/*
 * The bytes of a file: numbers, names and spans, the envelope around its sections, and its place
 * on disk (disk.c).
 *
 * After the first failure, writes do nothing and reads give zeros. So a caller need only check for
 * one before it acts on what it has read.
 */
#ifndef WF_SNAPSHOT_FILE_WIRE_H
#define WF_SNAPSHOT_FILE_WIRE_H

#include "core/base/memory.h"
#include "core/types/failure.h"

#include <weft/file.h>

#include <stddef.h>
#include <stdint.h>
/* These record a failure as wf_reject does, and return false. */

/* The message begins by naming the type or the field at `path`. */
__attribute__((cold, format(printf, 4, 5))) bool wf_reject_at(wf_failure *failure,
                                                              weft_status status,
                                                              const wf_field_path *path,
                                                              const char *format, ...);
bool wf_reject_for_memory(wf_failure *failure);
/* For content that no release writes, in a file whose checksum is right. */
bool wf_reject_malformed(wf_failure *failure, const char *reason);

/* Copies `count` numbers of `width` bytes from the host's byte order to the file's, or back. */
static inline void wf_copy_numbers(void *to, const void *from, size_t width, size_t count) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    wf_copy(to, from, width * count);
#else
    for (size_t i = 0; i < width * count; i++)
        ((char *)to)[i] = ((const char *)from)[i ^ (width - 1)];
#endif
}

static inline uint64_t wf_number_at(const uint8_t *bytes, size_t width) {
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number |= (uint64_t)bytes[i] << (8 * i);
    return number;
}

static inline void wf_set_number_at(uint8_t *bytes, size_t width, uint64_t number) {
    for (size_t i = 0; i < width; i++)
        bytes[i] = (uint8_t)(number >> (8 * i));
}

typedef struct wf_output {
    WF_VECTOR(uint8_t) bytes;
    const weft_allocator *allocator;
    wf_failure *failure;
} wf_output;

/* Appends `size` bytes for the caller to fill. The pointer is valid until the next write, and is
 * NULL on failure. */
uint8_t *wf_write_reserve(wf_output *out, size_t size);
void wf_write_bytes(wf_output *out, const void *bytes, size_t size);
void wf_write_number(wf_output *out, size_t width, uint64_t number);
void wf_write_name(wf_output *out, const char *name);
/* A span is a length of `width` bytes, and then that many bytes. The first returns `start`. */
size_t wf_open_span(wf_output *out, size_t width);
void wf_close_span(wf_output *out, size_t width, size_t start);

typedef struct wf_input {
    const uint8_t *next;
    size_t left;
    wf_failure *failure;
} wf_input;

typedef struct wf_name {
    char text[WEFT_MAX_NAME + 1];
} wf_name;

static inline bool wf_input_ok(const wf_input *in) {
    return in->failure->status == WEFT_OK;
}

/* NULL on failure. */
const uint8_t *wf_read_bytes(wf_input *in, uint64_t size);
uint64_t wf_read_number(wf_input *in, size_t width);
/* Reads a count of items that have at least `item_size` bytes each. Refuses one that the remaining
 * bytes could not hold. */
size_t wf_read_count(wf_input *in, size_t width, size_t item_size);
void wf_read_name(wf_input *in, wf_name *name);
wf_input wf_read_span(wf_input *in, size_t width);
/* Refuses bytes that are left over. False after any failure. */
bool wf_read_end(const wf_input *in);

/* The CRC-32 of zlib, PNG and Ethernet. */
uint32_t wf_crc32(const uint8_t *bytes, size_t size);

/* The envelope, which every version of the format has: a header, named sections, and a checksum. */

enum { WF_HEADER_SIZE = 24, WF_CHECKSUM_SIZE = 4 };

void wf_envelope_begin(wf_output *out);
void wf_envelope_end(wf_output *out);
/* Fills in the size and both checksums. `size` must cover a header and a checksum. */
void wf_envelope_seal(uint8_t *file, size_t size);

/* These enclose a section that a reader must understand. The first returns `start`. */
size_t wf_section_begin(wf_output *out, const char *name);
void wf_section_end(wf_output *out, size_t start);

/* Fills `file` from a stream, and checks it. Memory grows with the bytes received, and not with the
 * size that the header claims. `limit` may be 0, for none. */
bool wf_envelope_read(wf_output *file, weft_read_fn *read, void *stream, size_t limit);

/* Sets `sections[i]` to the contents of the one called `names[i]`, or leaves its `next` NULL. */
bool wf_sections_find(const wf_output *file, const char *const *names, wf_input *sections,
                      size_t count);

/* Files by path. */

/* Writes the file atomically: after a failure or a crash, `path` has the old file or the new one,
 * whole. */
bool wf_disk_replace(const wf_output *file, const char *path);

/* wf_envelope_read for a path. Nothing may follow the file's checksum. */
bool wf_disk_read(wf_output *file, const char *path, size_t limit);

#endif
