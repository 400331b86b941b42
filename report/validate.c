/* Checks the fields of a document that figures are worked out from. Others are only displayed. */
#include <string.h>

#include "core/clock.h"
#include "core/limits.h"
#include "report/load.h"
#include "report/survey.h"

#define MOST_PATH_BYTES 4096

enum kind {
    VKIND_TEXT,
    VKIND_HOST,
    VKIND_PATH,
    VKIND_FLAG,
    VKIND_AMOUNT,
    VKIND_SPEED,
    VKIND_SEVERITY,
    VKIND_OBJECT,
    VKIND_RATE, /* an object with `fields` and those of every rate */
};

enum { ONE = 0, LIST = 1 << 0, REQUIRED = 1 << 1 };

/* A table ends with a row whose name is NULL. */
struct vfield {
    const char *name;
    enum kind kind;
    unsigned flags;
    const struct vfield *fields;
};

#define TEXT(name)                  \
    {                               \
        name, VKIND_TEXT, ONE, NULL \
    }
#define FLAG(name)                  \
    {                               \
        name, VKIND_FLAG, ONE, NULL \
    }
#define AMOUNT(name)                  \
    {                                 \
        name, VKIND_AMOUNT, ONE, NULL \
    }
#define SPEED(name)                  \
    {                                \
        name, VKIND_SPEED, ONE, NULL \
    }
#define RATE(name)                  \
    {                               \
        name, VKIND_RATE, ONE, NULL \
    }
#define HOST(name)                       \
    {                                    \
        name, VKIND_HOST, REQUIRED, NULL \
    }
#define PATH(name)                       \
    {                                    \
        name, VKIND_PATH, REQUIRED, NULL \
    }
#define DRIVE_FIELDS                                                                          \
    PATH("path"), RATE("write"), RATE("read"), TEXT("device"), TEXT("model"), TEXT("serial"), \
        AMOUNT("capacity_bytes"), AMOUNT("free_bytes")
#define TEST_FIELDS TEXT("engine"), TEXT("pattern"), AMOUNT("block_size"), AMOUNT("depth")

static const struct vfield series[] = {
    AMOUNT("interval_seconds"), {"bytes_per_second", VKIND_SPEED, LIST, NULL}, {0}};
static const struct vfield rate[] = {
    AMOUNT("bytes"),
    AMOUNT("seconds"),
    SPEED("bytes_per_second"),
    SPEED("burst_bytes_per_second"),
    SPEED("sustained_bytes_per_second"),
    FLAG("unwritten"),
    FLAG("loopback"),
    FLAG("retested"),
    TEXT("error"),
    {"latency_ns", VKIND_OBJECT, ONE, NULL},
    {"series", VKIND_OBJECT, ONE, series},
    {0},
};
static const struct vfield drive[] = {HOST("host"), DRIVE_FIELDS, TEST_FIELDS, {0}};
static const struct vfield alone[] = {RATE("write"), RATE("read"), {0}};
static const struct vfield window_drive[] = {
    DRIVE_FIELDS, AMOUNT("streams"), FLAG("retested"), {"alone", VKIND_OBJECT, ONE, alone}, {0}};
static const struct vfield window[] = {HOST("host"),
                                       RATE("write"),
                                       RATE("read"),
                                       TEST_FIELDS,
                                       {"drives", VKIND_OBJECT, LIST, window_drive},
                                       {0}};
static const struct vfield net_link[] = {HOST("from"), HOST("to"), {0}};
static const struct vfield net_node[] = {
    HOST("host"), TEXT("interface"), RATE("tx"), RATE("rx"), {0}};
static const struct vfield lockstep[] = {{"hosts", VKIND_HOST, LIST, NULL}, {0}};
static const struct vfield net[] = {
    {"links", VKIND_RATE, LIST, net_link},
    {"nodes", VKIND_OBJECT, LIST, net_node},
    {"duplex", VKIND_OBJECT, LIST, net_node},
    {"lockstep", VKIND_RATE, ONE, lockstep},
    {0},
};
static const struct vfield together[] = {
    {"jbod", VKIND_OBJECT, LIST, window},
    {"net", VKIND_OBJECT, ONE, net},
    {"net_alone", VKIND_OBJECT, ONE, net},
    {0},
};
static const struct vfield part[] = {
    AMOUNT("capacity_bytes"), AMOUNT("free_bytes"), SPEED("speed_bytes_per_second"), {0}};
static const struct vfield inventory[] = {
    HOST("host"), {"drives", VKIND_OBJECT, LIST, part}, {"nics", VKIND_OBJECT, LIST, part}, {0}};
static const struct vfield operation[] = {
    {"op", VKIND_TEXT, REQUIRED, NULL}, AMOUNT("objects"), AMOUNT("errors"), {0}};
static const struct vfield s3[] = {TEXT("clients"),
                                   TEXT("workload"),
                                   AMOUNT("object_size"),
                                   {"operations", VKIND_RATE, LIST, operation},
                                   {0}};
static const struct vfield pool[] = {
    {"hosts", VKIND_HOST, LIST | REQUIRED, NULL},
    {"paths", VKIND_PATH, LIST, NULL},
    {"paths_by_host", VKIND_OBJECT, ONE, NULL},
    FLAG("listed"),
    {0},
};
static const struct vfield topology[] = {{"pools", VKIND_OBJECT, LIST, pool}, {0}};
static const struct vfield finding[] = {
    {"code", VKIND_TEXT, REQUIRED, NULL},
    {"severity", VKIND_SEVERITY, REQUIRED, NULL},
    TEXT("host"),
    TEXT("path"),
    TEXT("message"),
    FLAG("derived"),
    {0},
};
static const struct vfield top[] = {
    TEXT("version"),
    TEXT("command"),
    TEXT("started"),
    AMOUNT("seconds"),
    FLAG("incomplete"),
    AMOUNT("interrupted"),
    {"options", VKIND_OBJECT, ONE, NULL},
    {"topology", VKIND_OBJECT, ONE, topology},
    {"drive", VKIND_OBJECT, LIST, drive},
    {"jbod", VKIND_OBJECT, LIST, window},
    {"net", VKIND_OBJECT, ONE, net},
    {"together", VKIND_OBJECT, ONE, together},
    {"inventory", VKIND_OBJECT, LIST, inventory},
    {"s3", VKIND_OBJECT, ONE, s3},
    {"findings", VKIND_OBJECT, LIST, finding},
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

static int check_fields(json_t *object, const struct vfield *fields, struct error *err);

static int check_value(json_t *value, const struct vfield *field, struct error *err)
{
    const char *text = json_string_value(value);
    switch (field->kind) {
    case VKIND_TEXT:
        return text ? 0 : error_set(err, EINVAL, " must be text");
    case VKIND_HOST:
        return check_name(value, LIMIT_HOST_NAME_BYTES, err);
    case VKIND_PATH:
        return check_name(value, MOST_PATH_BYTES, err);
    case VKIND_FLAG:
        return json_is_boolean(value) ? 0 : error_set(err, EINVAL, " must be true or false");
    case VKIND_AMOUNT:
        return check_number(value, LIMIT_AMOUNT, err);
    case VKIND_SPEED:
        return check_number(value, LIMIT_BYTES_PER_SECOND, err);
    case VKIND_SEVERITY:
        if (text_equal(text, "info") || text_equal(text, "warn") || text_equal(text, "fail"))
            return 0;
        return error_set(err, EINVAL, " must be info, warn or fail");
    case VKIND_OBJECT:
    case VKIND_RATE:
        break;
    }
    if (!json_is_object(value))
        return error_set(err, EINVAL, " must be an object%s",
                         field->kind == VKIND_RATE ? " with bytes_per_second" : "");
    int rc = check_fields(value, field->fields, err);
    if (rc == 0 && field->kind == VKIND_RATE)
        rc = check_fields(value, rate, err);
    return rc == 0 && field->kind == VKIND_RATE ? complete_rate(value, err) : rc;
}

static int check_list(json_t *list, const struct vfield *field, struct error *err)
{
    if (!json_is_array(list))
        return error_set(err, EINVAL, " must be an array");
    DOC_EACH(item, list)
        if (check_value(item, field, err) < 0)
            return within(err, "[%zu]", item_index);
    return 0;
}

/* The tables nest to a fixed depth, and so does this. */
static int check_fields(json_t *object, const struct vfield *fields, struct error *err)
{
    for (const struct vfield *field = fields; field && field->name; field++) {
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
