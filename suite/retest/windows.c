/* Holds each new JBOD window against the saved one, so that only what has changed is confirmed. */
#include <math.h>

#include "jbod/alone.h"
#include "measure/confirm.h"
#include "report/report.h"
#include "result/peers.h"
#include "suite/retest/retest.h"

/* The loss at which the judge names a shared limit. */
#define SHARED_LOSS 0.1
/* Well under that, so that an old rate alone cannot suggest one. */
#define UNCHANGED_SHARE 0.05

static bool are_within(double share, const struct figure *a, const struct figure *b)
{
    for (enum io io = 0; io < IO_COUNT; io++) {
        double rate = figure_rate(&a[io]);
        if (fabs(figure_rate(&b[io]) - rate) > share * rate)
            return false;
    }
    return true;
}

static bool is_unchanged(const struct jbod_drive *was, const struct jbod_drive *now)
{
    bool swapped = was->identity.serial && !text_equal(was->identity.serial, now->identity.serial);
    return !swapped && was->streams == now->streams &&
           are_within(UNCHANGED_SHARE, was->io, now->io);
}

static bool lagged(const struct jbod_drive *was, double floor)
{
    return peers_lags(&was->write.peers, floor) || peers_lags(&was->read.peers, floor);
}

/* The saved run is its first measurement, and this its second. A slow majority fails only on two
 * measurements in one run. */
static bool is_slow_again(const struct jbod_drive *was, const struct jbod_drive *now, double floor)
{
    for (enum io io = 0; io < IO_COUNT; io++) {
        const struct peer_view *peers = &was->io[io].peers;
        if (peers_lags(peers, floor) && !peers->outpaced &&
            interval_side(figure_interval(&now->io[io]), floor * peers->median) == SIDE_PAST)
            return true;
    }
    return false;
}

/* False if the drive has changed, or if its neighbours held it back: its old rate alone would then
 * speak for it. */
static bool inherit_rate_alone(const struct jbod_drive *was, struct jbod_drive *now)
{
    bool held_back =
        io_figures_present(&was->alone) && !are_within(SHARED_LOSS, was->alone.io, was->io);
    if (held_back || !is_unchanged(was, now))
        return false;
    now->alone = was->alone;
    /* A saved run that was not merged becomes the first. */
    uint64_t run = was->run ? was->run : 1;
    for (struct figure *rate = now->alone.io; rate < now->alone.io + IO_COUNT; rate++)
        if (figure_present(rate) && !rate->run)
            rate->run = run;
    return true;
}

/* Whether the window only repeats the saved one, slow drives and all. `saved` has the drives. */
static bool compare_window(struct retest *retest, const struct map *saved, struct jbod_node *window,
                           double floor)
{
    bool repeats = true, any_slow = false;
    EACH(now, window->drives) {
        const struct jbod_drive *was = map_get(saved, window->host, now->path);
        if (figure_failed(&now->write) || figure_failed(&now->read)) {
            map_add(&retest->still_failing, window->host, now->path);
            continue;
        }
        bool unchanged = was && inherit_rate_alone(was, now);
        bool slow = was && is_slow_again(was, now, floor);
        if (slow && unchanged)
            map_add(&retest->still_failing, window->host, now->path);
        any_slow |= slow;
        repeats &= unchanged && (slow || !lagged(was, floor));
    }
    return repeats && any_slow;
}

/* Behind a shared limit the window shows that limit, whatever has been done to a drive. */
static struct map index_comparable(const struct result *before, const struct result *fresh)
{
    AUTO_MAP struct map windows = {0}, limited = {0};
    struct map drives = {0};
    EACH(window, fresh->jbod)
        map_put(&windows, window->host, NULL, window);
    EACH(finding, before->findings)
        if (finding_is(finding, FINDING_CONTROLLER) && finding->host)
            map_add(&limited, finding->host, NULL);
    EACH(was, before->jbod) {
        const struct jbod_node *now = map_get(&windows, was->host, NULL);
        if (!now || map_get(&limited, was->host, NULL) ||
            was->method.block_size != now->method.block_size)
            continue;
        EACH(drive, was->drives)
            map_put(&drives, was->host, drive->path, drive);
    }
    return drives;
}

void retest_confirm_drives(struct qualify_scope *scope, struct job *job)
{
    struct retest *retest = (struct retest *)scope;
    AUTO_MAP struct map saved = index_comparable(retest->before, job->result);
    struct job changed = side_job_begin(job);
    *changed.result = *job->result;
    changed.result->findings = (struct finding_list){0};
    changed.result->jbod = (struct jbod_node_list){0};
    EACH(window, job->result->jbod)
        if (!compare_window(retest, &saved, window, peers_floor(&job->options->report)))
            PUSH(changed.result->jbod, window);
    jbod_confirm(&changed, report_standings);
    side_job_end(job, &changed);
}
