/* The record of each network interface. */
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>

#include "host/inventory/scan.h"
#include "host/nic.h"

static void set_firmware(const struct scan *scan, const struct nic *nic, json_t *record)
{
    if (!sysfs_is_live(scan->root)) { /* only adapters that can do RDMA show it in /sys */
        AUTO_FREE char *rdma = sysfs_resolve(scan->root, nic->dir, "device/infiniband");
        AUTO_STRLIST struct strlist names = {0};
        sysfs_list(scan->root, rdma, "", "", &names);
        AUTO_FREE char *dir = names.count ? sysfs_resolve(scan->root, rdma, names.items[0]) : NULL;
        scan_text(scan, record, "firmware", dir, "fw_ver");
        return;
    }
    struct ethtool_drvinfo info = {.cmd = ETHTOOL_GDRVINFO};
    struct ifreq request = {.ifr_data = (char *)&info};
    memcpy(request.ifr_name, nic->name, IF_NAMESIZE);
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || ioctl(fd, SIOCETHTOOL, &request) < 0)
        return;
    AUTO_FREE char *version = xstrndup(info.fw_version, sizeof info.fw_version);
    if (*version && !text_equal(version, "N/A"))
        doc_set_str(record, "firmware", text_trim(version));
}

static void set_speed(const struct nic *nic, json_t *record)
{
    if (nic->speed_bytes_per_second > 0)
        doc_set_whole(record, "speed_bytes_per_second", nic->speed_bytes_per_second);
}

static void set_counters(const struct scan *scan, const char *name, json_t *record)
{
    struct nic_statistics now;
    if (!nic_counters(scan->root, name, &now))
        return;
    json_t *counters = doc_object(record, "counters");
    doc_set_uint(counters, "rx_bytes", now.rx_bytes);
    doc_set_uint(counters, "tx_bytes", now.tx_bytes);
    doc_set_uint(counters, "rx_packets", now.rx_packets);
    doc_set_uint(counters, "tx_packets", now.tx_packets);
    doc_set_uint(counters, "rx_errors", now.rx_errors);
    doc_set_uint(counters, "tx_errors", now.tx_errors);
    doc_set_uint(counters, "rx_crc_errors", now.rx_crc_errors);
    doc_set_uint(counters, "rx_dropped", now.rx_dropped);
    doc_set_uint(counters, "tx_dropped", now.tx_dropped);
    doc_set_uint(counters, "rx_missed", now.rx_missed);
    doc_set_uint(counters, "carrier_changes", now.carrier_changes);
}

static void set_adapter(const struct scan *scan, const struct nic *nic, json_t *record)
{
    AUTO_FREE char *device = sysfs_resolve(scan->root, nic->dir, "device");
    if (nic->up && !sysfs_is(scan->root, nic->dir, "duplex", "unknown"))
        scan_text(scan, record, "duplex", nic->dir, "duplex");
    set_firmware(scan, nic, record);
    const char *dir = device ? device : nic->dir;
    scan_pcie(scan, dir, dir && strstr(dir, "/usb"), record);
}

static json_t *read_nic(const struct scan *scan, const struct nic *nic)
{
    json_t *record = json_object();
    doc_set_str(record, "name", nic->name);
    doc_set_str(record, "kind", nic->kind);
    doc_set_bool(record, "up", nic->up);
    doc_set_bool(record, "physical", nic->physical);
    set_speed(nic, record);
    if (nic->mtu)
        doc_set_int(record, "mtu", nic->mtu);
    doc_set_str(record, "driver", nic->driver);
    scan_set_known(record, "numa_node", nic->numa_node);
    scan_set_list(record, "lowers", &nic->lowers);
    if (strlist_has(&nic->ports, nic->name))
        set_adapter(scan, nic, record);
    else
        scan_set_list(record, "ports", &nic->ports);
    if (text_equal(nic->kind, "bond"))
        scan_bond(scan, nic, record);
    set_counters(scan, nic->name, record);
    return record;
}

void scan_nics(const struct scan *scan)
{
    AUTO_FREE struct nic_address *addresses = NULL;
    size_t count = 0;
    struct error ignored;
    if (sysfs_is_live(scan->root))
        nic_addresses(&addresses, &count, &ignored);
    AUTO_STRLIST struct strlist names = {0};
    sysfs_list(scan->root, "/sys/class/net", "", "", &names);
    for (size_t i = 0; i < count; i++)
        if (!strlist_has(&names, addresses[i].interface))
            strlist_add(&names, addresses[i].interface);
    AUTO_STRLIST struct strlist bonds = {0};
    if (!sysfs_is_live(scan->root))
        sysfs_list(scan->root, "/proc/net/bonding", "", "", &bonds);
    for (size_t i = 0; i < bonds.count; i++)
        if (!strlist_has(&names, bonds.items[i]))
            strlist_add(&names, bonds.items[i]);

    json_t *nics = doc_array(scan->record, "nics");
    for (size_t i = 0; i < names.count; i++) {
        AUTO_NIC struct nic nic = {0};
        AUTO_STRLIST struct strlist own = {0};
        bool found = nic_read(scan->root, names.items[i], &nic);
        if (strlist_has(&bonds, names.items[i])) { /* a copy may have it only in /proc */
            nic.kind = "bond";
            nic.up |= !found;
        } else if (!found) {
            continue;
        }
        for (size_t j = 0; j < count; j++) {
            const struct nic_address *address = &addresses[j];
            if (address->loopback || address->link_local ||
                !text_equal(address->interface, nic.name))
                continue;
            AUTO_FREE char *text = xasprintf("%s/%u", address->text, address->prefix_bits);
            strlist_add(&own, text);
        }
        /* A container host has hundreds of interfaces that lead nowhere. */
        bool software =
            !nic.dir || strstr(nic.dir, "/virtual/") || text_equal(nic.kind, "loopback");
        if (software && !nic.ports.count && !own.count && !text_equal(nic.kind, "bond"))
            continue;
        json_t *record = read_nic(scan, &nic);
        scan_set_list(record, "addresses", &own);
        json_array_append_new(nics, record);
    }
}
