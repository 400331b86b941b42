#include "host/inventory/link_sampler.h"

#include <pthread.h>
#include <semaphore.h>

#include "core/clock.h"
#include "host/inventory/reader.h"

#define TICK_NS (200 * NS_PER_MS)       /* a window of one second still gets a few readings */
#define BUSY_BYTES_PER_TICK (256 << 10) /* more than background chatter, less than any load */

/* One link of a disk or of an adapter. */
struct sampled_link {
    struct link_lanes *lowest; /* in the host's record */
    struct link_lanes latest;  /* a width of 0 is none */
    const char *dir;
    struct blockdev disk;
    const char *statistics_dir; /* of an adapter */
    uint64_t bytes;
};

struct link_sampler {
    const char *root;
    struct inventory_host *host;
    struct LIST_OF(struct sampled_link) links;
    pthread_t thread;
    sem_t stop;
    bool running;
};

static uint64_t bytes_moved(const char *root, const struct sampled_link *link)
{
    if (link->statistics_dir)
        return (uint64_t)sysfs_int(root, link->statistics_dir, "rx_bytes", 0) +
               (uint64_t)sysfs_int(root, link->statistics_dir, "tx_bytes", 0);
    struct blockdev_counters counters;
    blockdev_disk_counters(&link->disk, &counters);
    return counters.read_bytes + counters.write_bytes;
}

static void keep_lowest(struct link_lanes *lowest, const struct link_lanes *seen)
{
    if (!lowest->width || seen->width < lowest->width)
        lowest->width = seen->width;
    if (seen->lane_gigabits > 0 &&
        (lowest->lane_gigabits <= 0 || seen->lane_gigabits < lowest->lane_gigabits))
        lowest->lane_gigabits = seen->lane_gigabits;
}

/* A reading counts once the part was busy both before and after it, so it cannot have been idle. */
static void sample(const char *root, struct sampled_link *link)
{
    uint64_t bytes = bytes_moved(root, link);
    bool busy = bytes > link->bytes && bytes - link->bytes >= BUSY_BYTES_PER_TICK;
    link->bytes = bytes;
    if (busy && link->latest.width)
        keep_lowest(link->lowest, &link->latest);
    if (!busy || !pcie_lanes(root, link->dir, &link->latest))
        link->latest.width = 0;
}

static void *sample_until_stopped(void *argument)
{
    struct link_sampler *sampler = argument;
    for (;;) {
        struct timespec next = clock_timespec(clock_read_ns(CLOCK_REALTIME) + TICK_NS);
        if (sem_timedwait(&sampler->stop, &next) == 0)
            return NULL;
        EACH(link, sampler->links)
            sample(sampler->root, link);
    }
}

/* The links are a disk's or an interface's, and the other name is NULL. */
static void add_links(struct link_sampler *sampler, const struct bus_link_list *links,
                      const char *disk, const char *interface)
{
    EACH(record, *links) {
        /* A drive's second port may be idle while the drive is busy. */
        if (!text_equal(record->bus, "pcie") || !record->address || record->route)
            continue;
        struct sampled_link *link = APPEND(sampler->links);
        link->lowest = &record->under_load;
        link->dir = arena_printf("/sys/bus/pci/devices/%s", record->address);
        if (disk)
            blockdev_by_name(sampler->root, disk, &link->disk);
        else
            link->statistics_dir = arena_printf("/sys/class/net/%s/statistics", interface);
        link->bytes = bytes_moved(sampler->root, link);
    }
}

struct link_sampler *link_sampler_start(const char *root, struct inventory_host *host)
{
    struct link_sampler *sampler = ARENA_NEW(struct link_sampler);
    *sampler = (struct link_sampler){.root = arena_text(root), .host = host};
    EACH(drive, host->drives) {
        add_links(sampler, &drive->only.links, drive->only.disk, NULL);
        EACH(disk, drive->disks)
            add_links(sampler, &disk->links, disk->disk, NULL);
    }
    EACH(nic, host->nics)
        add_links(sampler, &nic->links, NULL, nic->name);
    sem_init(&sampler->stop, 0, 0);
    sampler->running = sampler->links.count &&
                       pthread_create(&sampler->thread, NULL, sample_until_stopped, sampler) == 0;
    return sampler;
}

struct inventory_host *link_sampler_host(const struct link_sampler *sampler)
{
    return sampler->host;
}

struct inventory_host *link_sampler_stop(struct link_sampler *sampler)
{
    if (!sampler)
        return NULL;
    sem_post(&sampler->stop);
    if (sampler->running)
        pthread_join(sampler->thread, NULL);
    sem_destroy(&sampler->stop);
    return sampler->host;
}
