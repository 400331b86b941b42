#include "report/render/ranking_draw.h"

#include <ctype.h>
#include <string.h>

#include "report/render/blame.h"
#include "report/render/groups.h"

#define MOST_NAMED_LINES 4 /* a chart has this many styles of line */
#define MOST_LINES 24
#define LISTED_SHARE 0.8 /* where the default --tolerance calls a part slow */

static void add_spread_rows(struct table *table, struct ranking ranking, const struct group *model)
{
    const char *name = model->key;
    ranking.parts = (__typeof__(ranking.parts)){0};
    EACH(part, model->members)
        PUSH(ranking.parts, (struct ranked *)part);
    for (int way = 0; way < 2; way++) {
        struct spread spread = ranking_spread(&ranking, way);
        if (!spread.count)
            continue;
        table_row(table);
        table_text(table, "Model", name);
        table_number(table, "Measured", phrase_count((double)spread.count, ranking.noun));
        table_text(table, "", ranking.ways[1] ? ranking.ways[way] : NULL);
        table_number(table, "Slowest", phrase_rate(spread.least));
        table_number(table, "Median", phrase_rate(spread.median))->tone = TONE_STRONG;
        table_number(table, "Fastest", phrase_rate(spread.most));
        name = NULL;
    }
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct group *)a)->key, ((const struct group *)b)->key);
}

struct ranking ranking_summarise(struct page *page, struct ranking *ranking)
{
    if (ranking->parts.count <= page->most_rows)
        return *ranking;
    struct table table = {0};
    AUTO_GROUPS struct groups models = {0};
    EACH(part, ranking->parts)
        groups_add(&models, part->model, part);
    list_sort(&models.all, by_key);
    EACH(model, models.all)
        if (table.rows.count < page->most_rows)
            add_spread_rows(&table, *ranking, model);
    page_table(page, &table);

    ranking_sort_worst_first(ranking);
    size_t shown = page_is_document(page) ? 5 : 3;
    while (shown < page->most_rows / 3 && ranking->parts.items[shown]->standing < LISTED_SHARE)
        shown++;
    page_paragraph(page, TONE_QUIET, "The slowest %zu of %s; -o FILE.csv lists them all.", shown,
                   phrase_count((double)ranking->parts.count, ranking->noun));
    struct ranking worst = *ranking;
    worst.parts.count = shown;
    return worst;
}

void ranking_add_rates(struct table *table, const struct ranking *ranking,
                       const struct ranked *part, const struct finding *finding)
{
    for (int way = 0; way < 2 && ranking->ways[way]; way++) {
        struct cell *cell = table_number(table, ranking->ways[way], phrase_rate(part->rate[way]));
        if (figure_failed(part->figures[way]))
            *cell = (struct cell){.text = "failed", .tone = TONE_BAD};
        else if (!cell->text && HAS(part->figures[way], bytes_per_second))
            cell->text = "0 B/s";
        else if (cell->text && ranking_share(part, way) < NOTICEABLE_SHARE)
            cell->tone = blame_tone(finding);
    }
    table_number(table, "Within", phrase_if(part->margin > 0, "%.0f%%", ceil(100 * part->margin)));
}

void ranking_add_standing(struct table *table, const struct ranking *ranking,
                          const struct ranked *part, const struct finding *finding)
{
    /* Only the comparison that findings go by is printed, and rounded as they round it. */
    double share = INFINITY;
    for (int way = 0; way < 2; way++)
        if (part->peers[way].judged && part->peers[way].count)
            share = fmin(share, ranking_share(part, way));
    double shortfall = rint(100 * (1 - share));
    const char *change =
        shortfall > 0 ? arena_printf("-%.0f%%", shortfall) : phrase_change(1, share);
    bool telling = ranking->parts.count > 2 && part->standing > 0;
    table_number(table, "vs peers", telling ? change : NULL)->tone =
        part->standing < NOTICEABLE_SHARE ? blame_tone(finding) : TONE_PLAIN;
}

void ranking_add_notes(struct table *table, const struct ranking *ranking,
                       const struct ranked *part, const struct finding *finding, const char *remark)
{
    const char *notes = JOIN("; ", finding ? finding->code : NULL, remark);
    for (int way = 0; way < 2 && ranking->ways[way]; way++) {
        const struct figure *figure = part->figures[way];
        const char *title = ranking->ways[way];
        const char *name = arena_printf("%c%s", tolower((unsigned char)*title), title + 1);
        double burst = figure->burst_bytes_per_second;
        bool fell = part->rate[way] > 0 && burst * NOTICEABLE_SHARE > part->rate[way];
        notes = JOIN("; ", notes, phrase_if(fell, "%s fell from %s", name, phrase_rate(burst)),
                     phrase_if(HAS(figure, steady) && !figure->steady, "%s never settled", name),
                     phrase_if(figure->pauses, "%s paused", name),
                     phrase_if(figure->unwritten, "read unwritten blocks"),
                     phrase_if(way == 0 && figure->duplex, "both ways at once"));
    }
    table_note(table, JOIN("; ", notes, phrase_after("from ", part->imported)))->tone =
        blame_tone(finding);
}

void ranking_add_headlines(struct table *headlines, struct ranking ranking, const char *note)
{
    for (int way = 0; way < 2; way++) {
        struct spread spread = ranking_spread(&ranking, way);
        const char *words = note;
        if (spread.count > 1)
            words = arena_printf("median of %s, from %s to %s",
                                 phrase_count((double)spread.count, ranking.noun),
                                 phrase_rate(spread.least), phrase_rate(spread.most));
        else if (ranking.parts.count > 1)
            words = phrase_after("1 of ", phrase_count((double)ranking.parts.count, ranking.noun));
        bool unwritten = false;
        EACH(part, ranking.parts)
            unwritten |= part->figures[way]->unwritten;
        if (unwritten)
            words = JOIN("; ", words, "not to be trusted: it read blocks that were never written");
        if (spread.count)
            page_headline(headlines, ranking.ways[way], phrase_rate(spread.median), TONE_STRONG,
                          words);
    }
}

static const char *line_name(const struct ranking *ranking, const struct ranked *part)
{
    if (!ranking->ways[1])
        return JOIN(" to ", part->host, part->name);
    if (*part->name && ranking_on_one_host(ranking))
        return part->name;
    return JOIN(" ", part->host, part->name);
}

void ranking_draw_series(struct page *page, struct ranking ranking)
{
    size_t count = ranking.parts.count;
    if (!page_has_pictures(page) || !count)
        return;
    struct chart charts[2];
    for (int way = 0; way < 2; way++)
        charts[way] = chart_over_time(JOIN(", by ", ranking.ways[way], ranking.noun));
    if (count > MOST_NAMED_LINES)
        ranking_sort_worst_first(&ranking);
    /* After the named lines comes an even sample of the rest. */
    size_t stride = count / MOST_LINES + 1;
    bool some_named = ranking.parts.items[0]->standing < NOTICEABLE_SHARE;
    const char *crowd = arena_printf("%sthe %s%ss", stride > 1 ? "a sample of " : "",
                                     some_named ? "other " : "", ranking.noun);
    for (size_t i = 0; i < count; i += i < MOST_NAMED_LINES ? 1 : stride) {
        const struct ranked *part = ranking.parts.items[i];
        bool named = count <= MOST_NAMED_LINES ||
                     (i < MOST_NAMED_LINES && part->standing < NOTICEABLE_SHARE);
        for (int way = 0; way < 2; way++)
            chart_add_series(&charts[way], named ? line_name(&ranking, part) : crowd,
                             named ? TONE_PLAIN : TONE_QUIET, part->figures[way]);
    }
    page_charts(page, charts, 2);
}
