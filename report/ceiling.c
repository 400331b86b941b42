/* Writes the document's `ceiling`, or says why there is none. */
#include <math.h>

#include "report/analysis.h"
#include "report/findings.h"

void ceiling_set_fraction(json_t *object, const char *key, double value)
{
    doc_set_real(object, key, round(value * 1e6) / 1e6);
}

static json_t *part_json(const struct bound *bound)
{
    json_t *part = json_object();
    doc_set_str(part, "resource", resource_names[bound->resource]);
    doc_set_str(part, "host", bound->part.host);
    doc_set_str(part, "path", bound->part.path);
    doc_set_str(part, "direction", bound->direction);
    return part;
}

json_t *ceiling_bound_json(const struct bound *bound)
{
    json_t *result = json_object();
    doc_set_whole(result, "bytes_per_second", bound->allows);
    doc_set(result, "bound_by", part_json(bound));
    return result;
}

static json_t *operation_json(const struct bounds *bounds)
{
    json_t *operation = ceiling_bound_json(&bounds->tightest[0]);
    for (const struct bound *bound = bounds->tightest; bound < bounds->tightest + bounds->count;
         bound++) {
        json_t *resource = part_json(bound);
        doc_set_whole(resource, "capacity_bytes_per_second", bound->part.rate);
        doc_set_whole(resource, "bytes_per_second", bound->allows);
        ceiling_set_fraction(resource, "headroom", bound->allows / bounds->tightest[0].allows - 1);
        json_array_append_new(doc_array(operation, "resources"), resource);
    }
    return operation;
}

static json_t *layout_json(size_t nodes, size_t drives, const struct layout *layout)
{
    json_t *result = json_object();
    doc_set_uint(result, "nodes", nodes);
    doc_set_uint(result, "drives", drives);
    doc_set_uint(result, "set_size", layout->set_size);
    doc_set_uint(result, "data", layout->data);
    doc_set_uint(result, "parity", layout->parity);
    return result;
}

static void add_missing(json_t *object, const bool *missing)
{
    for (size_t resource = 0; resource < RESOURCE_COUNT; resource++)
        if (missing[resource])
            json_array_append_new(doc_array(object, "missing"),
                                  json_string(resource_names[resource]));
}

static json_t *ceiling_json(const struct analysis *analysis)
{
    const struct model *model = &analysis->model;
    const struct coverage *coverage = &analysis->coverage;
    size_t nodes = model_total_nodes(model);
    json_t *ceiling = layout_json(nodes, model_total_drives(model), &model->pools[0].layout);
    doc_set_str(ceiling, "clients", clients_names[model->clients]);
    if (coverage->measured_nodes && coverage->measured_nodes != nodes)
        doc_set_uint(ceiling, "projected_from", coverage->measured_nodes);
    if (coverage->estimate)
        doc_set_bool(ceiling, "estimate", true);
    bool missing[RESOURCE_COUNT];
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        missing[i] = coverage->missing[IO_WRITE][i] || coverage->missing[IO_READ][i];
    add_missing(ceiling, missing);
    for (size_t i = 0; model->pool_count > 1 && i < model->pool_count; i++) {
        const struct model_pool *from = &model->pools[i];
        json_t *pool = layout_json(from->nodes, from->drives, &from->layout);
        ceiling_set_fraction(pool, "share", from->share);
        json_array_append_new(doc_array(ceiling, "pools"), pool);
    }
    for (size_t io = 0; io < IO_COUNT; io++) {
        if (!analysis->bounds[io].count)
            continue;
        json_t *operation = operation_json(&analysis->bounds[io]);
        add_missing(operation, coverage->missing[io]);
        doc_set(ceiling, operation_keys[io], operation);
    }
    return ceiling;
}

static void note_gap(const struct analysis *analysis, enum io io)
{
    json_t *finding =
        findings_add(analysis->doc, SEVERITY_INFO, "not-measured",
                     analysis->coverage.gap_node[io]->host, analysis->coverage.gap_drive[io]->path,
                     "has no usable %s figure while other drives have, so there is no %s ceiling",
                     io_keys[io], operation_names[io]);
    doc_set_format(finding, "remedy", "Measure the %ss of every drive.", io_keys[io]);
}

static bool has_figures(const struct analysis *analysis)
{
    static const char *const sections[] = {"drive", "jbod", "net", "s3"};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (doc_get(analysis->doc, sections[i]))
            return true;
    return doc_bool(analysis->doc, "incomplete") ||
           cluster_model_is_planned(&analysis->survey, &analysis->settings);
}

static int find_bounds(struct analysis *analysis, struct error *why)
{
    const struct survey *survey = &analysis->survey;
    int rc = coverage_check(survey, &analysis->settings, why);
    if (rc == 0)
        rc = cluster_model_build(survey, &analysis->settings, false, &analysis->model, why);
    if (rc < 0)
        return rc;
    coverage_find(survey, &analysis->settings, &analysis->model, &analysis->coverage);
    for (enum io io = 0; io < IO_COUNT; io++) {
        if (analysis->coverage.gap_drive[io])
            note_gap(analysis, io);
        else
            analysis->bounds[io] = model_bounds(&analysis->model, io);
    }
    if (!analysis->bounds[IO_WRITE].count && !analysis->bounds[IO_READ].count)
        return error_set(why, ENODATA,
                         "no figure can enter one: loopback and reads of unwritten blocks do not "
                         "count, and every drive needs a figure");
    return 0;
}

int ceiling_derive(struct analysis *analysis, struct error *err)
{
    if (!has_figures(analysis))
        return 0;
    struct error why;
    int rc = find_bounds(analysis, &why);
    if (rc == 0) {
        doc_set(analysis->doc, "ceiling", ceiling_json(analysis));
        return 0;
    }
    if (rc == -EINVAL && analysis->settings.layout_asked)
        return error_set(err, EINVAL, "%s", why.text);
    doc_set_str(analysis->doc, "no_ceiling", why.text);
    if (rc == -EINVAL)
        doc_set_str(
            findings_add(analysis->doc, SEVERITY_WARN, "layout", NULL, NULL, "%s", why.text),
            "remedy",
            "The measurements stand. Give them to `hwceil report` with --nodes, --drives, "
            "--set-size or --parity for the layout you will use.");
    return 0;
}
