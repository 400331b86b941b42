/* PCIe, SAS and SATA links that run below what both of their ends can do. */
#include <math.h>

#include "report/hardware/checks.h"

#define PCIE_SLOWEST_GIGABITS 2.5

struct lanes {
    double width, gigabits; /* 0 when unknown */
};

struct link_check {
    struct parts *parts;
    json_t *fastest; /* by kind of device: the best lane rate that one of them was found at */
    json_t *seen;
};

static struct lanes lanes_of(const json_t *state)
{
    return (struct lanes){fmax(0, doc_real(state, "width", 0)),
                          fmax(0, doc_real(state, "lane_gigabits", 0))};
}

static struct lanes lanes_in_use(const json_t *link)
{
    return lanes_of(doc_get(link, "under_load") ? doc_get(link, "under_load") : link);
}

static double least_known(double a, double b)
{
    return a > 0 && b > 0 ? fmin(a, b) : fmax(a, b);
}

static bool is_pcie(const json_t *link)
{
    return text_equal(doc_str(link, "bus", NULL), "pcie");
}

const char *hardware_bus_name(const json_t *link)
{
    return is_pcie(link) ? "PCIe" : text_equal(doc_str(link, "bus", NULL), "sata") ? "SATA" : "SAS";
}

/* PCIe to 5 GT/s, and SAS and SATA to 12 Gbit/s, send ten bits for every byte. */
static double payload_rate(const json_t *link, struct lanes lanes)
{
    bool ten_bit = lanes.gigabits <= (is_pcie(link) ? 5 : 12);
    return lanes.width * lanes.gigabits * 1e9 / (ten_bit ? 10 : 8);
}

double hardware_link_rate(const json_t *record, const json_t **narrowest)
{
    double least = 0;
    DOC_EACH(link, doc_get(record, "links")) {
        /* A link may have been faster at some time than when it was read. */
        struct lanes found = lanes_of(link), loaded = lanes_of(doc_get(link, "under_load"));
        struct lanes most = {fmax(found.width, loaded.width),
                             fmax(found.gigabits, loaded.gigabits)};
        if (is_pcie(link) && loaded.gigabits <= 0)
            most.gigabits =
                fmax(most.gigabits, least_known(lanes_of(doc_get(link, "device_max")).gigabits,
                                                lanes_of(doc_get(link, "port_max")).gigabits));
        double rate = payload_rate(link, most);
        if (rate > 0 && (least <= 0 || rate < least)) {
            least = rate;
            *narrowest = link;
        }
    }
    return least;
}

bool hardware_blame_link(struct parts *parts, const struct part *part, const json_t *link,
                         const char *cause, json_t *seen)
{
    parts_add_cause(parts, part, cause);
    if (!doc_bool(link, "shared"))
        return true;
    AUTO_FREE char *key = parts_key(PART_HOST, part->host, doc_str(link, "address", NULL));
    bool fresh = !doc_get(seen, key);
    doc_set_bool(seen, key, true);
    if (fresh && part->kind == PART_DISK)
        parts_add_cause(parts, &(struct part){.kind = PART_DISK, .host = part->host}, cause);
    return fresh;
}

void hardware_move_to_link(json_t *finding, const json_t *link)
{
    static const char *const of_the_part[] = {"path",   "interface", "disk",        "model",
                                              "serial", "bay",       "pci_address", "slot"};
    for (size_t i = 0; i < COUNT_OF(of_the_part); i++)
        json_object_del(finding, of_the_part[i]);
    doc_set_str(finding, is_pcie(link) ? "pci_address" : "port", doc_str(link, "address", NULL));
    doc_set_str(finding, "slot", doc_str(link, "slot", NULL));
}

/* NULL for an expander, and for a SAS drive of no known model. */
static char *device_kind(const struct part *part, const json_t *link)
{
    if (is_pcie(link))
        return xasprintf("pcie %s", doc_str(link, "id", doc_str(part->record, "model", "")));
    const char *model = doc_str(part->record, "model", NULL);
    return model && !doc_bool(link, "shared") ? xasprintf("scsi %s", model) : NULL;
}

static double fastest_alike(const struct link_check *check, const struct part *part,
                            const json_t *link)
{
    AUTO_FREE char *kind = device_kind(part, link);
    return kind ? doc_real(check->fastest, kind, 0) : 0;
}

/*
 * Whether a slow lane rate is surely a fault. An idle PCIe link may drop to its lowest rate to
 * save power, unless others of its kind are just as idle and do not; a copy cannot be put under
 * load, so there it stands. The far end of a SAS link has no known limit, and may be what holds it,
 * unless others of its kind do better.
 */
static bool is_surely_slow(const struct link_check *check, const struct part *part,
                           const json_t *link, double *most)
{
    double now = lanes_in_use(link).gigabits, alike = fastest_alike(check, part, link);
    double device = lanes_of(doc_get(link, "device_max")).gigabits;
    double port = lanes_of(doc_get(link, "port_max")).gigabits;
    if (is_pcie(link) && !doc_get(link, "under_load") && now <= PCIE_SLOWEST_GIGABITS)
        return alike > now || doc_get(part->machine, "sysroot");
    if (device > 0 && (port > 0 || is_pcie(link)))
        return true;
    if (alike > now)
        *most = fmin(*most, alike);
    return alike > now;
}

static void describe(struct text *out, const struct part *part, const json_t *link,
                     struct lanes now, struct lanes most)
{
    const char *bus = hardware_bus_name(link), *address = doc_str(link, "address", "?");
    if (!doc_bool(link, "shared"))
        text_printf(out, "its %s link ", bus);
    else if (!is_pcie(link))
        text_printf(out, "the %s link to the expander on %s ", bus, address);
    else if (text_equal(address, doc_str(doc_get(part->record, "controller"), "address", NULL)))
        text_printf(out, "the PCIe link of the controller at %s ", address);
    else
        text_printf(out, "the PCIe link of the switch at %s ", address);
    if (now.width < most.width)
        text_printf(out, "is x%g of x%g", now.width, most.width);
    if (now.gigabits > 0 && now.gigabits < most.gigabits)
        text_printf(out, "%sruns at %g of %g %s", now.width < most.width ? " and " : "",
                    now.gigabits, most.gigabits, is_pcie(link) ? "GT/s" : "Gbit/s");
}

static void add_end(json_t *finding, const json_t *link, const char *key, const char *end)
{
    struct lanes most = lanes_of(doc_get(link, key));
    if (most.gigabits <= 0)
        findings_add_evidence(finding, "the %s's own limit is not known", end);
    else if (is_pcie(link))
        findings_add_evidence(finding, "the %s can do x%g at %g GT/s", end, most.width,
                              most.gigabits);
    else
        findings_add_evidence(finding, "the %s can do %g Gbit/s", end, most.gigabits);
}

static const char *remedy_for(const json_t *link, bool sure)
{
    if (sure && is_pcie(link))
        return "Reseat the device, its riser and its cables, and check the slot's speed and "
               "bifurcation in the BIOS. If the fault stays with the slot, replace the cable or "
               "backplane.";
    if (sure)
        return "Reseat the drive or cable, and swap it with a good one to see whether the fault "
               "follows it or stays with the backplane.";
    if (is_pcie(link) && !doc_get(link, "under_load"))
        return "This may only be power saving, or the slot's limit. hwceil qualify reads the link "
               "under load.";
    return "Compare it with the data sheets of both ends: this may be all that one of them can do.";
}

/* The slot is no fault, but it does explain why the device is behind others of its model. */
static void note_small_slot(struct link_check *check, const struct part *part, const json_t *link)
{
    struct lanes device = lanes_of(doc_get(link, "device_max"));
    struct lanes port = lanes_of(doc_get(link, "port_max"));
    if (!is_pcie(link) || doc_bool(link, "shared") || port.width <= 0 || port.gigabits <= 0 ||
        (port.width >= device.width && port.gigabits >= device.gigabits))
        return;
    AUTO_FREE char *sentence =
        xasprintf("it can do x%g at %g GT/s, but its slot only x%g at %g GT/s", device.width,
                  device.gigabits, port.width, port.gigabits);
    parts_add_cause(check->parts, part, sentence);
}

static void check_link(struct link_check *check, const struct part *part, const json_t *link)
{
    if (doc_bool(link, "asleep") && !doc_get(link, "under_load"))
        return;
    note_small_slot(check, part, link);
    struct lanes now = lanes_in_use(link), device = lanes_of(doc_get(link, "device_max"));
    struct lanes port = lanes_of(doc_get(link, "port_max"));
    struct lanes most = {least_known(device.width, port.width),
                         least_known(device.gigabits, port.gigabits)};
    bool narrow = now.width > 0 && now.width < most.width;
    bool slow = now.gigabits > 0 && now.gigabits < most.gigabits;
    if (!narrow && !slow)
        return;
    bool sure = (slow && is_surely_slow(check, part, link, &most.gigabits)) || narrow;
    if (!narrow)
        most.width = 0;
    AUTO_TEXT struct text message = {0};
    describe(&message, part, link, now, most);
    if (!hardware_blame_link(check->parts, part, link, message.data, check->seen))
        return;
    json_t *finding = parts_report(check->parts, part, sure ? SEVERITY_WARN : SEVERITY_INFO,
                                   is_pcie(link) ? "pcie-link" : "sas-link", remedy_for(link, sure),
                                   "%s", message.data);
    if (doc_bool(link, "shared"))
        hardware_move_to_link(finding, link);
    add_end(finding, link, "device_max", "device");
    add_end(finding, link, "port_max", "port");
    if (is_pcie(link))
        findings_add_evidence(finding, "the link was read %s",
                              doc_get(link, "under_load") ? "under load" : "without load");
}

void hardware_check_links(struct parts *parts)
{
    struct link_check check = {parts, json_object(), json_object()};
    for (size_t i = 0; i < parts->count; i++) {
        DOC_EACH(link, doc_get(parts->items[i].record, "links")) {
            AUTO_FREE char *kind = device_kind(&parts->items[i], link);
            if (kind && lanes_of(link).gigabits > doc_real(check.fastest, kind, 0))
                doc_set_real(check.fastest, kind, lanes_of(link).gigabits);
        }
    }
    for (size_t i = 0; i < parts->count; i++)
        DOC_EACH(link, doc_get(parts->items[i].record, "links"))
            check_link(&check, &parts->items[i], link);
    json_decref(check.fastest);
    json_decref(check.seen);
}
