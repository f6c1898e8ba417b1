/* Converts between an image and the sections of a file. Each section has a writer and a reader. */
#ifndef WF_SNAPSHOT_FILE_SECTIONS_H
#define WF_SNAPSHOT_FILE_SECTIONS_H

#include "core/snapshot/file/layout.h"
#include "core/snapshot/image.h"

/* The highest stamp in a file, which leaves room for any number of further frames. A world that is
 * past it cannot be saved. */
#define WF_LAST_SAVED_STAMP ((wf_stamp)1 << 62)

typedef struct wf_file_writer {
    wf_output *out;
    const wf_image *image;
    WF_VECTOR(const wf_type *) types; /* Those in use, by name. A type's number is its index. */
} wf_file_writer;

/* One of a file's types. */
typedef struct wf_stored_type {
    wf_type *type;    /* The image's, or NULL if it is skipped. */
    size_t root_node; /* The index of its layout in `layouts.nodes`. */
    bool has_resource;
} wf_stored_type;

typedef struct wf_file_reader {
    weft_world *world; /* Sealed. Only its types are read. */
    wf_image *image;
    wf_failure *failure;
    bool skips_unknown;
    uint64_t memory_limit; /* On `memory_used`. */
    uint64_t memory_used;
    WF_VECTOR(wf_stored_type) types;
    wf_layouts layouts;
    wf_entities ids; /* Read so far. A slot's `row` is 0, or its hierarchy node's index plus 1. */
} wf_file_reader;

/* Writes a whole file. False on failure. */
bool wf_write_sections(wf_output *out, const wf_image *image);
/* Fills the reader's image from a file whose envelope has been checked. */
void wf_read_sections(wf_file_reader *reader, const wf_output *file);

/* For the writers and readers of sections. */

void wf_write_type_number(const wf_file_writer *writer, const wf_type *type);
/* NULL on failure. If `previous` is given, the number must be higher than that of `*previous`,
 * which may be NULL, and is updated. */
wf_stored_type *wf_read_type_number(const wf_file_reader *reader, wf_input *in,
                                    const wf_stored_type **previous);

/* False for a type that the load skips, or whose values no file holds. */
static inline bool wf_is_loaded(const wf_stored_type *stored) {
    return stored->type && !stored->type->descriptor.type.transient;
}

/* Gives a zeroed value its default, and then reads the next value of `in` over it. It is safe to
 * destroy even after a failure. wf_is_loaded must hold. */
bool wf_load_value(const wf_file_reader *reader, wf_input *in, const wf_stored_type *stored,
                   void *zeroed);

/* Counts `count` items of `size` bytes against the load's memory limit, and fails if they pass it.
 * For memory that the file's own size does not bound. */
bool wf_count_memory(wf_file_reader *reader, uint64_t count, uint64_t size);

#endif
