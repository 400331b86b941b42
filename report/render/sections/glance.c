/* The pictures that tell the story at a glance, ahead of the findings where a page has pictures. */
#include "report/render/sections/storage.h"

#define MOST_NODES 16 /* larger maps would push the findings out of sight */
#define MOST_DRIVES 384

bool glance_has_heatmaps(const struct page *page, const json_t *doc)
{
    size_t drives = 0;
    DOC_EACH(node, doc_get(doc, "jbod"))
        drives += json_array_size(doc_get(node, "drives"));
    return page_has_pictures(page) && !page->lead && drives > 1 && drives <= MOST_DRIVES &&
           json_array_size(doc_get(doc, "jbod")) <= MOST_NODES;
}

static void draw(struct page *page, const json_t *doc)
{
    if (page_has_pictures(page) && !page->lead)
        ceiling_draw_resources(page, doc);
    if (glance_has_heatmaps(page, doc))
        storage_draw_heatmaps(page, doc);
}

const struct section glance_section = {.draw = draw};
