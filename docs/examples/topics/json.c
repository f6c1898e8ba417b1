/* A component as JSON: a partial update, a rejected one, and a type with custom callbacks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/json.h>
#include <weft/weft.h>

typedef struct Color {
    unsigned rgb;
} Color;

static size_t write_color(const void *value, char *text, size_t capacity, void *context) {
    (void)context;
    return (size_t)snprintf(text, capacity, "\"#%06x\"", ((const Color *)value)->rgb);
}

static const char *read_color(void *value, const char *text, void *context) {
    (void)context;
    if (strlen(text) != 9 || text[1] != '#' || strspn(text + 2, "0123456789abcdef") != 6)
        return "write it as \"#rrggbb\"";
    ((Color *)value)->rgb = (unsigned)strtoul(text + 2, NULL, 16);
    return NULL;
}

WEFT_COMPONENT(Color, .fields = WEFT_FIELDS(WEFT_MEMBERS(Color, rgb)), .to_json = write_color,
               .from_json = read_color);

typedef struct Ship {
    float mass;
    uint8_t armour[2];
    Color paint;
} Ship;
WEFT_COMPONENT(Ship, .fields = WEFT_FIELDS(WEFT_FIELD(Ship, mass, WEFT_KIND_F32),
                                           WEFT_FIELD(Ship, armour, WEFT_KIND_U8),
                                           WEFT_STRUCT_FIELD(Ship, paint, Color)));

static void print_error(weft_status status, const char *message, void *context) {
    (void)status;
    (void)context;
    puts(message);
}

int main(void) {
    weft_world *world = weft_world_create(&(weft_world_desc){.on_error = print_error});
    const weft_entity ship = WEFT_SPAWN(world, WEFT_VALUE(Ship, .mass = 900, .armour = {40, 60}));
    WEFT_JSON_SET(world, ship, Ship, "{\"mass\": 1250.5, \"paint\": \"#ff8000\"}");
    WEFT_JSON_SET(world, ship, Ship, "{\"mass\": 1, \"armour\": [0, 256]}"); /* Changes nothing. */

    char text[256];
    if (WEFT_JSON_GET(world, ship, Ship, text, sizeof text)) puts(text);

    weft_world_destroy(world);
    return 0;
}
