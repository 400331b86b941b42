/* What is particular to the network: a figure has two ends, and a host may have several networks.
 */
#include <string.h>

#include "result/finding.h"
#include "result/merge/evidence.h"

/* The default tolerance: two figures that are nearer than this are of the same state. */
#define ALIKE_SHARE 0.8

struct known_network {
    const char *data_net;
    struct map nodes; /* by host */
};

/* The same address; or a new lease, which is on the same interface and differs in its last part. */
static bool same_place(const struct net_node *a, const struct net_node *b)
{
    if (text_equal(a->address, b->address))
        return true;
    const char *last = strrchr(a->address, strchr(a->address, '.') ? '.' : ':');
    return last && strncmp(a->address, b->address, (size_t)(last - a->address) + 1) == 0 &&
           (!a->interface || !b->interface || text_equal(a->interface, b->interface));
}

/* Addresses know best, since one network can be named by its subnet, its interface or neither. */
static bool is_on(const struct result *result, const struct known_network *network)
{
    EACH(node, result->net.nodes) {
        const struct net_node *known = map_get(&network->nodes, node->host, NULL);
        if (known && node->address && !node->loopback)
            return same_place(known, node);
    }
    const char *data_net = result_options(result).net.data_net;
    return !data_net || !network->data_net || text_equal(data_net, network->data_net);
}

static void join(struct known_network *network, const struct result *result)
{
    if (!network->data_net)
        network->data_net = result_options(result).net.data_net;
    EACH(node, result->net.nodes)
        if (node->address && !node->loopback)
            map_put(&network->nodes, node->host, NULL, node);
}

/* The main network has the most hosts, was named, was measured with the drives, or is the newest.
 */
static int main_first(const void *a, const void *b)
{
    const struct run *runs[] = {a, b};
    size_t merits[2];
    for (size_t i = 0; i < 2; i++) {
        const struct result *result = runs[i]->result;
        bool named = result_options(result).net.data_net != NULL;
        merits[i] = 4 * result->net.nodes.count + 2 * (size_t)named + (result->jbod.count > 0);
    }
    if (merits[0] != merits[1])
        return merits[0] < merits[1] ? 1 : -1;
    return runs[0]->number < runs[1]->number ? 1 : -1;
}

void merge_tell_networks_apart(struct merging *merging, struct finding_list *notes)
{
    struct LIST_OF(struct run) ranked = {0};
    struct LIST_OF(struct known_network) networks = {0};
    EACH(run, merging->runs)
        if (net_section_present(&run->result->net))
            PUSH(ranked, run);
    list_sort(&ranked, main_first);
    EACH(run, ranked) {
        while (run->network < networks.count && !is_on(run->result, networks.items[run->network]))
            run->network++;
        join(run->network < networks.count ? networks.items[run->network] : APPEND(networks),
             run->result);
        if (run->network != MAIN_NETWORK)
            finding_add(notes, FINDING_SUPERSEDED, NULL, NULL,
                        "run %zu measured another network, so its figures are kept apart from the "
                        "ceiling; its failures still count",
                        (size_t)run->number)
                ->remedy = "Give that file to `hwceil report` by itself to see its figures.";
    }
    EACH(network, networks)
        map_free(&network->nodes);
}

static bool is_capacity(const struct evidence *evidence)
{
    return text_equal(evidence->section->name, "net.nodes") && figure_rate(evidence->figure) > 0;
}

static bool was_faster(const struct evidence *before, const struct evidence *now)
{
    return before && figure_rate(now->figure) < ALIKE_SHARE * figure_rate(before->figure);
}

/* The latest that another run, no newer than `now`, knew of a capacity; or NULL. */
static const struct evidence *known_before(const struct merging *merging, const char *host,
                                           size_t way, const struct evidence *now)
{
    const struct evidence *last = NULL;
    EACH(evidence, *evidence_on(merging, host))
        if (is_capacity(evidence) && evidence->side == way && !evidence->blank &&
            text_equal(evidence->test, now->test) && evidence->run != now->run &&
            evidence->run->age <= now->run->age &&
            (!last || evidence->run->age > last->run->age || was_faster(evidence, last)))
            last = evidence;
    return last;
}

static int by_run(const void *a, const void *b)
{
    uint64_t x = ((const struct evidence *)a)->run->number;
    uint64_t y = ((const struct evidence *)b)->run->number;
    return (x > y) - (x < y);
}

/*
 * A pair runs at its slower end's rate. An end that is known to be faster is not the slow one,
 * unless its partner was known to be faster too: then one of them has got worse.
 */
void merge_excuse_partners(const struct merging *merging)
{
    struct evidence_list paired = {0};
    EACH(evidence, merging->evidence)
        if (is_capacity(evidence) && evidence->figure->partner)
            PUSH(paired, evidence);
    list_sort(&paired, by_run);
    EACH(now, paired) {
        const struct evidence *own = known_before(merging, now->host, now->side, now);
        const struct evidence *partners =
            known_before(merging, now->figure->partner, !now->side, now);
        if (was_faster(own, now) && !was_faster(partners, now))
            now->blank = now->replaced = true;
        else if (own && !was_faster(own, now) && !was_faster(now, own))
            now->corroborated = !text_equal(own->figure->partner, now->figure->partner);
    }
}

/* Whether `figure` went at the pace of a NIC on `host` that has since become clearly faster. */
static bool was_paced(const struct merging *merging, const struct evidence *paced, const char *host,
                      size_t way)
{
    EACH(nic, *evidence_on(merging, host))
        if (nic->run == paced->run && is_capacity(nic) && nic->side == way && nic->successor &&
            was_faster(nic->successor, nic))
            return figure_rate(paced->figure) >= ALIKE_SHARE * figure_rate(nic->figure);
    return false;
}

void merge_outdate_paced(const struct merging *merging)
{
    EACH(evidence, merging->evidence) {
        if (evidence->section->type == net_link_type)
            evidence->replaced |= was_paced(merging, evidence, evidence->host, WAY_TX) ||
                                  was_paced(merging, evidence, evidence->name, WAY_RX);
        if (evidence->section->type == net_lockstep_type)
            EACH(node, evidence->run->result->net.nodes)
                evidence->replaced |= was_paced(merging, evidence, node->host, WAY_TX) ||
                                      was_paced(merging, evidence, node->host, WAY_RX);
    }
}
