/*
 * A latency histogram that can be merged. Values below 2^HIST_BITS have a bucket each. Above
 * that, each power of two is cut into 2^HIST_BITS equal buckets, so a bucket is at most 1/32 of
 * its lower edge wide, and its middle is within 1/64 (1.6%) of every value in it.
 */
#pragma once

#include "result/result.h"

#define HIST_BITS 5
#define HIST_TOP_BIT 42 /* 2^42 ns is 73 minutes; longer counts as that */
#define HIST_BUCKETS ((HIST_TOP_BIT - HIST_BITS + 1) << HIST_BITS)

/* Zero-initialised, it is empty. */
struct hist {
    uint64_t count, sum_ns, min_ns, max_ns;
    uint64_t buckets[HIST_BUCKETS];
};

static inline unsigned hist_bucket(uint64_t ns)
{
    if (ns >> HIST_TOP_BIT)
        return HIST_BUCKETS - 1;
    if (ns < (1U << HIST_BITS))
        return (unsigned)ns;
    unsigned shift = 63U - (unsigned)__builtin_clzll(ns) - HIST_BITS;
    return (shift << HIST_BITS) + (unsigned)(ns >> shift);
}

static inline void hist_add(struct hist *hist, uint64_t ns)
{
    if (!hist->count++ || ns < hist->min_ns)
        hist->min_ns = ns;
    if (ns > hist->max_ns)
        hist->max_ns = ns;
    hist->sum_ns += ns;
    hist->buckets[hist_bucket(ns)]++;
}

void hist_merge(struct hist *into, const struct hist *from);
uint64_t hist_percentile(const struct hist *hist, double percent);

/* Empty for an empty histogram. */
struct latency hist_latency(const struct hist *hist);

/* The whole histogram, to cross from an agent; and merging that back, false if it is malformed. */
json_t *hist_pack(const struct hist *hist);
bool hist_merge_packed(struct hist *into, const json_t *packed);
