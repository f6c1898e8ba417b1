/* Groups, as the files of this folder share them. */
#ifndef WF_GROUP_H
#define WF_GROUP_H

#include "core/base/idset.h"
#include "core/resources/guard.h"
#include "core/snapshot/ledger.h"

#include <weft/group.h>

/* When a group with no name was made, which is all that tells it from others with its guard. */
typedef struct wf_group_origin {
    uint64_t serial;  /* How many such were made before it, destroyed ones included. */
    uint64_t next_id; /* The world's then; 0 if that was before its first run. */
} wf_group_origin;

struct weft_group {
    weft_world *world;
    wf_guard guard;
    wf_idset members; /* All alive. */
    weft_group *next;
    weft_group **link; /* NULL while it waits to be used again. */
    /* A restore went back to before this named group was made. It is empty and cannot be found,
     * until it is changed or made again. It is not destroyed, since the program may hold it. */
    bool undone;
    /* Open loops that have copied the members. They keep a destroyed group from being reused. */
    unsigned loops;
    WF_VECTOR(weft_entity) loop_ids; /* Those copies, as a stack. */
    wf_words saved;                  /* The members that the restore under way will give it. */
    wf_group_origin origin;
    size_t rank; /* How many living ones with its guard and no name are older. */
    char name[WEFT_MAX_NAME + 1];
};

typedef struct wf_group_counter {
    const wf_type *guard;
    uint64_t made; /* With no name. */
} wf_group_counter;

/* All the groups of a world. Every world has this, since a load may bring groups. */
typedef struct wf_groups {
    wf_attachment attachment;
    wf_listener listener; /* It listens only while `live` has any. */
    weft_world *world;
    weft_group *live;  /* The latest first. */
    weft_group *spare; /* Destroyed and empty, the latest first. */
    WF_VECTOR(wf_group_counter) counters;
} wf_groups;

/* False if there is no memory. */
bool wf_groups_create(weft_world *world);
/* Whether a loop over a group is open. */
bool wf_groups_have_loop(const wf_groups *groups);

/* The first of the list with this name, or NULL. */
weft_group *wf_group_named(weft_group *list, const char *name);
/* A group of the spare list, with this name, which may be "". NULL if there is no memory. */
weft_group *wf_group_reserve(wf_groups *groups, const char *name, const wf_type *guard);
/* Moves the spare group at `*place` to the living. */
void wf_group_activate(wf_groups *groups, weft_group **place);

/* The first step of every call on a group. */
weft_status wf_group_enter(const weft_group *group, const char *call, bool writes);

#endif
