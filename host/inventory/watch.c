#include "host/inventory/watch.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "core/clock.h"
#include "host/inventory.h"
#include "host/inventory/scan.h"

#define TICK_NS (200 * NS_PER_MS)
#define BUSY_BYTES_PER_TICK (256 << 10) /* more than background chatter, less than any load */

struct watched_link {
    json_t *record; /* in `before`; the sampling thread leaves it alone */
    char *dir;
    struct link_state latest, lowest; /* a width of 0 is none */
};

/* A disk or an adapter. */
struct watched {
    struct blockdev disk;
    char *statistics_dir;
    uint64_t bytes;
    struct watched_link *links;
    size_t link_count;
};

struct watch {
    char *root;
    json_t *paths, *before;
    struct watched *parts;
    size_t count;
    pthread_t thread;
    sem_t stop;
    bool sampling;
};

static uint64_t bytes_moved(const char *root, const struct watched *part)
{
    if (part->statistics_dir)
        return (uint64_t)sysfs_int(root, part->statistics_dir, "rx_bytes", 0) +
               (uint64_t)sysfs_int(root, part->statistics_dir, "tx_bytes", 0);
    struct blockdev_counters counters;
    blockdev_disk_counters(&part->disk, &counters);
    return counters.read_bytes + counters.write_bytes;
}

static void keep_lowest(struct link_state *lowest, struct link_state seen)
{
    if (!lowest->width || seen.width < lowest->width)
        lowest->width = seen.width;
    if (lowest->lane_gigabits <= 0 || seen.lane_gigabits > 0)
        lowest->lane_gigabits = lowest->lane_gigabits > 0
                                    ? fmin(lowest->lane_gigabits, seen.lane_gigabits)
                                    : seen.lane_gigabits;
}

/* A reading counts once the part was busy both before and after it, so it cannot have been idle. */
static void sample(const char *root, struct watched *part)
{
    uint64_t bytes = bytes_moved(root, part);
    bool busy = bytes > part->bytes && bytes - part->bytes >= BUSY_BYTES_PER_TICK;
    part->bytes = bytes;
    for (size_t i = 0; i < part->link_count; i++) {
        struct watched_link *link = &part->links[i];
        if (busy && link->latest.width)
            keep_lowest(&link->lowest, link->latest);
        if (!busy || !scan_pcie_state(root, link->dir, &link->latest))
            link->latest.width = 0;
    }
}

static void *sample_until_stopped(void *argument)
{
    struct watch *watch = argument;
    for (;;) {
        struct timespec next = clock_timespec(clock_read_ns(CLOCK_REALTIME) + TICK_NS);
        if (sem_timedwait(&watch->stop, &next) == 0)
            return NULL;
        for (size_t i = 0; i < watch->count; i++)
            sample(watch->root, &watch->parts[i]);
    }
}

static void add_part(struct watch *watch, const json_t *record)
{
    const json_t *links = doc_get(record, "links");
    if (!json_array_size(links))
        return;
    watch->parts = xreallocarray(watch->parts, watch->count + 1, sizeof *watch->parts);
    struct watched *part = &watch->parts[watch->count++];
    *part = (struct watched){.links = xcalloc(json_array_size(links), sizeof *part->links)};
    DOC_EACH(link, links) {
        if (text_equal(doc_str(link, "bus", NULL), "pcie"))
            part->links[part->link_count++] = (struct watched_link){
                .record = link,
                .dir = xasprintf("/sys/bus/pci/devices/%s", doc_str(link, "address", "")),
            };
    }
    if (doc_get(record, "disk"))
        blockdev_by_name(watch->root, doc_str(record, "disk", ""), &part->disk);
    else
        part->statistics_dir =
            xasprintf("/sys/class/net/%s/statistics", doc_str(record, "name", ""));
    part->bytes = bytes_moved(watch->root, part);
}

struct watch *watch_start(const char *root, const json_t *paths)
{
    struct watch *watch = xcalloc(1, sizeof *watch);
    watch->root = xstrdup(root ? root : "/");
    watch->paths = json_deep_copy(paths);
    watch->before = inventory_read(root, paths);
    DOC_EACH(drive, doc_get(watch->before, "drives")) {
        add_part(watch, drive);
        DOC_EACH(disk, doc_get(drive, "disks"))
            add_part(watch, disk);
    }
    DOC_EACH(nic, doc_get(watch->before, "nics"))
        add_part(watch, nic);
    sem_init(&watch->stop, 0, 0);
    watch->sampling =
        watch->count && pthread_create(&watch->thread, NULL, sample_until_stopped, watch) == 0;
    return watch;
}

static void stop_sampling(struct watch *watch)
{
    if (!watch->sampling)
        return;
    sem_post(&watch->stop);
    pthread_join(watch->thread, NULL);
    watch->sampling = false;
}

void watch_free(struct watch *watch)
{
    if (!watch)
        return;
    stop_sampling(watch);
    for (size_t i = 0; i < watch->count; i++) {
        struct watched *part = &watch->parts[i];
        for (size_t j = 0; j < part->link_count; j++)
            free(part->links[j].dir);
        free(part->links);
        free(part->statistics_dir);
        blockdev_free(&part->disk);
    }
    sem_destroy(&watch->stop);
    json_decref(watch->paths);
    json_decref(watch->before);
    free(watch->parts);
    free(watch->root);
    free(watch);
}

/* Lists rarely change between readings, so the same place is tried first. */
static json_t *counterpart(const json_t *list, size_t index, const char *key, const char *name)
{
    if (text_equal(doc_str(json_array_get(list, index), key, NULL), name))
        return json_array_get(list, index);
    DOC_EACH(item, list)
        if (text_equal(doc_str(item, key, NULL), name))
            return item;
    return NULL;
}

/* Calls `visit` for the host, and for each drive, disk, interface and link that both have. */
static void pair_parts(json_t *into, json_t *from, void (*visit)(json_t *into, json_t *from))
{
    static const char *const lists[][2] = {
        {"drives", "path"}, {"disks", "disk"}, {"nics", "name"}, {"links", "address"}};
    visit(into, from);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const char *key = lists[i][1];
        DOC_EACH(part, doc_get(into, lists[i][0])) {
            json_t *other =
                counterpart(doc_get(from, lists[i][0]), part_index, key, doc_str(part, key, NULL));
            if (other)
                pair_parts(part, other, visit);
        }
    }
}

static void copy_field(json_t *into, const json_t *from, const char *key)
{
    doc_set(into, key, json_incref(doc_get(from, key)));
}

/* A counter that fell was reset, and says nothing. */
static void set_rise(json_t *after, json_t *before)
{
    json_t *rose = json_object(), *value;
    const char *name;
    json_object_foreach(doc_get(after, "counters"), name, value) {
        int64_t earlier = doc_int(doc_get(before, "counters"), name, INT64_MAX);
        if (json_integer_value(value) > earlier)
            doc_set_int(rose, name, json_integer_value(value) - earlier);
    }
    scan_set_filled(after, "rose", rose);
    copy_field(after, before, "under_load");
}

json_t *watch_end(struct watch *watch)
{
    stop_sampling(watch);
    for (size_t i = 0; i < watch->count; i++) {
        for (size_t j = 0; j < watch->parts[i].link_count; j++) {
            const struct watched_link *link = &watch->parts[i].links[j];
            scan_set_filled(link->record, "under_load",
                            scan_set_link_state(json_object(), link->lowest));
        }
    }
    json_t *after = inventory_read(watch->root, watch->paths);
    pair_parts(after, watch->before, set_rise);
    watch_free(watch);
    return after;
}

static void merge_part(json_t *into, json_t *from)
{
    static const char *const latest[] = {"rose", "under_load", "health", "state"};
    for (size_t i = 0; i < COUNT_OF(latest); i++)
        copy_field(into, from, latest[i]);
    if (doc_real(from, "temperature_celsius", -INFINITY) >
        doc_real(into, "temperature_celsius", -INFINITY))
        copy_field(into, from, "temperature_celsius");
}

void watch_merge(json_t *record, json_t *seen)
{
    pair_parts(record, seen, merge_part);
}
