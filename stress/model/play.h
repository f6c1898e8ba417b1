/*
 * One run of a program on one backend. The program is not stored: it is made up as it goes, from
 * its seed and the backend's answers, so backends that answer alike are given the same calls.
 */
#ifndef STRESS_MODEL_PLAY_H
#define STRESS_MODEL_PLAY_H

#include "parcel.h"
#include "provider.h"
#include "terms.h"
#include "transcript.h"

#include <pthread.h>

enum {
    PLAY_QUERIES = 4,
    PLAY_SYSTEM_QUERIES = 2,
    PLAY_CONSTRAINTS = 3,
    PLAY_BUILT_IN_LAYERS = 5,
    PLAY_LAYERS = 9,
    PLAY_CHECKPOINTS = 2,
    PLAY_FUEL = WEFT_MAX_ROUNDS / 2
};

struct query {
    weft_query *handle;
    struct access access;
};

/**
 * Sets its output to a function of its inputs, and so does nothing to rows that have not changed.
 * Weft skips those and the model does not: they agree unless Weft misses a change.
 */
struct echo {
    enum type_id inputs[2], output;
    size_t input_count; /**< 0: not an echo. */
    bool inherits;      /**< The parent's `inherited` is an input too. */
    enum type_id inherited;
};

/** The context of a hook or a watcher. */
struct reactor {
    struct play *play;
    size_t number, command_odds;
    weft_hook *hook;
    struct access access;
    weft_tracker *tracker;
    enum type_id tracked;
    bool watches;
};

/** The context of a system that has `init`, `dispose` or injections. It outlasts the system. */
struct life {
    uint64_t state; /**< First: this is all that other contexts are. */
    struct play *play;
    void *injected[TYPE_COUNT];
    bool presents;
};

/** The types that a visit sends, reads as an array or by inbox, reduces, and reads of parents. */
struct forms {
    type_set sent, received, mailed, reduced, inherited;
    size_t send_odds; /**< A row in so many sends an event. */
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
    struct access partner; /**< That of the other side, if it has pairs. */
    struct query queries[PLAY_SYSTEM_QUERIES];
    size_t query_count;
    size_t command_odds; /**< A row in so many queues commands; with 0 it does not defer. */
    size_t effort;       /**< Idle work for each row. */
    bool each, exclusive, main_thread;
    bool uses_context;
    struct echo echo; /**< If it is one, it does nothing else. */
    struct forms forms;
    enum use group_use, board_use;
    bool polls;
    const struct life *life; /**< May be NULL. */
};

/** A name that one system after another may have. */
struct slot {
    char name[8];
    size_t schedule, layer;
    uint64_t rank; /**< Constraints that follow (layer, rank) make no cycle. */
    bool present;
    bool wild; /**< Its constraints need not follow the ranks. */
    struct slot *named[PLAY_CONSTRAINTS];
    struct behaviour behaviour;
    struct rng origin; /**< The program's rng before they described the system. */
    uint64_t context;
    atomic_uint_fast64_t visited; /**< The sum of the digests of the chunks that an echo got. */
    atomic_uint_fast64_t seen; /**< The sum of its calls' digests: even a reader leaves a trace. */
};

struct play {
    const struct backend *api;
    struct rng rng;
    struct style style;
    struct catalog catalog;

    weft_world *world;
    weft_pool *pool;
    weft_schedule *schedules[PLAY_SCHEDULES];
    struct layer {
        size_t anchor;
        bool behind;
        size_t root; /**< The built-in layer that it hangs on. */
    } layers[PLAY_LAYERS];
    LIST(struct life *) lives;
    uint64_t objects[4]; /**< What is provided as resources. */
    struct query queries[PLAY_QUERIES];
    struct slot slots[PLAY_SYSTEMS];
    weft_commands *buffers[2];
    weft_builder *builder;
    weft_builder *prefab; /**< Systems copy it, so all its values can be copied. May be NULL. */
    weft_query *filter;
    struct echo filter_echo;
    weft_group *groups[3]; /**< Systems use the first, which has a guard. */
    struct reactor hooks[4];
    struct reactor trackers[3]; /**< Likewise. */
    enum type_id event_types[2];
    struct reduction reductions[TYPE_COUNT];
    struct provider provider;
    size_t fuel; /**< How often hooks and watchers may still act, so that a flush ends. */
    uint64_t shared_contexts[2];
    uint64_t main_thread_state;
    pthread_t caller;

    /* Systems read these. They change only between runs, and in exclusive systems. */
    LIST(weft_entity) handles; /**< Mostly alive. */
    bool crowded;              /**< Stops the spawning, by destroy callbacks too. */
    uint64_t last_active; /**< Newer ordinals queue nothing: growth must not compound in a frame. */
    bool in_system;       /**< An exclusive system is running. */

    LIST(const struct operation *) menu; /**< Each as often as its weight says. */
    size_t frame, step;
    bool has_begun;                 /**< One of the game's schedules has run. */
    bool presenting;                /**< The presentation is running. */
    struct checkpoint *checkpoints; /**< NULL, or PLAY_CHECKPOINTS of them. */
    struct rng whims;               /**< Differs from run to run: for what must change nothing. */
    struct transcript *expected;    /**< The model's. */
    struct transcript *weft_only;   /**< What only Weft can tell. NULL on the model. */
    char difference[400];           /**< The first, or "". */

    struct ring *ring;       /**< The snapshots of its detours. Never on the model. */
    struct errands *errands; /**< May be NULL, and is on the model. */
    bool profiled;           /**< Never on the model. */
    weft_status last_status; /**< Of the latest error that Weft reported. */
    atomic_size_t unpaired_callbacks;
};

static inline size_t play_slot_index(const struct play *play, const struct slot *slot) {
    return (size_t)(slot - play->slots);
}

static inline bool play_presents(const struct play *play, size_t schedule) {
    return play->style.uses[FEATURE_PRESENTATION] && schedule == PLAY_PRESENTATION;
}

/** The model does not follow what an exclusive system may do once it has polled a restore. */
static inline bool play_exclusives_poll(const struct play *play) {
    return !play->style.uses[FEATURE_SNAPSHOTS];
}

/* play.c */
/** Runs the program. Set `api`, `rng`, `style`, `whims`, the transcripts and `pool` first. */
void play_program(struct play *play, weft_world_desc desc);
float play_dt(struct rng *rng);
void play_run_schedule(struct play *play, size_t index, float dt);
/** Compares with the model. Only on the calling thread. */
void play_note(struct play *play, const char *what, uint64_t subject, uint64_t value);
/** Compares with the first run on Weft: for what the rules fix, but the model cannot tell. */
void play_note_weft(struct play *play, const char *what, uint64_t subject, uint64_t value);
/** Fails the run unless `value` is 0. */
void play_expect_zero(struct play *play, const char *what, uint64_t value);

/* inspect.c */
void play_inspect(struct play *play);

/* population.c */
/** Never WEFT_NO_ENTITY; at times dead, or not given out yet. */
weft_entity play_handle(const struct play *play, struct rng *rng);
/** Adds `entity`, if it is one, to the handles, and returns it. */
weft_entity play_remember(struct play *play, weft_entity entity);
weft_entity play_spawn(struct play *play);
/** Frees the parcel. */
weft_entity play_spawn_parcel(struct play *play, struct parcel *parcel);
/** Keeps the number of entities near that of the style. */
void play_populate(struct play *play);
/** Whether the entity is old enough for its row to queue commands. */
bool play_is_active(const struct play *play, weft_entity entity);

/* families/family.c */
void play_set_up_families(struct play *play);
void play_inspect_families(struct play *play);
void play_operations(struct play *play, size_t count);

/* profiling.c */
/** Before a run: may start, stop or read the profile. */
void play_switch_profiling(struct play *play, weft_schedule *schedule);
/** After a run: may read the profile, and check it. */
void play_audit_profile(struct play *play, weft_schedule *schedule);

/* echo.c */
/** Fills `list`, which starts zeroed. */
struct echo echo_choose(struct play *play, struct terms *terms, weft_term list[WEFT_MAX_TERMS],
                        bool presents);
/** Mostly one that the echo may follow in a world that has snapshots. */
enum type_id echo_choose_input(struct play *play, const struct echo *echo);
/** Returns a digest of which rows it got. */
uint64_t echo_chunk(struct play *play, const struct echo *echo, weft_view *view);

/* families/resources.c */
/** Sets those that terms may name. */
void play_set_resources(struct play *play);

/* families/snapshots.c */
/** After a change that makes them unfit to come back to. */
void play_invalidate_checkpoints(struct play *play);
void play_destroy_checkpoints(struct play *play);

/* families/presentation.c */
const struct operation *play_presentation_operation(struct play *play);

/* families/whims.c */
/** May start or end background jobs. */
void play_tend_errands(struct play *play);

/* families/events.c */
/** None, in a program without events. */
type_set play_event_types(const struct play *play);

/* families/gathers.c */
/** The resource that systems write in parts. */
const weft_type *play_board_type(void);
weft_reducer play_choose_reducer(struct play *play, enum type_id type);

/* families/hierarchy.c */
/** May give a new entity a parent. `parent` is that of the one before, and is changed at times. */
void play_adopt(struct play *play, weft_entity child, weft_entity *parent);
void play_inspect_links(struct play *play, weft_entity entity);

/* forms.c */
/** For a system that has its other terms, and its pairs. */
void play_choose_forms(struct play *play, struct behaviour *behaviour, struct terms *terms,
                       weft_system_desc *desc, bool presents);

/* callbacks.c */
uint64_t play_clock_digest(const weft_clock *clock);
/** The callback of the system in `slot`. It finds its play in the run's `args`. */
weft_view_fn *play_system_callback(size_t slot);

/* declare.c */
struct access play_choose_terms(struct play *play, struct terms *terms,
                                weft_term list[WEFT_MAX_TERMS]);
/**
 * All but its place and its step. It sets the slot's behaviour. If it `presents`, it is mostly one
 * that a presentation accepts.
 */
void play_describe_system(struct play *play, struct slot *slot, struct terms *terms,
                          weft_system_desc *desc, bool presents);

/* life.c */
/** Gives the system a context of its own, and may give it `init`, `dispose` and injections. */
const struct life *play_give_life(struct play *play, weft_system_desc *desc, bool presents);

/* roster.c */
void play_lay_out_slots(struct play *play);
void play_create_schedule(struct play *play, size_t schedule);
/** For a schedule that has no systems. */
void play_fill_schedule(struct play *play, size_t schedule);
void play_add_system(struct play *play, struct slot *slot);
weft_status play_replace_system(struct play *play, struct slot *slot);
/** Only on Weft: replaces an echo by its own descriptor, which must change nothing. */
weft_status play_reload_echo(struct play *play, struct slot *slot);
void play_remove_system(struct play *play, struct slot *slot);
/** Adds the systems that constraints miss. With `tame`, also replaces the wild ones. */
void play_mend_constraints(struct play *play, bool tame);

#endif
