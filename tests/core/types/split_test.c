/* Types with an array for each field, default values, and the calls that work in either layout. */
#include "tests/support/fixture.h"

typedef struct Motion {
    uint8_t mode;
    double speed;
    int32_t spin[3];
} Motion;

typedef Motion WholeMotion;

typedef struct Cargo {
    uint8_t slot;
    Owned load;
} Cargo;

static int inits;

static void motion_init(void *value, void *context) {
    (void)context;
    cr_assert(is_zeroed(value, sizeof(Motion)));
    ((Motion *)value)->speed = 1.5;
    inits++;
}

static void cargo_destroy(void *value, void *context) {
    owned_destroy(&((Cargo *)value)->load, context);
}

static bool cargo_copy(void *to, const void *from, void *context) {
    ((Cargo *)to)->slot = ((const Cargo *)from)->slot;
    return owned_copy(&((Cargo *)to)->load, &((const Cargo *)from)->load, context);
}

#define MOTION_FIELDS                                                                             \
    WEFT_FIELDS(WEFT_FIELD(Motion, mode, WEFT_KIND_U8), WEFT_FIELD(Motion, speed, WEFT_KIND_F64), \
                WEFT_FIELD(Motion, spin, WEFT_KIND_I32))
WEFT_COMPONENT(Motion, .fields = MOTION_FIELDS, .init = motion_init, .split = true);
/* The same name, and so for another world. */
WEFT_COMPONENT_NAMED(WholeMotion, "Motion", .fields = MOTION_FIELDS, .init = motion_init);
WEFT_COMPONENT(Cargo,
               .fields = WEFT_FIELDS(WEFT_FIELD(Cargo, slot, WEFT_KIND_U8),
                                     WEFT_STRUCT_FIELD(Cargo, load, Owned)),
               .destroy = cargo_destroy, .copy = cargo_copy, .split = true);

static Motion motion(int32_t seed) {
    return (Motion){(uint8_t)seed, seed, {seed, -seed, 2 * seed}};
}

static double speed_of(const weft_type *type, weft_entity entity) {
    Motion value;
    ASSERT_OK(weft_get_copy(world, entity, type, &value));
    return value.speed;
}

static void speed_up(weft_view *view) {
    double *speeds = WEFT_COLUMN_FIELD_MUT(view, Motion, speed);
    const uint8_t *modes = WEFT_COLUMN_FIELD(view, Motion, mode);
    const int32_t(*spins)[3] = WEFT_COLUMN_FIELD(view, Motion, spin);
    for (size_t i = 0; i < view->count; i++)
        speeds[i] += modes[i] + spins[i][2];
}

static void follow(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    const Target *targets = WEFT_COLUMN(view, Target);
    for (size_t i = 0; i < view->count; i++)
        health[i].points = (int32_t)*WEFT_LOOKUP_FIELD(view, targets[i].entity, Motion, speed);
}

static void brake(weft_view *view) {
    *WEFT_LOOKUP_FIELD_MUT(view, 1, Motion, speed) = -1;
}

FRAME_TEST(split, systems_get_an_array_for_each_field) {
    for (int32_t i = 0; i < 1000; i++)
        WEFT_SPAWN(world, WEFT_VALUE_FROM(Motion, (Motion[]){motion(i)}), WEFT_DEFAULT(Health),
                   WEFT_VALUE(Target, (weft_entity)(1000 - i)));
    cr_assert(WEFT_GET_FIELD(world, 1, Motion, speed) + 1 ==
              WEFT_GET_FIELD(world, 2, Motion, speed));
    cr_assert(is_aligned(WEFT_GET_FIELD(world, 1, Motion, mode), 64));
    SYSTEM(.name = "speed up", .each = speed_up, .terms = {WEFT_WRITE(Motion)}, .grain = 50);
    SYSTEM(.name = "brake", .run = brake, .terms = {WEFT_WRITE_OTHERS(Motion)});
    SYSTEM(.name = "follow", .each = follow,
           .terms = {WEFT_WRITE(Health), WEFT_READ(Target), WEFT_READ_OTHERS(Motion)});
    ASSERT_OK(run_frame());
    for (int32_t i = 0; i < 1000; i++)
        ASSERT_EQ(health_of((weft_entity)(1000 - i)), i ? 3 * i + (uint8_t)i : -1);
}

static uint64_t hash_after_everything(const weft_type *type) {
    fixture_reopen((fixture_desc){0});
    static Motion values[500];
    for (int32_t i = 0; i < (int32_t)LENGTH(values); i++)
        values[i] = motion(i);
    ASSERT_OK(WEFT_SPAWN_MANY(world, NULL, WEFT_LOT(LENGTH(values), {type, values}),
                              WEFT_LOT(9, {type, NULL})));
    for (weft_entity entity = 1; entity < 400; entity += 10) {
        const weft_value value = {type, &values[entity + 50]};
        weft_spawn(world, &value, 1);
        weft_defer_spawn(commands, &value, 1);
        weft_clone(world, entity);
        ASSERT_OK(WEFT_ADD(world, entity, Frozen));
        ASSERT_OK(weft_despawn(world, entity + 1));
        ASSERT_OK(weft_set(world, entity + 2, type, value.data));
        ASSERT_OK(WEFT_SET_MANY(world, entity + 3, value));
        ASSERT_OK(weft_remove(world, entity + 4, type));
        ASSERT_OK(weft_defer_set(commands, entity + 4, type, value.data));
        ASSERT_OK(weft_defer_set(commands, entity + 5, type, value.data));
        ASSERT_OK(WEFT_DEFER_ADD(commands, entity + 6, Burning));
        ASSERT_OK(weft_defer_despawn(commands, entity + 7));
        *(double *)weft_get_field_mut(world, entity + 8, type, offsetof(Motion, speed)) += 0.5;
    }
    ASSERT_OK(weft_flush(world));
    ASSERT_OK(weft_world_trim(world));
    cr_assert_eq(speed_of(type, 5), 51.0);
    cr_assert_eq(speed_of(type, 9), 8.5);
    return weft_world_hash(world);
}

WORLD_TEST(split, every_operation_gives_what_it_gives_for_whole_values) {
    ASSERT_EQ(hash_after_everything(WEFT_TYPE(Motion)),
              hash_after_everything(WEFT_TYPE(WholeMotion)));
}

#define NEW_CARGO(payload) WEFT_VALUE(Cargo, 1, owned_new(payload))

WORLD_TEST(split, owning_values_are_copied_and_destroyed_whole) {
    for (int32_t i = 0; i < 6; i++)
        WEFT_SPAWN(world, NEW_CARGO(i));
    const weft_entity clone = weft_clone(world, 6);
    ASSERT_EQ(WEFT_GET_FIELD(world, clone, Cargo, load)->payload, 5);
    const Owned replaced = *WEFT_GET_FIELD(world, 1, Cargo, load);
    ASSERT_OK(WEFT_SET(world, 1, Cargo, 2, owned_new(10)));
    ASSERT_EQ(times_destroyed(replaced), 1);
    ASSERT_OK(WEFT_REMOVE(world, 2, Cargo));
    ASSERT_OK(WEFT_SET_MANY(world, 3, NEW_CARGO(11)));
    ASSERT_OK(WEFT_DEFER_SET(commands, 4, Cargo, 2, owned_new(12)));
    ASSERT_OK(weft_defer_despawn(commands, 5));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(WEFT_GET_FIELD(world, 4, Cargo, load)->payload, 12);
}

static void assert_defaults(const weft_type *type) {
    fixture_reopen((fixture_desc){0});
    const Motion given = motion(7);
    const weft_value by_default = {type, NULL};
    inits = 0;
    weft_spawn(world, &by_default, 1);
    ASSERT_OK(WEFT_SPAWN_MANY(world, NULL, WEFT_LOT(1, {type, NULL}), {.rows = 3},
                              WEFT_LOT(1, {type, &given})));
    ASSERT_OK(weft_add(world, 3, type));
    ASSERT_OK(weft_defer_add(commands, 4, type));
    ASSERT_OK(WEFT_SET_MANY(world, 5, by_default));
    ASSERT_OK(weft_set(world, 6, type, NULL));
    weft_defer_spawn(commands, &by_default, 1);
    /* A default value that is never stored is never made. */
    ASSERT_OK(weft_defer_set(commands, weft_defer_spawn(commands, &by_default, 1), type, &given));
    ASSERT_OK(weft_defer_despawn(commands, weft_defer_spawn(commands, &by_default, 1)));
    ASSERT_OK(weft_flush(world));
    for (weft_entity entity = 1; entity <= 7; entity++)
        cr_assert_eq(speed_of(type, entity), 1.5);
    cr_assert_eq(speed_of(type, 8), 7.0);
    ASSERT_EQ(inits, 7);
}

WORLD_TEST(split, init_makes_the_default_value_on_every_path) {
    assert_defaults(WEFT_TYPE(Motion));
    assert_defaults(WEFT_TYPE(WholeMotion));
}

typedef Health Bare;
WEFT_COMPONENT(Bare);

static void misuse_view(weft_view *view) {
    cr_assert(is_zeroed(WEFT_COLUMN(view, Motion), sizeof(Motion)));
    cr_assert(is_zeroed(WEFT_LOOKUP(view, 1, Motion), sizeof(Motion)));
    cr_assert_not_null(WEFT_COLUMN_FIELD(view, Health, points));
    cr_assert_not_null(WEFT_COLUMN_FIELD_MUT(view, Motion, speed));
    cr_assert_null(WEFT_COLUMN_FIELD(view, Cargo, slot));
}

WORLD_TEST(split, a_pointer_to_what_is_not_there_is_refused) {
    const weft_entity entity =
        WEFT_SPAWN(world, WEFT_DEFAULT(Motion), WEFT_DEFAULT(Health), WEFT_DEFAULT(Bare));
    cr_assert(WEFT_HAS(world, entity, Motion));
    ASSERT_REFUSED(WEFT_GET(world, entity, Motion), WEFT_ERR_INVALID, "\"Motion\"",
                   "weft_get_copy");
    ASSERT_REFUSED(WEFT_GET_MUT(world, entity, Motion), WEFT_ERR_INVALID, ".split");
    ASSERT_REFUSED(weft_get_field(world, entity, WEFT_TYPE(Motion), 1), WEFT_ERR_INVALID,
                   "offset 1");
    ASSERT_REFUSED(WEFT_GET_FIELD(world, entity, Bare, points), WEFT_ERR_INVALID, ".fields");
    ASSERT_FAILS(EACH(misuse_view, NULL, WEFT_READ(Motion), WEFT_READ_OTHERS(Motion),
                      WEFT_READ(Health), WEFT_READ_OPTIONAL(Cargo)),
                 WEFT_ERR_INVALID, "weft_column:", ".split");
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_lookup:", ".split");
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_column_field:", "WEFT_COLUMN");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "weft_column_field_mut:", "WEFT_WRITE(Motion)");
}

WORLD_TEST(split, read_is_silent_where_require_reports_an_error) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 4), WEFT_DEFAULT(Frozen));
    Position untouched = {1, 2};
    ASSERT_EQ(weft_get_copy(world, entity, WEFT_TYPE(Position), &untouched), WEFT_ERR_ABSENT);
    ASSERT_EQ(weft_get_copy(world, 9, WEFT_TYPE(Position), &untouched), WEFT_ERR_DEAD_ENTITY);
    ASSERT_EQ(untouched.y, 2);
    ASSERT_OK(weft_get_copy(world, entity, WEFT_TYPE(Frozen), NULL));
    ASSERT_FAILS(weft_get_copy(world, entity, WEFT_TYPE(Health), NULL), WEFT_ERR_INVALID, "NULL");
    ASSERT_FAILS(weft_get_copy(world, entity, NULL, &untouched), WEFT_ERR_INVALID, "NULL");
    ASSERT_EQ(WEFT_REQUIRE(world, entity, Health)->points, 4);
    ASSERT_REFUSED(WEFT_REQUIRE(world, entity, Position), WEFT_ERR_ABSENT, "\"Position\"");
    ASSERT_REFUSED(WEFT_REQUIRE(world, 9, Health), WEFT_ERR_DEAD_ENTITY, "\"Health\"", "dead");
}
