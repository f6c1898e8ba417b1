#include "tests/support/storage.h"

#include <string.h>

enum { HERD_BITS = 10, STAMP_PERIOD = 251 };

static unsigned char stamp_byte(uint64_t seed, size_t place) {
    return (unsigned char)((seed >> (place % 2 * 8)) + place);
}

/* The pattern repeats, so that large values cost little more than a copy. */
void stamp(void *memory, size_t size, uint64_t seed) {
    unsigned char *bytes = memory;
    for (size_t i = 0; i < size && i < STAMP_PERIOD; i++)
        bytes[i] = stamp_byte(seed, i);
    for (size_t done = STAMP_PERIOD; done < size; done *= 2)
        memcpy(bytes + done, bytes, size - done < done ? size - done : done);
}

bool is_stamped(const void *memory, size_t size, uint64_t seed) {
    const unsigned char *bytes = memory;
    if (!bytes) return false;
    for (size_t i = 0; i < size && i < STAMP_PERIOD; i++)
        if (bytes[i] != stamp_byte(seed, i)) return false;
    return size <= STAMP_PERIOD || memcmp(bytes, bytes + STAMP_PERIOD, size - STAMP_PERIOD) == 0;
}

/* A row comes and goes, which leaves the others as they were. */
static void end_pointers(weft_entity entity) {
    ASSERT_OK(weft_set(world, entity, &(weft_type){.name = "passing"}, NULL));
    ASSERT_OK(weft_remove(world, entity, &(weft_type){.name = "passing"}));
}

weft_entity join_herd(uint32_t herd, const weft_type *load) {
    static const char *const names[HERD_BITS] = {"h0", "h1", "h2", "h3", "h4",
                                                 "h5", "h6", "h7", "h8", "h9"};
    weft_type tags[HERD_BITS];
    weft_value values[HERD_BITS + 2] = {WEFT_DEFAULT(Health), {load, NULL}};
    size_t count = 2;
    for (size_t bit = 0; bit < HERD_BITS; bit++) {
        tags[bit] = (weft_type){.name = names[bit]};
        if ((herd >> bit) & 1) values[count++] = (weft_value){&tags[bit], NULL};
    }
    const weft_entity entity = weft_spawn(world, values, count);
    ASSERT_EQ(entity != WEFT_NO_ENTITY, true);
    stamp(weft_get_mut(world, entity, load), load->size, entity);
    end_pointers(entity);
    return entity;
}

void spawn_herds(uint32_t count, const weft_type *load) {
    for (uint32_t i = 0; i < count * HERD_ROWS; i++)
        join_herd(i % count, load);
}

static void check_loads(weft_view *view) {
    const weft_type *load = view->context;
    const char *value = weft_column(view, load);
    for (size_t i = 0; i < view->count; i++, value += load->size) {
        const weft_entity entity = view->entities[i];
        ASSERT_EQ(is_stamped(value, load->size, entity), true);
        ASSERT_EQ(weft_get(world, entity, load) == value, true);
        ASSERT_EQ(weft_lookup(view, entity, load) == value, true);
    }
}

void assert_loads_intact(const weft_type *load) {
    ASSERT_OK(EACH(check_loads, (void *)load, {.type = load, .access = WEFT_ACCESS_READ},
                   {.type = load, .access = WEFT_ACCESS_READ_OTHERS}));
    ASSERT_OK(weft_world_validate(world));
}

typedef struct sighting {
    weft_entity entity;
    uintptr_t address;
} sighting;

static void look_for(weft_view *view) {
    sighting *sought = view->context;
    for (size_t i = 0; i < view->count; i++)
        if (view->entities[i] == sought->entity)
            sought->address = (uintptr_t)&WEFT_COLUMN(view, Health)[i];
}

/* Through a loop, since a pointer from weft_get would hold the packing back. */
uintptr_t address_of(weft_entity entity) {
    sighting sought = {entity, 0};
    ASSERT_OK(EACH(look_for, &sought, WEFT_READ(Health)));
    return sought.address;
}

void pack_by(weft_schedule *packer) {
    const uintptr_t loose = address_of(1);
    ASSERT_OK(weft_schedule_run(packer, 1, NULL));
    cr_assert_neq(address_of(1), loose, "the run did not pack the archetypes");
}

static void heal(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points++;
}

void add_healer(void) {
    SYSTEM(.name = "heal", .each = heal, .terms = {WEFT_WRITE(Health)});
}
