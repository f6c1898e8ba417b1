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

/* A value in one of the two images. `type` is NULL if that image lacks it. */
typedef struct wf_diff_value {
    const wf_type *type;
    const void *value;
} wf_diff_value;

bool wf_diff_values_equal(wf_diff_value a, wf_diff_value b);

enum { WF_OWNER_TEXT_SIZE = 48 };

/* Calls wf_diff_found for two unequal values. `owner` names what has them, as in "entity 7". */
bool wf_diff_describe_values(weft_difference *out, weft_difference_kind kind, weft_entity entity,
                             const char *owner, wf_diff_value a, wf_diff_value b);

typedef bool wf_type_differs_fn(const wf_image *const images[2], const wf_type *type);

/* The first type by name, of either image, for which `differs` is true; or NULL. */
const wf_type *wf_diff_first_type(const wf_image *const images[2], wf_type_differs_fn *differs);

#endif
