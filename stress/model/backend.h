/*
 * A backend is what a random program calls: Weft, or the serial model. Both have the signatures of
 * the public API.
 *
 * To cover a new part of the API:
 * - list its functions here, and implement each in serial/ as `serial_NAME`, from the manual;
 * - give it a FEATURE_ in config.h, and a group in operations/ that OP_GROUPS lists;
 * - if systems use it, declare that in systems.c, and use it there or in visit.c.
 * Code that spawns must respect `overpopulated` and program_is_active, or spend `callback_budget`.
 */
#ifndef STRESS_MODEL_BACKEND_H
#define STRESS_MODEL_BACKEND_H

#include "stress/memory_file.h"

#include <weft/json.h>
#include <weft/weft.h>

/* clang-format off */
#define BACKEND_CALLS(X)                                                                  \
    X(world_create) X(world_destroy) X(resource_set) X(resource_get)                      \
    X(spawn) X(clone) X(despawn) X(set) X(add) X(remove)                                  \
    X(get) X(get_mut) X(has) X(alive) X(entity_count)                                     \
    X(world_commands) X(flush)                                                            \
    X(defer_spawn) X(defer_despawn) X(defer_set) X(defer_add) X(defer_remove)             \
    X(query_create) X(query_destroy) X(query_count) X(query_each)                         \
    X(lookup) X(lookup_mut) X(resource) X(resource_mut) X(view_alive) X(view_each)        \
    X(iter_begin) X(iter_next) X(iter_seek) X(iter_end) X(query_entities) X(query_values)    \
    X(query_each_on) X(query_each_batch) X(query_each_pair)                   \
    X(matches) X(view_matches) X(query_archetypes) X(entity_types) X(archetype_count) \
    X(require) X(get_copy) X(get_field) X(get_field_mut) X(lookup_field) X(lookup_field_mut)  \
    X(spawn_many) X(despawn_many) X(set_many) X(remove_many)                              \
    X(defer_spawn_many) X(defer_despawn_many) X(defer_set_many) X(defer_remove_many)      \
    X(commands_create) X(commands_destroy) X(commands_flush) X(commands_clear)            \
    X(commands_count)                                                                     \
    X(builder_create) X(builder_destroy) X(builder_set) X(builder_remove)                 \
    X(builder_clear) X(builder_get) X(builder_get_mut) X(builder_has) X(builder_spawn)    \
    X(builder_defer_spawn) X(builder_spawn_copies) X(builder_defer_spawn_copies)          \
    X(hook_create) X(hook_destroy) X(unchanged) X(world_clear) X(world_clear_count)           \
    X(group_create) X(group_destroy) X(group_add) X(group_remove) X(group_clear)          \
    X(group_fill) X(group_combine) X(group_compare) X(group_has) X(group_count)           \
    X(group_find) X(group_iter_begin) X(group_iter_next) X(group_iter_end)                \
    X(group_entities) X(tracker_create) X(tracker_destroy) X(tracker_poll)                \
    X(schedule_create) X(schedule_destroy) X(schedule_run)                                \
    X(system_add) X(system_remove) X(system_enable) X(system_find)                        \
    X(system_run) X(layer_add) X(schedule_clock) X(resource_take) X(resource_provide)     \
    X(view_send) X(send) X(events) X(event_targets) X(inbox) X(inbox_next)                \
    X(event_set_limit) X(partial) X(parallel_for) X(scratch)                                  \
    X(set_parent) X(defer_set_parent) X(parent) X(first_child) X(next_sibling)            \
    X(view_parent) X(view_first_child) X(view_next_sibling)                               \
    X(parent_value) X(parent_value_field)                                                 \
    X(system_replace) X(hook_replace) X(tracker_replace) X(hook_cause)                    \
    X(world_accessor) X(view_accessor) X(accessor_get) X(accessor_get_many)               \
    X(snapshot_create) X(snapshot_update) X(snapshot_restore) X(snapshot_destroy)

/* In a build without jansson, these are NULL in backend_weft. */
#define BACKEND_JSON_CALLS(X) X(json_get) X(json_set)
/* clang-format on */

#define BACKEND_MEMBER(name) __typeof__(weft_##name) *(name);

struct backend {
    BACKEND_CALLS(BACKEND_MEMBER)
    BACKEND_JSON_CALLS(BACKEND_MEMBER)
    /**
     * Returns one row of weft_column, or of weft_column_field if `field` is given, or NULL. Access
     * by row lets the model do without columns.
     */
    const void *(*cell)(const weft_view *view, const weft_type *type, const weft_field *field,
                        size_t row);
    void *(*cell_mut)(weft_view *view, const weft_type *type, const weft_field *field, size_t row);
    /** A file that the model saves is valid only as long as its world. */
    weft_status (*save)(memory_file *file, weft_world *world);
    weft_status (*load)(const memory_file *file, weft_world *world);
};

extern const struct backend backend_weft;
extern const struct backend backend_serial;

#endif
