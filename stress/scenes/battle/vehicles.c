/* Vehicles. A hull moves as a soldier does. Its child is a turret, whose children are the guns. */
#include "stress/scenes/battle/battle.h"

#define TRAVERSE 4.0F     /* Radians a second. */
#define ON_TARGET 0.1F    /* Radians. */
#define HULL_TURNING 1.0F /* Radians for each metre sideways. */

/* Each wave waits for the longest chunk of the one before. */
enum { WAVE_GRAIN = 64 };

static const Mount turret_mount = {{-0.2F, 0}, {1, 0}};
static const Mount gun_mounts[] = {{{0.6F, -0.15F}, {1, 0}}, {{0.6F, 0.15F}, {1, 0}}};
_Static_assert(2 + COUNT_OF(gun_mounts) == ENTITIES_PER_VEHICLE, "a hull, a turret and the guns");

static Pose mounted(const Pose *parent, const Mount *mount) {
    return (Pose){vec_add(parent->at, vec_rotate(mount->at, parent->facing)),
                  vec_rotate(mount->facing, parent->facing)};
}

static bool attach(weft_commands *commands, weft_entity child, weft_entity parent) {
    return child && weft_defer_set_parent(commands, child, parent) == WEFT_OK;
}

bool battle_mount_turret(weft_commands *commands, weft_entity hull, Pose pose, army side,
                         Rng *rng) {
    const Pose turret_pose = mounted(&pose, &turret_mount);
    const weft_entity turret = WEFT_DEFER_SPAWN(
        commands, WEFT_VALUE(Turret, .side = side), WEFT_VALUE_FROM(Mount, &turret_mount),
        WEFT_VALUE_FROM(Pose, &turret_pose), WEFT_DEFAULT(Target));
    if (!attach(commands, turret, hull)) return false;
    for (const Mount *mount = gun_mounts; mount < gun_mounts + COUNT_OF(gun_mounts); mount++) {
        const Pose gun_pose = mounted(&turret_pose, mount);
        const Weapon weapon = {side, 60, (uint16_t)rng_below(rng, 75)};
        const Rng own_rng = fork_rng(rng);
        const weft_entity gun = WEFT_DEFER_SPAWN(
            commands, WEFT_VALUE_FROM(Weapon, &weapon), WEFT_VALUE_FROM(Mount, mount),
            WEFT_VALUE_FROM(Pose, &gun_pose), WEFT_VALUE_FROM(Rng, &own_rng));
        if (!attach(commands, gun, turret)) return false;
    }
    return true;
}

/*
 * Turns the turret by at most `max_angle`, and returns whether it was on target. Uses sin(x) = x
 * for small angles.
 */
static bool traverse(Mount *mount, const Pose *pose, vec target, float max_angle) {
    const vec bearing = vec_unrotate(vec_towards(pose->at, target, 1), pose->facing);
    const bool near = bearing.x > 0 && fabsf(bearing.y) < max_angle;
    const float angle = near ? bearing.y : copysignf(max_angle, bearing.y);
    mount->facing = vec_unit(vec_rotate(mount->facing, (vec){1, angle}));
    return bearing.x > 0 && fabsf(bearing.y) < ON_TARGET;
}

static void aim(weft_view *view) {
    const Grid *grid = WEFT_RESOURCE(view, Grid);
    const Pose *pose = WEFT_COLUMN(view, Pose);
    Mount *mount = WEFT_COLUMN_MUT(view, Mount);
    Target *target = WEFT_COLUMN_MUT(view, Target);
    Turret *turret = WEFT_COLUMN_MUT(view, Turret);
    for (size_t i = 0; i < view->count; i++) {
        battle_update_target(view, grid, &target[i], pose[i].at, turret[i].side);
        turret[i].on_target = target[i].enemy &&
                              traverse(&mount[i], &pose[i], target[i].seen_at, TRAVERSE * view->dt);
    }
}

weft_status battle_add_aiming(weft_schedule *schedule) {
    return weft_system_add(
        schedule, &(weft_system_desc){.name = "aim",
                                      .each = aim,
                                      .terms = {WEFT_WRITE(Turret), WEFT_WRITE(Mount),
                                                WEFT_WRITE(Target), WEFT_READ(Pose), TARGET_TERMS},
                                      .grain = SEARCH_GRAIN,
                                      .require_parallel = true});
}

static void drive(weft_view *view) {
    const Position *position = WEFT_COLUMN(view, Position);
    const Velocity *velocity = WEFT_COLUMN(view, Velocity);
    Pose *pose = WEFT_COLUMN_MUT(view, Pose);
    for (size_t i = 0; i < view->count; i++) {
        const vec pull = vec_scale(velocity[i], HULL_TURNING * view->dt);
        pose[i] = (Pose){position[i], vec_unit(vec_add(pose[i].facing, pull))};
    }
}

/* One wave for the turrets, and one for the guns. */
static void propagate(weft_view *view) {
    const Mount *mount = WEFT_COLUMN(view, Mount);
    Pose *pose = WEFT_COLUMN_MUT(view, Pose);
    for (size_t i = 0; i < view->count; i++) {
        const Pose *parent = WEFT_PARENT_VALUE(view, i, Pose);
        if (parent) pose[i] = mounted(parent, &mount[i]);
    }
}

static void place_children(weft_view *view, weft_entity parent, const Pose *above) {
    for (weft_entity child = weft_view_first_child(view, parent); child;
         child = weft_view_next_sibling(view, child)) {
        const Mount *mount = WEFT_LOOKUP(view, child, Mount);
        Pose *pose = WEFT_LOOKUP_MUT(view, child, Pose);
        if (!mount || !pose) continue;
        *pose = mounted(above, mount);
        place_children(view, child, pose);
    }
}

static void propagate_serially(weft_view *view) {
    const Pose *pose = WEFT_COLUMN(view, Pose);
    for (size_t i = 0; i < view->count; i++)
        place_children(view, view->entities[i], &pose[i]);
}

weft_status battle_add_transforms(weft_schedule *schedule, unsigned serial) {
    const weft_system_desc in_waves = {
        .name = "transforms",
        .each = propagate,
        .terms = {WEFT_WRITE(Pose), WEFT_READ(Mount), WEFT_READ_PARENT(Pose)},
        .grain = WAVE_GRAIN,
        .require_parallel = true};
    const weft_system_desc from_each_root = {.name = "transforms",
                                             .each = propagate_serially,
                                             .terms = {WEFT_READ(Pose), WEFT_WITH(Vehicle),
                                                       WEFT_WRITE_OTHERS(Pose),
                                                       WEFT_READ_OTHERS(Mount)}};
    const weft_system_desc systems[] = {
        {.name = "drive",
         .each = drive,
         .terms = {WEFT_WRITE(Pose), WEFT_READ(Position), WEFT_READ(Velocity)}},
        is_serial(serial, HOT_TRANSFORMS) ? from_each_root : in_waves,
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}
