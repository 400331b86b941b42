/* What was cleared, with its figures before and after, and which parts were replaced. */
#include "report/judge/hardware/hardware.h"
#include "suite/retest/retest.h"

/* A result's drives and serial numbers, by host and path. A chassis has no path. */
struct parts {
    const struct result *result;
    struct map figures, serials;
    struct LIST_OF(struct replaced_part) identified;
};

static void identify(struct parts *parts, const char *host, const char *path, const char *serial)
{
    if (!serial || map_get(&parts->serials, host, path))
        return;
    map_put(&parts->serials, host, path, serial);
    *APPEND(parts->identified) =
        (struct replaced_part){.host = host, .path = path, .after_serial = serial};
}

static struct parts parts_of(const struct result *result)
{
    struct parts parts = {.result = result};
    EACH(machine, result->inventory) {
        identify(&parts, machine->host, NULL, machine->chassis.serial);
        EACH(drive, machine->drives)
            if (drive->path)
                identify(&parts, machine->host, drive->path, drive->only.serial);
    }
    EACH(drive, result->drive) {
        map_put(&parts.figures, drive->host, drive->path, drive->io);
        identify(&parts, drive->host, drive->path, drive->identity.serial);
    }
    EACH(node, result->jbod) {
        map_put(&parts.figures, node->host, NULL, node->io);
        EACH(drive, node->drives) {
            map_put(&parts.figures, node->host, drive->path, drive->io);
            identify(&parts, node->host, drive->path, drive->identity.serial);
        }
    }
    return parts;
}

static void parts_free(struct parts *parts)
{
    map_free(&parts->figures);
    map_free(&parts->serials);
}

static void note_new_faults(const struct result *before, const struct result *fresh,
                            struct map *hosts)
{
    AUTO_MAP struct map known = {0};
    EACH(finding, before->findings)
        map_add(&known, finding_subject(finding), severity_names[finding->severity]);
    struct result *judged = record_copy(result_type(), fresh);
    judged->findings = (struct finding_list){0};
    hardware_findings(judged);
    EACH(finding, judged->findings)
        if (finding->severity >= SEVERITY_WARN &&
            !map_get(&known, finding_subject(finding), severity_names[finding->severity]))
            map_add(hosts, finding->host, NULL);
}

/* A slow drive that was tried in another server must not pass on the figures of the one it ousted.
 * Drives that only changed places within a host have all been measured. */
static void note_new_parts(const struct result *before, struct result *fresh, struct map *hosts)
{
    struct parts was = parts_of(before), now = parts_of(fresh);
    AUTO_MAP struct map owned = {0};
    EACH(part, was.identified)
        map_add(&owned, part->host, part->after_serial);
    EACH(part, now.identified) {
        if (!map_get(&was.serials, part->host, part->path) ||
            map_get(&owned, part->host, part->after_serial))
            continue;
        map_add(hosts, part->host, NULL);
        if (!part->path || !map_get(&was.figures, part->host, part->path) ||
            map_get(&now.figures, part->host, part->path))
            continue;
        struct finding *finding =
            finding_add(&fresh->findings, FINDING_NOT_MEASURED, part->host, part->path,
                        "it has been replaced, and the figures are of the drive that was there");
        finding->severity = SEVERITY_FAIL;
        finding->remedy = "Run `hwceil retest` on this result, which measures it.";
    }
    parts_free(&was);
    parts_free(&now);
}

/* Counters of a host that was left idle would take the place of those that rose under load. */
void retest_sift_inventories(const struct retest *retest, struct result *fresh)
{
    AUTO_MAP struct map with_news = {0};
    note_new_faults(retest->before, fresh, &with_news);
    note_new_parts(retest->before, fresh, &with_news);
    struct inventory_host_list kept = {0};
    EACH(machine, fresh->inventory)
        if (retest->everything || map_get(&retest->hosts, machine->host, NULL) ||
            map_get(&with_news, machine->host, NULL))
            PUSH(kept, machine);
    fresh->inventory = kept;
}

/* Of the finding's link, NIC or mesh; 0 where it has none in this direction. */
static double network_rate(const struct result *result, const struct finding *finding, enum way way)
{
    const struct net_section *net = &result->networks[finding_network(finding)];
    if (finding_is(finding, FINDING_FABRIC))
        return way == WAY_TX ? figure_rate(&net->lockstep.rate) : 0;
    if (finding->direction && !text_equal(finding->direction, way_keys[way]))
        return 0;
    if (finding_is(finding, FINDING_SLOW_LINK)) {
        EACH(link, net->links)
            if (way == WAY_TX && text_equal(link->from, finding->host) &&
                text_equal(link->to, finding->peer))
                return figure_rate(&link->rate);
        return 0;
    }
    EACH(node, net->nodes)
        if (text_equal(node->host, finding->host))
            return figure_rate(&node->way[way]);
    return 0;
}

/* A window's figures say nothing of a fall in a soak, so these are of the slowest laps. */
static double slowest_lap(const struct result *result, const struct finding *finding, size_t side)
{
    bool nic = finding_is_of_network(finding);
    EACH(part, *(nic ? &result->soak.nics : &result->soak.drives))
        if (text_equal(part->host, finding->host) && (nic || text_equal(part->path, finding->path)))
            return (nic ? part->way : part->io)[side].lowest_bytes_per_second;
    return 0;
}

static double rate_in(const struct parts *parts, const struct finding *finding, size_t side)
{
    if (finding_is_of_soak(finding))
        return slowest_lap(parts->result, finding, side);
    if (finding_is_of_network(finding))
        return network_rate(parts->result, finding, (enum way)side);
    if (!finding->path && !finding_is(finding, FINDING_CONTROLLER))
        return 0;
    const struct figure *io = map_get(&parts->figures, finding->host, finding->path);
    return io ? figure_rate(&io[side]) : 0;
}

static struct changed_rate_list rates_of(const struct finding *finding, const struct parts *before,
                                         const struct parts *after)
{
    struct changed_rate_list rates = {0};
    const char *const *directions = finding_is_of_network(finding) ? way_keys : io_keys;
    for (size_t side = 0; side < 2; side++) {
        struct changed_rate rate = {.direction = directions[side],
                                    .before_bytes_per_second = rate_in(before, finding, side),
                                    .after_bytes_per_second = rate_in(after, finding, side)};
        if (rate.before_bytes_per_second + rate.after_bytes_per_second > 0)
            *APPEND(rates) = rate;
    }
    return rates;
}

/* The last report is the one that is signed, so it tells of every repair. */
static void keep_history(const struct retest_section *earlier, struct retest_section *section)
{
    EACH(finding, earlier->cleared_earlier)
        PUSH(section->cleared_earlier, finding);
    EACH(finding, earlier->cleared)
        PUSH(section->cleared_earlier, finding);
    EACH(part, earlier->replaced_earlier)
        PUSH(section->replaced_earlier, part);
    EACH(part, earlier->replaced)
        PUSH(section->replaced_earlier, part);
}

struct retest_section retest_compare(const struct retest *retest, const struct result *after)
{
    struct retest_section section = {.base.present = true};
    struct parts was = parts_of(retest->before), now = parts_of(after);
    AUTO_MAP struct map still = {0}, broken = {0}, told = {0};
    EACH(finding, after->findings) {
        map_add(&still, finding_subject(finding), NULL);
        /* A slow drive that has since died is no longer called slow, but it was not cleared. */
        if (finding->path && finding_stopped_a_test(finding))
            map_add(&broken, finding->host, finding->path);
    }
    EACH(finding, retest->doubts) {
        const char *subject = finding_subject(finding);
        if (!map_add(&told, subject, NULL))
            continue;
        bool remains =
            map_get(&still, subject, NULL) || map_get(&broken, finding->host, finding->path);
        struct retested_finding_list *list = remains ? &section.remaining : &section.cleared;
        *APPEND(*list) = (struct retested_finding){.code = finding->code,
                                                   .host = finding->host,
                                                   .path = finding->path,
                                                   .peer = finding->peer,
                                                   .direction = finding->direction,
                                                   .network = finding->network,
                                                   .message = finding->message,
                                                   .rates = rates_of(finding, &was, &now)};
    }
    EACH(part, now.identified) {
        part->before_serial = map_get(&was.serials, part->host, part->path);
        if (part->before_serial && !text_equal(part->before_serial, part->after_serial))
            PUSH(section.replaced, part);
    }
    keep_history(&retest->before->retest, &section);
    parts_free(&was);
    parts_free(&now);
    return section;
}
