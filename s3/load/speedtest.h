/* PUT and then GET, each with twice as many operations in flight until the rate has peaked. */
#pragma once

#include "s3/load/phase.h"

void s3_speedtest(struct s3_run *run);
