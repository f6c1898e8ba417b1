/* Which entities match nested terms and aspects, and which columns they give. */
#include <stdio.h>
#include <weft/weft.h>

typedef int Health, Fire, Poison, Position, Velocity, Sprite;
WEFT_COMPONENT(Health);
WEFT_COMPONENT(Fire);
WEFT_COMPONENT(Poison);
WEFT_COMPONENT(Position);
WEFT_COMPONENT(Velocity);
WEFT_COMPONENT(Sprite);
WEFT_TAGS(Shield, Charged, Wet, Frozen);

static void harm(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    const Fire *fire = WEFT_COLUMN(view, Fire); /* NULL where the chunk has only Poison. */
    const Poison *poison = WEFT_COLUMN(view, Poison);
    const bool wet = weft_view_matches(view, WEFT_WITH(Wet));
    for (size_t i = 0; i < view->count; i++)
        health[i] -= (fire && !wet ? fire[i] : 0) + (poison ? poison[i] : 0);
}

static void harm_all(weft_world *world) {
    const weft_query_desc desc = {.terms = {WEFT_WRITE(Health),
                                            WEFT_ANY(WEFT_READ(Fire), WEFT_READ(Poison)),
                                            WEFT_NOT_ALL(WEFT_WITH(Shield), WEFT_WITH(Charged))}};
    weft_query *harmed = weft_query_create(world, &desc);
    weft_query_each(harmed, harm, NULL);
    weft_query_destroy(harmed);
}

static void show_nested_terms(weft_world *world) {
    const Health full = 100;
    const weft_value health = WEFT_VALUE_FROM(Health, &full);
    const struct {
        const char *name;
        weft_entity entity;
    } cases[] = {
        {"untouched", WEFT_SPAWN(world, health)},
        {"burning and poisoned",
         WEFT_SPAWN(world, health, WEFT_VALUE(Fire, 10), WEFT_VALUE(Poison, 1))},
        {"burning but wet", WEFT_SPAWN(world, health, WEFT_VALUE(Fire, 10), WEFT_DEFAULT(Wet))},
        {"poisoned, with a shield",
         WEFT_SPAWN(world, health, WEFT_VALUE(Poison, 1), WEFT_DEFAULT(Shield))},
        {"poisoned, with a charged shield",
         WEFT_SPAWN(world, health, WEFT_VALUE(Poison, 1), WEFT_DEFAULT(Shield),
                    WEFT_DEFAULT(Charged))},
    };
    harm_all(world);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        printf("%s: %d\n", cases[i].name, *WEFT_GET(world, cases[i].entity, Health));
}

#define MOVER WEFT_ASPECT(WEFT_WRITE(Position), WEFT_READ(Velocity), WEFT_WITHOUT(Frozen))
#define DRAWN WEFT_ASPECT(WEFT_READ(Position), WEFT_READ(Sprite))

static void show_aspects(weft_world *world) {
    const weft_query_desc both = {.terms = {MOVER, DRAWN}}; /* Position is writable. */
    const weft_query_desc frozen = {.terms = {MOVER, WEFT_WITH(Frozen)}}; /* Frozen movers. */

    for (int i = 0; i < 10; i++) {
        const weft_entity mover = WEFT_SPAWN(world, WEFT_DEFAULT(Position), WEFT_DEFAULT(Velocity));
        if (i < 8) WEFT_ADD(world, mover, Sprite);
        if (i < 3) WEFT_ADD(world, mover, Frozen);
    }
    printf("drawn movers %zu, frozen movers %zu\n",
           weft_query_count(weft_query_create(world, &both)),
           weft_query_count(weft_query_create(world, &frozen)));
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    show_nested_terms(world);
    show_aspects(world);
    weft_world_destroy(world);
    return 0;
}
