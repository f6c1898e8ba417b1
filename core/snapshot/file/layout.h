/*
 * How a file describes a type's layout (layout.c), and holds its values (values.c). A load matches
 * each layout with the world's type of that name, field by field, and reads the values through that
 * match.
 */
#ifndef WF_SNAPSHOT_FILE_LAYOUT_H
#define WF_SNAPSHOT_FILE_LAYOUT_H

#include "core/snapshot/file/wire.h"
#include "core/types/fields.h"

/* How a type's values are encoded. The numbers are part of the format. */
typedef enum wf_form {
    WF_FORM_EMPTY, /* A tag, or a transient type. */
    WF_FORM_BYTES,
    WF_FORM_FIELDS,
    WF_FORM_CUSTOM, /* Whatever its `save` wrote. */
    WF_FORM_KIND,   /* One number, entity or string, or an array of one of the first two. */
    WF_FORM_NONE,   /* It cannot be saved. */
} wf_form;

/* The form of a whole value. WF_FORM_BYTES is for any type that an older file may have as bytes,
 * but a save accepts only those that declare `plain_bytes`. */
wf_form wf_form_of(const weft_type *type);
/* The form of a member, for which `transient` does not count. */
wf_form wf_nested_form_of(const weft_type *type);

/* A type or a field as the file describes it. The nodes of a type's tree lie in one array, in
 * preorder. A struct in WF_FORM_KIND has one child, which has no name. */
typedef struct wf_layout_node {
    weft_kind kind;          /* WEFT_KIND_STRUCT for a type. */
    wf_form form;            /* Of a struct. */
    uint32_t count;          /* Of elements; for a string, of bytes. */
    uint32_t size;           /* Of a struct in WF_FORM_BYTES. */
    uint32_t span;           /* The nodes in its subtree, itself included. */
    const weft_field *field; /* The world's, or NULL if the values are to be skipped. */
    const uint8_t *name;     /* Of a field, in the file: its length, and then its bytes. */
} wf_layout_node;

typedef struct wf_layouts {
    WF_VECTOR(wf_layout_node) nodes;
    const weft_allocator *allocator;
    bool skips_unknown; /* Skips unknown fields, even those that seem to have been renamed. */
} wf_layouts;

void wf_write_layout(wf_output *out, const weft_type *type);
/* Appends the nodes of one type, matched with `type`, which may be NULL. */
bool wf_read_layout(wf_input *in, wf_layouts *layouts, const weft_type *type);

/* These run the type's callbacks, so the world must be sealed. The type must not be transient. */

void wf_write_value(wf_output *out, const weft_type *type, const void *value);
/* Updates a default `value`, which is safe to destroy even after a failure. */
bool wf_read_value(wf_input *in, const wf_layout_node *node, const weft_type *type, void *value);

#endif
