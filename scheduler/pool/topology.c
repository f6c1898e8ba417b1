#include "scheduler/pool/topology.h"

#include <errno.h>

/* Distances. A shared cache is nearer than both, by how far up hwloc's tree the two CPUs meet. */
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
    /* This one also fails while other threads keep starting and ending. */
    if (hwloc_get_cpubind(machine, topology->usable, HWLOC_CPUBIND_PROCESS) != 0 &&
        hwloc_bitmap_copy(topology->usable, topology->inherited) != 0)
        return ENOMEM;
    hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(machine);
    return hwloc_bitmap_and(topology->usable, topology->usable, allowed) == 0 ? 0 : ENOMEM;
}

static hwloc_obj_t usable_cpu(const wf_topology *topology, hwloc_obj_t core, unsigned index) {
    for (int cpu = hwloc_bitmap_first(core->cpuset); cpu >= 0;
         cpu = hwloc_bitmap_next(core->cpuset, cpu))
        if (hwloc_bitmap_isset(topology->usable, (unsigned)cpu) && index-- == 0)
            return hwloc_get_pu_obj_by_os_index(topology->machine, (unsigned)cpu);
    return NULL;
}

/* Adds usable CPU number `index` of each core that has so many, and returns how many it added. */
static unsigned add_places(wf_topology *topology, unsigned index) {
    hwloc_topology_t machine = topology->machine;
    /* Where the machine shows no cores, this is the depth of the CPUs. */
    const int depth = hwloc_get_type_or_below_depth(machine, HWLOC_OBJ_CORE);
    const unsigned before = topology->cpus;
    for (hwloc_obj_t core = hwloc_get_obj_by_depth(machine, depth, 0);
         core && topology->cpus < WEFT_MAX_THREADS; core = core->next_cousin) {
        hwloc_obj_t cpu = usable_cpu(topology, core, index);
        if (cpu) topology->places[topology->cpus++] = cpu;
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
    topology->cores = add_places(topology, 0);
    for (unsigned index = 1; add_places(topology, index);)
        index++;
    return topology->cores ? 0 : ENODEV;
}

void wf_topology_free(wf_topology *topology) {
    hwloc_bitmap_free(topology->usable);
    hwloc_bitmap_free(topology->inherited);
    if (topology->machine) hwloc_topology_destroy(topology->machine);
}

size_t wf_topology_cache_size(const wf_topology *topology) {
    size_t size = SIZE_MAX;
    for (hwloc_obj_t above = topology->places[0]; above; above = above->parent)
        if (hwloc_obj_type_is_dcache(above->type) && above->attr->cache.size)
            size = (size_t)above->attr->cache.size;
    return size;
}

static hwloc_obj_t place_of(const wf_topology *topology, unsigned seat) {
    return topology->places[seat % topology->cpus];
}

static uint8_t distance(const wf_topology *topology, hwloc_obj_t from, hwloc_obj_t to) {
    hwloc_obj_t meeting = hwloc_get_common_ancestor_obj(topology->machine, from, to);
    for (hwloc_obj_t above = meeting; above; above = above->parent)
        if (above->type == HWLOC_OBJ_PU || above->type == HWLOC_OBJ_CORE ||
            hwloc_obj_type_is_cache(above->type))
            return (uint8_t)(from->depth - meeting->depth);
    return hwloc_bitmap_isequal(from->nodeset, to->nodeset) ? SAME_NODE : OTHER_NODE;
}

void wf_topology_steal_order(const wf_topology *topology, unsigned seat, unsigned seats,
                             uint8_t *order) {
    uint8_t distances[WEFT_MAX_THREADS];
    /* An insertion sort, which keeps equals in the order that they come. */
    for (unsigned step = 0; step < seats; step++) {
        const unsigned other = (seat + step) % seats;
        distances[other] = distance(topology, place_of(topology, seat), place_of(topology, other));
        unsigned slot = step;
        for (; slot > 0 && distances[order[slot - 1]] > distances[other]; slot--)
            order[slot] = order[slot - 1];
        order[slot] = (uint8_t)other;
    }
}

int wf_topology_pin(const wf_topology *topology, unsigned seat, pthread_t thread) {
    hwloc_const_cpuset_t cpu = place_of(topology, seat)->cpuset;
    return hwloc_set_thread_cpubind(topology->machine, thread, cpu, 0) == 0 ? 0 : last_error();
}

void wf_topology_unpin(const wf_topology *topology, pthread_t thread) {
    /* If this is refused, the thread is slower and no less right. */
    if (!hwloc_bitmap_isincluded(topology->usable, topology->inherited))
        (void)hwloc_set_thread_cpubind(topology->machine, thread, topology->usable, 0);
}
