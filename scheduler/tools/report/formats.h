/* A profile in each format. None allocates, and a failed write shows in ferror. */
#ifndef WF_REPORT_FORMATS_H
#define WF_REPORT_FORMATS_H

#include <stdio.h>
#include <weft/profile.h>

typedef void wf_format_fn(const weft_profile *profile, FILE *file);

wf_format_fn wf_write_table, wf_write_trace, wf_write_dot, wf_write_html;

/* For a label. Tables keep the name that the code and the advice use. */
static inline const char *wf_shown_name(const weft_system_profile *system) {
    return system->meta && system->meta->name ? system->meta->name : system->name;
}

#endif
