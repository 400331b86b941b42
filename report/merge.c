/* Puts documents in an order of their own, and merges all but their lists of records. */
#include <stdlib.h>
#include <string.h>

#include "core/random.h"
#include "report/load.h"
#include "report/merge_names.h"
#include "report/merge_records.h"
#include "report/survey.h"

struct source {
    json_t *doc;
    uint64_t digest;
};

static uint64_t digest_text(const char *text)
{
    uint64_t digest = 0;
    for (; *text; text++)
        digest = random_mix(digest + (unsigned char)*text);
    return digest;
}

/* The same however the text was laid out. The parser has bounded the depth. */
static uint64_t digest_of(json_t *value)
{
    uint64_t digest = json_is_number(value) ? 0 : (uint64_t)json_typeof(value) + 1;
    double number = json_number_value(value);
    const char *key;
    json_t *member;
    if (json_is_number(value))
        memcpy(&digest, &number, sizeof digest);
    if (json_is_string(value))
        digest += digest_text(json_string_value(value));
    DOC_EACH(item, value)
        digest = random_mix(digest + digest_of(item));
    json_object_foreach(value, key, member)
        digest += random_mix(digest_text(key) + digest_of(member));
    return random_mix(digest);
}

static int oldest_first(const void *a, const void *b)
{
    const struct source *x = a, *y = b;
    int order = strcmp(doc_str(x->doc, "started", ""), doc_str(y->doc, "started", ""));
    return order ? order : (x->digest > y->digest) - (x->digest < y->digest);
}

static json_t *sorted_without_repeats(const json_t *docs)
{
    size_t count = json_array_size(docs);
    AUTO_FREE struct source *sources = xcalloc(count + 1, sizeof *sources);
    DOC_EACH(doc, docs)
        sources[doc_index] = (struct source){doc, count > 1 ? digest_of(doc) : 0};
    qsort(sources, count, sizeof *sources, oldest_first);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        if (!i || oldest_first(&sources[i - 1], &sources[i]) != 0 ||
            !json_equal(sources[i - 1].doc, sources[i].doc))
            json_array_append(sorted, sources[i].doc);
    return sorted;
}

static bool has_drives(const json_t *doc)
{
    return json_array_size(doc_get(doc, "drive")) || json_array_size(doc_get(doc, "jbod"));
}

static bool has_network(const json_t *doc)
{
    DOC_EACH(link, doc_get(doc_get(doc, "net"), "links"))
        if (!survey_is_loopback(link) && !doc_bool(link, "duplex"))
            return true;
    DOC_EACH(node, doc_get(doc_get(doc, "net"), "nodes"))
        if (!doc_bool(node, "loopback"))
            return true;
    return false;
}

static json_t *merged_options(const json_t *docs)
{
    bool measured = false, networked = false, s3_knows_clients = false, quick = false;
    DOC_EACH(doc, docs) {
        networked |= has_network(doc);
        measured |= has_drives(doc);
        s3_knows_clients |= doc_get(doc_get(doc, "s3"), "clients") != NULL;
    }
    json_t *options = json_object();
    DOC_EACH(doc, docs) {
        json_t *own = doc_get(doc, "options"), *value;
        const char *key, *profile = doc_str(own, "profile", NULL);
        /* A plan's figures must not stand in for measurements, nor an S3 run's options for these.
         */
        bool plan = doc_get(own, "drive_read") || doc_get(own, "drive_write");
        if ((measured && plan) || text_starts(doc_str(doc, "command", ""), "s3"))
            continue;
        bool nic_stood_in = networked && !has_network(doc);
        json_object_foreach(own, key, value)
            if (settings_has_key(key) && !(nic_stood_in && text_equal(key, "nic")))
                json_object_set(options, key, value);
        if (!quick && !text_starts(doc_str(doc, "command", ""), "baseline"))
            doc_set_str(options, "profile", profile);
        quick = text_equal(doc_str(options, "profile", NULL), "quick");
    }
    if (s3_knows_clients)
        json_object_del(options, "clients");
    return options;
}

static size_t hosts_in(const json_t *topology)
{
    size_t count = 0;
    DOC_EACH(pool, doc_get(topology, "pools"))
        count += json_array_size(doc_get(pool, "hosts"));
    return count;
}

/*
 * Runs on single nodes add up to one pool, not to a pool each. So only a run that named several
 * pools, or one that covered every host, can speak for the cluster.
 */
static json_t *merged_topology(const json_t *docs)
{
    json_t *best = NULL;
    size_t best_pools = 0;
    json_auto_t *hosts = json_object();
    DOC_EACH(doc, docs) {
        json_t *topology = has_drives(doc) ? doc_get(doc, "topology") : NULL;
        size_t pools = json_array_size(doc_get(topology, "pools"));
        if (pools > best_pools || (pools == best_pools && hosts_in(topology) >= hosts_in(best))) {
            best = topology;
            best_pools = pools;
        }
        DOC_EACH(record, doc_get(doc, "drive"))
            doc_set_bool(hosts, doc_str(record, "host", ""), true);
        DOC_EACH(record, doc_get(doc, "jbod"))
            doc_set_bool(hosts, doc_str(record, "host", ""), true);
    }
    return best_pools > 1 || hosts_in(best) >= json_object_size(hosts) ? best : NULL;
}

/* Operations from different runs end up in one list, so each takes its run's particulars along. */
static void label_operations(const json_t *s3)
{
    static const char *const keys[] = {"workload", "object_size", "clients"};
    DOC_EACH(operation, doc_get(s3, "operations"))
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (doc_get(s3, keys[i]) && !doc_get(operation, keys[i]))
                json_object_set(operation, keys[i], doc_get(s3, keys[i]));
}

static size_t lockstep_merit(const json_t *lockstep)
{
    if (!lockstep)
        return 0;
    return doc_get(lockstep, "error") ? 1 : 2 + json_array_size(doc_get(lockstep, "hosts"));
}

/*
 * A test of one pair credits both ends with the slower one's rate. Among more hosts only its links
 * count, so that each node is worth its best one and a slow node's partner is not blamed.
 */
static void reduce_pairs_to_links(const json_t *docs)
{
    json_auto_t *hosts = json_object();
    DOC_EACH(doc, docs)
        DOC_EACH(node, doc_get(doc_get(doc, "net"), "nodes"))
            doc_set_bool(hosts, doc_str(node, "host", ""), true);
    DOC_EACH(doc, json_object_size(hosts) > 2 ? docs : NULL) {
        const json_t *net = doc_get(doc, "net");
        if (json_array_size(doc_get(net, "nodes")) != 2 || !json_array_size(doc_get(net, "links")))
            continue;
        DOC_EACH(node, doc_get(net, "nodes"))
            for (size_t way = 0; way < WAY_COUNT; way++)
                json_object_del(node, way_keys[way]);
    }
}

static json_t *merged_net(const json_t *docs)
{
    json_t *net = NULL, *lockstep = NULL;
    DOC_EACH(doc, docs) {
        json_t *own = doc_get(doc, "net");
        if (!own)
            continue;
        net = net ? net : json_object();
        json_object_update(net, own);
        if (lockstep_merit(doc_get(own, "lockstep")) >= lockstep_merit(lockstep))
            lockstep = doc_get(own, "lockstep");
    }
    doc_set(net, "lockstep", json_incref(lockstep));
    return net;
}

static json_t *merge_several(const json_t *docs)
{
    static const char *const dropped[] = {"started", "topology", "incomplete", "plan"};
    json_t *merged = json_object(), *findings = json_array();
    const char *started = NULL;
    double seconds = 0;
    bool incomplete = false;
    DOC_EACH(doc, docs) {
        json_object_update(merged, doc); /* of anything not named here, the newest stands */
        started = started ? started : doc_str(doc, "started", NULL);
        seconds += doc_real(doc, "seconds", 0);
        incomplete |= doc_bool(doc, "incomplete");
        json_array_extend(findings, doc_get(doc, "findings"));
        label_operations(doc_get(doc, "s3"));
    }
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        json_object_del(merged, dropped[i]);
    doc_set_str(merged, "version", doc_version());
    doc_set_str(merged, "command", "report");
    doc_set_str(merged, "started", started);
    doc_set_real(merged, "seconds", seconds);
    if (incomplete)
        doc_mark_incomplete(merged);
    doc_set(merged, "options", merged_options(docs));
    doc_set(merged, "topology", json_incref(merged_topology(docs)));
    doc_set(merged, "net", merged_net(docs));
    doc_set(merged, "findings", findings);
    merge_names(docs);
    reduce_pairs_to_links(docs);
    merge_records(docs, merged);
    return merged;
}

int load_merge(const json_t *docs, json_t **merged, struct error *err)
{
    json_auto_t *sorted = sorted_without_repeats(docs);
    if (json_array_size(sorted) == 1) {
        *merged = json_incref(json_array_get(sorted, 0));
        return 0;
    }
    *merged = merge_several(sorted);
    int rc = load_validate(*merged, err);
    if (rc < 0) {
        error_prefix(err, "with the files merged");
        json_decref(*merged);
        *merged = NULL;
    }
    return rc;
}
