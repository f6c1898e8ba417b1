/* Copies a query's entities, or their values, into one array. */
#include "core/loops/each.h"
#include "core/query/walk.h"
#include "core/storage/cells.h"

#include <weft/iter.h>

/* An array that is being filled. */
typedef struct target {
    /* Copies the chunk's rows to `to`. */
    void (*copy)(const struct target *into, wf_chunk chunk, char *to);
    char *rows;
    size_t row_size;
    size_t capacity;
    size_t offsets[WEFT_MAX_TERMS]; /* In a row, of each binding's value. */
} target;

static size_t gather(weft_query *query, const weft_view *within, const target *into) {
    const wf_actor actor = wf_loop_actor(query);
    wf_call call =
        within ? wf_call_within(within, NULL) : wf_call_alone(query->world, &actor, NULL);
    if (call.actor->direct) wf_query_refresh(query);
    wf_pass_begin(&call, query);
    char *columns[WEFT_MAX_TERMS];
    size_t total = 0;
    wf_walk walk = wf_walk_over(query, 0);
    for (wf_chunk chunk; wf_walk_next(&walk, &chunk);) {
        wf_call_aim_at(&call, chunk, columns);
        if (!wf_passes_filter(&call)) continue;
        const size_t start = total;
        total += chunk.count;
        if (start >= into->capacity || !into->row_size) continue;
        chunk.count = (uint32_t)wf_min(chunk.count, into->capacity - start);
        into->copy(into, chunk, into->rows + start * into->row_size);
    }
    /* A caller whose array was too short will ask again for the same changes. */
    if (total <= into->capacity) wf_pass_finish(&call, query);
    return total;
}

static weft_status check(const char *function, const weft_query *query, const weft_view *within,
                         const target *into) {
    const weft_status status = wf_read_loop_check(function, within, query);
    if (status != WEFT_OK || into->rows || !into->capacity) return status;
    return WF_FAIL_NULL(query->world, function, "array");
}

static void copy_ids(const target *into, wf_chunk chunk, char *to) {
    memcpy(to, wf_id_at(wf_place_of(chunk.match->archetype, chunk.first)),
           chunk.count * into->row_size);
}

size_t weft_query_entities(weft_query *query, weft_view *within, weft_entity *entities,
                           size_t capacity) {
    void *rows = entities;
    const target into = {copy_ids, rows, sizeof *entities, capacity, {0}};
    return check(__func__, query, within, &into) == WEFT_OK ? gather(query, within, &into) : 0;
}

static void copy_values(const target *into, wf_chunk chunk, char *to) {
    const wf_match *match = chunk.match;
    wf_whole room;
    memset(to, 0, chunk.count * into->row_size);
    for (size_t i = 0; i < match->binding_count; i++) {
        const wf_column *column = match->bindings[i].column;
        for (size_t k = 0; column && k < chunk.count; k++) {
            const wf_place place = wf_place_of(match->archetype, chunk.first + k);
            wf_copy(to + k * into->row_size + into->offsets[i], wf_cell_value(place, column, &room),
                    column->type->own.type.size);
        }
    }
}

/* Places the values as C does the members of a struct, and returns that struct's size. */
static size_t lay_out(const weft_query *query, size_t *offsets) {
    size_t size = 0;
    size_t align = 1;
    for (size_t i = 0; i < query->binding_count; i++) {
        const weft_type *type = &query->terms[i].type->own.type;
        const size_t own_align = type->size ? wf_align_of(type) : 1;
        offsets[i] = wf_round_up(size, own_align);
        size = offsets[i] + type->size;
        align = wf_max(align, own_align);
    }
    return wf_round_up(size, align);
}

size_t weft_query_values(weft_query *query, weft_view *within, void *rows, size_t row_size,
                         size_t capacity) {
    target into = {copy_values, rows, row_size, capacity, {0}};
    if (check(__func__, query, within, &into) != WEFT_OK) return 0;
    const size_t needed = lay_out(query, into.offsets);
    if (row_size == needed) return gather(query, within, &into);
    wf_report(query->world, WEFT_ERR_INVALID,
              "%s: a row of this query has %zu bytes, not %zu; use a struct with a member for "
              "each column, in term order",
              __func__, needed, row_size);
    return 0;
}
