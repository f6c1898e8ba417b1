/*
 * A flush applies queued commands in rounds, and each round has two halves.
 *
 * Prepare (flush_prepare.c) works out one change for each entity, and gets all the memory for it.
 * If that fails, it is undone completely. Apply (flush_apply.c) cannot fail, and copies each row
 * once, however many commands named its entity. flush_links.c has the hierarchy's part in both, and
 * flush.c runs the rounds and calls the hooks.
 */
#ifndef WF_CHANGE_FLUSH_H
#define WF_CHANGE_FLUSH_H

#include "core/commands/commands.h"
#include "core/exec/executor.h"

#define WF_NO_EDIT UINT32_MAX
#define WF_DROPPED (UINT32_MAX - 1)

/* A flush's time is proportional to the bytes that it touches, so these structs use indexes. */

/* A command on an existing entity: in a round's `despawns`, or else in its `edits`. */
typedef struct wf_edit {
    const wf_command *command;
    uint32_t packet;
    /* The next in its change's list of edits that store a value, or WF_DROPPED. */
    uint32_t earlier;
} wf_edit;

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

#define WF_NO_ARCHETYPE UINT32_MAX

/* What a round does to one entity. */
typedef struct wf_change {
    uint32_t slot; /* Invalid if it is despawned. */
    uint32_t from; /* WF_NO_ARCHETYPE if it is spawned. */
    uint32_t to;   /* WF_NO_ARCHETYPE if it is despawned. */
    uint32_t from_row;
    uint32_t to_row;
    uint32_t last_edit; /* Heads the list of edits that store a value: one for each type. */
} wf_change;

/* Consecutive changes with the same `from` and `to` are handled together, up to this many. */
#define WF_MAX_CHANGE_RUN 64

static inline size_t wf_change_run_length(const wf_change *first, size_t left) {
    const size_t most = wf_min(left, WF_MAX_CHANGE_RUN);
    size_t count = 1;
    while (count < most && first[count].from == first->from && first[count].to == first->to)
        count++;
    return count;
}

/* Values to destroy: `count` of a command's, or else one `column` of a change's old row, or else
 * that whole row. */
typedef struct wf_pending_destroy {
    const wf_command *command;
    uint16_t first;
    uint16_t count;
    uint32_t change;
    const wf_column *column;
} wf_pending_destroy;

/* A vacated row, and the row from the archetype's end that fills it. */
typedef struct wf_hole {
    uint32_t archetype;
    uint32_t row;
    uint32_t swap_source;
} wf_hole;

/* A despawned entity, in the sort that puts children before their parents. */
typedef struct wf_despawn_node {
    uint32_t change;
    uint32_t parents[2];  /* Their nodes, by the links before the round and after it. */
    uint32_t waiting_for; /* Its children that are not placed yet, and 1 for its own turn. */
    bool placed;
} wf_despawn_node;

/* What a round does to one archetype. `arriving`, `leaving` and `spawning` are 0 between rounds. */
typedef struct wf_row_counts {
    uint32_t arriving;
    uint32_t leaving;
    uint32_t spawning; /* Of those arriving. */
    /* For filling holes. Spawns count as appended from `first_spawned` on. */
    uint32_t next_swap_source;
    uint32_t first_spawned;
    uint32_t next_touched; /* An archetype's id, or WF_NO_ARCHETYPE. */
} wf_row_counts;

/* One round. The arrays are kept from flush to flush, so that a steady frame allocates nothing. */
typedef struct wf_round {
    wf_module module;
    WF_VECTOR(wf_command_packet *) packets;
    WF_VECTOR(const wf_command *) spawns; /* Those of the first changes. */
    WF_VECTOR(wf_edit) despawns;
    WF_VECTOR(wf_edit) edits;
    WF_VECTOR(wf_link) links;
    WF_VECTOR(weft_entity) descendants; /* Despawned, though no command names them. */
    wf_id_set earlier_spawns;           /* Those of the same flush's earlier rounds. */
    wf_id_set dead_parent_spawns;       /* Spawns whose last link is to a dead parent. */
    wf_id_set despawned;                /* At the positions of their `despawn_nodes`. */
    WF_VECTOR(wf_despawn_node) despawn_nodes;
    WF_VECTOR(uint32_t) despawn_order; /* Their changes, or empty to keep the usual order. */
    WF_VECTOR(wf_change) changes;
    WF_VECTOR(wf_pending_destroy) pending_destroys;
    WF_VECTOR(wf_hole) holes;
    WF_VECTOR(weft_value) types; /* Of the spawn whose archetype is being found. */
    size_t spawn_commands;       /* Includes rejected ones, which `spawns` lacks. */
    size_t first_edited; /* The changes are spawns, then despawns, then edits from here on. */
    WF_VECTOR(wf_row_counts) row_counts; /* By archetype id. */
    uint32_t touched; /* Heads the list of the archetypes that rows arrive in or leave. */
    const wf_system_context *flushing_system; /* The system that called the flush, or NULL. */
} wf_round;

#define WF_EACH_TOUCHED(id, round)                                \
    for (uint32_t id = (round)->touched; (id) != WF_NO_ARCHETYPE; \
         (id) = (round)->row_counts.items[id].next_touched)

static inline void wf_round_clear_row_counts(const wf_round *round) {
    WF_EACH_TOUCHED(id, round) {
        wf_row_counts *counts = &round->row_counts.items[id];
        counts->arriving = counts->leaving = counts->spawning = 0;
    }
}

static inline const wf_archetype *wf_archetype_or_null(const weft_world *world, uint32_t id) {
    return id == WF_NO_ARCHETYPE ? NULL : wf_archetype_at(world, id);
}

static inline const wf_edit *wf_edit_at(const wf_round *round, uint32_t index) {
    return index == WF_NO_EDIT ? NULL : &round->edits.items[index];
}

#define WF_EACH_EDIT(edit, round, change)                                    \
    for (const wf_edit *edit = wf_edit_at(round, (change)->last_edit); edit; \
         edit = wf_edit_at(round, edit->earlier))

/* The columns of `archetype`, which may be NULL, that the change's edits give new values. */
static inline const wf_column_set *wf_edited_columns(const wf_round *round, const wf_change *change,
                                                     const wf_archetype *archetype,
                                                     wf_column_set *set) {
    if (!archetype || change->to == WF_NO_ARCHETYPE || change->last_edit == WF_NO_EDIT) return NULL;
    wf_column_set_init(set, archetype);
    WF_EACH_EDIT(edit, round, change) {
        wf_column_set_add(set, wf_layout_of(edit->command)->entries[0].key);
    }
    return set;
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

/* flush_prepare.c. The first two return false, with the error reported and the world unchanged, if
 * there is no memory. */
bool wf_round_prepare(weft_world *world, wf_chain commands);
/* Before a further round of the same flush: remembers the ids that the last one spawned. */
bool wf_round_keep_spawns(weft_world *world);
/* Undoes wf_round_prepare. The round still says what would have happened to each entity. */
void wf_round_undo(weft_world *world);
/* flush_apply.c */
void wf_round_apply(weft_world *world, const wf_executor *executor);

/* flush_links.c. Those that return a bool return false, with nothing reported, if there is no
 * memory. */
bool wf_round_prepare_links(weft_world *world, wf_error_log *log);
/* The entities that despawns name must have left the entity table. */
bool wf_round_list_descendants(weft_world *world);
/* Fills `despawn_order`, once all despawns are prepared. */
bool wf_round_order_despawns(weft_world *world);
void wf_round_undo_links(weft_world *world);
void wf_round_apply_links(weft_world *world);
/* The rows must be in their places. */
void wf_round_stamp_links(const weft_world *world);

#endif
