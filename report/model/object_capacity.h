/* What a drive moves when each shard costs it operations as well as bytes. */
#pragma once

#include "report/model/model.h"

/* Of the group's slowest drive, in bytes of shards a second; 0 unless every drive is known. */
struct capacity object_capacity(const struct model *model, struct drive_group *group, enum io io,
                                const struct demand *demand);
