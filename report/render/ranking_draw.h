/* What the tables, headlines and charts of all rankings share. */
#pragma once

#include "report/render/ranking.h"

/*
 * The parts to list. When the page has no room for them all, that is the worst few: it draws the
 * spread of the rest, and leaves `ranking` with the worst first.
 */
struct ranking ranking_summarise(struct page *page, struct ranking *ranking);

/* `finding` is the one that blames the part, or NULL. These fill a cell for each of its rates, */
void ranking_add_rates(struct table *table, const struct ranking *ranking,
                       const struct ranked *part, const struct finding *finding);
/* one with how far it is from its peers, where it has some, */
void ranking_add_standing(struct table *table, const struct ranking *ranking,
                          const struct ranked *part, const struct finding *finding);
/* and one with the finding, the caller's `remark`, and what else a reader must know. */
void ranking_add_notes(struct table *table, const struct ranking *ranking,
                       const struct ranked *part, const struct finding *finding,
                       const char *remark);

/* A headline for each way: the one part's rate with `note`, or the median and the range. */
void ranking_add_headlines(struct table *headlines, struct ranking ranking, const char *note);

/* A chart over time for each way, with the worst parts picked out. */
void ranking_draw_series(struct page *page, struct ranking ranking);
