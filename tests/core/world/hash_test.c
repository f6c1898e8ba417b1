#include "tests/support/fixture.h"

#include <pthread.h>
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

typedef struct Tagged {
    int32_t number;
} Tagged;

static pthread_t calling_thread;
static _Atomic size_t calls_here, calls_elsewhere;

static uint64_t hash_tagged(const void *value, void *context) {
    (void)context;
    ++*(pthread_equal(pthread_self(), calling_thread) ? &calls_here : &calls_elsewhere);
    return (uint64_t)((const Tagged *)value)->number;
}
WEFT_COMPONENT(Tagged, .hash = hash_tagged);

typedef struct Nesting {
    int32_t before;
    Tagged inner;
} Nesting;
WEFT_COMPONENT(Nesting, .fields = WEFT_FIELDS(WEFT_FIELD(Nesting, before, WEFT_KIND_I32),
                                              WEFT_STRUCT_FIELD(Nesting, inner, Tagged)));

enum { CROWD = 40000, NESTING = 700 };

/* One large archetype, small ones of other row sizes, and types with callbacks. */
static void populate_large(void) {
    spawn_crowd(CROWD);
    for (uint32_t i = 0; i < 500; i++)
        spawn_combination(i % 50);
    for (int32_t i = 0; i < NESTING; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Nesting, i, {-i}), WEFT_VALUE(Tagged, i),
                   WEFT_VALUE(Health, i));
    for (weft_entity child = 2; child < 9000; child++)
        ASSERT_OK(weft_set_parent(world, child, child / 2));
}

WORLD_TEST(hash, is_the_same_on_any_number_of_threads) {
    populate_large();
    const uint64_t whole = weft_world_hash(world);
    const uint64_t health = weft_type_hash(world, WEFT_TYPE(Health));
    const fixture_desc pools[] = {
        {.threads = 2}, {.threads = 3, .shake = 1}, {.threads = 8, .shake = 2}};
    for (size_t i = 0; i < LENGTH(pools); i++) {
        fixture_reopen(pools[i]);
        populate_large();
        ASSERT_EQ(weft_world_hash(world), whole);
        ASSERT_EQ(weft_type_hash(world, WEFT_TYPE(Health)), health);
    }
}

static void run_at_once(unsigned group, weft_host_task_fn *task, void *data, void *context) {
    (void)group;
    ++*(size_t *)context;
    task(data);
}

static void finish_nothing(unsigned group, void *context) {
    (void)group;
    (void)context;
}

WORLD_TEST(hash, shares_out_one_large_archetype_but_not_a_small_world) {
    size_t tasks = 0;
    weft_pool *hosted = weft_pool_create(
        &(weft_pool_desc){.threads = 2, .shake = 1, .host = {run_at_once, finish_nothing, &tasks}});
    weft_schedule *on_host = weft_schedule_create(world, &(weft_schedule_desc){.pool = hosted});
    spawn_crowd(10);
    cr_assert(weft_world_hash(world));
    ASSERT_EQ(tasks, 0);
    spawn_crowd(CROWD);
    cr_assert(weft_world_hash(world));
    cr_assert_gt(tasks, 0);
    weft_schedule_destroy(on_host);
    weft_pool_destroy(hosted);
}

FIXTURE_TEST(hash, calls_back_once_for_each_value_on_the_calling_thread, .threads = 8, .shake = 1) {
    populate_large();
    calling_thread = pthread_self();
    cr_assert(weft_world_hash(world));
    cr_assert(weft_type_hash(world, WEFT_TYPE(Nesting)));
    ASSERT_EQ(calls_here, (size_t)3 * NESTING);
    ASSERT_EQ(calls_elsewhere, 0);
}

static uint64_t note_digit(const void *value, void *context) {
    int32_t *digits = context;
    *digits = *digits * 10 + *(const int32_t *)value;
    return 1;
}

WORLD_TEST(hash, calls_back_in_an_order_that_ignores_when_archetypes_were_made) {
    int32_t digits[2] = {0};
    for (int turn = 0; turn < 2; turn++) {
        const weft_type noted = {
            .name = "Noted", .size = 4, .align = 4, .hash = note_digit, .context = &digits[turn]};
        weft_world *own = weft_world_create(NULL);
        for (int32_t i = 0; i < 2; i++) {
            const int32_t digit = 1 + (i ^ turn);
            const weft_value values[] = {{&noted, &digit}, {WEFT_TYPE(Frozen), NULL}};
            cr_assert(weft_spawn(own, values, (size_t)digit));
        }
        cr_assert(weft_world_hash(own));
        weft_world_destroy(own);
    }
    cr_assert(digits[0] == 12 || digits[0] == 21);
    ASSERT_EQ(digits[1], digits[0]);
}

FRAME_TEST(hash, covers_every_row_and_whose_value_it_is) {
    const weft_entity first = spawn_crowd(300);
    uint64_t hash = weft_world_hash(world);
    for (weft_entity entity = first; entity + 1 < first + 300; entity++) {
        const int32_t own = health_of(entity);
        ASSERT_OK(WEFT_SET(world, entity, Health, health_of(entity + 1)));
        ASSERT_OK(WEFT_SET(world, entity + 1, Health, own));
        assert_changed(&hash);
    }
}

/* Peers in a lockstep game compare hashes, so every build must agree with the recorded one. */
WORLD_TEST(hash, is_the_same_in_every_build) {
    populate();
    ASSERT_EQ(weft_world_hash(world), UINT64_C(4427731595995957496));
}
