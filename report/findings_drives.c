/* slow-drive, controller and slow-node. */
#include "core/units.h"
#include "report/analysis.h"
#include "report/findings.h"
#include "report/reproduce.h"

/* MinIO's shards are at least this large, so smaller test blocks understate a drive. */
#define SMALLEST_SHARD_BYTES 65536

static void describe_slow(struct text *message, const struct drive_figures *figures, enum io io,
                          double floor)
{
    text_printf(message, "%s%ss ", message->length ? "; " : "", io_keys[io]);
    bool by_rate = figures->rate < floor * figures->peers.median;
    findings_describe_lag(message, by_rate ? figures->rate : survey_rate(figures->jbod),
                          figures->peers.median, figures->peers.count);
}

static void report_slow_drive(const struct analysis *analysis, const struct survey_node *node,
                              const struct survey_drive *drive)
{
    AUTO_TEXT struct text message = {0};
    for (enum io io = 0; io < IO_COUNT; io++)
        if (drive->io[io].slow)
            describe_slow(&message, &drive->io[io], io, analysis->settings.floor);
    if (!message.length && drive->error && !findings_unfinished(analysis->doc))
        text_printf(&message, "it has no rate: %s", drive->error);
    if (!message.length)
        return;
    json_t *finding = findings_add(analysis->doc, SEVERITY_FAIL, "slow-drive", node->host,
                                   drive->path, "%s", text_string(&message));
    enum io io = drive->io[IO_WRITE].slow ? IO_WRITE : IO_READ;
    const struct drive_figures *figures = &drive->io[io];
    if (figures->alone)
        findings_add_evidence(finding, "measured again by itself, it %ss %s", io_keys[io],
                              units_rate(survey_rate(figures->alone)).text);
    doc_set_format(finding, "remedy",
                   "%sCheck its link, cable, firmware and temperature, and try it in another bay; "
                   "replace it if it stays slow. Every object waits for its slowest drive.",
                   figures->alone ? "" : "Confirm it with `hwceil qualify`. ");
    reproduce_drive(finding, drive, io);
}

static void describe_controller(struct text *message, const struct controller_figures *controller,
                                enum io io)
{
    text_add(message, message->length ? "; " : "");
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

static void report_controller(const struct analysis *analysis, const struct survey_node *node)
{
    AUTO_TEXT struct text message = {0};
    enum io first = IO_COUNT;
    for (enum io io = 0; io < IO_COUNT; io++) {
        if (!node->controller[io].limited && !node->controller[io].held_apart)
            continue;
        describe_controller(&message, &node->controller[io], io);
        first = first == IO_COUNT ? io : first;
    }
    if (first == IO_COUNT)
        return;
    json_t *finding = findings_add(analysis->doc, SEVERITY_WARN, "controller", node->host, NULL,
                                   "%s", text_string(&message));
    if (node->controller[first].from_single)
        findings_add_evidence(finding, "the rates alone are dd-style, and disks that seek lose "
                                       "speed with more streams; `hwceil qualify` compares like "
                                       "with like");
    doc_set_str(finding, "remedy",
                "Look at what the drives share: the HBA or RAID card and its PCIe link, an "
                "expander, a PCIe switch or the CPU. Spread them over more or wider paths.");
    reproduce_node(finding, node, first);
}

/* A total cannot tell a slow drive from a slow controller, or from a node with fewer drives. */
static void report_slow_total(const struct analysis *analysis, const struct survey_node *node)
{
    AUTO_TEXT struct text message = {0};
    for (enum io io = 0; io < IO_COUNT; io++) {
        const struct controller_figures *together = &node->controller[io];
        if (together->total >= analysis->settings.floor * together->peers.median)
            continue;
        text_printf(&message, "%sin all, it %ss ", message.length ? "; " : "", io_keys[io]);
        findings_describe_lag(&message, together->total, together->peers.median,
                              together->peers.count);
    }
    if (message.length)
        doc_set_str(findings_add(analysis->doc, SEVERITY_WARN, "slow-node", node->host, NULL, "%s",
                                 message.data),
                    "remedy",
                    "Only its total is known. Measure each drive, with `hwceil qualify` or "
                    "`dperf -v`, to see whether a drive or the controller is slow.");
}

static void describe_drop(struct text *message, const char *what, const json_t *together,
                          double idle)
{
    double loaded = survey_rate(together);
    if (loaded > 0 && loaded < SHARED_LIMIT * idle)
        text_printf(message, "%s%s from %s to %s", message->length ? ", " : "", what,
                    units_rate(idle).text, units_rate(loaded).text);
}

static json_t *index_by_host(const json_t *records)
{
    json_t *index = json_object();
    DOC_EACH(record, records)
        json_object_set(index, doc_str(record, "host", ""), record);
    return index;
}

static void report_drops(const struct analysis *analysis, const char *host, const char *drops,
                         bool loopback)
{
    json_t *finding = findings_add(
        analysis->doc, loopback ? SEVERITY_INFO : SEVERITY_WARN, "controller", host, NULL,
        "with drives and %s loaded together, %s", loopback ? "loopback" : "network", drops);
    doc_set_str(finding, "remedy",
                loopback ? "Loopback takes all the CPU it can get, so this is no fault by itself. "
                           "Test the real NICs with --hosts."
                         : "They share a PCIe switch, a socket's lanes, memory or CPU, which the "
                           "ceiling does not count. Move the NIC or the drives to other slots.");
}

static void report_together(const struct analysis *analysis)
{
    const json_t *together = doc_get(analysis->doc, "together");
    json_auto_t *drives = index_by_host(doc_get(together, "jbod"));
    json_auto_t *net = index_by_host(doc_get(doc_get(together, "net"), "nodes"));
    json_auto_t *net_alone = index_by_host(doc_get(doc_get(together, "net_alone"), "nodes"));
    json_auto_t *nics = index_by_host(doc_get(doc_get(analysis->doc, "net"), "nodes"));
    bool loopback =
        doc_bool(json_array_get(doc_get(doc_get(together, "net"), "links"), 0), "loopback");
    static const char *const drive_words[] = {"drive writes fall", "drive reads fall"};
    static const char *const net_words[] = {"sending falls", "receiving falls"};
    SURVEY_EACH_NODE(node, &analysis->survey) {
        AUTO_TEXT struct text drops = {0};
        for (size_t io = 0; io < IO_COUNT; io++)
            describe_drop(&drops, drive_words[io],
                          doc_get(doc_get(drives, node->host), io_keys[io]),
                          survey_rate(doc_get(node->jbod, io_keys[io])));
        for (size_t way = 0; way < WAY_COUNT; way++) {
            /* A short window can read above the NIC's capacity, by a switch's or shaper's burst. */
            double idle = survey_rate(doc_get(doc_get(net_alone, node->host), way_keys[way]));
            double capacity = survey_rate(doc_get(doc_get(nics, node->host), way_keys[way]));
            describe_drop(&drops, net_words[way], doc_get(doc_get(net, node->host), way_keys[way]),
                          capacity > 0 && capacity < idle ? capacity : idle);
        }
        if (drops.length)
            report_drops(analysis, node->host, drops.data, loopback);
    }
}

static void note_small_blocks(const struct analysis *analysis)
{
    SURVEY_EACH_NODE(node, &analysis->survey) {
        SURVEY_EACH_DRIVE(drive, node) {
            for (size_t io = 0; io < IO_COUNT; io++) {
                double block = doc_real(drive->io[io].test, "block_size", SMALLEST_SHARD_BYTES);
                if (block >= SMALLEST_SHARD_BYTES)
                    continue;
                doc_set_str(findings_add(analysis->doc, SEVERITY_INFO, "small-blocks", NULL, NULL,
                                         "the ceiling rests on blocks of %s; MinIO moves larger "
                                         "ones, so it can beat this figure",
                                         units_binary(block).text),
                            "remedy", "For a ceiling, measure with the default --block-size.");
                doc_set_bool(doc_get(analysis->doc, "ceiling"), "estimate", true);
                return;
            }
        }
    }
}

void findings_derive_drives(const struct analysis *analysis)
{
    SURVEY_EACH_NODE(node, &analysis->survey) {
        SURVEY_EACH_DRIVE(drive, node)
            report_slow_drive(analysis, node, drive);
        report_controller(analysis, node);
        report_slow_total(analysis, node);
    }
    report_together(analysis);
    if (doc_get(analysis->doc, "ceiling"))
        note_small_blocks(analysis);
}
