/* Tells how each drive stands, for choosing those to measure again before anything is blamed. */
#include "report/judge/analysis.h"
#include "report/report.h"

/* The slowest of many drives may have read low by chance, unless it is this close to its peers. */
#define CLOSE_TO_PEERS 0.95

static struct drive_standing standing_of(const struct fleet_node *node,
                                         const struct fleet_drive *drive)
{
    /* The fleet only reads the result, but our caller owns it and will add to this record. */
    struct drive_standing standing = {.path = drive->path,
                                      .record = (struct jbod_drive *)drive->in_window,
                                      .model = drive->model ? drive->model : ""};
    for (enum io io = 0; io < IO_COUNT; io++) {
        standing.measured |= drive->io[io].measured[0] && !drive->error;
        standing.suspect |= drive->io[io].suspect;
        standing.judged_alone |= node->controller[io].limited;
    }
    return standing;
}

static bool is_in_doubt(const struct fleet_node *node, const struct fleet_drive *drive)
{
    if (drive->error || drive->stalls.stalling)
        return false;
    for (enum io io = 0; io < IO_COUNT; io++)
        if (!node->controller[io].limited && sides_need_repeat(&drive->io[io].sides))
            return true;
    return drive->stalls.in_doubt;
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

static bool ceiling_is_in_doubt(const struct analysis *analysis, enum io io)
{
    struct capacity binding = binding_drive(analysis, io);
    EACH(node, analysis->fleet.nodes) {
        if (node->controller[io].limited)
            return true;
        EACH(drive, node->drives)
            if (text_equal(binding.host, node->host) && text_equal(binding.path, drive->path) &&
                peers_lags(&drive->io[io].peers, CLOSE_TO_PEERS))
                return true;
    }
    return false;
}

struct standings report_standings(struct result *result, const struct options *given)
{
    struct analysis analysis = analysis_begin(result, given, false);
    struct standings standings = {0};
    size_t taken = 1;
    EACH(node, analysis.fleet.nodes) {
        struct node_standing *own = APPEND(standings.nodes);
        own->host = node->host;
        EACH(drive, node->drives) {
            *APPEND(own->drives) = standing_of(node, drive);
            standings.in_doubt |= is_in_doubt(node, drive);
            if (drive->repeats && drive->repeats->count >= taken)
                taken = drive->repeats->count + 1;
        }
    }
    standings.in_doubt &= taken < MOST_DRIVE_MEASUREMENTS;
    for (enum io io = 0; io < IO_COUNT && taken == 1; io++)
        standings.ceiling_in_doubt |= ceiling_is_in_doubt(&analysis, io);
    return standings;
}
