/* flecs in the workloads that read components by handle. */
#include "adapters/flecs/peer.h"

static workload_size size;
static ecs_entity_t *handles;
static ecs_table_t *moving;
/* One for each handle and component that is read. Each caches its value's address. */
static ecs_ref_t *refs;
static uint64_t read_sum;

static void setup_in_order(const workload_size *wanted) {
    size = *wanted;
    handles = bench_array(size.entities, sizeof *handles);
    peer_renew();
    moving = TABLE_OF(ecs_id(Position), ecs_id(Velocity));
    for (size_t i = 0; i < size.entities; i++)
        handles[i] = peer_new_moving(moving, i, i);
    for (size_t i = 0; size.kinds > 2 && i < size.entities; i += 2)
        ecs_set(peer_world, handles[i], Damage, {damage_of(i).rate});
}

static void setup_get(const workload_size *wanted) {
    setup_in_order(wanted);
    bench_shuffle(handles, sizeof *handles, size.entities);
}

static void replace(size_t i, size_t value) {
    ecs_delete(peer_world, handles[i]);
    handles[i] = peer_new_moving(moving, value, value);
}

static void setup_worn(const workload_size *wanted) {
    setup_get(wanted);
    bench_wear(size.entities, replace);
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

static void make_refs(void) {
    ecs_ref_t *ref = refs = bench_array(size.entities * size.kinds, sizeof *refs);
    for (size_t i = 0; i < size.entities; i++) {
        *ref++ = ecs_ref_init(peer_world, handles[i], Position);
        if (size.kinds > 1) *ref++ = ecs_ref_init(peer_world, handles[i], Velocity);
        if (size.kinds > 2) *ref++ = ecs_ref_init(peer_world, handles[i], Damage);
    }
}

/* The first step makes the refs. It is a calibration's warm-up, which is never timed. */
static void step_refs(void) {
    if (!refs) make_refs();
    const workload_size run = size;
    const ecs_world_t *const world = peer_world;
    ecs_ref_t *ref = refs;
    uint64_t sum = 0;
    for (size_t i = 0; i < run.entities; i++, ref += run.kinds) {
        sum += checksum_of_read(ecs_ref_get(world, &ref[0], Position)->x);
        if (run.kinds > 1) sum += checksum_of_read(ecs_ref_get(world, &ref[1], Velocity)->x);
        const Damage *damage = run.kinds > 2 ? ecs_ref_get(world, &ref[2], Damage) : NULL;
        if (damage) sum += checksum_of_read(damage->rate);
    }
    read_sum += sum;
}

static uint64_t checksum(void) {
    return read_sum + peer_checksum();
}

// clang-format off
#define FORMS(workload, setup)                          \
    {workload, PLAIN, setup, NULL, step_get, checksum}, \
    {workload, FORM("ref"), setup, NULL, step_refs, checksum}
// clang-format on

const bench_impl peer_lookup_impls[] = {
    FORMS(WORKLOAD_GET, setup_get),
    FORMS(WORKLOAD_WORN, setup_worn),
    FORMS(WORKLOAD_GET_ONE, setup_in_order),
    FORMS(WORKLOAD_GET_TWO, setup_in_order),
    FORMS(WORKLOAD_GET_THREE, setup_in_order),
    {0},
};
