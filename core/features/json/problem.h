/* What went wrong, and where in a value. It is reported once the walk through the value is over. */
#ifndef WF_JSON_PROBLEM_H
#define WF_JSON_PROBLEM_H

#include "core/features/json/text.h"

#include <weft/base.h>

/* The last step on the way into a value. NULL is the value itself. */
typedef struct wf_path {
    const struct wf_path *outer;
    wf_text key; /* No `start`: the step is `index`. */
    size_t index;
} wf_path;

/* How many arrays and objects lie around the place. */
size_t wf_path_depth(const wf_path *path);

typedef struct wf_problem {
    weft_status status;
    bool in_field;
    char path[512]; /* As weft_field_find takes it. A long one loses its start. */
    char text[512]; /* What follows the field's or the type's name in the message. */
} wf_problem;

/* These fill in the problem, and return false. */
__attribute__((cold, format(printf, 4, 5))) bool
wf_complain(wf_problem *problem, weft_status status, const wf_path *path, const char *format, ...);
bool wf_complain_of_memory(wf_problem *problem);
bool wf_complain_of_size(wf_problem *problem);
bool wf_complain_of_depth(wf_problem *problem, const wf_path *path);

/* The start of a user's text, fit for a message. */
typedef struct wf_excerpt {
    char text[48];
} wf_excerpt;

wf_excerpt wf_excerpt_of(wf_text text);

#endif
