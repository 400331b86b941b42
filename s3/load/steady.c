#include "s3/load/steady.h"

#include <math.h>

bool s3_steady_add(struct s3_steady *steady, uint64_t slice, double work, size_t generators)
{
    size_t place = slice % S3_STEADY_KEPT;
    if (steady->slices[place].index > slice)
        return false;
    if (steady->slices[place].index < slice) {
        steady->slices[place].index = slice;
        steady->slices[place].reports = 0;
        steady->slices[place].work = 0;
    }
    steady->slices[place].reports++;
    steady->slices[place].work += work;
    if (slice + 1 < S3_STEADY_SLICES)
        return false;

    double mean = 0, least = INFINITY, most = 0;
    for (uint64_t index = slice + 1 - S3_STEADY_SLICES; index <= slice; index++) {
        place = index % S3_STEADY_KEPT;
        if (steady->slices[place].index != index || steady->slices[place].reports < generators)
            return false;
        mean += steady->slices[place].work / S3_STEADY_SLICES;
        least = fmin(least, steady->slices[place].work);
        most = fmax(most, steady->slices[place].work);
    }
    return mean > 0 && fmax(most - mean, mean - least) <= mean * steady->percent / 100;
}
