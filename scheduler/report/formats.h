/* A profile in each format. None allocates, and a failed write shows in ferror. */
#ifndef WF_FORMATS_H
#define WF_FORMATS_H

#include <stdio.h>
#include <weft/profile.h>

typedef void wf_format_fn(const weft_profile *profile, FILE *file);

wf_format_fn wf_write_table, wf_write_trace, wf_write_dot, wf_write_html;

#endif
