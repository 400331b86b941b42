/* How much of the ceiling a live S3 run reached, and when that share should not be trusted. */
#include <math.h>

#include "core/units.h"
#include "report/judge/analysis.h"
#include "report/model/outage.h"

/* In a merged result, an operation from another run carries that run's particulars. */
static bool has_own_run(const struct s3_op_record *operation)
{
    return operation->object_size > 0 || operation->workload || operation->clients;
}

/* Merging puts the run that best suits a ceiling first. Within one run, the fastest stands. */
static const struct s3_op_record *choose_operation(const struct s3_section *s3, enum io io)
{
    const struct s3_op_record *best = NULL;
    EACH(operation, s3->operations) {
        double rate = figure_mean(&operation->done.rate);
        if (!text_equal(operation->op, operation_names[io]) || rate <= 0)
            continue;
        if (!best ||
            (!has_own_run(best) && !has_own_run(operation) && rate > figure_mean(&best->done.rate)))
            best = operation;
    }
    return best;
}

static void explain_excess(const struct analysis *analysis, const struct s3_op_record *operation,
                           enum io io, const struct bounds *bounds)
{
    const struct s3_section *s3 = &analysis->result->s3;
    double achieved = figure_mean(&operation->done.rate);
    bool cache_named = false;
    for (size_t i = 0; i < bounds->count && achieved > ACHIEVED_MARGIN * bounds->tightest[i].allows;
         i++) {
        const struct bound *bound = &bounds->tightest[i];
        const char *excess =
            arena_printf("%s reached %s, above the %s that the %s limit allows",
                         operation_names[io], units_rate(achieved).text,
                         units_rate(bound->allows).text, resource_names[bound->resource]);
        bool storage = bound->resource == RESOURCE_DRIVE || bound->resource == RESOURCE_CONTROLLER;
        if (io != IO_READ || !storage) {
            analysis_finding(analysis, FINDING_ABOVE_CEILING, NULL, NULL, "%s", excess);
            return;
        }
        if (cache_named)
            continue;
        cache_named = true;
        struct finding *finding =
            analysis_finding(analysis, FINDING_PAGE_CACHE, NULL, NULL,
                             "%s, so it was served from the servers' page cache", excess);
        /* The section's working set says nothing of a run with objects of another size. */
        if (s3->working_set_bytes > 0 &&
            (operation->object_size <= 0 || operation->object_size == s3->object_size))
            finding_add_evidence(finding, "the working set was %s",
                                 units_decimal(s3->working_set_bytes).text);
    }
}

/* The mean, where sizes were random. */
static double object_size(const struct s3_section *s3, const struct s3_op_record *operation)
{
    bool is_sections = operation->object_size <= 0 || operation->object_size == s3->object_size;
    if (is_sections && s3->object_size_min > 0 && operation->done.objects > 0)
        return operation->done.rate.bytes / operation->done.objects;
    if (HAS(operation, object_size))
        return operation->object_size;
    if (HAS(s3, object_size) || operation->done.objects <= 0)
        return s3->object_size;
    return operation->done.rate.bytes / operation->done.objects;
}

static void add_caveats(const struct analysis *analysis, const struct s3_op_record *operation,
                        enum io io)
{
    const struct s3_section *s3 = &analysis->result->s3;
    const struct ceiling *ceiling = &analysis->result->ceiling;
    double size = object_size(s3, operation);
    if (size > 0 && ceiling->io[io].achieved_object_bytes <= 0 &&
        size <= minio_store.inline_shard_bytes * (double)ceiling->layout.data)
        analysis_finding(analysis, FINDING_SMALL_OBJECTS, NULL, NULL,
                         "objects of %s are bound by operations, not bytes, so their "
                         "share of the ceiling means little",
                         units_binary(size).text);
    if (text_equal(operation->workload ? operation->workload : s3->workload, "mixed"))
        analysis_finding(analysis, FINDING_MIXED_WORKLOAD, NULL, NULL,
                         "PUT and GET shared the hardware, while each ceiling is for one "
                         "of them alone, so their shares mean little");
    const char *ran = operation->clients ? operation->clients : s3->clients;
    if (ran && !text_equal(ran, ceiling->clients))
        analysis_finding(analysis, FINDING_OTHER_CLIENTS, NULL, NULL,
                         "%s ran with %s clients, but its ceiling is for %s ones",
                         operation_names[io], ran, ceiling->clients);
}

static struct bounds bounds_at(const struct analysis *analysis, struct workload workload,
                               double *object_bytes)
{
    workload.object_bytes = *object_bytes;
    struct bounds bounds = model_bounds(&analysis->model, &workload);
    if (bounds.count)
        return bounds;
    *object_bytes = workload.object_bytes = 0;
    return model_bounds(&analysis->model, &workload);
}

struct bounds achieved_bounds(const struct analysis *analysis, enum io io, double *object_bytes)
{
    return bounds_at(analysis, analysis->settings.workloads[io], object_bytes);
}

static const char *state_words(const struct down *down)
{
    return down->nodes || down->drives ? outage_words(down) : "nothing";
}

/* What was down in the operation's own run, which need not be the newest, nor what --down asks. */
static struct down state_of(const struct analysis *analysis, const struct s3_op_record *operation,
                            enum io io)
{
    const struct merged_run_list *runs = &analysis->result->runs;
    uint64_t run = operation->done.rate.run;
    const struct s3_cluster *cluster = &analysis->result->s3.cluster;
    if (run && run <= runs->count)
        cluster = &runs->items[run - 1]->rest->s3.cluster;
    if (!analysis->live || !cluster->servers.count)
        return analysis->settings.workloads[io].down;
    if (live_same_layout(cluster, analysis->live))
        return live_down(analysis, cluster);
    analysis_finding(analysis, FINDING_LIVE_LAYOUT, NULL, NULL,
                     "%s ran when the cluster had another layout, so its share of the ceiling "
                     "means little",
                     operation_names[io])
        ->remedy = "Give `hwceil report` the S3 results of one layout at a time.";
    return analysis->settings.workloads[io].down;
}

void achieved_derive(const struct analysis *analysis)
{
    for (enum io io = 0; io < IO_COUNT; io++) {
        const struct s3_op_record *operation = choose_operation(&analysis->result->s3, io);
        if (!operation || !analysis->bounds[io].count)
            continue;
        struct ceiling_rate *ceiling = &analysis->result->ceiling.io[io];
        struct workload workload = analysis->settings.workloads[io];
        const char *shown = state_words(&workload.down);
        workload.down = state_of(analysis, operation, io);
        double object_bytes = round(object_size(&analysis->result->s3, operation));
        struct bounds bounds = bounds_at(analysis, workload, &object_bytes);
        if (bounds.tightest[0].allows <= 0)
            continue;
        if (!text_equal(shown, state_words(&workload.down)))
            ceiling->achieved_down = state_words(&workload.down);
        ceiling->achieved_object_bytes = object_bytes;
        if (object_bytes > 0 || analysis->result->ceiling.object_bytes > 0 ||
            ceiling->achieved_down)
            ceiling->achieved_ceiling_bytes_per_second = round(bounds.tightest[0].allows);
        double achieved = figure_mean(&operation->done.rate);
        SET(ceiling, achieved_bytes_per_second, round(achieved));
        SET(ceiling, achieved_fraction, round_fraction(achieved / bounds.tightest[0].allows));
        explain_excess(analysis, operation, io, &bounds);
        add_caveats(analysis, operation, io);
    }
}
