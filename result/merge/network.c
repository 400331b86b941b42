/* What is particular to the network: a figure has two ends, and a host may have several networks.
 */
#include <assert.h>
#include <string.h>

#include "result/finding.h"
#include "result/merge/evidence.h"

#define NO_NETWORK SIZE_MAX

/* One network, as the runs that measured it describe it. */
struct known_network {
    struct texts names; /* that the runs were given; "" for one that was given none */
    struct map nodes;   /* by host */
};

/* What one run measured of one network. */
struct sighting {
    const struct net_section *net;
    const char *name; /* or "" */
    struct run *run;
    size_t merit;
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

static struct sighting sighting_of(const struct result *result, enum network network)
{
    struct net_options options = result_options(result).net;
    /* Only merge_sort_out_clients leaves a client network that --client-net did not name. */
    const char *name = options.client_net ? net_option_for(&options, network) : options.data_net;
    return (struct sighting){.net = &result->networks[network], .name = name ? name : ""};
}

/* Addresses know best, since one network can be named by its subnet, its interface or neither. */
static bool is_on(const struct sighting *seen, const struct known_network *network, bool by_default)
{
    EACH(node, seen->net->nodes) {
        const struct net_node *known = map_get(&network->nodes, node->host, NULL);
        if (known && node->address && !node->loopback)
            return same_place(known, node);
    }
    if (texts_have(&network->names, seen->name))
        return by_default || *seen->name;
    /* A test in which no path worked has no addresses, and must not be cleared by a guess. */
    if (!by_default || (seen->net->paths.count && !seen->net->nodes.count))
        return false;
    EACH(name, network->names)
        if (*name && *seen->name)
            return false;
    return true;
}

static void join(struct known_network *network, const struct sighting *seen)
{
    if (!texts_have(&network->names, seen->name))
        PUSH(network->names, seen->name);
    EACH(node, seen->net->nodes)
        if (node->address && !node->loopback)
            map_put(&network->nodes, node->host, NULL, node);
}

static void move_to_client_network(struct result *result)
{
    result->client_net = result->net;
    result->net = (struct net_section){0};
    struct finding_list findings = {0};
    EACH(finding, result->findings) {
        struct finding *copy = PUSH(findings, record_copy(finding_type(), finding));
        if (finding_is_of_network(copy))
            finding_set_network(copy, NETWORK_CLIENT);
    }
    result->findings = findings;
}

void merge_sort_out_clients(const struct result_list *results)
{
    struct known_network named[NETWORK_COUNT] = {0};
    struct result_list plain = {0};
    EACH(result, *results) {
        if (result_options(result).net.client_net) {
            for (enum network network = 0; network < NETWORK_COUNT; network++) {
                struct sighting seen = sighting_of(result, network);
                if (net_section_present(seen.net))
                    join(&named[network], &seen);
            }
        } else if (net_section_present(&result->net) && !net_section_present(&result->client_net)) {
            PUSH(plain, result);
        }
    }
    EACH(result, plain) {
        struct sighting seen = sighting_of(result, NETWORK_DATA);
        if (is_on(&seen, &named[NETWORK_CLIENT], false) &&
            !is_on(&seen, &named[NETWORK_DATA], false))
            move_to_client_network(result);
    }
    for (enum network network = 0; network < NETWORK_COUNT; network++)
        map_free(&named[network].nodes);
}

/*
 * The main network has the most hosts, was named, was measured with the drives, or is the newest.
 * Before all that, the main client network is one that was measured beside the main data network.
 */
static size_t merit_of(const struct sighting *seen, enum network network)
{
    const struct run *run = seen->run;
    size_t merit =
        4 * seen->net->nodes.count + (*seen->name ? 2 : 0) + (run->result->jbod.count > 0);
    bool beside_main = network == NETWORK_CLIENT && run->network[NETWORK_DATA] == MAIN_NETWORK;
    return beside_main ? merit + SIZE_MAX / 2 : merit;
}

static int main_first(const void *a, const void *b)
{
    const struct sighting *x = a, *y = b;
    if (x->merit != y->merit)
        return x->merit < y->merit ? 1 : -1;
    return x->run->number < y->run->number ? 1 : -1;
}

static void number_networks(const struct merging *merging, enum network network,
                            struct finding_list *notes)
{
    struct LIST_OF(struct sighting) ranked = {0};
    struct LIST_OF(struct known_network) known = {0};
    EACH(run, merging->runs) {
        if (!net_section_present(&run->result->networks[network]))
            continue;
        struct sighting *seen = APPEND(ranked);
        *seen = sighting_of(run->result, network);
        seen->run = run;
        seen->merit = merit_of(seen, network);
    }
    list_sort(&ranked, main_first);
    EACH(seen, ranked) {
        size_t number = 0;
        while (number < known.count && !is_on(seen, known.items[number], true))
            number++;
        join(number < known.count ? known.items[number] : APPEND(known), seen);
        seen->run->network[network] = number;
        if (number != MAIN_NETWORK)
            finding_add(notes, FINDING_SUPERSEDED, NULL, NULL,
                        "run %zu measured another network%s%s, so its figures are kept apart from "
                        "the ceiling; its failures still count",
                        (size_t)seen->run->number, *seen->name ? ", " : "", seen->name)
                ->remedy = "Give that file to `hwceil report` by itself to see its figures. To "
                           "count both networks, measure them in one run with --client-net.";
    }
    EACH(each, known)
        map_free(&each->nodes);
}

void merge_tell_networks_apart(struct merging *merging, struct finding_list *notes)
{
    number_networks(merging, NETWORK_DATA, notes);
    /* A run that was moved to the client network had its combined load there too. */
    EACH(run, merging->runs)
        if (net_section_present(&run->result->client_net) &&
            !net_section_present(&run->result->net) && !result_options(run->result).net.client_net)
            run->network[NETWORK_DATA] = NO_NETWORK;
    number_networks(merging, NETWORK_CLIENT, notes);
}

enum network section_network(const struct merge_section *section)
{
    return section->flags & SECTION_CLIENTS ? NETWORK_CLIENT : NETWORK_DATA;
}

size_t evidence_network(const struct evidence *evidence)
{
    if (!(evidence->section->flags & SECTION_NETWORK))
        return MAIN_NETWORK;
    return evidence->run->network[section_network(evidence->section)];
}

size_t network_in_view(const struct evidence *view, enum network network)
{
    return view && section_network(view->section) == network ? evidence_network(view)
                                                             : MAIN_NETWORK;
}

bool merge_is_elsewhere(const struct merging *merging, const struct finding *finding,
                        const struct evidence *view)
{
    assert(finding->run && finding->run <= merging->runs.count);
    enum network network = finding_network(finding);
    return finding_is_of_network(finding) &&
           merging->runs.items[finding->run - 1]->network[network] !=
               network_in_view(view, network);
}

void merge_set_network_aside(struct finding *finding)
{
    finding->set_aside = true;
    finding_add_evidence(finding,
                         "it is on the network that run %zu measured, not the one whose figures "
                         "are shown, and only a test of that network can clear it",
                         (size_t)finding->run);
}

static bool is_capacity(const struct evidence *evidence)
{
    const struct merge_section *section = evidence->section;
    return section->type == net_node_type && section->flags & SECTION_PRIMARY &&
           figure_rate(evidence->figure) > 0;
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
            section_network(nic->section) == section_network(paced->section) &&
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
            EACH(node, evidence->run->result->networks[section_network(evidence->section)].nodes)
                evidence->replaced |= was_paced(merging, evidence, node->host, WAY_TX) ||
                                      was_paced(merging, evidence, node->host, WAY_RX);
    }
}
