/* The sections of a file, between its bytes and an image. Each has a writer and a reader. */
#ifndef WF_SNAPSHOT_FILE_SECTIONS_H
#define WF_SNAPSHOT_FILE_SECTIONS_H

#include "core/snapshot/file/layout.h"
#include "core/snapshot/image.h"

/* Leaves room for any number of frames. A world that was taken past it cannot be saved. */
#define WF_LAST_SAVED_STAMP ((wf_stamp)1 << 62)

typedef struct wf_file_writer {
    wf_output *out;
    const wf_image *image;
    WF_VECTOR(const wf_type *) types; /* Those in use, by name: a type's number is its place. */
} wf_file_writer;

/* One of a file's types. */
typedef struct wf_stored_type {
    wf_type *type; /* The image's, or NULL if it is skipped. */
    size_t pattern;
    bool has_resource;
} wf_stored_type;

typedef struct wf_file_reader {
    weft_world *world; /* Sealed. Only its types are read. */
    wf_image *image;
    wf_failure *failure;
    bool skips_unknown;
    uint64_t limit; /* On `charged`. */
    uint64_t charged;
    WF_VECTOR(wf_stored_type) types;
    wf_patterns patterns;
    wf_entities ids; /* Those read so far. A slot's `row` is 0, or 1 more than its link's place. */
} wf_file_reader;

/* A reader may rely on the sections that come before its own here. */

void wf_write_types(wf_file_writer *writer);
bool wf_read_types(wf_file_reader *reader, wf_input *in);

void wf_write_tables(wf_file_writer *writer);
bool wf_read_tables(wf_file_reader *reader, wf_input *in);

/* What they share. */

void wf_write_type_number(const wf_file_writer *writer, const wf_type *type);
/* NULL on failure. With `previous`, which may hold NULL, the numbers must rise. */
wf_stored_type *wf_read_type_number(const wf_file_reader *reader, wf_input *in,
                                    const wf_stored_type **previous);

/* False for a type that the load skips, or whose values no file holds. */
static inline bool wf_is_loaded(const wf_stored_type *stored) {
    return stored->type && !stored->type->own.type.transient;
}

/* Turns a zeroed value into the next one of `in`, starting from the default. It stays fit for
 * `destroy`. The type is neither skipped nor transient. */
bool wf_load_value(const wf_file_reader *reader, wf_input *in, const wf_stored_type *stored,
                   void *zeroed);

/* Counts memory that the file does not itself hold against the limit. */
bool wf_count_memory(wf_file_reader *reader, uint64_t count, uint64_t size);

#endif
