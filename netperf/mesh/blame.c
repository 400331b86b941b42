#include "netperf/mesh/blame.h"

#include <stdlib.h>

#include "core/alloc.h"

struct record {
    size_t paths, sound; /* that start at the host; sound ones work in both directions */
};

void net_blame(struct net_verdict *paths, size_t count, size_t hosts)
{
    AUTO_FREE bool *faulty = xcalloc(hosts * hosts + 1, sizeof *faulty);
    AUTO_FREE struct record *records = xcalloc(hosts + 1, sizeof *records);
    for (const struct net_verdict *path = paths; path < paths + count; path++)
        if (path->faulty)
            faulty[path->from * hosts + path->to] = faulty[path->to * hosts + path->from] = true;
    size_t sound = 0;
    for (const struct net_verdict *path = paths; path < paths + count; path++) {
        bool works = !faulty[path->from * hosts + path->to];
        records[path->from].paths++;
        records[path->from].sound += works;
        sound += works;
    }
    for (struct net_verdict *path = paths; path < paths + count; path++) {
        const struct record *from = &records[path->from], *to = &records[path->to];
        if (!path->faulty)
            path->culprit = NET_NO_FAULT;
        else if (!sound && count > 2)
            path->culprit = NET_WHOLE_NETWORK;
        else if (to->paths > 1 && !to->sound)
            path->culprit = NET_HOST_TO;
        else if (from->paths > 1 && !from->sound)
            path->culprit = NET_HOST_FROM;
        else
            path->culprit = NET_PAIR;
    }
}
