/* Other work on the drives, which puts a run off or spoils it. Each busy drive gets a finding. */
#pragma once

#include "core/map.h"
#include "measure/probe.h"

/* By what the plan saw of the drives while they were checked. `known` is from history_places. */
bool busy_before_run(struct job *job, const struct map *known);

bool busy_during(struct job *job, const struct result *measured);
