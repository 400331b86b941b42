#include "cli/command.h"
#include "cluster/cluster.h"
#include "drive/objects/objects.h"
#include "report/report.h"

static const struct opt_group groups[] = {
    {"Run", probe_options},
    {"Drives", objects_options},
    {"Ceiling", report_object_size_options},
    {"Ceiling", report_layout_options},
    {"Hosts", cluster_options},
    {"Output", cli_output_options},
    {0},
};

/* Here, unlike in qualify, there are no other figures that a drive left out would spoil. */
static void measure(struct job *job)
{
    objects_probe.measure(job);
    objects_confirm(job, report_object_suspects);
    EACH(node, job->result->objects) {
        EACH(drive, node->drives) {
            job->result->incomplete |= !drive->sizes.count;
            EACH(point, drive->sizes)
                job->result->incomplete |= point->put.error || point->get.error;
        }
    }
}

static int run(struct invocation *inv)
{
    static const struct probe confirmed = {
        .name = "objects", .check = objects_check_strictly, .measure = measure};
    return cli_run_probe(inv, &confirmed, PATHS_REQUIRED);
}

const struct command cmd_objects = {
    .name = "objects",
    .usage = "PATH...",
    .summary = "measure what each drive does for one object, at several sizes",
    .details =
        "Does on all of a node's drives at once what a store does for one PUT and one GET, and\n"
        "gives operations a second and the time of a sync. It takes about three times --duration.\n"
        "A PATH is a directory on a drive. The work is done in one new hidden folder there, which\n"
        "is removed even if the run is killed.\n"
        "\n"
        "  hwceil objects '/mnt/drive{1...12}'\n"
        "  hwceil objects --hosts 'node{1...8}' '/mnt/drive{1...12}' --write-limit 2GiB",
    .groups = groups,
    .run = run,
};
