#include "netperf/mesh/choose.h"

#include <stdio.h>
#include <string.h>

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

static void count_in(json_t *counts, const char *key, const char *what, bool counts_here)
{
    json_t *entry = doc_object(counts, key);
    doc_set_int(entry, what, doc_int(entry, what, 0) + counts_here);
}

static bool parse(const json_t *entry, union net_address *address)
{
    return net_address_parse(doc_str(entry, "address", NULL), 0, address);
}

static bool is_asked_for(const json_t *entry, const char *data_net)
{
    union net_address address;
    struct net_subnet subnet;
    if (!parse(entry, &address))
        return false;
    if (!data_net)
        return true;
    return net_subnet_parse(data_net, &subnet)
               ? net_subnet_has(&subnet, &address)
               : text_equal(doc_str(entry, "interface", NULL), data_net);
}

/* Two hosts that both have an address, as with docker0's, would each reach only themselves. */
static bool is_candidate(const json_t *entry, const json_t *owners, const char *data_net,
                         bool alone)
{
    union net_address address;
    if (!is_asked_for(entry, data_net) || !parse(entry, &address))
        return false;
    return alone || (!net_address_is_loopback(&address) &&
                     doc_int(doc_get(owners, doc_str(entry, "address", "")), "hosts", 0) == 1);
}

static int refuse_twins(json_t *surveys, struct error *err)
{
    json_auto_t *seen = json_object();
    DOC_EACH(survey, surveys) {
        AUTO_TEXT struct text identity = {0};
        if (!doc_str(survey, "stack", NULL))
            continue;
        /* Clones of a running virtual machine share all but their addresses. */
        text_add(&identity, doc_str(survey, "stack", ""));
        DOC_EACH(entry, doc_get(survey, "addresses"))
            text_printf(&identity, " %s", doc_str(entry, "address", ""));
        const char *twin = doc_str(seen, identity.data, NULL);
        if (twin)
            return error_set(err, EINVAL,
                             "%s and %s are the same host, so it would test the network against "
                             "itself; list it once, and check what the names resolve to",
                             twin, doc_str(survey, "host", ""));
        doc_set_str(seen, identity.data, doc_str(survey, "host", ""));
    }
    return 0;
}

static void name_subnet(json_t *entry)
{
    union net_address address;
    if (!parse(entry, &address))
        return;
    unsigned bits = (unsigned)(doc_uint(entry, "prefix_bits", 128) % 129);
    struct net_subnet subnet = net_subnet_of(&address, bits);
    doc_set_format(entry, "subnet", "%s/%u", net_address_format(&subnet.base).text, bits);
}

/* Debian and Ubuntu give a host's own name 127.0.1.1, so only another host can tell its address. */
static void mark_named_by_neighbours(json_t *surveys)
{
    DOC_EACH(survey, surveys) {
        const json_t *next = json_array_get(surveys, (survey_index + 1) % json_array_size(surveys));
        DOC_EACH(address, doc_get(survey, "next_addresses"))
            DOC_EACH(entry, doc_get(next, "addresses"))
                if (text_equal(doc_str(entry, "address", ""), json_string_value(address)))
                    doc_set_bool(entry, "named", true);
    }
}

/* Counts each host once for each value of `key` among its candidates. */
static json_t *tally(json_t *surveys, const char *list, const char *key)
{
    json_t *counts = json_object();
    DOC_EACH(survey, surveys) {
        json_auto_t *seen = json_object();
        DOC_EACH(entry, doc_get(survey, list)) {
            const char *value = doc_str(entry, key, "");
            count_in(counts, value, "hosts", !doc_get(seen, value));
            count_in(counts, value, "named", doc_bool(entry, "named"));
            count_in(counts, value, "logins", doc_bool(entry, "login"));
            doc_set_bool(seen, value, true);
        }
    }
    return counts;
}

static void weigh(const json_t *entry, const json_t *subnets, double merits[MERITS])
{
    union net_address address = {.v6 = {0}};
    parse(entry, &address);
    const json_t *subnet = doc_get(subnets, doc_str(entry, "subnet", ""));
    /* A server's link to its own management controller has a link-local address. */
    bool routable = !net_address_is_link_local(&address);
    merits[SUBNET_NAMED] = doc_real(subnet, "named", 0);
    merits[SUBNET_LOGINS] = doc_real(subnet, "logins", 0);
    merits[SUBNET_HOSTS] = routable ? doc_real(subnet, "hosts", 0) : 0;
    merits[OWN_NAME] = doc_bool(entry, "named");
    merits[OWN_LOGIN] = doc_bool(entry, "login");
    merits[NOT_LINK_LOCAL] = routable;
    merits[PHYSICAL] = doc_bool(entry, "physical");
    merits[PHYSICAL_SPEED] = doc_bool(entry, "physical") ? doc_real(entry, "speed", 0) : 0;
    merits[GATEWAY] = doc_bool(entry, "gateway");
    merits[IPV4] = address.any.sa_family == AF_INET;
}

static json_t *best_of(const json_t *candidates, const json_t *subnets)
{
    json_t *best = NULL;
    double best_merits[MERITS] = {0}, merits[MERITS];
    DOC_EACH(entry, candidates) {
        weigh(entry, subnets, merits);
        size_t first = 0;
        while (first < MERITS && merits[first] == best_merits[first])
            first++;
        if (!best || (first < MERITS && merits[first] > best_merits[first])) {
            best = entry;
            memcpy(best_merits, merits, sizeof merits);
        }
    }
    return best;
}

static int refuse_host(const json_t *survey, const char *data_net, struct error *err)
{
    AUTO_TEXT struct text has = {0};
    bool matched = false;
    DOC_EACH(entry, doc_get(survey, "addresses")) {
        matched |= data_net && is_asked_for(entry, data_net);
        if (!doc_bool(entry, "loopback") && has.length < 300)
            text_printf(&has, "%s%.50s on %.15s", has.length ? ", " : "",
                        doc_str(entry, "address", "?"), doc_str(entry, "interface", "?"));
    }
    const char *host = doc_str(survey, "host", ""), *list = has.length ? has.data : "only loopback";
    if (data_net && !matched)
        return error_set(err, ENOENT, "%s: --data-net %s matches none of its addresses; it has %s",
                         host, data_net, list);
    return error_set(err, ENOENT,
                     "%s: it has no address%s%s that is its own alone, so no other host could "
                     "reach it; it has %s",
                     host, data_net ? " in --data-net " : "", data_net ? data_net : "", list);
}

int net_choose_addresses(json_t *surveys, const char *data_net, struct error *err)
{
    int rc = refuse_twins(surveys, err);
    if (rc < 0)
        return rc;
    mark_named_by_neighbours(surveys);
    json_auto_t *owners = tally(surveys, "addresses", "address");
    DOC_EACH(survey, surveys) {
        if (!json_is_object(survey))
            continue;
        json_t *candidates = json_array();
        doc_set(survey, "candidates", candidates);
        DOC_EACH(entry, doc_get(survey, "addresses")) {
            name_subnet(entry);
            if (is_candidate(entry, owners, data_net, json_array_size(surveys) == 1))
                json_array_append(candidates, entry);
        }
        if (!json_array_size(candidates))
            return refuse_host(survey, data_net, err);
    }
    json_auto_t *subnets = tally(surveys, "candidates", "subnet");
    DOC_EACH(survey, surveys)
        if (json_is_object(survey))
            json_object_set(survey, "chosen", best_of(doc_get(survey, "candidates"), subnets));
    return 0;
}
