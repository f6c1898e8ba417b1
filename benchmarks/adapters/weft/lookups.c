/* Weft in the workloads that read components by handle. */
#include "adapters/weft/fixture.h"

enum { BATCH_SIZE = 256 };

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

static void step_accessor(void) {
    const workload_size run = size;
    const weft_entity *const order = handles;
    const weft_accessor positions = WEFT_ACCESSOR(fixture_world, Position);
    const weft_accessor velocities = WEFT_ACCESSOR(fixture_world, Velocity);
    const weft_accessor damages = WEFT_ACCESSOR(fixture_world, Damage);
    uint64_t sum = 0;
    for (size_t i = 0; i < run.entities; i++) {
        const Position *position = weft_accessor_get(&positions, order[i]);
        sum += checksum_of_read(position->x);
        if (run.kinds == 1) continue;
        const Velocity *velocity = weft_accessor_get(&velocities, order[i]);
        sum += checksum_of_read(velocity->x);
        const Damage *damage = run.kinds > 2 ? weft_accessor_get(&damages, order[i]) : NULL;
        if (damage) sum += checksum_of_read(damage->rate);
    }
    read_sum += sum;
}

/** Reads the float that each of these entities' components starts with. */
static uint64_t read_batch(const weft_accessor *accessor, const weft_entity *entities,
                           size_t count) {
    const void *values[BATCH_SIZE];
    weft_accessor_get_many(accessor, entities, count, values);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i]) sum += checksum_of_read(*(const float *)values[i]);
    }
    return sum;
}

static void step_batches(void) {
    const weft_accessor accessors[] = {WEFT_ACCESSOR(fixture_world, Position),
                                       WEFT_ACCESSOR(fixture_world, Velocity),
                                       WEFT_ACCESSOR(fixture_world, Damage)};
    for (size_t first = 0; first < size.entities; first += BATCH_SIZE) {
        const size_t left = size.entities - first;
        for (size_t kind = 0; kind < size.kinds; kind++)
            read_sum += read_batch(&accessors[kind], handles + first,
                                   left < BATCH_SIZE ? left : BATCH_SIZE);
    }
}

static uint64_t checksum(void) {
    return read_sum + fixture_checksum();
}

// clang-format off
#define FORMS(workload, setup)                                          \
    {workload, PLAIN, setup, NULL, step_get, checksum},                 \
    {workload, FORM("accessor"), setup, NULL, step_accessor, checksum}, \
    {workload, FORM("batches"), setup, NULL, step_batches, checksum}
// clang-format on

const bench_impl fixture_lookup_impls[] = {
    FORMS(WORKLOAD_GET, setup_get),
    FORMS(WORKLOAD_WORN, setup_worn),
    FORMS(WORKLOAD_GET_ONE, setup_in_order),
    FORMS(WORKLOAD_GET_TWO, setup_in_order),
    FORMS(WORKLOAD_GET_THREE, setup_in_order),
    {0},
};
