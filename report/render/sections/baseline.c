/* Baselines: figures against their references, their trends, and the list of stored runs. */
#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "report/render/sections.h"
#include "report/render/words.h"

#define SPARK_WIDTH 16
#define CHART_POINTS 200
#define MOST_CHART_LINES 64
#define DAY_SECONDS 86400

static bool has_regressed(const json_t *figure)
{
    return text_equal(doc_str(figure, "state", NULL), "regression");
}

static double standing(const json_t *figure)
{
    double reference = doc_real(figure, "reference_bytes_per_second", 0);
    return reference > 0 ? doc_real(figure, "bytes_per_second", 0) / reference : 1;
}

static int worst_first(const void *a, const void *b)
{
    double x = standing(*(const json_t *const *)a), y = standing(*(const json_t *const *)b);
    return (x > y) - (x < y);
}

/* In the document's order if `room` holds them all, else the worst first. */
static const json_t **order_figures(const json_t *figures, size_t room)
{
    const json_t **ordered = xcalloc(json_array_size(figures), sizeof(const json_t *));
    DOC_EACH(figure, figures)
        ordered[figure_index] = figure;
    if (json_array_size(figures) > room)
        qsort(ordered, json_array_size(figures), sizeof(const json_t *), worst_first);
    return ordered;
}

/* The mean of the `index`th of `pieces` equal stretches of an array. */
static double mean_of_piece(const json_t *values, size_t index, size_t pieces)
{
    size_t count = json_array_size(values), from = index * count / pieces,
           to = (index + 1) * count / pieces;
    double sum = 0;
    for (size_t i = from; i < to; i++)
        sum += json_number_value(json_array_get(values, i));
    return to > from ? sum / (double)(to - from) : 0;
}

/* From half the reference to a tenth above it, so that noise looks flat and a drop does not. */
static void add_sparkline(const struct page *page, struct table *table, const json_t *figure)
{
    static const char *const blocks[2][8] = {{"_", "_", ".", ".", "-", "-", "=", "#"},
                                             {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    const json_t *rates = doc_get(doc_get(figure, "trend"), "bytes_per_second");
    double reference = doc_real(figure, "reference_bytes_per_second", 0);
    size_t pieces = json_array_size(rates) < SPARK_WIDTH ? json_array_size(rates) : SPARK_WIDTH;
    bool unicode = page->style.unicode || page_is_document(page);
    AUTO_TEXT struct text line = {0};
    for (size_t i = 0; i < pieces && reference > 0; i++) {
        double level = (mean_of_piece(rates, i, pieces) / reference - 0.5) / 0.078;
        text_add(&line, blocks[unicode][(size_t)fmax(0, fmin(7, level))]);
    }
    table_text(table, line.data);
}

static void draw_figures(struct page *page, const json_t *figures)
{
    static const struct column columns[] = {
        {"Part", 0},
        {"", 0},
        {"Latest", COLUMN_NUMBER},
        {"Reference", COLUMN_NUMBER},
        {"Change", COLUMN_NUMBER},
        {"Alarm at", COLUMN_NUMBER | COLUMN_SPARE},
        {"Trend", 0},
        {"State", 0},
        {0},
    };
    size_t count = json_array_size(figures),
           shown = count < page->most_rows ? count : page->most_rows;
    AUTO_FREE const json_t **ordered = order_figures(figures, shown);
    AUTO_TABLE struct table table = table_new(columns);
    for (size_t i = 0; i < shown; i++) {
        const json_t *figure = ordered[i];
        double reference = doc_real(figure, "reference_bytes_per_second", 0);
        AUTO_TEXT struct text part = {0};
        words_add_part(&part, figure);
        table_text(&table, part.data);
        table_field(&table, figure, "metric");
        table_rate(&table, doc_real(figure, "bytes_per_second", 0));
        table_rate(&table, reference);
        table_change(&table, reference, doc_real(figure, "bytes_per_second", 0));
        table_change(&table, reference, reference * (1 - doc_real(figure, "margin", 0)));
        add_sparkline(page, &table, figure);
        table_field(&table, figure, "state")->tone = has_regressed(figure) ? TONE_BAD : TONE_QUIET;
    }
    page_heading(page, "Against the baseline");
    if (shown < count)
        page_paragraph(page, TONE_QUIET, "The lowest %zu of %s.", shown,
                       words_count((double)count, "figure").text);
    page_table(page, &table);
}

static struct units_text date_text(double seconds, int length)
{
    struct units_text out;
    time_t when = seconds > 0 && seconds < 1e11 ? (time_t)seconds : 0;
    snprintf(out.text, sizeof out.text, "%.*s", length, clock_format_date(when).text);
    if (length > 10)
        out.text[10] = ' ';
    return out;
}

static struct units_text day_text(double seconds)
{
    return date_text(seconds, 10);
}

static struct units_text minute_text(double seconds)
{
    return date_text(seconds, 16);
}

static double time_of_run(const json_t *runs, const json_t *index)
{
    return doc_real(json_array_get(runs, (size_t)json_integer_value(index)), "time", 0);
}

static void add_trend(struct chart *chart, const json_t *figure, const json_t *runs)
{
    const json_t *trend = doc_get(figure, "trend"), *rates = doc_get(trend, "bytes_per_second");
    size_t count = json_array_size(rates), pieces = count < CHART_POINTS ? count : CHART_POINTS;
    if (pieces < 2 || chart->count == MOST_CHART_LINES)
        return;
    bool named = has_regressed(figure);
    const char *name = named ? doc_str(figure, "path", doc_str(figure, "host", "")) : "as before";
    struct chart_line *line = chart_add_line(chart, name, named ? TONE_BAD : TONE_QUIET, pieces);
    for (size_t i = 0; i < pieces; i++) {
        size_t last = (i + 1) * count / pieces - 1;
        line->x[i] = time_of_run(runs, json_array_get(doc_get(trend, "runs"), last));
        line->y[i] = mean_of_piece(rates, i, pieces);
    }
}

static void draw_trends(struct page *page, const json_t *figures, const json_t *runs)
{
    static const char *const kinds[][2] = {
        {"write", "Drive writes"}, {"read", "Drive reads"}, {"link", "Links"}};
    double span = doc_real(json_array_get(runs, json_array_size(runs) - 1), "time", 0) -
                  doc_real(json_array_get(runs, 0), "time", 0);
    bool days = span > 3 * DAY_SECONDS;
    AUTO_FREE const json_t **ordered = order_figures(figures, MOST_CHART_LINES);
    struct chart charts[COUNT_OF(kinds)];
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        charts[kind] = chart_over_time(kinds[kind][1]);
        charts[kind].x_text = days ? day_text : minute_text;
        charts[kind].x_step = days ? DAY_SECONDS : 60;
        for (size_t i = 0; i < json_array_size(figures); i++)
            if (text_equal(doc_str(ordered[i], "metric", NULL), kinds[kind][0]))
                add_trend(&charts[kind], ordered[i], runs);
    }
    page_charts(page, charts, COUNT_OF(charts));
}

static void draw_runs(struct page *page, const json_t *runs, size_t most)
{
    static const struct column columns[] = {
        {"File", 0}, {"Status", 0}, {"PUT ceiling", COLUMN_NUMBER}, {"GET ceiling", COLUMN_NUMBER},
        {"", 0},     {0},
    };
    size_t count = json_array_size(runs);
    AUTO_TABLE struct table table = table_new(columns);
    for (size_t i = count > most ? count - most : 0; i < count; i++) {
        const json_t *run = json_array_get(runs, i);
        double regressions = doc_real(run, "regressions", 0);
        AUTO_TEXT struct text notes = {0};
        if (regressions > 0)
            text_add(&notes, words_count(regressions, "regression").text);
        if (doc_bool(run, "accepted") || doc_bool(run, "reference"))
            words_add(&notes, ", ", doc_bool(run, "accepted") ? "accepted" : "reference");
        table_field(&table, run, "file");
        table_field(&table, run, "status");
        table_rate(&table, doc_real(run, "put_bytes_per_second", 0));
        table_rate(&table, doc_real(run, "get_bytes_per_second", 0));
        table_text(&table, notes.data)->tone = regressions > 0 ? TONE_BAD : TONE_QUIET;
    }
    page_heading(page, count > most ? "Latest runs" : "Runs");
    page_table(page, &table);
}

static void draw(struct page *page, const json_t *doc)
{
    const json_t *baseline = doc_get(doc, "baseline");
    const json_t *figures = doc_get(baseline, "figures"), *runs = doc_get(baseline, "runs");
    if (json_array_size(figures))
        draw_figures(page, figures);
    if (!json_array_size(runs))
        return;
    if (page_has_pictures(page))
        draw_trends(page, figures, runs);
    draw_runs(page, runs, figures ? 10 : SIZE_MAX);
}

static void add_headlines(struct table *headlines, const json_t *doc)
{
    const json_t *baseline = doc_get(doc, "baseline");
    const char *status = doc_str(baseline, "status", NULL);
    double regressions = doc_real(baseline, "regressions", 0);
    double valid_at = doc_real(baseline, "last_valid_time", 0);
    if (status)
        page_headline(headlines, "This run", status,
                      text_equal(status, "valid") ? TONE_STRONG : TONE_WARN,
                      doc_str(baseline, "file", "not stored"));
    if (doc_get(baseline, "accepted"))
        page_headline(headlines, "New normal", "accepted", TONE_GOOD,
                      doc_str(baseline, "accepted", ""));
    if (!doc_get(baseline, "stored_runs"))
        return;
    AUTO_FREE char *note =
        valid_at > 0 ? xasprintf("the last valid one at %s UTC", minute_text(valid_at).text)
                     : xstrdup("no valid one yet");
    page_headline(headlines, "Stored",
                  words_count(doc_real(baseline, "stored_runs", 0), "run").text, TONE_STRONG, note);
    if (valid_at > 0)
        page_headline(headlines, "Found", words_count(regressions, "regression").text,
                      regressions > 0 ? TONE_BAD : TONE_GOOD,
                      status ? "as things stand" : "in that run");
}

static void add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct {
        const char *key;
        struct metric metric;
    } state[] =
        {
            {"last_run_time",
             {"baseline_last_run_timestamp_seconds", "When the last run was stored.", false}},
            {"last_valid_time",
             {"baseline_last_valid_run_timestamp_seconds",
              "When the last valid run was stored; 0 if none was.", false}},
            {"skipped_runs",
             {"baseline_skipped_runs", "Runs in a row that were put off or unfinished.", false}},
            {"regressions", {"baseline_regressions", "Regressions in the last valid run.", false}},
            {"stored_runs", {"baseline_stored_runs", "Runs in the store.", false}},
            {"damaged_files",
             {"baseline_damaged_files", "Stored runs that cannot be read.", false}},
        },
      part[] = {
          {"bytes_per_second",
           {"baseline_bytes_per_second", "A part's rate, as it was compared.", false}},
          {"reference_bytes_per_second",
           {"baseline_reference_bytes_per_second", "The rate that a part is held to.", false}},
          {"margin",
           {"baseline_margin_ratio", "How far below its reference a part may be.", false}},
      };
    const json_t *baseline = doc_get(doc, "baseline");
    for (size_t i = 0; i < COUNT_OF(state); i++)
        metrics_add_field(metrics, &state[i].metric, NULL, baseline, state[i].key);
    DOC_EACH(figure, doc_get(baseline, "figures")) {
        struct labels labels = metrics_name_part(figure);
        labels.operation = doc_str(figure, "metric", NULL);
        for (size_t i = 0; i < COUNT_OF(part); i++)
            metrics_add_field(metrics, &part[i].metric, &labels, figure, part[i].key);
    }
}

const struct section baseline_section = {
    .draw = draw, .metrics = add_metrics, .command = "baseline", .headlines = add_headlines};
