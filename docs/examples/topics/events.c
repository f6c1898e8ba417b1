/* Shells send hits to their targets. One reader takes each entity's inbox, and one takes all. */
#include <stdio.h>
#include <weft/weft.h>

typedef struct Shell {
    weft_entity target;
    int damage;
} Shell;
typedef struct Hit {
    int damage;
} Hit;
typedef int Health;
WEFT_COMPONENT(Shell, .fields = WEFT_FIELDS(WEFT_FIELD(Shell, target, WEFT_KIND_ENTITY),
                                            WEFT_MEMBERS(Shell, damage)));
WEFT_COMPONENT(Hit, .fields = WEFT_FIELDS(WEFT_MEMBERS(Hit, damage)));
WEFT_COMPONENT(Health);

/* Terms: WEFT_READ(Shell), WEFT_SEND_EVENTS(Hit). */
static void strike(weft_view *view) {
    const Shell *shells = WEFT_COLUMN(view, Shell);
    for (size_t i = 0; i < view->count; i++)
        WEFT_VIEW_SEND(view, shells[i].target, Hit, shells[i].damage);
}

/* Terms: WEFT_WRITE(Health), WEFT_READ_INBOX(Hit). */
static void suffer(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    size_t count;
    const Hit *hits;
    for (size_t i = 0; (hits = WEFT_INBOX_NEXT(view, &i, Hit, &count)); i++)
        for (size_t k = 0; k < count; k++)
            health[i] -= hits[k].damage;
}

/* Terms: WEFT_READ_EVENTS(Hit). It is a `run` system. */
static void log_hits(weft_view *view) {
    size_t count;
    const Hit *hits = WEFT_EVENTS(view, Hit, &count);
    const weft_entity *targets = WEFT_EVENT_TARGETS(view, Hit);
    for (size_t k = 0; k < count; k++)
        printf("%d damage to %s\n", hits[k].damage, targets[k] ? "an entity" : "nobody");
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, NULL);
    const weft_system_desc systems[] = {
        {.name = "strike", .each = strike, .terms = {WEFT_READ(Shell), WEFT_SEND_EVENTS(Hit)}},
        {.name = "suffer", .each = suffer, .terms = {WEFT_WRITE(Health), WEFT_READ_INBOX(Hit)}},
        {.name = "log", .run = log_hits, .terms = {WEFT_READ_EVENTS(Hit)}},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++)
        weft_system_add(update, &systems[i]);
    const weft_entity tank = WEFT_SPAWN(world, WEFT_VALUE(Health, 100));
    WEFT_SPAWN(world, WEFT_VALUE(Shell, tank, 20));
    WEFT_SPAWN(world, WEFT_VALUE(Shell, tank, 30));

    WEFT_SEND(world, tank, Hit, 1);           /* To the tank's inbox. */
    WEFT_SEND(world, WEFT_NO_ENTITY, Hit, 5); /* To no inbox. */

    weft_schedule_run(update, 1.0F / 60, NULL);
    printf("the tank has %d of 100 left\n", *WEFT_GET(world, tank, Health));
    weft_world_destroy(world);
    return 0;
}
