#include "adapters/flecs/peer.h"

#include <stdlib.h>

#define DECLARE(T) ECS_COMPONENT_DECLARE(T);
PEER_COMPONENTS(DECLARE)

ecs_world_t *peer_world;
uint32_t peer_frame;

typedef struct query_loop {
    const ecs_query_t *query;
    ecs_iter_action_t callback;
} query_loop;

static bench_models models;
static query_loop *loops;
static size_t loop_count;

static ecs_entity_t new_component(ecs_size_t size, ecs_size_t alignment) {
    return ecs_component(peer_world, {.type = {.size = size, .alignment = alignment}});
}

void peer_renew(void) {
    if (peer_world) ecs_fini(peer_world);
    peer_world = ecs_mini();
#define DEFINE(T) ecs_id(T) = new_component(ECS_SIZEOF(T), ECS_ALIGNOF(T));
    PEER_COMPONENTS(DEFINE)
}

void peer_open(unsigned threads) {
    peer_renew();
    ECS_IMPORT(peer_world, FlecsPipeline);
    if (threads > 1) ecs_set_threads(peer_world, (int32_t)threads);
}

void peer_add_system(ecs_system_desc_t desc) {
    desc.entity = ecs_new_w_pair(peer_world, EcsDependsOn, EcsOnUpdate);
    if (!ecs_system_init(peer_world, &desc)) bench_fail("flecs refused a system");
    query_loop *grown = realloc(loops, (loop_count + 1) * sizeof *loops);
    if (!grown) bench_fail("no memory for a system");
    loops = grown;
    loops[loop_count++] =
        (query_loop){ecs_system_get(peer_world, desc.entity)->query, desc.callback};
}

void peer_run(void) {
    peer_frame++;
    ecs_progress(peer_world, FRAME_DT);
}

void peer_run_queries(void) {
    for (const query_loop *loop = loops; loop < loops + loop_count; loop++) {
        for (ecs_iter_t it = ecs_query_iter(peer_world, loop->query); ecs_query_next(&it);)
            loop->callback(&it);
    }
}

const ecs_entity_t *peer_insert_batch(const bench_batch *batch, bool with_life) {
    void *columns[] = {batch->position, batch->velocity, batch->life};
    return ecs_bulk_init(peer_world, &(ecs_bulk_desc_t){.count = (int32_t)batch->count,
                                                        .ids = {ecs_id(Position), ecs_id(Velocity),
                                                                with_life ? ecs_id(Life) : 0},
                                                        .data = columns});
}

static int compare_ids(const void *left, const void *right) {
    const ecs_id_t a = *(const ecs_id_t *)left;
    const ecs_id_t b = *(const ecs_id_t *)right;
    return (a > b) - (a < b);
}

ecs_table_t *peer_table(ecs_id_t *ids, size_t count) {
    qsort(ids, count, sizeof *ids, compare_ids);
    return ecs_table_find(peer_world, ids, (int32_t)count);
}

uint64_t peer_digest(ecs_id_t id, ecs_id_t with) {
    const size_t size = (size_t)ecs_get_type_info(peer_world, id)->size;
    ecs_query_t *query = ecs_query(peer_world, {.terms = {{.id = id}, {.id = with}}});
    uint64_t sum = 0;
    for (ecs_iter_t it = ecs_query_iter(peer_world, query); ecs_query_next(&it);) {
        /* By entity, since a sparse component has no column. */
        for (size_t row = 0; row < rows_of(&it); row++)
            sum += bench_digest(ecs_get_id(peer_world, it.entities[row], id), size, 1);
    }
    ecs_query_fini(query);
    return sum;
}

uint64_t peer_checksum(void) {
    uint64_t sum = 0;
#define DIGEST(T) sum += peer_digest(ecs_id(T), 0);
    PEER_COMPONENTS(DIGEST)
    return sum;
}

void peer_prepare_models(size_t count) {
    models = bench_make_models(count);
}

void peer_insert_models(void) {
    void *columns[] = {models.matrix, models.position, models.rotation, models.velocity};
    ecs_bulk_init(peer_world, &(ecs_bulk_desc_t){.count = (int32_t)models.count,
                                                 .ids = {ecs_id(Matrix), ecs_id(Position),
                                                         ecs_id(Rotation), ecs_id(Velocity)},
                                                 .data = columns});
}

/* Its workers wait on a condition variable between frames, so there is nothing to park. */
const bench_adapter adapter_flecs = {
    .version = FLECS_VERSION,
    .impls = {peer_iteration_impls, peer_change_impls, peer_spawn_impls, peer_lookup_impls},
    .threaded = true,
};
