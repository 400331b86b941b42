#include "jbod/total.h"

/* One drive with a sustained rate gives the node one, in which the others count at their means. */
static void inherit_marks(struct figure *total, const struct pass *pass)
{
    double burst = 0, sustained = 0;
    bool any_sustained = false, all_steady = true;
    EACH(drive, pass->drives) {
        const struct figure *figure = &drive->figure;
        bool has_both = HAS(figure, sustained_bytes_per_second);
        any_sustained |= has_both;
        burst += has_both ? figure->burst_bytes_per_second : figure->bytes_per_second;
        sustained += has_both ? figure->sustained_bytes_per_second : figure->bytes_per_second;
        total->unwritten |= figure->unwritten;
        total->cpu_bound |= figure->cpu_bound;
        total->contended |= figure->contended;
        if (HAS(figure, steady)) {
            all_steady &= figure->steady;
            SET(total, steady, all_steady);
        }
    }
    if (any_sustained) {
        SET(total, burst_bytes_per_second, burst);
        SET(total, sustained_bytes_per_second, sustained);
    }
}

struct figure jbod_total(const struct pass *pass)
{
    AUTO_FREE struct hist *latency = xcalloc(1, sizeof *latency);
    struct series series;
    struct meter_window window = {
        .cpu_seconds = pass->cost.cpu_seconds, .latency = latency, .series = &series};
    double per_second = 0;
    series_start(&series, 0);
    EACH(drive, pass->drives) {
        hist_merge(latency, &drive->result->latency);
        series_merge(&series, &drive->result->series);
        window.operations += (double)drive->result->operations;
        per_second += drive->figure.operations_per_second;
    }
    /* Each drive's edges are completions of its own, so this is the mean length of the window. */
    window.seconds = per_second > 0 ? window.operations / per_second : 0;
    window.bytes = window.operations * pass->plan.settings.block_bytes;
    struct figure total = meter_figure(&window);
    inherit_marks(&total, pass);
    /* A total that lacks a drive is not the node's. */
    EACH(member, pass->set->members)
        if (member->failed && !total.error)
            total.error = arena_printf("%s did not finish", member->record->path);
    return total;
}
