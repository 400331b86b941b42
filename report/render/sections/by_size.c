/* The ceiling at each size of object. */
#include "report/render/sections.h"

/* A terminal shows these, and the size that was asked for. */
static const double brief_sizes[] = {64 << 10, 1 << 20, 4 << 20, 32 << 20};

static bool is_shown(const struct page *page, const struct ceiling *ceiling, double object_bytes)
{
    bool shown = page_is_document(page) || object_bytes == ceiling->object_bytes;
    for (size_t i = 0; i < COUNT_OF(brief_sizes); i++)
        shown |= object_bytes == brief_sizes[i];
    return shown;
}

static const char *size_at(double doublings)
{
    return phrase_binary(exp2(doublings));
}

static void draw_curves(struct page *page, const struct ceiling *ceiling)
{
    struct chart chart = {"Ceiling by object size", size_at, phrase_rate, .x_step = 2};
    for (enum io io = 0; io < IO_COUNT; io++) {
        struct chart_line *line =
            chart_add_line(&chart, operation_names[io], TONE_PLAIN, ceiling->by_size.count);
        EACH(row, ceiling->by_size) {
            line->x[row_index] = log2(row->object_bytes);
            line->y[row_index] = KNOWN(&row->io[io], bytes_per_second);
        }
    }
    page_charts(page, &chart, 1);
}

static void draw(struct page *page, const struct result *result)
{
    const struct ceiling *ceiling = &result->ceiling;
    struct table table = {0};
    EACH(row, ceiling->by_size) {
        if (!is_shown(page, ceiling, row->object_bytes))
            continue;
        enum tone tone = row->object_bytes == ceiling->object_bytes ? TONE_STRONG : TONE_PLAIN;
        table_row(&table);
        table_number(&table, "Object", phrase_binary(row->object_bytes))->tone = tone;
        for (enum io io = 0; io < IO_COUNT; io++) {
            const struct ceiling_rate *side = &row->io[io];
            table_number(&table, operation_names[io], ceiling_rate_words(side))->tone = tone;
            table_spare_number(&table, "Objects/s", phrase_per_second(side->objects_per_second));
            table_text(&table, "Bound by", side->bound_by.resource);
        }
    }
    if (!table.rows.count)
        return;
    page_heading(page, "By object size");
    draw_curves(page, ceiling);
    page_table(page, &table);
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    EACH(row, result->ceiling.by_size) {
        const char *size = phrase_number(row->object_bytes);
        for (enum io io = 0; io < IO_COUNT; io++) {
            const struct ceiling_rate *side = &row->io[io];
            metrics->labels = (struct labels){
                .operation = operation_keys[io], .object_size = size, .message = size};
            metrics_add(metrics, "size_ceiling_bytes_per_second", KNOWN(side, bytes_per_second),
                        "The ceiling at one size of object.");
            metrics_add(metrics, "size_ceiling_objects_per_second", KNOWN(side, objects_per_second),
                        "The ceiling at one size of object, in objects.");
        }
    }
}

const struct section by_size_section = {.draw = draw, .metrics = add_metrics};
