#include "measure/meter.h"

#include "result/interval.h"

struct figure meter_figure(const struct meter_window *window)
{
    struct figure figure = figure_of(window->bytes, window->seconds);
    if (window->seconds > 0) {
        figure.operations = window->operations;
        figure.operations_per_second = window->operations / window->seconds;
    }
    figure.cpu_seconds = window->cpu_seconds;
    if (window->latency)
        figure.latency_ns = hist_latency(window->latency);
    if (window->series) {
        figure.series = series_rates(window->series);
        figure.pauses = window->series->pauses.count;
        figure.paused_seconds = window->series->pauses.seconds;
    }
    figure_set_interval(&figure, &figure.series);
    return figure;
}
