#include "tests/support/out_of_memory.h"

typedef struct Duel {
    Health sides[2];
} Duel;
WEFT_COMPONENT(Duel, .fields = WEFT_FIELDS(WEFT_STRUCT_FIELD(Duel, sides, Health)));

static void set_metadata(void) {
    STEP(weft_type_set_meta(world, WEFT_TYPE(Duel), &(weft_meta){.name = "Duel", .group = "pvp"}));
    STEP(weft_type_set_meta(world, WEFT_VARIANT(Owned, "prize"),
                            &(weft_meta){.name = "Prize", .base = WEFT_TYPE(Duel)}));
    /* A failed attempt must keep the old group, so that the next attempt inherits it. */
    STEP(weft_type_set_meta(world, WEFT_TYPE(Duel),
                            &(weft_meta){.color = 1, .base = WEFT_TYPE(Duel)}));
    const weft_meta *duel = weft_type_meta(world, WEFT_TYPE(Duel));
    if (!duel || !duel->color) return; /* Allocations fail permanently in this trial. */
    ASSERT_TEXT(duel->group, "pvp");
    ASSERT_TEXT(weft_type_meta(world, WEFT_VARIANT(Owned, "prize"))->group, "pvp");
}

Test(meta_out_of_memory, setting_metadata_fails_cleanly_at_each_allocation) {
    sweep_allocations(set_metadata, (fixture_desc){0});
}
