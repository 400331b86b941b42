#include "drive/settings.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/units.h"

#define SWEEP_SECONDS 2.0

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

int drive_settings_read(const struct drive_style *style, const json_t *options,
                        struct drive_settings *settings, struct error *err)
{
    *settings = (struct drive_settings){
        .together = style->together,
        .random = text_equal(doc_str(options, "pattern", NULL), "random"),
        .verify = doc_bool(options, "verify"),
        .destroy = doc_bool(options, "destroy_data"),
        .poll = doc_bool(options, "poll"),
        .steady = doc_bool(options, "steady"),
        .sweep = doc_bool(options, "sweep"),
        .passthrough = text_equal(doc_str(options, "engine", NULL), "nvme"),
        .block_bytes = (uint32_t)doc_uint(options, "block_size", style->block_bytes),
        .depth = (unsigned)doc_uint(options, "depth", 1),
        .threads = style->threads ? (unsigned)doc_uint(options, "threads", style->threads) : 1,
        .size_bytes = doc_uint(options, "size", 0),
        .write_limit_bytes = doc_uint(options, "write_limit", 0),
        .seconds = doc_real(options, "duration", 10),
        .stall_seconds = doc_real(options, "stall_timeout", 30),
    };
    snprintf(settings->engine, sizeof settings->engine, "%s", doc_str(options, "engine", "auto"));
    settings->read_only = doc_bool(options, "read_only") || settings->passthrough;
    if (style->count && !settings->steady)
        settings->count = doc_uint(options, "count", style->count);
    settings->sweep_seconds = fmin(settings->seconds, SWEEP_SECONDS);
    settings->longest_seconds =
        fmax(settings->seconds, settings->steady ? doc_real(options, "steady_limit", 300) : 0);
    return check(settings, err);
}
