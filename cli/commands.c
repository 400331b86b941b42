/* Every command, in the order of the help, and every probe. */
#include "cli/command.h"
#include "cpu/cpu.h"
#include "drive/drive.h"
#include "drive/objects/objects.h"
#include "host/folders.h"
#include "host/inventory/inventory.h"
#include "jbod/jbod.h"
#include "netperf/netperf.h"
#include "s3/s3.h"
#include "s3/watch/watch.h"
#include "suite/trial/trial.h"

extern const struct command cmd_qualify, cmd_retest, cmd_trial, cmd_drive, cmd_jbod, cmd_objects,
    cmd_cpu, cmd_net, cmd_inventory, cmd_report, cmd_plan, cmd_s3, cmd_baseline_run,
    cmd_baseline_list, cmd_baseline_show, cmd_baseline_accept;

const struct command *const cli_commands[] = {
    &cmd_qualify,
    &cmd_retest,
    &cmd_trial,
    &cmd_drive,
    &cmd_jbod,
    &cmd_objects,
    &cmd_cpu,
    &cmd_net,
    &cmd_inventory,
    &cmd_report,
    &cmd_plan,
    &cmd_s3,
    &cmd_baseline_run,
    &cmd_baseline_list,
    &cmd_baseline_show,
    &cmd_baseline_accept,
    NULL,
};

/* An agent finishes them in this order, and nothing may keep a trial's server waiting. */
const struct probe *const cli_probes[] = {
    &trial_probe, &drive_probe, &jbod_probe,  &objects_probe, &cpu_probe, &inventory_probe,
    &net_probe,   &s3_probe,    &watch_probe, &folders_probe, NULL,
};
