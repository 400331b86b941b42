#include "s3/survey.h"

#include <string.h>

#include "core/clock.h"
#include "core/map.h"
#include "s3/client/admin.h"
#include "s3/client/call.h"
#include "s3/steps.h"

/* Whether a node is offline, and `endpoint`, if it is given, is not the name of another. */
static bool may_be_offline(const struct s3_cluster *cluster, const struct s3_endpoint *endpoint)
{
    bool any = false;
    EACH(server, cluster->servers) {
        if (endpoint && text_equal(server->host, endpoint->host) && server->port == endpoint->port)
            return server->health.offline;
        any |= server->health.offline;
    }
    return any;
}

int s3_survey_step(struct agent *agent, const struct s3_order *order, struct s3_reply *reply,
                   struct error *err)
{
    struct s3_config config;
    if (s3_config_read(&config, agent->options, err) < 0 ||
        s3_config_hold_certificates(&config, err) < 0)
        return -EINVAL;
    uint64_t give_up_ns = clock_now_ns() + clock_ns(S3_PATIENCE_TIMEOUTS * config.options.timeout);
    size_t asked = 0;
    while (!s3_endpoint_answers(&config, agent, asked))
        if (++asked == config.endpoint_count || clock_now_ns() > give_up_ns)
            return error_set(err, EHOSTUNREACH, "no endpoint answered");
    reply->cluster = s3_admin_ask(&config, agent, asked);
    for (size_t i = 0; order->find_silent && i < config.endpoint_count; i++) {
        const struct s3_endpoint *endpoint = &config.endpoints[i];
        if (i != asked && may_be_offline(&reply->cluster, endpoint) &&
            (i < asked || !s3_endpoint_answers(&config, agent, i)))
            PUSH(reply->cluster.left_out, endpoint->url);
    }
    return 0;
}

static struct s3_cluster ask(struct job *job, bool find_silent)
{
    const struct s3_order order = {.step = S3_SURVEY, .find_silent = find_silent};
    AUTO_STEP struct step step = s3_step(job, order, "s3 asking the cluster", 0);
    job_run(job, &step);
    for (size_t host = 0; host < step.count; host++) {
        const struct s3_reply *reply = step.calls[host].reply;
        if (reply)
            return reply->cluster;
        if (step.calls[host].error)
            return (struct s3_cluster){.why_unknown = arena_text(step.calls[host].error)};
    }
    return (struct s3_cluster){.why_unknown = "the run was stopped"};
}

void s3_survey_before(struct job *job)
{
    job->result->s3.cluster = ask(job, false);
}

bool s3_survey_without_silent(struct job *job)
{
    struct s3_cluster *cluster = &job->result->s3.cluster;
    *cluster = ask(job, true);
    struct s3_config config;
    struct error ignored; /* the caller has read the same options */
    if (!cluster->left_out.count || s3_config_read(&config, job->options, &ignored) < 0)
        return false;
    AUTO_TEXT struct text kept = {0};
    for (size_t i = 0; i < config.endpoint_count; i++) {
        const char *url = config.endpoints[i].url;
        if (texts_have(&cluster->left_out, url))
            job_notice(job, "%s does not answer and a node is offline; going on without it", url);
        else
            text_printf(&kept, "%s%s", kept.length ? "," : "", url);
    }
    job->options->s3.endpoint = arena_text(text_string(&kept));
    return true;
}

static void add_second_look(struct s3_health *health, const struct s3_health *after)
{
    if (health->offline == after->offline)
        return;
    if (after->offline)
        *health = *after;
    health->only = after->offline ? "after" : "before";
}

static const char *name_of(const struct s3_server *server)
{
    return arena_printf("%s:%zu", server->host, (size_t)server->port);
}

void s3_survey_after(struct job *job)
{
    struct s3_cluster *cluster = &job->result->s3.cluster;
    if (!cluster->servers.count)
        return;
    const struct s3_cluster after = ask(job, false);
    cluster->why_unknown = after.why_unknown;
    AUTO_MAP struct map servers = {0}, drives = {0};
    EACH(server, after.servers) {
        const char *name = name_of(server);
        map_put(&servers, name, NULL, server);
        EACH(drive, server->drives)
            map_put(&drives, name, drive->path, drive);
    }
    EACH(server, cluster->servers) {
        const char *name = name_of(server);
        const struct s3_server *server_after = map_get(&servers, name, NULL);
        if (server_after)
            add_second_look(&server->health, &server_after->health);
        EACH(drive, server->drives) {
            const struct s3_drive *drive_after = map_get(&drives, name, drive->path);
            if (!drive_after)
                continue;
            add_second_look(&drive->health, &drive_after->health);
            drive->healing |= drive_after->healing;
        }
    }
}

bool s3_survey_found_offline(const struct s3_cluster *cluster)
{
    EACH(server, cluster->servers)
        EACH(drive, server->drives)
            if (drive->health.offline)
                return true;
    return may_be_offline(cluster, NULL);
}

static struct finding *report_offline(struct result *result, const char *host, const char *path,
                                      const char *part, const struct s3_health *health)
{
    const char *when = "";
    if (text_equal(health->only, "after"))
        when = " after the load, though not before it";
    else if (health->only)
        when = " before the load, though not after it";
    struct finding *finding = finding_add(&result->findings, FINDING_OFFLINE, host, path,
                                          "MinIO reports %s offline%s", part, when);
    if (health->state && !text_equal(health->state, "offline"))
        finding_add_evidence(finding, "its state is: %s", health->state);
    return finding;
}

void s3_survey_report(struct result *result)
{
    EACH(server, result->s3.cluster.servers) {
        if (server->health.offline) {
            const char *part = arena_printf("this node (port %zu)", (size_t)server->port);
            report_offline(result, server->host, NULL, part, &server->health)->remedy =
                "Start the server, or read its log and check the network to it. Until it is back, "
                "objects have less redundancy and the cluster is slower.";
            continue;
        }
        EACH(drive, server->drives) {
            if (drive->health.offline)
                report_offline(result, server->host, drive->path, "this drive", &drive->health);
            else if (drive->healing)
                finding_add(&result->findings, FINDING_HEALING, server->host, drive->path,
                            "MinIO is healing this drive, which loads the whole of its set");
        }
    }
}
