/* --autoterm: whether the work done by all generators together has held steady. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define S3_STEADY_SLICES 6 /* --autoterm.dur is cut into this many */
#define S3_STEADY_KEPT 16  /* so a generator may be several slices behind the others */

/* Zero-initialised but for `percent`, it has seen nothing. */
struct s3_steady {
    double percent;
    struct {
        uint64_t index;
        size_t reports;
        double work;
    } slices[S3_STEADY_KEPT];
};

/* Takes one generator's work in one slice. True once the latest whole slices are near their mean.
 */
bool s3_steady_add(struct s3_steady *steady, uint64_t slice, double work, size_t generators);
