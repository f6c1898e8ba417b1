/* The failures that reading and writing share, and the cleaning of input for their messages. */

#include "core/features/json/internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char ellipsis[] = "...";

/* `character` must be valid UTF-8. */
static bool is_control(const char *character) {
    const unsigned char *bytes = (const unsigned char *)character;
    return bytes[0] < ' ' || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
}

/* A wf_copy_name_fn. Copies whole characters, with '?' for each byte that would garble a log, and
 * an ellipsis if they do not all fit. */
static void copy_printable(char *to, size_t capacity, const char *from, size_t size) {
    const size_t room = size < capacity ? size : capacity - sizeof ellipsis;
    size_t at = 0;
    while (at < room) {
        const size_t length = wf_utf8_length((wf_text){from + at, size - at});
        if (at + length > room) break;
        if (length && !is_control(from + at)) {
            memcpy(to + at, from + at, length);
            at += length;
        } else {
            to[at++] = '?';
        }
    }
    (void)snprintf(to + at, capacity - at, "%s", at < size ? ellipsis : "");
}

wf_excerpt wf_excerpt_of(wf_text text) {
    wf_excerpt excerpt;
    copy_printable(excerpt.text, sizeof excerpt.text, text.start, text.length);
    return excerpt;
}

bool wf_json_reject(wf_failure *failure, weft_status status, const wf_field_path *path,
                    const char *format, ...) {
    char path_text[512];
    wf_path_format(path_text, sizeof path_text, path, WF_PATH_KEEP_END, copy_printable);
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return wf_reject_field(failure, status, path, path_text, reason);
}

bool wf_json_reject_memory(wf_failure *failure, const wf_field_path *path) {
    return wf_json_reject(failure, WEFT_ERR_NO_MEMORY, wf_path_root_of(path),
                          "ran out of memory; free some and try again");
}

bool wf_json_reject_size(wf_failure *failure, const wf_field_path *path) {
    return wf_json_reject(failure, WEFT_ERR_LIMIT, wf_path_root_of(path),
                          "has JSON past the limit WEFT_MAX_JSON_SIZE of %u bytes; divide it",
                          WEFT_MAX_JSON_SIZE);
}

bool wf_json_reject_depth(wf_failure *failure, const wf_field_path *path) {
    return wf_json_reject(failure, WEFT_ERR_LIMIT, path,
                          "has JSON nested past the limit WEFT_MAX_JSON_DEPTH of %d; flatten it",
                          WEFT_MAX_JSON_DEPTH);
}

bool wf_json_check_convertible(const weft_type *type, const char *callback,
                               const wf_field_path *path, wf_failure *failure) {
    if (wf_traits_of(type).is_pointer)
        return wf_json_reject(failure, WEFT_ERR_INVALID, path, "is a pointer; give \"%s\" a .%s",
                              type->name, callback);
    /* A deduced kind says nothing of a handle that the value owns. */
    const bool has_kind = type->kind || (wf_kind_of(type) && !type->destroy);
    if (type->size && !wf_has_fields(type) && !has_kind)
        return wf_json_reject(failure, WEFT_ERR_INVALID, path,
                              "has neither .fields nor .%s; give \"%s\" one of them", callback,
                              type->name);
    /* A split type keeps nothing but its fields, so what it owns is among them. */
    if (type->split && type->destroy && !wf_has_owning_field(type))
        return wf_json_reject(failure, WEFT_ERR_INVALID, path,
                              "is .split and has .destroy, so its fields may be addresses; give "
                              "\"%s\" a .%s",
                              type->name, callback);
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (field->is_pointer)
            return wf_json_reject(failure, WEFT_ERR_INVALID, path,
                                  "has the pointer \"%s\" as a field; give \"%s\" a .%s",
                                  field->name, type->name, callback);
    return true;
}
