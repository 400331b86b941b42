#include "report/render/ranking.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/stats.h"
#include "report/render/words.h"

#define NOTICEABLE_SHARE 0.9
#define MOST_NAMED_LINES 4
#define MOST_LINES 24

double ranking_rate(const json_t *rate)
{
    double whole = doc_real(rate, "bytes_per_second", 0);
    return doc_get(rate, "error") ? 0
                                  : fmax(0, doc_real(rate, "sustained_bytes_per_second", whole));
}

static void add_part(struct ranking *parts, const char *host, const char *name,
                     const json_t *record)
{
    if (!json_is_object(record))
        return;
    if ((parts->count & (parts->count - 1)) == 0)
        parts->items = xreallocarray(parts->items, parts->count * 2 + 1, sizeof *parts->items);
    struct ranked part = {.host = host, .name = name, .record = record, .order = parts->count};
    for (int way = 0; way < 2 && parts->ways[way]; way++) {
        part.rates[way] = parts->keys[way] ? doc_get(record, parts->keys[way]) : record;
        part.rate[way] = ranking_rate(part.rates[way]);
    }
    parts->items[parts->count++] = part;
}

struct spread ranking_spread(const struct ranking *parts, int way)
{
    AUTO_FREE double *rates = xcalloc(parts->count + 1, sizeof *rates);
    struct spread spread = {0};
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i].rate[way] > 0)
            spread.sum += rates[spread.count++] = parts->items[i].rate[way];
    }
    spread.median = stats_median(rates, spread.count);
    spread.least = rates[0];
    spread.most = rates[spread.count ? spread.count - 1 : 0];
    return spread;
}

static const char *model_of(const struct ranked *part)
{
    return doc_bool(part->record, "loopback") ? "loopback" : doc_str(part->record, "model", "");
}

static int by_order(const void *a, const void *b)
{
    const struct ranked *left = a, *right = b;
    return (left->order > right->order) - (left->order < right->order);
}

static int by_model(const void *a, const void *b)
{
    return strcmp(model_of(a), model_of(b));
}

static void sort_parts(struct ranking *parts, int (*compare)(const void *, const void *))
{
    if (parts->count)
        qsort(parts->items, parts->count, sizeof *parts->items, compare);
}

/* The parts from `start` on that are of one model, in a list sorted by model. */
static struct ranking model_group(const struct ranking *parts, size_t start)
{
    struct ranking group = *parts;
    group.items += start;
    for (group.count = 1; start + group.count < parts->count; group.count++)
        if (by_model(group.items, group.items + group.count) != 0)
            break;
    return group;
}

static struct ranking ranked(struct ranking parts)
{
    sort_parts(&parts, by_model);
    for (size_t start = 0; start < parts.count;) {
        struct ranking group = model_group(&parts, start);
        for (int way = 0; way < 2; way++) {
            double median = ranking_spread(&group, way).median;
            for (size_t i = 0; median > 0 && i < group.count; i++)
                group.items[i].share[way] = group.items[i].rate[way] / median;
        }
        start += group.count;
    }
    sort_parts(&parts, by_order);
    return parts;
}

static struct ranking storage_parts(const char *noun)
{
    return (struct ranking){.noun = noun, .keys = {"write", "read"}, .ways = {"Write", "Read"}};
}

static struct ranking filled(struct ranking parts, const json_t *records)
{
    DOC_EACH(record, records)
        add_part(&parts, doc_str(record, "host", ""), doc_str(record, "path", ""), record);
    return ranked(parts);
}

struct ranking ranking_of_drives(const json_t *doc)
{
    return filled(storage_parts("drive"), doc_get(doc, "drive"));
}

struct ranking ranking_of_jbod_nodes(const json_t *holder)
{
    return filled(storage_parts("node"), doc_get(holder, "jbod"));
}

struct ranking ranking_of_jbod_drives(const json_t *holder)
{
    struct ranking parts = storage_parts("drive");
    DOC_EACH(node, doc_get(holder, "jbod"))
        DOC_EACH(drive, doc_get(node, "drives"))
            add_part(&parts, doc_str(node, "host", ""), doc_str(drive, "path", ""), drive);
    return ranked(parts);
}

struct ranking ranking_of_nics(const json_t *nodes)
{
    struct ranking parts = {.noun = "node", .keys = {"tx", "rx"}, .ways = {"Send", "Receive"}};
    return filled(parts, nodes);
}

struct ranking ranking_of_links(const json_t *doc)
{
    struct ranking parts = {.noun = "link", .ways = {"Rate"}};
    const json_t *links = doc_get(doc_get(doc, "net"), "links");
    json_auto_t *best = json_object();
    DOC_EACH(link, links) {
        const char *from = doc_str(link, "from", ""), *to = doc_str(link, "to", "");
        const json_t *earlier = lookup_get(best, from, to);
        if (!earlier || ranking_rate(link) > ranking_rate(earlier))
            lookup_add(best, from, to, link);
    }
    DOC_EACH(link, links) {
        const char *from = doc_str(link, "from", ""), *to = doc_str(link, "to", "");
        if (lookup_get(best, from, to) == link)
            add_part(&parts, from, to, link);
    }
    return ranked(parts);
}

void ranking_free(struct ranking *parts)
{
    free(parts->items);
    parts->items = NULL;
    parts->count = 0;
}

bool ranking_on_one_host(const struct ranking *parts)
{
    for (size_t i = 1; i < parts->count; i++)
        if (strcmp(parts->items[i].host, parts->items[0].host) != 0)
            return false;
    return true;
}

bool ranking_failed(const struct ranked *part, int way)
{
    /* A drive that was under test when the user pressed Ctrl-C did nothing wrong. */
    return doc_get(part->rates[way], "error") &&
           !text_equal(doc_str(part->rates[way], "error", NULL), "interrupted");
}

double ranking_standing(const struct ranked *part)
{
    double least = INFINITY;
    for (int way = 0; way < 2; way++)
        if (part->rates[way])
            least = fmin(least, part->share[way]);
    return least;
}

static int by_standing(const void *a, const void *b)
{
    double left = ranking_standing(a), right = ranking_standing(b);
    return left < right ? -1 : left > right ? 1 : by_order(a, b);
}

void ranking_sort_worst_first(struct ranking *parts)
{
    sort_parts(parts, by_standing);
}

static void add_spread_rows(struct table *table, const struct ranking *group)
{
    bool first = true;
    for (int way = 0; way < 2; way++) {
        struct spread spread = ranking_spread(group, way);
        if (!spread.count)
            continue;
        table_text(table, first ? model_of(group->items) : NULL);
        table_text(table, words_count((double)spread.count, group->noun).text);
        table_text(table, group->ways[1] ? group->ways[way] : NULL);
        table_rate(table, spread.least);
        table_rate(table, spread.median)->tone = TONE_STRONG;
        table_rate(table, spread.most);
        first = false;
    }
}

size_t ranking_summarise(struct page *page, struct ranking *parts)
{
    static const struct column columns[] = {
        {"Model", 0},
        {"Measured", COLUMN_NUMBER},
        {"", 0},
        {"Slowest", COLUMN_NUMBER},
        {"Median", COLUMN_NUMBER},
        {"Fastest", COLUMN_NUMBER},
        {0},
    };
    if (parts->count <= page->most_rows)
        return parts->count;
    AUTO_TABLE struct table table = table_new(columns);
    sort_parts(parts, by_model);
    for (size_t start = 0; start < parts->count && table_rows(&table) < page->most_rows;) {
        struct ranking group = model_group(parts, start);
        add_spread_rows(&table, &group);
        start += group.count;
    }
    page_table(page, &table);

    ranking_sort_worst_first(parts);
    size_t shown = page_is_document(page) ? 5 : 3;
    while (shown < page->most_rows / 3 && ranking_standing(&parts->items[shown]) < 0.8)
        shown++;
    page_paragraph(page, TONE_QUIET, "The slowest %zu of %s; -o FILE.csv lists them all.", shown,
                   words_count((double)parts->count, parts->noun).text);
    return shown;
}

void ranking_add_rates(struct table *table, const struct ranking *parts, const struct ranked *part,
                       enum tone blame)
{
    for (int way = 0; way < 2 && parts->ways[way]; way++) {
        if (ranking_failed(part, way))
            table_text(table, "failed")->tone = TONE_BAD;
        else if (part->rate[way] > 0)
            table_rate(table, part->rate[way])->tone =
                part->share[way] < NOTICEABLE_SHARE ? blame : TONE_PLAIN;
        else
            table_text(table, doc_get(part->rates[way], "bytes_per_second") ? "0 B/s" : NULL);
    }
}

void ranking_add_standing(struct table *table, const struct ranking *parts,
                          const struct ranked *part, enum tone blame)
{
    double standing = ranking_standing(part);
    table_change(table, 1, parts->count > 2 && isfinite(standing) ? standing : 0)->tone =
        standing < NOTICEABLE_SHARE ? blame : TONE_PLAIN;
}

const json_t *ranking_blame(const json_t *index, const struct ranking *drives,
                            const struct ranked *drive)
{
    const json_t *finding = lookup_get(index, drive->host, drive->name);
    const char *code = doc_str(finding, "code", NULL);
    if (text_equal(code, "write-cliff"))
        return doc_get(drive->rates[0], "burst_bytes_per_second") ? finding : NULL;
    bool looks_well = drives->count > 2 && ranking_standing(drive) >= NOTICEABLE_SHARE;
    return looks_well && text_equal(code, "slow-drive") ? NULL : finding;
}

void ranking_add_notes(struct text *out, const struct ranking *parts, const struct ranked *part)
{
    for (int way = 0; way < 2; way++) {
        const json_t *rate = part->rates[way];
        double burst = doc_real(rate, "burst_bytes_per_second", 0);
        const char *name = parts->ways[way];
        if (part->rate[way] > 0 && burst * NOTICEABLE_SHARE > part->rate[way])
            words_add(out, "; ", "%c%s fell from %s", tolower((unsigned char)*name), name + 1,
                      units_rate(burst).text);
        if (json_is_false(doc_get(rate, "steady")))
            words_add(out, "; ", "%c%s never settled", tolower((unsigned char)*name), name + 1);
        if (doc_bool(rate, "unwritten"))
            words_add(out, "; ", "read unwritten blocks");
        if (way == 0 && parts->keys[0] && doc_bool(rate, "duplex"))
            words_add(out, "; ", "both ways at once");
    }
    if (doc_str(part->record, "imported", NULL))
        words_add(out, "; ", "from %s", doc_str(part->record, "imported", ""));
}

void ranking_draw_series(struct page *page, struct ranking *parts, const char *const titles[2])
{
    if (!page_has_pictures(page))
        return;
    struct chart charts[2] = {chart_over_time(titles[0]), chart_over_time(titles[1])};
    AUTO_STRLIST struct strlist names = {0};
    bool one_host = ranking_on_one_host(parts);
    if (parts->count > MOST_NAMED_LINES)
        ranking_sort_worst_first(parts);
    /* After the named lines comes an even sample of the rest. */
    size_t stride = parts->count / MOST_LINES + 1;
    for (size_t i = 0; i < parts->count; i += i < MOST_NAMED_LINES ? 1 : stride) {
        const struct ranked *part = &parts->items[i];
        bool named = parts->count <= MOST_NAMED_LINES ||
                     (i < MOST_NAMED_LINES && ranking_standing(part) < NOTICEABLE_SHARE);
        AUTO_TEXT struct text name = {0};
        if (named) {
            text_add(&name, one_host && *part->name && parts->ways[1] ? "" : part->host);
            words_add(&name, parts->ways[1] ? " " : " to ", "%s", part->name);
        } else {
            bool some_named = ranking_standing(parts->items) < NOTICEABLE_SHARE;
            text_printf(&name, "%s %s%ss", stride > 1 ? "a sample of the" : "the",
                        some_named ? "other " : "", parts->noun);
        }
        strlist_add(&names, text_string(&name));
        for (int way = 0; way < 2; way++)
            chart_add_series(&charts[way], names.items[names.count - 1],
                             named ? TONE_PLAIN : TONE_QUIET, part->rates[way]);
    }
    page_charts(page, charts, 2);
}
