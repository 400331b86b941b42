#include "cluster/child.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cluster/agent.h"
#include "core/clock.h"
#include "core/subprocess.h"

#define KEPT_ERROR_BYTES 2048
#define EXIT_WAIT_MS 500

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Keeps our ends in `child`, and puts the child's standard input, output and error in `far`. */
static int open_pipes(struct child *child, int *far, struct error *err)
{
    int *near[CHILD_FDS] = {&child->input_fd, &child->output_fd, &child->errors_fd};
    for (int i = 0; i < CHILD_FDS; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return error_system(err, errno, "cannot make a pipe (see ulimit -n)");
        far[i] = ends[i != STDIN_FILENO];
        *near[i] = ends[i == STDIN_FILENO];
        fcntl(*near[i], F_SETFL, O_NONBLOCK);
    }
    child->active_ns = clock_now_ns();
    return 0;
}

static int spawn(struct child *child, char *const *argv, const int *far, struct error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < CHILD_FDS; i++)
        posix_spawn_file_actions_adddup2(&actions, far[i], i);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    int rc = posix_spawnp(&child->pid, argv[0], &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (rc == 0)
        return 0;
    child->pid = 0;
    return error_system(err, rc, "cannot run the launcher %s (see --rsh)", argv[0]);
}

int child_start_program(struct child *child, char *const *argv, struct error *err)
{
    int far[CHILD_FDS] = {-1, -1, -1};
    int rc = open_pipes(child, far, err);
    if (rc == 0)
        rc = spawn(child, argv, far, err);
    for (int i = 0; i < CHILD_FDS; i++)
        close_fd(&far[i]);
    return rc;
}

/* A fork without an exec: it works however this binary was started, and if it has been replaced. */
int child_start_agent(struct child *child, const struct probe *const *probes, struct error *err)
{
    int far[CHILD_FDS] = {-1, -1, -1};
    int rc = open_pipes(child, far, err);
    pid_t pid = rc == 0 ? fork() : -1;
    if (pid == 0) {
        setsid();
        prctl(PR_SET_NAME, "hwceil-agent");
        for (int i = 0; i < CHILD_FDS; i++)
            dup2(far[i], i);
        /* An agent stuck on a drive must not hold the caller's pipes or locks open. */
        closefrom(CHILD_FDS);
        _exit(agent_serve(probes));
    }
    if (pid > 0)
        child->pid = pid;
    else if (rc == 0)
        rc = error_system(err, errno, "cannot start the agent");
    for (int i = 0; i < CHILD_FDS; i++)
        close_fd(&far[i]);
    return rc;
}

static void flush(struct child *child)
{
    bool own = child->unsent.length > 0;
    if (child->input_fd < 0 || (!own && !child->borrowed_length))
        return;
    ssize_t done = own ? write(child->input_fd, child->unsent.data, child->unsent.length)
                       : write(child->input_fd, child->borrowed, child->borrowed_length);
    if (done < 0) {
        if (errno != EAGAIN && errno != EINTR)
            child_close_input(child);
    } else if (own) {
        text_drop(&child->unsent, (size_t)done);
    } else {
        child->borrowed += done;
        child->borrowed_length -= (size_t)done;
        child->active_ns = clock_now_ns();
    }
}

void child_send(struct child *child, const char *type, json_t *body)
{
    wire_encode(&child->unsent, type, body);
    flush(child);
}

void child_watch(const struct child *child, struct pollfd *fds)
{
    bool waiting = child->unsent.length || child->borrowed_length;
    fds[0] = (struct pollfd){.fd = waiting ? child->input_fd : -1, .events = POLLOUT};
    fds[1] = (struct pollfd){.fd = child->output_fd, .events = POLLIN};
    fds[2] = (struct pollfd){.fd = child->errors_fd, .events = POLLIN};
}

static bool is_closed(ssize_t got)
{
    return got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
}

static void read_errors(struct child *child)
{
    char chunk[65536];
    ssize_t got = child->errors_fd < 0 ? 0 : read(child->errors_fd, chunk, sizeof chunk);
    if (is_closed(got))
        close_fd(&child->errors_fd);
    if (got > 0)
        text_add_bytes(&child->errors, chunk, strnlen(chunk, (size_t)got));
    if (child->errors.length > KEPT_ERROR_BYTES)
        text_drop(&child->errors, child->errors.length - KEPT_ERROR_BYTES);
}

void child_serve(struct child *child, const struct pollfd *fds)
{
    if (fds[0].revents)
        flush(child);
    if (fds[1].revents && child->output_fd >= 0) {
        child->active_ns = clock_now_ns();
        if (is_closed(wire_read(&child->reader, child->output_fd)))
            close_fd(&child->output_fd);
    }
    if (fds[2].revents)
        read_errors(child);
}

/* Leaves it a zombie until child_free, so that its id cannot pass to a process we might signal. */
bool child_has_ended(struct child *child)
{
    siginfo_t info = {0};
    if (child->ended || !child->pid)
        return true;
    if (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || !info.si_pid)
        return false;
    if (info.si_code == CLD_EXITED)
        snprintf(child->how, sizeof child->how, "exit status %d", info.si_status);
    else
        snprintf(child->how, sizeof child->how, "signal %d, %s", info.si_status,
                 strsignal(info.si_status));
    child->succeeded = info.si_code == CLD_EXITED && info.si_status == 0;
    child->ended = true;
    return true;
}

char *child_explain_end(struct child *child)
{
    uint64_t deadline_ns = clock_now_ns() + EXIT_WAIT_MS * NS_PER_MS;
    while (!child_has_ended(child) && clock_now_ns() < deadline_ns)
        poll(NULL, 0, 5);
    read_errors(child);
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, text_string(&child->errors), "\r\n");
    /* ssh's last line is often only the verdict, with the reason on the line before. */
    struct text why = {0};
    for (size_t i = lines.count > 2 ? lines.count - 2 : 0; i < lines.count; i++)
        text_printf(&why, "%.300s%s ", text_trim(lines.items[i]), i + 1 < lines.count ? ";" : "");
    text_printf(&why, lines.count ? "(%s)" : "%s", child->ended ? child->how : "connection closed");
    return text_take(&why);
}

void child_close_input(struct child *child)
{
    close_fd(&child->input_fd);
    text_free(&child->unsent);
    child->borrowed_length = 0;
}

void child_signal(const struct child *child, int signal)
{
    if (child->pid > 0 && kill(-child->pid, signal) < 0)
        kill(child->pid, signal);
}

void child_free(struct child *child)
{
    /* Only while it runs: what a finished ssh leaves behind is the user's ControlPersist master. */
    if (!child_has_ended(child))
        child_signal(child, SIGKILL);
    if (child->pid > 0)
        waitpid(child->pid, NULL, WNOHANG);
    child_close_input(child);
    close_fd(&child->output_fd);
    close_fd(&child->errors_fd);
    text_free(&child->reader.buffer);
    text_free(&child->errors);
    *child = CHILD_INIT;
}
