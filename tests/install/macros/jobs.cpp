// A host and a background job written as C++17 lambdas.
#include <weft/weft.h>

int main() {
    unsigned tasks[WEFT_HOST_GROUPS] = {};
    weft_pool_desc desc;
    desc.host.enqueue = [](unsigned group, weft_host_task_fn *task, void *data, void *counts) {
        static_cast<unsigned *>(counts)[group]++;
        task(data);
    };
    desc.host.finish = [](unsigned, void *) {};
    desc.host.context = tasks;
    weft_pool *pool = weft_pool_create(&desc);

    unsigned limit = 0;
    const weft_job job = weft_job_submit(
        pool,
        [](weft_pool *, weft_job, void *out) { *static_cast<unsigned *>(out) = WEFT_MAX_JOBS; },
        &limit);
    const bool right = job != WEFT_NO_JOB && weft_job_wait(pool, job) == WEFT_OK &&
                       limit == WEFT_MAX_JOBS && tasks[WEFT_HOST_BACKGROUND_GROUP] == 1;
    weft_pool_destroy(pool);
    return right ? 0 : 1;
}
