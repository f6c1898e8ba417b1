// Declares nested fields, lists of tags, variants and default values from C++17.
#include <weft/weft.h>

#include <array>
#include <cstring>
#include <new>

struct Plate {
    float armour;
};
struct Ship {
    char name[16];
    Plate plates[3];
};
WEFT_COMPONENT(Plate, .fields = WEFT_FIELDS(WEFT_FIELD(Plate, armour, WEFT_KIND_F32)));
WEFT_COMPONENT(Ship, .fields = WEFT_FIELDS(WEFT_STRING_FIELD(Ship, name),
                                           WEFT_STRUCT_FIELD(Ship, plates, Plate)));
WEFT_COMPONENT_VARIANT(Spare, Plate, "spare");
WEFT_TAGS(Red, Green, Blue);

namespace game {
struct Health {
    int points = 100;
};
} // namespace game

template <typename Type> void construct(void *value, void *) {
    new (value) Type();
}
using game::Health;
WEFT_COMPONENT(Health, .fields = WEFT_FIELDS(WEFT_MEMBERS(Health, points)),
               .init = construct<Health>);

struct Mana {
    int points = 100;
};
WEFT_COMPONENT(Mana, .fields = WEFT_FIELDS(WEFT_MEMBERS(Mana, points)));

enum class Stance : int16_t { guard, charge };
struct Knight {
    Stance stance;
    std::array<float, 2> place;
    const char *banner;
};
WEFT_COMPONENT(Stance);
WEFT_COMPONENT(Knight, .fields = WEFT_FIELDS(WEFT_MEMBERS(Knight, stance, place)),
               .left_out = WEFT_LEFT_OUT(Knight, banner));

static bool discard(const void *, size_t, void *) {
    return true;
}

static bool deduces_kinds(weft_world *world) {
    const weft_field *fields = WEFT_TYPE(Knight)->fields;
    weft_save_desc desc;
    desc.write = discard;
    return fields[0].kind == WEFT_KIND_I16 && fields[1].kind == WEFT_KIND_F32 &&
           WEFT_SPAWN(world, WEFT_DEFAULT(Stance), WEFT_DEFAULT(Knight)) &&
           weft_world_hash(world) && weft_world_save_with(world, &desc) == WEFT_OK;
}

static bool takes_defaults_from_init_alone(weft_world *world) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Mana));
    return WEFT_GET(world, entity, Health)->points == 100 &&
           WEFT_GET(world, entity, Mana)->points == 0;
}

static bool finds_a_nested_field() {
    weft_field field;
    return weft_field_find(WEFT_TYPE(Ship), "plates[2].armour", &field) &&
           field.offset == offsetof(Ship, plates) + 2 * sizeof(Plate) &&
           weft_field_find(WEFT_TYPE(Ship), "name", &field) && field.kind == WEFT_KIND_STRING;
}

static bool tells_tags_apart(weft_world *world) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_DEFAULT(Green), WEFT_VALUE(Spare, 2));
    return WEFT_HAS(world, entity, Green) && !WEFT_HAS(world, entity, Blue) &&
           !WEFT_HAS(world, entity, Plate) && WEFT_GET(world, entity, Spare)->armour == 2 &&
           weft_has(world, entity, WEFT_VARIANT(Plate, "spare")) &&
           std::strcmp(WEFT_TYPE(Spare)->name, "Plate<spare>") == 0;
}

int main() {
    weft_world *world = weft_world_create(nullptr);
    const bool passed = finds_a_nested_field() && tells_tags_apart(world) &&
                        takes_defaults_from_init_alone(world) && deduces_kinds(world);
    weft_world_destroy(world);
    return !passed;
}
