#include "core/features/json/problem.h"

#include <stdarg.h>
#include <stdio.h>
#include <weft/json.h>

static const char ellipsis[] = "...";

/* Of one that is UTF-8. */
static bool is_control(const char *character) {
    const unsigned char *bytes = (const unsigned char *)character;
    return bytes[0] < ' ' || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
}

/* Copies whole characters, with '?' for each byte that would garble a log. */
static void copy_printable(char *to, size_t capacity, wf_text from) {
    const size_t room = from.length < capacity ? from.length : capacity - sizeof ellipsis;
    size_t at = 0;
    while (at < room) {
        const size_t length = wf_character_length((wf_text){from.start + at, from.length - at});
        if (at + length > room) break;
        if (length && !is_control(from.start + at)) {
            memcpy(to + at, from.start + at, length);
            at += length;
        } else {
            to[at++] = '?';
        }
    }
    (void)snprintf(to + at, capacity - at, "%s", at < from.length ? ellipsis : "");
}

wf_excerpt wf_excerpt_of(wf_text text) {
    wf_excerpt excerpt;
    copy_printable(excerpt.text, sizeof excerpt.text, text);
    return excerpt;
}

size_t wf_path_depth(const wf_path *path) {
    size_t depth = 0;
    for (; path; path = path->outer)
        depth++;
    return depth;
}

static void prepend(char *text, const char *part, size_t length) {
    memmove(text + length, text, strlen(text) + 1);
    memcpy(text, part, length);
}

static void spell_path(char *text, size_t capacity, const wf_path *path) {
    text[0] = '\0';
    for (; path; path = path->outer) {
        char step[WEFT_MAX_NAME + 2] = ".";
        if (path->key.start)
            copy_printable(path->outer ? step + 1 : step, sizeof step - 1, path->key);
        else
            (void)snprintf(step, sizeof step, "[%zu]", path->index);
        if (strlen(text) + strlen(step) + sizeof ellipsis > capacity) {
            prepend(text, ellipsis, strlen(ellipsis));
            return;
        }
        prepend(text, step, strlen(step));
    }
}

bool wf_complain(wf_problem *problem, weft_status status, const wf_path *path, const char *format,
                 ...) {
    problem->status = status;
    problem->in_field = path;
    spell_path(problem->path, sizeof problem->path, path);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    return false;
}

bool wf_complain_of_memory(wf_problem *problem) {
    return wf_complain(problem, WEFT_ERR_NO_MEMORY, NULL,
                       "ran out of memory; free some and try again");
}

bool wf_complain_of_size(wf_problem *problem) {
    return wf_complain(problem, WEFT_ERR_LIMIT, NULL,
                       "has JSON past the limit WEFT_MAX_JSON_SIZE of %u bytes; divide it",
                       WEFT_MAX_JSON_SIZE);
}

bool wf_complain_of_depth(wf_problem *problem, const wf_path *path) {
    return wf_complain(problem, WEFT_ERR_LIMIT, path,
                       "has JSON nested past the limit WEFT_MAX_JSON_DEPTH of %d; flatten it",
                       WEFT_MAX_JSON_DEPTH);
}
