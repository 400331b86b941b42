/* slow-drive, controller and slow-node, and `unsteady` where the figures allow none of them. */
#include <math.h>

#include "core/map.h"
#include "core/units.h"
#include "report/judge/analysis.h"
#include "report/judge/reproduce.h"

/* What goes before the next clause of a message. */
static const char *separator(const struct text *message, const char *mark)
{
    return message->length ? mark : "";
}

static bool only_warns(const struct fleet_drive *drive)
{
    for (enum io io = 0; io < IO_COUNT; io++)
        if (drive->io[io].slow && !peers_only_warn(&drive->io[io].peers, &drive->io[io].sides))
            return false;
    return drive->io[IO_WRITE].slow || drive->io[IO_READ].slow;
}

static void explain_slow_drive(struct finding *finding, const struct analysis *analysis,
                               const struct fleet_node *node, struct fleet_drive *drive)
{
    enum io io = drive->io[IO_WRITE].slow ? IO_WRITE : IO_READ;
    const struct drive_rating *rating = &drive->io[io];
    double alone = figure_rate(rating->alone);
    if (rating->sides.confirmed)
        finding_add_evidence(finding, "it was slow in %u measurements of %u under the same load",
                             rating->sides.past, rating->sides.taken);
    if (rating->alone)
        finding_add_evidence(finding, "measured again by itself%s, it %ss %s",
                             rating->alone->run ? " in an earlier run" : "", io_keys[io],
                             units_rate(alone).text);
    if (rating->sides.confirmed && alone * analysis->settings.floor > rating->rate) {
        finding->remedy = "It is slow only beside its neighbours. Check its mounting for "
                          "vibration, and the cable, expander or PCIe switch that they share.";
        reproduce_node(finding, node, io);
        return;
    }
    if (rating->peers.outpaced)
        finding->remedy = "Like drives fall into two groups, and most are in the slow one. Compare "
                          "their firmware, write cache setting, links and controllers.";
    if (!rating->alone && !rating->sides.confirmed)
        finding->remedy = arena_printf("Confirm it with `hwceil qualify`. %s", finding->remedy);
    reproduce_drive(finding, drive, io);
}

static void report_slow_drive(const struct analysis *analysis, const struct fleet_node *node,
                              struct fleet_drive *drive)
{
    AUTO_TEXT struct text message = {0};
    for (enum io io = 0; io < IO_COUNT; io++)
        if (drive->io[io].slow)
            text_printf(&message, "%s%ss %s", separator(&message, "; "), io_keys[io],
                        describe_lag(&drive->io[io].peers));
    if (!message.length && drive->error && !result_unfinished(analysis->result))
        text_printf(&message, "it has no rate: %s", drive->error);
    if (!message.length)
        return;
    struct finding *finding = analysis_finding(analysis, FINDING_SLOW_DRIVE, node->host,
                                               drive->path, "%s", text_string(&message));
    if (only_warns(drive))
        finding->severity = SEVERITY_WARN;
    explain_slow_drive(finding, analysis, node, drive);
}

static void report_unsteady_drive(const struct analysis *analysis, const struct fleet_node *node,
                                  const struct fleet_drive *drive)
{
    enum io io = drive->io[IO_WRITE].unsteady ? IO_WRITE : IO_READ;
    const struct drive_rating *rating = &drive->io[io];
    bool explained = drive->io[!io].slow || drive->stalls.stalling || drive->stalls.unsteady;
    /* The probe has raised `cpu-bound` for its first measurement. */
    if (!rating->unsteady || explained || rating->measured[0]->cpu_bound)
        return;
    const char *cause = "which does not tell whether it is slow";
    const char *remedy = "Run again with a longer --duration, while nothing else uses the server.";
    for (size_t i = 0; i < MOST_DRIVE_MEASUREMENTS; i++) {
        if (rating->measured[i] && rating->measured[i]->contended) {
            cause = "but something else was using it";
            remedy = "Stop the other work on this drive, and run again.";
        }
    }
    struct finding *finding = analysis_finding(analysis, FINDING_UNSTEADY, node->host, drive->path,
                                               "it %ss between %s and %s, %s", io_keys[io],
                                               units_rate(rating->interval.low).text,
                                               units_rate(rating->interval.high).text, cause);
    finding->remedy = remedy;
}

static void describe_controller(struct text *message, const struct controller_rating *controller,
                                enum io io)
{
    text_add(message, separator(message, "; "));
    if (controller->limited)
        text_printf(message, "its drives %s %s together, %.0f%% of the %s they add up to alone",
                    io_keys[io], units_rate(controller->total).text,
                    100 * controller->total / controller->sum_alone,
                    units_rate(controller->sum_alone).text);
    else
        text_printf(message,
                    "%zu of its drives %s far slower beside the others than alone, so the ceiling, "
                    "which takes their rate alone, may be too high",
                    controller->held_apart, io_keys[io]);
}

static bool is_doubtful(const struct controller_rating *controller)
{
    if (!controller->limited)
        return !controller->held_apart;
    return interval_side(controller->interval, SHARED_LIMIT * controller->sum_alone) != SIDE_PAST;
}

static void report_controller(const struct analysis *analysis, const struct fleet_node *node)
{
    AUTO_TEXT struct text message = {0};
    enum io first = IO_COUNT;
    for (enum io io = 0; io < IO_COUNT; io++) {
        if (!node->controller[io].limited && !node->controller[io].held_apart)
            continue;
        describe_controller(&message, &node->controller[io], io);
        if (first == IO_COUNT)
            first = io;
    }
    bool stalls = false; /* which explain a low total, and have their own finding */
    EACH(drive, node->drives)
        stalls |= drive->stalls.stalling;
    bool doubtful =
        is_doubtful(&node->controller[IO_WRITE]) && is_doubtful(&node->controller[IO_READ]);
    if (first == IO_COUNT || (doubtful && stalls))
        return;
    enum finding_code code = doubtful ? FINDING_UNSTEADY : FINDING_CONTROLLER;
    struct finding *finding =
        analysis_finding(analysis, code, node->host, NULL, "%s", text_string(&message));
    if (doubtful) {
        finding->remedy = "The total varied too much to blame the controller. Run again with a "
                          "longer --duration, while nothing else uses the server.";
        return;
    }
    if (node->controller[first].from_single)
        finding_add_evidence(finding, "the rates alone are dd-style, and disks that seek lose "
                                      "speed with more streams; `hwceil qualify` compares like "
                                      "with like");
    reproduce_node(finding, node, first);
}

/* A total cannot tell a slow drive from a slow controller, or from a node with fewer drives. */
static void report_slow_total(const struct analysis *analysis, const struct fleet_node *node)
{
    AUTO_TEXT struct text message = {0};
    for (enum io io = 0; io < IO_COUNT; io++)
        if (peers_lags(&node->controller[io].peers, analysis->settings.floor))
            text_printf(&message, "%sin all, it %ss %s", separator(&message, "; "), io_keys[io],
                        describe_lag(&node->controller[io].peers));
    if (message.length)
        analysis_finding(analysis, FINDING_SLOW_NODE, node->host, NULL, "%s", message.data);
}

static void describe_drop(struct text *message, const char *what, const struct figure *together,
                          double idle)
{
    double loaded = figure_rate(together);
    if (interval_side(figure_interval(together), SHARED_LIMIT * idle) == SIDE_PAST)
        text_printf(message, "%s%s from %s to %s", separator(message, ", "), what,
                    units_rate(idle).text, units_rate(loaded).text);
}

static void report_drops(const struct analysis *analysis, const char *host, const char *drops)
{
    const struct net_link_list *links = &analysis->result->together.net.links;
    bool loopback = links->count && links->items[0]->rate.loopback;
    struct finding *finding = analysis_finding(analysis, FINDING_CONTROLLER, host, NULL,
                                               "with drives and %s loaded together, %s",
                                               loopback ? "loopback" : "network", drops);
    finding->remedy = "They share a PCIe switch, a socket's lanes, memory or CPU, which the "
                      "ceiling does not count. Move the NIC or the drives to other slots.";
    if (loopback) {
        finding->severity = SEVERITY_INFO;
        finding->remedy = "Loopback takes all the CPU it can get, so this is no fault by itself. "
                          "Test the real NICs with --hosts.";
    }
}

static void index_nics(struct map *index, const struct net_section *net)
{
    EACH(record, net->nodes)
        map_put(index, record->host, NULL, record);
}

static void report_together(const struct analysis *analysis)
{
    static const char *const drive_words[] = {"drive writes fall", "drive reads fall"};
    static const char *const net_words[] = {"sending falls", "receiving falls"};
    const struct combined_load *together = &analysis->result->together;
    AUTO_MAP struct map windows = {0}, loaded_nics = {0}, idle_nics = {0}, nics = {0};
    EACH(window, together->jbod)
        map_put(&windows, window->host, NULL, window);
    index_nics(&loaded_nics, &together->net);
    index_nics(&idle_nics, &together->net_alone);
    index_nics(&nics, &analysis->result->net);
    EACH(node, analysis->fleet.nodes) {
        AUTO_TEXT struct text drops = {0};
        const struct jbod_node *window = map_get(&windows, node->host, NULL);
        const struct net_node *loaded = map_get(&loaded_nics, node->host, NULL);
        const struct net_node *idle = map_get(&idle_nics, node->host, NULL);
        const struct net_node *nic = map_get(&nics, node->host, NULL);
        for (enum io io = 0; window && io < IO_COUNT; io++)
            describe_drop(&drops, drive_words[io], &window->io[io],
                          interval_of_repeats(&node->jbod->io[io], &node->jbod->repeats, io).rate);
        for (size_t way = 0; loaded && idle && way < WAY_COUNT; way++) {
            /* A short window can read above the NIC's capacity, by a switch's or shaper's burst. */
            double before = figure_rate(&idle->way[way]);
            if (nic && figure_rate(&nic->way[way]) > 0)
                before = fmin(before, figure_rate(&nic->way[way]));
            describe_drop(&drops, net_words[way], &loaded->way[way], before);
        }
        if (drops.length)
            report_drops(analysis, node->host, drops.data);
    }
}

void drive_findings_derive(const struct analysis *analysis)
{
    EACH(node, analysis->fleet.nodes) {
        EACH(drive, node->drives) {
            report_slow_drive(analysis, node, drive);
            report_unsteady_drive(analysis, node, drive);
        }
        drive_stalls_report(analysis, node);
        report_controller(analysis, node);
        if (!node->drives.count)
            report_slow_total(analysis, node);
    }
    report_together(analysis);
    double block = analysis->result->ceiling.estimate_causes.small_block_size;
    if (block > 0)
        analysis_finding(analysis, FINDING_SMALL_BLOCKS, NULL, NULL,
                         "the ceiling rests on blocks of %s; MinIO moves larger ones, so it can "
                         "beat this figure",
                         units_binary(block).text);
}
