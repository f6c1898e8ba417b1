/* The two walks through a value by its fields. Descriptors must be sound. */
#ifndef WF_JSON_WALK_H
#define WF_JSON_WALK_H

#include "core/json/problem.h"
#include "core/types/fields.h"

/* reader.c. On false, `value` may be half updated. */
bool wf_walk_read(const weft_type *type, void *value, const char *text, wf_problem *problem);

/* writer.c. It leaves the sink open. */
bool wf_walk_write(const weft_type *type, const void *value, wf_sink *sink, wf_problem *problem);

static inline size_t wf_element_count(const weft_field *field) {
    const size_t size = wf_element_size(field);
    return size ? field->size / size : 0;
}

static inline bool wf_is_signed(weft_kind kind) {
    return kind == WEFT_KIND_I8 || kind == WEFT_KIND_I16 || kind == WEFT_KIND_I32 ||
           kind == WEFT_KIND_I64;
}

static inline uint64_t wf_all_ones(size_t bytes) {
    return UINT64_MAX >> 8 * (sizeof(uint64_t) - bytes);
}

#endif
