#include "drive/settings.h"

#include <inttypes.h>
#include <math.h>

#include "core/units.h"
#include "measure/window.h"

#define SWEEP_SECONDS 2.0 /* for each point: there are up to nine in each direction */

/* The window that drives are judged by is sure to meet a stall that comes every five seconds. */
#define SHORTEST_JUDGED_SECONDS 5.0
#define SHORTEST_SECONDS 2.0 /* eight bins of a series, and twice the work that is in flight */

#define OPTION_OR(options, field, fallback) (HAS(options, field) ? (options)->field : (fallback))

static int check_room(const char *flag, uint64_t bytes, const struct drive_settings *settings,
                      struct error *err)
{
    if (!bytes || bytes >= settings->block_bytes)
        return 0;
    return error_set(err, EINVAL,
                     "%s %s is less than one block of %s; raise it, or lower --block-size", flag,
                     units_binary((double)bytes).text, units_binary(settings->block_bytes).text);
}

static int check(const struct drive_settings *settings, struct error *err)
{
    const char *reader = settings->passthrough ? "--engine nvme" : "--read-only";
    if (!settings->block_bytes || settings->block_bytes % 512)
        return error_set(err, EINVAL,
                         "--block-size %" PRIu32 " is not a multiple of 512 bytes, as direct I/O "
                         "needs (4096 on a 4Kn drive)",
                         settings->block_bytes);
    if (settings->read_only && settings->destroy)
        return error_set(err, EINVAL, "%s writes nothing, so leave out --destroy-data", reader);
    if (settings->read_only && settings->verify)
        return error_set(err, EINVAL, "%s writes nothing that --verify could check; leave one out",
                         reader);
    if (settings->poll &&
        (text_equal(settings->engine, "libaio") || text_equal(settings->engine, "sync")))
        return error_set(err, EINVAL, "--poll needs io_uring, so leave out --engine %s",
                         settings->engine);
    int rc = check_room("--size", settings->size_bytes, settings, err);
    return rc ? rc : check_room("--write-limit", settings->write_limit_bytes, settings, err);
}

int drive_settings_read(const struct drive_style *style, const struct options *options,
                        struct drive_settings *settings, struct error *err)
{
    const struct drive_options *given = &options->drive;
    *settings = (struct drive_settings){
        .together = style->total != NULL,
        .engine = given->engine ? given->engine : "auto",
        .random = text_equal(given->pattern, "random"),
        .verify = given->verify,
        .destroy = given->destroy_data,
        .poll = given->poll,
        .steady = given->steady,
        .sweep = given->sweep,
        .passthrough = text_equal(given->engine, "nvme"),
        .block_bytes = (uint32_t)OPTION_OR(given, block_size, style->block_bytes),
        .depth = (unsigned)OPTION_OR(given, depth, 1),
        .threads = style->threads ? (unsigned)OPTION_OR(given, threads, style->threads) : 1,
        .size_bytes = given->size,
        .write_limit_bytes = given->write_limit,
        .seconds = OPTION_OR(&options->run, duration, 10),
        .stall_seconds = OPTION_OR(given, stall_timeout, 30),
    };
    settings->read_only = given->read_only || settings->passthrough;
    settings->sweep_seconds = fmin(settings->seconds, SWEEP_SECONDS);
    bool judged = settings->together && !given->sample;
    settings->shortest_seconds =
        window_shortest_seconds(options, judged ? SHORTEST_JUDGED_SECONDS : SHORTEST_SECONDS);
    settings->longest_seconds = settings->seconds;
    if (settings->steady)
        settings->longest_seconds = fmax(settings->seconds, OPTION_OR(given, steady_limit, 300));
    else if (style->count)
        settings->count = OPTION_OR(given, count, style->count);
    return check(settings, err);
}
