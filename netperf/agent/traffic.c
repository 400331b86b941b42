/* Routing, or an ARP answer from a second NIC, can take bytes past the interface that was meant. */
#include <stdlib.h>

#include "core/file.h"
#include "host/nic.h"
#include "netperf/agent/interfaces.h"

/* /proc/net/dev follows the process's network namespace, which /sys need not, and is one read. */
struct net_member_list net_traffic_mark(void)
{
    AUTO_TEXT struct text table = {0};
    AUTO_STRLIST struct strlist lines = {0};
    struct error ignored;
    file_read("/proc/net/dev", 16 << 20, &table, &ignored);
    strlist_split(&lines, text_string(&table), "\n");
    struct net_member_list counts = {0};
    for (size_t i = 2; i < lines.count; i++) {
        AUTO_STRLIST struct strlist cells = {0};
        strlist_split(&cells, lines.items[i], " :");
        if (cells.count >= 10)
            *APPEND(counts) = (struct net_member){.interface = arena_text(cells.items[0]),
                                                  .rx_bytes = strtoull(cells.items[1], NULL, 10),
                                                  .tx_bytes = strtoull(cells.items[9], NULL, 10)};
    }
    return counts;
}

static uint64_t count_of(const struct net_member_list *counts, const char *name, enum way way)
{
    EACH(count, *counts)
        if (text_equal(count->interface, name))
            return way == WAY_TX ? count->tx_bytes : count->rx_bytes;
    return 0;
}

struct counts {
    struct net_member_list before, now;
};

static uint64_t moved(const struct counts *counts, const char *name, enum way way)
{
    uint64_t before = count_of(&counts->before, name, way), now = count_of(&counts->now, name, way);
    return now > before ? now - before : 0;
}

static const char *carrier(const struct counts *counts, const char *meant, enum way way,
                           uint64_t bytes)
{
    const char *busiest = meant;
    if (moved(counts, meant, way) >= bytes / 2)
        return meant;
    EACH(other, counts->now)
        if (moved(counts, other->interface, way) > moved(counts, busiest, way))
            busiest = other->interface;
    return busiest;
}

struct net_traffic net_traffic_since(const struct net_member_list *mark,
                                     const union net_address *address,
                                     const uint64_t bytes[WAY_COUNT])
{
    char meant[IF_NAMESIZE] = "lo";
    nic_owner(&address->any, meant);
    struct counts counts = {*mark, net_traffic_mark()};
    const char *used = carrier(&counts, meant, WAY_TX, bytes[WAY_TX]);
    if (used == meant)
        used = carrier(&counts, meant, WAY_RX, bytes[WAY_RX]);
    struct net_traffic traffic = {.address = arena_text(net_address_format(address).text),
                                  .interface = arena_text(used),
                                  .address_interface = used == meant ? NULL : arena_text(meant)};
    AUTO_NIC struct nic nic = {0};
    nic_read(NULL, used, &nic);
    for (char **name = nic.members.items; name && *name; name++)
        *APPEND(traffic.members) = (struct net_member){.interface = arena_text(*name),
                                                       .tx_bytes = moved(&counts, *name, WAY_TX),
                                                       .rx_bytes = moved(&counts, *name, WAY_RX)};
    /* Where no adapter is at the bottom, as in a container, what it stands on takes that place. */
    const struct strlist *below = nic.ports.count ? &nic.ports : &nic.lowers;
    for (size_t i = 0; i < below->count; i++)
        if (!text_equal(below->items[i], used))
            PUSH(traffic.adapters, arena_text(below->items[i]));
    return traffic;
}
