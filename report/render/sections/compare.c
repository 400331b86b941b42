/* Two results side by side. */
#include "report/render/ranking.h"
#include "report/render/sections.h"

#define NOTABLE_CHANGE 0.1 /* runs on the same hardware differ by a few percent */

struct side {
    const struct result *result;
    const char *letter, *name;
};

static struct side side_of(const struct result *result, size_t index)
{
    static const struct result empty;
    const struct comparison *compare = &result->compare;
    const struct result *own = index ? compare->b : compare->a;
    struct side side = {.result = own ? own : &empty, .letter = index ? "B" : "A"};
    side.name = index < compare->names.count ? compare->names.items[index] : side.letter;
    return side;
}

static void add_figures(struct table *table, const char *label, double a, double b,
                        const char *(*words)(double))
{
    if (a <= 0 && b <= 0)
        return;
    table_row(table);
    table_text(table, "", label);
    table_number(table, "A", words(a));
    table_number(table, "B", words(b));
    struct cell *change = table_number(table, "B against A", phrase_change(a, b));
    if (b < a * (1 - NOTABLE_CHANGE) || b > a * (1 + NOTABLE_CHANGE))
        change->tone = b < a ? TONE_BAD : TONE_GOOD;
}

static void add_rates(struct table *table, const char *label, double a, double b)
{
    add_figures(table, label, a, b, phrase_rate);
}

/* A loopback figure is no match for a network's. */
static struct ranking links_of(const struct result *result, bool loopback)
{
    struct ranking all = ranking_of_links(result), kept = {0};
    EACH(part, all.parts)
        if (part->link->rate.loopback == loopback)
            PUSH(kept.parts, part);
    return kept;
}

static void add_rankings(struct table *table, struct ranking a, struct ranking b,
                         const char *first_label, const char *second_label)
{
    for (int way = 0; way < 2; way++) {
        const char *label = way ? second_label : first_label;
        struct spread left = ranking_spread(&a, way), right = ranking_spread(&b, way);
        bool many = left.count > 1 || right.count > 1;
        add_rates(table, JOIN(", ", label, phrase_if(many, "median")), left.median, right.median);
        if (many)
            add_rates(table, JOIN(", ", label, "slowest"), left.least, right.least);
    }
}

static double s3_rate(const struct result *result, enum io io)
{
    const struct s3_op_record *operation = s3_first_operation(result, operation_names[io]);
    return operation ? shown_rate(&operation->done.rate) : 0;
}

static void draw_figures(struct page *page, const struct result *a, const struct result *b)
{
    struct table table = {0};
    for (enum io io = 0; io < IO_COUNT; io++)
        add_rates(&table, JOIN(" ", operation_names[io], "ceiling"),
                  a->ceiling.io[io].bytes_per_second, b->ceiling.io[io].bytes_per_second);
    add_rates(&table, "Mixed ceiling", a->ceiling.mixed.bytes_per_second,
              b->ceiling.mixed.bytes_per_second);
    add_figures(&table, "Usable capacity", a->ceiling.usable_bytes, b->ceiling.usable_bytes,
                phrase_bytes);
    add_rankings(&table, ranking_of_drives(a), ranking_of_drives(b), "Drive alone, write",
                 "Drive alone, read");
    add_rankings(&table, ranking_of_jbod_drives(a), ranking_of_jbod_drives(b),
                 "Drive in JBOD, write", "Drive in JBOD, read");
    add_rankings(&table, ranking_of_jbod_nodes(a->jbod), ranking_of_jbod_nodes(b->jbod),
                 "Node JBOD, write", "Node JBOD, read");
    add_rankings(&table, ranking_of_nics(a->net.nodes), ranking_of_nics(b->net.nodes), "NIC, send",
                 "NIC, receive");
    add_rankings(&table, links_of(a, false), links_of(b, false), "Link", NULL);
    add_rankings(&table, links_of(a, true), links_of(b, true), "TCP loopback", NULL);
    add_rates(&table, "Lock-step mesh", figure_mean(&a->net.lockstep.rate),
              figure_mean(&b->net.lockstep.rate));
    add_rankings(&table, ranking_of_nics(a->client_net.nodes), ranking_of_nics(b->client_net.nodes),
                 "Client NIC, send", "Client NIC, receive");
    for (enum io io = 0; io < IO_COUNT; io++)
        add_rates(&table, phrase_after("S3 ", operation_names[io]), s3_rate(a, io), s3_rate(b, io));
    page_table(page, &table);
}

static void draw_side(struct page *page, struct side side)
{
    struct table headlines = {0};
    page_heading(page, JOIN(": ", side.letter, side.name));
    ceiling_add_headlines(&headlines, side.result);
    summary_add_verdict(&headlines, side.result);
    page_headlines(page, &headlines);
    ceiling_draw_caveats(page, side.result);
    inventory_draw_kinds(page, side.result, false);
    findings_draw_list(page, side.result);
}

static void draw(struct page *page, const struct result *result)
{
    if (!comparison_present(&result->compare))
        return;
    struct side a = side_of(result, 0), b = side_of(result, 1);
    struct table names = {0};
    page_pair(&names, a.letter, a.name);
    page_pair(&names, b.letter, b.name);
    page_heading(page, "Side by side");
    page_pairs_draw(page, &names);
    draw_figures(page, a.result, b.result);
    draw_side(page, a);
    draw_side(page, b);
}

static void add_headlines(struct table *headlines, const struct result *result)
{
    for (enum io io = 0; io < IO_COUNT; io++) {
        double a = side_of(result, 0).result->ceiling.io[io].bytes_per_second;
        double b = side_of(result, 1).result->ceiling.io[io].bytes_per_second;
        if (a <= 0 || b <= 0)
            continue;
        double percent = round((b / a - 1) * 100) + 0.0; /* which turns -0 into 0 */
        page_headline(headlines, JOIN(" ", operation_names[io], "ceiling"),
                      arena_printf("%+.0f%%", percent), TONE_STRONG,
                      arena_printf("from %s in A to %s in B", phrase_rate(a), phrase_rate(b)));
    }
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    if (!comparison_present(&result->compare) || metrics->run)
        return;
    for (size_t i = 0; i < 2; i++) {
        metrics->run = i ? "b" : "a";
        metrics->labels = (struct labels){.part.path = side_of(result, i).name};
        metrics_add(metrics, "compared_info", 1, "One of two compared results.");
        sections_add_metrics(metrics, side_of(result, i).result);
    }
    metrics->run = NULL;
}

const struct section compare_section = {draw, add_metrics, NULL, add_headlines};
