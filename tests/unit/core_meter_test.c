#include "tests/unit/unit.h"

#include "core/clock.h"
#include "core/doc.h"
#include "core/random.h"
#include "core/stats.h"
#include "measure/meter.h"

static void percentiles_keep_their_error_bound_through_a_merge(void)
{
    static double values[20000];
    static struct hist halves[2], whole;
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        uint64_t ns = random_next(&seed) >> (24 + random_below(&seed, 36));
        values[i] = (double)ns;
        hist_add(&halves[i % 2], ns);
    }
    json_auto_t *packed = hist_pack(&halves[1]);
    hist_merge(&whole, &halves[0]);
    CU_ASSERT(hist_merge_packed(&whole, packed));
    stats_sort(values, COUNT_OF(values));
    for (size_t percent = 1; percent <= 100; percent++)
        ASSERT_NEAR(hist_percentile(&whole, (double)percent), values[percent * 200 - 1], 1.0 / 64);

    json_auto_t *bad = unit_json("{'sum':1,'min':1,'max':1,'buckets':[[99999,1]]}");
    CU_ASSERT(!hist_merge_packed(&whole, bad));
}

static void a_series_keeps_every_byte_however_long_it_runs(void)
{
    struct series slow, brief;
    series_start(&slow, NS_PER_SECOND);
    for (uint64_t second = 0; second < 999; second += 3)
        series_credit(&slow, second * NS_PER_SECOND, (second + 3) * NS_PER_SECOND, 300);
    series_start(&brief, 0);
    series_credit(&brief, 0, 16 * NS_PER_SECOND, 800);
    series_merge(&brief, &slow);

    struct figure_series shown = series_rates(&brief);
    json_auto_t *json = figure_series_to_json(&shown);
    ASSERT_NEAR(doc_real(json, "interval_seconds", 0), 16, 0);
    CU_ASSERT(json_array_size(doc_get(json, "bytes_per_second")) == 62);
    DOC_EACH(rate, doc_get(json, "bytes_per_second"))
        ASSERT_NEAR(json_number_value(rate), rate_index ? 100 : 150, 0);
}

static void the_median_of_the_others_leaves_one_out(void)
{
    const double sorted[] = {1, 2, 4, 8};
    ASSERT_NEAR(stats_median_without(sorted, 4, 1), 4, 0);
    ASSERT_NEAR(stats_median_without(sorted, 4, 8), 2, 0);
    ASSERT_NEAR(stats_median_without(sorted, 3, 2), 2.5, 0);
    ASSERT_NEAR(stats_median_without(sorted, 2, 1), 2, 0);
}

UNIT_MAIN(CASE(percentiles_keep_their_error_bound_through_a_merge),
          CASE(a_series_keeps_every_byte_however_long_it_runs),
          CASE(the_median_of_the_others_leaves_one_out))
