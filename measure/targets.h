/* The hosts and paths that a run covers, from --hosts and the PATH arguments. */
#pragma once

#include "core/map.h"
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
    struct map subfolders; /* the hosts and paths whose last folder comes after the range */
};

/* The volumes of one pool, with their ranges not yet expanded. The rest is as in `struct pool`. */
struct pool_values {
    struct texts values;
    bool listed, interleaved;
    uint64_t set_size;
};

struct pool_values_list LIST_OF(struct pool_values);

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

/* As in MinIO, each value with a range is a pool, and values without any are one pool together. */
int targets_group_volumes(const struct strlist *values, struct pool_values_list *pools,
                          struct error *err);

/* The values are all endpoints, or all paths on this host. */
int targets_of_pools(const struct pool_values_list *pools, struct targets *targets,
                     struct error *err);

/* Makes the topology follow, after paths have been replaced. `moved` is by host and old path. */
void targets_follow_moves(struct targets *targets, const struct map *moved);

/* The same hosts at the same indexes, with no paths: add those to be measured again. */
void targets_copy_hosts(const struct targets *from, struct targets *to);

void targets_copy_paths(const struct targets *from, struct targets *to, size_t host);

/* The index of the host with this name, or targets->count. */
size_t targets_find(const struct targets *targets, const char *name);

size_t targets_path_count(const struct targets *targets);
size_t targets_most_paths(const struct targets *targets); /* on any one host */
void targets_free(struct targets *targets);
