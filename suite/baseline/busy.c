#include "suite/baseline/busy.h"

#include <math.h>

#include "suite/baseline/summary.h"

static bool report_busy(struct job *job, const char *host, const char *path, double share,
                        const char *consequence)
{
    if (share * 100 <= job->options->baseline.max_busy)
        return false;
    finding_add(&job->result->findings, FINDING_BUSY, host, path,
                "other work took %.0f%% of the drive, so %s", share * 100, consequence);
    return true;
}

bool busy_before_run(struct job *job, const struct map *known)
{
    bool busy = false;
    EACH(item, job->result->plan.items) {
        const struct summary_drive *drive =
            map_get(known, summary_host(job->targets, item->host), item->path);
        double share = item->busy_fraction;
        /* The time that a device counts as busy leaves out queues above it, so bytes count too. */
        if (drive && (drive->write > 0 || drive->read > 0))
            share = fmax(share, item->busy_bytes_per_second / fmax(drive->write, drive->read));
        busy |= report_busy(job, item->host, item->path, fmin(1, share), "this run was put off");
    }
    return busy;
}

bool busy_during(struct job *job, const struct result *measured)
{
    bool busy = false;
    EACH(node, measured->jbod) {
        EACH(drive, node->drives) {
            double others = drive->conditions.other_io_bytes;
            double all = others + drive->write.bytes + drive->read.bytes;
            if (others > 0)
                busy |= report_busy(job, node->host, drive->path, others / all,
                                    "this run is not compared");
        }
    }
    return busy;
}
