/* Findings that follow from the inventory (docs/inventory.md). */
#pragma once

#include "result/result.h"

/*
 * Appends them, marked `derived`. Then gives every finding about a part that part's identity, and
 * gives a slow part's finding the faults found here as `evidence`. So it is called after the
 * findings from measurements, on a result whose earlier derived findings have been removed.
 */
void hardware_findings(struct result *result);
