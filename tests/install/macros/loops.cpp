// Uses WEFT_FOR and WEFT_FOR_GROUP from C++17, and leaves them in each way.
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

static weft_entity throw_first_member(const weft_group *group) {
    try {
        WEFT_FOR_GROUP(member, group) throw weft_entity{member};
    } catch (weft_entity member) {
        return member;
    }
    return WEFT_NO_ENTITY;
}

int main() {
    weft_world *world = weft_world_create(nullptr);
    for (int i = 1; i <= 4; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Health, 10 * i));
    weft_query_desc desc;
    desc.terms[0] = WEFT_READ(Health);
    weft_query *query = weft_query_create(world, &desc);
    weft_group *group = weft_group_create(world, nullptr);
    weft_group_fill(group, query);
    const bool right = count_pairs(query) == 6 && throw_first(query) == 10 &&
                       throw_first_member(group) == 1 && weft_despawn(world, 1) == WEFT_OK;
    weft_world_destroy(world);
    return right ? 0 : 1;
}
