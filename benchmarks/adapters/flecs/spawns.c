/* flecs in the workloads that fill or empty a world. */
#include "adapters/flecs/peer.h"

#include <string.h>

static size_t entity_count;
static ecs_entity_t *handles;
static bench_batch batch;
static uint32_t pass;

static void setup_empty(const workload_size *size) {
    entity_count = size->entities;
    handles = bench_array(entity_count, sizeof *handles);
    batch = bench_make_batch(entity_count);
    peer_renew();
}

static void new_each(void) {
    ecs_table_t *table = TABLE_OF(ecs_id(Position), ecs_id(Velocity));
    pass++;
    for (size_t i = 0; i < entity_count; i++) {
        const Position position = position_of(i + pass);
        const Velocity velocity = velocity_of(i);
        handles[i] = ecs_new_w_table(peer_world, table);
        ecs_set_ptr(peer_world, handles[i], Position, &position);
        ecs_set_ptr(peer_world, handles[i], Velocity, &velocity);
    }
}

/* The fastest way to make entities one by one. Unlike ecs_set, it notifies no observer. */
static void new_each_in_place(void) {
    ecs_table_t *table = TABLE_OF(ecs_id(Position), ecs_id(Velocity));
    pass++;
    for (size_t i = 0; i < entity_count; i++)
        handles[i] = peer_new_moving(table, i + pass, i);
}

static void insert_batch(void) {
    memcpy(handles, peer_insert_batch(&batch, false), entity_count * sizeof *handles);
}

static void new_in_bulk(void) {
    bench_batch_fill(&batch, entity_count, ++pass);
    insert_batch();
}

/* flecs has no call that deletes an array of entities. */
static void delete_each(void) {
    for (size_t i = 0; i < entity_count; i++)
        ecs_delete(peer_world, handles[i]);
}

static void delete_all(void) {
    ecs_delete_with(peer_world, ecs_id(Position));
}

static void setup_full(const workload_size *size) {
    setup_empty(size);
    new_each();
}

static void step_spawn(void) {
    delete_each();
    new_each();
}

static void step_in_place_spawn(void) {
    delete_each();
    new_each_in_place();
}

static void step_bulk_spawn(void) {
    delete_each();
    new_in_bulk();
}

static void step_clear_spawn(void) {
    delete_all();
    new_in_bulk();
}

static uint64_t refilled_checksum(void) {
    new_each();
    return peer_checksum();
}

static void prepare_deferred_spawn(void) {
    delete_each();
    bench_batch_fill(&batch, entity_count, ++pass);
}

/* ecs_bulk_init cannot be deferred. The form `bulk` keeps the batch until it may call it. */
static void step_deferred_spawn(void) {
    ecs_defer_begin(peer_world);
    for (size_t i = 0; i < entity_count; i++) {
        handles[i] = ecs_new(peer_world);
        ecs_set_ptr(peer_world, handles[i], Position, &batch.position[i]);
        ecs_set_ptr(peer_world, handles[i], Velocity, &batch.velocity[i]);
    }
    ecs_defer_end(peer_world);
}

static void setup_simple_insert(const workload_size *size) {
    peer_prepare_models(size->entities);
}

const bench_impl peer_spawn_impls[] = {
    {WORKLOAD_SPAWN, PLAIN, setup_full, NULL, step_spawn, peer_checksum},
    {WORKLOAD_SPAWN, FORM("in-place"), setup_full, NULL, step_in_place_spawn, peer_checksum},
    {WORKLOAD_SPAWN, FORM("bulk"), setup_full, NULL, step_bulk_spawn, peer_checksum},
    {WORKLOAD_SPAWN, FORM("clear"), setup_full, NULL, step_clear_spawn, peer_checksum},
    {WORKLOAD_DEFERRED_SPAWN, PLAIN, setup_full, prepare_deferred_spawn, step_deferred_spawn,
     peer_checksum},
    {WORKLOAD_DEFERRED_SPAWN, FORM("bulk"), setup_full, prepare_deferred_spawn, insert_batch,
     peer_checksum},
    {WORKLOAD_CREATE, PLAIN, setup_empty, peer_renew, new_each, peer_checksum},
    {WORKLOAD_CREATE, FORM("in-place"), setup_empty, peer_renew, new_each_in_place, peer_checksum},
    {WORKLOAD_CREATE, FORM("bulk"), setup_empty, peer_renew, new_in_bulk, peer_checksum},
    {WORKLOAD_DESTROY, PLAIN, setup_empty, new_each, delete_each, refilled_checksum},
    {WORKLOAD_DESTROY, FORM("clear"), setup_empty, new_each, delete_all, refilled_checksum},
    {WORKLOAD_SIMPLE_INSERT, PLAIN, setup_simple_insert, peer_renew, peer_insert_models,
     peer_checksum},
    {0},
};
