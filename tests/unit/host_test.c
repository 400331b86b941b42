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

static void a_few_small_requests_do_not_make_an_ssd_busy(void)
{
    struct blockdev_disk disk = {.name = "sda"};
    struct blockdev dev = {.disks = &disk, .disk_count = 1};
    const struct blockdev_counters idle = {0};
    const struct blockdev_counters chatter = {
        .writes = 50, .write_bytes = 50 << 12, .busy_ms = 200};
    const struct blockdev_counters small = {
        .reads = 45000, .read_bytes = 45000 << 9, .busy_ms = 999};
    const struct blockdev_counters large = {.reads = 275, .read_bytes = 275000000, .busy_ms = 999};
    CU_ASSERT(blockdev_busy_share(&dev, &idle, &chatter, 1) < 0.001);
    ASSERT_NEAR(blockdev_busy_share(&dev, &idle, &small, 1), 0.5, 0.01);
    ASSERT_NEAR(blockdev_busy_share(&dev, &idle, &large, 1), 0.5, 0.01);
    disk.name = "nvme0n1";
    CU_ASSERT(blockdev_busy_share(&dev, &idle, &large, 1) < 0.1);
    dev.rotational = true;
    ASSERT_NEAR(blockdev_busy_share(&dev, &idle, &chatter, 1), 0.2, 0.01);
}

static void namespaces_are_one_drive_but_count_apart(void)
{
    begin();
    put(CARD "/nvme/nvme0/nvme0n1/size", "8");
    put(CARD "/nvme/nvme0/nvme0n2/size", "8");
    link_to(CARD "/nvme/nvme0", "/sys/class/nvme/nvme0");
    struct blockdev first = {0}, second = {0};
    CU_ASSERT(blockdev_by_name(root, "nvme0n1", &first) &&
              blockdev_by_name(root, "nvme0n2", &second));
    ASSERT_TEXT(blockdev_shared_drive(&first, &second), "nvme0");
    CU_ASSERT_PTR_NULL(blockdev_shared_disk(&first, &second));
    end();
}

/* Asks a script in smartctl's place about one disk, which has 2 failed commands so far. */
static struct inventory_host *ask_smartctl(const char *script, struct inventory_disk *disk,
                                           double seconds)
{
    begin();
    put("/ioerr_cnt", "0x5");
    put("/iotmo_cnt", "0x1");
    if (script) {
        put("/smartctl", arena_printf("#!/bin/sh\nPATH=/usr/bin:/bin\n%s\n", script));
        CU_ASSERT_EQUAL(chmod(arena_printf("%s/smartctl", root), 0755), 0);
    }
    const char *path = arena_text(getenv("PATH"));
    setenv("PATH", root, 1);
    SET(&disk->counters, command_errors, 2);
    SET(&disk->counters, command_timeouts, 0);
    struct reader reader = {.host = ARENA_NEW(struct inventory_host)};
    *APPEND(reader.smart_queries) = (struct smart_query){"/dev/sdx", root, disk};
    read_smart(&reader, seconds);
    setenv("PATH", path ? path : "", 1);
    end();
    return reader.host;
}

static void assert_unanswered(const char *script, double seconds, const char *expected)
{
    struct inventory_disk disk = {.transport = "sas"};
    struct inventory_host *host = ask_smartctl(script, &disk, seconds);
    CU_ASSERT_FATAL(host->unchecked.count == 1 && host->unavailable.count == 1);
    ASSERT_CONTAINS(host->unchecked.items[0], expected);
    CU_ASSERT_FALSE(drive_health_present(&disk.health));
}

static void a_smartctl_that_gives_nothing_is_said_to(void)
{
    assert_unanswered(NULL, 60, "SATA and SAS health (smartctl is not installed)");
    assert_unanswered("exit 3", 60, "the health of /dev/sdx (it is asleep)");
    assert_unanswered("echo UNRECOGNIZED OPTION; exit 1", 60, "version 7.0");
    assert_unanswered("echo '{\"smartctl\": {\"messages\": [{\"string\": \"no such device\"}]}}'",
                      60, "smartctl: no such device");
    assert_unanswered("echo '{\"temperature\": {\"current\": 0}}'; exit 4", 60, "no SMART data");
    assert_unanswered("exec sleep 600", 0.1, "no answer in time");
}

static void a_failing_disk_is_read_and_our_queries_are_not_its_errors(void)
{
    struct inventory_host before = {0}, after = {0};
    struct inventory_drive *drive = APPEND(before.drives), *later = APPEND(after.drives);
    drive->path = later->path = "/d";
    drive->only.transport = "sata";
    struct inventory_host *host =
        ask_smartctl("case $* in *--nocheck=standby*--device=sat*/dev/sdx) ;; *) exit 1 ;; esac\n"
                     "echo '{\"smart_status\": {\"passed\": false}}'; exit 8",
                     &drive->only, 60);
    CU_ASSERT_EQUAL(host->unchecked.count, 0);
    CU_ASSERT_EQUAL(drive->only.health.critical_warning, HEALTH_DEGRADED);
    SET(&later->only.counters, command_errors, 6);
    SET(&later->only.counters, command_timeouts, 1);
    PUSH(after.unavailable, "silent after the run");
    inventory_add_changes(&before, &after, RISES_COUNTED);
    CU_ASSERT_EQUAL(drive->only.rose.command_errors, 1);
    CU_ASSERT_EQUAL(drive->only.rose.command_timeouts, 0);
    CU_ASSERT(texts_have(&before.unchecked, "silent after the run"));
}

static void sata_attributes_count_only_under_their_usual_names(void)
{
    json_auto_t *report = unit_json(
        "{'smart_status': {'passed': true}, 'power_on_time': {'hours': 12},"
        " 'temperature': {'current': 41, 'op_limit_max': 55}, 'ata_smart_attributes': {'table': ["
        "  {'id': 5, 'name': 'Reallocated_Sector_Ct', 'raw': {'value': 131080, 'string': '8 (0 "
        "2)'}},"
        "  {'id': 187, 'name': 'Reported_Uncorrect', 'raw': {'string': '1'}},"
        "  {'id': 197, 'name': 'Current_Pending_Sector', 'raw': {'string': '2'}},"
        "  {'id': 198, 'name': 'Host_Reads_GiB', 'raw': {'string': '9000'}},"
        "  {'id': 199, 'name': 'UDMA_CRC_Error_Count', 'raw': {'string': '7'}}]},"
        " 'ata_device_statistics': {'pages': [{'number': 1, 'table': [{'offset': 24, 'value': "
        "10}]},"
        "  {'number': 7, 'table': [{'offset': 8, 'value': 93}]}]}}");
    struct inventory_disk disk = {.logical_sector_bytes = 512};
    struct bus_link *link = APPEND(disk.links);
    CU_ASSERT(smart_fill(report, &disk));
    CU_ASSERT(HAS(&disk.health, critical_warning) && disk.health.critical_warning == 0);
    CU_ASSERT(disk.health.media_errors == 3 && disk.counters.media_errors == 3);
    CU_ASSERT(disk.counters.reallocated_sectors == 8 && link->counters.correctable_errors == 7);
    CU_ASSERT(disk.health.used_percent == 93 && disk.health.power_on_hours == 12);
    ASSERT_NEAR(disk.health.written_bytes, 5120, 0.001);
    ASSERT_NEAR(disk.temperature_celsius, 41, 0.001);
    ASSERT_NEAR(disk.warning_celsius, 55, 0.001);
}

static void a_hot_sas_disk_is_not_a_failing_one(void)
{
    json_auto_t *report =
        unit_json("{'smart_status': {'passed': false, 'scsi': {'asc': 11, 'ascq': 1}},"
                  " 'temperature': {'current': 66, 'drive_trip': 65}, 'scsi_grown_defect_list': 4,"
                  " 'scsi_percentage_used_endurance_indicator': 6, 'scsi_error_counter_log': {"
                  "  'read': {'total_errors_corrected': 900, 'total_uncorrected_errors': 1},"
                  "  'write': {'gigabytes_processed': '2.500', 'total_uncorrected_errors': 2}}}");
    struct inventory_disk disk = {0};
    CU_ASSERT(smart_fill(report, &disk));
    CU_ASSERT_EQUAL(disk.health.critical_warning, HEALTH_TOO_HOT);
    CU_ASSERT(disk.health.media_errors == 3 && disk.counters.reallocated_sectors == 4);
    CU_ASSERT_EQUAL(disk.health.used_percent, 6);
    ASSERT_NEAR(disk.health.written_bytes, 2.5e9, 0.001);
    ASSERT_NEAR(disk.warning_celsius, 65, 0.001);
}

UNIT_MAIN(CASE(a_few_small_requests_do_not_make_an_ssd_busy),
          CASE(namespaces_are_one_drive_but_count_apart),
          CASE(a_smartctl_that_gives_nothing_is_said_to),
          CASE(a_failing_disk_is_read_and_our_queries_are_not_its_errors),
          CASE(sata_attributes_count_only_under_their_usual_names),
          CASE(a_hot_sas_disk_is_not_a_failing_one), CASE(the_visible_mount_is_found),
          CASE(btrfs_leads_to_all_its_disks), CASE(multipath_nvme_counts_its_paths),
          CASE(sata_names_come_whole), CASE(links_are_sampled_only_under_load),
          CASE(a_counter_that_was_reset_or_unknown_did_not_rise),
          CASE(a_bridge_has_its_adapter_s_speed), CASE(loopback_owns_its_addresses),
          CASE(buffers_are_aligned_whatever_the_node))
