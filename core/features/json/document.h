/*
 * A text, parsed by jansson, but for its numbers.
 *
 * jansson would refuse an integer from 2^63 up and a real past DBL_MAX without saying whose it is,
 * round 9007199254740993.0, drop the sign of -0, and call localeconv, which is not thread-safe.
 * So it sees a 0 in place of each number, and in the tree each is an integer: the offset of its
 * text. Only the field that takes a number knows how to read it.
 */
#ifndef WF_JSON_DOCUMENT_H
#define WF_JSON_DOCUMENT_H

#include "core/features/json/problem.h"

#include <jansson.h>

typedef struct wf_document {
    const char *text; /* Borrowed; it starts after any byte-order mark. */
    json_t *root;
} wf_document;

/* `base` is where the text stands within a larger one, or NULL. On false, nothing is to close. */
bool wf_document_open(wf_document *document, const char *text, const wf_path *base,
                      wf_problem *problem);
void wf_document_close(wf_document *document);

/* The text of a node for which json_is_integer holds. */
wf_text wf_document_number(const wf_document *document, const json_t *node);

/* A node with no white space and its keys sorted, for `free`. NULL if memory ran out. */
char *wf_document_extract(const wf_document *document, const json_t *node);

#endif
