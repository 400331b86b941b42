/* The bucket, and the checks that come before any load. */
#pragma once

#include "measure/probe.h"
#include "s3/client/config.h"

/*
 * Asks every endpoint for the bucket, and writes nothing. Takes the server's region if the user
 * gave none, and notes the server's clock.
 */
int s3_bucket_find(struct s3_config *config, struct agent *agent, bool *exists, struct error *err);

/* Notes versioning and object lock, and refuses a bucket that the workload cannot use. */
int s3_bucket_inspect(struct s3_config *config, struct agent *agent, struct error *err);

/* `*made` stays false if someone else made it first. */
int s3_bucket_make(const struct s3_config *config, bool *made, struct error *err);

/* Only if it holds no object, and no unfinished upload but those of `run`. True if it is gone. */
bool s3_bucket_remove(const struct s3_config *config, struct agent *agent, const char *run);

/* One small PUT, GET and DELETE in the generator's folder, which is empty again afterwards. */
int s3_bucket_try(struct s3_config *config, struct agent *agent, const char *run, size_t generator,
                  struct error *err);
