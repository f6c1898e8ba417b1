// Uses the macros for bulk calls and for fields from C++17, and checks what each did.
#include <weft/weft.h>

struct Position {
    float x, y;
};
struct Health {
    int points;
};
WEFT_COMPONENT(Position,
               .fields = WEFT_FIELDS(WEFT_FIELD(Position, x, WEFT_KIND_F32),
                                     WEFT_FIELD(Position, y, WEFT_KIND_F32)),
               .split = true);
WEFT_COMPONENT(Health);
WEFT_TAG(Frozen);

static void move(weft_view *view) {
    const float *xs = WEFT_COLUMN_FIELD(view, Position, x);
    float *ys = WEFT_COLUMN_FIELD_MUT(view, Position, y);
    for (size_t i = 0; i < view->count; i++) {
        ys[i] += xs[i];
        const weft_entity entity = view->entities[i];
        *WEFT_LOOKUP_FIELD_MUT(view, entity, Position, x) =
            *WEFT_LOOKUP_FIELD(view, entity, Position, y);
    }
    WEFT_UNCHANGED(view, Health);
}

int main() {
    weft_world *world = weft_world_create(nullptr);
    const Position places[] = {{1, 2}, {3, 4}};
    weft_entity ids[3];
    int rows = 1;
    bool right = WEFT_SPAWN_MANY(world, ids, WEFT_LOT(2, WEFT_ARRAY(Position, places)),
                                 WEFT_LOT(rows++, WEFT_DEFAULT_ARRAY(Frozen))) == WEFT_OK;
    right &= rows == 2 && WEFT_HAS(world, ids[2], Frozen);
    right &= WEFT_SET_MANY(world, ids[1], WEFT_VALUE(Health, 7), WEFT_DEFAULT(Frozen)) == WEFT_OK;
    *WEFT_GET_FIELD_MUT(world, ids[1], Position, x) += 1;

    weft_query_desc desc;
    desc.terms[0] = WEFT_WRITE(Position);
    desc.terms[1] = WEFT_WRITE_OTHERS(Position);
    desc.terms[2] = WEFT_WRITE(Health);
    right &= weft_query_each(weft_query_create(world, &desc), move, nullptr) == WEFT_OK;
    right &= *WEFT_GET_FIELD(world, ids[1], Position, x) == 8;

    right &= WEFT_REMOVE_MANY(world, ids[1], WEFT_TYPE(Position), WEFT_TYPE(Frozen)) == WEFT_OK;
    right &= !WEFT_HAS(world, ids[1], Frozen) && WEFT_REQUIRE(world, ids[1], Health)->points == 7;
    weft_world_destroy(world);
    return right ? 0 : 1;
}
