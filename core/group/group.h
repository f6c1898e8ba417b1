/* A group, as group.c and algebra.c share it. */
#ifndef WF_GROUP_H
#define WF_GROUP_H

#include "core/base/idset.h"
#include "core/resources/guard.h"
#include "core/snapshot/ledger.h"

#include <weft/group.h>

struct weft_group {
    weft_world *world;
    wf_guard guard;
    wf_idset members; /* All alive. */
    struct wf_groups *owner;
    weft_group *next;
    weft_group **link; /* NULL while it waits to be used again. */
    uint64_t serial;
    size_t rank;    /* How many living ones with its guard, or like it with none, are older. */
    wf_words saved; /* The members that the restore under way will give it. */
};

/* The first step of every call on a group. */
weft_status wf_group_enter(const weft_group *group, const char *call, bool writes);

#endif
