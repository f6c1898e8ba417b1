#include "harness/plan.h"

#include "workloads/support.h"

#define ONLY(name) (1U << CONTESTANT_##name)

enum {
    UNCOUNTED = ONLY(WEFT) | ONLY(FLECS) | ONLY(ENTT) | ONLY(ARRAYS) | ONLY(LIMIT),
    SCHEDULERS = ONLY(WEFT) | ONLY(FLECS),
    /* Hand-written code vouches for the checksum, and shows how the machine itself scales. */
    WITH_ARRAYS = ONLY(WEFT) | ONLY(ARRAYS),
    WITH_LIMIT = ONLY(WEFT) | ONLY(LIMIT),
};

/** Zero stands for what is usual in the workload. */
typedef struct heat_desc {
    heat_kind kind;
    workload_id workload;
    unsigned contestants;
    size_t entities, kinds;
    unsigned threads[MAX_THREAD_COUNTS];
} heat_desc;

static const heat_desc frame_heats[] = {
    {HEAT_SPEED, WORKLOAD_FRAME, UNCOUNTED, 0, 0, {1, 2, 8}},
    {HEAT_SPEED, WORKLOAD_FRAME, UNCOUNTED, 10000, 0, {1, 2, 8}},
};

static const size_t other_sizes[] = {3000, 30000, 300000};

static const heat_desc special_heats[] = {
    {HEAT_GROWTH, WORKLOAD_FRAME, WITH_LIMIT, 400000, 0, {2}},
    {HEAT_GROWTH, WORKLOAD_ARCHETYPES, WITH_ARRAYS, 0, 0, {1}},
    {HEAT_GROWTH, WORKLOAD_SMALL, WITH_LIMIT, 100000, 1000, {1}},
    {HEAT_GROWTH, WORKLOAD_CHURN, WITH_ARRAYS, 300000, 0, {2}},
    {HEAT_GROWTH, WORKLOAD_RESPAWN, WITH_ARRAYS, 300000, 0, {2}},
    {HEAT_MEMORY, WORKLOAD_FRAME, UNCOUNTED | ONLY(COUNTED), 0, 0, {2}},
    {HEAT_MEMORY, WORKLOAD_ARCHETYPES, UNCOUNTED | ONLY(COUNTED), 0, 0, {1}},
    /* Eight workers and the caller. */
    {HEAT_IDLE, WORKLOAD_FRAME, SCHEDULERS, 0, 0, {9}},
};

enum {
    MOST_HEATS = COUNT_OF(frame_heats) + WORKLOAD_COUNT * (1 + COUNT_OF(other_sizes)) +
                 COUNT_OF(special_heats)
};

static workload_size size_of(const heat_desc *desc, const options *chosen) {
    workload_size size = workloads[desc->workload].usual;
    if (desc->entities) size.entities = desc->entities;
    if (desc->kinds) size.kinds = desc->kinds;
    if (chosen->entities) size.entities = chosen->entities;
    if (desc->kind == HEAT_IDLE) size.entities = 0;
    return size;
}

static void add_rows(heat *to, workload_size size) {
    to->rows[to->row_count++] = size;
    if (to->kind != HEAT_GROWTH) return;
    size.entities *= GROWTH_FACTOR;
    if (workloads[to->workload].kinds_are) size.kinds *= GROWTH_FACTOR;
    to->rows[to->row_count++] = size;
}

static unsigned field_of(const heat_desc *desc, const options *chosen) {
    unsigned field = 0;
    for (contestant_id id = 0; id < CONTESTANT_COUNT; id++) {
        if (contestant_play(id, desc->workload)) field |= 1U << id;
    }
    return field & desc->contestants & chosen->contestants;
}

static void add_heat(plan *to, const options *chosen, const heat_desc *desc) {
    if (!(chosen->kinds >> desc->kind & 1) || !(chosen->workloads >> desc->workload & 1)) return;
    const unsigned field = field_of(desc, chosen);
    if (!field) return;
    heat *added = &to->heats[to->count++];
    added->kind = desc->kind;
    added->workload = desc->workload;
    added->contestants = field;

    workload_size size = size_of(desc, chosen);
    const unsigned usual[MAX_THREAD_COUNTS] = {1, size.threads > 1 ? size.threads : 0};
    const unsigned *threads = desc->threads[0] ? desc->threads : usual;
    if (chosen->threads[0] && size.threads > 1) threads = chosen->threads;
    for (size_t i = 0; i < MAX_THREAD_COUNTS && threads[i]; i++) {
        size.threads = threads[i];
        add_rows(added, size);
    }
}

plan plan_make(const options *chosen) {
    plan made = {bench_array(MOST_HEATS, sizeof(heat)), 0};
    /* Heats that differ in size alone are one heat, once the size is given. */
    const size_t frame_count = chosen->entities ? 1 : COUNT_OF(frame_heats);
    const size_t size_count = chosen->entities ? 1 : COUNT_OF(other_sizes);

    for (size_t i = 0; i < frame_count; i++)
        add_heat(&made, chosen, &frame_heats[i]);
    for (workload_id id = WORKLOAD_FRAME + 1; id < WORKLOAD_COUNT; id++) {
        add_heat(&made, chosen, &(heat_desc){HEAT_SPEED, id, UNCOUNTED, 0, 0, {0}});
    }
    for (workload_id id = WORKLOAD_FRAME; id <= WORKLOAD_LAST_JUDGED; id++) {
        for (size_t i = 0; i < size_count; i++)
            add_heat(
                &made, chosen,
                &(heat_desc){HEAT_SIZES, id, SCHEDULERS | ONLY(LIMIT), other_sizes[i], 0, {0}});
    }
    for (size_t i = 0; i < COUNT_OF(special_heats); i++)
        add_heat(&made, chosen, &special_heats[i]);
    return made;
}
