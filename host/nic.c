#include "host/nic.h"

#include <net/if_arp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "host/sysfs.h"

#define MOST_STACKED 8         /* twice a bridge on a VLAN on a bond on an adapter */
#define MOST_MEGABITS 10000000 /* some drivers give 2^32 - 1 for "unknown" */

/* After a bare setns, /sys still shows the interfaces of the namespace that mounted it. */
static char *find_dir(const char *root, const char *name)
{
    if (!*name || *name == '.' || strchr(name, '/') || strlen(name) >= IF_NAMESIZE)
        return NULL;
    char *dir = sysfs_resolve(root, "/sys/class/net", name);
    if (dir && sysfs_is_live(root) && sysfs_int(root, dir, "ifindex", -1) != if_nametoindex(name)) {
        free(dir);
        return NULL;
    }
    return dir;
}

static const char *kind_of(const char *root, const char *dir)
{
    AUTO_TEXT struct text uevent = {0};
    sysfs_read(root, dir, "uevent", &uevent);
    AUTO_FREE char *type = sysfs_field(uevent.data, "DEVTYPE");
    int64_t hardware = sysfs_int(root, dir, "type", ARPHRD_ETHER);
    if (text_equal(type, "bond") || sysfs_exists(root, dir, "bonding"))
        return "bond";
    if (text_equal(type, "bridge") || sysfs_exists(root, dir, "bridge"))
        return "bridge";
    if (text_equal(type, "vlan"))
        return "vlan";
    if (hardware == ARPHRD_LOOPBACK)
        return "loopback";
    if (!sysfs_exists(root, dir, "device") && !text_starts(dir, "/sys/devices/pci"))
        return "virtual";
    return hardware == ARPHRD_INFINIBAND ? "infiniband" : "ethernet";
}

/* These have a device, but the speed they claim is made up, or shared with other guests. */
static bool is_paravirtual(const char *driver)
{
    static const char *const drivers[] = {"virtio_net", "vmxnet3", "hv_netvsc", "vif",  "ena",
                                          "gve",        "mana",    "ixgbevf",   "iavf", "igbvf"};
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        if (text_equal(driver, drivers[i]))
            return true;
    return false;
}

static void list_lowers(const char *root, const struct nic *nic, struct strlist *lowers)
{
    AUTO_FREE char *slaves = sysfs_text(root, nic->dir, "bonding/slaves");
    if (slaves) {
        strlist_split(lowers, slaves, " ");
        return;
    }
    AUTO_STRLIST struct strlist links = {0};
    sysfs_list(root, nic->dir, "", "lower_", &links);
    for (size_t i = 0; i < links.count; i++)
        strlist_add(lowers, links.items[i] + strlen("lower_"));
    if (!lowers->count)
        sysfs_list(root, nic->dir, "brif", "", lowers);
}

/*
 * A team has no mark of its own in /sys. Besides bonds and bridges, three kinds of interface are
 * the master of others: a team, a VRF, which does no ARP, and Open vSwitch's datapath.
 */
static bool is_team(const char *root, const struct nic *nic)
{
    if (!text_equal(nic->kind, "virtual") || !nic->lowers.count ||
        text_equal(nic->name, NIC_OPEN_VSWITCH) ||
        sysfs_int(root, nic->dir, "flags", 0) & IFF_NOARP)
        return false;
    AUTO_FREE char *lower = find_dir(root, nic->lowers.items[0]);
    AUTO_FREE char *master = sysfs_link_name(root, lower, "master");
    /* A copy may lack that link. */
    return master ? text_equal(master, nic->name)
                  : text_starts(nic->name, "team") && !strchr(nic->name, '.');
}

static void add_new(struct strlist *to, const struct strlist *from)
{
    for (size_t i = 0; i < from->count; i++)
        if (!strlist_has(to, from->items[i]))
            strlist_add(to, from->items[i]);
}

static bool read_stack(const char *root, const char *name, struct nic *nic, struct strlist *seen,
                       int depth);

static void inherit(const char *root, struct nic *nic, struct strlist *seen, int depth)
{
    double fastest = 0;
    for (size_t i = 0; i < nic->lowers.count && depth < MOST_STACKED; i++) {
        if (strlist_has(seen, nic->lowers.items[i]))
            continue;
        AUTO_NIC struct nic lower = {0};
        if (!read_stack(root, nic->lowers.items[i], &lower, seen, depth + 1))
            continue;
        add_new(&nic->members, &lower.members);
        if (!lower.ports.count)
            continue;
        bool first = !nic->ports.count;
        nic->physical = lower.physical && (first || nic->physical);
        nic->numa_node = first || nic->numa_node == lower.numa_node ? lower.numa_node : -1;
        add_new(&nic->ports, &lower.ports);
        if (lower.speed_bytes_per_second > fastest)
            fastest = lower.speed_bytes_per_second;
    }
    /* A bridge claims the speed of its fastest port, which may be a container's veth. */
    if (nic->speed_bytes_per_second <= 0 || (text_equal(nic->kind, "bridge") && nic->ports.count))
        nic->speed_bytes_per_second = fastest;
}

static bool read_stack(const char *root, const char *name, struct nic *nic, struct strlist *seen,
                       int depth)
{
    *nic = (struct nic){.kind = "virtual", .numa_node = -1, .dir = find_dir(root, name)};
    snprintf(nic->name, sizeof nic->name, "%s", name);
    strlist_add(seen, name);
    if (!nic->dir || text_equal(name, "bonding_masters")) /* the one file among the folders */
        return false;
    int64_t megabits = sysfs_int(root, nic->dir, "speed", 0);
    int64_t mtu = sysfs_int(root, nic->dir, "mtu", 0);
    AUTO_FREE char *state = sysfs_text(root, nic->dir, "operstate");
    nic->kind = kind_of(root, nic->dir);
    nic->driver = sysfs_link_name(root, nic->dir, "device/driver");
    nic->mtu = mtu > 0 && mtu <= INT32_MAX ? (unsigned)mtu : 0;
    nic->up = (!state || text_equal(state, "up") || text_equal(state, "unknown")) &&
              sysfs_int(root, nic->dir, "carrier", 1) != 0;
    if (megabits > 0 && megabits <= MOST_MEGABITS)
        nic->speed_bytes_per_second = (double)megabits * 1e6 / 8;
    list_lowers(root, nic, &nic->lowers);
    if (is_team(root, nic))
        nic->kind = "team";
    if (nic_is_bonded(nic))
        add_new(&nic->members, &nic->lowers);
    if (text_equal(nic->kind, "ethernet") || text_equal(nic->kind, "infiniband")) {
        AUTO_FREE char *device = sysfs_resolve(root, nic->dir, "device");
        nic->physical = !is_paravirtual(nic->driver) && !sysfs_exists(root, device, "physfn");
        nic->numa_node = sysfs_numa_node(root, device ? device : nic->dir);
        strlist_add(&nic->ports, name);
    } else {
        inherit(root, nic, seen, depth);
    }
    return true;
}

static bool ask_kernel(struct nic *nic)
{
    struct ifreq request = {0};
    memcpy(request.ifr_name, nic->name, IF_NAMESIZE);
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || ioctl(fd, SIOCGIFMTU, &request) < 0)
        return false;
    nic->mtu = (unsigned)request.ifr_mtu;
    nic->up = ioctl(fd, SIOCGIFFLAGS, &request) == 0 && (request.ifr_flags & IFF_RUNNING);
    return true;
}

bool nic_read(const char *root, const char *name, struct nic *nic)
{
    AUTO_STRLIST struct strlist seen = {0};
    return read_stack(root, name, nic, &seen, 0) ||
           (sysfs_is_live(root) && strlen(name) < IF_NAMESIZE && ask_kernel(nic));
}

bool nic_is_bonded(const struct nic *nic)
{
    return text_equal(nic->kind, "bond") || text_equal(nic->kind, "team");
}

void nic_free(struct nic *nic)
{
    free(nic->dir);
    free(nic->driver);
    strlist_free(&nic->lowers);
    strlist_free(&nic->members);
    strlist_free(&nic->ports);
    *nic = (struct nic){0};
}
