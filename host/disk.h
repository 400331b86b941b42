/* One whole disk. Its strings are in the arena. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/list.h"

struct blockdev_disk {
    const char *name; /* nvme0n1, sdb, loop3 */
    const char *dir;  /* its folder in /sys */
    /* The SCSI device or NVMe controller behind it, also with multipath. */
    const char *hardware_dir;
    struct texts other_controllers; /* the folders of a dual-port NVMe drive's further ones */
    /* Of a namespace of a local NVMe drive: the name of that drive's first controller. */
    const char *namespace_of;
    const char *driver; /* of the nearest PCI device */
    const char *vendor, *model, *serial, *wwn, *firmware;
    uint64_t capacity_bytes;
    int numa_node; /* -1 when unknown */
    bool rotational;
    bool raid_volume; /* a RAID controller made it; false for a disk that one passes through */
};

/* From the disk's folder in /sys. */
void disk_read(const char *root, const char *dir, struct blockdev_disk *disk);

/* 0 when unknown. */
unsigned disk_sector_bytes(const char *root, const char *dir, const char *name);
uint64_t disk_size_bytes(const char *root, const char *dir);

/* Whether the kernel's own NVMe multipath stands between this disk and its controllers. */
bool disk_is_nvme_head(const char *root, const char *dir);

/* The folders of NVMe namespaces by way of their drives, for a copy that has no /sys/block. */
struct texts disk_nvme_namespaces(const char *root);

/* tcp, rdma, fc or loop for an NVMe controller that is reached over a fabric; otherwise NULL. */
const char *disk_nvme_fabric(const char *root, const char *controller_dir);
