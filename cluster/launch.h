/*
 * How an agent is started on another host.
 *
 * ssh joins its arguments for a remote shell, while kubectl and srun pass them on as they are, so
 * no quoting suits both. The launcher is therefore only ever given plain words: `sh`, which then
 * reads a one-line script from the conversation, or `PATH agent` when there is nothing to decide.
 */
#pragma once

#include "result/result.h"

/* The script's line when it is ready for `payload`. */
#define LAUNCH_SEND_PAYLOAD "hwceil-deploy"

/* Beside the deployed binary: the folder that has the options' `deploy_also`, under its own name.
 */
#define LAUNCH_ALSO_FOLDER "also"

struct launch {
    struct strlist launcher; /* --rsh, in words */
    struct strlist command;  /* what it is to run */
    struct text script;      /* for `sh`, or empty */
    struct text payload;     /* with --deploy: the binary and its libraries, end to end */
};

int launch_prepare(const struct cluster_options *options, struct launch *launch, struct error *err);
void launch_arguments(const struct launch *launch, const char *host, struct strlist *argv);
void launch_free(struct launch *launch);
