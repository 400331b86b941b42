/* The network test's decisions that need no network: schedules, blame, and choice of address. */
#include <stdlib.h>
#include <string.h>

#include "netperf/mesh/blame.h"
#include "netperf/mesh/choose.h"
#include "netperf/mesh/mesh.h"
#include "netperf/mesh/schedule.h"
#include "tests/unit/unit.h"

static const size_t sizes[] = {2, 3, 4, 5, 8, 33, 64, 65, 66, 67, 100, 1001, 4096};

static bool is_peer(size_t hosts, size_t host, size_t other)
{
    size_t peers[NET_MOST_PEERS], count = net_schedule_peers(hosts, host, peers), found = 0;
    for (size_t i = 0; i < count; i++)
        found += peers[i] == other;
    return found == 1;
}

static void peers_are_all_or_an_even_mutual_sample(void)
{
    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        size_t hosts = sizes[s], host = hosts / 3, peers[NET_MOST_PEERS];
        size_t count = net_schedule_peers(hosts, host, peers);
        CU_ASSERT(hosts <= NET_MOST_PEERS + 1 ? count == hosts - 1 : count >= NET_MOST_PEERS - 1);
        for (size_t i = 0; i < count; i++)
            CU_ASSERT(peers[i] != host && is_peer(hosts, peers[i], host));
        CU_ASSERT(is_peer(hosts, host, (host + 1) % hosts));
    }
}

/* Checks that no host has two matches in a turn, and returns the fewest that any host has. */
static size_t check_schedule(size_t hosts, struct net_schedule schedule)
{
    AUTO_FREE bool *taken = xcalloc(hosts * schedule.turns, sizeof *taken);
    AUTO_FREE size_t *matches = xcalloc(hosts, sizeof *matches);
    bool sound = true;
    for (const struct net_match *m = schedule.matches; m < schedule.matches + schedule.count; m++) {
        bool *turn = taken + m->turn * hosts;
        sound &= !turn[m->a] && !turn[m->b] && is_peer(hosts, m->a, m->b);
        turn[m->a] = turn[m->b] = true;
        matches[m->a]++;
        matches[m->b]++;
    }
    CU_ASSERT(sound);
    free(schedule.matches);
    size_t fewest = matches[0];
    for (size_t i = 0; i < hosts; i++)
        fewest = matches[i] < fewest ? matches[i] : fewest;
    return fewest;
}

static void three_turns_give_every_host_two_partners_at_any_size(void)
{
    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        struct net_schedule schedule = net_schedule_few(sizes[s]);
        CU_ASSERT_EQUAL(schedule.turns, sizes[s] == 2 ? 1 : 3);
        CU_ASSERT(check_schedule(sizes[s], schedule) >= (sizes[s] == 2 ? 1U : 2U));
    }
}

static void all_pairs_take_few_turns(void)
{
    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        size_t hosts = sizes[s], peers[NET_MOST_PEERS];
        struct net_schedule schedule = net_schedule_all(hosts);
        CU_ASSERT(hosts <= NET_MOST_PEERS + 1 ? schedule.turns == hosts - 1 + hosts % 2
                                              : schedule.turns < (size_t)2 * NET_MOST_PEERS);
        CU_ASSERT_EQUAL(check_schedule(hosts, schedule), net_schedule_peers(hosts, 0, peers));
    }
}

/* A row for each sender: x is a fault. The result has a letter for each culprit in its place. */
static void assert_blame(size_t hosts, const char *faults, const char *expected)
{
    struct net_verdict paths[16];
    size_t count = 0;
    for (size_t i = 0; i < hosts * hosts; i++)
        if (i / hosts != i % hosts)
            paths[count++] = (struct net_verdict){
                .from = i / hosts, .to = i % hosts, .faulty = faults[i + i / hosts] == 'x'};
    net_blame(paths, count, hosts);
    AUTO_FREE char *got = xstrdup(faults);
    for (size_t i = 0; i < count; i++)
        got[paths[i].from * (hosts + 1) + paths[i].to] = ".WFTP"[paths[i].culprit];
    ASSERT_TEXT(got, expected);
}

static void blame_names_the_fewest_parts(void)
{
    assert_blame(2, ".x x.", ".P P.");
    assert_blame(3, "..x ... x..", "..P ... P..");
    assert_blame(3, ".x. ... .x.", ".T. ... .T.");
    assert_blame(3, "... x.x ...", "... F.F ...");
    assert_blame(3, ".xx x.x xx.", ".WW W.W WW.");
    assert_blame(4, ".xx. x.xx .x.. .x..", ".TP. F.FF .T.. .T..");
    assert_blame(4, "..xx ..xx xx.. xx..", "..PP ..PP PP.. PP..");
}

/* Each host is a list of "ADDRESS/BITS INTERFACE [MARK]". Gives the choices, or the error. */
static void assert_choice(const char *first, const char *second, const char *data_net,
                          const char *expected)
{
    struct net_host_list hosts = {0};
    for (int i = 0; i < 2; i++) {
        struct net_host *host = APPEND(hosts);
        *host = (struct net_host){.name = i ? "b" : "a", .stack = "clone"};
        AUTO_STRLIST struct strlist lines = {0};
        strlist_split(&lines, i ? second : first, ",");
        for (size_t k = 0; k < lines.count; k++) {
            AUTO_STRLIST struct strlist words = {0};
            strlist_split(&words, lines.items[k], "/ ");
            *APPEND(host->addresses) =
                (struct net_host_address){.address = arena_text(words.items[0]),
                                          .prefix_bits = strtoull(words.items[1], NULL, 10),
                                          .interface = arena_text(words.items[2]),
                                          .named = strlist_has(&words, "named"),
                                          .login = strlist_has(&words, "login"),
                                          .physical = strlist_has(&words, "physical"),
                                          .gateway = strlist_has(&words, "gateway")};
        }
    }
    struct error err;
    AUTO_TEXT struct text got = {0};
    if (net_choose_addresses(&hosts, NETWORK_DATA, data_net, &err) < 0)
        text_add(&got, err.text);
    EACH(host, hosts)
        text_printf(&got, "%s;", host->chosen ? host->chosen->address : "");
    ASSERT_CONTAINS(got.data, expected);
}

static void addresses_are_chosen_alike_on_every_host(void)
{
    assert_choice("172.17.0.1/16 docker0 named,10.0.0.1/24 e0",
                  "172.17.0.1/16 docker0,10.0.0.2/24 e0", NULL, "10.0.0.1;10.0.0.2;");
    /* Debian gives a host's own name 127.0.1.1. */
    assert_choice("127.0.1.1/8 lo named,10.0.0.1/24 e0", "10.0.0.2/24 e0", NULL,
                  "10.0.0.1;10.0.0.2;");
    assert_choice("10.0.0.1/24 e0 login,10.1.0.1/24 e1 named",
                  "10.0.0.2/24 e0 login,10.1.0.2/24 e1", NULL, "10.1.0.1;10.1.0.2;");
    assert_choice("10.1.0.1/24 e1 physical,10.0.0.1/24 e0 login", "10.1.0.2/24 e1,10.0.0.2/24 e0",
                  NULL, "10.0.0.1;10.0.0.2;");
    assert_choice("10.244.1.1/24 cni0,fd00::1/64 e0,10.0.0.1/24 e0",
                  "10.244.2.1/24 cni0,fd00::2/64 e0,10.0.0.2/24 e0", NULL, "10.0.0.1;10.0.0.2;");
    assert_choice("169.254.0.2/16 usb0,10.9.1.1/24 cni0,10.0.1.1/31 e0 gateway",
                  "169.254.0.3/16 usb0,10.9.2.1/24 cni0,10.0.2.1/31 e0 gateway", NULL,
                  "10.0.1.1;10.0.2.1;");
    assert_choice("10.0.0.1/24 e0 named,10.1.3.1/24 e1", "10.0.0.2/24 e0,10.1.4.1/24 x",
                  "10.1.0.0/21", "10.1.3.1;10.1.4.1;");
}

static void a_host_with_no_address_or_a_twin_is_refused(void)
{
    assert_choice("10.0.0.1/24 e0", "10.0.0.2/24 x", "e0", "b: --data-net e0 matches none");
    assert_choice("127.0.0.1/8 lo", "10.0.0.2/24 e0", NULL, "a: it has no address");
    assert_choice("10.0.0.1/24 e0", "10.0.0.1/24 e0", NULL, "a and b are the same host");
}

/* A digit for each host: its pool, its NIC's speed and its rate. An x marks each slow one. */
static void assert_slow(const char *pools, const char *speeds, const char *rates,
                        const char *expected)
{
    struct target_host hosts[8] = {0};
    struct targets targets = {.hosts = hosts, .count = strlen(pools)};
    struct job job = {.targets = &targets, .options = ARENA_NEW(struct options)};
    struct net_mesh mesh = net_mesh_of(&job);
    for (size_t i = 0; i < mesh.count; i++) {
        hosts[i].pool = (size_t)(pools[i] - '0');
        mesh.nodes[i].nic.speed = speeds[i] - '0';
        mesh.nodes[i].way[WAY_TX].capacity = figure_of(rates[i] - '0', 1);
    }
    net_mesh_group(&mesh);
    net_mesh_find_slow(&mesh, net_mesh_slow_share(&mesh));
    char got[COUNT_OF(hosts) + 1] = "";
    for (size_t i = 0; i < mesh.count; i++)
        got[i] = mesh.nodes[i].way[WAY_TX].slow ? 'x' : '.';
    ASSERT_TEXT(got, expected);
}

static void hosts_are_slow_only_beside_their_own_pool_and_speed(void)
{
    assert_slow("000000", "000000", "888822", "....xx");
    assert_slow("000011", "000000", "888822", "......");
    assert_slow("000000", "888822", "888822", "......");
    assert_slow("0000111", "8888444", "8488442", ".x....x");
    /* One link that negotiated a low speed would set the pace of the whole mesh. */
    assert_slow("0000", "8818", "8818", "..x.");
}

/* What a listener makes of a client's outcome, which it writes out and reads back. */
static struct net_link link_from(const char *text)
{
    json_auto_t *json = json_loads(text, 0, NULL);
    struct net_outcome mine = {0}, theirs = {0};
    struct error err;
    CU_ASSERT_EQUAL(net_outcome_from_json(json, &theirs, &err), 0);
    json_auto_t *written = net_link_to_json(
        net_link_of((struct net_end){"a", &mine, 0}, (struct net_end){"b", &theirs, 0}, 1));
    struct net_link link = {0};
    CU_ASSERT_EQUAL(net_link_from_json(written, &link, &err), 0);
    return link;
}

static void a_peers_nonsense_is_an_error_and_never_a_figure(void)
{
    static const char *const nonsense[] = {"{}", "{\"legs\": [7]}",
                                           "{\"legs\": [{\"bytes\": 9, \"seconds\": -1}]}",
                                           "{\"legs\": [{\"bytes\": 1e15, \"seconds\": 1e-300}]}"};
    for (size_t i = 0; i < COUNT_OF(nonsense); i++)
        ASSERT_TEXT(link_from(nonsense[i]).rate.error, "the receiver gave no result");
    struct net_link link = link_from("{\"legs\": [{\"bytes\": 8, \"seconds\": 2}], \"series\": "
                                     "{\"bytes_per_second\": [4], \"junk\": 1}}");
    CU_ASSERT(link.rate.bytes_per_second == 4 && link.rate.series.bytes_per_second.count == 1);
    CU_ASSERT_PTR_NULL(link.rate.series.base.unknown);
}

UNIT_MAIN(CASE(hosts_are_slow_only_beside_their_own_pool_and_speed),
          CASE(a_peers_nonsense_is_an_error_and_never_a_figure),
          CASE(peers_are_all_or_an_even_mutual_sample),
          CASE(three_turns_give_every_host_two_partners_at_any_size),
          CASE(all_pairs_take_few_turns), CASE(blame_names_the_fewest_parts),
          CASE(addresses_are_chosen_alike_on_every_host),
          CASE(a_host_with_no_address_or_a_twin_is_refused))
