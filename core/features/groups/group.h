/* Groups, as the files of this folder share them. */
#ifndef WF_GROUPS_GROUP_H
#define WF_GROUPS_GROUP_H

#include "core/exec/access.h"

#include <weft/group.h>

/* When a group with no name was made, which is all that tells it from others with its guard. */
typedef struct wf_group_origin {
    uint64_t serial;  /* How many such were made before it, destroyed ones included. */
    uint64_t next_id; /* The world's then; 0 if that was before its first run. */
} wf_group_origin;

struct weft_group {
    weft_world *world;
    wf_guard guard;
    wf_id_set members; /* All alive. */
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
    wf_module module;  /* It subscribes only while `live` has any. */
    weft_group *live;  /* The latest first. */
    weft_group *spare; /* Destroyed and empty, the latest first. */
    WF_VECTOR(wf_group_counter) counters;
} wf_groups;

extern const wf_module_type wf_groups_module;

static inline wf_groups *wf_groups_of(const weft_world *world) {
    return wf_built_in(world, &wf_groups_module);
}
/* Whether a loop over a group is open. */
bool wf_groups_have_loop(const wf_groups *groups);

/* The first of the list with this name, or NULL. */
weft_group *wf_group_named(weft_group *list, const char *name);
/* A group of the spare list, with this name, which may be "". NULL if there is no memory. */
weft_group *wf_group_reserve(wf_groups *groups, const char *name, const wf_type *guard);
/* Moves the spare group at `*place` to the living. */
void wf_group_activate(wf_groups *groups, weft_group **place);

/* The first step of every call on a group. */
weft_status wf_group_enter(const weft_group *group, const char *function, bool writes);

/*
 * Groups in a ledger. Each has two entries: its members, and a label that says which group it is.
 * One further entry has the origins of those with no name. Format 1 has only the members.
 */

typedef struct wf_saved_group {
    char name[WEFT_MAX_NAME + 1];  /* Or "". */
    char guard[WEFT_MAX_NAME + 1]; /* The type's name, or "". */
    uint64_t rank;                 /* Among those with that guard and no name. */
    wf_words members;
} wf_saved_group;

/* False unless `key` is that of a group's members, and its label is valid. */
bool wf_saved_group_read(const wf_saved_state *saved_state, uint64_t key, wf_saved_group *group);
/* The key of the label, from that of the members. */
uint64_t wf_group_label_key(uint64_t key);
/* The key of the origins: the one entry that has no bearing on later frames. */
uint64_t wf_group_origins_key(void);

/* The module's callbacks for its saved state. */
bool wf_groups_save(wf_module *module, const wf_save_context *saving);
weft_status wf_groups_prepare_load(wf_module *module, const wf_load_context *loading);
void wf_groups_load(wf_module *module, const wf_load_context *loading);

#endif
