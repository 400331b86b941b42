/* A pass as the result's figures, with how they were taken. */
#pragma once

#include "drive/agent/pass.h"

/* Records the load that is asked of the drives. */
void figures_method(struct drive_set *set);

struct figure figures_drive(const struct pass *pass, const struct pass_drive *drive);

/* Records what was really in force on a drive that finished, and the other I/O that was seen. */
void figures_conditions(const struct pass_drive *drive);
