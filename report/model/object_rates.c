#include "report/model/object_rates.h"

#include <math.h>

/* The time that one operation took a drive, at one size. */
struct sample {
    double bytes, seconds;
};

static double operations_per_second(const struct figure *figure)
{
    return figure->error ? 0 : figure->operations_per_second;
}

const struct object_point *object_repeat(const struct objects_drive *drive,
                                         const struct object_point *point)
{
    EACH(again, drive->larger_again)
        if (again->shard_bytes == point->shard_bytes)
            return again;
    return drive->again.shard_bytes == point->shard_bytes ? &drive->again : NULL;
}

double object_best_rate(const struct objects_drive *drive, const struct object_point *point,
                        enum io io)
{
    double rate = operations_per_second(&point->io[io]);
    const struct object_point *again = object_repeat(drive, point);
    if (rate > 0 && again)
        rate = fmax(rate, operations_per_second(&again->io[io]));
    return rate;
}

/* Of the usable sizes between `above` and `below`, the least or the greatest. Empty if none. */
static struct sample find_sample(const struct objects_drive *drive, enum io io, bool inlined,
                                 double above, double below, bool greatest)
{
    struct sample found = {0};
    EACH(point, drive->sizes) {
        double bytes = point->shard_bytes, rate = object_best_rate(drive, point, io);
        if (point->inlined != inlined || rate <= 0 || bytes <= above || bytes >= below)
            continue;
        if (found.bytes <= 0 || (bytes > found.bytes) == greatest)
            found = (struct sample){bytes, 1 / rate};
    }
    return found;
}

/* On the line through the measured sizes on either side of `bytes`, or through the nearest two. */
static double rate_at(const struct objects_drive *drive, enum io io, bool inlined, double bytes)
{
    struct sample low = find_sample(drive, io, inlined, 0, nextafter(bytes, INFINITY), true);
    struct sample high = find_sample(drive, io, inlined, bytes, INFINITY, false);
    if (low.bytes == bytes)
        return 1 / low.seconds;
    struct sample nearest = low.bytes > 0 ? low : high;
    bool between = low.bytes > 0 && high.bytes > 0;
    if (high.bytes <= 0) {
        high = low;
        low = find_sample(drive, io, inlined, 0, high.bytes, true);
    } else if (low.bytes <= 0) {
        low = high;
        high = find_sample(drive, io, inlined, low.bytes, INFINITY, false);
    }
    if (low.bytes <= 0 || high.bytes <= 0)
        return 0;
    double seconds_per_byte = (high.seconds - low.seconds) / (high.bytes - low.bytes);
    /* Noise can give a line on which bytes, or an empty object, take less than no time. */
    if (!between)
        seconds_per_byte = fmin(fmax(seconds_per_byte, 0), nearest.seconds / nearest.bytes);
    return 1 / (nearest.seconds + seconds_per_byte * (bytes - nearest.bytes));
}

struct object_rates object_rates_at(const struct objects_drive *drive, double shard_bytes,
                                    double inline_bytes)
{
    if (!drive)
        return (struct object_rates){0};
    bool inlined = shard_bytes <= inline_bytes;
    shard_bytes = fmax(shard_bytes, 1);
    struct object_rates rates = {.put = rate_at(drive, IO_WRITE, inlined, shard_bytes),
                                 .get = rate_at(drive, IO_READ, inlined, shard_bytes)};
    /* Metadata by itself is read as an inline object of no size is. */
    rates.metadata = inlined ? rates.get : rate_at(drive, IO_READ, true, 1);
    return rates;
}

const struct objects_drive *objects_find(const struct result *result, const char *host,
                                         const char *path)
{
    EACH(node, result->objects) {
        if (!text_equal(node->host, host))
            continue;
        EACH(drive, node->drives)
            if (text_equal(drive->path, path))
                return drive;
    }
    return NULL;
}
