#include "netperf/mesh/schedule.h"

#include <stdbool.h>
#include <stdlib.h>

#include "core/alloc.h"

size_t net_schedule_peers(size_t hosts, size_t host, size_t peers[NET_MOST_PEERS])
{
    size_t half = hosts / 2, count = 0;
    size_t distances = half < NET_MOST_PEERS / 2 ? half : NET_MOST_PEERS / 2;
    for (size_t i = 0; i < distances; i++) {
        size_t distance = i ? 1 + i * (half - 1) / (distances - 1) : 1;
        peers[count++] = (host + distance) % hosts;
        if (2 * distance != hosts)
            peers[count++] = (host + hosts - distance) % hosts;
    }
    return count;
}

static void add_match(struct net_schedule *schedule, size_t a, size_t b, size_t turn)
{
    schedule->matches[schedule->count++] = (struct net_match){a, b, turn};
    if (turn >= schedule->turns)
        schedule->turns = turn + 1;
}

struct net_schedule net_schedule_few(size_t hosts)
{
    struct net_schedule schedule = {.matches = xcalloc(2 * hosts + 1, sizeof(struct net_match))};
    for (size_t i = 0; i + 1 < hosts; i += 2)
        add_match(&schedule, i, i + 1, 0);
    for (size_t i = 1; hosts > 2 && i < hosts; i += 2)
        add_match(&schedule, i, (i + 1) % hosts, 1);
    for (size_t i = 0; hosts > 2 && i < hosts / 2; i++)
        add_match(&schedule, i, i + (hosts + 1) / 2, 2);
    return schedule;
}

/* The round-robin tournament, which needs the fewest turns there can be. */
static size_t tournament_turn(size_t hosts, size_t a, size_t b)
{
    size_t odd = hosts % 2 ? hosts : hosts - 1;
    return (b == odd ? 2 * a : a + b) % odd;
}

struct net_schedule net_schedule_all(size_t hosts)
{
    struct net_schedule schedule = {
        .matches = xcalloc(hosts * NET_MOST_PEERS / 2 + 1, sizeof(struct net_match))};
    /* For a sample: two hosts have fewer than twice NET_MOST_PEERS other matches between them. */
    AUTO_FREE bool(*taken)[2 * NET_MOST_PEERS] = xcalloc(hosts + 1, sizeof *taken);
    for (size_t a = 0; a < hosts; a++) {
        size_t peers[NET_MOST_PEERS], count = net_schedule_peers(hosts, a, peers);
        for (size_t i = 0; i < count; i++) {
            size_t b = peers[i];
            if (b < a)
                continue;
            size_t turn = count == hosts - 1 ? tournament_turn(hosts, a, b) : 0;
            while (taken[a][turn] || taken[b][turn])
                turn++;
            taken[a][turn] = taken[b][turn] = true;
            add_match(&schedule, a, b, turn);
        }
    }
    return schedule;
}
