/* Gives drive figures their host, path and direction, and files them under `drive` and `jbod`. */
#include <math.h>
#include <string.h>

#include "core/limits.h"
#include "report/import/source.h"

#define MOST_SECONDS 1e9
#define LARGE_BLOCK_BYTES 1048576.0

json_t *figures_failure(const char *why)
{
    json_t *rate = json_object();
    doc_set_format(rate, "error", "%.300s", why);
    return rate;
}

json_t *figures_bare_rate(double bytes_per_second)
{
    if (bytes_per_second == 0)
        return figures_failure("no bytes were moved");
    if (!(bytes_per_second >= 1e-3 && bytes_per_second <= LIMIT_BYTES_PER_SECOND))
        return figures_failure("the rate is missing or impossible");
    json_t *rate = json_object();
    doc_set_real(rate, "bytes_per_second", bytes_per_second);
    return rate;
}

json_t *figures_rate(double bytes, double seconds)
{
    if (bytes != 0 && !(seconds > 0 && seconds <= MOST_SECONDS))
        return figures_failure("the run's time is zero, missing or impossible");
    json_t *rate = figures_bare_rate(bytes == 0 ? 0 : bytes / seconds);
    if (!doc_get(rate, "error")) {
        doc_set_whole(rate, "bytes", bytes);
        doc_set_real(rate, "seconds", seconds);
    }
    return rate;
}

json_t *figures_record(const struct source *source, json_t *parent, const char *key)
{
    json_t *record = json_object();
    doc_set_str(record, "imported", source->tool);
    json_array_append_new(doc_array(parent, key), record);
    return record;
}

void figures_add(struct source *source, const struct imported_rate *figure)
{
    json_t *entry = json_object();
    doc_set_str(entry, "tool", source->tool);
    doc_set_str(entry, "host", figure->host);
    doc_set_str(entry, "path", figure->path);
    doc_set_str(entry, "direction", figure->direction);
    doc_set_bool(entry, "together", figure->together);
    doc_set_bool(entry, "total", figure->total);
    doc_set_bool(entry, "maybe_cached", figure->maybe_cached);
    doc_set(entry, "rate", figure->rate);
    doc_set(entry, "settings", figure->settings);
    /* One past the limit is kept, for figures_store to refuse. */
    if (json_array_size(source->figures) <= (size_t)LIMIT_DRIVES * 3)
        json_array_append(source->figures, entry);
    json_decref(entry);
}

static bool names_several(const json_t *figures, const char *key)
{
    const char *first = NULL;
    DOC_EACH(figure, figures) {
        const char *value = doc_str(figure, key, NULL);
        if (value && first && !text_equal(value, first))
            return true;
        first = first ? first : value;
    }
    return false;
}

/*
 * A label fills gaps. It also renames the host or the drive of a file that has only one, but it
 * never folds several into one, and never turns a read into a write. Gives false if a gap is left.
 */
static bool apply_label(struct source *source, const char *key)
{
    json_t *label = doc_get(source->labels, key);
    bool renames = !text_equal(key, "direction") && !names_several(source->figures, key);
    DOC_EACH(figure, source->figures) {
        if (text_equal(key, "path") && doc_bool(figure, "total"))
            continue;
        if (label && (renames || !doc_get(figure, key)))
            json_object_set(figure, key, label);
        if (!doc_get(figure, key))
            return false;
    }
    return true;
}

/* A drive needs a name only to tell it from others. */
static void name_lone_drive(struct source *source)
{
    json_auto_t *directions = json_object();
    DOC_EACH(figure, source->figures) {
        const char *direction = doc_str(figure, "direction", "");
        if (doc_get(figure, "path") || doc_get(directions, direction))
            return;
        doc_set_bool(directions, direction, true);
    }
    if (doc_bool(source->labels, "only_file") && !doc_get(source->labels, "path"))
        doc_set_str(source->labels, "path", "unnamed");
}

static int apply_labels(struct source *source)
{
    name_lone_drive(source);
    static const struct {
        const char *key, *question, *example;
    } questions[] = {{"host", "which host it ran on", "NAME"},
                     {"path", "which drive it measured", "PATH"},
                     {"direction", "whether it read or wrote", "write"}};
    AUTO_TEXT struct text asked = {0};
    AUTO_TEXT struct text example = {0};
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        if (apply_label(source, questions[i].key))
            continue;
        text_printf(&asked, "%s%s (give --%s)", asked.length ? ", or " : "", questions[i].question,
                    questions[i].key);
        text_printf(&example, "%s%s=%s", example.length ? "," : "", questions[i].key,
                    questions[i].example);
    }
    if (!asked.length)
        return 0;
    return source_refuse(source,
                         "%s's output does not say %s; for many files, use --name-pattern or "
                         "label each one as %s:FILE",
                         doc_str(json_array_get(source->figures, 0), "tool", ""), asked.data,
                         example.data);
}

/* The record for `key` under parent[list], made the first time that `index` is asked for it. */
static json_t *record_for(struct source *source, json_t *index, const char *key, json_t *parent,
                          const char *list)
{
    if (!doc_get(index, key))
        json_object_set(index, key, figures_record(source, parent, list));
    return doc_get(index, key);
}

/* How like the large-object load of a ceiling a test was: more is closer. */
static double likeness(const json_t *settings)
{
    double block = fmin(doc_real(settings, "block_size", LARGE_BLOCK_BYTES), LARGE_BLOCK_BYTES);
    return text_equal(doc_str(settings, "pattern", NULL), "random") ? block - 1 : block;
}

/* The test of one drive, or of one node's window, in one direction. */
static char *test_key(const json_t *figure)
{
    return xasprintf("%s\t%s\t%s", doc_str(figure, "direction", ""), doc_str(figure, "host", ""),
                     doc_bool(figure, "together") ? "" : doc_str(figure, "path", ""));
}

/* A file often has a run of small or scattered blocks after the sequential one. Failures stay. */
static void drop_lesser_tests(json_t *figures)
{
    json_auto_t *best = json_object();
    json_auto_t *all = json_copy(figures);
    DOC_EACH(figure, all) {
        AUTO_FREE char *key = test_key(figure);
        doc_set_real(best, key,
                     fmax(doc_real(best, key, 0), likeness(doc_get(figure, "settings"))));
    }
    json_array_clear(figures);
    DOC_EACH(figure, all) {
        AUTO_FREE char *key = test_key(figure);
        if (likeness(doc_get(figure, "settings")) >= doc_real(best, key, 0) ||
            doc_get(doc_get(figure, "rate"), "error"))
            json_array_append(figures, figure);
    }
}

static int store_figure(struct source *source, json_t *index, const json_t *figure)
{
    const char *host = doc_str(figure, "host", ""), *path = doc_str(figure, "path", NULL);
    int rc = labels_check("host", host, source->err);
    if (rc == 0 && path)
        rc = labels_check("path", path, source->err);
    if (rc < 0)
        return rc;

    source->tool = doc_str(figure, "tool", "");
    bool together = doc_bool(figure, "together");
    AUTO_FREE char *key = xasprintf("%d\t%s\t%s", together, host, path ? path : "");
    json_t *record = together ? record_for(source, index, host, source->doc, "jbod")
                              : record_for(source, index, key, source->doc, "drive");
    doc_set_str(record, "host", host);
    /* A record has one set of settings for both directions, and the ceiling heeds the lesser. */
    if (likeness(doc_get(figure, "settings")) <= likeness(record))
        json_object_update(record, doc_get(figure, "settings"));
    if (together && path)
        record = record_for(source, index, key, record, "drives");
    doc_set_str(record, "path", path);
    json_object_set(record, doc_str(figure, "direction", ""), doc_get(figure, "rate"));
    return 0;
}

/* Findings that come from the run itself. A drive that failed both ways gets one. */
static void report_figure(struct source *source, json_t *reported, const json_t *figure)
{
    const char *host = doc_str(figure, "host", ""), *path = doc_str(figure, "path", NULL);
    const char *tool = doc_str(figure, "tool", "");
    const char *why = doc_str(doc_get(figure, "rate"), "error", NULL);
    AUTO_FREE char *key = xasprintf("%d\t%s\t%s", why != NULL, host, path ? path : "");
    if (doc_get(reported, key) || !(why || doc_bool(figure, "maybe_cached")))
        return;
    doc_set_bool(reported, key, true);
    if (why) {
        json_t *finding = doc_add_finding(source->doc, SEVERITY_FAIL, "io-error", host, path,
                                          "%s failed: %s", tool, why);
        doc_set_str(finding, "remedy", "Mend the cause, and measure again.");
        doc_mark_incomplete(source->doc);
        return;
    }
    json_t *finding = doc_add_finding(
        source->doc, SEVERITY_WARN, "unverified", host, path,
        "%s's output does not show that it used direct I/O, so this may be the page cache's rate",
        tool);
    doc_set_str(finding, "remedy",
                text_equal(tool, "dd") ? "Put dd's command line above its output."
                                       : "Measure again with fio 3 and --direct=1.");
}

static void add_missing_total(json_t *node, const char *direction)
{
    double sum = 0;
    bool failed = false;
    DOC_EACH(drive, doc_get(node, "drives")) {
        sum += doc_rate_of(drive, direction);
        failed |= doc_get(doc_get(drive, direction), "error") != NULL;
    }
    if (failed)
        doc_set(node, direction, figures_failure("a drive failed"));
    else if (sum > 0 && !doc_get(node, direction))
        doc_set(node, direction, figures_bare_rate(sum));
}

int figures_store(struct source *source)
{
    if (json_array_size(source->figures) > (size_t)LIMIT_DRIVES * 3)
        return source_refuse(source, "it holds more than the limit of %d drives", LIMIT_DRIVES);
    int rc = apply_labels(source);
    if (rc < 0)
        return rc;
    drop_lesser_tests(source->figures);
    json_auto_t *index = json_object();
    json_auto_t *reported = json_object();
    DOC_EACH(figure, source->figures) {
        rc = store_figure(source, index, figure);
        if (rc < 0)
            return rc;
        report_figure(source, reported, figure);
    }
    DOC_EACH(node, doc_get(source->doc, "jbod")) {
        add_missing_total(node, "write");
        add_missing_total(node, "read");
    }
    return 0;
}
