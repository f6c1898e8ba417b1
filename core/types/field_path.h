/*
 * The path from a type to a place in its values, such as "wheels[2].radius", for messages. A walk
 * through a value keeps each step on its stack, and formats the path only if it has to report.
 *
 * All of this is inline, since libweft-json sees no hidden function of libweft.
 */
#ifndef WF_TYPES_FIELD_PATH_H
#define WF_TYPES_FIELD_PATH_H

#include "core/base/memory.h"

#include <stdio.h>
#include <string.h>

/* The last step of a path. The first, the root, has the type's name, and is not formatted. */
typedef struct wf_field_path {
    const struct wf_field_path *outer; /* NULL at the root. */
    const char *name;                  /* NULL for an array's element. */
    const char *name_end;              /* NULL if the name ends with a NUL. */
    size_t index;                      /* Of an array's element. */
} wf_field_path;

static inline wf_field_path wf_path_root(const char *type_name) {
    return (wf_field_path){.name = type_name};
}

static inline wf_field_path wf_path_field(const wf_field_path *outer, const char *name) {
    return (wf_field_path){.outer = outer, .name = name};
}

static inline wf_field_path wf_path_element(const wf_field_path *outer, size_t index) {
    return (wf_field_path){.outer = outer, .index = index};
}

static inline const wf_field_path *wf_path_root_of(const wf_field_path *path) {
    while (path->outer)
        path = path->outer;
    return path;
}

/* The number of steps after the root. */
static inline size_t wf_path_depth(const wf_field_path *path) {
    size_t depth = 0;
    for (; path->outer; path = path->outer)
        depth++;
    return depth;
}

/* How a path is shortened if it does not fit. */
typedef enum wf_path_truncation {
    WF_PATH_KEEP_START, /* Cut at the last byte that fits. */
    WF_PATH_KEEP_END,   /* "..." and then as many whole steps as fit. */
} wf_path_truncation;

/* Writes the `length` bytes of a name, or some of them, and a NUL. */
typedef void wf_copy_name_fn(char *to, size_t capacity, const char *name, size_t length);

static inline void wf_copy_name(char *to, size_t capacity, const char *name, size_t length) {
    length = wf_min(length, capacity - 1);
    memcpy(to, name, length);
    to[length] = '\0';
}

/* Whatever no longer fits is lost from the end. */
static inline void wf_prepend(char *text, size_t capacity, const char *prefix) {
    const size_t added = wf_min(strlen(prefix), capacity - 1);
    const size_t kept = wf_min(strlen(text), capacity - 1 - added);
    memmove(text + added, text, kept);
    memcpy(text, prefix, added);
    text[added + kept] = '\0';
}

/* Writes the path in the syntax of weft_field_find. The root alone gives "". `copy_name` is
 * wf_copy_name, unless the names come from input and need cleaning. */
static inline void wf_path_format(char *text, size_t capacity, const wf_field_path *path,
                                  wf_path_truncation truncation, wf_copy_name_fn *copy_name) {
    text[0] = '\0';
    for (; path->outer; path = path->outer) {
        char step[WEFT_MAX_NAME + 2] = ".";
        const bool has_dot = path->outer->outer;
        if (path->name)
            copy_name(has_dot ? step + 1 : step, sizeof step - 1, path->name,
                      path->name_end ? (size_t)(path->name_end - path->name) : strlen(path->name));
        else
            (void)snprintf(step, sizeof step, "[%zu]", path->index);
        if (truncation == WF_PATH_KEEP_END &&
            strlen(text) + strlen(step) + sizeof "..." > capacity) {
            wf_prepend(text, capacity, "...");
            return;
        }
        wf_prepend(text, capacity, step);
    }
}

#endif
