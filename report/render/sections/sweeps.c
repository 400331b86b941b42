/* The results of --sweep. */
#include "report/render/sections/drive_tables.h"

#define MOST_SWEEPS 4

static void add_point(struct table *table, const struct depth_sweep *depths, size_t index)
{
    const struct sweep_point *point = depths->sweep.items[index];
    const struct saturation_depth *saturation = &depths->saturation_depth;
    const double saturates_at[IO_COUNT] = {KNOWN(saturation, write), KNOWN(saturation, read)};
    const char *saturating = "";
    bool bounded =
        index + 1 < depths->sweep.count; /* a deeper point was tried, and was no faster */
    table_row(table);
    table_number(table, "Depth", phrase_number(KNOWN(point, depth)));
    for (enum io io = 0; io < IO_COUNT; io++) {
        struct cell *cell = table_number(table, io == IO_WRITE ? "Write" : "Read",
                                         phrase_rate(shown_rate(&point->io[io])));
        if (saturates_at[io] != KNOWN(point, depth))
            continue;
        cell->tone = TONE_STRONG;
        saturating = JOIN(" and ", saturating, phrase_after(io_keys[io], "s"));
        bounded = bounded && figure_present(&depths->sweep.items[index + 1]->io[io]);
    }
    table_number(table, "Write p99", phrase_latency(point->write.latency_ns.p99));
    table_number(table, "Read p99", phrase_latency(point->read.latency_ns.p99));
    table_text(table, "",
               phrase_if(*saturating, "%s %s", saturating,
                         bounded ? "saturate here" : "may saturate only deeper"));
}

void sweeps_draw(struct page *page, const struct ranking *ranking)
{
    size_t count = 0;
    EACH(part, ranking->parts) {
        if (!part->depths->sweep.count || count++ >= MOST_SWEEPS)
            continue;
        struct table table = {0};
        for (size_t i = 0; i < part->depths->sweep.count; i++)
            add_point(&table, part->depths, i);
        page_paragraph(page, TONE_PLAIN, "Depth sweep of %s%s%s", part->host,
                       *part->name ? " " : ": the total, at a depth on each drive", part->name);
        page_table(page, &table);
    }
    if (count > MOST_SWEEPS)
        page_paragraph(page, TONE_QUIET, "-o FILE.csv lists all %zu sweeps.", count);
}
