#include <stdlib.h>
#include <string.h>

#include "host/blockdev.h"
#include "host/sysfs.h"

enum { STAT_READS, STAT_READ_SECTORS = 2, STAT_WRITES = 4, STAT_WRITE_SECTORS = 6, STAT_FIELDS };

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
        if (next == start)
            return false;
    }
    sum->reads += fields[STAT_READS];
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
