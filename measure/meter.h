/*
 * What one worker has done. Only that worker writes it, so a measured loop needs no lock and no
 * locked instruction. Any thread may read the counters; `latency` is read after the worker ends.
 */
#pragma once

#include <stdatomic.h>

#include "result/hist.h"
#include "result/series.h"

/* Zero-initialised, it is empty. The histogram keeps neighbours' counters on separate lines. */
struct meter {
    _Atomic uint64_t bytes;
    _Atomic uint64_t operations;
    _Atomic uint64_t last_ns; /* when the latest operation ended */
    struct hist latency;
};

static inline uint64_t meter_read(const _Atomic uint64_t *counter)
{
    return atomic_load_explicit((_Atomic uint64_t *)counter, memory_order_relaxed);
}

/* Adds to a counter that has one writer. */
static inline void meter_add(_Atomic uint64_t *counter, uint64_t amount)
{
    atomic_store_explicit(counter, meter_read(counter) + amount, memory_order_relaxed);
}

static inline void meter_complete(struct meter *meter, uint64_t bytes, uint64_t start_ns,
                                  uint64_t end_ns)
{
    meter_add(&meter->bytes, bytes);
    meter_add(&meter->operations, 1);
    atomic_store_explicit(&meter->last_ns, end_ns, memory_order_relaxed);
    hist_add(&meter->latency, end_ns - start_ns);
}

/* The totals of one window. What was not measured is left zero or NULL. */
struct meter_window {
    double bytes;
    double seconds;
    double operations;
    double cpu_seconds;
    const struct hist *latency;
    const struct series *series;
};

struct figure meter_figure(const struct meter_window *window);
