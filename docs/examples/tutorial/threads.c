#include "fireworks.h"

int main(void) {
    for (unsigned threads = 1; threads <= 8; threads *= 2) {
        weft_world *world = weft_world_create(NULL);
        printf("threads %u: ", threads);
        play(world, set_up(world, threads), 60);
        weft_world_destroy(world);
    }
}
