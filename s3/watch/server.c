#include "s3/watch/server.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/file.h"
#include "host/sysfs.h"

#define MOST_COMMAND_BYTES (1 << 20)

double watch_process_seconds(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return 0;
    return (double)used.tv_sec + clock_seconds((uint64_t)used.tv_nsec);
}

/* Each namespace has its own inode for this file, which, unlike ns/net, any user may look at. */
uint64_t watch_network_of(pid_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/net/dev", pid);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* A store's own name; or, for a binary that was renamed, `NAME server ... http://HOST/PATH`. */
static bool is_server(const char *pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%s/cmdline", pid);
    AUTO_TEXT struct text words = {0};
    struct error ignored;
    if (file_read(path, MOST_COMMAND_BYTES, &words, &ignored) < 0 || !words.length)
        return false;
    const char *name = sysfs_basename(words.data), *end = words.data + words.length;
    if (text_starts(name, "minio") || text_starts(name, "rustfs"))
        return true;
    const char *second = words.data + strlen(words.data) + 1;
    return second < end && text_equal(second, "server") &&
           memmem(second, (size_t)(end - second), "...", 3) &&
           memmem(second, (size_t)(end - second), "://", 3);
}

/* Where containers or namespaces hold several, it is the one on our network, or the busiest. */
pid_t watch_find_server(void)
{
    AUTO_STRLIST struct strlist names = {0};
    sysfs_list(NULL, "/proc", "", "", &names);
    uint64_t our_network = watch_network_of(getpid());
    struct candidate {
        pid_t pid;
        bool near;
        double seconds;
    } best = {0};
    for (size_t i = 0; i < names.count; i++) {
        pid_t pid = (pid_t)strtol(names.items[i], NULL, 10);
        if (pid <= 0 || !is_server(names.items[i]))
            continue;
        struct candidate found = {pid, watch_network_of(pid) == our_network,
                                  watch_process_seconds(pid)};
        if (found.near != best.near ? found.near : found.seconds >= best.seconds)
            best = found;
    }
    return best.pid;
}
