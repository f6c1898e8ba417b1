/*
 * Groups in a ledger. Each has two entries: its members, and a label that says which group it is.
 * One further entry has the origins of those with no name. Format 1 has only the members.
 */
#ifndef WF_GROUP_SAVED_H
#define WF_GROUP_SAVED_H

#include "core/snapshot/ledger.h"

typedef struct wf_saved_group {
    char name[WEFT_MAX_NAME + 1];  /* Or "". */
    char guard[WEFT_MAX_NAME + 1]; /* The type's name, or "". */
    uint64_t rank;                 /* Among those with that guard and no name. */
    wf_words members;
} wf_saved_group;

/* False unless `key` is that of a group's members, and its label is valid. */
bool wf_saved_group_read(const wf_ledger *ledger, uint64_t key, wf_saved_group *group);
/* The key of the label, from that of the members. */
uint64_t wf_group_label_key(uint64_t key);
/* The key of the origins: the one entry that has no bearing on later frames. */
uint64_t wf_group_origins_key(void);

extern const wf_keeper wf_groups_keeper;

#endif
