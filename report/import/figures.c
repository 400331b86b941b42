/* Gives drive figures their host, path and direction, and files them under `drive` and `jbod`. */
#include <assert.h>
#include <math.h>

#include "core/limits.h"
#include "core/map.h"
#include "report/import/source.h"
#include "result/finding.h"

#define MOST_SECONDS 1e9 /* thirty years: a time stamp, or another unit, taken for a duration */
/* Each drive's write and read, and room for the nodes' totals. */
#define MOST_FIGURES ((size_t)LIMIT_DRIVES * 3)
/* The block size of our own probe. A larger one is no closer to an object store's load. */
#define LARGE_BLOCK_BYTES 1048576.0

struct figure figures_failure(const char *why)
{
    return (struct figure){.error = arena_printf("%.300s", why)};
}

struct figure figures_bare_rate(double bytes_per_second)
{
    if (bytes_per_second == 0)
        return figures_failure("no bytes were moved");
    if (!(bytes_per_second >= 1e-3 && bytes_per_second <= LIMIT_BYTES_PER_SECOND))
        return figures_failure("the rate is missing or impossible");
    return (struct figure){.bytes_per_second = bytes_per_second};
}

struct figure figures_rounded(struct printed bytes_per_second)
{
    double value = bytes_per_second.value, margin = bytes_per_second.margin;
    struct figure rate = figures_bare_rate(value);
    if (!rate.error && margin > 0) {
        SET(&rate, low_bytes_per_second, floor(fmax(0, value - margin)));
        SET(&rate, high_bytes_per_second, ceil(value + margin));
    }
    return rate;
}

struct figure figures_rate(double bytes, double seconds)
{
    if (bytes != 0 && !(seconds > 0 && seconds <= MOST_SECONDS))
        return figures_failure("the run's time is zero, missing or impossible");
    struct figure rate = figures_bare_rate(bytes == 0 ? 0 : bytes / seconds);
    return rate.error ? rate : figure_of(bytes, seconds);
}

void figures_add(struct source *source, const struct imported_rate *figure)
{
    if (source->figures.count > MOST_FIGURES) /* one past the limit, for figures_store to refuse */
        return;
    struct imported_rate *copy = APPEND(source->figures);
    *copy = *figure;
    copy->host = arena_text(figure->host);
    copy->path = arena_text(figure->path);
    copy->method.imported = source->tool;
}

struct names LIST_OF(const char *);

/*
 * A label fills gaps. It also renames the host or the drive of a file that has only one, but it
 * never folds several into one. Gives false if a gap is left.
 */
static bool apply_label(const struct names *names, const char *label)
{
    AUTO_MAP struct map distinct = {0};
    EACH(name, *names) {
        if (*name && !**name) /* started through ssh or the like */
            *name = NULL;
        if (*name)
            map_add(&distinct, *name, NULL);
    }
    EACH(name, *names) {
        if (label && (!*name || map_count(&distinct) == 1))
            *name = label;
        if (!*name)
            return false;
    }
    return true;
}

/* Whether two figures are of the same test, so that a missing name might be all that parts them. */
static const struct imported_rate *first_repeat(const struct source *source)
{
    AUTO_MAP struct map seen = {0};
    EACH(figure, source->figures) {
        const struct drive_method *method = &figure->method;
        AUTO_FREE char *test = xasprintf("%d/%d/%d/%.0f/%.0f/%d", figure->io, figure->together,
                                         figure->total, method->block_size, (double)method->depth,
                                         text_equal(method->pattern, "random"));
        if (!map_add(&seen, test, figure->path))
            return figure;
    }
    return NULL;
}

/* A host or a drive needs a name only to tell it from others. */
static void name_the_only_ones(struct source *source)
{
    bool any_host = false, any_path = false;
    EACH(figure, source->figures) {
        any_host |= figure->host != NULL;
        any_path |= figure->path != NULL;
    }
    const struct imported_rate *repeat = first_repeat(source);
    if (!source->labels.path && !any_path && !repeat)
        source->labels.path = UNNAMED;
    if (source->labels.host || any_host)
        return;
    source->labels.host = UNNAMED;
    if (repeat)
        finding_add(&source->result->findings, FINDING_SUPERSEDED, UNNAMED, NULL,
                    "the file names no host and has a test more than once; only the last counts")
            ->severity = SEVERITY_WARN;
}

static int apply_labels(struct source *source)
{
    if (source->labels.only_file)
        name_the_only_ones(source);
    struct names hosts = {0}, paths = {0};
    bool directed = true;
    EACH(figure, source->figures) {
        PUSH(hosts, &figure->host);
        if (!figure->total)
            PUSH(paths, &figure->path);
        if (figure->io == IO_UNKNOWN) /* no label turns a read into a write */
            figure->io = labels_direction(&source->labels);
        directed &= figure->io != IO_UNKNOWN;
    }
    const struct {
        bool answered;
        const char *key, *question, *example;
    } questions[] = {
        {apply_label(&hosts, source->labels.host), "host", "which host it ran on", "NAME"},
        {apply_label(&paths, source->labels.path), "path", "which drive it measured", "PATH"},
        {directed, "direction", "whether it read or wrote", "write"},
    };
    AUTO_TEXT struct text asked = {0};
    AUTO_TEXT struct text example = {0};
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        if (questions[i].answered)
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
                         source->figures.items[0]->method.imported, asked.data, example.data);
}

/* How like the large-object load of a ceiling a test was: more is closer. */
static double likeness(const struct drive_method *method)
{
    double block = LARGE_BLOCK_BYTES;
    if (HAS(method, block_size))
        block = fmin(method->block_size, block);
    return text_equal(method->pattern, "random") ? block - 1 : block;
}

/* A file often has a run of small or scattered blocks after the sequential one. Failures stay. */
static struct imported_rates without_lesser_tests(const struct imported_rates *figures)
{
    struct map best[IO_COUNT] = {0}; /* for each drive alone, and for each node's window */
    EACH(figure, *figures) {
        const char *path = figure->together ? NULL : figure->path;
        const struct drive_method *rival = map_get(&best[figure->io], figure->host, path);
        if (!rival || likeness(&figure->method) > likeness(rival))
            map_put(&best[figure->io], figure->host, path, &figure->method);
    }
    struct imported_rates kept = {0};
    EACH(figure, *figures) {
        const char *path = figure->together ? NULL : figure->path;
        if (figure->rate.error ||
            likeness(&figure->method) >= likeness(map_get(&best[figure->io], figure->host, path)))
            PUSH(kept, figure);
    }
    map_free(&best[IO_WRITE]);
    map_free(&best[IO_READ]);
    return kept;
}

/* A record has one method for both directions, and the ceiling heeds the lesser. */
static void keep_lesser_method(struct drive_method *kept, const struct drive_method *method)
{
    const char *first_tool = kept->imported ? kept->imported : method->imported;
    if (likeness(method) <= likeness(kept))
        record_overlay(drive_method_type(), kept, method);
    kept->imported = first_tool;
}

static void store_alone(struct result *result, struct map *index,
                        const struct imported_rate *figure)
{
    struct drive_record *drive = map_get(index, figure->host, figure->path);
    if (!drive) {
        drive = APPEND(result->drive);
        drive->host = figure->host;
        drive->path = figure->path;
        map_put(index, figure->host, figure->path, drive);
    }
    keep_lesser_method(&drive->method, &figure->method);
    drive->io[figure->io] = figure->rate;
}

static void store_together(struct result *result, struct map *index,
                           const struct imported_rate *figure)
{
    struct jbod_node *node = map_get(index, figure->host, NULL);
    if (!node) {
        node = APPEND(result->jbod);
        node->host = figure->host;
        map_put(index, figure->host, NULL, node);
    }
    keep_lesser_method(&node->method, &figure->method);
    if (figure->total) {
        node->io[figure->io] = figure->rate;
        return;
    }
    assert(*figure->path); /* or the index would take the drive for its node */
    struct jbod_drive *drive = map_get(index, figure->host, figure->path);
    if (!drive) {
        drive = APPEND(node->drives);
        drive->path = figure->path;
        drive->imported = figure->method.imported;
        map_put(index, figure->host, figure->path, drive);
    }
    drive->io[figure->io] = figure->rate;
}

static void report_failure(struct result *result, const struct imported_rate *figure)
{
    struct finding *finding =
        finding_add(&result->findings, FINDING_IO_ERROR, figure->host, figure->path,
                    "%s failed: %s", figure->method.imported, figure->rate.error);
    finding->remedy = "Mend the cause, and measure again.";
    result->incomplete = true;
}

static void report_maybe_cached(struct result *result, const struct imported_rate *figure)
{
    const char *tool = figure->method.imported;
    struct finding *finding = finding_add(
        &result->findings, FINDING_UNVERIFIED, figure->host, figure->path,
        "%s's output does not show that it used direct I/O, so this may be the page cache's rate",
        tool);
    finding->remedy = arena_printf("Put %s's command line above its output.", tool);
    if (text_equal(tool, "fio"))
        finding->remedy = "Measure again with fio 3, --direct=1 and --output-format=json.";
}

static void add_missing_total(struct jbod_node *node, enum io io)
{
    struct printed sum = {0};
    EACH(drive, node->drives) {
        const struct figure *rate = &drive->io[io];
        if (rate->error) {
            node->io[io] = figures_failure("a drive failed");
            return;
        }
        sum.value += rate->bytes_per_second;
        sum.margin += (rate->high_bytes_per_second - rate->low_bytes_per_second) / 2;
    }
    if (sum.value > 0 && !figure_present(&node->io[io]))
        node->io[io] = figures_rounded(sum);
}

int figures_store(struct source *source)
{
    if (source->figures.count > MOST_FIGURES)
        return source_refuse(source, "it holds more than the limit of %d drives", LIMIT_DRIVES);
    int rc = apply_labels(source);
    if (rc < 0)
        return rc;
    struct imported_rates figures = without_lesser_tests(&source->figures);
    AUTO_MAP struct map alone = {0};
    AUTO_MAP struct map together = {0};
    AUTO_MAP struct map failed = {0}; /* a drive gets one finding for both directions */
    AUTO_MAP struct map doubted = {0};
    EACH(figure, figures) {
        rc = labels_check("host", figure->host, source->err);
        if (rc == 0 && figure->path)
            rc = labels_check("path", figure->path, source->err);
        if (rc < 0)
            return rc;
        if (figure->together)
            store_together(source->result, &together, figure);
        else
            store_alone(source->result, &alone, figure);
        if (figure->rate.error) {
            if (map_add(&failed, figure->host, figure->path))
                report_failure(source->result, figure);
        } else if (figure->maybe_cached && map_add(&doubted, figure->host, figure->path)) {
            report_maybe_cached(source->result, figure);
        }
    }
    EACH(node, source->result->jbod) {
        add_missing_total(node, IO_WRITE);
        add_missing_total(node, IO_READ);
    }
    return 0;
}
