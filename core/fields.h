/* What counts of a value, which is never its padding or an address. */
#ifndef WF_FIELDS_H
#define WF_FIELDS_H

#include <weft/type.h>

/* Mixes a whole value into `hash`. */
uint64_t wf_hash_value(uint64_t hash, const weft_type *type, const void *value);

#endif
