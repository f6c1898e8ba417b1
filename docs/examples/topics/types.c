/* Declaring types: values that own memory, fields, one array per field, and metadata. */
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

typedef struct Health {
    int points;
} Health;
WEFT_COMPONENT(Health, .fields = WEFT_FIELDS(WEFT_MEMBERS(Health, points)));
WEFT_COMPONENT_VARIANT(Shield, Health, "shield"); /* Another type with the same layout. */
WEFT_TAG(Frozen);                                 /* No data. */

typedef struct Path {
    int *steps;
} Path;

static void free_path(void *value, void *context) {
    (void)context;
    free(((Path *)value)->steps);
}
WEFT_COMPONENT(Path, .destroy = free_path); /* Runs once for each value. */

typedef struct Plate {
    uint8_t armour;
    float wear;
} Plate;
WEFT_COMPONENT(Plate, .fields = WEFT_FIELDS(WEFT_MEMBERS(Plate, armour, wear)));

typedef struct Ship {
    char name[16];
    int32_t cargo[3];
    Plate plates[4];
    weft_entity escort;
    const void *mesh;
} Ship;
WEFT_COMPONENT(Ship,
               .fields = WEFT_FIELDS(WEFT_STRING_FIELD(Ship, name), WEFT_MEMBERS(Ship, cargo),
                                     WEFT_STRUCT_FIELD(Ship, plates, Plate),
                                     WEFT_FIELD(Ship, escort, WEFT_KIND_ENTITY)),
               .left_out = WEFT_LEFT_OUT(Ship, mesh));

typedef struct Purse {
    int32_t coins; /* Older saves have it as "gold". */
} Purse;
WEFT_COMPONENT(Purse, .fields = WEFT_FIELDS(WEFT_FIELD(Purse, coins, WEFT_KIND_I32, "gold")));

typedef struct Position {
    float x, y;
} Position;
WEFT_COMPONENT(Position, .fields = WEFT_FIELDS(WEFT_MEMBERS(Position, x, y)), .split = true);

static void fall(weft_view *view) {
    float *y = WEFT_COLUMN_FIELD_MUT(view, Position, y); /* An array of y alone. */
    for (size_t i = 0; i < view->count; i++)
        y[i] -= 1;
}

static void show_variant(weft_world *world) {
    const weft_entity knight =
        WEFT_SPAWN(world, WEFT_VALUE(Health, 10), WEFT_VALUE(Shield, 3), WEFT_DEFAULT(Frozen));
    WEFT_SET(world, knight, Path, calloc(8, sizeof(int)));
    printf("Health is %d, and %s is %d\n", WEFT_GET(world, knight, Health)->points,
           WEFT_TYPE(Shield)->name, WEFT_GET(world, knight, Shield)->points);
}

static void show_field(void) {
    weft_field wear;
    if (weft_field_find(WEFT_TYPE(Ship), "plates[2].wear", &wear))
        printf("plates[2].wear is %zu bytes at offset %zu\n", wear.size, wear.offset);
}

static void show_split(weft_world *world) {
    WEFT_SPAWN(world, WEFT_VALUE(Position, 1, 10));
    const weft_entity stone = WEFT_SPAWN(world, WEFT_VALUE(Position, 2, 20));
    weft_query *falling =
        weft_query_create(world, &(weft_query_desc){.terms = {WEFT_WRITE(Position)}});
    weft_query_each(falling, fall, NULL);

    Position place = {0};
    WEFT_GET_COPY(world, stone, Position, &place);
    printf("the stone fell to (%.0f, %.0f)\n", (double)place.x, (double)place.y);
}

static void show_metadata(weft_world *world) {
    const weft_meta health = {.name = "Hit points", .color = 0xE04040FF, .group = "combat"};
    const weft_meta shield = {.name = "Shield", .base = WEFT_TYPE(Health)};
    weft_type_set_meta(world, WEFT_TYPE(Health), &health);
    weft_type_set_meta(world, WEFT_TYPE(Shield), &shield); /* It gets Health's colour and group. */

    const weft_meta *resolved = weft_type_meta(world, WEFT_TYPE(Shield));
    printf("%s is in the group %s\n", resolved->name, resolved->group);
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    show_variant(world);
    show_field();
    show_split(world);
    show_metadata(world);
    weft_world_destroy(world);
    return 0;
}
