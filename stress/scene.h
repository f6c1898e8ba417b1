/*
 * A scene fills a world and a schedule. All its state lives in that world, which destroys it. To
 * add a scene, define one of these and list it in scene.c.
 */
#ifndef STRESS_SCENE_H
#define STRESS_SCENE_H

#include <weft/weft.h>

enum { SCENE_MAX_ENTITIES = 50000000, SCENE_MAX_FIGURES = 8 };

typedef struct scene_params {
    size_t entities; /**< 0: the scene's own choice. */
    uint64_t seed;
} scene_params;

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

/** Runs one frame of the schedule that a scene has filled. */
weft_status scene_run_frame(weft_schedule *schedule);

#endif
