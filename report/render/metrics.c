#include "report/render/metrics.h"

#include <stdio.h>
#include <string.h>

#include "report/render/glyphs.h"
#include "report/render/ranking.h"

/* The samples of one metric, which the text format wants together. */
struct family {
    const char *name, *help;
    struct text samples;
};

/* Where a label is written. */
enum { IN_CSV = 1 << 0, IN_INFO = 1 << 1, IN_GAUGE = 1 << 2, IN_ALL = IN_CSV | IN_INFO | IN_GAUGE };

// clang-format off
#define LABEL(name, where) {#name, offsetof(struct labels, name), where}
#define PART(name) {#name, offsetof(struct labels, part.name), IN_ALL}
// clang-format on

/* In the order of the CSV's columns. */
static const struct label {
    const char *name;
    size_t offset;
    unsigned where;
} all_labels[] = {PART(host),
                  PART(path),
                  PART(peer),
                  PART(interface),
                  LABEL(endpoint, IN_ALL),
                  LABEL(operation, IN_ALL),
                  PART(direction),
                  LABEL(resource, IN_ALL),
                  LABEL(parity, IN_ALL),
                  LABEL(depth, IN_ALL),
                  LABEL(statistic, IN_ALL),
                  LABEL(code, IN_ALL),
                  LABEL(severity, IN_ALL),
                  LABEL(state, IN_ALL),
                  LABEL(model, IN_CSV | IN_INFO),
                  LABEL(serial, IN_CSV | IN_INFO),
                  LABEL(firmware, IN_CSV | IN_INFO),
                  LABEL(bay, IN_CSV | IN_INFO),
                  LABEL(imported, IN_CSV | IN_INFO),
                  LABEL(message, IN_CSV),
                  LABEL(network, IN_GAUGE),
                  LABEL(workload, IN_GAUGE),
                  LABEL(object_size, IN_GAUGE),
                  LABEL(set_size, IN_GAUGE),
                  LABEL(nodes, IN_GAUGE),
                  LABEL(drives, IN_GAUGE),
                  LABEL(shard_size, IN_GAUGE)};

static const char *label_value(const struct labels *labels, const struct label *label)
{
    const char *value;
    memcpy(&value, (const char *)labels + label->offset, sizeof value);
    return phrase_or(value, NULL);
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

static void add_csv_row(struct metrics *metrics, const char *name, const char *value)
{
    text_printf(&metrics->rows, "%s,%s", name, value);
    add_csv_cell(&metrics->rows, metrics->run);
    for (size_t i = 0; i < COUNT_OF(all_labels); i++)
        if (all_labels[i].where & IN_CSV)
            add_csv_cell(&metrics->rows, label_value(&metrics->labels, &all_labels[i]));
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
    for (const char *at = clean; *at;) {
        size_t plain = 1 + strcspn(at + 1, "\\\"");
        text_add(out, *at == '\\' || *at == '"' ? "\\" : "");
        text_add_bytes(out, at, plain);
        at += plain;
    }
    text_add(out, "\"");
}

static struct text *samples_of(struct metrics *metrics, const char *name, const char *help)
{
    EACH(family, metrics->families)
        if (strcmp(family->name, name) == 0)
            return &family->samples;
    struct family *family = APPEND(metrics->families);
    *family = (struct family){.name = name, .help = help};
    return &family->samples;
}

static void add_sample(struct metrics *metrics, const char *name, const char *value,
                       const char *help)
{
    unsigned kind = text_ends(name, "_info") ? IN_INFO : IN_GAUGE;
    AUTO_TEXT struct text series = {0};
    text_add(&series, name);
    add_label(&series, "run", metrics->run);
    for (size_t i = 0; i < COUNT_OF(all_labels); i++)
        if (all_labels[i].where & kind)
            add_label(&series, all_labels[i].name, label_value(&metrics->labels, &all_labels[i]));
    text_add(&series, series.data[series.length - 1] == '"' ? "}" : "");
    if (map_add(&metrics->seen, series.data, NULL))
        text_printf(samples_of(metrics, name, help), "hwceil_%s %s\n", series.data, value);
}

void metrics_add(struct metrics *metrics, const char *name, double value, const char *help)
{
    if (!isfinite(value))
        return;
    char number[32];
    if (fabs(value) < 1e18 && (fabs(value) >= 1e6 || value == round(value)))
        snprintf(number, sizeof number, "%lld", llround(value));
    else
        snprintf(number, sizeof number, "%.7g", value);
    if (metrics->csv)
        add_csv_row(metrics, name, number);
    else
        add_sample(metrics, name, number, help);
}

void metrics_add_latency(struct metrics *metrics, const char *name, const struct latency *ns,
                         const char *help)
{
    metrics->labels.statistic = "p50";
    metrics_add(metrics, name, KNOWN(ns, p50) / 1e9, help);
    metrics->labels.statistic = "p99";
    metrics_add(metrics, name, KNOWN(ns, p99) / 1e9, help);
    metrics->labels.statistic = NULL;
}

double metrics_rate(const struct figure *figure)
{
    if (figure->error || figure->unwritten || !HAS(figure, bytes_per_second))
        return NAN;
    return shown_rate(figure);
}

void metrics_name_drive(struct metrics *metrics, const char *host, const char *path,
                        const struct drive_identity *identity)
{
    metrics->labels.part = (struct part_name){.host = host, .path = path};
    metrics->labels.model = identity->model;
    metrics->labels.serial = identity->serial;
}

void metrics_finish(struct metrics *metrics, struct text *out)
{
    if (metrics->csv) {
        text_add(out, "metric,value,run");
        for (size_t i = 0; i < COUNT_OF(all_labels); i++)
            if (all_labels[i].where & IN_CSV)
                add_csv_cell(out, all_labels[i].name);
        text_add(out, "\n");
    }
    text_add(out, text_string(&metrics->rows));
    EACH(family, metrics->families) {
        text_printf(out, "# HELP hwceil_%s %s\n# TYPE hwceil_%s gauge\n", family->name,
                    family->help, family->name);
        text_add(out, text_string(&family->samples));
        text_free(&family->samples);
    }
    text_free(&metrics->rows);
    map_free(&metrics->seen);
}
