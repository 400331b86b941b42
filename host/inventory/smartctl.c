/* Runs smartctl for SATA and SAS disks. It only reads, and leaves a sleeping disk asleep. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "host/inventory/reader.h"

/* A full chassis in one go, and even 512 silent disks within the inventory's deadline. */
#define AT_ONCE 64
#define ASLEEP_STATUS 3 /* asked for below; smartctl gives it for nothing else */

struct smartctl {
    pid_t pid;
    int output_fd, start_errno, status;
};

static struct smartctl start(const struct smart_query *query)
{
    /* Left to find the type by itself, smartctl sends commands that can spin a disk up. */
    bool sata = text_equal(query->disk->transport, "sata");
    const char *argv[] = {"smartctl",
                          "--json",
                          "--nocheck=standby,3",
                          sata ? "--device=sat" : "--device=scsi",
                          "--health",
                          "--attributes",
                          sata ? "--log=devstat" : "--log=error",
                          query->node,
                          NULL};
    struct smartctl run = {.output_fd = memfd_create("smartctl", MFD_CLOEXEC)};
    if (run.output_fd < 0) {
        run.start_errno = errno;
        return run;
    }
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, run.output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    run.start_errno = posix_spawnp(&run.pid, argv[0], &files, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&files);
    return run;
}

/* One that is stuck in the kernel cannot be waited for, even after it has been killed. */
static bool await(struct smartctl *run, uint64_t deadline_ns)
{
    while (waitpid(run->pid, &run->status, WNOHANG) == 0) {
        if (clock_now_ns() >= deadline_ns) {
            kill(run->pid, SIGKILL);
            return false;
        }
        clock_sleep_until(clock_now_ns() + 10 * NS_PER_MS);
    }
    return true;
}

/* NULL if the disk's record was filled in. Most exit statuses are news of the disk, not failures.
 */
static const char *take_answer(const struct smartctl *run, struct inventory_disk *disk)
{
    if (WIFEXITED(run->status) && WEXITSTATUS(run->status) == ASLEEP_STATUS)
        return "it is asleep";
    lseek(run->output_fd, 0, SEEK_SET);
    json_auto_t *report = json_loadfd(run->output_fd, 0, NULL);
    if (!report)
        return "smartctl gave no JSON, which takes version 7.0 or later";
    if (smart_fill(report, disk))
        return NULL;
    const char *message = NULL;
    json_t *messages = json_object_get(json_object_get(report, "smartctl"), "messages");
    if (json_unpack(messages, "[{ss}]", "string", &message) < 0)
        return "it gave smartctl no SMART data";
    char *why = xasprintf("smartctl: %.200s", message);
    text_make_printable(why);
    return sysfs_keep(why);
}

static uint64_t rise_of(const struct smart_query *query, const char *counter, uint64_t before)
{
    int64_t now = sysfs_count(NULL, query->dir, counter);
    return now > (int64_t)before ? (uint64_t)now - before : 0;
}

static void finish(const struct reader *reader, const struct smart_query *query,
                   struct smartctl *run, uint64_t deadline_ns)
{
    if (run->start_errno) {
        note_unavailable(reader, SMART_HEALTH,
                         run->start_errno == ENOENT
                             ? "smartctl is not installed"
                             : arena_printf("cannot run smartctl: %s", strerror(run->start_errno)));
        return;
    }
    struct inventory_disk *disk = query->disk;
    const char *why =
        await(run, deadline_ns) ? take_answer(run, disk) : "smartctl got no answer in time";
    if (why)
        note_unavailable(reader, arena_printf("the health of %s", query->node), why);
    disk->own.command_errors = rise_of(query, "ioerr_cnt", disk->counters.command_errors);
    disk->own.command_timeouts = rise_of(query, "iotmo_cnt", disk->counters.command_timeouts);
}

void read_smart(const struct reader *reader, double seconds)
{
    for (size_t first = 0; first < reader->smart_queries.count; first += AT_ONCE) {
        struct smart_query **queries = reader->smart_queries.items + first;
        size_t count = MIN(AT_ONCE, reader->smart_queries.count - first);
        struct smartctl runs[AT_ONCE];
        for (size_t i = 0; i < count; i++)
            runs[i] = start(queries[i]);
        uint64_t deadline_ns = clock_now_ns() + clock_ns(seconds);
        for (size_t i = 0; i < count; i++) {
            finish(reader, queries[i], &runs[i], deadline_ns);
            alloc_close_indirect(&runs[i].output_fd);
        }
    }
}
