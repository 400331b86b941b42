/* --dry-run: what would be done, where, and for how long. */
#include "report/render/groups.h"
#include "report/render/sections.h"

/* The items that would overwrite a device, one for each device. */
static struct plan_item_list destroyed_items(const struct plan *plan)
{
    AUTO_MAP struct map seen = {0};
    struct plan_item_list items = {0};
    EACH(item, plan->items)
        if (item->destroys && map_add(&seen, item->host, item->path))
            PUSH(items, item);
    return items;
}

/* What is written to a drive: up to so many bytes, and whatever it takes in so many seconds. */
struct wear {
    double bytes, seconds;
};

struct wears {
    struct wear one, all; /* the most on any one drive, and the sum */
};

static struct wear wear_of(const struct plan_item *item, uint64_t measurements)
{
    if (item->write_bytes > 0)
        return (struct wear){.bytes = item->write_bytes * (double)measurements};
    return (struct wear){.seconds = item->write_seconds * (double)measurements};
}

static void add_wear(struct wear *sum, struct wear more)
{
    sum->bytes += more.bytes;
    sum->seconds += more.seconds;
}

static struct wears wears_of(const struct plan *plan, bool in_doubt)
{
    AUTO_MAP struct map drives = {0};
    struct wears wears = {0};
    EACH(item, plan->items) {
        struct wear *own = map_get(&drives, item->host, item->path);
        if (!own)
            map_put(&drives, item->host, item->path, own = ARENA_NEW(struct wear));
        struct wear more = wear_of(item, in_doubt ? item->most_measurements : item->measurements);
        add_wear(own, more);
        add_wear(&wears.all, more);
        wears.one.bytes = fmax(wears.one.bytes, own->bytes);
        wears.one.seconds = fmax(wears.one.seconds, own->seconds);
    }
    return wears;
}

/* No rate is known before a run, so the part that depends on one is given for each GB/s. */
static const char *phrase_wear(struct wear wear)
{
    return JOIN(" plus ", phrase_binary(wear.bytes),
                phrase_if(wear.seconds > 0, "%s for each GB/s that a drive writes",
                          phrase_bytes(wear.seconds * 1e9)));
}

static void draw_wear(struct page *page, const struct plan *plan)
{
    struct wears usual = wears_of(plan, false), most = wears_of(plan, true);
    if (most.all.bytes + most.all.seconds <= 0)
        return;
    struct table pairs = {0};
    page_pair(&pairs, "Each drive", phrase_after("up to ", phrase_wear(usual.one)));
    page_pair(&pairs, "In all", phrase_after("up to ", phrase_wear(usual.all)));
    if (most.all.bytes + most.all.seconds > usual.all.bytes + usual.all.seconds) {
        page_pair(&pairs, "If in doubt",
                  arena_printf("up to %s, to each drive", phrase_wear(most.one)));
        page_pair(&pairs, NULL, arena_printf("up to %s, in all", phrase_wear(most.all)));
    }
    page_heading(page, "Bytes that would be written");
    page_pairs_draw(page, &pairs);
    page_paragraph(page, TONE_QUIET, "%sThe filesystem's journal adds a little.",
                   phrase_if(most.all.seconds > 0,
                             "A timed window writes as much as the drive takes, unless "
                             "--write-limit bounds it. "));
}

static void add_headlines(struct table *headlines, const struct result *result)
{
    double seconds = result->plan.seconds, space = 0;
    double destroyed = (double)destroyed_items(&result->plan).count;
    EACH(item, result->plan.items)
        if (!item->destroys)
            space = fmax(space, item->space_bytes);
    if (seconds > 0)
        page_headline(headlines, "Would take about", units_duration(seconds).text, TONE_STRONG,
                      phrase_if(result->plan.high_seconds > 0, "%s to %s",
                                units_duration(fmax(1, floor(result->plan.low_seconds))).text,
                                units_duration(ceil(result->plan.high_seconds)).text));
    if (space > 0)
        page_headline(headlines, "Would use up to", phrase_binary(space), TONE_STRONG,
                      "in any one place, and give it back afterwards");
    if (destroyed > 0)
        page_headline(headlines, "Would overwrite", phrase_count(destroyed, "device"), TONE_BAD,
                      "whatever is on them would be lost");
}

static void add_step(struct table *pairs, const struct group *step)
{
    const struct plan_item *first = step->members.items[0];
    AUTO_FREE struct part_name *parts = xcalloc(step->members.count, sizeof *parts);
    for (size_t i = 0; i < step->members.count; i++) {
        const struct plan_item *item = step->members.items[i];
        parts[i] = (struct part_name){.host = item->host, .path = item->path};
    }
    const char *space =
        phrase_if(first->space_bytes > 0, "uses %s%s", phrase_binary(first->space_bytes),
                  step->members.count > 1 ? " on each" : "");
    page_pair(pairs, first->probe, phrase_or(phrase_parts(parts, step->members.count), "here"));
    page_pair(pairs, NULL, JOIN("; ", first->action, space));
}

static void draw(struct page *page, const struct result *result)
{
    if (!plan_present(&result->plan))
        return;
    struct table pairs = {0}, table = {0};
    AUTO_GROUPS struct groups steps = {0};
    EACH(item, result->plan.items)
        groups_add(&steps, JOIN(" ", item->probe, phrase_binary(item->space_bytes), item->action),
                   item);
    EACH(step, steps.all)
        add_step(&pairs, step);
    page_heading(page, "Dry run: nothing was measured or written");
    page_pairs_draw(page, &pairs);
    draw_wear(page, &result->plan);

    /* Never summarised: this is the list to check before saying yes. */
    struct plan_item_list destroyed = destroyed_items(&result->plan);
    EACH(item, destroyed) {
        table_row(&table);
        table_text(&table, "Host", item->host);
        table_text(&table, "Path", item->path);
        table_text(&table, "Device", item->identity.device);
        table_text(&table, "Serial", item->identity.serial);
    }
    if (destroyed.count)
        page_heading(page, "Devices that would be overwritten");
    page_table(page, &table);
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    metrics_add(metrics, "plan_duration_seconds", KNOWN(&result->plan, seconds),
                "About how long the run would take.");
    EACH(item, result->plan.items) {
        metrics->labels = (struct labels){.operation = item->probe, .message = item->action};
        metrics_name_drive(metrics, item->host, item->path, &item->identity);
        metrics_add(metrics, "plan_space_bytes", item->space_bytes,
                    "The space that a probe would use.");
        struct wear most = wear_of(item, item->most_measurements);
        if (most.bytes > 0)
            metrics_add(metrics, "plan_write_bytes", most.bytes,
                        "The most that a probe would write to a drive.");
        if (most.seconds > 0)
            metrics_add(metrics, "plan_write_seconds", most.seconds,
                        "The longest that a probe would write to a drive, at the drive's rate.");
    }
}

const struct section plan_section = {draw, add_metrics, NULL, add_headlines};
