/* What the hardware is. Like parts are counted, and listed one by one where there is room. */
#include "report/render/sections.h"
#include "report/render/sections/listings.h"
#include "report/render/words.h"

#define MOST_KINDS 8

static void describe_server(struct text *out, const json_t *node)
{
    const json_t *chassis = doc_get(node, "chassis"), *cpu = doc_get(node, "cpu");
    words_add(out, " ", "%s", doc_str(chassis, "vendor", ""));
    words_add(out, " ", "%s", doc_str(chassis, "model", ""));
    words_add_field(out, "", cpu, "model");
    if (doc_real(cpu, "count", 0) > 0)
        words_add(out, ", ", "%s", words_count(doc_real(cpu, "count", 0), "CPU").text);
    words_add_field(out, "governor ", cpu, "governor");
    if (doc_real(node, "memory_bytes", 0) > 0)
        words_add(out, ", ", "%.0f GiB of memory", doc_real(node, "memory_bytes", 0) / (1 << 30));
    words_add_field(out, "Linux ", node, "kernel");
}

static void describe_drive(struct text *out, const json_t *drive)
{
    words_add(out, ", ", "%s", doc_str(drive, "model", "unknown model"));
    if (doc_real(drive, "capacity_bytes", 0) > 0)
        words_add(out, ", ", "%s", units_decimal(doc_real(drive, "capacity_bytes", 0)).text);
    words_add_field(out, "firmware ", drive, "firmware");
    words_add_field(out, "", drive, "filesystem");
}

static void describe_nic(struct text *out, const json_t *nic)
{
    words_add_field(out, "", nic, "name");
    if (doc_real(nic, "speed_bytes_per_second", 0) > 0)
        words_add(out, ", ", "%s", units_bit_rate(doc_real(nic, "speed_bytes_per_second", 0)).text);
    words_add_field(out, "MTU ", nic, "mtu");
    words_add_field(out, "", nic, "driver");
    if (json_is_false(doc_get(nic, "physical")))
        words_add(out, ", ", "virtual");
}

static const struct kind {
    const char *label;
    const char *key; /* of the list in a host's record; NULL for the host itself */
    void (*describe)(struct text *out, const json_t *record);
} kinds[] = {
    {"Servers", NULL, describe_server},
    {"Drives", "drives", describe_drive},
    {"Interfaces", "nics", describe_nic},
};

static void count_record(json_t *groups, const struct kind *kind, const json_t *node,
                         const json_t *record)
{
    AUTO_TEXT struct text description = {0};
    kind->describe(&description, record);
    if (!description.length)
        return;
    json_t *group = doc_object(groups, description.data);
    doc_set_real(group, "count", doc_real(group, "count", 0) + 1);
    doc_set_bool(doc_object(group, "hosts"), doc_str(node, "host", ""), true);
}

static void add_kind(struct table *pairs, const struct kind *kind, const json_t *nodes)
{
    json_auto_t *groups = json_object();
    DOC_EACH(node, nodes) {
        if (!kind->key)
            count_record(groups, kind, node, node);
        else
            DOC_EACH(record, doc_get(node, kind->key))
                count_record(groups, kind, node, record);
    }
    const char *description;
    json_t *group;
    size_t shown = 0;
    json_object_foreach(groups, description, group) {
        AUTO_TEXT struct text line = {0};
        const json_t *hosts = doc_get(group, "hosts");
        if (shown == MOST_KINDS) {
            text_printf(&line, "and %zu more kinds", json_object_size(groups) - shown);
            page_pair(pairs, NULL, line.data);
            break;
        }
        if (doc_real(group, "count", 0) > 1)
            text_printf(&line, "%s x ", words_count(doc_real(group, "count", 0), "").text);
        text_add(&line, description);
        if (json_object_size(hosts) < json_array_size(nodes)) {
            text_add(&line, "; on ");
            words_add_ranges(&line, hosts, 4);
        }
        page_pair(pairs, shown++ ? NULL : kind->label, line.data);
    }
}

static void add_chassis_serials(struct table *pairs, const json_t *nodes, size_t most)
{
    AUTO_TEXT struct text serials = {0};
    DOC_EACH(node, json_array_size(nodes) <= most ? nodes : NULL) {
        const char *serial = doc_str(doc_get(node, "chassis"), "serial", NULL);
        if (serial)
            words_add(&serials, ", ", "%s %s", doc_str(node, "host", ""), serial);
    }
    page_pair(pairs, "Serials", serials.data);
}

void inventory_draw_kinds(struct page *page, const json_t *doc, bool serials)
{
    const json_t *nodes = doc_get(doc, "inventory");
    AUTO_TABLE struct table pairs = page_pairs();
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        add_kind(&pairs, &kinds[i], nodes);
        if (!kinds[i].key && serials)
            add_chassis_serials(&pairs, nodes, page->most_rows);
    }
    page_pairs_draw(page, &pairs);
}

static void draw(struct page *page, const json_t *doc)
{
    if (!json_array_size(doc_get(doc, "inventory")))
        return;
    bool detailed = page_is_document(page) || page->lead == &inventory_section;
    page_heading(page, "Inventory");
    inventory_draw_kinds(page, doc, detailed);
    if (detailed)
        listings_draw(page, doc_get(doc, "inventory"));
}

static void add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct metric server = {"server_info", "The chassis of a host.", true},
                               drive_info = {"drive_info", "The drive under a path.", true},
                               capacity = {"drive_capacity_bytes", "The size of a drive.", false},
                               heat = {"drive_temperature_celsius", "The temperature of a drive.",
                                       false},
                               speed = {"nic_speed_bytes_per_second",
                                        "The link speed of an interface.", false},
                               mtu = {"nic_mtu_bytes", "The MTU of an interface.", false};
    DOC_EACH(node, doc_get(doc, "inventory")) {
        const char *host = doc_str(node, "host", NULL);
        struct labels labels = metrics_describe(host, doc_get(node, "chassis"));
        metrics_add(metrics, &server, &labels, 1);
        DOC_EACH(drive, doc_get(node, "drives")) {
            labels = metrics_describe(host, drive);
            metrics_add(metrics, &drive_info, &labels, 1);
            metrics_add_field(metrics, &capacity, &labels, drive, "capacity_bytes");
            metrics_add_field(metrics, &heat, &labels, drive, "temperature_celsius");
        }
        DOC_EACH(nic, doc_get(node, "nics")) {
            labels = (struct labels){.host = host, .interface = doc_str(nic, "name", NULL)};
            metrics_add_field(metrics, &speed, &labels, nic, "speed_bytes_per_second");
            metrics_add_field(metrics, &mtu, &labels, nic, "mtu");
        }
    }
}

const struct section inventory_section = {draw, add_metrics, "inventory", NULL};
