#include "jbod/repeat.h"

#include "core/map.h"
#include "measure/confirm.h"

struct repetition {
    struct job *job;
    drive_judge *judge;
    bool for_ceiling;
};

/* All drives, and not only the suspects: they are each other's load, and each other's peers. */
static bool choose_all(struct confirmation *round)
{
    const struct repetition *self = round->context;
    struct standings standings = self->judge(self->job->result, self->job->options);
    if (!standings.in_doubt && !(self->for_ceiling && standings.ceiling_in_doubt))
        return false;
    round->side.options->drive.sweep = false;
    EACH(node, standings.nodes) {
        size_t host = targets_find(&round->targets, node->host);
        EACH(drive, node->drives)
            if (drive->measured && host < round->targets.count)
                strlist_add(&round->targets.hosts[host].paths, drive->path);
    }
    return targets_path_count(&round->targets) > 0;
}

static void add_repeat(struct io_figures_list *repeats, const struct figure *io)
{
    if (repeats)
        *APPEND(*repeats) = (struct io_figures){.write = io[IO_WRITE], .read = io[IO_READ]};
}

static bool take_all(struct confirmation *round)
{
    const struct repetition *self = round->context;
    const struct result *first = self->job->result, *again = round->side.result;
    AUTO_MAP struct map singles = {0}, windows = {0};
    EACH(drive, first->drive)
        map_put(&singles, drive->host, drive->path, &drive->repeats);
    EACH(node, first->jbod) {
        map_put(&windows, node->host, NULL, &node->repeats);
        EACH(drive, node->drives)
            map_put(&windows, node->host, drive->path, &drive->repeats);
    }
    EACH(drive, again->drive)
        add_repeat(map_get(&singles, drive->host, drive->path), drive->io);
    EACH(node, again->jbod) {
        add_repeat(map_get(&windows, node->host, NULL), node->io);
        EACH(drive, node->drives)
            add_repeat(map_get(&windows, node->host, drive->path), drive->io);
    }
    return true;
}

static void repeat(struct job *job, const char *probe, drive_judge *judge, bool for_ceiling)
{
    struct repetition self = {job, judge, for_ceiling};
    confirm_suspects(job, &(struct confirmation){.purpose = "again",
                                                 .rounds_left = MOST_DRIVE_MEASUREMENTS - 1,
                                                 .context = &self,
                                                 .choose = choose_all,
                                                 .probe = probe,
                                                 .take = take_all});
}

void jbod_measure_and_repeat(struct job *job, const struct probe *probe, drive_judge *judge)
{
    probe->measure(job);
    if (!job->options->drive.write_limit)
        repeat(job, probe->name, judge, false);
}

int jbod_check_with_repeats(struct job *job, const struct probe *probe, struct error *err)
{
    int rc = probe->check(job, err);
    if (!job->options->drive.write_limit)
        job_plan_measurements(job, probe->name, 1, MOST_DRIVE_MEASUREMENTS);
    return rc;
}

void jbod_repeat(struct job *job, drive_judge *judge)
{
    repeat(job, "jbod", judge, true);
}
