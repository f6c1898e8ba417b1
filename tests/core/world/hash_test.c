#include "tests/support/fixture.h"

#include <string.h>

typedef struct Padded {
    uint8_t flag;
    uint64_t amounts[2];
} Padded;
WEFT_COMPONENT(Padded, .fields = WEFT_FIELDS(WEFT_FIELD(Padded, flag, WEFT_KIND_U8),
                                             WEFT_FIELD(Padded, amounts, WEFT_KIND_U64)));

static uint64_t hash_pointee(const void *value, void *context) {
    return (uint64_t) * *(const int *const *)value + (uint64_t) * (const int *)context;
}

/* The hash of a fresh world with the value as one entity's component and as a resource. */
static uint64_t hash_with(const weft_type *type, const void *data) {
    fixture_reopen((fixture_desc){0});
    weft_spawn(world, &(weft_value){type, data}, 1);
    ASSERT_OK(weft_resource_set(world, type, data));
    return weft_world_hash(world);
}

static uint64_t hash_padded(int junk, uint8_t flag, uint64_t last) {
    Padded value;
    memset(&value, junk, sizeof value);
    memcpy(&value.flag, &flag, sizeof flag);
    memcpy(value.amounts, (uint64_t[]){0, last}, sizeof value.amounts);
    return hash_with(WEFT_TYPE(Padded), &value);
}

static void assert_changed(uint64_t *hash) {
    const uint64_t now = weft_world_hash(world);
    cr_assert(now != *hash && now != 0);
    *hash = now;
}

WORLD_TEST(hash, follows_every_kind_of_change) {
    uint64_t hash = 0;
    assert_changed(&hash);
    const weft_entity entity = weft_spawn(world, NULL, 0);
    assert_changed(&hash);
    ASSERT_OK(WEFT_ADD(world, entity, Frozen));
    assert_changed(&hash);
    ASSERT_OK(WEFT_ADD(world, entity, Health));
    assert_changed(&hash);
    ASSERT_OK(WEFT_SET(world, entity, Health, 1));
    assert_changed(&hash);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    assert_changed(&hash);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    assert_changed(&hash);
}

WORLD_TEST(hash, covers_the_next_id) {
    uint64_t hash = weft_world_hash(world);
    ASSERT_OK(weft_despawn(world, spawn_health(1)));
    assert_changed(&hash);
}

WORLD_TEST(hash, covers_the_order_of_rows) {
    WEFT_SPAWN(world, WEFT_DEFAULT(Frozen));
    WEFT_SPAWN(world, WEFT_DEFAULT(Frozen));
    uint64_t hash = weft_world_hash(world);
    ASSERT_OK(WEFT_REMOVE(world, 1, Frozen));
    ASSERT_OK(WEFT_ADD(world, 1, Frozen));
    assert_changed(&hash);
}

WORLD_TEST(hash, covers_the_names_of_types) {
    cr_assert_neq(hash_with(WEFT_TYPE(Frozen), NULL), hash_with(WEFT_TYPE(Burning), NULL));
}

WORLD_TEST(hash, covers_every_byte_of_a_plain_type) {
    enum { SIZE = 19 };
    const weft_type *type = numbered_type(0, SIZE);
    unsigned char *bytes = weft_get_mut(world, weft_spawn(world, &(weft_value){type, 0}, 1), type);
    uint64_t hash = weft_world_hash(world);
    for (size_t i = 0; i < SIZE; i++) {
        bytes[i] = 0x80;
        assert_changed(&hash);
    }
}

WORLD_TEST(hash, skips_padding) {
    ASSERT_EQ(hash_padded(0, 1, 2), hash_padded(0xFF, 1, 2));
}

WORLD_TEST(hash, covers_each_field_to_the_end_of_an_array) {
    cr_assert_neq(hash_padded(0, 1, 2), hash_padded(0, 3, 2));
    cr_assert_neq(hash_padded(0, 1, 2), hash_padded(0, 1, 3));
}

WORLD_TEST(hash, takes_a_type_with_destroy_and_fields_by_its_fields) {
    cr_assert_neq(hash_with(WEFT_TYPE(Owned), &(Owned){.payload = 1}),
                  hash_with(WEFT_TYPE(Owned), &(Owned){.payload = 2}));
}

WORLD_TEST(hash, a_hook_replaces_the_fields) {
    static const int contents[] = {1, 1, 2};
    const weft_field fields[] = {{"address", 0, sizeof(int *), WEFT_KIND_U8, NULL, NULL, false},
                                 {0}};
    const weft_type type = {.name = "Boxed",
                            .size = sizeof(int *),
                            .fields = fields,
                            .context = &(int){5},
                            .hash = hash_pointee};
    const int *boxes[] = {&contents[0], &contents[1], &contents[2]};
    ASSERT_EQ(hash_with(&type, &boxes[0]), hash_with(&type, &boxes[1]));
    cr_assert_neq(hash_with(&type, &boxes[0]), hash_with(&type, &boxes[2]));
}

static void populate(void) {
    spawn_crowd(300);
    WEFT_SPAWN(world, WEFT_VALUE(Target, 1), WEFT_DEFAULT(Frozen), NEW_OWNED(4));
    ASSERT_OK(weft_despawn(world, 7));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 5));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Health, 6));
}

WORLD_TEST(hash, ignores_the_order_in_which_types_were_met_and_unused_ones) {
    populate();
    const uint64_t first = weft_world_hash(world);
    fixture_reopen((fixture_desc){0});
    const weft_type *types[] = {WEFT_TYPE(Score),  WEFT_TYPE(Burning), WEFT_TYPE(Owned),
                                WEFT_TYPE(Frozen), WEFT_TYPE(Target),  WEFT_TYPE(Health)};
    for (size_t i = 0; i < LENGTH(types); i++)
        ASSERT_OK(weft_type_register(world, types[i]));
    populate();
    ASSERT_EQ(weft_world_hash(world), first);
}

WORLD_TEST(hash, ignores_an_empty_archetype) {
    const weft_entity entity = spawn_health(1);
    const uint64_t before = weft_world_hash(world);
    ASSERT_OK(WEFT_ADD(world, entity, Frozen));
    ASSERT_OK(WEFT_REMOVE(world, entity, Frozen));
    ASSERT_EQ(weft_world_hash(world), before);
}

/* Peers in a lockstep game compare hashes, so every build must agree with the recorded one. */
WORLD_TEST(hash, is_the_same_in_every_build) {
    populate();
    ASSERT_EQ(weft_world_hash(world), UINT64_C(2470614362804921972));
}
