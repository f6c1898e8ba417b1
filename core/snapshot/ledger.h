/*
 * The seam through which an attachment gives its state to a snapshot or a file, and takes it back.
 *
 * State is a list of 64-bit words under a key, which is a hash of names and so the same in every
 * world and build. The words may come from a file, and then be anything. Keys and words are a part
 * of the file format: an entry may gain words at its end, and a reader ignores those that it does
 * not know.
 */
#ifndef WF_LEDGER_H
#define WF_LEDGER_H

#include "core/attachment.h"
#include "core/world.h"

#include <weft/snapshot.h>

/* A word as a diff names it. */
typedef struct wf_word_name {
    const char *name; /* NULL for one that a diff leaves out. */
    bool is_double;
    uint64_t at_first; /* What it counts as where the whole entry is missing. */
} wf_word_name;

/* How a diff compares an entry, by `kind`. A group's words are its members. Those of a change
 * filter are a cursor, and the keys of the types that it follows. Any other's are listed in
 * `words`. */
typedef struct wf_schema {
    weft_difference_kind kind;
    const char *noun;
    const wf_word_name *words;
    size_t word_count;
} wf_schema;

typedef struct wf_entry {
    uint64_t key;
    size_t first; /* Among the ledger's words. */
    size_t count;
    const wf_schema *schema; /* NULL if a diff leaves it out. */
    size_t name;             /* Among the ledger's names. */
} wf_entry;

/* All zero is empty. */
typedef struct wf_ledger {
    WF_VECTOR(wf_entry) entries; /* By key, once it is closed; with room to sort them. */
    WF_VECTOR(uint64_t) words;
    bool skips_unknown; /* It comes from a load that leaves out the types that the world lacks. */
    WF_VECTOR(char) names;
} wf_ledger;

/* Returns the new entry's words, to be filled before the next call; NULL if there is no memory. */
uint64_t *wf_ledger_add(wf_ledger *ledger, const weft_allocator *allocator, uint64_t key,
                        size_t count);
/* Must follow the last wf_ledger_add. */
void wf_ledger_close(wf_ledger *ledger);
void wf_ledger_release(wf_ledger *ledger, const weft_allocator *allocator);

/* What a keeper is handed while the world's state is being taken down. */
typedef struct wf_giving {
    weft_world *world;
    const char *call;
    wf_ledger *ledger;
    bool for_file;
} wf_giving;

/* Has diffs compare the entry that was added last. False if there is no memory. */
bool wf_ledger_label(const wf_giving *giving, const wf_schema *schema, const char *name);
/* Has them compare which rows are changed for a reader of `query`, which has a filter. */
bool wf_give_filter(const wf_giving *giving, uint64_t key, const char *name,
                    const weft_query *query, const wf_cursor *cursor);

/* And while it is being put back. */
typedef struct wf_taking {
    weft_world *world;
    const char *call;
    const wf_ledger *ledger;
    bool at_home; /* The ledger was given by this very world. */
    bool from_file;
    wf_stamp now;     /* No cursor in it may reach this. */
    bool will_repeat; /* Hooks run next, and then a second `take` discards what they changed. */
} wf_taking;

typedef struct wf_words {
    const uint64_t *items; /* NULL if there is no such entry. */
    size_t count;
} wf_words;

wf_words wf_ledger_find(const wf_ledger *ledger, uint64_t key);

/* 0 for a word that the entry lacks. */
static inline uint64_t wf_word(wf_words words, size_t index) {
    return index < words.count ? words.items[index] : 0;
}

/* What has no name is known to other worlds by `key`, which is made from its rank among the living
 * ones of its `kind`. Its own world tells it by its `serial`, whatever has ended since. */
uint64_t *wf_give_nameless(const wf_giving *giving, uint64_t key, const char *kind, uint64_t serial,
                           size_t count);
wf_words wf_find_nameless(const wf_taking *taking, uint64_t key, const char *kind, uint64_t serial);
/* The key under which that looks. If it is newer than the ledger, one that has no entry. */
uint64_t wf_nameless_key(const wf_taking *taking, uint64_t key, const char *kind, uint64_t serial);

/* Refuses the words of `what`, with WEFT_ERR_FORMAT. */
weft_status wf_refuse_words(const wf_taking *taking, const char *what);

/* Any callback may be NULL. Those that return a status report it. */
typedef struct wf_keeper {
    /* Refuses a snapshot or a save from which the world could not go on as it would have. */
    weft_status (*check)(const wf_attachment *attachment, const char *call);
    /* False if there is no memory. */
    bool (*give)(wf_attachment *attachment, const wf_giving *giving);
    /* Checks its words, and gets memory. It changes nothing that can be seen. */
    weft_status (*prepare)(wf_attachment *attachment, const wf_taking *taking);
    /* Cannot fail, and calls no user's code. The entities and events are back already. */
    void (*take)(wf_attachment *attachment, const wf_taking *taking);
    /* Returns how many threads `executor` has. */
    unsigned (*lend)(wf_attachment *attachment, wf_executor *executor);
} wf_keeper;

/* These go through every keeper, and the cursors of the user's queries. */
weft_status wf_refuse_commands(const weft_world *world, const char *call);
weft_status wf_ledger_check(const weft_world *world, const char *call);
bool wf_ledger_fill(const wf_giving *giving);
weft_status wf_ledger_prepare(const wf_taking *taking);
void wf_ledger_take(const wf_taking *taking);

/* Whether the world that wrote a file knew the type. False for any type in format 1. */
bool wf_ledger_lists_type(const wf_ledger *ledger, const char *name);

/* The one with the most threads. False if none has more than one. */
bool wf_borrow_executor(const weft_world *world, wf_executor *executor);

#endif
