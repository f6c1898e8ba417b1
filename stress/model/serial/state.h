/* The model's state. It defines the structs that the public headers leave opaque. */
#ifndef STRESS_MODEL_SERIAL_STATE_H
#define STRESS_MODEL_SERIAL_STATE_H

#include "stress/model/heap.h"

#include <weft/weft.h>

enum {
    SERIAL_TYPES = 32,
    SERIAL_BUCKETS = 16381,
    SERIAL_LAYERS = 16,
    SERIAL_GROUPS = 4,
    SERIAL_TRACKERS = 4
};

/** A bit for each slot of the world's `types`. */
typedef uint32_t serial_mask;

/** A value for each slot; NULL where there is none. */
typedef void *serial_values[SERIAL_TYPES];

struct serial_links {
    struct serial_entity *parent, *first, *last; /**< `first` and `last` are children. */
    struct serial_entity *previous, *next;
};

struct serial_entity {
    weft_entity id;
    struct serial_entity *next_in_bucket;
    serial_values values;
    struct serial_archetype *archetype; /**< NULL while it has no row. */
    size_t row;
    struct serial_links links;
    struct serial_links visible_links; /**< In a flush, `on_remove` sees the links as they were. */
    bool alive, relinked;
    bool spawn_queued;
    uint64_t spawned_by;      /**< The number of the flush that spawned it, or 0. */
    bool orphaned;            /**< During a flush: its latest link is to a dead parent. */
    struct serial_edit *edit; /**< Set only during a flush. */
    /** Its index in each group plus 1, or 0 if not a member. */
    size_t indexes[SERIAL_GROUPS];
    void *tracked_values[SERIAL_TRACKERS]; /**< Each tracker's copy. */
};

typedef LIST(struct serial_entity *) serial_entities;

/** The changes that one call, or one round of a flush, makes to an entity. */
struct serial_edit {
    struct serial_entity *entity;
    bool despawns;
    serial_mask named;    /**< The types that are set or removed. */
    serial_values values; /**< The values of the types that are set. */
    serial_mask before;   /**< This and the members below are set when the edit is applied. */
    bool existed;
    /**
     * While `on_remove` hooks run: the loop has reached this entity; its hooks have been called.
     */
    bool reached, notified;
};

typedef LIST(struct serial_edit) serial_edits;

struct serial_archetype {
    serial_mask mask;
    const char *names[SERIAL_TYPES + 1]; /**< Sorted, and ended by NULL. */
    size_t row_bytes;
    serial_entities rows;
    size_t leaving, searched; /**< Set only during a flush. */
    size_t first[2]; /**< While pairs are tiled: the rows of each query before this one's. */
};

struct serial_command {
    enum serial_opcode {
        SERIAL_SPAWN,
        SERIAL_DESPAWN,
        SERIAL_SET,
        SERIAL_ADD,
        SERIAL_REMOVE,
        SERIAL_LINK
    } opcode;
    weft_entity entity, parent;
    size_t slot;
    void *value;
    weft_system_info *system; /**< NULL on the world's own buffer. */
};

typedef LIST(struct serial_command) serial_queue;

struct weft_commands {
    weft_world *world;
    serial_queue *queue; /**< The world's queue, unless the buffer is standalone. */
    weft_system_info *system;
    size_t queued_in_call;
    size_t lane;           /**< The lane's index within its system. */
    weft_entity lane_next; /**< The id of this lane's next spawn. */
    uint64_t lane_count;   /**< 0 outside a lane, where a spawn takes the world's next id. */
};

struct weft_builder {
    weft_world *world;
    serial_values values;
};

struct serial_term {
    weft_access access;
    size_t slot;
    struct serial_term *children;
    size_t child_count;
};

/** What terms access, on any entity. A term that writes does not count as reading. */
struct serial_use {
    serial_mask read, written, resources_read, resources_written, sent;
};

struct weft_query {
    weft_world *world;
    struct serial_term root;
    /** The slots of the columns that it can give, in term order. */
    size_t columns[SERIAL_TYPES];
    size_t column_count;
    serial_mask resources, events;
    serial_mask arrays, inboxes; /**< Which of `events` it reads as arrays, and by inbox. */
    /** What it writes in its own rows, and reads of other entities. */
    serial_mask written, others;
    struct serial_use use;
    serial_mask filtered, inherited;
    bool writes_beyond_rows;
};

struct weft_hook {
    weft_hook_desc desc; /**< A hook that was destroyed has no callbacks. */
    weft_query query;
};

struct weft_group {
    const char *name;  /**< NULL, or a literal. */
    weft_world *world; /**< NULL while it is not in use. */
    size_t number;
    LIST(weft_entity) members;
};

struct weft_tracker {
    weft_world *world; /**< NULL while it is not in use. */
    size_t number, slot;
    weft_tracker_desc desc;
    serial_entities known;
    LIST(weft_change) changes;
    LIST(void *) outdated; /**< The copies that `changes` still points to. */
    bool restored;         /**< The world has been restored or loaded since its last poll. */
};

typedef LIST(struct serial_system *) serial_systems;

struct serial_event {
    weft_entity to;
    size_t slot;
    void *value;
    size_t references; /**< The event is freed with its last reference. */
    uint64_t tick;
    uint64_t epoch; /**< The epoch in which it was sent, or 0 if a presentation sent it. */
};

typedef LIST(struct serial_event *) serial_event_list;

/** An event, and its state for one reader. */
struct serial_entry {
    struct serial_event *event;
    /** A start-up event that a restore has hidden from presentations added later. */
    bool hidden;
    enum {
        SERIAL_WAITING,
        SERIAL_HELD,    /**< Held for the next turn, since its target's spawn is queued. */
        SERIAL_OFFERED, /**< Offered in this stage, and no call has read its inbox. */
        SERIAL_CONSUMED
    } state;
};

/** One system's queue of one type of event. */
struct serial_reader {
    /** Starts at the oldest event that it still needs. */
    LIST(struct serial_entry) entries;
    /** Start-up events dropped before it was added. The first run counts them as lost. */
    uint64_t missed;
    bool has_lost;
    uint64_t undone_at; /**< The world's epoch when `undone` got its first event. */
    /** In a presentation: the game's events from ticks that have not been undone. */
    serial_event_list consumed;
    /** The events of ticks that were undone since its last turn. */
    serial_event_list undone;
};

struct serial_channel {
    serial_systems readers;
    struct serial_reader start_up; /**< The initial state of a reader that is added now. */
    size_t limit;
};

struct serial_event_array {
    char *values;
    weft_entity *targets;
    size_t *indexes; /**< Each event's index in the reader's entries. */
    size_t count;
};

/** Partial results by lane. NULL where a chunk did not ask for one. */
typedef LIST(void *) serial_partials;

/** A turn is one run of one system. This is the state that all its calls share. */
struct serial_turn {
    struct serial_system *system;
    struct serial_event_array events[SERIAL_TYPES];
    struct serial_event_array inboxes[SERIAL_TYPES]; /**< The same events, sorted by target. */
    serial_partials partials[SERIAL_TYPES];
};

/** Who is running. In a load or a restore, changes by hooks and watchers are discarded. */
enum serial_mode { SERIAL_MODE_GAME, SERIAL_MODE_PRESENTATION, SERIAL_MODE_DISCARD };

struct weft_world {
    weft_type types[SERIAL_TYPES];
    size_t type_count;
    serial_mask transient, tags;
    serial_values resources;
    serial_mask provided;     /**< The resources that are the program's own objects. */
    serial_mask placeholders; /**< Lazy resources that the game has yet to ask for. */
    struct serial_entity *buckets[SERIAL_BUCKETS];
    LIST(struct serial_archetype *) archetypes; /**< In the order that a query visits them. */
    weft_entity next_id;
    /** One queue serves all systems, which run in (system, chunk, call) order. */
    serial_queue queue;
    weft_commands commands;
    LIST(weft_commands *) buffers; /**< The standalone buffers. */
    LIST(weft_builder *) builders;
    LIST(weft_query *) queries;
    LIST(weft_snapshot *) files;
    LIST(weft_hook *) hooks;
    LIST(weft_schedule *) schedules;
    weft_group groups[SERIAL_GROUPS];
    weft_tracker trackers[SERIAL_TRACKERS];
    LIST(weft_tracker *) watchers; /**< In the order in which they were made. */
    struct serial_channel channels[SERIAL_TYPES];
    bool running;
    bool has_run; /**< A game schedule has run. */
    bool halted;  /**< The run ends early. */
    enum serial_mode mode;
    weft_cause cause;
    uint64_t tick;  /**< The game's current tick, or else its next. */
    uint64_t epoch; /**< Starts at 1, and rises with each snapshot. It is never restored. */
    struct serial_turn *turn; /**< NULL between systems. */
    serial_entities relinked;
    /** In a round of a flush: the entities to destroy, in the order in which they were marked. */
    serial_entities pending_destroys;
    uint64_t flushes;
    weft_status system_error; /**< At a sync point: the first error that a system caused. */
    weft_id_provider provider;
    uint64_t version;
    float dt;                /**< The `dt` of the running exclusive system, or 0. */
    weft_status first_error; /**< The first error since the innermost error scope began. */
    LIST(void *) allocations;
};

struct serial_chunk {
    const weft_query *query;
    struct serial_entity *const *rows;
    size_t count;
    size_t first, total;
};

typedef LIST(struct serial_chunk) serial_chunks;

struct serial_call {
    struct serial_chunk chunk;
    struct serial_chunk partner; /**< Has rows only in a call on pairs. */
    size_t lane;
};

/** The calls of a system or a loop, in order. */
struct serial_work {
    LIST(struct serial_call) calls;
    size_t lanes;
};

struct serial_layer {
    const char *name;
    const struct serial_layer *anchor; /**< NULL if it is built in. */
    bool after_anchor;                 /**< Whether it was added after its anchor. */
    size_t rank;
};

/** The time of a schedule, or of a system that has a step. */
struct serial_timer {
    weft_clock clock;
    float step;
    unsigned max_ticks;
    /** Unspent time in microseconds, in which the programs' times are exact. */
    long long accumulator;
};

struct serial_system {
    weft_system_info info;
    weft_system_desc desc;
    weft_query query;
    struct serial_reader readers[SERIAL_TYPES];
    weft_reducer reducers[SERIAL_TYPES];
    const struct serial_layer *layer;
    struct serial_timer timer;
    struct serial_system *next; /**< In order of registration. */
    bool is_presentation;
    bool changes_game; /**< Computed when the system was added or replaced. */
    /** `dispose_pending` defers `dispose` until the callback returns. */
    bool in_callback, dispose_pending;
    /** Used only while the systems are being ordered. */
    bool called, waiting, has_called, placed;
};

struct weft_schedule {
    weft_world *world;
    /** A literal that identifies it in snapshots. NULL if it is unnamed or destroyed. */
    const char *name;
    bool is_presentation, running;
    struct serial_system *first;
    struct serial_layer layers[SERIAL_LAYERS];
    size_t layer_count;
    struct serial_timer timer;
};

struct serial_saved_entity {
    weft_entity id;
    serial_mask types;
    serial_values values; /**< Excludes the transient ones. */
};

struct serial_saved_link {
    weft_entity child, parent;
};

/** A system's saved state. With "" for a name, it holds the schedule's own time. */
struct serial_saved_system {
    const char *schedule;
    weft_system_info info;
    struct serial_timer timer;
    struct serial_reader readers[SERIAL_TYPES];
};

struct weft_snapshot {
    weft_world *world;
    bool is_file, has_run;
    uint64_t next_id, epoch, version, tick;
    LIST(struct serial_saved_entity) entities; /**< In the order of rows. */
    LIST(struct serial_saved_link) links;      /**< In the order of children. */
    serial_values resources;
    LIST(weft_entity) members[SERIAL_GROUPS];
    LIST(struct serial_saved_system) systems;
    struct serial_reader start_up[SERIAL_TYPES];
};

#endif
