/* Covers the world's allocator only: this harness cannot fail weft::json's calls to malloc. */
#include "tests/support/out_of_memory.h"

#include <weft/json.h>

typedef Position SplitPosition;
WEFT_COMPONENT(SplitPosition, .split = true,
               .fields = WEFT_FIELDS(WEFT_FIELD(Position, x, WEFT_KIND_I32),
                                     WEFT_FIELD(Position, y, WEFT_KIND_I32)));

static void own_something(void *value, void *context) {
    (void)context;
    *(Owned *)value = owned_new(1);
}

static void set_from_json(void) {
    weft_type owning = *WEFT_TYPE(Owned);
    owning.init = own_something;
    weft_entity entity = WEFT_NO_ENTITY;
    MAKE(entity = weft_spawn(world, NULL, 0));
    STEP(weft_json_set(world, entity, &owning, "{}"));
    STEP(weft_json_set(world, entity, &owning, "{\"payload\":2}"));
    STEP(WEFT_JSON_SET(world, entity, SplitPosition, "{\"y\":3}"));
    STEP(WEFT_JSON_SET(world, entity, Frozen, "{}"));
    if (!WEFT_HAS(world, entity, Frozen)) return; /* Allocations fail permanently in this trial. */
    char text[32];
    WEFT_JSON_GET(world, entity, SplitPosition, text, sizeof text);
    ASSERT_TEXT(text, "{\"x\":0,\"y\":3}");
}

Test(json_out_of_memory, a_set_fails_cleanly_at_each_allocation) {
    sweep_allocations(set_from_json, (fixture_desc){0});
}
