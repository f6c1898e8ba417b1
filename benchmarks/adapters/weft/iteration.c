/* Weft in the workloads that mostly change values. */
#include "adapters/weft/fixture.h"

#include <stdio.h>

enum { NAME_SIZE = 32, BODY_COMPONENTS = 7 };

/** A type that is made at run time. */
typedef struct runtime_type {
    const weft_type *type;
} runtime_type;

static runtime_type *tags, *scalars;
static size_t scalar_count;
static weft_query *query;
static bench_statuses statuses;
static weft_entity *handles;

static runtime_type *register_types(const char *prefix, size_t size, size_t count) {
    runtime_type *types = bench_array(count, sizeof *types);
    for (size_t i = 0; i < count; i++) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "%s%zu", prefix, i);
        weft_type_register(fixture_world, &(weft_type){.name = name, .size = size});
        types[i].type = weft_type_find(fixture_world, name);
    }
    return types;
}

static void register_scalars(size_t count) {
    scalars = register_types("Scalar", sizeof(Scalar), count);
    scalar_count = count;
}

static uint64_t scalars_checksum(void) {
    uint64_t sum = fixture_checksum();
    for (size_t i = 0; i < scalar_count; i++)
        sum += (2 * i + 1) * fixture_digest(scalars[i].type, NULL);
    return sum;
}

static weft_term write_scalar(size_t number) {
    return (weft_term){.type = scalars[number].type, .access = WEFT_ACCESS_WRITE};
}

/** `values` has room for MAX_TAGS more. */
static weft_entity spawn_tagged(weft_value *values, size_t count, size_t tag_bits) {
    for (size_t tag = 0; tag < MAX_TAGS; tag++) {
        if (tag_bits >> tag & 1) values[count++] = (weft_value){tags[tag].type, NULL};
    }
    return weft_spawn(fixture_world, values, count);
}

static weft_entity spawn_tagged_mover(size_t i, size_t tag_bits) {
    const Body body = body_of(i);
    weft_value values[2 + MAX_TAGS] = {WEFT_VALUE_FROM(Position, &body.position),
                                       WEFT_VALUE_FROM(Velocity, &body.velocity)};
    return spawn_tagged(values, 2, tag_bits);
}

static void accelerate(weft_view *view) {
    kernel_accelerate(WEFT_COLUMN_MUT(view, Velocity), WEFT_COLUMN(view, Accel), view->count);
}

static void drag(weft_view *view) {
    kernel_drag(WEFT_COLUMN_MUT(view, Velocity), view->count);
}

static void move(weft_view *view) {
    kernel_move(WEFT_COLUMN_MUT(view, Position), WEFT_COLUMN(view, Velocity), view->count);
}

static void clamp(weft_view *view) {
    kernel_clamp(WEFT_COLUMN_MUT(view, Position), view->count);
}

static void hurt(weft_view *view) {
    kernel_hurt(WEFT_COLUMN_MUT(view, Health), WEFT_COLUMN(view, Damage), view->count);
}

static void place(weft_view *view) {
    kernel_place(WEFT_COLUMN_MUT(view, Transform), WEFT_COLUMN(view, Position), view->count);
}

static void bound(weft_view *view) {
    kernel_bound(WEFT_COLUMN_MUT(view, Bounds), WEFT_COLUMN(view, Transform), view->count);
}

#define ADD_SYSTEM(function, ...) \
    fixture_add_system(           \
        &(weft_system_desc){.name = #function, .each = (function), .terms = {__VA_ARGS__}})

static void setup_frame(const workload_size *size) {
    fixture_open(size->threads);
    tags = register_types("Tag", 0, MAX_TAGS);
    for (size_t i = 0; i < size->entities; i++) {
        const Body body = body_of(i);
        weft_value values[BODY_COMPONENTS + MAX_TAGS] = {
            WEFT_VALUE_FROM(Position, &body.position), WEFT_VALUE_FROM(Velocity, &body.velocity),
            WEFT_VALUE_FROM(Accel, &body.accel),       WEFT_VALUE_FROM(Health, &body.health),
            WEFT_VALUE_FROM(Damage, &body.damage),     WEFT_VALUE_FROM(Transform, &body.transform),
            WEFT_VALUE_FROM(Bounds, &body.bounds)};
        spawn_tagged(values, BODY_COMPONENTS, i % size->kinds);
    }
    ADD_SYSTEM(accelerate, WEFT_WRITE(Velocity), WEFT_READ(Accel));
    ADD_SYSTEM(drag, WEFT_WRITE(Velocity));
    ADD_SYSTEM(move, WEFT_WRITE(Position), WEFT_READ(Velocity));
    ADD_SYSTEM(clamp, WEFT_WRITE(Position));
    ADD_SYSTEM(hurt, WEFT_WRITE(Health), WEFT_READ(Damage));
    ADD_SYSTEM(place, WEFT_WRITE(Transform), WEFT_READ(Position));
    ADD_SYSTEM(bound, WEFT_WRITE(Bounds), WEFT_READ(Transform));
}

/* The snapshot lives as long as the process. */
static void setup_stamped(const workload_size *size) {
    setup_frame(size);
    weft_snapshot_create(fixture_world);
}

static void setup_status(const workload_size *size) {
    fixture_open(size->threads);
    tags = register_types("Tag", 0, STATUS_TAGS);
    statuses = bench_make_statuses(size->entities);
    handles = bench_array(size->entities, sizeof *handles);
    for (size_t i = 0; i < size->entities; i++)
        handles[i] = spawn_tagged_mover(i, statuses.tags[i]);
    for (size_t i = 0; i < STATUS_SYSTEMS; i++) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "move%zu", i);
        fixture_add_system(&(weft_system_desc){
            .name = name, .each = move, .terms = {WEFT_WRITE(Position), WEFT_READ(Velocity)}});
    }
}

static void change_status(size_t i, size_t tag, bool gained) {
    if (gained)
        weft_add(fixture_world, handles[i], tags[tag].type);
    else
        weft_remove(fixture_world, handles[i], tags[tag].type);
}

static void step_status(void) {
    bench_change_statuses(&statuses, change_status);
    fixture_run();
}

static uint64_t status_checksum(void) {
    uint64_t sum = fixture_checksum();
    for (size_t tag = 0; tag < STATUS_TAGS; tag++)
        sum += (2 * tag + 1) * fixture_digest(WEFT_TYPE(Position), tags[tag].type);
    return sum;
}

static void translate(weft_view *view) {
    kernel_translate(WEFT_COLUMN_MUT(view, Position), WEFT_COLUMN(view, Velocity), view->count);
}

static void setup_archetypes(const workload_size *size) {
    fixture_open(size->threads);
    tags = register_types("Tag", 0, MAX_TAGS);
    for (size_t i = 0; i < size->entities; i++)
        spawn_tagged_mover(i, i % size->kinds);
    ADD_SYSTEM(translate, WEFT_WRITE(Position), WEFT_READ(Velocity));
}

static void xorshift(weft_view *view) {
    kernel_xorshift(WEFT_COLUMN_MUT(view, Work), view->count);
}

static void setup_skew(const workload_size *size) {
    fixture_open(size->threads);
    for (size_t i = 0; i < size->entities; i++) {
        const Work work = work_of(i, size->entities);
        WEFT_SPAWN(fixture_world, WEFT_VALUE_FROM(Work, &work));
    }
    ADD_SYSTEM(xorshift, WEFT_WRITE(Work));
}

static void invert(weft_view *view) {
    kernel_invert(WEFT_COLUMN_MUT(view, Matrix), view->count);
}

static void setup_heavy_compute(const workload_size *size) {
    fixture_open(size->threads);
    for (size_t i = 0; i < size->entities; i++) {
        const Matrix matrix = matrix_of(i);
        WEFT_SPAWN(fixture_world, WEFT_VALUE_FROM(Matrix, &matrix));
    }
    ADD_SYSTEM(invert, WEFT_WRITE(Matrix));
}

static void increment(weft_view *view) {
    const runtime_type *scalar = view->context;
    kernel_increment(weft_column_mut(view, scalar->type), view->count);
}

static void setup_small(const workload_size *size) {
    fixture_open(size->threads);
    register_scalars(size->kinds);
    for (size_t number = 0; number < size->kinds; number++) {
        for (size_t i = number; i < size->entities; i += size->kinds) {
            const Scalar scalar = scalar_of(i, number);
            weft_spawn(fixture_world, &(weft_value){scalars[number].type, &scalar}, 1);
        }
        fixture_add_system(&(weft_system_desc){.name = scalars[number].type->name,
                                               .each = increment,
                                               .terms = {write_scalar(number)},
                                               .context = &scalars[number]});
    }
}

static void swap(weft_view *view, size_t left, size_t right) {
    kernel_swap(weft_column_mut(view, scalars[left].type),
                weft_column_mut(view, scalars[right].type), view->count);
}

static void swap_ab(weft_view *view) {
    swap(view, SCALAR_A, SCALAR_B);
}

static void swap_cd(weft_view *view) {
    swap(view, SCALAR_C, SCALAR_D);
}

static void swap_ce(weft_view *view) {
    swap(view, SCALAR_C, SCALAR_E);
}

static void setup_scheduling(const workload_size *size) {
    fixture_open(size->threads);
    register_scalars(SCHEDULING_SCALARS);
    for (size_t i = 0; i < size->entities; i++) {
        Scalar data[SCHEDULING_SCALARS];
        weft_value values[SCHEDULING_SCALARS];
        size_t count = 0;
        for (size_t number = 0; number < SCHEDULING_SCALARS; number++) {
            data[number] = scalar_of(i, number);
            if (scalars_of(i) >> number & 1)
                values[count++] = (weft_value){scalars[number].type, &data[number]};
        }
        weft_spawn(fixture_world, values, count);
    }
    ADD_SYSTEM(swap_ab, write_scalar(SCALAR_A), write_scalar(SCALAR_B));
    ADD_SYSTEM(swap_cd, write_scalar(SCALAR_C), write_scalar(SCALAR_D));
    ADD_SYSTEM(swap_ce, write_scalar(SCALAR_C), write_scalar(SCALAR_E));
}

static void setup_simple_iter(const workload_size *size) {
    fixture_renew();
    const bench_models models = bench_make_models(size->entities);
    fixture_insert_models(&models);
    query = weft_query_create(
        fixture_world, &(weft_query_desc){.terms = {WEFT_WRITE(Position), WEFT_READ(Velocity)}});
}

static void step_simple_iter(void) {
    weft_query_each(query, translate, NULL);
}

static void setup_fragmented_iter(const workload_size *size) {
    fixture_renew();
    register_scalars(size->kinds);
    for (size_t i = 0; i < size->entities; i++) {
        const Data data = data_of(i);
        const Scalar scalar = scalar_of(i, i % size->kinds);
        const weft_value own = {scalars[i % size->kinds].type, &scalar};
        WEFT_SPAWN(fixture_world, WEFT_VALUE_FROM(Data, &data), own);
    }
    query = weft_query_create(fixture_world, &(weft_query_desc){.terms = {WEFT_WRITE(Data)}});
}

static void double_data(weft_view *view) {
    kernel_double(WEFT_COLUMN_MUT(view, Data), view->count);
}

static void step_fragmented_iter(void) {
    weft_query_each(query, double_data, NULL);
}

const bench_impl fixture_iteration_impls[] = {
    {WORKLOAD_FRAME, PLAIN, setup_frame, NULL, fixture_run, fixture_checksum},
    {WORKLOAD_SPREAD, PLAIN, setup_frame, NULL, fixture_run, fixture_checksum},
    {WORKLOAD_STAMPED, PLAIN, setup_stamped, NULL, fixture_run, fixture_checksum},
    {WORKLOAD_STATUS, PLAIN, setup_status, NULL, step_status, status_checksum},
    {WORKLOAD_ARCHETYPES, PLAIN, setup_archetypes, NULL, fixture_run, fixture_checksum},
    {WORKLOAD_SKEW, PLAIN, setup_skew, NULL, fixture_run, fixture_checksum},
    {WORKLOAD_HEAVY_COMPUTE, PLAIN, setup_heavy_compute, NULL, fixture_run, fixture_checksum},
    {WORKLOAD_SMALL, PLAIN, setup_small, NULL, fixture_run, scalars_checksum},
    {WORKLOAD_SCHEDULING, PLAIN, setup_scheduling, NULL, fixture_run, scalars_checksum},
    {WORKLOAD_SIMPLE_ITER, PLAIN, setup_simple_iter, NULL, step_simple_iter, fixture_checksum},
    {WORKLOAD_FRAGMENTED_ITER, PLAIN, setup_fragmented_iter, NULL, step_fragmented_iter,
     scalars_checksum},
    {0},
};
