/* --minio-config: the cluster, as the server's own settings describe it. */
#pragma once

#include "cli/command.h"

extern const struct opt_row cli_minio_options[];

/* Gives the file's hosts, paths and pools. Its parity and set size fill in for absent options. */
int cli_minio_targets(struct invocation *inv, struct targets *targets);

/* The same for `s3`, which takes the endpoints, and the keys if it has no others. */
int cli_minio_servers(struct invocation *inv);
