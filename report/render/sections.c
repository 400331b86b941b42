#include "report/render/sections.h"

#define LEAD_ROWS 64 /* a probe's own output lists every drive of the largest single servers */

static const struct section *const sections[] = {
    &plan_section,             //
    &compare_section,          //
    &retest_section,           //
    &opening_pictures_section, //
    &findings_section,         //
    &sign_off_section,         //
    &baseline_section,         //
    &trial_section,            //
    &ceiling_section,          //
    &by_size_section,          //
    &what_if_section,          //
    &drive_section,            //
    &jbod_section,             //
    &objects_section,          //
    &cpu_section,              //
    &net_section,              //
    &combined_load_section,    //
    &soak_section,             //
    &inventory_section,        //
    &s3_section,               //
    &watch_section,            //
    &method_section,           //
};

static const struct section *find_lead(const struct result *result, bool saved)
{
    if (plan_present(&result->plan))
        return &plan_section;
    if (comparison_present(&result->compare))
        return &compare_section;
    if (saved && ceiling_present(&result->ceiling))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i]->command &&
            text_starts(phrase_or(result->command, ""), sections[i]->command))
            return sections[i];
    return NULL;
}

void sections_draw(struct page *page, const struct result *result)
{
    const struct section *lead = page->lead = find_lead(result, page->style.saved);
    summary_draw(page, result);
    if (lead) {
        page->most_rows = page->most_rows > LEAD_ROWS ? page->most_rows : LEAD_ROWS;
        lead->draw(page, result);
        page->most_rows = page->medium->most_rows;
    }
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i] != lead)
            sections[i]->draw(page, result);
}

void sections_add_metrics(struct metrics *metrics, const struct result *result)
{
    metrics->labels = (struct labels){0};
    summary_add_metrics(metrics, result);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        metrics->labels = (struct labels){0};
        if (sections[i]->metrics)
            sections[i]->metrics(metrics, result);
    }
}
