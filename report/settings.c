#include "report/settings.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "core/limits.h"
#include "core/units.h"
#include "report/report.h"
#include "result/peers.h"

#define MOST_PARITY 8 /* half of the largest set */

const char *const clients_names[] = {"external", "builtin", "colocated", "separate"};

static json_t *parse_parity(const char *text, struct error *err)
{
    double parity = 0;
    const char *number = strncasecmp(text, "EC:", 3) == 0 ? text + 3 : text;
    if (units_parse_count(number, &parity, err) == 0 && parity <= MOST_PARITY)
        return json_integer((json_int_t)parity);
    error_format(err, 0, "'%s' is not a parity from 0 to %d; write it like 4 or EC:4", text,
                 MOST_PARITY);
    return NULL;
}

/* No row has a fallback: an option that is absent is taken from the document. */
const struct opt_row report_layout_options[] = {
    {"parity", OPT_COUNT, "parity shards in each erasure set, as 4 or EC:4 (default MinIO's)",
     .value = "M", .max = MOST_PARITY, .parse = parse_parity},
    {"set-size", OPT_COUNT, "drives in each erasure set (default MinIO's)", .min = 1,
     .max = LAYOUT_MAX_SET},
    {"clients", OPT_CHOICE,
     "where S3 clients run: on other machines, inside MinIO (Speedtest), on the nodes, or behind "
     "other NICs (default as the S3 result says, else external)",
     .choices = "external builtin colocated separate"},
    {"nodes", OPT_COUNT, "work out the ceiling for this many nodes", .min = 1, .max = LIMIT_HOSTS},
    {"nic", OPT_RATE, "each node's network rate, in place of any that was measured",
     .max = LIMIT_BYTES_PER_SECOND},
    {"client-bandwidth", OPT_RATE, "the most that all clients together can move",
     .max = LIMIT_BYTES_PER_SECOND},
    {0},
};

const struct opt_row report_size_options[] = {
    {"drives", OPT_COUNT, "work out the ceiling for this many drives in each node", .min = 1,
     .max = LIMIT_DRIVES_PER_HOST},
    {"drive-capacity", OPT_OBJECT_SIZE, "the size of one drive, such as 7.68TB, for usable space",
     .min = 1, .max = 9e15},
    {0},
};

const struct opt_row report_plan_options[] = {
    {"drive-read", OPT_RATE, "what one drive reads", .max = LIMIT_BYTES_PER_SECOND},
    {"drive-write", OPT_RATE, "what one drive writes", .max = LIMIT_BYTES_PER_SECOND},
    {0},
};

const struct opt_row report_verdict_options[] = {
    {"require-put", OPT_RATE, "fail if the PUT ceiling is lower", .max = LIMIT_BYTES_PER_SECOND},
    {"require-get", OPT_RATE, "fail if the GET ceiling is lower", .max = LIMIT_BYTES_PER_SECOND},
    {"require-drive-read", OPT_RATE, "fail if any drive reads slower",
     .max = LIMIT_BYTES_PER_SECOND},
    {"require-drive-write", OPT_RATE, "fail if any drive writes slower",
     .max = LIMIT_BYTES_PER_SECOND},
    {"require-nic", OPT_RATE, "fail if any node sends or receives slower",
     .max = LIMIT_BYTES_PER_SECOND},
    {"tolerance", OPT_PERCENT, "how far below its peers a part may be (default 20)", .max = 100},
    {"fail-on", OPT_CHOICE, "the least severity that gives exit status 1 (default fail)",
     .choices = "warn fail"},
    {0},
};

static bool row_allows(const struct opt_row *row, const json_t *value)
{
    if (row->type == OPT_CHOICE) {
        AUTO_STRLIST struct strlist choices = {0};
        strlist_split(&choices, row->choices, " ");
        return json_is_string(value) && strlist_has(&choices, json_string_value(value));
    }
    double number = json_number_value(value);
    double least = row->type == OPT_RATE ? 1 : row->min;
    return json_is_number(value) && number >= least && number <= row->max &&
           (row->type != OPT_COUNT || number == floor(number));
}

int settings_check(const json_t *options, struct error *err)
{
    static const struct opt_row *const tables[] = {report_layout_options, report_size_options,
                                                   report_plan_options, report_verdict_options};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct opt_row *row = tables[i]; row->name; row++) {
            AUTO_FREE char *key = xstrdup(row->name);
            for (char *mark = key; (mark = strchr(mark, '-'));)
                *mark = '_';
            const json_t *value = json_object_get(options, key);
            if (value && !json_is_null(value) && !row_allows(row, value))
                return error_set(err, EINVAL, "options.%s is not a value that --%s takes", key,
                                 row->name);
        }
    }
    return 0;
}

static enum clients clients_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(clients_names); i++)
        if (text_equal(name, clients_names[i]))
            return (enum clients)i;
    return CLIENTS_EXTERNAL;
}

struct settings settings_read(const struct result *result, const struct options *given)
{
    struct report_options all = result_options(result).report, asked = {0};
    if (given)
        asked = given->report;
    record_overlay(report_options_type(), &all, &asked);
    enum clients clients = clients_named(all.clients ? all.clients : result->s3.clients);
    return (struct settings){
        .parity = HAS(&all, parity) ? (int)all.parity : LAYOUT_DEFAULT_PARITY,
        .set_size = (unsigned)all.set_size,
        .nodes = all.nodes,
        .drives_per_node = all.drives,
        .workloads = {{IO_WRITE, clients}, {IO_READ, clients}},
        .nic = all.nic,
        .client_bandwidth = all.client_bandwidth,
        .planned_drive = {all.drive_write, all.drive_read},
        .drive_capacity_bytes = all.drive_capacity,
        .layout_asked = HAS(&asked, parity) || asked.set_size || asked.nodes || asked.drives,
        .require_ceiling = {all.require_put, all.require_get},
        .require_drive = {all.require_drive_write, all.require_drive_read},
        .require_nic = all.require_nic,
        .floor = peers_floor(&all),
    };
}
