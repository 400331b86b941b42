#include "s3/agent.h"

#include <stdlib.h>
#include <string.h>

#include "s3/client/bucket.h"
#include "s3/client/purge.h"
#include "s3/load/generator.h"

struct generator {
    struct s3_config config;
    struct s3_dataset dataset;
    char run[S3_RUN_DIGITS + 1];
    size_t index;
    size_t *all_endpoints, *own_endpoints, own_count;
    struct s3_generator *load;
    bool owes_bucket;  /* the run made it, and it is still to be removed */
    bool owes_objects; /* some of ours may be in it */
};

struct order {
    struct agent *agent;
    const json_t *request;
    json_t *reply;
    struct error *err;
};

static void place_endpoints(struct generator *self, json_t *reply)
{
    size_t count = self->config.endpoint_count;
    self->all_endpoints = xcalloc(count, sizeof *self->all_endpoints);
    self->own_endpoints = xcalloc(count, sizeof *self->own_endpoints);
    for (size_t i = 0; i < count; i++) {
        self->all_endpoints[i] = i;
        if (s3_endpoint_is_local(&self->config.endpoints[i])) {
            self->own_endpoints[self->own_count++] = i;
            json_array_append_new(doc_array(reply, "local"), json_integer((json_int_t)i));
        }
    }
}

static int survey(struct generator *self, const struct order *order)
{
    struct s3_config *config = &self->config;
    bool exists = false;
    snprintf(self->run, sizeof self->run, "%s", doc_str(order->request, "run", ""));
    self->index = doc_uint(order->request, "generator", 0);
    if (s3_config_read(config, order->agent->options_json, order->err) < 0)
        return -EINVAL;
    size_t most_slots = s3_generator_most_slots();
    if (most_slots < config->concurrent)
        return error_set(order->err, EMFILE,
                         "the limit on open files allows %zu operations at once; raise `ulimit -n` "
                         "or lower --concurrent",
                         most_slots);
    if (s3_bucket_find(config, order->agent, &exists, order->err) < 0 ||
        (exists && s3_bucket_inspect(config, order->agent, order->err) < 0))
        return -EIO;
    s3_dataset_open(&self->dataset, config, self->run, self->index);
    place_endpoints(self, order->reply);
    doc_set_bool(order->reply, "exists", exists);
    doc_set_str(order->reply, "region", config->region);
    doc_set_uint(order->reply, "most_slots", most_slots);
    return 0;
}

static int make(struct generator *self, const struct order *order)
{
    int rc = s3_bucket_make(&self->config, &self->owes_bucket, order->err);
    doc_set_bool(order->reply, "made", self->owes_bucket);
    return rc;
}

static int try(struct generator *self, const struct order *order)
{
    self->owes_bucket = doc_bool(order->request, "made");
    if (s3_bucket_inspect(&self->config, order->agent, order->err) < 0)
        return -EIO;
    int rc = s3_bucket_try(&self->config, order->agent, self->run, self->index, order->err);
    self->owes_objects = rc < 0;
    return rc;
}

static int load(struct generator *self, const struct order *order)
{
    const json_t *request = order->request;
    bool own = doc_bool(request, "own_endpoints") && self->own_count;
    struct s3_schedule schedule = {
        .dataset = &self->dataset,
        .task = (enum s3_task)doc_uint(request, "task", S3_TIMED),
        .workload = (unsigned)doc_uint(request, "workload", S3_PUT),
        .slots = doc_uint(request, "slots", 0),
        .endpoints = own ? self->own_endpoints : self->all_endpoints,
        .endpoint_count = own ? self->own_count : self->config.endpoint_count,
    };
    struct s3_timing timing = {
        .warmup_seconds = doc_real(request, "warmup", 0),
        .seconds = doc_real(request, "seconds", 0),
        .slice_seconds = doc_real(request, "slice", 0),
        .epoch_ns = doc_uint(request, "epoch_ns", 0),
    };
    if (self->load || !schedule.slots || schedule.slots > self->dataset.lane_count ||
        schedule.workload > S3_MIXED)
        return error_set(order->err, EINVAL, "the generator cannot take this load");
    bool keep = doc_bool(self->config.options, "keep_data");
    self->owes_objects = !keep;
    self->owes_bucket &= !keep;
    int rc = s3_generator_new(&self->load, &schedule, self->index, &timing, order->err);
    if (rc == 0 && agent_sync(order->agent))
        rc = s3_generator_run(self->load, order->agent, order->err);
    return rc;
}

static int drain(struct generator *self, const struct order *order)
{
    if (self->load)
        s3_generator_drain(self->load, order->agent, doc_real(order->request, "seconds", 0));
    return 0;
}

static int stop(struct generator *self, const struct order *order)
{
    if (self->load)
        s3_generator_stop(self->load, order->agent, order->reply);
    s3_generator_free(self->load);
    self->load = NULL;
    uint64_t bytes = 0;
    for (size_t i = 0; i < self->dataset.lane_count; i++)
        bytes += self->dataset.lanes[i].bytes;
    doc_set_uint(order->reply, "held_bytes", bytes);
    return 0;
}

static int purge(struct generator *self, const struct order *order)
{
    struct s3_purge own = {
        .config = &self->config, .agent = order->agent, .folder = self->dataset.folder};
    /* What fails here is tried again by `close`, which reports it. */
    s3_purge_dataset(&own, &self->dataset, order->err);
    doc_set_uint(order->reply, "objects", own.objects);
    self->owes_objects = agent_stopping(order->agent);
    self->owes_bucket &= self->owes_objects;
    return 0;
}

static bool may_have_uploads(const struct s3_config *config)
{
    return config->workload == S3_CLEANUP || config->most_bytes > config->part_bytes;
}

static int close_run(struct generator *self, const struct order *order)
{
    const struct s3_config *config = &self->config;
    AUTO_FREE char *folder = xasprintf("%s" S3_RUN_MARK "%s", config->prefix, self->run);
    struct s3_purge all = {.config = config,
                           .agent = order->agent,
                           .folder = folder,
                           .count_only = doc_bool(order->request, "count_only"),
                           .runs = doc_object(order->reply, "runs")};
    int rc = s3_purge_objects(&all, order->err);
    if (rc == 0 && may_have_uploads(config))
        rc = s3_purge_uploads(&all, order->err);
    doc_set_uint(order->reply, "objects", all.objects);
    doc_set_uint(order->reply, "uploads", all.uploads);
    if (rc < 0)
        doc_set_str(order->reply, "failure", order->err->text);
    else if (doc_bool(order->request, "remove_bucket"))
        doc_set_bool(order->reply, "bucket_removed",
                     s3_bucket_remove(config, order->agent, self->run));
    return 0;
}

int s3_agent_step(struct agent *agent, void **state, const json_t *request, json_t *reply,
                  struct error *err)
{
    static const struct {
        const char *name;
        int (*carry_out)(struct generator *self, const struct order *order);
    } steps[] = {{"survey", survey}, {"make", make}, {"try", try},     {"load", load},
                 {"drain", drain},   {"stop", stop}, {"purge", purge}, {"close", close_run}};
    const char *name = doc_str(request, "op", "");
    if (text_equal(name, "survey")) {
        s3_agent_finish(*state);
        *state = xcalloc(1, sizeof(struct generator));
    }
    struct generator *self = *state;
    struct order order = {agent, request, reply, err};
    for (size_t i = 0; self && i < COUNT_OF(steps); i++)
        if (text_equal(name, steps[i].name) && (i == 0 || self->dataset.lanes))
            return steps[i].carry_out(self, &order);
    return error_set(err, EINVAL, "the S3 step '%.20s' is unknown or out of turn", name);
}

/* With the controller gone, every generator tries the bucket, and the last to empty it succeeds. */
void s3_agent_finish(void *state)
{
    struct generator *self = state;
    if (!self)
        return;
    s3_generator_free(self->load);
    struct s3_purge own = {.config = &self->config, .folder = self->dataset.folder};
    struct error err;
    if (self->owes_objects && s3_purge_dataset(&own, &self->dataset, &err) == 0 &&
        may_have_uploads(&self->config))
        s3_purge_uploads(&own, &err);
    if (self->owes_bucket)
        s3_bucket_remove(&self->config, NULL, self->run);
    s3_dataset_close(&self->dataset);
    s3_config_free(&self->config);
    free(self->all_endpoints);
    free(self->own_endpoints);
    free(self);
}
