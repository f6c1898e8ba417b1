// Uses the macros for entities, commands, terms and views from C++17, and checks what each did.
#include <weft/weft.h>

#include <cstdio>
#include <cstring>

struct Position {
    float x, y;
};
struct Health {
    int points;
};
struct Armour {
    int points;
};
struct Leader {
    weft_entity entity;
};
struct Score {
    int points;
};
WEFT_COMPONENT(Position, .fields = WEFT_FIELDS(WEFT_FIELD(Position, x, WEFT_KIND_F32),
                                               WEFT_FIELD(Position, y, WEFT_KIND_F32)));
WEFT_COMPONENT(Health);
WEFT_COMPONENT_NAMED(Armour, "gear.Armour");
WEFT_COMPONENT(Leader);
WEFT_COMPONENT(Score);
WEFT_TAG(Frozen);
WEFT_TAG(Flying);

#ifdef NOT_TRIVIALLY_COPYABLE
struct Owner {
    ~Owner() {}
};
WEFT_COMPONENT(Owner);
#endif

static int failures;

static void check(bool holds, const char *text) {
    if (holds) return;
    std::fprintf(stderr, "false: %s\n", text);
    failures++;
}
#define CHECK(condition) check(condition, #condition)

#define STATUS_TEXT(status, text) CHECK(std::strcmp(weft_status_text(status), text) == 0);

static void change_at_once(weft_world *world) {
    const Health health{7};
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Position, 1, 2),
                                          WEFT_VALUE_FROM(Health, &health), WEFT_DEFAULT(Frozen));
    CHECK(WEFT_GET(world, entity, Position)->y == 2);
    CHECK(WEFT_GET_MUT(world, entity, Health)->points++ == 7);
    CHECK(WEFT_SET_FROM(world, entity, Health, &health) == WEFT_OK);
    CHECK(WEFT_GET(world, entity, Health)->points == 7);
    Health copy{};
    CHECK(WEFT_GET_COPY(world, entity, Health, &copy) == WEFT_OK && copy.points == 7);
    CHECK(WEFT_SET(world, entity, Armour, 3) == WEFT_OK);
    CHECK(weft_type_find(world, "gear.Armour")->size == WEFT_TYPE(Armour)->size);
    CHECK(WEFT_ADD(world, entity, Flying) == WEFT_OK && WEFT_HAS(world, entity, Flying));
    CHECK(WEFT_REMOVE(world, entity, Frozen) == WEFT_OK && !WEFT_HAS(world, entity, Frozen));
    weft_despawn(world, entity);
}

static void change_later(weft_world *world) {
    weft_commands *commands = weft_world_commands(world);
    const Health health{9};
    const weft_entity entity = WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Frozen));
    WEFT_DEFER_SET(commands, entity, Position, 3, 4);
    WEFT_DEFER_SET_FROM(commands, entity, Health, &health);
    WEFT_DEFER_ADD(commands, entity, Flying);
    WEFT_DEFER_REMOVE(commands, entity, Frozen);
    CHECK(weft_flush(world) == WEFT_OK);
    CHECK(WEFT_GET(world, entity, Position)->y == 4);
    CHECK(WEFT_GET(world, entity, Health)->points == 9);
    CHECK(WEFT_HAS(world, entity, Flying) && !WEFT_HAS(world, entity, Frozen));
    weft_despawn(world, entity);
}

static void use_own_rows(weft_view *view) {
    CHECK(WEFT_COLUMN(view, Leader) == nullptr && WEFT_COLUMN_MUT(view, Armour) == nullptr);
    WEFT_COLUMN_MUT(view, Position)[0].x += static_cast<float>(WEFT_COLUMN(view, Health)[0].points);
}

static void use_the_rest(weft_view *view) {
    const weft_entity leader = WEFT_RESOURCE(view, Leader)->entity;
    WEFT_RESOURCE_MUT(view, Score)->points += WEFT_LOOKUP(view, leader, Health)->points;
    WEFT_LOOKUP_MUT(view, leader, Position)->y = 8;
    const weft_accessor health = WEFT_VIEW_ACCESSOR(view, Health);
    CHECK(weft_accessor_get(&health, leader) == WEFT_LOOKUP(view, leader, Health));
}

static void run_systems(weft_world *world) {
    const Leader leader{
        WEFT_SPAWN(world, WEFT_DEFAULT(Position), WEFT_VALUE(Health, 5), WEFT_DEFAULT(Flying))};
    CHECK(WEFT_RESOURCE_SET_FROM(world, Leader, &leader) == WEFT_OK);
    CHECK(WEFT_RESOURCE_SET(world, Score, 10) == WEFT_OK);
    const weft_accessor health = WEFT_ACCESSOR(world, Health);
    CHECK(weft_accessor_get(&health, leader.entity) == WEFT_GET(world, leader.entity, Health));

    weft_schedule *schedule = weft_schedule_create(world, nullptr);
    const weft_system_desc own_rows{"own_rows",
                                    use_own_rows,
                                    nullptr,
                                    {WEFT_WRITE(Position), WEFT_READ(Health),
                                     WEFT_READ_OPTIONAL(Leader), WEFT_WRITE_OPTIONAL(Armour),
                                     WEFT_WITH(Flying), WEFT_WITHOUT(Frozen)}};
    const weft_system_desc the_rest{"the_rest",
                                    nullptr,
                                    use_the_rest,
                                    {WEFT_READ_RESOURCE(Leader), WEFT_WRITE_RESOURCE(Score),
                                     WEFT_READ_OTHERS(Health), WEFT_WRITE_OTHERS(Position)}};
    CHECK(weft_system_add(schedule, &own_rows) == WEFT_OK);
    CHECK(weft_system_add(schedule, &the_rest) == WEFT_OK);
    CHECK(weft_schedule_run(schedule, 1, nullptr) == WEFT_OK);
    CHECK(WEFT_RESOURCE_GET(world, Score)->points == 15);
    CHECK(WEFT_GET(world, leader.entity, Position)->x == 5);
    CHECK(WEFT_GET(world, leader.entity, Position)->y == 8);
}

int main() {
    WEFT_STATUSES(STATUS_TEXT)
    weft_world *world = weft_world_create(nullptr);
    change_at_once(world);
    change_later(world);
    run_systems(world);
    weft_world_destroy(world);
    return failures != 0;
}
