/* The model's order of archetypes and rows, and its blocks and chunks (docs/rules.md). */
#include "stress/model/serial/serial.h"

#include <stdlib.h>
#include <string.h>

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool goes_first(const char *const *left, const char *const *right) {
    for (; *left && *right; left++, right++)
        if (strcmp(*left, *right) != 0) return strcmp(*left, *right) < 0;
    return *right != NULL;
}

static struct serial_archetype *make_archetype(weft_world *world, serial_mask mask) {
    struct serial_archetype *made = serial_alloc(world, sizeof *made);
    made->mask = mask;
    made->row_bytes = sizeof(weft_entity);
    size_t name_count = 0;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        if (!(mask >> slot & 1U)) continue;
        made->names[name_count++] = world->types[slot].name;
        made->row_bytes += world->types[slot].size;
    }
    qsort(made->names, name_count, sizeof made->names[0], by_text);

    size_t index = world->archetypes.count;
    LIST_PUSH(world->archetypes, made);
    struct serial_archetype **sorted = world->archetypes.items;
    for (; index > 0 && goes_first(made->names, sorted[index - 1]->names); index--)
        sorted[index] = sorted[index - 1];
    sorted[index] = made;
    return made;
}

/** Returns the archetype that matches the entity's values, or NULL if it is not alive. */
static struct serial_archetype *archetype_for(weft_world *world,
                                              const struct serial_entity *entity) {
    if (!entity->alive) return NULL;
    const serial_mask mask = serial_mask_of(entity->values);
    for (size_t i = 0; i < world->archetypes.count; i++)
        if (world->archetypes.items[i]->mask == mask) return world->archetypes.items[i];
    return make_archetype(world, mask);
}

struct hole {
    struct serial_archetype *archetype; /**< NULL if the entity left no row. */
    size_t row;
};

static struct hole append_row(weft_world *world, struct serial_entity *entity) {
    struct serial_archetype *target = archetype_for(world, entity);
    if (target == entity->archetype) return (struct hole){0};
    const struct hole hole = {entity->archetype, entity->row};
    entity->archetype = target;
    if (target) {
        entity->row = target->rows.count;
        LIST_PUSH(target->rows, entity);
    }
    return hole;
}

static void fill_hole(struct hole hole, struct serial_entity *entity) {
    hole.archetype->rows.items[hole.row] = entity;
    entity->row = hole.row;
}

void serial_move_now(weft_world *world, struct serial_entity *entity) {
    const struct hole hole = append_row(world, entity);
    if (!hole.archetype) return;
    const size_t last = --hole.archetype->rows.count;
    if (hole.row != last) fill_hole(hole, hole.archetype->rows.items[last]);
}

static void fill_from_tail(struct hole hole) {
    struct serial_archetype *archetype = hole.archetype;
    const size_t new_length = archetype->rows.count - archetype->leaving;
    if (hole.row >= new_length) return;
    struct serial_entity *source = NULL;
    while (!source)
        source = archetype->rows.items[new_length + archetype->searched++];
    fill_hole(hole, source);
}

void serial_move_together(weft_world *world, serial_entities entities) {
    LIST(struct hole) holes = {0};
    for (size_t i = 0; i < entities.count; i++) {
        const struct hole hole = append_row(world, entities.items[i]);
        if (!hole.archetype) continue;
        hole.archetype->rows.items[hole.row] = NULL;
        hole.archetype->leaving++;
        LIST_PUSH(holes, hole);
    }
    for (size_t i = 0; i < holes.count; i++)
        fill_from_tail(holes.items[i]);
    for (size_t i = 0; i < world->archetypes.count; i++) {
        struct serial_archetype *archetype = world->archetypes.items[i];
        archetype->rows.count -= archetype->leaving;
        archetype->leaving = archetype->searched = 0;
    }
    free(holes.items);
}

size_t serial_block_rows(const struct serial_archetype *archetype) {
    size_t rows = 128;
    while (rows < 1024 && 2 * rows <= archetype->rows.count / 16)
        rows *= 2;
    while (rows > 1 && rows * archetype->row_bytes > (size_t)256 * 1024)
        rows /= 2;
    return rows;
}

size_t serial_rows_before(const weft_query *query, const struct serial_archetype *end) {
    size_t rows = 0;
    for (size_t i = 0; i < query->world->archetypes.count; i++) {
        const struct serial_archetype *archetype = query->world->archetypes.items[i];
        if (archetype == end) break;
        if (archetype->rows.count > 0 && serial_term_matches(&query->root, archetype->mask))
            rows += archetype->rows.count;
    }
    return rows;
}

serial_chunks serial_chunks_of(const weft_query *query, size_t grain) {
    serial_chunks chunks = {0};
    size_t rows = 0;
    for (size_t i = 0; i < query->world->archetypes.count; i++) {
        const struct serial_archetype *archetype = query->world->archetypes.items[i];
        if (!serial_term_matches(&query->root, archetype->mask)) continue;
        const size_t block = serial_block_rows(archetype);
        for (size_t row = 0; row < archetype->rows.count; row++, rows++) {
            const size_t in_block = row % block;
            if (in_block == 0 || (grain != 0 && in_block % grain == 0))
                LIST_PUSH(chunks,
                          ((struct serial_chunk){query, &archetype->rows.items[row], 0, rows, 0}));
            chunks.items[chunks.count - 1].count++;
        }
    }
    for (size_t i = 0; i < chunks.count; i++)
        chunks.items[i].total = rows;
    return chunks;
}
