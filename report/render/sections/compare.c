/* Two results side by side. */
#include <math.h>

#include "report/render/ranking.h"
#include "report/render/sections.h"
#include "report/render/words.h"

#define NOTABLE_CHANGE 0.1

struct pair {
    const json_t *docs[2];
    const char *names[2];
};

static struct pair pair_of(const json_t *doc)
{
    const json_t *compare = doc_get(doc, "compare"), *names = doc_get(compare, "names");
    struct pair pair = {{doc_get(compare, "a"), doc_get(compare, "b")}, {"A", "B"}};
    for (size_t i = 0; i < 2; i++)
        if (json_is_string(json_array_get(names, i)))
            pair.names[i] = json_string_value(json_array_get(names, i));
    return pair;
}

static void add_rates(struct table *table, const char *label, const char *way, double a, double b)
{
    if (a <= 0 && b <= 0)
        return;
    table_format(table, "%s%s", label, way);
    table_rate(table, a);
    table_rate(table, b);
    table_change(table, a, b)->tone = b < a * (1 - NOTABLE_CHANGE)   ? TONE_BAD
                                      : b > a * (1 + NOTABLE_CHANGE) ? TONE_GOOD
                                                                     : TONE_PLAIN;
}

static struct ranking nics_of(const json_t *doc)
{
    return ranking_of_nics(doc_get(doc_get(doc, "net"), "nodes"));
}

/* A loopback figure is no match for a network's. */
static struct ranking links_of(const json_t *doc, bool loopback)
{
    struct ranking links = ranking_of_links(doc);
    size_t kept = 0;
    for (size_t i = 0; i < links.count; i++)
        if (doc_bool(links.items[i].record, "loopback") == loopback)
            links.items[kept++] = links.items[i];
    links.count = kept;
    return links;
}

static struct ranking real_links_of(const json_t *doc)
{
    return links_of(doc, false);
}

static struct ranking loopbacks_of(const json_t *doc)
{
    return links_of(doc, true);
}

static const struct list {
    struct ranking (*of)(const json_t *doc);
    const char *labels[2];
} lists[] = {
    {ranking_of_drives, {"Drive alone, write", "Drive alone, read"}},
    {ranking_of_jbod_drives, {"Drive in JBOD, write", "Drive in JBOD, read"}},
    {ranking_of_jbod_nodes, {"Node JBOD, write", "Node JBOD, read"}},
    {nics_of, {"NIC, send", "NIC, receive"}},
    {real_links_of, {"Link", NULL}},
    {loopbacks_of, {"TCP loopback", NULL}},
};

static void add_list(struct table *table, const struct pair *pair, const struct list *list)
{
    AUTO_RANKING struct ranking a = list->of(pair->docs[0]), b = list->of(pair->docs[1]);
    for (int way = 0; way < 2 && list->labels[way]; way++) {
        struct spread left = ranking_spread(&a, way), right = ranking_spread(&b, way);
        bool many = left.count > 1 || right.count > 1;
        add_rates(table, list->labels[way], many ? ", median" : "", left.median, right.median);
        if (many)
            add_rates(table, list->labels[way], ", slowest", left.least, right.least);
    }
}

static double s3_rate(const json_t *doc, const char *name)
{
    double best = 0;
    DOC_EACH(operation, doc_get(doc_get(doc, "s3"), "operations"))
        if (text_equal(doc_str(operation, "op", NULL), name))
            best = fmax(best, ranking_rate(operation));
    return best;
}

static void draw_figures(struct page *page, const struct pair *pair)
{
    static const struct column columns[] = {
        {"", 0}, {"A", COLUMN_NUMBER}, {"B", COLUMN_NUMBER}, {"B against A", COLUMN_NUMBER}, {0},
    };
    static const char *const sides[][2] = {{"put", "PUT"}, {"get", "GET"}};
    const json_t *a = pair->docs[0], *b = pair->docs[1];
    AUTO_TABLE struct table table = table_new(columns);
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        add_rates(&table, sides[i][1], " ceiling", doc_rate_of(doc_get(a, "ceiling"), sides[i][0]),
                  doc_rate_of(doc_get(b, "ceiling"), sides[i][0]));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        add_list(&table, pair, &lists[i]);
    add_rates(&table, "Lock-step mesh", "", doc_rate_of(doc_get(a, "net"), "lockstep"),
              doc_rate_of(doc_get(b, "net"), "lockstep"));
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        add_rates(&table, "S3 ", sides[i][1], s3_rate(a, sides[i][1]), s3_rate(b, sides[i][1]));
    page_table(page, &table);
}

static void draw_side(struct page *page, const struct pair *pair, size_t side)
{
    const json_t *doc = pair->docs[side];
    AUTO_TABLE struct table headlines = page_headlines_new();
    page_heading(page, "%c: %s", "AB"[side], pair -> names[side]);
    ceiling_add_headlines(&headlines, doc);
    summary_add_verdict(&headlines, doc);
    page_headlines(page, &headlines);
    ceiling_draw_caveats(page, doc);
    inventory_draw_kinds(page, doc, false);
    findings_draw_list(page, doc);
}

static void draw(struct page *page, const json_t *doc)
{
    if (!json_is_object(doc_get(doc, "compare")))
        return;
    struct pair pair = pair_of(doc);
    AUTO_TABLE struct table names = page_pairs();
    page_pair(&names, "A", pair.names[0]);
    page_pair(&names, "B", pair.names[1]);
    page_heading(page, "Side by side");
    page_pairs_draw(page, &names);
    draw_figures(page, &pair);
    draw_side(page, &pair, 0);
    draw_side(page, &pair, 1);
}

static void add_headlines(struct table *headlines, const json_t *doc)
{
    static const char *const sides[][2] = {{"put", "PUT ceiling"}, {"get", "GET ceiling"}};
    struct pair pair = pair_of(doc);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        double a = doc_rate_of(doc_get(pair.docs[0], "ceiling"), sides[i][0]);
        double b = doc_rate_of(doc_get(pair.docs[1], "ceiling"), sides[i][0]);
        if (a <= 0 || b <= 0)
            continue;
        AUTO_FREE char *change = xasprintf("%+.0f%%", round((b / a - 1) * 100) + 0.0);
        AUTO_FREE char *note =
            xasprintf("from %s in A to %s in B", units_rate(a).text, units_rate(b).text);
        page_headline(headlines, sides[i][1], change, TONE_STRONG, note);
    }
}

static void add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct metric name = {"compared_info", "One of two compared results.", true};
    if (!json_is_object(doc_get(doc, "compare")) || metrics->run)
        return;
    struct pair pair = pair_of(doc);
    for (size_t side = 0; side < 2; side++) {
        metrics->run = side ? "b" : "a";
        metrics_add(metrics, &name, &(struct labels){.path = pair.names[side]}, 1);
        sections_add_metrics(metrics, pair.docs[side]);
    }
    metrics->run = NULL;
}

const struct section compare_section = {draw, add_metrics, NULL, add_headlines};
