#include "report/judge/hardware/bus_link.h"

#include <math.h>

bool link_is_pcie(const struct bus_link *link)
{
    return text_equal(link->bus, "pcie");
}

const char *link_bus_name(const struct bus_link *link)
{
    if (link_is_pcie(link))
        return "PCIe";
    return text_equal(link->bus, "sata") ? "SATA" : "SAS";
}

const struct link_lanes *link_lanes_in_use(const struct bus_link *link)
{
    return link_lanes_present(&link->under_load) ? &link->under_load : &link->found;
}

static double least_known(double a, double b)
{
    return a > 0 && b > 0 ? fmin(a, b) : fmax(a, b);
}

struct link_lanes link_lanes_possible(const struct bus_link *link)
{
    const struct link_lanes *device = &link->device_max, *port = &link->port_max;
    return (struct link_lanes){
        .width = (uint64_t)least_known((double)device->width, (double)port->width),
        .lane_gigabits = least_known(device->lane_gigabits, port->lane_gigabits),
    };
}

double link_rate(const struct bus_link *link)
{
    /* A link may have been faster at some time than when it was read, above all an idle one. */
    double width = fmax((double)link->found.width, (double)link->under_load.width);
    double gigabits = fmax(link->found.lane_gigabits, link->under_load.lane_gigabits);
    if (link_is_pcie(link) && link->under_load.lane_gigabits <= 0)
        gigabits = fmax(gigabits, link_lanes_possible(link).lane_gigabits);
    /* PCIe to 5 GT/s, and SAS and SATA to 12 Gbit/s, send ten bits for every byte. */
    bool ten_bit = gigabits <= (link_is_pcie(link) ? 5 : 12);
    return width * gigabits * 1e9 / (ten_bit ? 10 : 8);
}

static const struct bus_link *narrowest_on(const struct part *part, uint64_t route)
{
    const struct bus_link *narrowest = NULL;
    EACH(link, part->links)
        if (link->route == route && link_rate(link) > 0 &&
            (!narrowest || link_rate(link) < link_rate(narrowest)))
            narrowest = link;
    return narrowest;
}

double link_rate_of(const struct part *part, const struct bus_link **narrowest)
{
    size_t routes = 1 + (part->disk ? part->disk->other_controllers.count : 0);
    double sum = 0;
    for (size_t route = 0; route < routes; route++) {
        *narrowest = narrowest_on(part, route);
        if (!*narrowest)
            return 0;
        sum += link_rate(*narrowest);
    }
    return sum;
}

struct finding *link_blame(const struct part *part, const struct bus_link *link,
                           enum finding_code code, const char *message, struct map *seen)
{
    if (!link->shared)
        return part_blame(part, code, "%s", message);
    message = arena_text(message);
    PUSH(part->first->causes, message);
    if (!map_add(seen, part->host, link->address))
        return NULL;
    struct part *host = part_sibling(part, PART_HOST, NULL);
    if (part->disk)
        PUSH(host->shared_causes, message);
    struct finding *finding = part_report(host, code, "%s", message);
    if (!part->real)
        finding->severity = SEVERITY_INFO;
    if (link_is_pcie(link))
        finding->pci_address = link->address;
    else
        finding->port = link->address;
    finding->slot = link->slot;
    return finding;
}
