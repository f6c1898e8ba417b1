/* What a type must declare to be saved, and what becomes of older files when it declares more. */
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static memory_stream file;

static void forget_file(void) {
    stream_free(&file);
}

TestSuite(declaration, .fini = forget_file);

static void save_one(const weft_type *type, const void *value) {
    fixture_reopen((fixture_desc){0});
    cr_assert(weft_spawn(world, &(weft_value){type, value}, 1));
    ASSERT_OK(stream_save(&file, world));
}

/* On success the value is that of entity 1. */
static weft_status load_as(const weft_type *type, weft_load_desc desc) {
    fixture_reopen((fixture_desc){0});
    ASSERT_OK(weft_type_register(world, type));
    return stream_load_with(&file, world, desc);
}

#define LOAD_AS(T) load_as(WEFT_TYPE(T), (weft_load_desc){0})

/* As a component, as a resource and as an event that waits. */
static void check_unsaveable(const weft_type *type, const char *cause, const char *fix) {
    for (int role = 0; role < 3; role++) {
        fixture_reopen((fixture_desc){.threads = 1});
        if (role == 0) cr_assert(weft_spawn(world, &(weft_value){type, NULL}, 1));
        if (role == 1) ASSERT_OK(weft_resource_set(world, type, NULL));
        if (role == 2) {
            weft_term reads = WEFT_READ_EVENTS(Health);
            reads.type = type;
            SYSTEM(.name = "reader", .run = idle, .terms = {reads});
            ASSERT_OK(weft_send(world, WEFT_NO_ENTITY, type, NULL));
        }
        ASSERT_FAILS(stream_save(&file, world), WEFT_ERR_INVALID, type->name, cause, fix);
        ASSERT_EQ(file.size, 0);
    }
}

typedef struct Hero {
    int32_t gold;
    float speed;
} Hero;
typedef struct Party {
    Hero heroes[2];
} Party;
WEFT_COMPONENT(Hero);
WEFT_COMPONENT(Party, .fields = WEFT_FIELDS(WEFT_STRUCT_FIELD(Party, heroes, Hero)));

WORLD_TEST(declaration, a_struct_with_no_fields_is_refused) {
    check_unsaveable(WEFT_TYPE(Hero), "no fields", "WEFT_MEMBERS(Hero, ...)");
    check_unsaveable(WEFT_TYPE(Party), "heroes", "WEFT_MEMBERS(Hero, ...)");
    check_unsaveable(WEFT_VARIANT(Hero, "spare"), "no fields", "WEFT_MEMBERS(Hero, ...)");
    check_unsaveable(&(weft_type){.name = "Mana", .size = 4}, "no fields", ".plain_bytes");
}

typedef const char *Texture;
typedef Texture Textures[2];
typedef struct Sprite {
    int32_t frame;
    Texture texture;
} Sprite;
typedef Sprite Addressed;
WEFT_COMPONENT(Texture);
WEFT_COMPONENT(Textures);
WEFT_COMPONENT(Addressed, .fields = WEFT_FIELDS(WEFT_MEMBERS(Addressed, frame),
                                                WEFT_FIELD(Addressed, texture,
                                                           sizeof(void *) == 8 ? WEFT_KIND_U64
                                                                               : WEFT_KIND_U32)));

WORLD_TEST(declaration, a_pointer_is_refused) {
    weft_type as_number = *WEFT_TYPE(Texture);
    as_number.kind = WEFT_KIND_U32;
    check_unsaveable(&as_number, "is a pointer", ".save");
    check_unsaveable(WEFT_TYPE(Texture), "is a pointer", ".save");
    check_unsaveable(WEFT_TYPE(Textures), "is a pointer", ".save");
    check_unsaveable(WEFT_TYPE(Addressed), "is a pointer", ".left_out");
}

static void init_sprite(void *value, void *context) {
    (void)context;
    ((Sprite *)value)->texture = "blank";
}

WEFT_COMPONENT(Sprite, .fields = WEFT_FIELDS(WEFT_MEMBERS(Sprite, frame)), .init = init_sprite,
               .left_out = WEFT_LEFT_OUT(Sprite, texture));

WORLD_TEST(declaration, a_member_that_is_left_out_loads_as_its_default) {
    save_one(WEFT_TYPE(Sprite), &(Sprite){3, "orc"});
    ASSERT_OK(LOAD_AS(Sprite));
    ASSERT_EQ(WEFT_GET(world, 1, Sprite)->frame, 3);
    ASSERT_TEXT(WEFT_GET(world, 1, Sprite)->texture, "blank");
}

typedef struct Stats {
    uint8_t level;
    int32_t gold;
    int32_t arrows;
    uint8_t lives;
    uint8_t keys;
} Stats;

#define STATS(...)                          \
    (&(weft_type){.name = "Stats",          \
                  .size = sizeof(Stats),    \
                  .align = _Alignof(Stats), \
                  .fields = WEFT_FIELDS(WEFT_MEMBERS(Stats, __VA_ARGS__))})

WORLD_TEST(declaration, alignment_shows_a_forgotten_member) {
    check_unsaveable(STATS(gold, arrows, lives, keys), "bytes 0 to 3", "WEFT_LEFT_OUT(Stats, ...)");
    check_unsaveable(STATS(level, arrows, lives, keys), "bytes 1 to 7", ".fields");
    check_unsaveable(STATS(level, gold, arrows, keys), "bytes 12 to 12", ".fields");
    check_unsaveable(STATS(level, gold, arrows), "bytes 12 to 15", ".fields");
    save_one(STATS(keys, lives, arrows, gold, level), NULL);
}

typedef struct Aligned {
    uint8_t flag;
    _Alignas(32) float lanes[2];
    struct {
        uint8_t kind;
        double weight;
    } load;
} Aligned;

WORLD_TEST(declaration, padding_from_alignas_or_a_nested_struct_is_no_forgotten_member) {
    const weft_type aligned = {
        .name = "Aligned",
        .size = sizeof(Aligned),
        .align = _Alignof(Aligned),
        .fields = WEFT_FIELDS(WEFT_MEMBERS(Aligned, flag, lanes, load.kind, load.weight))};
    const Aligned value = {1, {2, 3}, {4, 5}};
    save_one(&aligned, &value);
    ASSERT_OK(load_as(&aligned, (weft_load_desc){0}));
    ASSERT_EQ(((const Aligned *)weft_get(world, 1, &aligned))->load.weight, 5);
}

#ifdef WEFT_SHOWS_PADDING_
typedef Stats Keyless, Raw;
WEFT_COMPONENT(Keyless, .fields = WEFT_FIELDS(WEFT_MEMBERS(Keyless, level, gold, arrows, lives)));
WEFT_COMPONENT(Raw, .plain_bytes = true);

WORLD_TEST(declaration, the_mask_shows_a_forgotten_member_where_padding_could_be) {
    check_unsaveable(WEFT_TYPE(Keyless), "bytes 13 to 13", "WEFT_LEFT_OUT(Keyless, ...)");
}

WORLD_TEST(declaration, no_padding_reaches_a_file) {
    _Alignas(Raw) uint8_t bytes[sizeof(Raw)] = {1};
    save_one(WEFT_TYPE(Raw), bytes);
    memory_stream clean = file;
    file = (memory_stream){0};
    bytes[1] = bytes[3] = bytes[15] = 0xFF;
    save_one(WEFT_TYPE(Raw), bytes);
    cr_assert(file.size == clean.size && memcmp(file.bytes, clean.bytes, file.size) == 0);
    stream_free(&clean);
}
#endif

typedef enum Mood { CALM, ANGRY } Mood;
typedef int32_t Count;
typedef double Amount;
typedef uint8_t Small;
typedef int32_t Pair[2];
typedef weft_entity Id, Link;
typedef Position Point;
typedef Health Wrapped;
WEFT_COMPONENT_NAMED(Mood, "Value");
WEFT_COMPONENT_NAMED(Count, "Value");
WEFT_COMPONENT_NAMED(Amount, "Value");
WEFT_COMPONENT_NAMED(Small, "Value");
WEFT_COMPONENT_NAMED(Pair, "Value");
WEFT_COMPONENT_NAMED(Id, "Value");
WEFT_COMPONENT_NAMED(Link, "Value", .kind = WEFT_KIND_ENTITY);
WEFT_COMPONENT_NAMED(Point, "Value", .fields = WEFT_FIELDS(WEFT_MEMBERS(Point, x, y)));
WEFT_COMPONENT_NAMED(Wrapped, "Value", .fields = WEFT_FIELDS(WEFT_MEMBERS(Wrapped, points)));

WORLD_TEST(declaration, numbers_and_enums_need_nothing_and_convert_as_fields_do) {
    save_one(WEFT_TYPE(Mood), &(Mood){ANGRY});
    ASSERT_OK(LOAD_AS(Mood));
    ASSERT_EQ(*WEFT_GET(world, 1, Mood), ANGRY);
    save_one(WEFT_TYPE(Count), &(Count){300});
    ASSERT_OK(LOAD_AS(Amount));
    cr_assert(*WEFT_GET(world, 1, Amount) == 300);
    ASSERT_FAILS(LOAD_AS(Small), WEFT_ERR_FORMAT, "Value", "300");
    ASSERT_FAILS(LOAD_AS(Link), WEFT_ERR_FORMAT, "Value", "does not fit");
}

WORLD_TEST(declaration, a_number_may_later_state_its_kind_or_become_a_struct) {
    save_one(WEFT_TYPE(Id), &(Id){77});
    ASSERT_OK(LOAD_AS(Link));
    ASSERT_EQ(*WEFT_GET(world, 1, Link), 77);
    save_one(WEFT_TYPE(Count), &(Count){300});
    ASSERT_OK(LOAD_AS(Wrapped));
    ASSERT_EQ(WEFT_GET(world, 1, Wrapped)->points, 300);
    ASSERT_FAILS(LOAD_AS(Point), WEFT_ERR_FORMAT, "Value", "does not fit");
    save_one(WEFT_TYPE(Pair), (Pair){1, 2});
    ASSERT_OK(LOAD_AS(Point));
    cr_assert(WEFT_GET(world, 1, Point)->x == 1 && WEFT_GET(world, 1, Point)->y == 2);
}

/* As format 1 saved every type that had no fields. */
static void save_as_bytes(const char *name, const void *value, size_t size) {
    save_one(&(weft_type){.name = name, .size = size, .plain_bytes = true}, value);
}

typedef Hero Listed, Split;
WEFT_COMPONENT_NAMED(Listed, "Hero", .fields = WEFT_FIELDS(WEFT_MEMBERS(Listed, speed, gold)));
WEFT_COMPONENT_NAMED(Split, "Hero", .fields = WEFT_FIELDS(WEFT_MEMBERS(Split, gold, speed)),
                     .split = true);

WORLD_TEST(declaration, a_type_saved_as_bytes_loads_with_or_without_fields) {
    save_as_bytes("Hero", &(Hero){250, 1.5F}, sizeof(Hero));
    const weft_type *types[] = {WEFT_TYPE(Hero), WEFT_TYPE(Listed), WEFT_TYPE(Split)};
    for (size_t i = 0; i < LENGTH(types); i++) {
        ASSERT_OK(load_as(types[i], (weft_load_desc){0}));
        Hero hero;
        ASSERT_OK(weft_get_copy(world, 1, types[i], &hero));
        cr_assert(hero.gold == 250 && hero.speed == 1.5F);
    }
    save_as_bytes("Value", &(Count){300}, sizeof(Count));
    ASSERT_OK(LOAD_AS(Count));
    ASSERT_EQ(*WEFT_GET(world, 1, Count), 300);
    ASSERT_FAILS(LOAD_AS(Point), WEFT_ERR_FORMAT, "8 bytes, but 4");
}

WORLD_TEST(declaration, a_pointer_that_was_saved_as_bytes_is_not_loaded_once_it_is_left_out) {
    save_as_bytes("Sprite", &(Sprite){3, "orc"}, sizeof(Sprite));
    ASSERT_OK(LOAD_AS(Sprite));
    ASSERT_EQ(WEFT_GET(world, 1, Sprite)->frame, 3);
    ASSERT_TEXT(WEFT_GET(world, 1, Sprite)->texture, "blank");
}

typedef struct Sign {
    bool lit;
    char text[3];
} Sign;
WEFT_COMPONENT(Sign, .fields = WEFT_FIELDS(WEFT_MEMBERS(Sign, lit), WEFT_STRING_FIELD(Sign, text)));

WORLD_TEST(declaration, bytes_that_a_new_field_cannot_hold_are_refused) {
    save_as_bytes("Sign", "\2ab", sizeof(Sign));
    ASSERT_FAILS(LOAD_AS(Sign), WEFT_ERR_FORMAT, "lit", "cannot hold");
    save_as_bytes("Sign", "\1abc", sizeof(Sign));
    ASSERT_FAILS(LOAD_AS(Sign), WEFT_ERR_FORMAT, "text", "cannot hold");
}

typedef struct Renamed {
    int32_t coins;
    float speed;
} Renamed;
typedef Renamed Migrated;
typedef struct Replaced {
    float height;
    float speed;
} Replaced;
WEFT_COMPONENT_NAMED(Renamed, "Hero", .fields = WEFT_FIELDS(WEFT_MEMBERS(Renamed, coins, speed)));
WEFT_COMPONENT_NAMED(Migrated, "Hero",
                     .fields = WEFT_FIELDS(WEFT_FIELD(Migrated, coins, WEFT_KIND_I32, "gold"),
                                           WEFT_MEMBERS(Migrated, speed)));
WEFT_COMPONENT_NAMED(Replaced, "Hero",
                     .fields = WEFT_FIELDS(WEFT_MEMBERS(Replaced, height, speed)));

WORLD_TEST(declaration, a_field_that_may_have_been_renamed_is_refused_unless_the_loss_is_declared) {
    save_one(WEFT_TYPE(Listed), &(Hero){250, 2});
    ASSERT_FAILS(LOAD_AS(Renamed), WEFT_ERR_FORMAT, "Hero", "\"gold\"", "\"coins\"",
                 ".skip_unknown_fields");
    ASSERT_EQ(weft_entity_count(world), 0);
    ASSERT_OK(load_as(WEFT_TYPE(Renamed), (weft_load_desc){.skip_unknown_fields = true}));
    cr_assert(WEFT_GET(world, 1, Renamed)->coins == 0 && WEFT_GET(world, 1, Renamed)->speed == 2);
    ASSERT_OK(LOAD_AS(Replaced));
}

typedef struct ByPaths {
    Hero hero;
} ByPaths;
typedef ByPaths Whole;
WEFT_COMPONENT_NAMED(ByPaths, "Guest",
                     .fields = WEFT_FIELDS(WEFT_MEMBERS(ByPaths, hero.gold, hero.speed)));
WEFT_COMPONENT_NAMED(Whole, "Guest", .fields = WEFT_FIELDS(WEFT_STRUCT_FIELD(Whole, hero, Listed)));

WORLD_TEST(declaration, a_member_that_was_saved_by_paths_is_not_lost_when_declared_whole) {
    save_one(WEFT_TYPE(ByPaths), &(ByPaths){{250, 2}});
    ASSERT_FAILS(LOAD_AS(Whole), WEFT_ERR_FORMAT, "\"hero.gold\"", "as the file has it");
}

WORLD_TEST(declaration, a_field_with_a_former_name_loads_from_either) {
    save_one(WEFT_TYPE(Listed), &(Hero){250, 2});
    ASSERT_OK(LOAD_AS(Migrated));
    ASSERT_EQ(WEFT_GET(world, 1, Migrated)->coins, 250);
    ASSERT_OK(stream_save(&file, world));
    ASSERT_OK(LOAD_AS(Migrated));
    ASSERT_EQ(WEFT_GET(world, 1, Migrated)->coins, 250);
    ASSERT_OK(LOAD_AS(Renamed));
    ASSERT_EQ(WEFT_GET(world, 1, Renamed)->coins, 250);
}

#define PARTY_OF(field_name, T)                                    \
    (&(weft_type){.name = "Party",                                 \
                  .size = sizeof(Party),                           \
                  .fields = WEFT_FIELDS({.name = (field_name),     \
                                         .size = sizeof(Party),    \
                                         .kind = WEFT_KIND_STRUCT, \
                                         .type = WEFT_TYPE(T)})})

WORLD_TEST(declaration, a_rename_is_found_at_every_level) {
    save_one(PARTY_OF("heroes", Listed), &(Party){{{1, 0}, {2, 0}}});
    const weft_load_desc plain = {0};
    ASSERT_FAILS(load_as(PARTY_OF("members", Listed), plain), WEFT_ERR_FORMAT, "heroes", "members");
    ASSERT_FAILS(load_as(PARTY_OF("heroes", Renamed), plain), WEFT_ERR_FORMAT, "gold", "coins");
    const weft_type *migrated = PARTY_OF("heroes", Migrated);
    ASSERT_OK(load_as(migrated, plain));
    ASSERT_EQ(((const Party *)weft_get(world, 1, migrated))->heroes[1].gold, 2);
}

WORLD_TEST(declaration, a_file_loads_by_path_at_any_size_but_a_stream_has_a_limit) {
    const weft_type pose = {.name = "Pose", .size = 1 << 20, .transient = true};
    for (int i = 0; i < 40; i++)
        cr_assert(weft_spawn(world, &(weft_value){&pose, NULL}, 1));
    ASSERT_OK(stream_save(&file, world));
    ASSERT_FAILS(stream_load(&file, world), WEFT_ERR_LIMIT, ".size_limit");

    char path[] = P_tmpdir "/weft-declaration-XXXXXX";
    cr_assert(close(mkstemp(path)) == 0);
    ASSERT_OK(weft_world_save(world, path));
    const weft_status limited =
        weft_world_load_with(world, &(weft_load_desc){.path = path, .size_limit = 1 << 20});
    const weft_status unlimited = weft_world_load(world, path);
    unlink(path);
    ASSERT_FAILS(limited, WEFT_ERR_LIMIT, ".size_limit");
    ASSERT_OK(unlimited);
    ASSERT_EQ(weft_entity_count(world), 40);
}
