#pragma once

#include "report/render/page.h"

/* Tables of the drives and interfaces of `nodes`, the document's inventory, where there is room. */
void listings_draw(struct page *page, const json_t *nodes);
