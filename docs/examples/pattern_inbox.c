/* Many shells hit one tank in the same frame, and every hit counts. */
#include <stdio.h>
#include <weft/weft.h>

typedef struct Shell {
    weft_entity target;
    int damage;
} Shell;
typedef int Health, Hit;
WEFT_COMPONENT(Shell, .fields = WEFT_FIELDS(WEFT_FIELD(Shell, target, WEFT_KIND_ENTITY),
                                            WEFT_MEMBERS(Shell, damage)));
WEFT_COMPONENT(Health);
WEFT_COMPONENT(Hit);

static void strike(weft_view *view) {
    const Shell *shell = WEFT_COLUMN(view, Shell);
    for (size_t i = 0; i < view->count; i++)
        WEFT_VIEW_SEND(view, shell[i].target, Hit, shell[i].damage);
}

static void suffer(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    size_t count;
    const Hit *hits;
    for (size_t i = 0; (hits = WEFT_INBOX_NEXT(view, &i, Hit, &count)); i++)
        for (size_t k = 0; k < count; k++)
            health[i] -= hits[k];
}

static void add_systems(weft_schedule *update) {
    const weft_system_desc strike_system = {
        .name = "strike", .each = strike, .terms = {WEFT_READ(Shell), WEFT_SEND_EVENTS(Hit)}};
    const weft_system_desc suffer_system = {
        .name = "suffer", .each = suffer, .terms = {WEFT_WRITE(Health), WEFT_READ_INBOX(Hit)}};
    weft_system_add(update, &strike_system);
    weft_system_add(update, &suffer_system);
}

int main(void) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 4});
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    add_systems(update);
    const weft_entity tank = WEFT_SPAWN(world, WEFT_VALUE(Health, 5000));
    for (int i = 0; i < 1000; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Shell, tank, 3));

    weft_schedule_run(update, 1.0F / 60, NULL);
    printf("after 1000 hits of 3, a tank of 5000 has %d\n", *WEFT_GET(world, tank, Health));
    weft_world_destroy(world);
    weft_pool_destroy(pool);
    return 0;
}
