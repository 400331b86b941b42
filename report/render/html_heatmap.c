/*
 * Heat maps as inline SVG. Small ones print each figure in its cell. Large ones draw the
 * ordinary cells as one path, and give a tooltip only to those that stand out.
 */
#include <math.h>
#include <string.h>

#include "report/render/glyphs.h"
#include "report/render/html.h"

#define PAGE_WIDTH 1000
#define PANEL_GAP 20
#define CHARACTER_WIDTH 7
#define LABEL_HEIGHT 12
#define MOST_LABEL_COLUMNS 22
#define FIGURE_WIDTH 36 /* a cell this wide has room for its figure */
#define MOST_FIGURE_ROWS 40
#define MOST_TOOLTIPS 1500

enum { BAND_FAILED = 5, BAND_NONE };

static const struct band {
    double least;
    const char *words;
} bands[] = {
    {0.95, "95% of the median or more"},
    {0.9, "90 to 95%"},
    {0.8, "80 to 90%"},
    {0.5, "50 to 80%"},
    {0, "under 50%"},
    {0, "failed"},
};

struct layout {
    const struct heatmap *map;
    size_t cell_width, cell_height, left, top;
    size_t panel_rows;
    size_t shared; /* the bytes that every column's name begins with */
    size_t column_label_width;
    bool figures, upright;
    double unit; /* of the figures, in bytes a second */
    size_t tooltips_left;
};

static size_t band_of(const struct heat *cell)
{
    if (cell->failed || cell->bytes_per_second <= 0)
        return cell->failed ? BAND_FAILED : BAND_NONE;
    size_t band = 0;
    while (band < BAND_FAILED - 1 && !(cell->share >= bands[band].least))
        band++;
    return band;
}

static size_t widest(struct texts names, size_t skipped)
{
    size_t most = 1;
    EACH(name, names) {
        AUTO_FREE char *shown = glyphs_shorten(name + skipped, MOST_LABEL_COLUMNS);
        most = glyphs_width(shown) > most ? glyphs_width(shown) : most;
    }
    return most * CHARACTER_WIDTH;
}

/* Up to the last slash in common, or with `all` up to the number: /mnt/drive12 is "12". */
static size_t shared_start(const struct heatmap *map, bool all)
{
    const char *first = map->columns.items[0], *last = map->columns.items[map->columns.count - 1];
    size_t length = strlen(first);
    for (size_t i = 1; i < map->columns.count; i++) {
        size_t same = 0;
        while (same < length && first[same] == map->columns.items[i][same])
            same++;
        length = same;
    }
    while (length && first[length - 1] >= '0' && first[length - 1] <= '9')
        length--;
    if (all && first[length] >= '0' && first[length] <= '9' && last[length])
        return length;
    while (length && first[length - 1] != '/')
        length--;
    return length;
}

static size_t clamp(size_t value, size_t least, size_t most)
{
    if (value < least)
        return least;
    return value > most ? most : value;
}

static struct layout layout_for(const struct heatmap *map)
{
    struct layout layout = {
        .map = map, .panel_rows = map->rows.count, .tooltips_left = MOST_TOOLTIPS};
    layout.left = widest(map->rows, 0) + 8;
    size_t room = map->columns.count > 100 ? 3 : (PAGE_WIDTH - layout.left) / map->columns.count;
    layout.figures = room >= FIGURE_WIDTH && map->rows.count <= MOST_FIGURE_ROWS;
    size_t widest_plain = map->rows.count > MOST_FIGURE_ROWS ? 7 : 24;
    layout.cell_width = clamp(room, 3, layout.figures ? 50 : widest_plain);
    layout.cell_height = layout.figures ? 24 : clamp(layout.cell_width, 3, 16);
    size_t panels = (PAGE_WIDTH + PANEL_GAP) /
                    (layout.left + layout.cell_width * map->columns.count + PANEL_GAP);
    if (panels > 1 && map->rows.count > MOST_FIGURE_ROWS) {
        layout.cell_height = LABEL_HEIGHT;
        layout.panel_rows = clamp((map->rows.count + panels - 1) / panels, 16, map->rows.count);
    }
    layout.shared = shared_start(map, false);
    if (widest(map->columns, layout.shared) + 4 > layout.cell_width)
        layout.shared = shared_start(map, true);
    layout.column_label_width = widest(map->columns, layout.shared);
    layout.upright =
        layout.column_label_width > clamp(layout.cell_width, 4 * CHARACTER_WIDTH, PAGE_WIDTH);
    layout.top = layout.upright ? layout.column_label_width + 6 : LABEL_HEIGHT + 5;

    double most = 1;
    for (size_t i = 0; i < map->rows.count * map->columns.count; i++)
        most = fmax(most, map->cells[i].bytes_per_second);
    layout.unit = pow(1000, fmin(floor(log10(most) / 3), 4));
    return layout;
}

static void add_column_labels(struct text *out, const struct layout *layout)
{
    size_t needed = layout->upright ? LABEL_HEIGHT : layout->column_label_width + 6;
    size_t stride = layout->figures ? 1 : (needed + layout->cell_width - 1) / layout->cell_width;
    for (size_t column = 0; column < layout->map->columns.count; column += stride) {
        size_t x = layout->left + column * layout->cell_width + layout->cell_width / 2;
        if (layout->upright)
            text_printf(out, "<text transform=\"translate(%zu %zu)rotate(-90)\">", x + 3,
                        layout->top - 5);
        else
            text_printf(out, "<text class=mid x=%zu y=%zu>", x, layout->top - 5);
        html_short_text(out, layout->map->columns.items[column] + layout->shared,
                        MOST_LABEL_COLUMNS);
        text_add(out, "</text>");
    }
}

static void add_tooltip(struct text *out, const struct heatmap *map, size_t row, size_t column)
{
    const struct heat *cell = &map->cells[row * map->columns.count + column];
    text_add(out, "<title>");
    html_short_text(out, map->rows.items[row], 80);
    text_add(out, ", ");
    html_short_text(out, map->columns.items[column], 80);
    if (cell->failed)
        text_add(out, ": failed</title>");
    else
        text_printf(out, ": %s, %.0f%% of the median</title>",
                    units_rate(cell->bytes_per_second).text, fmin(cell->share * 100, 1e6));
}

static void add_figure(struct text *out, const struct layout *layout, const struct heat *cell,
                       size_t x, size_t y)
{
    double value = cell->bytes_per_second / layout->unit;
    text_printf(out, "<text class=\"mid %s\" x=%zu y=%zu>",
                band_of(cell) > 2 ? "on-dark" : "on-light", x + layout->cell_width / 2,
                y + layout->cell_height / 2 + 3);
    if (cell->failed)
        text_add(out, "fail");
    else if (value < 99.95) /* three digits */
        text_printf(out, "%.*f", value < 9.995 ? 2 : 1, value);
    else
        text_printf(out, "%.4g", round(value));
    text_add(out, "</text>");
}

/* `paths` gathers, for each band, the cells that need no element of their own. */
static void add_cell(struct text *out, struct text *paths, struct layout *layout, size_t row,
                     size_t column)
{
    const struct heat *cell = &layout->map->cells[row * layout->map->columns.count + column];
    size_t band = band_of(cell), gap = layout->cell_width > 5;
    size_t x = layout->left + column * layout->cell_width, width = layout->cell_width - gap;
    size_t y = layout->top + row % layout->panel_rows * layout->cell_height;
    size_t height = layout->cell_height - gap;
    if (band == BAND_NONE)
        return;
    if ((!layout->figures && band < 2) || !layout->tooltips_left) {
        text_printf(&paths[band], "M%zu %zuh%zuv%zuh-%zuz", x, y, width, height, width);
        return;
    }
    layout->tooltips_left--;
    text_printf(out, "<g><rect class=h%zu x=%zu y=%zu width=%zu height=%zu />", band, x, y, width,
                height);
    add_tooltip(out, layout->map, row, column);
    if (layout->figures)
        add_figure(out, layout, cell, x, y);
    else if (cell->failed)
        text_printf(out, "<path class=cross d=\"M%zu %zul%zu %zum0-%zul-%zu %zu\"/>", x, y, width,
                    height, height, width, height);
    text_add(out, "</g>");
}

static void add_panel(struct text *out, struct layout *layout, size_t first_row)
{
    const struct heatmap *map = layout->map;
    size_t rows = clamp(map->rows.count - first_row, 1, layout->panel_rows);
    size_t width = layout->cell_width * map->columns.count, height = layout->cell_height * rows;
    size_t stride = (LABEL_HEIGHT + layout->cell_height - 1) / layout->cell_height;
    bool overhangs = !layout->upright && layout->column_label_width > layout->cell_width;
    size_t right = layout->left + width + (overhangs ? 2 * CHARACTER_WIDTH : 4),
           bottom = layout->top + height + 6;
    text_printf(out, "<svg role=img width=%zu viewBox=\"0 0 %zu %zu\" aria-label=\"", right, right,
                bottom);
    html_text(out, map->title);
    text_printf(out, "\"><rect class=none x=%zu y=%zu width=%zu height=%zu />", layout->left - 1,
                layout->top - 1, width + 1, height + 1);
    add_column_labels(out, layout);
    struct text paths[BAND_NONE] = {{0}};
    for (size_t row = 0; row < rows; row++) {
        if (row % stride == 0) {
            text_printf(out, "<text class=end x=%zu y=%zu>", layout->left - 6,
                        layout->top + row * layout->cell_height + layout->cell_height / 2 + 3);
            html_short_text(out, map->rows.items[first_row + row], MOST_LABEL_COLUMNS);
            text_add(out, "</text>");
        }
        for (size_t column = 0; column < map->columns.count; column++)
            add_cell(out, paths, layout, first_row + row, column);
    }
    for (size_t band = 0; band < BAND_NONE; band++) {
        if (paths[band].length)
            text_printf(out, "<path class=h%zu d=\"%s\"/>", band, paths[band].data);
        text_free(&paths[band]);
    }
    text_add(out, "</svg>\n");
}

void html_heatmap(struct page *page, const struct heatmap *map)
{
    static const char *const units[] = {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"};
    struct text *out = page->out;
    if (!map->rows.count || !map->columns.count)
        return;
    struct layout layout = layout_for(map);
    text_add(out, "<figure class=heatmap><figcaption>");
    html_text(out, map->title);
    if (layout.figures)
        text_printf(out, ", in %s", units[lround(log10(layout.unit) / 3)]);
    text_add(out, "</figcaption><div class=panels>\n");
    for (size_t row = 0; row < map->rows.count; row += layout.panel_rows)
        add_panel(out, &layout, row);
    text_add(out, "</div></figure>\n");
    if (map->has_next)
        return;
    text_add(out, "<div class=\"legend bands\">");
    for (size_t band = 0; band <= BAND_NONE; band++) {
        text_add(out, "<span><svg width=12 height=12><rect width=12 height=12 class=");
        if (band == BAND_NONE)
            text_add(out, "none /></svg>not measured</span>");
        else
            text_printf(out, "h%zu /></svg>%s</span>", band, bands[band].words);
    }
    text_add(out, "</div>\n");
}
