#include "tests/scheduler/tools/profile/profiling.h"

#include "core/base/clock.h"
#include "scheduler/plan/cost_model.h"

void run_frames(size_t count) {
    for (size_t i = 0; i < count; i++)
        ASSERT_OK(run_frame());
}

const weft_profile *read_profile(void) {
    const weft_profile *profile = weft_profile_read(schedule);
    cr_assert_not_null(profile, "%s", weft_last_error(world));
    const char *broken = audit_profile(profile);
    cr_assert_null(broken, "it is false that %s", broken);
    return profile;
}

weft_status start_profile(weft_profile_desc desc) {
    if (!desc.size_limit) desc.size_limit = 2 << 20;
    return weft_profile_start(schedule, &desc);
}

const weft_profile *profile_frames(size_t count) {
    START(0);
    run_frames(count);
    return read_profile();
}

size_t count_tasks(const weft_frame_profile *frame, weft_task_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < frame->task_count; i++)
        count += frame->tasks[i].kind == kind;
    return count;
}

void spin(weft_view *view) {
    const uint64_t end_ns = wf_now_ns() + (uint64_t)(*(const double *)view->context * 1e6);
    while (wf_now_ns() <= end_ns)
        continue;
}

void queue_sets(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        WEFT_DEFER_SET(view->commands, view->entities[i], Health, 1);
}
