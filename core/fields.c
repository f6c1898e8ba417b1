#include "core/fields.h"

#include "core/mix.h"

uint64_t wf_hash_value(uint64_t hash, const weft_type *type, const void *value) {
    if (!type->size) return hash;
    if (type->hash) return wf_mix(hash, type->hash(value, type->context));
    for (const weft_field *field = type->fields; field && field->name; field++)
        hash = wf_mix_bytes(hash, (const char *)value + field->offset, field->size);
    /* The bytes of an owning value are addresses, which differ from run to run. */
    return type->fields || type->destroy ? hash : wf_mix_bytes(hash, value, type->size);
}
