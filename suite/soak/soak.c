/*
 * The drives stay open throughout. In each lap the network load is put on, the drives write their
 * share of the limit and read for the rest of the lap, and the sensors and counters are read.
 */
#include "suite/soak/soak.h"

#include <math.h>

#include "core/clock.h"
#include "core/units.h"
#include "jbod/jbod.h"
#include "measure/confirm.h"
#include "suite/soak/log.h"

/* Under a thousandth of the rated life of a 960 GB drive that takes one full write a day. */
#define DEFAULT_WRITE_LIMIT_BYTES 1099511627776.0
/* A smaller share would be over before the queues were full, so a small limit ends sooner. */
#define LEAST_SHARE_BLOCKS 256
/* Room for more than a RAID cache holds, as in a JBOD window of this length. */
#define OPENING_SECONDS 10

/* Laps are short at first, when heat builds up. Then they grow, which bounds their number. */
#define SHORT_LAP_SECONDS 20.0 /* starting and ending the network load takes up to four */
#define LAP_GROWTH 0.25
#define LONG_LAPS 100
#define SHORT_SOAK_LAPS 12
#define LEAST_LAP_SECONDS 0.5
#define LEAST_LAPS 6 /* three to start from, and three that show a fall */

double soak_write_limit(const struct options *options)
{
    if (options->drive.read_only || text_equal(options->drive.engine, "nvme"))
        return 0;
    return options->drive.write_limit ? (double)options->drive.write_limit
                                      : DEFAULT_WRITE_LIMIT_BYTES;
}

double soak_lap_seconds(double soak, double elapsed, size_t laps_done)
{
    if (elapsed >= soak && laps_done >= LEAST_LAPS)
        return 0;
    double shortest = fmax(LEAST_LAP_SECONDS, fmin(SHORT_LAP_SECONDS, soak / SHORT_SOAK_LAPS));
    return fmax(shortest, fmin(fmin(LAP_GROWTH * elapsed, soak / LONG_LAPS), soak - elapsed));
}

static size_t most_laps(double soak)
{
    size_t laps = 0;
    for (double elapsed = 0, next; (next = soak_lap_seconds(soak, elapsed, laps)) > 0; laps++)
        elapsed += next;
    return laps;
}

/* With an empty result, and whole windows. */
static struct job side_job_for(const struct job *job, double window_seconds)
{
    struct job side = side_job_begin(job);
    side.options->run.duration = window_seconds;
    side.options->run.early_stop = side.options->drive.steady = side.options->drive.sweep = false;
    side.options->drive.write_limit = (uint64_t)soak_write_limit(job->options);
    return side;
}

int soak_check(struct job *job, struct error *err)
{
    double seconds = job->options->run.soak, limit = soak_write_limit(job->options);
    struct job side = side_job_for(job, OPENING_SECONDS);
    int rc = job_probe(job, "jbod")->check(&side, err);
    EACH(item, side.result->plan.items) {
        PUSH(job->result->plan.items, item);
        item->probe = "soak";
        item->write_seconds = 0;
        item->action = arena_printf("read for %s, and write nothing", units_duration(seconds).text);
        if (limit > 0)
            item->action =
                arena_printf("write and read for %s, with at most %s of writes spread over it",
                             units_duration(seconds).text, units_binary(limit).text);
    }
    job_plan_time(job, (struct time_range){seconds, seconds, seconds + 2 * SHORT_LAP_SECONDS});
    return rc;
}

static double seconds_since(uint64_t start_ns)
{
    return clock_seconds(clock_now_ns() - start_ns);
}

/* What a drive may write in the next lap; 0 once the fastest has reached the limit. */
static double write_share(const struct job *job)
{
    double limit = soak_write_limit(job->options), left = limit, block = 0;
    EACH(drive, job->result->soak.drives) {
        left = fmin(left, limit - drive->written_bytes);
        block = fmax(block, drive->method.block_size);
    }
    double even = limit / (double)most_laps(job->options->run.soak);
    return left < block ? 0 : fmin(left, fmax(even, LEAST_SHARE_BLOCKS * block));
}

/* Leaves the network's figures, the inventory and the findings in the lap's result. */
static void load_for_a_lap(struct job *lap, double seconds, double share,
                           struct jbod_node_list loads[IO_COUNT])
{
    const struct probe *net = job_probe(lap, "net");
    /* On one host it would be loopback, which tries no NIC and takes every CPU from the drives. */
    bool networked = lap->targets->count > 1;
    if (networked)
        net->hold(lap);
    uint64_t start_ns = clock_now_ns();
    lap->options->run.duration = seconds / 2;
    if (share > 0)
        loads[IO_WRITE] = jbod_lap(lap, (uint64_t)share);
    lap->options->run.duration = fmax(seconds / 2, seconds - seconds_since(start_ns));
    loads[IO_READ] = jbod_lap(lap, 0);
    double rest = seconds - seconds_since(start_ns); /* when no drive is left */
    if (rest > 0)
        job_pause(lap, "net load", rest);
    job_probe(lap, "inventory")->measure(lap);
    if (networked)
        net->release(lap);
}

static void run_lap(struct job *job, struct soak_log *log, uint64_t start_ns, double seconds)
{
    AUTO_SCRATCH struct scratch scratch = {0};
    struct jbod_node_list loads[IO_COUNT] = {0};
    arena_divert(&scratch);
    struct job lap = side_job_for(job, seconds);
    lap.options->run.lap = log->laps + 1;
    lap.purpose =
        arena_printf("soak, %s of %s", units_duration(floor(seconds_since(start_ns))).text,
                     units_duration(job->options->run.soak).text);
    load_for_a_lap(&lap, seconds, write_share(job), loads);
    arena_divert(NULL);
    soak_log_lap(log, lap.result, loads, seconds_since(start_ns), !job_interrupted(job));
}

static bool was_given_up(const struct result *result, const char *host, const char *path)
{
    EACH(finding, result->findings)
        if (finding_stopped_a_test(finding) && text_equal(finding->host, host) &&
            text_equal(finding->path, path))
            return true;
    return false;
}

/* A drive that has died already would only be waited for once more. */
static void choose_drives(const struct job *job, struct targets *chosen)
{
    targets_copy_hosts(job->targets, chosen);
    for (size_t host = 0; host < chosen->count; host++) {
        const struct strlist *paths = &job->targets->hosts[host].paths;
        for (size_t i = 0; i < paths->count; i++)
            if (!was_given_up(job->result, job_host_name(job, host), paths->items[i]))
                strlist_add(&chosen->hosts[host].paths, paths->items[i]);
    }
}

/* Marks the parts of hosts that were lost. Returns whether any part is still in the soak. */
static bool take_stock(const struct job *job, const struct soak_log *log)
{
    bool any = false;
    EACH(entry, log->entries) {
        struct soak_part *part = entry->part;
        if (!part->error && !job_host_alive(job, targets_find(job->targets, part->host)))
            part->error = "its host was lost";
        any |= !part->error;
    }
    return any;
}

void soak_measure(struct job *whole)
{
    AUTO_TARGETS struct targets targets = {0};
    choose_drives(whole, &targets);
    struct job job = *whole;
    job.targets = &targets;
    struct job edges = side_job_for(&job, OPENING_SECONDS);
    struct soak_log log = {.result = job.result,
                           .asked_seconds = job.options->run.soak,
                           .write_limit_bytes = soak_write_limit(job.options)};
    struct jbod_node_list opened = jbod_open(&edges);
    EACH(node, opened)
        soak_log_add_drives(&log, node);
    for (size_t host = 0; targets.count > 1 && host < targets.count; host++)
        if (job_host_alive(&job, host))
            soak_log_add_nic(&log, arena_text(job_host_name(&job, host)));
    job_probe(&job, "inventory")->measure(&edges);
    soak_log_begin(&log, edges.result);

    uint64_t start_ns = clock_now_ns();
    while (!job_interrupted(&job) && take_stock(&job, &log)) {
        double seconds = soak_lap_seconds(log.asked_seconds, seconds_since(start_ns), log.laps);
        if (seconds <= 0)
            break;
        run_lap(&job, &log, start_ns, seconds);
    }
    jbod_close(&edges);
    soak_log_end(&log, edges.result);
}
