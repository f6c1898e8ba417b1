/*
 * The parts that a world holds by value, so that hot paths reach them at a fixed offset.
 *
 * Only the layouts are here. The comment above each group names the header or folder that owns it.
 */
#ifndef WF_STATE_PARTS_H
#define WF_STATE_PARTS_H

#include "core/base/hash_table.h"
#include "core/state/errors.h"

/* The core's part of the API, and none of the scheduler's. */
#include <weft/builder.h>
#include <weft/commands.h>
#include <weft/entity.h>
#include <weft/event.h>
#include <weft/file.h>
#include <weft/group.h>
#include <weft/hierarchy.h>
#include <weft/hook.h>
#include <weft/iter.h>
#include <weft/meta.h>
#include <weft/pairs.h>
#include <weft/parallel.h>
#include <weft/query.h>
#include <weft/resource.h>
#include <weft/snapshot.h>
#include <weft/tracker.h>
#include <weft/world.h>

#include <pthread.h>
#include <stdatomic.h>

typedef struct wf_type wf_type;
typedef struct wf_slot wf_slot;
typedef struct wf_archetype wf_archetype;
typedef struct wf_shortcuts wf_shortcuts;
typedef struct wf_term wf_term;
typedef struct wf_cursor wf_cursor;
typedef struct wf_page wf_page;
typedef struct wf_command_packet wf_command_packet;
typedef struct wf_command_layout wf_command_layout;
typedef struct wf_call wf_call;

/* types/types.h */

typedef struct wf_types {
    WF_VECTOR(wf_type *) all;
    wf_hash_table by_key;
    wf_hash_table by_name;
    uint32_t registrations; /* Also counts other changes to unregistered types' callbacks. */
    struct wf_replaced_callbacks *replaced; /* For a roll-back, latest first. */
    bool any_owning;                        /* Some type has been registered with `destroy`. */
    bool any_init;                          /* The same for `init`. */
} wf_types;

/* storage/entities.h, storage/stamps.h and storage/catalog.h */

/* One allocation: the homes, the overflow area, and a probe count for each slot of both. */
typedef struct wf_slot_table {
    wf_slot *slots;
    size_t mask; /* The number of homes, which is a power of two, minus one. */
} wf_slot_table;

typedef enum wf_resize_phase { WF_NOT_RESIZING, WF_CLEARING, WF_DRAINING } wf_resize_phase;

typedef struct wf_entities {
    wf_slot_table table;
    size_t count;
    size_t limit; /* Up to this count, an insert needs no preparation. 0 during a resize. */
    weft_entity next_id;
    wf_resize_phase resize;
    wf_slot_table other;  /* The next table while it is cleared, or the previous one. */
    size_t resized_slots; /* How many of its slots have been cleared or drained. */
} wf_entities;

typedef uint64_t wf_stamp;

typedef struct wf_stamps {
    bool on;          /* The world keeps stamps. It never stops once it has begun. */
    wf_stamp now;     /* The stamp of an instant change. It is above every cursor. */
    uint64_t queries; /* How many queries the user has created, for their serial numbers. */
} wf_stamps;

/* Both vectors are indexed by segment id. Id 0 means no segment, and has no shortcuts. */
typedef struct wf_directory {
    WF_VECTOR(wf_shortcuts) shortcuts;
    WF_VECTOR(wf_archetype *) owners;
    uint32_t first_free; /* Heads a list of unused ids, linked through their first shortcut. */
} wf_directory;

/* change/fast_paths.c */

enum { WF_RECENT_MOVES = 8, WF_MAX_MOVE_ARRAYS = 12, WF_RECENT_SPAWN_VALUES = 16 };

/* One array in a move: where its row 0 would be, going by the segment of the row that moves, by
 * that of the last row, and by that of the new row. */
typedef struct wf_move_array {
    uintptr_t from;
    uintptr_t last;
    uintptr_t to;
    size_t size;
} wf_move_array;

typedef struct wf_row_window {
    uint32_t first;
    uint32_t count;
} wf_row_window;

/* Where a row of one segment goes when it gains or loses a type. */
typedef struct wf_recent_move {
    uint64_t key; /* 0 if unused. */
    uint32_t segment;
    bool adds;
    wf_archetype *from;
    wf_archetype *to;
    /* The rest holds while the new row and the last row are in these. */
    wf_row_window arrivals;
    wf_row_window lasts;
    const weft_type *type;
    uint32_t to_segment;
    uint32_t array_count;
    wf_move_array ids;
    wf_move_array own;
    wf_move_array arrays[WF_MAX_MOVE_ARRAYS];
} wf_recent_move;

/* Where instant changes have lately led. */
typedef struct wf_recent_archetypes {
    wf_archetype *spawned_in; /* NULL, or one with no split types. */
    /* In the order of the values. */
    const struct wf_column *spawned_columns[WF_RECENT_SPAWN_VALUES];
    wf_recent_move moves[WF_RECENT_MOVES];
} wf_recent_archetypes;

/* See change/reclaim.h. */
typedef struct wf_period {
    size_t grown; /* The bytes that archetypes have gained in it. */
    size_t budget;
    unsigned syncs;
    size_t entities; /* The most that a flush has needed slots for, with or without rows. */
} wf_period;

/* A sample of what was reclaimed, which tells whether that was too early. */
typedef struct wf_reclaimed_sample {
    uint64_t signature; /* Of an archetype. */
    size_t rows;        /* Half of the capacity that it had. */
    unsigned weight;    /* What it adds to `regrowth` if it grows back. */
    unsigned periods;   /* For how many more it is watched. */
} wf_reclaimed_sample;

typedef struct wf_catalog {
    wf_stamps stamps;
    WF_VECTOR(wf_archetype *) all; /* By id, with room to sort a copy. */
    wf_hash_table by_signature;
    wf_directory directory;
    size_t occupied; /* How many archetypes have rows. */
    /* A list of the archetypes that have been emptied or filled since their queries were
     * updated. */
    wf_archetype *dirty;
    uint64_t version; /* Rises whenever a row count changes, or rows move to other memory. */
    /* The user may hold a pointer to a component, so no rows may be packed or shrunk. */
    atomic_bool has_user_pointers;
    /* The lowest stamp at which the user got a writable pointer, or 0; and `version` at that time,
     * since a structural change invalidates the pointer. */
    wf_stamp write_pointer_stamp;
    uint64_t write_pointer_version;
    size_t growth_count; /* How often an archetype has grown since packing was last considered. */
    wf_period period;
    size_t earlier_entities; /* `entities` of the period before. */
    size_t peak_blocks;      /* The world's greatest size since its buffers were last freed. */
    wf_reclaimed_sample sample;
    unsigned
        regrowth; /* Rises with each sample in a row that grows back, and the budget with it. */
    size_t kept_entities; /* Room that `.capacity` or a clear has promised, until a trim. */
    wf_recent_archetypes recent;
} wf_catalog;

/* query/terms.h */

typedef struct wf_terms {
    const wf_term *items;
    size_t count;
} wf_terms;

/* commands/commands.h */

/* Class c has pages of WF_PAGE_SIZE << c. A page above class 0 is for one large command. */
#define WF_PAGE_CLASSES 17

#define WF_PAGE_STACKS 16

typedef struct wf_page_stack {
    _Atomic(wf_page *) top;
    char padding[WF_CACHE_LINE - sizeof(wf_page *)]; /* Other threads use the next stack. */
} wf_page_stack;

typedef struct wf_pages {
    wf_page_stack stacks[WF_PAGE_STACKS];          /* The free pages of class 0. */
    _Atomic(wf_page *) large[WF_PAGE_CLASSES - 1]; /* Those of each higher class. */
    _Atomic(wf_page *) small;                      /* Those that stand in for class 0. */
    atomic_size_t small_count;                     /* Free or not. */
    atomic_bool outgrew_small;
    unsigned threads;      /* The most that may take pages in one stage. */
    atomic_size_t fresh;   /* Pages allocated since wf_pages_add_spares, but for large ones. */
    size_t max_chains;     /* The most chunks that have written in one stage. */
    size_t spared_threads; /* How many threads the spares are enough for. */
} wf_pages;

/* A list of packets, in the order in which a flush applies them. */
typedef struct wf_chain {
    wf_command_packet *first;
    wf_command_packet *last;
} wf_chain;

#define WF_LAYOUT_CACHE_SIZE 8

/* One thread's position in its current page. */
typedef struct wf_command_writer {
    wf_command_packet *latest; /* NULL if it has no page. */
    char *limit;               /* The lowest byte that values and layouts use. */
    wf_command_layout *layouts[WF_LAYOUT_CACHE_SIZE]; /* A cache of the latest packet's layouts. */
} wf_command_writer;

/* What one chunk of one system queued. */
typedef struct wf_lane {
    wf_chain chain;
    weft_entity highest_id; /* The last id counted for a spawn, or 0. */
} wf_lane;

typedef enum wf_buffer_mode {
    WF_CLOSED,     /* Its callback has returned, or may only read. */
    WF_FORBIDDEN,  /* Its system does not have `.defers`. */
    WF_LANE,       /* A chunk's, during a stage. */
    WF_OWN_BUFFER, /* The world's. */
    WF_STANDALONE, /* One that the user has created. */
} wf_buffer_mode;

struct weft_commands {
    wf_buffer_mode mode;
    weft_world *world;
    wf_command_writer *writer;
    const wf_system_context *system;
    wf_lane lane;
    weft_entity next_id; /* Only for a lane; other buffers use the world's counter. */
    uint64_t id_stride;
    uint64_t recorded;   /* Counts its commands, to tell whether a callback has queued any. */
    weft_commands *next; /* A list: the world's own buffer, then the standalone ones. */
};

#define WF_COMMAND_SOURCES 4

/* Names some callbacks that queued commands during a flush, for the error if it never ends. */
typedef struct wf_command_sources {
    const char *names[WF_COMMAND_SOURCES];
} wf_command_sources;

/* exec/ */

/* The time that a view reports. */
typedef struct wf_time {
    float dt;
    weft_clock clock;
} wf_time;

/* All that the world knows of a system. A loop outside any system has one with no name. */
struct wf_system_context {
    weft_view_fn *callback;
    void *context;
    bool defers;
    bool direct;   /* It uses the world directly, with nothing else running. */
    bool presents; /* It is in a presentation schedule. */
    bool ended;    /* A stand-in for a system whose callback has returned. */
    bool in_range; /* A stand-in for one in the ranges of a weft_parallel_for. */
    /* Removed from its schedule, but a run or a callback still needs it. */
    bool removed;
    bool changes_after_poll; /* It is exclusive, and has changed the game after a poll. */
    uint32_t position;       /* Its position in the serial frame, from 1. */
    wf_terms terms; /* Its own terms, and its further queries' as access to other entities. */
    const char *name;
    weft_query *const *queries;
    wf_cursor *cursors; /* One for each query. */
    size_t query_count;
    uint64_t *queued; /* With `dropped`, where a flush counts its commands. */
    uint64_t *dropped;
    uint64_t *events_lost;
    struct wf_reduction *reductions;    /* A list. */
    const struct wf_executor *executor; /* NULL if its parallel loops stay on their thread. */
    struct wf_ports *ports;             /* Its connections to event queues, or NULL. */
};

typedef struct wf_run {
    wf_time time;
    void *args;
    WF_VECTOR(wf_lane) lanes; /* Of the current stage. */
    weft_entity first_id;
    uint64_t id_stride;
    wf_error_scope scope;
    atomic_uint stages_ended; /* Modulo 2^32. Only the world's own thread writes it. */
    atomic_bool active;
    bool has_begun;     /* A schedule of the game has run, so start-up is over for events. */
    uint64_t next_tick; /* Of the schedule that ran last. Events between runs get this tick. */
} wf_run;

/* Wraps each call of a system's or a loop's callback. `invoke` must make the call. */
typedef struct wf_interceptor {
    void (*invoke)(void *context, wf_call *call, weft_view_fn *callback);
    void *context;
} wf_interceptor;

/* A temporary value of a lazy resource that the game has yet to make. It is visible only outside
 * WF_PLAYING, so that a presentation that asks for the resource does not change the game. */
typedef struct wf_placeholder {
    wf_type *type;
    void *value;
} wf_placeholder;

/* Game resources that a presentation has pointers to, so that its writes can be detected. */
typedef struct wf_protected_resources {
    WF_VECTOR(const wf_type *) types;
    WF_VECTOR(char) bytes; /* A copy of the resource of each. */
} wf_protected_resources;

/* The iterators that keep the world in WF_ITERATING. They may end in any order. */
typedef struct wf_iterators {
    unsigned open;
    unsigned scopes; /* How many error scopes were open when the first began. */
    uint64_t series; /* Rises when the first begins, so that a stale iterator is detected. */
} wf_iterators;

/* change/ */

typedef struct wf_builders {
    pthread_mutex_t lock; /* Guards the links. */
    weft_builder *first;
} wf_builders;

/* Lets a profiler time hooks and watchers. Every call of one passes the same `name` pointer. */
typedef struct wf_observer {
    void (*begin)(void *context, const char *name);
    void (*end)(void *context, const char *name);
    void *context;
} wf_observer;

#endif
