#include "core/meter.h"

#include "core/doc.h"

json_t *meter_rate(const struct meter_window *window)
{
    json_t *rate = doc_rate(window->bytes, window->seconds);
    if (window->operations > 0 && window->seconds > 0) {
        doc_set_whole(rate, "operations", window->operations);
        doc_set_real(rate, "operations_per_second", window->operations / window->seconds);
    }
    if (window->cpu_seconds > 0)
        doc_set_real(rate, "cpu_seconds", window->cpu_seconds);
    if (window->latency)
        doc_set(rate, "latency_ns", hist_summary(window->latency));
    if (window->series)
        doc_set(rate, "series", series_json(window->series));
    return rate;
}
