/* Volumes such as /mnt/disk{1...4}/minio, whose last folder MinIO has yet to make. */
#pragma once

#include "measure/probe.h"

/* It has only an agent's half, for folders_use_parents. */
extern const struct probe folders_probe;

/*
 * Replaces each of the targets' subfolders that is missing with its parent, unless that looks like
 * a mount point without its drive. `targets` are the job's. Gives how many, or an error.
 */
int folders_use_parents(struct job *job, struct targets *targets, struct error *err);
