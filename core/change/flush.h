/*
 * A flush works in rounds, and each round in two halves. The plan works out what becomes of each
 * entity and gets all the memory for it; if that fails, it is withdrawn without a trace. Applying
 * the plan cannot fail, and copies each row once, however many commands named its entity.
 */
#ifndef WF_CHANGE_FLUSH_H
#define WF_CHANGE_FLUSH_H

#include "core/commands/commands.h"
#include "core/exec/executor.h"

#define WF_NO_EDIT UINT32_MAX
#define WF_DROPPED (UINT32_MAX - 1)

/* A flush's speed follows the bytes that it goes through, so these hold indexes, not pointers. */

/* A command other than a spawn or a link. */
typedef struct wf_edit {
    const wf_command *command;
    uint32_t packet;
    uint32_t
        earlier; /* The next in its change's list of edits that store a value, or WF_DROPPED. */
} wf_edit;

typedef enum wf_link_outcome { WF_LINK_UNMADE, WF_LINK_MADE, WF_LINK_DROPPED } wf_link_outcome;

/* A command that sets a parent and, once it is made, where the child was before. */
typedef struct wf_link {
    const wf_command *command;
    uint32_t packet;
    wf_link_outcome outcome;
    bool orphans; /* It gives an entity that the flush spawns to a parent that is dead. */
    weft_entity former_parent;
    weft_entity former_next;
} wf_link;

#define WF_NO_ARCHETYPE UINT32_MAX

/* What becomes of one entity. */
typedef struct wf_change {
    uint32_t slot; /* Meaningless once it dies. */
    uint32_t from; /* WF_NO_ARCHETYPE if it is spawned. */
    uint32_t to;   /* WF_NO_ARCHETYPE if it dies. */
    uint32_t from_row;
    uint32_t to_row;
    uint32_t last_edit; /* Heads the list of edits that store a value: one for each type. */
} wf_change;

/* Rows that go the same way are handled together, up to this many at a time. */
#define WF_MAX_CHANGE_RUN 64

static inline size_t wf_change_run_length(const wf_change *first, size_t left) {
    const size_t most = wf_min(left, WF_MAX_CHANGE_RUN);
    size_t count = 1;
    while (count < most && first[count].from == first->from && first[count].to == first->to)
        count++;
    return count;
}

/* Owning values that end: some of a command's, or else one or all of a row's. */
typedef struct wf_pending_destroy {
    const wf_command *command;
    uint16_t first;
    uint16_t count;
    uint32_t change;
    const wf_column *column;
} wf_pending_destroy;

/* A row that is left, and the row from the archetype's end that takes its place. */
typedef struct wf_hole {
    uint32_t archetype;
    uint32_t row;
    uint32_t swap_source;
} wf_hole;

/* An entity that dies, while the round puts children before their parents. */
typedef struct wf_despawn_node {
    uint32_t change;
    uint32_t parents[2]; /* Their deaths, by the links before the round and after it. */
    uint32_t awaited;    /* Its children that have no place yet, and its own turn. */
    bool placed;
} wf_despawn_node;

/* What a round does to one archetype. `arriving`, `leaving` and `spawning` are 0 between rounds. */
typedef struct wf_row_counts {
    uint32_t arriving;
    uint32_t leaving;
    uint32_t spawning; /* Of those arriving. */
    /* For the filling of holes. Spawns count as appended from `first_spawned` on. */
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
    WF_VECTOR(weft_entity) descendants; /* They die, though no despawn names them. */
    wf_id_set earlier_spawns;           /* Those of the same flush's earlier rounds. */
    wf_id_set orphans;                  /* Spawns whose latest link is to a dead parent. */
    wf_id_set dying;                    /* At the positions of their `deaths`. */
    WF_VECTOR(wf_despawn_node) deaths;
    WF_VECTOR(uint32_t) death_order; /* Their changes; empty if the order of those will do. */
    WF_VECTOR(wf_change) changes;
    WF_VECTOR(wf_pending_destroy) pending_destroys;
    WF_VECTOR(wf_hole) holes;
    WF_VECTOR(weft_value) types; /* Of the spawn whose archetype is being found. */
    size_t spawn_commands;       /* Faulty ones included, which `spawns` lacks. */
    size_t first_edited;         /* The changes are those of spawns, of deaths, and from here on. */
    WF_VECTOR(wf_row_counts) row_counts; /* By archetype id. */
    uint32_t touched; /* Heads the list of the archetypes that rows arrive in or leave. */
    const wf_system_context *flusher; /* The system that called the flush, or NULL. */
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

/* Who is to blame for a faulty command. With no one, its error would go ahead of the flusher's. */
static inline const wf_system_context *wf_error_source(const wf_round *round, uint32_t packet) {
    const wf_system_context *queuer = round->packets.items[packet]->system;
    return queuer && queuer->name ? queuer : round->flusher;
}

/* Applies the world's own buffer, and logs its errors: a scope must be open. Returns false if
 * it ran out of memory. `executor` may be NULL. */
bool wf_flush(weft_world *world, const wf_executor *executor);

extern const wf_module_type wf_flush_module;

/* flush/plan.c: false, with the world as it was, if there is no memory. */
bool wf_round_prepare(weft_world *world, wf_chain commands);
/* Before a further round of the same flush: keeps the ids that the last spawned. It may fail too.
 */
bool wf_round_keep_spawns(weft_world *world);
/* Makes the world whole again. The round still tells what would have become of each entity. */
void wf_round_undo(weft_world *world);
/* flush/apply.c */
void wf_round_apply(weft_world *world, const wf_executor *executor);

/* flush/links.c. The first two return false, with nothing reported, if there is no memory. */
bool wf_round_prepare_links(weft_world *world, wf_error_log *log);
/* The entities that despawns name must have left the table. */
bool wf_round_list_descendants(weft_world *world);
void wf_round_undo_links(weft_world *world);
void wf_round_apply_links(weft_world *world);
/* The rows must be in their places. */
void wf_round_stamp_links(const weft_world *world);

/* flush/deaths.c: fills `death_order`, once all deaths are planned. It fails as those two do. */
bool wf_round_order_despawns(weft_world *world);

/* flush/notices.c, in the order in which a round needs them. */
bool wf_round_has_remove_hooks(const weft_world *world);
void wf_round_call_remove_hooks(weft_world *world);
void wf_round_init_defaults(weft_world *world);
void wf_round_stamp(const weft_world *world);
void wf_round_notify_despawns(weft_world *world);
void wf_round_call_add_hooks(weft_world *world);

#endif
