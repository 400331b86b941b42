/*
 * The parts of a report. Each draws nothing when the result has nothing for it. To add one,
 * write it in sections/ and add its row to the list in sections.c.
 */
#pragma once

#include "report/render/metrics.h"
#include "report/render/page.h"

struct section {
    void (*draw)(struct page *page, const struct result *result);
    /* Optional: adds its rows to the CSV and the metrics. It begins with no labels set. */
    void (*metrics)(struct metrics *metrics, const struct result *result);
    /* Optional: the command whose output this section leads, and the figures to open it with. */
    const char *command;
    void (*headlines)(struct table *headlines, const struct result *result);
};

extern const struct section plan_section, compare_section, opening_pictures_section,
    findings_section, ceiling_section, by_size_section, what_if_section, drive_section,
    jbod_section, objects_section, cpu_section, net_section, combined_load_section,
    inventory_section, s3_section, watch_section, trial_section, baseline_section, retest_section,
    sign_off_section, soak_section, method_section;

/* The whole report, and every figure in it. */
void sections_draw(struct page *page, const struct result *result);
void sections_add_metrics(struct metrics *metrics, const struct result *result);

/* The title, and the answer under it. */
void summary_draw(struct page *page, const struct result *result);
void summary_add_metrics(struct metrics *metrics, const struct result *result);
void summary_add_verdict(struct table *headlines, const struct result *result);

/* The PUT and GET ceilings as headlines, and the sentences that qualify them. */
void ceiling_add_headlines(struct table *headlines, const struct result *result);
void ceiling_draw_caveats(struct page *page, const struct result *result);

/* Its rate, or that the store stops. */
const char *ceiling_rate_words(const struct ceiling_rate *rate);

/* The findings, without a heading; and their number in words, "1 failure, 2 warnings". */
void findings_draw_list(struct page *page, const struct result *result);
const char *findings_tally(const struct result *result);

/* The resources and the heat maps. A picture of them opens the page; a table waits its turn. */
void ceiling_draw_resources(struct page *page, const struct result *result);
bool opening_has_heatmaps(const struct page *page, const struct result *result);

/* The kinds of servers, drives and interfaces, without a heading. */
void inventory_draw_kinds(struct page *page, const struct result *result, bool serials);
/* Each drive and interface in a row of its own, where there is room. */
void inventory_draw_tables(struct page *page, const struct result *result);

/* The operation of this name that is held against the ceiling, or NULL. */
const struct s3_op_record *s3_first_operation(const struct result *result, const char *name);

/* A judged window of a watched load, without a heading. */
void watch_draw(struct page *page, const struct watch_window *window);
/* "a drive was full", "too little concurrency". `window` may be NULL. */
const char *watch_phrase_limit(const struct watch_window *window);
