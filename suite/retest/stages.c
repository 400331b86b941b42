/* Chooses the hosts and paths for each of qualify's stages. */
#include "netperf/mesh/recheck.h"
#include "suite/retest/retest.h"

static bool whole_host(const struct retest *retest, const char *host)
{
    return retest->everything || map_get(&retest->windows, host, NULL);
}

/* Once the window has failed a drive again, no other test could clear it. */
static bool may_be_cleared(const struct retest *retest, const char *host, const char *path)
{
    bool in_doubt = whole_host(retest, host) || map_get(&retest->drives, host, path);
    return in_doubt && !map_get(&retest->still_failing, host, path);
}

static size_t drives_to_clear(const struct retest *retest, const struct target_host *host)
{
    size_t count = 0;
    for (size_t i = 0; i < host->paths.count; i++)
        count += may_be_cleared(retest, host->name, host->paths.items[i]);
    return count;
}

/* Drives are judged by their peers, so those in doubt must be a minority of the ones measured. */
static bool needs_peers(const struct retest *retest, const struct targets *all)
{
    size_t in_doubt = 0, measured = 0;
    for (const struct target_host *host = all->hosts; host < all->hosts + all->count; host++) {
        size_t own = drives_to_clear(retest, host);
        in_doubt += own;
        measured += own ? host->paths.count : 0;
    }
    EACH(node, retest->before->jbod)
        EACH(drive, node->drives)
            if (may_be_cleared(retest, node->host, drive->path) &&
                (drive->write.peers.outpaced || drive->read.peers.outpaced))
                return true;
    return in_doubt && 2 * in_doubt >= measured;
}

static void choose_single(struct retest *retest, const struct targets *all)
{
    for (size_t i = 0; i < all->count; i++) {
        const struct target_host *host = &all->hosts[i];
        for (size_t k = 0; k < host->paths.count; k++)
            if (may_be_cleared(retest, host->name, host->paths.items[k]))
                strlist_add(&retest->chosen.hosts[i].paths, host->paths.items[k]);
    }
}

static void load_host(struct retest *retest, const struct targets *all, size_t host)
{
    targets_copy_paths(all, &retest->chosen, host);
    map_add(&retest->hosts, all->hosts[host].name, NULL);
}

/* A drive is cleared only under the load that it failed in, which is with all its neighbours. */
static void choose_hosts(struct retest *retest, const struct targets *all)
{
    bool everyone = needs_peers(retest, all);
    for (size_t i = 0; i < all->count; i++)
        if (everyone || drives_to_clear(retest, &all->hosts[i]))
            load_host(retest, all, i);
}

/* One dead drive keeps a run from measuring objects on any host. */
static void add_hosts_without_objects(struct retest *retest, const struct targets *all)
{
    AUTO_MAP struct map measured = {0};
    EACH(node, retest->before->objects)
        map_add(&measured, node->host, NULL);
    for (size_t i = 0; i < all->count; i++)
        if (!retest->chosen.hosts[i].paths.count && !map_get(&measured, all->hosts[i].name, NULL))
            targets_copy_paths(all, &retest->chosen, i);
}

static bool needs_mesh(const struct retest *retest)
{
    return retest->everything || retest->network || retest->nics;
}

/*
 * Each host's figures under the combined load were taken beside every other's drives and NIC, so
 * all are measured again. That waits while a drive is dead, which would only stall once more.
 */
static void choose_combined(struct retest *retest, const struct job *job)
{
    bool touched = needs_mesh(retest) || map_count(&retest->drives) || map_count(&retest->windows);
    bool due = retest->everything || (touched && !job->result->incomplete);
    for (size_t i = 0; due && i < job->targets->count; i++)
        targets_copy_paths(job->targets, &retest->chosen, i);
}

/* Every host's NIC is loaded in any case, but a NIC is cleared only with all the drives busy. */
static void choose_soaked(struct retest *retest, const struct targets *all)
{
    for (size_t i = 0; i < all->count; i++)
        if (retest->everything || retest->network ||
            map_get(&retest->hosts, all->hosts[i].name, NULL))
            load_host(retest, all, i);
}

const struct targets *retest_targets_for(struct qualify_scope *scope, const struct job *job,
                                         const char *section)
{
    struct retest *retest = (struct retest *)scope;
    bool qualified = map_get(&retest->probes, "qualify", NULL);
    bool soak = text_equal(section, "soak"); /* --soak alone decides whether there is one */
    if (!qualified && !soak && !map_get(&retest->probes, section, NULL))
        return NULL;
    if (text_equal(section, "net"))
        return needs_mesh(retest) ? job->targets : NULL;
    if (text_equal(section, "cpu"))
        return retest->everything || retest->cpu ? job->targets : NULL;

    targets_free(&retest->chosen);
    targets_copy_hosts(job->targets, &retest->chosen);
    if (text_equal(section, "drive"))
        choose_single(retest, job->targets);
    else if (soak)
        choose_soaked(retest, job->targets);
    else if (text_equal(section, "together"))
        choose_combined(retest, job);
    else
        choose_hosts(retest, job->targets);
    if (qualified && text_equal(section, "objects"))
        add_hosts_without_objects(retest, job->targets);
    return targets_path_count(&retest->chosen) ? &retest->chosen : NULL;
}

/* A repair calls for the whole mesh, since a slow NIC hides slow links and is left out of the
 * lock-step. One that is still slow calls for nothing more. */
void retest_recheck_nics(struct qualify_scope *scope, struct job *job)
{
    struct retest *retest = (struct retest *)scope;
    if (job->options->net.net_budget || !net_recheck(job))
        return;
    retest->nics = false;
    /* The saved mesh stands, and these hosts are still missing from it. */
    EACH(finding, retest->before->findings) {
        if (!finding_is(finding, FINDING_NOT_MEASURED) || finding->path || finding->derived)
            continue;
        struct finding *copy = PUSH(job->result->findings, record_copy(finding_type(), finding));
        UNSET(copy, run);
    }
}
