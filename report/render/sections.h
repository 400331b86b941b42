/*
 * The parts of a report. Each draws nothing when the document has nothing for it. To add one,
 * write it in sections/ and add its row to the list in sections.c.
 */
#pragma once

#include "report/render/metrics.h"
#include "report/render/page.h"

struct section {
    void (*draw)(struct page *page, const json_t *doc);
    /* Optional: adds its rows to the CSV and the metrics. */
    void (*metrics)(struct metrics *metrics, const json_t *doc);
    /* Optional: the command whose output this section leads, and the figures to open it with. */
    const char *command;
    void (*headlines)(struct table *headlines, const json_t *doc);
};

extern const struct section plan_section, compare_section, glance_section, findings_section,
    ceiling_section, what_if_section, drive_section, jbod_section, net_section, together_section,
    inventory_section, s3_section, baseline_section, method_section;

/* The whole report, and every figure in it. */
void sections_draw(struct page *page, const json_t *doc);
void sections_add_metrics(struct metrics *metrics, const json_t *doc);

/* The title, and the answer under it. */
void summary_draw(struct page *page, const json_t *doc);
void summary_add_metrics(struct metrics *metrics, const json_t *doc);
void summary_add_verdict(struct table *headlines, const json_t *doc);

/* The PUT and GET ceilings as headlines, and the sentences that qualify them. */
void ceiling_add_headlines(struct table *headlines, const json_t *doc);
void ceiling_draw_caveats(struct page *page, const json_t *doc);

/* The findings, without a heading; and their number in words, "1 failure, 2 warnings". */
void findings_draw_list(struct page *page, const json_t *doc);
void findings_add_tally(struct text *out, const json_t *doc);

/* The resources and the heat maps. A picture of them opens the page; a table waits its turn. */
void ceiling_draw_resources(struct page *page, const json_t *doc);
bool glance_has_heatmaps(const struct page *page, const json_t *doc);

/* The kinds of servers, drives and interfaces, without a heading. */
void inventory_draw_kinds(struct page *page, const json_t *doc, bool serials);
