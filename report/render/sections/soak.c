/* How each part's rates, temperature and error counters moved during a soak. */
#include "core/stats.h"
#include "report/render/blame.h"
#include "report/render/sections.h"
#include "result/finding.h"

#define MOST_NAMED_LINES 4
#define MOST_QUIET_LINES 48 /* more only make the file larger */

struct soaked {
    const struct soak_part *part;
    const struct soak_rates *rates; /* both directions */
    const struct finding *finding;  /* the gravest that the soak gave about it, or NULL */
    double kept;                    /* the least share of its first rate that it had in any lap */
};

struct soaked_list LIST_OF(struct soaked);

static int worst_first(const void *a, const void *b)
{
    const struct soaked *x = a, *y = b;
    int order = (int)blame_tone(y->finding) - (int)blame_tone(x->finding);
    return order ? order : (x->kept > y->kept) - (x->kept < y->kept);
}

static const struct soak_rates *rates_of(const struct soak_part *part)
{
    return part->path ? part->io : part->way;
}

/* In their own order if the page has room for all, and otherwise with the worst first. */
static struct soaked_list gather(const struct page *page, const struct result *result,
                                 const struct soak_part_list *parts)
{
    AUTO_MAP struct map blamed = {0};
    EACH(finding, result->findings)
        if (finding_is_of_soak(finding) && (finding->path || finding_is_of_network(finding)) &&
            !map_get(&blamed, finding->host, finding->path))
            map_put(&blamed, finding->host, finding->path, finding);
    struct soaked_list all = {0};
    EACH(part, *parts) {
        struct soaked *own = APPEND(all);
        *own = (struct soaked){part, rates_of(part), map_get(&blamed, part->host, part->path), 1};
        for (const struct soak_rates *rates = own->rates; rates < own->rates + 2; rates++)
            if (rates->first_bytes_per_second > 0)
                own->kept =
                    fmin(own->kept, rates->lowest_bytes_per_second / rates->first_bytes_per_second);
    }
    if (all.count > page->most_rows)
        list_sort(&all, worst_first);
    return all;
}

static double last_of(const struct numbers *values)
{
    return values->count ? values->items[values->count - 1] : (double)NAN;
}

static double hottest(const struct soak_part *part)
{
    const struct numbers *celsius = &part->temperature_celsius;
    return celsius->count ? stats_largest(celsius->items, celsius->count) : (double)NAN;
}

static void add_row(struct table *table, const struct soaked *own)
{
    static const char *const titles[2][2] = {{"Sent", "Received"}, {"Write", "Read"}};
    const struct soak_part *part = own->part;
    table_row(table);
    table_text(table, "Host", part->host);
    table_text(table, part->path ? "Drive" : "NIC", part->path ? part->path : part->interface);
    for (size_t side = 0; side < 2; side++) {
        const struct soak_rates *rates = &own->rates[side];
        table_number(table, titles[part->path != NULL][side],
                     phrase_rate(rates->first_bytes_per_second));
        table_number(table, "At end",
                     phrase_change(rates->first_bytes_per_second, rates->last_bytes_per_second));
    }
    table_number(table, "Lowest",
                 phrase_if(part->lap_end_seconds.count, "%s", phrase_change(1, own->kept)));
    const struct numbers *celsius = &part->temperature_celsius;
    table_number(table, "Heat",
                 celsius->count ? arena_printf("%.0f to %.0f C", celsius->items[0], hottest(part))
                                : NULL);
    table_number(table, "Errors", phrase_number(last_of(&part->errors)));
    const char *left = phrase_if(part->error, "left after %s", units_duration(part->seconds).text);
    table_note(table, JOIN(", ", own->finding ? own->finding->code : NULL, left))->tone =
        blame_tone(own->finding);
}

static void draw_table(struct page *page, const struct soaked_list *all)
{
    struct table table = {0};
    EACH(own, *all)
        if (own_index < page->most_rows)
            add_row(&table, own);
    page_table(page, &table);
    if (table.rows.count < all->count)
        page_paragraph(page, TONE_QUIET, "These fell furthest. -o FILE.csv lists all %zu.",
                       all->count);
}

static const char *time_text(double seconds)
{
    double minutes = round(seconds / 60);
    if (minutes > 0 && fmod(minutes, 60) == 0)
        return arena_printf("%.0f h", minutes / 60);
    return arena_text(units_duration(seconds).text);
}

static const char *celsius_text(double celsius)
{
    return arena_printf("%.0f C", celsius);
}

/* `side` is a direction, or -1 for the temperature. */
static struct chart chart_of(const char *title, const struct soaked_list *all, int side)
{
    struct chart chart = chart_over_time(title);
    chart.x_text = time_text;
    if (side < 0)
        chart.y_text = celsius_text;
    size_t named = 0, quiet = 0;
    EACH(own, *all) {
        const struct soak_part *part = own->part;
        const struct numbers *times = &part->lap_end_seconds;
        const struct numbers *values =
            side < 0 ? &part->temperature_celsius : &own->rates[side].bytes_per_second;
        size_t count = values->count < times->count ? values->count : times->count;
        if (!count || stats_largest(values->items, count) <= 0)
            continue;
        bool picked =
            (own->finding || all->count <= MOST_NAMED_LINES) && named++ < MOST_NAMED_LINES;
        if (!picked && quiet++ >= MOST_QUIET_LINES)
            continue;
        struct part_name name = {part->host, part->path, .interface = part->interface};
        struct chart_line *line = chart_add_line(&chart, picked ? phrase_part(name) : "the others",
                                                 picked ? TONE_PLAIN : TONE_QUIET, count);
        for (size_t i = 0; i < count; i++) {
            line->x[i] = times->items[i];
            line->y[i] = values->items[i] > 0 ? values->items[i] : (double)NAN;
        }
        if (part->seconds > 5 * 60) /* whole minutes, or whole hours */
            chart.x_step = fmax(chart.x_step, part->seconds > 3 * 3600 ? 3600 : 60);
    }
    return chart;
}

static void draw_extent(struct page *page, const struct soak_section *soak)
{
    double seconds = 0, asked = 0, written = 0, most = 0, limit = 0;
    const struct soak_part_list *lists[] = {&soak->drives, &soak->nics};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        EACH(part, *lists[i]) {
            seconds = fmax(seconds, part->seconds);
            asked = fmax(asked, part->asked_seconds);
            written += part->written_bytes;
            most = fmax(most, part->written_bytes);
            limit = fmax(limit, part->write_limit_bytes);
        }
    }
    const char *wear = "Nothing was written.";
    if (written > 0)
        wear = arena_printf("It wrote up to %s to a drive, of a limit of %s, and %s in all.",
                            phrase_binary(most), phrase_binary(limit), phrase_binary(written));
    page_paragraph(page, TONE_PLAIN, "The load was held for %s%s. %s Rates are those at the start.",
                   time_text(seconds), phrase_if(seconds < asked, " of %s", time_text(asked)),
                   wear);
}

static void draw(struct page *page, const struct result *result)
{
    if (!soak_section_present(&result->soak))
        return;
    struct soaked_list drives = gather(page, result, &result->soak.drives);
    struct soaked_list nics = gather(page, result, &result->soak.nics);
    page_heading(page, "Soak");
    draw_extent(page, &result->soak);
    draw_table(page, &drives);
    draw_table(page, &nics);
    struct chart charts[] = {
        chart_of("Drive writes in the soak", &drives, IO_WRITE),
        chart_of("Drive reads in the soak", &drives, IO_READ),
        chart_of("Sent in the soak", &nics, WAY_TX),
        chart_of("Received in the soak", &nics, WAY_RX),
        chart_of("Drive temperatures", &drives, -1),
        chart_of("NIC temperatures", &nics, -1),
    };
    page_charts(page, charts, COUNT_OF(charts));
}

static void add_rate(struct metrics *metrics, const char *statistic, double rate)
{
    metrics->labels.statistic = statistic;
    metrics_add(metrics, "soak_bytes_per_second", rate > 0 ? rate : (double)NAN,
                "A part's rate in the first, the last and the slowest laps of a soak.");
}

static void add_part(struct metrics *metrics, const struct soak_part *part)
{
    metrics->labels = (struct labels){.part = {part->host, .interface = part->interface}};
    if (part->path)
        metrics_name_drive(metrics, part->host, part->path, &part->identity);
    metrics_add(metrics, "soak_duration_seconds", part->seconds, "How long a part was soaked.");
    metrics_add(metrics, "soak_written_bytes", KNOWN(part, written_bytes),
                "What a soak wrote to a drive.");
    metrics_add(metrics, "soak_temperature_celsius", hottest(part),
                "A part's highest temperature in a soak.");
    metrics_add(metrics, "soak_errors", last_of(&part->errors),
                "How far a part's error counters rose in a soak.");
    for (size_t side = 0; side < 2; side++) {
        const struct soak_rates *rates = &rates_of(part)[side];
        if (part->path)
            metrics->labels.operation = io_keys[side];
        else
            metrics->labels.part.direction = way_keys[side];
        add_rate(metrics, "first", rates->first_bytes_per_second);
        add_rate(metrics, "last", rates->last_bytes_per_second);
        add_rate(metrics, "lowest", rates->lowest_bytes_per_second);
    }
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    EACH(drive, result->soak.drives)
        add_part(metrics, drive);
    EACH(nic, result->soak.nics)
        add_part(metrics, nic);
}

const struct section soak_section = {.draw = draw, .metrics = add_metrics};
