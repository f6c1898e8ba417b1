#include "tests/support/fixture.h"

typedef Owned Armour;
typedef Owned Weapon;
typedef Owned Unique;
WEFT_COMPONENT(Armour, .fields = WEFT_FIELDS(WEFT_MEMBERS(Armour, payload)),
               .destroy = owned_destroy, .copy = owned_copy);
WEFT_COMPONENT(Weapon, .fields = WEFT_FIELDS(WEFT_MEMBERS(Weapon, payload)),
               .destroy = owned_destroy, .copy = owned_copy);
WEFT_COMPONENT(Unique, .fields = WEFT_FIELDS(WEFT_MEMBERS(Unique, payload)),
               .destroy = owned_destroy);

WORLD_TEST(clone, copies_plain_components_and_tags) {
    const weft_entity original = WEFT_SPAWN(world, WEFT_VALUE(Health, 5), WEFT_DEFAULT(Frozen));
    const weft_entity clone = weft_clone(world, original);
    ASSERT_ROWS(WEFT_WITH(Frozen), original, clone);
    ASSERT_EQ(health_of(clone), 5);
}

WORLD_TEST(clone, of_an_entity_without_components_is_alive) {
    cr_assert(weft_alive(world, weft_clone(world, weft_spawn(world, NULL, 0))));
    ASSERT_EQ(weft_entity_count(world), 2);
}

WORLD_TEST(clone, copies_an_owning_value_deeply) {
    const weft_entity original = WEFT_SPAWN(world, NEW_OWNED(7));
    const Owned copy = *WEFT_GET(world, weft_clone(world, original), Owned);
    ASSERT_OK(weft_despawn(world, original));
    ASSERT_EQ(copy.payload, 7);
    ASSERT_EQ(times_destroyed(copy), 0);
}

WORLD_TEST(clone, survives_the_growth_of_its_archetype) {
    weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 5), NEW_OWNED(7));
    for (int i = 0; i < 3000; i++)
        entity = weft_clone(world, entity);
    ASSERT_EQ(health_of(entity), 5);
    ASSERT_EQ(WEFT_GET(world, entity, Owned)->payload, 7);
}

WORLD_TEST(clone, needs_copy_where_there_is_destroy) {
    const Unique value = owned_new(1);
    const weft_entity original = WEFT_SPAWN(world, NEW_OWNED(2), WEFT_VALUE_FROM(Unique, &value));
    ASSERT_REFUSED(weft_clone(world, original), WEFT_ERR_INVALID, "Unique", "copy");
    ASSERT_EQ(weft_entity_count(world), 1);
}

WORLD_TEST(clone, copies_the_tags_too) {
    const weft_type marker = {.name = "Marker"};
    const weft_entity original = weft_spawn(world, &(weft_value){&marker, NULL}, 1);
    cr_assert(weft_has(world, weft_clone(world, original), &marker));
}

WORLD_TEST(clone, a_failed_copy_undoes_the_others) {
    const Armour armour = owned_new(1);
    const Weapon weapon = owned_new(2);
    const weft_entity original =
        WEFT_SPAWN(world, WEFT_VALUE_FROM(Armour, &armour), NEW_OWNED(UNCOPYABLE),
                   WEFT_VALUE_FROM(Weapon, &weapon));
    const uint64_t before = weft_world_hash(world);
    ASSERT_REFUSED(weft_clone(world, original), WEFT_ERR_NO_MEMORY, "Owned", "copy");
    ASSERT_EQ(weft_world_hash(world), before);
    ASSERT_EQ(times_destroyed(armour) + times_destroyed(weapon), 0);
}

static bool copy_into_zeroes(void *to, const void *from, void *context) {
    *(int64_t *)to = *(const int64_t *)from + (is_zeroed(to, 8) ? *(const int *)context : 0);
    return true;
}

WORLD_TEST(clone, copy_gets_zeroed_memory_and_its_context) {
    const weft_type type = {
        .name = "Counted", .size = 8, .copy = copy_into_zeroes, .context = &(int){100}};
    const weft_entity original = weft_spawn(world, &(weft_value){&type, &(int64_t){1}}, 1);
    ASSERT_EQ(*(const int64_t *)weft_get(world, weft_clone(world, original), &type), 101);
}

static bool copy_and_queue(void *to, const void *from, void *context) {
    (void)from;
    (void)context;
    *(weft_entity *)to = weft_defer_spawn(commands, NULL, 0);
    return true;
}

WORLD_TEST(clone, copy_may_queue_a_spawn) {
    const weft_type type = {.name = "Parent", .size = 8, .copy = copy_and_queue};
    const weft_entity clone = weft_clone(world, weft_spawn(world, &(weft_value){&type, NULL}, 1));
    ASSERT_OK(weft_flush(world));
    const weft_entity child = *(const weft_entity *)weft_get(world, clone, &type);
    cr_assert(child != clone && weft_alive(world, child));
}
