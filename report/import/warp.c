/* warp's summary, .json.zst, and what it shares with the log of operations. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "report/import/source.h"

#define NS_PER_SECOND 1000000000

/* Reads text of the given shape, in which each run of 0 is a number, into `numbers`. */
static const char *read_shape(const char *text, const char *shape, int *numbers)
{
    for (; *shape; shape++, text++) {
        if (*shape == '0' && *text >= '0' && *text <= '9')
            *numbers = *numbers * 10 + (*text - '0');
        else if (*shape == *text || (*shape == 'T' && *text == ' '))
            numbers++;
        else
            return NULL;
    }
    return text;
}

bool warp_parse_time(const char *text, int64_t *ns)
{
    int date[6] = {0}, zone[2] = {0};
    const char *at = read_shape(text, "0000-00-00T00:00:00", date);
    if (!at || date[0] < 1970 || date[0] > 2200)
        return false;
    int64_t fraction = 0;
    if (*at == '.')
        for (int64_t unit = NS_PER_SECOND / 10; *++at >= '0' && *at <= '9'; unit /= 10)
            fraction += unit * (*at - '0');
    int sign = *at == '+' ? 1 : *at == '-' ? -1 : 0;
    at = sign ? read_shape(at + 1, "00:00", zone) : *at == 'Z' ? at + 1 : NULL;
    if (!at || *at)
        return false;
    struct tm utc = {.tm_year = date[0] - 1900,
                     .tm_mon = date[1] - 1,
                     .tm_mday = date[2],
                     .tm_hour = date[3] - sign * zone[0],
                     .tm_min = date[4] - sign * zone[1],
                     .tm_sec = date[5]};
    *ns = (int64_t)timegm(&utc) * NS_PER_SECOND + fraction;
    return true;
}

void warp_store_totals(json_t *record, const struct warp_totals *totals)
{
    json_auto_t *rate = doc_rate(totals->bytes, totals->seconds);
    json_object_update(record, rate);
    doc_set_whole(record, "operations", totals->operations);
    doc_set_real(record, "operations_per_second", totals->operations / totals->seconds);
    doc_set_whole(record, "objects", totals->objects);
    doc_set_real(record, "objects_per_second", totals->objects / totals->seconds);
    doc_set_whole(record, "errors", totals->errors);
}

void warp_store_command(struct source *source, const char *line)
{
    AUTO_COMMAND struct pasted_command command = {0};
    if (!pasted_command(line, "warp", &command) || !command.words.count)
        return;
    json_t *s3 = doc_object(source->doc, "s3");
    const char *workload = command.words.items[0];
    if (*workload != '-' && !workload[strspn(workload, "abcdefghijklmnopqrstuvwxyz-")])
        doc_set_str(s3, "workload", workload);
    for (size_t i = 0; i < command.words.count; i++)
        if (text_starts(command.words.items[i], "--concurrent="))
            doc_set_uint(s3, "concurrency",
                         strtoull(strchr(command.words.items[i], '=') + 1, NULL, 10));
}

static struct warp_totals totals_of(const json_t *throughput)
{
    return (struct warp_totals){.bytes = doc_real(throughput, "bytes", 0),
                                .objects = doc_real(throughput, "objects", 0),
                                .operations = doc_real(throughput, "ops", 0),
                                .errors = doc_real(throughput, "errors", 0),
                                .seconds =
                                    doc_real(throughput, "measure_duration_millis", 0) / 1e3};
}

/* warp leaves out two seconds at each end, so a very short run has only its overall counts. */
static struct warp_totals overall_totals(const json_t *results)
{
    int64_t start_ns, end_ns;
    bool timed = warp_parse_time(doc_str(results, "start_time", ""), &start_ns) &&
                 warp_parse_time(doc_str(results, "end_time", ""), &end_ns);
    return (struct warp_totals){.bytes = doc_real(results, "total_bytes", 0),
                                .objects = doc_real(results, "total_objects", 0),
                                .operations = doc_real(results, "total_requests", 0),
                                .errors = doc_real(results, "total_errors", 0),
                                .seconds = timed ? (double)(end_ns - start_ns) / 1e9 : 0};
}

/* warp's sums take in the operations that failed. Their share is taken out again. */
static bool store_without_failures(json_t *record, struct warp_totals totals)
{
    if (!(totals.seconds >= 1e-6) || totals.bytes < 0 || totals.objects < 0 || totals.errors < 0 ||
        totals.operations < 0)
        return false;
    if (totals.errors > 0) {
        double share =
            totals.operations > totals.errors ? 1 - totals.errors / totals.operations : 0;
        totals.bytes *= share;
        totals.objects *= share;
        totals.operations *= share;
    }
    warp_store_totals(record, &totals);
    return true;
}

static int read_operation(struct source *source, const char *op, const json_t *results)
{
    json_t *s3 = doc_object(source->doc, "s3");
    json_t *record = figures_record(source, s3, "operations");
    doc_set_str(record, "op", op);
    struct warp_totals totals = totals_of(doc_get(results, "throughput"));
    if (totals.seconds == 0)
        totals = overall_totals(results);
    if (!store_without_failures(record, totals))
        return source_refuse(source, "warp's figures for %.40s are missing or impossible", op);
    doc_set_whole(record, "errors", fmax(totals.errors, doc_real(results, "total_errors", 0)));
    if ((text_equal(op, "PUT") || text_equal(op, "GET")) && totals.objects > 0)
        doc_set_whole(s3, "object_size", totals.bytes / totals.objects);

    const char *name;
    json_t *throughput;
    json_object_foreach(doc_get(results, "throughput_by_host"), name, throughput) {
        json_t *endpoint = figures_record(source, record, "endpoints");
        doc_set_str(endpoint, "endpoint", name);
        store_without_failures(endpoint, totals_of(throughput));
    }
    return 0;
}

int warp_json_import(struct source *source, const json_t *root)
{
    json_t *operations = doc_get(root, "by_op_type"), *results;
    if (!operations && !(doc_get(root, "commandline") && doc_get(root, "total")))
        return -ENOMSG;
    source->tool = "warp";
    if (!json_object_size(operations))
        return source_refuse(source, "warp recorded no operation, so there is no figure");
    json_t *s3 = doc_object(source->doc, "s3");
    json_object_clear(s3);
    doc_set_str(s3, "imported", source->tool);
    warp_store_command(source, doc_str(root, "commandline", ""));
    const char *op;
    json_object_foreach(operations, op, results) {
        int rc = read_operation(source, op, results);
        if (rc < 0)
            return rc;
    }
    return 0;
}
