/*
 * A journal: what each call of a system wrote in one frame, as a hash for each value. It holds its
 * own copies of names, so it can be compared with another after its world is destroyed.
 *
 * A journal has a part for each thread. A part has a record for each call, a record has an entry
 * for each run of values of one type, and an entry has a hash for each value.
 */
#ifndef WF_VERIFY_JOURNAL_H
#define WF_VERIFY_JOURNAL_H

#include "core/exec/thread_context.h"

/* What kind of thing an entry holds. */
typedef enum wf_subject {
    WF_SUBJECT_COMPONENT,
    WF_SUBJECT_RESOURCE,
    WF_SUBJECT_COMMAND,
    WF_SUBJECT_EVENT,
    WF_SUBJECT_IDS, /* Of entities with no components, or the next to be given out. */
} wf_subject;

typedef struct wf_value_hash {
    weft_entity entity;
    uint64_t hash;
} wf_value_hash;

/* Values of one type. */
typedef struct wf_journal_entry {
    wf_subject subject;
    size_t type;  /* Where its name is in `text`. */
    size_t field; /* Likewise, or 0 if these are whole values. */
    size_t first_hash;
    size_t hash_count;
} wf_journal_entry;

/* One call, or the whole world at the end of a frame. */
typedef struct wf_call_record {
    const struct wf_thread_journal *part;
    size_t system; /* Where its name is in `text`. */
    size_t chunk;
    uint64_t sequence; /* Rises in the order in which calls ended. */
    uint64_t digest;
    size_t first_entry;
    size_t entry_count;
} wf_call_record;

/* The part of a journal that one thread writes. */
typedef struct wf_thread_journal {
    const weft_allocator *allocator;
    bool failed; /* It ran out of memory, and is incomplete. */
    WF_VECTOR(wf_call_record) records;
    WF_VECTOR(wf_journal_entry) entries;
    WF_VECTOR(wf_value_hash) hashes;
    WF_VECTOR(char) text;
    WF_VECTOR(const wf_archetype *) archetypes; /* Temporary. */
} wf_thread_journal;

/* A digest of all of one system's calls. */
typedef struct wf_system_digest {
    const char *system;
    uint64_t digest;
    uint64_t last_sequence;
} wf_system_digest;

typedef struct wf_journal {
    const weft_allocator *allocator;
    wf_thread_journal parts[WEFT_MAX_THREADS];
    /* As of the latest wf_journal_close. */
    WF_VECTOR(const wf_call_record *) sorted; /* By system, chunk and sequence. */
    WF_VECTOR(wf_system_digest) systems;      /* By name. */
} wf_journal;

static inline const char *wf_record_system(const wf_call_record *record) {
    return record->part->text.items + record->system;
}

/* `journal` must be zeroed, and may not move afterwards. */
void wf_journal_init(wf_journal *journal, const weft_allocator *allocator);
void wf_journal_clear(wf_journal *journal);
/* Sorts the records, and digests each system. False if this or recording ran out of memory. */
bool wf_journal_close(wf_journal *journal);
void wf_journal_release(wf_journal *journal);

/* Recording. */

/* How many events a chunk has sent through each of its system's ports. A chunk may have many calls,
 * and each records only its own events. */
typedef struct wf_sent_counts {
    size_t sent[WEFT_MAX_NESTED_TERMS];
} wf_sent_counts;

void wf_count_sent(wf_sent_counts *counts, const wf_call *call);
/* Records a call whose callback has just returned, on the call's thread. */
void wf_journal_add_call(wf_journal *journal, const wf_call *call, const wf_sent_counts *before,
                         uint64_t sequence);
/* Records the whole world, between frames. The record's system is "", and its sequence is the last.
 * It is followed, in the first part but in no record, by an entry for each field. */
void wf_journal_add_world(wf_journal *journal, weft_world *world);

/* Comparing. */

/* Its names last as long as the journals' contents, and are "" where there is none. */
typedef struct wf_difference {
    const char *system;
    const char *type;
    weft_entity entity;
    wf_subject subject;
    const char *field; /* May be NULL. */
} wf_difference;

/* Of the calls that differ, finds the one that ended first in `serial`. Both journals must be
 * closed, after wf_journal_add_world. */
bool wf_journals_differ(const wf_journal *serial, const wf_journal *other, wf_difference *found);

#endif
