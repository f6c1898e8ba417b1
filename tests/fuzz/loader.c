/*
 * The input is a file. Its size and checksums are corrected, so that mutations reach the sections.
 * Its original last byte chooses the world that loads it.
 */
#include "core/snapshot/file/wire.h"
#include "tests/fuzz/targets.h"
#include "tests/support/heap.h"
#include "tests/support/memory_stream.h"
#include "tests/support/sample_game.h"

enum { MIGRATES = 1, IS_CHECKED = 2, PROVIDES_IDS = 4 };
enum { SIZE_LIMIT = 1 << 20, MOST_MEMORY = 8 << 20 };

/* Later versions of the sample game's types. The others are unknown, and skipped. */
typedef struct LaterPlate {
    double mass;
    int16_t armour;
} LaterPlate;

typedef struct LaterShip {
    char name[9];
    LaterPlate plates[1];
    float crew[5];
    double afloat, launched;
    float bearing;
    double speed;
    int64_t depth;
    uint8_t cargo;
    uint32_t added;
} LaterShip;

WEFT_COMPONENT(LaterPlate, .fields = WEFT_FIELDS(WEFT_FIELD(LaterPlate, mass, WEFT_KIND_F64),
                                                 WEFT_FIELD(LaterPlate, armour, WEFT_KIND_I16)));
WEFT_COMPONENT_NAMED(LaterShip, "Ship", .split = true,
                     .fields = WEFT_FIELDS(WEFT_STRING_FIELD(LaterShip, name),
                                           WEFT_STRUCT_FIELD(LaterShip, plates, LaterPlate),
                                           WEFT_FIELD(LaterShip, crew, WEFT_KIND_F32),
                                           WEFT_FIELD(LaterShip, afloat, WEFT_KIND_F64),
                                           WEFT_FIELD(LaterShip, launched, WEFT_KIND_F64),
                                           WEFT_FIELD(LaterShip, bearing, WEFT_KIND_F32),
                                           WEFT_FIELD(LaterShip, speed, WEFT_KIND_F64),
                                           WEFT_FIELD(LaterShip, depth, WEFT_KIND_I64),
                                           WEFT_FIELD(LaterShip, cargo, WEFT_KIND_U8),
                                           WEFT_FIELD(LaterShip, added, WEFT_KIND_U32)));

static void prepare_later_game(weft_world *world) {
    const weft_type *const types[] = {
        WEFT_TYPE(LaterShip), WEFT_TYPE(Note), &(weft_type){.name = "Captain"},
        &(weft_type){.name = "Anchored", .size = 1 << 14, .plain_bytes = true},
        &(weft_type){.name = "Signal", .size = 4, .transient = true}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        PROMISE(weft_type_register(world, types[i]) == WEFT_OK);
    PROMISE(WEFT_SPAWN(world, WEFT_VALUE(Note, note_new("before").text)));
}

static void count_error(weft_status status, const char *message, void *context) {
    PROMISE(status != WEFT_OK && message[0]);
    ++*(unsigned *)context;
}

static weft_entity accept_id(const weft_world *world, weft_entity suggested, void *context) {
    (void)world;
    (void)context;
    return suggested;
}

/* Whatever a load accepts can be saved, and loads back the same. */
static void check_round_trip(weft_world *world) {
    const uint64_t hash = weft_world_hash(world);
    memory_stream file = {0};
    const weft_status status = stream_save(&file, world);
    PROMISE(status == WEFT_OK || status == WEFT_ERR_LIMIT); /* The world has run out of stamps. */
    PROMISE(status != WEFT_OK || stream_load(&file, world) == WEFT_OK);
    PROMISE(weft_world_hash(world) == hash);
    stream_free(&file);
}

static bool try_load(memory_stream *file, weft_world *world, bool migrates,
                     const unsigned *errors) {
    const uint64_t hash = weft_world_hash(world);
    const unsigned earlier = *errors;
    const weft_status status = stream_load_with(
        file, world, (weft_load_desc){.skip_unknown_types = migrates, .size_limit = SIZE_LIMIT});
    PROMISE(weft_world_validate(world) == WEFT_OK);
    PROMISE(*errors - earlier == (status != WEFT_OK));
    if (status == WEFT_OK) return true;
    PROMISE(status == WEFT_ERR_FORMAT || status == WEFT_ERR_LIMIT);
    PROMISE(weft_world_hash(world) == hash);
    return false;
}

bool fuzz_loader(const uint8_t *bytes, size_t size) {
    const unsigned choice = size ? bytes[size - 1] : 0;
    test_heap heap = {.cap = MOST_MEMORY};
    unsigned errors = 0;
    weft_world *world = weft_world_create(
        &(weft_world_desc){.allocator = heap_allocator(&heap),
                           .on_error = count_error,
                           .error_context = &errors,
                           .checked = choice & IS_CHECKED,
                           .id_provider.create = choice & PROVIDES_IDS ? accept_id : NULL});
    sample_game game = {0};
    if (choice & MIGRATES) {
        prepare_later_game(world);
    } else {
        game = sample_game_prepare(world, NULL);
        sample_game_populate(&game, 2);
    }

    memory_stream file = {0};
    PROMISE(stream_write(bytes, size, &file));
    try_load(&file, world, choice & MIGRATES, &errors);
    if (size >= WF_HEADER_SIZE + WF_CHECKSUM_SIZE) wf_envelope_seal(file.bytes, size);
    const bool loaded = try_load(&file, world, choice & MIGRATES, &errors);
    stream_free(&file);
    if (loaded) check_round_trip(world);
    /* A frame may fail, as when the ids run out, but must leave the world valid. */
    if (loaded && game.world) (void)sample_game_run(&game, 2);
    PROMISE(weft_world_validate(world) == WEFT_OK);
    weft_world_destroy(world);
    PROMISE(!heap.failures && !heap.misuses && !heap.bytes && !notes_alive());
    return loaded;
}
