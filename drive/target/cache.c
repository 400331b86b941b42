#include "drive/target/cache.h"

#include "host/sysfs.h"

/* Goes by the nearest driver above the disk that is known to have a cache, or to have none. */
static enum cache_risk disk_cache_risk(const char *root, const struct blockdev_disk *disk)
{
    static const char *const raid[] = {"megaraid_sas", "mpi3mr",  "smartpqi",
                                       "hpsa",         "aacraid", "arcmsr"};
    static const char *const plain[] = {"nvme", "ahci", "mpt3sas"};
    if (!disk->hardware_dir)
        return CACHE_UNKNOWN;
    AUTO_FREE char *dir = xstrdup(disk->hardware_dir);
    do {
        AUTO_FREE char *driver = sysfs_link_name(root, dir, "driver");
        for (size_t i = 0; i < COUNT_OF(raid); i++)
            if (text_equal(driver, raid[i]))
                return CACHE_RAID;
        for (size_t i = 0; i < COUNT_OF(plain); i++)
            if (text_equal(driver, plain[i]))
                return CACHE_NONE;
    } while (sysfs_up(dir));
    return CACHE_UNKNOWN;
}

enum cache_risk cache_risk_of(const struct blockdev *device)
{
    enum cache_risk worst = CACHE_NONE;
    for (size_t i = 0; i < device->disk_count; i++) {
        enum cache_risk risk = disk_cache_risk(device->root, &device->disks[i]);
        worst = risk > worst ? risk : worst;
    }
    return worst;
}
