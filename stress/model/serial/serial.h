/*
 * The model: a serial reference ECS, written from docs/ and the public headers to be simple rather
 * than fast. An entity owns its values, and an archetype is only an ordered list of entities. Only
 * values are freed before their world. It assumes that programs declare what they access.
 */
#ifndef STRESS_MODEL_SERIAL_SERIAL_H
#define STRESS_MODEL_SERIAL_SERIAL_H

#include "stress/model/backend.h"
#include "stress/model/serial/state.h"

#define SERIAL_DECLARE(name) __typeof__(weft_##name) serial_##name;
BACKEND_CALLS(SERIAL_DECLARE)
BACKEND_JSON_CALLS(SERIAL_DECLARE)
const void *serial_cell(const weft_view *view, const weft_type *type, const weft_field *field,
                        size_t row);
void *serial_cell_mut(weft_view *view, const weft_type *type, const weft_field *field, size_t row);
weft_status serial_save(memory_file *file, weft_world *world);
weft_status serial_load(const memory_file *file, weft_world *world);

/* world.c */
/** Zeroed memory that lasts as long as the world. */
void *serial_alloc(weft_world *world, size_t size);
const char *serial_strdup(weft_world *world, const char *text);
weft_status serial_fail(weft_world *world, weft_status status);
/** Bracket a call that returns its first error. Pass the second what the first returned. */
weft_status serial_begin_error_scope(weft_world *world);
weft_status serial_end_error_scope(weft_world *world, weft_status earlier);
/** Returns the type's index. An unknown type gets an index at which nothing has a value. */
size_t serial_slot(const weft_world *world, const weft_type *type);
size_t serial_register(weft_world *world, const weft_type *type);
void *serial_value(const weft_type *type, const void *data);
/** Destroys the value at `place`, if any, and stores `value` there. */
void serial_replace(const weft_world *world, size_t slot, void **place, void *value);
void serial_destroy_values(const weft_world *world, serial_values values);
serial_mask serial_mask_of(const serial_values values);
/** Consumes the values. If a type repeats, it destroys them all and returns false. */
bool serial_pack(weft_world *world, const weft_value *values, size_t count, serial_values packed);
/** Returns NULL if the type's `copy` fails. */
void *serial_copy_value(const weft_type *type, const void *from);
/** Copies a value for a snapshot or a file, and never fails. NULL gives the default value. */
void *serial_duplicate(const weft_type *type, const void *from);
bool serial_values_differ(const weft_type *type, const void *left, const void *right);
/** On failure, `to` holds the copies made so far. */
weft_status serial_copy(const weft_world *world, const serial_values from, serial_values to);
/** Returns all entities, in row order. */
serial_entities serial_all_entities(const weft_world *world);
void serial_notify_hooks_of_end(weft_world *world);
void serial_put_resource(weft_world *world, size_t slot, void *value);
void serial_drop_placeholders(weft_world *world);
void serial_make_lazy_resources(const weft_query *query);

/* entities.c */
/** The entities that one call spawns, before they have ids. */
struct serial_spawn_list {
    serial_entities entities;
    weft_status status;
    bool borrowed; /**< If set, the caller still owns the values after a failure. */
};

/** Makes the entity's id resolve to it, in place of any earlier entity with that id. */
void serial_index_entity(weft_world *world, struct serial_entity *entity);
struct serial_entity *serial_find(const weft_world *world, weft_entity id);
struct serial_entity *serial_find_alive(const weft_world *world, weft_entity id);
/**
 * Applies the edits, and calls hooks before and after. Rows move as in a flush if `as_flush` is
 * set, or else one by one.
 */
void serial_apply_edits(weft_world *world, struct serial_edit *edits, size_t count, bool as_flush);
/** Destroys an entity. The caller removes its row. */
void serial_destroy_entity(weft_world *world, struct serial_entity *entity);

/* commands.c */
void serial_queue_spawn(weft_commands *commands, weft_entity id);
/** Calls `on_remove` for the world's `pending_destroys`, and empties that list. */
void serial_notify_destroys(weft_world *world);

/* observers.c */
void serial_hooks_before(weft_world *world, const struct serial_edit *edit);
void serial_hooks_after(weft_world *world, const struct serial_edit *edit);
void serial_run_watchers(weft_world *world);

/* hierarchy.c */
/**
 * Sets a parent, or clears it for NULL, and records no error. Programs see the change only after
 * serial_publish_links.
 */
weft_status serial_link(weft_world *world, struct serial_entity *child,
                        struct serial_entity *parent);
void serial_publish_links(weft_world *world);

/* events.c */
void serial_release_event(weft_world *world, struct serial_event *event);
void serial_copy_entries(struct serial_reader *to, const struct serial_reader *from);
void serial_drop_entries(weft_world *world, struct serial_reader *reader);
void serial_start_reading(weft_world *world, struct serial_system *system, serial_mask types);
void serial_stop_reading(weft_world *world, struct serial_system *system, serial_mask types);
/** Releases the held events of types for which the system no longer has an inbox. */
void serial_release_held(weft_world *world, struct serial_system *system);
void serial_end_start_up(weft_world *world);
/** After a stage: drops the events that readers have consumed, or that exceed the limit. */
void serial_retire_events(weft_world *world);
void serial_clear_events(weft_world *world);
void serial_deliver_events(weft_world *world, struct serial_turn *turn);
void serial_free_event_array(struct serial_event_array array);
/** Undoes the events that the game sent after `epoch`. */
void serial_undo_events(weft_world *world, struct serial_system *system, size_t slot,
                        uint64_t epoch);
/** Hides restored start-up events from presentations: only the game gets them again. */
void serial_hide_start_up(weft_world *world, size_t slot, uint64_t epoch);
void serial_forget_history(weft_world *world, struct serial_reader *reader);

/* presentation.c */
/** Returns the previous mode. */
enum serial_mode serial_switch_mode(weft_world *world, enum serial_mode mode);
/* Each of these fails if a presentation is running and the action would change the game. */
weft_status serial_check_change(weft_world *world);
weft_status serial_check_write(weft_world *world, serial_mask types, serial_mask resources);
weft_status serial_check_terms(const weft_query *query);
weft_status serial_check_system(const weft_query *query, const weft_system_desc *desc);
/** Writing `own_guard` does not count. */
bool serial_changes_game(const struct serial_system *system, serial_mask own_guard);

/* frame.c */
/** Continues from the time of `former`, and keeps the timer's own step. */
void serial_resume(struct serial_timer *timer, struct serial_timer former);
/** Returns the time of a system that has had no fixed step of its own. */
struct serial_timer serial_shared_time(const weft_schedule *schedule);
void serial_end_turn(weft_world *world);

/* schedule.c */
void serial_clear_systems(weft_world *world);
void serial_inject(const weft_world *world, const struct serial_system *system);
/** Calls a system's `init`, or an exclusive system, whose turn ends before any `dispose`. */
void serial_call_exclusive(weft_world *world, struct serial_system *system, weft_view_fn *callback,
                           weft_view view);
bool serial_must_precede(const struct serial_system *first, const struct serial_system *second);
/** Fills `order`, which starts empty. False if the systems cannot be ordered. */
bool serial_order(const weft_schedule *schedule, serial_systems *order);

/* groups.c */
void serial_leave_groups(weft_world *world, struct serial_entity *entity);

/* storage.c */
void serial_move_now(weft_world *world, struct serial_entity *entity);
void serial_move_together(weft_world *world, serial_entities entities);
size_t serial_block_rows(const struct serial_archetype *archetype);
/** Counts the query's rows in the archetypes before `end`, or in all if `end` is NULL. */
size_t serial_rows_before(const weft_query *query, const struct serial_archetype *end);
serial_chunks serial_chunks_of(const weft_query *query, size_t grain);

/* queries.c */
weft_query serial_compile(weft_world *world, const weft_term *terms, size_t count);
bool serial_term_matches(const struct serial_term *term, serial_mask types);
/** The columns that a term gives for rows that it matches. */
serial_mask serial_columns(const struct serial_term *term, serial_mask types);
/** Replaces the terms that aspects overrule with ones that match everything. */
void serial_resolve_aspects(struct serial_term *group);

/* iteration.c */
/** A view and its chunk. `view` is first, so that a callback's pointer can be cast to this. */
struct serial_view {
    weft_view view;
    struct serial_chunk chunk;
    serial_mask columns;
};

/** Returns the base view of a loop that runs outside any callback. */
weft_view serial_plain_view(weft_world *world);
void serial_call(weft_view_fn *callback, weft_view base, struct serial_call call);
/** Returns one call, and one lane, per chunk. */
struct serial_work serial_work_on(const weft_query *query, size_t grain);
/** Makes all the calls with the commands of `base`, frees the work, and returns its first error. */
weft_status serial_run_work(struct serial_work work, weft_view_fn *callback, weft_view base);
/** Makes all the calls with a buffer per lane, starting from `first`, and frees the work. */
void serial_run_work_in_lanes(struct serial_work work, weft_view_fn *callback, weft_view base,
                              weft_commands first);
struct serial_work serial_work_in_waves(const weft_query *query, size_t grain);
/** Returns the calls on pairs, with one lane per tile. */
struct serial_work serial_work_on_pairs(const weft_query *query, weft_pairing pairing,
                                        size_t grain);

#endif
