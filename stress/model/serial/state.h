/* The model's state. The public headers leave their handles incomplete, and it completes them. */
#ifndef STRESS_MODEL_SERIAL_STATE_H
#define STRESS_MODEL_SERIAL_STATE_H

#include "../heap.h"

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
    struct serial_entity *parent, *first, *last; /**< The last two are children. */
    struct serial_entity *previous, *next;
};

struct serial_entity {
    weft_entity id;
    struct serial_entity *next_in_bucket;
    serial_values values;
    struct serial_archetype *archetype; /**< NULL while it has no row. */
    size_t row;
    struct serial_links links;
    struct serial_links shown; /**< In a flush, `on_remove` sees the links as they were. */
    bool alive, relinked;
    bool unborn;                       /**< Its spawn is queued. */
    uint64_t spawned_by;               /**< The number of that flush, or 0. */
    bool orphaned;                     /**< During a flush: its latest link is to a dead parent. */
    struct serial_edit *edit;          /**< During a flush. */
    size_t places[SERIAL_GROUPS];      /**< In each group: 1 more than its index, or 0. */
    void *remembered[SERIAL_TRACKERS]; /**< Each tracker's copy. */
};

typedef LIST(struct serial_entity *) serial_entities;

/** All that one call, or one round of a flush, does to an entity. */
struct serial_edit {
    struct serial_entity *entity;
    bool ends;
    serial_mask named;    /**< The types that are set or removed. */
    serial_values values; /**< Of those, the ones that are set. */
    serial_mask before;   /**< The rest is filled in when the edit is made. */
    bool lived;
    bool reached, told; /**< While `on_remove` is called: its turn has come; it has been. */
};

typedef LIST(struct serial_edit) serial_edits;

struct serial_archetype {
    serial_mask mask;
    const char *names[SERIAL_TYPES + 1]; /**< Sorted, and ended by NULL. */
    size_t row_bytes;
    serial_entities rows;
    size_t leaving, searched; /**< During a flush. */
    size_t first[2]; /**< While pairs are tiled: the rows of each query before this one's. */
};

struct serial_command {
    enum serial_verb {
        SERIAL_SPAWN,
        SERIAL_DESPAWN,
        SERIAL_SET,
        SERIAL_ADD,
        SERIAL_REMOVE,
        SERIAL_LINK
    } verb;
    weft_entity entity, parent;
    size_t slot;
    void *value;
    weft_system_info *system; /**< NULL on the world's own buffer. */
};

typedef LIST(struct serial_command) serial_queue;

struct weft_commands {
    weft_world *world;
    serial_queue *queue; /**< The world's, unless it stands alone. */
    weft_system_info *system;
    size_t queued_in_call;
    size_t lane;           /**< Among those of its system. */
    weft_entity lane_next; /**< The id of this lane's next spawn. */
    uint64_t lane_count;   /**< 0: not a lane, so a spawn takes the world's next id. */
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

/** What terms reach, on any entity. A term that writes does not count as reading. */
struct serial_use {
    serial_mask read, written, resources_read, resources_written, sent;
};

struct weft_query {
    weft_world *world;
    struct serial_term root;
    size_t columns[SERIAL_TYPES]; /**< The slots that it can give, in the order of its terms. */
    size_t column_count;
    serial_mask resources, events;
    serial_mask arrays, inboxes; /**< The two ways in which it reads those events. */
    serial_mask written, others; /**< Of its own rows; and what it reads of other entities. */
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
    size_t holders; /**< It ends with the last. */
    uint64_t tick;
    uint64_t epoch; /**< The world's at the time; 0 if a presentation sent it. */
};

typedef LIST(struct serial_event *) serial_event_list;

/** An event, and how far one reader has got with it. */
struct serial_entry {
    struct serial_event *event;
    bool hidden; /**< At start-up: from presentations yet to be added, since a restore came. */
    enum {
        SERIAL_WAITING,
        SERIAL_HELD,    /**< For the next turn, since its addressee had yet to be spawned. */
        SERIAL_OFFERED, /**< In this stage, and no call has asked for its inbox. */
        SERIAL_HAD
    } state;
};

/** One system's part in one type of event. */
struct serial_reader {
    LIST(struct serial_entry) entries; /**< From the oldest that it still needs on. */
    uint64_t missed; /**< At start-up, before it was added. The first run counts them as lost. */
    bool has_lost;
    uint64_t undone_at;       /**< The world's epoch when the first of `undone` was. */
    serial_event_list had;    /**< In a presentation: the game's events, of ticks that stand. */
    serial_event_list undone; /**< Those of ticks that were undone since its last turn. */
};

struct serial_channel {
    serial_systems readers;
    struct serial_reader start_up; /**< What a reader that is added now begins with. */
    size_t limit;
};

struct serial_batch {
    char *values;
    weft_entity *targets;
    size_t *places; /**< Among the reader's entries. */
    size_t count;
};

/** By lane; NULL where a chunk did not ask. */
typedef LIST(void *) serial_partials;

/** What all the calls of one run of a system share. */
struct serial_turn {
    struct serial_system *system;
    struct serial_batch events[SERIAL_TYPES];
    struct serial_batch inboxes[SERIAL_TYPES]; /**< The same, sorted by addressee. */
    serial_partials partials[SERIAL_TYPES];
};

/** A load or a restore discards what hooks and watchers do to the game. */
enum serial_role { SERIAL_PLAYING, SERIAL_PRESENTING, SERIAL_DISCARDING };

struct weft_world {
    weft_type types[SERIAL_TYPES];
    size_t type_count;
    serial_mask transient, tags;
    serial_values resources;
    serial_mask provided; /**< Those of them that are the program's own objects. */
    serial_mask previews; /**< Those that are lazy, and that the game has yet to ask for. */
    struct serial_entity *buckets[SERIAL_BUCKETS];
    LIST(struct serial_archetype *) archetypes; /**< In the order that a query visits them. */
    weft_entity next_id;
    serial_queue queue; /**< One for all: serial order is (system, chunk, call) already. */
    weft_commands commands;
    LIST(weft_commands *) buffers; /**< Those that stand alone. */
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
    bool has_begun; /**< The game has had a run. */
    bool halted;    /**< The run ends early. */
    enum serial_role role;
    weft_cause cause;
    uint64_t tick;  /**< The game's: the one under way, or else the next. */
    uint64_t epoch; /**< From 1, and one more after each snapshot. No restore takes it back. */
    struct serial_turn *turn; /**< NULL between systems. */
    serial_entities relinked;
    serial_entities dying; /**< In a round of a flush, in the order in which they were doomed. */
    uint64_t flushes;
    weft_status blamed; /**< At a sync point: the first error that is a system's. */
    weft_id_provider provider;
    uint64_t version;
    float dt;                /**< That of the exclusive system that is running, or 0. */
    weft_status first_error; /**< Since the innermost span began. */
    LIST(void *) kept;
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
    bool behind;                       /**< On which side of that it was put. */
    size_t rank;
};

/** The time of a schedule, or of a system that has a step. */
struct serial_timer {
    weft_clock clock;
    float step;
    unsigned max_ticks;
    long long owed; /**< In microseconds, of which the programs' times are whole numbers. */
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
    bool presents;
    bool changes_game;                        /**< As it was when it was added or replaced. */
    bool in_callback, doomed;                 /**< The second: to be disposed when that returns. */
    bool called, waiting, has_called, placed; /**< While the systems are ordered. */
};

struct weft_schedule {
    weft_world *world;
    const char *name; /**< Snapshots know it by this literal. NULL if it has none, or has ended. */
    bool presents, running;
    struct serial_system *first;
    struct serial_layer layers[SERIAL_LAYERS];
    size_t layer_count;
    struct serial_timer timer;
};

struct serial_kept_entity {
    weft_entity id;
    serial_mask types;
    serial_values values; /**< But for the transient ones. */
};

struct serial_kept_link {
    weft_entity child, parent;
};

/** With "" for a name, the schedule's own time. */
struct serial_kept_system {
    const char *schedule;
    weft_system_info info;
    struct serial_timer timer;
    struct serial_reader readers[SERIAL_TYPES];
};

struct weft_snapshot {
    weft_world *world;
    bool is_file, has_begun;
    uint64_t next_id, epoch, version, tick;
    LIST(struct serial_kept_entity) entities; /**< In the order of rows. */
    LIST(struct serial_kept_link) links;      /**< In the order of children. */
    serial_values resources;
    LIST(weft_entity) members[SERIAL_GROUPS];
    LIST(struct serial_kept_system) systems;
    struct serial_reader start_up[SERIAL_TYPES];
};

#endif
