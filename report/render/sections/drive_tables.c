#include "report/render/sections/drive_tables.h"

#include <assert.h>

#include "report/render/blame.h"

#define MOST_SETTINGS 4
#define SMALL_BLOCK_BYTES (256 << 10) /* up to here, operations matter more than bytes */

static const char *settings_of(const struct ranked *part)
{
    assert(part->drive || part->node);
    const struct drive_method *method = part->drive ? &part->drive->method : &part->node->method;
    const char *threads = part->node ? phrase_number(KNOWN(part->node, threads)) : "";
    const char *settings =
        JOIN(", ", phrase_if(*threads, "%s threads", threads),
             phrase_if(method->block_size > 0, "%s blocks", units_binary(method->block_size).text),
             phrase_after("depth ", phrase_number(KNOWN(method, depth))), method->pattern,
             phrase_after("engine ", method->engine));
    return JOIN(" ", settings, phrase_if(method->engine_fallback, "(%s)", method->engine_fallback));
}

void drive_tables_draw_settings(struct page *page, const struct ranking *ranking)
{
    struct texts seen = {0};
    EACH(part, ranking->parts) {
        const char *settings = settings_of(part);
        if (seen.count < MOST_SETTINGS && !texts_have(&seen, settings))
            PUSH(seen, settings);
    }
    EACH(settings, seen)
        page_paragraph(page, TONE_QUIET, "%s",
                       phrase_after(seen.count > 1 ? "some with " : "", settings));
}

void drive_tables_draw(struct page *page, const struct result *result, struct ranking *drives)
{
    static const struct io_figures never_alone;
    AUTO_MAP struct map blame = blame_index(result);
    struct table table = {0};
    bool with_host = !ranking_on_one_host(drives);
    struct ranking shown = ranking_summarise(page, drives);
    EACH(part, shown.parts) {
        const struct finding *finding = blame_drive(&blame, drives, part);
        const struct figure *write = part->figures[IO_WRITE], *read = part->figures[IO_READ];
        const struct io_figures *alone = part->alone ? part->alone : &never_alone;
        bool small = part->drive && KNOWN(&part->drive->method, block_size) <= SMALL_BLOCK_BYTES;
        table_row(&table);
        table_text(&table, "Host", with_host ? part->host : NULL);
        table_text(&table, "Path", part->name);
        ranking_add_rates(&table, drives, part, finding);
        ranking_add_standing(&table, drives, part, finding);
        table_number(&table, "Writes/s",
                     small ? phrase_per_second(write->operations_per_second) : NULL);
        table_number(&table, "Reads/s",
                     small ? phrase_per_second(read->operations_per_second) : NULL);
        table_spare_number(&table, "Write alone", phrase_rate(shown_rate(&alone->write)));
        table_spare_number(&table, "Read alone", phrase_rate(shown_rate(&alone->read)));
        table_spare_number(&table, "Write p99", phrase_latency(write->latency_ns.p99));
        table_spare_number(&table, "Read p99", phrase_latency(read->latency_ns.p99));
        ranking_add_notes(&table, drives, part, finding, NULL);
    }
    page_table(page, &table);
}
