/* The checks that stand between --destroy-data and a device that is in use. */
#pragma once

#include "host/blockdev.h"

/*
 * Opens the device exclusively, so that nothing can mount or claim it afterwards, and then refuses
 * it if it is held, partitioned, read-only or zoned, or carries any signature. What cannot be
 * checked is refused too.
 */
int raw_open_blank(const char *path, const struct blockdev *device, int flags, int *fd,
                   struct error *err);
