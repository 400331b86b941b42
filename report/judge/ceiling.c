/* Sets the result's `ceiling`, or says why there is none. */
#include <math.h>

#include "core/limits.h"
#include "core/units.h"
#include "report/judge/analysis.h"
#include "report/model/cpu_cost.h"
#include "report/model/outage.h"

/* MinIO's shards are at least this large, so smaller test blocks understate a drive. */
#define SMALLEST_SHARD_BYTES 65536

#define KIB 1024.0
#define MIB (1024 * KIB)
/* From one page, to where operations no longer count even on drives that seek. */
static const double object_sizes[] = {4 * KIB, 16 * KIB, 64 * KIB, 256 * KIB, MIB,
                                      4 * MIB, 16 * MIB, 32 * MIB, 64 * MIB,  256 * MIB};

struct ceiling_rate ceiling_of_bound(const struct bound *bound)
{
    struct ceiling_rate rate = {.bound_by = {.resource = resource_names[bound->resource],
                                             .host = bound->part.host,
                                             .path = bound->part.path,
                                             .direction = bound->direction,
                                             .network = bound->network}};
    SET(&rate, bytes_per_second, round(bound->allows));
    return rate;
}

/* A figure that was given is exact. One that was measured may have come with no interval. */
static void add_interval(const struct bounds *bounds, struct ceiling_rate *rate)
{
    const struct bound *first = bounds->tightest;
    bool measured = first->part.host || first->resource == RESOURCE_FABRIC ||
                    first->resource == RESOURCE_CLIENT_FABRIC;
    if (bounds_stopped(bounds) || (measured && first->part.below + first->part.above <= 0))
        return;
    double low = first->low, high = first->high;
    for (const struct bound *bound = first; bound < first + bounds->count; bound++) {
        low = fmin(low, bound->low);
        high = fmin(high, bound->high);
    }
    SET(rate, low_bytes_per_second, round(low));
    SET(rate, high_bytes_per_second, round(high));
}

static struct ceiling_rate summarise(const struct bounds *bounds, double object_bytes)
{
    if (!bounds->count)
        return (struct ceiling_rate){0};
    struct ceiling_rate rate = ceiling_of_bound(bounds->tightest);
    add_interval(bounds, &rate);
    if (object_bytes > 0)
        SET(&rate, objects_per_second, round_fraction(bounds->tightest[0].allows / object_bytes));
    return rate;
}

static struct ceiling_rate rate_of(const struct analysis *analysis, const struct model *model,
                                   const struct workload *workload)
{
    if (!analysis->covered[workload->io])
        return (struct ceiling_rate){0};
    struct bounds bounds = model_bounds(model, workload);
    return summarise(&bounds, workload->object_bytes);
}

void ceiling_of_model(const struct analysis *analysis, const struct model *model,
                      const struct down *down, struct ceiling_rate rates[IO_COUNT])
{
    for (size_t io = 0; io < IO_COUNT; io++) {
        struct workload workload = analysis->settings.workloads[io];
        if (down)
            workload.down = *down;
        if (analysis->bounds[io].count)
            rates[io] = rate_of(analysis, model, &workload);
    }
}

static struct ceiling_rate describe_operation(const struct bounds *bounds, double object_bytes)
{
    const struct bound *first = bounds->tightest;
    struct ceiling_rate rate = summarise(bounds, object_bytes);
    if (bounds_stopped(bounds))
        return rate;
    for (const struct bound *bound = first; bound < first + bounds->count; bound++) {
        struct ceiling_resource *resource = APPEND(rate.resources);
        resource->part = ceiling_of_bound(bound).bound_by;
        SET(resource, capacity_bytes_per_second, round(bound->part.rate));
        SET(resource, bytes_per_second, round(bound->allows));
        SET(resource, headroom, round_fraction(bound->allows / first->allows - 1));
    }
    return rate;
}

static struct ceiling_layout describe_layout(size_t nodes, size_t drives, const struct layout *from)
{
    struct ceiling_layout layout = {
        .nodes = nodes, .drives = drives, .set_size = from->set_size, .data = from->data};
    SET(&layout, parity, from->parity);
    return layout;
}

struct ceiling_layout ceiling_layout_of(const struct model *model)
{
    return describe_layout(model->node_count, model_total_drives(model),
                           &model->pools.items[0]->layout);
}

static void add_size(const struct analysis *analysis, double object_bytes, struct ceiling *ceiling)
{
    struct ceiling_at_size row = {.object_bytes = object_bytes};
    bool known = false;
    for (size_t io = 0; io < IO_COUNT; io++) {
        struct workload workload = analysis->settings.workloads[io];
        workload.object_bytes = object_bytes;
        row.io[io] = rate_of(analysis, &analysis->model, &workload);
        known |= row.io[io].bytes_per_second > 0;
    }
    if (known)
        *APPEND(ceiling->by_size) = row;
}

static void describe_sizes(const struct analysis *analysis, struct ceiling *ceiling)
{
    double asked = ceiling->object_bytes, previous = 0;
    for (size_t i = 0; i < COUNT_OF(object_sizes); i++) {
        if (asked > previous && asked < object_sizes[i])
            add_size(analysis, asked, ceiling);
        add_size(analysis, object_sizes[i], ceiling);
        previous = object_sizes[i];
    }
    if (asked > previous)
        add_size(analysis, asked, ceiling);
}

/* An upload goes to any node, and is no faster than the whole cluster. */
static void describe_one_upload(const struct analysis *analysis, struct ceiling *ceiling)
{
    double most = 0;
    EACH(node, analysis->model.nodes)
        most = fmax(most, cpu_cost_one_upload(node->cpu));
    ceiling->one_upload_bytes_per_second = round(fmin(most, ceiling->put.bytes_per_second));
}

static void describe_question(const struct analysis *analysis, struct ceiling *ceiling)
{
    const struct settings *settings = &analysis->settings;
    const struct workload *workload = &settings->workloads[IO_WRITE];
    ceiling->store = settings->store->name;
    ceiling->store_title = settings->store->title;
    SET(ceiling, store_checked_live, settings->store->checked_live);
    if (settings->store->replicates && ceiling->layout.data == 1)
        ceiling->replicas = ceiling->layout.set_size;
    ceiling->clients = clients_names[workload->clients];
    ceiling->client_net = analysis->model.two_networks && workload->clients != CLIENTS_BUILTIN;
    ceiling->shared_adapter = model_shares_adapter(&analysis->model);
    ceiling->object_bytes = workload->object_bytes;
    if (workload->down.nodes || workload->down.drives)
        ceiling->down = outage_words(&workload->down);
    if (settings->mixed)
        SET(ceiling, get_share, round_fraction(settings->get_share));
}

static void note_drive_method(const struct drive_rating *rating, struct estimate_causes *causes)
{
    double block = rating->method->block_size;
    bool small = block > 0 && block < SMALLEST_SHARD_BYTES;
    if (small && causes->small_block_size <= 0)
        causes->small_block_size = block;
    causes->dd_style |= rating->single && !rating->jbod && !small;
}

static void describe_basis(const struct analysis *analysis, struct ceiling *ceiling)
{
    struct estimate_causes *causes = &ceiling->estimate_causes;
    size_t measured_nodes = 0;
    EACH(node, analysis->fleet.nodes) {
        measured_nodes += fleet_counts(&analysis->fleet, node);
        if (analysis->settings.nic <= 0)
            causes->duplex |= node->nic[WAY_TX].duplex || node->nic[WAY_RX].duplex;
        EACH(drive, node->drives)
            for (enum io io = 0; io < IO_COUNT; io++)
                note_drive_method(&drive->io[io], causes);
    }
    for (enum io io = 0; io < IO_COUNT; io++)
        causes->objects_cpu_bound |= analysis->bounds[io].tightest[0].part.short_of_cpu;
    causes->drive_iops = analysis->settings.planned_iops > 0 && ceiling->by_size.count;
    causes->cores = analysis->settings.planned_cores > 0;
    ceiling->estimate = estimate_causes_present(causes);
    if (measured_nodes != analysis->model.node_count)
        ceiling->projected_from = measured_nodes;
}

static void describe_ceiling(const struct analysis *analysis, struct ceiling *ceiling)
{
    const struct model *model = &analysis->model;
    ceiling->layout = ceiling_layout_of(model);
    ceiling->usable_bytes = analysis->usable_bytes;
    describe_question(analysis, ceiling);
    describe_sizes(analysis, ceiling);
    describe_basis(analysis, ceiling);
    for (size_t i = 0; model->pools.count > 1 && i < model->pools.count; i++) {
        const struct model_pool *from = model->pools.items[i];
        struct ceiling_pool *pool = APPEND(ceiling->pools);
        pool->layout = describe_layout(from->nodes, from->drives, &from->layout);
        SET(pool, share, round_fraction(from->share));
    }
    for (size_t io = 0; io < IO_COUNT; io++)
        if (analysis->bounds[io].count)
            ceiling->io[io] = describe_operation(&analysis->bounds[io], ceiling->object_bytes);
    if (analysis->settings.mixed) {
        struct bounds mixed = bounds_mix(analysis->bounds, analysis->settings.get_share);
        ceiling->mixed = describe_operation(&mixed, ceiling->object_bytes);
    }
    describe_one_upload(analysis, ceiling);
    for (size_t resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (analysis->missing[IO_WRITE][resource] || analysis->missing[IO_READ][resource])
            PUSH(ceiling->missing, resource_names[resource]);
        for (size_t io = 0; io < IO_COUNT; io++)
            if (analysis->bounds[io].count && analysis->missing[io][resource])
                PUSH(ceiling->io[io].missing, resource_names[resource]);
    }
    if (!model->store->has_object_costs)
        PUSH(ceiling->missing, "objects");
}

/* Whether anything was measured, or was to be. An inventory alone is owed no ceiling. */
static bool has_figures(const struct analysis *analysis)
{
    const struct result *result = analysis->result;
    if (result->objects.count && analysis->settings.workloads[IO_WRITE].object_bytes > 0)
        return true;
    return result->has.drive || result->drive.count || result->has.jbod || result->jbod.count ||
           net_section_present(&result->net) || s3_section_present(&result->s3) ||
           result->incomplete;
}

static const char *why_size_is_unknown(const struct analysis *analysis)
{
    const struct object_store *store = analysis->settings.store;
    if (!store->has_object_costs)
        return arena_printf("what an object costs a drive is known only for MinIO, not for %s",
                            store->title);
    EACH(node, analysis->result->objects)
        EACH(drive, node->drives)
            if (drive->skipped)
                return arena_printf("%s on %s was not measured at that size (%s)", drive->path,
                                    node->host, drive->skipped);
    return "not every drive was measured at that size; `hwceil qualify` and `hwceil objects` do it";
}

static void find_coverage(struct analysis *analysis)
{
    for (enum io io = 0; io < IO_COUNT; io++)
        analysis->covered[io] = coverage_find(analysis, io);
}

static int find_bounds(struct analysis *analysis, struct error *why)
{
    int rc = coverage_check(analysis, why);
    if (rc == 0)
        rc = capacities_build(analysis, &analysis->model, why);
    if (rc < 0)
        return rc;
    analysis->laid_out = true;
    analysis->usable_bytes = round(model_usable(&analysis->model).bytes);
    find_coverage(analysis);
    const struct workload *workloads = analysis->settings.workloads;
    for (enum io io = 0; io < IO_COUNT; io++)
        if (analysis->covered[io])
            analysis->bounds[io] = model_bounds(&analysis->model, &workloads[io]);
    if (analysis->bounds[IO_WRITE].count || analysis->bounds[IO_READ].count)
        return 0;
    if (workloads->object_bytes > 0)
        return error_set(why, ENODATA, "for objects of %s, %s",
                         units_binary(workloads->object_bytes).text, why_size_is_unknown(analysis));
    return error_set(why, ENODATA,
                     "no figure can enter one: loopback and reads of unwritten blocks do not "
                     "count, and every drive needs a figure");
}

static void tell_stopped(const struct analysis *analysis)
{
    const struct down *down = &analysis->settings.workloads[IO_WRITE].down;
    for (enum io io = 0; io < IO_COUNT; io++) {
        if (outage_serves(&analysis->model, down, io))
            continue;
        struct finding *finding = analysis_finding(
            analysis, FINDING_NO_QUORUM, NULL, NULL,
            "with %s down, %s stops: too few of the drives that hold an object are up",
            outage_words(down), operation_names[io]);
        if (io == IO_READ && outage_serves(&analysis->model, down, IO_WRITE))
            finding_add_evidence(finding, "new objects get more parity, so those can be read");
    }
}

/* The fewest nodes that meet the requirements, where the nodes at hand have no layout. */
static size_t size_afresh(struct analysis *analysis)
{
    struct error ignored;
    if (analysis->settings.nodes ||
        capacities_gather(analysis, false, &analysis->model, &ignored) < 0)
        return 0;
    find_coverage(analysis);
    return sizing_fewest_nodes(analysis, &analysis->model);
}

/* A plan with no --nodes is for the fewest that will do. */
static int size_plan(struct analysis *analysis, struct error *err)
{
    const char *host = analysis->settings.workloads[IO_WRITE].down.host;
    if (host)
        return outage_refuse_name(host, err);
    struct analysis trial = *analysis;
    analysis->settings.nodes = size_afresh(&trial);
    if (analysis->settings.nodes)
        return 0;
    return error_set(err, EINVAL,
                     "no number of these nodes, up to %d or %d drives, meets the requirements in "
                     "this layout; give --nodes to see what holds them back",
                     LIMIT_HOSTS, LIMIT_DRIVES);
}

/* One server is too few for a node to be down, or for three copies, but more may be bought. */
static bool needs_more_nodes(struct analysis *analysis)
{
    const struct settings *settings = &analysis->settings;
    const struct down *down = &settings->workloads[IO_WRITE].down;
    if (settings->store->scatters || down->nodes || down->drives)
        analysis->result->what_if.fewest_nodes = size_afresh(analysis);
    return analysis->result->what_if.fewest_nodes > 0;
}

int ceiling_derive(struct analysis *analysis, struct error *err)
{
    bool plan = analysis_is_plan(analysis);
    if (!has_figures(analysis) && !plan)
        return 0;
    if (plan && analysis->settings.workloads[IO_WRITE].object_bytes > 0 &&
        !analysis->settings.store->has_object_costs)
        return error_set(err, EINVAL, "%s; leave out --obj.size", why_size_is_unknown(analysis));
    if (plan && !analysis->settings.nodes && !analysis->fleet.nodes.count &&
        !analysis->result->topology.planned && settings_require_of_cluster(&analysis->settings) &&
        size_plan(analysis, err) < 0)
        return -EINVAL;
    struct error why;
    int rc = find_bounds(analysis, &why);
    bool refused = rc == -EINVAL && !needs_more_nodes(analysis);
    if (refused && (analysis->settings.layout_asked || analysis->result->topology.planned))
        return error_set(err, EINVAL, "%s", why.text);
    if (refused)
        analysis_finding(analysis, FINDING_LAYOUT, NULL, NULL, "%s", why.text);
    if (rc < 0) {
        analysis->result->no_ceiling = arena_text(why.text);
        return 0;
    }
    describe_ceiling(analysis, &analysis->result->ceiling);
    tell_stopped(analysis);
    return 0;
}
