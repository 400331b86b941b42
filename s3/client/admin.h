/* MinIO's admin API, which says what a cluster is made of and which of its parts are offline. */
#pragma once

#include "measure/probe.h"
#include "s3/client/config.h"

/* Whether it gives any HTTP answer, soon. */
bool s3_endpoint_answers(const struct s3_config *config, struct agent *agent, size_t endpoint);

/* Asks that endpoint, and no other. A cluster that it does not describe has `why_unknown`. */
struct s3_cluster s3_admin_ask(const struct s3_config *config, struct agent *agent,
                               size_t endpoint);

/* The same from an answer, which is not trusted. */
struct s3_cluster s3_admin_read(const struct text *answer, const char *storage_class);
