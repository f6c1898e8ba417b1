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

enum { SERIAL_TYPES = 32, SERIAL_BUCKETS = 16381 };

/** A bit for each slot of the world's `types`. */
typedef uint32_t serial_mask;

struct serial_entity {
    weft_entity id;
    struct serial_entity *next_in_bucket;
    void *values[SERIAL_TYPES];         /**< NULL where it lacks the type. */
    struct serial_archetype *archetype; /**< NULL while it has no row. */
    size_t row;
    bool alive;
    bool listed; /**< During a flush. */
};

typedef LIST(struct serial_entity *) serial_entities;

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
    weft_system_info *system;
    weft_entity lane_next; /**< The id of this lane's next spawn. */
    uint64_t lane_count;   /**< 0: not a lane, so a spawn takes the world's next id. */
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
};

struct weft_world {
    weft_type types[SERIAL_TYPES];
    size_t type_count;
    void *resources[SERIAL_TYPES];
    struct serial_entity *buckets[SERIAL_BUCKETS];
    LIST(struct serial_archetype *) archetypes; /**< In the order that a query visits them. */
    weft_entity next_id;
    serial_queue queue; /**< One for all: serial order is (system, chunk, call) already. */
    weft_commands commands;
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

struct serial_system {
    weft_system_info info;
    weft_system_desc desc;
    weft_query query;
    size_t layer;
    struct serial_system *next;               /**< In order of registration. */
    bool called, waiting, has_called, placed; /**< While the systems are ordered. */
};

typedef LIST(struct serial_system *) serial_systems;

struct weft_schedule {
    weft_world *world;
    struct serial_system *first;
};

#define SERIAL_DECLARE(name) __typeof__(weft_##name) serial_##name;
BACKEND_CALLS(SERIAL_DECLARE)
const void *serial_cell(const weft_view *view, const weft_type *type, size_t row);
void *serial_cell_mut(weft_view *view, const weft_type *type, size_t row);

/* world.c */
/** Zeroed memory that lasts as long as the world. */
void *serial_keep(weft_world *world, size_t size);
const char *serial_keep_text(weft_world *world, const char *text);
weft_status serial_fail(weft_world *world, weft_status status);
/** For an unknown type, a slot in which nothing has a value. */
size_t serial_slot(const weft_world *world, const weft_type *type);
size_t serial_register(weft_world *world, const weft_type *type);
void *serial_value(const weft_type *type, const void *data);
/** Destroys what `place` holds, if anything, and puts `value` there. */
void serial_replace(const weft_world *world, size_t slot, void **place, void *value);
void serial_strip(const weft_world *world, void *values[SERIAL_TYPES]);

/* entity.c */
/** Makes an entity that is not yet alive. */
struct serial_entity *serial_conceive(weft_world *world, weft_entity id, const weft_value *values,
                                      size_t count);
struct serial_entity *serial_find(const weft_world *world, weft_entity id);
struct serial_entity *serial_find_alive(const weft_world *world, weft_entity id);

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
/** Makes all the calls with the commands of `base`, and frees the work. */
void serial_work_through(struct serial_work work, weft_view_fn *callback, weft_view base);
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
