/* Hashes, trackers and diffs agree on which values are equal, and on which types they refuse. */
#include "tests/support/fixture.h"

#include <stdlib.h>
#include <string.h>

typedef enum verdict { EQUAL, DIFFERENT } verdict;

static weft_world *world_with(weft_value value, bool as_resource) {
    weft_world *made = another_world();
    if (as_resource)
        ASSERT_OK(weft_resource_set(made, value.type, value.data));
    else
        cr_assert(weft_spawn(made, &value, 1));
    return made;
}

static weft_status diff_worlds(weft_world *a, weft_world *b, weft_difference *difference) {
    weft_snapshot *first = weft_snapshot_create(a);
    weft_snapshot *second = weft_snapshot_create(b);
    const weft_status status = weft_snapshot_diff(first, second, difference);
    weft_snapshot_destroy(first);
    weft_snapshot_destroy(second);
    return status;
}

static size_t poll_count(weft_tracker *tracker) {
    const weft_change *changes;
    size_t count;
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
    return count;
}

/* These types own nothing in fact, so a value may be passed more than once. */
static verdict compare(const weft_type *type, const void *a, const void *b) {
    fixture_reopen((fixture_desc){0});
    const weft_entity entity = weft_spawn(world, &(weft_value){type, a}, 1);
    weft_tracker *tracker = weft_tracker_create(world, &(weft_tracker_desc){.type = type});
    ASSERT_EQ(poll_count(tracker), 1);
    ASSERT_OK(weft_set(world, entity, type, b));
    const bool differs = poll_count(tracker) != 0;
    for (int as_resource = 0; as_resource < 2; as_resource++) {
        weft_world *first = world_with((weft_value){type, a}, as_resource);
        weft_world *second = world_with((weft_value){type, b}, as_resource);
        cr_assert(weft_world_hash(first) && weft_type_hash(first, type));
        ASSERT_EQ(weft_world_hash(first) != weft_world_hash(second), differs);
        ASSERT_EQ(weft_type_hash(first, type) != weft_type_hash(second, type), differs);
        weft_difference difference;
        ASSERT_OK(diff_worlds(first, second, &difference));
        ASSERT_EQ(difference.kind != WEFT_DIFFERENCE_NONE, differs);
        weft_world_destroy(first);
        weft_world_destroy(second);
    }
    return differs ? DIFFERENT : EQUAL;
}

static void check_refused(const weft_type *type, const char *fix) {
    for (int as_resource = 0; as_resource < 2; as_resource++) {
        weft_world *own = world_with((weft_value){type, NULL}, as_resource);
        ASSERT_REFUSED(weft_world_hash(own), WEFT_ERR_INVALID, "weft_world_hash", type->name, fix);
        ASSERT_REFUSED(weft_type_hash(own, type), WEFT_ERR_INVALID, type->name, fix);
        ASSERT_REFUSED(weft_tracker_create(own, &(weft_tracker_desc){.type = type}),
                       WEFT_ERR_INVALID, type->name, fix);
        weft_difference difference;
        ASSERT_FAILS(diff_worlds(own, own, &difference), WEFT_ERR_INVALID, type->name, fix);
        weft_world_destroy(own);
    }
}

typedef struct Shot {
    bool friendly;
    double damage;
} Shot;
WEFT_COMPONENT(Shot);

typedef struct Volley {
    Shot shots[3];
    uint8_t count;
    int32_t range;
} Volley;
WEFT_COMPONENT(Volley, .fields = WEFT_FIELDS(WEFT_STRUCT_FIELD(Volley, shots, Shot),
                                             WEFT_MEMBERS(Volley, count, range)));

#ifdef WEFT_SHOWS_PADDING_
typedef struct Volley Salvo;
WEFT_COMPONENT(Salvo);
WEFT_COMPONENT_VARIANT(Reserve, Salvo, "reserve");

typedef struct Volley Barrage;
WEFT_COMPONENT(Barrage, .fields = WEFT_FIELDS(WEFT_FIELD(Barrage, shots, WEFT_KIND_U8),
                                              WEFT_MEMBERS(Barrage, count, range)));

static bool is_volley_padding(size_t at) {
    if (at >= offsetof(Volley, count))
        return at > offsetof(Volley, count) &&
               (at < offsetof(Volley, range) || at >= offsetof(Volley, range) + sizeof(int32_t));
    return at % sizeof(Shot) && at % sizeof(Shot) < offsetof(Shot, damage);
}

WORLD_TEST(comparison, each_byte_counts_unless_it_is_padding) {
    const weft_type *types[] = {WEFT_TYPE(Volley), WEFT_TYPE(Salvo), WEFT_TYPE(Reserve),
                                WEFT_TYPE(Barrage)};
    static const Volley zero;
    for (size_t i = 0; i < LENGTH(types); i++) {
        for (size_t at = 0; at < sizeof(Volley); at++) {
            _Alignas(Volley) uint8_t bytes[sizeof(Volley)] = {0};
            bytes[at] = 1;
            cr_assert_eq(compare(types[i], &zero, bytes), is_volley_padding(at) ? EQUAL : DIFFERENT,
                         "%s, byte %zu", types[i]->name, at);
        }
    }
}

typedef struct Flags {
    unsigned low : 3;
} Flags;
WEFT_COMPONENT(Flags);

WORLD_TEST(comparison, the_unused_bits_beside_a_bit_field_do_not_count) {
    Flags flags[3];
    memset(flags, 0, sizeof flags);
    memset(&flags[1], 0xFF, sizeof *flags);
    flags[0].low = flags[1].low = 5;
    ASSERT_EQ(compare(WEFT_TYPE(Flags), &flags[0], &flags[1]), EQUAL);
    ASSERT_EQ(compare(WEFT_TYPE(Flags), &flags[0], &flags[2]), DIFFERENT);
}

WORLD_TEST(comparison, a_copy_of_a_worlds_descriptor_keeps_the_mask) {
    weft_world *source = another_world();
    ASSERT_OK(weft_type_register(source, WEFT_TYPE(Shot)));
    const weft_type copy = *weft_type_find(source, "Shot");
    _Alignas(Shot) const uint8_t bytes[2][sizeof(Shot)] = {{1}, {1, 0xFF}};
    weft_world *first = world_with((weft_value){&copy, bytes[0]}, false);
    weft_world *second = world_with((weft_value){&copy, bytes[1]}, false);
    weft_world_destroy(source);
    cr_assert(weft_world_hash(first) && weft_world_hash(first) == weft_world_hash(second));
    weft_world_destroy(first);
    weft_world_destroy(second);
}

typedef struct Arsenal {
    Shot shots[20000];
} Arsenal;
typedef struct Terrain {
    float heights[100000];
} Terrain;
WEFT_COMPONENT(Arsenal);
WEFT_COMPONENT(Terrain);

WORLD_TEST(comparison, a_very_large_struct_is_refused_only_if_it_has_padding) {
    check_refused(WEFT_TYPE(Arsenal), "WEFT_MEMBERS(Arsenal, ...)");
    static Terrain hill;
    hill.heights[99999] = 1;
    ASSERT_EQ(compare(WEFT_TYPE(Terrain), NULL, &hill), DIFFERENT);
}
#else
WORLD_TEST(comparison, a_struct_is_refused_where_the_compiler_shows_no_padding) {
    check_refused(WEFT_TYPE(Shot), "WEFT_MEMBERS(Shot, ...)");
    check_refused(WEFT_TYPE(Volley), "WEFT_MEMBERS(Shot, ...)");
}
#endif

WORLD_TEST(comparison, a_descriptor_filled_in_by_hand_must_say_what_its_bytes_are) {
    const weft_type mana = {.name = "Mana", .size = 4};
    check_refused(&mana, "WEFT_MEMBERS(Mana, ...)");
    const weft_type stated[] = {{.name = "Mana", .size = 4, .kind = WEFT_KIND_I32},
                                {.name = "Mana", .size = 4, .plain_bytes = true}};
    for (size_t i = 0; i < LENGTH(stated); i++) {
        ASSERT_EQ(compare(&stated[i], &(int32_t){1}, &(int32_t){1}), EQUAL);
        ASSERT_EQ(compare(&stated[i], &(int32_t){1}, &(int32_t){1 << 24 | 1}), DIFFERENT);
    }
}

WORLD_TEST(comparison, a_resized_copy_of_a_descriptor_loses_what_the_compiler_showed) {
    weft_type larger = *WEFT_TYPE(Shot);
    larger.size *= 2;
    check_refused(&larger, ".plain_bytes");
}

WORLD_TEST(comparison, a_type_that_is_one_string_counts_up_to_its_nul) {
    const weft_type label = {.name = "Label", .size = 4, .kind = WEFT_KIND_STRING};
    ASSERT_EQ(compare(&label, "a\0b", "a\0c"), EQUAL);
    ASSERT_EQ(compare(&label, "a\0b", "b\0b"), DIFFERENT);
}

static void forget(void *value, void *context) {
    (void)value;
    (void)context;
}

typedef struct Unit {
    int32_t health;
    const char *name;
} Unit;

static bool copy_unit(void *to, const void *from, void *context) {
    (void)context;
    memcpy(to, from, sizeof(Unit));
    return true;
}

/* A name that begins with a capital goes in one piece, and any other letter by letter. */
static bool save_name(const void *value, weft_write_fn *write, void *stream, void *context) {
    (void)context;
    const char *name = ((const Unit *)value)->name;
    if (!name) return false;
    const size_t piece = name[0] < 'a' ? strlen(name) : 1;
    for (name++; *name; name += strnlen(name, piece))
        if (!write(name, strnlen(name, piece), stream)) return false;
    return true;
}

static const char *load_nothing(void *value, const void *bytes, size_t size, void *context) {
    (void)bytes;
    (void)size;
    forget(value, context);
    return "it is never loaded";
}

typedef Unit Listed, Saved, Addressed;
WEFT_COMPONENT(Unit, .destroy = forget, .copy = copy_unit);
WEFT_COMPONENT(Listed, .fields = WEFT_FIELDS(WEFT_MEMBERS(Listed, health)), .destroy = forget,
               .copy = copy_unit);
WEFT_COMPONENT(Saved, .destroy = forget, .copy = copy_unit, .save = save_name,
               .load = load_nothing);
WEFT_COMPONENT(Addressed,
               .fields = WEFT_FIELDS(WEFT_FIELD(Addressed, name,
                                                sizeof(void *) == 8 ? WEFT_KIND_U64
                                                                    : WEFT_KIND_U32)),
               .destroy = forget, .copy = copy_unit);

WORLD_TEST(comparison, an_owning_type_with_no_fields_hash_or_save_is_refused) {
    check_refused(WEFT_TYPE(Unit), ".hash");
    check_refused(WEFT_TYPE(Addressed), "no pointer");
}

WORLD_TEST(comparison, an_owning_type_counts_by_its_fields) {
    ASSERT_EQ(compare(WEFT_TYPE(Listed), &(Unit){1, "a"}, &(Unit){1, "b"}), EQUAL);
    ASSERT_EQ(compare(WEFT_TYPE(Listed), &(Unit){1, "a"}, &(Unit){2, "a"}), DIFFERENT);
}

WORLD_TEST(comparison, an_owning_type_counts_by_what_it_saves_in_whatever_pieces) {
    const Unit unit = {1, "Aragorn the Ranger"};
    ASSERT_EQ(compare(WEFT_TYPE(Saved), &unit, &(Unit){2, "aragorn the Ranger"}), EQUAL);
    ASSERT_EQ(compare(WEFT_TYPE(Saved), &unit, &(Unit){1, "Aragorn the Rangel"}), DIFFERENT);
    ASSERT_EQ(compare(WEFT_TYPE(Saved), &unit, &(Unit){1, "Anagorn the Ranger"}), DIFFERENT);
}

WORLD_TEST(comparison, a_save_that_fails_refuses_the_hash) {
    WEFT_SPAWN(world, WEFT_DEFAULT(Saved));
    ASSERT_REFUSED(weft_world_hash(world), WEFT_ERR_INVALID, "Saved", ".save failed");
}

WORLD_TEST(comparison, a_type_whose_values_do_not_count_is_not_refused) {
    const uint64_t empty = weft_world_hash(world);
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Unit)));
    const weft_type cache = {.name = "Cache", .size = 8, .transient = true};
    ASSERT_OK(weft_resource_set(world, &cache, NULL));
    ASSERT_EQ(weft_world_hash(world), empty);
    ASSERT_OK(weft_despawn(world, WEFT_SPAWN(world, WEFT_DEFAULT(Unit))));
    weft_spawn(world, &(weft_value){&cache, NULL}, 1);
    cr_assert(weft_world_hash(world));
    weft_difference difference;
    ASSERT_OK(diff_worlds(world, world, &difference));
}

WORLD_TEST(comparison, a_provided_object_does_not_count) {
    const uint64_t world_hash = weft_world_hash(world);
    const uint64_t type_hash = weft_type_hash(world, WEFT_TYPE(Score));
    Score score = {1};
    Unit unit = {0};
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Score, &score));
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Unit, &unit));
    ASSERT_OK(weft_resource_provide(world, WEFT_TYPE(Frozen), &errors));
    ASSERT_EQ(weft_world_hash(world), world_hash);
    ASSERT_EQ(weft_type_hash(world, WEFT_TYPE(Score)), type_hash);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    cr_assert_neq(weft_world_hash(world), world_hash);
    destroy_world();
}

WORLD_TEST(comparison, a_tracker_refuses_a_type_that_can_no_longer_be_compared) {
    weft_type handle = {.name = "Handle", .size = 8, .plain_bytes = true};
    ASSERT_OK(weft_type_register(world, &handle));
    weft_tracker *tracker = weft_tracker_create(world, &(weft_tracker_desc){.type = &handle});
    handle.plain_bytes = false;
    ASSERT_OK(weft_type_register(world, &handle));
    const weft_change *changes;
    size_t count;
    ASSERT_FAILS(weft_tracker_poll(tracker, &changes, &count), WEFT_ERR_INVALID, "Handle");
}

__extension__ typedef struct Nothing {
} Nothing;
WEFT_COMPONENT(Nothing);

WORLD_TEST(comparison, a_struct_with_no_members_is_a_tag) {
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Nothing)));
    const weft_entity entity = weft_spawn(world, NULL, 0);
    const uint64_t without = weft_world_hash(world);
    ASSERT_OK(WEFT_ADD(world, entity, Nothing));
    cr_assert(WEFT_HAS(world, entity, Nothing));
    const uint64_t with = weft_world_hash(world);
    cr_assert(with && with != without);
}
