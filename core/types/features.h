/*
 * Which callbacks and flags a declaration has. They are part of its key, so that two modules' types
 * of one name and layout stay apart on every path. Callbacks count by the names that the macros
 * saw, and not by address: a header's static functions have other addresses in each source file.
 */
#ifndef WF_FEATURES_H
#define WF_FEATURES_H

#include "core/types/descriptor.h"

enum { WF_MAX_MERGED_KEYS = 1024 };

/* Never 0. A copy of a descriptor from the macros has its original's, since a program may register
 * such a copy, with callbacks that need a context, and go on with the original. */
uint64_t wf_features_of(const weft_type *type);
/* How two declarations differ, as in "only one of them has .destroy". */
const char *wf_feature_difference(const weft_type *a, const weft_type *b);
/* Hashes of the last names in the path of the file that declares the type. 0 if it is unknown. */
uint64_t wf_origin_of(const weft_type *type);
/* Whether they may be of one file: a compiler may be given a longer or a shorter path to it. */
bool wf_origins_agree(uint64_t a, uint64_t b);

/* A world's keys cannot change. So where weft_type_register gives a type other features, the new
 * declaration takes the old key: in the whole process, since each source file of a plugin has a
 * descriptor of its own, and keys are computed without a world. */
void wf_merge_keys(const weft_type *type, wf_key key);
bool wf_can_merge_keys(void);
/* The key that `key` has been merged into, or itself. */
wf_key wf_resolve_key(wf_key key);

#endif
