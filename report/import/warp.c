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

static struct s3_rate rate_of(const struct warp_totals *totals)
{
    struct s3_rate done = {.rate = figure_of(totals->bytes, totals->seconds)};
    done.rate.imported = "warp";
    SET(&done.rate, operations, round(totals->operations));
    SET(&done.rate, operations_per_second, totals->operations / totals->seconds);
    SET(&done, objects, round(totals->objects));
    SET(&done, objects_per_second, totals->objects / totals->seconds);
    SET(&done, errors, round(totals->errors));
    return done;
}

struct s3_op_record *warp_add_operation(struct source *source, const char *op,
                                        const struct warp_totals *totals)
{
    struct s3_section *s3 = &source->result->s3;
    s3->imported = source->tool;
    if ((text_equal(op, "PUT") || text_equal(op, "GET")) && totals->objects > 0)
        SET(s3, object_size, round(totals->bytes / totals->objects));
    struct s3_op_record *record = APPEND(s3->operations);
    record->op = arena_text(op);
    record->done = rate_of(totals);
    return record;
}

void warp_add_endpoint(struct s3_op_record *operation, const char *name,
                       const struct warp_totals *totals)
{
    struct s3_share *share = APPEND(operation->endpoints);
    share->endpoint = arena_text(name);
    share->done = totals ? rate_of(totals) : (struct s3_rate){.rate.imported = "warp"};
}

const char *warp_workload_of(const struct pasted_command *command)
{
    const char *word = command->words.count ? command->words.items[0] : "-";
    if (*word == '-' || word[strspn(word, "abcdefghijklmnopqrstuvwxyz-")] ||
        text_equal(word, "analyze"))
        return NULL;
    return arena_text(word);
}

void warp_store_command(struct source *source, const char *line)
{
    AUTO_COMMAND struct pasted_command command = {0};
    if (!pasted_command(line, "warp", &command) || !command.words.count)
        return;
    struct s3_section *s3 = &source->result->s3;
    /* Only the first is kept, so that a log of nothing but comments takes no memory either. */
    if (!s3->workload)
        s3->workload = warp_workload_of(&command);
    for (size_t i = 0; i < command.words.count; i++)
        if (text_starts(command.words.items[i], "--concurrent="))
            SET(s3, concurrency, strtoull(strchr(command.words.items[i], '=') + 1, NULL, 10));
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

/* warp's sums take in the operations that failed. Takes their share out, or gives false. */
static bool leave_out_failures(struct warp_totals *totals)
{
    if (!(totals->seconds >= 1e-6) || totals->bytes < 0 || totals->objects < 0 ||
        totals->errors < 0 || totals->operations < 0)
        return false;
    if (totals->errors > 0) {
        double share = fmax(0, 1 - totals->errors / totals->operations);
        totals->bytes *= share;
        totals->objects *= share;
        totals->operations *= share;
    }
    return true;
}

static int read_operation(struct source *source, const char *op, const json_t *results)
{
    struct warp_totals totals = totals_of(doc_get(results, "throughput"));
    if (totals.seconds == 0)
        totals = overall_totals(results);
    if (!leave_out_failures(&totals))
        return source_refuse(source, "warp's figures for %.40s are missing or impossible", op);
    totals.errors = fmax(totals.errors, doc_real(results, "total_errors", 0));
    struct s3_op_record *record = warp_add_operation(source, op, &totals);

    const char *name;
    json_t *throughput;
    json_object_foreach(doc_get(results, "throughput_by_host"), name, throughput) {
        totals = totals_of(throughput);
        warp_add_endpoint(record, name, leave_out_failures(&totals) ? &totals : NULL);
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
    source->result->s3 = (struct s3_section){0}; /* a later run replaces an earlier one */
    warp_store_command(source, doc_str(root, "commandline", ""));
    const char *op;
    json_object_foreach(operations, op, results) {
        int rc = read_operation(source, op, results);
        if (rc < 0)
            return rc;
    }
    return 0;
}
