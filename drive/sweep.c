#include "drive/sweep.h"

#include <math.h>

#define GAIN 1.05

static double best_of_first(const json_t *points, size_t count, const char *direction)
{
    double best = 0;
    for (size_t i = 0; i < count; i++)
        best = fmax(best, doc_rate_of(json_array_get(points, i), direction));
    return best;
}

void sweep_add(json_t *record, unsigned depth, const char *direction, json_t *rate)
{
    json_t *points = doc_array(record, "sweep"), *point = NULL;
    DOC_EACH(other, points)
        if (doc_uint(other, "depth", 0) == depth)
            point = other;
    if (!point) {
        point = json_object();
        doc_set_uint(point, "depth", depth);
        json_array_append_new(points, point);
    }
    json_object_del(rate, "series");
    doc_set(point, direction, rate);

    double best = best_of_first(points, json_array_size(points), direction);
    DOC_EACH(other, points) {
        if (best > 0 && doc_rate_of(other, direction) * GAIN >= best) {
            doc_set_uint(doc_object(record, "saturation_depth"), direction,
                         doc_uint(other, "depth", 0));
            return;
        }
    }
}

bool sweep_is_gaining(const json_t *record, const char *direction)
{
    const json_t *points = doc_get(record, "sweep");
    size_t count = 0;
    while (doc_get(json_array_get(points, count), direction))
        count++;
    return count < 3 || best_of_first(points, count, direction) >
                            GAIN * best_of_first(points, count - 2, direction);
}
