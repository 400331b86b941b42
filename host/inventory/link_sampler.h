/* Reads the PCIe links of whatever is busy, since an idle link may slow down to save power. */
#pragma once

#include "result/result.h"

/* Its thread sets `under_load` in the host's links, so leave the record alone until it stops. */
struct link_sampler *link_sampler_start(const char *root, struct inventory_host *host);

/* Its record, of which all but the links may be changed. */
struct inventory_host *link_sampler_host(const struct link_sampler *sampler);

/* Ends the sampler, and gives the record back. NULL gives NULL. */
struct inventory_host *link_sampler_stop(struct link_sampler *sampler);
