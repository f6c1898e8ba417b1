#include "core/entity/access.h"

weft_status wf_check_unusual_part(const weft_world *world, const weft_type *type,
                                  wf_part_wanted wanted, size_t *field) {
    if (!wanted.is_field)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the type \"%s\" is .split, and has no whole values to point to; use "
                       "the _FIELD form, or weft_get_copy",
                       wanted.function, type->name);
    for (*field = 0; type->fields && type->fields[*field].name; ++*field)
        if (type->fields[*field].offset == wanted.offset) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: no field of the type \"%s\" begins at offset %u; declare it in .fields",
                   wanted.function, type->name, wanted.offset);
}
