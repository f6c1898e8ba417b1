/*
 * A draft makes several commands all or nothing. It writes with its buffer's pen, but to a chain of
 * its own, which joins the buffer only when nothing more can fail. So what a callback queues in the
 * meantime is safe from the draft's failure. Its spawns get their ids last.
 */
#ifndef WF_DRAFT_H
#define WF_DRAFT_H

#include "core/commands/commands.h"

typedef struct wf_draft {
    weft_commands *target;
    weft_commands commands;
    const char *call;
} wf_draft;

/* `target` has been checked. */
wf_draft wf_draft_begin(weft_commands *target, const char *call);
weft_status wf_draft_record(wf_draft *draft, wf_verb verb, weft_entity entity,
                            const weft_value *values, size_t count);
/* Gives every command, which must be a spawn, an id; or else none. `ids` may be NULL. */
weft_status wf_draft_assign_ids(wf_draft *draft, weft_entity *ids);
/* Queues the commands if `status` is WEFT_OK. Otherwise it forgets them, and destroys no value.
 * Returns `status`. */
weft_status wf_draft_end(wf_draft *draft, weft_status status);

#endif
