#include "report/render/sections/sweeps.h"

#include "report/render/words.h"

#define MOST_SWEEPS 4

static void draw_sweep(struct page *page, const struct ranking *drives, const struct ranked *drive)
{
    static const struct column columns[] = {
        {"Depth", COLUMN_NUMBER},
        {"Write", COLUMN_NUMBER},
        {"Read", COLUMN_NUMBER},
        {"Write p99", COLUMN_NUMBER},
        {"Read p99", COLUMN_NUMBER},
        {"", 0},
        {0},
    };
    const json_t *saturation = doc_get(drive->record, "saturation_depth");
    AUTO_TABLE struct table table = table_new(columns);
    const json_t *steps = doc_get(drive->record, "sweep");
    DOC_EACH(step, steps) {
        AUTO_TEXT struct text note = {0};
        const json_t *next = json_array_get(steps, table_rows(&table) + 1);
        bool bounded = true; /* a deeper point was tried, and was no faster */
        table_field(&table, step, "depth");
        for (int way = 0; way < 2; way++) {
            const char *key = drives->keys[way];
            bool saturates = doc_real(saturation, key, -1) == doc_real(step, "depth", -2);
            table_rate(&table, ranking_rate(doc_get(step, key)))->tone =
                saturates ? TONE_STRONG : TONE_PLAIN;
            if (!saturates)
                continue;
            words_add(&note, " and ", "%ss", key);
            bounded &= doc_get(next, key) != NULL;
        }
        for (int way = 0; way < 2; way++)
            table_latency(&table, doc_real(doc_get(doc_get(step, drives->keys[way]), "latency_ns"),
                                           "p99", 0));
        if (note.length)
            text_add(&note, bounded ? " saturate here" : " may saturate only deeper");
        table_text(&table, note.data);
    }
    page_paragraph(page, TONE_PLAIN, "Depth sweep of %s%s%s", drive->host,
                   *drive->name ? " " : ": the total, at a depth on each drive", drive->name);
    page_table(page, &table);
}

void sweeps_draw(struct page *page, const struct ranking *drives)
{
    size_t count = 0;
    for (size_t i = 0; i < drives->count; i++)
        if (json_array_size(doc_get(drives->items[i].record, "sweep")) && count++ < MOST_SWEEPS)
            draw_sweep(page, drives, &drives->items[i]);
    if (count > MOST_SWEEPS)
        page_paragraph(page, TONE_QUIET, "-o FILE.csv lists all %zu sweeps.", count);
}
