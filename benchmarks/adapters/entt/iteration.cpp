/* EnTT in the workloads that mostly change values. */
#include "adapters/entt/peer.hpp"

#include <vector>

namespace peer {
namespace {

struct Tag {};

/** EnTT's groups are keyed by type, so each scalar of `scheduling` needs its own. */
template <size_t Number> struct Letter { Scalar scalar; };
using A = Letter<SCALAR_A>;
using B = Letter<SCALAR_B>;
using C = Letter<SCALAR_C>;
using D = Letter<SCALAR_D>;
using E = Letter<SCALAR_E>;

std::vector<entt::storage_for_t<Scalar> *> scalars;
std::vector<entt::storage_for_t<Tag> *> status_tags;
std::vector<entt::entity> handles;
bench_statuses statuses;

void add_tags(entt::entity entity, size_t tag_bits) {
    for (entt::id_type tag = 0; tag < MAX_TAGS; tag++) {
        if (tag_bits >> tag & 1) registry.storage<Tag>(tag).emplace(entity);
    }
}

void make_scalars(size_t count) {
    for (entt::id_type number = 0; number < count; number++)
        scalars.push_back(&registry.storage<Scalar>(number));
}

uint64_t scalars_checksum() {
    uint64_t sum = checksum<Data>();
    for (size_t i = 0; i < scalars.size(); i++)
        sum += (2 * i + 1) * digest(*scalars[i]);
    return sum;
}

void setup_frame(const workload_size *size) {
    std::ignore = registry.group<Position, Velocity, Accel, Health, Damage, Transform, Bounds>();
    for (size_t i = 0; i < size->entities; i++) {
        const Body body = body_of(i);
        add_tags(spawn(body.position, body.velocity, body.accel, body.health, body.damage,
                       body.transform, body.bounds),
                 i % size->kinds);
    }
}

void step_frame() {
    sweep<Velocity, Accel>(kernel_accelerate);
    sweep<Velocity>(kernel_drag);
    sweep<Position, Velocity>(kernel_move);
    sweep<Position>(kernel_clamp);
    sweep<Health, Damage>(kernel_hurt);
    sweep<Transform, Position>(kernel_place);
    sweep<Bounds, Transform>(kernel_bound);
}

void setup_archetypes(const workload_size *size) {
    std::ignore = registry.group<Position, Velocity>();
    for (size_t i = 0; i < size->entities; i++)
        add_tags(spawn(position_of(i), velocity_of(i)), i % size->kinds);
}

void setup_status(const workload_size *size) {
    std::ignore = registry.group<Position, Velocity>();
    statuses = bench_make_statuses(size->entities);
    for (entt::id_type tag = 0; tag < STATUS_TAGS; tag++)
        status_tags.push_back(&registry.storage<Tag>(tag));
    for (size_t i = 0; i < size->entities; i++) {
        handles.push_back(spawn(position_of(i), velocity_of(i)));
        add_tags(handles[i], statuses.tags[i]);
    }
}

void step_status() {
    bench_change_statuses(&statuses, [](size_t i, size_t tag, bool gained) {
        if (gained)
            status_tags[tag]->emplace(handles[i]);
        else
            status_tags[tag]->erase(handles[i]);
    });
    for (size_t i = 0; i < STATUS_SYSTEMS; i++)
        sweep<Position, Velocity>(kernel_move);
}

uint64_t status_checksum() {
    uint64_t sum = checksum<Position, Velocity>();
    for (size_t tag = 0; tag < STATUS_TAGS; tag++) {
        for (const auto [entity] : status_tags[tag]->each())
            sum +=
                (2 * tag + 1) * bench_digest(&registry.get<Position>(entity), sizeof(Position), 1);
    }
    return sum;
}

void setup_simple_iter(const workload_size *size) {
    std::ignore = registry.group<Position, Velocity>();
    for (size_t i = 0; i < size->entities; i++)
        spawn(matrix_of(i), position_of(i), rotation_of(i), velocity_of(i));
}

void step_translate() {
    sweep<Position, Velocity>(kernel_translate);
}

void setup_skew(const workload_size *size) {
    for (size_t i = 0; i < size->entities; i++)
        spawn(work_of(i, size->entities));
}

void setup_heavy_compute(const workload_size *size) {
    for (size_t i = 0; i < size->entities; i++)
        spawn(matrix_of(i));
}

void setup_small(const workload_size *size) {
    make_scalars(size->kinds);
    for (size_t number = 0; number < size->kinds; number++) {
        for (size_t i = number; i < size->entities; i += size->kinds)
            scalars[number]->emplace(registry.create(), scalar_of(i, number));
    }
}

void step_small() {
    for (auto *storage : scalars)
        each_page(kernel_increment, storage->size(), *storage);
}

void setup_fragmented_iter(const workload_size *size) {
    make_scalars(size->kinds);
    for (size_t i = 0; i < size->entities; i++)
        scalars[i % size->kinds]->emplace(spawn(data_of(i)), scalar_of(i, i % size->kinds));
}

template <size_t... Number> void spawn_letters(size_t i, std::index_sequence<Number...>) {
    const entt::entity entity = registry.create();
    ((scalars_of(i) >> Number & 1
          ? void(registry.emplace<Letter<Number>>(entity, scalar_of(i, Number)))
          : void()),
     ...);
}

void setup_scheduling(const workload_size *size) {
    for (size_t i = 0; i < size->entities; i++)
        spawn_letters(i, std::make_index_sequence<SCHEDULING_SCALARS>{});
}

template <typename Left, typename Right> void swap_owned() {
    each_page([](Left *left, Right *right,
                 size_t count) { kernel_swap(&left->scalar, &right->scalar, count); },
              registry.group<Left, Right>().size(), registry.storage<Left>(),
              registry.storage<Right>());
}

void step_scheduling() {
    swap_owned<A, B>();
    swap_owned<C, D>();
    /* Only one group can own C, so this one goes entity by entity. */
    registry.group<E>(entt::get<C>).each([](E &e, C &c) { kernel_swap(&c.scalar, &e.scalar, 1); });
}

uint64_t scheduling_checksum() {
    return checksum<A>() + 3 * checksum<B>() + 5 * checksum<C>() + 7 * checksum<D>() +
           9 * checksum<E>();
}

constexpr auto frame_checksum =
    checksum<Position, Velocity, Accel, Health, Damage, Transform, Bounds>;

} // namespace

/* An EnTT snapshot leaves no trace in the registry, so its `stamped` is its `spread`. */
const bench_impl iteration_impls[] = {
    {WORKLOAD_FRAME, FORM("group"), setup_frame, nullptr, step_frame, frame_checksum},
    {WORKLOAD_SPREAD, FORM("group"), setup_frame, nullptr, step_frame, frame_checksum},
    {WORKLOAD_STAMPED, FORM("group"), setup_frame, nullptr, step_frame, frame_checksum},
    {WORKLOAD_STATUS, FORM("group"), setup_status, nullptr, step_status, status_checksum},
    {WORKLOAD_ARCHETYPES, FORM("group"), setup_archetypes, nullptr, step_translate,
     checksum<Position, Velocity>},
    {WORKLOAD_SKEW, PLAIN, setup_skew, nullptr, [] { sweep<Work>(kernel_xorshift); },
     checksum<Work>},
    {WORKLOAD_HEAVY_COMPUTE, PLAIN, setup_heavy_compute, nullptr,
     [] { sweep<Matrix>(kernel_invert); }, checksum<Matrix>},
    {WORKLOAD_SMALL, PLAIN, setup_small, nullptr, step_small, scalars_checksum},
    {WORKLOAD_SCHEDULING, FORM("group"), setup_scheduling, nullptr, step_scheduling,
     scheduling_checksum},
    {WORKLOAD_SIMPLE_ITER, FORM("group"), setup_simple_iter, nullptr, step_translate,
     checksum<Matrix, Position, Rotation, Velocity>},
    {WORKLOAD_FRAGMENTED_ITER, PLAIN, setup_fragmented_iter, nullptr,
     [] { sweep<Data>(kernel_double); }, scalars_checksum},
    {},
};

} // namespace peer

const bench_adapter adapter_entt = {
    .version = ENTT_VERSION,
    .impls = {peer::iteration_impls, peer::change_impls},
    .threaded = false,
    .spins = false,
    .max_entities = entt::entt_traits<entt::entity>::entity_mask,
    .begin = nullptr,
    .park = nullptr,
    .peak_allocated = nullptr,
};
