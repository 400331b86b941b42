/* Lays parts out as heat maps. Of a very large cluster they show the nodes with the worst parts. */
#pragma once

#include "report/render/ranking.h"

/* A map for each way, with a row for each node and a column for each of its drives. */
void grid_draw_drives(struct page *page, const struct ranking *drives);

/* A row for each sender, and a column for each receiver. */
void grid_draw_links(struct page *page, const struct ranking *links, const char *title);
