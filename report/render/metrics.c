#include "report/render/metrics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report/render/glyphs.h"
#include "report/render/ranking.h"

/* The samples of one metric, which the text format wants together. */
struct family {
    const struct metric *metric;
    struct text samples;
};

enum role { NAMES, DESCRIBES, CSV_ONLY };

#define LABEL(name, role)                          \
    {                                              \
#name, offsetof(struct labels, name), role \
    }

static const struct label {
    const char *name;
    size_t offset;
    enum role role;
} all_labels[] = {
    LABEL(host, NAMES),         LABEL(path, NAMES),         LABEL(peer, NAMES),
    LABEL(interface, NAMES),    LABEL(endpoint, NAMES),     LABEL(operation, NAMES),
    LABEL(direction, NAMES),    LABEL(resource, NAMES),     LABEL(parity, NAMES),
    LABEL(depth, NAMES),        LABEL(statistic, NAMES),    LABEL(code, NAMES),
    LABEL(severity, NAMES),     LABEL(state, NAMES),        LABEL(model, DESCRIBES),
    LABEL(serial, DESCRIBES),   LABEL(firmware, DESCRIBES), LABEL(bay, DESCRIBES),
    LABEL(imported, DESCRIBES), LABEL(message, CSV_ONLY),
};

static const char *label_value(const struct labels *labels, const struct label *label)
{
    const char *value;
    memcpy(&value, (const char *)labels + label->offset, sizeof value);
    return value && *value ? value : NULL;
}

/* Appends `text`, with `escape` before each of the `special` characters. */
static void add_escaped(struct text *out, const char *text, const char *special, const char *escape)
{
    for (;;) {
        size_t plain = strcspn(text, special);
        text_add_bytes(out, text, plain);
        if (!text[plain])
            return;
        text_add(out, escape);
        text_add_bytes(out, text + plain, 1);
        text += plain + 1;
    }
}

/*
 * A spreadsheet runs a cell that starts with = + - or @, quoted or not; an apostrophe makes it
 * text. Some split cells at semicolons instead, so the same goes for what follows one.
 */
static void add_csv_cell(struct text *out, const char *value)
{
    text_add(out, ",");
    if (!value)
        return;
    AUTO_FREE char *clean = glyphs_clean(value);
    bool quoted = strpbrk(clean, ",;\"") != NULL;
    text_add(out, quoted ? "\"" : "");
    bool starts = true;
    for (const char *at = clean; *at; at++) {
        if (starts && at[strspn(at, " \"")] && strchr("=+-@", at[strspn(at, " \"")]))
            text_add(out, "'");
        text_add_bytes(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
        starts = *at == ';';
    }
    text_add(out, quoted ? "\"" : "");
}

static void add_csv_row(struct metrics *metrics, const struct metric *metric,
                        const struct labels *labels, const char *value)
{
    text_add(&metrics->rows, metric->name);
    text_add(&metrics->rows, ",");
    text_add(&metrics->rows, value);
    add_csv_cell(&metrics->rows, metrics->run);
    for (size_t i = 0; i < COUNT_OF(all_labels); i++)
        add_csv_cell(&metrics->rows, label_value(labels, &all_labels[i]));
    text_add(&metrics->rows, "\n");
}

static void add_label(struct text *out, const char *name, const char *value)
{
    if (!value)
        return;
    AUTO_FREE char *clean = glyphs_clean(value);
    text_add(out, out->data[out->length - 1] == '"' ? "," : "{");
    text_add(out, name);
    text_add(out, "=\"");
    add_escaped(out, clean, "\\\"", "\\");
    text_add(out, "\"");
}

static struct text *samples_of(struct metrics *metrics, const struct metric *metric)
{
    for (size_t i = 0; i < metrics->count; i++)
        if (metrics->families[i].metric == metric)
            return &metrics->families[i].samples;
    metrics->families =
        xreallocarray(metrics->families, metrics->count + 1, sizeof *metrics->families);
    metrics->families[metrics->count] = (struct family){.metric = metric};
    return &metrics->families[metrics->count++].samples;
}

static void add_sample(struct metrics *metrics, const struct metric *metric,
                       const struct labels *labels, const char *value)
{
    AUTO_TEXT struct text series = {0};
    text_add(&series, "hwceil_");
    text_add(&series, metric->name);
    add_label(&series, "run", metrics->run);
    for (size_t i = 0; i < COUNT_OF(all_labels); i++)
        if (all_labels[i].role <= (metric->describes ? DESCRIBES : NAMES))
            add_label(&series, all_labels[i].name, label_value(labels, &all_labels[i]));
    text_add(&series, series.data[series.length - 1] == '"' ? "} " : " ");

    if (!metrics->seen)
        metrics->seen = json_object();
    if (doc_get(metrics->seen, series.data))
        return;
    json_object_set_new_nocheck(metrics->seen, series.data, json_true());
    struct text *samples = samples_of(metrics, metric);
    text_add(samples, series.data);
    text_add(samples, value);
    text_add(samples, "\n");
}

void metrics_add(struct metrics *metrics, const struct metric *metric, const struct labels *labels,
                 double value)
{
    static const struct labels none = {0};
    if (!isfinite(value))
        return;
    char number[32];
    if (fabs(value) < 1e18 && (fabs(value) >= 1e6 || value == round(value)))
        snprintf(number, sizeof number, "%lld", llround(value));
    else
        snprintf(number, sizeof number, "%.7g", value);
    (metrics->csv ? add_csv_row : add_sample)(metrics, metric, labels ? labels : &none, number);
}

void metrics_add_field(struct metrics *metrics, const struct metric *metric,
                       const struct labels *labels, const json_t *record, const char *key)
{
    metrics_add(metrics, metric, labels, doc_real(record, key, NAN));
}

void metrics_add_rate(struct metrics *metrics, const struct metric *metric,
                      const struct labels *labels, const json_t *rate)
{
    if (!doc_get(rate, "error") && !doc_bool(rate, "unwritten") &&
        json_is_number(doc_get(rate, "bytes_per_second")))
        metrics_add(metrics, metric, labels, ranking_rate(rate));
}

void metrics_add_latency(struct metrics *metrics, const struct metric *metric,
                         const struct labels *labels, const json_t *latency_ns)
{
    static const char *const statistics[] = {"p50", "p99"};
    struct labels with = *labels;
    for (size_t i = 0; i < COUNT_OF(statistics); i++) {
        with.statistic = statistics[i];
        metrics_add(metrics, metric, &with, doc_real(latency_ns, statistics[i], NAN) / 1e9);
    }
}

void metrics_finish(struct metrics *metrics, struct text *out)
{
    if (metrics->csv) {
        text_add(out, "metric,value,run");
        for (size_t i = 0; i < COUNT_OF(all_labels); i++)
            add_csv_cell(out, all_labels[i].name);
        text_add(out, "\n");
    }
    text_add(out, text_string(&metrics->rows));
    for (size_t i = 0; i < metrics->count; i++) {
        const struct metric *metric = metrics->families[i].metric;
        text_printf(out, "# HELP hwceil_%s %s\n# TYPE hwceil_%s gauge\n", metric->name,
                    metric->help, metric->name);
        text_add(out, text_string(&metrics->families[i].samples));
        text_free(&metrics->families[i].samples);
    }
    text_free(&metrics->rows);
    free(metrics->families);
    json_decref(metrics->seen);
    *metrics = (struct metrics){0};
}

struct labels metrics_name_part(const json_t *record)
{
    return (struct labels){
        .host = doc_str(record, "host", NULL),
        .path = doc_str(record, "path", NULL),
        .peer = doc_str(record, "peer", NULL),
        .interface = doc_str(record, "interface", NULL),
        .direction = doc_str(record, "direction", NULL),
        .resource = doc_str(record, "resource", NULL),
    };
}

struct labels metrics_describe(const char *host, const json_t *record)
{
    return (struct labels){
        .host = host,
        .path = doc_str(record, "path", NULL),
        .model = doc_str(record, "model", NULL),
        .serial = doc_str(record, "serial", NULL),
        .firmware = doc_str(record, "firmware", NULL),
        .bay = doc_str(record, "bay", NULL),
        .imported = doc_str(record, "imported", NULL),
    };
}
