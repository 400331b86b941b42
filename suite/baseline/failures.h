/* A failure stands until a later run has measured that part, or is accepted. */
#pragma once

#include "suite/baseline/history.h"

/* The parts that an analysed run's failing findings name, each once. */
struct baseline_failure_list failures_of(const struct result *result);

/* Whether one of them says that this whole host was lost. */
bool failures_lost_host(const struct baseline_failure_list *failures, const char *host);

/* What stands after `run`, if `before` stood before it. */
struct baseline_failure_list failures_after(struct baseline_failure_list before,
                                            const struct run_outcome *run);

/* What stands after the newest run. */
struct baseline_failure_list failures_standing(const struct history *history);
