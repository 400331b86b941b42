#include "host/placement.h"

#include <hwloc.h>
#include <limits.h>
#include <numa.h>
#include <numaif.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/units.h"
#include "host/sysfs.h"

#define MOST_CPUS 8192
#define MOST_NODES 1024
#define WORD_BITS (CHAR_BIT * sizeof(unsigned long))

/* Loaded at the first binding and kept for the life of the process. */
static hwloc_topology_t topology;
static hwloc_bitmap_t allowed;
static pthread_once_t topology_once = PTHREAD_ONCE_INIT;

static bool is_worth_placing(int node)
{
    return node >= 0 && node < MOST_NODES && numa_max_node() > 0;
}

/* The main thread is never bound, so its mask is what taskset or systemd gave the process. */
static bool process_cpus(cpu_set_t *sets, size_t bytes)
{
    return sched_getaffinity(getpid(), bytes, sets) == 0;
}

unsigned placement_core_count(void)
{
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
    long count = process_cpus(sets, sizeof sets) ? CPU_COUNT_S(sizeof sets, sets)
                                                 : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

void placement_pin_thread(unsigned place)
{
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
    if (!process_cpus(sets, sizeof sets))
        return;
    unsigned seen = 0;
    for (unsigned cpu = 0; cpu < MOST_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof sets, sets) && seen++ != place)
            CPU_CLR_S(cpu, sizeof sets, sets);
    sched_setaffinity(0, sizeof sets, sets);
}

static void load_topology(void)
{
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
    if (!process_cpus(sets, sizeof sets) || hwloc_topology_init(&topology) < 0)
        return;
    /*
     * Caches are slow to list, and the x86 back end would visit every core to run CPUID. Packages
     * and groups must stay: a node takes its CPUs from the object that it hangs on.
     */
    hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(topology) < 0)
        return;
    allowed = hwloc_bitmap_alloc();
    for (unsigned cpu = 0; allowed && cpu < MOST_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof sets, sets))
            hwloc_bitmap_set(allowed, cpu);
}

bool placement_bind_thread(int node)
{
    if (!is_worth_placing(node))
        return false;
    pthread_once(&topology_once, load_topology);
    hwloc_obj_t object =
        allowed ? hwloc_get_numanode_obj_by_os_index(topology, (unsigned)node) : NULL;
    hwloc_bitmap_t cpus = object ? hwloc_bitmap_alloc() : NULL;
    if (!cpus)
        return false;
    bool bound = hwloc_bitmap_and(cpus, object->cpuset, allowed) == 0 &&
                 !hwloc_bitmap_iszero(cpus) &&
                 hwloc_set_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD) == 0;
    hwloc_bitmap_free(cpus);
    return bound;
}

/* Preferred, not bound: a full node must not end the run. libnuma's wrappers print on failure. */
static void prefer_node(void *data, size_t bytes, int node)
{
    unsigned long mask[MOST_NODES / WORD_BITS] = {0};
    mask[(size_t)node / WORD_BITS] = 1UL << ((size_t)node % WORD_BITS);
    mbind(data, bytes, MPOL_PREFERRED, mask, MOST_NODES + 1, 0);
}

static bool ask_for_huge_pages(void *data, size_t bytes)
{
    AUTO_FREE char *mode = sysfs_text(NULL, "/sys/kernel/mm/transparent_hugepage", "enabled");
    return madvise(data, bytes, MADV_HUGEPAGE) == 0 && mode && !strstr(mode, "[never]");
}

int placement_map(size_t bytes, int node, struct placement_buffer *buffer, struct error *err)
{
    *buffer = (struct placement_buffer){0};
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (!bytes || bytes > SIZE_MAX / 2)
        return error_set(err, EINVAL, "cannot map a buffer of %zu bytes", bytes);
    bytes = (bytes + page - 1) / page * page;
    size_t slack = bytes >= PLACEMENT_HUGE_PAGE_BYTES ? PLACEMENT_HUGE_PAGE_BYTES : 0;
    char *start =
        mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return error_system(err, errno, "cannot map %s of buffers; ask for fewer or smaller ones",
                            units_binary((double)bytes).text);
    size_t lead = slack ? -(uintptr_t)start % slack : 0;
    if (lead)
        munmap(start, lead);
    if (slack > lead)
        munmap(start + lead + bytes, slack - lead);
    buffer->data = start + lead;
    buffer->bytes = bytes;
    buffer->huge = slack && ask_for_huge_pages(buffer->data, bytes);
    if (is_worth_placing(node))
        prefer_node(buffer->data, bytes, node);
    return 0;
}

void placement_unmap(struct placement_buffer *buffer)
{
    if (buffer->data)
        munmap(buffer->data, buffer->bytes);
    *buffer = (struct placement_buffer){0};
}

int placement_thread_node(void)
{
    unsigned cpu, node;
    return syscall(SYS_getcpu, &cpu, &node, NULL) == 0 ? (int)node : -1;
}

int placement_memory_node(const void *address)
{
    int node = -1;
    return get_mempolicy(&node, NULL, 0, (void *)address, MPOL_F_NODE | MPOL_F_ADDR) == 0 ? node
                                                                                          : -1;
}
