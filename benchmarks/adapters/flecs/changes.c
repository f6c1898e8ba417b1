/* flecs in the workloads that spawn, despawn, add, remove or look up. */
#include "adapters/flecs/peer.h"

static workload_size size;
static ecs_entity_t *handles;
static uint32_t pass;
static uint64_t read_sum;

static void extinguish(ecs_iter_t *it) {
    for (size_t row = 0; row < rows_of(it); row++)
        ecs_remove(it->world, it->entities[row], Burning);
}

static void ignite(ecs_iter_t *it) {
    const Seed *seed = ecs_field(it, Seed, 0);
    const size_t rows = rows_of(it);
    for (size_t row = 0; (row = kernel_next_ignited(seed, row, rows, peer_frame)) < rows; row++) {
        ecs_set(it->world, it->entities[row], Burning, {peer_frame});
    }
}

static void setup_churn(const workload_size *wanted) {
    peer_open(wanted->threads);
    ecs_table_t *table = TABLE_OF(ecs_id(Position), ecs_id(Velocity), ecs_id(Seed));
    for (size_t i = 0; i < wanted->entities; i++) {
        const ecs_entity_t entity = ecs_new_w_table(peer_world, table);
        *ecs_get_mut(peer_world, entity, Position) = position_of(i);
        *ecs_get_mut(peer_world, entity, Velocity) = velocity_of(i);
        *ecs_get_mut(peer_world, entity, Seed) = seed_of(i);
    }
    PARALLEL_SYSTEM(extinguish, {.id = ecs_id(Burning), .inout = EcsInOutNone});
    PARALLEL_SYSTEM(ignite, READS(Seed));
}

static uint64_t churn_checksum(void) {
    return peer_checksum() + peer_digest(ecs_id(Seed), ecs_id(Burning));
}

static void new_mortal(ecs_world_t *world, Life life) {
    const Position position = position_of(life.lineage);
    const Velocity velocity = velocity_of(life.lineage);
    const ecs_entity_t entity = ecs_new(world);
    ecs_set_ptr(world, entity, Position, &position);
    ecs_set_ptr(world, entity, Velocity, &velocity);
    ecs_set_ptr(world, entity, Life, &life);
}

static void age(ecs_iter_t *it) {
    kernel_age(ecs_field(it, Life, 0), rows_of(it));
}

static void replace_expired(ecs_iter_t *it) {
    const Life *life = ecs_field(it, Life, 0);
    for (size_t row = 0; (row = kernel_next_expired(life, row, rows_of(it))) < rows_of(it); row++) {
        ecs_delete(it->world, it->entities[row]);
        new_mortal(it->world, successor_of(life[row]));
    }
}

static void setup_respawn(const workload_size *wanted) {
    peer_open(wanted->threads);
    for (size_t i = 0; i < wanted->entities; i++)
        new_mortal(peer_world, life_of(i));
    PARALLEL_SYSTEM(age, WRITES(Life));
    /* flecs cannot make entities in a multi-threaded system. */
    peer_add_system((ecs_system_desc_t){.callback = replace_expired, .query.terms = {READS(Life)}});
}

static void setup_empty(const workload_size *wanted) {
    size = *wanted;
    handles = bench_array(size.entities, sizeof *handles);
    peer_renew();
}

static void spawn_all(void) {
    ecs_table_t *table = TABLE_OF(ecs_id(Position), ecs_id(Velocity));
    pass++;
    for (size_t i = 0; i < size.entities; i++) {
        const Position position = position_of(i + pass);
        const Velocity velocity = velocity_of(i);
        handles[i] = ecs_new_w_table(peer_world, table);
        ecs_set_ptr(peer_world, handles[i], Position, &position);
        ecs_set_ptr(peer_world, handles[i], Velocity, &velocity);
    }
}

static void despawn_all(void) {
    for (size_t i = 0; i < size.entities; i++)
        ecs_delete(peer_world, handles[i]);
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
    return peer_checksum();
}

static void setup_simple_insert(const workload_size *wanted) {
    peer_prepare_models(wanted->entities);
}

static void add_all(void) {
    pass++;
    for (size_t i = 0; i < size.entities; i++)
        ecs_set(peer_world, handles[i], Burning, {pass});
}

static void remove_all(void) {
    for (size_t i = 0; i < size.entities; i++)
        ecs_remove(peer_world, handles[i], Burning);
}

static void setup_add_remove(const workload_size *wanted) {
    setup_empty(wanted);
    for (size_t i = 0; i < size.entities; i++) {
        handles[i] = ecs_new(peer_world);
        ecs_set(peer_world, handles[i], Damage, {damage_of(i).rate});
    }
    add_all();
}

static void step_add_remove(void) {
    remove_all();
    add_all();
}

static uint64_t add_remove_checksum(void) {
    const uint64_t added = peer_checksum();
    remove_all();
    return added + peer_checksum();
}

static void setup_get(const workload_size *wanted) {
    setup_full(wanted);
    bench_shuffle(handles, sizeof *handles, size.entities);
}

static void setup_get_three(const workload_size *wanted) {
    setup_full(wanted);
    for (size_t i = 0; i < size.entities; i += 2)
        ecs_set(peer_world, handles[i], Damage, {damage_of(i).rate});
}

/* The locals keep the loop from reading the globals again after each call. */
static void step_get(void) {
    const workload_size run = size;
    const ecs_world_t *const world = peer_world;
    const ecs_entity_t *const order = handles;
    uint64_t sum = 0;
    for (size_t i = 0; i < run.entities; i++) {
        sum += checksum_of_read(ecs_get(world, order[i], Position)->x);
        if (run.kinds > 1) sum += checksum_of_read(ecs_get(world, order[i], Velocity)->x);
        const Damage *damage = run.kinds > 2 ? ecs_get(world, order[i], Damage) : NULL;
        if (damage) sum += checksum_of_read(damage->rate);
    }
    read_sum += sum;
}

static uint64_t get_checksum(void) {
    return read_sum + peer_checksum();
}

const bench_impl peer_change_impls[] = {
    {WORKLOAD_CHURN, setup_churn, NULL, peer_run, churn_checksum},
    {WORKLOAD_RESPAWN, setup_respawn, NULL, peer_run, peer_checksum},
    {WORKLOAD_SPAWN, setup_full, NULL, step_spawn, peer_checksum},
    {WORKLOAD_CREATE, setup_empty, peer_renew, spawn_all, peer_checksum},
    {WORKLOAD_DESTROY, setup_empty, spawn_all, despawn_all, refilled_checksum},
    {WORKLOAD_SIMPLE_INSERT, setup_simple_insert, peer_renew, peer_insert_models, peer_checksum},
    {WORKLOAD_ADD_REMOVE, setup_add_remove, NULL, step_add_remove, add_remove_checksum},
    {WORKLOAD_GET, setup_get, NULL, step_get, get_checksum},
    {WORKLOAD_GET_ONE, setup_full, NULL, step_get, get_checksum},
    {WORKLOAD_GET_TWO, setup_full, NULL, step_get, get_checksum},
    {WORKLOAD_GET_THREE, setup_get_three, NULL, step_get, get_checksum},
    {0},
};
