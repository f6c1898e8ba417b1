/* Weft in the workloads that read components by handle. */
#include "adapters/weft/fixture.h"

static workload_size size;
static weft_entity *handles;
static uint64_t read_sum;

static void setup_in_order(const workload_size *wanted) {
    size = *wanted;
    handles = bench_array(size.entities, sizeof *handles);
    fixture_renew();
    for (size_t i = 0; i < size.entities; i++)
        handles[i] = fixture_spawn_moving(i, i);
    for (size_t i = 0; size.kinds > 2 && i < size.entities; i += 2)
        WEFT_SET(fixture_world, handles[i], Damage, damage_of(i).rate);
}

static void setup_get(const workload_size *wanted) {
    setup_in_order(wanted);
    bench_shuffle(handles, sizeof *handles, size.entities);
}

static void replace(size_t i, size_t value) {
    weft_despawn(fixture_world, handles[i]);
    handles[i] = fixture_spawn_moving(value, value);
}

static void setup_worn(const workload_size *wanted) {
    setup_get(wanted);
    bench_wear(size.entities, replace);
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

static uint64_t checksum(void) {
    return read_sum + fixture_checksum();
}

#define FORMS(workload, setup) \
    { workload, PLAIN, setup, NULL, step_get, checksum }

const bench_impl fixture_lookup_impls[] = {
    FORMS(WORKLOAD_GET, setup_get),
    FORMS(WORKLOAD_WORN, setup_worn),
    FORMS(WORKLOAD_GET_ONE, setup_in_order),
    FORMS(WORKLOAD_GET_TWO, setup_in_order),
    FORMS(WORKLOAD_GET_THREE, setup_in_order),
    {0},
};
