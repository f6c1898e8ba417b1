/*
 * Saved state: the plain numbers that a module saves to a snapshot or a file, and loads back.
 *
 * An entry is a list of 64-bit words under a key, which is a hash of names and so the same in every
 * world and build. Words from a file may hold anything. Keys and words are part of the file format:
 * an entry may gain words at its end, and a reader ignores those that it does not know.
 */
#ifndef WF_STATE_SAVED_STATE_H
#define WF_STATE_SAVED_STATE_H

#include "core/state/parts.h"

#include <weft/snapshot.h>

/* Describes one word of an entry, for a diff. */
typedef struct wf_word_name {
    const char *name; /* NULL for one that a diff leaves out. */
    bool is_double;
    uint64_t default_value; /* Its value if the whole entry is missing. */
} wf_word_name;

/* How a diff compares an entry, by `kind`. A group's words are its members. A change filter's are a
 * cursor and the keys of its CHANGED types. For other kinds, `words` describes them. */
typedef struct wf_schema {
    weft_difference_kind kind;
    const char *noun;
    const wf_word_name *words;
    size_t word_count;
} wf_schema;

typedef struct wf_saved_entry {
    uint64_t key;
    size_t first; /* An index into the saved state's `words`. */
    size_t count;
    const wf_schema *schema; /* NULL if a diff leaves it out. */
    size_t name;             /* An offset into the saved state's `names`. */
} wf_saved_entry;

/* All zero is empty. */
typedef struct wf_saved_state {
    /* Sorted by wf_saved_state_sort, which needs twice the room. */
    WF_VECTOR(wf_saved_entry) entries;
    WF_VECTOR(uint64_t) words;
    bool skips_unknown; /* It comes from a load that skips types that the world lacks. */
    WF_VECTOR(char) names;
} wf_saved_state;

/* Returns the new entry's words, to be filled before the next call; NULL if there is no memory. */
uint64_t *wf_saved_state_add(wf_saved_state *saved_state, const weft_allocator *allocator,
                             uint64_t key, size_t count);
/* Must be called after the last wf_saved_state_add, and before any look-up. */
void wf_saved_state_sort(wf_saved_state *saved_state);
void wf_saved_state_release(wf_saved_state *saved_state, const weft_allocator *allocator);

/* The argument of a module's `check_save` and `save`. */
typedef struct wf_save_context {
    weft_world *world;
    const char *function;
    wf_saved_state *saved_state;
    bool for_file;
} wf_save_context;

/* Makes diffs compare the entry that was added last. False if there is no memory. */
bool wf_saved_state_label(const wf_save_context *saving, const wf_schema *schema, const char *name);

/* The argument of a module's `prepare_load` and `load`. */
typedef struct wf_load_context {
    weft_world *world;
    const char *function;
    const wf_saved_state *saved_state;
    bool same_world; /* The state was saved by this same world. */
    bool from_file;
    wf_stamp now;     /* Every saved cursor must be below this. */
    bool will_repeat; /* Hooks run next, and then a second `load` discards what they changed. */
} wf_load_context;

typedef struct wf_words {
    const uint64_t *items; /* NULL if there is no such entry. */
    size_t count;
} wf_words;

wf_words wf_saved_state_find(const wf_saved_state *saved_state, uint64_t key);

/* 0 for a word that the entry lacks. */
static inline uint64_t wf_word(wf_words words, size_t index) {
    return index < words.count ? words.items[index] : 0;
}

/* Adds an entry for an object with no name. Other worlds identify it by `key`, which is made from
 * its rank among the live objects of its `kind`. Its own world identifies it by `serial`, which
 * does not change when others are destroyed. */
uint64_t *wf_save_unnamed(const wf_save_context *saving, uint64_t key, const char *kind,
                          uint64_t serial, size_t count);
wf_words wf_find_unnamed(const wf_load_context *loading, uint64_t key, const char *kind,
                         uint64_t serial);
/* The key that wf_find_unnamed looks up. An object newer than the state gets one with no entry. */
uint64_t wf_unnamed_key(const wf_load_context *loading, uint64_t key, const char *kind,
                        uint64_t serial);

/* Reports that the saved state of `what` is damaged, and returns WEFT_ERR_FORMAT. */
weft_status wf_refuse_words(const wf_load_context *loading, const char *what);

/* Calls the `load` of each module. */
void wf_load_modules(const wf_load_context *loading);

#endif
