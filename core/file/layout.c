/* NOLINTBEGIN(misc-no-recursion): no layout nests deeper than WEFT_MAX_DEPTH. */
#include "core/file/layout.h"

#include "core/file/trail.h"
#include "core/types/fields.h"

enum { LEAST_FIELD_BYTES = 7 };

wf_form wf_nested_form_of(const weft_type *type) {
    if (type->save) return WF_FORM_OWN;
    /* An owning field answers for itself. A type that needs `hash` has more behind a pointer. */
    if (type->destroy && (type->hash || !wf_has_owning_field(type))) return WF_FORM_NONE;
    if (wf_has_fields(type)) return WF_FORM_FIELDS;
    /* `hash` says that its bytes are not its content. */
    return type->hash ? WF_FORM_NONE : WF_FORM_BYTES;
}

wf_form wf_form_of(const weft_type *type) {
    return !type->size || type->transient ? WF_FORM_EMPTY : wf_nested_form_of(type);
}

static bool reject_formless(wf_outcome *outcome, const wf_field_trail *trail,
                            const weft_type *type) {
    return wf_reject_at(outcome, WEFT_ERR_INVALID, trail,
                        "has %s but no .save, so its bytes may be addresses; give it .save and "
                        ".load%s",
                        type->destroy ? ".destroy" : ".hash",
                        trail->outer ? "" : ", or mark it .transient");
}

static void write_struct(wf_output *out, const wf_field_trail *trail, const weft_type *type,
                         wf_form form) {
    if (form == WF_FORM_NONE) reject_formless(out->outcome, trail, type);
    wf_write_number(out, 1, form);
    if (form == WF_FORM_BYTES) wf_write_number(out, 4, type->size);
    if (form != WF_FORM_FIELDS) return;
    size_t count = 0;
    while (type->fields[count].name)
        count++;
    wf_write_number(out, 4, count);
    for (const weft_field *field = type->fields; field->name; field++) {
        wf_write_name(out, field->name);
        wf_write_number(out, 1, field->kind);
        const size_t element = field->kind == WEFT_KIND_STRING ? 1 : wf_element_size(field);
        wf_write_number(out, 4, field->size / wf_max(element, 1));
        if (field->type)
            write_struct(out, &(wf_field_trail){trail, field->name}, field->type,
                         wf_nested_form_of(field->type));
    }
}

void wf_write_layout(wf_output *out, const weft_type *type) {
    write_struct(out, &(wf_field_trail){NULL, type->name}, type, wf_form_of(type));
}

typedef struct reading {
    wf_input *in;
    wf_patterns *patterns;
    size_t first; /* The type's own pattern. */
} reading;

static const char *const form_texts[] = {
    [WF_FORM_BYTES] = "plain bytes",
    [WF_FORM_FIELDS] = "declared fields",
    [WF_FORM_OWN] = "what its .save writes",
};

static bool check_form(wf_outcome *outcome, const wf_field_trail *trail, const wf_pattern *pattern,
                       const weft_type *type) {
    const wf_form form = wf_nested_form_of(type);
    if (form == WF_FORM_NONE) return reject_formless(outcome, trail, type);
    if (form != pattern->form)
        return wf_reject_at(outcome, WEFT_ERR_FORMAT, trail,
                            "is saved as %s, but the file has it as %s; declare it as it was, and "
                            "give the new form a new name",
                            form_texts[form], form_texts[pattern->form]);
    if (form == WF_FORM_BYTES && pattern->size != type->size)
        return wf_reject_at(outcome, WEFT_ERR_FORMAT, trail,
                            "has %zu bytes, but %u in the file, and no fields to match them by; "
                            "declare it as it was, and give the new form a new name",
                            type->size, pattern->size);
    return true;
}

/* Values convert between the kinds of one family. */
static const char *family_of(weft_kind kind) {
    if (kind == WEFT_KIND_ENTITY) return "an entity";
    if (kind == WEFT_KIND_STRING) return "a string";
    return kind == WEFT_KIND_STRUCT ? "a struct" : "a number";
}

static bool read_struct(const reading *state, const wf_field_trail *trail, size_t depth,
                        const weft_type *type);

static bool read_field(const reading *state, const wf_field_trail *outer, size_t depth,
                       const weft_type *type, size_t first_sibling) {
    wf_input *in = state->in;
    wf_patterns *patterns = state->patterns;
    wf_name name;
    wf_read_name(in, &name);
    const uint64_t kind = wf_read_number(in, 1);
    const uint64_t count = wf_read_number(in, 4);
    if (kind < WEFT_KIND_BOOL || kind > WEFT_KIND_STRUCT || !count || count > WEFT_MAX_TYPE_SIZE)
        return wf_reject_malformed(in->outcome, "a field has no kind, or an impossible length");
    if (patterns->all.count - state->first > WEFT_MAX_FIELDS)
        return wf_reject_malformed(in->outcome, "a type has too many fields");

    const wf_field_trail trail = {outer, name.text};
    const weft_field *field = type ? wf_field_named(type, name.text) : NULL;
    for (size_t i = first_sibling; field && i < patterns->all.count;
         i += patterns->all.items[i].span)
        if (patterns->all.items[i].field == field)
            return wf_reject_malformed(in->outcome, "a field comes twice");
    if (field && strcmp(family_of(field->kind), family_of((weft_kind)kind)) != 0)
        return wf_reject_at(in->outcome, WEFT_ERR_FORMAT, &trail,
                            "is %s, but %s in the file; rename it, and it starts from its default",
                            family_of(field->kind), family_of((weft_kind)kind));
    const wf_pattern pattern = {
        .kind = (weft_kind)kind, .count = (uint32_t)count, .span = 1, .field = field};
    if (!WF_PUSH(patterns->allocator, &patterns->all, pattern))
        return wf_reject_for_memory(in->outcome);
    return kind != WEFT_KIND_STRUCT ||
           read_struct(state, &trail, depth + 1, field ? field->type : NULL);
}

/* Completes the latest pattern. Each value of a nested one takes at least a byte, so the time that
 * reading takes is bound by the file's size. */
static bool read_struct(const reading *state, const wf_field_trail *trail, size_t depth,
                        const weft_type *type) {
    wf_input *in = state->in;
    const size_t own = state->patterns->all.count - 1;
    wf_pattern *pattern = &state->patterns->all.items[own];
    const uint64_t form = wf_read_number(in, 1);
    if (form == WF_FORM_EMPTY && !depth) return wf_input_ok(in);
    if (form == WF_FORM_EMPTY || form >= WF_FORM_NONE || depth == WEFT_MAX_DEPTH)
        return wf_reject_malformed(in->outcome, "a struct has no form, or lies too deep");
    pattern->form = (wf_form)form;
    if (form == WF_FORM_BYTES) pattern->size = (uint32_t)wf_read_number(in, 4);
    const size_t count = form == WF_FORM_FIELDS ? wf_read_count(in, 4, LEAST_FIELD_BYTES) : 0;
    if (form != WF_FORM_OWN && !pattern->size && !count)
        return wf_reject_malformed(in->outcome, "a struct has nothing in it");
    if (type && !check_form(in->outcome, trail, pattern, type)) return false;
    for (size_t i = 0; i < count; i++)
        if (!read_field(state, trail, depth, type, own + 1)) return false;
    state->patterns->all.items[own].span = (uint32_t)(state->patterns->all.count - own);
    return wf_input_ok(in);
}

bool wf_read_layout(wf_input *in, wf_patterns *patterns, const weft_type *type) {
    const reading state = {in, patterns, patterns->all.count};
    const wf_pattern pattern = {.kind = WEFT_KIND_STRUCT, .count = 1, .span = 1};
    if (!WF_PUSH(patterns->allocator, &patterns->all, pattern))
        return wf_reject_for_memory(in->outcome);
    if (type && wf_form_of(type) == WF_FORM_EMPTY) type = NULL;
    return read_struct(&state, &(wf_field_trail){NULL, type ? type->name : ""}, 0, type);
}
/* NOLINTEND(misc-no-recursion) */
