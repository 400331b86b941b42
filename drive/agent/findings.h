/* What went wrong during a pass, and what makes its figures doubtful. */
#pragma once

#include "drive/agent/pass.h"

/* The drive's measurement could not finish. An interrupt is no finding. */
void findings_fault(struct notes *notes, const char *path, enum load_fault fault, const char *why,
                    int errnum);

/* Errors, stalls and corruption. */
void findings_failures(struct notes *notes, const struct pass_drive *drive);

/* Reasons not to believe the figure of a drive that finished. */
void findings_doubts(struct notes *notes, const struct pass *pass, const struct pass_drive *drive);

void findings_cpu(struct notes *notes, const struct pass *pass);
