/*
 * A flush works in rounds, and each round in two halves. The plan works out what becomes of each
 * entity and gets all the memory for it; if that fails, it is withdrawn without a trace. Applying
 * the plan cannot fail, and copies each row once, however many commands named its entity.
 */
#ifndef WF_FLUSH_H
#define WF_FLUSH_H

#include "core/base/idset.h"
#include "core/call/call.h"
#include "core/storage/rows.h"

/* The seam through which a flush runs in parallel, though the world knows of no threads. */
typedef struct wf_executor {
    /* Calls `run` for each index below `count`, in any order, and returns when all have ended. */
    void (*for_each)(void *context, uint32_t count, void (*run)(void *data, uint32_t index),
                     void *data);
    void *context;
    size_t rows_per_job;
} wf_executor;

#define WF_NO_EDIT UINT32_MAX
#define WF_DROPPED (UINT32_MAX - 1)

/* A flush's speed follows the bytes that it goes through, so these hold indexes, not pointers. */

/* A command other than a spawn or a link. */
typedef struct wf_edit {
    const wf_command *command;
    uint32_t batch;
    uint32_t
        earlier; /* The next in its change's list of edits that store a value, or WF_DROPPED. */
} wf_edit;

typedef enum wf_link_outcome { WF_LINK_UNMADE, WF_LINK_MADE, WF_LINK_DROPPED } wf_link_outcome;

/* A command that sets a parent and, once it is made, where the child was before. */
typedef struct wf_link {
    const wf_command *command;
    uint32_t batch;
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
#define WF_RUN 64

static inline size_t wf_run_length(const wf_change *first, size_t left) {
    const size_t most = wf_min(left, WF_RUN);
    size_t count = 1;
    while (count < most && first[count].from == first->from && first[count].to == first->to)
        count++;
    return count;
}

/* Owning values that end: some of a command's, or else one or all of a row's. */
typedef struct wf_ending {
    const wf_command *command;
    uint16_t first;
    uint16_t count;
    uint32_t change;
    const wf_column *column;
} wf_ending;

/* A row that is left, and the row from the archetype's end that takes its place. */
typedef struct wf_gap {
    uint32_t archetype;
    uint32_t row;
    uint32_t filler;
} wf_gap;

/* An entity that dies, while the round puts children before their parents. */
typedef struct wf_death {
    uint32_t change;
    uint32_t parents[2]; /* Their deaths, by the links before the round and after it. */
    uint32_t awaited;    /* Its children that have no place yet, and its own turn. */
    bool placed;
} wf_death;

/* One round. The arrays are kept from flush to flush, so that a steady frame allocates nothing. */
typedef struct wf_round {
    WF_VECTOR(wf_batch *) batches;
    WF_VECTOR(const wf_command *) spawns; /* Those of the first changes. */
    WF_VECTOR(wf_edit) despawns;
    WF_VECTOR(wf_edit) edits;
    WF_VECTOR(wf_link) links;
    WF_VECTOR(weft_entity) descendants; /* They die, though no despawn names them. */
    wf_idset earlier_spawns;            /* Those of the same flush's earlier rounds. */
    wf_idset orphans;                   /* Spawns whose latest link is to a dead parent. */
    wf_idset dying;                     /* At the positions of their `deaths`. */
    WF_VECTOR(wf_death) deaths;
    WF_VECTOR(uint32_t) death_order; /* Their changes; empty if the order of those will do. */
    WF_VECTOR(wf_change) changes;
    WF_VECTOR(wf_ending) endings;
    WF_VECTOR(wf_gap) gaps;
    WF_VECTOR(weft_value) types; /* Of the spawn whose archetype is being found. */
    size_t spawn_commands;       /* Faulty ones included, which `spawns` lacks. */
    size_t first_edited;         /* The changes are those of spawns, of deaths, and from here on. */
    wf_archetype *touched;       /* Those that rows arrive in or leave. */
    const wf_actor *flusher;     /* The system that called the flush, or NULL. */
} wf_round;

static inline void wf_round_clear_tallies(const wf_round *round) {
    for (wf_archetype *each = round->touched; each; each = each->next_touched)
        each->arriving = each->leaving = each->spawning = 0;
}

/* Who is to blame for a faulty command. With no one, its error would go ahead of the flusher's. */
static inline const wf_actor *wf_culprit(const wf_round *round, uint32_t batch) {
    const wf_actor *queuer = round->batches.items[batch]->actor;
    return queuer && queuer->name ? queuer : round->flusher;
}

/* Applies the world's own buffer, and logs its errors: a scope must be open. Returns false if
 * it ran out of memory. `executor` may be NULL. */
bool wf_flush(weft_world *world, const wf_executor *executor);
void wf_round_release(wf_round *round, const weft_allocator *allocator);

/* flush/plan.c: false, with the world as it was, if there is no memory. */
bool wf_round_plan(weft_world *world, wf_chain commands);
/* Before a further round of the same flush: keeps the ids that the last spawned. It may fail too.
 */
bool wf_round_keep_spawns(weft_world *world);
/* Makes the world whole again. The round still tells what would have become of each entity. */
void wf_round_withdraw(weft_world *world);
/* flush/apply.c */
void wf_round_apply(weft_world *world, const wf_executor *executor);

/* flush/links.c. The first two return false, with nothing reported, if there is no memory. */
bool wf_round_plan_links(weft_world *world, wf_fault_log *log);
/* The entities that despawns name must have left the table. */
bool wf_round_list_descendants(weft_world *world);
void wf_round_withdraw_links(weft_world *world);
void wf_round_apply_links(weft_world *world);
/* The rows must be in their places. */
void wf_round_stamp_links(const weft_world *world);

/* flush/deaths.c: fills `death_order`, once all deaths are planned. It fails as those two do. */
bool wf_round_order_deaths(weft_world *world);

/* flush/notices.c, in the order in which a round needs them. */
bool wf_round_has_leavers(const weft_world *world);
void wf_round_tell_leavers(weft_world *world);
void wf_round_init_defaults(weft_world *world);
void wf_round_stamp(const weft_world *world);
void wf_round_tell_despawns(weft_world *world);
void wf_round_tell_arrivals(weft_world *world);

#endif
