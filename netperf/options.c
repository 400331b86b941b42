#include <string.h>

#include "netperf/netperf.h"
#include "netperf/tcp/address.h"

#define WORDS_OF(number) #number
#define IN_WORDS(number) WORDS_OF(number)

static json_t *parse_network(const char *text, struct error *err)
{
    struct net_subnet subnet;
    size_t length = strlen(text);
    bool interface = length > 0 && length < IF_NAMESIZE && !strpbrk(text, "/: \t\n") &&
                     strspn(text, "0123456789.") < length;
    if (interface || net_subnet_parse(text, &subnet))
        return json_string(text);
    error_format(err, 0, "'%s' is neither a subnet, such as 10.1.0.0/16, nor an interface", text);
    return NULL;
}

static json_t *parse_listen(const char *text, struct error *err)
{
    struct net_endpoint endpoint;
    return net_endpoint_parse(text, &endpoint, err) == 0 ? json_string(text) : NULL;
}

static json_t *parse_connect(const char *text, struct error *err)
{
    struct net_endpoint endpoint;
    if (net_endpoint_parse(text, &endpoint, err) < 0)
        return NULL;
    if (*endpoint.host)
        return json_string(text);
    error_format(err, 0, "'%s' names no host; write HOST:PORT", text);
    return NULL;
}

const struct opt_row net_options[] = {
    {"streams", OPT_COUNT,
     "TCP connections between a pair of hosts (default one for each CPU, from 2 to 32)", .min = 1,
     .max = NET_MOST_STREAMS},
    {"bidir", OPT_FLAG, .help = "also send and receive at the same time"},
    {"pairs", OPT_FLAG, .help = "measure every pair of hosts, not only a few"},
    {"copy", OPT_FLAG, .help = "copy every byte to and from the kernel, as most servers do"},
    {"congestion", OPT_TEXT, "TCP congestion control, such as cubic or bbr (default the system's)",
     .value = "NAME"},
    {"port", OPT_COUNT,
     "the one TCP port that hosts listen on (default " IN_WORDS(NET_DEFAULT_PORT) ")", .min = 1,
     .max = 65535},
    {"data-net", OPT_TEXT,
     "the network to test, when it is not the one that the hosts' names lead to",
     .value = "CIDR|IFACE", .repeat_key = "data_net_repeated", .parse = parse_network},
    {"net-budget", OPT_SIZE,
     "be gentle: one pair at a time, and no more than this in each transfer", .min = 1 << 20},
    {0},
};

const struct opt_row net_client_options[] = {
    {"client-net", OPT_TEXT, "a second network to test, which carries the clients' traffic",
     .value = "CIDR|IFACE", .parse = parse_network},
    {0},
};

const struct opt_row net_pair_options[] = {
    {"listen", OPT_TEXT, "wait for a --connect from another host", .value = "[ADDR:]PORT",
     .parse = parse_listen},
    {"connect", OPT_TEXT, "send to a host that runs --listen", .value = "HOST:PORT",
     .parse = parse_connect},
    {"reverse", OPT_FLAG, .help = "with --connect: the listener sends"},
    {"token-file", OPT_TEXT,
     "the secret that both ends share; else HWCEIL_TOKEN, or the listener prints one",
     .value = "FILE", .flags = OPT_LOCAL},
    {"token", OPT_TEXT, "the secret", .flags = OPT_SECRET | OPT_HIDDEN},
    {"once", OPT_FLAG, .help = "with --listen: end after one test"},
    {"idle-timeout", OPT_DURATION,
     "with --listen: end when no test has come for this long (default 10m)", .min = 0.1,
     .max = 7 * 86400},
    {0},
};
