/* The hosts and paths that a run covers, from --hosts and the PATH arguments. */
#pragma once

#include "result/result.h"

struct target_host {
    char *name; /* as the user gave it; this machine's host name in a local run */
    struct strlist paths;
    size_t pool;
};

struct targets {
    struct target_host *hosts;
    size_t count;
    bool remote; /* the hosts are reached through the launcher */
    struct topology topology;
};

#define AUTO_TARGETS __attribute__((cleanup(targets_free)))

/*
 * `host_list` is --hosts, or NULL. Each of `words` is a path, with ranges, or a MINIO_VOLUMES
 * value, which names the hosts too. With no words, the hosts have no paths.
 */
int targets_parse(const char *host_list, const struct strlist *words, struct targets *targets,
                  struct error *err);

/* The hosts and paths of a saved run, which are checked as typed ones are. */
int targets_of_saved(const struct topology *topology, const struct texts *more_hosts, bool remote,
                     struct targets *targets, struct error *err);

/* The same hosts at the same indexes, with no paths: add those to be measured again. */
void targets_copy_hosts(const struct targets *from, struct targets *to);

void targets_copy_paths(const struct targets *from, struct targets *to, size_t host);

/* The index of the host with this name, or targets->count. */
size_t targets_find(const struct targets *targets, const char *name);

size_t targets_path_count(const struct targets *targets);
size_t targets_most_paths(const struct targets *targets); /* on any one host */
void targets_free(struct targets *targets);
