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
/* Where no CPU is idle, that wait can last until the scheduler's next tick, at 100 Hz or more. */
#define CPU_BOUND_SYNC_GAP_SECONDS 10e-3
/* Pauses for more than this share of a window cost more than its figure's usual margin. */
#define PAUSED_SHARE 0.1

enum trait { TRAIT_PUTS = IO_WRITE, TRAIT_GETS = IO_READ, TRAIT_SYNCS, TRAIT_COUNT };

/* A drive at one size. Only the smallest, where bytes count least, can fail it. */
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
    if (subject->point != subject->drive->sizes.items[0])
        return 0;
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
                                  const struct objects_drive *drive, struct object_point *point)
{
    struct subject *subject = ARENA_NEW(struct subject);
    const struct object_point *again = object_repeat(drive, point);
    *subject =
        (struct subject){node->host, drive, point,
                         .peers = {&point->put.peers, &point->get.peers, &point->sync_peers}};
    for (enum io io = 0; io < IO_COUNT; io++)
        subject->crowded |= point->io[io].cpu_bound || (again && again->io[io].cpu_bound) ||
                            (rated && rated->controller[io].limited);
    return subject;
}

/* These windows are short and their figures vary more, so the tolerance is applied twice. */
static double floor_of(const struct analysis *analysis)
{
    return analysis->settings.floor * analysis->settings.floor;
}

/*
 * Peers are drives of one pool and model that had the same load. That is told by the streams of
 * the smallest size, since a drive that is slow gets fewer at the next.
 */
static struct subjects compare(const struct analysis *analysis, size_t size)
{
    struct subjects subjects = {0};
    struct peers peers = {.floor = floor_of(analysis)}, neighbours = {0};
    EACH(node, analysis->result->objects) {
        const struct fleet_node *rated_node = fleet_find(&analysis->fleet, node->host);
        EACH(drive, node->drives) {
            const struct fleet_drive *rated = rated_drive(rated_node, drive->path);
            if (size >= drive->sizes.count || rated->sharers > 1 || shares_device(node, drive) ||
                is_in_other_use(rated))
                continue;
            struct subject *subject =
                PUSH(subjects, subject_of(node, rated_node, drive, drive->sizes.items[size]));
            for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
                double rate = rate_of(subject, trait);
                if (rate <= 0)
                    continue;
                char *group =
                    xasprintf("%d/%zu/%.0f/%zu/%s", (int)trait, rated->pool,
                              subject->point->shard_bytes, (size_t)drive->sizes.items[0]->streams,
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

static double sync_gap_seconds(const struct subject *subject)
{
    return 1 / subject->peers[TRAIT_SYNCS]->rate - 1 / subject->peers[TRAIT_SYNCS]->median;
}

static bool lags(const struct analysis *analysis, const struct subject *subject, enum trait trait)
{
    const struct peer_view *peers = subject->peers[trait];
    if (!peers_lags(peers, floor_of(analysis)))
        return false;
    if (trait == TRAIT_SYNCS && sync_gap_seconds(subject) < LEAST_SYNC_GAP_SECONDS)
        return false;
    double crowded_floor = trait == TRAIT_SYNCS ? CROWDED_SYNC_FLOOR : CROWDED_FLOOR;
    return !subject->crowded || peers_lags(&subject->neighbours[trait], crowded_floor);
}

/* Empty for a drive that keeps up. */
static const char *describe_lags(const struct analysis *analysis, const struct subject *subject)
{
    AUTO_TEXT struct text message = {0};
    bool smallest = subject->point == subject->drive->sizes.items[0];
    int decimals = !smallest;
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
            text_printf(&message, "does %.*f %s%ss a second, %.0f%% below its peers' %.*f",
                        decimals, peers->rate, smallest ? "small " : "", operation_names[trait],
                        100 * (1 - peers->rate / peers->median), decimals, peers->median);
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

/* Of a drive that lags. One measurement with a CPU to spare rules this out. */
static bool may_have_waited_for_cpu(const struct analysis *analysis, const struct subject *subject)
{
    const struct object_point *again = object_repeat(subject->drive, subject->point);
    return !lags(analysis, subject, TRAIT_PUTS) && !lags(analysis, subject, TRAIT_GETS) &&
           subject->point->sync_cpu_bound && (!again || again->sync_cpu_bound) &&
           sync_gap_seconds(subject) < CPU_BOUND_SYNC_GAP_SECONDS;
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

static size_t most_sizes(const struct result *result)
{
    size_t most = 0;
    EACH(node, result->objects)
        EACH(drive, node->drives)
            if (drive->sizes.count > most)
                most = drive->sizes.count;
    return most;
}

/* This needs no peers, so it also finds the pause of a lone drive, or of all drives at once. */
static bool best_figure_paused(const struct subject *subject)
{
    const struct object_point *again = object_repeat(subject->drive, subject->point);
    for (enum io io = 0; io < IO_COUNT; io++) {
        const struct figure *best = &subject->point->io[io];
        if (again && again->io[io].operations_per_second > best->operations_per_second)
            best = &again->io[io];
        if (best->paused_seconds > PAUSED_SHARE * best->seconds)
            return true;
    }
    return false;
}

struct texts object_suspect_hosts(const struct analysis *analysis)
{
    struct texts hosts = {0};
    AUTO_MAP struct map slow_at_smallest = {0};
    for (size_t size = 0, sizes = most_sizes(analysis->result); size < sizes; size++) {
        struct subjects subjects = compare(analysis, size);
        EACH(subject, subjects) {
            const char *path = subject->drive->path;
            const struct fleet_drive *rated =
                rated_drive(fleet_find(&analysis->fleet, subject->host), path);
            bool settled = rated->io[IO_WRITE].slow || rated->io[IO_READ].slow ||
                           map_get(&slow_at_smallest, subject->host, path);
            bool lagging = *describe_lags(analysis, subject);
            subject->point->suspect = !settled && (lagging || best_figure_paused(subject));
            if (lagging && size == 0)
                map_add(&slow_at_smallest, subject->host, path);
            if (subject->point->suspect && !texts_have(&hosts, subject->host))
                PUSH(hosts, subject->host);
        }
    }
    return hosts;
}

/* For drives that are not slow or stalling. These windows hold too few objects to fail one. */
static void report_larger_sizes(const struct analysis *analysis, struct map *blamed)
{
    EACH(finding, analysis->result->findings)
        if (finding_is(finding, FINDING_STALLING) && finding->path)
            map_add(blamed, finding->host, finding->path);
    for (size_t size = 1, sizes = most_sizes(analysis->result); size < sizes; size++) {
        struct subjects subjects = compare(analysis, size);
        EACH(subject, subjects) {
            const char *lag = describe_lags(analysis, subject), *path = subject->drive->path;
            if ((!*lag && !best_figure_paused(subject)) || !map_add(blamed, subject->host, path))
                continue;
            struct finding *finding = analysis_finding(
                analysis, FINDING_UNSTEADY, subject->host, path,
                "with shards of %s it %s, which lowers the ceiling for such objects",
                units_binary(subject->point->shard_bytes).text, *lag ? lag : "paused");
            finding->remedy =
                "Run `hwceil objects` again with a longer --duration, and with nothing "
                "else using the drive, before you rely on that size.";
            if (object_repeat(subject->drive, subject->point))
                finding_add_evidence(finding,
                                     "it was measured again, and these are its best figures");
        }
    }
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
    struct subjects subjects = compare(analysis, 0);
    EACH(subject, subjects) {
        const char *message = describe_lags(analysis, subject), *path = subject->drive->path;
        if (!*message)
            continue;
        struct finding *finding = map_get(&slow, subject->host, path);
        if (finding) {
            finding_add_evidence(finding, "%s", message);
            continue;
        }
        if (may_have_waited_for_cpu(analysis, subject)) {
            analysis_finding(analysis, FINDING_UNSTEADY, subject->host, path,
                             "%s, but the CPUs were full, and it may have waited for one", message)
                ->remedy = "Stop other work on the host, and run `hwceil objects` again.";
            continue;
        }
        finding =
            analysis_finding(analysis, FINDING_SLOW_DRIVE, subject->host, path, "%s", message);
        map_add(&slow, subject->host, path);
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
    report_larger_sizes(analysis, &slow);
    report_skipped(analysis);
}
