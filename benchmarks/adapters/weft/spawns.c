/* Weft in the workloads that fill or empty a world. */
#include "adapters/weft/fixture.h"

static size_t entity_count;
static weft_entity *handles;
static bench_batch batch;
static bench_models models;
static uint32_t pass;

static void setup_empty(const workload_size *size) {
    entity_count = size->entities;
    handles = bench_array(entity_count, sizeof *handles);
    batch = bench_make_batch(entity_count);
    fixture_renew();
}

static void spawn_each(void) {
    pass++;
    for (size_t i = 0; i < entity_count; i++)
        handles[i] = fixture_spawn_moving(i + pass, i);
}

#define BATCH_LOT                                               \
    WEFT_LOT(batch.count, WEFT_ARRAY(Position, batch.position), \
             WEFT_ARRAY(Velocity, batch.velocity))

static void spawn_in_bulk(void) {
    bench_batch_fill(&batch, entity_count, ++pass);
    WEFT_SPAWN_MANY(fixture_world, handles, BATCH_LOT);
}

static void despawn_each(void) {
    for (size_t i = 0; i < entity_count; i++)
        weft_despawn(fixture_world, handles[i]);
}

static void despawn_in_bulk(void) {
    weft_despawn_many(fixture_world, handles, entity_count);
}

static void clear_entities(void) {
    weft_world_clear(fixture_world, WEFT_CLEAR_ENTITIES);
}

static void setup_full(const workload_size *size) {
    setup_empty(size);
    spawn_each();
}

static void step_spawn(void) {
    despawn_each();
    spawn_each();
}

static void step_bulk_spawn(void) {
    despawn_in_bulk();
    spawn_in_bulk();
}

static void step_clear_spawn(void) {
    clear_entities();
    spawn_in_bulk();
}

static uint64_t refilled_checksum(void) {
    spawn_each();
    return fixture_checksum();
}

static void prepare_deferred_spawn(void) {
    despawn_each();
    bench_batch_fill(&batch, entity_count, ++pass);
}

static void step_deferred_spawn(void) {
    WEFT_DEFER_SPAWN_MANY(weft_world_commands(fixture_world), handles, BATCH_LOT);
    weft_flush(fixture_world);
}

static void setup_simple_insert(const workload_size *size) {
    models = bench_make_models(size->entities);
}

static void step_simple_insert(void) {
    fixture_insert_models(&models);
}

const bench_impl fixture_spawn_impls[] = {
    {WORKLOAD_SPAWN, PLAIN, setup_full, NULL, step_spawn, fixture_checksum},
    {WORKLOAD_SPAWN, FORM("bulk"), setup_full, NULL, step_bulk_spawn, fixture_checksum},
    {WORKLOAD_SPAWN, FORM("clear"), setup_full, NULL, step_clear_spawn, fixture_checksum},
    {WORKLOAD_DEFERRED_SPAWN, PLAIN, setup_full, prepare_deferred_spawn, step_deferred_spawn,
     fixture_checksum},
    {WORKLOAD_CREATE, PLAIN, setup_empty, fixture_renew, spawn_each, fixture_checksum},
    {WORKLOAD_CREATE, FORM("bulk"), setup_empty, fixture_renew, spawn_in_bulk, fixture_checksum},
    {WORKLOAD_DESTROY, PLAIN, setup_empty, spawn_each, despawn_each, refilled_checksum},
    {WORKLOAD_DESTROY, FORM("bulk"), setup_empty, spawn_each, despawn_in_bulk, refilled_checksum},
    {WORKLOAD_DESTROY, FORM("clear"), setup_empty, spawn_each, clear_entities, refilled_checksum},
    {WORKLOAD_SIMPLE_INSERT, PLAIN, setup_simple_insert, fixture_renew, step_simple_insert,
     fixture_checksum},
    {0},
};
