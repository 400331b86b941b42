/* slow-drive, controller and slow-node. */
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
    enum io io = drive->io[IO_WRITE].slow ? IO_WRITE : IO_READ;
    const struct drive_rating *rating = &drive->io[io];
    if (rating->alone)
        finding_add_evidence(finding, "measured again by itself, it %ss %s", io_keys[io],
                             units_rate(figure_rate(rating->alone)).text);
    else
        finding->remedy = arena_printf("Confirm it with `hwceil qualify`. %s", finding->remedy);
    reproduce_drive(finding, drive, io);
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
    if (first == IO_COUNT)
        return;
    struct finding *finding = analysis_finding(analysis, FINDING_CONTROLLER, node->host, NULL, "%s",
                                               text_string(&message));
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
    if (loaded > 0 && loaded < SHARED_LIMIT * idle)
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
        for (size_t io = 0; window && io < IO_COUNT; io++)
            describe_drop(&drops, drive_words[io], &window->io[io],
                          figure_rate(&node->jbod->io[io]));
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
        EACH(drive, node->drives)
            report_slow_drive(analysis, node, drive);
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
