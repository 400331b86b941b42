#include "report/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/limits.h"
#include "core/units.h"
#include "report/report.h"
#include "result/peers.h"

#define MOST_PARITY 8 /* half of the largest set */

#define MOST_SHARDS 32 /* well past the widest code that Ceph's manual discusses */
#define MOST_PORTS 64

static const struct object_store *const stores[] = {&minio_store, &rustfs_store, &ceph_store,
                                                    &garage_store};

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

/* The whole number that `*text` begins with, and moves past it and any spaces; or -1. */
static long take_count(const char **text)
{
    size_t digits = strspn(*text, "0123456789");
    if (!digits || digits > 9)
        return -1;
    long count = strtol(*text, NULL, 10);
    *text += digits + strspn(*text + digits, " ");
    return count;
}

/* A rate, or several ports of one, like 2x25Gbit. */
static json_t *parse_nic(const char *text, struct error *err)
{
    const char *rest = text;
    long ports = take_count(&rest);
    bool several = ports >= 0 && (*rest == 'x' || *rest == 'X');
    double rate = 0;
    if (units_parse_rate(several ? rest + 1 + strspn(rest + 1, " ") : text, &rate, err) < 0)
        return NULL;
    if (several && (ports < 1 || ports > MOST_PORTS)) {
        error_format(err, 0, "'%s' does not have from 1 to %d ports", text, MOST_PORTS);
        return NULL;
    }
    rate *= several ? (double)ports : 1;
    if (rate >= 1 && rate <= LIMIT_BYTES_PER_SECOND)
        return json_real(rate);
    error_format(err, 0, "'%s' is too %s is %s", text,
                 rate < 1 ? "small; the least" : "large; the limit",
                 units_rate(rate < 1 ? 1 : LIMIT_BYTES_PER_SECOND).text);
    return NULL;
}

static bool read_erasure(const char *text, struct layout_choice *layout)
{
    long data = take_count(&text);
    if (data < 1 || *text++ != '+')
        return false;
    text += strspn(text, " ");
    long parity = take_count(&text);
    if (parity < 0 || *text || data + parity > MOST_SHARDS)
        return false;
    *layout = (struct layout_choice){(unsigned)(data + parity), (int)parity, true};
    return true;
}

static json_t *parse_erasure(const char *text, struct error *err)
{
    struct layout_choice layout;
    if (read_erasure(text, &layout))
        return json_string(text);
    error_format(err, 0, "'%s' is not data and parity shards, at most %d in all; write it like 8+3",
                 text, MOST_SHARDS);
    return NULL;
}

/* What is not a number of nodes or drives is taken for a host's name. */
static struct down read_down(const char *text)
{
    if (!text || text_equal(text, "none"))
        return (struct down){0};
    const char *unit = text;
    long count = take_count(&unit);
    if (count >= 0 && (strcasecmp(unit, "node") == 0 || strcasecmp(unit, "nodes") == 0))
        return (struct down){.nodes = (size_t)count};
    if (count >= 0 && (strcasecmp(unit, "drive") == 0 || strcasecmp(unit, "drives") == 0))
        return (struct down){.drives = (size_t)count};
    return (struct down){.nodes = 1, .host = text};
}

#define PARITY_ROW                                                                                \
    {                                                                                             \
        "parity", OPT_COUNT, "parity shards in each erasure set, as 4 or EC:4 (default MinIO's)", \
            .value = "M", .max = MOST_PARITY, .parse = parse_parity                               \
    }
#define NIC_ROW                                                                                    \
    {                                                                                              \
        "nic", OPT_RATE,                                                                           \
            "each node's network rate, as 100Gbit or 2x25Gbit, in place of any that was measured", \
            .max = LIMIT_BYTES_PER_SECOND, .parse = parse_nic                                      \
    }
#define CLIENT_BANDWIDTH_ROW                                                         \
    {                                                                                \
        "client-bandwidth", OPT_RATE, "the most that all clients together can move", \
            .max = LIMIT_BYTES_PER_SECOND                                            \
    }

/* No row has a fallback: an option that is absent is taken from the document. */
const struct opt_row report_layout_options[] = {
    PARITY_ROW,
    {"set-size", OPT_COUNT, "drives in each erasure set (default MinIO's)", .min = 1,
     .max = LAYOUT_MAX_SET},
    {"clients", OPT_CHOICE,
     "where S3 clients run: on other machines, inside MinIO (Speedtest), on the nodes, or behind "
     "other NICs (default as the S3 result says, else external)",
     .choices = "external builtin colocated separate"},
    {"nodes", OPT_COUNT, "work out the ceiling for this many nodes", .min = 1, .max = LIMIT_HOSTS},
    NIC_ROW,
    CLIENT_BANDWIDTH_ROW,
    {0},
};

const struct opt_row report_watch_options[] = {NIC_ROW, CLIENT_BANDWIDTH_ROW, PARITY_ROW, {0}};

const struct opt_row report_store_options[] = {
    {"store", OPT_CHOICE, "the object store that will run here (default minio)",
     .choices = "minio rustfs ceph garage"},
    {"replicas", OPT_COUNT, "copies of each object, in Ceph or Garage (default 3)", .min = 1,
     .max = LAYOUT_MAX_SET},
    {"erasure", OPT_TEXT, "data and parity shards of each object, as 8+3", .value = "K+M",
     .parse = parse_erasure},
    {0},
};

/* HWCEIL_OBJ_SIZE is the variable of `s3`, and may hold a range. */
const struct opt_row report_object_size_options[] = {
    {"obj.size", OPT_OBJECT_SIZE, "the size of the objects, such as 1MiB (default large ones)",
     .min = 1, .max = LARGEST_OBJECT_BYTES, .flags = OPT_NO_ENV},
    {0},
};

const struct opt_row report_workload_options[] = {
    {"get-share", OPT_PERCENT, "also give the ceiling of a mix with this share of GET bytes",
     .max = 100},
    {"down", OPT_TEXT, "give the ceiling with 1node, 2drives or a named host down",
     .value = "WHAT"},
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
    {"drive-iops", OPT_COUNT, "small random reads, or synced writes, that one drive does a second",
     .min = 1, .max = 1e9},
    {"cores", OPT_COUNT, "logical CPUs in each node, as nproc counts them", .min = 1, .max = 65536},
    {0},
};

const struct opt_row report_capacity_options[] = {
    {"require-usable", OPT_OBJECT_SIZE, "fail if the usable capacity is less, such as 1PB",
     .min = 1, .max = 9e18},
    {"require-drives", OPT_COUNT, "fail if any node has fewer drives", .min = 1,
     .max = LIMIT_DRIVES_PER_HOST},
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
    if (row->type == OPT_TEXT) {
        struct error ignored;
        const char *text = json_string_value(value);
        json_auto_t *parsed = text && row->parse ? row->parse(text, &ignored) : NULL;
        return text && (parsed || !row->parse);
    }
    double number = json_number_value(value);
    double least = row->type == OPT_RATE ? 1 : row->min;
    return json_is_number(value) && number >= least && number <= row->max &&
           (row->type != OPT_COUNT || number == floor(number));
}

int settings_check(const json_t *options, struct error *err)
{
    static const struct opt_row *const tables[] = {report_layout_options,  report_size_options,
                                                   report_plan_options,    report_verdict_options,
                                                   report_store_options,   report_workload_options,
                                                   report_capacity_options};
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

enum clients clients_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(clients_names); i++)
        if (text_equal(name, clients_names[i]))
            return (enum clients)i;
    return CLIENTS_EXTERNAL;
}

static const struct object_store *store_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        if (text_equal(name, stores[i]->name))
            return stores[i];
    return &minio_store;
}

static struct report_options all_options(const struct result *result, const struct options *given)
{
    struct report_options all = result_options(result).report;
    if (given)
        record_overlay(report_options_type(), &all, &given->report);
    return all;
}

/* A saved run may hold options that were for another store. */
static struct layout_choice choose_layout(const struct report_options *all)
{
    const struct object_store *store = store_named(all->store);
    struct layout_choice layout = {.parity = LAYOUT_DEFAULT_PARITY};
    if (store->codes && all->erasure && read_erasure(all->erasure, &layout))
        return layout;
    if (store->replicates && all->replicas)
        return (struct layout_choice){.set_size = (unsigned)all->replicas,
                                      .parity = (int)all->replicas - 1};
    if (store->scatters)
        return layout;
    layout.set_size = (unsigned)all->set_size;
    if (HAS(all, parity))
        layout.parity = (int)all->parity;
    return layout;
}

/* The size that an S3 run used is no question about the ceiling. */
static double object_size(const struct result *result, const struct options *given)
{
    if (result->command && text_starts(result->command, "s3"))
        return 0;
    struct numbers sizes = result_options(result).s3.obj_size;
    if (given && given->s3.obj_size.count)
        sizes = given->s3.obj_size;
    return sizes.count == 1 ? fmin(sizes.items[0], LARGEST_OBJECT_BYTES) : 0;
}

int settings_reconcile(struct result *result, const struct options *given, struct error *err)
{
    if (!given)
        return 0;
    const struct report_options *asked = &given->report;
    const struct object_store *store = store_named(all_options(result, given).store);
    bool sets = HAS(asked, parity) || asked->set_size;
    if (asked->replicas && !store->replicates)
        return error_set(err, EINVAL,
                         "%s keeps no whole copies, so it takes no --replicas; give --parity, or "
                         "--store ceph or garage",
                         store->title);
    if ((asked->erasure || sets) && !store->codes)
        return error_set(err, EINVAL, "%s has no erasure coding; give --replicas", store->title);
    if (sets && store->scatters)
        return error_set(err, EINVAL,
                         "%s has no erasure sets, so it takes no --parity or --set-size; give "
                         "--erasure K+M or --replicas",
                         store->title);
    if (asked->erasure && (sets || asked->replicas))
        return error_set(err, EINVAL, "--erasure and %s both choose the layout; give one of them",
                         sets ? "--parity or --set-size" : "--replicas");
    struct layout_choice code;
    if (store->scatters && asked->erasure && read_erasure(asked->erasure, &code) &&
        (code.parity < 1 || (int)code.set_size - code.parity < 2))
        return error_set(err, EINVAL,
                         "%s needs at least 2+1 for --erasure; for whole copies give --replicas",
                         store->title);
    if (sets || asked->replicas)
        json_object_del(result->options, "erasure");
    return 0;
}

bool settings_require_of_cluster(const struct settings *settings)
{
    return settings->require_ceiling[IO_WRITE] > 0 || settings->require_ceiling[IO_READ] > 0 ||
           settings->require_usable_bytes > 0;
}

struct settings settings_read(const struct result *result, const struct options *given)
{
    struct report_options all = all_options(result, given), asked = {0};
    if (given)
        asked = given->report;
    double object_bytes = object_size(result, given);
    struct down down = read_down(all.down);
    enum clients clients = clients_named(all.clients ? all.clients : result->s3.clients);
    return (struct settings){
        .store = store_named(all.store),
        .layout = choose_layout(&all),
        .nodes = all.nodes,
        .drives_per_node = all.drives,
        .workloads = {{IO_WRITE, clients, object_bytes, down},
                      {IO_READ, clients, object_bytes, down}},
        .mixed = HAS(&all, get_share),
        .get_share = all.get_share / 100,
        .nic = all.nic,
        .client_bandwidth = all.client_bandwidth,
        .planned_drive = {all.drive_write, all.drive_read},
        .planned_iops = all.drive_iops,
        .planned_cores = (double)all.cores,
        .drive_capacity_bytes = all.drive_capacity,
        .layout_asked = HAS(&asked, parity) || asked.set_size || asked.nodes || asked.drives ||
                        asked.store || asked.replicas || asked.erasure || asked.down,
        .down_asked = all.down != NULL,
        .pools_asked = given && given->files.minio_config,
        .require_ceiling = {all.require_put, all.require_get},
        .require_drive = {all.require_drive_write, all.require_drive_read},
        .require_nic = all.require_nic,
        .require_usable_bytes = all.require_usable,
        .require_drives_per_node = all.require_drives,
        .floor = peers_floor(&all),
    };
}
