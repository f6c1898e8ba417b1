/* A schedule's layers: the five built-in ones, and those that the user adds between them. */
#ifndef WF_SYSTEM_LAYERS_H
#define WF_SYSTEM_LAYERS_H

#include "core/base/memory.h"

#include <weft/schedule.h>

typedef struct wf_layer {
    const char *name;
    struct wf_layer *next;
    const struct wf_layer *anchor; /* The layer that it was put next to; NULL if it is built in. */
    unsigned rank;                 /* Its index in the list. */
} wf_layer;

enum { WF_BUILT_IN_LAYERS = 5 };

/* The list points into this struct, so it must not be moved. */
typedef struct wf_layers {
    wf_layer *first;
    unsigned count;
    wf_layer built_in[WF_BUILT_IN_LAYERS];
} wf_layers;

void wf_layers_init(wf_layers *layers);
/* `name` may be NULL, for the default. `subject` begins the message if there is no such layer. */
weft_status wf_layers_find(const wf_layers *layers, const weft_world *world, const char *subject,
                           const char *name, const wf_layer **found);

/* Implements weft_layer_add. `owner` names the schedule in messages. */
weft_status wf_layers_add(wf_layers *layers, const weft_world *world, const char *function,
                          const char *owner, const weft_layer_desc *desc);

void wf_layers_release(wf_layers *layers, const weft_allocator *allocator);

#endif
