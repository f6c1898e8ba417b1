/* Telling hooks of one entity's change. A type whose `incoming` is WF_NEW_VALUE is being replaced.
 */
#ifndef WF_HOOKS_H
#define WF_HOOKS_H

#include "core/world.h"

typedef enum wf_moment { WF_LEAVING, WF_ENTERING } wf_moment;

/* Whether any hook is called for the world's present `cause`. */
bool wf_hooks_are_told(const weft_world *world);
/* `here` has the entity's row. `there` is where it goes or came from: NULL for nowhere. */
bool wf_hooks_mind(const weft_world *world, wf_moment moment, const wf_archetype *here,
                   const wf_archetype *there);
void wf_hooks_tell_all(weft_world *world, wf_moment moment, const wf_archetype *here, uint32_t row,
                       const wf_archetype *there);

static inline void wf_hooks_tell(weft_world *world, wf_moment moment, const wf_archetype *here,
                                 uint32_t row, const wf_archetype *there) {
    if (WF_UNLIKELY(world->hooks)) wf_hooks_tell_all(world, moment, here, row, there);
}

#endif
