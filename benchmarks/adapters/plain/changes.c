/* The minimal store in the workloads that spawn, despawn, add, remove or look up. */
#include "adapters/plain/store.h"

#include <string.h>

enum {
    MOVING = HAS(Position) | HAS(Velocity),
    FLAMMABLE = MOVING | HAS(Seed),
    MORTAL = MOVING | HAS(Life),
};

static store world;
static table *const base = &world.tables[0];
static table *const extended = &world.tables[1];
static workload_size size;
/* The entities in spawn order, or those that a system has queued a command for. */
static uint32_t *handles;
static Life *successors;
static bench_batch batch;
static uint32_t pass;
static uint64_t read_sum;

static void open_world(const workload_size *wanted, unsigned columns, unsigned extra) {
    size = *wanted;
    handles = bench_array(size.entities, sizeof *handles);
    store_open(&world, columns, extra, size.entities);
}

static void empty_world(void) {
    base->count = world.id_count = world.free_count = 0;
}

static uint64_t checksum(void) {
    return read_sum + table_checksum(base) + table_checksum(extended);
}

static inline uint32_t spawn_moving(size_t position, size_t velocity) {
    const uint32_t row = store_spawn(&world);
    base->position[row] = position_of(position);
    base->velocity[row] = velocity_of(velocity);
    return row;
}

static void setup_churn(const workload_size *wanted) {
    open_world(wanted, FLAMMABLE, HAS(Burning));
    for (size_t i = 0; i < size.entities; i++)
        base->seed[spawn_moving(i, i)] = seed_of(i);
}

static void step_churn(void) {
    size_t queued = 0;
    pass++;
    for (const table *rows = base; rows <= extended; rows++) {
        for (size_t row = 0;
             (row = kernel_next_ignited(rows->seed, row, rows->count, pass)) < rows->count; row++)
            handles[queued++] = rows->entities[row];
    }
    while (extended->count)
        store_move(&world, extended->entities[extended->count - 1], FLAMMABLE,
                   FLAMMABLE | HAS(Burning));
    for (size_t i = 0; i < queued; i++)
        extended->burning[store_move(&world, handles[i], FLAMMABLE, FLAMMABLE)].since = pass;
}

static uint64_t churn_checksum(void) {
    return checksum() + bench_digest(extended->seed, sizeof(Seed), extended->count);
}

static void spawn_mortal(Life life) {
    base->life[spawn_moving(life.lineage, life.lineage)] = life;
}

static void setup_respawn(const workload_size *wanted) {
    open_world(wanted, MORTAL, 0);
    successors = bench_array(size.entities, sizeof *successors);
    for (size_t i = 0; i < size.entities; i++)
        spawn_mortal(life_of(i));
}

static void step_respawn(void) {
    size_t queued = 0;
    kernel_age(base->life, base->count);
    for (size_t row = 0; (row = kernel_next_expired(base->life, row, base->count)) < base->count;
         row++) {
        successors[queued] = successor_of(base->life[row]);
        handles[queued++] = base->entities[row];
    }
    for (size_t i = 0; i < queued; i++)
        store_despawn(&world, handles[i], MORTAL);
    for (size_t i = 0; i < queued; i++)
        spawn_mortal(successors[i]);
}

static void setup_empty(const workload_size *wanted) {
    open_world(wanted, MOVING, 0);
}

static void spawn_all(void) {
    pass++;
    for (size_t i = 0; i < size.entities; i++)
        handles[i] = base->entities[spawn_moving(i + pass, i)];
}

static void despawn_all(void) {
    for (size_t i = 0; i < size.entities; i++)
        store_despawn(&world, handles[i], MOVING);
}

static void setup_full(const workload_size *wanted) {
    setup_empty(wanted);
    spawn_all();
}

static void step_spawn(void) {
    despawn_all();
    spawn_all();
}

/** Fills an empty world with entities that have no values yet. */
static void number_rows(void) {
    const uint32_t count = (uint32_t)size.entities;
    for (uint32_t row = 0; row < count; row++) {
        handles[row] = base->entities[row] = row;
        world.locations[row] = (location){0, row};
    }
    base->count = world.id_count = count;
}

static void spawn_in_bulk(void) {
    number_rows();
    pass++;
    for (size_t i = 0; i < size.entities; i++) {
        base->position[i] = position_of(i + pass);
        base->velocity[i] = velocity_of(i);
    }
}

static void step_clear_spawn(void) {
    empty_world();
    spawn_in_bulk();
}

static void setup_deferred_spawn(const workload_size *wanted) {
    setup_full(wanted);
    batch = bench_make_batch(size.entities);
}

static void prepare_deferred_spawn(void) {
    empty_world();
    bench_batch_fill(&batch, size.entities, ++pass);
}

/* The batch is its own queue. */
static void step_deferred_spawn(void) {
    number_rows();
    memcpy(base->position, batch.position, batch.count * sizeof(Position));
    memcpy(base->velocity, batch.velocity, batch.count * sizeof(Velocity));
}

static uint64_t refilled_checksum(void) {
    spawn_all();
    return checksum();
}

static void setup_simple_insert(const workload_size *wanted) {
    open_world(wanted, MODEL_COLUMNS, 0);
}

static void step_simple_insert(void) {
    for (size_t i = 0; i < size.entities; i++)
        table_set_model(base, store_spawn(&world), i);
}

static void add_all(void) {
    pass++;
    for (uint32_t entity = 0; entity < size.entities; entity++)
        extended->burning[store_move(&world, entity, HAS(Damage), HAS(Damage))].since = pass;
}

static void remove_all(void) {
    for (uint32_t entity = 0; entity < size.entities; entity++)
        store_move(&world, entity, HAS(Damage), HAS(Damage) | HAS(Burning));
}

static void setup_add_remove(const workload_size *wanted) {
    open_world(wanted, HAS(Damage), HAS(Burning));
    for (size_t i = 0; i < size.entities; i++)
        base->damage[store_spawn(&world)] = damage_of(i);
    add_all();
}

static void step_add_remove(void) {
    remove_all();
    add_all();
}

static uint64_t add_remove_checksum(void) {
    const uint64_t added = checksum();
    remove_all();
    return added + checksum();
}

static void setup_in_order(const workload_size *wanted) {
    open_world(wanted, MOVING, wanted->kinds > 2 ? HAS(Damage) : 0);
    for (size_t i = 0; i < size.entities; i++)
        handles[i] = base->entities[spawn_moving(i, i)];
    for (size_t i = 0; size.kinds > 2 && i < size.entities; i += 2)
        extended->damage[store_move(&world, handles[i], MOVING, MOVING)] = damage_of(i);
}

static void setup_get(const workload_size *wanted) {
    setup_in_order(wanted);
    bench_shuffle(handles, sizeof *handles, size.entities);
}

static void replace(size_t i, size_t value) {
    store_despawn(&world, handles[i], MOVING);
    handles[i] = base->entities[spawn_moving(value, value)];
}

static void setup_worn(const workload_size *wanted) {
    setup_get(wanted);
    bench_wear(size.entities, replace);
}

static void step_get(void) {
    uint64_t sum = 0;
    for (size_t i = 0; i < size.entities; i++) {
        const location at = world.locations[handles[i]];
        const table *rows = &world.tables[at.table];
        sum += checksum_of_read(rows->position[at.row].x);
        if (size.kinds > 1) sum += checksum_of_read(rows->velocity[at.row].x);
        if (size.kinds > 2 && rows->damage) sum += checksum_of_read(rows->damage[at.row].rate);
    }
    read_sum += sum;
}

const bench_impl plain_change_impls[] = {
    {WORKLOAD_CHURN, PLAIN, setup_churn, NULL, step_churn, churn_checksum},
    {WORKLOAD_RESPAWN, PLAIN, setup_respawn, NULL, step_respawn, checksum},
    {WORKLOAD_SPAWN, PLAIN, setup_full, NULL, step_spawn, checksum},
    {WORKLOAD_SPAWN, FORM("clear"), setup_full, NULL, step_clear_spawn, checksum},
    {WORKLOAD_DEFERRED_SPAWN, PLAIN, setup_deferred_spawn, prepare_deferred_spawn,
     step_deferred_spawn, checksum},
    {WORKLOAD_CREATE, PLAIN, setup_empty, empty_world, spawn_all, checksum},
    {WORKLOAD_CREATE, FORM("bulk"), setup_empty, empty_world, spawn_in_bulk, checksum},
    {WORKLOAD_DESTROY, PLAIN, setup_empty, spawn_all, despawn_all, refilled_checksum},
    {WORKLOAD_DESTROY, FORM("clear"), setup_empty, spawn_all, empty_world, refilled_checksum},
    {WORKLOAD_SIMPLE_INSERT, PLAIN, setup_simple_insert, empty_world, step_simple_insert, checksum},
    {WORKLOAD_ADD_REMOVE, PLAIN, setup_add_remove, NULL, step_add_remove, add_remove_checksum},
    {WORKLOAD_GET, PLAIN, setup_get, NULL, step_get, checksum},
    {WORKLOAD_WORN, PLAIN, setup_worn, NULL, step_get, checksum},
    {WORKLOAD_GET_ONE, PLAIN, setup_in_order, NULL, step_get, checksum},
    {WORKLOAD_GET_TWO, PLAIN, setup_in_order, NULL, step_get, checksum},
    {WORKLOAD_GET_THREE, PLAIN, setup_in_order, NULL, step_get, checksum},
    {0},
};
