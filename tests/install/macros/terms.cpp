// The macros of query.h that nest terms, name them, filter and inject.
#include <weft/weft.h>

struct Health {
    int points;
};
struct Score {
    int total;
};
WEFT_COMPONENT(Health);
WEFT_COMPONENT(Score);
WEFT_TAGS(Frozen, Burning);

static const Score *score;

#define SUFFERING WEFT_ASPECT(WEFT_CHANGED(Health), WEFT_ANY(WEFT_WITH(Frozen), WEFT_WITH(Burning)))
#define SCORING WEFT_ASPECT(WEFT_INJECT(Score, &score))

int main() {
    weft_world *world = weft_world_create(nullptr);
    const weft_entity frozen = WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Frozen));
    WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Frozen), WEFT_DEFAULT(Burning));
    WEFT_SPAWN(world, WEFT_DEFAULT(Health));

    // Each group must outlast the statement that makes it.
    weft_query_desc desc;
    desc.terms[0] = SUFFERING;
    desc.terms[1] = WEFT_NOT_ALL(WEFT_WITH(Frozen), WEFT_WITH_ALL(WEFT_READ(Burning)));
    const weft_term variable = WEFT_OPTIONAL(WEFT_WRITE(Health), WEFT_READ(Score));
    desc.terms[2] = WEFT_ALL(variable);
    const bool matches = weft_query_count(weft_query_create(world, &desc)) == 1 &&
                         weft_matches(world, frozen, desc.terms[1]);

    Score *local = nullptr;
    const bool injects =
        WEFT_INJECT_MUT(Score, &local).inject == &local && SCORING.children->inject == &score;
    weft_world_destroy(world);
    return matches && injects ? 0 : 1;
}
