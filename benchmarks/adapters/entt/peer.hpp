/*
 * The registry that EnTT's workloads share. EnTT has no scheduler, and makes its changes at once.
 */
#ifndef BENCH_ADAPTERS_ENTT_PEER_HPP
#define BENCH_ADAPTERS_ENTT_PEER_HPP

#include "adapters/adapter.h"
#include "workloads/kernels.h"
#include "workloads/workloads.h"

#include <entt/entity/registry.hpp>

#include <algorithm>
#include <tuple>

/* Burning comes and goes, and is in no group, so its storage needs no signals. */
template <> struct entt::storage_type<Burning> { using type = entt::storage<Burning>; };

namespace peer {

extern const bench_impl iteration_impls[], change_impls[];

inline entt::registry registry;

constexpr size_t page_rows = ENTT_PACKED_PAGE;

/**
 * Calls `kernel` for each page of the first `count` rows. With several storages, a group must own
 * them, so that their rows line up. This is EnTT's fastest form: there is no call for each entity.
 */
template <typename Kernel, typename... Storage>
void each_page(Kernel kernel, size_t count, Storage &...storage) {
    for (size_t first = 0; first < count; first += page_rows) {
        kernel(storage.raw()[first / page_rows]..., std::min(page_rows, count - first));
    }
}

/** Calls `kernel` on every row of the types, which must all be on the same entities. */
template <typename First, typename... Rest, typename Kernel> void sweep(Kernel kernel) {
    auto &first = registry.storage<First>();
    each_page(kernel, first.size(), first, registry.storage<Rest>()...);
}

template <typename Storage> uint64_t digest(const Storage &storage) {
    uint64_t sum = 0;
    for (const auto &value : storage)
        sum += bench_digest(&value, sizeof value, 1);
    return sum;
}

template <typename... Type> uint64_t checksum() {
    return (digest(registry.storage<Type>()) + ...);
}

/** Makes an entity with these values. */
template <typename... Type> entt::entity spawn(const Type &...value) {
    const entt::entity entity = registry.create();
    (registry.emplace<Type>(entity, value), ...);
    return entity;
}

} // namespace peer

#endif
