/* The inventory part by part: where each drive sits, how it is attached, and each interface. */
#include "report/render/sections/listings.h"

#include "report/render/words.h"

struct listing {
    const char *key; /* of the list in a host's record */
    const struct column *columns;
    void (*add_row)(struct table *table, const json_t *record); /* every cell but the host */
};

static void add_fields(struct table *table, const json_t *record, const char *const *keys)
{
    for (; *keys; keys++)
        table_field(table, record, *keys);
}

#define ADD_FIELDS(table, record, ...) \
    add_fields(table, record, (const char *const[]){__VA_ARGS__, NULL})

static void add_number(struct table *table, const json_t *record, const char *key, const char *unit)
{
    if (json_is_number(doc_get(record, key)))
        table_format(table, "%.6g%s", doc_real(record, key, 0), unit);
    else
        table_text(table, NULL);
}

/* The part's own link as it was found: "pcie x4, 16 GT/s". */
static void add_link(struct table *table, const json_t *record)
{
    const json_t *link = json_array_get(doc_get(record, "links"), 0);
    const char *bus = doc_str(link, "bus", "");
    AUTO_TEXT struct text words = {0};
    text_add(&words, doc_str(link, "bus", doc_str(record, "transport", "")));
    if (doc_real(link, "width", 0) > !text_equal(bus, "pcie"))
        words_add(&words, " ", "x%.6g", doc_real(link, "width", 0));
    if (doc_real(link, "lane_gigabits", 0) > 0)
        words_add(&words, ", ", "%.3g %s", doc_real(link, "lane_gigabits", 0),
                  text_equal(bus, "pcie") ? "GT/s" : "Gbit/s");
    table_text(table, words.data);
}

static void add_identity(struct table *table, const json_t *drive)
{
    ADD_FIELDS(table, drive, "path", "device", "serial", "bay", "model", "firmware");
    table_bytes(table, doc_real(drive, "capacity_bytes", 0));
    table_bytes(table, doc_real(drive, "free_bytes", 0));
}

static void add_attachment(struct table *table, const json_t *drive)
{
    table_field(table, drive, "path");
    add_link(table, drive);
    table_field(table, drive, "numa_node");
    double logical = doc_real(drive, "logical_sector_bytes", 0);
    if (logical > 0)
        table_format(table, "%.6g/%.6g", logical,
                     doc_real(drive, "physical_sector_bytes", logical));
    else
        table_text(table, NULL);
    add_number(table, drive, "temperature_celsius", " C");
    add_number(table, doc_get(drive, "health"), "used_percent", "%");
    ADD_FIELDS(table, drive, "scheduler", "write_cache");
}

static void add_interface(struct table *table, const json_t *nic)
{
    double speed = doc_real(nic, "speed_bytes_per_second", 0);
    AUTO_TEXT struct text notes = {0};
    text_add(&notes, json_is_false(doc_get(nic, "up")) ? "down" : "");
    words_add_field(&notes, "", doc_get(nic, "bond"), "mode");
    words_add_field(&notes, "", doc_get(nic, "bond"), "hash_policy");
    DOC_EACH(lower, doc_get(nic, "lowers"))
        if (json_is_string(lower))
            words_add(&notes, ", ", "%s%s", lower_index ? "" : "on ", json_string_value(lower));
    ADD_FIELDS(table, nic, "name", "kind");
    table_text(table, speed > 0 ? units_bit_rate(speed).text : NULL);
    table_field(table, nic, "mtu");
    add_link(table, nic);
    ADD_FIELDS(table, nic, "numa_node", "driver");
    table_text(table, json_string_value(json_array_get(doc_get(nic, "addresses"), 0)));
    table_text(table, notes.data);
}

static const struct column identity_columns[] = {
    {"Host", 0},
    {"Path", 0},
    {"Device", 0},
    {"Serial", 0},
    {"Bay", COLUMN_NUMBER},
    {"Model", COLUMN_SPARE},
    {"Firmware", COLUMN_SPARE},
    {"Size", COLUMN_NUMBER | COLUMN_SPARE},
    {"Free", COLUMN_NUMBER | COLUMN_SPARE},
    {0},
};

static const struct column attachment_columns[] = {
    {"Host", 0},
    {"Path", 0},
    {"Link", 0},
    {"NUMA", COLUMN_NUMBER},
    {"Sectors", COLUMN_NUMBER},
    {"Temp.", COLUMN_NUMBER},
    {"Wear", COLUMN_NUMBER},
    {"Scheduler", COLUMN_SPARE},
    {"Cache", COLUMN_SPARE},
    {0},
};

static const struct column interface_columns[] = {
    {"Host", 0},
    {"Interface", 0},
    {"Kind", 0},
    {"Speed", COLUMN_NUMBER},
    {"MTU", COLUMN_NUMBER},
    {"Link", 0},
    {"NUMA", COLUMN_NUMBER},
    {"Driver", COLUMN_SPARE},
    {"Address", COLUMN_SPARE},
    {"", COLUMN_NOTE},
    {0},
};

static const struct listing listings[] = {
    {"drives", identity_columns, add_identity},
    {"drives", attachment_columns, add_attachment},
    {"nics", interface_columns, add_interface},
};

/* False if the page has no room for it. */
static bool draw_listing(struct page *page, const json_t *nodes, const struct listing *listing)
{
    AUTO_TABLE struct table table = table_new(listing->columns);
    DOC_EACH(node, nodes) {
        DOC_EACH(record, doc_get(node, listing->key)) {
            if (table_rows(&table) == page->most_rows)
                return false;
            table_text(&table, json_array_size(nodes) > 1 ? doc_str(node, "host", NULL) : NULL);
            listing->add_row(&table, record);
        }
    }
    /* Names alone say nothing. */
    for (size_t column = 2; column < table.width; column++) {
        if (table_column_used(&table, column)) {
            page_table(page, &table);
            break;
        }
    }
    return true;
}

void listings_draw(struct page *page, const json_t *nodes)
{
    bool whole = true;
    for (size_t i = 0; i < COUNT_OF(listings); i++)
        whole &= draw_listing(page, nodes, &listings[i]);
    if (!whole)
        page_paragraph(
            page, TONE_QUIET,
            "-o FILE.csv lists every drive with its serial number, and -o FILE.json everything.");
}
