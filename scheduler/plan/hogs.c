#include "scheduler/plan/hogs.h"

#include "scheduler/plan/pace.h"
#include "scheduler/pool/slices.h"

enum { TIMES_THE_MEAN = 4 };

/* The followers that one task offers to the pool. */
typedef struct offer {
    const wf_task *tasks;
    uint32_t *followers;
    uint32_t count;
    unsigned width;
    uint64_t usual_ns; /* The most that a task takes which is no hog. */
    uint32_t hogs;
} offer;

void wf_task_took(wf_task *task, uint64_t ns) {
    const uint32_t latest_ns = ns < UINT32_MAX ? (uint32_t)ns : UINT32_MAX;
    task->steady_ns = latest_ns < task->latest_ns ? latest_ns : task->latest_ns;
    task->latest_ns = latest_ns;
}

static const wf_task *task_at(const offer *made, uint32_t place) {
    return &made->tasks[made->followers[place]];
}

static bool holds_hog(const offer *made, uint32_t place) {
    return task_at(made, place)->steady_ns > made->usual_ns;
}

/* Hogs are under a quarter of the tasks, so there are as many such places as hogs. */
static bool is_for_hog(const offer *made, uint32_t place) {
    return wf_turn_of(place, made->count, made->width) < made->hogs;
}

/* It moves no task that it need not, so that blocks stay with their threads. */
static void seat_hogs(const offer *made) {
    uint32_t stray = 0;
    for (uint32_t place = 0; place < made->count; place++) {
        if (!is_for_hog(made, place) || holds_hog(made, place)) continue;
        while (is_for_hog(made, stray) || !holds_hog(made, stray))
            stray++;
        const uint32_t hog = made->followers[stray];
        made->followers[stray] = made->followers[place];
        made->followers[place] = hog;
    }
}

static bool advance_among(offer made, bool *has_hogs) {
    uint64_t total_ns = 0;
    for (uint32_t place = 0; place < made.count; place++)
        total_ns += task_at(&made, place)->latest_ns;
    made.usual_ns = total_ns / made.count * TIMES_THE_MEAN + WF_SHARING_NS;
    uint32_t slow = 0;
    for (uint32_t place = 0; place < made.count; place++) {
        slow += task_at(&made, place)->latest_ns > made.usual_ns;
        made.hogs += holds_hog(&made, place);
    }
    if (made.hogs) seat_hogs(&made);
    *has_hogs |= made.hogs > 0;
    return slow > made.hogs;
}

bool wf_advance_hogs(wf_plan *plan, unsigned width) {
    bool suspected = false;
    plan->has_hogs = false;
    for (size_t i = 0; width > 1 && i < plan->tasks.count; i++) {
        const wf_task *task = &plan->tasks.items[i];
        if (!wf_shares_followers(task)) continue;
        suspected |=
            advance_among((offer){.tasks = plan->tasks.items,
                                  .followers = &plan->followers.items[task->first_follower],
                                  .count = task->follower_count,
                                  .width = width},
                          &plan->has_hogs);
    }
    return suspected;
}
