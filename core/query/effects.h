/*
 * What a callback can change, according to its terms. That decides whether a presentation may run
 * it, and what its change filter sees after a restore.
 *
 * A restore rolls the game back, but not transient and provided values. A filter whose callback
 * changes the game must therefore skip what it skipped before, and one whose callback derives such
 * values must see all that was restored. No filter can do both.
 */
#ifndef WF_QUERY_EFFECTS_H
#define WF_QUERY_EFFECTS_H

#include "core/types/types.h"

typedef struct wf_effects {
    bool on_game;
    bool on_provided;
    const wf_type *transient; /* A transient type that it writes, or NULL. */
} wf_effects;

/* Whether snapshots hold the value that writing a component or the resource of `type` changes. */
bool wf_is_game_state(const weft_world *world, const wf_type *type, bool resource);
__attribute__((cold)) weft_status wf_check_game_write_slow(const weft_world *world,
                                                           const char *function,
                                                           const wf_type *type, bool resource);
/* Refuses to give a presentation write access to such a value, or to one that the game reads. */
static inline weft_status wf_check_game_write(const weft_world *world, const char *function,
                                              const wf_type *type, bool resource) {
    return WF_UNLIKELY(wf_observes_game_changes(world))
               ? wf_check_game_write_slow(world, function, type, resource)
               : WEFT_OK;
}

/* The same for all that `terms` write. */
weft_status wf_check_game_writes(const weft_world *world, const char *function, wf_terms terms);

/* Adds `change` to the `game_readers` of each type that the terms read. */
void wf_count_game_reader(wf_terms terms, int change);

wf_effects wf_effects_of_loop(const weft_query *query);
/* For a system that is not exclusive. */
wf_effects wf_effects_of_system(const weft_world *world, const wf_system_context *system);
/* Whether such a system can change the game, apart from what a tracker's guard stands for. */
bool wf_changes_game_besides(const weft_world *world, const wf_system_context *system,
                             const wf_type *guard);

/* Whether the filter of `query` passes the rows that a restore or a load has replaced. */
bool wf_sees_restores(const wf_system_context *system, const weft_query *query);
/* The same for a loop that uses the world directly. */
bool wf_loop_sees_restores(const weft_query *query);

/* Refuses a filter that cannot be right after a restore. `system` is a name, or NULL. */
weft_status wf_check_filter_effects(const weft_world *world, const char *function,
                                    const char *system, const weft_query *query,
                                    wf_effects effects);

#endif
