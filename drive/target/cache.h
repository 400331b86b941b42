/* Whether a cache that no counter sees may stand between the kernel and a device's media. */
#pragma once

#include "host/blockdev.h"

enum cache_risk { CACHE_NONE, CACHE_UNKNOWN, CACHE_RAID };

enum cache_risk cache_risk_of(const struct blockdev *device);
