#include "core/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/units.h"

/* Under PIPE_BUF, so it arrives whole or not at all. */
struct outcome {
    int rc;
    struct error err;
};

static int await_outcome(pid_t pid, int fd, double seconds, struct error *err)
{
    uint64_t deadline_ns = clock_now_ns() + clock_ns(seconds);
    struct pollfd answer = {.fd = fd, .events = POLLIN};
    while (poll(&answer, 1, clock_ms_until(deadline_ns)) <= 0) {
        if (clock_now_ns() >= deadline_ns) {
            kill(pid, SIGKILL);
            return error_set(err, ETIMEDOUT, "no answer in %s, so its filesystem is frozen or hung",
                             units_duration(seconds).text);
        }
    }
    struct outcome outcome;
    ssize_t got = read(fd, &outcome, sizeof outcome);
    waitpid(pid, NULL, 0);
    if (got != (ssize_t)sizeof outcome)
        return error_set(err, ETIMEDOUT, "no answer, because the process that did it was killed");
    if (outcome.rc < 0)
        *err = outcome.err;
    return outcome.rc;
}

int subprocess_run(int (*work)(const void *context, struct error *err), const void *context,
                   double seconds, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return work(context, err);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        /* Stuck, it must not hold the caller's output pipes or locks: only the answer's pipe stays.
         */
        dup2(ends[1], 0);
        closefrom(1);
        struct outcome outcome = {0};
        outcome.rc = work(context, &outcome.err);
        _exit(write(0, &outcome, sizeof outcome) < 0);
    }
    close(ends[1]);
    /* Out of processes, it is better done without a deadline than not done. */
    int rc = pid > 0 ? await_outcome(pid, ends[0], seconds, err) : work(context, err);
    close(ends[0]);
    return rc;
}
