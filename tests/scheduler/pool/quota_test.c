/* The CPU quota, read from made-up control group files. */
#include "scheduler/pool/topology.h"
#include "tests/scheduler/pool/pools.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static char root[] = P_tmpdir "/weft-cgroups-XXXXXX";

static void make_root(void) {
    cr_assert_not_null(mkdtemp(root));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void remove_root(void) {
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

TestSuite(quota, .init = make_root, .fini = remove_root, .timeout = 60);

static void put(const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void mount_v2(const char *membership) {
    put("proc/self/cgroup", membership);
    put("proc/self/mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                               "30 20 0:26 / /groups rw shared:4 - cgroup2 cgroup2 rw\n");
}

/* As in a container: the top of the mount is the container's group, not the host's root. */
static void mount_v1(const char *membership) {
    put("proc/self/cgroup", membership);
    put("proc/self/mountinfo", "31 20 0:27 /box /groups/sets rw - cgroup cgroup rw,cpuset\n"
                               "32 20 0:28 /box /groups/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                               "33 20 0:29 / /groups/unified rw - cgroup2 cgroup2 rw\n");
    put("groups/cpu/cpu.cfs_period_us", "100000\n");
    put("groups/cpu/game/cpu.cfs_period_us", "50000\n");
}

static void expect_two_cpus_of_64(void) {
    pretend_machine("pack:2 core:32 pu:1");
    wf_platform platform = plain_platform();
    platform.root = root;
    weft_pool *fitted = wf_pool_create_on(&platform, &(weft_pool_desc){0});
    weft_pool *larger = wf_pool_create_on(&platform, &(weft_pool_desc){.threads = 8});
    cr_expect_eq(weft_pool_threads(fitted), 2);
    cr_expect_eq(weft_pool_threads(larger), 8);
    cr_expect_eq(wf_pool_cpus(larger), 2);
    weft_pool_destroy(fitted);
    weft_pool_destroy(larger);
}

Test(quota, v2_caps_the_pool) {
    mount_v2("0::/\n");
    put("groups/cpu.max", "200000 100000\n");
    expect_two_cpus_of_64();
}

Test(quota, v1_caps_the_pool) {
    mount_v1("4:cpu,cpuacct:/box\n");
    put("groups/cpu/cpu.cfs_quota_us", "200000\n");
    expect_two_cpus_of_64();
}

Test(quota, v2_takes_the_tightest_ancestor) {
    mount_v2("0::/a/b/c\n");
    put("groups/a/cpu.max", "300000 100000\n");
    put("groups/a/b/cpu.max", "max 100000\n");
    put("groups/a/b/c/cpu.max", "800000 100000\n");
    put("groups/a/sibling/cpu.max", "100000 100000\n");
    put("cpu.max", "100000 100000\n");
    cr_expect_eq(wf_cpu_quota(root), 3);
}

Test(quota, v1_takes_the_tightest_ancestor_of_the_cpu_controller) {
    mount_v1("5:cpuset:/box/other\n4:cpu,cpuacct:/box/game\n0::/\n");
    put("groups/cpu/other/cpu.cfs_period_us", "100000\n");
    put("groups/cpu/other/cpu.cfs_quota_us", "100000\n");
    put("groups/cpu/cpu.cfs_quota_us", "-1\n");
    put("groups/cpu/game/cpu.cfs_quota_us", "-1\n");
    cr_expect_eq(wf_cpu_quota(root), UINT_MAX);
    put("groups/cpu/game/cpu.cfs_quota_us", "250000\n");
    cr_expect_eq(wf_cpu_quota(root), 5);
    put("groups/cpu/cpu.cfs_quota_us", "400000\n");
    cr_expect_eq(wf_cpu_quota(root), 4);
}

Test(quota, a_group_outside_the_mount_means_the_mount_point) {
    mount_v1("4:cpu:/boxes/game\n");
    put("groups/cpu/cpu.cfs_quota_us", "600000\n");
    put("groups/cpu/game/cpu.cfs_quota_us", "50000\n");
    cr_expect_eq(wf_cpu_quota(root), 6);
}

Test(quota, a_fraction_rounds_up) {
    mount_v2("0::/\n");
    put("groups/cpu.max", "150000 100000\n");
    cr_expect_eq(wf_cpu_quota(root), 2);
    put("groups/cpu.max", "1000 100000\n");
    cr_expect_eq(wf_cpu_quota(root), 1);
}

Test(quota, nonsense_is_no_limit) {
    static const char *const limits[] = {
        "", "\n", "100000", "5 0", "0 5", "-5 -5", "many few", "99999999999999999999999 1",
    };
    mount_v2("\n:\n0:\n0::/\n");
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        put("groups/cpu.max", limits[i]);
        cr_expect_eq(wf_cpu_quota(root), UINT_MAX, "for \"%s\"", limits[i]);
    }
}

Test(quota, missing_and_broken_tables_are_no_limit) {
    cr_expect_eq(wf_cpu_quota(root), UINT_MAX);
    put("groups/cpu.max", "100000 100000\n");
    put("proc/self/mountinfo", "30 20 0:26 / /groups rw - cgroup2 cgroup2 rw\n");
    cr_expect_eq(wf_cpu_quota(root), UINT_MAX);
    put("proc/self/cgroup", "0::/\n");
    cr_expect_eq(wf_cpu_quota(root), 1);
    put("proc/self/mountinfo", "\nx\n30 - cgroup2\n30 20 0:26 / /groups rw - cgroup");
    cr_expect_eq(wf_cpu_quota(root), UINT_MAX);
}
