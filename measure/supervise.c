#include "measure/supervise.h"

#include "core/clock.h"

static void step(struct window *window, const struct supervision *load)
{
    bool was_recorded = window_is_recorded(window);
    window->stopping = agent_stopping(load->agent);
    /* Reading many sockets takes time, so the counts are dated to the middle of it. */
    uint64_t before_ns = clock_now_ns();
    load->sample(load->context, window);
    window_step(window, before_ns + (clock_now_ns() - before_ns) / 2);
    if (load->steer)
        load->steer(load->context, window);

    if (window->opened_ns == window->now_ns)
        window->cpu_at_opening = clock_process_cpu_seconds();
    if (!was_recorded && window_is_recorded(window)) {
        window->cpu_seconds = clock_process_cpu_seconds() - window->cpu_at_opening;
        window->cpu_elapsed_seconds = clock_seconds(clock_now_ns() - window->opened_ns);
    }
    if (window->progress_due)
        agent_progress(load->agent, window->bytes_per_second);
}

void supervise(struct window *window, const struct supervision *load, enum window_phase until)
{
    if (window->now_ns == window->start_ns)
        window->cpu_at_opening = clock_process_cpu_seconds();
    while (window->phase < until) {
        step(window, load);
        if (window->phase >= until)
            return;
        if (load->sleep)
            load->sleep(load->context, window_next_ns(window));
        else
            clock_sleep_until(window_next_ns(window));
    }
}
