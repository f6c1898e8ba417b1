/*
 * A random program. It is not stored, but generated as it runs, from its seed and the backend's
 * results. So backends that give the same results get the same calls.
 */
#ifndef STRESS_MODEL_PROGRAM_H
#define STRESS_MODEL_PROGRAM_H

#include "stress/model/bundle.h"
#include "stress/model/heap.h"
#include "stress/model/id_provider.h"
#include "stress/model/terms.h"
#include "stress/rng.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <weft/background.h>

/* A transcript is all that a program observed. One run records it, and later runs must match it. */

struct observation {
    const char *what; /**< In static storage. */
    uint64_t subject; /**< The entity, system or step that `what` refers to. */
    uint64_t value;
};

struct transcript {
    const char *source; /**< Which run recorded it, for messages. */
    LIST(struct observation) observations;
    bool recorded;
    size_t compared;
};

/** Ends a run. The next run is compared from the first observation on. */
void transcript_rewind(struct transcript *transcript);

/* Background jobs that share a program's pool, and must not affect its frames. */

/** All zero has no jobs. It must outlive the pool. */
struct background_jobs {
    struct background_job {
        weft_job job;
        uint64_t seed, result;
        size_t rounds, rounds_done, calls;
        bool cancelled;
    } items[4];
    /** Jobs that did not run as Weft reported, or whose writes were not visible. */
    size_t failures;
};

/** Call it after weft_pool_destroy. Returns the number of failures. */
size_t jobs_close(struct background_jobs *jobs);

enum {
    PROGRAM_QUERIES = 4,
    PROGRAM_SYSTEM_QUERIES = 2,
    PROGRAM_CONSTRAINTS = 3,
    PROGRAM_BUILT_IN_LAYERS = 5,
    PROGRAM_LAYERS = 9,
    PROGRAM_CHECKPOINTS = 2,
    PROGRAM_CALLBACK_BUDGET = WEFT_MAX_ROUNDS / 2
};

struct query {
    weft_query *handle;
    struct access access;
};

/**
 * A derivation sets its output to a function of its inputs, so it has no effect on unchanged rows.
 * Weft skips those rows and the model does not. The two agree unless Weft misses a change.
 */
struct derivation {
    enum type_id inputs[2], output;
    size_t input_count; /**< 0 if the system is not a derivation. */
    bool inherits;      /**< The parent's `inherited` is an input too. */
    enum type_id inherited;
};

/** The context of a hook or a watcher. */
struct observer {
    struct program *program;
    size_t number, command_odds;
    weft_hook *hook;
    struct access access;
    weft_tracker *tracker;
    enum type_id tracked;
    bool watches;
};

/** The context of a system that has `init`, `dispose` or injections. It outlives the system. */
struct lifecycle {
    /** Must be first, since other systems' contexts are a bare uint64_t. */
    uint64_t state;
    struct program *program;
    void *injected[TYPE_COUNT];
    bool is_presentation;
};

/**
 * The types that a visit sends, reads as event arrays or inboxes, reduces, or reads from parents.
 */
struct extra_access {
    type_set sent, received, inboxes, reduced, inherited;
    size_t send_odds; /**< One row in this many sends an event. */
};

/** The context of a reducer. */
struct reduction {
    struct catalog *catalog;
    enum type_id type;
};

enum use { USE_NONE, USE_READ, USE_WRITTEN };

/** What a system does, and so what it declares. */
struct behaviour {
    struct access access;
    struct access partner; /**< The other side's access, in a pair system. */
    struct query queries[PROGRAM_SYSTEM_QUERIES];
    size_t query_count;
    /** One row in this many queues commands. 0 if it does not defer. */
    size_t command_odds;
    size_t busy_work; /**< Extra random draws per row, to take up time. */
    bool each, exclusive, main_thread;
    bool uses_context;
    struct derivation derivation; /**< A derivation does nothing else. */
    struct extra_access extra_access;
    enum use group_use, board_use;
    bool polls;
    const struct lifecycle *lifecycle; /**< May be NULL. */
};

/** A system name, which successive systems may reuse. */
struct slot {
    char name[8];
    size_t schedule, layer;
    uint64_t rank; /**< Constraints that follow (layer, rank) make no cycle. */
    bool present;
    bool unranked; /**< Its constraints may ignore the ranks, and so form cycles. */
    struct slot *named[PROGRAM_CONSTRAINTS];
    struct behaviour behaviour;
    struct rng origin; /**< The program's generator just before it generated this system. */
    uint64_t context;
    /** The sum of the digests of the chunks that a derivation visited. */
    atomic_uint_fast64_t visited;
    /** The sum of its calls' digests, so that read-only systems are compared too. */
    atomic_uint_fast64_t digest;
};

/** One run of a program on one backend. */
struct program {
    const struct backend *api;
    struct rng rng;
    struct config config;
    struct catalog catalog;

    weft_world *world;
    weft_pool *pool;
    weft_schedule *schedules[PROGRAM_SCHEDULES];
    struct layer {
        size_t anchor;
        bool after_anchor;
        size_t root; /**< The built-in layer at the end of its chain of anchors. */
    } layers[PROGRAM_LAYERS];
    LIST(struct lifecycle *) lifecycles;
    uint64_t objects[4]; /**< The objects that are provided as resources. */
    struct query queries[PROGRAM_QUERIES];
    struct slot slots[PROGRAM_SYSTEMS];
    weft_commands *buffers[2];
    weft_builder *builder;
    /** Systems spawn copies of it, so all its values are copyable. May be NULL. */
    weft_builder *prefab;
    weft_accessor accessor; /**< It is kept across all changes to the world. */
    enum type_id accessed_type;
    weft_query *filter;
    struct derivation filter_derivation;
    weft_group *groups[3]; /**< Systems use the first, which has a guard. */
    struct observer hooks[4];
    struct observer trackers[3]; /**< Systems poll the first, which has a guard. */
    enum type_id event_types[2];
    struct reduction reductions[TYPE_COUNT];
    struct provider provider;
    /** How many more times hooks and watchers may queue work, so that a flush terminates. */
    size_t callback_budget;
    uint64_t shared_contexts[2];
    uint64_t main_thread_state;
    pthread_t caller;

    /* Systems read these. They change only between runs, and in exclusive systems. */
    LIST(weft_entity) handles; /**< Known entities, most of them alive. */
    bool overpopulated;        /**< Stops all spawning, in destroy callbacks too. */
    /**
     * Entities with higher ordinals queue nothing, so that growth cannot compound within a frame.
     */
    uint64_t last_active;
    bool in_system; /**< An exclusive system is running. */

    LIST(const struct operation *) op_table; /**< Each operation, repeated `weight` times. */
    size_t frame, step;
    bool has_run;                   /**< One of the game's schedules has run. */
    bool in_presentation;           /**< The presentation is running. */
    struct checkpoint *checkpoints; /**< NULL, or PROGRAM_CHECKPOINTS of them. */
    /** Differs from run to run. Drives choices that must not affect the results. */
    struct rng noise;
    struct transcript *expected; /**< The model's transcript. */
    /** Observations that only Weft can make. NULL on the model. */
    struct transcript *weft_only;
    char difference[400]; /**< The first difference, or "". */

    struct rollback_probe *probe; /**< The snapshots of the rollback probe. NULL on the model. */
    struct background_jobs *jobs; /**< May be NULL, and always is on the model. */
    /** This run makes no trim and restores no old probe, which would preempt Weft's reclaiming. */
    bool awaits_reclaim;
    bool profiled;           /**< False on the model. */
    weft_status last_status; /**< The status of the latest error that Weft reported. */
    atomic_size_t unpaired_callbacks;
};

static inline size_t program_slot_index(const struct program *program, const struct slot *slot) {
    return (size_t)(slot - program->slots);
}

static inline bool program_is_presentation(const struct program *program, size_t schedule) {
    return program->config.uses[FEATURE_PRESENTATION] && schedule == PROGRAM_PRESENTATION;
}

/** The model does not cover what an exclusive system may do after it has polled a restore. */
static inline bool program_exclusives_poll(const struct program *program) {
    return !program->config.uses[FEATURE_SNAPSHOTS];
}

/* program.c */
/** Runs the program. Set `api`, `rng`, `config`, `noise`, the transcripts and `pool` first. */
void program_run(struct program *program, weft_world_desc desc);
float program_choose_dt(struct rng *rng);
void program_run_schedule(struct program *program, size_t index, float dt);
/** Records a value on the model, or compares it on Weft. Call it only on the calling thread. */
void program_record(struct program *program, const char *what, uint64_t subject, uint64_t value);
/** Compares with the first run on Weft, for deterministic values that the model cannot compute. */
void program_record_weft(struct program *program, const char *what, uint64_t subject,
                         uint64_t value);
/** Fails the run unless `value` is 0. */
void program_expect_zero(struct program *program, const char *what, uint64_t value);
/** Returns a random id, never WEFT_NO_ENTITY. It is sometimes dead, or not yet issued. */
weft_entity program_pick_handle(const struct program *program, struct rng *rng);
/** Adds `entity` to the handles unless it is WEFT_NO_ENTITY, and returns it. */
weft_entity program_add_handle(struct program *program, weft_entity entity);
weft_entity program_spawn(struct program *program);
/** Spawns the bundle, and frees it. */
weft_entity program_spawn_bundle(struct program *program, struct bundle *bundle);
/** Keeps the number of entities near the configured population. */
void program_populate(struct program *program);
/** Whether the entity is old enough for its row to queue commands. */
bool program_is_active(const struct program *program, weft_entity entity);
void program_run_operations(struct program *program, size_t count);

/* operations/no_ops.c */
/** Before a run: may start, stop or read the profile. */
void program_switch_profiling(struct program *program, weft_schedule *schedule);
/** After a run: may read the profile, and check it. */
void program_audit_profile(struct program *program, weft_schedule *schedule);
/** May replace type descriptors by the world's own. Returns 0 unless their sizes differ. */
uint64_t program_adopt_descriptors(struct program *program);
/** May start or end background jobs. */
void program_step_jobs(struct program *program);

/* operations/mass_changes.c */
/** Spawns about `count` entities in one of several ways. Their commands may stay queued. */
uint64_t program_spawn_mass(struct program *program, size_t count);
/** Despawns entities in one of several ways. Their commands may stay queued. */
uint64_t program_despawn_mass(struct program *program, const weft_entity *entities, size_t count);
/** Makes the same change to many entities, instantly or by commands. */
uint64_t program_change_mass(struct program *program);

/* operations/accessors.c */
/** Reads some entities through the accessor that the program keeps. */
uint64_t program_read_by_accessor(struct program *program);

/* cycles.c */
/** Before each frame of a long program: moves the population on through its cycle. */
void program_advance_cycle(struct program *program);

/* operations/filters.c */
/** Generates a derivation, and fills `list`, which starts zeroed, with its terms. */
struct derivation derivation_choose(struct program *program, struct terms *terms,
                                    weft_term list[WEFT_MAX_TERMS], bool is_presentation);
/**
 * Returns an input type, usually one that the derivation may filter on in a world with snapshots.
 */
enum type_id derivation_choose_input(struct program *program, const struct derivation *derivation);
/** Runs the derivation on a chunk, and returns a digest of which rows it got. */
uint64_t derivation_chunk(struct program *program, const struct derivation *derivation,
                          weft_view *view);

/** Runs the program's own derivation, and returns a digest of what it leaves in `entity`. */
uint64_t program_derive(struct program *program, weft_entity entity);

/* operations/observers.c */
uint64_t program_poll_trackers(struct program *program);

/* operations/resources.c */
/** Sets the resources that terms may name. */
void program_set_resources(struct program *program);

/* operations/snapshots.c */
/** Call it after a change that makes the checkpoints unsafe to restore. */
void program_invalidate_checkpoints(struct program *program);
/** Saves a checkpoint, calls `change` and restores it. Returns a digest of the statuses. */
uint64_t program_undo(struct program *program, void (*change)(struct program *));
void program_destroy_checkpoints(struct program *program);

/* operations/presentation.c */
const struct operation *program_presentation_operation(struct program *program);

/* operations/events.c */
/** Returns the event types, or none in a program without events. */
type_set program_event_types(const struct program *program);

/* operations/reductions.c */
/** The resource that systems write in parts. */
const weft_type *program_board_type(void);
weft_reducer program_choose_reducer(struct program *program, enum type_id type);

/* operations/hierarchy.c */
/** May give a new entity a parent. `parent` holds the previous entity's, and sometimes changes. */
void program_maybe_set_parent(struct program *program, weft_entity child, weft_entity *parent);
void program_inspect_links(struct program *program, weft_entity entity);

/* systems.c */
uint64_t program_clock_digest(const weft_clock *clock);
struct access program_choose_terms(struct program *program, struct terms *terms,
                                   weft_term list[WEFT_MAX_TERMS]);
/**
 * Generates a system, except for its ordering and fixed step, and sets the slot's behaviour. For a
 * presentation, it usually generates one that a presentation accepts.
 */
void program_describe_system(struct program *program, struct slot *slot, struct terms *terms,
                             weft_system_desc *desc, bool is_presentation);

/* operations/schedules.c */
/** Adds systems to a schedule that has none. */
void program_fill_schedule(struct program *program, size_t schedule);
/** On Weft only: replaces a derivation by the same descriptor, which must change nothing. */
weft_status program_reload_derivation(struct program *program, struct slot *slot);
/**
 * Adds the absent systems that constraints name. With `remove_cycles`, it also replaces the
 * unranked ones.
 */
void program_fix_constraints(struct program *program, bool remove_cycles);

/* rollback_probe.c */
/** Between runs: may make a rollback probe. */
void program_probe_rollback(struct program *program);
/** Call it before or after the world is destroyed, but while the catalog is open. */
void program_destroy_probe(struct program *program);

#endif
