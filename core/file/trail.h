/* The way into a value, for messages. */
#ifndef WF_TRAIL_H
#define WF_TRAIL_H

#include "core/file/wire.h"

typedef struct wf_field_trail {
    const struct wf_field_trail *outer; /* NULL at the type itself. */
    const char *name;
} wf_field_trail;

/* The message begins by naming the type or its field. Returns false. */
__attribute__((cold, format(printf, 4, 5))) bool wf_reject_at(wf_outcome *outcome,
                                                              weft_status status,
                                                              const wf_field_trail *trail,
                                                              const char *format, ...);

#endif
