#include "fireworks.h"

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = set_up(world, 0);
    play(world, update, 30);
    weft_snapshot *halfway = weft_snapshot_create(world);

    WEFT_RESOURCE_SET(world, Gravity, 0);
    play(world, update, 30);

    weft_snapshot_restore(world, halfway);
    play(world, update, 30);

    weft_snapshot_destroy(halfway);
    weft_world_destroy(world);
}
