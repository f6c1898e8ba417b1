/* What a descriptor must be before anything else may look into it. */
#ifndef WF_SOUNDNESS_H
#define WF_SOUNDNESS_H

#include <weft/type.h>

/* It looks at no more than WEFT_MAX_FIELDS fields, however the nested types refer to each other. */
bool wf_is_sound(const weft_type *type);

/* Says what is wrong with a descriptor that is not. */
weft_status wf_report_unsound(const weft_world *world, const char *call, const weft_type *type);

#endif
