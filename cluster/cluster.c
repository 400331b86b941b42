#include "cluster/internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "cluster/launch.h"
#include "core/clock.h"
#include "core/limits.h"
#include "core/units.h"

#define PING_NS (30 * NS_PER_SECOND)
#define CLEANUP_WAIT_NS (8 * NS_PER_SECOND)
#define EXIT_WAIT_NS (3 * NS_PER_SECOND)
#define MOST_NAMED 4

const struct opt_row cluster_options[] = {
    {"hosts", OPT_TEXT, "run on these hosts: names with commas, node{1...8}, or @FILE",
     .value = "LIST", .flags = OPT_JOINS},
    {"rsh", OPT_TEXT, "the launcher; the host's name replaces {host}, or follows it",
     .value = "CMD", .fallback = "ssh", .flags = OPT_LOCAL},
    {"remote-path", OPT_TEXT,
     "hwceil on the hosts (default this binary's path if they have it, else hwceil)",
     .value = "PATH", .flags = OPT_LOCAL},
    {"sudo", OPT_FLAG, .help = "run the agents under sudo -n"},
    {"deploy", OPT_FLAG,
     .help = "send this binary and its libraries along, and remove them afterwards"},
    {"deploy-dir", OPT_TEXT, "where to deploy, if the hosts' temporary folder is mounted noexec",
     .value = "DIR", .flags = OPT_LOCAL},
    {"fan-out", OPT_COUNT, "how many hosts to log in to at a time", .fallback = "16", .min = 1,
     .max = LIMIT_HOSTS, .flags = OPT_LOCAL},
    {"host-timeout", OPT_DURATION, "give a host up when it has been silent this long",
     .fallback = "20s", .min = 2, .max = 86400, .flags = OPT_LOCAL},
    {0},
};

void cluster_poll(struct cluster *cluster, int most_ms)
{
    bool ping = clock_now_ns() >= cluster->pinged_ns + PING_NS;
    if (ping)
        cluster->pinged_ns = clock_now_ns();
    for (size_t i = 0; i < cluster->count; i++) {
        struct member *member = &cluster->members[i];
        if (ping && member->state >= MEMBER_IDLE && member->child.input_fd >= 0)
            child_send(&member->child, "ping", NULL);
        child_watch(&member->child, &cluster->fds[i * CHILD_FDS]);
    }
    if (poll(cluster->fds, cluster->count * CHILD_FDS, most_ms) <= 0)
        return;
    for (size_t i = 0; i < cluster->count; i++) {
        struct child *child = &cluster->members[i].child;
        child_serve(child, &cluster->fds[i * CHILD_FDS]);
        if (cluster->members[i].state == MEMBER_LOST) {
            text_free(&child->reader.buffer);
            child->reader = (struct wire_reader){0};
        }
    }
}

void cluster_lose(struct member *member, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    member->why_lost = xvasprintf(format, args);
    va_end(args);
    text_make_printable(member->why_lost);
    member->state = MEMBER_LOST;
    child_close_input(&member->child);
}

static void start_member(struct cluster *cluster, const struct launch *launch, size_t host)
{
    struct member *member = &cluster->members[host];
    struct error err;
    int rc = 0;
    if (cluster->setup.targets->remote) {
        AUTO_STRLIST struct strlist argv = {0};
        launch_arguments(launch, cluster->setup.targets->hosts[host].name, &argv);
        rc = child_start_program(&member->child, argv.items, &err);
        text_add(&member->child.unsent, text_string(&launch->script));
    } else {
        rc = child_start_agent(&member->child, cluster->setup.probes, &err);
    }
    member->state = MEMBER_STARTING;
    if (rc < 0)
        cluster_lose(member, "%s", err.text);
}

static void take_first_line(struct member *member, const struct launch *launch, const char *line)
{
    if (launch->payload.length && !member->child.borrowed &&
        text_equal(line, LAUNCH_SEND_PAYLOAD)) {
        member->child.borrowed = launch->payload.data;
        member->child.borrowed_length = launch->payload.length;
    } else if (text_ends(line, "\r")) {
        cluster_lose(member, "the launcher gave it a terminal, which garbles the conversation; "
                             "drop -t, or RequestTTY force, with --rsh 'ssh -T'");
    } else if (!text_starts(line, WIRE_GREETING)) {
        cluster_lose(member,
                     "printed '%.80s' before the agent started; keep login banners and shell "
                     "start-up files quiet when there is no terminal",
                     line);
    } else if (!text_equal(line + strlen(WIRE_GREETING), hwceil_version())) {
        cluster_lose(member,
                     "has hwceil version %.40s, but this is version %s; install the same one, or "
                     "use --deploy",
                     line + strlen(WIRE_GREETING), hwceil_version());
    } else {
        member->state = MEMBER_IDLE;
    }
}

static void await_greeting(struct cluster *cluster, const struct launch *launch,
                           struct member *member)
{
    struct child *child = &member->child;
    const char *line = NULL;
    struct error err;
    while (member->state == MEMBER_STARTING && wire_next_line(&child->reader, &line, &err) > 0)
        if (line[strspn(line, "\r")])
            take_first_line(member, launch, line);
    if (member->state != MEMBER_STARTING)
        return;
    bool silent = clock_now_ns() > child->active_ns + cluster->silence_ns;
    size_t pending = child->reader.buffer.length - child->reader.start;
    if (pending > 1024 || (pending && silent)) {
        take_first_line(member, launch, child->reader.buffer.data + child->reader.start);
    } else if (child->output_fd < 0) {
        AUTO_FREE char *why = child_explain_end(child);
        /* That is how a shell ends when it gets no script. */
        bool unfed = child->succeeded;
        cluster_lose(member, "cannot start the agent: %s%s", why,
                     unfed ? "; the launcher must pass standard input on: ssh without -n, "
                             "docker or kubectl exec with -i"
                           : "");
    } else if (silent) {
        cluster_lose(member, "no answer within %s; is it up? (see --host-timeout)",
                     units_duration(clock_seconds(cluster->silence_ns)).text);
    }
}

static void start_all(struct cluster *cluster, const struct launch *launch)
{
    size_t fan_out = cluster->setup.options->fan_out;
    uint64_t started_ns = clock_now_ns();
    for (size_t next = 0; !*cluster->setup.signals;) {
        size_t starting = 0;
        for (size_t i = 0; i < next; i++) {
            if (cluster->members[i].state == MEMBER_STARTING)
                await_greeting(cluster, launch, &cluster->members[i]);
            starting += cluster->members[i].state == MEMBER_STARTING;
        }
        for (; next < cluster->count && starting < fan_out; starting++)
            start_member(cluster, launch, next++);
        if (!starting)
            break;
        if (cluster->setup.targets->remote)
            cluster->setup.progress(&(struct cluster_progress){
                .label = "starting the agents",
                .hosts = cluster->count,
                .elapsed_seconds = clock_seconds(clock_now_ns() - started_ns)});
        cluster_poll(cluster, 100);
    }
    cluster->setup.progress(NULL);
}

/* One line for all of them: each cause once, after the hosts that share it. */
static int name_failures(const struct cluster *cluster, struct error *err)
{
    json_auto_t *hosts_by_cause = json_object();
    for (size_t i = 0; i < cluster->count; i++)
        if (cluster->members[i].why_lost)
            json_array_append_new(doc_array(hosts_by_cause, cluster->members[i].why_lost),
                                  json_string(cluster->setup.targets->hosts[i].name));
    AUTO_TEXT struct text line = {0};
    const char *cause = NULL;
    json_t *hosts = NULL;
    size_t causes = 0;
    json_object_foreach(hosts_by_cause, cause, hosts) {
        text_add(&line, causes ? " | " : "");
        DOC_EACH(host, hosts)
            if (host_index < 2 * MOST_NAMED)
                text_printf(&line, "%s%s", host_index ? ", " : "", json_string_value(host));
        if (json_array_size(hosts) > 2 * MOST_NAMED)
            text_printf(&line, " and %zu more", json_array_size(hosts) - 2 * MOST_NAMED);
        if (++causes <= MOST_NAMED)
            text_printf(&line, ": %s", cause);
    }
    return causes ? error_set(err, EHOSTUNREACH, "%s", line.data) : 0;
}

static int report_failures(const struct cluster *cluster, struct error *err)
{
    const struct cluster_setup *setup = &cluster->setup;
    if (!setup->unreachable)
        return name_failures(cluster, err);
    for (size_t i = 0; i < cluster->count; i++)
        if (cluster->members[i].why_lost)
            finding_add(setup->unreachable, FINDING_UNREACHABLE, setup->targets->hosts[i].name,
                        NULL, "%s", cluster->members[i].why_lost)
                ->remedy = "Check that the host is up, and that the launcher logs in to it.";
    return 0;
}

static int reserve_descriptors(size_t hosts, struct error *err)
{
    struct rlimit limit;
    rlim_t needed = hosts * CHILD_FDS + 16;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= needed)
        return 0;
    limit.rlim_cur = limit.rlim_max;
    if (limit.rlim_max < needed || setrlimit(RLIMIT_NOFILE, &limit) < 0)
        return error_set(err, EMFILE,
                         "the agents need %ju open files, but RLIMIT_NOFILE (ulimit -n) allows %ju",
                         (uintmax_t)needed, (uintmax_t)limit.rlim_max);
    return 0;
}

static bool is_alive(const struct fleet *fleet, size_t host)
{
    return ((const struct cluster *)fleet)->members[host].state != MEMBER_LOST;
}

static bool is_interrupted(const struct fleet *fleet)
{
    return *((const struct cluster *)fleet)->setup.signals > 0;
}

static void pass_notice(const struct fleet *fleet, const char *line)
{
    ((const struct cluster *)fleet)->setup.notice(line);
}

static struct cluster *new_cluster(const struct cluster_setup *setup)
{
    size_t count = setup->targets->count;
    struct cluster *cluster = xmalloc(sizeof *cluster);
    *cluster = (struct cluster){
        .fleet = {.run = cluster_run_step,
                  .alive = is_alive,
                  .interrupted = is_interrupted,
                  .notice = pass_notice},
        .setup = *setup,
        .members = xcalloc(count, sizeof *cluster->members),
        .fds = xcalloc(count * CHILD_FDS, sizeof *cluster->fds),
        .count = count,
        .silence_ns = clock_ns(setup->options->host_timeout),
        .pinged_ns = clock_now_ns(),
    };
    for (size_t i = 0; i < count; i++)
        cluster->members[i].child = CHILD_INIT;
    return cluster;
}

int cluster_open(const struct cluster_setup *setup, struct fleet **fleet, struct error *err)
{
    __attribute__((cleanup(launch_free))) struct launch launch = {0};
    if (!setup->targets->remote && setup->options->sudo)
        return error_set(err, EINVAL, "--sudo is for --hosts; on this machine, run sudo hwceil");
    int rc = reserve_descriptors(setup->targets->count, err);
    if (rc == 0 && setup->targets->remote)
        rc = launch_prepare(setup->options, &launch, err);
    if (rc < 0)
        return rc;
    struct cluster *cluster = new_cluster(setup);
    start_all(cluster, &launch);
    rc = *setup->signals ? error_set(err, EINTR, "interrupted") : report_failures(cluster, err);
    if (rc < 0)
        cluster_close(&cluster->fleet);
    else
        *fleet = &cluster->fleet;
    return rc;
}

static bool is_cleaning_up(struct member *member)
{
    struct error err;
    for (json_t *message = NULL; member->state == MEMBER_IDLE &&
                                 wire_next_message(&member->child.reader, &message, &err) > 0;) {
        member->said_bye |= text_equal(doc_str(message, "type", ""), "bye");
        json_decref(message);
    }
    return member->state == MEMBER_IDLE && !member->said_bye && member->child.output_fd >= 0;
}

static bool is_running(struct member *member)
{
    return !child_has_ended(&member->child);
}

static void wait_while_any(struct cluster *cluster, bool (*holds)(struct member *),
                           uint64_t most_ns)
{
    uint64_t deadline_ns = clock_now_ns() + most_ns;
    for (size_t i = 0; i < cluster->count && clock_now_ns() < deadline_ns;) {
        if (holds(&cluster->members[i]))
            cluster_poll(cluster, 2);
        else
            i++;
    }
}

static void signal_stragglers(struct cluster *cluster, int signal)
{
    for (size_t i = 0; i < cluster->count; i++)
        if (is_running(&cluster->members[i]))
            child_signal(&cluster->members[i].child, signal);
}

void cluster_close(struct fleet *fleet)
{
    struct cluster *cluster = (struct cluster *)fleet;
    if (!cluster)
        return;
    for (size_t i = 0; i < cluster->count; i++) {
        if (cluster->members[i].state == MEMBER_STARTING)
            cluster->members[i].state = MEMBER_LOST;
        child_close_input(&cluster->members[i].child);
    }
    if (*cluster->setup.signals < 2) {
        wait_while_any(cluster, is_cleaning_up, CLEANUP_WAIT_NS);
        wait_while_any(cluster, is_running, EXIT_WAIT_NS);
    }
    signal_stragglers(cluster, SIGTERM);
    signal_stragglers(cluster, SIGCONT);
    wait_while_any(cluster, is_running, EXIT_WAIT_NS / 6);
    for (size_t i = 0; i < cluster->count; i++) {
        child_free(&cluster->members[i].child);
        free(cluster->members[i].why_lost);
    }
    free(cluster->members);
    free(cluster->fds);
    free(cluster);
}
