/* Tells how each drive stands, for choosing those to measure again before anything is blamed. */
#include "report/judge/analysis.h"
#include "report/report.h"

static struct drive_standing standing_of(const struct fleet_drive *drive)
{
    /* The fleet only reads the result, but our caller owns it and will add to this record. */
    struct drive_standing standing = {.record = (struct jbod_drive *)drive->in_window,
                                      .model = drive->model ? drive->model : ""};
    for (enum io io = 0; io < IO_COUNT; io++) {
        standing.measured |= drive->io[io].jbod && !drive->error;
        standing.suspect |= drive->io[io].suspect;
        standing.rate[io] = drive->io[io].rate;
        standing.peers_median[io] = drive->io[io].peers.median;
    }
    return standing;
}

/* Empty where no drive sets the ceiling. */
static struct capacity binding_drive(const struct analysis *analysis, enum io io)
{
    struct model model;
    struct error refused;
    if (capacities_build(analysis, &model, &refused) < 0)
        return (struct capacity){0};
    /* What is measured again is the rate of large blocks. */
    struct workload large = {.io = io, .clients = analysis->settings.workloads[io].clients};
    struct bounds bounds = model_bounds(&model, &large);
    if (!bounds.count || bounds.tightest[0].resource != RESOURCE_DRIVE)
        return (struct capacity){0};
    return bounds.tightest[0].part;
}

struct standings report_standings(struct result *result, const struct options *given)
{
    struct analysis analysis = analysis_begin(result, given, false);
    struct capacity binding[IO_COUNT] = {binding_drive(&analysis, IO_WRITE),
                                         binding_drive(&analysis, IO_READ)};
    struct standings standings = {0};
    EACH(node, analysis.fleet.nodes) {
        struct node_standing *own = APPEND(standings.nodes);
        own->host = node->host;
        EACH(drive, node->drives) {
            struct drive_standing *standing = APPEND(own->drives);
            *standing = standing_of(drive);
            for (enum io io = 0; io < IO_COUNT; io++)
                if (text_equal(binding[io].host, node->host) &&
                    text_equal(binding[io].path, drive->path))
                    standings.binding[io] = standing;
        }
    }
    return standings;
}
