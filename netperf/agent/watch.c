#include "netperf/agent/watch.h"

#include "core/clock.h"
#include "host/nic.h"
#include "host/sysfs.h"

static uint64_t count_of(const char *interface, const char *name)
{
    AUTO_FREE char *dir = xasprintf("/sys/class/net/%s", interface);
    return (uint64_t)sysfs_int(NULL, dir, name, 0);
}

static void watch_carrier(struct net_watch *watch, const char *adapter)
{
    *APPEND(watch->carriers) = (struct net_carrier){
        .interface = arena_text(adapter), .changes = count_of(adapter, "carrier_changes")};
}

struct net_watch net_watch_start(const union net_address *address)
{
    struct net_watch watch = {0};
    AUTO_NIC struct nic nic = {0};
    if (net_address_is_loopback(address) || !nic_owner(&address->any, watch.interface) ||
        !nic_read(NULL, watch.interface, &nic))
        return (struct net_watch){0};
    /* A bond stays up while one of its members comes and goes. */
    for (size_t i = 0; i < nic.ports.count; i++)
        watch_carrier(&watch, nic.ports.items[i]);
    if (!nic.ports.count)
        watch_carrier(&watch, watch.interface);
    return watch;
}

struct net_carrier_list net_watch_flaps(const struct net_watch *watch)
{
    struct net_carrier_list flaps = {0};
    EACH(before, watch->carriers) {
        uint64_t changes = count_of(before->interface, "carrier_changes");
        if (changes >= before->changes + 2)
            *APPEND(flaps) = (struct net_carrier){.interface = before->interface,
                                                  .changes = changes - before->changes};
    }
    return flaps;
}

static uint64_t bytes_moved(const struct net_watch *watch, enum way way)
{
    if (!*watch->interface)
        return 0;
    return count_of(watch->interface,
                    way == WAY_TX ? "statistics/tx_bytes" : "statistics/rx_bytes");
}

void net_watch_mark(struct net_watch *watch)
{
    watch->mark_ns = clock_now_ns();
    for (enum way way = 0; way < WAY_COUNT; way++)
        watch->mark_bytes[way] = bytes_moved(watch, way);
}

struct net_watch_count net_watch_count(const struct net_watch *watch)
{
    struct net_watch_count count = {.seconds = clock_seconds(clock_now_ns() - watch->mark_ns)};
    for (enum way way = 0; way < WAY_COUNT; way++) {
        uint64_t moved = bytes_moved(watch, way);
        count.bytes[way] = moved > watch->mark_bytes[way] ? moved - watch->mark_bytes[way] : 0;
    }
    return count;
}
