/* What all the calls that queue commands share. */
#ifndef WF_DEFER_H
#define WF_DEFER_H

#include "core/entity/ids.h"

/* For any buffer but a lane's. */
weft_status wf_check_buffer_with_care(const weft_commands *commands, const char *call,
                                      const weft_type *type);

/* Whether the buffer takes commands now. `type` is for the message, and may be NULL. */
WF_ALWAYS_INLINE weft_status wf_check_buffer(const weft_commands *commands, const char *call,
                                             const weft_type *type) {
    if (WF_LIKELY(commands && commands->permit == WF_LANE)) return WEFT_OK;
    if (commands && commands->permit == WF_OWN_BUFFER)
        return wf_enter_game(commands->world, WF_SEALED, call);
    return wf_check_buffer_with_care(commands, call, type);
}

/* Where the id of a buffer's next spawn is counted. With a provider, that is the one suggested. */
static inline weft_entity *wf_id_counter(weft_commands *commands) {
    return commands->permit == WF_LANE ? &commands->next_id : &commands->world->entities.next_id;
}

/* The id for a spawn whose turn in the count is `counted`. */
WF_ALWAYS_INLINE weft_status wf_choose_id(weft_world *world, const char *call, weft_entity counted,
                                          weft_entity *id) {
    const weft_status status = wf_check_entity_id(world, call, counted);
    *id = counted;
    if (WF_LIKELY(!wf_has_provider(world)) || status != WEFT_OK) return status;
    /* Apart, so that the caller's own can stay in a register. */
    weft_entity provided = counted;
    const weft_status answer = wf_provide_id(world, call, &provided);
    *id = provided;
    return answer;
}

/* As weft_defer_spawn, but if it fails the values are still the caller's. */
weft_status wf_defer_spawn(weft_commands *commands, const char *call, const weft_value *values,
                           size_t count, weft_entity *entity);

#endif
