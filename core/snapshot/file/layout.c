/* Writes a type's layout, and matches a layout from a file with the world's type. */
/* NOLINTBEGIN(misc-no-recursion): no layout nests deeper than WEFT_MAX_DEPTH. */
#include "core/snapshot/file/layout.h"

#include <string.h>

enum { MIN_FIELD_BYTES = 7 };

wf_form wf_nested_form_of(const weft_type *type) {
    if (type->save) return WF_FORM_CUSTOM;
    /* A type whose `destroy` is for an owning field is checked through that field, unless it also
     * has `hash`, which shows that it has more behind a pointer. */
    if (type->destroy && (type->hash || !wf_has_owning_field(type))) return WF_FORM_NONE;
    if (wf_has_fields(type)) return WF_FORM_FIELDS;
    /* `hash` says that its bytes are not its content. */
    if (type->hash && !type->kind && !type->plain_bytes) return WF_FORM_NONE;
    return wf_kind_of(type) ? WF_FORM_KIND : WF_FORM_BYTES;
}

wf_form wf_form_of(const weft_type *type) {
    return !type->size || type->transient ? WF_FORM_EMPTY : wf_nested_form_of(type);
}

static bool reject_unsaveable(wf_failure *failure, const wf_field_path *path,
                              const weft_type *type) {
    return wf_reject_at(failure, WEFT_ERR_INVALID, path,
                        "has %s but no .save, so its bytes may be addresses; give it .save and "
                        ".load%s",
                        type->destroy ? ".destroy" : ".hash",
                        path->outer ? "" : ", or mark it .transient");
}

/* Refuses a type whose values would not come back whole in another process or version. */
static bool check_saveable(wf_failure *failure, const wf_field_path *path, const weft_type *type,
                           wf_form form) {
    if (form == WF_FORM_NONE) return reject_unsaveable(failure, path, type);
    if ((form == WF_FORM_BYTES || form == WF_FORM_KIND) && type->traits.is_pointer)
        return wf_reject_at(failure, WEFT_ERR_INVALID, path,
                            "is a pointer, which means nothing to another process; give \"%s\" "
                            ".save and .load%s",
                            type->name, path->outer ? "" : ", or mark it .transient");
    if (form == WF_FORM_BYTES && !type->plain_bytes)
        return wf_reject_at(failure, WEFT_ERR_INVALID, path,
                            "has no fields, so a file could not tell its members or its "
                            "pointers; " WF_DECLARE_FIELDS,
                            wf_base_name_length(type), type->name);
    const wf_byte_range member =
        form == WF_FORM_FIELDS ? wf_undeclared_member(type) : (wf_byte_range){0};
    return member.start == member.end ||
           wf_reject_at(failure, WEFT_ERR_INVALID, path,
                        "has a member at bytes %zu to %zu that is in no field, and would be lost; "
                        "add it to .fields, or set .left_out = WEFT_LEFT_OUT(%.*s, ...)",
                        member.start, member.end - 1, wf_base_name_length(type), type->name);
}

/* The number of elements, or for a string of bytes. */
static size_t count_of(const weft_field *field) {
    const size_t element = field->kind == WEFT_KIND_STRING ? 1 : wf_element_size(field);
    return field->size / wf_max(element, 1);
}

static void write_kind(wf_output *out, const weft_field *field) {
    wf_write_number(out, 1, field->kind);
    wf_write_number(out, 4, count_of(field));
}

static void write_struct(wf_output *out, const wf_field_path *path, const weft_type *type,
                         wf_form form) {
    if (!check_saveable(out->failure, path, type, form)) return;
    wf_write_number(out, 1, form);
    if (form == WF_FORM_BYTES) wf_write_number(out, 4, type->size);
    if (form == WF_FORM_KIND) {
        const weft_field whole = wf_whole_field(type);
        write_kind(out, &whole);
    }
    if (form != WF_FORM_FIELDS) return;
    size_t count = 0;
    while (type->fields[count].name)
        count++;
    wf_write_number(out, 4, count);
    for (const weft_field *field = type->fields; field->name; field++) {
        const wf_field_path inner = wf_path_field(path, field->name);
        if (field->is_pointer)
            wf_reject_at(out->failure, WEFT_ERR_INVALID, &inner,
                         "is a pointer, which means nothing to another process; move it to "
                         ".left_out, or give the type .save and .load");
        wf_write_name(out, field->name);
        write_kind(out, field);
        if (field->type) write_struct(out, &inner, field->type, wf_nested_form_of(field->type));
    }
}

void wf_write_layout(wf_output *out, const weft_type *type) {
    const wf_field_path root = wf_path_root(type->name);
    write_struct(out, &root, type, wf_form_of(type));
}

typedef struct layout_reader {
    wf_input *in;
    wf_layouts *layouts;
    size_t fields; /* So far, with those of nested types. */
} layout_reader;

static const char *const form_texts[] = {
    [WF_FORM_BYTES] = "plain bytes",
    [WF_FORM_FIELDS] = "declared fields",
    [WF_FORM_CUSTOM] = "what its .save writes",
    [WF_FORM_KIND] = "values of one kind",
};

/* Whether its memory can be filled from bytes that a file has. */
static bool accepts_bytes(const weft_type *type) {
    const wf_form form = wf_nested_form_of(type);
    if (form == WF_FORM_CUSTOM || form == WF_FORM_NONE) return false;
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (field->type && !accepts_bytes(field->type)) return false;
    return true;
}

/* Values convert between the kinds of one family. */
static const char *family_of(weft_kind kind) {
    if (kind == WEFT_KIND_ENTITY) return "an entity";
    if (kind == WEFT_KIND_STRING) return "a string";
    return kind == WEFT_KIND_STRUCT ? "a struct" : "a number";
}

static bool converts(weft_kind from, weft_kind to) {
    return strcmp(family_of(from), family_of(to)) == 0;
}

/* A deduced kind may be stated more exactly later, which leaves the bytes as they are. */
static bool refines(weft_kind from, weft_kind to) {
    return from == to || (from == WEFT_KIND_U64 && to == WEFT_KIND_ENTITY) ||
           ((from == WEFT_KIND_I8 || from == WEFT_KIND_U8) && to == WEFT_KIND_STRING);
}

/* For a type that the file has in WF_FORM_KIND. Its values go to the type's own kind, to its only
 * field, or one after another to fields that all have their kind. */
static bool accepts_kind(const weft_type *type, wf_layout_node *stored) {
    const wf_form form = wf_nested_form_of(type);
    if (form != WF_FORM_KIND && form != WF_FORM_FIELDS) return false;
    const bool same_size = stored->count * wf_kind_width(stored->kind) == type->size;
    if (form == WF_FORM_KIND)
        return converts(stored->kind, wf_kind_of(type)) || refines(stored->kind, wf_kind_of(type));
    const weft_field *first = type->fields;
    if (!first[1].name &&
        (converts(stored->kind, first->kind) || refines(stored->kind, first->kind))) {
        stored->field = first;
        return true;
    }
    for (const weft_field *field = first; field->name; field++)
        if (!refines(stored->kind, field->kind) || field->offset % wf_kind_width(field->kind))
            return false;
    return same_size;
}

static bool check_form(wf_failure *failure, const wf_field_path *path, wf_layout_node *node,
                       const weft_type *type) {
    const wf_form form = wf_nested_form_of(type);
    if (form == WF_FORM_NONE) return reject_unsaveable(failure, path, type);
    const bool fits = node->form == WF_FORM_BYTES  ? accepts_bytes(type)
                      : node->form == WF_FORM_KIND ? accepts_kind(type, node + 1)
                                                   : node->form == form;
    if (!fits)
        return wf_reject_at(
            failure, WEFT_ERR_FORMAT, path,
            "is saved as %s, which does not fit the file's form, %s; declare it as it was, and "
            "give the new form a new name",
            form_texts[form], form_texts[node->form]);
    if (node->form == WF_FORM_BYTES && node->size != type->size)
        return wf_reject_at(
            failure, WEFT_ERR_FORMAT, path,
            "has %zu bytes, but %u in the file, and no fields there to match them by; "
            "declare it as it was, and give the new form a new name",
            type->size, node->size);
    return true;
}

static const weft_field *field_known_as(const weft_type *type, const char *name) {
    for (const weft_field *field = type->fields; field->name; field++)
        if (wf_field_is_known_as(field, name)) return field;
    return NULL;
}

/* Of the sibling nodes from `first_sibling` on, the one that was matched with `field`, or NULL. */
static const wf_layout_node *match_of(const wf_layouts *layouts, size_t first_sibling,
                                      const weft_field *field) {
    for (size_t i = first_sibling; i < layouts->nodes.count; i += layouts->nodes.items[i].span)
        if (layouts->nodes.items[i].field == field) return &layouts->nodes.items[i];
    return NULL;
}

static wf_name name_of(const wf_layout_node *node) {
    wf_name name = {""};
    memcpy(name.text, node->name + 1, node->name[0]);
    return name;
}

/* As "place.x" is within "place". */
static bool is_within(const char *path, const char *name) {
    const size_t length = strlen(name);
    return strncmp(path, name, length) == 0 && (path[length] == '.' || path[length] == '[');
}

static bool check_rename(wf_failure *failure, const wf_field_path *path, const wf_layout_node *lost,
                         const char *name, const weft_field *gained) {
    const bool overlaps = is_within(name, gained->name) || is_within(gained->name, name);
    if (!overlaps && (lost->kind != gained->kind || lost->count != count_of(gained))) return true;
    return wf_reject_at(failure, WEFT_ERR_FORMAT, path,
                        "has lost the field \"%.100s\" and gained \"%.100s\"; %s, and if the loss "
                        "is meant, set .skip_unknown_fields",
                        name, gained->name,
                        overlaps ? "declare the member as the file has it, whole or by paths"
                                 : "if they are one, give the old name as a last argument of the "
                                   "new one's WEFT_FIELD");
}

/* Refuses what looks like a rename: a field of the file that is gone, and a similar one that is
 * new. */
static bool check_renames(const layout_reader *reader, const wf_field_path *path,
                          const weft_type *type, size_t first_sibling) {
    const wf_layouts *layouts = reader->layouts;
    for (const weft_field *gained = type->fields; gained->name; gained++) {
        if (match_of(layouts, first_sibling, gained)) continue;
        for (size_t i = first_sibling; i < layouts->nodes.count;
             i += layouts->nodes.items[i].span) {
            const wf_layout_node *lost = &layouts->nodes.items[i];
            if (lost->field) continue;
            const wf_name name = name_of(lost);
            if (!wf_field_named(type->left_out, name.text) &&
                !check_rename(reader->in->failure, path, lost, name.text, gained))
                return false;
        }
    }
    return true;
}

/* Appends the node of a field, or of a whole value in WF_FORM_KIND. */
static bool read_kind(const layout_reader *reader, const uint8_t *name) {
    wf_input *in = reader->in;
    wf_layouts *layouts = reader->layouts;
    const uint64_t kind = wf_read_number(in, 1);
    const uint64_t count = wf_read_number(in, 4);
    if (kind < WEFT_KIND_BOOL || kind > (name ? WEFT_KIND_STRUCT : WEFT_KIND_STRING) || !count ||
        count > WEFT_MAX_TYPE_SIZE)
        return wf_reject_malformed(in->failure, "a field has no kind, or an impossible length");
    const wf_layout_node node = {
        .kind = (weft_kind)kind, .count = (uint32_t)count, .span = 1, .name = name};
    return WF_PUSH(layouts->allocator, &layouts->nodes, node) || wf_reject_for_memory(in->failure);
}

static bool read_struct(layout_reader *reader, const wf_field_path *path, size_t depth,
                        const weft_type *type);

static bool read_field(layout_reader *reader, const wf_field_path *outer, size_t depth,
                       const weft_type *type, size_t first_sibling) {
    wf_input *in = reader->in;
    wf_layouts *layouts = reader->layouts;
    const uint8_t *stored_name = in->next;
    wf_name name;
    wf_read_name(in, &name);
    if (!read_kind(reader, stored_name)) return false;
    if (++reader->fields > WEFT_MAX_FIELDS)
        return wf_reject_malformed(in->failure, "a type has too many fields");

    const wf_field_path path = wf_path_field(outer, name.text);
    wf_layout_node *node = &layouts->nodes.items[layouts->nodes.count - 1];
    const weft_field *field = type ? field_known_as(type, name.text) : NULL;
    const wf_layout_node *earlier = field ? match_of(layouts, first_sibling, field) : NULL;
    if (earlier && strcmp(name_of(earlier).text, name.text) == 0)
        return wf_reject_malformed(in->failure, "a field comes twice");
    if (earlier) {
        const wf_field_path renamed = wf_path_field(outer, field->name);
        return wf_reject_at(in->failure, WEFT_ERR_FORMAT, &renamed,
                            "is in the file beside its former name \"%s\"; drop the former name",
                            field->former_name);
    }
    if (field && !converts(node->kind, field->kind))
        return wf_reject_at(in->failure, WEFT_ERR_FORMAT, &path,
                            "is %s, but %s in the file; rename it, and it starts from its default",
                            family_of(field->kind), family_of(node->kind));
    node->field = field;
    return node->kind != WEFT_KIND_STRUCT ||
           read_struct(reader, &path, depth + 1, field ? field->type : NULL);
}

/* Completes the last node. Each value of a nested struct takes at least a byte, so the file's size
 * bounds the time that reading takes. */
static bool read_struct(layout_reader *reader, const wf_field_path *path, size_t depth,
                        const weft_type *type) {
    wf_input *in = reader->in;
    const size_t own = reader->layouts->nodes.count - 1;
    wf_layout_node *node = &reader->layouts->nodes.items[own];
    const uint64_t form = wf_read_number(in, 1);
    if (form == WF_FORM_EMPTY && !depth) return wf_input_ok(in);
    if (form == WF_FORM_EMPTY || form >= WF_FORM_NONE || depth == WEFT_MAX_DEPTH)
        return wf_reject_malformed(in->failure, "a struct has no form, or lies too deep");
    node->form = (wf_form)form;
    if (form == WF_FORM_BYTES) node->size = (uint32_t)wf_read_number(in, 4);
    const size_t count = form == WF_FORM_FIELDS ? wf_read_count(in, 4, MIN_FIELD_BYTES) : 0;
    if (form != WF_FORM_CUSTOM && form != WF_FORM_KIND && !node->size && !count)
        return wf_reject_malformed(in->failure, "a struct has nothing in it");
    if (form == WF_FORM_KIND && !read_kind(reader, NULL)) return false;
    if (type && !check_form(in->failure, path, &reader->layouts->nodes.items[own], type))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!read_field(reader, path, depth, type, own + 1)) return false;
    reader->layouts->nodes.items[own].span = (uint32_t)(reader->layouts->nodes.count - own);
    if (!type || !count || reader->layouts->skips_unknown) return wf_input_ok(in);
    return wf_input_ok(in) && check_renames(reader, path, type, own + 1);
}

bool wf_read_layout(wf_input *in, wf_layouts *layouts, const weft_type *type) {
    layout_reader reader = {in, layouts, 0};
    const wf_layout_node node = {.kind = WEFT_KIND_STRUCT, .count = 1, .span = 1};
    if (!WF_PUSH(layouts->allocator, &layouts->nodes, node))
        return wf_reject_for_memory(in->failure);
    if (type && wf_form_of(type) == WF_FORM_EMPTY) type = NULL;
    const wf_field_path root = wf_path_root(type ? type->name : "");
    return read_struct(&reader, &root, 0, type);
}
/* NOLINTEND(misc-no-recursion) */
