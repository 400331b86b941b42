/* Routing, or an ARP answer from a second NIC, can take bytes past the interface that was meant. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/file.h"
#include "host/nic.h"
#include "netperf/agent/survey.h"

/* /proc/net/dev follows the process's network namespace, which /sys need not, and is one read. */
json_t *net_traffic_mark(void)
{
    AUTO_TEXT struct text table = {0};
    AUTO_STRLIST struct strlist lines = {0};
    struct error ignored;
    file_read("/proc/net/dev", 16 << 20, &table, &ignored);
    strlist_split(&lines, text_string(&table), "\n");
    json_t *mark = json_object();
    for (size_t i = 2; i < lines.count; i++) {
        AUTO_STRLIST struct strlist cells = {0};
        strlist_split(&cells, lines.items[i], " :");
        if (cells.count >= 10)
            doc_set(mark, cells.items[0],
                    json_pack("{sf sf}", "rx", strtod(cells.items[1], NULL), "tx",
                              strtod(cells.items[9], NULL)));
    }
    return mark;
}

static double moved(const json_t *mark, const json_t *now, const char *name, const char *direction)
{
    return fmax(0, doc_real(doc_get(now, name), direction, 0) -
                       doc_real(doc_get(mark, name), direction, 0));
}

static const char *carrier(const json_t *mark, json_t *now, const char *meant,
                           const char *direction, double bytes)
{
    const char *name, *busiest = meant;
    json_t *counts;
    if (moved(mark, now, meant, direction) >= bytes / 2)
        return meant;
    json_object_foreach(now, name, counts)
        if (moved(mark, now, name, direction) > moved(mark, now, busiest, direction))
            busiest = name;
    return busiest;
}

json_t *net_traffic_since(const json_t *mark, const union net_address *address, uint64_t sent_bytes,
                          uint64_t received_bytes)
{
    char meant[IF_NAMESIZE] = "lo";
    nic_owner(&address->any, meant);
    json_auto_t *now = net_traffic_mark();
    const char *used = carrier(mark, now, meant, "tx", (double)sent_bytes);
    if (text_equal(used, meant))
        used = carrier(mark, now, meant, "rx", (double)received_bytes);

    json_t *traffic = json_object();
    doc_set_str(traffic, "address", net_address_format(address).text);
    doc_set_str(traffic, "interface", used);
    if (!text_equal(used, meant))
        doc_set_str(traffic, "address_interface", meant);
    AUTO_NIC struct nic nic = {0};
    nic_read(NULL, used, &nic);
    for (size_t i = 0; i < nic.members.count; i++) {
        json_t *member = json_object();
        doc_set_str(member, "interface", nic.members.items[i]);
        doc_set_whole(member, "tx_bytes", moved(mark, now, nic.members.items[i], "tx"));
        doc_set_whole(member, "rx_bytes", moved(mark, now, nic.members.items[i], "rx"));
        json_array_append_new(doc_array(traffic, "members"), member);
    }
    return traffic;
}
