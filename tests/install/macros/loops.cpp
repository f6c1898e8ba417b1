// Uses WEFT_FOR from C++17, and leaves it in each way.
#include <weft/weft.h>

struct Health {
    int points;
};
WEFT_COMPONENT(Health);

static int count_pairs(weft_query *query) {
    int pairs = 0;
    WEFT_FOR(outer, query, .grain = 1) {
        WEFT_FOR(inner, query, .within = outer, .grain = 1) {
            if (inner->entities[0] == outer->entities[0]) break;
            pairs++;
        }
    }
    return pairs;
}

static int throw_first(weft_query *query) {
    try {
        WEFT_FOR(view, query) throw *WEFT_COLUMN(view, Health);
    } catch (const Health &health) {
        return health.points;
    }
    return 0;
}

int main() {
    weft_world *world = weft_world_create(nullptr);
    for (int i = 1; i <= 4; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Health, 10 * i));
    weft_query_desc desc;
    desc.terms[0] = WEFT_READ(Health);
    weft_query *query = weft_query_create(world, &desc);
    const bool right =
        count_pairs(query) == 6 && throw_first(query) == 10 && weft_despawn(world, 1) == WEFT_OK;
    weft_world_destroy(world);
    return right ? 0 : 1;
}
