/* What the player sees: a schedule that reads the world and changes nothing in it. */
#ifndef RENDER_H
#define RENDER_H

#include "canvas.h"
#include "rules.h"

/* The `args` of its run. */
typedef struct Scene {
    float alpha;   /* The interpolation factor between the last two ticks. */
    float history; /* How full the ring of snapshots is, from 0 to 1. */
    bool rewinding;
    const weft_profile *profile; /* NULL hides the overlay. */
} Scene;

/* NULL on failure. Its systems have `canvas` as their context. */
weft_schedule *render_create(weft_world *world, weft_pool *pool, Canvas *canvas);

weft_view_fn draw_status;  /* status.c */
weft_view_fn draw_overlay; /* overlay.c */

#endif
