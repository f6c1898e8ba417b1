/* Numbers whose field has changed its kind. */
#ifndef WF_CONVERT_H
#define WF_CONVERT_H

#include "core/types/scalars.h"

typedef struct wf_number {
    bool is_real;
    double real;
    wf_integer integer; /* Unless it is real. */
} wf_number;

/* `bits` are those of a value of `kind`. */
wf_number wf_number_from(weft_kind kind, uint64_t bits);
/* An integer kind takes whole numbers in its range. A float rounds, but not to infinity. */
bool wf_number_to(wf_number number, weft_kind kind, uint64_t *bits);

#endif
