/*
 * What each call of a system left behind in one frame, as a hash for each value. A journal holds
 * its own copies of names, so it can be compared with another after its world has gone.
 */
#ifndef WF_VERIFY_JOURNAL_H
#define WF_VERIFY_JOURNAL_H

#include "core/exec/thread_context.h"

typedef enum wf_subject {
    WF_SUBJECT_COMPONENT,
    WF_SUBJECT_RESOURCE,
    WF_SUBJECT_COMMAND,
    WF_SUBJECT_EVENT,
    WF_SUBJECT_IDS, /* Of entities with no components, or the next to be given out. */
} wf_subject;

typedef struct wf_imprint {
    weft_entity entity;
    uint64_t hash;
} wf_imprint;

/* Values of one type. */
typedef struct wf_book_entry {
    wf_subject subject;
    size_t type;  /* Where its name is in `text`. */
    size_t field; /* Likewise, or 0 if these are whole values. */
    size_t first_imprint;
    size_t imprint_count;
} wf_book_entry;

/* One call, or the world as a frame left it. */
typedef struct wf_account {
    const struct wf_book *book;
    size_t system; /* Where its name is in `text`. */
    size_t chunk;
    uint64_t turn; /* Rises in the order in which calls ended. */
    uint64_t digest;
    size_t first_entry;
    size_t entry_count;
} wf_account;

/* The part of a journal that one seat writes. */
typedef struct wf_book {
    const weft_allocator *allocator;
    bool failed; /* It ran out of memory, and is incomplete. */
    WF_VECTOR(wf_account) accounts;
    WF_VECTOR(wf_book_entry) entries;
    WF_VECTOR(wf_imprint) imprints;
    WF_VECTOR(char) text;
    WF_VECTOR(const wf_archetype *) archetypes; /* Scratch. */
} wf_book;

/* All of one system's calls. */
typedef struct wf_total {
    const char *system;
    uint64_t digest;
    uint64_t last_turn;
} wf_total;

typedef struct wf_journal {
    const weft_allocator *allocator;
    wf_book books[WEFT_MAX_THREADS];
    /* As of the latest wf_journal_close. */
    WF_VECTOR(const wf_account *) sorted; /* By wf_account_compare, and then by turn. */
    WF_VECTOR(wf_total) totals;           /* By name. */
} wf_journal;

static inline const char *wf_account_system(const wf_account *account) {
    return account->book->text.items + account->system;
}

/* By system and chunk: 0 for the same call in two runs. */
int wf_account_compare(const wf_account *a, const wf_account *b);

/* `journal` must be zeroed, and may not move afterwards. */
void wf_journal_init(wf_journal *journal, const weft_allocator *allocator);
void wf_journal_clear(wf_journal *journal);
/* Sorts and sums the accounts. False if that, or any of them, ran out of memory. */
bool wf_journal_close(wf_journal *journal);
void wf_journal_release(wf_journal *journal);

/* accounts.c */

/* How many events a chunk has sent through each of its system's ports. It may have many calls. */
typedef struct wf_sent_counts {
    size_t sent[WEFT_MAX_NESTED_TERMS];
} wf_sent_counts;

void wf_count_sent(wf_sent_counts *counts, const wf_call *call);
/* For a call whose callback has just returned, on its thread. */
void wf_journal_add_call(wf_journal *journal, const wf_call *call, const wf_sent_counts *before,
                         uint64_t turn);
/* Between runs. The account has no system's name, and the last turn. After it, in the first
 * book but in no account, come entries for each field. */
void wf_journal_add_world(wf_journal *journal, weft_world *world);

/* difference.c */

/* Its names last as long as the journals' contents, and are "" where there is none. */
typedef struct wf_difference {
    const char *system;
    const char *type;
    weft_entity entity;
    wf_subject subject;
    const char *field; /* May be NULL. */
} wf_difference;

/* Finds the call that ended first in `serial`, of those that differ. Both must be closed, and
 * have their worlds. */
bool wf_journals_differ(const wf_journal *serial, const wf_journal *other, wf_difference *found);

#endif
