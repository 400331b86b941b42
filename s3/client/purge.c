#include "s3/client/purge.h"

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
};

static void page_clear(struct page *page)
{
    strlist_free(&page->keys);
    strlist_free(&page->ids);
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
    AUTO_FREE char *name = xstrndup(run, S3_RUN_DIGITS);
    if (!texts_have(&page->purge->done.runs, name))
        PUSH(page->purge->done.runs, arena_text(name));
}

static bool send_listing(struct s3_client *client, struct page *page, const char *root)
{
    struct s3_visitor visitor = {take_entry, page};
    page_clear(page);
    client->call.now.visitor = &visitor;
    bool listed = s3_client_send(client, root);
    client->call.now.visitor = NULL;
    return listed;
}

/* Pages go on from the last key, which works even when that key has just been deleted. */
static bool list_objects(struct s3_client *client, struct page *page, const char *after)
{
    bool versioned = page->purge->config->versioned, listed = false;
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
    return deleted ? 0 : s3_diagnose(call, "removing our objects", err);
}

/* One walk through the folder. A key that cannot be deleted does not hold up the others. */
static int purge_pass(struct s3_client *client, struct s3_purge *purge, uint64_t *found,
                      struct error *err)
{
    AUTO_PAGE struct page page = {.purge = purge};
    char after[S3_TOKEN_BYTES] = "";
    int rc = 0;
    for (bool more = true; more;) {
        if (!list_objects(client, &page, after))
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

static bool abort_uploads(struct s3_client *client, const struct page *page, struct map *seen)
{
    for (size_t i = 0; i < page->keys.count; i++) {
        const char *id = page->ids.items[i];
        if (!*id || map_get(seen, id, NULL))
            continue;
        bool aborted = page->purge->count_only;
        if (!aborted) {
            s3_request_query(s3_client_begin(client, "DELETE", page->keys.items[i]), "uploadId",
                             id);
            aborted = s3_client_send(client, NULL);
        }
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
    bool swept = false;
    for (; client.endpoint < purge->config->endpoint_count; client.endpoint++) {
        if (!purge_uploads_under(&client, purge, purge->folder, &seen))
            continue;
        swept = true;
        purge_uploads_under(&client, purge, "", &seen);
    }
    return swept ? 0 : s3_diagnose(&client.call, "aborting our multipart uploads", err);
}
