/* flecs in the workloads that add and remove components, or replace entities from a system. */
#include "adapters/flecs/peer.h"

static size_t entity_count;
/* Every entity, or those that the last search found. */
static ecs_entity_t *handles;
static size_t found_count;
static bench_batch successors;
static uint32_t pass;

static void open_world(const workload_size *size) {
    peer_open(size->threads);
    entity_count = size->entities;
    handles = bench_array(entity_count, sizeof *handles);
}

/** Gives the entity a disabled Burning. From then on, a bit says whether it has one. */
static void add_toggle(ecs_entity_t entity) {
    ecs_add(peer_world, entity, Burning);
    ecs_enable_component(peer_world, entity, Burning, false);
}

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

static void new_flammables(void) {
    ecs_table_t *table = TABLE_OF(ecs_id(Position), ecs_id(Velocity), ecs_id(Seed));
    for (size_t i = 0; i < entity_count; i++) {
        handles[i] = peer_new_moving(table, i, i);
        *ecs_get_mut(peer_world, handles[i], Seed) = seed_of(i);
    }
}

static void setup_churn(const workload_size *wanted) {
    open_world(wanted);
    new_flammables();
    PARALLEL_SYSTEM(extinguish, {.id = ecs_id(Burning), .inout = EcsInOutNone});
    PARALLEL_SYSTEM(ignite, READS(Seed));
}

static void find_ignited(ecs_iter_t *it) {
    const Seed *seed = ecs_field(it, Seed, 0);
    const size_t rows = rows_of(it);
    for (size_t row = 0; (row = kernel_next_ignited(seed, row, rows, pass)) < rows; row++)
        handles[found_count++] = it->entities[row];
}

static void setup_instant_churn(const workload_size *wanted) {
    open_world(wanted);
    new_flammables();
    PARALLEL_SYSTEM(find_ignited, READS(Seed));
}

static void step_instant_churn(void) {
    pass++;
    /* Backwards, so that each leaves the last row, and no other row moves to fill the gap. */
    while (found_count)
        ecs_remove(peer_world, handles[--found_count], Burning);
    peer_run_queries();
    for (size_t i = 0; i < found_count; i++)
        ecs_set(peer_world, handles[i], Burning, {pass});
}

/* Toggling moves no row, so it need not be deferred. */
static void enable_ignited(ecs_iter_t *it) {
    const Seed *seed = ecs_field(it, Seed, 0);
    Burning *burning = ecs_table_get_id(peer_world, it->table, ecs_id(Burning), it->offset);
    const size_t rows = rows_of(it);
    for (size_t row = 0; (row = kernel_next_ignited(seed, row, rows, pass)) < rows; row++) {
        burning[row].since = pass;
        ecs_enable_component(peer_world, it->entities[row], Burning, true);
        handles[found_count++] = it->entities[row];
    }
}

static void setup_toggle_churn(const workload_size *wanted) {
    open_world(wanted);
    ecs_add_id(peer_world, ecs_id(Burning), EcsCanToggle);
    new_flammables();
    for (size_t i = 0; i < entity_count; i++)
        add_toggle(handles[i]);
    PARALLEL_SYSTEM(enable_ignited, READS(Seed));
}

static void step_toggle_churn(void) {
    pass++;
    while (found_count)
        ecs_enable_component(peer_world, handles[--found_count], Burning, false);
    peer_run_queries();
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

static void new_mortals(const workload_size *wanted) {
    open_world(wanted);
    for (size_t i = 0; i < wanted->entities; i++)
        new_mortal(peer_world, life_of(i));
}

static void setup_respawn(const workload_size *wanted) {
    new_mortals(wanted);
    PARALLEL_SYSTEM(age, WRITES(Life));
    /* flecs cannot make entities in a multi-threaded system. */
    peer_add_system((ecs_system_desc_t){.callback = replace_expired, .query.terms = {READS(Life)}});
}

static void find_expired(ecs_iter_t *it) {
    Life *life = ecs_field(it, Life, 0);
    const size_t rows = rows_of(it);
    kernel_age(life, rows);
    for (size_t row = 0; (row = kernel_next_expired(life, row, rows)) < rows; row++) {
        handles[successors.count] = it->entities[row];
        bench_batch_add_successor(&successors, life[row]);
    }
}

static void setup_bulk_respawn(const workload_size *wanted) {
    new_mortals(wanted);
    successors = bench_make_batch(wanted->entities);
    PARALLEL_SYSTEM(find_expired, WRITES(Life));
}

static void step_bulk_respawn(void) {
    successors.count = 0;
    peer_run_queries();
    for (size_t i = 0; i < successors.count; i++)
        ecs_delete(peer_world, handles[i]);
    if (successors.count) peer_insert_batch(&successors, true);
}

static void add_all(void) {
    pass++;
    for (size_t i = 0; i < entity_count; i++)
        ecs_set(peer_world, handles[i], Burning, {pass});
}

static void remove_all(void) {
    for (size_t i = 0; i < entity_count; i++)
        ecs_remove(peer_world, handles[i], Burning);
}

static void new_damaged(void) {
    for (size_t i = 0; i < entity_count; i++) {
        handles[i] = ecs_new(peer_world);
        ecs_set(peer_world, handles[i], Damage, {damage_of(i).rate});
    }
}

static void setup_add_remove(const workload_size *wanted) {
    open_world(wanted);
    new_damaged();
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

static void enable_all(void) {
    pass++;
    for (size_t i = 0; i < entity_count; i++) {
        ecs_enable_component(peer_world, handles[i], Burning, true);
        ecs_get_mut(peer_world, handles[i], Burning)->since = pass;
    }
}

static void disable_all(void) {
    for (size_t i = 0; i < entity_count; i++)
        ecs_enable_component(peer_world, handles[i], Burning, false);
}

static void setup_toggle_add_remove(const workload_size *wanted) {
    open_world(wanted);
    ecs_add_id(peer_world, ecs_id(Burning), EcsCanToggle);
    new_damaged();
    for (size_t i = 0; i < entity_count; i++)
        add_toggle(handles[i]);
    enable_all();
}

static void step_toggle_add_remove(void) {
    disable_all();
    enable_all();
}

static uint64_t toggle_add_remove_checksum(void) {
    const uint64_t enabled = peer_checksum();
    disable_all();
    return enabled + peer_checksum();
}

/* Making Burning a DontFragment component is slower than these forms. */
const bench_impl peer_change_impls[] = {
    {WORKLOAD_CHURN, PLAIN, setup_churn, NULL, peer_run, churn_checksum},
    {WORKLOAD_CHURN, SERIAL_FORM("instant"), setup_instant_churn, NULL, step_instant_churn,
     churn_checksum},
    {WORKLOAD_CHURN, SERIAL_FORM("toggle"), setup_toggle_churn, NULL, step_toggle_churn,
     churn_checksum},
    {WORKLOAD_RESPAWN, PLAIN, setup_respawn, NULL, peer_run, peer_checksum},
    {WORKLOAD_RESPAWN, SERIAL_FORM("bulk"), setup_bulk_respawn, NULL, step_bulk_respawn,
     peer_checksum},
    {WORKLOAD_ADD_REMOVE, PLAIN, setup_add_remove, NULL, step_add_remove, add_remove_checksum},
    {WORKLOAD_ADD_REMOVE, FORM("toggle"), setup_toggle_add_remove, NULL, step_toggle_add_remove,
     toggle_add_remove_checksum},
    {0},
};
