/*
 * Groups: ordered sets of living entities. saved.c has their part in snapshots and files.
 */
#ifndef WF_GROUPS_GROUP_H
#define WF_GROUPS_GROUP_H

#include "core/exec/access.h"

#include <weft/group.h>

/* When an unnamed group was created. Nothing else tells it from others with the same guard. */
typedef struct wf_group_origin {
    uint64_t serial;  /* How many such groups were created before it, destroyed ones included. */
    uint64_t next_id; /* The world's next id at that time, or 0 before its first run. */
} wf_group_origin;

struct weft_group {
    weft_world *world;
    wf_guard guard;
    wf_id_set members; /* All alive. */
    weft_group *next;
    weft_group **link; /* What points to it. NULL while it is on the free list. */
    /* A restore went back to before this named group was created. It is empty and cannot be found,
     * until it is changed or created again. It is not destroyed, since the program may still point
     * to it. */
    bool rolled_back;
    /* Open loops that have copied the members. They keep a destroyed group from being reused. */
    unsigned open_loops;
    WF_VECTOR(weft_entity) loop_ids; /* Those copies, as a stack. */
    wf_words saved;                  /* The members that the restore under way will give it. */
    wf_group_origin origin;
    size_t rank; /* How many living unnamed groups with its guard are older. */
    char name[WEFT_MAX_NAME + 1];
};

typedef struct wf_group_counter {
    const wf_type *guard;
    uint64_t created; /* Unnamed groups with that guard. */
} wf_group_counter;

/* All the groups of a world. Every world has this, since a load may bring groups. */
typedef struct wf_groups {
    wf_module module;      /* It subscribes only while `live` has any. */
    weft_group *live;      /* The latest first. */
    weft_group *free_list; /* Destroyed and empty, the latest first. */
    WF_VECTOR(wf_group_counter) counters;
} wf_groups;

extern const wf_module_type wf_groups_module;

static inline wf_groups *wf_groups_of(const weft_world *world) {
    return wf_built_in(world, &wf_groups_module);
}

/* The first of the list with this name, or NULL. */
weft_group *wf_group_named(weft_group *list, const char *name);
/* Finds or adds a group on the free list, and gives it this name, which may be "". NULL if there is
 * no memory. */
weft_group *wf_group_reserve(wf_groups *groups, const char *name, const wf_type *guard);
/* Moves the group at `*place` from the free list to the living. */
void wf_group_activate(wf_groups *groups, weft_group **place);

/* The first step of every public function that takes a group. */
weft_status wf_group_enter(const weft_group *group, const char *function, bool writes);

/* A group in the saved state. Each has two entries: its members, and a label that says which group
 * it is. One further entry has the origins of the unnamed groups. Format 1 has only the members. */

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
