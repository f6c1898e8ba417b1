/* Which systems pass `.require_parallel`: docs/parallel.md, and "In a frame" in docs/pairs.md. */
#include "serial.h"

bool serial_is_parallel(const weft_query *own, const weft_system_desc *desc) {
    const weft_world *world = own->world;
    if (desc->serial || desc->main_thread || desc->run) return false;
    if (desc->defers && world->provider.create && !world->provider.concurrent) return false;
    serial_mask written = 0;
    serial_mask read_elsewhere = 0;
    const weft_query *const sides[] = {own, desc->pairs.with};
    for (size_t i = 0; i < 2 && sides[i]; i++) {
        if (sides[i]->writes_beyond_rows) return false;
        written |= sides[i]->written;
        read_elsewhere |= sides[i]->others;
    }
    for (size_t i = 0; i < WEFT_MAX_QUERIES; i++) {
        const weft_query *query = desc->queries[i];
        if (!query) continue;
        if (query->writes_beyond_rows || query->written) return false;
        read_elsewhere |= query->others;
        for (size_t k = 0; k < query->column_count; k++)
            read_elsewhere |= 1U << query->columns[k];
    }
    return !(written & read_elsewhere);
}
