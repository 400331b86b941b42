#include "drive/agent/depth_sweep.h"

#include <math.h>

#define GAIN 1.05 /* less is within the noise of a point, which lasts two seconds at most */

static double best_of_first(const struct sweep_point_list *points, size_t count, enum io io)
{
    double best = 0;
    for (size_t i = 0; i < count; i++)
        best = fmax(best, figure_mean(&points->items[i]->io[io]));
    return best;
}

static struct sweep_point *point_at(struct sweep_point_list *points, unsigned depth)
{
    EACH(point, *points)
        if (point->depth == depth)
            return point;
    struct sweep_point *point = APPEND(*points);
    point->depth = depth;
    return point;
}

void depth_sweep_add(struct depth_sweep *depths, unsigned depth, enum io io, struct figure figure)
{
    figure.series = (struct figure_series){0};
    point_at(&depths->sweep, depth)->io[io] = figure;

    struct saturation_depth *saturation = &depths->saturation_depth;
    double best = best_of_first(&depths->sweep, depths->sweep.count, io);
    EACH(point, depths->sweep) {
        if (best > 0 && figure_mean(&point->io[io]) * GAIN >= best) {
            *(io == IO_WRITE ? &saturation->write : &saturation->read) = point->depth;
            return;
        }
    }
}

bool depth_sweep_is_gaining(const struct depth_sweep *depths, enum io io)
{
    const struct sweep_point_list *points = &depths->sweep;
    size_t count = 0;
    while (count < points->count && figure_present(&points->items[count]->io[io]))
        count++;
    return count < 3 ||
           best_of_first(points, count, io) > GAIN * best_of_first(points, count - 2, io);
}
