/* What the sections on drives alone and drives together share. */
#pragma once

#include "report/render/ranking.h"
#include "report/render/sections.h"

/* "16 MiB blocks, depth 1, sequential, io_uring", for the records of `drive` or `jbod`. */
void storage_draw_settings(struct page *page, const struct ranking *records);

/* The drives, one to a row or summed up. Reorders them. */
void storage_draw_drives(struct page *page, const json_t *doc, struct ranking *drives);

/* A node-by-drive heat map for each way, of the JBOD window or else of the drives alone. */
void storage_draw_heatmaps(struct page *page, const json_t *doc);

/* A headline for each way: the one part's rate, or the median and the range. */
void storage_add_headlines(struct table *headlines, const struct ranking *parts, const char *note);
