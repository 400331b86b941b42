/* The pictures that tell the story at a glance, ahead of the findings where a page has pictures. */
#include "report/render/heatmap.h"
#include "report/render/sections.h"

#define MOST_NODES 16 /* larger maps would push the findings out of sight */
#define MOST_DRIVES 384

bool opening_has_heatmaps(const struct page *page, const struct result *result)
{
    size_t drives = 0;
    EACH(node, result->jbod)
        drives += node->drives.count;
    return page_has_pictures(page) && !page->lead && drives > 1 && drives <= MOST_DRIVES &&
           result->jbod.count <= MOST_NODES;
}

static void draw(struct page *page, const struct result *result)
{
    if (page_has_pictures(page) && !page->lead)
        ceiling_draw_resources(page, result);
    if (opening_has_heatmaps(page, result))
        heatmap_draw_drives(page, result);
}

const struct section opening_pictures_section = {.draw = draw};
