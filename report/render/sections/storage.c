#include "report/render/sections/storage.h"

#include <math.h>

#include "report/render/grid.h"
#include "report/render/words.h"

#define MOST_SETTINGS 4
#define SMALL_BLOCK_BYTES (256 << 10) /* up to here, operations matter more than bytes */

static char *settings_of(const json_t *record)
{
    struct text line = {0};
    words_add_field(&line, "", record, "threads");
    text_add(&line, line.length ? " threads" : "");
    if (doc_real(record, "block_size", 0) > 0)
        words_add(&line, ", ", "%s blocks", units_binary(doc_real(record, "block_size", 0)).text);
    words_add_field(&line, "depth ", record, "depth");
    words_add_field(&line, "", record, "pattern");
    words_add_field(&line, "engine ", record, "engine");
    if (doc_str(record, "engine_fallback", NULL))
        words_add(&line, " ", "(%s)", doc_str(record, "engine_fallback", ""));
    return text_take(&line);
}

void storage_draw_settings(struct page *page, const struct ranking *records)
{
    AUTO_STRLIST struct strlist seen = {0};
    for (size_t i = 0; i < records->count && seen.count < MOST_SETTINGS; i++) {
        AUTO_FREE char *settings = settings_of(records->items[i].record);
        if (!strlist_has(&seen, settings))
            strlist_add(&seen, settings);
    }
    for (size_t i = 0; i < seen.count; i++)
        if (*seen.items[i])
            page_paragraph(page, TONE_QUIET, "%s%s", seen.count > 1 ? "some with " : "",
                           seen.items[i]);
}

static void add_drive_row(struct table *table, const struct ranking *drives,
                          const struct ranked *drive, bool with_host, const json_t *finding)
{
    const json_t *alone = doc_get(drive->record, "alone");
    bool small = doc_real(drive->record, "block_size", INFINITY) <= SMALL_BLOCK_BYTES;
    AUTO_TEXT struct text notes = {0};
    text_add(&notes, doc_str(finding, "code", ""));
    ranking_add_notes(&notes, drives, drive);

    table_text(table, with_host ? drive->host : NULL);
    table_text(table, drive->name);
    ranking_add_rates(table, drives, drive, ranking_tone(finding));
    ranking_add_standing(table, drives, drive, ranking_tone(finding));
    for (int way = 0; way < 2; way++)
        table_per_second(table,
                         small ? doc_real(drive->rates[way], "operations_per_second", 0) : 0);
    for (int way = 0; way < 2; way++)
        table_rate(table, ranking_rate(doc_get(alone, drives->keys[way])));
    for (int way = 0; way < 2; way++)
        table_latency(table, doc_real(doc_get(drive->rates[way], "latency_ns"), "p99", 0));
    table_text(table, notes.data)->tone = ranking_tone(finding);
}

void storage_draw_drives(struct page *page, const json_t *doc, struct ranking *drives)
{
    static const struct column columns[] = {
        {"Host", 0},
        {"Path", 0},
        {"Write", COLUMN_NUMBER},
        {"Read", COLUMN_NUMBER},
        {"vs peers", COLUMN_NUMBER},
        {"Writes/s", COLUMN_NUMBER},
        {"Reads/s", COLUMN_NUMBER},
        {"Write alone", COLUMN_NUMBER | COLUMN_SPARE},
        {"Read alone", COLUMN_NUMBER | COLUMN_SPARE},
        {"Write p99", COLUMN_NUMBER | COLUMN_SPARE},
        {"Read p99", COLUMN_NUMBER | COLUMN_SPARE},
        {"", COLUMN_NOTE},
        {0},
    };
    json_auto_t *blame = lookup_blame(doc);
    AUTO_TABLE struct table table = table_new(columns);
    bool with_host = !ranking_on_one_host(drives);
    size_t shown = ranking_summarise(page, drives);
    for (const struct ranked *drive = drives->items; shown--; drive++)
        add_drive_row(&table, drives, drive, with_host, ranking_blame(blame, drives, drive));
    page_table(page, &table);
}

void storage_draw_heatmaps(struct page *page, const json_t *doc)
{
    if (!page_has_pictures(page))
        return;
    AUTO_RANKING struct ranking drives =
        doc_get(doc, "jbod") ? ranking_of_jbod_drives(doc) : ranking_of_drives(doc);
    if (drives.count > 1)
        grid_draw_drives(page, &drives);
}

void storage_add_headlines(struct table *headlines, const struct ranking *parts, const char *note)
{
    for (int way = 0; way < 2 && parts->ways[way]; way++) {
        struct spread spread = ranking_spread(parts, way);
        if (!spread.count)
            continue;
        AUTO_TEXT struct text words = {0};
        if (spread.count > 1)
            text_printf(&words, "median of %s, from %s to %s",
                        words_count((double)spread.count, parts->noun).text,
                        units_rate(spread.least).text, units_rate(spread.most).text);
        else if (parts->count > 1)
            text_printf(&words, "1 of %s", words_count((double)parts->count, parts->noun).text);
        else if (note)
            text_add(&words, note);
        bool unwritten = false;
        for (size_t i = 0; i < parts->count; i++)
            unwritten = unwritten || doc_bool(parts->items[i].rates[way], "unwritten");
        if (unwritten)
            words_add(&words, "; ", "not to be trusted: it read blocks that were never written");
        page_headline(headlines, parts->ways[way], units_rate(spread.median).text, TONE_STRONG,
                      words.data);
    }
}
