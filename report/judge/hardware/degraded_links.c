/* PCIe, SAS and SATA links that run below what both of their ends can do. */
#include <inttypes.h>
#include <math.h>

#include "report/judge/hardware/bus_link.h"
#include "report/judge/hardware/checks.h"

#define PCIE_SLOWEST_GIGABITS 2.5 /* the first generation's, to which an idle link may drop */

/* What makes devices alike. NULL for an expander, and for a SAS drive of no known model. */
static const char *device_kind(const struct part *part, const struct bus_link *link)
{
    const char *model = part->disk ? part->disk->model : NULL;
    if (!link_is_pcie(link))
        return link->shared ? NULL : model;
    if (link->id)
        return link->id;
    return model ? model : "";
}

/* The best lane rate that a device of this kind was found at, or 0. */
static double fastest_alike(const struct map *fastest, const struct part *part,
                            const struct bus_link *link)
{
    const char *kind = device_kind(part, link);
    const struct bus_link *best = map_get(fastest, kind, link_is_pcie(link) ? "pcie" : "scsi");
    return kind && best ? best->found.lane_gigabits : 0;
}

/*
 * Whether a slow lane rate is surely a fault. An idle PCIe link may drop to its lowest rate to
 * save power, unless others of its kind are just as idle and do not; a copy cannot be put under
 * load, so there it stands. The far end of a SAS link has no known limit, and may be what holds it,
 * unless others of its kind do better.
 */
static bool is_surely_slow(const struct part *part, const struct bus_link *link, double alike,
                           double *most)
{
    double now = link_lanes_in_use(link)->lane_gigabits;
    bool pcie = link_is_pcie(link);
    if (pcie && !link_lanes_present(&link->under_load) && now <= PCIE_SLOWEST_GIGABITS)
        return alike > now || part->machine->sysroot;
    if (link->device_max.lane_gigabits > 0 && (link->port_max.lane_gigabits > 0 || pcie))
        return true;
    if (alike > now)
        *most = fmin(*most, alike);
    return alike > now;
}

static void name_link(struct text *out, const struct part *part, const struct bus_link *link)
{
    const struct pci_device *own = part->disk ? &part->disk->controller : &part->nic->controller;
    const char *address = link->address ? link->address : "?";
    if (!link->shared && link->route)
        text_printf(out, "the PCIe link of its other port at %s ", address);
    else if (!link->shared)
        text_printf(out, "its %s link ", link_bus_name(link));
    else if (!link_is_pcie(link))
        text_printf(out, "the %s link to the expander on %s ", link_bus_name(link), address);
    else if (text_equal(address, own->address))
        text_printf(out, "the PCIe link of the controller at %s ", address);
    else
        text_printf(out, "the PCIe link of the switch at %s ", address);
}

static void add_end(struct finding *finding, bool pcie, const char *end,
                    const struct link_lanes *most)
{
    if (most->lane_gigabits <= 0)
        finding_add_evidence(finding, "the %s's own limit is not known", end);
    else if (pcie)
        finding_add_evidence(finding, "the %s can do x%" PRIu64 " at %g GT/s", end, most->width,
                             most->lane_gigabits);
    else
        finding_add_evidence(finding, "the %s can do %g Gbit/s", end, most->lane_gigabits);
}

/* The slot is no fault, but it does explain why the device is behind others of its model. */
static void note_small_slot(const struct part *part, const struct bus_link *link)
{
    const struct link_lanes *device = &link->device_max, *port = &link->port_max;
    if (link_is_pcie(link) && !link->shared && port->width && port->lane_gigabits > 0 &&
        (port->width < device->width || port->lane_gigabits < device->lane_gigabits))
        PUSH(part->first->causes,
             arena_printf("it can do x%" PRIu64 " at %g GT/s, but its slot only x%" PRIu64
                          " at %g GT/s",
                          device->width, device->lane_gigabits, port->width, port->lane_gigabits));
}

static void check_link(const struct part *part, const struct bus_link *link, double alike,
                       struct map *seen)
{
    bool pcie = link_is_pcie(link), loaded = link_lanes_present(&link->under_load);
    if (link->asleep && !loaded)
        return;
    note_small_slot(part, link);
    struct link_lanes now = *link_lanes_in_use(link), most = link_lanes_possible(link);
    bool narrow = now.width && now.width < most.width;
    bool slow = now.lane_gigabits > 0 && now.lane_gigabits < most.lane_gigabits;
    if (!narrow && !slow)
        return;
    bool sure = (slow && is_surely_slow(part, link, alike, &most.lane_gigabits)) || narrow;

    AUTO_TEXT struct text message = {0};
    name_link(&message, part, link);
    if (narrow)
        text_printf(&message, "is x%" PRIu64 " of x%" PRIu64, now.width, most.width);
    if (slow)
        text_printf(&message, "%sruns at %g of %g %s", narrow ? " and " : "", now.lane_gigabits,
                    most.lane_gigabits, pcie ? "GT/s" : "Gbit/s");
    struct finding *finding =
        link_blame(part, link, pcie ? FINDING_PCIE_LINK : FINDING_SAS_LINK, message.data, seen);
    if (!finding)
        return;
    add_end(finding, pcie, "device", &link->device_max);
    add_end(finding, pcie, "port", &link->port_max);
    if (pcie)
        finding_add_evidence(finding, "the link was read %s load", loaded ? "under" : "without");
    if (sure)
        return;
    finding->severity = SEVERITY_INFO;
    if (pcie && !loaded)
        finding->remedy = "This may only be power saving, or the slot's limit. hwceil qualify "
                          "reads the link under load.";
    else
        finding->remedy = "Compare it with the data sheets of both ends: this may be all that one "
                          "of them can do.";
}

void hardware_check_links(struct part_index *index)
{
    AUTO_MAP struct map fastest = {0}; /* links, by kind of device and family of bus */
    AUTO_MAP struct map seen = {0};
    EACH(part, index->parts)
        EACH(link, part->links)
            if (device_kind(part, link) &&
                link->found.lane_gigabits > fastest_alike(&fastest, part, link))
                map_put(&fastest, device_kind(part, link), link_is_pcie(link) ? "pcie" : "scsi",
                        link);
    EACH(part, index->parts)
        EACH(link, part->links)
            check_link(part, link, fastest_alike(&fastest, part, link), &seen);
}
