#include "adapters/weft/fixture.h"

#include <stdatomic.h>
#include <stdlib.h>

#define TEXT_OF(number) #number
#define VERSION_OF(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

weft_world *fixture_world;

static weft_schedule *schedule;
static uint32_t frame;
static weft_allocator allocator;
static atomic_size_t allocated, max_allocated;

static void fail_on_error(weft_status status, const char *message, void *context) {
    (void)context;
    bench_fail("Weft: %s: %s", weft_status_text(status), message);
}

void fixture_renew(void) {
    weft_world_destroy(fixture_world);
    fixture_world =
        weft_world_create(&(weft_world_desc){.allocator = allocator, .on_error = fail_on_error});
}

void fixture_open(unsigned threads) {
    fixture_renew();
    weft_pool *pool =
        weft_pool_create(&(weft_pool_desc){.threads = threads, .on_error = fail_on_error});
    schedule = weft_schedule_create(fixture_world, &(weft_schedule_desc){.pool = pool});
    weft_pool_destroy(pool);
}

void fixture_add_system(const weft_system_desc *desc) {
    weft_system_add(schedule, desc);
}

void fixture_run(void) {
    frame++;
    weft_schedule_run(schedule, FRAME_DT, &frame);
}

void fixture_insert_models(const bench_models *models) {
    WEFT_SPAWN_MANY(fixture_world, NULL,
                    WEFT_LOT(models->count, WEFT_ARRAY(Matrix, models->matrix),
                             WEFT_ARRAY(Position, models->position),
                             WEFT_ARRAY(Rotation, models->rotation),
                             WEFT_ARRAY(Velocity, models->velocity)));
}

typedef struct column_digest {
    const weft_type *type;
    uint64_t sum;
} column_digest;

static void digest_chunk(weft_view *view) {
    column_digest *digest = view->context;
    digest->sum += bench_digest(weft_column(view, digest->type), digest->type->size, view->count);
}

uint64_t fixture_digest(const weft_type *type, const weft_type *with) {
    weft_query_desc desc = {.terms = {{.type = type, .access = WEFT_ACCESS_READ}}};
    if (with) desc.terms[1] = (weft_term){.type = with, .access = WEFT_ACCESS_WITH};
    weft_query *query = weft_query_create(fixture_world, &desc);
    column_digest digest = {type, 0};
    weft_query_each(query, digest_chunk, &digest);
    weft_query_destroy(query);
    return digest.sum;
}

uint64_t fixture_checksum(void) {
    const weft_type *const types[] = {WEFT_TYPE(Position),  WEFT_TYPE(Velocity), WEFT_TYPE(Accel),
                                      WEFT_TYPE(Rotation),  WEFT_TYPE(Health),   WEFT_TYPE(Damage),
                                      WEFT_TYPE(Transform), WEFT_TYPE(Bounds),   WEFT_TYPE(Matrix),
                                      WEFT_TYPE(Work),      WEFT_TYPE(Seed),     WEFT_TYPE(Burning),
                                      WEFT_TYPE(Life),      WEFT_TYPE(Data),     NULL};
    uint64_t sum = 0;
    for (size_t i = 0; types[i]; i++)
        sum += fixture_digest(types[i], NULL);
    return sum;
}

static void *counted_alloc(size_t size, size_t align, void *context) {
    (void)context;
    void *memory = NULL;
    if (posix_memalign(&memory, align < sizeof memory ? sizeof memory : align, size)) return NULL;
    const size_t now = atomic_fetch_add(&allocated, size) + size;
    size_t most = atomic_load(&max_allocated);
    while (most < now && !atomic_compare_exchange_weak(&max_allocated, &most, now)) {
    }
    return memory;
}

static void counted_free(void *memory, size_t size, void *context) {
    (void)context;
    atomic_fetch_sub(&allocated, size);
    free(memory);
}

static void start_counting(void) {
    allocator = (weft_allocator){.alloc = counted_alloc, .free = counted_free};
}

static size_t peak_allocated(void) {
    return atomic_load(&max_allocated);
}

/* Weft's workers go to sleep by themselves within 0.1 ms, so there is nothing to park. */
const bench_adapter adapter_weft = {
    .version = VERSION_OF(WEFT_VERSION_MAJOR, WEFT_VERSION_MINOR, WEFT_VERSION_PATCH),
    .impls = {fixture_iteration_impls, fixture_change_impls, fixture_spawn_impls,
              fixture_lookup_impls},
    .threaded = true,
};

const bench_adapter adapter_counted = {
    .impls = {fixture_iteration_impls, fixture_change_impls, fixture_spawn_impls,
              fixture_lookup_impls},
    .threaded = true,
    .begin = start_counting,
    .peak_allocated = peak_allocated,
};
