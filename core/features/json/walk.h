/* The two walks through a value by its fields. Descriptors must be sound. */
#ifndef WF_JSON_WALK_H
#define WF_JSON_WALK_H

#include "core/features/json/problem.h"
#include "core/types/fields.h"

/* reader.c. On false, `value` may be half updated. */
bool wf_walk_read(const weft_type *type, void *value, const char *text, wf_problem *problem);

/* writer.c. It leaves the sink open. */
bool wf_walk_write(const weft_type *type, const void *value, wf_sink *sink, wf_problem *problem);

/* False if the type cannot do without the `callback` that it lacks. */
static inline bool wf_goes_by_fields(const weft_type *type, const char *callback,
                                     const wf_path *path, wf_problem *problem) {
    if (wf_traits_of(type).is_pointer)
        return wf_complain(problem, WEFT_ERR_INVALID, path, "is a pointer; give \"%s\" a .%s",
                           type->name, callback);
    /* A deduced kind says nothing of a handle that the value owns. */
    const bool has_kind = type->kind || (wf_kind_of(type) && !type->destroy);
    if (type->size && !wf_has_fields(type) && !has_kind)
        return wf_complain(problem, WEFT_ERR_INVALID, path,
                           "has neither .fields nor .%s; give \"%s\" one of them", callback,
                           type->name);
    /* A split type keeps nothing but its fields, so what it owns is among them. */
    if (type->split && type->destroy && !wf_has_owning_field(type))
        return wf_complain(problem, WEFT_ERR_INVALID, path,
                           "is .split and has .destroy, so its fields may be addresses; give "
                           "\"%s\" a .%s",
                           type->name, callback);
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (field->is_pointer)
            return wf_complain(problem, WEFT_ERR_INVALID, path,
                               "has the pointer \"%s\" as a field; give \"%s\" a .%s", field->name,
                               type->name, callback);
    return true;
}

static inline size_t wf_element_count(const weft_field *field) {
    const size_t size = wf_element_size(field);
    return size ? field->size / size : 0;
}

#endif
