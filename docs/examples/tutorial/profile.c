#include "fireworks.h"

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = set_up(world, 0);
    weft_profile_start(update, NULL);
    play(world, update, 60);
    weft_profile_write(update, WEFT_PROFILE_HTML, "report.html");

    const weft_profile *profile = weft_profile_read(update);
    for (size_t i = 0; profile && i < profile->system_count; i++) {
        const weft_system_profile *system = &profile->systems[i];
        printf("%s: %.0f rows a frame, %s\n", system->name, system->rows,
               system->serial_reason ? system->serial_reason : "in parallel");
    }
    weft_world_destroy(world);
}
