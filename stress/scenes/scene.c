#include "stress/scenes/scene.h"

#include <string.h>

const scene *const all_scenes[] = {&life_scene, &battle_scene, &nbody_scene, NULL};

const scene *scene_find(const char *name) {
    for (const scene *const *each = all_scenes; *each; each++)
        if (strcmp((*each)->name, name) == 0) return *each;
    return NULL;
}

size_t scene_quick_entities(const scene *sized, size_t wanted) {
    const size_t most = sized->most_quick_entities;
    return most && most < wanted ? most : wanted;
}

weft_status scene_add_systems(weft_schedule *schedule, const weft_system_desc *systems,
                              size_t count) {
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = weft_system_add(schedule, &systems[i]);
    return status;
}

size_t scene_count(weft_world *world, const weft_type *type) {
    weft_query *query = weft_query_create(
        world, &(weft_query_desc){.terms = {{.type = type, .access = WEFT_ACCESS_WITH}}});
    const size_t count = weft_query_count(query);
    weft_query_destroy(query);
    return count;
}

/* A run's `args`. */
typedef struct frame_args {
    scene_input input;
    weft_status status;
} frame_args;

static const scene_input no_orders;

void scene_fail(const weft_view *view, weft_status status) {
    if (view->args) ((frame_args *)view->args)->status = status;
}

scene_input scene_input_of(const weft_view *view) {
    return view->args ? ((const frame_args *)view->args)->input : no_orders;
}

weft_status scene_run_frame_with(weft_schedule *schedule, scene_input input) {
    frame_args args = {input, WEFT_OK};
    const weft_status status = weft_schedule_run(schedule, 1.0F / 60, &args);
    return status != WEFT_OK ? status : args.status;
}

weft_status scene_run_frame(weft_schedule *schedule) {
    return scene_run_frame_with(schedule, no_orders);
}
