#include "core/features/json/tokens.h"

#include "core/features/json/numbers.h"

#define SPACES " \t\r\n"
#define MARKS "{}[],:"

static size_t string_length(const char *start) {
    size_t length = 1;
    while (start[length] && start[length] != '"')
        length += start[length] == '\\' && start[length + 1] ? 2 : 1;
    return start[length] ? length + 1 : length;
}

static wf_token token_at(const char *start) {
    if (!*start) return (wf_token){WF_TOKEN_END, {start, 0}};
    if (*start == '"') return (wf_token){WF_TOKEN_STRING, {start, string_length(start)}};
    if (strchr(MARKS, *start)) return (wf_token){WF_TOKEN_MARK, {start, 1}};
    const wf_text word = {start, strcspn(start, SPACES MARKS "\"")};
    if (wf_is_number(word)) return (wf_token){WF_TOKEN_NUMBER, word};
    const bool is_keyword =
        wf_text_is(word, "true") || wf_text_is(word, "false") || wf_text_is(word, "null");
    return (wf_token){is_keyword ? WF_TOKEN_KEYWORD : WF_TOKEN_STRAY, word};
}

wf_token wf_token_take(const char **cursor) {
    const wf_token token = token_at(*cursor + strspn(*cursor, SPACES));
    *cursor = token.text.start + token.text.length;
    return token;
}

void wf_trail_begin(wf_trail *trail, const wf_path *base) {
    trail->base = base;
    trail->room = WEFT_MAX_JSON_DEPTH - wf_path_depth(base);
    trail->depth = 0;
}

const wf_path *wf_trail_path(const wf_trail *trail) {
    if (!trail->depth) return trail->base;
    const struct wf_level *level = &trail->levels[trail->depth - 1];
    return level->is_object && !level->step.key.start ? level->step.outer : &level->step;
}

bool wf_trail_follow(wf_trail *trail, wf_token token) {
    const char first = token.text.start[0];
    if (first == '{' || first == '[') {
        if (trail->depth == trail->room) return false;
        trail->levels[trail->depth] =
            (struct wf_level){{.outer = wf_trail_path(trail)}, .is_object = first == '{'};
        trail->depth++;
        return true;
    }
    if (!trail->depth) return true;
    struct wf_level *level = &trail->levels[trail->depth - 1];
    if (first == '}' || first == ']')
        trail->depth--;
    else if (first == ',')
        level->step = (wf_path){.outer = level->step.outer, .index = level->step.index + 1};
    else if (first == '"' && level->is_object && !level->step.key.start && token.text.length > 1)
        level->step.key = (wf_text){token.text.start + 1, token.text.length - 2};
    return true;
}
