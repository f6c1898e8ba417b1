/* The errors for a function that the world's phase or role does not allow. */
#include "core/state/world.h"

#include <stdio.h>

void wf_report_refusal(const weft_world *world, const char *function) {
    if (!world) {
        wf_report(NULL, WEFT_ERR_INVALID,
                  "%s: the world is NULL; pass a valid one. A system has view->world only if it is "
                  ".exclusive; any other goes through its view, and defers changes",
                  function);
        return;
    }
    const char *reason = "a structural change is not allowed during iteration; defer it through "
                         "view->commands";
    if (wf_phase_of(world) == WF_HOOKED)
        reason = "a hook or watcher may only read the world and queue commands; defer the change";
    if (wf_phase_of(world) == WF_REPORTING) reason = "this callback may only read the world";
    if (wf_phase_of(world) == WF_SEALED)
        reason = "a type's callback may only read resources, queue commands and destroy what its "
                 "value owns; defer the change through weft_world_commands";
    if (wf_phase_of(world) == WF_SHARED)
        reason = "direct access to the world is not allowed while systems run; go through the "
                 "view and defer changes, or make the system .exclusive";
    wf_report(world, WEFT_ERR_BUSY, "%s: %s", function, reason);
}

weft_status wf_refuse_presentation(const weft_world *world, const char *function,
                                   const char *written) {
    if (written)
        return WF_FAIL(
            world, WEFT_ERR_ACCESS,
            "%s: a presentation may not write \"%s\", which is part of the game; make the "
            "type .transient, provide the resource first, or write it in a game's schedule",
            function, written);
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s: a presentation may not change the game; do this in a game's schedule, or "
                   "between runs",
                   function);
}

weft_status wf_check_game_change_slow(const weft_world *world, const char *function,
                                      const char *written) {
    if (world->role == WF_PRESENTING) return wf_refuse_presentation(world, function, written);
    if (world->poll_result == WF_POLL_RESTORE)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: a tracker has just told the system of a restore or a load, so it may "
                       "not change the game; use a watcher, or poll the tracker yourself before "
                       "each snapshot or save and after each restore or load",
                       function);
    /* A loop's batch may be on any thread, and must not write. Its loop has set this already. */
    if (wf_phase_of(world) != WF_SHARED) ((weft_world *)world)->changed_after_poll = true;
    return WEFT_OK;
}

void wf_note_command_source(wf_command_sources *sources, const char *name) {
    size_t slot = 0;
    while (slot < WF_COMMAND_SOURCES - 1 && sources->names[slot] && sources->names[slot] != name)
        slot++;
    sources->names[slot] = name;
}
