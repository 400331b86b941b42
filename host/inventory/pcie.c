/* PCI devices, and the links between them and the CPU. */
#include <stdlib.h>
#include <string.h>

#include "host/inventory/scan.h"

#define HEX_DIGITS "0123456789abcdef"

/* 0000:5e:00.0. Behind Intel's VMD the domain has five digits. */
static bool is_address(const char *name)
{
    static const char separators[] = "::.";
    for (size_t i = 0; i < sizeof separators; i++) {
        size_t digits = strspn(name, HEX_DIGITS);
        if (!digits || name[digits] != separators[i])
            return false;
        name += digits + 1;
    }
    return true;
}

json_t *scan_pcie_slots(const char *root)
{
    json_t *slots = json_object();
    AUTO_STRLIST struct strlist names = {0};
    sysfs_list(root, "/sys/bus/pci/slots", "", "", &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *dir = xasprintf("/sys/bus/pci/slots/%s", names.items[i]);
        AUTO_FREE char *address = sysfs_text(root, dir, "address");
        if (address)
            doc_set_str(slots, address, names.items[i]);
    }
    return slots;
}

static void identify(const struct scan *scan, const char *dir, json_t *into)
{
    const char *address = sysfs_basename(dir);
    if (is_address(address))
        doc_set_str(into, "address", address);
    int64_t vendor = sysfs_int(scan->root, dir, "vendor", -1);
    int64_t device = sysfs_int(scan->root, dir, "device", -1);
    if (vendor >= 0 && device >= 0)
        doc_set_format(into, "id", "%04x:%04x", (unsigned)vendor, (unsigned)device);
    AUTO_FREE char *card = xstrndup(address, strcspn(address, "."));
    doc_set_str(into, "slot", doc_str(scan->slots, card, NULL));
}

/* A device that is gone or powered off reads as all ones, which the kernel shows as 63 or 255. */
static int64_t read_width(const char *root, const char *dir, const char *name)
{
    int64_t width = sysfs_int(root, dir, name, 0);
    return width > 0 && width <= 32 ? width : 0;
}

bool scan_pcie_state(const char *root, const char *dir, struct link_state *state)
{
    state->width = read_width(root, dir, "current_link_width");
    state->lane_gigabits = scan_gigabits(root, dir, "current_link_speed");
    return state->width > 0 ||
           (state->lane_gigabits > 0 && !sysfs_exists(root, dir, "current_link_width"));
}

static void set_most(const struct scan *scan, json_t *link, const char *key, const char *dir)
{
    struct link_state most = {read_width(scan->root, dir, "max_link_width"),
                              scan_gigabits(scan->root, dir, "max_link_speed")};
    scan_set_filled(link, key, scan_set_link_state(json_object(), most));
}

static void add_errors(const struct scan *scan, json_t *link, const char *dir)
{
    static const struct {
        const char *file, *total, *counter;
    } kinds[] = {
        {"aer_dev_correctable", "TOTAL_ERR_COR", "correctable_errors"},
        {"aer_dev_nonfatal", "TOTAL_ERR_NONFATAL", "uncorrectable_errors"},
        {"aer_dev_fatal", "TOTAL_ERR_FATAL", "uncorrectable_errors"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        AUTO_TEXT struct text lines = {0};
        sysfs_read(scan->root, dir, kinds[i].file, &lines);
        AUTO_FREE char *total = sysfs_field(lines.data, kinds[i].total);
        if (total)
            scan_add_counter(link, kinds[i].counter, strtoll(total, NULL, 10));
    }
}

static bool is_asleep(const char *root, const char *dir)
{
    AUTO_FREE char *state = sysfs_text(root, dir, "power_state");
    return (state && state[0] == 'D' && state[1] != '0') ||
           sysfs_is(root, dir, "power/runtime_status", "suspended");
}

/* `port` is the bridge above the device, or NULL if none is to be seen. */
static json_t *read_link(const struct scan *scan, const char *dir, const char *port)
{
    json_t *link = doc_get(scan->links, dir);
    if (link)
        return json_deep_copy(link);
    bool asleep = is_asleep(scan->root, dir); /* first, as reading the link may wake it */
    struct link_state state;
    if (!scan_pcie_state(scan->root, dir, &state))
        return NULL;
    link = json_pack("{ss}", "bus", "pcie");
    identify(scan, dir, link);
    scan_set_link_state(link, state);
    set_most(scan, link, "device_max", dir);
    set_most(scan, link, "port_max", port);
    if (asleep)
        doc_set_bool(link, "asleep", true);
    add_errors(scan, link, dir);
    add_errors(scan, link, port);
    doc_set(scan->links, dir, json_deep_copy(link));
    return link;
}

/* The second test is for a copy made by following links, which loses the folder's own name. */
static bool is_pci_device(const struct scan *scan, const char *dir)
{
    return is_address(sysfs_basename(dir)) || sysfs_exists(scan->root, dir, "current_link_width") ||
           sysfs_exists(scan->root, dir, "current_link_speed");
}

/*
 * The folders go root port, switch (upstream port, downstream port), device. A cable or a trace
 * joins only every other pair: inside a switch there is no link, whatever its ports claim.
 */
void scan_pcie(const struct scan *scan, const char *dir, bool shared, json_t *part)
{
    AUTO_FREE char *device = dir ? xstrdup(dir) : NULL;
    if (!device)
        return;
    while (!is_pci_device(scan, device))
        if (!sysfs_up(device))
            return;
    json_t *controller = json_object();
    identify(scan, device, controller);
    AUTO_FREE char *driver = sysfs_link_name(scan->root, device, "driver");
    doc_set_str(controller, "driver", driver);
    scan_set_filled(part, "controller", controller);

    do {
        AUTO_FREE char *port = xstrdup(device);
        bool bridged = sysfs_up(port) && is_address(sysfs_basename(port));
        json_t *link = read_link(scan, device, bridged ? port : NULL);
        if (link && shared)
            doc_set_bool(link, "shared", true);
        if (link)
            json_array_append_new(doc_array(part, "links"), link);
        if (!bridged)
            return;
        /* A plain PCI device has no link, and the bridge above it is the lower end of one. */
        if (sysfs_exists(scan->root, device, "max_link_width") || link)
            sysfs_up(device);
        else if (!sysfs_exists(scan->root, port, "../max_link_width"))
            return;
        shared = true;
    } while (sysfs_up(device) && is_address(sysfs_basename(device)));
}
