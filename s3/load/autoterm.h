/* --autoterm: adds up the generators' work, slice by slice, for the test of a steady rate. */
#pragma once

#include "result/trend.h"

#define S3_SLICES STEADY_MOST_PARTS /* --autoterm.dur is cut into this many */
#define S3_SLICES_KEPT 16           /* so a generator may be several slices behind the others */

/* Zero-initialised but for `rule`, it has seen nothing. */
struct s3_autoterm {
    struct steady_rule rule;
    struct s3_slice {
        uint64_t index;
        size_t reports;
        double work;
    } slices[S3_SLICES_KEPT];
};

/* Takes one generator's work in one slice. True once the latest whole slices are steady. */
bool s3_autoterm_add(struct s3_autoterm *autoterm, uint64_t index, double work, size_t generators);
