/* Lays parts out as heat maps. Of a very large cluster they show the nodes with the worst parts. */
#pragma once

#include "report/render/ranking.h"

/* A node-by-drive map for each way, of the JBOD window or else of the drives alone. */
void heatmap_draw_drives(struct page *page, const struct result *result);

/* A row for each sender, and a column for each receiver. */
void heatmap_draw_links(struct page *page, const struct ranking *links);
