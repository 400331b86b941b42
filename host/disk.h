/* One whole disk. Its strings are in the arena. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct blockdev_disk {
    const char *name; /* nvme0n1, sdb, loop3 */
    const char *dir;  /* its folder in /sys */
    /* The SCSI device or NVMe controller behind it, also with multipath. */
    const char *hardware_dir;
    const char *vendor, *model, *serial, *wwn, *firmware;
    uint64_t capacity_bytes;
    int numa_node; /* -1 when unknown */
    bool rotational;
};

/* From the disk's folder in /sys. */
void disk_read(const char *root, const char *dir, struct blockdev_disk *disk);

/* 0 when unknown. */
unsigned disk_sector_bytes(const char *root, const char *dir, const char *name);
uint64_t disk_size_bytes(const char *root, const char *dir);

/* Whether the kernel's own NVMe multipath stands between this disk and its controllers. */
bool disk_is_nvme_head(const char *root, const char *dir);
