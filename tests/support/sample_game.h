/*
 * A small game with every kind of content that a file can have.
 * tests/core/snapshot/file/version1.weft is a save of it, so its types and rules must stay as they
 * are. It needs no test framework.
 */
#ifndef TESTS_SAMPLE_GAME_H
#define TESTS_SAMPLE_GAME_H

#include <weft/weft.h>

/* Owns its text, and has no `copy`. */
typedef struct Note {
    char *text;
} Note;

Note note_new(const char *text);
void note_destroy(void *value, void *context);
uint64_t note_hash(const void *value, void *context);
bool note_save(const void *value, weft_write_fn *write, void *stream, void *context);
const char *note_load(void *value, const void *bytes, size_t size, void *context);
/* How many texts have been made and not destroyed. */
long notes_alive(void);

typedef struct Plate {
    uint8_t armour;
    float mass;
} Plate;

typedef struct Ship {
    bool afloat;
    int8_t heel;
    uint8_t masts;
    int16_t depth;
    uint16_t crew[3];
    int32_t debt;
    uint32_t cargo;
    int64_t launched;
    uint64_t serial;
    float speed;
    double bearing;
    weft_entity escort;
    char name[12];
    Plate plates[2];
} Ship;

typedef struct Captain {
    uint16_t age;
    Note motto;
} Captain;

typedef struct Buoy {
    uint32_t x, y;
} Buoy;

typedef struct Tally {
    uint64_t sum;
} Tally;

typedef struct Wake {
    uint32_t foam[4];
} Wake;

typedef struct Signal {
    uint32_t code;
} Signal;

static inline void captain_destroy(void *value, void *context) {
    note_destroy(&((Captain *)value)->motto, context);
}

WEFT_COMPONENT(Note, .destroy = note_destroy, .hash = note_hash, .save = note_save,
               .load = note_load);
WEFT_COMPONENT(Plate, .fields = WEFT_FIELDS(WEFT_FIELD(Plate, armour, WEFT_KIND_U8),
                                            WEFT_FIELD(Plate, mass, WEFT_KIND_F32)));
WEFT_COMPONENT(
    Ship, .fields = WEFT_FIELDS(
              WEFT_FIELD(Ship, afloat, WEFT_KIND_BOOL), WEFT_FIELD(Ship, heel, WEFT_KIND_I8),
              WEFT_FIELD(Ship, masts, WEFT_KIND_U8), WEFT_FIELD(Ship, depth, WEFT_KIND_I16),
              WEFT_FIELD(Ship, crew, WEFT_KIND_U16), WEFT_FIELD(Ship, debt, WEFT_KIND_I32),
              WEFT_FIELD(Ship, cargo, WEFT_KIND_U32), WEFT_FIELD(Ship, launched, WEFT_KIND_I64),
              WEFT_FIELD(Ship, serial, WEFT_KIND_U64), WEFT_FIELD(Ship, speed, WEFT_KIND_F32),
              WEFT_FIELD(Ship, bearing, WEFT_KIND_F64), WEFT_FIELD(Ship, escort, WEFT_KIND_ENTITY),
              WEFT_STRING_FIELD(Ship, name), WEFT_STRUCT_FIELD(Ship, plates, Plate)));
WEFT_COMPONENT(Captain, .destroy = captain_destroy,
               .fields = WEFT_FIELDS(WEFT_FIELD(Captain, age, WEFT_KIND_U16),
                                     WEFT_STRUCT_FIELD(Captain, motto, Note)));
WEFT_COMPONENT(Buoy, .split = true,
               .fields = WEFT_FIELDS(WEFT_FIELD(Buoy, x, WEFT_KIND_U32),
                                     WEFT_FIELD(Buoy, y, WEFT_KIND_U32)));
WEFT_COMPONENT(Tally, .plain_bytes = true);
WEFT_COMPONENT(Wake, .transient = true);
WEFT_COMPONENT(Signal, .fields = WEFT_FIELDS(WEFT_FIELD(Signal, code, WEFT_KIND_U32)));
WEFT_TAGS(Anchored, Bell);

/* The game's first entities. */
enum { FLAGSHIP = 1, ESCORT, TENDER, DINGHY, GHOST, FIRST_BUOY };
enum { VERSION1_BUOYS = 140, VERSION1_FRAMES = 7 };

typedef struct sample_game {
    weft_world *world;
    weft_schedule *schedule;
    weft_group *watch;
    weft_query *moved; /* The buoys that have changed since it last ran. */
} sample_game;

/* Adds the types and the rules, but no contents. `pool` may be NULL. These abort on failure. */
sample_game sample_game_prepare(weft_world *world, weft_pool *pool);
void sample_game_populate(const sample_game *game, uint32_t buoys);
/* Returns the first error. */
weft_status sample_game_run(const sample_game *game, unsigned frames);

#endif
