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
bench_batch batch;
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

/** Makes an entity for each handle, with the batch's values. */
void insert_batch() {
    registry.create(handles.begin(), handles.end());
    registry.insert<Position>(handles.begin(), handles.end(), batch.position);
    registry.insert<Velocity>(handles.begin(), handles.end(), batch.velocity);
}

void destroy_range() {
    registry.destroy(handles.begin(), handles.end());
}

void setup_bulk_respawn(const workload_size *size) {
    setup_respawn(size);
    batch = bench_make_batch(size->entities);
}

void step_bulk_respawn() {
    sweep<Life>(kernel_age);
    handles.clear();
    batch.count = 0;
    each_found<Life>(kernel_next_expired, [](entt::entity entity, Life life) {
        handles.push_back(entity);
        bench_batch_add_successor(&batch, life);
    });
    destroy_range();
    insert_batch();
    registry.insert<Life>(handles.begin(), handles.end(), batch.life);
}

void renew() {
    registry = {};
}

void setup_empty(const workload_size *size) {
    handles.resize(size->entities);
    batch = bench_make_batch(size->entities);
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

void spawn_range() {
    bench_batch_fill(&batch, handles.size(), ++pass);
    insert_batch();
}

void clear_entities() {
    registry.clear();
}

void step_bulk_spawn() {
    destroy_range();
    spawn_range();
}

void step_clear_spawn() {
    clear_entities();
    spawn_range();
}

/* EnTT has no commands. A program keeps the batch until it may insert it. */
void prepare_deferred_spawn() {
    despawn_all();
    bench_batch_fill(&batch, handles.size(), ++pass);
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

void step_bulk_add_remove() {
    auto &burning = registry.storage<Burning>();
    burning.erase(handles.begin(), handles.end());
    burning.insert(handles.begin(), handles.end(), Burning{++pass});
}

uint64_t add_remove_checksum() {
    const uint64_t added = checksum<Damage, Burning>();
    remove_all();
    return added + checksum<Damage, Burning>();
}

void setup_in_order(const workload_size *size) {
    for (size_t i = 0; i < size->entities; i++)
        handles.push_back(spawn(position_of(i), velocity_of(i)));
    for (size_t i = 0; size->kinds > 2 && i < handles.size(); i += 2)
        registry.emplace<Damage>(handles[i], damage_of(i));
}

void setup_get(const workload_size *size) {
    setup_in_order(size);
    bench_shuffle(handles.data(), sizeof(entt::entity), handles.size());
}

void setup_worn(const workload_size *size) {
    setup_get(size);
    bench_wear(handles.size(), [](size_t i, size_t value) {
        registry.destroy(handles[i]);
        handles[i] = spawn(position_of(value), velocity_of(value));
    });
}

/*
 * Through the storages, as the manual advises, since the registry looks one up at every call.
 * Without the check, a stale handle or a missing component is undefined behavior.
 */
template <int Components, bool Checked> void step_get() {
    const auto &positions = registry.storage<Position>();
    const auto &velocities = registry.storage<Velocity>();
    const auto &damages = registry.storage<Damage>();
    uint64_t sum = 0;
    for (const entt::entity entity : handles) {
        if (!Checked || positions.contains(entity))
            sum += checksum_of_read(positions.get(entity).x);
        if (Components > 1 && (!Checked || velocities.contains(entity)))
            sum += checksum_of_read(velocities.get(entity).x);
        if (Components > 2 && damages.contains(entity))
            sum += checksum_of_read(damages.get(entity).rate);
    }
    read_sum += sum;
}

uint64_t get_checksum() {
    return read_sum + checksum<Position, Velocity, Damage>();
}

constexpr auto moving_checksum = checksum<Position, Velocity>;
constexpr auto mortal_checksum = checksum<Position, Velocity, Life>;

} // namespace

// clang-format off
#define GET_FORMS(workload, setup, components)                                             \
    {workload, FORM("checked"), setup, nullptr, step_get<components, true>, get_checksum}, \
    {workload, FORM("unchecked"), setup, nullptr, step_get<components, false>, get_checksum}
// clang-format on

const bench_impl change_impls[] = {
    {WORKLOAD_CHURN, PLAIN, setup_churn, nullptr, step_churn, churn_checksum},
    {WORKLOAD_RESPAWN, PLAIN, setup_respawn, nullptr, step_respawn, mortal_checksum},
    {WORKLOAD_RESPAWN, FORM("bulk"), setup_bulk_respawn, nullptr, step_bulk_respawn,
     mortal_checksum},
    {WORKLOAD_SPAWN, PLAIN, setup_full, nullptr, step_spawn, moving_checksum},
    {WORKLOAD_SPAWN, FORM("bulk"), setup_full, nullptr, step_bulk_spawn, moving_checksum},
    {WORKLOAD_SPAWN, FORM("clear"), setup_full, nullptr, step_clear_spawn, moving_checksum},
    {WORKLOAD_DEFERRED_SPAWN, FORM("bulk"), setup_full, prepare_deferred_spawn, insert_batch,
     moving_checksum},
    {WORKLOAD_CREATE, PLAIN, setup_empty, renew, spawn_all, moving_checksum},
    {WORKLOAD_CREATE, FORM("bulk"), setup_empty, renew, spawn_range, moving_checksum},
    {WORKLOAD_DESTROY, PLAIN, setup_empty, spawn_all, despawn_all, refilled_checksum},
    {WORKLOAD_DESTROY, FORM("bulk"), setup_empty, spawn_all, destroy_range, refilled_checksum},
    {WORKLOAD_DESTROY, FORM("clear"), setup_empty, spawn_all, clear_entities, refilled_checksum},
    {WORKLOAD_SIMPLE_INSERT, PLAIN, setup_simple_insert, renew, step_simple_insert,
     checksum<Matrix, Position, Rotation, Velocity>},
    {WORKLOAD_ADD_REMOVE, PLAIN, setup_add_remove, nullptr, step_add_remove, add_remove_checksum},
    {WORKLOAD_ADD_REMOVE, FORM("bulk"), setup_add_remove, nullptr, step_bulk_add_remove,
     add_remove_checksum},
    GET_FORMS(WORKLOAD_GET, setup_get, 1),
    GET_FORMS(WORKLOAD_WORN, setup_worn, 1),
    GET_FORMS(WORKLOAD_GET_ONE, setup_in_order, 1),
    GET_FORMS(WORKLOAD_GET_TWO, setup_in_order, 2),
    GET_FORMS(WORKLOAD_GET_THREE, setup_in_order, 3),
    {},
};

} // namespace peer
