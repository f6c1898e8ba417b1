/* Entities with no data at all go through every operation. */
#include "tests/support/fixture.h"

static void replace_rows(weft_view *view) {
    const weft_value tag = WEFT_DEFAULT(Frozen);
    const size_t tags = weft_column(view, tag.type) != NULL;
    for (size_t i = 0; i < view->count; i++) {
        const weft_entity replacement = weft_defer_spawn(view->commands, &tag, tags);
        WEFT_DEFER_ADD(view->commands, replacement, Burning);
        WEFT_DEFER_REMOVE(view->commands, replacement, Burning);
        weft_defer_despawn(view->commands, view->entities[i]);
    }
}

FRAME_TEST(no_data, entities_with_a_tag_or_nothing_support_every_operation) {
    enum { PAIRS = 300 };
    SYSTEM(.name = "renew", .each = replace_rows, .terms = {WEFT_READ_OPTIONAL(Frozen)},
           .defers = true);
    ASSERT_OK(run_frame());
    for (int i = 0; i < PAIRS; i++) {
        const weft_entity plain = weft_spawn(world, NULL, 0);
        const weft_entity tagged = weft_clone(world, plain);
        ASSERT_OK(weft_set(world, tagged, WEFT_TYPE(Frozen), NULL));
        const weft_entity copy = weft_clone(world, tagged);
        ASSERT_OK(WEFT_REMOVE(world, copy, Frozen));
        ASSERT_OK(weft_despawn(world, copy));
    }
    const uint64_t before = weft_world_hash(world);
    ASSERT_OK(weft_world_trim(world));
    ASSERT_EQ(weft_world_hash(world), before);
    ASSERT_OK(run_frame());
    cr_assert_not(weft_alive(world, 1) || weft_alive(world, 2));
    ASSERT_EQ(weft_entity_count(world), 2 * PAIRS);
    ASSERT_EQ(count_with(WEFT_TYPE(Frozen)), PAIRS);
    ASSERT_EQ(count_with(WEFT_TYPE(Burning)), 0);
}
