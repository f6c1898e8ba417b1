/* Numbers whose field has changed its kind. A bool counts as an integer from 0 to 1. */
#ifndef WF_CONVERT_H
#define WF_CONVERT_H

#include <weft/type.h>

typedef struct wf_number {
    bool is_real;
    double real;
    bool negative; /* With `magnitude`, an integer. */
    uint64_t magnitude;
} wf_number;

/* `bits` are those of a value of `kind`. */
wf_number wf_number_from(weft_kind kind, uint64_t bits);
/* An integer kind takes whole numbers in its range. A float rounds, but not to infinity. */
bool wf_number_to(wf_number number, weft_kind kind, uint64_t *bits);

#endif
