/* Tags, which have no data. */
#include "tests/support/fixture.h"

WEFT_TAGS(Red, Green, Blue);
WEFT_TAGS(Lonely);
WEFT_TAGS(T1, T2, T3, T4, T5, T6, T7, T8, T9, T10, T11, T12, T13, T14, T15, T16, T17, T18, T19, T20,
          T21, T22, T23, T24, T25, T26, T27, T28, T29, T30, T31, T32);

WORLD_TEST(tag, a_list_declares_one_for_each_name) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_DEFAULT(Green), WEFT_DEFAULT(Lonely),
                                          WEFT_DEFAULT(T1), WEFT_DEFAULT(T32));
    cr_assert(WEFT_HAS(world, entity, Green) && WEFT_HAS(world, entity, T32));
    cr_assert_not(WEFT_HAS(world, entity, Red) || WEFT_HAS(world, entity, Blue));
    ASSERT_TEXT(WEFT_TYPE(T17)->name, "T17");
}

static size_t bytes_for_more_like(weft_entity first) {
    const size_t before = heap.bytes;
    for (size_t i = 0; i < 20000; i++)
        weft_clone(world, first);
    return heap.bytes - before;
}

WORLD_TEST(tag, takes_no_bytes_for_each_entity) {
    const size_t plain = bytes_for_more_like(spawn_health(1));
    fixture_reopen((fixture_desc){0});
    const size_t tagged = bytes_for_more_like(WEFT_SPAWN(
        world, WEFT_VALUE(Health, 1), WEFT_DEFAULT(Red), WEFT_DEFAULT(Green), WEFT_DEFAULT(Blue)));
    cr_assert_lt(tagged, plain + 20000 / 8, "not even a bit each: %zu, %zu", tagged, plain);
}

static void clear_value(void *value, void *context) {
    (void)context;
    *(int *)value = 0;
}

WORLD_TEST(tag, with_a_callback_is_refused) {
    const weft_type sizeless[] = {{.name = "Mana", .init = clear_value},
                                  {.name = "Mana", .destroy = clear_value}};
    for (size_t i = 0; i < LENGTH(sizeless); i++)
        ASSERT_FAILS(weft_type_register(world, &sizeless[i]), WEFT_ERR_INVALID, "\"Mana\"",
                     "callbacks", ".size");
}
