/* Where two values of one type part. */
#ifndef WF_BLAME_H
#define WF_BLAME_H

#include <weft/type.h>

typedef struct wf_blame {
    char path[WEFT_MAX_NAME + 1]; /* "" if no field is to blame. */
    char how[128];                /* As in "is 3 in the first and 4 in the second". */
} wf_blame;

/* For values that wf_values_equal tells apart. */
wf_blame wf_blame_values(const weft_type *type, const void *a, const void *b);

#endif
