/*
 * The model: a serial ECS written from docs/rules.md and the public headers, to be plain and not
 * fast. An entity owns its values, an archetype is only an order of entities, and nothing but a
 * value is freed before its world. It trusts a program to declare what it touches.
 *
 * The public headers leave their handles incomplete, and the model completes them in its own way.
 */
#ifndef STRESS_MODEL_SERIAL_SERIAL_H
#define STRESS_MODEL_SERIAL_SERIAL_H

#include "../backend.h"
#include "../heap.h"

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

struct serial_entity {
    weft_entity id;
    struct serial_entity *next_in_bucket;
    serial_values values;
    struct serial_archetype *archetype; /**< NULL while it has no row. */
    size_t row;
    bool alive;
    size_t edit;                       /**< During a flush: 1 more than its index, or 0. */
    size_t places[SERIAL_GROUPS];      /**< In each group: likewise. */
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
};

typedef LIST(struct serial_edit) serial_edits;

struct serial_archetype {
    serial_mask mask;
    const char *names[SERIAL_TYPES + 1]; /**< Sorted, and ended by NULL. */
    size_t row_bytes;
    serial_entities rows;
    size_t leaving, searched; /**< During a flush. */
};

struct serial_command {
    enum serial_verb { SERIAL_SPAWN, SERIAL_DESPAWN, SERIAL_SET, SERIAL_ADD, SERIAL_REMOVE } verb;
    weft_entity entity;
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

struct weft_query {
    weft_world *world;
    struct serial_term root;
    size_t columns[SERIAL_TYPES]; /**< The slots that it can give, in the order of its terms. */
    size_t column_count;
    serial_mask resources;
};

struct weft_hook {
    weft_hook_desc desc; /**< A hook that was destroyed has no callbacks. */
    weft_query query;
};

struct weft_group {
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
};

struct weft_world {
    weft_type types[SERIAL_TYPES];
    size_t type_count;
    serial_values resources;
    serial_mask provided; /**< Those of them that are the program's own objects. */
    struct serial_entity *buckets[SERIAL_BUCKETS];
    LIST(struct serial_archetype *) archetypes; /**< In the order that a query visits them. */
    weft_entity next_id;
    serial_queue queue; /**< One for all: serial order is (system, chunk, call) already. */
    weft_commands commands;
    LIST(weft_commands *) buffers; /**< Those that stand alone. */
    LIST(weft_builder *) builders;
    LIST(weft_hook *) hooks;
    LIST(weft_schedule *) schedules;
    weft_group groups[SERIAL_GROUPS];
    weft_tracker trackers[SERIAL_TRACKERS];
    LIST(weft_tracker *) watchers; /**< In the order in which they were made. */
    weft_id_provider provider;
    uint64_t version;
    float dt;                /**< That of the exclusive system that is running, or 0. */
    weft_status first_error; /**< Since the latest run began. */
    LIST(void *) kept;
};

struct serial_chunk {
    const weft_query *query;
    struct serial_entity *const *rows;
    size_t count;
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
    double owed;
};

struct serial_system {
    weft_system_info info;
    weft_system_desc desc;
    weft_query query;
    const struct serial_layer *layer;
    struct serial_timer timer;
    struct serial_system *next;               /**< In order of registration. */
    bool in_callback, doomed;                 /**< The second: to be disposed when that returns. */
    bool called, waiting, has_called, placed; /**< While the systems are ordered. */
};

typedef LIST(struct serial_system *) serial_systems;

struct weft_schedule {
    weft_world *world;
    struct serial_system *first;
    struct serial_layer layers[SERIAL_LAYERS];
    size_t layer_count;
    struct serial_timer timer;
};

#define SERIAL_DECLARE(name) __typeof__(weft_##name) serial_##name;
BACKEND_CALLS(SERIAL_DECLARE)
const void *serial_cell(const weft_view *view, const weft_type *type, const weft_field *field,
                        size_t row);
void *serial_cell_mut(weft_view *view, const weft_type *type, const weft_field *field, size_t row);

/* world.c */
/** Zeroed memory that lasts as long as the world. */
void *serial_keep(weft_world *world, size_t size);
const char *serial_keep_text(weft_world *world, const char *text);
weft_status serial_fail(weft_world *world, weft_status status);
/** Around a call that returns its first error. Give the second what the first returned. */
weft_status serial_begin_span(weft_world *world);
weft_status serial_end_span(weft_world *world, weft_status earlier);
/** For an unknown type, a slot in which nothing has a value. */
size_t serial_slot(const weft_world *world, const weft_type *type);
size_t serial_register(weft_world *world, const weft_type *type);

/* values.c */
void *serial_value(const weft_type *type, const void *data);
/** Destroys what `place` holds, if anything, and puts `value` there. */
void serial_replace(const weft_world *world, size_t slot, void **place, void *value);
void serial_strip(const weft_world *world, serial_values values);
serial_mask serial_mask_of(const serial_values values);
/** Consumes the values. If a type repeats, it destroys them all and returns false. */
bool serial_pack(weft_world *world, const weft_value *values, size_t count, serial_values packed);
/** NULL if the type's `copy` fails. */
void *serial_copy_value(const weft_type *type, const void *from);
/** On failure, `to` holds the copies made so far. */
weft_status serial_copy(const weft_world *world, const serial_values from, serial_values to);

/* spawn.c */
/** The entities of one call, before they have ids. */
struct serial_litter {
    serial_entities entities;
    weft_status status;
    bool borrowed; /**< A failure leaves the values to the caller. */
};

struct serial_entity *serial_conceive(weft_world *world, struct serial_litter *litter);
struct serial_litter serial_copies_of(weft_world *world, const serial_values values, size_t count);
/** Spawns them, at once if `commands` is NULL; or else destroys their values. `ids` may be NULL. */
weft_status serial_deliver(weft_world *world, weft_commands *commands, struct serial_litter litter,
                           weft_entity *ids);

/* commands.c */
void serial_queue_spawn(weft_commands *commands, weft_entity id);

/* entity.c */
struct serial_entity *serial_find(const weft_world *world, weft_entity id);
struct serial_entity *serial_find_alive(const weft_world *world, weft_entity id);

/* edits.c */
/** Makes the edits, between their hooks. Rows move as in a flush, or else one by one. */
void serial_make(weft_world *world, struct serial_edit *edits, size_t count, bool as_flush);
/** Ends an entity that has no row any more. */
void serial_bury(weft_world *world, struct serial_entity *entity);

/* hooks.c */
void serial_hooks_before(weft_world *world, const struct serial_edit *edit);
void serial_hooks_after(weft_world *world, const struct serial_edit *edit);

/* groups.c */
void serial_leave_groups(weft_world *world, struct serial_entity *entity);

/* trackers.c */
void serial_run_watchers(weft_world *world);

/* schedule.c */
void serial_clear_systems(weft_world *world);
void serial_inject(const weft_world *world, const struct serial_system *system);
/** Calls an exclusive system, or any system's `init` or `dispose`. */
void serial_call_alone(weft_world *world, struct serial_system *system, weft_view_fn *callback,
                       weft_view view);

/* layers.c */
void serial_add_built_in_layers(weft_schedule *schedule);
const struct serial_layer *serial_find_layer(const weft_schedule *schedule, const char *name);

/* resources.c */
void serial_clear_resources(weft_world *world);
void serial_make_lazy_resources(const weft_query *query);

/* rows.c */
void serial_move_now(weft_world *world, struct serial_entity *entity);
void serial_move_together(weft_world *world, serial_entities entities);
size_t serial_block_rows(const struct serial_archetype *archetype);
serial_chunks serial_cut(const weft_query *query, size_t grain);

/* terms.c */
weft_query serial_compile(weft_world *world, const weft_term *terms, size_t count);
bool serial_matches(const struct serial_term *term, serial_mask types);
/** The columns that a term gives for rows that it matches. */
serial_mask serial_columns(const struct serial_term *term, serial_mask types);

/* aspects.c */
/** Turns the terms that are overruled into ones that match everything. */
void serial_settle(struct serial_term *group);

/* view.c */
/** A view with what it stands for. `view` is first, so that a callback's pointer leads here. */
struct serial_view {
    weft_view view;
    struct serial_chunk chunk;
    serial_mask columns;
};

/** `base`, completed by the rows of `chunk`. */
struct serial_view serial_view_open(weft_view base, struct serial_chunk chunk);
void serial_view_close(struct serial_view *view);
/** What a loop outside any callback starts from. */
weft_view serial_plain_view(weft_world *world);
void serial_call(weft_view_fn *callback, weft_view base, struct serial_call call);

/* work.c */
/** A call, and a lane, for each chunk. */
struct serial_work serial_work_on(const weft_query *query, size_t grain);
/** Makes all the calls with the commands of `base`, frees the work, and returns its first error. */
weft_status serial_work_through(struct serial_work work, weft_view_fn *callback, weft_view base);
/** The same with a buffer for each lane, starting with `first`. */
void serial_work_in_lanes(struct serial_work work, weft_view_fn *callback, weft_view base,
                          weft_commands first);

/* pairs.c */
/** A lane for each tile. */
struct serial_work serial_work_on_pairs(const weft_query *query, weft_pairing pairing,
                                        size_t grain);

/* order.c */
bool serial_must_precede(const struct serial_system *first, const struct serial_system *second);
/** Fills `order`, which starts empty. False if the systems cannot be ordered. */
bool serial_order(const weft_schedule *schedule, serial_systems *order);

#endif
