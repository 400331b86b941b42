/* Runs any probe's steps on one agent or many, on this machine or through a launcher. */
#pragma once

#include <signal.h>

#include "measure/probe.h"

/* --hosts, --rsh, --remote-path, --sudo, --deploy and the rest. */
extern const struct opt_row cluster_options[];

struct cluster_progress {
    const char *label;
    double elapsed_seconds, expected_seconds;
    double bytes_per_second; /* over all hosts */
    size_t hosts;
};

struct cluster_setup {
    const struct targets *targets;
    const struct cluster_options *options;
    const struct opt_group *groups; /* says which options stay on this machine */
    const struct probe *const *probes;
    /* Counts signals. The first stops the running step, and the second stops waiting for it. */
    const volatile sig_atomic_t *signals;
    void (*progress)(const struct cluster_progress *progress); /* NULL when a step ends */
    void (*notice)(const char *line);
    /* If set, a host whose agent does not start gets a finding here, and the others go on. */
    struct finding_list *unreachable;
};

/* Starts an agent of this version on every host, or fails naming those that would not start. */
int cluster_open(const struct cluster_setup *setup, struct fleet **fleet, struct error *err);

/* Lets the agents clean up, for a limited time, and ends them. Takes NULL. */
void cluster_close(struct fleet *fleet);
