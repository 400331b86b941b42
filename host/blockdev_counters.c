#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/blockdev.h"
#include "host/sysfs.h"

enum {
    STAT_READS,
    STAT_READ_SECTORS = 2,
    STAT_WRITES = 4,
    STAT_WRITE_SECTORS = 6,
    STAT_BUSY_MS = 9,
    STAT_QUEUED_MS,
    STAT_FIELDS
};

/* About what data sheets give for a SATA SSD, and for an NVMe drive on PCIe 4.0. */
static const struct ssd_speed {
    double bytes_per_second, requests_per_second;
} sata_ssd = {550e6, 90e3}, nvme_ssd = {5e9, 600e3};

static bool add_stat(const char *root, const char *dir, struct blockdev_counters *sum)
{
    AUTO_FREE char *line = sysfs_text(root, dir, "stat");
    if (!line)
        return false;
    uint64_t fields[STAT_FIELDS];
    char *next = line;
    for (size_t i = 0; i < STAT_FIELDS; i++) {
        const char *start = next;
        fields[i] = strtoull(start, &next, 10);
        if (next == start && i <= STAT_WRITE_SECTORS)
            return false;
    }
    sum->reads += fields[STAT_READS];
    sum->busy_ms += fields[STAT_BUSY_MS];
    sum->queued_ms += fields[STAT_QUEUED_MS];
    sum->writes += fields[STAT_WRITES];
    sum->read_bytes += fields[STAT_READ_SECTORS] * 512;
    sum->write_bytes += fields[STAT_WRITE_SECTORS] * 512;
    return true;
}

static bool is_counting(const char *root, const char *dir)
{
    return sysfs_int(root, dir, "queue/iostats", 1) != 0;
}

/* Before Linux 6.3 only the hidden paths of nvme2n1 count: nvme2c0n1, nvme2c5n1 and so on. */
static bool add_nvme_paths(const char *root, const char *name, struct blockdev_counters *sum)
{
    const char *namespace = strrchr(name, 'n');
    if (!namespace)
        return false;
    AUTO_FREE char *prefix = xasprintf("%.*sc", (int)(namespace - name), name);
    AUTO_STRLIST struct strlist paths = {0};
    sysfs_list(root, "/sys/block", "", prefix, &paths);
    bool found = false;
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_FREE char *dir = xasprintf("/sys/block/%s", paths.items[i]);
        if (text_ends(dir, namespace) && is_counting(root, dir))
            found |= add_stat(root, dir, sum);
    }
    return found;
}

bool blockdev_disk_counters(const struct blockdev *dev, struct blockdev_counters *counters)
{
    *counters = (struct blockdev_counters){0};
    for (size_t i = 0; i < dev->disk_count; i++) {
        const struct blockdev_disk *disk = &dev->disks[i];
        if (disk_is_nvme_head(dev->root, disk->dir) &&
            add_nvme_paths(dev->root, disk->name, counters))
            continue;
        if (!is_counting(dev->root, disk->dir) || !add_stat(dev->root, disk->dir, counters))
            return false;
    }
    return dev->disk_count > 0;
}

bool blockdev_counters(const struct blockdev *dev, struct blockdev_counters *counters)
{
    *counters = (struct blockdev_counters){0};
    if (!dev->disk_count)
        return false;
    const char *disk_dir = dev->disks[0].dir;
    bool stacked = !text_starts(dev->dir, disk_dir);
    if (texts_have(&dev->layers, "btrfs-multi") ||
        (!stacked && disk_is_nvme_head(dev->root, disk_dir)))
        return blockdev_disk_counters(dev, counters);
    /* Older device mappers and md count whatever their own `iostats` says. */
    return (stacked || is_counting(dev->root, disk_dir)) && add_stat(dev->root, dev->dir, counters);
}

double blockdev_busy_share(const struct blockdev *dev, const struct blockdev_counters *before,
                           const struct blockdev_counters *after, double seconds)
{
    double disk_seconds = seconds * (double)dev->disk_count;
    double share = ((double)after->busy_ms - (double)before->busy_ms) / 1e3 / disk_seconds;
    /*
     * The kernel counts a whole tick as busy for one request, which at 250 Hz makes 25 a second
     * read as 10%. A disk that seeks does take that long, but an SSD a small part of it.
     */
    if (!dev->rotational) {
        const struct ssd_speed *most =
            text_starts(dev->disks[0].name, "nvme") ? &nvme_ssd : &sata_ssd;
        double bytes = (double)(after->read_bytes + after->write_bytes) -
                       (double)(before->read_bytes + before->write_bytes);
        double requests =
            (double)(after->reads + after->writes) - (double)(before->reads + before->writes);
        double needed = fmax(bytes / most->bytes_per_second, requests / most->requests_per_second);
        share = fmin(share, needed / disk_seconds);
    }
    return fmax(0, fmin(1, share));
}
