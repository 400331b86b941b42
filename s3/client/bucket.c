#include "s3/client/bucket.h"

#include "s3/client/client.h"
#include "s3/client/diagnose.h"
#include "s3/client/operation.h"
#include "s3/client/purge.h"

static bool list_once(struct s3_client *client)
{
    AUTO_FREE char *prefix = xasprintf("%s" S3_RUN_MARK, client->call.config->prefix);
    struct s3_request *request = s3_client_begin(client, "GET", NULL);
    s3_request_query(request, "list-type", "2");
    s3_request_query(request, "max-keys", "1");
    s3_request_query(request, "prefix", prefix);
    return s3_client_send(client, "ListBucketResult");
}

int s3_bucket_find(struct s3_config *config, struct agent *agent, bool *exists, struct error *err)
{
    AUTO_S3_CLIENT struct s3_client client;
    s3_client_init(&client, config, agent);
    const struct s3_call *call = &client.call;
    for (; client.endpoint < config->endpoint_count; client.endpoint++) {
        bool found = list_once(&client);
        const char *region = found ? NULL : s3_diagnose_region(call);
        if (region && client.endpoint == 0 && !config->options.region &&
            s3_config_set_region(config, region))
            found = list_once(&client);
        if (!found && !text_equal(call->answer.code, "NoSuchBucket"))
            return s3_diagnose(call, "listing the bucket", err);
        if (client.endpoint > 0 && found != *exists)
            return error_set(err, EINVAL,
                             "%s has the bucket %s and %s has not; give the endpoints of one "
                             "cluster",
                             config->endpoints[found ? client.endpoint : 0].url,
                             config->options.bucket,
                             config->endpoints[found ? 0 : client.endpoint].url);
        *exists = found;
        if (call->now.server_time)
            config->clock_offset_seconds = call->now.server_time - time(NULL);
    }
    return 0;
}

/* For keys that may not ask the bucket. Without this, cleanup would only add delete markers. */
static bool shows_versions(struct s3_client *client)
{
    const struct s3_answer *answer = &client->call.answer;
    struct s3_request *request = s3_client_begin(client, "GET", NULL);
    s3_request_query(request, "max-keys", "1");
    s3_request_query(request, "versions", "");
    if (s3_client_send(client, "ListVersionsResult"))
        return true;
    if (!list_once(client) || !answer->entries)
        return false;
    s3_client_begin(client, "HEAD", answer->last_key);
    return s3_client_send(client, NULL) && client->call.now.has_version;
}

/* A server may lack these calls, or the keys may not be allowed them. The first PUT tells too. */
int s3_bucket_inspect(struct s3_config *config, struct agent *agent, struct error *err)
{
    AUTO_S3_CLIENT struct s3_client client;
    s3_client_init(&client, config, agent);
    const struct s3_answer *answer = &client.call.answer;
    s3_request_query(s3_client_begin(&client, "GET", NULL), "versioning", "");
    config->versioning_known = s3_client_send(&client, "VersioningConfiguration");
    config->versioned = config->versioning_known && *answer->status;
    if (client.call.now.status == S3_THROTTLED)
        return s3_diagnose(&client.call, "reading the bucket's versioning", err);
    if (config->workload == S3_CLEANUP && text_equal(answer->code, "AccessDenied"))
        config->versioned = shows_versions(&client);
    s3_request_query(s3_client_begin(&client, "GET", NULL), "object-lock", "");
    config->locked = s3_client_send(&client, "ObjectLockConfiguration") && *answer->status;
    config->versioned |= config->locked;
    if (client.call.now.status == S3_THROTTLED)
        return s3_diagnose(&client.call, "reading the bucket's object lock settings", err);

    if (config->locked && text_equal(answer->mode, "COMPLIANCE") && config->workload != S3_CLEANUP)
        return error_set(err, EPERM,
                         "bucket %s locks new objects in compliance mode, so ours could not be "
                         "removed; choose another --bucket",
                         config->options.bucket);
    if (config->workload == S3_RETENTION && text_equal(answer->code, "AccessDenied"))
        return s3_diagnose(&client.call, "reading the bucket's object lock settings", err);
    if (config->workload == S3_RETENTION && !config->locked)
        return error_set(err, EINVAL,
                         "bucket %s has no object lock, which retention needs; give --bucket a new "
                         "name, and it is made with one",
                         config->options.bucket);
    return 0;
}

int s3_bucket_make(const struct s3_config *config, bool *made, struct error *err)
{
    AUTO_S3_CLIENT struct s3_client client;
    AUTO_TEXT struct text place = {0};
    s3_client_init(&client, config, NULL);
    struct s3_request *request = s3_client_begin(&client, "PUT", NULL);
    if (config->workload == S3_RETENTION)
        s3_request_header(request, "x-amz-bucket-object-lock-enabled", "true");
    if (!text_equal(config->region, "us-east-1")) {
        text_add(&place, "<CreateBucketConfiguration" S3_XML_NAMESPACE ">");
        s3_xml_add(&place, "LocationConstraint", config->region);
        text_add(&place, "</CreateBucketConfiguration>");
        s3_call_send_xml(&client.call, &place);
    }
    *made = s3_client_send(&client, NULL);
    if (*made || text_equal(client.call.answer.code, "BucketAlreadyOwnedByYou"))
        return 0;
    return s3_diagnose(&client.call, arena_printf("making the bucket %s", config->options.bucket),
                       err);
}

struct upload_search {
    const char *own_folder;
    bool found;
};

static void note_upload(void *context, const char *key, const char *id)
{
    (void)id;
    struct upload_search *search = context;
    search->found |= !text_starts(key, search->own_folder);
}

/*
 * Servers take a bucket with only unfinished uploads for empty, and those go with it. MinIO lists
 * an upload only at the node where it began.
 */
static bool has_uploads_of_others(const struct s3_config *config, struct agent *agent,
                                  const char *run)
{
    AUTO_S3_CLIENT struct s3_client client;
    s3_client_init(&client, config, agent);
    AUTO_FREE char *folder = xasprintf("%s" S3_RUN_MARK "%s/", config->prefix, run);
    struct upload_search search = {.own_folder = folder};
    struct s3_visitor visitor = {note_upload, &search};
    for (; client.endpoint < config->endpoint_count && !search.found; client.endpoint++) {
        if (!s3_client_has_patience(&client))
            return true; /* not known, so the bucket stays */
        s3_request_query(s3_client_begin(&client, "GET", NULL), "uploads", "");
        client.call.now.visitor = &visitor;
        if (s3_client_send(&client, "ListMultipartUploadsResult"))
            s3_client_renew_patience(&client);
        else if (client.call.now.status == S3_THROTTLED)
            return true;
    }
    return search.found;
}

bool s3_bucket_remove(const struct s3_config *config, struct agent *agent, const char *run)
{
    if (has_uploads_of_others(config, agent, run))
        return false;
    AUTO_S3_CLIENT struct s3_client client;
    s3_client_init(&client, config, agent);
    bool removed = false;
    do {
        s3_client_begin(&client, "DELETE", NULL);
        removed = s3_client_send(&client, NULL);
    } while (s3_client_again(&client));
    return removed || text_equal(client.call.answer.code, "NoSuchBucket");
}

static int try_operation(struct s3_operation *operation, enum s3_op op, size_t endpoint,
                         struct agent *agent, struct error *err)
{
    s3_operation_begin(operation, op, endpoint, (struct s3_object){0}, NULL);
    while (s3_operation_advance(operation, s3_client_transfer(&operation->call, agent)))
        continue;
    AUTO_FREE char *doing = xasprintf("the first %s", s3_op_names[op]);
    return *operation->outcome.failure ? s3_diagnose(&operation->call, doing, err) : 0;
}

int s3_bucket_try(struct s3_config *config, struct agent *agent, const char *run, size_t generator,
                  struct error *err)
{
    struct s3_config small = *config;
    small.least_bytes = small.most_bytes = 1000;
    small.options.batch = 1;
    small.verify = true;
    struct s3_dataset dataset = s3_dataset_new(&small, run, generator);
    struct s3_operation operation;
    s3_operation_init(&operation, &dataset, S3_CLIENT_BUFFER_BYTES);

    size_t endpoint = generator % config->endpoint_count;
    int rc = try_operation(&operation, S3_PUT, endpoint, agent, err);
    bool written = rc == 0;
    /* Garage gives every object a version, but keeps only one and cannot list them. */
    if (!config->versioning_known)
        config->versioned |= operation.call.now.has_version;
    if (rc == 0)
        rc = try_operation(&operation, S3_GET, endpoint, agent, err);
    if (rc == 0 && config->workload == S3_RETENTION)
        rc = try_operation(&operation, S3_RETENTION, endpoint, agent, err);
    if (rc == 0)
        rc = try_operation(&operation, S3_DELETE, endpoint, agent, err);
    /* This proves that the run will be able to remove its versions, too. */
    struct s3_purge purge = {.config = config, .agent = agent, .folder = dataset.folder};
    struct error second;
    bool answers = operation.call.now.result == CURLE_OK;
    if (written && answers && s3_purge_objects(&purge, rc == 0 ? err : &second) < 0) {
        /* These keys may be unable to list what the PUT and the DELETE are known to have made. */
        if (rc == 0 && config->versioned && purge.unlisted)
            purge.left = "1 version and 1 delete marker";
        rc = s3_purge_tell_left(&purge, err);
    }
    s3_operation_free(&operation);
    return rc;
}
