#include "drive/budget.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/file.h"
#include "core/units.h"
#include "host/cgroup.h"

#define UNLIMITED UINT64_MAX
/* What the agent needs beside its load: pipes and sysfs files, its own threads, heap and code. */
#define SPARE_DESCRIPTORS 24
#define SPARE_THREADS 8
#define SPARE_MEMORY_BYTES (UINT64_C(24) << 20)

/* The number after `label` in a small file, or UNLIMITED: "max" and a missing file mean that. */
static uint64_t read_number(const char *path, const char *label)
{
    AUTO_TEXT struct text text = {0};
    struct error ignored;
    if (file_read(path, 1U << 20, &text, &ignored))
        return UNLIMITED;
    const char *at = strstr(text_string(&text), label);
    if (!at)
        return UNLIMITED;
    char *end;
    uint64_t number = strtoull(at + strlen(label), &end, 10);
    return end == at + strlen(label) ? UNLIMITED : number;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t raise_to_hard_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit((unsigned)resource, &limit))
        return UNLIMITED;
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    rlim_t now = setrlimit((unsigned)resource, &raised) ? limit.rlim_cur : limit.rlim_max;
    return now == RLIM_INFINITY ? UNLIMITED : now;
}

int budget_descriptors(uint64_t count, struct error *err)
{
    uint64_t limit = raise_to_hard_limit(RLIMIT_NOFILE);
    if (count + SPARE_DESCRIPTORS <= limit)
        return 0;
    return error_set(err, EMFILE,
                     "this run needs %" PRIu64 " open files and the limit is %" PRIu64
                     "; raise ulimit -n, or lower --threads",
                     count + SPARE_DESCRIPTORS, limit);
}

int budget_threads(uint64_t count, struct error *err)
{
    uint64_t user = getuid() == 0 ? UNLIMITED : raise_to_hard_limit(RLIMIT_NPROC);
    uint64_t group = cgroup_limit("pids", "pids.max", "pids.max");
    if (count + SPARE_THREADS <= smaller(user, group))
        return 0;
    return error_set(err, EAGAIN,
                     "this run needs %" PRIu64 " threads and the limit is %" PRIu64
                     "; raise %s, or lower --threads",
                     count + SPARE_THREADS, smaller(user, group),
                     user < group ? "ulimit -u" : "the cgroup's pids.max");
}

static bool may_lock_memory(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, data) == 0 && data[0].effective & 1U << CAP_IPC_LOCK;
}

bool budget_can_pin(uint64_t bytes)
{
    /* Half is left for the rings, which count against the same limit. */
    return bytes <= raise_to_hard_limit(RLIMIT_MEMLOCK) / 2 || may_lock_memory();
}

int budget_aio_events(uint64_t count, struct error *err)
{
    uint64_t limit = read_number("/proc/sys/fs/aio-max-nr", "");
    uint64_t used = read_number("/proc/sys/fs/aio-nr", "");
    if (limit == UNLIMITED || used == UNLIMITED || used + count <= limit)
        return 0;
    return error_set(err, EAGAIN,
                     "libaio needs %" PRIu64 " events and only %" PRIu64
                     " are free; raise fs.aio-max-nr, or lower --threads or --depth",
                     count, limit - smaller(used, limit));
}

static uint64_t available_bytes(void)
{
    uint64_t kib = read_number("/proc/meminfo", "MemAvailable:");
    return kib == UNLIMITED ? UNLIMITED : kib << 10;
}

uint64_t budget_memory_bytes(void)
{
    return smaller(available_bytes(), cgroup_memory_bytes());
}

int budget_memory(uint64_t bytes, struct error *err)
{
    uint64_t mapped_kib = read_number("/proc/self/status", "VmSize:");
    uint64_t space = raise_to_hard_limit(RLIMIT_AS);
    if (space != UNLIMITED && mapped_kib != UNLIMITED) {
        space -= smaller(space, mapped_kib << 10);
        mallopt(M_ARENA_MAX, 1); /* or each thread would reserve 64 MiB of it for malloc */
    }
    const struct {
        uint64_t bytes;
        const char *name;
    } limits[] = {
        {available_bytes(), "the available memory"},
        {cgroup_memory_bytes(), "the cgroup's memory limit"},
        {space, "what ulimit -v leaves"},
    };
    /* The sixteenth is for what grows with the buffers: page tables, rings and meters. */
    uint64_t need = bytes + bytes / 16 + SPARE_MEMORY_BYTES;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (need > limits[i].bytes)
            return error_set(err, ENOMEM,
                             "this run needs %s of memory and %s is %s; lower --threads, --depth "
                             "or --block-size",
                             units_binary((double)need).text, limits[i].name,
                             units_binary((double)limits[i].bytes).text);
    return 0;
}

uint64_t budget_file_bytes(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur == RLIM_INFINITY ? UNLIMITED
                                                                              : limit.rlim_cur;
}
