#include "tests/support/fixture.h"

static unsigned setups;

static void accumulate(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        const Health *above = WEFT_PARENT_VALUE(view, i, Health);
        if (above) WEFT_COLUMN_MUT(view, Health)[i].points += above->points;
    }
}

/* The first row is the deepest, so its call is the system's last. */
static void score_by_setup(weft_view *view) {
    if (view->first == 0) WEFT_RESOURCE_MUT(view, Score)->total = setups;
}

static void adopt_by_setup(weft_view *view) {
    weft_defer_set_parent(view->commands, view->entities[0], view->entities[1 + setups % 2]);
}

static weft_schedule *set_up(weft_world *fresh, weft_pool *threads, void *system) {
    setups++;
    weft_entity child = WEFT_SPAWN(fresh, WEFT_VALUE(Health, 1));
    for (int i = 1; i < 40; i++) {
        const weft_entity parent = WEFT_SPAWN(fresh, WEFT_VALUE(Health, 1));
        if (i % 3) weft_set_parent(fresh, child, parent);
        child = parent;
    }
    WEFT_RESOURCE_SET(fresh, Score, 0);
    weft_schedule *made = weft_schedule_create(fresh, &(weft_schedule_desc){.pool = threads});
    weft_system_add(made, system);
    return made;
}

static weft_divergence verify(weft_system_desc system) {
    weft_divergence found;
    const weft_status status = weft_verify(
        &(weft_verify_desc){.setup = set_up,
                            .context = &system,
                            .frames = 2,
                            .attempts = 3,
                            .world = {.on_error = record_error, .error_context = &errors}},
        &found);
    ASSERT_EQ(status, found.kind ? WEFT_ERR_DIVERGED : WEFT_OK);
    return found;
}

Test(verify_hierarchy, correct_waves_pass) {
    const weft_divergence found =
        verify((weft_system_desc){.name = "sum",
                                  .each = accumulate,
                                  .grain = 8,
                                  .terms = {WEFT_WRITE(Health), WEFT_READ_PARENT(Health)}});
    ASSERT_EQ(found.kind, WEFT_DIVERGENCE_NONE);
}

Test(verify_hierarchy, a_write_in_the_last_wave_is_traced_to_its_system) {
    const weft_divergence found =
        verify((weft_system_desc){.name = "score",
                                  .each = score_by_setup,
                                  .terms = {WEFT_READ_PARENT(Health), WEFT_WRITE_RESOURCE(Score)}});
    ASSERT_TEXT(found.system, "score");
    ASSERT_TEXT(found.type, "Score");
}

Test(verify_hierarchy, a_differing_parent_is_traced_to_its_system) {
    const weft_divergence found = verify((weft_system_desc){
        .name = "adopt", .each = adopt_by_setup, .defers = true, .terms = {WEFT_WITH(Health)}});
    ASSERT_TEXT(found.system, "adopt");
}
