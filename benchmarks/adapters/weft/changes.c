/* Weft in the workloads that add and remove components, or replace entities from a system. */
#include "adapters/weft/fixture.h"

static size_t entity_count;
/* Every entity, or those that the last search found. */
static weft_entity *handles;
static size_t found_count;
static weft_query *query;
static bench_batch successors;
static uint32_t pass;

static void make_handles(const workload_size *size) {
    entity_count = size->entities;
    handles = bench_array(entity_count, sizeof *handles);
}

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

static void spawn_flammable(const workload_size *wanted) {
    fixture_open(wanted->threads);
    for (size_t i = 0; i < wanted->entities; i++) {
        const Body body = body_of(i);
        WEFT_SPAWN(fixture_world, WEFT_VALUE_FROM(Position, &body.position),
                   WEFT_VALUE_FROM(Velocity, &body.velocity), WEFT_VALUE(Seed, seed_of(i).bits));
    }
}

static void setup_churn(const workload_size *wanted) {
    spawn_flammable(wanted);
    fixture_add_system(&(weft_system_desc){
        .name = "extinguish", .each = extinguish, .terms = {WEFT_WITH(Burning)}, .defers = true});
    fixture_add_system(&(weft_system_desc){
        .name = "ignite", .each = ignite, .terms = {WEFT_READ(Seed)}, .defers = true});
}

static void setup_instant_churn(const workload_size *wanted) {
    spawn_flammable(wanted);
    make_handles(wanted);
    query = weft_query_create(fixture_world, &(weft_query_desc){.terms = {WEFT_READ(Seed)}});
}

static void find_ignited(weft_view *view) {
    const Seed *seed = WEFT_COLUMN(view, Seed);
    for (size_t row = 0; (row = kernel_next_ignited(seed, row, view->count, pass)) < view->count;
         row++)
        handles[found_count++] = view->entities[row];
}

static void step_instant_churn(void) {
    pass++;
    /* Backwards, so that each leaves the last row, and no other row moves to fill the gap. */
    while (found_count)
        WEFT_REMOVE(fixture_world, handles[--found_count], Burning);
    weft_query_each(query, find_ignited, NULL);
    for (size_t i = 0; i < found_count; i++)
        WEFT_SET(fixture_world, handles[i], Burning, pass);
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

static void spawn_mortals(const workload_size *wanted) {
    fixture_open(wanted->threads);
    for (size_t i = 0; i < wanted->entities; i++) {
        const Life life = life_of(i);
        const Body body = body_of(life.lineage);
        WEFT_SPAWN(fixture_world, WEFT_VALUE_FROM(Position, &body.position),
                   WEFT_VALUE_FROM(Velocity, &body.velocity), WEFT_VALUE_FROM(Life, &life));
    }
}

static void setup_respawn(const workload_size *wanted) {
    spawn_mortals(wanted);
    fixture_add_system(&(weft_system_desc){
        .name = "respawn", .each = respawn, .terms = {WEFT_WRITE(Life)}, .defers = true});
}

static void setup_bulk_respawn(const workload_size *wanted) {
    spawn_mortals(wanted);
    make_handles(wanted);
    successors = bench_make_batch(wanted->entities);
    query = weft_query_create(fixture_world, &(weft_query_desc){.terms = {WEFT_WRITE(Life)}});
}

static void find_expired(weft_view *view) {
    Life *life = WEFT_COLUMN_MUT(view, Life);
    kernel_age(life, view->count);
    for (size_t row = 0; (row = kernel_next_expired(life, row, view->count)) < view->count; row++) {
        handles[successors.count] = view->entities[row];
        bench_batch_add_successor(&successors, life[row]);
    }
}

static void step_bulk_respawn(void) {
    successors.count = 0;
    weft_query_each(query, find_expired, NULL);
    weft_despawn_many(fixture_world, handles, successors.count);
    WEFT_SPAWN_MANY(fixture_world, NULL,
                    WEFT_LOT(successors.count, WEFT_ARRAY(Position, successors.position),
                             WEFT_ARRAY(Velocity, successors.velocity),
                             WEFT_ARRAY(Life, successors.life)));
}

static void add_all(void) {
    pass++;
    for (size_t i = 0; i < entity_count; i++)
        WEFT_SET(fixture_world, handles[i], Burning, pass);
}

static void remove_all(void) {
    for (size_t i = 0; i < entity_count; i++)
        WEFT_REMOVE(fixture_world, handles[i], Burning);
}

static void setup_add_remove(const workload_size *wanted) {
    fixture_renew();
    make_handles(wanted);
    for (size_t i = 0; i < entity_count; i++)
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

const bench_impl fixture_change_impls[] = {
    {WORKLOAD_CHURN, PLAIN, setup_churn, NULL, fixture_run, churn_checksum},
    {WORKLOAD_CHURN, SERIAL_FORM("instant"), setup_instant_churn, NULL, step_instant_churn,
     churn_checksum},
    {WORKLOAD_RESPAWN, PLAIN, setup_respawn, NULL, fixture_run, fixture_checksum},
    {WORKLOAD_RESPAWN, SERIAL_FORM("bulk"), setup_bulk_respawn, NULL, step_bulk_respawn,
     fixture_checksum},
    {WORKLOAD_ADD_REMOVE, PLAIN, setup_add_remove, NULL, step_add_remove, add_remove_checksum},
    {0},
};
