/* What was cleared, with its figures before and after, and which parts were replaced. */
#include "suite/retest/retest.h"

/* A result's figures and serial numbers, by host and path. A NIC and a chassis have no path. */
struct parts {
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
    struct parts parts = {0};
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
        EACH(drive, node->drives) {
            map_put(&parts.figures, node->host, drive->path, drive->io);
            identify(&parts, node->host, drive->path, drive->identity.serial);
        }
    }
    EACH(node, result->net.nodes)
        map_put(&parts.figures, node->host, NULL, node->way);
    return parts;
}

static struct changed_rate_list rates_of(const struct finding *finding, const struct parts *before,
                                         const struct parts *after)
{
    struct changed_rate_list rates = {0};
    if (!finding->path && !finding_is_of_network(finding))
        return rates;
    const struct figure *was = map_get(&before->figures, finding->host, finding->path);
    const struct figure *now = map_get(&after->figures, finding->host, finding->path);
    for (size_t side = 0; side < 2; side++) {
        struct changed_rate rate = {.direction = finding->path ? io_keys[side] : way_keys[side],
                                    .before_bytes_per_second = was ? figure_rate(&was[side]) : 0,
                                    .after_bytes_per_second = now ? figure_rate(&now[side]) : 0};
        bool other_way =
            !finding->path && finding->direction && !text_equal(finding->direction, rate.direction);
        if (!other_way && rate.before_bytes_per_second + rate.after_bytes_per_second > 0)
            *APPEND(rates) = rate;
    }
    return rates;
}

struct retest_section retest_compare(const struct retest *retest, const struct result *after)
{
    struct retest_section section = {.base.present = true};
    struct parts was = parts_of(retest->before), now = parts_of(after);
    AUTO_MAP struct map still = {0}, told = {0};
    EACH(finding, after->findings)
        map_add(&still, finding_subject(finding), NULL);
    EACH(finding, retest->doubts) {
        const char *subject = finding_subject(finding);
        if (!map_add(&told, subject, NULL))
            continue;
        struct retested_finding_list *list =
            map_get(&still, subject, NULL) ? &section.remaining : &section.cleared;
        *APPEND(*list) = (struct retested_finding){.code = finding->code,
                                                   .host = finding->host,
                                                   .path = finding->path,
                                                   .peer = finding->peer,
                                                   .direction = finding->direction,
                                                   .message = finding->message,
                                                   .rates = rates_of(finding, &was, &now)};
    }
    EACH(part, now.identified) {
        part->before_serial = map_get(&was.serials, part->host, part->path);
        if (part->before_serial && !text_equal(part->before_serial, part->after_serial))
            PUSH(section.replaced, part);
    }
    map_free(&was.figures);
    map_free(&was.serials);
    map_free(&now.figures);
    map_free(&now.serials);
    return section;
}
