#include "s3/agent.h"

#include "s3/client/bucket.h"
#include "s3/client/purge.h"
#include "s3/load/generator.h"
#include "s3/survey.h"

/* What lasts from step to step. */
struct host {
    struct s3_config config;
    struct s3_dataset dataset;
    const char *run;
    size_t all_endpoints[S3_MOST_ENDPOINTS], own_endpoints[S3_MOST_ENDPOINTS], own_count;
    size_t other_endpoints[S3_MOST_ENDPOINTS], other_count;
    struct s3_generator *generator;
    bool owes_bucket;  /* the run made it, and it is still to be removed */
    bool owes_objects; /* some of ours may be in it */
};

static int connect_all(struct host *self, struct agent *agent, const struct s3_order *order,
                       struct s3_reply *reply, struct error *err)
{
    struct s3_config *config = &self->config;
    if (s3_config_read(config, agent->options, err) < 0 ||
        s3_config_hold_certificates(config, err) < 0)
        return -EINVAL;
    reply->most_slots = s3_generator_most_slots();
    if (reply->most_slots < config->options.concurrent)
        return error_set(err, EMFILE,
                         "the limit on open files allows %zu operations at once; raise `ulimit -n` "
                         "or lower --concurrent",
                         (size_t)reply->most_slots);
    if (s3_bucket_find(config, agent, &reply->bucket_exists, err) < 0 ||
        (reply->bucket_exists && s3_bucket_inspect(config, agent, err) < 0))
        return error_code(err->errnum);
    reply->region = config->region;
    self->run = order->run ? order->run : "";
    self->dataset = s3_dataset_new(config, self->run, order->generator);
    for (size_t i = 0; i < config->endpoint_count; i++) {
        self->all_endpoints[i] = i;
        if (s3_endpoint_is_local(&config->endpoints[i])) {
            self->own_endpoints[self->own_count++] = i;
            numbers_add(&reply->own_endpoints, (double)i);
        } else {
            self->other_endpoints[self->other_count++] = i;
        }
    }
    return 0;
}

static int try(struct host *self, struct agent *agent, const struct s3_order *order,
               struct error *err)
{
    self->owes_bucket = order->owns_bucket;
    if (s3_bucket_inspect(&self->config, agent, err) < 0)
        return -EIO;
    int rc = s3_bucket_try(&self->config, agent, self->run, order->generator, err);
    self->owes_objects = rc < 0;
    return rc;
}

static int load(struct host *self, struct agent *agent, const struct s3_order *order,
                struct error *err)
{
    if (self->generator || !order->slots || order->slots > self->dataset.lane_count)
        return error_set(err, EINVAL, "the generator cannot take this load");
    bool own = order->own_endpoints && self->own_count;
    struct s3_schedule schedule = {
        .dataset = &self->dataset,
        .task = order->task,
        .op = order->op,
        .slots = order->slots,
        .endpoints = own ? self->own_endpoints : self->all_endpoints,
        .endpoint_count = own ? self->own_count : self->config.endpoint_count,
        .bounded = order->bounded,
    };
    if (order->other_endpoints && self->other_count) {
        schedule.endpoints = self->other_endpoints;
        schedule.endpoint_count = self->other_count;
    }
    self->owes_objects = !self->config.options.keep_data;
    self->owes_bucket &= self->owes_objects;
    int rc = s3_generator_new(&self->generator, &schedule, order, err);
    if (rc == 0 && agent_sync(agent))
        rc = s3_generator_run(self->generator, agent, err);
    return rc;
}

static void stop(struct host *self, struct agent *agent, struct s3_reply *reply)
{
    if (self->generator)
        s3_generator_stop(self->generator, agent, reply);
    s3_generator_free(self->generator);
    self->generator = NULL;
    for (size_t i = 0; i < self->dataset.lane_count; i++)
        reply->held_bytes += (double)self->dataset.lanes[i].bytes;
}

static void purge(struct host *self, struct agent *agent, struct s3_reply *reply)
{
    struct s3_purge own = {.config = &self->config, .agent = agent, .folder = self->dataset.folder};
    struct error ignored; /* S3_CLOSE tries again, and reports it */
    s3_purge_dataset(&own, &self->dataset, &ignored);
    reply->cleanup = own.done;
    self->owes_objects = agent_stopping(agent);
    self->owes_bucket &= self->owes_objects;
}

static bool may_have_uploads(const struct s3_config *config)
{
    return config->workload == S3_CLEANUP || config->most_bytes > config->part_bytes;
}

/* A failure goes in the reply, beside the count of what was removed before it. */
static void close_run(struct host *self, struct agent *agent, const struct s3_order *order,
                      struct s3_reply *reply)
{
    const struct s3_config *config = &self->config;
    struct s3_purge all = {.config = config,
                           .agent = agent,
                           .folder = arena_printf("%s" S3_RUN_MARK "%s", config->prefix, self->run),
                           .count_only = order->count_only};
    struct error why;
    if (s3_purge_objects(&all, &why) < 0 ||
        (may_have_uploads(config) && s3_purge_uploads(&all, &why) < 0)) {
        s3_purge_tell_left(&all, &why);
        reply->failure = arena_text(why.text);
    } else if (order->owns_bucket) {
        all.done.bucket_removed = s3_bucket_remove(config, agent, self->run);
    }
    reply->cleanup = all.done;
}

int s3_agent_step(struct agent *agent, void **state, const void *request, void *reply,
                  struct error *err)
{
    const struct s3_order *order = request;
    struct host *self = *state;
    if (order->step != S3_CONNECT && order->step != S3_SURVEY && (!self || !self->dataset.lanes))
        return error_set(err, EINVAL, "this S3 step is out of turn");
    switch (order->step) {
    case S3_CONNECT:
        s3_agent_finish(self);
        *state = ARENA_NEW(struct host);
        return connect_all(*state, agent, order, reply, err);
    case S3_SURVEY:
        return s3_survey_step(agent, order, reply, err);
    case S3_MAKE_BUCKET:
        if (s3_bucket_make(&self->config, &self->owes_bucket, err) < 0)
            return error_code(err->errnum);
        ((struct s3_reply *)reply)->bucket_made = self->owes_bucket;
        break;
    case S3_TRY:
        return try(self, agent, order, err);
    case S3_LOAD:
        return load(self, agent, order, err);
    case S3_DRAIN:
        if (self->generator)
            s3_generator_drain(self->generator, agent, order->seconds);
        break;
    case S3_STOP:
        stop(self, agent, reply);
        break;
    case S3_PURGE:
        purge(self, agent, reply);
        break;
    case S3_CLOSE:
        close_run(self, agent, order, reply);
    }
    return 0;
}

/* With the controller gone, every generator tries the bucket, and the last to empty it succeeds. */
void s3_agent_finish(void *state)
{
    struct host *self = state;
    if (!self)
        return;
    s3_generator_free(self->generator);
    struct s3_purge own = {.config = &self->config, .folder = self->dataset.folder};
    struct error err;
    if (self->owes_objects && s3_purge_dataset(&own, &self->dataset, &err) == 0 &&
        may_have_uploads(&self->config))
        s3_purge_uploads(&own, &err);
    if (self->owes_bucket)
        s3_bucket_remove(&self->config, NULL, self->run);
}
