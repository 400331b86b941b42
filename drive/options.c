#include "drive/drive.h"

const struct opt_row drive_options[] = {
    {"count", OPT_COUNT,
     "blocks that drive writes and reads, unless --duration ends first; 0 for no count "
     "(default 64)",
     .max = 1e12},
    {0},
};

const struct opt_row drive_io_options[] = {
    {"block-size", OPT_SIZE, "bytes in each request (default 16MiB for drive, 4MiB for jbod)",
     .min = 512, .max = 1 << 30},
    {"depth", OPT_COUNT, "requests in flight on each stream", .fallback = "1", .min = 1,
     .max = 1024},
    {"engine", OPT_CHOICE, "how I/O is submitted; nvme is passthrough, and only reads",
     .choices = "auto io_uring libaio sync nvme", .fallback = "auto"},
    {"pattern", OPT_CHOICE, "the order of the blocks", .choices = "sequential random",
     .fallback = "sequential"},
    {"size", OPT_SIZE,
     "most bytes used on each drive, where I/O wraps round (default within half the "
     "free space)",
     .min = 512},
    {"write-limit", OPT_SIZE,
     "most bytes that each probe writes to each drive; the write window ends there", .min = 512},
    {"verify", OPT_FLAG, .help = "check every byte read, not a sample"},
    {"read-only", OPT_FLAG,
     .help = "write nothing: read a file or a device, or the device under a directory"},
    {"poll", OPT_FLAG,
     .help = "io_uring with a polling thread, and polled completions where the device has queues "
             "for them"},
    {"steady", OPT_FLAG,
     .help = "run until the rate has been steady for --duration, and report the sustained rate"},
    {"steady-limit", OPT_DURATION, "longest that a window runs with --steady", .fallback = "5m",
     .min = 0.1, .max = 86400},
    {"sweep", OPT_FLAG, .help = "also double the depth until the drive gets no faster"},
    {"stall-timeout", OPT_DURATION, "give up on a drive that completes nothing for this long",
     .fallback = "30s", .min = 0.5, .max = 3600},
    {0},
};

const struct opt_row drive_destroy_options[] = {
    {"destroy-data", OPT_FLAG, "write to blank raw devices, after listing them and asking",
     .flags = OPT_NO_ENV},
    {"yes", OPT_FLAG, "do not ask before --destroy-data", .flags = OPT_NO_ENV},
    {0},
};
