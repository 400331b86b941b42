/* What each drive does for one object, by the size of its shard. */
#include <stdlib.h>

#include "core/stats.h"
#include "report/model/object_rates.h"
#include "report/render/blame.h"
#include "report/render/sections.h"

/* A drive that has figures. */
struct measured {
    const char *host;
    const struct objects_drive *drive;
    const struct object_point *smallest;
    double standing; /* the least of its shares of its peers' medians */
};

struct measured_list LIST_OF(struct measured);

static double share_of_peers(const struct peer_view *peers)
{
    return peers->count && peers->median > 0 ? peers->rate / peers->median : (double)NAN;
}

static struct measured_list list_measured(const struct result *result)
{
    struct measured_list list = {0};
    EACH(node, result->objects) {
        EACH(drive, node->drives) {
            if (!drive->sizes.count)
                continue;
            const struct object_point *point = drive->sizes.items[0];
            double standing =
                fmin(share_of_peers(&point->put.peers), share_of_peers(&point->get.peers));
            *APPEND(list) = (struct measured){node->host, drive, point, standing};
        }
    }
    return list;
}

static double sync_ns_of(const struct measured *item)
{
    double rate = item->smallest->sync_peers.rate;
    return rate > 0 ? 1e9 / rate : item->smallest->sync_ns.p50;
}

struct drive_rates {
    double median, least;
};

/* Operations a second, over the drives that have this size. */
static struct drive_rates rates_at(const struct measured_list *list, double shard_bytes, enum io io)
{
    AUTO_FREE double *rates = xcalloc(list->count, sizeof *rates);
    size_t count = 0;
    EACH(item, *list) {
        EACH(point, item->drive->sizes) {
            double rate = object_best_rate(item->drive, point, io);
            if (point->shard_bytes == shard_bytes && rate > 0 && count < list->count)
                rates[count++] = rate;
        }
    }
    stats_sort(rates, count);
    return (struct drive_rates){stats_median(rates, count), rates[0]};
}

static void draw_sizes(struct page *page, const struct measured_list *list)
{
    static const char *const titles[IO_COUNT][3] = {{"PUTs/s", "Slowest", "Writing"},
                                                    {"GETs/s", "Slowest", "Reading"}};
    const struct object_point_list *sizes = &list->items[0]->drive->sizes;
    EACH(item, *list)
        if (item->drive->sizes.count > sizes->count)
            sizes = &item->drive->sizes;
    struct table table = {0};
    EACH(point, *sizes) {
        table_row(&table);
        table_number(&table, "Shard", phrase_binary(point->shard_bytes));
        for (enum io io = 0; io < IO_COUNT; io++) {
            struct drive_rates rates = rates_at(list, point->shard_bytes, io);
            table_number(&table, titles[io][0], phrase_per_second(rates.median));
            table_spare_number(&table, titles[io][1],
                               list->count > 1 ? phrase_per_second(rates.least) : NULL);
            table_number(&table, titles[io][2], phrase_rate(rates.median * point->shard_bytes));
        }
        table_note(&table, point->inlined ? "inline" : NULL);
    }
    page_table(page, &table);
}

static int by_standing(const void *a, const void *b)
{
    double x = fmin(((const struct measured *)a)->standing, 1);
    double y = fmin(((const struct measured *)b)->standing, 1);
    return (x > y) - (x < y);
}

static void draw_drives(struct page *page, const struct result *result, struct measured_list list)
{
    AUTO_MAP struct map blame = blame_index(result);
    const char *size = phrase_binary(list.items[0]->smallest->shard_bytes);
    if (list.count > page->most_rows) {
        list_sort(&list, by_standing);
        page_paragraph(page, TONE_QUIET,
                       "The slowest %zu of %s, with shards of %s:", page->most_rows,
                       phrase_count((double)list.count, "drive"), size);
        list.count = page->most_rows;
    } else {
        page_paragraph(page, TONE_QUIET, "Each drive, with shards of %s:", size);
    }
    struct table table = {0};
    EACH(item, list) {
        const struct object_point *point = item->smallest;
        const struct finding *finding = map_get(&blame, item->host, item->drive->path);
        table_row(&table);
        table_text(&table, "Host", result->objects.count > 1 ? item->host : NULL);
        table_text(&table, "Path", item->drive->path);
        table_number(&table, "PUTs/s",
                     phrase_per_second(object_best_rate(item->drive, point, IO_WRITE)));
        table_number(&table, "GETs/s",
                     phrase_per_second(object_best_rate(item->drive, point, IO_READ)));
        table_number(&table, "vs peers",
                     isnan(item->standing) ? NULL : phrase_change(1, item->standing));
        table_number(&table, "Sync", phrase_latency(sync_ns_of(item)));
        table_spare_number(&table, "PUT p99", phrase_latency(point->put.latency_ns.p99));
        table_note(&table, finding ? finding->code : NULL)->tone = blame_tone(finding);
    }
    page_table(page, &table);
}

static bool any_cpu_bound(const struct measured_list *list)
{
    EACH(item, *list)
        EACH(point, item->drive->sizes)
            if (point->put.cpu_bound || point->get.cpu_bound)
                return true;
    return false;
}

static void draw(struct page *page, const struct result *result)
{
    struct measured_list list = list_measured(result);
    if (!list.count)
        return;
    page_heading(page, "Objects on each drive");
    if (list.count > 1)
        page_paragraph(page, TONE_QUIET, "The median drive, with all of a node's drives at work:");
    draw_sizes(page, &list);
    if (any_cpu_bound(&list))
        page_paragraph(page, TONE_QUIET,
                       "The CPUs ran short at some sizes, so the drives alone could do more.");
    if (page->lead == &objects_section || page_is_document(page))
        draw_drives(page, result, list);
}

static void add_headlines(struct table *headlines, const struct result *result)
{
    struct measured_list list = list_measured(result);
    for (enum io io = 0; list.count && io < IO_COUNT; io++) {
        double shard_bytes = list.items[0]->smallest->shard_bytes;
        double rate = rates_at(&list, shard_bytes, io).least;
        if (rate > 0)
            page_headline(headlines, io == IO_WRITE ? "Small PUTs" : "Small GETs",
                          arena_printf("%s a second", phrase_per_second(rate)), TONE_STRONG,
                          list.count > 1 ? "on the slowest drive" : NULL);
    }
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    struct measured_list list = list_measured(result);
    EACH(item, list) {
        metrics->labels = (struct labels){0};
        metrics_name_drive(metrics, item->host, item->drive->path, &item->drive->identity);
        metrics_add_latency(metrics, "objects_sync_seconds", &item->smallest->sync_ns,
                            "The time that a drive takes for one small durable write.");
        EACH(point, item->drive->sizes) {
            for (enum io io = 0; io < IO_COUNT; io++) {
                double rate = object_best_rate(item->drive, point, io);
                if (rate <= 0)
                    continue;
                /* The CSV's columns are fixed, so there the operation carries the size. */
                metrics->labels.shard_size = arena_printf("%.0f", point->shard_bytes);
                metrics->labels.operation =
                    JOIN("-", operation_keys[io], metrics->csv ? metrics->labels.shard_size : NULL);
                metrics_add(metrics, "objects_drive_operations_per_second", rate,
                            "The PUTs or GETs a second that a drive can take part in.");
                metrics_add(metrics, "objects_drive_bytes_per_second", rate * point->shard_bytes,
                            "The bytes of shards a second that they move.");
            }
        }
    }
}

const struct section objects_section = {draw, add_metrics, "objects", add_headlines};
