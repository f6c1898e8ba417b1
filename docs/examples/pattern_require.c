/* A system that must be parallel is rejected if one of its terms would make it serial. */
#include <stdio.h>
#include <weft/weft.h>

typedef int Health, Kills;
WEFT_COMPONENT(Health);
WEFT_COMPONENT(Kills);

static void count_kills(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++)
        *WEFT_RESOURCE_MUT(view, Kills) += health[i] <= 0;
}

static void print_error(weft_status status, const char *message, void *context) {
    (void)status;
    (void)context;
    puts(message);
}

int main(void) {
    weft_world *world = weft_world_create(&(weft_world_desc){.on_error = print_error});
    weft_schedule *update = weft_schedule_create(world, NULL);
    const weft_system_desc deaths = {.name = "deaths",
                                     .each = count_kills,
                                     .terms = {WEFT_READ(Health), WEFT_WRITE_RESOURCE(Kills)},
                                     .require_parallel = true};
    const weft_status status = weft_system_add(update, &deaths);
    weft_world_destroy(world);
    return status == WEFT_ERR_INVALID ? 0 : 1;
}
