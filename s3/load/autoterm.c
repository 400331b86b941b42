#include "s3/load/autoterm.h"

bool s3_autoterm_add(struct s3_autoterm *autoterm, uint64_t index, double work, size_t generators)
{
    struct s3_slice *slice = &autoterm->slices[index % S3_SLICES_KEPT];
    if (slice->index > index)
        return false;
    if (slice->index < index)
        *slice = (struct s3_slice){.index = index};
    slice->reports++;
    slice->work += work;
    if (index + 1 < S3_SLICES)
        return false;

    double latest[S3_SLICES];
    for (uint64_t i = 0, first = index + 1 - S3_SLICES; i < S3_SLICES; i++) {
        slice = &autoterm->slices[(first + i) % S3_SLICES_KEPT];
        if (slice->index != first + i || slice->reports < generators)
            return false;
        latest[i] = slice->work;
    }
    return trend_parts_are_steady(&autoterm->rule, latest);
}
