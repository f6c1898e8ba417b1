/*
 * The parts that a world holds by value, so that hot paths reach them at a fixed offset. Only their
 * layout is here. Each belongs to the header named above it, which has its functions.
 */
#ifndef WF_STATE_PARTS_H
#define WF_STATE_PARTS_H

#include "core/base/hash_table.h"
#include "core/state/errors.h"

#include <weft/weft.h>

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
    uint32_t registrations; /* And other changes to the callbacks of unregistered types. */
    struct wf_replaced_callbacks *replaced; /* For a roll-back, the latest first. */
    bool any_owning; /* False as long as no type has been registered with `destroy`. */
    bool any_init;
} wf_types;

/* storage/entities.h, storage/stamps.h and storage/catalog.h */

typedef struct wf_entities {
    wf_slot *slots;
    size_t mask; /* The number of slots, a power of two, less one. */
    size_t count;
    weft_entity next_id;
} wf_entities;

typedef uint64_t wf_stamp;

typedef struct wf_stamps {
    bool on;
    wf_stamp now;     /* That of an instant change. It is above every cursor. */
    uint64_t queries; /* How many the user has made. */
} wf_stamps;

/* Segment 0 is none, and has no shortcut. */
typedef struct wf_directory {
    WF_VECTOR(wf_shortcuts) shortcuts;
    WF_VECTOR(wf_archetype *) owners;
} wf_directory;

#define WF_HINTED_VALUES 16

/* Where the latest instant spawn went. It is checked at each use, so nothing keeps it current. */
typedef struct wf_spawn_hint {
    uint32_t archetype;
    uint32_t count;
    uint8_t columns[WF_HINTED_VALUES]; /* Of each value: 0 to `count` less one, in some order. */
} wf_spawn_hint;

typedef struct wf_catalog {
    wf_stamps stamps;
    WF_VECTOR(wf_archetype *) all; /* By id, with room to sort a copy. */
    wf_hash_table by_signature;
    wf_directory directory;
    /* Those that have been emptied or filled since their queries were last told. */
    wf_archetype *dirty;
    uint64_t version; /* Rises whenever a row count changes, or rows move to other memory. */
    /* Whether the user may hold a pointer to a component, which packing would end before its time.
     */
    atomic_bool has_user_pointers;
    /* The lowest stamp under which the user got a pointer to write through, or 0; and `version`
     * then, since a structural change ends the pointer. */
    wf_stamp write_pointer_stamp;
    uint64_t write_pointer_version;
    size_t growth_count; /* Since the last thought of packing. */
} wf_catalog;

/* query/terms.h */

typedef struct wf_terms {
    const wf_term *items;
    size_t count;
} wf_terms;

/* commands/commands.h */

/* Class c has pages of WF_PAGE_SIZE << c. A page above class 0 is for one large command. */
#define WF_PAGE_CLASSES 17

typedef struct wf_pages {
    _Atomic(wf_page *) free[WF_PAGE_CLASSES];
    atomic_size_t fresh; /* Pages of class 0 allocated since the last wf_pages_add_spares. */
} wf_pages;

typedef struct wf_chain {
    wf_command_packet *first;
    wf_command_packet *last;
} wf_chain;

#define WF_LAYOUT_CACHE_SIZE 8

/* One thread's place in its current page. */
typedef struct wf_command_writer {
    wf_command_packet *latest; /* NULL if it has no page. */
    char *limit;               /* The lowest byte that values and shapes have taken. */
    wf_command_layout
        *layouts[WF_LAYOUT_CACHE_SIZE]; /* Some of those of the latest batch, by a hash. */
} wf_command_writer;

/* What one chunk of one system queued. */
typedef struct wf_lane {
    wf_chain chain;
    weft_entity highest_id;
} wf_lane;

typedef enum wf_buffer_mode {
    WF_CLOSED,    /* Its callback has returned. */
    WF_FORBIDDEN, /* Its system did not say that it defers. */
    WF_LANE,
    WF_OWN_BUFFER,
    WF_STANDALONE,
} wf_buffer_mode;

struct weft_commands {
    wf_buffer_mode mode;
    weft_world *world;
    wf_command_writer *writer;
    const wf_system_context *system;
    wf_lane lane;
    weft_entity next_id; /* Of a lane; other buffers use the world's. */
    uint64_t id_stride;
    weft_commands *next; /* From the world's own buffer through the standalone ones. */
};

#define WF_COMMAND_SOURCES 4

/* Names some of the callbacks that queued commands during a flush, in case that never ends. */
typedef struct wf_command_sources {
    uint64_t requests; /* Counts the calls that queue on the world's own buffer. */
    const char *names[WF_COMMAND_SOURCES];
} wf_command_sources;

/* exec/ */

/* What a view says of time. */
typedef struct wf_time {
    float dt;
    weft_clock clock;
} wf_time;

/* All that the world knows of a system. A loop outside any system has one with no name. */

struct wf_system_context {
    weft_view_fn *callback;
    void *context;
    bool defers;
    bool direct;             /* It has the world to itself. */
    bool presents;           /* It is in a presentation schedule. */
    bool ended;              /* It stands in for a system whose callback has returned. */
    bool in_range;           /* It stands in for one in the ranges of a weft_parallel_for. */
    bool removed;            /* From its schedule, while a run or a callback still needs it. */
    bool changes_after_poll; /* It is exclusive, and has changed the game after a tracker's report.
                              */
    uint32_t position;       /* In its serial frame, from 1. */
    wf_terms terms; /* Its own, and those of its further queries as access to other entities. */
    const char *name;
    weft_query *const *queries;
    wf_cursor *cursors; /* One for each of those. */
    size_t query_count;
    uint64_t *queued; /* Where a flush counts its commands. */
    uint64_t *dropped;
    uint64_t *events_lost;
    struct wf_reduction *reductions;    /* A list. */
    const struct wf_executor *executor; /* NULL if its loops over ranges stay on their thread. */
    struct wf_ports *ports;             /* Its ends of event queues, or NULL. */
};

typedef struct wf_run {
    wf_time time;
    void *args;
    WF_VECTOR(wf_lane) lanes; /* Of the current stage. */
    weft_entity first_id;
    uint64_t id_stride;
    wf_error_scope scope;
    atomic_bool active;
    bool has_begun;     /* A schedule of the game has run, so start-up is over for events. */
    uint64_t next_tick; /* Of the one that ran last. Events between runs count as of that tick. */
} wf_run;

/* Stands between the library and each callback of a system or a loop, and makes the call. */
typedef struct wf_interceptor {
    void (*invoke)(void *context, wf_call *call, weft_view_fn *callback);
    void *context;
} wf_interceptor;

/* See exec/resources.h. */
typedef struct wf_placeholder {
    wf_type *type;
    void *value;
} wf_placeholder;

typedef struct wf_protected_resources {
    WF_VECTOR(const wf_type *) types;
    WF_VECTOR(char) bytes; /* A copy of the resource of each. */
} wf_protected_resources;

/* The iterators that keep the world in WF_ITERATING. They may end in any order. */
typedef struct wf_iterators {
    unsigned open;
    unsigned scopes; /* How many error scopes were open when the first began. */
    uint64_t series; /* Rises when the first begins, so that one left from before can be told. */
} wf_iterators;

/* change/ */

typedef struct wf_builders {
    pthread_mutex_t lock; /* Guards the links. */
    weft_builder *first;
} wf_builders;

/* The seam through which a profiler times reactions. `name` is the same for each call of one. */
typedef struct wf_observer {
    void (*begin)(void *context, const char *name);
    void (*end)(void *context, const char *name);
    void *context;
} wf_observer;

#endif
