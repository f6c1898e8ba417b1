/* A pool's size, steal orders and pinning, on made-up machines and the real one. */
#include "tests/scheduler/pool/pools.h"

#include <criterion/criterion.h>
#include <hwloc.h>
#include <sched.h>
#include <stdlib.h>

TestSuite(topology, .timeout = 60);

static void expect_size(unsigned asked, unsigned threads, unsigned cpus) {
    weft_pool *pool = make_pool((weft_pool_desc){.threads = asked});
    cr_expect_eq(weft_pool_threads(pool), threads);
    cr_expect_eq(wf_pool_cpus(pool), cpus);
    weft_pool_destroy(pool);
}

Test(topology, the_default_is_one_thread_for_each_physical_core) {
    pretend_machine("pack:2 core:3 pu:2");
    expect_size(0, 6, 6);
    expect_size(9, 9, 9);
    expect_size(20, 20, 12);
}

Test(topology, cpus_count_where_there_are_no_cores) {
    pretend_machine("pack:1 pu:5");
    expect_size(0, 5, 5);
}

Test(topology, the_default_stops_at_the_limit) {
    pretend_machine("pack:3 core:100 pu:2");
    expect_size(0, WEFT_MAX_THREADS, WEFT_MAX_THREADS);
}

/* Worker indices are written as hexadecimal digits. */
static void expect_order(unsigned threads, unsigned worker_index, const char *expected) {
    weft_pool *pool = make_pool((weft_pool_desc){.threads = threads});
    char found[17] = {0};
    for (unsigned i = 0; i < threads; i++)
        found[i] = "0123456789abcdef"[pool->steal_orders[worker_index * threads + i]];
    cr_expect_str_eq(found, expected);
    weft_pool_destroy(pool);
}

Test(topology, thieves_try_their_cache_then_their_node_then_the_rest) {
    pretend_machine("pack:2 [numa] l3:2 core:2 pu:1");
    expect_order(8, 0, "01234567");
    expect_order(8, 3, "32014567");
    expect_order(8, 5, "54670123");
}

Test(topology, nodes_count_within_one_package) {
    pretend_machine("pack:1 group:2 [numa] core:3 pu:1");
    expect_order(6, 2, "201345");
}

/* Workers 0 to 7 get a core each, and 8 to 15 the second CPUs of the same cores. */
Test(topology, the_smallest_shared_cache_comes_first) {
    pretend_machine("pack:2 [numa] l3:1 l2:2 core:2 pu:2");
    expect_order(16, 1, "198023ab4567cdef");
}

Test(topology, workers_past_the_cpus_start_over) {
    pretend_machine("pack:2 [numa] core:1 pu:1");
    expect_order(5, 2, "24031");
}

static cpu_set_t mask_of_thread(void) {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    sched_getaffinity(0, sizeof mask, &mask);
    return mask;
}

static cpu_set_t last_cpu_of(const cpu_set_t *mask) {
    size_t cpu = CPU_SETSIZE - 1;
    while (!CPU_ISSET(cpu, mask))
        cpu--;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    return one;
}

/* As taskset does: every thread, Criterion's own too. */
static cpu_set_t confine_process_to_one_cpu(void) {
    const cpu_set_t before = mask_of_thread();
    const cpu_set_t one = last_cpu_of(&before);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    hwloc_topology_t machine;
    hwloc_bitmap_t mask = hwloc_bitmap_alloc();
    cr_assert(hwloc_topology_init(&machine) == 0 && hwloc_topology_load(machine) == 0);
    cr_assert_eq(hwloc_get_cpubind(machine, mask, HWLOC_CPUBIND_THREAD), 0);
    cr_assert_eq(hwloc_set_cpubind(machine, mask, HWLOC_CPUBIND_PROCESS), 0);
    hwloc_bitmap_free(mask);
    hwloc_topology_destroy(machine);
    return one;
}

static void note_mask(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    (void)job;
    (void)worker;
    ((cpu_set_t *)context)[worker_index] = mask_of_thread();
}

static void find_masks(bool pin, cpu_set_t masks[3]) {
    weft_pool *pool = make_pool((weft_pool_desc){.threads = 3, .pin = pin});
    on_each_worker(pool, 3, note_mask, masks);
    weft_pool_destroy(pool);
}

Test(topology, the_affinity_mask_limits_the_size) {
    confine_process_to_one_cpu();
    expect_size(0, 1, 1);
    expect_size(4, 4, 1);
}

Test(topology, a_core_counts_if_any_of_its_cpus_is_in_the_mask) {
    confine_process_to_one_cpu();
    pretend_machine("core:256 pu:4");
    cr_assert_eq(setenv("HWLOC_THISSYSTEM", "1", 1), 0); /* The real mask, on that machine. */
    expect_size(0, 1, 1);
    expect_size(4, 4, 1);
}

Test(topology, pinning_stays_inside_the_mask) {
    const cpu_set_t one = confine_process_to_one_cpu();
    cpu_set_t masks[3];
    find_masks(true, masks);
    cr_expect(CPU_EQUAL(&masks[1], &one) && CPU_EQUAL(&masks[2], &one));
}

Test(topology, pinning_spreads_the_workers_and_leaves_the_caller) {
    const cpu_set_t all = mask_of_thread();
    cpu_set_t masks[3];
    find_masks(true, masks);
    cr_expect(CPU_EQUAL(&masks[0], &all));
    cr_expect(CPU_COUNT(&masks[1]) == 1 && CPU_COUNT(&masks[2]) == 1);
    cr_expect_eq(CPU_EQUAL(&masks[1], &masks[2]), CPU_COUNT(&all) == 1);
}

Test(topology, workers_do_not_inherit_their_creators_pin) {
    const cpu_set_t all = mask_of_thread();
    const cpu_set_t one = last_cpu_of(&all);
    weft_pool *rest_of_the_process = make_pool((weft_pool_desc){.threads = 2});
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    cpu_set_t masks[3];
    find_masks(false, masks);
    cr_expect(CPU_EQUAL(&masks[0], &one) && CPU_EQUAL(&masks[1], &all));
    weft_pool_destroy(rest_of_the_process);
}

static void expect_cache_size(const char *machine, size_t size) {
    pretend_machine(machine);
    weft_pool *pool = make_pool((weft_pool_desc){.threads = 1});
    cr_expect_eq(wf_pool_cache_size(pool), size);
    weft_pool_destroy(pool);
}

Test(topology, the_cache_size_is_that_of_the_outermost) {
    expect_cache_size("pack:1 l3:2(size=8388608) l2:2(size=524288) core:1 pu:1", 8 << 20);
    expect_cache_size("pack:1 core:2 pu:1", SIZE_MAX);
}
