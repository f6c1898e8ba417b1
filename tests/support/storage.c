#include "tests/support/storage.h"

#include <string.h>

enum { TAG_BITS = 10, PATTERN_PERIOD = 251 };

static unsigned char pattern_byte(uint64_t seed, size_t place) {
    return (unsigned char)((seed >> (place % 2 * 8)) + place);
}

/* The pattern repeats, so that large values cost little more than a copy. */
void fill_pattern(void *memory, size_t size, uint64_t seed) {
    unsigned char *bytes = memory;
    for (size_t i = 0; i < size && i < PATTERN_PERIOD; i++)
        bytes[i] = pattern_byte(seed, i);
    for (size_t done = PATTERN_PERIOD; done < size; done *= 2)
        memcpy(bytes + done, bytes, size - done < done ? size - done : done);
}

bool has_pattern(const void *memory, size_t size, uint64_t seed) {
    const unsigned char *bytes = memory;
    if (!bytes) return false;
    for (size_t i = 0; i < size && i < PATTERN_PERIOD; i++)
        if (bytes[i] != pattern_byte(seed, i)) return false;
    return size <= PATTERN_PERIOD ||
           memcmp(bytes, bytes + PATTERN_PERIOD, size - PATTERN_PERIOD) == 0;
}

/* Moves the row out and back. That invalidates pointers, and leaves the other rows as they were. */
static void invalidate_pointers(weft_entity entity) {
    ASSERT_OK(weft_set(world, entity, &(weft_type){.name = "passing"}, NULL));
    ASSERT_OK(weft_remove(world, entity, &(weft_type){.name = "passing"}));
}

weft_entity spawn_in_archetype(uint32_t archetype, const weft_type *payload) {
    static const char *const names[TAG_BITS] = {"h0", "h1", "h2", "h3", "h4",
                                                "h5", "h6", "h7", "h8", "h9"};
    weft_type tags[TAG_BITS];
    weft_value values[TAG_BITS + 2] = {WEFT_DEFAULT(Health), {payload, NULL}};
    size_t count = 2;
    for (size_t bit = 0; bit < TAG_BITS; bit++) {
        tags[bit] = (weft_type){.name = names[bit]};
        if ((archetype >> bit) & 1) values[count++] = (weft_value){&tags[bit], NULL};
    }
    const weft_entity entity = weft_spawn(world, values, count);
    ASSERT_EQ(entity != WEFT_NO_ENTITY, true);
    fill_pattern(weft_get_mut(world, entity, payload), payload->size, entity);
    invalidate_pointers(entity);
    return entity;
}

void spawn_archetypes(uint32_t count, const weft_type *payload) {
    for (uint32_t i = 0; i < count * SMALL_ARCHETYPE_ROWS; i++)
        spawn_in_archetype(i % count, payload);
}

static void check_payloads(weft_view *view) {
    const weft_type *payload = view->context;
    const char *value = weft_column(view, payload);
    for (size_t i = 0; i < view->count; i++, value += payload->size) {
        const weft_entity entity = view->entities[i];
        ASSERT_EQ(has_pattern(value, payload->size, entity), true);
        ASSERT_EQ(weft_get(world, entity, payload) == value, true);
        ASSERT_EQ(weft_lookup(view, entity, payload) == value, true);
    }
}

void assert_payloads_intact(const weft_type *payload) {
    ASSERT_OK(EACH(check_payloads, (void *)payload, {.type = payload, .access = WEFT_ACCESS_READ},
                   {.type = payload, .access = WEFT_ACCESS_READ_OTHERS}));
    ASSERT_OK(weft_world_validate(world));
}

typedef struct address_search {
    weft_entity entity;
    uintptr_t address;
} address_search;

static void look_for(weft_view *view) {
    address_search *sought = view->context;
    for (size_t i = 0; i < view->count; i++)
        if (view->entities[i] == sought->entity)
            sought->address = (uintptr_t)&WEFT_COLUMN(view, Health)[i];
}

/* Uses a loop, since a pointer from weft_get would postpone packing. */
uintptr_t address_of(weft_entity entity) {
    address_search sought = {entity, 0};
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

void add_heal_system(void) {
    SYSTEM(.name = "heal", .each = heal, .terms = {WEFT_WRITE(Health)});
}
