/* Drives that keep a store waiting although their mean may be fine: by pauses, or by a long tail.
 */
#include <math.h>

#include "core/units.h"
#include "report/judge/analysis.h"

/* Two in each of two measurements. A drive that pauses once in ten minutes does not get there. */
#define STALLING_PAUSES 4
/* In a long window even rare pauses add up, but not to this share of the time. */
#define STALLING_SHARE 0.05
/* A tail is long when its p99 is over three times its peers'... */
#define TAIL_FLOOR (1.0 / 3)
/* ...and long enough for a client to notice, and rests on more than one request. */
#define NOTICEABLE_TAIL_NS 100e6
#define TAIL_OPERATIONS 200

static void count_pauses(struct fleet_drive *drive)
{
    struct stall_rating *stalls = &drive->stalls;
    size_t taken = 0, with_pauses = 0;
    for (size_t i = 0; i < MOST_DRIVE_MEASUREMENTS; i++) {
        size_t before = stalls->pauses;
        taken += drive->io[IO_WRITE].measured[i] || drive->io[IO_READ].measured[i];
        for (enum io io = 0; io < IO_COUNT; io++) {
            const struct figure *figure = drive->io[io].measured[i];
            if (!figure || !figure->pauses || figure_interval(figure).held_back)
                continue;
            stalls->pauses += figure->pauses;
            stalls->paused_seconds += figure->paused_seconds;
            stalls->seconds += figure->seconds;
        }
        with_pauses += stalls->pauses > before;
    }
    bool costly = stalls->paused_seconds >= STALLING_SHARE * stalls->seconds;
    stalls->stalling = costly && stalls->pauses >= STALLING_PAUSES && with_pauses > 1;
    stalls->unsteady = costly && !stalls->stalling && stalls->pauses >= STALLING_PAUSES - 1;
    stalls->in_doubt = costly && !stalls->stalling && stalls->pauses >= taken && taken;
}

/* A pause is in the tail too, but is counted above. */
static bool shows_tail(const struct figure *figure)
{
    return figure && figure->latency_ns.p99 > 0 && figure->operations >= TAIL_OPERATIONS &&
           !figure->pauses && !figure_interval(figure).held_back;
}

/* Peers are compared by rates, so a latency goes in as its inverse. */
static void compare_tails(struct fleet *fleet, enum io io, size_t measurement)
{
    struct peers peers = {0};
    EACH(node, fleet->nodes) {
        EACH(drive, node->drives) {
            struct drive_rating *rating = &drive->io[io];
            const struct figure *figure = rating->measured[measurement];
            if (rating->group && shows_tail(figure))
                peers_add(&peers, xstrdup(rating->group), 1 / figure->latency_ns.p99,
                          &rating->tails[measurement]);
        }
    }
    peers_compare(&peers);
}

/* One hiccup makes a long tail, and two can come by chance, so every measurement must show it. */
static void judge_tail(struct fleet_drive *drive, enum io io)
{
    const struct drive_rating *rating = &drive->io[io];
    size_t taken = 0;
    for (; taken < MOST_DRIVE_MEASUREMENTS && rating->measured[taken]; taken++)
        if (!peers_lags(&rating->tails[taken], TAIL_FLOOR) ||
            rating->measured[taken]->latency_ns.p99 < NOTICEABLE_TAIL_NS)
            return;
    if (!taken || rating->slow)
        return;
    drive->stalls.long_tail[io] = taken == MOST_DRIVE_MEASUREMENTS;
    drive->stalls.in_doubt = true;
}

void fleet_rate_stalls(struct fleet *fleet)
{
    for (enum io io = 0; io < IO_COUNT; io++)
        for (size_t i = 0; i < MOST_DRIVE_MEASUREMENTS; i++)
            compare_tails(fleet, io, i);
    EACH(node, fleet->nodes) {
        EACH(drive, node->drives) {
            count_pauses(drive);
            for (enum io io = 0; io < IO_COUNT; io++)
                judge_tail(drive, io);
        }
    }
}

static const char *describe_pauses(const struct stall_rating *stalls)
{
    return arena_printf("it stopped %zu times, for %s out of %s", stalls->pauses,
                        units_duration(round(stalls->paused_seconds)).text,
                        units_duration(round(stalls->seconds)).text);
}

static void report_drive(const struct analysis *analysis, const struct fleet_node *node,
                         const struct fleet_drive *drive)
{
    const struct stall_rating *stalls = &drive->stalls;
    enum io io = stalls->long_tail[IO_WRITE] ? IO_WRITE : IO_READ;
    const struct peer_view *tail = &drive->io[io].tails[MOST_DRIVE_MEASUREMENTS - 1];
    if (stalls->stalling)
        analysis_finding(analysis, FINDING_STALLING, node->host, drive->path, "%s",
                         describe_pauses(stalls));
    else if (stalls->long_tail[io])
        analysis_finding(analysis, FINDING_STALLING, node->host, drive->path,
                         "one %s in a hundred takes over %.0f ms, against %.0f ms on its peers",
                         io_keys[io], 1e-6 / tail->rate, 1e-6 / tail->median);
    else if (stalls->unsteady)
        analysis_finding(analysis, FINDING_UNSTEADY, node->host, drive->path, "%s",
                         describe_pauses(stalls))
            ->remedy = "Run again with a longer --duration, to see whether it keeps stalling.";
}

void drive_stalls_report(const struct analysis *analysis, const struct fleet_node *node)
{
    size_t stalling = 0;
    EACH(drive, node->drives)
        stalling += drive->stalls.stalling;
    if (stalling < 2 || stalling < node->drives.count) {
        EACH(drive, node->drives)
            report_drive(analysis, node, drive);
        return;
    }
    analysis_finding(analysis, FINDING_STALLING, node->host, NULL,
                     "all of its %zu drives stop again and again", stalling)
        ->remedy = "Look at what they share before you replace any: the controller, its firmware "
                   "and cables, and the kernel's log for resets.";
}
