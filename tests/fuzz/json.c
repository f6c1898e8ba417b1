/* The input is JSON text for a type with every kind of field, an owning one among them. */
#include "tests/fuzz/targets.h"
#include "tests/support/sample_game.h"

#include <string.h>
#include <weft/json.h>

/* Keeps whatever JSON it is given, but null. */
static const char *keep_text(void *value, const char *text, void *context) {
    note_destroy(value, context);
    *(Note *)value = note_new(text);
    return strcmp(text, "null") == 0 ? "give it anything else" : NULL;
}

static size_t give_text(const void *value, char *text, size_t capacity, void *context) {
    (void)context;
    return (size_t)snprintf(text, capacity, "%s", ((const Note *)value)->text);
}

typedef Note Raw;
WEFT_COMPONENT(Raw, .destroy = note_destroy, .hash = note_hash, .to_json = give_text,
               .from_json = keep_text);

typedef struct Fleet {
    Ship ship;
    float floats[2];
    double doubles[2];
    Raw raw;
} Fleet;

static void fleet_destroy(void *value, void *context) {
    note_destroy(&((Fleet *)value)->raw, context);
}

static bool fleet_copy(void *to, const void *from, void *context) {
    (void)context;
    Fleet *copy = memcpy(to, from, sizeof(Fleet));
    copy->raw = note_new(copy->raw.text);
    return true;
}

WEFT_COMPONENT(Fleet, .destroy = fleet_destroy, .copy = fleet_copy,
               .fields = WEFT_FIELDS(WEFT_STRUCT_FIELD(Fleet, ship, Ship),
                                     WEFT_FIELD(Fleet, floats, WEFT_KIND_F32),
                                     WEFT_FIELD(Fleet, doubles, WEFT_KIND_F64),
                                     WEFT_STRUCT_FIELD(Fleet, raw, Raw)));

static void count_error(weft_status status, const char *message, void *context) {
    PROMISE((status == WEFT_ERR_FORMAT || status == WEFT_ERR_LIMIT) && message[0]);
    ++*(unsigned *)context;
}

/* Whatever was read can be written, and that reads back with the same bits. */
static void check_round_trip(weft_world *world, weft_entity entity) {
    const uint64_t hash = weft_world_hash(world);
    const size_t length = WEFT_JSON_GET(world, entity, Fleet, NULL, 0);
    char *text = malloc(length + 1);
    PROMISE(length && WEFT_JSON_GET(world, entity, Fleet, text, length + 1) == length);
    PROMISE(WEFT_SET(world, entity, Fleet, .raw = note_new("1")) == WEFT_OK);
    PROMISE(WEFT_JSON_SET(world, entity, Fleet, text) == WEFT_OK);
    PROMISE(weft_world_hash(world) == hash);
    free(text);
}

bool fuzz_json(const uint8_t *bytes, size_t size) {
    char *text = calloc(size + 1, 1);
    PROMISE(text);
    if (size) memcpy(text, bytes, size);
    unsigned errors = 0;
    weft_world *world =
        weft_world_create(&(weft_world_desc){.on_error = count_error, .error_context = &errors});
    const weft_entity entity =
        WEFT_SPAWN(world, WEFT_VALUE(Fleet, .ship.name = "Wren", .raw = note_new("0")));
    const uint64_t hash = weft_world_hash(world);
    const bool accepted = WEFT_JSON_SET(world, entity, Fleet, text) == WEFT_OK;
    if (accepted)
        check_round_trip(world, entity);
    else
        PROMISE(weft_world_hash(world) == hash);
    PROMISE(errors == !accepted);
    weft_world_destroy(world);
    PROMISE(!notes_alive());
    free(text);
    return accepted;
}
