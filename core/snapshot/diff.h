/* What the modules need to describe the first difference between two images. */
#ifndef WF_SNAPSHOT_DIFF_H
#define WF_SNAPSHOT_DIFF_H

#include "core/snapshot/image.h"

struct wf_diff {
    weft_difference *out;
    const wf_image *images[2]; /* They have the same entities. */
    bool out_of_memory;        /* A module that sets this returns true, and leaves `out` alone. */
};

/* Fills in `out`, and returns true. `type` may be NULL. */
__attribute__((format(printf, 5, 6))) bool wf_diff_found(weft_difference *out,
                                                         weft_difference_kind kind,
                                                         weft_entity entity, const wf_type *type,
                                                         const char *format, ...);

/* A value in one of the two. `type` is NULL where there is none. */
typedef struct wf_diff_value {
    const wf_type *type;
    const void *value;
} wf_diff_value;

bool wf_diff_values_equal(wf_diff_value a, wf_diff_value b);

enum { WF_HOLDER_SIZE = 48 };

/* wf_diff_found for two that are not equal. `holder` is what has them, as in "entity 7". */
bool wf_diff_describe_values(weft_difference *out, weft_difference_kind kind, weft_entity entity,
                             const char *holder, wf_diff_value a, wf_diff_value b);

/* The first by name after `last`, which may be NULL, of those for which `has` holds in either. */
const wf_type *wf_diff_next_type(const wf_image *const images[2], const wf_type *last,
                                 bool (*has)(const wf_image *, const wf_type *));

/* diff_ledger.c: for two images with the same rows. It leaves `out` alone if they do not differ. */
void wf_diff_saved_states(weft_difference *out, const wf_image *a, const wf_image *b);

#endif
