#include "drive/target/cache.h"

/* Under these drivers, a disk that is no volume is a physical one, with only its own cache. */
static enum cache_risk disk_cache_risk(const struct blockdev_disk *disk)
{
    static const char *const drivers[] = {"nvme",   "ahci",     "mpt3sas", "megaraid_sas",
                                          "mpi3mr", "smartpqi", "hpsa",    "aacraid"};
    if (disk->raid_volume)
        return CACHE_RAID;
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        if (text_equal(disk->driver, drivers[i]))
            return CACHE_NONE;
    return CACHE_UNKNOWN;
}

enum cache_risk cache_risk_of(const struct blockdev *device)
{
    enum cache_risk worst = CACHE_NONE;
    for (size_t i = 0; i < device->disk_count; i++) {
        enum cache_risk risk = disk_cache_risk(&device->disks[i]);
        worst = risk > worst ? risk : worst;
    }
    return worst;
}
