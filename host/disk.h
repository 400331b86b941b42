/* One whole disk, for blockdev.c. */
#pragma once

#include "host/blockdev.h"

/* Fills in everything but `holds_root`, from the disk's folder in /sys. */
void disk_read(const char *root, const char *dir, struct blockdev_disk *disk);
void disk_free(struct blockdev_disk *disk);

unsigned disk_sector_bytes(const char *root, const char *dir, const char *name);
uint64_t disk_size_bytes(const char *root, const char *dir);

/* Whether the kernel's own NVMe multipath stands between this disk and its controllers. */
bool disk_is_nvme_head(const char *root, const char *dir);
