/*
 * Reads the machine's layout from hwloc, and the CPU quota, which hwloc does not read, from the
 * files of the control groups.
 */
#include "scheduler/pool/topology.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Distances between CPUs. Two that share a cache are nearer than both of these: their distance is
 * how far up hwloc's tree they meet. */
enum { SAME_NODE = UINT8_MAX - 1, OTHER_NODE = UINT8_MAX };

static int last_error(void) {
    return errno ? errno : EINVAL;
}

/* hwloc ignores the affinity mask when it loads. */
static int read_masks(wf_topology *topology) {
    hwloc_topology_t machine = topology->machine;
    topology->usable = hwloc_bitmap_alloc();
    topology->inherited = hwloc_bitmap_alloc();
    if (!topology->usable || !topology->inherited) return ENOMEM;
    if (hwloc_get_cpubind(machine, topology->inherited, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_fill(topology->inherited);
    /* Asking for the process's mask also fails while other threads keep starting and ending. */
    if (hwloc_get_cpubind(machine, topology->usable, HWLOC_CPUBIND_PROCESS) != 0 &&
        hwloc_bitmap_copy(topology->usable, topology->inherited) != 0)
        return ENOMEM;
    hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(machine);
    return hwloc_bitmap_and(topology->usable, topology->usable, allowed) == 0 ? 0 : ENOMEM;
}

static hwloc_obj_t usable_cpu(const wf_topology *topology, hwloc_obj_t core, unsigned rank) {
    for (int cpu = hwloc_bitmap_first(core->cpuset); cpu >= 0;
         cpu = hwloc_bitmap_next(core->cpuset, cpu))
        if (hwloc_bitmap_isset(topology->usable, (unsigned)cpu) && rank-- == 0)
            return hwloc_get_pu_obj_by_os_index(topology->machine, (unsigned)cpu);
    return NULL;
}

/* Adds usable CPU number `rank` of each core that has so many, and returns how many it added. */
static unsigned add_cpus(wf_topology *topology, unsigned rank) {
    hwloc_topology_t machine = topology->machine;
    /* Where the machine shows no cores, this is the depth of the CPUs. */
    const int depth = hwloc_get_type_or_below_depth(machine, HWLOC_OBJ_CORE);
    const unsigned before = topology->cpus;
    for (hwloc_obj_t core = hwloc_get_obj_by_depth(machine, depth, 0);
         core && topology->cpus < WEFT_MAX_THREADS; core = core->next_cousin) {
        hwloc_obj_t cpu = usable_cpu(topology, core, rank);
        if (cpu) topology->cpu_order[topology->cpus++] = cpu;
    }
    return topology->cpus - before;
}

int wf_topology_load(wf_topology *topology) {
    *topology = (wf_topology){0};
    errno = 0;
    hwloc_topology_t machine;
    if (hwloc_topology_init(&machine) != 0) return last_error();
    topology->machine = machine;
    /* Without the flag, loading moves the calling thread from CPU to CPU. */
    if (hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0 ||
        hwloc_topology_load(machine) != 0)
        return last_error();
    const int error = read_masks(topology);
    if (error) return error;
    topology->cores = add_cpus(topology, 0);
    for (unsigned rank = 1; add_cpus(topology, rank);)
        rank++;
    return topology->cores ? 0 : ENODEV;
}

void wf_topology_free(wf_topology *topology) {
    hwloc_bitmap_free(topology->usable);
    hwloc_bitmap_free(topology->inherited);
    if (topology->machine) hwloc_topology_destroy(topology->machine);
}

size_t wf_topology_cache_size(const wf_topology *topology) {
    size_t size = SIZE_MAX;
    for (hwloc_obj_t above = topology->cpu_order[0]; above; above = above->parent)
        if (hwloc_obj_type_is_dcache(above->type) && above->attr->cache.size)
            size = (size_t)above->attr->cache.size;
    return size;
}

static hwloc_obj_t cpu_of(const wf_topology *topology, unsigned worker_index) {
    return topology->cpu_order[worker_index % topology->cpus];
}

static uint8_t distance(const wf_topology *topology, hwloc_obj_t from, hwloc_obj_t to) {
    hwloc_obj_t ancestor = hwloc_get_common_ancestor_obj(topology->machine, from, to);
    for (hwloc_obj_t above = ancestor; above; above = above->parent)
        if (above->type == HWLOC_OBJ_PU || above->type == HWLOC_OBJ_CORE ||
            hwloc_obj_type_is_cache(above->type))
            return (uint8_t)(from->depth - ancestor->depth);
    return hwloc_bitmap_isequal(from->nodeset, to->nodeset) ? SAME_NODE : OTHER_NODE;
}

void wf_topology_steal_order(const wf_topology *topology, unsigned worker_index,
                             unsigned thread_count, uint8_t *order) {
    uint8_t distances[WEFT_MAX_THREADS];
    /* An insertion sort, which is stable. */
    for (unsigned step = 0; step < thread_count; step++) {
        const unsigned other = (worker_index + step) % thread_count;
        distances[other] =
            distance(topology, cpu_of(topology, worker_index), cpu_of(topology, other));
        unsigned slot = step;
        for (; slot > 0 && distances[order[slot - 1]] > distances[other]; slot--)
            order[slot] = order[slot - 1];
        order[slot] = (uint8_t)other;
    }
}

int wf_topology_pin(const wf_topology *topology, unsigned worker_index, pthread_t thread) {
    hwloc_const_cpuset_t cpu = cpu_of(topology, worker_index)->cpuset;
    return hwloc_set_thread_cpubind(topology->machine, thread, cpu, 0) == 0 ? 0 : last_error();
}

void wf_topology_unpin(const wf_topology *topology, pthread_t thread) {
    /* A failure here costs only speed. */
    if (!hwloc_bitmap_isincluded(topology->usable, topology->inherited))
        (void)hwloc_set_thread_cpubind(topology->machine, thread, topology->usable, 0);
}

typedef enum cgroup_version { CGROUP_V1, CGROUP_V2 } cgroup_version;

typedef struct cgroup_mount {
    cgroup_version version;
    const char *top;   /* The group that appears at the mount point. */
    const char *point; /* Where it is mounted. */
} cgroup_mount;

static unsigned tighter(unsigned a, unsigned b) {
    return a < b ? a : b;
}

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length > 0 && length < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The number in field `index` of a file, or 0. "max" and -1, for no limit, come to 0 or less. */
static long long read_number(const char *folder, const char *name, unsigned index) {
    FILE *file = open_in(folder, name);
    if (!file) return 0;
    char line[64];
    char *rest = fgets(line, sizeof line, file);
    (void)fclose(file);
    while (index--)
        strsep(&rest, " ");
    return rest ? strtoll(rest, NULL, 10) : 0;
}

static unsigned quota_in(const char *folder, cgroup_version version) {
    const bool v2 = version == CGROUP_V2;
    const long long time = read_number(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    const long long period = read_number(folder, v2 ? "cpu.max" : "cpu.cfs_period_us", v2 ? 1 : 0);
    if (time <= 0 || period <= 0) return UINT_MAX;
    const long long cpus = (time - 1) / period + 1;
    return cpus < UINT_MAX ? (unsigned)cpus : UINT_MAX;
}

static bool lists_cpu(char *controllers) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0) return true;
    return false;
}

/* Returns a group's path below the mount point. In a container the group may have a name that is
 * not visible there; the mount point is then the process's own group. */
static const char *below_mount(const char *group, const cgroup_mount *mount) {
    const size_t length = strcmp(mount->top, "/") == 0 ? 0 : strlen(mount->top);
    return strncmp(group, mount->top, length) == 0 && group[length] == '/' ? group + length : "";
}

static unsigned quota_with_ancestors(const char *root, const cgroup_mount *mount,
                                     const char *group) {
    char folder[PATH_MAX];
    const int length =
        snprintf(folder, sizeof folder, "%s%s%s", root, mount->point, below_mount(group, mount));
    if (length < 0 || length >= PATH_MAX) return UINT_MAX;
    char *below = folder + strlen(root) + strlen(mount->point);
    unsigned quota = quota_in(folder, mount->version);
    for (char *slash = strrchr(below, '/'); slash; slash = strrchr(below, '/')) {
        *slash = '\0';
        quota = tighter(quota, quota_in(folder, mount->version));
    }
    return quota;
}

/* Lines read "ID:CONTROLLERS:GROUP", with no controllers for version 2. */
static unsigned quota_under(const char *root, const cgroup_mount *mount) {
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups) return UINT_MAX;
    unsigned quota = UINT_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group && (mount->version == CGROUP_V2 ? !*controllers : lists_cpu(controllers)))
            quota = tighter(quota, quota_with_ancestors(root, mount, group));
    }
    (void)fclose(groups);
    return quota;
}

/* Lines read "ID PARENT DEVICE TOP POINT OPTIONS [TAGS] - TYPE SOURCE CONTROLLERS". */
static bool parse_mount(char *line, cgroup_mount *mount) {
    char *tail = strstr(line, " - ");
    if (!tail) return false;
    *tail = '\0';
    tail += strlen(" - ");
    for (unsigned skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    mount->top = strsep(&line, " ");
    mount->point = strsep(&line, " ");
    if (!mount->point) return false;

    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    mount->version = strcmp(type, "cgroup2") == 0 ? CGROUP_V2 : CGROUP_V1;
    return mount->version == CGROUP_V2 ||
           (strcmp(type, "cgroup") == 0 && lists_cpu(strsep(&tail, "\n")));
}

unsigned wf_cpu_quota(const char *root) {
    FILE *mounts = open_in(root, "proc/self/mountinfo");
    if (!mounts) return UINT_MAX;
    unsigned quota = UINT_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, mounts);) {
        cgroup_mount mount;
        if (parse_mount(line, &mount)) quota = tighter(quota, quota_under(root, &mount));
    }
    (void)fclose(mounts);
    return quota;
}
