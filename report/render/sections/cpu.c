/* What each node's CPUs and memory can do. */
#include "report/render/sections.h"
#include "result/cpu_rate.h"

static const struct kind {
    const char *title, *label;
    size_t offset;
    const char *headline; /* for one that matters most; the others give way in a narrow terminal */
} kinds[] = {
    {"MD5", "md5", offsetof(struct cpu_node, md5), "which every PUT needs"},
    {"Coding", "reed_solomon", offsetof(struct cpu_node, reed_solomon), NULL},
    {"AES-GCM", "aes_gcm", offsetof(struct cpu_node, aes_gcm), NULL},
    {"TCP", "tcp", offsetof(struct cpu_node, tcp), NULL},
    {"Memory", "memory", offsetof(struct cpu_node, memory), "read by all CPUs"},
    {"One upload", "md5_one_stream", offsetof(struct cpu_node, md5_one_stream),
     "at most, as one CPU hashes it"},
};

static const struct figure *figure_of_kind(const struct cpu_node *node, const struct kind *kind)
{
    return (const struct figure *)((const char *)node + kind->offset);
}

static double share_of_peers(const struct peer_view *peers)
{
    return peers->median > 0 ? peers->rate / peers->median : 1;
}

static int worst_first(const void *a, const void *b)
{
    const struct cpu_node *x = a, *y = b;
    double first = fmin(share_of_peers(&x->speed_peers), share_of_peers(&x->memory_peers));
    double second = fmin(share_of_peers(&y->speed_peers), share_of_peers(&y->memory_peers));
    return (first > second) - (first < second);
}

static const char *cpus_text(const struct cpu_node *node)
{
    return JOIN(
        " of ", phrase_if(node->usable_cpus > 0, "%.4g", node->usable_cpus),
        phrase_if(node->usable_cpus < (double)node->cpu.count, "%zu", (size_t)node->cpu.count));
}

static void add_row(struct table *table, const struct cpu_node *node)
{
    table_row(table);
    table_text(table, "Node", node->host);
    table_number(table, "CPUs", cpus_text(node));
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        table_add(table, kind->title, COLUMN_NUMBER | (kind->headline ? 0 : COLUMN_SPARE),
                  phrase_rate(cpu_rate(node, figure_of_kind(node, kind))));
    table_note(table, phrase_if(cpu_was_shared(node), "got %s",
                                phrase_percent(node->obtained_cpus / node->usable_cpus)));
}

static void draw_numa(struct page *page, const struct cpu_node_list *nodes)
{
    struct table pairs = {0};
    EACH(node, *nodes) {
        struct texts rates = {0};
        EACH(numa, node->numa)
            PUSH(rates, phrase_rate(cpu_numa_rate(node, numa)));
        if (rates.count > 1)
            page_pair(&pairs, node->host,
                      phrase_after("memory by NUMA node: ", phrase_join(", ", rates)));
    }
    page_pairs_draw(page, &pairs);
}

/* With the first host's reason, since hosts that lack one figure mostly lack it alike. */
static void draw_gaps(struct page *page, const struct result *result)
{
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        struct texts hosts = {0};
        const char *first = NULL;
        EACH(node, result->cpu) {
            const struct figure *figure = figure_of_kind(node, kind);
            const char *why = figure->error;
            if (figure == &node->reed_solomon && node->built_without)
                why = phrase_after("hwceil was built without ", node->built_without);
            if (why)
                PUSH(hosts, node->host);
            first = phrase_or(first, why);
        }
        if (hosts.count)
            page_paragraph(page, TONE_WARN,
                           "%s was not measured on %s, so no ceiling counts it: %s.", kind->title,
                           phrase_ranges(names_sorted(hosts), 3), first);
    }
}

static void draw(struct page *page, const struct result *result)
{
    struct cpu_node_list shown = result->cpu;
    if (!shown.count)
        return;
    page_heading(page, "CPU and memory");
    if (shown.count > page->most_rows) {
        list_sort(&shown, worst_first);
        shown.count = page->most_rows / 3;
        page_paragraph(page, TONE_QUIET, "The slowest %zu of %s; -o FILE.csv lists them all.",
                       shown.count, phrase_count((double)result->cpu.count, "node"));
    }
    struct table table = {0};
    EACH(node, shown)
        add_row(&table, node);
    page_table(page, &table);
    if (page_is_document(page) || page->lead == &cpu_section)
        draw_numa(page, &shown);
    draw_gaps(page, result);
}

static void add_least(struct table *headlines, const struct result *result, const struct kind *kind)
{
    double least = NAN;
    EACH(node, result->cpu) {
        double rate = cpu_rate(node, figure_of_kind(node, kind));
        if (rate > 0)
            least = fmin(least, rate);
    }
    if (least > 0)
        page_headline(
            headlines, kind->title, phrase_rate(least), TONE_STRONG,
            JOIN(", ", kind->headline, phrase_if(result->cpu.count > 1, "on the slowest node")));
}

static void add_headlines(struct table *headlines, const struct result *result)
{
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (kind->headline)
            add_least(headlines, result, kind);
}

static double known_rate(double rate)
{
    return rate > 0 ? rate : (double)NAN;
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    EACH(node, result->cpu) {
        metrics->labels = (struct labels){.part.host = node->host};
        metrics_add(metrics, "cpu_usable_cpus", KNOWN(node, usable_cpus),
                    "The CPUs that affinity and quota leave to hwceil.");
        metrics_add(metrics, "cpu_obtained_cpus", KNOWN(node, obtained_cpus),
                    "The CPUs that hwceil got while it measured them.");
        EACH(numa, node->numa) {
            metrics->labels.resource = arena_printf("numa%zu", (size_t)numa->node);
            metrics_add(metrics, "cpu_numa_bytes_per_second", known_rate(cpu_numa_rate(node, numa)),
                        "The rate at which the CPUs of a NUMA node read its memory.");
        }
        metrics->labels.resource = NULL;
        for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
            metrics->labels.operation = kind->label;
            metrics_add(metrics, "cpu_bytes_per_second",
                        known_rate(cpu_rate(node, figure_of_kind(node, kind))),
                        "The rate of one kind of work, with the usable CPUs to itself.");
        }
    }
}

const struct section cpu_section = {draw, add_metrics, "cpu", add_headlines};
