/* What the sections on drives alone and drives together share. */
#pragma once

#include "report/render/heatmap.h"
#include "report/render/ranking_draw.h"
#include "report/render/sections.h"

/* "16 MiB blocks, depth 1, sequential, engine io_uring", for drives alone or for nodes. */
void drive_tables_draw_settings(struct page *page, const struct ranking *ranking);

/* The drives, one to a row or summed up. Reorders them. */
void drive_tables_draw(struct page *page, const struct result *result, struct ranking *drives);

/* The results of --sweep: a table for each of the first few drives or nodes that have one. */
void sweeps_draw(struct page *page, const struct ranking *ranking);
