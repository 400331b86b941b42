/* Takes the steps of merging in turn, and merges all but the records and the findings. */
#include "result/file.h"
#include "result/finding.h"
#include "result/merge/evidence.h"
#include "result/trial.h"

static size_t hosts_in(const struct topology *topology)
{
    AUTO_MAP struct map hosts = {0};
    EACH(pool, topology->pools)
        EACH(host, pool->hosts)
            map_add(&hosts, host, NULL);
    return map_count(&hosts);
}

static size_t drives_in(const struct topology *topology)
{
    size_t count = 0;
    EACH(pool, topology->pools)
        EACH(host, pool->hosts)
            count += pool_paths(pool, host_index)->count;
    return count;
}

static bool is_as_wide(const struct topology *a, const struct topology *b)
{
    if (a->pools.count != b->pools.count)
        return a->pools.count > b->pools.count;
    return hosts_in(a) != hosts_in(b) ? hosts_in(a) > hosts_in(b) : drives_in(a) >= drives_in(b);
}

/*
 * Runs on single nodes add up to one pool, not to a pool each. So only a run that named several
 * pools and hosts, or one that covered every host, can speak for the cluster. A plan's topology
 * stands where no drive was measured.
 */
static struct topology merged_topology(const struct result_list *results)
{
    struct topology best = {0}, none = {0}, planned = {0};
    AUTO_MAP struct map hosts = {0};
    EACH(result, *results) {
        if (result->topology.planned)
            planned = result->topology;
        const struct topology *own =
            result->drive.count || result->jbod.count ? &result->topology : &none;
        if (is_as_wide(own, &best))
            best = *own;
        EACH(drive, result->drive)
            map_add(&hosts, drive->host, NULL);
        EACH(node, result->jbod)
            map_add(&hosts, node->host, NULL);
    }
    if (!map_count(&hosts))
        return planned;
    size_t named = hosts_in(&best);
    return (best.pools.count > 1 && named > 1) || named >= map_count(&hosts) ? best : none;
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

/* A test of one pair credits both ends with the slower one's rate, which the judge must know. */
static void label_pair(const struct net_section *net)
{
    if (net->nodes.count != 2 || !net->links.count)
        return;
    EACH(node, net->nodes)
        for (enum way way = 0; way < WAY_COUNT; way++)
            if (figure_present(&node->way[way]))
                node->way[way].partner = net->nodes.items[!node_index]->host;
}

/* A run is the same run whatever was worked out from it, and whichever file it came in. */
static struct result_list runs_of(const struct result_list *files)
{
    struct result_list runs = {0};
    EACH(file, *files) {
        struct result_list sources = result_sources(file);
        EACH(source, sources) {
            struct result *run = PUSH(runs, record_copy(result_type(), source));
            findings_drop_derived(run);
            run->has.findings = false;
            run->ceiling = (struct ceiling){0};
            run->what_if = (struct what_if){0};
            run->plan = (struct plan){0};
            run->sign_off = (struct sign_off){0};
            run->no_ceiling = NULL;
            UNSET(run, verdict);
            UNSET(run, exit_status);
            label_operations(&run->s3);
            label_pair(&run->net);
            label_pair(&run->client_net);
            EACH(tried, run->trial.runs)
                trial_run_drop_judged(tried);
        }
    }
    merge_names(&runs);
    merge_sort_out_clients(&runs);
    return merge_in_order(&runs);
}

static void take_runs(struct merging *merging, const struct result_list *results)
{
    size_t age = 0;
    const char *started = NULL;
    EACH(result, *results) {
        age += result->started && !text_equal(started, result->started);
        started = result->started;
        *APPEND(merging->runs) =
            (struct run){result, result_index + 1, age, .strength = run_strength(result, false),
                         .drive_strength = run_strength(result, true)};
    }
}

/* All but the records and the findings. The newest stands, where nothing else is said. */
static struct result *merge_headers(const struct result_list *results)
{
    struct result *merged = ARENA_NEW(struct result);
    const char *started = NULL;
    double seconds = 0;
    const struct s3_cluster *cluster = NULL;
    EACH(result, *results) {
        record_overlay(result_type(), merged, result);
        started = started ? started : result->started;
        if (result->s3.cluster.servers.count)
            cluster = &result->s3.cluster;
        seconds += result->seconds;
    }
    if (cluster)
        merged->s3.cluster = *cluster;
    merged->version = hwceil_version();
    merged->command = "report";
    merged->started = started;
    SET(merged, seconds, seconds);
    merged->options = merge_options(results);
    merged->topology = merged_topology(results);
    return merged;
}

static struct result *merge_runs(const struct result_list *results, result_judge *judge,
                                 const struct options *given)
{
    struct merging merging = {0};
    struct finding_list notes = {0};
    struct result *merged = merge_headers(results);
    take_runs(&merging, results);
    merge_tell_networks_apart(&merging, &notes);
    merge_gather(&merging);
    merge_excuse_partners(&merging);
    merge_replace(&merging);
    merge_findings(&merging, merged);
    merge_show_failures(&merging, judge, given, merged);
    merge_compose(&merging, NULL, merged, &notes);
    EACH(note, notes)
        PUSH(merged->findings, note);
    merge_keep_runs(&merging, merged);
    merge_list_contributions(merged);
    map_free(&merging.by_host);
    return merged;
}

static bool started_together(const struct result_list *results)
{
    const char *first = results->items[0]->started;
    EACH(result, *results)
        if (result->started != first && !text_equal(result->started, first))
            return false;
    return true;
}

int result_merge(struct result_list results, result_judge *judge, const struct options *given,
                 struct result **merged, struct error *err)
{
    /* One file, however often it is given, stays as it is. */
    if (started_together(&results) && merge_in_order(&results).count == 1) {
        *merged = results.items[0];
        return 0;
    }
    results = runs_of(&results);
    int rc = 0;
    EACH(run, results)
        rc = rc < 0 ? rc : result_validate(run, err);
    if (rc == 0) {
        *merged = merge_runs(&results, judge, given);
        rc = result_validate(*merged, err);
    }
    if (rc < 0)
        error_prefix(err, "with the files merged");
    return rc;
}
