/* What a PCIe, SAS or SATA link can carry, and how a fault of one is reported. */
#pragma once

#include "report/judge/hardware/part_index.h"

bool link_is_pcie(const struct bus_link *link);
const char *link_bus_name(const struct bus_link *link); /* "PCIe", "SAS" or "SATA" */

/* As it was under load if that was seen, or else as it was found. */
const struct link_lanes *link_lanes_in_use(const struct bus_link *link);

/* What both ends can do, as far as that is known. */
struct link_lanes link_lanes_possible(const struct bus_link *link);

/* The most payload that it could carry one way, at its best; 0 when unknown. */
double link_rate(const struct bus_link *link);

/* The same for all of a part's links. A dual-port drive can use both of its ports at once. */
double link_rate_of(const struct part *part, const struct bus_link **narrowest);

/*
 * Reports a fault of one of the part's links. A shared link is reported once and as itself, not as
 * the part: `seen` remembers which have been, and this returns NULL for those.
 */
struct finding *link_blame(const struct part *part, const struct bus_link *link,
                           enum finding_code code, const char *message, struct map *seen);
