/* Each check looks at every part once. */
#pragma once

#include "report/hardware/parts.h"

void hardware_check_links(struct parts *parts);
void hardware_check_drives(struct parts *parts);
void hardware_check_nics(struct parts *parts);
void hardware_check_counters(struct parts *parts);
void hardware_check_alike(struct parts *parts);

/* The most payload that the part's links could carry one way, at their best; 0 when unknown. */
double hardware_link_rate(const json_t *record, const json_t **narrowest);

/* "PCIe", "SAS" or "SATA". */
const char *hardware_bus_name(const json_t *link);

/*
 * Notes `cause` for the part and, if the link is shared, for the host's drives together. Returns
 * whether to report it: a shared link is reported once, and `seen` remembers which have been.
 */
bool hardware_blame_link(struct parts *parts, const struct part *part, const json_t *link,
                         const char *cause, json_t *seen);

/* Turns a finding about a part into one about the shared link above it. */
void hardware_move_to_link(json_t *finding, const json_t *link);
