/* The runs with rollbacks, and with saves and loads. Each flaw here passes all the other runs. */
#include "stress/scenes/scene.h"
#include "tests/support/fixture.h"

typedef struct Gun {
    int32_t aim, shots;
    int32_t heat;
} Gun;
WEFT_COMPONENT(Gun,
               .fields = WEFT_FIELDS(WEFT_FIELD(Gun, aim, WEFT_KIND_I32),
                                     WEFT_FIELD(Gun, shots, WEFT_KIND_I32)),
               .left_out = WEFT_LEFT_OUT(Gun, heat));

typedef int32_t Scratch;
WEFT_COMPONENT(Scratch, .transient = true);

typedef enum flaw { NO_FLAW, COUNTS_OUTSIDE, READS_UNDECLARED, READS_STALE, COUNTS_RESOURCE } flaw;

enum { GUNS = 200, FLAWED_GUN = 150, FLAWED_FRAME = 4, FRAMES = 8 };

typedef struct program {
    flaw flaw;
    uint64_t frame;
    int32_t outside;
    weft_schedule *render;
    unsigned setups, teardowns, steps[FRAMES];
} program;

static weft_divergence found;

static void fire(weft_view *view) {
    program *self = view->context;
    Gun *guns = WEFT_COLUMN_MUT(view, Gun);
    const Scratch *scratch = WEFT_COLUMN(view, Scratch);
    for (size_t row = 0; row < view->count; row++) {
        Gun *gun = &guns[row];
        gun->aim++;
        gun->heat++;
        if (view->entities[row] != FLAWED_GUN || self->frame != FLAWED_FRAME) continue;
        if (self->flaw == COUNTS_OUTSIDE) gun->shots += ++self->outside;
        if (self->flaw == READS_UNDECLARED) gun->shots += gun->heat;
        if (self->flaw == READS_STALE) gun->shots += scratch[row];
    }
}

static void count(weft_view *view) {
    program *self = view->context;
    Gun *battery = WEFT_RESOURCE_MUT(view, Gun);
    battery->aim++;
    if (self->flaw == COUNTS_RESOURCE && self->frame == FLAWED_FRAME)
        battery->shots = ++self->outside;
}

/* Its results differ after a rollback and after a load, as they may. */
static void scribble(weft_view *view) {
    Scratch *scratch = WEFT_COLUMN_MUT(view, Scratch);
    for (size_t row = 0; row < view->count; row++)
        scratch[row]++;
}

static void draw(weft_view *view) {
    (void)view;
}

static weft_schedule *set_up(weft_world *made, weft_pool *threads, void *context) {
    program *self = context;
    self->setups++;
    self->outside = 0;
    WEFT_RESOURCE_SET(made, Gun, 0);
    for (int i = 0; i < GUNS; i++)
        WEFT_SPAWN(made, WEFT_DEFAULT(Gun), WEFT_DEFAULT(Scratch));
    const weft_system_desc systems[] = {
        {.name = "fire",
         .each = fire,
         .context = self,
         .terms = {WEFT_WRITE(Gun), WEFT_READ(Scratch)}},
        {.name = "count", .run = count, .context = self, .terms = {WEFT_WRITE_RESOURCE(Gun)}},
        {.name = "scribble", .each = scribble, .terms = {WEFT_WRITE(Scratch)}}};
    self->render = weft_schedule_create(made, &(weft_schedule_desc){.presentation = true});
    weft_schedule *update = weft_schedule_create(made, &(weft_schedule_desc){.pool = threads});
    if (!self->render || !update) return NULL;
    /* Its clock is not rolled back, so it runs in other frames of a replay. */
    weft_system_add(self->render, &(weft_system_desc){.name = "draw", .run = draw, .step = 2});
    return scene_add_systems(update, systems, LENGTH(systems)) == WEFT_OK ? update : NULL;
}

static weft_status step(weft_world *own, weft_schedule *update, uint64_t frame, void *context) {
    (void)own;
    program *self = context;
    self->frame = frame;
    self->steps[frame]++;
    const weft_status status = weft_schedule_run(update, 1, NULL);
    return status == WEFT_OK ? weft_schedule_run(self->render, 1, NULL) : status;
}

static void tear_down(void *context) {
    ((program *)context)->teardowns++;
}

static weft_verify_desc search(program *tried, unsigned rollback_depth, unsigned reload_period) {
    return (weft_verify_desc){.setup = set_up,
                              .run_frame = step,
                              .teardown = tear_down,
                              .context = tried,
                              .frames = FRAMES,
                              .threads = 1,
                              .world = {.allocator = heap_allocator(&heap),
                                        .on_error = record_error,
                                        .error_context = &errors},
                              .rollback_depth = rollback_depth,
                              .reload_period = reload_period};
}

static weft_status verify(weft_verify_desc desc) {
    return weft_verify(&desc, &found);
}

static void assert_reports_the_gun(weft_divergence_kind kind) {
    ASSERT_EQ(found.kind, kind);
    ASSERT_EQ(found.frame, FLAWED_FRAME);
    ASSERT_TEXT(found.system, "fire");
    ASSERT_TEXT(found.type, "Gun");
    ASSERT_TEXT(found.field, "shots");
    ASSERT_EQ(found.entity, FLAWED_GUN);
}

WORLD_TEST(verify_rewind, a_rollback_of_any_depth_replays_each_frame_once) {
    static const unsigned depths[] = {1, 3, 100};
    for (size_t i = 0; i < LENGTH(depths); i++) {
        program correct = {0};
        ASSERT_OK(verify(search(&correct, depths[i], 0)));
        for (size_t frame = 0; frame < FRAMES; frame++)
            ASSERT_EQ(correct.steps[frame], 2 + 2);
        ASSERT_EQ(correct.setups, 2 + 1);
    }
}

WORLD_TEST(verify_rewind, each_load_has_a_set_up_and_a_teardown_of_its_own) {
    program correct = {0};
    ASSERT_OK(verify(search(&correct, 0, 2)));
    ASSERT_EQ(correct.setups, 2 + 1 + 3);
    ASSERT_EQ(correct.teardowns, correct.setups);
}

WORLD_TEST(verify_rewind, a_rollback_finds_state_outside_the_world) {
    program flawed = {.flaw = COUNTS_OUTSIDE};
    ASSERT_OK(verify(search(&flawed, 0, 0)));
    ASSERT_FAILS(verify(search(&flawed, 3, 0)), WEFT_ERR_DIVERGED, "frame 4, system \"fire\"",
                 "the field \"shots\" in \"Gun\" of entity 150 differs after a rollback",
                 ".rollback_depth = 3");
    assert_reports_the_gun(WEFT_DIVERGENCE_ROLLBACK);
    ASSERT_EQ(flawed.teardowns, flawed.setups);
}

WORLD_TEST(verify_rewind, a_load_finds_an_undeclared_field_that_snapshots_keep) {
    program flawed = {.flaw = READS_UNDECLARED};
    ASSERT_OK(verify(search(&flawed, 3, 0)));
    ASSERT_FAILS(verify(search(&flawed, 3, 3)), WEFT_ERR_DIVERGED, "after a save and a load",
                 ".fields", ".reload_period = 3");
    assert_reports_the_gun(WEFT_DIVERGENCE_RELOAD);
    ASSERT_EQ(flawed.teardowns, flawed.setups);
}

WORLD_TEST(verify_rewind, a_stale_transient_value_is_attributed_to_its_reader) {
    program flawed = {.flaw = READS_STALE};
    ASSERT_FAILS(verify(search(&flawed, 2, 0)), WEFT_ERR_DIVERGED, "transient");
    assert_reports_the_gun(WEFT_DIVERGENCE_ROLLBACK);
    ASSERT_FAILS(verify(search(&flawed, 0, 1)), WEFT_ERR_DIVERGED, "transient");
    assert_reports_the_gun(WEFT_DIVERGENCE_RELOAD);
}

WORLD_TEST(verify_rewind, the_field_of_a_resource_is_named) {
    program flawed = {.flaw = COUNTS_RESOURCE};
    ASSERT_FAILS(verify(search(&flawed, 1, 0)), WEFT_ERR_DIVERGED, "system \"count\"",
                 "the field \"shots\" in the resource \"Gun\"");
    ASSERT_EQ(found.entity, WEFT_NO_ENTITY);
}

static weft_status step_and_meet_a_type(weft_world *own, weft_schedule *update, uint64_t frame,
                                        void *context) {
    WEFT_SPAWN(own, WEFT_DEFAULT(Health));
    return step(own, update, frame, context);
}

WORLD_TEST(verify_rewind, a_type_that_a_fresh_world_would_not_know_ends_the_search) {
    program correct = {0};
    weft_verify_desc desc = search(&correct, 1, 1);
    desc.run_frame = step_and_meet_a_type;
    ASSERT_FAILS(verify(desc), WEFT_ERR_FORMAT, "Health");
    ASSERT_EQ(found.kind, WEFT_DIVERGENCE_NONE);
    ASSERT_EQ(correct.teardowns, correct.setups);
}

static weft_schedule *set_up_battle(weft_world *made, weft_pool *threads, void *context) {
    (void)context;
    weft_schedule *update = weft_schedule_create(made, &(weft_schedule_desc){.pool = threads});
    ASSERT_OK(battle_scene.create(made, update, &(scene_params){.entities = 600, .seed = 7}));
    return update;
}

WORLD_TEST(verify_rewind, the_battle_passes) {
    weft_verify_desc desc = search(NULL, 4, 7);
    desc.setup = set_up_battle;
    desc.run_frame = NULL;
    desc.teardown = NULL;
    desc.frames = 30;
    ASSERT_OK(verify(desc));
}

WORLD_TEST(verify_rewind, a_failed_allocation_is_never_mistaken_for_a_divergence) {
    const size_t bytes = heap.bytes;
    for (size_t successes = 0, failures = SIZE_MAX; heap.failures != failures; successes++) {
        program correct = {0};
        weft_verify_desc desc = search(&correct, 1, 1);
        desc.frames = 2;
        failures = heap.failures;
        heap_fail_once(&heap, successes);
        const weft_status status = verify(desc);
        heap_recover(&heap);
        if (heap.failures == failures || status != WEFT_ERR_NO_MEMORY) ASSERT_OK(status);
        ASSERT_EQ(heap.bytes, bytes);
        ASSERT_EQ(correct.teardowns, correct.setups);
        ASSERT_EQ(errors_unread(&errors) > 0, status != WEFT_OK);
        errors_clear(&errors);
    }
}
