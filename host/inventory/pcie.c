/* PCI devices, and the links between them and the CPU. */
#include <stdlib.h>
#include <string.h>

#include "host/inventory/reader.h"

#define SLOTS_DIR "/sys/bus/pci/slots"
#define MOST_LANES 32

void read_pcie_slots(struct reader *reader)
{
    struct texts names = sysfs_names(reader->root, SLOTS_DIR, "");
    EACH(name, names) {
        const char *address =
            sysfs_line(reader->root, sysfs_path(reader->root, SLOTS_DIR, name), "address");
        if (address)
            map_put(&reader->slots, address, NULL, name);
    }
}

static struct pci_device identify(const struct reader *reader, const char *dir)
{
    const char *address = sysfs_basename(dir);
    struct pci_device found = {.slot = map_get(&reader->slots, text_before(address, "."), NULL)};
    if (sysfs_is_pci_address(address))
        found.address = arena_text(address);
    int64_t vendor = sysfs_count(reader->root, dir, "vendor"),
            device = sysfs_count(reader->root, dir, "device");
    if (vendor >= 0 && device >= 0)
        found.id = arena_printf("%04x:%04x", (unsigned)vendor, (unsigned)device);
    found.driver = sysfs_keep(sysfs_link_name(reader->root, dir, "driver"));
    return found;
}

/* A device that is gone or powered off reads as all ones, which the kernel shows as 63 or 255. */
static struct link_lanes read_lanes(const char *root, const char *dir, const char *width_file,
                                    const char *speed_file)
{
    int64_t width = sysfs_int(root, dir, width_file, 0);
    return (struct link_lanes){.width = width > 0 && width <= MOST_LANES ? (uint64_t)width : 0,
                               .lane_gigabits = link_gigabits(root, dir, speed_file)};
}

bool pcie_lanes(const char *root, const char *dir, struct link_lanes *lanes)
{
    *lanes = read_lanes(root, dir, "current_link_width", "current_link_speed");
    return lanes->width ||
           (lanes->lane_gigabits > 0 && !sysfs_exists(root, dir, "current_link_width"));
}

static int64_t read_total(const char *root, const char *dir, const char *file, const char *key)
{
    const char *total = sysfs_keyed(root, dir, file, key);
    return total ? strtoll(total, NULL, 10) : -1;
}

static void add_errors(const char *root, const char *dir, struct link_counters *sum)
{
    ADD_KNOWN(sum, correctable_errors,
              read_total(root, dir, "aer_dev_correctable", "TOTAL_ERR_COR"));
    ADD_KNOWN(sum, uncorrectable_errors,
              read_total(root, dir, "aer_dev_nonfatal", "TOTAL_ERR_NONFATAL"));
    ADD_KNOWN(sum, uncorrectable_errors, read_total(root, dir, "aer_dev_fatal", "TOTAL_ERR_FATAL"));
}

/* `port` is the bridge above the device, or NULL if none is to be seen. */
static const struct bus_link *read_link(struct reader *reader, const char *dir, const char *port)
{
    struct bus_link *link = map_get(&reader->links, dir, NULL);
    if (link)
        return link;
    link = ARENA_NEW(struct bus_link);
    /* First, as reading the link may wake it. */
    const char *power = sysfs_line(reader->root, dir, "power_state");
    link->asleep = (power && power[0] == 'D' && power[1] != '0') ||
                   sysfs_is(reader->root, dir, "power/runtime_status", "suspended");
    if (!pcie_lanes(reader->root, dir, &link->found))
        return NULL;
    struct pci_device device = identify(reader, dir);
    link->bus = "pcie";
    link->address = device.address;
    link->id = device.id;
    link->slot = device.slot;
    link->device_max = read_lanes(reader->root, dir, "max_link_width", "max_link_speed");
    link->port_max = read_lanes(reader->root, port, "max_link_width", "max_link_speed");
    add_errors(reader->root, dir, &link->counters);
    add_errors(reader->root, port, &link->counters);
    map_put(&reader->links, dir, NULL, link);
    return link;
}

/* The second test is for a copy made by following links, which loses the folder's own name. */
static bool is_pci_device(const char *root, const char *dir)
{
    return sysfs_is_pci_address(sysfs_basename(dir)) ||
           sysfs_exists(root, dir, "current_link_width") ||
           sysfs_exists(root, dir, "current_link_speed");
}

/*
 * The folders go root port, switch (upstream port, downstream port), device. A cable or a trace
 * joins only every other pair: inside a switch there is no link, whatever its ports claim.
 */
struct pci_device read_pcie(struct reader *reader, const char *dir, bool shared,
                            struct bus_link_list *links)
{
    AUTO_FREE char *device = xstrdup(dir ? dir : "");
    while (!dir || !is_pci_device(reader->root, device))
        if (!sysfs_up(device))
            return (struct pci_device){0};
    struct pci_device controller = identify(reader, device);
    do {
        AUTO_FREE char *port = xstrdup(device);
        bool bridged = sysfs_up(port) && sysfs_is_pci_address(sysfs_basename(port));
        const struct bus_link *link = read_link(reader, device, bridged ? port : NULL);
        if (link) {
            struct bus_link *own = APPEND(*links);
            *own = *link;
            own->shared = shared;
        }
        if (!bridged)
            break;
        /* A plain PCI device has no link, and the bridge above it is the lower end of one. */
        if (link || sysfs_exists(reader->root, device, "max_link_width"))
            sysfs_up(device);
        else if (!sysfs_exists(reader->root, port, "../max_link_width"))
            break;
        shared = true;
    } while (sysfs_up(device) && sysfs_is_pci_address(sysfs_basename(device)));
    return controller;
}
