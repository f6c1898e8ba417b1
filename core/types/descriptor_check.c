/* Validates a type descriptor, and describes the first defect in one that is invalid. */
/* NOLINTBEGIN(misc-no-recursion): `validation.chain` bounds the depth. */
#include "core/state/errors.h"
#include "core/types/descriptor.h"
#include "core/types/fields.h"

#include <string.h>

/* What is wrong with a descriptor whose name is valid. All zero if nothing is. */
typedef struct defect {
    weft_status status;
    const char *text;
    const weft_type *type; /* The outermost one, or one that is nested in it. */
    const weft_field *field;
} defect;

typedef struct validation {
    const weft_type *chain[WEFT_MAX_DEPTH]; /* From the outermost type to the current one. */
    size_t depth;
    size_t fields; /* A nested type's fields count once for each use of that type. */
} validation;

static defect validate(validation *state, const weft_type *type);

static defect invalid(const char *text) {
    return (defect){.status = WEFT_ERR_INVALID, .text = text};
}

static defect past_limit(const char *text) {
    return (defect){.status = WEFT_ERR_LIMIT, .text = text};
}

static bool is_valid_name(const char *name) {
    return name && name[0] && strnlen(name, WEFT_MAX_NAME + 1) <= WEFT_MAX_NAME;
}

static bool has_callbacks(const weft_type *type) {
    return type->destroy || type->copy || type->init || type->hash || type->save || type->load ||
           type->to_json || type->from_json;
}

/* An entry that only lacks its name is not the terminator: it would hide all that follow. */
static bool is_end(const weft_field *field) {
    return !field->name && !field->offset && !field->size && !field->kind && !field->type;
}

static bool kind_fits(const weft_type *type) {
    const size_t element = wf_element_size(&(weft_field){.size = type->size, .kind = type->kind});
    return type->size && element && type->size % element == 0;
}

static bool lies_within(const weft_type *type, const weft_field *field) {
    return field->offset <= type->size && field->size <= type->size - field->offset;
}

static bool overlap(const weft_field *a, const weft_field *b) {
    return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

static bool left_out_is_valid(const weft_type *type) {
    for (size_t i = 0; type->left_out && !is_end(&type->left_out[i]); i++) {
        const weft_field *member = &type->left_out[i];
        if (i == WEFT_MAX_FIELDS || !is_valid_name(member->name) || !lies_within(type, member) ||
            member->former_name)
            return false;
        for (size_t k = 0; type->fields && k < WEFT_MAX_FIELDS && type->fields[k].name; k++)
            if (overlap(member, &type->fields[k])) return false;
    }
    return true;
}

static defect check_type(const weft_type *type) {
    const size_t align = wf_align_of(type);
    if (type->size > WEFT_MAX_TYPE_SIZE)
        return past_limit(
            "has a size past the limit WEFT_MAX_TYPE_SIZE; keep the data behind a pointer");
    if (align > WEFT_MAX_ALIGN)
        return past_limit("has an alignment past the limit WEFT_MAX_ALIGN; lower it");
    if ((align & (align - 1)) || type->size % align)
        return invalid(
            "has an alignment that is not a power of two dividing its size; use _Alignof");
    if (!type->save != !type->load)
        return invalid("has only one of .save and .load; set both or neither");
    if (!type->size && has_callbacks(type))
        return invalid("has callbacks, but as a tag no value to call them on; set its .size, or "
                       "leave them out");
    if ((type->kind != 0) + type->plain_bytes + wf_has_fields(type) > 1)
        return invalid("has more than one of .fields, .kind and .plain_bytes; keep one");
    if (type->kind && !kind_fits(type))
        return invalid("has a .kind that is no number, entity or string of its size; correct it");
    if (!left_out_is_valid(type))
        return invalid("has a member in .left_out that has no name, lies outside it or is a field "
                       "too; make the list with WEFT_LEFT_OUT, and declare each member once");
    if (!type->split) return (defect){0};
    if (!wf_has_fields(type)) return invalid("is .split, but has no fields; declare them");
    if (type->size > WEFT_MAX_SPLIT_SIZE)
        return past_limit("is .split, and has a size past the limit WEFT_MAX_SPLIT_SIZE; divide "
                          "it, or keep it whole");
    if (align > WF_CACHE_LINE)
        return past_limit("is .split, and has an alignment past the limit of 64; lower it");
    return (defect){0};
}

static defect check_field(const weft_type *type, const weft_field *field) {
    if (!field->name[0]) return invalid("has a name that is empty; rename it");
    if (!is_valid_name(field->name))
        return past_limit("has a name that passes the limit WEFT_MAX_NAME; rename it");
    if (field->former_name && !is_valid_name(field->former_name))
        return invalid("has a former name that is empty or too long; correct it");
    if (field->kind < WEFT_KIND_BOOL || field->kind > WEFT_KIND_STRUCT)
        return invalid("has no kind; give it a WEFT_KIND_");
    if ((field->kind == WEFT_KIND_STRUCT) != (field->type != NULL))
        return invalid("has only one of WEFT_KIND_STRUCT and a nested .type; set both or neither");
    const size_t element = wf_element_size(field);
    if (!field->size || !element || field->size % element)
        return invalid("has a size that does not fit its kind; correct the kind");
    if (!lies_within(type, field))
        return invalid("lies outside the type; correct its offset or size");
    for (const weft_field *earlier = type->fields; earlier < field; earlier++) {
        if (strcmp(earlier->name, field->name) == 0)
            return invalid("is declared twice; remove one");
        if (wf_field_is_known_as(earlier, field->name) ||
            wf_field_is_known_as(earlier, field->former_name))
            return invalid("shares a former name with another field; keep it on one, and give no "
                           "new field an old name");
        if (overlap(earlier, field))
            return invalid("overlaps an earlier field; declare each byte once");
    }
    return (defect){0};
}

static defect check_nested(validation *state, const weft_type *outer, const weft_type *nested) {
    if (!is_valid_name(nested->name))
        return invalid("is of a type whose name is missing or too long; name that type");
    if (nested->destroy && !outer->destroy)
        return invalid("is of a type with .destroy, which only the outer type's own could call; "
                       "give the outer type one");
    for (size_t i = 0; i < state->depth; i++)
        if (state->chain[i] == nested)
            return invalid("is of a type that contains it; break the cycle with an entity");
    if (state->depth == WEFT_MAX_DEPTH)
        return past_limit("nests structs past the limit WEFT_MAX_DEPTH; flatten some");
    return validate(state, nested);
}

static defect validate(validation *state, const weft_type *type) {
    defect found = check_type(type);
    state->chain[state->depth++] = type;
    for (const weft_field *field = type->fields; !found.status && field && !is_end(field);
         field++) {
        if (!field->name) {
            found =
                invalid("has a field with no name; name it, and end the list with an all-zero one");
            break;
        }
        if (++state->fields > WEFT_MAX_FIELDS)
            return (defect){WEFT_ERR_LIMIT,
                            "has fields past the limit WEFT_MAX_FIELDS, those of nested types "
                            "included; use arrays",
                            state->chain[0], NULL};
        found = check_field(type, field);
        if (!found.status && field->type) found = check_nested(state, type, field->type);
        if (found.status && !found.type) found.field = field;
    }
    state->depth--;
    if (found.status && !found.type) found.type = type;
    return found;
}

bool wf_descriptor_is_valid(const weft_type *type) {
    return type && is_valid_name(type->name) && validate(&(validation){0}, type).status == WEFT_OK;
}

weft_status wf_report_invalid_type(const weft_world *world, const char *function,
                                   const weft_type *type) {
    if (!type) return WF_FAIL_NULL(world, function, "type");
    if (!is_valid_name(type->name)) return wf_check_name(world, function, "type", type->name);
    defect found = validate(&(validation){0}, type);
    if (!found.type)
        found = (defect){WEFT_ERR_INVALID, "changed during the call; do not modify it meanwhile",
                         type, NULL};
    const char *within = found.type == type ? "" : "\" within \"";
    const char *outermost = found.type == type ? "" : type->name;
    if (!found.field)
        return WF_FAIL(world, found.status, "%s: the type \"%s%s%s\" %s", function,
                       found.type->name, within, outermost, found.text);
    return WF_FAIL(world, found.status, "%s: the field \"%.*s\" of the type \"%s%s%s\" %s",
                   function, WEFT_MAX_NAME, found.field->name, found.type->name, within, outermost,
                   found.text);
}
/* NOLINTEND(misc-no-recursion) */
