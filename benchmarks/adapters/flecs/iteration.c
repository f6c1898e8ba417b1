/* flecs in the workloads that mostly change values. */
#include "adapters/flecs/peer.h"

enum { BODY_COMPONENTS = 7 };

static ecs_entity_t tags[MAX_TAGS];
static ecs_entity_t *scalars;
static size_t scalar_count;
static ecs_query_t *query;
static bench_statuses statuses;
static ecs_entity_t *handles;
/* Whether the tags and scalars that would split the tables are kept in sparse sets. */
static bool sparse;

static void make_tags(void) {
    for (size_t tag = 0; tag < MAX_TAGS; tag++) {
        tags[tag] = ecs_new_low_id(peer_world);
        if (sparse) ecs_add_id(peer_world, tags[tag], EcsDontFragment);
    }
}

static void make_scalars(size_t count) {
    scalars = bench_array(count, sizeof *scalars);
    for (scalar_count = 0; scalar_count < count; scalar_count++) {
        scalars[scalar_count] = ecs_component(
            peer_world, {.type = {.size = ECS_SIZEOF(Scalar), .alignment = ECS_ALIGNOF(Scalar)}});
        if (sparse) ecs_add_id(peer_world, scalars[scalar_count], EcsDontFragment);
    }
}

static void set_scalar(ecs_entity_t entity, size_t i, size_t number) {
    const Scalar scalar = scalar_of(i, number);
    ecs_set_id(peer_world, entity, scalars[number], sizeof scalar, &scalar);
}

static uint64_t scalars_checksum(void) {
    uint64_t sum = peer_checksum();
    for (size_t i = 0; i < scalar_count; i++)
        sum += (2 * i + 1) * peer_digest(scalars[i], 0);
    return sum;
}

/** Makes entity `i` with `ids`, which has room for MAX_TAGS more, and sets its motion. */
static ecs_entity_t new_tagged(ecs_id_t *ids, size_t count, size_t i, size_t tag_bits) {
    for (size_t tag = 0; !sparse && tag < MAX_TAGS; tag++) {
        if (tag_bits >> tag & 1) ids[count++] = tags[tag];
    }
    const ecs_entity_t entity = peer_new_moving(peer_table(ids, count), i, i);
    for (size_t tag = 0; sparse && tag < MAX_TAGS; tag++) {
        if (tag_bits >> tag & 1) ecs_add_id(peer_world, entity, tags[tag]);
    }
    return entity;
}

static ecs_entity_t new_tagged_mover(size_t i, size_t tag_bits) {
    ecs_id_t ids[2 + MAX_TAGS] = {ecs_id(Position), ecs_id(Velocity)};
    return new_tagged(ids, 2, i, tag_bits);
}

static void accelerate(ecs_iter_t *it) {
    kernel_accelerate(ecs_field(it, Velocity, 0), ecs_field(it, Accel, 1), rows_of(it));
}

static void drag(ecs_iter_t *it) {
    kernel_drag(ecs_field(it, Velocity, 0), rows_of(it));
}

static void move(ecs_iter_t *it) {
    kernel_move(ecs_field(it, Position, 0), ecs_field(it, Velocity, 1), rows_of(it));
}

static void clamp(ecs_iter_t *it) {
    kernel_clamp(ecs_field(it, Position, 0), rows_of(it));
}

static void hurt(ecs_iter_t *it) {
    kernel_hurt(ecs_field(it, Health, 0), ecs_field(it, Damage, 1), rows_of(it));
}

static void place(ecs_iter_t *it) {
    kernel_place(ecs_field(it, Transform, 0), ecs_field(it, Position, 1), rows_of(it));
}

static void bound(ecs_iter_t *it) {
    kernel_bound(ecs_field(it, Bounds, 0), ecs_field(it, Transform, 1), rows_of(it));
}

static void new_body(size_t i, size_t kinds) {
    ecs_id_t ids[BODY_COMPONENTS + MAX_TAGS] = {
        ecs_id(Position), ecs_id(Velocity),  ecs_id(Accel), ecs_id(Health),
        ecs_id(Damage),   ecs_id(Transform), ecs_id(Bounds)};
    const ecs_entity_t entity = new_tagged(ids, BODY_COMPONENTS, i, i % kinds);
    const Body body = body_of(i);
    *ecs_get_mut(peer_world, entity, Accel) = body.accel;
    *ecs_get_mut(peer_world, entity, Health) = body.health;
    *ecs_get_mut(peer_world, entity, Damage) = body.damage;
    *ecs_get_mut(peer_world, entity, Transform) = body.transform;
    *ecs_get_mut(peer_world, entity, Bounds) = body.bounds;
}

static void setup_frame(const workload_size *size) {
    peer_open(size->threads);
    make_tags();
    for (size_t i = 0; i < size->entities; i++)
        new_body(i, size->kinds);
    PARALLEL_SYSTEM(accelerate, WRITES(Velocity), READS(Accel));
    PARALLEL_SYSTEM(drag, WRITES(Velocity));
    PARALLEL_SYSTEM(move, WRITES(Position), READS(Velocity));
    PARALLEL_SYSTEM(clamp, WRITES(Position));
    PARALLEL_SYSTEM(hurt, WRITES(Health), READS(Damage));
    PARALLEL_SYSTEM(place, WRITES(Transform), READS(Position));
    PARALLEL_SYSTEM(bound, WRITES(Bounds), READS(Transform));
}

static void setup_status(const workload_size *size) {
    peer_open(size->threads);
    make_tags();
    statuses = bench_make_statuses(size->entities);
    handles = bench_array(size->entities, sizeof *handles);
    for (size_t i = 0; i < size->entities; i++)
        handles[i] = new_tagged_mover(i, statuses.tags[i]);
    for (size_t i = 0; i < STATUS_SYSTEMS; i++)
        PARALLEL_SYSTEM(move, WRITES(Position), READS(Velocity));
}

static void change_status(size_t i, size_t tag, bool gained) {
    if (gained)
        ecs_add_id(peer_world, handles[i], tags[tag]);
    else
        ecs_remove_id(peer_world, handles[i], tags[tag]);
}

static void step_status(void) {
    bench_change_statuses(&statuses, change_status);
    peer_run();
}

static uint64_t status_checksum(void) {
    uint64_t sum = peer_checksum();
    for (size_t tag = 0; tag < STATUS_TAGS; tag++)
        sum += (2 * tag + 1) * peer_digest(ecs_id(Position), tags[tag]);
    return sum;
}

static void translate(ecs_iter_t *it) {
    kernel_translate(ecs_field(it, Position, 0), ecs_field(it, Velocity, 1), rows_of(it));
}

static void setup_archetypes(const workload_size *size) {
    peer_open(size->threads);
    make_tags();
    for (size_t i = 0; i < size->entities; i++)
        new_tagged_mover(i, i % size->kinds);
    PARALLEL_SYSTEM(translate, WRITES(Position), READS(Velocity));
}

static void xorshift(ecs_iter_t *it) {
    kernel_xorshift(ecs_field(it, Work, 0), rows_of(it));
}

static void setup_skew(const workload_size *size) {
    peer_open(size->threads);
    for (size_t i = 0; i < size->entities; i++) {
        const Work work = work_of(i, size->entities);
        ecs_set_ptr(peer_world, ecs_new(peer_world), Work, &work);
    }
    PARALLEL_SYSTEM(xorshift, WRITES(Work));
}

static void invert(ecs_iter_t *it) {
    kernel_invert(ecs_field(it, Matrix, 0), rows_of(it));
}

static void setup_heavy_compute(const workload_size *size) {
    peer_open(size->threads);
    for (size_t i = 0; i < size->entities; i++) {
        const Matrix matrix = matrix_of(i);
        ecs_set_ptr(peer_world, ecs_new(peer_world), Matrix, &matrix);
    }
    PARALLEL_SYSTEM(invert, WRITES(Matrix));
}

static void increment(ecs_iter_t *it) {
    kernel_increment(ecs_field(it, Scalar, 0), rows_of(it));
}

static void setup_small(const workload_size *size) {
    peer_open(size->threads);
    make_scalars(size->kinds);
    for (size_t number = 0; number < size->kinds; number++) {
        for (size_t i = number; i < size->entities; i += size->kinds)
            set_scalar(ecs_new(peer_world), i, number);
        PARALLEL_SYSTEM(increment, {.id = scalars[number]});
    }
}

static void swap(ecs_iter_t *it) {
    kernel_swap(ecs_field(it, Scalar, 0), ecs_field(it, Scalar, 1), rows_of(it));
}

static void setup_scheduling(const workload_size *size) {
    peer_open(size->threads);
    make_scalars(SCHEDULING_SCALARS);
    for (size_t i = 0; i < size->entities; i++) {
        const ecs_entity_t entity = ecs_new(peer_world);
        for (size_t number = 0; number < SCHEDULING_SCALARS; number++) {
            if (scalars_of(i) >> number & 1) set_scalar(entity, i, number);
        }
    }
    PARALLEL_SYSTEM(swap, {.id = scalars[SCALAR_A]}, {.id = scalars[SCALAR_B]});
    PARALLEL_SYSTEM(swap, {.id = scalars[SCALAR_C]}, {.id = scalars[SCALAR_D]});
    PARALLEL_SYSTEM(swap, {.id = scalars[SCALAR_C]}, {.id = scalars[SCALAR_E]});
}

static void setup_simple_iter(const workload_size *size) {
    peer_renew();
    peer_prepare_models(size->entities);
    peer_insert_models();
    query = ecs_query(peer_world, {.terms = {WRITES(Position), READS(Velocity)},
                                   .cache_kind = EcsQueryCacheAuto});
}

static void step_simple_iter(void) {
    for (ecs_iter_t it = ecs_query_iter(peer_world, query); ecs_query_next(&it);)
        translate(&it);
}

static void setup_fragmented_iter(const workload_size *size) {
    peer_renew();
    make_scalars(size->kinds);
    for (size_t i = 0; i < size->entities; i++) {
        const ecs_entity_t entity = ecs_new(peer_world);
        set_scalar(entity, i, i % size->kinds);
        ecs_set(peer_world, entity, Data, {data_of(i).bits});
    }
    query = ecs_query(peer_world, {.terms = {WRITES(Data)}, .cache_kind = EcsQueryCacheAuto});
}

static void step_fragmented_iter(void) {
    for (ecs_iter_t it = ecs_query_iter(peer_world, query); ecs_query_next(&it);) {
        kernel_double(ecs_field(&it, Data, 0), rows_of(&it));
    }
}

#define SPARSE_SETUP(workload)                                       \
    static void setup_sparse_##workload(const workload_size *size) { \
        sparse = true;                                               \
        setup_##workload(size);                                      \
    }

SPARSE_SETUP(frame)
SPARSE_SETUP(status)
SPARSE_SETUP(archetypes)
SPARSE_SETUP(fragmented_iter)

#define QUERIES SERIAL_FORM("queries")
#define SPARSE FORM("sparse")

/* flecs has no snapshots, so its `stamped` is its `spread`. */
const bench_impl peer_iteration_impls[] = {
    {WORKLOAD_FRAME, PLAIN, setup_frame, NULL, peer_run, peer_checksum},
    {WORKLOAD_SPREAD, PLAIN, setup_frame, NULL, peer_run, peer_checksum},
    {WORKLOAD_SPREAD, SPARSE, setup_sparse_frame, NULL, peer_run, peer_checksum},
    {WORKLOAD_STAMPED, PLAIN, setup_frame, NULL, peer_run, peer_checksum},
    {WORKLOAD_STAMPED, SPARSE, setup_sparse_frame, NULL, peer_run, peer_checksum},
    {WORKLOAD_STATUS, PLAIN, setup_status, NULL, step_status, status_checksum},
    {WORKLOAD_STATUS, SPARSE, setup_sparse_status, NULL, step_status, status_checksum},
    {WORKLOAD_ARCHETYPES, PLAIN, setup_archetypes, NULL, peer_run, peer_checksum},
    {WORKLOAD_ARCHETYPES, SPARSE, setup_sparse_archetypes, NULL, peer_run, peer_checksum},
    {WORKLOAD_SKEW, PLAIN, setup_skew, NULL, peer_run, peer_checksum},
    {WORKLOAD_HEAVY_COMPUTE, PLAIN, setup_heavy_compute, NULL, peer_run, peer_checksum},
    {WORKLOAD_SMALL, PLAIN, setup_small, NULL, peer_run, scalars_checksum},
    {WORKLOAD_SMALL, QUERIES, setup_small, NULL, peer_run_queries, scalars_checksum},
    {WORKLOAD_SCHEDULING, PLAIN, setup_scheduling, NULL, peer_run, scalars_checksum},
    {WORKLOAD_SCHEDULING, QUERIES, setup_scheduling, NULL, peer_run_queries, scalars_checksum},
    {WORKLOAD_SIMPLE_ITER, PLAIN, setup_simple_iter, NULL, step_simple_iter, peer_checksum},
    {WORKLOAD_FRAGMENTED_ITER, PLAIN, setup_fragmented_iter, NULL, step_fragmented_iter,
     scalars_checksum},
    {WORKLOAD_FRAGMENTED_ITER, SPARSE, setup_sparse_fragmented_iter, NULL, step_fragmented_iter,
     scalars_checksum},
    {0},
};
