/* The calls that a system or a loop makes in the model, and the lanes of "Ids". */
#include "serial.h"

#include <stdlib.h>

struct serial_work serial_work_on(const weft_query *query, size_t grain) {
    const serial_chunks chunks = serial_cut(query, grain);
    struct serial_work work = {0};
    for (; work.lanes < chunks.count; work.lanes++)
        LIST_PUSH(work.calls, ((struct serial_call){chunks.items[work.lanes], {0}, work.lanes}));
    free(chunks.items);
    return work;
}

weft_status serial_work_through(struct serial_work work, weft_view_fn *callback, weft_view base) {
    const weft_status earlier = serial_begin_span(base.commands->world);
    for (size_t i = 0; i < work.calls.count; i++)
        serial_call(callback, base, work.calls.items[i]);
    free(work.calls.items);
    return serial_end_span(base.commands->world, earlier);
}

void serial_work_in_lanes(struct serial_work work, weft_view_fn *callback, weft_view base,
                          weft_commands first) {
    size_t call = 0;
    for (size_t lane = 0; lane < work.lanes; lane++) {
        weft_commands commands = first;
        commands.queue = &first.world->queue;
        commands.lane = lane;
        commands.lane_next += lane;
        base.commands = &commands;
        for (; call < work.calls.count && work.calls.items[call].lane == lane; call++) {
            commands.queued_in_call = 0;
            serial_call(callback, base, work.calls.items[call]);
        }
    }
    free(work.calls.items);
}
