#include "cluster/agent.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cluster/wire.h"
#include "core/clock.h"
#include "core/file.h"

#define BEAT_NS (500 * NS_PER_MS)
#define STOP_GRACE_MS 5000    /* for a step to notice that it must stop */
#define CLEANUP_SECONDS 120   /* for the probes to undo what they made */
#define SILENCE_SECONDS 900.0 /* a controller cut off by the network never closes our input */

/*
 * The main thread holds the conversation, and each step runs in a thread of its own, so the agent
 * still answers, and still leaves, when a step is stuck in the kernel.
 */
struct server {
    struct agent agent; /* first: the callbacks cast back from it */
    const struct probe *const *probes;
    void **states;
    int output_fd, done_fd;
    pthread_mutex_t output_lock;

    json_t *step; /* the running step's message body, or NULL */
    size_t probe_index;
    struct scratch scratch; /* what a `repeating` step or a lap allocates, until the next one */
    uint64_t lap;           /* of a soak, or 0 */
    pthread_t thread;
    json_t *reply;
    struct error err;
    int rc;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool released;
    atomic_bool stopping;
    _Atomic double rate;
};

static void send_message(struct agent *agent, const char *type, json_t *body)
{
    struct server *server = (struct server *)agent;
    AUTO_TEXT struct text line = {0};
    wire_encode(&line, type, body);
    pthread_mutex_lock(&server->output_lock);
    if (file_write_all(server->output_fd, line.data, line.length) < 0)
        server->stopping = true;
    pthread_mutex_unlock(&server->output_lock);
}

static void send_error(struct server *server, int errnum, const char *why)
{
    send_message(&server->agent, "error",
                 json_pack("{si so}", "errno", errnum, "text", doc_string(why)));
}

static bool is_stopping(struct agent *agent)
{
    return ((struct server *)agent)->stopping;
}

static void set_rate(struct agent *agent, double bytes_per_second)
{
    ((struct server *)agent)->rate = bytes_per_second;
}

static bool wait_for_others(struct agent *agent)
{
    struct server *server = (struct server *)agent;
    send_message(agent, "sync", NULL);
    pthread_mutex_lock(&server->lock);
    while (!server->released && !server->stopping)
        pthread_cond_wait(&server->changed, &server->lock);
    server->released = false;
    pthread_mutex_unlock(&server->lock);
    return !server->stopping;
}

static void wake_step(struct server *server, bool stop)
{
    pthread_mutex_lock(&server->lock);
    if (stop)
        server->stopping = true;
    else
        server->released = true;
    pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);
}

static struct scratch *scratch_for_step(struct server *server)
{
    return server->agent.repeating || server->lap ? &server->scratch : NULL;
}

static void *step_thread(void *argument)
{
    struct server *server = argument;
    size_t index = server->probe_index;
    arena_divert(scratch_for_step(server));
    server->rc = agent_carry_out(&server->agent, &server->states[index],
                                 doc_get(server->step, "request"), server->reply, &server->err);
    eventfd_write(server->done_fd, 1);
    return NULL;
}

static void start_step(struct server *server, json_t *body)
{
    size_t index = 0;
    const char *name = doc_str(body, "probe", "");
    while (server->probes[index] && !text_equal(server->probes[index]->name, name))
        index++;
    if (!server->probes[index] || !server->probes[index]->step || server->step) {
        send_error(server, EPROTO, "the agent cannot take this step");
        return;
    }
    /* Work that goes on between steps may keep the name, so the first copy stays. */
    if (!server->agent.host)
        server->agent.host = xstrdup(doc_str(body, "host", ""));
    uint64_t lap = doc_uint(doc_get(body, "options"), "lap", 0);
    if (!lap || lap != server->lap)
        scratch_free(&server->scratch);
    server->lap = lap;
    arena_divert(scratch_for_step(server));
    struct options *options = ARENA_NEW(struct options);
    options_from_json(doc_get(body, "options"), options, &server->err);
    arena_divert(NULL);
    server->agent.options = options;
    server->agent.probe = server->probes[index];
    server->step = json_incref(body);
    server->probe_index = index;
    server->reply = json_object();
    server->released = false;
    server->stopping = false;
    server->rate = 0;
    server->err.text[0] = '\0';
    int rc = pthread_create(&server->thread, NULL, step_thread, server);
    if (rc != 0) {
        error_format(&server->err, rc, "cannot start a thread (see ulimit -u and -v)");
        send_error(server, rc, server->err.text);
        json_decref(server->reply);
        json_decref(server->step);
        server->step = NULL;
    }
}

static void end_step(struct server *server)
{
    eventfd_t count = 0;
    eventfd_read(server->done_fd, &count);
    pthread_join(server->thread, NULL);
    if (server->rc < 0) {
        json_decref(server->reply);
        const char *why = *server->err.text ? server->err.text : strerror(-server->rc);
        send_error(server, -server->rc, why);
    } else {
        send_message(&server->agent, "reply", server->reply);
    }
    json_decref(server->step);
    server->step = server->reply = NULL;
}

/* False once the controller has gone, or has sent nonsense. */
static bool take_input(struct server *server, struct wire_reader *reader)
{
    ssize_t got = wire_read(reader, STDIN_FILENO);
    if (got <= 0)
        return got < 0 && (errno == EINTR || errno == EAGAIN);
    struct error err;
    for (;;) {
        json_auto_t *message = NULL;
        int rc = wire_next_message(reader, &message, &err);
        if (rc <= 0)
            return rc == 0;
        const char *type = doc_str(message, "type", "");
        if (text_equal(type, "step"))
            start_step(server, doc_get(message, "body"));
        else if (server->step && (text_equal(type, "go") || text_equal(type, "stop")))
            wake_step(server, text_equal(type, "stop"));
    }
}

static void converse(struct server *server, int signal_fd)
{
    struct wire_reader reader = {0};
    uint64_t heard_ns = clock_now_ns(), beat_ns = heard_ns;
    for (;;) {
        struct pollfd fds[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                               {.fd = server->done_fd, .events = POLLIN},
                               {.fd = signal_fd, .events = POLLIN}};
        uint64_t give_up_ns = heard_ns + clock_ns(SILENCE_SECONDS);
        poll(fds, COUNT_OF(fds), clock_ms_until(server->step ? beat_ns + BEAT_NS : give_up_ns));
        uint64_t now = clock_now_ns();
        if (fds[1].revents)
            end_step(server);
        if (fds[0].revents)
            heard_ns = now;
        if (fds[2].revents || (fds[0].revents ? !take_input(server, &reader) : now >= give_up_ns))
            break;
        if (server->step && now >= beat_ns + BEAT_NS) {
            send_message(&server->agent, "beat", json_real(server->rate));
            beat_ns = now;
        }
    }
    text_free(&reader.buffer);
}

static void clean_up(struct server *server)
{
    alarm(CLEANUP_SECONDS);
    if (server->step) {
        wake_step(server, true);
        if (poll(&(struct pollfd){.fd = server->done_fd, .events = POLLIN}, 1, STOP_GRACE_MS) > 0)
            end_step(server);
    }
    for (size_t i = 0; server->probes[i]; i++) {
        bool stuck = server->step && i == server->probe_index;
        if (!stuck && server->states[i] && server->probes[i]->finish)
            server->probes[i]->finish(server->states[i]);
    }
    send_message(&server->agent, "bye", NULL);
}

static int catch_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGHUP);
    pthread_sigmask(SIG_SETMASK, &set, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGALRM, SIG_DFL);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

int agent_serve(const struct probe *const *probes)
{
    /* Static, because a stuck step's thread outlives this function. */
    static struct server server = {
        .agent = {.stopping = is_stopping,
                  .sync = wait_for_others,
                  .progress = set_rate,
                  .send = send_message},
        .output_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    size_t count = 0;
    while (probes[count])
        count++;
    server.probes = probes;
    server.states = xcalloc(count, sizeof *server.states);
    server.done_fd = eventfd(0, EFD_CLOEXEC);
    /* Whatever a library prints goes to standard error, not into the conversation. */
    server.output_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    int signal_fd = catch_signals();
    AUTO_FREE char *greeting = xasprintf(WIRE_GREETING "%s\n", hwceil_version());
    if (server.done_fd < 0 || server.output_fd < 0 || signal_fd < 0 ||
        dup2(STDERR_FILENO, STDOUT_FILENO) < 0 ||
        file_write_all(server.output_fd, greeting, strlen(greeting)) < 0)
        return STATUS_INCOMPLETE;

    converse(&server, signal_fd);
    clean_up(&server);
    return STATUS_OK;
}
