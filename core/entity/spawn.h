/* Instant spawns, for calls that build on them. */
#ifndef WF_SPAWN_H
#define WF_SPAWN_H

#include "core/world.h"

#include <weft/bulk.h>

/* Where a lot of a bulk spawn goes. */
typedef struct wf_site {
    wf_archetype *archetype; /* NULL for a lot of no rows. */
    uint32_t first;
    wf_retired retired; /* Any lot's values may come from there. */
} wf_site;

/* As the public functions, but in the name of `call`, and on failure the values stay the caller's.
 * They must not point into the world. */
weft_status wf_spawn(weft_world *world, const char *call, const weft_value *values, size_t count,
                     weft_entity *entity);
weft_status wf_spawn_many(weft_world *world, const char *call, const weft_lot *lots,
                          size_t lot_count, weft_entity *ids);

/* Checks pointers and counts, but not yet the types, and adds up the rows. */
weft_status wf_check_lots(const weft_world *world, const char *call, const weft_lot *lots,
                          size_t lot_count, size_t *rows);
/* Destroys the values of lots that will not be stored. They may be unsound, and `world` NULL. */
void wf_lots_discard(weft_world *world, const weft_lot *lots, size_t lot_count);

#endif
