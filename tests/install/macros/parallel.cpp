// The macros for reductions, parts of a resource and scratch.
#include <weft/weft.h>

struct Health {
    int points;
};
struct Score {
    int total;
};
struct Roll {
    int points[2];
};
WEFT_COMPONENT(Health);
WEFT_COMPONENT(Score);
WEFT_COMPONENT(Roll);

static void gather(weft_view *view) {
    int *copy = WEFT_SCRATCH(view, int, view->count);
    *copy = WEFT_COLUMN(view, Health)->points;
    WEFT_RESOURCE_MUT(view, Roll)->points[view->first] = *copy;
    WEFT_PARTIAL(view, Score)->total += *copy;
}

int main() {
    weft_world *world = weft_world_create(nullptr);
    WEFT_SPAWN(world, WEFT_VALUE(Health, 3));
    WEFT_SPAWN(world, WEFT_VALUE(Health, 4));
    WEFT_RESOURCE_SET(world, Score, 0);
    WEFT_RESOURCE_SET(world, Roll, {0, 0});

    weft_reducer adding;
    adding.merge = [](void *into, void *partial, void *) {
        static_cast<Score *>(into)->total += static_cast<Score *>(partial)->total;
    };
    weft_system_desc desc;
    desc.name = "gather";
    desc.each = gather;
    desc.grain = 1;
    desc.require_parallel = true;
    desc.terms[0] = WEFT_READ(Health);
    desc.terms[1] = WEFT_REDUCE(Score, &adding);
    desc.terms[2] = WEFT_WRITE_PARTS(Roll);
    const bool right = weft_system_run(world, nullptr, &desc, 0, nullptr) == WEFT_OK &&
                       WEFT_RESOURCE_GET(world, Score)->total == 7 &&
                       WEFT_RESOURCE_GET(world, Roll)->points[1] == 4;
    weft_world_destroy(world);
    return right ? 0 : 1;
}
