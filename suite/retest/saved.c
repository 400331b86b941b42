/* What is taken over from a saved run. It is data: nothing in it may start a program or destroy. */
#include <string.h>
#include <unistd.h>

#include "core/limits.h"
#include "result/merge.h"
#include "suite/retest/retest.h"

/* Only these shape the load. Any other option of a saved run counts only if it is given again. */
static const char *const load_options[] = {
    "profile",       "duration",    "count",      "block-size", "depth", "engine", "pattern",
    "size",          "write-limit", "verify",     "read-only",  "poll",  "steady", "steady-limit",
    "stall-timeout", "threads",     "streams",    "bidir",      "pairs", "copy",   "congestion",
    "port",          "data-net",    "client-net", "net-budget"};

static bool is_repeatable(const struct result *run)
{
    static const char *const commands[] = {"qualify", "retest", "drive", "jbod",
                                           "objects", "cpu",    "net"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_equal(run->command, commands[i]))
            return !result_options(run).net.listen && !result_options(run).net.connect;
    return false;
}

static bool could_show(const char *section, const struct finding *finding)
{
    bool of_clients = section && text_starts(section, "client_net");
    if (!of_clients && !(section && text_starts(section, "net")))
        return !finding_is_of_network(finding);
    return finding_is_of_network(finding) &&
           of_clients == (finding_network(finding) == NETWORK_CLIENT);
}

/* A finding with no `run` was derived from whichever figures stand. */
static bool gave_a_doubt(const struct retest *retest, size_t index)
{
    const struct merged_run_list *runs = &retest->before->runs;
    if (!runs->count || retest->everything)
        return true;
    EACH(finding, retest->doubts) {
        if (finding->run == index + 1)
            return true;
        EACH(gave, runs->items[index]->gave)
            if (!finding->run && (!finding->host || texts_have(&gave->hosts, finding->host)) &&
                could_show(gave->section, finding))
                return true;
    }
    return false;
}

/* A run of one network learns the name of the other from the newest that had both. */
static const struct result *with_both_networks(const struct result *run,
                                               const struct result_list *runs)
{
    struct net_options both = {0};
    EACH(other, *runs)
        if (result_options(other).net.client_net)
            both = result_options(other).net;
    if (!both.client_net || result_options(run).net.client_net)
        return run;
    struct result *copy = record_copy(result_type(), run);
    copy->options = arena_json(run->options ? json_copy(run->options) : json_object());
    doc_set_str(copy->options, "client_net", both.client_net);
    if (!net_section_present(&run->net)) {
        json_object_del(copy->options, "data_net");
        doc_set_str(copy->options, "data_net", both.data_net);
    }
    return copy;
}

/* Only a run that is as strong can replace its evidence. */
const struct result *retest_model_run(const struct retest *retest)
{
    struct result_list runs = result_sources((struct result *)retest->before);
    const struct result *best = NULL;
    bool best_gave = false;
    EACH(run, runs) {
        bool gave = gave_a_doubt(retest, run_index);
        if (!is_repeatable(run) || (best_gave && !gave))
            continue;
        if (!best || gave != best_gave || run_strength(run, true) >= run_strength(best, true)) {
            best = run;
            best_gave = gave;
        }
    }
    return best ? with_both_networks(best, &runs) : NULL;
}

static const char *as_typed(const json_t *value)
{
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    if (json_is_number(value))
        return arena_printf("%.15g", json_number_value(value));
    return json_string_value(value);
}

int retest_load_arguments(const struct result *run, const struct opt_group *groups,
                          struct strlist *arguments, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(load_options); i++) {
        const struct opt_row *row = opt_find(groups, load_options[i]);
        AUTO_FREE char *key = row ? opt_key(row) : NULL;
        const json_t *value = row ? json_object_get(run->options, key) : NULL;
        /* Typed, the default --duration would keep windows from ending early. */
        if (!value || json_is_null(value) ||
            (row->fallback_key && json_is_true(json_object_get(run->options, row->fallback_key))))
            continue;
        if (!as_typed(value))
            return error_set(err, EINVAL, "options.%s is not a value that --%s takes", key,
                             row->name);
        strlist_add(arguments, arena_printf("--%s=%s", row->name, as_typed(value)));
    }
    return 0;
}

static void add_drive(struct pool *pool, struct map *known, const char *host, const char *path)
{
    struct host_paths *own = map_get(known, host, NULL);
    if (!own) {
        map_put(known, host, NULL, own = APPEND(pool->paths_by_host));
        own->host = PUSH(pool->hosts, host);
    }
    if (!texts_have(&own->paths, path))
        PUSH(own->paths, path);
}

/* Runs on single nodes, once merged, have none of their own. */
static struct topology topology_of(const struct result *before)
{
    if (before->topology.pools.count)
        return before->topology;
    AUTO_MAP struct map known = {0};
    struct topology topology = {0};
    struct pool *pool = ARENA_NEW(struct pool);
    EACH(node, before->jbod)
        EACH(drive, node->drives)
            add_drive(pool, &known, node->host, drive->path);
    EACH(drive, before->drive)
        add_drive(pool, &known, drive->host, drive->path);
    if (pool->hosts.count)
        PUSH(topology.pools, pool);
    return topology;
}

/* A run that was local to another machine must not be repeated on this one's drives. */
static bool is_this_machine(const struct targets *targets)
{
    char name[LIMIT_HOST_NAME_BYTES + 1] = "";
    gethostname(name, sizeof name - 1);
    return targets->count == 1 && text_equal(targets->hosts[0].name, name);
}

int retest_targets(const struct result *before, const struct result *run, struct targets *targets,
                   struct error *err)
{
    struct topology topology = topology_of(before);
    struct texts others = {0};
    EACH(node, before->net.nodes)
        if (!node->imported)
            PUSH(others, node->host);
    /* Where no path worked, only the paths tell who took part. */
    EACH(path, run->net.paths)
        if (!run->net.nodes.count && path->from && !texts_have(&others, path->from))
            PUSH(others, path->from);
    EACH(node, before->cpu)
        PUSH(others, node->host);
    /* `net` has no topology, and a host that it lost has no record. */
    EACH(finding, before->findings)
        if (!topology.pools.count && finding->host && finding_stopped_a_test(finding))
            PUSH(others, finding->host);
    int rc = targets_of_saved(&topology, &others, false, targets, err);
    if (rc == 0 && !targets->count)
        return error_set(err, EINVAL, "it names no host to measure");
    if (rc < 0 || (is_this_machine(targets) && !result_options(run).cluster.hosts))
        return rc;
    targets_free(targets);
    return targets_of_saved(&topology, &others, true, targets, err);
}
