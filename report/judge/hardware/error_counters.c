/* Error, drop and throttle counters that rose during the run. */
#include <inttypes.h>

#include "report/judge/hardware/bus_link.h"
#include "report/judge/hardware/checks.h"

#define HARMLESS_DROP_SHARE 0.001 /* every LLDP frame and unknown VLAN counts as a drop */

#define HOST(counter) offsetof(struct host_counters, counter)
#define DISK(counter) offsetof(struct disk_counters, counter)
#define NIC(counter) offsetof(struct nic_counters, counter)
#define LINK(counter) offsetof(struct link_counters, counter)

struct counter {
    size_t offset;
    const char *noun;
    uint64_t warn_from; /* fewer than this happen on healthy hardware */
};

/* Counters with one meaning and one remedy, which make one finding. */
struct family {
    enum part_kind kind;
    enum finding_code code;
    const char *message;
    struct counter counters[7];
    const char *remedy; /* if not the catalogue's */
    size_t per;         /* the counter of which they must be a noticeable share, if any */
};

static const struct family families[] = {
    {PART_HOST, FINDING_THROTTLED, "its CPUs were throttled during the run",
     .counters = {{HOST(cpu_throttles), "throttling events", 1}}},
    {PART_HOST, FINDING_ERRORS_ROSE, "it had memory errors during the run",
     .counters = {{HOST(memory_corrected_errors), "corrected errors", 1},
                  {HOST(memory_uncorrected_errors), "uncorrected errors", 1}},
     .remedy = "Find the module in the management controller's log, and have it replaced."},
    {PART_DISK, FINDING_THROTTLED, "it was too hot, and slowed itself, during the run",
     .counters = {{DISK(thermal_throttles), "throttling events", 1},
                  {DISK(minutes_too_hot), "minutes above its temperature limit", 1}}},
    {PART_DISK, FINDING_ERRORS_ROSE, "its error counters rose during the run",
     .counters = {{DISK(media_errors), "media errors", 1},
                  {DISK(reallocated_sectors), "reallocated sectors", 1},
                  {DISK(command_timeouts), "commands that timed out", 1},
                  {DISK(command_errors),
                   "failed commands, which include a monitor's refused queries", 100}}},
    {PART_NIC, FINDING_ERRORS_ROSE, "its error counters rose during the run",
     .counters = {{NIC(rx_errors), "receive errors", 1},
                  {NIC(rx_crc_errors), "frames with a bad checksum", 1},
                  {NIC(tx_errors), "transmit errors", 1},
                  {NIC(carrier_changes), "changes of carrier", 1}},
     .remedy = "Clean or replace the cable and optics, and check that both ends use the same FEC "
               "and MTU."},
    {PART_NIC, FINDING_DROPS_ROSE, "it dropped received packets during the run",
     .counters = {{NIC(rx_dropped), "packets dropped", 1000},
                  {NIC(rx_missed), "packets missed by the adapter", 1000}},
     .per = NIC(rx_packets)},
    {PART_NIC, FINDING_DROPS_ROSE, "it dropped outgoing packets during the run",
     .counters = {{NIC(tx_dropped), "packets dropped", 1000}}, .per = NIC(tx_packets),
     .remedy =
         "Check its queueing discipline with tc -s qdisc, and the length of its transmit queue."},
};

static const struct family link_family = {
    .counters = {{LINK(correctable_errors), "corrected errors", 10},
                 {LINK(uncorrectable_errors), "uncorrected errors", 1},
                 {LINK(invalid_dwords), "invalid words", 1},
                 {LINK(disparity_errors), "disparity errors", 1},
                 {LINK(sync_losses), "losses of synchronisation", 1},
                 {LINK(reset_problems), "failed resets", 1}},
    .remedy = "Reseat both ends of the link, and replace its cable or riser."};

static uint64_t rise_at(const void *rose, size_t offset)
{
    return *(const uint64_t *)((const char *)rose + offset);
}

enum rise { RISE_NONE, RISE_SLIGHT, RISE_SERIOUS };

static enum rise weigh(const struct family *family, const void *rose)
{
    double harmless = family->per ? (double)rise_at(rose, family->per) * HARMLESS_DROP_SHARE : 0;
    bool any = false;
    for (const struct counter *counter = family->counters; counter->noun; counter++) {
        uint64_t rise = rise_at(rose, counter->offset);
        if (rise >= counter->warn_from && (double)rise >= harmless)
            return RISE_SERIOUS;
        any |= rise > 0;
    }
    return any && !family->per ? RISE_SLIGHT : RISE_NONE;
}

static void explain(struct finding *finding, const struct family *family, const void *rose)
{
    if (weigh(family, rose) == RISE_SLIGHT)
        finding->severity = SEVERITY_INFO;
    if (family->remedy)
        finding->remedy = family->remedy;
    for (const struct counter *counter = family->counters; counter->noun; counter++)
        if (rise_at(rose, counter->offset))
            finding_add_evidence(finding, "%s: %" PRIu64, counter->noun,
                                 rise_at(rose, counter->offset));
}

static void check_part(const struct part *part)
{
    const void *rose = &part->machine->rose;
    if (part->disk)
        rose = &part->disk->rose;
    if (part->nic)
        rose = &part->nic->rose;
    for (const struct family *family = families; family < families + COUNT_OF(families); family++)
        if (family->kind == part->kind && weigh(family, rose) != RISE_NONE)
            explain(part_blame(part, family->code, "%s", family->message), family, rose);
}

static void check_link(const struct part *part, const struct bus_link *link, struct map *seen)
{
    if (weigh(&link_family, &link->rose) == RISE_NONE)
        return;
    AUTO_TEXT struct text message = {0};
    if (link->shared)
        text_printf(&message, "the shared %s link at %s", link_bus_name(link),
                    link->address ? link->address : "?");
    else
        text_printf(&message, "its %s link", link_bus_name(link));
    text_add(&message, " had errors during the run");
    struct finding *finding = link_blame(part, link, FINDING_ERRORS_ROSE, message.data, seen);
    if (finding)
        explain(finding, &link_family, &link->rose);
}

void hardware_check_error_counters(struct part_index *index)
{
    AUTO_MAP struct map seen = {0};
    EACH(part, index->parts) {
        if (!part->nic || !part->nic->ports.count) /* a bond only repeats its members' counts */
            check_part(part);
        EACH(link, part->links)
            check_link(part, link, &seen);
    }
}
