/*
 * The first failure in converting values to or from a file or JSON. It is held until the conversion
 * has ended, and only then reported. Inline, for libweft-json.
 */
#ifndef WF_TYPES_FAILURE_H
#define WF_TYPES_FAILURE_H

#include "core/state/errors.h"
#include "core/types/field_path.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct wf_failure {
    weft_status status;         /* WEFT_OK while nothing has failed. */
    char text[WF_MESSAGE_SIZE]; /* What follows the function's name in the message. */
} wf_failure;

/* Records a failure, unless there is one already. Returns false, for the caller to return. */
__attribute__((cold, format(printf, 3, 4))) static inline bool
wf_reject(wf_failure *failure, weft_status status, const char *format, ...) {
    if (failure->status != WEFT_OK) return false;
    failure->status = status;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(failure->text, sizeof failure->text, format, arguments);
    va_end(arguments);
    return false;
}

/* As wf_reject, with the type or the field at `path` as the subject of `reason`. `path_text` is
 * from wf_path_format. */
static inline bool wf_reject_field(wf_failure *failure, weft_status status,
                                   const wf_field_path *path, const char *path_text,
                                   const char *reason) {
    const char *type = wf_path_root_of(path)->name;
    if (!path->outer) return wf_reject(failure, status, "the type \"%s\" %s", type, reason);
    return wf_reject(failure, status, "the field \"%s\" of the type \"%s\" %s", path_text, type,
                     reason);
}

#endif
