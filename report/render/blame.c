#include "report/render/blame.h"

#include "result/finding.h"

static const char *blamed_name(const struct finding *finding)
{
    if (finding_is(finding, FINDING_SLOW_DRIVE) || finding_is(finding, FINDING_WRITE_CLIFF) ||
        finding_is(finding, FINDING_IO_ERROR) || finding_is(finding, FINDING_CORRUPTION) ||
        finding_is(finding, FINDING_STALLED) || finding_is(finding, FINDING_STALLING))
        return finding->path;
    if (finding_is(finding, FINDING_SLOW_LINK) || finding_is(finding, FINDING_MTU) ||
        finding_is(finding, FINDING_UNREACHABLE))
        return finding->peer;
    if (finding_is(finding, FINDING_CONTROLLER) || finding_is(finding, FINDING_SLOW_NODE))
        return BLAME_NODE;
    return finding_is(finding, FINDING_SLOW_NIC) ? BLAME_NIC : NULL;
}

struct map blame_index(const struct result *result)
{
    struct map index = {0};
    EACH(finding, result->findings) {
        /* Its network's figures may not be the ones in the table. */
        if (finding->set_aside && finding_is_of_network(finding))
            continue;
        if (finding_is_of_soak(finding)) /* a window's figures do not show it */
            continue;
        const char *name = blamed_name(finding);
        const struct finding *earlier = map_get(&index, finding->host, name);
        if (name && finding->severity > (earlier ? earlier->severity : SEVERITY_INFO))
            map_put(&index, finding->host, name, finding);
    }
    return index;
}

const struct finding *blame_drive(const struct map *index, const struct ranking *drives,
                                  const struct ranked *drive)
{
    const struct finding *finding = map_get(index, drive->host, drive->name);
    if (finding && finding_is(finding, FINDING_WRITE_CLIFF))
        return HAS(drive->figures[IO_WRITE], burst_bytes_per_second) ? finding : NULL;
    bool looks_well = drives->parts.count > 2 && drive->standing >= NOTICEABLE_SHARE;
    return finding && looks_well && finding_is(finding, FINDING_SLOW_DRIVE) ? NULL : finding;
}

enum tone blame_tone(const struct finding *finding)
{
    static const enum tone tones[] = {TONE_PLAIN, TONE_WARN, TONE_BAD};
    return finding ? tones[finding->severity] : TONE_PLAIN;
}
