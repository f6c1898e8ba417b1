/* Weft in the workloads that spawn, despawn, add, remove or look up. */
#include "adapters/weft/fixture.h"

static workload_size size;
static weft_entity *handles;
static bench_models models;
static uint32_t pass;
static uint64_t read_sum;

static void extinguish(weft_view *view) {
    for (size_t row = 0; row < view->count; row++)
        WEFT_DEFER_REMOVE(view->commands, view->entities[row], Burning);
}

static void ignite(weft_view *view) {
    const Seed *seed = WEFT_COLUMN(view, Seed);
    const uint32_t frame = *(const uint32_t *)view->args;
    for (size_t row = 0; (row = kernel_next_ignited(seed, row, view->count, frame)) < view->count;
         row++) {
        WEFT_DEFER_SET(view->commands, view->entities[row], Burning, frame);
    }
}

static void setup_churn(const workload_size *wanted) {
    fixture_open(wanted->threads);
    for (size_t i = 0; i < wanted->entities; i++) {
        const Body body = body_of(i);
        WEFT_SPAWN(fixture_world, WEFT_VALUE_FROM(Position, &body.position),
                   WEFT_VALUE_FROM(Velocity, &body.velocity), WEFT_VALUE(Seed, seed_of(i).bits));
    }
    fixture_add_system(&(weft_system_desc){
        .name = "extinguish", .each = extinguish, .terms = {WEFT_WITH(Burning)}, .defers = true});
    fixture_add_system(&(weft_system_desc){
        .name = "ignite", .each = ignite, .terms = {WEFT_READ(Seed)}, .defers = true});
}

static uint64_t churn_checksum(void) {
    return fixture_checksum() + fixture_digest(WEFT_TYPE(Seed), WEFT_TYPE(Burning));
}

static void respawn(weft_view *view) {
    Life *life = WEFT_COLUMN_MUT(view, Life);
    kernel_age(life, view->count);
    for (size_t row = 0; (row = kernel_next_expired(life, row, view->count)) < view->count; row++) {
        const Life next = successor_of(life[row]);
        const Position position = position_of(next.lineage);
        const Velocity velocity = velocity_of(next.lineage);
        weft_defer_despawn(view->commands, view->entities[row]);
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE_FROM(Position, &position),
                         WEFT_VALUE_FROM(Velocity, &velocity), WEFT_VALUE_FROM(Life, &next));
    }
}

static void setup_respawn(const workload_size *wanted) {
    fixture_open(wanted->threads);
    for (size_t i = 0; i < wanted->entities; i++) {
        const Life life = life_of(i);
        const Body body = body_of(life.lineage);
        WEFT_SPAWN(fixture_world, WEFT_VALUE_FROM(Position, &body.position),
                   WEFT_VALUE_FROM(Velocity, &body.velocity), WEFT_VALUE_FROM(Life, &life));
    }
    fixture_add_system(&(weft_system_desc){
        .name = "respawn", .each = respawn, .terms = {WEFT_WRITE(Life)}, .defers = true});
}

static void setup_empty(const workload_size *wanted) {
    size = *wanted;
    handles = bench_array(size.entities, sizeof *handles);
    fixture_renew();
}

static void spawn_all(void) {
    pass++;
    for (size_t i = 0; i < size.entities; i++) {
        const Position position = position_of(i + pass);
        const Velocity velocity = velocity_of(i);
        handles[i] = WEFT_SPAWN(fixture_world, WEFT_VALUE_FROM(Position, &position),
                                WEFT_VALUE_FROM(Velocity, &velocity));
    }
}

static void despawn_all(void) {
    for (size_t i = 0; i < size.entities; i++)
        weft_despawn(fixture_world, handles[i]);
}

static void setup_full(const workload_size *wanted) {
    setup_empty(wanted);
    spawn_all();
}

static void step_spawn(void) {
    despawn_all();
    spawn_all();
}

static uint64_t refilled_checksum(void) {
    spawn_all();
    return fixture_checksum();
}

static void setup_simple_insert(const workload_size *wanted) {
    setup_empty(wanted);
    models = bench_make_models(size.entities);
}

static void step_simple_insert(void) {
    fixture_insert_models(&models);
}

static void add_all(void) {
    pass++;
    for (size_t i = 0; i < size.entities; i++)
        WEFT_SET(fixture_world, handles[i], Burning, pass);
}

static void remove_all(void) {
    for (size_t i = 0; i < size.entities; i++)
        WEFT_REMOVE(fixture_world, handles[i], Burning);
}

static void setup_add_remove(const workload_size *wanted) {
    setup_empty(wanted);
    for (size_t i = 0; i < size.entities; i++)
        handles[i] = WEFT_SPAWN(fixture_world, WEFT_VALUE(Damage, damage_of(i).rate));
    add_all();
}

static void step_add_remove(void) {
    remove_all();
    add_all();
}

static uint64_t add_remove_checksum(void) {
    const uint64_t added = fixture_checksum();
    remove_all();
    return added + fixture_checksum();
}

static void setup_get(const workload_size *wanted) {
    setup_full(wanted);
    bench_shuffle(handles, sizeof *handles, size.entities);
}

static void setup_get_three(const workload_size *wanted) {
    setup_full(wanted);
    for (size_t i = 0; i < size.entities; i += 2)
        WEFT_SET(fixture_world, handles[i], Damage, damage_of(i).rate);
}

/* The locals keep the loop from reading the globals again after each call. */
static void step_get(void) {
    const workload_size run = size;
    const weft_world *const world = fixture_world;
    const weft_entity *const order = handles;
    uint64_t sum = 0;
    for (size_t i = 0; i < run.entities; i++) {
        sum += checksum_of_read(WEFT_GET(world, order[i], Position)->x);
        if (run.kinds > 1) sum += checksum_of_read(WEFT_GET(world, order[i], Velocity)->x);
        const Damage *damage = run.kinds > 2 ? WEFT_GET(world, order[i], Damage) : NULL;
        if (damage) sum += checksum_of_read(damage->rate);
    }
    read_sum += sum;
}

static uint64_t get_checksum(void) {
    return read_sum + fixture_checksum();
}

const bench_impl fixture_change_impls[] = {
    {WORKLOAD_CHURN, setup_churn, NULL, fixture_run, churn_checksum},
    {WORKLOAD_RESPAWN, setup_respawn, NULL, fixture_run, fixture_checksum},
    {WORKLOAD_SPAWN, setup_full, NULL, step_spawn, fixture_checksum},
    {WORKLOAD_CREATE, setup_empty, fixture_renew, spawn_all, fixture_checksum},
    {WORKLOAD_DESTROY, setup_empty, spawn_all, despawn_all, refilled_checksum},
    {WORKLOAD_SIMPLE_INSERT, setup_simple_insert, fixture_renew, step_simple_insert,
     fixture_checksum},
    {WORKLOAD_ADD_REMOVE, setup_add_remove, NULL, step_add_remove, add_remove_checksum},
    {WORKLOAD_GET, setup_get, NULL, step_get, get_checksum},
    {WORKLOAD_GET_ONE, setup_full, NULL, step_get, get_checksum},
    {WORKLOAD_GET_TWO, setup_full, NULL, step_get, get_checksum},
    {WORKLOAD_GET_THREE, setup_get_three, NULL, step_get, get_checksum},
    {0},
};
