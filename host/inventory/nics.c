/* The record of each network interface. */
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>

#include "host/inventory/reader.h"
#include "host/nic.h"

static const char *read_firmware(const char *root, const struct nic *nic)
{
    if (!sysfs_is_live(root)) { /* only adapters that can do RDMA show it in /sys */
        const char *rdma = sysfs_path(root, nic->dir, "device/infiniband");
        return sysfs_line(root, sysfs_first(root, rdma, ""), "fw_ver");
    }
    struct ethtool_drvinfo info = {.cmd = ETHTOOL_GDRVINFO};
    struct ifreq request = {.ifr_data = (char *)&info};
    memcpy(request.ifr_name, nic->name, IF_NAMESIZE);
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || ioctl(fd, SIOCETHTOOL, &request) < 0)
        return NULL;
    AUTO_FREE char *version = xstrndup(info.fw_version, sizeof info.fw_version);
    return *version && !text_equal(version, "N/A") ? arena_text(text_trim(version)) : NULL;
}

/* All but two of the counters are named after their files. One that has no file is zero. */
static void read_counters(const char *root, const char *dir, struct nic_counters *counters)
{
    const char *statistics = sysfs_path(root, dir, "statistics");
    if (!statistics)
        return;
    for (const struct field *field = nic_counters_type()->fields; field->name; field++) {
        bool *known = field_mark(field, counters);
        add_known(field_in(field, counters), known, sysfs_count(root, statistics, field->name));
        *known = true;
    }
    ADD_KNOWN(counters, rx_missed, sysfs_count(root, statistics, "rx_missed_errors"));
    ADD_KNOWN(counters, carrier_changes, sysfs_count(root, dir, "carrier_changes"));
}

static void read_adapter(struct reader *reader, const struct nic *nic, struct inventory_nic *record)
{
    const char *duplex = sysfs_line(reader->root, nic->dir, "duplex");
    if (nic->up && !text_equal(duplex, "unknown"))
        record->duplex = duplex;
    record->firmware = read_firmware(reader->root, nic);
    const char *device = sysfs_path(reader->root, nic->dir, "device"),
               *dir = device ? device : nic->dir;
    record->controller = read_pcie(reader, dir, dir && strstr(dir, "/usb"), &record->links);
    const char *sensor = sysfs_first(reader->root, sysfs_path(reader->root, dir, "hwmon"), "hwmon");
    read_celsius(reader->root, sensor, "temp1_input", &record->temperature_celsius,
                 &record->has.temperature_celsius);
    if (!record->links.count)
        note_not_copied(reader, "adapters' PCIe links");
    if (nic->up && nic->speed_bytes_per_second <= 0)
        note_not_copied(reader, "adapters' speeds");
}

static struct inventory_nic *add_nic(struct reader *reader, const struct nic *nic)
{
    struct inventory_nic *record = APPEND(reader->host->nics);
    record->name = arena_text(nic->name);
    record->kind = nic->kind;
    SET(record, up, nic->up);
    SET(record, physical, nic->physical);
    record->speed_bytes_per_second = nic->speed_bytes_per_second;
    record->mtu = nic->mtu;
    record->driver = arena_text(nic->driver);
    ADD_KNOWN(record, numa_node, nic->numa_node);
    record->lowers = sysfs_keep_all(&nic->lowers);
    if (strlist_has(&nic->ports, nic->name))
        read_adapter(reader, nic, record);
    else
        record->ports = sysfs_keep_all(&nic->ports);
    if (text_equal(nic->name, NIC_OPEN_VSWITCH))
        note_unavailable(reader, "the adapter behind an Open vSwitch bridge",
                         "the kernel does not say which one it is");
    if (nic_is_bonded(nic))
        read_bond(reader->root, nic, &record->bond);
    read_counters(reader->root, nic->dir, &record->counters);
    return record;
}

void read_nics(struct reader *reader)
{
    AUTO_FREE struct nic_address *addresses = NULL;
    size_t count = 0;
    struct error ignored;
    struct texts names = sysfs_names(reader->root, "/sys/class/net", ""), bonds = {0};
    if (sysfs_is_live(reader->root))
        nic_addresses(&addresses, &count, &ignored);
    else
        bonds =
            sysfs_names(reader->root, "/proc/net/bonding", ""); /* a copy may have one only there */
    for (size_t i = 0; i < count; i++)
        if (!texts_have(&names, addresses[i].interface))
            PUSH(names, arena_text(addresses[i].interface));
    EACH(name, bonds)
        if (!texts_have(&names, name))
            PUSH(names, name);

    EACH(name, names) {
        AUTO_NIC struct nic nic = {0};
        bool found = nic_read(reader->root, name, &nic);
        if (texts_have(&bonds, name)) {
            nic.kind = "bond";
            nic.up |= !found;
        } else if (!found) {
            continue;
        }
        struct texts own = {0};
        for (size_t i = 0; i < count; i++) {
            const struct nic_address *address = &addresses[i];
            if (!address->loopback && !address->link_local && text_equal(address->interface, name))
                PUSH(own, arena_printf("%s/%u", address->text, address->prefix_bits));
        }
        /* A container host has hundreds of interfaces that lead nowhere. */
        bool software =
            !nic.dir || strstr(nic.dir, "/virtual/") || text_equal(nic.kind, "loopback");
        if (!software || nic.ports.count || own.count || nic_is_bonded(&nic))
            add_nic(reader, &nic)->addresses = own;
    }
}
