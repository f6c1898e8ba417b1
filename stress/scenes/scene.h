/*
 * A scene fills a world and a schedule. All its state lives in that world, which destroys it. To
 * add a scene, define one of these and list it in scene.c.
 */
#ifndef STRESS_SCENE_H
#define STRESS_SCENE_H

#include <weft/weft.h>

enum {
    SCENE_MAX_ENTITIES = 50000000,
    SCENE_MAX_FIGURES = 10,
    SCENE_MAX_HOT_SYSTEMS = 8,
    SCENE_ALL_SERIAL = (1 << SCENE_MAX_HOT_SYSTEMS) - 1,
    SCENE_PLAYERS = 2
};

typedef struct scene_params {
    size_t entities; /**< 0: the scene's own choice. */
    uint64_t seed;
    unsigned serial; /**< Bit i asks for the serial form of the scene's hot system i. */
} scene_params;

typedef enum scene_verb { SCENE_CARRY_ON, SCENE_RALLY, SCENE_DISMISS, SCENE_VERBS } scene_verb;

/** What a player does in one frame. All zero is nothing. Only `battle` has players. */
typedef struct scene_order {
    uint8_t verb; /**< A scene_verb. */
    uint8_t x, y; /**< A place, in 256ths of the field. */
} scene_order;

/** All that a frame takes from outside its world. */
typedef struct scene_input {
    scene_order orders[SCENE_PLAYERS];
} scene_input;

/** Counts that show what a scene has done. The list ends at the first with no name. */
typedef struct scene_figures {
    struct {
        const char *name;
        uint64_t value;
    } list[SCENE_MAX_FIGURES + 1];
    /** One figure that is no count, if it has a name. */
    struct {
        const char *name;
        double value;
    } measure;
} scene_figures;

typedef struct scene {
    const char *name;
    const char *summary;
    uint64_t default_frames;
    /** For a scene whose frames grow faster than its entities: the most that a check should use. */
    size_t most_quick_entities;
    /** The systems that also have a serial form, which gives the same hash. NULL ends the list. */
    const char *hot_systems[SCENE_MAX_HOT_SYSTEMS + 1];
    weft_status (*create)(weft_world *world, weft_schedule *schedule, const scene_params *params);
    scene_figures (*figures)(weft_world *world);
} scene;

extern const scene life_scene, battle_scene, nbody_scene;

/** Every scene, then NULL. */
extern const scene *const all_scenes[];

/** NULL if there is none. */
const scene *scene_find(const char *name);

/** `wanted`, or fewer if the scene would be slow with as many. */
size_t scene_quick_entities(const scene *sized, size_t wanted);

/** Adds the systems in order, up to the first that fails. */
weft_status scene_add_systems(weft_schedule *schedule, const weft_system_desc *systems,
                              size_t count);

/** How many entities have `type`. */
size_t scene_count(weft_world *world, const weft_type *type);

/** Fails the frame for a cause of the scene's own. Only one system of a scene may call it. */
void scene_fail(const weft_view *view, weft_status status);

/** The input of the frame that `view` is part of. A run with no `args` has no orders. */
scene_input scene_input_of(const weft_view *view);

/** Runs one frame of the schedule that a scene has filled. */
weft_status scene_run_frame_with(weft_schedule *schedule, scene_input input);

/** The same with no orders. */
weft_status scene_run_frame(weft_schedule *schedule);

#endif
