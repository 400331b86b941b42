/* How much of the ceiling a live S3 run reached, and when that share should not be trusted. */
#include "core/units.h"
#include "report/analysis.h"
#include "report/findings.h"

/* The model and the probes are each good to a few percent. */
#define MARGIN 1.03
/* Up to this much for each data shard, MinIO stores an object inside its metadata. */
#define INLINE_SHARD_BYTES (128.0 * 1024)

/* In a merged document, operations from different runs carry their own run's particulars. */
static const json_t *holder_of(const json_t *s3, const json_t *operation, const char *key)
{
    return doc_get(operation, key) ? operation : s3;
}

static const json_t *best_operation(const json_t *s3, enum io io)
{
    const json_t *best = NULL;
    DOC_EACH(operation, doc_get(s3, "operations"))
        if (text_equal(doc_str(operation, "op", NULL), operation_names[io]) &&
            !doc_get(operation, "error") &&
            doc_real(operation, "bytes_per_second", 0) > doc_real(best, "bytes_per_second", 0))
            best = operation;
    return best;
}

static void explain_excess(const struct analysis *analysis, enum io io, double achieved)
{
    const struct bounds *bounds = &analysis->bounds[io];
    bool cache_named = false;
    for (size_t i = 0; i < bounds->count && achieved > MARGIN * bounds->tightest[i].allows; i++) {
        const struct bound *bound = &bounds->tightest[i];
        bool cacheable = io == IO_READ && bound->resource <= RESOURCE_CONTROLLER;
        if (cacheable && cache_named)
            continue;
        json_t *finding =
            findings_add(analysis->doc, SEVERITY_INFO, cacheable ? "page-cache" : "above-ceiling",
                         NULL, NULL, "%s reached %s, above the %s that the %s limit allows%s",
                         operation_names[io], units_rate(achieved).text,
                         units_rate(bound->allows).text, resource_names[bound->resource],
                         cacheable ? ", so it was served from the servers' page cache" : "");
        if (!cacheable) {
            doc_set_str(finding, "remedy",
                        "Check that --parity, --clients and the nodes are those of the live "
                        "cluster, and that it does not compress. A ceiling from dd-style figures "
                        "can be beaten; measure with `hwceil qualify`.");
            return;
        }
        cache_named = true;
        double working_set = doc_real(doc_get(analysis->doc, "s3"), "working_set_bytes", 0);
        if (working_set > 0)
            findings_add_evidence(finding, "the working set was %s",
                                  units_decimal(working_set).text);
        doc_set_str(finding, "remedy",
                    "To measure the drives, read more objects than fit in the servers' memory.");
    }
}

static void add_caveats(const struct analysis *analysis, const json_t *operation, enum io io)
{
    const json_t *s3 = doc_get(analysis->doc, "s3");
    double objects = doc_real(operation, "objects", 0);
    double mean_size = objects > 0 ? doc_real(operation, "bytes", 0) / objects : 0;
    double size = doc_real(holder_of(s3, operation, "object_size"), "object_size", mean_size);
    if (size > 0 && size <= INLINE_SHARD_BYTES * analysis->model.pools[0].layout.data)
        doc_set_str(findings_add(analysis->doc, SEVERITY_INFO, "small-objects", NULL, NULL,
                                 "objects of %s are bound by operations, not bytes, so their "
                                 "share of the ceiling means little",
                                 units_binary(size).text),
                    "remedy", "Compare with the ceiling at --obj.size 64MiB.");
    if (text_equal(doc_str(holder_of(s3, operation, "workload"), "workload", NULL), "mixed"))
        doc_set_str(findings_add(analysis->doc, SEVERITY_INFO, "mixed-workload", NULL, NULL,
                                 "PUT and GET shared the hardware, while each ceiling is for one "
                                 "of them alone, so their shares mean little"),
                    "remedy", "Compare with `hwceil s3 put`, `get` or `speedtest`.");
    const char *ran = doc_str(holder_of(s3, operation, "clients"), "clients", NULL);
    const char *assumed = clients_names[analysis->model.clients];
    if (ran && !text_equal(ran, assumed))
        findings_add(analysis->doc, SEVERITY_INFO, "other-clients", NULL, NULL,
                     "%s ran with %s clients, but its ceiling is for %s ones", operation_names[io],
                     ran, assumed);
}

void achieved_derive(const struct analysis *analysis)
{
    for (enum io io = 0; io < IO_COUNT; io++) {
        const json_t *operation = best_operation(doc_get(analysis->doc, "s3"), io);
        json_t *ceiling = doc_get(doc_get(analysis->doc, "ceiling"), operation_keys[io]);
        if (!operation || !ceiling)
            continue;
        double achieved = doc_real(operation, "bytes_per_second", 0);
        doc_set_whole(ceiling, "achieved_bytes_per_second", achieved);
        ceiling_set_fraction(ceiling, "achieved_fraction",
                             achieved / analysis->bounds[io].tightest[0].allows);
        explain_excess(analysis, io, achieved);
        add_caveats(analysis, operation, io);
    }
}
