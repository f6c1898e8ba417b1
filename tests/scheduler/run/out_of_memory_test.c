/*
 * Layers, the lifecycle of systems and the kinds of resource, with each allocation failing in turn.
 */
#include "tests/support/out_of_memory.h"
#include "tests/support/pairs.h"

typedef Owned Cache;
typedef Owned Atlas;

static void make_owned(void *value, void *context) {
    (void)context;
    *(Owned *)value = owned_new(3);
}

WEFT_COMPONENT(Cache, .fields = WEFT_FIELDS(WEFT_FIELD(Cache, payload, WEFT_KIND_I32)),
               .destroy = owned_destroy, .init = make_owned, .lazy = true);
WEFT_COMPONENT(Atlas, .fields = WEFT_FIELDS(WEFT_FIELD(Atlas, payload, WEFT_KIND_I32)),
               .destroy = owned_destroy, .init = make_owned, .lazy = true);

static Score object;

static void use_resources(void) {
    MAKE(WEFT_RESOURCE_GET(world, Cache));
    STEP(weft_resource_set(world, WEFT_VARIANT(Atlas, "ui"), NULL));
    STEP(WEFT_RESOURCE_PROVIDE(world, Score, &object));
    STEP(weft_resource_provide(world, WEFT_TYPE(Frozen), &object));
    STEP(WEFT_RESOURCE_SET(world, Score, 4));
    STEP(WEFT_RESOURCE_TAKE(world, Cache, NULL));
}

Test(systems_out_of_memory, using_each_kind_of_resource) {
    sweep_allocations(use_resources, (fixture_desc){.threads = 0});
}

static const Cache *cache;
static const Atlas *atlas;
static int living;

static void begin(weft_view *view) {
    living++;
    WEFT_SPAWN(view->world, WEFT_VALUE(Health, cache->payload + atlas->payload));
}

static void end(weft_view *view) {
    (void)view;
    living--;
}

static void add_with_everything(void) {
    STEP(weft_layer_add(schedule, &(weft_layer_desc){.name = "late", .after = "basic"}));
    STEP(TRY_SYSTEM(.name = "drawn", .each = idle, .layer = "late", .step = 1,
                    .terms = {WEFT_INJECT(Cache, &cache), WEFT_INJECT(Atlas, &atlas)},
                    .meta = {.group = "render"}));
    STEP(TRY_SYSTEM(.name = "alive", .run = idle, .init = begin, .dispose = end));
}

Test(systems_out_of_memory, adding_systems) {
    sweep_allocations(add_with_everything, (fixture_desc){.threads = 1});
    ASSERT_EQ(living, 0);
}

static void heal(weft_view *view) {
    note_system_call();
    WEFT_COLUMN_MUT(view, Health)->points += WEFT_RESOURCE(view, Cache)->payload;
}

#define HEALER \
    .name = "heal", .each = heal, .terms = {WEFT_WRITE(Health), WEFT_READ_RESOURCE(Cache)}

static void add_healer(void) {
    spawn_crowd(300);
    SYSTEM(HEALER);
}

static void run_with_new_keys(void) {
    FRAME();
    STEP(WEFT_RESOURCE_PROVIDE(world, Score, &object));
    STEP(weft_resource_provide(world, WEFT_TYPE(Frozen), &object));
    FRAME();
}

Test(systems_out_of_memory, running_frames) {
    sweep_allocations_after(add_healer, run_with_new_keys,
                            (fixture_desc){.threads = 3, .shake = 1});
}

static void make_cache(void) {
    spawn_crowd(300);
    WEFT_RESOURCE_GET(world, Cache);
}

static void run_once(void) {
    STEP(weft_system_run(world, pool, &(weft_system_desc){HEALER}, 1, NULL));
}

Test(systems_out_of_memory, running_a_system_once) {
    sweep_allocations_after(make_cache, run_once, (fixture_desc){.threads = 2});
}

static weft_hook *hook;
static weft_tracker *tracker;

static void add_context(weft_view *view) {
    note_system_call();
    size_t count = 0;
    if (view->context) (void)WEFT_EVENTS(view, Score, &count);
    for (size_t row = 0; row < view->count; row++)
        WEFT_COLUMN_MUT(view, Health)[row].points += 1 + 10 * (int32_t)count;
}

static void prepare(void) {
    spawn_crowd(5);
    SYSTEM(.name = "edit", .each = idle, .terms = {WEFT_CHANGED(Health), WEFT_READ_EVENTS(Score)});
    hook = weft_hook_create(
        world, &(weft_hook_desc){.name = "hook", .terms = {WEFT_WITH(Frozen)}, .on_add = idle});
    tracker = weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Score, 1));
}

static void replace_all(void) {
    STEP(weft_system_replace(
        schedule, &(weft_system_desc){.name = "edit",
                                      .each = add_context,
                                      .context = &hook,
                                      .terms = {WEFT_WRITE(Health), WEFT_READ_EVENTS(Score),
                                                WEFT_SEND_EVENTS(Target)}}));
    STEP(weft_hook_replace(
        hook,
        &(weft_hook_desc){.name = "other", .terms = {WEFT_WRITE(Health)}, .on_add = add_context}));
    STEP(weft_tracker_replace(tracker,
                              &(weft_tracker_desc){.name = "other", .type = WEFT_TYPE(Health)}));
    MAKE(WEFT_SPAWN(world, WEFT_VALUE(Health, 0)));
    FRAME();
}

Test(replace_out_of_memory, replacing_a_system_a_hook_and_a_tracker) {
    sweep_allocations_after(prepare, replace_all, (fixture_desc){.threads = 1});
}

/* Pair systems while memory runs out. */

static void mix_and_mark(weft_view *view) {
    note_system_call();
    mix_both(view);
    note_command(WEFT_DEFER_ADD(view->commands, view->partner->entities[0], Target) == WEFT_OK);
}

static void populate(void) {
    spawn_mixture(12);
}

static void script(void) {
    weft_query *burning = NULL;
    MAKE(burning = QUERY(WEFT_WRITE(Position), WEFT_WITH(Burning)));
    STEP(TRY_SYSTEM(.name = "stir", .each = mix_and_mark, .defers = true,
                    .terms = {WEFT_WRITE(Position), WEFT_WITH(Frozen)},
                    .pairs = {.with = burning}));
    weft_query_destroy(burning);
    FRAME();
    FRAME();
}

Test(pairs_out_of_memory, a_pair_system_is_added_and_run) {
    sweep_allocations_after(populate, script, (fixture_desc){.threads = 1});
    sweep_allocations_after(populate, script, (fixture_desc){.threads = 1, .checked = true});
    sweep_allocations_after(populate, script, (fixture_desc){.threads = 3, .shake = 1});
}
