/* What must hold of every cluster, tried on seeded random ones. */
#include "core/random.h"
#include "tests/unit/report_support.h"

#define SEEDS 120
#define MOST_DRIVES 6

static const char *const option_sets[] = {
    "{}",
    "{'clients': 'builtin'}",
    "{'clients': 'colocated', 'parity': 1}",
    "{'clients': 'separate', 'client_bandwidth': 4e8}",
};

static double between(uint64_t *random, double low, double high)
{
    return low + (high - low) * random_unit(random);
}

/* One to four nodes, which may differ. An even number of drives always makes whole sets. */
static json_t *random_cluster(uint64_t *random)
{
    json_t *doc = sample_cluster(0, 0, 0, 0);
    size_t nodes = 1 + random_below(random, 4);
    for (size_t node = 1; node <= nodes; node++) {
        AUTO_FREE char *host = xasprintf("n%zu", node);
        size_t drives = 2 * (1 + random_below(random, MOST_DRIVES / 2));
        double rates[MOST_DRIVES];
        for (size_t i = 0; i < drives; i++)
            rates[i] = between(random, 50, 200);
        if (random_below(random, 3))
            sample_window(doc, host, rates, drives);
        else
            sample_singles(doc, host, rates, drives);
        sample_nic(doc, host, between(random, 100, 900), between(random, 100, 900));
    }
    /* A fabric that is clearly the limit, or none: at the 90% line it comes and goes by design. */
    if (random_below(random, 3) == 0)
        sample_lockstep(doc, between(random, 20, 60));
    return doc;
}

static void find_rates(json_t *value, json_t *rates)
{
    const char *key;
    json_t *member;
    if (doc_get(value, "bytes_per_second"))
        json_array_append(rates, value);
    DOC_EACH(item, value)
        find_rates(item, rates);
    json_object_foreach(value, key, member)
        find_rates(member, rates);
}

static void speed_up(json_t *rate, double factor)
{
    doc_set_real(rate, "bytes_per_second", doc_real(rate, "bytes_per_second", 0) * factor);
}

struct ceilings {
    double put, get;
};

static struct ceilings ceilings_of(json_t *doc, const char *options)
{
    sample_analyse(doc, options);
    struct ceilings result = {sample_number(doc, "ceiling.put.bytes_per_second"),
                              sample_number(doc, "ceiling.get.bytes_per_second")};
    CU_ASSERT(result.put > 0 && result.get > 0);
    return result;
}

static void faster_parts_never_lower_a_ceiling(void)
{
    size_t raised = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t random = seed;
        const char *options = option_sets[seed % COUNT_OF(option_sets)];
        json_auto_t *doc = random_cluster(&random), *rates = json_array();
        find_rates(doc, rates);
        struct ceilings before = ceilings_of(doc, options);
        DOC_EACH(rate, rates) {
            speed_up(rate, between(&random, 1, 1.4));
            struct ceilings after = ceilings_of(doc, options);
            CU_ASSERT(after.put >= before.put && after.get >= before.get);
            raised += after.put > before.put;
            before = after;
        }
    }
    CU_ASSERT(raised > SEEDS / 2);
}

static void ceilings_scale_with_the_hardware(void)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t random = seed;
        json_auto_t *doc = random_cluster(&random), *rates = json_array();
        find_rates(doc, rates);
        struct ceilings before = ceilings_of(doc, "{}");
        DOC_EACH(rate, rates)
            speed_up(rate, 4);
        struct ceilings after = ceilings_of(doc, "{}");
        ASSERT_NEAR(after.put, 4 * before.put, 1e-6);
        ASSERT_NEAR(after.get, 4 * before.get, 1e-6);
    }
}

static void what_ifs_agree_with_the_ceiling(void)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t random = seed;
        json_auto_t *doc = random_cluster(&random);
        struct ceilings ceilings = ceilings_of(doc, option_sets[seed % COUNT_OF(option_sets)]);
        double last = 1e300;
        DOC_EACH(row, sample_at(doc, "what_if.parities")) {
            double put = sample_number(row, "put_bytes_per_second");
            CU_ASSERT(put <= last);
            CU_ASSERT(sample_number(row, "parity") != sample_number(doc, "ceiling.parity") ||
                      put == ceilings.put);
            last = put;
        }
        CU_ASSERT(last < 1e300);
        DOC_EACH(resource, sample_at(doc, "ceiling.get.resources"))
            CU_ASSERT(sample_number(resource, "bytes_per_second") >= ceilings.get);
        if (sample_at(doc, "what_if.repaired"))
            CU_ASSERT(sample_number(doc, "what_if.repaired.put.bytes_per_second") >= ceilings.put);
    }
}

static void report_on(const json_t *docs, uint64_t *random, struct text *out)
{
    json_auto_t *pile = json_deep_copy(docs), *shuffled = json_array(), *merged = NULL;
    if (random_below(random, 2))
        json_array_append_new(pile, json_deep_copy(json_array_get(docs, 0)));
    while (json_array_size(pile)) {
        size_t pick = random_below(random, json_array_size(pile));
        json_array_append(shuffled, json_array_get(pile, pick));
        json_array_remove(pile, pick);
    }
    merged = unit_merge(shuffled);
    sample_analyse(merged, "{}");
    doc_dump(merged, false, out);
}

/* The documents overlap and disagree, and some started in the same second. */
static void order_and_repeats_of_files_do_not_matter(void)
{
    for (uint64_t seed = 0; seed < SEEDS / 2; seed++) {
        uint64_t random = seed;
        json_auto_t *docs = json_array();
        for (size_t count = 1 + random_below(&random, 4); count--;) {
            json_t *doc = random_cluster(&random);
            if (random_below(&random, 3))
                doc_set_format(doc, "started", "2026-01-0%dT00:00:00Z",
                               1 + (int)random_below(&random, 2));
            doc_set_uint(doc_object(doc, "options"), "tolerance", 10 + random_below(&random, 30));
            doc_add_finding(doc, SEVERITY_WARN, "unverified", "n1", NULL,
                            arena_printf("%zu", count));
            json_array_append_new(docs, doc);
        }
        AUTO_TEXT struct text first = {0};
        report_on(docs, &random, &first);
        for (int again = 0; again < 3; again++) {
            AUTO_TEXT struct text other = {0};
            report_on(docs, &random, &other);
            ASSERT_TEXT(other.data, first.data);
        }
    }
}

UNIT_MAIN(CASE(faster_parts_never_lower_a_ceiling), CASE(ceilings_scale_with_the_hardware),
          CASE(what_ifs_agree_with_the_ceiling), CASE(order_and_repeats_of_files_do_not_matter))
