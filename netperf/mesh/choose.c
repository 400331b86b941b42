#include "netperf/mesh/choose.h"

#include <string.h>

#include "core/map.h"
#include "netperf/tcp/address.h"

/* What is known of an address, the weightiest first. */
enum merit {
    SUBNET_NAMED, /* hosts whose names lead to its subnet: the network that the servers will use */
    SUBNET_LOGINS,
    SUBNET_HOSTS,
    OWN_NAME,
    OWN_LOGIN,
    NOT_LINK_LOCAL,
    PHYSICAL,
    PHYSICAL_SPEED,
    GATEWAY,
    IPV4,
    MERITS
};

/* Of an address or a subnet: the hosts that have it, and the names and logins that lead to it. */
struct tally {
    double hosts, named, logins;
    const struct net_host *last;
};

static void count_in(struct map *tallies, const char *key, const struct net_host *host,
                     const struct net_host_address *entry)
{
    struct tally *tally = map_get(tallies, key, NULL);
    if (!tally)
        map_put(tallies, key, NULL, tally = ARENA_NEW(struct tally));
    tally->hosts += tally->last != host;
    tally->named += entry->named;
    tally->logins += entry->login;
    tally->last = host;
}

static bool is_asked_for(const struct net_host_address *entry, const char *wanted)
{
    union net_address address;
    struct net_subnet subnet;
    if (!wanted)
        return true;
    if (!net_subnet_parse(wanted, &subnet))
        return text_equal(entry->interface, wanted);
    return net_address_parse(entry->address, 0, &address) && net_subnet_has(&subnet, &address);
}

/* Clones of a running virtual machine share all but their addresses. */
static int refuse_twins(const struct net_host_list *hosts, struct error *err)
{
    AUTO_MAP struct map seen = {0};
    EACH(host, *hosts) {
        AUTO_TEXT struct text addresses = {0};
        EACH(entry, host->addresses)
            text_printf(&addresses, " %s", entry->address);
        const char *twin = map_get(&seen, host->stack, addresses.data);
        if (twin && host->stack)
            return error_set(err, EINVAL,
                             "%s and %s are the same host, so it would test the network against "
                             "itself; list it once, and check what the names resolve to",
                             twin, host->name);
        map_put(&seen, host->stack, addresses.data, host->name);
    }
    return 0;
}

static void weigh(const struct net_host_address *entry, const struct tally *subnet,
                  double merits[MERITS])
{
    union net_address address = {.v6 = {0}};
    net_address_parse(entry->address, 0, &address);
    /* A server's link to its own management controller has a link-local address. */
    bool routable = !net_address_is_link_local(&address);
    merits[SUBNET_NAMED] = subnet->named;
    merits[SUBNET_LOGINS] = subnet->logins;
    merits[SUBNET_HOSTS] = routable ? subnet->hosts : 0;
    merits[OWN_NAME] = entry->named;
    merits[OWN_LOGIN] = entry->login;
    merits[NOT_LINK_LOCAL] = routable;
    merits[PHYSICAL] = entry->physical;
    merits[PHYSICAL_SPEED] = entry->speed;
    merits[GATEWAY] = entry->gateway;
    merits[IPV4] = address.any.sa_family == AF_INET;
}

static void choose_best(struct net_host *host, const struct map *subnets)
{
    double best_merits[MERITS] = {0}, merits[MERITS];
    EACH(entry, host->addresses) {
        if (!entry->subnet)
            continue;
        weigh(entry, map_get(subnets, entry->subnet, NULL), merits);
        size_t first = 0;
        while (first < MERITS && merits[first] == best_merits[first])
            first++;
        if (!host->chosen || (first < MERITS && merits[first] > best_merits[first])) {
            host->chosen = entry;
            memcpy(best_merits, merits, sizeof merits);
        }
    }
}

static int refuse_host(const struct net_host *host, enum network network, const char *wanted,
                       struct error *err)
{
    AUTO_TEXT struct text has = {0};
    bool matched = false;
    EACH(entry, host->addresses) {
        matched |= is_asked_for(entry, wanted);
        if (!entry->loopback && has.length < 300)
            text_printf(&has, "%s%.50s on %.15s", has.length ? ", " : "", entry->address,
                        entry->interface);
    }
    const char *list = has.length ? has.data : "only loopback";
    const char *option = wanted ? arena_printf("--%s-net %s", network_names[network], wanted) : "";
    if (wanted && !matched)
        return error_set(err, ENOENT, "%s: %s matches none of its addresses; it has %s", host->name,
                         option, list);
    return error_set(err, ENOENT,
                     "%s: it has no address%s%s that is its own alone, so no other host could "
                     "reach it; it has %s",
                     host->name, wanted ? " in " : "", option, list);
}

/* Gives the entry its `subnet` if other hosts could reach it there. */
static void nominate(struct net_host_address *entry, const struct tally *owners, bool alone)
{
    union net_address address;
    if (!net_address_parse(entry->address, 0, &address))
        return;
    /* Two hosts that both have an address, as with docker0's, would each reach only themselves. */
    if (!alone && (net_address_is_loopback(&address) || owners->hosts > 1))
        return;
    struct net_subnet subnet = net_subnet_of(&address, (unsigned)(entry->prefix_bits % 129));
    entry->subnet =
        arena_printf("%s/%u", net_address_format(&subnet.base).text, subnet.prefix_bits);
}

int net_choose_addresses(const struct net_host_list *hosts, enum network network,
                         const char *wanted, struct error *err)
{
    AUTO_MAP struct map owners = {0}, subnets = {0};
    EACH(host, *hosts) {
        /* Debian gives a host's own name 127.0.1.1, so only another host can tell its address. */
        const struct net_host *before =
            hosts->items[(host_index + hosts->count - 1) % hosts->count];
        EACH(entry, host->addresses) {
            entry->named |= texts_have(&before->next_addresses, entry->address);
            count_in(&owners, entry->address, host, entry);
        }
    }
    EACH(host, *hosts) {
        EACH(entry, host->addresses) {
            if (is_asked_for(entry, wanted))
                nominate(entry, map_get(&owners, entry->address, NULL), hosts->count == 1);
            if (entry->subnet)
                count_in(&subnets, entry->subnet, host, entry);
        }
    }
    int rc = refuse_twins(hosts, err);
    EACH(host, *hosts) {
        choose_best(host, &subnets);
        if (rc == 0 && host->name && !host->chosen)
            rc = refuse_host(host, network, wanted, err);
    }
    return rc;
}
