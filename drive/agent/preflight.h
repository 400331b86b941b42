/* What can be said about a host's paths before any load. */
#pragma once

#include "drive/agent/drive_set.h"

/* Refuses the drives, with the errno of the first cause, or says what would be done to each. */
int preflight_check(struct drive_set *set, struct agent *agent, struct plan_item_list *items,
                    struct error *err);

/* Adds `shared-device` and `os-disk` findings, worded the same for every probe. */
void preflight_locate(const struct drive_set *set, struct finding_list *findings);
