/* Reading memory in order. No mix of reads and writes is faster, and every byte can be counted. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/units.h"
#include "cpu/work.h"
#include "host/cgroup.h"
#include "host/sysfs.h"

#define LAST_CACHE_DIR "/sys/devices/system/cpu/cpu0/cache/index3"
/* STREAM's rule for keeping a cache out of the figure. */
#define TIMES_THE_CACHE 4
/* That many times the 2 MiB that a core may have to itself. */
#define LEAST_BYTES (8 << 20)
/* For a machine that does not list its last cache: the size on Ampere Altra and on Graviton. */
#define USUAL_CACHE_KIBIBYTES (32 << 10)
/* The rest is left to whatever else the server is running. */
#define MOST_OF_THE_ROOM 0.25

/* How many of our threads share one last cache. */
static unsigned sharers(unsigned threads)
{
    const char *mask = sysfs_line(NULL, LAST_CACHE_DIR, "shared_cpu_map");
    unsigned cpus = 0;
    for (; mask && *mask; mask++)
        cpus += (unsigned)__builtin_popcountl(strtoul((char[]){*mask, '\0'}, NULL, 16));
    return cpus && cpus < threads ? cpus : threads;
}

static double room_bytes(void)
{
    const char *available = sysfs_keyed(NULL, "/proc", "meminfo", "MemAvailable");
    double limit = (double)cgroup_memory_bytes();
    return available ? fmin(limit, 1024 * strtod(available, NULL)) : limit;
}

int work_memory_bytes(unsigned threads, size_t *bytes, struct error *err)
{
    double cache = 1024 * (double)sysfs_int(NULL, LAST_CACHE_DIR, "size", USUAL_CACHE_KIBIBYTES);
    double each = fmax(LEAST_BYTES, TIMES_THE_CACHE * cache / sharers(threads));
    *bytes = (size_t)ceil(each / WORK_STEP_BYTES) * WORK_STEP_BYTES;
    double all = (double)*bytes * threads, room = room_bytes();
    if (all > MOST_OF_THE_ROOM * room)
        return error_set(err, ENOMEM, "it needs %s, and takes at most %.0f%% of the %s available",
                         units_binary(all).text, 100 * MOST_OF_THE_ROOM, units_binary(room).text);
    return 0;
}

static int begin(struct bench *bench)
{
    bench->state = xcalloc(1, sizeof(size_t));
    return 0;
}

/* The first pass fills the buffer. The C library's search is the widest read that the CPU has. */
static ssize_t sweep(struct bench *bench)
{
    size_t *swept = bench->state;
    char *piece = (char *)bench->buffer.data + *swept % bench->buffer.bytes;
    *swept += WORK_STEP_BYTES;
    if (*swept <= bench->buffer.bytes) {
        memset(piece, 1, WORK_STEP_BYTES);
        return 0;
    }
    if (memchr(piece, 0, WORK_STEP_BYTES))
        return error_set(&bench->error, EIO, "the memory lost what was written to it");
    return WORK_STEP_BYTES;
}

const struct work work_memory = {begin, sweep, free};
