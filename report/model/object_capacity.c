#include "report/model/object_capacity.h"

#include <math.h>

#include "report/model/object_rates.h"

/* Sizing asks for the same few shards thousands of times, of thousands of drives. */
struct slowest_at_size {
    enum io io;
    double shard_bytes, lookups;
    struct capacity capacity;
};

static double bytes_per_second(struct object_rates rates, enum io io, const struct demand *demand)
{
    if (io == IO_WRITE)
        return demand->shard_bytes * rates.put;
    if (rates.get <= 0 || rates.metadata <= 0)
        return 0;
    return demand->shard_bytes / (1 / rates.get + demand->lookups / rates.metadata);
}

/* One operation for the metadata and one for a shard that is not inside it, and then the bytes. */
static double estimate(const struct model *model, double streaming, enum io io,
                       const struct demand *demand)
{
    if (streaming <= 0)
        return 0;
    bool inlined = demand->shard_bytes <= model->store->inline_shard_bytes;
    double rate = 1 / ((inlined ? 1 : 2) / model->drive_iops + demand->shard_bytes / streaming);
    struct object_rates rates = {rate, rate, inlined ? rate : model->drive_iops};
    return bytes_per_second(rates, io, demand);
}

static const struct figure *nearest_figure(const struct objects_drive *record, enum io io,
                                           double shard_bytes)
{
    const struct figure *nearest = NULL;
    double least_distance = INFINITY;
    EACH(point, record->sizes) {
        double distance = fabs(log(point->shard_bytes / shard_bytes));
        if (distance < least_distance) {
            least_distance = distance;
            nearest = &point->io[io];
        }
    }
    return nearest;
}

static struct capacity find_slowest(const struct model *model, const struct drive_group *group,
                                    enum io io, const struct demand *demand)
{
    struct capacity slowest = {0};
    EACH(drive, group->objects) {
        struct object_rates rates =
            object_rates_at(drive->record, demand->shard_bytes, model->store->inline_shard_bytes);
        double rate = bytes_per_second(rates, io, demand);
        if (rate <= 0)
            return (struct capacity){0};
        const struct figure *figure = nearest_figure(drive->record, io, demand->shard_bytes);
        struct capacity capacity = capacity_measured(rate, figure, drive->host, drive->path);
        capacity.short_of_cpu = figure->cpu_bound;
        capacity_keep_slower(&slowest, capacity);
    }
    return slowest;
}

struct capacity object_capacity(const struct model *model, struct drive_group *group, enum io io,
                                const struct demand *demand)
{
    if (!model->store->has_object_costs)
        return (struct capacity){0};
    if (model->drive_iops > 0)
        return (struct capacity){.rate = estimate(model, group->slowest[io].rate, io, demand)};
    EACH(known, group->sizes)
        if (known->io == io && known->shard_bytes == demand->shard_bytes &&
            known->lookups == demand->lookups)
            return known->capacity;
    struct slowest_at_size *found = APPEND(group->sizes);
    *found = (struct slowest_at_size){io, demand->shard_bytes, demand->lookups,
                                      find_slowest(model, group, io, demand)};
    return found->capacity;
}
