/* Which bits of a value are padding. Only the library's copy of a descriptor holds the answer. */
#ifndef WF_PADDING_H
#define WF_PADDING_H

#include "core/base/mix.h"

#include <weft/type.h>

struct weft_padding {
    /* A 1 for each bit that is no padding, or NULL if the compiler's answer cannot be trusted. */
    const uint8_t *mask;
    bool must_mask; /* Some padding lies in the bytes that count: the fields', or else all. */
};

/* How many bytes of `room` a copy needs: a multiple of 8. */
size_t wf_padding_size(const weft_type *type);
/* NULL if the descriptor shows nothing. */
const struct weft_padding *wf_padding_copy(void *room, const weft_type *type);

static inline bool wf_padding_is_known(const weft_type *type) {
    return type->traits.padding && type->traits.padding->mask;
}

/* NULL if the bytes that count can be taken as they are. */
static inline const uint8_t *wf_mask_of(const weft_type *type) {
    const struct weft_padding *padding = type->traits.padding;
    return padding && padding->must_mask ? padding->mask : NULL;
}

/* These take `size` bytes at `offset` in whole values, as if their padding were zero. */
uint64_t wf_mix_unpadded(uint64_t hash, const weft_type *type, const void *value, size_t offset,
                         size_t size);
bool wf_unpadded_equal(const weft_type *type, const void *a, const void *b, size_t offset,
                       size_t size);

/* Some bytes of a value. */
typedef struct wf_gap {
    size_t start;
    size_t end;
} wf_gap;

/* The first run of bytes from `from` on that is neither in a field nor left out. Empty if none. */
wf_gap wf_next_gap(const weft_type *type, size_t from);
/* The first such bytes that cannot be padding, by the mask or else by alignment. Empty if none. */
wf_gap wf_undeclared_member(const weft_type *type);

#endif
