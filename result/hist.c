#include "result/hist.h"

#include <math.h>

void hist_merge(struct hist *into, const struct hist *from)
{
    if (!from->count)
        return;
    if (!into->count || from->min_ns < into->min_ns)
        into->min_ns = from->min_ns;
    if (from->max_ns > into->max_ns)
        into->max_ns = from->max_ns;
    into->count += from->count;
    into->sum_ns += from->sum_ns;
    for (unsigned i = 0; i < HIST_BUCKETS; i++)
        into->buckets[i] += from->buckets[i];
}

static uint64_t bucket_middle(unsigned bucket)
{
    if (bucket < (2U << HIST_BITS))
        return bucket;
    unsigned shift = (bucket >> HIST_BITS) - 1;
    uint64_t lower = (uint64_t)(bucket - (shift << HIST_BITS)) << shift;
    return lower + (UINT64_C(1) << shift) / 2;
}

uint64_t hist_percentile(const struct hist *hist, double percent)
{
    double rank = fmax(1, ceil((double)hist->count * percent / 100 - 1e-9));
    uint64_t seen = 0;
    for (unsigned i = 0; i < HIST_BUCKETS; i++) {
        seen += hist->buckets[i];
        if ((double)seen >= rank) {
            uint64_t ns = bucket_middle(i);
            return ns < hist->min_ns ? hist->min_ns : ns > hist->max_ns ? hist->max_ns : ns;
        }
    }
    return hist->max_ns;
}

struct latency hist_latency(const struct hist *hist)
{
    struct latency latency = {0};
    if (!hist->count)
        return latency;
    SET(&latency, min, (double)hist->min_ns);
    SET(&latency, mean, floor((double)hist->sum_ns / (double)hist->count));
    SET(&latency, p50, (double)hist_percentile(hist, 50));
    SET(&latency, p90, (double)hist_percentile(hist, 90));
    SET(&latency, p99, (double)hist_percentile(hist, 99));
    SET(&latency, p999, (double)hist_percentile(hist, 99.9));
    SET(&latency, max, (double)hist->max_ns);
    return latency;
}

json_t *hist_pack(const struct hist *hist)
{
    json_t *pairs = json_array();
    for (unsigned i = 0; i < HIST_BUCKETS; i++)
        if (hist->buckets[i])
            json_array_append_new(pairs, json_pack("[iI]", (int)i, (json_int_t)hist->buckets[i]));
    return json_pack("{sI sI sI so}", "sum", (json_int_t)hist->sum_ns, "min",
                     (json_int_t)hist->min_ns, "max", (json_int_t)hist->max_ns, "buckets", pairs);
}

bool hist_merge_packed(struct hist *into, const json_t *packed)
{
    json_int_t sum = 0, min = 0, max = 0;
    json_t *pairs = NULL;
    if (json_unpack((json_t *)packed, "{sI sI sI so}", "sum", &sum, "min", &min, "max", &max,
                    "buckets", &pairs) != 0 ||
        sum < 0 || min < 0 || max < min || !json_is_array(pairs))
        return false;
    struct hist from = {.sum_ns = (uint64_t)sum, .min_ns = (uint64_t)min, .max_ns = (uint64_t)max};
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        json_int_t bucket = 0, count = 0;
        if (json_unpack(json_array_get(pairs, i), "[II]", &bucket, &count) != 0 || bucket < 0 ||
            bucket >= HIST_BUCKETS || count < 0)
            return false;
        from.buckets[bucket] += (uint64_t)count;
        from.count += (uint64_t)count;
    }
    hist_merge(into, &from);
    return true;
}
