// Uses the macros for deferred bulk calls and for builders from C++17.
#include <weft/weft.h>

struct Health {
    int points;
};
struct Position {
    int x, y;
};
WEFT_COMPONENT(Health);
WEFT_COMPONENT(Position);
WEFT_TAG(Frozen);

static bool defers_in_bulk(weft_world *world) {
    weft_commands *buffer = weft_commands_create(world);
    const Health healths[] = {{1}, {2}};
    weft_entity ids[3];
    WEFT_DEFER_SPAWN_MANY(buffer, ids,
                          WEFT_LOT(2, WEFT_ARRAY(Health, healths), WEFT_DEFAULT_ARRAY(Frozen)),
                          WEFT_LOT(1, WEFT_DEFAULT_ARRAY(Position)));
    WEFT_DEFER_SET_MANY(buffer, ids[2], WEFT_VALUE(Position, 3, 4), WEFT_DEFAULT(Frozen));
    WEFT_DEFER_REMOVE_MANY(buffer, ids[0], WEFT_TYPE(Health), WEFT_TYPE(Frozen));
    return weft_commands_flush(buffer) == WEFT_OK && !WEFT_HAS(world, ids[0], Health) &&
           WEFT_GET(world, ids[1], Health)->points == 2 &&
           WEFT_GET(world, ids[2], Position)->y == 4;
}

static bool builds(weft_world *world) {
    weft_builder *builder = weft_builder_create(world);
    const Health health = {5};
    WEFT_BUILDER_SET(builder, Position, 1, 2);
    WEFT_BUILDER_SET_FROM(builder, Health, &health);
    WEFT_BUILDER_SET_DEFAULT(builder, Frozen);
    WEFT_BUILDER_GET_MUT(builder, Health)->points += WEFT_BUILDER_GET(builder, Position)->y;
    WEFT_BUILDER_REMOVE(builder, Position);
    return WEFT_BUILDER_HAS(builder, Frozen) && !WEFT_BUILDER_HAS(builder, Position) &&
           WEFT_GET(world, weft_builder_spawn(builder), Health)->points == 7;
}

int main() {
    weft_world *world = weft_world_create(nullptr);
    const bool passed = defers_in_bulk(world) && builds(world);
    weft_world_destroy(world);
    return passed ? 0 : 1;
}
