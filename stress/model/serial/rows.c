/* The model's order of archetypes and rows, and its cuts: "Rows, blocks and chunks". */
#include "serial.h"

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
    struct serial_archetype *made = serial_keep(world, sizeof *made);
    made->mask = mask;
    made->row_bytes = sizeof(weft_entity);
    size_t name_count = 0;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        if (!(mask >> slot & 1U)) continue;
        made->names[name_count++] = world->types[slot].name;
        made->row_bytes += world->types[slot].size;
    }
    qsort(made->names, name_count, sizeof made->names[0], by_text);

    size_t place = world->archetypes.count;
    LIST_PUSH(world->archetypes, made);
    struct serial_archetype **sorted = world->archetypes.items;
    for (; place > 0 && goes_first(made->names, sorted[place - 1]->names); place--)
        sorted[place] = sorted[place - 1];
    sorted[place] = made;
    return made;
}

/** Where its values say that an entity belongs; NULL if it is not alive. */
static struct serial_archetype *home_of(weft_world *world, const struct serial_entity *entity) {
    if (!entity->alive) return NULL;
    const serial_mask mask = serial_mask_of(entity->values);
    for (size_t i = 0; i < world->archetypes.count; i++)
        if (world->archetypes.items[i]->mask == mask) return world->archetypes.items[i];
    return make_archetype(world, mask);
}

struct gap {
    struct serial_archetype *archetype; /**< NULL if the entity left no row. */
    size_t row;
};

static struct gap append_at_home(weft_world *world, struct serial_entity *entity) {
    struct serial_archetype *home = home_of(world, entity);
    if (home == entity->archetype) return (struct gap){0};
    const struct gap gap = {entity->archetype, entity->row};
    entity->archetype = home;
    if (home) {
        entity->row = home->rows.count;
        LIST_PUSH(home->rows, entity);
    }
    return gap;
}

static void fill(struct gap gap, struct serial_entity *entity) {
    gap.archetype->rows.items[gap.row] = entity;
    entity->row = gap.row;
}

void serial_move_now(weft_world *world, struct serial_entity *entity) {
    const struct gap gap = append_at_home(world, entity);
    if (!gap.archetype) return;
    const size_t last = --gap.archetype->rows.count;
    if (gap.row != last) fill(gap, gap.archetype->rows.items[last]);
}

static void fill_from_beyond(struct gap gap) {
    struct serial_archetype *archetype = gap.archetype;
    const size_t new_length = archetype->rows.count - archetype->leaving;
    if (gap.row >= new_length) return;
    struct serial_entity *stays = NULL;
    while (!stays)
        stays = archetype->rows.items[new_length + archetype->searched++];
    fill(gap, stays);
}

void serial_move_together(weft_world *world, serial_entities entities) {
    LIST(struct gap) gaps = {0};
    for (size_t i = 0; i < entities.count; i++) {
        const struct gap gap = append_at_home(world, entities.items[i]);
        if (!gap.archetype) continue;
        gap.archetype->rows.items[gap.row] = NULL;
        gap.archetype->leaving++;
        LIST_PUSH(gaps, gap);
    }
    for (size_t i = 0; i < gaps.count; i++)
        fill_from_beyond(gaps.items[i]);
    for (size_t i = 0; i < world->archetypes.count; i++) {
        struct serial_archetype *archetype = world->archetypes.items[i];
        archetype->rows.count -= archetype->leaving;
        archetype->leaving = archetype->searched = 0;
    }
    free(gaps.items);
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
        if (archetype->rows.count > 0 && serial_term_holds(&query->root, archetype->mask))
            rows += archetype->rows.count;
    }
    return rows;
}

serial_chunks serial_cut(const weft_query *query, size_t grain) {
    serial_chunks chunks = {0};
    size_t rows = 0;
    for (size_t i = 0; i < query->world->archetypes.count; i++) {
        const struct serial_archetype *archetype = query->world->archetypes.items[i];
        if (!serial_term_holds(&query->root, archetype->mask)) continue;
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
