/* Error, drop and throttle counters that rose during the run. */
#include "report/hardware/checks.h"

#define HARMLESS_DROP_SHARE 0.001 /* every LLDP frame and unknown VLAN counts as a drop */

struct counter {
    const char *key, *noun;
    double warn_from; /* fewer than this happen on healthy hardware */
};

/* Counters with one meaning and one remedy, which make one finding. */
struct family {
    const char *code, *message, *remedy;
    const char *per; /* the counter of which they must be a noticeable share, if any */
    struct counter counters[7];
};

static const char cool_it[] = "Check the fans, the fan profile and the blanks in empty bays.";

static const struct family host_families[] = {
    {"throttled",
     "its CPUs were throttled during the run",
     cool_it,
     NULL,
     {{"cpu_throttles", "throttling events", 1}}},
    {"errors-rose",
     "it had memory errors during the run",
     "Find the module in the management controller's log, and have it replaced.",
     NULL,
     {{"memory_corrected_errors", "corrected errors", 1},
      {"memory_uncorrected_errors", "uncorrected errors", 1}}},
};

static const struct family disk_families[] = {
    {"throttled",
     "it was too hot, and slowed itself, during the run",
     cool_it,
     NULL,
     {{"thermal_throttles", "throttling events", 1},
      {"minutes_too_hot", "minutes above its temperature limit", 1}}},
    {"errors-rose",
     "its error counters rose during the run",
     "Look in the kernel's log and in smartctl -x, and replace the drive if they name it.",
     NULL,
     {{"media_errors", "media errors", 1},
      {"command_timeouts", "commands that timed out", 1},
      {"command_errors", "failed commands, which include a monitor's refused queries", 100}}},
};

static const struct family nic_families[] = {
    {"errors-rose",
     "its error counters rose during the run",
     "Clean or replace the cable and optics, and check that both ends use the same FEC and MTU.",
     NULL,
     {{"rx_errors", "receive errors", 1},
      {"rx_crc_errors", "frames with a bad checksum", 1},
      {"tx_errors", "transmit errors", 1},
      {"carrier_changes", "changes of carrier", 1}}},
    {"drops-rose",
     "it dropped received packets during the run",
     "Enlarge the receive ring with ethtool -G, and spread its interrupts over more cores.",
     "rx_packets",
     {{"rx_dropped", "packets dropped", 1000},
      {"rx_missed", "packets missed by the adapter", 1000}}},
    {"drops-rose",
     "it dropped outgoing packets during the run",
     "Check its queueing discipline with tc -s qdisc, and the length of its transmit queue.",
     "tx_packets",
     {{"tx_dropped", "packets dropped", 1000}}},
};

static const struct family link_family = {
    "errors-rose",
    NULL,
    "Reseat both ends of the link, and replace its cable or riser.",
    NULL,
    {{"correctable_errors", "corrected errors", 10},
     {"uncorrectable_errors", "uncorrected errors", 1},
     {"invalid_dwords", "invalid words", 1},
     {"disparity_errors", "disparity errors", 1},
     {"sync_losses", "losses of synchronisation", 1},
     {"reset_problems", "failed resets", 1}}};

/* False when there is nothing to say. */
static bool judge(const struct family *family, const json_t *rose, enum severity *severity)
{
    double floor = family->per ? doc_real(rose, family->per, 0) * HARMLESS_DROP_SHARE : 0;
    bool any = false;
    *severity = SEVERITY_INFO;
    for (const struct counter *counter = family->counters; counter->key; counter++) {
        double rise = doc_real(rose, counter->key, 0);
        any |= rise > 0;
        if (rise >= counter->warn_from && rise >= floor)
            *severity = SEVERITY_WARN;
    }
    return *severity == SEVERITY_WARN || (any && !family->per);
}

static json_t *report(struct parts *parts, const struct part *part, const struct family *family,
                      const json_t *rose, enum severity severity, const char *message)
{
    json_t *finding =
        parts_report(parts, part, severity, family->code, family->remedy, "%s", message);
    for (const struct counter *counter = family->counters; counter->key; counter++)
        if (doc_real(rose, counter->key, 0) > 0)
            findings_add_evidence(finding, "%s: %.0f", counter->noun,
                                  doc_real(rose, counter->key, 0));
    return finding;
}

static void check_families(struct parts *parts, const struct part *part,
                           const struct family *families, size_t count)
{
    const json_t *rose = doc_get(part->record, "rose");
    enum severity severity;
    for (size_t i = 0; rose && i < count; i++)
        if (judge(&families[i], rose, &severity))
            parts_blame(parts, part,
                        report(parts, part, &families[i], rose, severity, families[i].message));
}

static void check_link(struct parts *parts, const struct part *part, const json_t *link,
                       json_t *seen)
{
    const json_t *rose = doc_get(link, "rose");
    enum severity severity;
    if (!rose || !judge(&link_family, rose, &severity))
        return;
    bool shared = doc_bool(link, "shared");
    AUTO_FREE char *message =
        shared ? xasprintf("the shared %s link at %s had errors during the run",
                           hardware_bus_name(link), doc_str(link, "address", "?"))
               : xasprintf("its %s link had errors during the run", hardware_bus_name(link));
    if (!hardware_blame_link(parts, part, link, message, seen))
        return;
    json_t *finding = report(parts, part, &link_family, rose, severity, message);
    if (shared)
        hardware_move_to_link(finding, link);
}

void hardware_check_counters(struct parts *parts)
{
    json_t *seen = json_object();
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        if (part->kind == PART_HOST)
            check_families(parts, part, host_families, COUNT_OF(host_families));
        else if (part->kind == PART_DISK)
            check_families(parts, part, disk_families, COUNT_OF(disk_families));
        else if (!doc_get(part->record, "ports")) /* a bond only repeats its members' counts */
            check_families(parts, part, nic_families, COUNT_OF(nic_families));
        DOC_EACH(link, doc_get(part->record, "links"))
            check_link(parts, part, link, seen);
    }
    json_decref(seen);
}
