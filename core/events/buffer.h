/* Events of one type in order: an array of values, and beside it one of addressees. */
#ifndef WF_EVENT_BUFFER_H
#define WF_EVENT_BUFFER_H

#include "core/base/memory.h"

/* It does not own their memory. */
typedef struct wf_event_span {
    weft_entity *to;
    char *values;
    size_t count;
} wf_event_span;

static inline wf_event_span wf_event_span_after(wf_event_span events, size_t skipped, size_t size) {
    if (skipped == events.count) return (wf_event_span){0};
    return (wf_event_span){events.to + skipped, events.values + skipped * size,
                           events.count - skipped};
}

/* First in, first out, in one allocation. It moves bytes, and destroys nothing. Each function takes
 * the world's own descriptor of their type. */
typedef struct wf_event_buffer {
    wf_event_span held;
    char *memory;
    size_t capacity;
} wf_event_buffer;

/* Makes room to append `extra`. On failure the buffer is as it was. */
bool wf_event_buffer_reserve(wf_event_buffer *buffer, const weft_allocator *allocator,
                             const weft_type *type, size_t extra);
void wf_event_buffer_append(wf_event_buffer *buffer, const weft_type *type, wf_event_span events);
/* Forgets the first `count`. */
void wf_event_buffer_drop(wf_event_buffer *buffer, const weft_type *type, size_t count);
/* Keeps no more room than it uses, if the memory for that can be had. */
void wf_event_buffer_trim(wf_event_buffer *buffer, const weft_allocator *allocator,
                          const weft_type *type);
void wf_event_buffer_release(wf_event_buffer *buffer, const weft_allocator *allocator,
                             const weft_type *type);

#endif
