/* Holds each run of a trial against the ceiling for its own parity and size of object. */
#include <inttypes.h>
#include <string.h>

#include "core/units.h"
#include "report/judge/analysis.h"
#include "result/trial.h"

/* The same hardware, laid out as the run's servers were. Gives why that cannot be done, or NULL. */
static const char *lay_out_as(const struct trial_run *run, struct analysis *own)
{
    struct settings *settings = &own->settings;
    settings->store = &minio_store;
    settings->layout.parity = (int)run->layout.parity;
    if (own->result->topology.pools.count < 2)
        settings->layout.set_size = (unsigned)run->layout.set_size;
    for (enum io io = 0; io < IO_COUNT; io++)
        settings->workloads[io] = (struct workload){io, .clients = clients_named(run->clients)};
    if (!ceiling_present(&own->result->ceiling))
        return own->result->no_ceiling;
    struct error why;
    if (capacities_gather(own, false, &own->model, &why) < 0)
        return arena_text(why.text);
    size_t nodes = own->model.node_count, drives = model_total_drives(&own->model);
    if (nodes != run->layout.nodes || drives != run->layout.drives)
        return arena_printf(
            "the hardware's figures are for %zu drives on %zu node%s, and the trial "
            "had %" PRIu64 " on %" PRIu64 "; --nodes and --drives project them",
            drives, nodes, nodes == 1 ? "" : "s", run->layout.drives, run->layout.nodes);
    return model_lay_out(&own->model, settings->layout, &why) < 0 ? arena_text(why.text) : NULL;
}

static void compare(const struct analysis *own, struct trial_run *run, enum io io)
{
    struct trial_rate *live = &run->io[io];
    double achieved = figure_mean(&live->done.rate), object_bytes = run->object_bytes;
    struct bounds bounds = achieved_bounds(own, io, &object_bytes);
    if (!bounds.count || bounds.tightest[0].allows <= 0)
        return;
    live->ceiling = ceiling_of_bound(bounds.tightest);
    live->ceiling.achieved_object_bytes = object_bytes;
    if (achieved <= 0)
        return;
    SET(live, achieved_fraction, round_fraction(achieved / bounds.tightest[0].allows));
    if (live->achieved_fraction > ACHIEVED_MARGIN)
        analysis_finding(own, FINDING_ABOVE_CEILING, NULL, NULL,
                         "at %s, %s reached %s, above the %s that the %s limit allows",
                         trial_run_name(run), operation_names[io], units_rate(achieved).text,
                         units_rate(bounds.tightest[0].allows).text,
                         live->ceiling.bound_by.resource);
}

/* The remedies that name options of `s3` get those of `trial`. */
static void judge_window(const struct analysis *own, struct watch_window *window, size_t set_size)
{
    const struct finding_list *findings = &own->result->findings;
    size_t first = findings->count;
    watch_judge(own, window, set_size);
    for (size_t i = first; i < findings->count; i++) {
        struct finding *finding = findings->items[i];
        if (finding_is(finding, FINDING_UNSATURATED) && !text_equal(window->limit, "network"))
            finding->remedy = "Try a higher --concurrent, or larger objects.";
        if (finding->remedy && strstr(finding->remedy, "--hosts"))
            finding->remedy = "The servers may do more: give more --generators.";
    }
}

void trial_derive(struct result *result, const struct options *given)
{
    if (!result->trial.runs.count)
        return;
    /* Begun afresh: the shape and the outages of a live cluster in the result are not the trial's.
     */
    const struct analysis bare = analysis_begin(result, given, true);
    EACH(run, result->trial.runs) {
        struct analysis own = bare;
        trial_run_drop_judged(run);
        run->no_ceiling = lay_out_as(run, &own);
        for (enum io io = 0; io < IO_COUNT; io++) {
            if (!run->no_ceiling && ceiling_present(&result->ceiling))
                compare(&own, run, io);
            if (run->io[io].watch)
                judge_window(&own, run->io[io].watch, run->layout.set_size);
        }
    }
}
