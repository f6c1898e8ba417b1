// Frames and a background job on oneTBB's threads, with none of Weft's own.
#include <array>
#include <cmath>
#include <cstdio>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <thread>
#include <weft/weft.h>

struct TbbHost {
    std::array<tbb::task_group, WEFT_HOST_GROUPS> groups;
    // A thread that waits in oneTBB takes any task of its arena, so long jobs need their own.
    tbb::task_arena background{1, 0};

    static void enqueue(unsigned group, weft_host_task_fn *task, void *data, void *context) {
        auto &host = *static_cast<TbbHost *>(context);
        const auto call = [task, data] { task(data); };
        if (group == WEFT_HOST_BACKGROUND_GROUP)
            host.background.enqueue(host.groups[group].defer(call));
        else
            host.groups[group].run(call);
    }

    static void finish(unsigned group, void *context) {
        auto &host = *static_cast<TbbHost *>(context);
        const auto wait = [&] { host.groups[group].wait(); };
        if (group == WEFT_HOST_BACKGROUND_GROUP)
            host.background.execute(wait);
        else
            wait();
    }
};

struct Swing {
    float angle, speed;
};
WEFT_COMPONENT(Swing, .fields = WEFT_FIELDS(WEFT_MEMBERS(Swing, angle, speed)));

static void swing(weft_view *view) {
    Swing *swings = WEFT_COLUMN_MUT(view, Swing);
    for (size_t i = 0; i < view->count; i++) {
        swings[i].speed -= std::sin(swings[i].angle) * view->dt;
        swings[i].angle += swings[i].speed * view->dt;
    }
}

static uint64_t simulate(weft_pool *pool) {
    weft_world *world = weft_world_create(nullptr);
    weft_schedule_desc schedule;
    schedule.pool = pool;
    weft_schedule *update = weft_schedule_create(world, &schedule);
    weft_system_desc system;
    system.name = "swing";
    system.each = swing;
    system.terms[0] = WEFT_WRITE(Swing);
    weft_system_add(update, &system);

    for (int i = 0; i < 50000; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Swing, static_cast<float>(i) / 50000, 0));
    for (int frame = 0; frame < 60; frame++)
        weft_schedule_run(update, 1.0F / 60, nullptr);
    const uint64_t hash = weft_world_hash(world);
    weft_world_destroy(world);
    return hash;
}

static void load(weft_pool *, weft_job, void *level) {
    *static_cast<const char **>(level) = "harbour";
}

int main() {
    TbbHost host;
    weft_pool_desc desc;
    desc.threads = static_cast<unsigned>(tbb::this_task_arena::max_concurrency());
    desc.host = {TbbHost::enqueue, TbbHost::finish, &host};
    weft_pool *pool = weft_pool_create(&desc);

    const char *level = nullptr;
    const weft_job loading = weft_job_submit(pool, load, &level);
    const uint64_t hash = simulate(pool);
    const bool same = hash != 0 && hash == simulate(nullptr); /* 0 means that the hash failed. */
    std::printf("oneTBB and one thread %s\n", same ? "agree" : "differ");
    while (!weft_job_ended(pool, loading))
        std::this_thread::yield();
    std::printf("loaded %s\n", level);

    weft_pool_destroy(pool);
}
