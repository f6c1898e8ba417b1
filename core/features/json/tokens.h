/* Cuts text into JSON's tokens, for what jansson does not tell: where each of them lies. It takes
 * any text, and leaves the grammar to jansson. */
#ifndef WF_JSON_TOKENS_H
#define WF_JSON_TOKENS_H

#include "core/features/json/problem.h"

#include <weft/json.h>

typedef enum wf_token_kind {
    WF_TOKEN_END,
    WF_TOKEN_MARK, /* One of {}[],: */
    WF_TOKEN_STRING,
    WF_TOKEN_NUMBER,
    WF_TOKEN_KEYWORD,
    WF_TOKEN_STRAY, /* A word that JSON does not have. */
} wf_token_kind;

typedef struct wf_token {
    wf_token_kind kind;
    wf_text text;
} wf_token;

/* Returns the token at `*cursor`, or after the white space there, and moves past it. */
wf_token wf_token_take(const char **cursor);

/* Follows the tokens of a text, and knows the path to the latest. */
typedef struct wf_trail {
    const wf_path *base;
    size_t room; /* How many levels may be opened. */
    size_t depth;
    struct wf_level {
        wf_path step;
        bool is_object;
    } levels[WEFT_MAX_JSON_DEPTH];
} wf_trail;

/* For a text that stands at `base` within a larger one. */
void wf_trail_begin(wf_trail *trail, const wf_path *base);
/* False if the token would pass the limit on nesting. */
bool wf_trail_follow(wf_trail *trail, wf_token token);
/* It lasts until the next token. */
const wf_path *wf_trail_path(const wf_trail *trail);

#endif
