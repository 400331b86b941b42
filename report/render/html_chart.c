/* Line charts as inline SVG. The vertical axis always starts at zero. */
#include <math.h>

#include "report/render/html.h"

#define HEIGHT 210
#define LEFT 72
#define RIGHT 24
#define TOP 10
#define BOTTOM 24
#define LINE_STYLES 4
#define LARGEST 1e18 /* anything past it is not a measurement */

struct plot {
    int width;
    double x_low, x_high, y_high, x_step, y_step;
};

static bool is_sane(const struct chart_line *line, size_t i)
{
    return fabs(line->x[i]) < LARGEST && line->y[i] >= 0 && line->y[i] < LARGEST;
}

/* 1, 2 or 5 times a power of ten, for at most `ticks` steps. */
static double round_step(double span, double ticks)
{
    double rough = span / ticks, power = pow(10, floor(log10(rough)));
    double times = 10;
    while (times > 1 && rough <= floor(times / 2) * power) /* 10, 5, 2, 1 */
        times = floor(times / 2);
    return times * power;
}

static struct plot plot_for(const struct chart *chart, int width)
{
    struct plot plot = {.width = width, .x_low = LARGEST, .x_high = -LARGEST};
    EACH(line, chart->lines) {
        for (size_t i = 0; i < line->count; i++) {
            if (!is_sane(line, i))
                continue;
            plot.x_low = fmin(plot.x_low, line->x[i]);
            plot.x_high = fmax(plot.x_high, line->x[i]);
            plot.y_high = fmax(plot.y_high, line->y[i]);
        }
    }
    if (plot.x_low > plot.x_high)
        plot.x_low = plot.x_high = 0;
    double span = fmax(plot.x_high - plot.x_low, fmax(chart->x_step, 1e-3)), ticks = width / 100.0;
    plot.x_step = chart->x_step > 0 ? chart->x_step * ceil(span / chart->x_step / ticks)
                                    : round_step(span, ticks + 2);
    plot.x_low = floor(plot.x_low / plot.x_step) * plot.x_step;
    plot.x_high = fmax(plot.x_high, plot.x_low + plot.x_step);
    plot.y_step = round_step(fmax(plot.y_high, 1e-9), 5);
    plot.y_high = plot.y_step * fmax(1, ceil(plot.y_high / plot.y_step));
    return plot;
}

static double place_x(const struct plot *plot, double x)
{
    double span = fmax(plot->x_high - plot->x_low, plot->x_step);
    return LEFT + (x - plot->x_low) / span * (plot->width - LEFT - RIGHT);
}

static double place_y(const struct plot *plot, double y)
{
    return HEIGHT - BOTTOM - y / plot->y_high * (HEIGHT - TOP - BOTTOM);
}

static void add_axes(struct text *out, const struct chart *chart, const struct plot *plot)
{
    for (int i = 0; i < 12 && i * plot->y_step <= plot->y_high * 1.001; i++) {
        double y = place_y(plot, i * plot->y_step);
        text_printf(out, "<path class=grid d=\"M%d %.0f.5H%d\"/><text class=end x=%d y=%.0f>", LEFT,
                    y, plot->width - RIGHT, LEFT - 8, y + 4);
        html_text(out, i ? chart->y_text(i * plot->y_step) : "0");
        text_add(out, "</text>");
    }
    for (int i = 0; i < 24 && plot->x_low + i * plot->x_step <= plot->x_high; i++) {
        double x = plot->x_low + i * plot->x_step;
        text_printf(out, "<text class=mid x=%.0f y=%d>", place_x(plot, x), HEIGHT - 6);
        html_text(out, chart->x_text(x));
        text_add(out, "</text>");
    }
}

static void add_class(struct text *out, const struct chart_line *line, size_t named)
{
    if (line->tone == TONE_QUIET)
        text_add(out, "<path class=\"line crowd\" d=\"");
    else
        text_printf(out, "<path class=\"line l%zu\" d=\"", named % LINE_STYLES);
}

static void add_line(struct text *out, const struct plot *plot, const struct chart_line *line,
                     size_t named)
{
    add_class(out, line, named);
    bool joined = false;
    for (size_t i = 0; i < line->count; i++) {
        if (is_sane(line, i))
            text_printf(out, "%c%.0f %.1f", joined ? 'L' : 'M', place_x(plot, line->x[i]),
                        place_y(plot, line->y[i]));
        joined = is_sane(line, i);
    }
    text_add(out, line->count == 1 && joined ? "m-3 0h6\"/>" : "\"/>");
}

static void add_legend(struct text *out, const struct chart *chart)
{
    size_t named = 0, quiet = 0;
    text_add(out, "<div class=legend>");
    EACH(line, chart->lines) {
        if (line->tone == TONE_QUIET && quiet++)
            continue;
        text_add(out, "<span><svg width=26 height=10>");
        add_class(out, line, named);
        text_add(out, "M0 5H26\"/></svg>");
        html_short_text(out, line->name, 48);
        text_add(out, "</span>");
        named += line->tone != TONE_QUIET;
    }
    text_add(out, "</div>");
}

static void add_chart(struct text *out, const struct chart *chart, int width)
{
    struct plot plot = plot_for(chart, width);
    text_add(out, "<figure><figcaption>");
    html_text(out, chart->title);
    text_printf(out, "</figcaption><svg role=img viewBox=\"0 0 %d %d\" aria-label=\"", width,
                HEIGHT);
    html_text(out, chart->title);
    text_add(out, "\">");
    add_axes(out, chart, &plot);
    size_t named = 0;
    EACH(line, chart->lines)
        if (line->tone == TONE_QUIET)
            add_line(out, &plot, line, 0);
    EACH(line, chart->lines)
        if (line->tone != TONE_QUIET)
            add_line(out, &plot, line, named++);
    text_add(out, "</svg>");
    add_legend(out, chart);
    text_add(out, "</figure>\n");
}

void html_charts(struct page *page, const struct chart *charts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text_add(page->out, i % 2 ? "" : "<div class=charts>\n");
        add_chart(page->out, &charts[i], i % 2 || i + 1 < count ? 490 : 1000);
        text_add(page->out, i % 2 || i + 1 == count ? "</div>\n" : "");
    }
}
