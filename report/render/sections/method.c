/* How the figures were made, for a reader who was handed the report and does not know the tool. */
#include "report/render/sections.h"
#include "report/render/words.h"

static const struct step {
    const char *section, *label, *text;
} steps[] = {
    {"drive", "Drives alone",
     "Each drive is written, flushed and read back by itself, with direct I/O that bypasses the "
     "page cache and with data that does not compress."},
    {"jbod", "JBOD",
     "All the drives of a node run at once with the same number of streams each, and bytes are "
     "counted in one common window."},
    {"net", "Network",
     "TCP payload is counted at the receiver. A node's capacity is measured one way at a time. "
     "The lock-step mesh keeps every pair at one pace, which shows a thin uplink."},
    {"s3", "S3", "Only operations that succeeded count as throughput."},
    {"ceiling", "Ceiling",
     "Erasure coding spreads every object evenly, so each client byte puts a known load on every "
     "drive and link. The ceiling is the lowest capacity over load among them: the slowest part "
     "sets the pace. It holds for large objects, and a live service stays somewhat below it."},
};

static void add_options(struct text *out, const json_t *options)
{
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)options, name, value) {
        AUTO_FREE char *prefix = xasprintf("%s=", name);
        if (json_is_true(value))
            words_add(out, ", ", "%s", name);
        else
            words_add_field(out, prefix, options, name);
    }
}

static void draw(struct page *page, const json_t *doc)
{
    if (!page_is_document(page))
        return;
    AUTO_TABLE struct table pairs = page_pairs();
    AUTO_TEXT struct text options = {0}, tool = {0};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (doc_get(doc, steps[i].section))
            page_pair(&pairs, steps[i].label, steps[i].text);
    if (doc_get(doc, "drive") || doc_get(doc, "jbod") || doc_get(doc, "net"))
        page_pair(
            &pairs, "Peers",
            "A part is compared with the median of the parts of its model, in its slower "
            "direction. A figure marked \"from\" another tool was made by that tool's method.");
    page_pair(&pairs, "Units",
              "Rates are decimal: 1 GB/s is 1,000,000,000 bytes a second, or 8 Gbit/s. MiB and GiB "
              "are powers of two.");
    add_options(&options, doc_get(doc, "options"));
    page_pair(&pairs, "Options", options.data);
    words_add_field(&tool, "hwceil ", doc, "version");
    page_pair(&pairs, "Made by", tool.data);
    page_heading(page, "Method");
    page_pairs_draw(page, &pairs);
}

const struct section method_section = {.draw = draw};
