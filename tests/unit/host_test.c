/* host/ against small trees written here, and against this machine. */
#include <arpa/inet.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/clock.h"
#include "host/blockdev.h"
#include "host/inventory/changes.h"
#include "host/inventory/link_sampler.h"
#include "host/inventory/reader.h"
#include "host/nic.h"
#include "host/placement.h"
#include "host/sysfs.h"
#include "tests/unit/unit.h"

#define PORT "/sys/devices/pci0000:00/0000:00:01.0"
#define CARD PORT "/0000:01:00.0"

static char root[64];

static void begin(void)
{
    snprintf(root, sizeof root, "/tmp/hwceil-root.XXXXXX");
    CU_ASSERT_PTR_NOT_NULL_FATAL(mkdtemp(root));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void end(void)
{
    CU_ASSERT_EQUAL(nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

static char *make_parents(const char *path)
{
    char *whole = xasprintf("%s%s", root, path);
    for (char *slash = whole; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(whole, 0755);
    }
    return whole;
}

/* In one step, because a sampling thread may be reading it. */
static void put_bytes(const char *path, const void *bytes, size_t length)
{
    AUTO_FREE char *whole = make_parents(path);
    AUTO_FREE char *next = xasprintf("%s/next", root);
    FILE *file = fopen(next, "w");
    CU_ASSERT(file && fwrite(bytes, 1, length, file) == length);
    CU_ASSERT(file && fclose(file) == 0 && rename(next, whole) == 0);
}

static void put(const char *path, const char *text)
{
    put_bytes(path, text, strlen(text));
}

static void link_to(const char *target, const char *path)
{
    AUTO_FREE char *whole = make_parents(path);
    CU_ASSERT_EQUAL(symlink(target, whole), 0);
}

static void assert_device(const char *path, const char *filesystem, const char *device)
{
    struct blockdev dev = {0};
    struct error err;
    CU_ASSERT_EQUAL(blockdev_find(root, path, &dev, &err), 0);
    ASSERT_TEXT(dev.filesystem, filesystem);
    ASSERT_TEXT(dev.device ? dev.device : "none", device);
}

static void the_visible_mount_is_found(void)
{
    begin();
    put("/sys/block/sda/size", "8");
    put("/sys/block/sdb/size", "8");
    put("/sys/block/sdc/size", "8");
    link_to("mnt/my disk", "/data");
    put("/proc/self/mountinfo", "\xef\xbb\xbf$ cat /proc/self/mountinfo\r\n"
                                "21 20 8:16 / /mnt/my\\040disk rw - xfs /dev/sdb rw\r\n"
                                "20 1 8:0 / / rw - ext4 /dev/sda rw\r\n"
                                "not a mount\r\n"
                                "22 20 8:32 / /srv/covered rw - xfs /dev/sdc rw\r\n"
                                "23 20 0:40 / /srv rw - tmpfs tmpfs rw\r\n"
                                "24 20 8:32 / /win rw - fuseblk /dev/sdc rw\r\n"
                                "25 20 0:41 / /tank rw - zfs tank/data rw\r\n");
    assert_device("/mnt/my disk/sub", "xfs", "sdb");
    assert_device("/data", "xfs", "sdb");
    assert_device("/mnt/my disks", "ext4", "sda");
    assert_device("/mnt/my disk/../other", "ext4", "sda");
    assert_device("/srv/covered", "tmpfs", "none");
    assert_device("/win", "fuseblk", "none");
    assert_device("/tank", "zfs", "none");
    end();
}

static void btrfs_leads_to_all_its_disks(void)
{
    begin();
    put("/sys/block/sda/queue/iostats", "1");
    put("/sys/block/sda/stat", "1 0 10 0 2 0 20 0");
    put("/sys/block/sda/sda1/partition", "1");
    put("/sys/block/sda/sda2/partition", "2");
    put("/sys/block/sdb/stat", "3 0 30 0 4 0 40 0");
    put("/sys/fs/btrfs/1234/devices/sda2", "");
    put("/sys/fs/btrfs/1234/devices/sdb", "");
    put("/proc/self/mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                "21 20 0:33 /sub /data rw - btrfs /dev/sdb rw\n");
    struct blockdev data = {0};
    struct blockdev os = {0};
    struct blockdev_counters counters;
    struct error err;
    CU_ASSERT_EQUAL(blockdev_find(root, "/data", &data, &err), 0);
    CU_ASSERT_EQUAL(blockdev_find(root, "/", &os, &err), 0);
    CU_ASSERT(data.disk_count == 2 && data.holds_root && blockdev_shared_disk(&data, &os));
    CU_ASSERT(blockdev_counters(&data, &counters));
    CU_ASSERT(counters.read_bytes == 40 * 512 && counters.writes == 6);
    put("/sys/block/sda/queue/iostats", "0");
    CU_ASSERT_FALSE(blockdev_counters(&data, &counters));
    end();
}

static void multipath_nvme_counts_its_paths(void)
{
    begin();
    put("/sys/devices/virtual/nvme-subsystem/nvme-subsys1/nvme1n1/stat", "0 0 0 0 0 0 0 0");
    link_to("../devices/virtual/nvme-subsystem/nvme-subsys1/nvme1n1", "/sys/block/nvme1n1");
    put("/sys/block/nvme1c1n1/stat", "1 0 8 0 0 0 0 0");
    put("/sys/block/nvme1c7n1/stat", "1 0 16 0 0 0 0 0");
    put("/sys/block/nvme1c1n11/stat", "1 0 800 0 0 0 0 0");
    struct blockdev dev = {0};
    struct blockdev_counters counters = {0};
    CU_ASSERT(blockdev_by_name(root, "nvme1n1", &dev) && blockdev_counters(&dev, &counters));
    CU_ASSERT_EQUAL(counters.read_bytes, 24 * 512);
    end();
}

static void sata_names_come_whole(void)
{
    begin();
    char page[572] = {0};
    memcpy(page + 60 + 46, "NS40    ", sizeof "NS40    " - 1);
    memcpy(page + 60 + 54, "xEmalp eASATD irev2 T0 B", sizeof "xEmalp eASATD irev2 T0 B" - 1);
    put_bytes("/sys/block/sda/device/vpd_pg89", page, sizeof page);
    put("/sys/block/sda/device/model", "Example SATA Dri");
    put("/sys/block/sda/dev", "8:0\n");
    put("/run/udev/data/b8:0", "E:ID_SERIAL=long\nE:ID_SERIAL_SHORT=ZA12\n");
    struct blockdev dev = {0};
    CU_ASSERT_FATAL(blockdev_by_name(root, "sda", &dev));
    ASSERT_TEXT(dev.disks[0].model, "Example SATA Drive 20TB");
    ASSERT_TEXT(dev.disks[0].firmware, "SN04");
    ASSERT_TEXT(dev.disks[0].serial, "ZA12");
    put("/sys/block/sdb/size", "8");
    put("/dev/sdb", "ID_MODEL_ENC=other\nID_MODEL=Dumped\n");
    struct blockdev dumped = {0};
    CU_ASSERT_FATAL(blockdev_by_name(root, "sdb", &dumped));
    ASSERT_TEXT(dumped.disks[0].model, "Dumped");
    end();
}

static void put_nvme_drive(void)
{
    put(CARD "/current_link_width", "4");
    put(CARD "/current_link_speed", "2.5 GT/s PCIe");
    put(CARD "/aer_dev_correctable", "RxErr 5\nTOTAL_ERR_COR 5\n");
    put(PORT "/aer_dev_correctable", "TOTAL_ERR_COR 1\n");
    put(CARD "/nvme/nvme0/nvme0n1/stat", "0 0 0 0 0 0 0 0");
    link_to("..", CARD "/nvme/nvme0/nvme0n1/device");
    link_to(CARD "/nvme/nvme0/nvme0n1", "/sys/block/nvme0n1");
    link_to(CARD, "/sys/bus/pci/devices/0000:01:00.0");
}

/* Runs a watch in which the link trains to x2 at 16 GT/s, and returns the link's merged record. */
static const struct bus_link *watch_link(bool busy)
{
    begin();
    put_nvme_drive();
    const struct texts every_disk = {0};
    struct inventory_host *record = inventory_read(root, &every_disk);
    struct link_sampler *sampler = link_sampler_start(root, inventory_read(root, &every_disk));
    put(CARD "/current_link_width", "2");
    put(CARD "/current_link_speed", "16.0 GT/s PCIe");
    put(PORT "/aer_dev_correctable", "TOTAL_ERR_COR 31\n");
    for (int i = 1; i <= (busy ? 150 : 60); i++) {
        AUTO_FREE char *line = xasprintf("0 0 %d 0 0 0 0 0", busy ? i * 10000 : i);
        put(CARD "/nvme/nvme0/nvme0n1/stat", line);
        clock_sleep_until(clock_now_ns() + 10 * NS_PER_MS);
    }
    struct inventory_host *held = link_sampler_stop(sampler);
    inventory_add_changes(held, inventory_read(root, &every_disk), RISES_COUNTED);
    inventory_add_changes(record, held, RISES_COPIED);
    end();
    return record->drives.items[0]->only.links.items[0];
}

static void links_are_sampled_only_under_load(void)
{
    const struct bus_link *loaded = watch_link(true);
    CU_ASSERT_EQUAL(loaded->found.width, 4);
    CU_ASSERT_EQUAL(loaded->under_load.width, 2);
    ASSERT_NEAR(loaded->under_load.lane_gigabits, 16, 0);
    CU_ASSERT_EQUAL(loaded->rose.correctable_errors, 30);
    CU_ASSERT_FALSE(link_lanes_present(&watch_link(false)->under_load));
}

static void a_counter_that_was_reset_or_unknown_did_not_rise(void)
{
    struct inventory_host before = {.counters = {.cpu_throttles = 9}}, after = {0};
    SET(&before.counters, memory_corrected_errors, 0);
    after.counters = (struct host_counters){
        .cpu_throttles = 2, .memory_corrected_errors = 3, .memory_uncorrected_errors = 4};
    inventory_add_changes(&before, &after, RISES_COUNTED);
    CU_ASSERT_EQUAL(before.rose.memory_corrected_errors, 3);
    CU_ASSERT(!HAS(&before.rose, cpu_throttles) && !HAS(&before.rose, memory_uncorrected_errors));
}

static void a_bridge_has_its_adapter_s_speed(void)
{
    begin();
    put("/sys/class/net/br0/mtu", "1500");
    put("/sys/class/net/br0/speed", "10000");
    put("/sys/class/net/br0/bridge/stp_state", "0");
    put("/sys/class/net/br0/lower_eth0", "");
    put("/sys/class/net/br0/lower_veth1", "");
    put("/sys/class/net/veth1/mtu", "1500");
    put("/sys/class/net/veth1/speed", "10000");
    put("/sys/class/net/veth1/lower_br0", "");
    put("/sys/class/net/eth0/mtu", "1500");
    put("/sys/class/net/eth0/speed", "1000");
    put("/sys/class/net/eth0/device/numa_node", "1");
    AUTO_NIC struct nic bridge = {0};
    AUTO_NIC struct nic guest = {0};
    CU_ASSERT(nic_read(root, "br0", &bridge));
    CU_ASSERT(bridge.physical && bridge.numa_node == 1 && bridge.ports.count == 1);
    ASSERT_NEAR(bridge.speed_bytes_per_second, 125e6, 0);
    link_to("../../bus/virtio/drivers/virtio_net", "/sys/class/net/eth0/device/driver");
    CU_ASSERT(nic_read(root, "eth0", &guest) && !guest.physical);
    end();
}

static void loopback_owns_its_addresses(void)
{
    struct sockaddr_in6 address = {.sin6_family = AF_INET6};
    char name[IF_NAMESIZE];
    inet_pton(AF_INET6, "::ffff:127.0.0.9", &address.sin6_addr);
    CU_ASSERT(nic_owner((struct sockaddr *)&address, name));
    ASSERT_TEXT(name, "lo");
    inet_pton(AF_INET6, "2001:db8::77", &address.sin6_addr);
    CU_ASSERT_FALSE(nic_owner((struct sockaddr *)&address, name));
}

static void buffers_are_aligned_whatever_the_node(void)
{
    struct placement_buffer buffer;
    struct error err;
    CU_ASSERT_FALSE(placement_bind_thread(-1));
    CU_ASSERT_FALSE(placement_bind_thread(1000));
    CU_ASSERT_EQUAL_FATAL(placement_map((3 << 20) + 1, 1000, &buffer, &err), 0);
    CU_ASSERT_EQUAL((uintptr_t)buffer.data % PLACEMENT_HUGE_PAGE_BYTES, 0);
    CU_ASSERT(buffer.bytes > 3 << 20);
    memset(buffer.data, 1, buffer.bytes);
    placement_unmap(&buffer);
    CU_ASSERT(placement_map(SIZE_MAX / 4, -1, &buffer, &err) < 0);
    ASSERT_CONTAINS(err.text, "cannot map");
}

UNIT_MAIN(CASE(the_visible_mount_is_found), CASE(btrfs_leads_to_all_its_disks),
          CASE(multipath_nvme_counts_its_paths), CASE(sata_names_come_whole),
          CASE(links_are_sampled_only_under_load),
          CASE(a_counter_that_was_reset_or_unknown_did_not_rise),
          CASE(a_bridge_has_its_adapter_s_speed), CASE(loopback_owns_its_addresses),
          CASE(buffers_are_aligned_whatever_the_node))
