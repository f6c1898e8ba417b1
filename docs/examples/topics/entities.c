/* Creating and changing entities: one at a time, many at once, and with ids of your own. */
#include <inttypes.h>
#include <stdio.h>
#include <weft/weft.h>

typedef struct Position {
    float x, y;
} Position;
typedef struct Health {
    int points;
} Health;
WEFT_COMPONENT(Position, .fields = WEFT_FIELDS(WEFT_MEMBERS(Position, x, y)));
WEFT_COMPONENT(Health, .fields = WEFT_FIELDS(WEFT_MEMBERS(Health, points)));
WEFT_TAGS(Camera, Frozen);

static void show_one(weft_world *world) {
    const weft_entity orc = WEFT_SPAWN(world, WEFT_VALUE(Position, 3, 4), WEFT_DEFAULT(Frozen));
    WEFT_SET(world, orc, Health, 30); /* Adds or replaces. */
    WEFT_REMOVE(world, orc, Frozen);
    WEFT_GET_MUT(world, orc, Health)->points -= 5;

    const weft_entity twin = weft_clone(world, orc);
    weft_despawn(world, orc); /* From now on, WEFT_GET gives NULL for it. */

    printf("the orc is %s, and its twin has %d points\n",
           WEFT_GET(world, orc, Health) ? "alive" : "dead", WEFT_GET(world, twin, Health)->points);
}

static void show_many(weft_world *world) {
    Position places[100];
    for (int i = 0; i < 100; i++)
        places[i] = (Position){(float)i, 0};

    weft_entity ids[103];
    WEFT_SPAWN_MANY(world, ids,
                    WEFT_LOT(100, WEFT_ARRAY(Position, places), WEFT_DEFAULT_ARRAY(Health)),
                    WEFT_LOT(3, WEFT_DEFAULT_ARRAY(Camera)));
    weft_despawn_many(world, ids, 50); /* It skips dead and repeated ids. */

    WEFT_SET_MANY(world, ids[50], WEFT_VALUE(Health, 10), WEFT_DEFAULT(Frozen));
    WEFT_REMOVE_MANY(world, ids[51], WEFT_TYPE(Position), WEFT_TYPE(Health));

    printf("%zu are left; the one at x = %.0f has %zu types, and the next %zu\n",
           weft_entity_count(world), (double)WEFT_GET(world, ids[50], Position)->x,
           weft_entity_types(world, ids[50], NULL, 0), weft_entity_types(world, ids[51], NULL, 0));
}

static int total_points(const weft_world *world, const weft_entity *squad, size_t count) {
    const weft_accessor healths = WEFT_ACCESSOR(world, Health);
    int total = 0;
    for (size_t i = 0; i < count; i++) {
        const Health *health = (const Health *)weft_accessor_get(&healths, squad[i]);
        total += health ? health->points : 0;
    }
    return total;
}

static void show_accessor(weft_world *world) {
    const weft_entity squad[] = {WEFT_SPAWN(world, WEFT_VALUE(Health, 7)),
                                 WEFT_SPAWN(world, WEFT_DEFAULT(Camera)),
                                 WEFT_SPAWN(world, WEFT_VALUE(Health, 5))};
    const weft_accessor healths = WEFT_ACCESSOR(world, Health);
    const void *values[3];
    weft_accessor_get_many(&healths, squad, 3, values); /* The second is NULL. */

    printf("the squad has %d points, and its last member %d\n", total_points(world, squad, 3),
           ((const Health *)values[2])->points);
}

/* Puts the client's number in the high bits, so that no two clients make the same id. */
static weft_entity client_id(const weft_world *world, weft_entity suggested, void *context) {
    (void)world;
    const uint64_t *client = context;
    return *client << 48 | suggested;
}

static void show_provider(void) {
    uint64_t client = 7;
    const weft_id_provider provider = {.create = client_id, .context = &client, .concurrent = true};
    weft_world *world = weft_world_create(&(weft_world_desc){.id_provider = provider});

    printf("the first id of client 7 is %#" PRIx64 "\n", WEFT_SPAWN(world, WEFT_DEFAULT(Camera)));
    weft_world_destroy(world);
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    show_one(world);
    weft_world_clear(world, WEFT_CLEAR_ENTITIES);
    show_many(world);
    show_accessor(world);
    weft_world_destroy(world);
    show_provider();
    return 0;
}
