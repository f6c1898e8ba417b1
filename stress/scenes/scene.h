/*
 * A scene is a simulation that fills a world and a schedule, and keeps all its state in that world.
 * To add a scene, define a `scene` and list it in scene.c.
 */
#ifndef STRESS_SCENES_SCENE_H
#define STRESS_SCENES_SCENE_H

#include <weft/weft.h>

enum {
    SCENE_MAX_ENTITIES = 50000000,
    SCENE_MAX_STATS = 10,
    SCENE_MAX_HOT_SYSTEMS = 8,
    SCENE_ALL_SERIAL = (1 << SCENE_MAX_HOT_SYSTEMS) - 1,
    SCENE_PLAYERS = 2
};

typedef struct scene_params {
    size_t entities; /**< 0 selects the scene's default. */
    uint64_t seed;
    unsigned serial; /**< Bit i selects the serial form of the scene's hot system i. */
} scene_params;

typedef enum scene_order_kind {
    SCENE_NO_ORDER,
    SCENE_RALLY,
    SCENE_DISMISS,
    SCENE_ORDER_KINDS
} scene_order_kind;

/** One player's order for one frame. All zero is no order. Only `battle` has players. */
typedef struct scene_order {
    uint8_t kind; /**< A scene_order_kind. */
    uint8_t x, y; /**< A position, in 256ths of the field's side. */
} scene_order;

/** Everything that a frame reads from outside its world. */
typedef struct scene_input {
    scene_order orders[SCENE_PLAYERS];
} scene_input;

/** Counters that summarize a scene's state. The list ends at the first NULL name. */
typedef struct scene_stats {
    struct {
        const char *name;
        uint64_t value;
    } list[SCENE_MAX_STATS + 1];
    /** An optional floating-point statistic, present if it has a name. */
    struct {
        const char *name;
        double value;
    } measure;
} scene_stats;

typedef struct scene {
    const char *name;
    const char *summary;
    uint64_t default_frames;
    /** Caps the entities in checks, if frame time grows faster than linearly. 0 is no cap. */
    size_t max_check_entities;
    /** The systems that also have a serial form, which gives the same hash. NULL ends the list. */
    const char *hot_systems[SCENE_MAX_HOT_SYSTEMS + 1];
    weft_status (*create)(weft_world *world, weft_schedule *schedule, const scene_params *params);
    scene_stats (*stats)(weft_world *world);
} scene;

extern const scene life_scene, battle_scene, nbody_scene;

/** Every scene, then NULL. */
extern const scene *const all_scenes[];

/** Returns NULL if no scene has that name. */
const scene *scene_find(const char *name);

/** Returns `wanted`, capped by the scene's max_check_entities. */
size_t scene_check_entities(const scene *sized, size_t wanted);

/** Adds the systems in order, up to the first that fails. */
weft_status scene_add_systems(weft_schedule *schedule, const weft_system_desc *systems,
                              size_t count);

/** How many entities have `type`. */
size_t scene_count(weft_world *world, const weft_type *type);

/** Makes the frame return `status`. Only one system of a scene may call it. */
void scene_fail(const weft_view *view, weft_status status);

/** The input of the frame that `view` is part of. A run with no `args` has no orders. */
scene_input scene_input_of(const weft_view *view);

/** Runs one frame of the schedule that a scene has filled. */
weft_status scene_run_frame_with(weft_schedule *schedule, scene_input input);

/** scene_run_frame_with, with no orders. */
weft_status scene_run_frame(weft_schedule *schedule);

/* A simulation is a scene with its own world, pool and schedule. Errors go to stderr. */

typedef struct simulation_desc {
    const scene *scene;
    scene_params params;
    unsigned threads; /**< 0 is one thread per physical core. */
    uint64_t shake;   /**< 0 leaves the timing unperturbed. */
    bool checked;
    weft_allocator allocator;
} simulation_desc;

typedef struct simulation {
    const scene *scene;
    weft_world *world;
    weft_pool *pool;
    weft_schedule *schedule;
} simulation;

/** On failure the simulation needs no simulation_stop. */
bool simulation_start(simulation *sim, const simulation_desc *desc);

/** Runs one frame. */
bool simulation_step(simulation *sim);

void simulation_stop(simulation *sim);

/** Runs a whole simulation, stores the hash after each frame, and validates the final world. */
bool simulation_record(const simulation_desc *desc, uint64_t *hashes, size_t frames);

#endif
