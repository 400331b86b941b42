/* Checks the fields of a document that figures are worked out from. Others are only displayed. */
#include <string.h>

#include "core/clock.h"
#include "core/limits.h"
#include "report/load.h"
#include "report/survey.h"

#define MOST_PATH_BYTES 4096

enum kind {
    KIND_TEXT,
    KIND_HOST,
    KIND_PATH,
    KIND_FLAG,
    KIND_AMOUNT,
    KIND_SPEED,
    KIND_SEVERITY,
    KIND_OBJECT,
    KIND_RATE, /* an object with `fields` and those of every rate */
};

enum { ONE = 0, LIST = 1 << 0, REQUIRED = 1 << 1 };

/* A table ends with a row whose name is NULL. */
struct field {
    const char *name;
    enum kind kind;
    unsigned flags;
    const struct field *fields;
};

#define TEXT(name)                 \
    {                              \
        name, KIND_TEXT, ONE, NULL \
    }
#define FLAG(name)                 \
    {                              \
        name, KIND_FLAG, ONE, NULL \
    }
#define AMOUNT(name)                 \
    {                                \
        name, KIND_AMOUNT, ONE, NULL \
    }
#define SPEED(name)                 \
    {                               \
        name, KIND_SPEED, ONE, NULL \
    }
#define RATE(name)                 \
    {                              \
        name, KIND_RATE, ONE, NULL \
    }
#define HOST(name)                      \
    {                                   \
        name, KIND_HOST, REQUIRED, NULL \
    }
#define PATH(name)                      \
    {                                   \
        name, KIND_PATH, REQUIRED, NULL \
    }
#define DRIVE_FIELDS                                                                          \
    PATH("path"), RATE("write"), RATE("read"), TEXT("device"), TEXT("model"), TEXT("serial"), \
        AMOUNT("capacity_bytes"), AMOUNT("free_bytes")
#define TEST_FIELDS TEXT("engine"), TEXT("pattern"), AMOUNT("block_size"), AMOUNT("depth")

static const struct field series[] = {
    AMOUNT("interval_seconds"), {"bytes_per_second", KIND_SPEED, LIST, NULL}, {0}};
static const struct field rate[] = {
    AMOUNT("bytes"),
    AMOUNT("seconds"),
    SPEED("bytes_per_second"),
    SPEED("burst_bytes_per_second"),
    SPEED("sustained_bytes_per_second"),
    FLAG("unwritten"),
    FLAG("loopback"),
    FLAG("retested"),
    TEXT("error"),
    {"latency_ns", KIND_OBJECT, ONE, NULL},
    {"series", KIND_OBJECT, ONE, series},
    {0},
};
static const struct field drive[] = {HOST("host"), DRIVE_FIELDS, TEST_FIELDS, {0}};
static const struct field alone[] = {RATE("write"), RATE("read"), {0}};
static const struct field window_drive[] = {
    DRIVE_FIELDS, AMOUNT("streams"), FLAG("retested"), {"alone", KIND_OBJECT, ONE, alone}, {0}};
static const struct field window[] = {HOST("host"),
                                      RATE("write"),
                                      RATE("read"),
                                      TEST_FIELDS,
                                      {"drives", KIND_OBJECT, LIST, window_drive},
                                      {0}};
static const struct field net_link[] = {HOST("from"), HOST("to"), {0}};
static const struct field net_node[] = {
    HOST("host"), TEXT("interface"), RATE("tx"), RATE("rx"), {0}};
static const struct field lockstep[] = {{"hosts", KIND_HOST, LIST, NULL}, {0}};
static const struct field net[] = {
    {"links", KIND_RATE, LIST, net_link},
    {"nodes", KIND_OBJECT, LIST, net_node},
    {"duplex", KIND_OBJECT, LIST, net_node},
    {"lockstep", KIND_RATE, ONE, lockstep},
    {0},
};
static const struct field together[] = {
    {"jbod", KIND_OBJECT, LIST, window},
    {"net", KIND_OBJECT, ONE, net},
    {"net_alone", KIND_OBJECT, ONE, net},
    {0},
};
static const struct field part[] = {
    AMOUNT("capacity_bytes"), AMOUNT("free_bytes"), SPEED("speed_bytes_per_second"), {0}};
static const struct field inventory[] = {
    HOST("host"), {"drives", KIND_OBJECT, LIST, part}, {"nics", KIND_OBJECT, LIST, part}, {0}};
static const struct field operation[] = {
    {"op", KIND_TEXT, REQUIRED, NULL}, AMOUNT("objects"), AMOUNT("errors"), {0}};
static const struct field s3[] = {TEXT("clients"),
                                  TEXT("workload"),
                                  AMOUNT("object_size"),
                                  {"operations", KIND_RATE, LIST, operation},
                                  {0}};
static const struct field pool[] = {
    {"hosts", KIND_HOST, LIST | REQUIRED, NULL},
    {"paths", KIND_PATH, LIST, NULL},
    {"paths_by_host", KIND_OBJECT, ONE, NULL},
    FLAG("listed"),
    {0},
};
static const struct field topology[] = {{"pools", KIND_OBJECT, LIST, pool}, {0}};
static const struct field finding[] = {
    {"code", KIND_TEXT, REQUIRED, NULL},
    {"severity", KIND_SEVERITY, REQUIRED, NULL},
    TEXT("host"),
    TEXT("path"),
    TEXT("message"),
    FLAG("derived"),
    {0},
};
static const struct field top[] = {
    TEXT("version"),
    TEXT("command"),
    TEXT("started"),
    AMOUNT("seconds"),
    FLAG("incomplete"),
    AMOUNT("interrupted"),
    {"options", KIND_OBJECT, ONE, NULL},
    {"topology", KIND_OBJECT, ONE, topology},
    {"drive", KIND_OBJECT, LIST, drive},
    {"jbod", KIND_OBJECT, LIST, window},
    {"net", KIND_OBJECT, ONE, net},
    {"together", KIND_OBJECT, ONE, together},
    {"inventory", KIND_OBJECT, LIST, inventory},
    {"s3", KIND_OBJECT, ONE, s3},
    {"findings", KIND_OBJECT, LIST, finding},
    {0},
};

/* An error's text begins with the way to the field, which each level adds to on the way out. */
static int within(struct error *err, const char *format, ...) PRINTF_LIKE(2);
static int within(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *step = xvasprintf(format, args);
    va_end(args);
    AUTO_FREE char *rest = xstrdup(err->text);
    return error_set(err, EINVAL, "%s%s", step, rest);
}

static int check_number(const json_t *value, double most, struct error *err)
{
    double number = json_number_value(value);
    if (!json_is_number(value))
        return error_set(err, EINVAL, " must be a number");
    if (number < 0 || number > most)
        return error_set(err, EINVAL, " is %.6g; it must be from 0 to %.6g", number, most);
    return 0;
}

static int check_name(const json_t *value, size_t most_bytes, struct error *err)
{
    size_t length = json_string_length(value);
    if (!length || length > most_bytes)
        return error_set(err, EINVAL, " must be text of 1 to %zu bytes", most_bytes);
    return 0;
}

static int complete_rate(json_t *value, struct error *err)
{
    if (doc_get(value, "bytes_per_second") || doc_get(value, "error"))
        return 0;
    double bytes = doc_real(value, "bytes", -1), seconds = doc_real(value, "seconds", 0);
    if (bytes < 0 || seconds <= 0)
        return 0;
    if (bytes / seconds > LIMIT_BYTES_PER_SECOND)
        return error_set(err, EINVAL, " comes to %.6g bytes a second; the limit is %.6g",
                         bytes / seconds, LIMIT_BYTES_PER_SECOND);
    doc_set_real(value, "bytes_per_second", bytes / seconds);
    return 0;
}

static int check_fields(json_t *object, const struct field *fields, struct error *err);

static int check_value(json_t *value, const struct field *field, struct error *err)
{
    const char *text = json_string_value(value);
    switch (field->kind) {
    case KIND_TEXT:
        return text ? 0 : error_set(err, EINVAL, " must be text");
    case KIND_HOST:
        return check_name(value, LIMIT_HOST_NAME_BYTES, err);
    case KIND_PATH:
        return check_name(value, MOST_PATH_BYTES, err);
    case KIND_FLAG:
        return json_is_boolean(value) ? 0 : error_set(err, EINVAL, " must be true or false");
    case KIND_AMOUNT:
        return check_number(value, LIMIT_AMOUNT, err);
    case KIND_SPEED:
        return check_number(value, LIMIT_BYTES_PER_SECOND, err);
    case KIND_SEVERITY:
        if (text_equal(text, "info") || text_equal(text, "warn") || text_equal(text, "fail"))
            return 0;
        return error_set(err, EINVAL, " must be info, warn or fail");
    case KIND_OBJECT:
    case KIND_RATE:
        break;
    }
    if (!json_is_object(value))
        return error_set(err, EINVAL, " must be an object%s",
                         field->kind == KIND_RATE ? " with bytes_per_second" : "");
    int rc = check_fields(value, field->fields, err);
    if (rc == 0 && field->kind == KIND_RATE)
        rc = check_fields(value, rate, err);
    return rc == 0 && field->kind == KIND_RATE ? complete_rate(value, err) : rc;
}

static int check_list(json_t *list, const struct field *field, struct error *err)
{
    if (!json_is_array(list))
        return error_set(err, EINVAL, " must be an array");
    DOC_EACH(item, list)
        if (check_value(item, field, err) < 0)
            return within(err, "[%zu]", item_index);
    return 0;
}

/* The tables nest to a fixed depth, and so does this. */
static int check_fields(json_t *object, const struct field *fields, struct error *err)
{
    for (const struct field *field = fields; field && field->name; field++) {
        json_t *value = doc_get(object, field->name);
        if (json_is_null(value)) {
            json_object_del(object, field->name);
            value = NULL;
        }
        if (!value && field->flags & REQUIRED)
            return error_set(err, EINVAL, ".%s is missing", field->name);
        if (value && (field->flags & LIST ? check_list : check_value)(value, field, err) < 0)
            return within(err, ".%s", field->name);
    }
    return 0;
}

/* A few names in `topology` can stand for very many drives, so count before listing them. */
static int check_topology(const json_t *doc, struct error *err)
{
    double drives = 0;
    const json_t *pools = doc_get(doc_get(doc, "topology"), "pools");
    DOC_EACH(each, pools) {
        DOC_EACH(host, doc_get(each, "hosts")) {
            const json_t *own = doc_get(doc_get(each, "paths_by_host"), json_string_value(host));
            drives += (double)json_array_size(own ? own : doc_get(each, "paths"));
        }
    }
    if (drives > LIMIT_DRIVES || json_array_size(pools) > LIMIT_HOSTS)
        return error_set(err, E2BIG, "its topology is past the limit of %d drives or %d pools",
                         LIMIT_DRIVES, LIMIT_HOSTS);
    return 0;
}

static int check_counts(const json_t *doc, struct error *err)
{
    AUTO_SURVEY struct survey survey = {0};
    survey_read(doc, &survey);
    size_t drives = 0;
    if (survey.node_count > LIMIT_HOSTS || json_array_size(doc_get(doc, "inventory")) > LIMIT_HOSTS)
        return error_set(err, E2BIG, "there are more hosts than the limit of %d", LIMIT_HOSTS);
    SURVEY_EACH_NODE(node, &survey) {
        if (node->drive_count > LIMIT_DRIVES_PER_HOST)
            return error_set(err, E2BIG, "%s has %zu drives; the limit is %d a host", node->host,
                             node->drive_count, LIMIT_DRIVES_PER_HOST);
        drives += node->drive_count;
    }
    if (drives > LIMIT_DRIVES)
        return error_set(err, E2BIG, "there are %zu drives; the limit is %d in all", drives,
                         LIMIT_DRIVES);
    return 0;
}

/* Which of two windows or capacities a host's figure is would depend on their order. */
static int check_once_each(const json_t *records, const char *section, struct error *err)
{
    json_auto_t *seen = json_object();
    DOC_EACH(record, records) {
        const char *host = doc_str(record, "host", "");
        if (doc_get(seen, host))
            return error_set(err, EINVAL, "%s has two records for %s; keep one", section, host);
        doc_set_bool(seen, host, true);
    }
    return 0;
}

/* Runs are ordered by comparing these as text, so other spellings of a time become ours. */
static void normalise_start(json_t *doc)
{
    struct tm when = {0};
    const char *rest = strptime(doc_str(doc, "started", ""), "%Y-%m-%d", &when);
    rest = rest && *rest ? strptime(rest + 1, "%H:%M:%S", &when) : NULL;
    if (!rest)
        return;
    struct tm zone = {0};
    rest += *rest == '.' ? strspn(rest, ".0123456789") : 0;
    if (!*rest || strptime(rest, " %z", &zone))
        doc_set_str(doc, "started", clock_format_date(timegm(&when) - zone.tm_gmtoff).text);
}

/* A lone host's capacity that only repeats its loopback figure is no NIC's. */
static void mark_loopback_node(const json_t *section)
{
    const json_t *nodes = doc_get(section, "nodes");
    json_t *node = json_array_size(nodes) == 1 ? json_array_get(nodes, 0) : NULL;
    DOC_EACH(link, node ? doc_get(section, "links") : NULL) {
        double figure = doc_real(link, "bytes_per_second", -1);
        if (survey_is_loopback(link) &&
            (figure == doc_rate_of(node, "tx") || figure == doc_rate_of(node, "rx")))
            doc_set_bool(node, "loopback", true);
    }
}

int load_validate(json_t *doc, struct error *err)
{
    if (check_fields(doc, top, err) < 0) {
        memmove(err->text, err->text + 1, strlen(err->text)); /* the leading dot */
        return -EINVAL;
    }
    normalise_start(doc);
    mark_loopback_node(doc_get(doc, "net"));
    int rc = settings_check(doc_get(doc, "options"), err);
    if (rc == 0)
        rc = check_once_each(doc_get(doc, "jbod"), "jbod", err);
    if (rc == 0)
        rc = check_once_each(doc_get(doc_get(doc, "net"), "nodes"), "net.nodes", err);
    if (rc == 0)
        rc = check_topology(doc, err);
    return rc == 0 ? check_counts(doc, err) : rc;
}
