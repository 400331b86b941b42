#include "core/units.h"
#include "netperf/netperf.h"
#include "report/model/demand.h"
#include "report/report.h"
#include "s3/client/config.h"
#include "suite/trial/server.h"
#include "suite/trial/trial.h"

#define MOST_VALUES 16 /* each is a run of its own, of a minute or more */

static json_t *parse_as(const struct opt_row *rows, const char *flag, const char *text,
                        struct error *err)
{
    const struct opt_group groups[] = {{"", rows}, {0}};
    return opt_find(groups, flag)->parse(text, err);
}

static json_t *parse_data_net(const char *text, struct error *err)
{
    return parse_as(net_options, "data-net", text, err);
}

static json_t *parse_nic(const char *text, struct error *err)
{
    return parse_as(report_layout_options, "nic", text, err);
}

static json_t *parse_parity(const char *text, struct error *err)
{
    return parse_as(report_layout_options, "parity", text, err);
}

static json_t *parse_size(const char *text, struct error *err)
{
    double bytes = 0;
    if (units_parse_object_size(text, &bytes, err) < 0)
        return NULL;
    /* "1,5MiB" is more likely a decimal comma than two sizes. */
    if (bytes >= 1000 && bytes <= (double)S3_MOST_PUT_BYTES)
        return json_integer((json_int_t)bytes);
    error_format(err, 0, "'%s' is not from 1kB to 5GiB; give each size its unit, as in 1MiB,1.5MiB",
                 text);
    return NULL;
}

/* A value that is given twice is tried once. */
static json_t *parse_list(const char *text, json_t *(*parse)(const char *, struct error *),
                          struct error *err)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, text, ",");
    if (!words.count || words.count > MOST_VALUES) {
        error_format(err, 0, "give from 1 to %d values, with commas between them", MOST_VALUES);
        return NULL;
    }
    json_auto_t *values = json_array();
    for (size_t i = 0; i < words.count; i++) {
        json_auto_t *value = parse(text_trim(words.items[i]), err);
        if (!value)
            return NULL;
        bool repeated = false;
        DOC_EACH(earlier, values)
            repeated |= json_equal(earlier, value);
        if (!repeated)
            json_array_append(values, value);
    }
    return json_incref(values);
}

static json_t *parse_parities(const char *text, struct error *err)
{
    return parse_list(text, parse_parity, err);
}

static json_t *parse_sizes(const char *text, struct error *err)
{
    return parse_list(text, parse_size, err);
}

// clang-format off
const struct opt_row trial_server_options[] = {
    {"server", OPT_TEXT, "the server's binary on the hosts; with --deploy, on this machine",
     .value = "FILE", .fallback = "minio"},
    {"parity", OPT_TEXT, "the parities to try, such as 2,3,4 (default MinIO's)", .value = "LIST",
     .key = "parities", .parse = parse_parities},
    {"set-size", OPT_COUNT, "drives in each erasure set (default MinIO's)", .min = 1,
     .max = LAYOUT_MAX_SET},
    {"port", OPT_COUNT, "the servers' TCP port (default that of the endpoints if it is free, else "
     "any free one)", .min = 1, .max = 65535, .flags = OPT_NO_ENV},
    {"data-net", OPT_TEXT, "the network to listen on, when it is not the one that the hosts' names "
     "lead to", .value = "CIDR|IFACE", .parse = parse_data_net},
    {"start-timeout", OPT_DURATION, "how long the servers may take to get ready", .fallback = "3m",
     .min = 1, .max = 86400},
    {0},
};

const struct opt_row trial_load_options[] = {
    {"obj.size", OPT_TEXT, "the object sizes to try, such as 1MiB,64MiB", .value = "LIST",
     .fallback = "10MiB", .key = "object_sizes", .flags = OPT_NO_ENV, .parse = parse_sizes},
    {"duration", OPT_DURATION, "length of each timed window", .fallback = "20s", .min = 0.1,
     .max = 86400},
    {"warmup", OPT_DURATION, "load before PUT's window (default a fifth of it)", .max = 3600},
    {"concurrent", OPT_COUNT, "operations in flight on each generator (default 20 for each server, "
     "or 2 for each drive if that is more)", .min = 1, .max = S3_MOST_CONCURRENT},
    {"max-errors", OPT_COUNT, "stop, with status 3, after more failed operations than this in a run",
     .fallback = "100"},
    {"generators", OPT_TEXT, "make the load on these hosts (default on the servers, each loading "
     "the others)", .value = "LIST", .flags = OPT_JOINS},
    {"hardware", OPT_TEXT, "a result of qualify, whose ceilings go beside the figures",
     .value = "FILE", .flags = OPT_LOCAL},
    {"nic", OPT_RATE, "each node's network rate, where its link does not tell", .parse = parse_nic},
    PROBE_DRY_RUN_ROW,
    {0},
};
// clang-format on

int trial_find_server(struct options *options, bool remote, struct error *err)
{
    bool deploys = options->cluster.deploy || options->cluster.deploy_dir;
    if (!remote || !deploys)
        return 0;
    return server_find(options->trial.server, &options->cluster.deploy_also, err);
}
