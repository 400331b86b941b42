/* Stand-ins for the engines that this build lacks. They never open, and say why. */
#include "drive/engine/engine.h"

#ifndef HAVE_LIBURING
static int refuse_uring(struct engine *engine, struct error *err)
{
    (void)engine;
    return error_set(err, ENOSYS, "this hwceil was built without io_uring, which needs liburing 2");
}

const struct engine_ops engine_uring = {.name = "io_uring", .open = refuse_uring};
#endif

#ifndef HAVE_NVME_URING
static int refuse_nvme(struct engine *engine, struct error *err)
{
    (void)engine;
    return error_set(err, ENOSYS,
                     "this hwceil was built without --engine nvme, which needs liburing 2.3 and "
                     "the headers of Linux 5.19");
}

const struct engine_ops engine_nvme = {.name = "nvme", .open = refuse_nvme};
#endif
