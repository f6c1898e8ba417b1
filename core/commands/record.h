/* Writes a command into its thread's page. The usual case is here, so that it can be inlined. */
#ifndef WF_RECORD_H
#define WF_RECORD_H

#include "core/world.h"

/* The lane's last batch, if the pen has written nothing since, or NULL. */
WF_ALWAYS_INLINE wf_batch *wf_open_batch(const weft_commands *commands) {
    wf_batch *batch = commands->lane.chain.last;
    return batch == commands->pen->latest ? batch : NULL;
}

WF_ALWAYS_INLINE size_t wf_pen_room(const wf_pen *pen) {
    return (size_t)(pen->limit - (char *)pen->latest->end);
}

/* A descriptor with no cached key is rare enough to be looked up with care. */
WF_ALWAYS_INLINE wf_key wf_key_for(const weft_type *type, bool with_care) {
    return with_care ? wf_key_of(type) : wf_cached_key(type);
}

WF_ALWAYS_INLINE wf_shape **wf_shape_place(wf_pen *pen, const weft_value *values, size_t count,
                                           bool with_care) {
    const wf_key key = count ? wf_key_for(values[count - 1].type, with_care) : 0;
    return &pen->shapes[(key + count + (count && values[0].data)) % WF_SHAPES_KEPT];
}

WF_ALWAYS_INLINE bool wf_shape_fits(const wf_shape *shape, const weft_value *values, size_t count,
                                    bool with_care) {
    if (!shape || shape->count != count) return false;
    for (size_t i = 0; i < count; i++)
        if (shape->parts[i].key != wf_key_for(values[i].type, with_care) ||
            shape->parts[i].given != (values[i].data != NULL))
            return false;
    return true;
}

/* The most that a command of this shape takes of a page. */
WF_ALWAYS_INLINE size_t wf_command_size(const wf_shape *shape) {
    return sizeof(wf_command) + (shape ? shape->data_size + shape->data_align - 1 : 0);
}

/* Into the pen's latest batch, which has room. `shape` is NULL for a despawn. */
WF_ALWAYS_INLINE void wf_write_command(wf_pen *pen, wf_verb verb, weft_entity entity,
                                       const wf_shape *shape, const weft_value *values,
                                       size_t count) {
    wf_batch *batch = pen->latest;
    wf_command *command = batch->end++;
    *command = (wf_command){entity, verb, 0};
    batch->spawns += verb == WF_SPAWN;
    batch->despawns += verb == WF_DESPAWN;
    if (!shape) return;
    char *data = pen->limit - shape->data_size;
    data -= (uintptr_t)data & (shape->data_align - 1);
    pen->limit = data;
    command->shape_and_verb += (uint32_t)((const char *)shape - (char *)command);
    command->data = (uint32_t)(data - (char *)command);
    for (size_t i = 0; i < count; i++)
        if (values[i].data)
            wf_copy(data + shape->parts[i].offset, values[i].data, values[i].type->size);
}

weft_status wf_record_with_care(weft_commands *commands, const char *call, wf_verb verb,
                                weft_entity entity, const weft_value *values, size_t count);

weft_status wf_record_link(weft_commands *commands, const char *call, weft_entity child,
                           weft_entity parent);

/* A shape that is kept has been checked, so a command that fits one needs no checking. */
WF_ALWAYS_INLINE weft_status wf_record_command(weft_commands *commands, const char *call,
                                               wf_verb verb, weft_entity entity,
                                               const weft_value *values, size_t count) {
    wf_pen *pen = commands->pen;
    if (WF_LIKELY(wf_open_batch(commands))) {
        const wf_shape *shape =
            verb == WF_DESPAWN ? NULL : *wf_shape_place(pen, values, count, false);
        if (WF_LIKELY((verb == WF_DESPAWN || wf_shape_fits(shape, values, count, false)) &&
                      wf_pen_room(pen) >= wf_command_size(shape))) {
            wf_write_command(pen, verb, entity, shape, values, count);
            return WEFT_OK;
        }
    }
    return wf_record_with_care(commands, call, verb, entity, values, count);
}

#endif
