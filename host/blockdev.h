/*
 * From a path to its mount, its block device and the whole disks under that. Nothing here opens a
 * device. `root` is as in sysfs.h: NULL for this machine. What they give is in the arena, and a
 * string that is unknown is NULL.
 */
#pragma once

#include <sys/types.h>

#include "host/disk.h"
#include "result/result.h"

struct blockdev {
    const char *root; /* borrowed from the caller */
    bool raw;         /* the path is a block device; the three fields of a mount are then NULL */
    const char *mount_point, *filesystem, *mount_options;

    /* nvme0n1p1, dm-0, md127. NULL, with no disks, for tmpfs, NFS, FUSE, ZFS and overlay. */
    const char *device;
    const char *dir;     /* the device's folder in /sys */
    uint64_t size_bytes; /* of the device, which may be a partition or a volume */
    unsigned logical_sector_bytes;
    /* From the top down: partition, lvm, crypt, multipath, dm, raid0, raid5..., btrfs-multi. */
    struct texts layers;

    struct blockdev_disk *disks;
    size_t disk_count;
    int numa_node;   /* the node that all the disks are on, or -1 */
    bool rotational; /* any disk is */
    bool holds_root; /* the operating system's root filesystem is on one of the disks */
};

/*
 * `path` is a directory, a file or a block device. Fails only when it does not exist. Under a
 * sysroot it is looked up in that root's table of mounts, or among its devices if it is in /dev.
 */
int blockdev_find(const char *root, const char *path, struct blockdev *dev, struct error *err);

/* By the kernel's name, as a raw device. False if there is none. */
bool blockdev_by_name(const char *root, const char *name, struct blockdev *dev);

/* A disk that lies under both, or NULL. Two cables to one SCSI disk count as one disk. */
const struct blockdev_disk *blockdev_shared_disk(const struct blockdev *a,
                                                 const struct blockdev *b);

/* The name of that disk, or of an NVMe drive of which each has a namespace; or NULL. */
const char *blockdev_shared_drive(const struct blockdev *a, const struct blockdev *b);

/* Gives `device` (/dev/NAME), `capacity_bytes`, and for one disk `model`, `serial` and `wwn`. */
struct drive_identity blockdev_identify(const struct blockdev *dev);

/* Completed I/O since boot, by every process. */
struct blockdev_counters {
    uint64_t read_bytes, write_bytes, reads, writes;
    uint64_t busy_ms;   /* with a request in flight, by the kernel's rough count */
    uint64_t queued_ms; /* the time that each request took, added up */
};

/* The device's own counters. False when it has none, or they are switched off. */
bool blockdev_counters(const struct blockdev *dev, struct blockdev_counters *counters);

/* The sum over the whole disks under it, which includes their other partitions and volumes. */
bool blockdev_disk_counters(const struct blockdev *dev, struct blockdev_counters *counters);

/* From 0 to 1: how much of what its disks can do was used between two such sums. */
double blockdev_busy_share(const struct blockdev *dev, const struct blockdev_counters *before,
                           const struct blockdev_counters *after, double seconds);
