/* slow-drive for operations a second and sync time, and the drives that `objects` left out. */
#include <math.h>

#include "core/map.h"
#include "core/units.h"
#include "report/judge/analysis.h"
#include "report/model/object_rates.h"

/* Drives that fight over a CPU or a controller get uneven shares, but not this uneven. */
#define CROWDED_FLOOR 0.25
#define CROWDED_SYNC_FLOOR 0.5 /* syncs are timed under a light load */
/* A sync that is longer by less than this may only have waited for a CPU. */
#define LEAST_SYNC_GAP_SECONDS 1e-3

enum trait { TRAIT_PUTS = IO_WRITE, TRAIT_GETS = IO_READ, TRAIT_SYNCS, TRAIT_COUNT };

/* A drive at its smallest size, where bytes count least. */
struct subject {
    const char *host;
    const struct objects_drive *drive;
    struct object_point *point;
    bool crowded; /* its node ran short of something that all its drives share */
    struct peer_view *peers[TRAIT_COUNT], neighbours[TRAIT_COUNT];
};

struct subjects LIST_OF(struct subject);

/* Operations a second. If it was measured again, the better figure counts. */
static double rate_of(const struct subject *subject, enum trait trait)
{
    if (trait != TRAIT_SYNCS)
        return object_best_rate(subject->drive, subject->point, (enum io)trait);
    double first_ns = subject->point->sync_ns.p50, again_ns = subject->drive->again.sync_ns.p50;
    if (first_ns <= 0)
        return 0;
    return 1e9 / (again_ns > 0 ? fmin(first_ns, again_ns) : first_ns);
}

static const struct fleet_drive *rated_drive(const struct fleet_node *node, const char *path)
{
    static const struct fleet_drive unknown = {.sharers = 1};
    for (size_t i = 0; node && i < node->drives.count; i++)
        if (text_equal(node->drives.items[i]->path, path))
            return node->drives.items[i];
    return &unknown;
}

/* Such a drive is `unsteady`: the other work would slow its small operations most of all. */
static bool is_in_other_use(const struct fleet_drive *drive)
{
    for (enum io io = 0; io < IO_COUNT; io++)
        if (drive->io[io].unsteady && drive->io[io].interval.held_back)
            return true;
    return false;
}

static bool shares_device(const struct objects_node *node, const struct objects_drive *drive)
{
    EACH(other, node->drives)
        if (other != drive && drive->identity.device &&
            text_equal(other->identity.device, drive->identity.device))
            return true;
    return false;
}

static struct subject *subject_of(const struct objects_node *node, const struct fleet_node *rated,
                                  const struct objects_drive *drive)
{
    struct subject *subject = ARENA_NEW(struct subject);
    struct object_point *point = drive->sizes.items[0];
    *subject =
        (struct subject){node->host, drive, point,
                         .peers = {&point->put.peers, &point->get.peers, &point->sync_peers}};
    for (enum io io = 0; io < IO_COUNT; io++)
        subject->crowded |= point->io[io].cpu_bound || drive->again.io[io].cpu_bound ||
                            (rated && rated->controller[io].limited);
    return subject;
}

/* These windows are short and their figures vary more, so the tolerance is applied twice. */
static double floor_of(const struct analysis *analysis)
{
    return analysis->settings.floor * analysis->settings.floor;
}

/* Peers are drives of one pool and model that had the same load. */
static struct subjects compare(const struct analysis *analysis)
{
    struct subjects subjects = {0};
    struct peers peers = {.floor = floor_of(analysis)}, neighbours = {0};
    EACH(node, analysis->result->objects) {
        const struct fleet_node *rated_node = fleet_find(&analysis->fleet, node->host);
        EACH(drive, node->drives) {
            const struct fleet_drive *rated = rated_drive(rated_node, drive->path);
            if (!drive->sizes.count || rated->sharers > 1 || shares_device(node, drive) ||
                is_in_other_use(rated))
                continue;
            struct subject *subject = PUSH(subjects, subject_of(node, rated_node, drive));
            for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
                double rate = rate_of(subject, trait);
                if (rate <= 0)
                    continue;
                char *group =
                    xasprintf("%d/%zu/%.0f/%zu/%s", (int)trait, rated->pool,
                              subject->point->shard_bytes, (size_t)subject->point->streams,
                              drive->identity.model ? drive->identity.model : "");
                peers_add(&neighbours, xasprintf("%s/%s", group, node->host), rate,
                          &subject->neighbours[trait]);
                peers_add(&peers, group, rate, subject->peers[trait]);
            }
        }
    }
    peers_compare(&peers);
    peers_compare(&neighbours);
    return subjects;
}

static bool lags(const struct analysis *analysis, const struct subject *subject, enum trait trait)
{
    const struct peer_view *peers = subject->peers[trait];
    if (!peers_lags(peers, floor_of(analysis)))
        return false;
    if (trait == TRAIT_SYNCS && 1 / peers->rate - 1 / peers->median < LEAST_SYNC_GAP_SECONDS)
        return false;
    double crowded_floor = trait == TRAIT_SYNCS ? CROWDED_SYNC_FLOOR : CROWDED_FLOOR;
    return !subject->crowded || peers_lags(&subject->neighbours[trait], crowded_floor);
}

/* Empty for a drive that keeps up. */
static const char *describe_lags(const struct analysis *analysis, const struct subject *subject)
{
    AUTO_TEXT struct text message = {0};
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        const struct peer_view *peers = subject->peers[trait];
        if (!lags(analysis, subject, trait))
            continue;
        text_add(&message, message.length ? "; " : "");
        if (trait == TRAIT_SYNCS)
            text_printf(&message, "a sync takes %s, against %s for its peers",
                        units_duration(1 / peers->rate).text,
                        units_duration(1 / peers->median).text);
        else
            text_printf(&message, "does %.0f small %ss a second, %.0f%% below its peers' %.0f",
                        peers->rate, operation_names[trait],
                        100 * (1 - peers->rate / peers->median), peers->median);
    }
    return arena_text(text_string(&message));
}

/* One fast drive may owe that to a cache, so it takes two to fail a slower majority. */
static bool is_proven(const struct analysis *analysis, const struct subject *subject)
{
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        const struct peer_view *peers = subject->peers[trait];
        if (lags(analysis, subject, trait) && (!peers->outpaced || peers->count > 1))
            return object_point_present(&subject->drive->again);
    }
    return false;
}

/* By host and path: the drives whose streaming rate has failed them already. */
static struct map index_slow_drives(const struct result *result)
{
    struct map slow = {0};
    EACH(finding, result->findings)
        if (finding_is(finding, FINDING_SLOW_DRIVE) && finding->severity == SEVERITY_FAIL)
            map_put(&slow, finding->host, finding->path, finding);
    return slow;
}

struct texts object_suspect_hosts(const struct analysis *analysis)
{
    struct texts hosts = {0};
    struct subjects subjects = compare(analysis);
    EACH(subject, subjects) {
        const struct fleet_drive *rated =
            rated_drive(fleet_find(&analysis->fleet, subject->host), subject->drive->path);
        bool failed_already = rated->io[IO_WRITE].slow || rated->io[IO_READ].slow;
        if (!failed_already && *describe_lags(analysis, subject) &&
            !texts_have(&hosts, subject->host))
            PUSH(hosts, subject->host);
    }
    return hosts;
}

static void report_skipped(const struct analysis *analysis)
{
    EACH(node, analysis->result->objects)
        EACH(drive, node->drives)
            if (drive->skipped && !analysis->result->interrupted)
                analysis_finding(analysis, FINDING_NOT_MEASURED, node->host, drive->path,
                                 "%s, so the ceiling by size may lack figures: %s",
                                 drive->sizes.count ? "the test of objects ended early"
                                                    : "objects were not tested",
                                 drive->skipped);
}

void object_findings_derive(const struct analysis *analysis)
{
    AUTO_MAP struct map slow = index_slow_drives(analysis->result);
    struct subjects subjects = compare(analysis);
    EACH(subject, subjects) {
        const char *message = describe_lags(analysis, subject), *path = subject->drive->path;
        if (!*message)
            continue;
        struct finding *finding = map_get(&slow, subject->host, path);
        if (finding) {
            finding_add_evidence(finding, "%s", message);
            continue;
        }
        finding =
            analysis_finding(analysis, FINDING_SLOW_DRIVE, subject->host, path, "%s", message);
        finding->remedy =
            arena_printf("Compare its write cache setting with its peers'. %s", finding->remedy);
        if (is_proven(analysis, subject)) {
            finding_add_evidence(finding, "it was measured again, and these are its best figures");
        } else {
            finding->severity = SEVERITY_WARN;
            finding->remedy =
                "Confirm it with `hwceil objects`, in one run with more drives of its kind.";
        }
    }
    report_skipped(analysis);
}
