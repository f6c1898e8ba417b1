// Provides, injects and takes resources from C++17.
#include <weft/weft.h>

struct Score {
    int total;
};
WEFT_COMPONENT(Score);

static Score *score;

static void add_tick(weft_view *view) {
    score->total += static_cast<int>(view->clock->tick) + 1;
}

int main() {
    weft_world *world = weft_world_create(nullptr);
    weft_schedule *schedule = weft_schedule_create(world, nullptr);
    Score object{};
    WEFT_RESOURCE_PROVIDE(world, Score, &object);

    weft_system_desc desc;
    desc.name = "score";
    desc.run = add_tick;
    desc.terms[0] = WEFT_INJECT_MUT(Score, &score);
    desc.step = 0.5F;
    weft_system_add(schedule, &desc);
    weft_schedule_run(schedule, 1, nullptr);

    Score taken{};
    WEFT_RESOURCE_TAKE(world, Score, &taken);
    const bool gone = WEFT_RESOURCE_TAKE(world, Score, nullptr) == WEFT_ERR_ABSENT;
    weft_world_destroy(world);
    return gone && taken.total == 3 ? 0 : 1;
}
