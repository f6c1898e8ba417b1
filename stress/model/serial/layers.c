/* The model's layers: a tree, in which each hangs on the one that it was put next to. */
#include "serial.h"

#include <string.h>

const struct serial_layer *serial_find_layer(const weft_schedule *schedule, const char *name) {
    const struct serial_layer *layer = schedule->layers;
    while (strcmp(layer->name, name) != 0)
        layer++;
    return layer;
}

/* NOLINTNEXTLINE(misc-no-recursion): it walks a tree. */
static void rank_side(weft_schedule *schedule, const struct serial_layer *anchor, bool behind,
                      size_t *next) {
    for (size_t i = 0; i < schedule->layer_count; i++) {
        struct serial_layer *layer = &schedule->layers[i];
        if (layer->anchor != anchor || layer->behind != behind) continue;
        rank_side(schedule, layer, false, next);
        layer->rank = (*next)++;
        rank_side(schedule, layer, true, next);
    }
}

static void add(weft_schedule *schedule, struct serial_layer layer) {
    schedule->layers[schedule->layer_count++] = layer;
    rank_side(schedule, NULL, false, &(size_t){0});
}

void serial_add_built_in_layers(weft_schedule *schedule) {
    static const char *const names[] = {"pre_begin", "begin", "basic", "end", "post_end", NULL};
    for (const char *const *name = names; *name; name++)
        add(schedule, (struct serial_layer){.name = *name});
}

weft_status serial_layer_add(weft_schedule *schedule, const weft_layer_desc *desc) {
    add(schedule, (struct serial_layer){.name = serial_keep_text(schedule->world, desc->name),
                                        .anchor = serial_find_layer(
                                            schedule, desc->after ? desc->after : desc->before),
                                        .behind = desc->after != NULL});
    return WEFT_OK;
}
