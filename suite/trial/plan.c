#include "suite/trial/plan.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "core/random.h"
#include "core/units.h"
#include "netperf/mesh/choose.h"
#include "result/trial.h"
#include "s3/client/config.h"

/* Below the ports that Linux gives to outgoing connections, which could take one meanwhile. */
#define FIRST_PORT 20000
#define PORT_COUNT 12000
#define PORT_TRIES 8

#define SERVER_BYTES (16.0 * (1 << 20)) /* MinIO's own files on a drive, many times over */
#define SERVER_INODES 1000.0
#define OBJECT_INODES 4 /* two folders, a shard and its metadata */
#define OBJECT_OVERHEAD_BYTES                                                              \
    20480.0                     /* a block for each of those, and one for inodes and names \
                                 */
#define CHECKSUM_SHARE 1.001    /* 32 bytes with each piece of a shard */
#define EVEN_SHARE 0.8          /* names are hashed to sets, so some get more than others */
#define LEAST_OBJECTS_IN_TURN 2 /* for each operation in flight */

/* As in `s3`. */
#define USUAL_CONCURRENT UINT64_C(20)
#define REQUEST_TIMEOUT_SECONDS 30

#define START_AND_REMOVE_SECONDS 10

#define DAY_SECONDS 86400

struct step trial_step(const struct job *job, struct trial_request request, const char *label)
{
    /* These go through every object, and give a drive up only when it stops answering. */
    bool walks =
        request.op == TRIAL_OPEN || request.op == TRIAL_UNCACHE || request.op == TRIAL_REMOVE;
    struct step step = step_new(job, trial_probe.name, label, walks ? 1 : 0);
    if (walks)
        step.deadline_seconds = DAY_SECONDS;
    step.cleanup = request.op >= TRIAL_STOP;
    for (request.self = 0; request.self < step.count; request.self++)
        if (!step.cleanup || job_host_alive(job, request.self))
            *(struct trial_request *)step_request(&step, request.self) = request;
    return step;
}

/* The layout */

static void take_pools(struct trial_plan *plan)
{
    plan->model.store = &minio_store;
    EACH(named, plan->servers->targets->topology.pools) {
        struct model_pool *pool = APPEND(plan->model.pools);
        *pool = (struct model_pool){.nodes = named->hosts.count,
                                    .listed = named->listed,
                                    .leftmost_range = named->leftmost_range,
                                    .set_size = named->set_size};
        EACH(host, named->hosts)
            pool->drives += pool_paths(named, host_index)->count;
    }
}

static int add_cases(struct trial_plan *plan, int parity, struct error *err)
{
    const struct options *options = &plan->options;
    struct layout_choice choice = {.set_size = (unsigned)options->report.set_size,
                                   .parity = parity};
    int rc = model_lay_out(&plan->model, choice, err);
    if (rc < 0)
        return rc;
    const struct layout *layout = &plan->model.pools.items[0]->layout;
    for (size_t i = 0; i < options->trial.object_sizes.count; i++) {
        struct trial_run *record = APPEND(plan->cases)->record = ARENA_NEW(struct trial_run);
        record->layout = (struct ceiling_layout){.nodes = plan->servers->targets->count,
                                                 .drives = model_total_drives(&plan->model),
                                                 .set_size = layout->set_size,
                                                 .data = layout->data};
        SET(&record->layout, parity, layout->parity);
        record->object_bytes = options->trial.object_sizes.items[i];
    }
    return 0;
}

static int lay_out(struct trial_plan *plan, struct error *err)
{
    const struct report_options *config = &plan->options.report; /* from --minio-config */
    const struct numbers *parities = &plan->options.trial.parities;
    take_pools(plan);
    int rc = 0;
    if (!parities->count)
        rc =
            add_cases(plan, HAS(config, parity) ? (int)config->parity : LAYOUT_DEFAULT_PARITY, err);
    for (size_t i = 0; i < parities->count && rc == 0; i++)
        rc = add_cases(plan, (int)parities->items[i], err);
    if (rc < 0)
        return rc;
    EACH(pool, plan->model.pools)
        plan->sets += pool->drives / pool->layout.set_size;
    return 0;
}

static const char *volume_name(const struct trial_plan *plan, const struct texts *volumes,
                               const struct pool *pool, size_t member, size_t drive)
{
    const struct targets *targets = plan->servers->targets;
    size_t host = targets_find(targets, pool->hosts.items[member]), path = 0;
    while (
        !text_equal(targets->hosts[host].paths.items[path], pool_paths(pool, member)->items[drive]))
        path++;
    if (targets->count == 1 && plan->model.pools.count == 1)
        return volumes[host].items[path];
    return arena_printf("http://%s%s", plan->addresses.items[host], volumes[host].items[path]);
}

/* MinIO cuts this list into sets. A range goes round the hosts, and a plain list stays as it is. */
static struct texts pool_volumes(const struct trial_plan *plan, const struct texts *volumes,
                                 const struct pool *pool)
{
    struct texts names = {0};
    size_t hosts = pool->hosts.count, drives = targets_most_paths(plan->servers->targets);
    bool by_host = pool->listed && !pool->interleaved;
    for (size_t i = 0; i < hosts * drives; i++) {
        size_t member = by_host ? i / drives : i % hosts, drive = by_host ? i % drives : i / hosts;
        if (drive < pool_paths(pool, member)->count)
            PUSH(names, volume_name(plan, volumes, pool, member, drive));
    }
    return names;
}

void trial_name_volumes(const struct trial_plan *plan, const struct texts *volumes,
                        struct trial_request *request)
{
    const struct pool_list *pools = &plan->servers->targets->topology.pools;
    if (pools->count == 1) {
        request->volumes = pool_volumes(plan, volumes, pools->items[0]);
        return;
    }
    /* On a command line, only a range makes a pool, and no range fits our folders. JSON is YAML. */
    json_auto_t *config = json_pack("{ss}", "version", "v2");
    EACH(pool, *pools) {
        json_t *entry = json_pack("{si}", "set-drive-count",
                                  (int)plan->model.pools.items[pool_index]->layout.set_size);
        struct texts names = pool_volumes(plan, volumes, pool);
        EACH(name, names)
            json_array_append_new(doc_array(entry, "args"), json_string(name));
        json_array_append_new(doc_array(config, "pools"), entry);
    }
    AUTO_TEXT struct text text = {0};
    doc_dump(config, true, &text);
    request->config = arena_text(text.data);
}

/* The network */

/* One server that makes its own load needs no network. */
static int choose_addresses(const struct trial_plan *plan, struct texts *addresses,
                            struct error *err)
{
    struct job *job = plan->servers;
    const char *data_net = job->options->net.data_net;
    if (job->targets->count == 1 && plan->generators == job && !data_net) {
        PUSH(*addresses, "127.0.0.1");
        return 0;
    }
    AUTO_STEP struct step step = step_new(job, "net", "listing addresses", 0);
    for (size_t i = 0; i < step.count; i++)
        net_ask(&step, i, NET_OP_DESCRIBE)->address =
            data_net ? NULL : job_host_name(job, (i + 1) % step.count);
    job_run(job, &step);
    int rc = job_require(job, &step, err);
    if (rc < 0)
        return rc;
    struct net_host_list hosts = {0};
    for (size_t i = 0; i < step.count; i++)
        PUSH(hosts, &net_reply_of(&step, i)->host)->name = job_host_name(job, i);
    rc = net_choose_addresses(&hosts, NETWORK_DATA, data_net, err);
    for (size_t i = 0; i < hosts.count && rc == 0; i++)
        PUSH(*addresses, hosts.items[i]->chosen->address);
    return rc;
}

/* On every address, since MinIO also listens on loopback. */
static int check_port(struct job *job, uint64_t port, struct error *err)
{
    AUTO_STEP struct step step = step_new(job, "net", "looking for a free port", 0);
    for (size_t i = 0; i < step.count; i++)
        net_ask(&step, i, NET_OP_CHECK)->port = port;
    job_run(job, &step);
    return job_require(job, &step, err);
}

/* The port in the endpoints comes first: a firewall is likely to be open for it. */
static int choose_port(struct job *job, uint64_t *port, struct error *err)
{
    const struct trial_setup *setup = job->context;
    if (job->options->net.port)
        return check_port(job, *port = job->options->net.port, err);
    if (setup->named_port && check_port(job, *port = setup->named_port, err) == 0)
        return 0;
    int rc = -EADDRINUSE;
    for (int i = 0; i < PORT_TRIES && rc == -EADDRINUSE; i++)
        rc = check_port(job, *port = FIRST_PORT + random_seed() % PORT_COUNT, err);
    if (rc == 0 && setup->named_port)
        job_notice(job, "port %u is not free on every host, so the servers use %" PRIu64,
                   setup->named_port, *port);
    return rc;
}

static int find_endpoints(struct trial_plan *plan, uint64_t *port, struct error *err)
{
    int rc = choose_addresses(plan, &plan->hosts, err);
    if (rc == 0)
        rc = choose_port(plan->servers, port, err);
    if (rc < 0)
        return rc;
    AUTO_TEXT struct text list = {0};
    EACH(host, plan->hosts) {
        const char *address =
            PUSH(plan->addresses,
                 arena_printf("%s:%" PRIu64, strchr(host, ':') ? arena_printf("[%s]", host) : host,
                              *port));
        const char *url =
            PUSH(plan->servers->result->trial.endpoints, arena_printf("http://%s", address));
        text_printf(&list, "%s%s", host_index ? "," : "", url);
    }
    plan->options.s3.endpoint = arena_text(list.data);
    return 0;
}

/* The load */

static const char *new_key(size_t digits)
{
    char *key = arena_alloc(digits + 1);
    random_token(key, digits + 1);
    return key;
}

static void choose_load(struct trial_plan *plan)
{
    struct s3_options *s3 = &plan->options.s3;
    s3->workload = "put";
    s3->bucket = S3_DEFAULT_BUCKET;
    s3->timeout = REQUEST_TIMEOUT_SECONDS;
    /* The longest that every release of MinIO takes. */
    s3->access_key = new_key(20);
    s3->secret_key = new_key(40);
    s3->keep_data = true; /* it goes with the folders */
    if (!HAS(s3, warmup))
        s3->warmup = plan->options.run.duration / 5;
    size_t servers = plan->servers->targets->count, generators = plan->generators->targets->count;
    uint64_t all = MAX(USUAL_CONCURRENT * servers, 2 * model_total_drives(&plan->model));
    if (!s3->concurrent)
        s3->concurrent = MIN(howmany(all, generators), S3_MOST_CONCURRENT);
    /* Servers that load each other put on each NIC what clients outside would. */
    bool alone = servers == 1 && plan->generators == plan->servers;
    plan->options.report.clients = alone ? "builtin" : "external";
}

/* Every drive gets about as much as any other, so the one with the least to spare decides. */
static int fit_case(const struct trial_plan *plan, const struct plan_item_list *drives,
                    struct trial_case *entry, struct error *err)
{
    struct trial_run *record = entry->record;
    unsigned set_size = LAYOUT_MAX_SET;
    EACH(pool, plan->model.pools)
        set_size = MIN(set_size, pool->layout.set_size);
    double shard = record->object_bytes / (double)(set_size - record->layout.parity);
    double each = CHECKSUM_SHARE * shard + OBJECT_OVERHEAD_BYTES;
    size_t generators = plan->generators->targets->count;
    double spread = (plan->sets > 1 ? EVEN_SHARE : 1) * (double)plan->sets / (double)generators;

    record->concurrency = plan->options.s3.concurrent * generators;
    record->clients = plan->options.report.clients;
    SET(record, load_on_servers, plan->generators == plan->servers);
    for (size_t host = 0; host < generators; host++)
        PUSH(record->generators, arena_text(job_host_name(plan->generators, host)));

    entry->objects = UINT32_MAX;
    EACH(drive, *drives) {
        double fit = spread * fmin((drive->space_bytes - SERVER_BYTES) / each,
                                   ((double)drive->inodes - SERVER_INODES) / OBJECT_INODES);
        if (fit < LEAST_OBJECTS_IN_TURN * (double)plan->options.s3.concurrent)
            return error_set(err, ENOSPC,
                             "%s on %s can spare %s and %" PRIu64 " inodes, half of what is free, "
                             "which is too little for %" PRIu64
                             " objects of %s at once at EC:%" PRIu64
                             "; lower --obj.size or --concurrent",
                             drive->path, drive->host, units_binary(drive->space_bytes).text,
                             drive->inodes, record->concurrency,
                             units_binary(record->object_bytes).text, record->layout.parity);
        entry->objects = MIN(entry->objects, (uint64_t)fit);
    }
    return 0;
}

static int inspect(struct job *job, struct plan_item_list *drives, struct error *err)
{
    struct trial_request request = {.op = TRIAL_INSPECT,
                                    .deployed = job->options->cluster.deploy_also != NULL};
    AUTO_STEP struct step step = trial_step(job, request, "checking the drives");
    for (size_t host = 0; host < step.count; host++) {
        const struct strlist *paths = &job->targets->hosts[host].paths;
        for (size_t i = 0; i < paths->count; i++)
            PUSH(((struct trial_request *)step.calls[host].request)->paths,
                 arena_text(paths->items[i]));
    }
    job_run(job, &step);
    int rc = job_require(job, &step, err);
    if (rc < 0)
        return rc;
    job_collect(job, &step, FINDING_SERVER_FAILED);
    for (size_t host = 0; host < step.count; host++)
        EACH(item, ((struct trial_reply *)step.calls[host].reply)->items)
            PUSH(*drives, item)->host = arena_text(job_host_name(job, host));
    return 0;
}

static void describe(const struct trial_plan *plan, struct plan_item_list drives, uint64_t port)
{
    AUTO_TEXT struct text action = {0};
    text_printf(&action,
                "run %s on port %" PRIu64 " in a scratch folder, PUT and GET, and remove "
                "it all, for",
                plan->options.trial.server, port);
    EACH(entry, plan->cases)
        text_printf(&action, "%s %s", entry_index ? "," : "", trial_run_name(entry->record));
    const char *words = arena_text(action.data);
    double least_bytes = INFINITY;
    EACH(drive, drives)
        least_bytes = fmin(least_bytes, drive->space_bytes);
    EACH(drive, drives) {
        drive->probe = trial_probe.name;
        drive->action = words;
        /* MinIO gives a pool with more room more of the objects. */
        if (plan->model.pools.count == 1)
            drive->space_bytes = least_bytes;
        /* PUT overwrites nothing. Its time is no bound, since the last uploads outlast it. */
        drive->write_bytes = drive->space_bytes;
        drive->measurements = drive->most_measurements = plan->cases.count;
        PUSH(plan->servers->result->plan.items, drive);
    }
    for (size_t host = 0; host < plan->generators->targets->count; host++)
        job_plan_item(plan->servers, "s3", job_host_name(plan->generators, host), NULL)->action =
            arena_printf("make the load, %" PRIu64 " operations at once",
                         plan->options.s3.concurrent);
    double each =
        plan->options.s3.warmup + 2 * plan->options.run.duration + START_AND_REMOVE_SECONDS;
    job_plan_seconds(plan->servers, each * (double)plan->cases.count);
}

int trial_plan_make(struct job *job, struct error *err)
{
    struct trial_setup *setup = job->context;
    struct trial_plan *plan = setup->plan = ARENA_NEW(struct trial_plan);
    *plan = (struct trial_plan){.servers = job,
                                .generators = setup->generators ? setup->generators : job,
                                .options = *job->options};
    if (job->targets->count > S3_MOST_ENDPOINTS)
        return error_set(err, E2BIG, "a trial takes at most %d servers", S3_MOST_ENDPOINTS);
    struct plan_item_list drives = {0};
    uint64_t port = 0;
    if (lay_out(plan, err) < 0 || inspect(job, &drives, err) < 0)
        return -EINVAL;
    choose_load(plan);
    EACH(entry, plan->cases)
        if (fit_case(plan, &drives, entry, err) < 0)
            return -ENOSPC;
    int rc = find_endpoints(plan, &port, err);
    if (rc == 0)
        describe(plan, drives, port);
    return rc;
}
