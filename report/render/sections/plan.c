/* --dry-run: what would be done, where, and for how long. */
#include <math.h>

#include "report/render/ranking.h"
#include "report/render/sections.h"
#include "report/render/words.h"

static const json_t *items_of(const json_t *doc)
{
    return doc_get(doc_get(doc, "plan"), "items");
}

/* The items that would overwrite a device, one for each device. */
static json_t *destroyed_items(const json_t *doc)
{
    json_auto_t *seen = json_object();
    json_t *items = json_array();
    DOC_EACH(item, items_of(doc)) {
        const char *host = doc_str(item, "host", ""), *path = doc_str(item, "path", "");
        if (doc_bool(item, "destroys") && !lookup_get(seen, host, path)) {
            lookup_add(seen, host, path, item);
            json_array_append(items, item);
        }
    }
    return items;
}

static void add_headlines(struct table *headlines, const json_t *doc)
{
    double seconds = doc_real(doc_get(doc, "plan"), "seconds", 0), space = 0;
    DOC_EACH(item, items_of(doc))
        if (!doc_bool(item, "destroys"))
            space = fmax(space, doc_real(item, "space_bytes", 0));
    json_auto_t *destroyed = destroyed_items(doc);
    if (seconds > 0)
        page_headline(headlines, "Would take about", units_duration(seconds).text, TONE_STRONG,
                      NULL);
    if (space > 0)
        page_headline(headlines, "Would use up to", units_binary(space).text, TONE_STRONG,
                      "in any one place, and give it back afterwards");
    if (json_array_size(destroyed))
        page_headline(headlines, "Would overwrite",
                      words_count((double)json_array_size(destroyed), "device").text, TONE_BAD,
                      "whatever is on them would be lost");
}

/* {action: [item...]} for each probe and amount of space, in order. */
static json_t *group_items(const json_t *doc)
{
    json_t *groups = json_object();
    DOC_EACH(item, items_of(doc)) {
        AUTO_FREE char *key = xasprintf("%s %s %s", doc_str(item, "probe", ""),
                                        units_binary(doc_real(item, "space_bytes", 0)).text,
                                        doc_str(item, "action", ""));
        if (json_is_object(item))
            json_array_append(doc_array(groups, key), item);
    }
    return groups;
}

static void draw_steps(struct page *page, const json_t *doc)
{
    AUTO_TABLE struct table pairs = page_pairs();
    json_auto_t *groups = group_items(doc);
    const char *key;
    json_t *group;
    json_object_foreach(groups, key, group) {
        const json_t *first = json_array_get(group, 0);
        AUTO_TEXT struct text where = {0}, what = {0};
        words_add_parts(&where, group);
        text_add(&what, doc_str(first, "action", ""));
        if (doc_real(first, "space_bytes", 0) > 0)
            words_add(&what, "; ", "uses %s%s",
                      units_binary(doc_real(first, "space_bytes", 0)).text,
                      json_array_size(group) > 1 ? " on each" : "");
        page_pair(&pairs, doc_str(first, "probe", NULL), where.length ? where.data : "here");
        page_pair(&pairs, NULL, what.data);
    }
    page_pairs_draw(page, &pairs);
}

/* Never summarised: this is the list to check before saying yes. */
static void draw_destroyed(struct page *page, const json_t *doc)
{
    static const struct column columns[] = {
        {"Host", 0}, {"Path", 0}, {"Device", 0}, {"Serial", 0}, {0}};
    static const char *const keys[] = {"host", "path", "device", "serial"};
    json_auto_t *destroyed = destroyed_items(doc);
    AUTO_TABLE struct table table = table_new(columns);
    DOC_EACH(item, destroyed)
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            table_field(&table, item, keys[i]);
    if (!table_rows(&table))
        return;
    page_heading(page, "Devices that would be overwritten");
    page_table(page, &table);
}

static void draw(struct page *page, const json_t *doc)
{
    if (!json_is_object(doc_get(doc, "plan")))
        return;
    page_heading(page, "Dry run: nothing was measured or written");
    draw_steps(page, doc);
    draw_destroyed(page, doc);
}

static void add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct metric seconds = {"plan_duration_seconds",
                                          "About how long the run would take.", false},
                               space = {"plan_space_bytes", "The space that a probe would use.",
                                        false};
    metrics_add_field(metrics, &seconds, NULL, doc_get(doc, "plan"), "seconds");
    DOC_EACH(item, items_of(doc)) {
        struct labels labels = metrics_describe(doc_str(item, "host", NULL), item);
        labels.operation = doc_str(item, "probe", NULL);
        labels.message = doc_str(item, "action", NULL);
        metrics_add(metrics, &space, &labels, doc_real(item, "space_bytes", 0));
    }
}

const struct section plan_section = {draw, add_metrics, NULL, add_headlines};
