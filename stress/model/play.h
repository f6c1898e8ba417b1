/*
 * One run of a program on one backend. The program is not stored: it is made up as it goes, from
 * its seed and the backend's answers, so backends that answer alike are given the same calls.
 */
#ifndef STRESS_MODEL_PLAY_H
#define STRESS_MODEL_PLAY_H

#include "style.h"
#include "transcript.h"

#include <pthread.h>

enum { PLAY_QUERIES = 4, PLAY_TERMS = 5, PLAY_SYSTEM_QUERIES = 2, PLAY_CONSTRAINTS = 3 };

struct access {
    size_t count;
    struct term {
        enum type_id type;
        weft_access access;
    } terms[PLAY_TERMS];
};

struct query {
    weft_query *handle;
    struct access access;
};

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
    uint64_t context;
    atomic_uint_fast64_t seen; /**< The sum of its calls' digests: even a reader leaves a trace. */
};

struct play {
    const struct backend *api;
    struct dice dice;
    struct style style;
    struct catalog catalog;

    weft_world *world;
    weft_pool *pool;
    weft_schedule *schedules[PLAY_SCHEDULES];
    struct query queries[PLAY_QUERIES];
    struct slot slots[PLAY_SYSTEMS];
    uint64_t shared_contexts[2];
    uint64_t main_thread_state;
    pthread_t caller;

    /* Systems read these. They change only between runs, and in exclusive systems. */
    LIST(weft_entity) handles; /**< Mostly alive. */
    bool crowded;              /**< Stops the spawning, by destroy callbacks too. */
    weft_entity last_active; /**< Newer rows queue nothing: growth must not compound in a frame. */
    bool in_system;          /**< An exclusive system is running. */

    LIST(const struct operation *) menu; /**< Each as often as its weight says. */
    size_t frame, step;
    struct dice whims;            /**< Differs from run to run: for what must change nothing. */
    struct transcript *expected;  /**< The model's. */
    struct transcript *weft_only; /**< What only Weft can tell. NULL on the model. */
    char difference[400];         /**< The first, or "". */

    bool profiled;           /**< Never on the model. */
    weft_status last_status; /**< Of the latest error that Weft reported. */
    atomic_size_t unpaired_callbacks;
};

/* play.c */
/** Runs the program. Set `api`, `dice`, `style`, `whims`, the transcripts and `pool` first. */
void play_program(struct play *play, weft_world_desc desc);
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
weft_entity play_handle(const struct play *play, struct dice *dice);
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

/* callbacks.c */
/** The callback of the system in `slot`. It finds its play in the run's `args`. */
weft_view_fn *play_system_callback(size_t slot);

/* declare.c */
void play_lay_out_slots(struct play *play);
void play_create_query(struct play *play, struct query *query);
void play_create_schedule(struct play *play, size_t schedule);
void play_add_system(struct play *play, struct slot *slot);
void play_remove_system(struct play *play, struct slot *slot);
/** Adds the systems that constraints miss. With `tame`, also replaces the wild ones. */
void play_mend_constraints(struct play *play, bool tame);

#endif
