/* Plain arrays in the workloads that mostly change values. They have one archetype. */
#include "adapters/plain/spin_pool.h"
#include "adapters/plain/store.h"

/* Rows per block: as many as stay in cache, or fewer where rows are costly. */
enum { FRAME_BLOCK = 1024, SKEW_BLOCK = 128, HEAVY_BLOCK = 16 };

typedef struct scalar_array {
    Scalar *values;
    size_t count;
} scalar_array;

static table rows;
static scalar_array *scalars;
static size_t scalar_count;
static bench_statuses statuses;
static uint16_t *tag_bits;

static void open_rows(unsigned columns, size_t count) {
    table_open(&rows, columns, count);
    rows.count = (uint32_t)count;
}

static void open_scalars(size_t count, size_t capacity) {
    scalars = bench_array(count, sizeof *scalars);
    scalar_count = count;
    for (size_t i = 0; i < count; i++)
        scalars[i].values = bench_array(capacity, sizeof(Scalar));
}

static void append_scalar(size_t i, size_t number) {
    scalars[number].values[scalars[number].count++] = scalar_of(i, number);
}

static uint64_t checksum(void) {
    uint64_t sum = table_checksum(&rows);
    for (size_t i = 0; i < scalar_count; i++)
        sum += (2 * i + 1) * bench_digest(scalars[i].values, sizeof(Scalar), scalars[i].count);
    return sum;
}

static void setup_frame(const workload_size *size) {
    open_rows(HAS(Position) | HAS(Velocity) | HAS(Accel) | HAS(Health) | HAS(Damage) |
                  HAS(Transform) | HAS(Bounds),
              size->entities);
    for (size_t i = 0; i < size->entities; i++) {
        const Body body = body_of(i);
        rows.position[i] = body.position;
        rows.velocity[i] = body.velocity;
        rows.accel[i] = body.accel;
        rows.health[i] = body.health;
        rows.damage[i] = body.damage;
        rows.transform[i] = body.transform;
        rows.bounds[i] = body.bounds;
    }
}

static void frame_block(size_t first, size_t count) {
    kernel_accelerate(rows.velocity + first, rows.accel + first, count);
    kernel_drag(rows.velocity + first, count);
    kernel_move(rows.position + first, rows.velocity + first, count);
    kernel_clamp(rows.position + first, count);
    kernel_hurt(rows.health + first, rows.damage + first, count);
    kernel_place(rows.transform + first, rows.position + first, count);
    kernel_bound(rows.bounds + first, rows.transform + first, count);
}

static void step_frame(void) {
    frame_block(0, rows.count);
}

static void setup_blocked_frame(const workload_size *size) {
    setup_frame(size);
    spin_pool_start(size->threads, size->entities, FRAME_BLOCK, frame_block);
}

static void skew_block(size_t first, size_t count) {
    kernel_xorshift(rows.work + first, count);
}

static void setup_skew(const workload_size *size) {
    open_rows(HAS(Work), size->entities);
    for (size_t i = 0; i < size->entities; i++)
        rows.work[i] = work_of(i, size->entities);
    spin_pool_start(size->threads, size->entities, SKEW_BLOCK, skew_block);
}

static void heavy_block(size_t first, size_t count) {
    kernel_invert(rows.matrix + first, count);
}

static void setup_heavy_compute(const workload_size *size) {
    open_rows(HAS(Matrix), size->entities);
    for (size_t i = 0; i < size->entities; i++)
        rows.matrix[i] = matrix_of(i);
    spin_pool_start(size->threads, size->entities, HEAVY_BLOCK, heavy_block);
}

static void setup_small(const workload_size *size) {
    open_scalars(size->kinds, size->entities / size->kinds + 1);
    for (size_t i = 0; i < size->entities; i++)
        append_scalar(i, i % size->kinds);
}

/* This is too little work to share, so the `limit` adapter also runs it on one thread. */
static void step_small(void) {
    for (size_t i = 0; i < scalar_count; i++)
        kernel_increment(scalars[i].values, scalars[i].count);
}

/* Rows go in the order ABCD, ABCE, ABC, AB, so that each system's rows are one run in each array.
 */
static void setup_scheduling(const workload_size *size) {
    const size_t firsts[SCHEDULING_ARCHETYPES] = {2, 3, 1, 0};
    open_scalars(SCHEDULING_SCALARS, size->entities);
    for (size_t archetype = 0; archetype < SCHEDULING_ARCHETYPES; archetype++) {
        for (size_t i = firsts[archetype]; i < size->entities; i += SCHEDULING_ARCHETYPES) {
            for (size_t number = 0; number < SCHEDULING_SCALARS; number++) {
                if (scalars_of(i) >> number & 1) append_scalar(i, number);
            }
        }
    }
}

static void step_scheduling(void) {
    const scalar_array d = scalars[SCALAR_D];
    const scalar_array e = scalars[SCALAR_E];
    kernel_swap(scalars[SCALAR_A].values, scalars[SCALAR_B].values, scalars[SCALAR_B].count);
    kernel_swap(scalars[SCALAR_C].values, d.values, d.count);
    kernel_swap(scalars[SCALAR_C].values + d.count, e.values, e.count);
}

static void setup_archetypes(const workload_size *size) {
    open_rows(HAS(Position) | HAS(Velocity), size->entities);
    for (size_t i = 0; i < size->entities; i++) {
        rows.position[i] = position_of(i);
        rows.velocity[i] = velocity_of(i);
    }
}

static void status_block(size_t first, size_t count) {
    for (size_t i = 0; i < STATUS_SYSTEMS; i++)
        kernel_move(rows.position + first, rows.velocity + first, count);
}

static void setup_status(const workload_size *size) {
    setup_archetypes(size);
    statuses = bench_make_statuses(size->entities);
    tag_bits = bench_make_statuses(size->entities).tags;
    spin_pool_start(size->threads, size->entities, FRAME_BLOCK, status_block);
}

static void change_status(size_t i, size_t tag, bool gained) {
    tag_bits[i] = (uint16_t)(gained ? tag_bits[i] | 1U << tag : tag_bits[i] & ~(1U << tag));
}

static void step_status(void) {
    bench_change_statuses(&statuses, change_status);
    spin_pool_run();
}

static uint64_t status_checksum(void) {
    uint64_t sum = checksum();
    for (size_t i = 0; i < rows.count; i++) {
        for (size_t tag = 0; tag < STATUS_TAGS; tag++) {
            if (tag_bits[i] >> tag & 1)
                sum += (2 * tag + 1) * bench_digest(&rows.position[i], sizeof(Position), 1);
        }
    }
    return sum;
}

static void setup_simple_iter(const workload_size *size) {
    open_rows(MODEL_COLUMNS, size->entities);
    for (size_t i = 0; i < size->entities; i++)
        table_set_model(&rows, i, i);
}

static void step_translate(void) {
    kernel_translate(rows.position, rows.velocity, rows.count);
}

static void setup_fragmented_iter(const workload_size *size) {
    setup_small(size);
    open_rows(HAS(Data), size->entities);
    for (size_t i = 0; i < size->entities; i++)
        rows.data[i] = data_of(i);
}

static void step_fragmented_iter(void) {
    kernel_double(rows.data, rows.count);
}

static const bench_impl swept_impls[] = {
    {WORKLOAD_FRAME, PLAIN, setup_frame, NULL, step_frame, checksum},
    {WORKLOAD_ARCHETYPES, PLAIN, setup_archetypes, NULL, step_translate, checksum},
    {WORKLOAD_SCHEDULING, PLAIN, setup_scheduling, NULL, step_scheduling, checksum},
    {WORKLOAD_SIMPLE_ITER, PLAIN, setup_simple_iter, NULL, step_translate, checksum},
    {WORKLOAD_FRAGMENTED_ITER, PLAIN, setup_fragmented_iter, NULL, step_fragmented_iter, checksum},
    {0},
};

static const bench_impl blocked_impls[] = {
    {WORKLOAD_FRAME, PLAIN, setup_blocked_frame, NULL, spin_pool_run, checksum},
    {WORKLOAD_SPREAD, PLAIN, setup_blocked_frame, NULL, spin_pool_run, checksum},
    {WORKLOAD_STAMPED, PLAIN, setup_blocked_frame, NULL, spin_pool_run, checksum},
    {WORKLOAD_STATUS, PLAIN, setup_status, NULL, step_status, status_checksum},
    {WORKLOAD_SKEW, PLAIN, setup_skew, NULL, spin_pool_run, checksum},
    {WORKLOAD_HEAVY_COMPUTE, PLAIN, setup_heavy_compute, NULL, spin_pool_run, checksum},
    {WORKLOAD_SMALL, PLAIN, setup_small, NULL, step_small, checksum},
    {0},
};

const bench_adapter adapter_arrays = {.impls = {swept_impls, plain_change_impls}};

const bench_adapter adapter_limit = {
    .impls = {blocked_impls}, .threaded = true, .spins = true, .park = spin_pool_park};
