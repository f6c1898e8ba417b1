/* Computes the layout of a C struct of components, as weft_query_values fills it. */
#ifndef STRESS_MODEL_LAYOUT_H
#define STRESS_MODEL_LAYOUT_H

#include <weft/type.h>

/** All zero is a struct with no members. */
struct layout {
    size_t end, align;
};

static inline size_t layout_round(size_t size, size_t align) {
    return align ? (size + align - 1) / align * align : size;
}

/** Returns the new member's offset. A tag takes no room. */
static inline size_t layout_append(struct layout *layout, const weft_type *type) {
    if (type->size == 0) return layout->end;
    size_t align = type->align ? type->align : 16;
    while (type->size % align != 0)
        align /= 2;
    if (align > layout->align) layout->align = align;
    const size_t offset = layout_round(layout->end, align);
    layout->end = offset + type->size;
    return offset;
}

static inline size_t layout_size(struct layout layout) {
    return layout_round(layout.end, layout.align);
}

#endif
