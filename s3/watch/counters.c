#include "s3/watch/counters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/map.h"
#include "host/cgroup.h"
#include "host/cpu_ticks.h"
#include "host/nic.h"
#include "host/sysfs.h"
#include "s3/watch/server.h"

/* An interface with less of the busiest one's traffic has no part in the load. */
#define IDLE_NIC_SHARE 0.01

enum { PRESSURE_CPU, PRESSURE_IO, PRESSURE_MEMORY, PRESSURES };
/* Columns, counted from the first number of a line. */
enum { DEV_RX = 0, DEV_TX = 8 };      /* /proc/net/dev */
enum { SNMP_SENT = 10, SNMP_RESENT }; /* /proc/net/snmp */

struct watch_mark {
    uint64_t at_ns;
    /* A volume's bytes are its own, but it is as busy as its disks are, whoever uses them. */
    struct drive_mark {
        struct blockdev_counters own, disks;
    } * drives;
    double (*nic_bytes)[WAY_COUNT];
    struct cpu_ticks ticks;
    double process_seconds;
    struct cpu_periods periods;
    double pressure_us[PRESSURES]; /* NAN where the kernel keeps none */
    double segments, resent_segments;
};

static void find_drives(struct watch_parts *parts, const struct texts *paths)
{
    parts->devices = arena_alloc(paths->count * sizeof *parts->devices);
    EACH(path, *paths) {
        struct blockdev *device = &parts->devices[path_index];
        struct watch_drive *drive = APPEND(parts->drives);
        struct blockdev_counters counters;
        struct error err;
        drive->path = path;
        if (blockdev_find(NULL, path, device, &err) < 0)
            drive->error = arena_text(err.text);
        else if (!blockdev_counters(device, &counters) ||
                 !blockdev_disk_counters(device, &counters))
            drive->error = "the kernel keeps no I/O counters for what it is on";
        if (drive->error)
            continue;
        drive->device = arena_printf("/dev/%s", device->device);
        drive->disks = device->disk_count;
        drive->rotational = device->rotational;
        drive->raid_volume = device->disks[0].raid_volume;
        for (size_t earlier = 0; earlier < path_index; earlier++)
            drive->shared |= text_equal(parts->devices[earlier].device, device->device);
    }
}

/* Only those with an address, so that a bond's members and a VLAN's parent do not count twice. */
static void find_nics(struct watch_parts *parts)
{
    AUTO_FREE struct nic_address *addresses = NULL;
    AUTO_MAP struct map seen = {0};
    size_t count;
    struct error ignored; /* the host then shows no NIC */
    nic_addresses(&addresses, &count, &ignored);
    for (const struct nic_address *address = addresses; count--; address++) {
        if (address->loopback || address->link_local || !map_add(&seen, address->interface, NULL))
            continue;
        AUTO_NIC struct nic nic = {0};
        struct watch_nic *watched = APPEND(parts->nics);
        watched->interface = arena_text(address->interface);
        if (nic_read(NULL, address->interface, &nic) && nic.physical)
            watched->speed_bytes_per_second = nic.speed_bytes_per_second;
    }
}

struct watch_parts watch_parts_find(const struct texts *paths, pid_t process)
{
    struct watch_parts parts = {.process = process};
    find_drives(&parts, paths);
    find_nics(&parts);
    sched_getaffinity(process, sizeof parts.allowed, &parts.allowed);
    parts.cpu.cpus = (uint64_t)CPU_COUNT(&parts.allowed);
    if (process) {
        parts.cpu.process = sysfs_line(NULL, arena_printf("/proc/%d", process), "comm");
        parts.cpu.quota_cpus = cgroup_cpu_quota_of(process);
    }
    return parts;
}

/* The number in this column of a line of numbers. 0 if there is no line. */
static double column(const char *line, size_t index)
{
    double value = 0;
    char *rest = (char *)line;
    for (size_t i = 0; line && i <= index; i++)
        value = strtod(rest, &rest);
    return value;
}

static void mark_nics(const struct watch_parts *parts, struct watch_mark *mark)
{
    AUTO_TEXT struct text text = {0};
    AUTO_STRLIST struct strlist lines = {0};
    sysfs_read(NULL, "/proc/self/net", "dev", &text);
    strlist_split(&lines, text_string(&text), "\n");
    mark->nic_bytes = arena_alloc(parts->nics.count * sizeof *mark->nic_bytes);
    for (size_t i = 0; i < lines.count; i++) {
        char *numbers = lines.items[i];
        const char *name = text_trim(strsep(&numbers, ":"));
        EACH(nic, parts->nics) {
            if (text_equal(nic->interface, name)) {
                mark->nic_bytes[nic_index][WAY_TX] = column(numbers, DEV_TX);
                mark->nic_bytes[nic_index][WAY_RX] = column(numbers, DEV_RX);
            }
        }
    }
}

static void mark_cpus(const struct watch_parts *parts, struct watch_mark *mark)
{
    mark->ticks = cpu_ticks_read(&parts->allowed);
    if (parts->process) {
        mark->process_seconds = watch_process_seconds(parts->process);
        mark->periods = cgroup_cpu_periods_of(parts->process);
    }
}

static void mark_pressure(struct watch_mark *mark)
{
    static const char *const files[PRESSURES] = {"cpu", "io", "memory"};
    for (size_t i = 0; i < PRESSURES; i++) {
        AUTO_FREE char *some = sysfs_text(NULL, "/proc/pressure", files[i]);
        const char *total = some ? strstr(some, "total=") : NULL;
        mark->pressure_us[i] = total ? column(total + strlen("total="), 0) : NAN;
    }
}

static void mark_segments(struct watch_mark *mark)
{
    AUTO_TEXT struct text text = {0};
    sysfs_read(NULL, "/proc/self/net", "snmp", &text);
    const char *titles = strstr(text_string(&text), "\nTcp:");
    AUTO_FREE char *numbers = titles ? sysfs_field(strchr(titles + 1, '\n'), "Tcp") : NULL;
    mark->segments = column(numbers, SNMP_SENT);
    mark->resent_segments = column(numbers, SNMP_RESENT);
}

struct watch_mark *watch_mark(const struct watch_parts *parts)
{
    struct watch_mark *mark = ARENA_NEW(struct watch_mark);
    mark->at_ns = clock_now_ns();
    mark_nics(parts, mark);
    mark->drives = arena_alloc(parts->drives.count * sizeof *mark->drives);
    for (size_t i = 0; i < parts->drives.count; i++) {
        blockdev_counters(&parts->devices[i], &mark->drives[i].own);
        blockdev_disk_counters(&parts->devices[i], &mark->drives[i].disks);
    }
    mark_cpus(parts, mark);
    mark_pressure(mark);
    mark_segments(mark);
    return mark;
}

/* A counter falls when its part goes away. */
#define GAIN(field) fmax(0, (double)to->field - (double)from->field)

/* To as many places as the counters can bear out. */
static double ratio(double amount, double whole)
{
    return whole > 0 ? round(amount / whole * 1e4) / 1e4 : 0;
}

static double share(double amount, double whole)
{
    return fmin(1, ratio(amount, whole));
}

static void fill_drive(struct watch_drive *drive, const struct drive_mark *from,
                       const struct drive_mark *to, double seconds)
{
    double disk_ms = 1e3 * seconds * (double)drive->disks;
    double requests = GAIN(disks.reads) + GAIN(disks.writes);
    /* The kernel prints these two in 32 bits, which a deep queue fills in a day. */
    double busy_ms = (uint32_t)(to->disks.busy_ms - from->disks.busy_ms);
    double queued_ms = (uint32_t)(to->disks.queued_ms - from->disks.queued_ms);
    if (to->disks.writes < from->disks.writes) {
        drive->error = "its device went away";
        return;
    }
    SET(drive, write_bytes_per_second, GAIN(own.write_bytes) / seconds);
    SET(drive, read_bytes_per_second, GAIN(own.read_bytes) / seconds);
    SET(drive, operations_per_second, ratio(requests, seconds));
    SET(drive, busy_fraction, share(busy_ms, disk_ms));
    SET(drive, queue, ratio(queued_ms, disk_ms));
    drive->wait_seconds = ratio(queued_ms, requests) / 1e3;
}

static struct watch_nic_list busy_nics(const struct watch_parts *parts,
                                       const struct watch_mark *from, const struct watch_mark *to,
                                       double seconds)
{
    double most = 0;
    EACH(nic, parts->nics) {
        SET(nic, tx_bytes_per_second, GAIN(nic_bytes[nic_index][WAY_TX]) / seconds);
        SET(nic, rx_bytes_per_second, GAIN(nic_bytes[nic_index][WAY_RX]) / seconds);
        most = fmax(most, nic->tx_bytes_per_second + nic->rx_bytes_per_second);
    }
    struct watch_nic_list busy = {0};
    EACH(nic, parts->nics)
        if (nic->tx_bytes_per_second + nic->rx_bytes_per_second > IDLE_NIC_SHARE * most)
            PUSH(busy, nic);
    return busy;
}

struct watch_host watch_between(const struct watch_parts *parts, const struct watch_mark *from,
                                const struct watch_mark *to)
{
    double seconds = clock_seconds(to->at_ns - from->at_ns);
    struct watch_host host = {.seconds = seconds,
                              .drives = parts->drives,
                              .nics = busy_nics(parts, from, to, seconds),
                              .cpu = parts->cpu};
    EACH(drive, host.drives)
        if (!drive->error)
            fill_drive(drive, &from->drives[drive_index], &to->drives[drive_index], seconds);

    SET(&host.cpu, busy_fraction, share(cpu_ticks_busy_share(from->ticks, to->ticks), 1));
    host.cpu.process_cpus = ratio(GAIN(process_seconds), seconds);
    if (host.cpu.quota_cpus > 0)
        SET(&host.cpu, throttled_fraction, share(GAIN(periods.throttled), GAIN(periods.all)));
    if (!isnan(to->pressure_us[PRESSURE_CPU])) {
        SET(&host.pressure, cpu, share(GAIN(pressure_us[PRESSURE_CPU]), 1e6 * seconds));
        SET(&host.pressure, io, share(GAIN(pressure_us[PRESSURE_IO]), 1e6 * seconds));
        SET(&host.pressure, memory, share(GAIN(pressure_us[PRESSURE_MEMORY]), 1e6 * seconds));
    }
    SET(&host, retransmitted_fraction, share(GAIN(resent_segments), GAIN(segments)));
    return host;
}
