// Reads and writes JSON from C++17.
#include <weft/json.h>
#include <weft/weft.h>

#include <cstring>

struct Timer {
    float time, rate;
};
WEFT_COMPONENT(Timer, .fields = WEFT_FIELDS(WEFT_FIELD(Timer, time, WEFT_KIND_F32),
                                            WEFT_FIELD(Timer, rate, WEFT_KIND_F32)));

static bool round_trips(weft_world *world) {
    const weft_entity entity = weft_spawn(world, nullptr, 0);
    Timer timer{1, 2};
    char by_value[32], by_entity[32];
    return WEFT_JSON_READ(world, Timer, &timer, R"({"rate": 0.5})") == WEFT_OK &&
           WEFT_JSON_WRITE(world, Timer, &timer, by_value, sizeof by_value) &&
           WEFT_JSON_SET(world, entity, Timer, by_value) == WEFT_OK &&
           WEFT_JSON_GET(world, entity, Timer, by_entity, sizeof by_entity) &&
           std::strcmp(by_entity, R"({"time":1,"rate":0.5})") == 0;
}

int main() {
    weft_world *world = weft_world_create(nullptr);
    const bool passed = round_trips(world);
    weft_world_destroy(world);
    return !passed;
}
