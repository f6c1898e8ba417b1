/*
 * Groups: ordered sets of living entities. saved.c has their part in snapshots and files, and
 * despawns.c removes the dead from them.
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
    size_t rank; /* How many living unnamed groups with its guard were older at the last save or
                    load. */
    uint64_t identity; /* Its key in `by_identity`. */
    /* See despawns.c. */
    size_t indexed;  /* The members before this position are in the despawn index. */
    size_t searches; /* Since it was last indexed or emptied. */
    bool unindexed;  /* It is on that list. */
    weft_group *next_unindexed;
    char name[WEFT_MAX_NAME + 1];
};

/* What the world keeps for the groups with one guard, or with none. */
typedef struct wf_group_counter {
    uint64_t created; /* Unnamed groups. */
    /* These are temporary, for one walk of the groups. */
    size_t seen;
    bool follows_new_name;
} wf_group_counter;

typedef struct wf_membership {
    weft_group *group;
    size_t previous; /* The same entity's previous membership, or WF_NOT_FOUND. */
} wf_membership;

/* Leads from an entity to groups that it may be in. See despawns.c. */
typedef struct wf_despawn_index {
    wf_id_set entities;
    WF_VECTOR(size_t) latest; /* For each of those, its latest membership. */
    WF_VECTOR(wf_membership) memberships;
    _Atomic(weft_group *) unindexed; /* A list of the groups that may have other members. */
} wf_despawn_index;

/* All the groups of a world. Every world has this, since a load may bring groups. */
typedef struct wf_groups {
    wf_module module;                     /* It subscribes only while `live` has any. */
    weft_group *live;                     /* The latest first. */
    weft_group *free_list;                /* Destroyed and empty, the latest first. */
    wf_hash_table by_identity;            /* Those of both lists. */
    WF_VECTOR(wf_group_counter) counters; /* By wf_counter_index. Each group's guard has one. */
    wf_despawn_index index;
} wf_groups;

extern const wf_module_type wf_groups_module;

static inline wf_groups *wf_groups_of(const weft_world *world) {
    return wf_built_in(world, &wf_groups_module);
}

static inline size_t wf_counter_index(const wf_type *guard) {
    return guard ? (size_t)guard->id + 1 : 0;
}

static inline wf_group_counter *wf_counter_of(const wf_groups *groups, const weft_group *group) {
    return &groups->counters.items[wf_counter_index(group->guard.type)];
}

static inline const char *wf_guard_name(const weft_group *group) {
    return group->guard.type ? wf_type_name(group->guard.type) : "";
}

/* These two find a living group, or return NULL. */
weft_group *wf_group_named(const wf_groups *groups, const char *name);
weft_group *wf_group_with_origin(const wf_groups *groups, const char *guard,
                                 wf_group_origin origin);
/* Finds or adds a group on the free list, from `*from` on, and gives it this name, which may be "".
 * Returns what points to it, or NULL if there is no memory. */
weft_group **wf_group_reserve(wf_groups *groups, weft_group **from, const char *name,
                              const wf_type *guard);
/* Moves the group at `*place` from the free list to the living. */
void wf_group_activate(wf_groups *groups, weft_group **place);

/* The first step of every public function that takes a group. */
weft_status wf_group_enter(const weft_group *group, const char *function, bool writes);

/* despawns.c */

/* Must come before a group gains members. */
void wf_group_list_unindexed(weft_group *group);
/* Members leave only through these two. */
void wf_group_drop(weft_group *group, weft_entity entity);
void wf_group_drop_all(weft_group *group);
/* The module's `despawned`. */
void wf_groups_drop_despawned(wf_module *module, weft_entity entity);
/* Empties the index, so that it points to no destroyed group, and frees its memory. */
void wf_groups_release_index(wf_groups *groups);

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
