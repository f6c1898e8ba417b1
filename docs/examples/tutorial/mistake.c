#include "fireworks.h"

static void drag(weft_view *view) {
    Flight *flight = WEFT_COLUMN_MUT(view, Flight);
    for (size_t i = 0; i < view->count; i++)
        flight[i].speed -= flight[i].speed / 50;
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = set_up(world, 0);
    weft_system_add(
        update, &(weft_system_desc){.name = "drag", .each = drag, .terms = {WEFT_READ(Flight)}});
    play(world, update, 60);
    weft_world_destroy(world);
}
