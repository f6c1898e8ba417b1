/* Events of one type in order: an array of values, and beside it one of addressees. */
#ifndef WF_LETTERS_H
#define WF_LETTERS_H

#include "core/base/memory.h"

/* Some that lie in memory of another's. */
typedef struct wf_letters {
    weft_entity *to;
    char *values;
    size_t count;
} wf_letters;

static inline wf_letters wf_letters_after(wf_letters letters, size_t skipped, size_t size) {
    if (skipped == letters.count) return (wf_letters){0};
    return (wf_letters){letters.to + skipped, letters.values + skipped * size,
                        letters.count - skipped};
}

/* A queue of them in one allocation. It moves bytes, and destroys nothing. Each function takes
 * the world's own descriptor of their type. */
typedef struct wf_tray {
    wf_letters held;
    char *memory;
    size_t capacity;
} wf_tray;

/* Makes room to append `extra`. On failure the tray is as it was. */
bool wf_tray_reserve(wf_tray *tray, const weft_allocator *allocator, const weft_type *type,
                     size_t extra);
void wf_tray_append(wf_tray *tray, const weft_type *type, wf_letters letters);
/* Forgets the first `count`. */
void wf_tray_drop(wf_tray *tray, const weft_type *type, size_t count);
/* Keeps no more room than it uses, if the memory for that can be had. */
void wf_tray_trim(wf_tray *tray, const weft_allocator *allocator, const weft_type *type);
void wf_tray_release(wf_tray *tray, const weft_allocator *allocator, const weft_type *type);

#endif
