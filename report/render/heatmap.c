#include "report/render/heatmap.h"

#include <stdlib.h>
#include <string.h>

#include "core/map.h"

/* Beyond these, a page has under three pixels for a cell. */
#define MOST_HOSTS 256
#define MOST_DRIVES 128

static int by_version(const void *name, const void *item)
{
    return strverscmp(name, *(const char *const *)item);
}

/* Among sorted names; their count if it is not there. */
static size_t place_of(struct texts axis, const char *name)
{
    const char **found = bsearch(name, axis.items, axis.count, sizeof *axis.items, by_version);
    return found ? (size_t)(found - axis.items) : axis.count;
}

/* Adds to the title if hosts are left out. */
static struct texts choose_hosts(struct ranking ranking, bool peers_too, const char **title)
{
    AUTO_MAP struct map all = {0};
    struct texts chosen = {0};
    ranking_sort_worst_first(&ranking);
    EACH(part, ranking.parts) {
        const char *names[] = {part->host, part->name};
        for (int end = 0; end <= peers_too; end++)
            if (map_add(&all, names[end], NULL) && chosen.count < MOST_HOSTS)
                PUSH(chosen, names[end]);
    }
    if (map_count(&all) > chosen.count)
        *title = arena_printf("%s: the %zu of %s with the slowest %ss", *title, chosen.count,
                              phrase_count((double)map_count(&all), "node"), ranking.noun);
    return names_sorted(chosen);
}

/*
 * Gives each drive its column. That is its path where nodes have paths in common; else its
 * place among its own node's drives, so that the map stays dense.
 */
static struct texts choose_columns(const struct ranking *drives, size_t *columns)
{
    AUTO_MAP struct map seen = {0}, last_of_host = {0};
    struct texts paths = {0}, numbers = {0};
    size_t most = 0;
    EACH(drive, drives->parts) {
        const size_t *last = map_get(&last_of_host, drive->host, NULL);
        columns[drive_index] = last ? *last + 1 : 0;
        map_put(&last_of_host, drive->host, NULL, &columns[drive_index]);
        most += columns[drive_index] == most;
        if (map_add(&seen, drive->name, NULL))
            PUSH(paths, drive->name);
    }
    if (paths.count <= 2 * most && paths.count <= MOST_DRIVES) {
        paths = names_sorted(paths);
        EACH(drive, drives->parts)
            columns[drive_index] = place_of(paths, drive->name);
        return paths;
    }
    for (size_t i = 0; i < most && i < MOST_DRIVES; i++)
        PUSH(numbers, arena_printf("drive %zu", i + 1));
    return numbers;
}

/* `map` has all but its cells, and `columns` has each part's. */
static void draw(struct page *page, struct heatmap map, const struct ranking *ranking, int way,
                 const size_t *columns)
{
    AUTO_FREE struct heat *cells = xcalloc(map.rows.count * map.columns.count + 1, sizeof *cells);
    EACH(part, ranking->parts) {
        size_t row = place_of(map.rows, part->host), column = columns[part_index];
        bool failed =
            KNOWN(part->figures[way], bytes_per_second) == 0 || figure_failed(part->figures[way]);
        if (row < map.rows.count && column < map.columns.count)
            cells[row * map.columns.count + column] =
                (struct heat){part->rate[way], ranking_share(part, way), failed};
    }
    map.cells = cells;
    page->medium->heatmap(page, &map);
}

void heatmap_draw_drives(struct page *page, const struct result *result)
{
    if (!page_has_pictures(page))
        return;
    struct ranking drives =
        result->jbod.count ? ranking_of_jbod_drives(result) : ranking_of_drives(result);
    AUTO_FREE size_t *columns = xcalloc(drives.parts.count + 1, sizeof *columns);
    struct heatmap map = {.columns = choose_columns(&drives, columns)};
    for (int io = 0; io < IO_COUNT && drives.parts.count > 1; io++) {
        map.title = arena_printf("%s rate of each drive", drives.ways[io]);
        map.rows = choose_hosts(drives, false, &map.title);
        map.has_next = io == IO_WRITE && ranking_spread(&drives, IO_READ).count;
        if (ranking_spread(&drives, io).count)
            draw(page, map, &drives, io, columns);
    }
}

void heatmap_draw_links(struct page *page, const struct ranking *links)
{
    if (!page_has_pictures(page) || links->parts.count < 2)
        return;
    struct heatmap map = {.title = "Rate of each link, from a row's node to a column's"};
    map.rows = map.columns = choose_hosts(*links, true, &map.title);
    AUTO_FREE size_t *columns = xcalloc(links->parts.count, sizeof *columns);
    EACH(link, links->parts)
        columns[link_index] = place_of(map.columns, link->name);
    draw(page, map, links, 0, columns);
}
