/* The benchmarks that a command line can select. */
#include "harness/options.h"
#include "workloads/workloads.h"

#include <string.h>

enum {
    UNCOUNTED = ADAPTER_BIT(WEFT) | ADAPTER_BIT(FLECS) | ADAPTER_BIT(ENTT) | ADAPTER_BIT(ARRAYS) |
                ADAPTER_BIT(LIMIT),
    SCHEDULERS = ADAPTER_BIT(WEFT) | ADAPTER_BIT(FLECS),
    /* Hand-written code confirms the checksum, and shows how the machine itself scales. */
    WITH_ARRAYS = ADAPTER_BIT(WEFT) | ADAPTER_BIT(ARRAYS),
    WITH_LIMIT = ADAPTER_BIT(WEFT) | ADAPTER_BIT(LIMIT),
};

/** A zero member selects the workload's usual value. An array ends at its first 0. */
typedef struct benchmark_desc {
    benchmark_group group;
    workload_id workload;
    unsigned adapters;
    unsigned entities[MAX_SIZES];
    size_t kinds;
    unsigned threads[MAX_THREAD_COUNTS];
} benchmark_desc;

static const benchmark_desc special_benchmarks[] = {
    {GROUP_GROWTH, WORKLOAD_FRAME, WITH_LIMIT, {400000}, 0, {2}},
    {GROUP_GROWTH, WORKLOAD_ARCHETYPES, WITH_ARRAYS, {0}, 0, {1}},
    {GROUP_GROWTH, WORKLOAD_SMALL, WITH_LIMIT, {100000}, 1000, {1}},
    {GROUP_GROWTH, WORKLOAD_CHURN, WITH_ARRAYS, {300000}, 0, {2}},
    {GROUP_GROWTH, WORKLOAD_RESPAWN, WITH_ARRAYS, {300000}, 0, {2}},
    {GROUP_MEMORY, WORKLOAD_FRAME, UNCOUNTED | ADAPTER_BIT(COUNTED), {0}, 0, {2}},
    {GROUP_MEMORY, WORKLOAD_ARCHETYPES, UNCOUNTED | ADAPTER_BIT(COUNTED), {0}, 0, {1}},
    /* Eight workers and the caller. */
    {GROUP_IDLE, WORKLOAD_FRAME, SCHEDULERS, {0}, 0, {9}},
};

enum { MAX_BENCHMARKS = MAX_SIZES * (2 * WORKLOAD_COUNT + COUNT_OF(special_benchmarks)) };

static benchmark_desc speed_benchmark(workload_id workload) {
    if (workload == WORKLOAD_FRAME)
        return (benchmark_desc){GROUP_SPEED, workload, UNCOUNTED, {1000000, 10000}, 0, {1, 2, 8}};
    if (workload == WORKLOAD_STATUS)
        return (benchmark_desc){GROUP_SPEED, workload, UNCOUNTED, {2000, 50000}, 0, {0}};
    return (benchmark_desc){GROUP_SPEED, workload, UNCOUNTED, {0}, 0, {0}};
}

static benchmark_desc sizes_benchmark(workload_id workload) {
    return (benchmark_desc){GROUP_SIZES, workload, UNCOUNTED, {3000, 30000, 300000}, 0, {0}};
}

static void add_rows(benchmark *to, workload_size size) {
    to->rows[to->row_count++] = size;
    if (to->group != GROUP_GROWTH) return;
    size.entities *= GROWTH_FACTOR;
    if (workloads[to->workload].kinds_label) size.kinds *= GROWTH_FACTOR;
    to->rows[to->row_count++] = size;
}

static bool is_chosen(const options *chosen, contestant who) {
    for (const form_choice *it = chosen->only; it < chosen->only + chosen->only_count; it++) {
        if (it->adapter == who.adapter && (!it->form || strcmp(it->form, who.impl->form.name) == 0))
            return true;
    }
    return chosen->only_count == 0;
}

static void add_contestants(benchmark *to, const options *chosen, unsigned allowed) {
    const bool all_forms = to->group == GROUP_SPEED || to->group == GROUP_SIZES;
    for (adapter_id id = 0; id < ADAPTER_COUNT; id++) {
        for (size_t form = 0; allowed >> id & 1 && (all_forms || form == 0); form++) {
            const contestant who = {id, adapter_impl(id, to->workload, form)};
            if (!who.impl) break;
            if (!is_chosen(chosen, who)) continue;
            bench_require(to->contestant_count < MAX_CONTESTANTS, "a workload has too many forms");
            to->contestants[to->contestant_count++] = who;
        }
    }
}

static void add_benchmark(benchmark_list *to, const options *chosen, const benchmark_desc *desc,
                          size_t entities) {
    benchmark *added = &to->benchmarks[to->count];
    added->group = desc->group;
    added->workload = desc->workload;
    add_contestants(added, chosen, desc->adapters);
    if (!added->contestant_count) return;
    to->count++;

    workload_size size = workloads[desc->workload].usual;
    size.entities = entities;
    if (desc->kinds) size.kinds = desc->kinds;
    const unsigned usual[MAX_THREAD_COUNTS] = {1, size.threads > 1 ? size.threads : 0};
    const unsigned *threads = desc->threads[0] ? desc->threads : usual;
    if (chosen->threads[0] && size.threads > 1) threads = chosen->threads;
    for (size_t i = 0; i < MAX_THREAD_COUNTS && threads[i]; i++) {
        size.threads = threads[i];
        add_rows(added, size);
    }
}

/** Adds a benchmark for each number of entities, if the options select it. */
static void add_sizes(benchmark_list *to, const options *chosen, benchmark_desc desc) {
    if (!(chosen->groups >> desc.group & 1) || !(chosen->workloads >> desc.workload & 1)) return;
    if (desc.group == GROUP_IDLE) {
        add_benchmark(to, chosen, &desc, 0);
        return;
    }
    if (!desc.entities[0]) desc.entities[0] = (unsigned)workloads[desc.workload].usual.entities;
    const unsigned *entities = chosen->entities[0] ? chosen->entities : desc.entities;
    for (size_t i = 0; i < MAX_SIZES && entities[i]; i++)
        add_benchmark(to, chosen, &desc, entities[i]);
}

benchmark_list options_select_benchmarks(const options *chosen) {
    benchmark_list made = {bench_array(MAX_BENCHMARKS, sizeof(benchmark)), 0};
    for (workload_id id = 0; id < WORKLOAD_COUNT; id++)
        add_sizes(&made, chosen, speed_benchmark(id));
    for (workload_id id = 0; id <= WORKLOAD_LAST_RESIZED; id++)
        add_sizes(&made, chosen, sizes_benchmark(id));
    for (size_t i = 0; i < COUNT_OF(special_benchmarks); i++)
        add_sizes(&made, chosen, special_benchmarks[i]);
    return made;
}
