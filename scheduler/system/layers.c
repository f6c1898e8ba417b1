#include "scheduler/system/layers.h"

#include "core/state/world.h"

#include <string.h>

void wf_layers_init(wf_layers *layers) {
    static const char *const names[WF_BUILT_IN_LAYERS] = {"pre_begin", "begin", "basic", "end",
                                                          "post_end"};
    layers->first = NULL;
    layers->count = WF_BUILT_IN_LAYERS;
    for (unsigned i = WF_BUILT_IN_LAYERS; i-- > 0;) {
        layers->built_in[i] = (wf_layer){.name = names[i], .next = layers->first, .rank = i};
        layers->first = &layers->built_in[i];
    }
}

static const wf_layer *layer_named(const wf_layers *layers, const char *name) {
    const wf_layer *layer = layers->first;
    while (layer && strcmp(layer->name, name) != 0)
        layer = layer->next;
    return layer;
}

weft_status wf_layers_find(const wf_layers *layers, const weft_world *world, const char *subject,
                           const char *name, const wf_layer **found) {
    *found = layer_named(layers, name ? name : "basic");
    if (*found) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: there is no layer \"%.*s\"; use pre_begin, begin, basic, end or post_end, "
                   "or call weft_layer_add first",
                   subject, WEFT_MAX_NAME, name);
}

static size_t record_size(const char *name) {
    return sizeof(wf_layer) + strlen(name) + 1;
}

static bool is_anchored_to(const wf_layer *layer, const wf_layer *anchor) {
    while (layer && layer != anchor)
        layer = layer->anchor;
    return layer;
}

/* Inserts the layer after those that were already put on the same side of its anchor, and after the
 * layers that are anchored to those. */
static void insert(wf_layers *layers, wf_layer *added, bool after) {
    wf_layer **link = &layers->first;
    while (*link && *link != added->anchor)
        link = &(*link)->next;
    while (after && *link && is_anchored_to(*link, added->anchor))
        link = &(*link)->next;
    added->next = *link;
    *link = added;
    layers->count = 0;
    for (wf_layer *layer = layers->first; layer; layer = layer->next)
        layer->rank = layers->count++;
}

static weft_status check_new_layer(const wf_layers *layers, const weft_world *world,
                                   const char *function, const char *owner,
                                   const weft_layer_desc *desc) {
    const weft_status status = wf_check_name(world, function, "layer", desc->name);
    if (status != WEFT_OK) return status;
    if (layer_named(layers, desc->name))
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the %s already has a layer \"%s\"; choose another name", function,
                       owner, desc->name);
    if (!desc->after == !desc->before)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the layer \"%s\" needs one place; set either .after or .before",
                       function, desc->name);
    if (layers->count == WEFT_MAX_LAYERS)
        return WF_FAIL(world, WEFT_ERR_LIMIT,
                       "%s: the layer \"%s\" would pass the limit of %d in the %s; use .order "
                       "within a layer",
                       function, desc->name, WEFT_MAX_LAYERS, owner);
    return WEFT_OK;
}

weft_status wf_layers_add(wf_layers *layers, const weft_world *world, const char *function,
                          const char *owner, const weft_layer_desc *desc) {
    const wf_layer *anchor = NULL;
    weft_status status = check_new_layer(layers, world, function, owner, desc);
    if (status == WEFT_OK)
        status = wf_layers_find(layers, world, function, desc->after ? desc->after : desc->before,
                                &anchor);
    if (status != WEFT_OK) return status;
    wf_layer *layer = wf_alloc_zeroed(&world->allocator, record_size(desc->name));
    if (!layer) return WF_FAIL_MEMORY(world, function);
    char *text = (char *)(layer + 1);
    layer->name = wf_copy_text(&text, desc->name);
    layer->anchor = anchor;
    insert(layers, layer, desc->after);
    return WEFT_OK;
}

void wf_layers_release(wf_layers *layers, const weft_allocator *allocator) {
    while (layers->first) {
        wf_layer *layer = layers->first;
        layers->first = layer->next;
        if (layer->anchor) wf_free(allocator, layer, record_size(layer->name));
    }
}
