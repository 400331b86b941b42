/*
 * The objects that one generator has made. Each operation in flight has a lane of its own, in
 * which it adds objects at one end and deletes them at the other. A key, a size and a content all
 * follow from the lane and the number, so nothing is kept for each object.
 *
 *     PREFIX/hwceil-RUN/GENERATOR/LANE/NUMBER
 */
#pragma once

#include "s3/client/config.h"

#define S3_RUN_MARK "hwceil-"
#define S3_RUN_DIGITS 16

/* A run's id is random, and ends with check digits that a look-alike name would not have. */
const char *s3_run_new(void);
bool s3_run_is_ours(const char *digits);

/* The run id inside `key`, if it is exactly a key that hwceil makes under `prefix`; else NULL. */
const char *s3_key_run(const char *key, const char *prefix);

struct s3_lane {
    uint64_t first, next; /* objects first to next - 1 exist */
    uint64_t bytes;
};

struct s3_dataset {
    const struct s3_config *config;
    const char *folder; /* PREFIX/hwceil-RUN/GENERATOR/ */
    uint64_t seed;
    struct s3_lane *lanes;
    size_t lane_count;
};

struct s3_object {
    size_t lane;
    uint64_t number;
};

/* An empty one, in the arena. */
struct s3_dataset s3_dataset_new(const struct s3_config *config, const char *run, size_t generator);

/* How many objects the lane holds. */
static inline uint64_t s3_lane_count(const struct s3_lane *lane)
{
    return lane->next - lane->first;
}

struct s3_key {
    char text[S3_MOST_PREFIX_BYTES + 128];
};

struct s3_key s3_dataset_key(const struct s3_dataset *dataset, struct s3_object object);
struct s3_key s3_dataset_lane_folder(const struct s3_dataset *dataset, size_t lane);
uint64_t s3_dataset_identity(const struct s3_dataset *dataset, struct s3_object object);
uint64_t s3_dataset_size(const struct s3_dataset *dataset, struct s3_object object);

/* How many objects a lane gets before the timed window. */
uint64_t s3_dataset_quota(const struct s3_config *config, size_t lane);
