/* Each check looks at every part once. */
#pragma once

#include "report/judge/hardware/part_index.h"

void hardware_check_links(struct part_index *index);
void hardware_check_error_counters(struct part_index *index);
void hardware_check_drives(struct part_index *index);
void hardware_check_class(struct part_index *index);
void hardware_check_nics(struct part_index *index);
void hardware_check_drift(struct part_index *index);
