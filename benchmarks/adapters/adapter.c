#include "adapters/adapter.h"

#include "workloads/workloads.h"

const char *const adapter_names[ADAPTER_COUNT] = {
    [ADAPTER_WEFT] = "weft", [ADAPTER_COUNTED] = "weft-counted", [ADAPTER_FLECS] = "flecs",
    [ADAPTER_ENTT] = "entt", [ADAPTER_ARRAYS] = "arrays",        [ADAPTER_LIMIT] = "limit",
};

const bench_adapter *const adapters[ADAPTER_COUNT] = {
    [ADAPTER_WEFT] = &adapter_weft,     [ADAPTER_COUNTED] = &adapter_counted,
#ifdef BENCH_HAS_FLECS
    [ADAPTER_FLECS] = &adapter_flecs,
#endif
#ifdef BENCH_HAS_ENTT
    [ADAPTER_ENTT] = &adapter_entt,
#endif
    [ADAPTER_ARRAYS] = &adapter_arrays, [ADAPTER_LIMIT] = &adapter_limit,
};

const bench_impl *adapter_impl(adapter_id adapter, workload_id workload, size_t index) {
    const bench_adapter *found = adapters[adapter];
    for (size_t list = 0; found && list < COUNT_OF(found->impls); list++) {
        for (const bench_impl *impl = found->impls[list]; impl && impl->setup; impl++) {
            if (impl->workload == workload && index-- == 0) return impl;
        }
    }
    return NULL;
}
