#include "s3/preflight.h"

#include <inttypes.h>
#include <math.h>

#include "core/units.h"
#include "s3/client/dataset.h"
#include "s3/steps.h"
#include "s3/survey.h"

#define TYPICAL_ROUNDS 6 /* of a speed test: three each for PUT and GET */
/* A dry run cannot know the store's speed. These are a 10 Gbit/s link's, and one disk seek. */
#define GUESSED_UPLOAD_RATE 1e9
#define GUESSED_PUT_SECONDS 0.01

/*
 * Generators that are on the servers load the servers' NICs differently from outside ones. NULL
 * when only some of them are, which no one placement describes.
 */
static const char *place_clients(const struct s3_config *config, const struct step *connect)
{
    bool covered[S3_MOST_ENDPOINTS] = {0};
    size_t on_servers = 0, self_served = 0, covered_count = 0;
    for (size_t host = 0; host < connect->count; host++) {
        const struct s3_reply *reply = connect->calls[host].reply;
        const struct numbers *own = &reply->own_endpoints;
        on_servers += own->count > 0;
        self_served += own->count == config->endpoint_count;
        for (size_t i = 0; i < own->count && own->items[i] < (double)config->endpoint_count; i++) {
            covered_count += !covered[(size_t)own->items[i]];
            covered[(size_t)own->items[i]] = true;
        }
    }
    if (on_servers < connect->count)
        return on_servers ? NULL : "external";
    bool everywhere = covered_count == config->endpoint_count;
    if (self_served == connect->count || (everywhere && config->workload == S3_SPEEDTEST))
        return "builtin";
    return "colocated";
}

static int describe(struct job *job, const struct s3_config *config, const struct step *connect,
                    struct error *err)
{
    struct s3_section *section = &job->result->s3;
    const char *found = place_clients(config, connect), *given = job->options->report.clients;
    if (text_equal(given, "builtin") && (!found || text_equal(found, "external")))
        return error_set(err, EINVAL,
                         "--clients builtin needs an endpoint on each generator; name the servers "
                         "themselves in --hosts");
    section->workload = s3_workload_names[config->workload];
    section->bucket = config->options.bucket;
    for (size_t i = 0; i < config->endpoint_count; i++)
        PUSH(section->endpoints, config->endpoints[i].url);
    if (config->workload == S3_CLEANUP)
        return 0;

    section->clients = given ? given : found;
    for (size_t host = 0; host < connect->count; host++) {
        const struct s3_reply *reply = connect->calls[host].reply;
        PUSH(section->generators, arena_text(job_host_name(job, host)));
        if (reply->most_slots < job->options->s3.max_concurrent)
            job->options->s3.max_concurrent = reply->most_slots;
    }
    SET(section, object_size, (double)config->most_bytes);
    if (config->least_bytes < config->most_bytes)
        SET(section, object_size_min, (double)config->least_bytes);
    if (config->workload != S3_SPEEDTEST)
        section->concurrency = config->options.concurrent * connect->count;
    return 0;
}

static struct plan_item *plan_action(struct job *job, const struct s3_config *config, size_t host,
                                     const struct text *action)
{
    const char *place =
        arena_printf("%s/%s" S3_RUN_MARK "*", config->options.bucket, config->prefix);
    struct plan_item *item = job_plan_item(job, "s3", job_host_name(job, host), place);
    item->action = arena_text(action->data);
    return item;
}

static void plan_load(struct job *job, const struct s3_config *config, bool exists)
{
    const struct s3_options *options = &config->options;
    uint64_t objects = 0;
    for (size_t lane = 0; lane < options->concurrent && options->objects; lane++)
        objects += s3_dataset_quota(config, lane);
    AUTO_TEXT struct text action = {0};
    text_add(&action, exists ? "" : "make the bucket, ");
    double bytes = (double)objects * (double)config->most_bytes, upload_seconds = 0;
    if (objects) {
        upload_seconds = fmax(bytes / GUESSED_UPLOAD_RATE,
                              GUESSED_PUT_SECONDS * (double)s3_dataset_quota(config, 0));
        text_printf(&action, "upload %" PRIu64 " objects (about %s, if the store takes 1 GB/s), ",
                    objects, units_duration(ceil(upload_seconds)).text);
    }
    text_printf(&action, "run %s with objects of %s%s%s", options->workload,
                config->least_bytes < config->most_bytes ? "up to " : "",
                units_binary((double)config->most_bytes).text,
                options->keep_data ? ", and leave them there" : ", and remove them");
    if (!objects || config->workload == S3_MIXED)
        text_add(&action, "; it writes as much as the servers take in that time");
    for (size_t host = 0; host < job->targets->count; host++) {
        struct plan_item *item = plan_action(job, config, host, &action);
        if (objects)
            SET(item, space_bytes, bytes);
    }
    job_plan_seconds(job, ceil(upload_seconds));
    double window = options->warmup + job->options->run.duration;
    job_plan_seconds(job, window * (config->workload == S3_SPEEDTEST ? TYPICAL_ROUNDS : 1));
}

static int plan_cleanup(struct job *job, const struct s3_config *config, struct error *err)
{
    struct s3_reply found =
        s3_close_run(job, (struct s3_order){.step = S3_CLOSE, .count_only = true});
    if (found.failure)
        return error_set(err, EIO, "%s", found.failure);
    AUTO_TEXT struct text action = {0};
    text_printf(&action, "remove %" PRIu64 " objects and abort %" PRIu64 " uploads",
                found.cleanup.objects, found.cleanup.uploads);
    EACH(run, found.cleanup.runs)
        text_printf(&action, "%s%.16s", run_index ? ", " : ", of runs ", run);
    plan_action(job, config, 0, &action);
    return 0;
}

static int prepare_bucket(struct job *job, bool exists, struct error *err)
{
    struct s3_order order = {.step = S3_MAKE_BUCKET};
    if (!exists) {
        AUTO_STEP struct step make = s3_step(job, order, "s3 making the bucket", 0);
        job_run(job, &make);
        int rc = job_require(job, &make, err);
        if (rc < 0)
            return rc;
        const struct s3_reply *reply = make.calls[0].reply;
        order.owns_bucket = reply && reply->bucket_made;
    }
    SET(&job->result->s3, bucket_made, order.owns_bucket);
    order.step = S3_TRY;
    AUTO_STEP struct step try = s3_step(job, order, "s3 first requests", 0);
    job_run(job, &try);
    return job_require(job, &try, err);
}

/* With `may_retry`, endpoints that are silent because their node is offline are left out. */
static int prepare(struct job *job, bool may_retry, struct error *err)
{
    struct s3_config config;
    if (s3_config_read(&config, job->options, err) < 0)
        return -EINVAL;
    bool cleanup = config.workload == S3_CLEANUP, dry = job->options->run.dry_run;
    struct s3_order order = {.step = S3_CONNECT,
                             .run = cleanup ? config.options.run : s3_run_new()};
    AUTO_STEP struct step connect = s3_step(job, order, "s3 checks", 0);
    job_run(job, &connect);
    int rc = job_require(job, &connect, err);
    bool outage = rc == -EREMOTEIO || (rc == -EHOSTUNREACH && config.endpoint_count > 1);
    if (outage && may_retry && !cleanup && s3_survey_without_silent(job))
        return prepare(job, false, err);
    if (rc < 0)
        return rc;
    if (describe(job, &config, &connect, err) < 0)
        return -EINVAL;
    const struct s3_reply *first = connect.calls[0].reply;
    job->result->s3.run = order.run;
    json_auto_t *learned = options_to_json(&(struct options){.s3.region = first->region});
    result_adopt_options(job->result, learned);

    if (cleanup) {
        if (!first->bucket_exists)
            job_notice(job, "there is no bucket %s, so there is nothing to remove",
                       config.options.bucket);
        return dry ? plan_cleanup(job, &config, err) : 0;
    }
    if (may_retry && !dry)
        s3_survey_before(job);
    plan_load(job, &config, first->bucket_exists);
    return dry ? 0 : prepare_bucket(job, first->bucket_exists, err);
}

int s3_prepare(struct job *job, struct error *err)
{
    return prepare(job, true, err);
}

int s3_preflight(struct job *job, struct error *err)
{
    struct s3_section *section = &job->result->s3;
    int rc = s3_prepare(job, err);
    bool servers_fault = rc == -EREMOTEIO || rc == -EHOSTUNREACH;
    if (!servers_fault || job->options->run.dry_run || !s3_survey_found_offline(&section->cluster))
        return rc;
    /* A cluster that has lost its quorum is a result, and not a mistake in the command line. */
    section->workload = job->options->s3.workload;
    section->run = NULL;
    finding_add(&job->result->findings, FINDING_S3_ERRORS, NULL, NULL, "no load was run: %s",
                err->text)
        ->remedy = "Bring back what is offline, and run again.";
    return 0;
}

bool s3_preflight_passed(const struct job *job)
{
    return job->result->s3.run || !job->result->s3.cluster.servers.count;
}
