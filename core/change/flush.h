/*
 * A flush applies queued commands in rounds, and each round has two halves.
 *
 * Prepare works out what happens to each entity (flush_prepare.c), and gets all the memory for it.
 * If that fails, it is undone completely. Apply (flush_apply.c) cannot fail, and moves each entity
 * once, however many commands named it. flush_links.c has the hierarchy's part in both, and flush.c
 * runs the rounds and calls the hooks.
 *
 * Both halves are a few passes over ranges of commands, and each pass can run in parallel. Every
 * command has a change at a position that follows from the order of commands alone, and prefix sums
 * over the ranges give each row its place. So the result does not depend on who runs which range.
 * The caller alone does what is rare or must be in order: making types and archetypes, reporting
 * errors, changing links, and calling the user's code.
 */
#ifndef WF_CHANGE_FLUSH_H
#define WF_CHANGE_FLUSH_H

#include "core/commands/commands.h"
#include "core/exec/executor.h"

#define WF_NO_ARCHETYPE UINT32_MAX
#define WF_NO_CHANGE UINT32_MAX

/* While a round is prepared, the `segment` of each slot that a command names holds this bit and the
 * index of a change. */
#define WF_CLAIMED (UINT32_C(1) << 31)

/* The usual grain of a flush's executor: the fewest commands in a range. */
#define WF_COMMANDS_PER_RANGE 64

/* The values that are destroyed at a change's turn. */
typedef enum wf_discard {
    WF_DISCARD_NOTHING,
    WF_DISCARD_OWN,     /* Those of its command. */
    WF_DISCARD_EARLIER, /* Those of an earlier change's command. */
    WF_DISCARD_OLD,     /* The value of its type in the entity's row, or in the entity's spawn. */
    WF_DISCARD_ROW,
} wf_discard;

/* The flags of a change. A part has those of all its changes, and the last two besides. */
enum {
    WF_DROPPED = 1,    /* Its entity is dead, or another command despawns it. */
    WF_UNRESOLVED = 2, /* It is an owner, and only the caller can find its archetype. */
    WF_LINKED = 4,     /* It is a despawn that concerns the hierarchy. */
    WF_DISCARDS = 8,
    WF_HOOKED_ROWS = 16, /* A hook matches an archetype that it names. */
};

/*
 * What one command does. Of all the changes that name an entity, one is its owner, and has the
 * whole effect: the first despawn, or else the spawn, or else the first edit. In the others both
 * `from` and `to` are WF_NO_ARCHETYPE.
 */
typedef struct wf_change {
    const wf_command *command; /* NULL for a descendant that no command names. */
    wf_slot *slot;             /* NULL if the command is rejected, or its entity is dead. */
    uint32_t from;             /* WF_NO_ARCHETYPE if the round spawns the entity. */
    uint32_t to;               /* WF_NO_ARCHETYPE if the round despawns it. */
    union {
        uint32_t from_row;
        uint32_t earlier; /* With no `from`: the change that has the values to discard. */
    };
    /* At first, another change of the same entity. Then the list of edits that store a value, which
     * begins at the owner. */
    uint32_t next;
    uint32_t packet;
    uint8_t discard; /* A wf_discard. */
    bool stores;     /* It is an edit whose value the entity ends up with. */
    bool replaces;   /* It is an edit that overwrites or removes a value. */
    uint8_t flags;
} wf_change;

/* Consecutive changes with the same `from` and `to` are handled together, up to this many. */
#define WF_MAX_CHANGE_RUN 64

static inline bool wf_go_alike(const wf_change *a, const wf_change *b) {
    return a->from == b->from && a->to == b->to;
}

static inline uint32_t wf_change_run_length(const wf_change *first, size_t left) {
    const size_t most = wf_min(left, WF_MAX_CHANGE_RUN);
    uint32_t count = 1;
    while (count < most && wf_go_alike(&first[count], first))
        count++;
    return count;
}

/* Rows change in this order. */
typedef enum wf_change_kind { WF_SPAWNS, WF_DESPAWNS, WF_EDITS, WF_CHANGE_KINDS } wf_change_kind;

/* The changes of one kind in one range. The flags spare the caller a search of the others. */
typedef struct wf_part {
    uint32_t first;
    uint32_t end;
    uint32_t tally_count; /* Its tallies begin at 2 * `first`. */
    uint8_t flags;
} wf_part;

/* Consecutive packets, and what the passes find out about them. */
typedef struct wf_command_range {
    _Alignas(WF_CACHE_LINE) wf_part parts[WF_CHANGE_KINDS];
    uint32_t first_packet;
    uint32_t end_packet;
    uint32_t first_link;
    /* Its changes that found their entity claimed are listed in the round's `repeats`. */
    uint32_t first_repeat;
    uint32_t repeat_count;
    uint32_t despawned; /* How many entities it has taken out of the entity table. */
    uint32_t edited_in_place;
    bool vacates_tail; /* One of its rows leaves from beyond its archetype's new end. */
} wf_command_range;

/* How many of a part's rows arrive in one archetype, and how many leave it. The prefix sum turns
 * those into the next row to arrive in, and the number of rows that have left before. */
typedef struct wf_tally {
    uint32_t archetype; /* Its id, and after the prefix sum its index in the round's `resizes`. */
    uint32_t arriving;
    uint32_t leaving;
} wf_tally;

enum { WF_RECENT_TALLIES = 16 };

/* Finds the tallies of a part. An archetype that has not been met for a while gets another tally.
 * Counting and applying meet the archetypes in the same order, and so find the same tallies. */
typedef struct wf_tally_cursor {
    wf_tally *tallies;
    uint32_t count;
    uint32_t archetypes[WF_RECENT_TALLIES];
    uint32_t indexes[WF_RECENT_TALLIES];
} wf_tally_cursor;

static inline void wf_tally_cursor_init(wf_tally_cursor *cursor, wf_tally *tallies) {
    cursor->tallies = tallies;
    cursor->count = 0;
    memset(cursor->archetypes, 0xff, sizeof cursor->archetypes);
}

static inline wf_tally *wf_tally_for(wf_tally_cursor *cursor, uint32_t archetype, bool counting) {
    const size_t recent = archetype % WF_RECENT_TALLIES;
    if (cursor->archetypes[recent] != archetype) {
        cursor->archetypes[recent] = archetype;
        cursor->indexes[recent] = cursor->count;
        if (counting) cursor->tallies[cursor->count] = (wf_tally){.archetype = archetype};
        cursor->count++;
    }
    return &cursor->tallies[cursor->indexes[recent]];
}

/* What a round does to one archetype. Its tail is the `leaving` rows beyond its new end, once all
 * arrivals have been appended. */
typedef struct wf_resize {
    wf_archetype *archetype;
    uint32_t old_count;
    uint32_t arriving;
    uint32_t spawning; /* The first of those arriving. */
    uint32_t leaving;
    uint32_t first_vacancy; /* Its leaving rows are listed from here on in `vacancies`. */
} wf_resize;

/* A range of the round's `vacancies`, and of the tail rows at the same positions. */
typedef struct wf_hole_range {
    uint32_t holes_before;   /* Vacancies that need filling, in earlier ranges. */
    uint32_t sources_before; /* Tail rows that are still there, in earlier ranges. */
    bool has_late_stamps;
} wf_hole_range;

typedef enum wf_link_outcome { WF_LINK_UNMADE, WF_LINK_MADE, WF_LINK_DROPPED } wf_link_outcome;

/* A command that sets a parent. Once it is made, it also has the child's former place. */
typedef struct wf_link {
    const wf_command *command;
    uint32_t packet;
    wf_link_outcome outcome;
    bool parent_is_dead; /* The flush spawns the child, and the parent is dead. */
    weft_entity former_parent;
    weft_entity former_next;
} wf_link;

/* A despawned entity, in the sort that puts children before their parents. */
typedef struct wf_despawn_node {
    uint32_t change;
    uint32_t parents[2];  /* Their nodes, by the links before the round and after it. */
    uint32_t waiting_for; /* Its children that are not placed yet, and 1 for its own turn. */
    bool placed;
} wf_despawn_node;

/* What all the world's flushes have done so far, for the profiler. */
typedef struct wf_flush_totals {
    uint64_t commands;
    uint64_t spawned;
    uint64_t despawned;
    uint64_t moved;           /* Entities that changed their archetype. */
    uint64_t edited_in_place; /* Entities that were named by an edit, and kept theirs. */
    uint64_t links;
    uint64_t dropped;

    uint64_t callbacks; /* Rows or values that were passed to `destroy` or `init`. */
    uint64_t bytes;     /* Of the rows that arrived somewhere, or left a hole to fill. */
} wf_flush_totals;

/* One round. The arrays are kept from flush to flush, so that a steady frame allocates nothing. */
typedef struct wf_round {
    wf_module module;
    const wf_executor *executor;              /* NULL if the round has only one range. */
    const wf_system_context *flushing_system; /* The system that called the flush, or NULL. */
    bool shared;                              /* Its passes may run on several threads. */
    bool claimed;                             /* The despawns and edits have their changes. */
    bool only_spawns;                         /* It takes that fast path, and has no changes. */
    bool near_archetype_limit;
    size_t inserted; /* The spawns that are in the entity table. */

    WF_VECTOR(wf_command_packet *) packets;
    /* If the round despawns descendants, a last range has those as its despawns, and no packet. */
    WF_VECTOR(wf_command_range) ranges;
    WF_VECTOR(wf_change) changes; /* The spawns, the despawns, the edits and the descendants. */
    size_t counts[WF_CHANGE_KINDS];
    WF_VECTOR(uint32_t) repeats;
    WF_VECTOR(wf_tally) tallies;
    WF_VECTOR(wf_resize) resizes;
    WF_VECTOR(uint32_t) resize_of; /* By archetype id. Valid where that resize agrees. */
    WF_VECTOR(uint32_t) vacancies;
    WF_VECTOR(wf_hole_range) hole_ranges;
    WF_VECTOR(weft_value) types; /* Of the spawn whose archetype is being made. */
    wf_id_set admitted;          /* Near the limit: the empty archetypes to fill, by id plus 1. */

    WF_VECTOR(wf_link) links;
    WF_VECTOR(weft_entity) descendants; /* Despawned, though no command names them. */
    wf_id_set earlier_spawns;           /* Those of the same flush's earlier rounds. */
    wf_id_set dead_parent_spawns;       /* Spawns whose last link is to a dead parent. */
    wf_id_set despawned;                /* At the positions of their `despawn_nodes`. */
    WF_VECTOR(wf_despawn_node) despawn_nodes;
    WF_VECTOR(uint32_t) despawn_order; /* Their changes, or empty to keep the usual order. */

    size_t peaks[2]; /* The most commands of a round, in this period and the one before. */
    wf_flush_totals totals;
} wf_round;

#define WF_EACH_RANGE(range, round)                       \
    for (wf_command_range *range = (round)->ranges.items; \
         (range) < (round)->ranges.items + (round)->ranges.count; (range)++)

#define WF_EACH_CHANGE(change, round, part)                          \
    for (wf_change *change = (round)->changes.items + (part)->first; \
         (change) < (round)->changes.items + (part)->end; (change)++)

/* The changes of one kind in order, but only in the parts that have `flag`. */
#define WF_EACH_FLAGGED(change, round, kind, flag)                               \
    WF_EACH_RANGE(range_, round)                                                 \
    for (wf_change *change = (round)->changes.items + range_->parts[kind].first; \
         range_->parts[kind].flags & (flag) &&                                   \
         (change) < (round)->changes.items + range_->parts[kind].end;            \
         (change)++)

/* The edit after `edit`, or for NULL the first, among those that store a value in an entity. */
static inline const wf_change *wf_next_store(const wf_round *round, const wf_change *owner,
                                             const wf_change *edit) {
    if (edit == owner) return NULL;
    const uint32_t next = (edit ? edit : owner)->next;
    if (next != WF_NO_CHANGE) return &round->changes.items[next];
    return owner->stores ? owner : NULL;
}

#define WF_EACH_STORE(edit, round, owner)                                 \
    for (const wf_change *edit = wf_next_store(round, owner, NULL); edit; \
         (edit) = wf_next_store(round, owner, edit))

static inline const wf_layout_entry *wf_edited_entry(const wf_change *edit) {
    return wf_layout_of(edit->command)->entries;
}

static inline const wf_archetype *wf_archetype_or_null(const weft_world *world, uint32_t id) {
    return id == WF_NO_ARCHETYPE ? NULL : wf_archetype_at(world, id);
}

/* The columns of `archetype`, which may be NULL, that the owner's edits give new values. */
static inline const wf_column_set *wf_edited_columns(const wf_round *round, const wf_change *owner,
                                                     const wf_archetype *archetype,
                                                     wf_column_set *set) {
    if (!archetype || owner->to == WF_NO_ARCHETYPE || !wf_next_store(round, owner, NULL))
        return NULL;
    wf_column_set_init(set, archetype);
    WF_EACH_STORE(edit, round, owner) {
        wf_column_set_add(set, wf_edited_entry(edit)->key);
    }
    return set;
}

static inline weft_entity wf_entity_of(const wf_round *round, const wf_change *change) {
    if (change->command) return change->command->entity;
    const size_t from_end = (size_t)(round->changes.items + round->changes.count - change);
    return round->descendants.items[round->descendants.count - from_end];
}

/* The system that a rejected command's error names. If no system queued it, that is the one that
 * flushes, or the error would be sorted ahead of that system's own. */
static inline const wf_system_context *wf_error_source(const wf_round *round, uint32_t packet) {
    const wf_system_context *queuer = round->packets.items[packet]->system;
    return queuer && queuer->name ? queuer : round->flushing_system;
}

/* Applies the world's own buffer, and logs its errors: a scope must be open. Returns false if
 * it ran out of memory. `executor` may be NULL. */
bool wf_flush(weft_world *world, const wf_executor *executor);

extern const wf_module_type wf_flush_module;

/* flush_ranges.c */

typedef void wf_pass_fn(weft_world *world, size_t range);

/* Calls `pass` for each of `count` ranges, in any order and on any thread. */
void wf_round_run(weft_world *world, size_t count, wf_pass_fn *pass);
/* Cuts the commands into ranges, and reserves what they need. False if there is no memory. */
bool wf_round_cut(weft_world *world, wf_chain commands, const wf_executor *executor);
/* Adds the range and the room for the changes of the round's `descendants`. */
wf_command_range *wf_round_add_descendants(weft_world *world);
/* Sets a part's tallies and flags from its changes. */
void wf_part_count(const weft_world *world, wf_part *part);
/* Sums the tallies, and grows the archetypes. False if there is no memory. */
bool wf_round_reserve_rows(weft_world *world);

/* flush_prepare.c. Those that return a bool return false, with the error reported and the world
 * unchanged, if there is no memory. */
bool wf_round_prepare(weft_world *world, wf_chain commands, const wf_executor *executor);
/* Before a further round of the same flush: remembers the ids that the last one spawned. */
bool wf_round_keep_spawns(weft_world *world);
/* Puts the entity table and the links back as they were. The round still says what is to happen. */
void wf_round_undo(weft_world *world);
/* After wf_round_undo, makes the round ready to be applied again. */
bool wf_round_redo(weft_world *world);

/* WF_NO_ARCHETYPE if only the caller can find it. */
uint32_t wf_find_spawn_archetype(const weft_world *world, const wf_command_layout *layout);
/* Whether it depends on the earlier spawns if a spawn is refused. */
bool wf_spawns_need_order(const weft_world *world);

/* flush_spawns.c. The first returns false, having changed nothing, if the round needs the general
 * path. */
bool wf_round_count_only_spawns(weft_world *world);
void wf_round_append_only_spawns(weft_world *world);

/* flush_apply.c */
void wf_round_apply(weft_world *world);

/* flush_links.c. Those that return a bool return false, with nothing reported, if there is no
 * memory. */
bool wf_round_prepare_links(weft_world *world);
/* Whether a despawn of the entity concerns the hierarchy, once the links are prepared. */
bool wf_round_is_linked(const weft_world *world, weft_entity entity);
/* Fills `descendants`, once the despawns have claimed their entities. */
bool wf_round_list_descendants(weft_world *world);
/* Fills `despawn_order`, once each entity has its owner. */
bool wf_round_order_despawns(weft_world *world);
void wf_round_undo_links(weft_world *world);
/* The rows must be in their places. */
void wf_round_apply_links(weft_world *world);

#endif
