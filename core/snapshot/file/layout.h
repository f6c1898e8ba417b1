/*
 * How a file describes a type, and holds its values. A load matches each description with the
 * world's type of that name, field by field, and reads the values through that match.
 */
#ifndef WF_SNAPSHOT_FILE_LAYOUT_H
#define WF_SNAPSHOT_FILE_LAYOUT_H

#include "core/snapshot/file/wire.h"
#include "core/types/fields.h"

/* The numbers are part of the format. */
typedef enum wf_form {
    WF_FORM_EMPTY, /* A tag, or a transient type. */
    WF_FORM_BYTES,
    WF_FORM_FIELDS,
    WF_FORM_OWN,  /* Whatever its `save` wrote. */
    WF_FORM_KIND, /* One number, entity or string, or an array of one of the first two. */
    WF_FORM_NONE, /* It cannot be saved. */
} wf_form;

/* That of a whole value. WF_FORM_BYTES is for any type that an older file may have as bytes, but a
 * save takes only those that declare `plain_bytes`. */
wf_form wf_form_of(const weft_type *type);
/* That of a member, for which `transient` does not count. */
wf_form wf_nested_form_of(const weft_type *type);

/* A type or a field as the file has it. They lie in one array, each before those within it.
 * A struct in WF_FORM_KIND has one pattern within it, which has no name. */
typedef struct wf_pattern {
    weft_kind kind;          /* WEFT_KIND_STRUCT for a type. */
    wf_form form;            /* Of a struct. */
    uint32_t count;          /* Of elements; for a string, of bytes. */
    uint32_t size;           /* Of a struct in WF_FORM_BYTES. */
    uint32_t span;           /* How many patterns on the next one outside it is. */
    const weft_field *field; /* The world's, or NULL if the values are to be passed over. */
    const uint8_t *name;     /* Of a field, in the file: its length, and then its bytes. */
} wf_pattern;

typedef struct wf_patterns {
    WF_VECTOR(wf_pattern) all;
    const weft_allocator *allocator;
    bool skips_unknown; /* Fields, even those that seem to have been renamed. */
} wf_patterns;

/* layout.c */

void wf_write_layout(wf_output *out, const weft_type *type);
/* Appends the patterns of one type, matched with `type`, which may be NULL. */
bool wf_read_layout(wf_input *in, wf_patterns *patterns, const weft_type *type);

/* encode.c and decode.c. The world must be sealed, since these run the type's callbacks, and the
 * type must not be transient. */

void wf_write_value(wf_output *out, const weft_type *type, const void *value);
/* Updates a default `value`, which stays fit for `destroy`. */
bool wf_read_value(wf_input *in, const wf_pattern *pattern, const weft_type *type, void *value);

/* The way into a value, for messages. */

typedef struct wf_field_trail {
    const struct wf_field_trail *outer; /* NULL at the type itself. */
    const char *name;
} wf_field_trail;

/* The message begins by naming the type or its field. Returns false. */
__attribute__((cold, format(printf, 4, 5))) bool wf_reject_at(wf_failure *failure,
                                                              weft_status status,
                                                              const wf_field_trail *trail,
                                                              const char *format, ...);

/* Numbers whose field has changed its kind. */

typedef struct wf_number {
    bool is_real;
    double real;
    wf_integer integer; /* Unless it is real. */
} wf_number;

/* `bits` are those of a value of `kind`. */
wf_number wf_number_from(weft_kind kind, uint64_t bits);
/* An integer kind takes whole numbers in its range. A float rounds, but not to infinity. */
bool wf_number_to(wf_number number, weft_kind kind, uint64_t *bits);

#endif
