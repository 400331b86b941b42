/* Puts results in an order of their own, and merges all but their lists of records. */
#include "result/merge.h"

#include <string.h>

#include "core/doc.h"
#include "core/map.h"
#include "core/random.h"
#include "result/file.h"

struct source {
    struct result *result;
    uint64_t digest; /* orders runs that started in the same second, and shows repeats */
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
    int order = strcmp(x->result->started ? x->result->started : "",
                       y->result->started ? y->result->started : "");
    return order ? order : (x->digest > y->digest) - (x->digest < y->digest);
}

static struct result_list sorted_without_repeats(const struct result_list *results)
{
    struct LIST_OF(struct source) sources = {0};
    EACH(result, *results) {
        json_auto_t *json = results->count > 1 ? result_to_json(result) : NULL;
        *APPEND(sources) = (struct source){result, json ? digest_of(json) : 0};
    }
    list_sort(&sources, oldest_first);
    struct result_list sorted = {0};
    EACH(source, sources)
        if (!source_index || oldest_first(sources.items[source_index - 1], source) != 0)
            PUSH(sorted, source->result);
    return sorted;
}

static bool has_drives(const struct result *result)
{
    return result->drive.count || result->jbod.count;
}

static bool has_network(const struct result *result)
{
    EACH(link, result->net.links)
        if (!net_link_is_loopback(link) && !link->rate.duplex)
            return true;
    EACH(node, result->net.nodes)
        if (!node->loopback)
            return true;
    return false;
}

static bool made_by(const struct result *result, const char *command)
{
    return result->command && text_starts(result->command, command);
}

static json_t *merged_options(const struct result_list *results)
{
    bool measured = false, networked = false, s3_knows_clients = false;
    EACH(result, *results) {
        networked |= has_network(result);
        measured |= has_drives(result);
        s3_knows_clients |= result->s3.clients != NULL;
    }
    json_t *options = arena_json(json_object()), *value;
    bool quick = false;
    EACH(result, *results) {
        struct options own = result_options(result);
        /* A plan's figures must not stand in for measurements, nor an S3 run's options. */
        bool plan = own.report.drive_read > 0 || own.report.drive_write > 0;
        if ((measured && plan) || made_by(result, "s3"))
            continue;
        bool nic_stood_in = networked && !has_network(result);
        const char *key;
        json_object_foreach(result->options, key, value)
            if ((record_field(report_options_type(), key) || text_equal(key, "obj_size")) &&
                !(nic_stood_in && text_equal(key, "nic")))
                json_object_set(options, key, value);
        /* One quick run makes the whole a quick one. */
        if (!quick && !made_by(result, "baseline")) {
            doc_set_str(options, "profile", own.run.profile);
            quick = text_equal(own.run.profile, "quick");
        }
    }
    if (s3_knows_clients)
        json_object_del(options, "clients");
    return options;
}

static size_t hosts_in(const struct topology *topology)
{
    size_t count = 0;
    EACH(pool, topology->pools)
        count += pool->hosts.count;
    return count;
}

/*
 * Runs on single nodes add up to one pool, not to a pool each. So only a run that named several
 * pools, or one that covered every host, can speak for the cluster.
 */
static struct topology merged_topology(const struct result_list *results)
{
    struct topology best = {0}, none = {0};
    AUTO_MAP struct map hosts = {0};
    EACH(result, *results) {
        const struct topology *own = has_drives(result) ? &result->topology : &none;
        if (own->pools.count > best.pools.count ||
            (own->pools.count == best.pools.count && hosts_in(own) >= hosts_in(&best)))
            best = *own;
        EACH(drive, result->drive)
            map_add(&hosts, drive->host, NULL);
        EACH(node, result->jbod)
            map_add(&hosts, node->host, NULL);
    }
    return best.pools.count > 1 || hosts_in(&best) >= map_count(&hosts) ? best : none;
}

/* Operations from different runs end up in one list, so each takes its run's particulars along. */
static void label_operations(const struct s3_section *s3)
{
    EACH(operation, s3->operations) {
        if (!operation->workload)
            operation->workload = s3->workload;
        if (!operation->clients)
            operation->clients = s3->clients;
        if (!HAS(operation, object_size) && HAS(s3, object_size))
            SET(operation, object_size, s3->object_size);
    }
}

/*
 * A test of one pair credits both ends with the slower one's rate. Among more hosts only its links
 * count, so that each node is worth its best one and a slow node's partner is not blamed.
 */
static void reduce_pairs_to_links(const struct result_list *results)
{
    AUTO_MAP struct map hosts = {0};
    EACH(result, *results)
        EACH(node, result->net.nodes)
            map_add(&hosts, node->host, NULL);
    EACH(result, *results)
        if (map_count(&hosts) > 2 && result->net.nodes.count == 2 && result->net.links.count)
            EACH(node, result->net.nodes)
                node->tx = node->rx = (struct figure){0};
}

/* A mesh that finished is better than one that did not, and then the one with more hosts. */
static size_t lockstep_merit(const struct net_lockstep *lockstep)
{
    if (!net_lockstep_present(lockstep))
        return 0;
    return lockstep->rate.error ? 1 : 2 + lockstep->hosts.count;
}

static struct net_section merged_net(const struct result_list *results)
{
    struct net_section net = {0};
    EACH(result, *results) {
        struct net_lockstep best = net.lockstep;
        record_overlay(net_section_type(), &net, &result->net);
        if (lockstep_merit(&best) > lockstep_merit(&net.lockstep))
            net.lockstep = best;
    }
    return net;
}

static struct result *merge_several(const struct result_list *results)
{
    struct result *merged = ARENA_NEW(struct result);
    struct result sums = {0};
    EACH(result, *results) {
        record_overlay(result_type(), merged, result); /* the newest stands, but for what follows */
        if (!sums.started)
            sums.started = result->started;
        sums.seconds += result->seconds;
        sums.incomplete |= result->incomplete;
        EACH(finding, result->findings)
            PUSH(sums.findings, finding);
        label_operations(&result->s3);
    }
    merged->version = hwceil_version();
    merged->command = "report";
    merged->started = sums.started;
    SET(merged, seconds, sums.seconds);
    merged->incomplete = merged->has.incomplete = sums.incomplete;
    merged->findings = sums.findings;
    merged->plan = (struct plan){0};
    merged->options = merged_options(results);
    merged->topology = merged_topology(results);
    merged->net = merged_net(results);
    merge_names(results);
    reduce_pairs_to_links(results);
    merge_records(results, merged);
    return merged;
}

int result_merge(struct result_list results, struct result **merged, struct error *err)
{
    results = sorted_without_repeats(&results);
    if (results.count == 1) {
        *merged = results.items[0];
        return 0;
    }
    *merged = merge_several(&results);
    int rc = result_validate(*merged, err);
    if (rc < 0)
        error_prefix(err, "with the files merged");
    return rc;
}
