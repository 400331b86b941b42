/* Baselines: figures against their references, their trends, and the list of stored runs. */
#include "core/clock.h"
#include "report/render/sections.h"

#define SPARK_WIDTH 16
#define CHART_POINTS 200
#define MOST_CHART_LINES 64
#define LATEST_RUNS 10
#define DAY_SECONDS 86400

static bool has_regressed(const struct baseline_figure *figure)
{
    return text_equal(figure->state, "regression");
}

static struct part_name part_of(const struct baseline_figure *figure)
{
    return (struct part_name){.host = figure->host, .path = figure->path, .peer = figure->peer};
}

static double standing(const struct baseline_figure *figure)
{
    double reference = figure->reference_bytes_per_second;
    return reference > 0 ? figure->bytes_per_second / reference : 1;
}

static int worst_first(const void *a, const void *b)
{
    return (standing(a) > standing(b)) - (standing(a) < standing(b));
}

/* The mean of the `index`th of `pieces` equal stretches. */
static double mean_of_piece(struct numbers values, size_t index, size_t pieces)
{
    size_t from = index * values.count / pieces, to = (index + 1) * values.count / pieces;
    double sum = 0;
    for (size_t i = from; i < to; i++)
        sum += values.items[i];
    return sum / (double)(to - from);
}

/* From half the reference to a tenth above it, so that noise looks flat and a drop does not. */
static const char *sparkline(const struct page *page, const struct baseline_figure *figure)
{
    static const char *const blocks[2][8] = {{"_", "_", ".", ".", "-", "-", "=", "#"},
                                             {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    struct numbers rates = figure->trend.bytes_per_second;
    double reference = figure->reference_bytes_per_second;
    size_t pieces = rates.count < SPARK_WIDTH ? rates.count : SPARK_WIDTH;
    bool unicode = page->style.unicode || page_is_document(page);
    struct texts line = {0};
    for (size_t i = 0; i < pieces && reference > 0; i++) {
        double level = (mean_of_piece(rates, i, pieces) / reference - 0.5) / 0.078;
        PUSH(line, blocks[unicode][(size_t)fmax(0, fmin(7, level))]);
    }
    return phrase_join("", line);
}

static void draw_figures(struct page *page, struct baseline_figure_list figures)
{
    page_heading(page, "Against the baseline");
    if (figures.count > page->most_rows) {
        page_paragraph(page, TONE_QUIET, "The lowest %zu of %s.", page->most_rows,
                       phrase_count((double)figures.count, "figure"));
        list_sort(&figures, worst_first);
        figures.count = page->most_rows;
    }
    struct table table = {0};
    EACH(figure, figures) {
        double reference = figure->reference_bytes_per_second;
        table_row(&table);
        table_text(&table, "Part", phrase_part(part_of(figure)));
        table_text(&table, "", figure->metric);
        table_number(&table, "Latest", phrase_rate(figure->bytes_per_second));
        table_number(&table, "Reference", phrase_rate(reference));
        table_spare_number(&table, "Qualified", phrase_rate(figure->qualified_bytes_per_second));
        table_number(&table, "Change", phrase_change(reference, figure->bytes_per_second));
        table_spare_number(&table, "Alarm at",
                           phrase_change(reference, reference * (1 - figure->margin)));
        table_text(&table, "Trend", sparkline(page, figure));
        table_text(&table, "State", figure->state)->tone =
            has_regressed(figure) ? TONE_BAD : TONE_QUIET;
    }
    page_table(page, &table);
}

static const char *minute_text(double seconds)
{
    time_t when = seconds > 0 && seconds < 1e11 ? (time_t)seconds : 0; /* a year of four digits */
    const char *date = arena_text(clock_format_date(when).text);
    return arena_printf("%.10s %.5s", date, date + sizeof "YYYY-MM-DD");
}

static const char *day_text(double seconds)
{
    return arena_printf("%.10s", minute_text(seconds));
}

static double time_of_run(struct baseline_run_list runs, double index)
{
    return index < (double)runs.count ? (double)runs.items[(size_t)index]->outcome.time : 0;
}

static void add_trend(struct chart *chart, const struct baseline_figure *figure,
                      struct baseline_run_list runs)
{
    struct numbers rates = figure->trend.bytes_per_second, indexes = figure->trend.runs;
    size_t pieces = rates.count < CHART_POINTS ? rates.count : CHART_POINTS;
    if (pieces < 2 || indexes.count < rates.count || chart->lines.count == MOST_CHART_LINES)
        return;
    bool named = has_regressed(figure);
    const char *name = named ? phrase_or(figure->path, phrase_or(figure->host, "")) : "as before";
    struct chart_line *line = chart_add_line(chart, name, named ? TONE_BAD : TONE_QUIET, pieces);
    for (size_t i = 0; i < pieces; i++) {
        line->x[i] = time_of_run(runs, indexes.items[(i + 1) * rates.count / pieces - 1]);
        line->y[i] = mean_of_piece(rates, i, pieces);
    }
}

static void draw_trends(struct page *page, struct baseline_figure_list figures,
                        struct baseline_run_list runs)
{
    static const char *const kinds[][2] = {
        {"write", "Drive writes"}, {"read", "Drive reads"}, {"link", "Links"}};
    bool days = time_of_run(runs, (double)runs.count - 1) - time_of_run(runs, 0) > 3 * DAY_SECONDS;
    if (figures.count > MOST_CHART_LINES)
        list_sort(&figures, worst_first);
    struct chart charts[COUNT_OF(kinds)];
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        charts[kind] = chart_over_time(kinds[kind][1]);
        charts[kind].x_text = days ? day_text : minute_text;
        charts[kind].x_step = days ? DAY_SECONDS : 60;
        EACH(figure, figures)
            if (text_equal(figure->metric, kinds[kind][0]))
                add_trend(&charts[kind], figure, runs);
    }
    page_charts(page, charts, COUNT_OF(charts));
}

static void draw_runs(struct page *page, struct baseline_run_list runs, size_t most)
{
    struct table table = {0};
    for (size_t i = runs.count > most ? runs.count - most : 0; i < runs.count; i++) {
        const struct run_outcome *run = &runs.items[i]->outcome;
        const char *role =
            run->accepted ? "accepted" : phrase_if(runs.items[i]->reference, "reference");
        const char *notes = JOIN(", ", phrase_some((double)run->regressions, "regression"), role);
        table_row(&table);
        table_text(&table, "File", runs.items[i]->file);
        table_text(&table, "Status", run->status);
        table_number(&table, "PUT ceiling", phrase_rate(run->put_bytes_per_second));
        table_number(&table, "GET ceiling", phrase_rate(run->get_bytes_per_second));
        table_text(&table, "", notes)->tone = run->regressions ? TONE_BAD : TONE_QUIET;
    }
    page_heading(page, runs.count > most ? "Latest runs" : "Runs");
    page_table(page, &table);
}

static struct part_name failed_part(const struct baseline_failure *failure)
{
    return (struct part_name){.host = failure->host, .path = failure->path, .peer = failure->peer};
}

/* A run's own are among its findings. */
static void draw_earlier_failures(struct page *page, const struct result *result)
{
    struct table table = {0};
    EACH(failure, result->baseline.failures) {
        bool own = result->baseline.status && text_equal(failure->started, result->started);
        if (own || !failure->host || table.rows.count == page->most_rows)
            continue;
        table_row(&table);
        table_text(&table, "Part", phrase_part(failed_part(failure)));
        table_text(&table, "Finding", failure->code)->tone = TONE_BAD;
        table_text(&table, "Last seen", failure->started);
    }
    if (!table.rows.count)
        return;
    page_heading(page, "Failures that no run has cleared");
    page_table(page, &table);
}

static const char *held_figures(struct baseline_figure_list figures)
{
    size_t held = 0;
    EACH(figure, figures)
        held += figure->qualified_bytes_per_second > 0;
    return arena_printf("%zu of %s", held, phrase_count((double)figures.count, "figure"));
}

static void draw(struct page *page, const struct result *result)
{
    const struct baseline_section *baseline = &result->baseline;
    draw_earlier_failures(page, result);
    if (baseline->figures.count)
        draw_figures(page, baseline->figures);
    if (!baseline->runs.count)
        return;
    if (page_has_pictures(page))
        draw_trends(page, baseline->figures, baseline->runs);
    bool only_runs = !baseline->has.figures && !baseline->figures.count;
    draw_runs(page, baseline->runs, only_runs ? SIZE_MAX : LATEST_RUNS);
}

static void add_headlines(struct table *headlines, const struct result *result)
{
    const struct baseline_section *baseline = &result->baseline;
    const char *valid_at = minute_text((double)baseline->last_valid_time);
    if (baseline->status)
        page_headline(headlines, "This run", baseline->status,
                      text_equal(baseline->status, "valid") ? TONE_STRONG : TONE_WARN,
                      phrase_or(baseline->file, "not stored"));
    if (baseline->accepted)
        page_headline(headlines, "New normal", "accepted", TONE_GOOD, baseline->accepted);
    if (baseline->qualification && baseline->figures.count)
        page_headline(headlines, "Held", held_figures(baseline->figures), TONE_STRONG,
                      phrase_after("to the qualification of ", baseline->qualification));
    if (!HAS(baseline, stored_runs))
        return;
    const char *note =
        phrase_if(baseline->last_valid_time, "the last valid one at %s UTC", valid_at);
    page_headline(headlines, "Stored", phrase_count((double)baseline->stored_runs, "run"),
                  TONE_STRONG, phrase_or(note, "no valid one yet"));
    if (baseline->last_valid_time)
        page_headline(headlines, "Found", phrase_count((double)baseline->regressions, "regression"),
                      baseline->regressions ? TONE_BAD : TONE_GOOD,
                      baseline->status ? "as things stand" : "in that run");
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    const struct baseline_section *baseline = &result->baseline;
    metrics_add(metrics, "baseline_last_run_timestamp_seconds", KNOWN(baseline, last_run_time),
                "When the last run was stored.");
    metrics_add(metrics, "baseline_last_valid_run_timestamp_seconds",
                KNOWN(baseline, last_valid_time),
                "When the last valid run was stored; 0 if none was.");
    metrics_add(metrics, "baseline_skipped_runs", KNOWN(baseline, skipped_runs),
                "Runs in a row that were put off or unfinished.");
    metrics_add(metrics, "baseline_regressions", KNOWN(baseline, regressions),
                "Regressions in the last valid run.");
    metrics_add(metrics, "baseline_stored_runs", KNOWN(baseline, stored_runs),
                "Runs in the store.");
    metrics_add(metrics, "baseline_damaged_files", KNOWN(baseline, damaged_files),
                "Stored runs that cannot be read.");
    EACH(failure, baseline->failures) {
        metrics->labels = (struct labels){failed_part(failure), .code = failure->code};
        metrics_add(metrics, "baseline_failure", 1, "1 for each failure that no run has cleared.");
    }
    EACH(figure, baseline->figures) {
        metrics->labels = (struct labels){part_of(figure), .operation = figure->metric};
        metrics_add(metrics, "baseline_bytes_per_second", KNOWN(figure, bytes_per_second),
                    "A part's rate, as it was compared.");
        metrics_add(metrics, "baseline_reference_bytes_per_second",
                    KNOWN(figure, reference_bytes_per_second), "The rate that a part is held to.");
        metrics_add(metrics, "baseline_qualified_bytes_per_second",
                    KNOWN(figure, qualified_bytes_per_second), "A part's rate in --reference.");
        metrics_add(metrics, "baseline_margin_ratio", KNOWN(figure, margin),
                    "How far below its reference a part may be.");
    }
}

const struct section baseline_section = {draw, add_metrics, "baseline", add_headlines};
