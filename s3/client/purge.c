#include "s3/client/purge.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "core/map.h"
#include "s3/client/client.h"
#include "s3/client/diagnose.h"
#include "s3/client/operation.h"

#define MOST_PASSES 8   /* objects that outlast these are being written by a run that is still on */
#define BATCH_KEYS 1000 /* S3's limit for DeleteObjects */
#define PURGERS 8
#define MANY_OBJECTS (4 * BATCH_KEYS) /* fewer go in a few requests, and threads gain nothing */

/* Our entries in one page of a listing. */
struct page {
    struct s3_purge *purge;
    struct strlist keys, ids;
    const struct s3_answer *answer; /* that is being read */
    uint64_t markers;               /* how many of the keys are delete markers */
};

static void page_clear(struct page *page)
{
    strlist_free(&page->keys);
    strlist_free(&page->ids);
    page->markers = 0;
}

#define AUTO_PAGE __attribute__((cleanup(page_clear)))

static void take_entry(void *context, const char *key, const char *id)
{
    struct page *page = context;
    const char *run = s3_key_run(key, page->purge->config->prefix);
    if (!run || !text_starts(key, page->purge->folder))
        return;
    strlist_add(&page->keys, key);
    strlist_add(&page->ids, id);
    page->markers += page->answer->at_marker;
    AUTO_FREE char *name = xstrndup(run, S3_RUN_DIGITS);
    if (!texts_have(&page->purge->done.runs, name))
        PUSH(page->purge->done.runs, arena_text(name));
}

static bool send_listing(struct s3_client *client, struct page *page, const char *root)
{
    struct s3_visitor visitor = {take_entry, page};
    page_clear(page);
    page->answer = &client->call.answer;
    client->call.now.visitor = &visitor;
    bool listed = s3_client_send(client, root);
    client->call.now.visitor = NULL;
    return listed;
}

/* Pages go on from the last key, which works even when that key has just been deleted. */
static bool list_objects(struct s3_client *client, struct page *page, bool versioned,
                         const char *after)
{
    bool listed = false;
    do {
        struct s3_request *request = s3_client_begin(client, "GET", NULL);
        if (versioned && *after)
            s3_request_query(request, "key-marker", after);
        if (!versioned)
            s3_request_query(request, "list-type", "2");
        s3_request_query(request, "prefix", page->purge->folder);
        if (!versioned && *after)
            s3_request_query(request, "start-after", after);
        if (versioned)
            s3_request_query(request, "versions", "");
        listed = send_listing(client, page, versioned ? "ListVersionsResult" : "ListBucketResult");
    } while (s3_client_again(client));
    return listed || text_equal(client->call.answer.code, "NoSuchBucket");
}

/* Moves `after` to the page's end. False if the listing is over, or is going round in a circle. */
static bool turn_page(const struct s3_answer *answer, char after[S3_TOKEN_BYTES])
{
    if (!answer->truncated || strcmp(answer->last_key, after) <= 0)
        return false;
    memcpy(after, answer->last_key, S3_TOKEN_BYTES);
    return true;
}

static int delete_batch(struct s3_client *client, const struct page *page, size_t first,
                        struct error *err)
{
    struct s3_call *call = &client->call;
    size_t count = page->keys.count - first < BATCH_KEYS ? page->keys.count - first : BATCH_KEYS;
    bool deleted = false;
    do {
        AUTO_TEXT struct text document = {0};
        for (size_t i = first; i < first + count; i++)
            s3_xml_add_deletion(&document, page->keys.items[i], page->ids.items[i]);
        s3_arm_deletions(call, client->endpoint, &document);
        deleted = s3_call_end(call, s3_client_transfer(call, client->agent)) &&
                  s3_call_answered(call, "DeleteResult");
    } while (s3_client_again(client));
    if (text_equal(call->answer.root, "DeleteResult") && call->answer.failures < count)
        page->purge->done.objects += count - call->answer.failures;
    page->purge->locked += call->answer.locked;
    return deleted ? 0 : s3_diagnose(call, "removing our objects", err);
}

/* One walk through the folder. A key that cannot be deleted does not hold up the others. */
static int purge_pass(struct s3_client *client, struct s3_purge *purge, uint64_t *found,
                      struct error *err)
{
    AUTO_PAGE struct page page = {.purge = purge};
    char after[S3_TOKEN_BYTES] = "";
    int rc = 0;
    purge->locked = 0;
    for (bool more = true; more;) {
        if (!list_objects(client, &page, purge->config->versioned, after))
            return s3_diagnose(&client->call, "listing our objects", err);
        more = turn_page(&client->call.answer, after);
        *found += page.keys.count;
        for (size_t first = 0; first < page.keys.count && !purge->count_only; first += BATCH_KEYS) {
            if (delete_batch(client, &page, first, err) == 0)
                continue;
            rc = -EIO;
            if (!client->call.answer.failures)
                return rc;
        }
        if (more)
            s3_client_renew_patience(client);
    }
    return rc;
}

struct census {
    uint64_t entries, markers;
};

static bool take_census(struct s3_client *client, struct s3_purge *purge, bool versioned,
                        struct census *census)
{
    AUTO_PAGE struct page page = {.purge = purge};
    char after[S3_TOKEN_BYTES] = "";
    *census = (struct census){0};
    do {
        s3_client_renew_patience(client);
        if (!list_objects(client, &page, versioned, after))
            return false;
        census->entries += page.keys.count;
        census->markers += page.markers;
    } while (turn_page(&client->call.answer, after));
    return true;
}

static void add_count(struct text *out, uint64_t count, const char *noun)
{
    text_printf(out, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

/* NULL if the keys may not even list it. */
static const char *describe_left(struct s3_client *client, struct s3_purge *purge)
{
    const struct s3_config *config = purge->config;
    AUTO_TEXT struct text left = {0};
    struct census census;
    purge->unlisted = config->versioned && !take_census(client, purge, true, &census);
    if (config->versioned && !purge->unlisted) {
        add_count(&left, census.entries - census.markers, "version");
        if (purge->locked)
            text_printf(&left, " (%" PRIu64 " locked)", purge->locked);
        text_add(&left, " and ");
        add_count(&left, census.markers, "delete marker");
    } else if (take_census(client, purge, false, &census)) {
        add_count(&left, census.entries, "object");
        if (config->versioned)
            text_add(&left, ", and versions and delete markers that these keys cannot list");
    } else {
        return NULL;
    }
    return arena_text(left.data);
}

int s3_purge_tell_left(const struct s3_purge *purge, struct error *err)
{
    if (!purge->left)
        return -EIO;
    return error_set(err, EIO, "%s/%s* still holds %s; %s", purge->config->options.bucket,
                     purge->folder, purge->left, err->text);
}

int s3_purge_objects(struct s3_purge *purge, struct error *err)
{
    AUTO_S3_CLIENT struct s3_client client;
    s3_client_init(&client, purge->config, purge->agent);
    /* Only a pass that finds nothing shows that nothing is left. */
    uint64_t fewest = UINT64_MAX;
    for (int pass = 0; pass < MOST_PASSES && s3_client_has_patience(&client); pass++) {
        uint64_t found = 0;
        int rc = purge_pass(&client, purge, &found, err);
        if (purge->count_only)
            purge->done.objects += found;
        /* A server that is silent, failing or throttling would not give a listing either. */
        long status = client.call.now.status;
        bool refused = client.call.now.result == CURLE_OK && status < 500 && status != S3_THROTTLED;
        if (rc < 0 && refused && !purge->count_only)
            purge->left = describe_left(&client, purge);
        if (rc < 0 || !found || purge->count_only)
            return rc;
        if (found < fewest) {
            fewest = found;
            s3_client_renew_patience(&client);
        }
    }
    return error_set(err, EBUSY, "objects keep appearing under %s; is a run still going?",
                     purge->folder);
}

struct purger {
    pthread_t thread;
    struct s3_purge purge;
    const struct s3_dataset *dataset;
    _Atomic size_t *next_lane;
};

static void *purge_lanes(void *context)
{
    struct purger *purger = context;
    const struct s3_dataset *dataset = purger->dataset;
    AUTO_S3_CLIENT struct s3_client client;
    s3_client_init(&client, dataset->config, purger->purge.agent);
    struct error err;
    for (size_t lane; (lane = (*purger->next_lane)++) < dataset->lane_count;) {
        struct s3_key folder = s3_dataset_lane_folder(dataset, lane);
        purger->purge.folder = folder.text;
        uint64_t found = 0;
        s3_client_renew_patience(&client);
        if (dataset->lanes[lane].next && purge_pass(&client, &purger->purge, &found, &err) < 0)
            break; /* the purge of the whole folder meets it again, and reports it */
    }
    return NULL;
}

int s3_purge_dataset(struct s3_purge *purge, const struct s3_dataset *dataset, struct error *err)
{
    uint64_t held = 0;
    for (size_t i = 0; i < dataset->lane_count; i++)
        held += s3_lane_count(&dataset->lanes[i]);
    struct purger purgers[PURGERS];
    _Atomic size_t next_lane = 0;
    size_t started = 0;
    for (; held > MANY_OBJECTS && started < PURGERS; started++) {
        struct purger *purger = &purgers[started];
        *purger = (struct purger){.purge = {.config = purge->config, .agent = purge->agent},
                                  .dataset = dataset,
                                  .next_lane = &next_lane};
        if (pthread_create(&purger->thread, NULL, purge_lanes, purger) != 0)
            break;
    }
    for (size_t i = 0; i < started; i++) {
        pthread_join(purgers[i].thread, NULL);
        purge->done.objects += purgers[i].purge.done.objects;
    }
    return s3_purge_objects(purge, err);
}

/* Any endpoint can abort an upload, but the listing has to go on at the one that it began at. */
static bool abort_upload(struct s3_client *client, const char *key, const char *id)
{
    size_t lister = client->endpoint;
    bool aborted = false;
    do {
        s3_request_query(s3_client_begin(client, "DELETE", key), "uploadId", id);
        aborted = s3_client_send(client, NULL);
    } while (s3_client_again(client));
    client->endpoint = lister;
    if (aborted)
        s3_client_renew_patience(client);
    return aborted;
}

static bool abort_uploads(struct s3_client *client, const struct page *page, struct map *seen)
{
    for (size_t i = 0; i < page->keys.count; i++) {
        const char *id = page->ids.items[i];
        if (!*id || map_get(seen, id, NULL))
            continue;
        bool aborted = page->purge->count_only;
        if (!aborted)
            aborted = abort_upload(client, page->keys.items[i], id);
        if (!aborted && client->call.now.status != 404)
            return false;
        page->purge->done.uploads += aborted;
        map_put(seen, id, NULL, seen);
    }
    return true;
}

static bool purge_uploads_under(struct s3_client *client, struct s3_purge *purge,
                                const char *prefix, struct map *seen)
{
    AUTO_PAGE struct page page = {.purge = purge};
    char after[S3_TOKEN_BYTES] = "";
    for (bool more = true; more;) {
        struct s3_request *request = s3_client_begin(client, "GET", NULL);
        if (*after)
            s3_request_query(request, "key-marker", after);
        s3_request_query(request, "prefix", prefix);
        s3_request_query(request, "uploads", "");
        if (!send_listing(client, &page, "ListMultipartUploadsResult"))
            return client->call.now.status == 404;
        more = *prefix && turn_page(&client->call.answer, after);
        if (!abort_uploads(client, &page, seen))
            return false;
    }
    return true;
}

/*
 * MinIO takes the prefix of this listing as a whole key. With no prefix it lists, in one page, the
 * uploads that began at the node that is asked. So every endpoint is asked both ways.
 */
int s3_purge_uploads(struct s3_purge *purge, struct error *err)
{
    AUTO_S3_CLIENT struct s3_client client;
    s3_client_init(&client, purge->config, purge->agent);
    AUTO_MAP struct map seen = {0}; /* uploads, by their ids */
    const char *doing = "aborting our multipart uploads";
    bool swept = false;
    int rc = 0;
    const struct s3_call *call = &client.call;
    for (; client.endpoint < purge->config->endpoint_count; client.endpoint++) {
        bool done = purge_uploads_under(&client, purge, purge->folder, &seen);
        swept |= done;
        done = done && purge_uploads_under(&client, purge, "", &seen);
        /* A node that is down is passed over. One that throttles or refuses an abort keeps them. */
        if (!done &&
            (call->now.status == S3_THROTTLED || text_equal(call->request.method, "DELETE")))
            rc = s3_diagnose(call, doing, err);
        if (rc < 0 && !s3_client_has_patience(&client))
            break;
    }
    return swept || rc < 0 ? rc : s3_diagnose(call, doing, err);
}
