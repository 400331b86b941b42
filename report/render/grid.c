#include "report/render/grid.h"

#include <stdlib.h>
#include <string.h>

#include "report/render/words.h"

#define MOST_HOSTS 256
#define MOST_DRIVES 128

/* Names in natural order, and the place of each. */
struct axis {
    json_t *places;
    const char **names;
    size_t count;
};

#define AUTO_AXIS __attribute__((cleanup(axis_free)))

static void axis_free(struct axis *axis)
{
    json_decref(axis->places);
    free(axis->names);
}

static struct axis axis_new(json_t *set)
{
    struct axis axis = {set, words_sorted_keys(set), json_object_size(set)};
    for (size_t i = 0; i < axis.count; i++)
        doc_set_uint(set, axis.names[i], i);
    return axis;
}

static size_t axis_place(const struct axis *axis, const char *name)
{
    return doc_uint(axis->places, name, axis->count);
}

/* Returns the title, which says so if hosts were left out. */
static char *choose_hosts(const struct ranking *parts, bool peers_too, const char *title,
                          struct axis *axis)
{
    AUTO_RANKING struct ranking worst = *parts;
    worst.items = memcpy(xcalloc(parts->count + 1, sizeof *parts->items), parts->items,
                         parts->count * sizeof *parts->items);
    ranking_sort_worst_first(&worst);
    json_t *chosen = json_object();
    json_auto_t *all = json_object();
    for (size_t i = 0; i < worst.count; i++) {
        const char *names[] = {worst.items[i].host, worst.items[i].name};
        for (int end = 0; end <= peers_too; end++) {
            doc_set_bool(all, names[end], true);
            if (json_object_size(chosen) < MOST_HOSTS)
                doc_set_bool(chosen, names[end], true);
        }
    }
    *axis = axis_new(chosen);
    if (json_object_size(all) == axis->count)
        return xstrdup(title);
    return xasprintf("%s: the %zu of %s with the slowest %ss", title, axis->count,
                     words_count((double)json_object_size(all), "node").text, parts->noun);
}

static struct heat heat_of(const struct ranked *part, int way)
{
    bool stopped = doc_real(part->rates[way], "bytes_per_second", 1) <= 0;
    return (struct heat){part->rate[way], part->share[way], stopped || ranking_failed(part, way)};
}

static void draw(struct page *page, const char *title, const struct axis *rows,
                 const struct axis *columns, const struct heat *cells, bool has_next)
{
    page->medium->heatmap(page, &(struct heatmap){title, rows->names, columns->names, rows->count,
                                                  columns->count, cells, has_next});
}

/*
 * Gives each drive its column. That is its path where nodes have paths in common; else its
 * place among its own node's drives, so that the map stays dense.
 */
static struct axis choose_columns(const struct ranking *drives, size_t *columns)
{
    json_auto_t *paths = json_object(), *counts = json_object();
    size_t most = 0;
    for (size_t i = 0; i < drives->count; i++) {
        columns[i] = doc_uint(counts, drives->items[i].host, 0);
        most = columns[i] >= most ? columns[i] + 1 : most;
        doc_set_uint(counts, drives->items[i].host, columns[i] + 1);
        doc_set_bool(paths, drives->items[i].name, true);
    }
    if (json_object_size(paths) <= 2 * most && json_object_size(paths) <= MOST_DRIVES) {
        struct axis axis = axis_new(json_incref(paths));
        for (size_t i = 0; i < drives->count; i++)
            columns[i] = axis_place(&axis, drives->items[i].name);
        return axis;
    }
    json_t *numbers = json_object();
    for (size_t i = 0; i < most && i < MOST_DRIVES; i++) {
        AUTO_FREE char *name = xasprintf("drive %zu", i + 1);
        doc_set_bool(numbers, name, true);
    }
    return axis_new(numbers);
}

static void draw_by_host(struct page *page, const struct ranking *drives, int way,
                         const char *title)
{
    if (!ranking_spread(drives, way).count)
        return;
    AUTO_AXIS struct axis hosts = {0};
    AUTO_FREE char *caption = choose_hosts(drives, false, title, &hosts);
    AUTO_FREE size_t *columns = xcalloc(drives->count, sizeof *columns);
    AUTO_AXIS struct axis paths = choose_columns(drives, columns);
    AUTO_FREE struct heat *cells = xcalloc(hosts.count * paths.count + 1, sizeof *cells);
    for (size_t i = 0; i < drives->count; i++) {
        size_t row = axis_place(&hosts, drives->items[i].host);
        if (row < hosts.count && columns[i] < paths.count)
            cells[row * paths.count + columns[i]] = heat_of(&drives->items[i], way);
    }
    draw(page, caption, &hosts, &paths, cells, !way && ranking_spread(drives, 1).count);
}

void grid_draw_drives(struct page *page, const struct ranking *drives)
{
    draw_by_host(page, drives, 0, "Write rate of each drive");
    draw_by_host(page, drives, 1, "Read rate of each drive");
}

void grid_draw_links(struct page *page, const struct ranking *links, const char *title)
{
    if (!page_has_pictures(page) || links->count < 2)
        return;
    AUTO_AXIS struct axis hosts = {0};
    AUTO_FREE char *caption = choose_hosts(links, true, title, &hosts);
    AUTO_FREE struct heat *cells = xcalloc(hosts.count * hosts.count + 1, sizeof *cells);
    for (size_t i = 0; i < links->count; i++) {
        size_t row = axis_place(&hosts, links->items[i].host);
        size_t column = axis_place(&hosts, links->items[i].name);
        if (row < hosts.count && column < hosts.count)
            cells[row * hosts.count + column] = heat_of(&links->items[i], 0);
    }
    draw(page, caption, &hosts, &hosts, cells, false);
}
