/* The serial start of a frame. Each system's context is the query that it walks. */
#include "stress/battle/parts.h"

static void map_chunk(weft_view *view) {
    grid_insert(view->context, view->entities, WEFT_COLUMN(view, Position), view->count);
}

static void map_army(weft_view *view, Grid *grid) {
    grid_clear(grid);
    weft_view_each(view, view->context, map_chunk, grid);
}

static void map_red(weft_view *view) {
    map_army(view, WEFT_RESOURCE_MUT(view, RedGrid));
}

static void map_blue(weft_view *view) {
    map_army(view, WEFT_RESOURCE_MUT(view, BlueGrid));
}

static void count_chunk(weft_view *view) {
    Census *census = view->context;
    census->entities += (uint32_t)view->count;
}

static void take_census(weft_view *view) {
    const army_grids grids = read_grids(view);
    Census *census = WEFT_RESOURCE_MUT(view, Census);
    *census = (Census){.soldiers = {grids.of[RED]->count, grids.of[BLUE]->count}};
    weft_view_each(view, view->context, count_chunk, census);
}

weft_status battle_add_survey(weft_world *world, weft_schedule *schedule) {
    weft_query *reds = weft_query_create(
        world, &(weft_query_desc){.terms = {WEFT_READ(Position), WEFT_WITH(Red)}});
    weft_query *blues = weft_query_create(
        world, &(weft_query_desc){.terms = {WEFT_READ(Position), WEFT_WITH(Blue)}});
    weft_query *all = weft_query_create(world, &(weft_query_desc){.terms = {WEFT_WITH(Position)}});
    if (!reds || !blues || !all) return WEFT_ERR_NO_MEMORY;

    const weft_system_desc systems[] = {
        {.name = "map_red",
         .run = map_red,
         .terms = {WEFT_WRITE_RESOURCE(RedGrid)},
         .queries = {reds},
         .context = reds},
        {.name = "map_blue",
         .run = map_blue,
         .terms = {WEFT_WRITE_RESOURCE(BlueGrid)},
         .queries = {blues},
         .context = blues},
        {.name = "census",
         .run = take_census,
         .terms = {WEFT_WRITE_RESOURCE(Census), READ_GRIDS},
         .queries = {all},
         .context = all},
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}
