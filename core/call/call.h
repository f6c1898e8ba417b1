/* A call of a user's callback: who makes it, what it may touch, and the thread that it is on. */
#ifndef WF_CALL_H
#define WF_CALL_H

#include "core/call/arena.h"
#include "core/commands/commands.h"
#include "core/query/query.h"

/* What a view says of time. */
typedef struct wf_time {
    float dt;
    weft_clock clock;
} wf_time;

/* A bit for each of a query's bindings. */
typedef uint32_t wf_binding_set;
_Static_assert(WEFT_MAX_TERMS <= 32, "a wf_binding_set has a bit for each");

/* All that the world knows of a system. A loop outside any system has one with no name. */
struct wf_actor {
    weft_view_fn *callback;
    void *context;
    bool defers;
    bool direct;        /* It has the world to itself. */
    bool presents;      /* It is in a presentation schedule. */
    bool ended;         /* It stands in for a system whose callback has returned. */
    bool in_range;      /* It stands in for one in the ranges of a weft_parallel_for. */
    bool removed;       /* From its schedule, while a run or a callback still needs it. */
    bool answers_polls; /* It is exclusive, and has changed the game after a tracker's report. */
    uint32_t position;  /* In its serial frame, from 1. */
    wf_terms terms;     /* Its own, and those of its further queries as access to other entities. */
    const char *name;
    weft_query *const *queries;
    wf_cursor *cursors; /* One for each of those. */
    size_t query_count;
    uint64_t *queued; /* Where a flush counts its commands. */
    uint64_t *dropped;
    uint64_t *events_lost;
    struct wf_reduction *reductions; /* A list. */
    struct wf_spreader *spreader;    /* NULL if its loops over ranges stay on their thread. */
    struct wf_ports *ports;          /* Its ends of event queues, or NULL. */
};

/* The rows of one call, located beforehand so that the call touches none of their bookkeeping. */
typedef struct wf_rows {
    const weft_query *query;
    const wf_match *match;
    const weft_entity *ids;
    char *const *columns; /* For each of the query's bindings. */
    uint32_t first;
    uint32_t count;
} wf_rows;

extern const wf_match wf_no_match;
extern const weft_query wf_no_query;
#define WF_NO_ROWS ((wf_rows){.query = &wf_no_query, .match = &wf_no_match})

/* Where a call lies in a system that runs in waves, whose chunks have several. All false in any
 * other. */
typedef struct wf_wave_call {
    bool in_wave;
    bool begins_chunk;
    bool is_last;             /* Of all the system's. */
    wf_binding_set unchanged; /* Afterwards: what the callback said that it did not write. */
} wf_wave_call;

/* What lies behind a view. */
typedef struct wf_call {
    weft_view view;
    wf_rows rows;
    const wf_actor *actor;
    weft_world *world;
    struct wf_seat *seat;
    const struct wf_call *outer; /* The call that weft_view_each was given, or NULL. */
    weft_commands commands;      /* Those of the view, in a system's own call. */
    wf_pass pass;
    wf_wave_call wave;
    wf_binding_set *unchanged; /* Where weft_unchanged leaves its word, or NULL. */
} wf_call;

/* One thread's share of a world. */
typedef struct wf_seat {
    _Alignas(WF_CACHE_LINE) wf_call call;
    wf_pen pen;
    wf_arena arena;
    struct wf_scratch *scratch; /* Handed to the current callback for what it did not declare. */
    unsigned nested_discards;   /* Within the one that is under way. */
    unsigned index;             /* Among the world's seats. */
    wf_fault_log log;
} wf_seat;

/* A stage has one for each thread, and as many again are lent to those that help with ranges. */
#define WF_MAX_SEATS (2 * WEFT_MAX_THREADS)

static inline unsigned wf_seats_with_helpers(unsigned threads) {
    return 2 * threads - 1;
}

typedef struct wf_seats {
    atomic_uint count;
    atomic_bool adding;
    atomic_size_t arena_size; /* Enough for every call so far. */
    wf_seat *all[WF_MAX_SEATS];
} wf_seats;

static inline unsigned wf_seat_count(const wf_seats *seats) {
    /* Acquire, for a thread whose second run is being refused while seats are added. */
    return atomic_load_explicit(&seats->count, memory_order_acquire);
}

static inline wf_seat *wf_caller_seat(const wf_seats *seats) {
    return seats->all[0];
}

/* NULL for a thread that has no part in the run that is under way. */
wf_seat *wf_seat_of_this_thread(const weft_world *world);
bool wf_seats_reserve(weft_world *world, unsigned count);
/* The same while threads share the world. It may fail also because another is adding some. */
bool wf_seats_reserve_shared(weft_world *world, unsigned count);
/* Takes a free seat from the index `first` on, or adds one. One such must exist, so that a thread
 * that cannot add any can wait. */
wf_seat *wf_seat_borrow(weft_world *world, unsigned first);
void wf_seat_give_back(wf_seat *seat);
void wf_seats_release(weft_world *world);

static inline void wf_call_aim(wf_call *call, const wf_rows *rows) {
    call->rows = *rows;
    call->view.count = rows->count;
    call->view.entities = rows->ids;
}

/* Says where among its query's rows the call is, or is about to be aimed. */
static inline void wf_call_number(wf_call *call, size_t first, size_t total) {
    call->view.first = first;
    call->view.total = total;
}

/* The same for a call that has been aimed at the rows of a numbered query. */
static inline void wf_call_number_rows(wf_call *call) {
    wf_call_number(call, call->rows.match->rows_before + call->rows.first,
                   call->rows.query->row_count);
}

/* pass.c */

/* Around a loop over `query`; wf_invoke does both for a system's own rows. A loop that is left
 * early does not finish its pass, so that the next one still sees what it has missed. */
void wf_pass_begin(wf_call *call, weft_query *query);
void wf_pass_finish(const wf_call *call, weft_query *query);
/* The stamp for what the call writes now. */
wf_stamp wf_stamp_of(const wf_call *call);
/* Whether a column, or for NULL the rows themselves, has changed since the call's last pass. */
bool wf_is_new_to(const wf_call *call, const wf_archetype *archetype, const wf_column *column,
                  size_t first, size_t count);
/* Whether the query's CHANGED terms pass any of the blocks that these rows lie in. */
bool wf_rows_pass_filter(const wf_call *call, const wf_match *match, size_t first, size_t count);
/* wf_invoke does these two around each callback. False if the call's block is to be skipped. */
bool wf_passes_filter(const wf_call *call);
void wf_stamp_writes(const wf_call *call, wf_binding_set unchanged);
void wf_invoke_with_care(wf_call *call, weft_view_fn *callback);

/* From now on the view and its commands are refused, in the name of `ghost`, or of nobody. */
void wf_call_end(wf_call *call, const wf_actor *ghost);
/* `type` may be NULL. */
weft_status wf_refuse_ended(const weft_world *world, const char *function, const wf_actor *ghost,
                            const weft_type *type);

/* Zeroed room for `count` values, or NULL. It lasts until wf_scratch_release. */
void *wf_scratch_for(wf_seat *seat, const weft_type *type, size_t count);
void wf_scratch_release(wf_seat *seat);

#endif
