/* One step on many agents: requests out, a barrier for those that ask, answers in, deadlines. */
#include "cluster/internal.h"

#include <math.h>

#include "core/clock.h"
#include "core/limits.h"
#include "core/units.h"

#define TICK_MS 100
#define STOP_GRACE_NS (6 * NS_PER_SECOND)

struct round {
    struct cluster *cluster;
    struct step *step;
    uint64_t started_ns;
    uint64_t stopped_ns; /* when the agents were told to stop, or 0 */
    uint64_t give_up_ns;
};

static bool is_busy(const struct member *member)
{
    return member->state == MEMBER_BUSY || member->state == MEMBER_SYNCING;
}

static const char *host_name(const struct round *round, size_t host)
{
    return round->cluster->setup.targets->hosts[host].name;
}

static void fail_call(struct call *call, int errnum, const char *why, bool lost)
{
    call->errnum = errnum;
    call->error = xstrdup(why);
    text_make_printable(call->error);
    call->lost = lost;
}

static void lose_host(struct round *round, size_t host, enum finding_code code, const char *why)
{
    const struct cluster_setup *setup = &round->cluster->setup;
    struct member *member = &round->cluster->members[host];
    bool had_call = is_busy(member);
    cluster_lose(member, "lost during %s: %s", round->step->label, why);
    if (had_call)
        fail_call(&round->step->calls[host], EHOSTDOWN, member->why_lost, true);
    round->step->losses.incomplete = true;
    if (*setup->signals)
        return;
    struct finding *finding = finding_add(&round->step->losses.findings, code,
                                          host_name(round, host), NULL, "%s", member->why_lost);
    finding->remedy =
        "Look in the host's kernel log for a crash, a hung device or a process killed for "
        "memory, then run again.";
    AUTO_FREE char *line = xasprintf("%s: %s", host_name(round, host), member->why_lost);
    if (round->step->seconds > 0)
        setup->notice(line);
}

static void tell_busy(struct round *round, const char *type)
{
    for (size_t i = 0; i < round->cluster->count; i++) {
        struct member *member = &round->cluster->members[i];
        if (is_busy(member)) {
            member->state = MEMBER_BUSY;
            child_send(&member->child, type, NULL);
        }
    }
}

static void stop_round(struct round *round)
{
    if (!round->stopped_ns) {
        round->stopped_ns = clock_now_ns();
        tell_busy(round, "stop");
    }
}

/* False for a message that an agent of ours would not send at this point. */
static bool take_message(struct round *round, size_t host, const char *type, json_t *body)
{
    struct member *member = &round->cluster->members[host];
    struct step *step = round->step;
    if (text_equal(type, "notice") && json_is_string(body)) {
        bool remote = round->cluster->setup.targets->remote;
        AUTO_FREE char *line = xasprintf("%s%s%.1000s", remote ? host_name(round, host) : "",
                                         remote ? ": " : "", json_string_value(body));
        round->cluster->setup.notice(line);
    } else if (text_equal(type, "event")) {
        if (is_busy(member) && step_take_event(step, host, body))
            stop_round(round);
    } else if (text_equal(type, "beat")) {
        member->bytes_per_second = fmin(fmax(0, json_number_value(body)), LIMIT_BYTES_PER_SECOND);
    } else if (text_equal(type, "sync") && is_busy(member)) {
        member->state = MEMBER_SYNCING;
    } else if (text_equal(type, "reply") && is_busy(member) && json_is_object(body)) {
        step->calls[host].received = json_incref(body);
        member->state = MEMBER_IDLE;
    } else if (text_equal(type, "error") && is_busy(member) && doc_str(body, "text", NULL)) {
        fail_call(&step->calls[host], (int)(doc_uint(body, "errno", 0) % 4096),
                  doc_str(body, "text", NULL), false);
        member->state = MEMBER_IDLE;
    } else {
        return false;
    }
    return true;
}

static void take_messages(struct round *round, size_t host)
{
    struct member *member = &round->cluster->members[host];
    struct error err;
    while (member->state != MEMBER_LOST) {
        json_auto_t *message = NULL;
        int rc = wire_next_message(&member->child.reader, &message, &err);
        if (rc == 0)
            return;
        const char *type = doc_str(message, "type", "");
        if (text_equal(type, "reply"))
            rc = wire_check_reply(doc_get(message, "body"), &err);
        if (rc < 0)
            lose_host(round, host, FINDING_UNREACHABLE, err.text);
        else if (text_equal(type, "bye"))
            lose_host(round, host, FINDING_UNREACHABLE,
                      "the agent left: it got a signal, or its input was closed");
        else if (!take_message(round, host, type, doc_get(message, "body")))
            lose_host(round, host, FINDING_UNREACHABLE, "the agent sent a message out of turn");
    }
}

static void check_health(struct round *round, size_t host)
{
    struct cluster *cluster = round->cluster;
    struct member *member = &cluster->members[host];
    uint64_t now = clock_now_ns();
    AUTO_FREE char *why = NULL;
    if (member->child.output_fd < 0) {
        AUTO_FREE char *how = child_explain_end(&member->child);
        why = xasprintf("the agent died or its connection closed: %s", how);
        lose_host(round, host, FINDING_UNREACHABLE, why);
    } else if (is_busy(member) && now > member->child.active_ns + cluster->silence_ns) {
        why = xasprintf("silent for %s, so it is frozen or cut off",
                        units_duration(clock_seconds(cluster->silence_ns)).text);
        lose_host(round, host, FINDING_STALLED, why);
    } else if (is_busy(member) && now > round->give_up_ns) {
        why = xasprintf("the step did not finish in %s",
                        units_duration(clock_seconds(now - round->started_ns)).text);
        lose_host(round, host, FINDING_STALLED, why);
    }
}

static void send_requests(struct round *round, const json_t *options)
{
    struct cluster *cluster = round->cluster;
    json_auto_t *sent = opt_without(cluster->setup.groups, options, OPT_LOCAL);
    for (size_t i = 0; i < cluster->count; i++) {
        struct member *member = &cluster->members[i];
        struct call *call = &round->step->calls[i];
        if (!call->sent)
            continue;
        if (member->state == MEMBER_LOST) {
            fail_call(call, EHOSTDOWN, member->why_lost, true);
        } else if (*cluster->setup.signals > (round->step->cleanup ? 1 : 0)) {
            fail_call(call, EINTR, "interrupted", false);
        } else {
            member->state = MEMBER_BUSY;
            member->bytes_per_second = 0;
            member->child.active_ns = clock_now_ns();
            child_send(&member->child, "step",
                       json_pack("{ss ss sO sO}", "probe", round->step->probe->name, "host",
                                 host_name(round, i), "options", sent, "request", call->sent));
        }
    }
}

static void give_up_by(struct round *round, uint64_t deadline_ns)
{
    if (deadline_ns < round->give_up_ns)
        round->give_up_ns = deadline_ns;
}

/* A step that overruns, or is interrupted, is asked to stop and has a few seconds to answer. */
static void watch_deadline(struct round *round)
{
    double limit = round->step->deadline_seconds > 0 ? round->step->deadline_seconds : 60;
    int signals = *round->cluster->setup.signals;
    uint64_t now = clock_now_ns();
    bool overrun = now > round->started_ns + clock_ns(limit);
    if (signals > 1)
        give_up_by(round, now);
    if (overrun || (signals && !round->step->cleanup)) {
        stop_round(round);
        give_up_by(round, now + STOP_GRACE_NS);
    }
}

void cluster_run_step(struct fleet *fleet, struct step *step, const json_t *options)
{
    struct cluster *cluster = (struct cluster *)fleet;
    struct round round = {
        .cluster = cluster, .step = step, .started_ns = clock_now_ns(), .give_up_ns = UINT64_MAX};
    send_requests(&round, options);
    for (int wait_ms = 0;; wait_ms = TICK_MS) {
        cluster_poll(cluster, wait_ms);
        struct cluster_progress progress = {.label = step->label,
                                            .expected_seconds = step->seconds,
                                            .elapsed_seconds =
                                                clock_seconds(clock_now_ns() - round.started_ns)};
        size_t syncing = 0;
        for (size_t i = 0; i < cluster->count; i++) {
            struct member *member = &cluster->members[i];
            take_messages(&round, i);
            if (member->state != MEMBER_LOST)
                check_health(&round, i);
            progress.hosts += is_busy(member);
            progress.bytes_per_second += is_busy(member) ? member->bytes_per_second : 0;
            syncing += member->state == MEMBER_SYNCING;
        }
        bool lingering =
            step->lingers && !*cluster->setup.signals && progress.elapsed_seconds < step->seconds;
        if (!progress.hosts && !lingering)
            break;
        if (syncing == progress.hosts)
            tell_busy(&round, "go");
        watch_deadline(&round);
        if (step->seconds > 0)
            cluster->setup.progress(&progress);
    }
    cluster->setup.progress(NULL);
}
