#include "report/render/sections.h"

#define LEAD_ROWS 64 /* a probe's own output lists every drive of the largest single servers */

static const struct section *const sections[] = {
    &plan_section,      //
    &compare_section,   //
    &glance_section,    //
    &findings_section,  //
    &baseline_section,  //
    &ceiling_section,   //
    &what_if_section,   //
    &drive_section,     //
    &jbod_section,      //
    &net_section,       //
    &together_section,  //
    &inventory_section, //
    &s3_section,        //
    &method_section,    //
};

static const struct section *find_lead(const json_t *doc, bool saved)
{
    const char *command = doc_str(doc, "command", "");
    if (json_is_object(doc_get(doc, "plan")))
        return &plan_section;
    if (json_is_object(doc_get(doc, "compare")))
        return &compare_section;
    if (saved && doc_get(doc, "ceiling"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i]->command && text_starts(command, sections[i]->command))
            return sections[i];
    return NULL;
}

void sections_draw(struct page *page, const json_t *doc)
{
    const struct section *lead = page->lead = find_lead(doc, page->style.saved);
    summary_draw(page, doc);
    if (lead) {
        page->most_rows = page->most_rows > LEAD_ROWS ? page->most_rows : LEAD_ROWS;
        lead->draw(page, doc);
        page->most_rows = page->medium->most_rows;
    }
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i] != lead)
            sections[i]->draw(page, doc);
}

void sections_add_metrics(struct metrics *metrics, const json_t *doc)
{
    summary_add_metrics(metrics, doc);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i]->metrics)
            sections[i]->metrics(metrics, doc);
}
