#include "core/file/trail.h"

#include <stdarg.h>
#include <stdio.h>

/* Writes the path of fields, and returns the type's name. */
/* NOLINTNEXTLINE(misc-no-recursion): no layout nests deeper than WEFT_MAX_DEPTH. */
static const char *spell(const wf_field_trail *trail, char *path, size_t capacity) {
    if (!trail->outer) return trail->name;
    const char *type = spell(trail->outer, path, capacity);
    const size_t length = strlen(path);
    (void)snprintf(path + length, capacity - length, "%s%s", length ? "." : "", trail->name);
    return type;
}

bool wf_reject_at(wf_outcome *outcome, weft_status status, const wf_field_trail *trail,
                  const char *format, ...) {
    char path[2 * WEFT_MAX_NAME] = "";
    const char *type = spell(trail, path, sizeof path);
    char text[2 * WEFT_MAX_NAME];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!trail->outer) return wf_reject(outcome, status, "the type \"%s\" %s", type, text);
    return wf_reject(outcome, status, "the field \"%s\" of the type \"%s\" %s", path, type, text);
}
