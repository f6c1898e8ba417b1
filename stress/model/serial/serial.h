/*
 * The model: a serial ECS written from docs/ and the public headers, to be plain and not
 * fast. An entity owns its values, an archetype is only an order of entities, and nothing but a
 * value is freed before its world. It trusts a program to declare what it touches.
 */
#ifndef STRESS_MODEL_SERIAL_SERIAL_H
#define STRESS_MODEL_SERIAL_SERIAL_H

#include "../backend.h"
#include "state.h"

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
/** A copy for a snapshot or a file, which never fails; for NULL, the default value. */
void *serial_duplicate(const weft_type *type, const void *from);
bool serial_values_differ(const weft_type *type, const void *left, const void *right);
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
/** Has its id find it, and no earlier entity. */
void serial_enter(weft_world *world, struct serial_entity *entity);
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

/* clear.c */
/** In the order of rows. */
serial_entities serial_all_entities(const weft_world *world);
void serial_tell_hooks_of_end(weft_world *world);

/* deaths.c */
/** Calls `on_remove` for the world's `dying`, and empties that list. */
void serial_tell_of_deaths(weft_world *world);

/* hierarchy.c */
/** Reports nothing. NULL unsets. Programs see the change from serial_publish_links on. */
weft_status serial_link(weft_world *world, struct serial_entity *child,
                        struct serial_entity *parent);
void serial_publish_links(weft_world *world);

/* events.c */
void serial_release_event(weft_world *world, struct serial_event *event);
void serial_copy_entries(struct serial_reader *to, const struct serial_reader *from);
void serial_drop_entries(weft_world *world, struct serial_reader *reader);
void serial_start_reading(weft_world *world, struct serial_system *system, serial_mask types);
void serial_stop_reading(weft_world *world, struct serial_system *system, serial_mask types);
/** Those events that it has no inbox for any more. */
void serial_release_held(weft_world *world, struct serial_system *system);
void serial_end_start_up(weft_world *world);
/** After a stage: drops what readers have had, and what they lag too far behind for. */
void serial_settle_events(weft_world *world);
void serial_clear_events(weft_world *world);

/* delivery.c */
void serial_deliver_events(weft_world *world, struct serial_turn *turn);
void serial_free_batch(struct serial_batch batch);

/* replay.c */
/** Notes that the reader has had the event. True if that is from an undone tick already. */
bool serial_is_repeat(weft_world *world, struct serial_reader *reader, struct serial_event *event);
/** Those that the game sent after `epoch`. */
void serial_undo_events(weft_world *world, struct serial_system *system, size_t slot,
                        uint64_t epoch);
/** A restore brings start-up events back for the game alone. */
void serial_hide_start_up(weft_world *world, size_t slot, uint64_t epoch);
void serial_forget_undone(weft_world *world, struct serial_reader *reader);
void serial_forget_history(weft_world *world, struct serial_reader *reader);

/* roles.c */
/** Returns the former one. */
enum serial_role serial_switch_role(weft_world *world, enum serial_role role);
/* Each of these fails if a presentation is running, and that would change the game. */
weft_status serial_check_change(weft_world *world);
weft_status serial_check_write(weft_world *world, serial_mask types, serial_mask resources);
weft_status serial_check_terms(const weft_query *query);
weft_status serial_check_system(const weft_query *query, const weft_system_desc *desc);
/** Writing `own_guard` does not count. */
bool serial_changes_game(const struct serial_system *system, serial_mask own_guard);

/* capture.c */
bool serial_has_commands(const weft_world *world);

/* frame.c */
/** Goes on from the time of `former`, with its own step. */
void serial_resume(struct serial_timer *timer, struct serial_timer former);
/** The time of a system that has had no step of its own. */
struct serial_timer serial_shared_time(const weft_schedule *schedule);

/* turn.c */
void serial_begin_turn(weft_world *world, struct serial_system *system);
void serial_end_turn(weft_world *world);

/* parallel.c */
bool serial_is_parallel(const weft_query *own, const weft_system_desc *desc);

/* groups.c */
void serial_leave_groups(weft_world *world, struct serial_entity *entity);

/* trackers.c */
void serial_run_watchers(weft_world *world);

/* schedule.c */
void serial_clear_systems(weft_world *world);
void serial_inject(const weft_world *world, const struct serial_system *system);
/** Calls any system's `init`; or an exclusive system, whose turn ends before its `dispose`. */
void serial_call_alone(weft_world *world, struct serial_system *system, weft_view_fn *callback,
                       weft_view view);

/* layers.c */
void serial_add_built_in_layers(weft_schedule *schedule);
const struct serial_layer *serial_find_layer(const weft_schedule *schedule, const char *name);

/* resources.c */
void serial_put_resource(weft_world *world, size_t slot, void *value);
void serial_drop_previews(weft_world *world);
void serial_clear_resources(weft_world *world);
void serial_make_lazy_resources(const weft_query *query);

/* rows.c */
void serial_move_now(weft_world *world, struct serial_entity *entity);
void serial_move_together(weft_world *world, serial_entities entities);
size_t serial_block_rows(const struct serial_archetype *archetype);
/** The query's rows in the archetypes before `end`; for NULL, in all. */
size_t serial_rows_before(const weft_query *query, const struct serial_archetype *end);
serial_chunks serial_cut(const weft_query *query, size_t grain);

/* terms.c */
weft_query serial_compile(weft_world *world, const weft_term *terms, size_t count);
bool serial_term_holds(const struct serial_term *term, serial_mask types);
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

/* waves.c */
struct serial_work serial_work_in_waves(const weft_query *query, size_t grain);

/* pairs.c */
/** A lane for each tile. */
struct serial_work serial_work_on_pairs(const weft_query *query, weft_pairing pairing,
                                        size_t grain);

/* order.c */
bool serial_must_precede(const struct serial_system *first, const struct serial_system *second);
/** Fills `order`, which starts empty. False if the systems cannot be ordered. */
bool serial_order(const weft_schedule *schedule, serial_systems *order);

#endif
