/* Sets the result's `ceiling`, or says why there is none. */
#include <math.h>

#include "report/judge/analysis.h"

/* MinIO's shards are at least this large, so smaller test blocks understate a drive. */
#define SMALLEST_SHARD_BYTES 65536

struct ceiling_rate ceiling_of_bound(const struct bound *bound)
{
    struct ceiling_rate rate = {.bound_by = {.resource = resource_names[bound->resource],
                                             .host = bound->part.host,
                                             .path = bound->part.path,
                                             .direction = bound->direction}};
    SET(&rate, bytes_per_second, round(bound->allows));
    return rate;
}

static struct ceiling_rate describe_operation(const struct bounds *bounds)
{
    const struct bound *first = bounds->tightest;
    struct ceiling_rate rate = ceiling_of_bound(first);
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
    ceiling->estimate = estimate_causes_present(causes);
    if (measured_nodes != analysis->model.node_count)
        ceiling->projected_from = measured_nodes;
}

static void describe_ceiling(const struct analysis *analysis, struct ceiling *ceiling)
{
    const struct model *model = &analysis->model;
    ceiling->layout = describe_layout(model->node_count, model_total_drives(model),
                                      &model->pools.items[0]->layout);
    ceiling->clients = clients_names[analysis->settings.workloads[IO_WRITE].clients];
    describe_basis(analysis, ceiling);
    for (size_t i = 0; model->pools.count > 1 && i < model->pools.count; i++) {
        const struct model_pool *from = model->pools.items[i];
        struct ceiling_pool *pool = APPEND(ceiling->pools);
        pool->layout = describe_layout(from->nodes, from->drives, &from->layout);
        SET(pool, share, round_fraction(from->share));
    }
    for (size_t io = 0; io < IO_COUNT; io++)
        if (analysis->bounds[io].count)
            ceiling->io[io] = describe_operation(&analysis->bounds[io]);
    for (size_t resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (analysis->missing[IO_WRITE][resource] || analysis->missing[IO_READ][resource])
            PUSH(ceiling->missing, resource_names[resource]);
        for (size_t io = 0; io < IO_COUNT; io++)
            if (analysis->bounds[io].count && analysis->missing[io][resource])
                PUSH(ceiling->io[io].missing, resource_names[resource]);
    }
}

/* Whether anything was measured, or was to be. An inventory alone is owed no ceiling. */
static bool has_figures(const struct result *result)
{
    return result->has.drive || result->drive.count || result->has.jbod || result->jbod.count ||
           net_section_present(&result->net) || s3_section_present(&result->s3) ||
           result->incomplete;
}

static int find_bounds(struct analysis *analysis, struct error *why)
{
    int rc = coverage_check(analysis, why);
    if (rc == 0)
        rc = capacities_build(analysis, false, &analysis->model, why);
    if (rc < 0)
        return rc;
    for (enum io io = 0; io < IO_COUNT; io++)
        if (coverage_find(analysis, io))
            analysis->bounds[io] =
                model_bounds(&analysis->model, &analysis->settings.workloads[io]);
    if (!analysis->bounds[IO_WRITE].count && !analysis->bounds[IO_READ].count)
        return error_set(why, ENODATA,
                         "no figure can enter one: loopback and reads of unwritten blocks do not "
                         "count, and every drive needs a figure");
    return 0;
}

int ceiling_derive(struct analysis *analysis, struct error *err)
{
    if (!has_figures(analysis->result) && !analysis_is_plan(analysis))
        return 0;
    struct error why;
    int rc = find_bounds(analysis, &why);
    if (rc == -EINVAL && analysis->settings.layout_asked)
        return error_set(err, EINVAL, "%s", why.text);
    if (rc == -EINVAL)
        analysis_finding(analysis, FINDING_LAYOUT, NULL, NULL, "%s", why.text);
    if (rc < 0)
        analysis->result->no_ceiling = arena_text(why.text);
    else
        describe_ceiling(analysis, &analysis->result->ceiling);
    return 0;
}
