/*
 * A game's frame: two armies of soldiers and vehicles that patrol, shoot, die and are reinforced.
 * The field grows with the population, so the crowding, and the cost of each entity, stay the same
 * at any size.
 */
#include "stress/scenes/battle/battle.h"

enum {
    DEFAULT_ENTITIES = 100000,
    SQUARE_METRES_PER_ENTITY = 4,
    ENTITIES_PER_CAMP = 200,
    /* The field starts with its steady-state amount of debris. */
    ENTITIES_PER_DEBRIS = 6
};

static Field make_field(uint32_t entities) {
    const float side = sqrtf((float)entities * SQUARE_METRES_PER_ENTITY);
    /* An even number of columns gives both armies the same number of camps. */
    const uint32_t columns = 2 * (1 + (uint32_t)(sqrtf((float)entities / ENTITIES_PER_CAMP) / 2));
    return (Field){.side = side,
                   .camp_spacing = side / (float)columns,
                   .camps = columns * columns,
                   .entities = entities};
}

static weft_status set_resources(weft_world *world, const Field *field) {
    weft_status status = WEFT_RESOURCE_SET_FROM(world, Field, field);
    if (status == WEFT_OK) status = WEFT_RESOURCE_SET(world, Census, 0);
    if (status == WEFT_OK) status = WEFT_RESOURCE_SET(world, Score, .hits = {0});
    if (status == WEFT_OK) status = WEFT_RESOURCE_SET(world, Orders, .rallying = {false});
    return status;
}

/* Some tags are in no term, so a small battle might not know them when it loads a larger one. */
static weft_status register_tags(weft_world *world) {
    const weft_type *const tags[] = {WEFT_TYPE(Red), WEFT_TYPE(Blue), WEFT_TYPE(Vehicle),
                                     WEFT_TYPE(Debris)};
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < sizeof tags / sizeof(const weft_type *) && status == WEFT_OK; i++)
        status = weft_type_register(world, tags[i]);
    return status;
}

static weft_status add_systems(weft_schedule *schedule, unsigned serial) {
    weft_status status = battle_add_census(schedule, serial);
    if (status == WEFT_OK) status = battle_add_impacts(schedule, serial);
    if (status == WEFT_OK) status = battle_add_aiming(schedule);
    if (status == WEFT_OK) status = battle_add_movement(schedule);
    if (status == WEFT_OK) status = battle_add_transforms(schedule, serial);
    if (status == WEFT_OK) status = battle_add_firing(schedule);
    if (status == WEFT_OK) status = battle_add_lifecycle(schedule, serial);
    return status;
}

/* Spawns camp number `index`, with its share of the field's entities around it. */
static weft_status spawn_camp(weft_world *world, const Field *field, uint32_t index, Rng *rng) {
    const uint32_t columns = (uint32_t)sqrtf((float)field->camps);
    const uint32_t column = index % columns, row = index / columns;
    const army side = (column + row) % 2 ? BLUE : RED;
    const Position centre =
        vec_scale((vec){(float)column + 0.5F, (float)row + 0.5F}, field->camp_spacing);
    const Rng own_rng = fork_rng(rng);
    if (!WEFT_SPAWN(world, WEFT_VALUE(Camp, .side = side), WEFT_VALUE_FROM(Position, &centre),
                    WEFT_VALUE_FROM(Rng, &own_rng)))
        return WEFT_ERR_NO_MEMORY;

    weft_commands *commands = weft_world_commands(world);
    const uint32_t share = (field->entities + index) / field->camps;
    const size_t debris = share / ENTITIES_PER_DEBRIS;
    for (size_t i = 0; i < debris; i++)
        if (!battle_spawn_debris(commands, centre, rng)) return WEFT_ERR_NO_MEMORY;
    for (size_t made = 1 + debris; made < share;) {
        const size_t parts = battle_recruit(commands, field, side, centre, share - made, rng);
        if (!parts) return WEFT_ERR_NO_MEMORY;
        made += parts;
    }
    return weft_flush(world);
}

static weft_status create(weft_world *world, weft_schedule *schedule, const scene_params *params) {
    const Field field =
        make_field(params->entities ? (uint32_t)params->entities : DEFAULT_ENTITIES);
    Rng rng = {params->seed};
    weft_status status = set_resources(world, &field);
    if (status == WEFT_OK) status = register_tags(world);
    if (status == WEFT_OK) status = add_systems(schedule, params->serial);
    for (uint32_t camp = 0; camp < field.camps && status == WEFT_OK; camp++)
        status = spawn_camp(world, &field, camp, &rng);
    return status;
}

static void sum_reinforcements(weft_view *view) {
    const Camp *camp = WEFT_COLUMN(view, Camp);
    for (size_t i = 0; i < view->count; i++)
        *(uint64_t *)view->context += camp[i].sent;
}

static uint64_t count_reinforcements(weft_world *world) {
    uint64_t sent = 0;
    weft_query *camps = weft_query_create(world, &(weft_query_desc){.terms = {WEFT_READ(Camp)}});
    weft_query_each(camps, sum_reinforcements, &sent);
    weft_query_destroy(camps);
    return sent;
}

static scene_stats stats(weft_world *world) {
    const Score score = *WEFT_RESOURCE_GET(world, Score);
    return (scene_stats){.list = {
                             {"red", scene_count(world, WEFT_TYPE(Red))},
                             {"blue", scene_count(world, WEFT_TYPE(Blue))},
                             {"vehicles", scene_count(world, WEFT_TYPE(Vehicle))},
                             {"projectiles", scene_count(world, WEFT_TYPE(Projectile))},
                             {"debris", scene_count(world, WEFT_TYPE(Debris))},
                             {"hits", score.hits[RED] + score.hits[BLUE]},
                             {"red_kills", score.kills[RED]},
                             {"blue_kills", score.kills[BLUE]},
                             {"reinforcements", count_reinforcements(world)},
                         }};
}

const scene battle_scene = {
    .name = "battle",
    .summary = "A game's frame of 24 systems: two armies, 100000 entities by default",
    .default_frames = 300,
    .hot_systems = {[HOT_GATHER] = "gather",
                    [HOT_SORT] = "sort",
                    [HOT_TRANSFORMS] = "transforms",
                    [HOT_HITS] = "hits",
                    [HOT_DEATHS] = "deaths"},
    .create = create,
    .stats = stats,
};
