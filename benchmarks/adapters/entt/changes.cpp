/* EnTT in the workloads that spawn, despawn, add, remove or look up. */
#include "adapters/entt/peer.hpp"

#include <utility>
#include <vector>

namespace peer {
namespace {

std::vector<entt::entity> handles;
std::vector<std::pair<entt::entity, Life>> expired;
std::tuple<std::vector<Matrix>, std::vector<Position>, std::vector<Rotation>, std::vector<Velocity>>
    models;
uint32_t pass;
uint64_t read_sum;

/** Calls `visit` with the entity and value of each row that the kernel `next` stops at. */
template <typename Type, typename Next, typename Visit> void each_found(Next next, Visit visit) {
    const entt::entity *entities = registry.storage<Type>().data();
    sweep<Type>([&](const Type *page, size_t count) {
        for (size_t row = 0; (row = next(page, row, count)) < count; row++)
            visit(entities[row], page[row]);
        entities += count;
    });
}

void setup_churn(const workload_size *size) {
    for (size_t i = 0; i < size->entities; i++)
        spawn(position_of(i), velocity_of(i), seed_of(i));
}

void step_churn() {
    auto &burning = registry.storage<Burning>();
    pass++;
    burning.clear();
    each_found<Seed>([](const Seed *seed, size_t from,
                        size_t count) { return kernel_next_ignited(seed, from, count, pass); },
                     [&](entt::entity entity, const Seed &) { burning.emplace(entity, pass); });
}

uint64_t churn_checksum() {
    uint64_t sum = checksum<Position, Velocity, Seed, Burning>();
    registry.view<Seed, Burning>().each(
        [&](const Seed &seed, const Burning &) { sum += bench_digest(&seed, sizeof seed, 1); });
    return sum;
}

void spawn_mortal(Life life) {
    spawn(position_of(life.lineage), velocity_of(life.lineage), life);
}

void setup_respawn(const workload_size *size) {
    for (size_t i = 0; i < size->entities; i++)
        spawn_mortal(life_of(i));
}

void step_respawn() {
    sweep<Life>(kernel_age);
    expired.clear();
    each_found<Life>(kernel_next_expired,
                     [](entt::entity entity, Life life) { expired.emplace_back(entity, life); });
    for (const auto &[entity, life] : expired) {
        registry.destroy(entity);
        spawn_mortal(successor_of(life));
    }
}

void renew() {
    registry = {};
}

void setup_empty(const workload_size *size) {
    handles.resize(size->entities);
}

void spawn_all() {
    auto &positions = registry.storage<Position>();
    auto &velocities = registry.storage<Velocity>();
    pass++;
    for (size_t i = 0; i < handles.size(); i++) {
        handles[i] = registry.create();
        positions.emplace(handles[i], position_of(i + pass));
        velocities.emplace(handles[i], velocity_of(i));
    }
}

void despawn_all() {
    for (const entt::entity entity : handles)
        registry.destroy(entity);
}

void setup_full(const workload_size *size) {
    setup_empty(size);
    spawn_all();
}

void step_spawn() {
    despawn_all();
    spawn_all();
}

uint64_t refilled_checksum() {
    spawn_all();
    return checksum<Position, Velocity>();
}

void setup_simple_insert(const workload_size *size) {
    setup_empty(size);
    auto &[matrix, position, rotation, velocity] = models;
    for (size_t i = 0; i < size->entities; i++) {
        matrix.push_back(matrix_of(i));
        position.push_back(position_of(i));
        rotation.push_back(rotation_of(i));
        velocity.push_back(velocity_of(i));
    }
}

template <typename... Type> void insert_all(const std::vector<Type> &...values) {
    registry.create(handles.begin(), handles.end());
    (registry.insert<Type>(handles.begin(), handles.end(), values.begin()), ...);
}

void step_simple_insert() {
    std::apply([](const auto &...values) { insert_all(values...); }, models);
}

void add_all() {
    auto &burning = registry.storage<Burning>();
    pass++;
    for (const entt::entity entity : handles)
        burning.emplace(entity, pass);
}

void remove_all() {
    auto &burning = registry.storage<Burning>();
    for (const entt::entity entity : handles)
        burning.remove(entity);
}

void setup_add_remove(const workload_size *size) {
    for (size_t i = 0; i < size->entities; i++)
        handles.push_back(spawn(damage_of(i)));
    add_all();
}

void step_add_remove() {
    remove_all();
    add_all();
}

uint64_t add_remove_checksum() {
    const uint64_t added = checksum<Damage, Burning>();
    remove_all();
    return added + checksum<Damage, Burning>();
}

void setup_get(const workload_size *size) {
    setup_full(size);
    bench_shuffle(handles.data(), sizeof(entt::entity), handles.size());
}

void setup_get_three(const workload_size *size) {
    setup_full(size);
    for (size_t i = 0; i < handles.size(); i += 2)
        registry.emplace<Damage>(handles[i], damage_of(i));
}

/* Through the storages, as the manual advises, since the registry looks one up at every call. */
template <int Components> void step_get() {
    const auto &positions = registry.storage<Position>();
    const auto &velocities = registry.storage<Velocity>();
    const auto &damages = registry.storage<Damage>();
    uint64_t sum = 0;
    for (const entt::entity entity : handles) {
        sum += checksum_of_read(positions.get(entity).x);
        if (Components > 1) sum += checksum_of_read(velocities.get(entity).x);
        if (Components > 2 && damages.contains(entity))
            sum += checksum_of_read(damages.get(entity).rate);
    }
    read_sum += sum;
}

uint64_t get_checksum() {
    return read_sum + checksum<Position, Velocity, Damage>();
}

} // namespace

const bench_impl change_impls[] = {
    {WORKLOAD_CHURN, setup_churn, nullptr, step_churn, churn_checksum},
    {WORKLOAD_RESPAWN, setup_respawn, nullptr, step_respawn, checksum<Position, Velocity, Life>},
    {WORKLOAD_SPAWN, setup_full, nullptr, step_spawn, checksum<Position, Velocity>},
    {WORKLOAD_CREATE, setup_empty, renew, spawn_all, checksum<Position, Velocity>},
    {WORKLOAD_DESTROY, setup_empty, spawn_all, despawn_all, refilled_checksum},
    {WORKLOAD_SIMPLE_INSERT, setup_simple_insert, renew, step_simple_insert,
     checksum<Matrix, Position, Rotation, Velocity>},
    {WORKLOAD_ADD_REMOVE, setup_add_remove, nullptr, step_add_remove, add_remove_checksum},
    {WORKLOAD_GET, setup_get, nullptr, step_get<1>, get_checksum},
    {WORKLOAD_GET_ONE, setup_full, nullptr, step_get<1>, get_checksum},
    {WORKLOAD_GET_TWO, setup_full, nullptr, step_get<2>, get_checksum},
    {WORKLOAD_GET_THREE, setup_get_three, nullptr, step_get<3>, get_checksum},
    {},
};

} // namespace peer
