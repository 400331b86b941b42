/* One host's drives in a trial. A dead drive makes none of these calls hang. */
#pragma once

#include "drive/target/scratch_folder.h"
#include "host/blockdev.h"
#include "measure/probe.h"

struct trial_drive {
    const char *path;      /* as the user gave it */
    const char *real_path; /* whole, and without links */
    struct blockdev device;
    struct scratch_folder folder;
    const char *volume; /* in the folder: what the server is given */
    bool stuck;         /* a thread may still be at work on it */
    int swept;          /* folders of earlier runs */
    struct blockdev_counters at_uncache;
};

struct trial_drives LIST_OF(struct trial_drive);

/* Refuses the paths, or gives an item for each, with the space and the inodes that it can spare. */
int trial_drives_inspect(struct trial_drives *drives, const struct texts *paths,
                         struct agent *agent, struct plan_item_list *items, struct error *err);

int trial_drives_open(struct trial_drives drives, struct agent *agent, struct error *err);

/* Drops the files in the scratch folders from the page cache, and no others. */
int trial_drives_uncache(struct trial_drives drives, struct agent *agent, struct error *err);

/* What the drives have read since then. False if one of them does not count that. */
bool trial_drives_read_bytes(struct trial_drives drives, double *bytes);

/* A folder that has to stay gets a finding. */
void trial_drives_remove(struct trial_drives drives, struct agent *agent);
