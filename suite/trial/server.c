#include "suite/trial/server.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "core/clock.h"
#include "core/encoding.h"
#include "core/file.h"
#include "core/subprocess.h"

#define LOG_BYTES 8192
#define LOG_LINES 15 /* one of MinIO's errors, with its stack, takes about ten */
#define SIGNALLED 128
#define CANNOT_RUN 127

struct server {
    pid_t keeper;
    int leash_fd, log_fd; /* closing the first ends the server */
    atomic_bool gone;     /* no process has the log open any more */
    const char *ended;

    pthread_mutex_t lock;
    char log[2 * LOG_BYTES];
    size_t log_length;
    bool log_cut;
};

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

int server_find(const char *name, const char **path, struct error *err)
{
    AUTO_STRLIST struct strlist folders = {0};
    if (!strchr(name, '/')) {
        /* MinIO's packages install it in the last, which sudo often takes out of PATH. */
        strlist_split(&folders, getenv("PATH") ? getenv("PATH") : "", ":");
        strlist_add(&folders, "/usr/local/bin");
    }
    *path = folders.count ? NULL : name;
    for (size_t i = 0; i < folders.count && !(*path && is_program(*path)); i++)
        *path = arena_printf("%s/%s", folders.items[i], name);
    if (!is_program(*path))
        return error_set(err, ENOENT,
                         "--server: '%s' is no program %s; hwceil downloads nothing, so install "
                         "it, or name it with --server, which --deploy sends to the hosts",
                         name, folders.count ? "in PATH" : "that can be run");
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (**path != '/' && here)
        *path = arena_printf("%s/%s", here, *path);
    return 0;
}

/* From here to server_start, all runs in a fork of a process with threads: nothing allocates. */

static _Noreturn void give_up(const char *doing)
{
    const char *words[] = {doing, ": ", strerror(errno), "\n"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        file_write_all(STDERR_FILENO, words[i], strlen(words[i]));
    _exit(CANNOT_RUN);
}

/* When the writing end of `tether` closes, the kernel sends SIGKILL to this process group. */
static _Noreturn void be_server(const struct server_command *command, const int tether[2])
{
    if (setpgid(0, 0) || fcntl(tether[0], F_SETOWN, -getpid()) ||
        fcntl(tether[0], F_SETSIG, SIGKILL) || fcntl(tether[0], F_SETFL, O_ASYNC))
        give_up("cannot tie the server to its agent");
    close(tether[1]);
    for (size_t i = 0; i < command->lock_count; i++)
        fcntl(command->locks[i], F_SETFD, 0);
    close(STDIN_FILENO);
    if (open("/dev/null", O_RDONLY) != STDIN_FILENO || chdir(command->folder))
        give_up(command->folder);
    sigset_t none;
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(command->arguments.items[0], command->arguments.items, command->environment.items);
    give_up(command->arguments.items[0]);
}

/* Processes that left the group become our children as their parents die. */
static void kill_descendants(void)
{
    do {
        char list[4096] = "";
        AUTO_CLOSE int fd = open("/proc/thread-self/children", O_RDONLY);
        if (read(fd, list, sizeof list - 1) < 0)
            continue;
        /* Each number ends with a space, unless the buffer has cut it short. */
        for (char *at = list, *end; (end = strchr(at, ' ')); at = end + 1)
            kill((pid_t)strtol(at, NULL, 10), SIGKILL);
    } while (wait(NULL) > 0);
}

static void close_all_but_locks(const struct server_command *command)
{
    int last = STDERR_FILENO;
    for (size_t i = 0; i < command->lock_count; i++)
        last = MAX(last, command->locks[i]);
    closefrom(last + 1);
    for (int fd = STDERR_FILENO + 1; fd < last; fd++) {
        bool kept = false;
        for (size_t i = 0; i < command->lock_count; i++)
            kept |= fd == command->locks[i];
        if (!kept)
            close(fd);
    }
}

/* Exits as a shell would for the server. */
static _Noreturn void be_keeper(const struct server_command *command, int leash, int log)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    /* Like a janitor, it outlives a kill of our process group, or by our name. */
    setsid();
    prctl(PR_SET_NAME, "server-keeper");
    if (dup2(leash, STDIN_FILENO) < 0 || dup2(log, STDOUT_FILENO) < 0 ||
        dup2(log, STDERR_FILENO) < 0)
        _exit(CANNOT_RUN);
    close_all_but_locks(command);

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    int tether[2], children = signalfd(-1, &signals, SFD_CLOEXEC);
    if (children < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) || pipe(tether))
        give_up("cannot watch over the server");
    pid_t server = fork();
    if (server == 0)
        be_server(command, tether);
    if (server < 0)
        give_up("cannot start the server");

    int status = 0;
    struct signalfd_siginfo news;
    struct pollfd fds[] = {{STDIN_FILENO, POLLIN, 0}, {children, POLLIN, 0}};
    while (!fds[0].revents && waitpid(server, &status, WNOHANG) == 0)
        if (poll(fds, COUNT_OF(fds), -1) > 0 && fds[1].revents &&
            read(children, &news, sizeof news) < 0)
            break;
    close(tether[1]);
    kill_descendants();
    _exit(WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status));
}

/* A server that prints without end costs no more memory than one that does not. */
static void *keep_log(void *argument)
{
    struct server *server = argument;
    char chunk[LOG_BYTES];
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(server->log_fd, chunk, sizeof chunk))) > 0;) {
        pthread_mutex_lock(&server->lock);
        if (server->log_length > LOG_BYTES) {
            memmove(server->log, server->log + server->log_length - LOG_BYTES, LOG_BYTES);
            server->log_length = LOG_BYTES;
            server->log_cut = true;
        }
        memcpy(server->log + server->log_length, chunk, (size_t)got);
        server->log_length += (size_t)got;
        pthread_mutex_unlock(&server->lock);
    }
    close(server->log_fd);
    server->gone = true;
    return NULL;
}

int server_start(const struct server_command *command, struct server **started, struct error *err)
{
    int leash[2] = {-1, -1}, log[2] = {-1, -1};
    int rc = pipe2(leash, O_CLOEXEC) || pipe2(log, O_CLOEXEC) ? errno : 0;
    struct server *server = ARENA_NEW(struct server);
    *server =
        (struct server){.leash_fd = leash[1], .log_fd = log[0], .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_t reader;
    if (!rc)
        rc = pthread_create(&reader, NULL, keep_log, server);
    if (rc) {
        close(log[0]);
    } else {
        pthread_detach(reader);
        server->keeper = fork();
        if (server->keeper == 0)
            be_keeper(command, leash[0], log[1]);
        rc = server->keeper < 0 ? errno : 0;
    }
    close(leash[0]);
    close(log[1]);
    if (rc) {
        close(leash[1]);
        return error_system(err, rc, "cannot start the server");
    }
    *started = server;
    return 0;
}

const char *server_ended(struct server *server)
{
    int status = 0;
    if (server->ended || !server->gone || waitpid(server->keeper, &status, 0) < 0)
        return server->ended;
    int code = WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
    if (code > SIGNALLED)
        server->ended = arena_printf("was ended by signal %d", code - SIGNALLED);
    else
        server->ended = arena_printf("exited with status %d", code);
    return server->ended;
}

bool server_stop(struct server *server, double seconds)
{
    if (server->leash_fd >= 0)
        close(server->leash_fd);
    server->leash_fd = -1;
    uint64_t deadline_ns = clock_now_ns() + clock_ns(seconds);
    while (!server_ended(server) && clock_now_ns() < deadline_ns)
        clock_sleep_until(clock_now_ns() + 10 * NS_PER_MS);
    return server->ended != NULL;
}

struct texts server_log(struct server *server, struct texts secrets)
{
    AUTO_TEXT struct text log = {0};
    pthread_mutex_lock(&server->lock);
    for (size_t i = 0; i < server->log_length; i++)
        text_add_bytes(&log, server->log[i] ? &server->log[i] : "?", 1);
    bool cut = server->log_cut;
    pthread_mutex_unlock(&server->lock);
    struct texts shown = {0};
    if (!log.length)
        return shown;
    encoding_drop_styling(&log);

    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, log.data, "\r\n");
    /* A line that has lost its beginning may have the end of a secret. */
    for (size_t i = lines.count > LOG_LINES ? lines.count - LOG_LINES : cut; i < lines.count; i++) {
        text_make_printable(lines.items[i]);
        const char *line = text_trim(lines.items[i]);
        EACH(secret, secrets)
            if (strstr(line, secret))
                line = "(a line with the trial's keys)";
        if (*line)
            PUSH(shown, arena_printf("%.400s", line));
    }
    return shown;
}
