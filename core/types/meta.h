/* Resolved metadata, for types and systems alike. */
#ifndef WF_META_H
#define WF_META_H

#include <weft/meta.h>
#include <weft/world.h>

/* Inherits, computes and checks `given`, and copies the result with its strings into one
 * allocation. `*resolved` is NULL on failure, and if `given` is NULL or the result says nothing. */
weft_status wf_meta_resolve(weft_world *world, const char *call, const weft_meta *given,
                            weft_meta **resolved);
/* `meta` may be NULL. */
void wf_meta_free(const weft_allocator *allocator, weft_meta *meta);

#endif
