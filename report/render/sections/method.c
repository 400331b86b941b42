/* How the figures were made, for a reader who was handed the report and does not know the tool. */
#include "report/render/sections.h"

/* Every option that the result records, also one of a later release, in the order given. */
static const char *options_text(json_t *options)
{
    struct texts all = {0};
    const char *name;
    json_t *value;
    json_object_foreach(options, name, value) {
        const char *text = json_is_number(value) ? phrase_number(json_number_value(value))
                                                 : phrase_or(json_string_value(value), "");
        PUSH(all, json_is_true(value) ? name : phrase_if(*text, "%s=%s", name, text));
    }
    return phrase_join(", ", all);
}

static void draw(struct page *page, const struct result *result)
{
    if (!page_is_document(page))
        return;
    struct table pairs = {0};
    bool has_net = net_section_present(&result->net);
    if (result->drive.count)
        page_pair(&pairs, "Drives alone",
                  "Each drive is written, flushed and read back by itself, with direct I/O that "
                  "bypasses the page cache and with data that does not compress.");
    if (result->jbod.count)
        page_pair(&pairs, "JBOD",
                  "All the drives of a node run at once with the same number of streams each, and "
                  "bytes are counted in one common window.");
    if (result->cpu.count)
        page_pair(&pairs, "CPU",
                  "Each kind of work runs on all usable CPUs at once. Its rate is the work done in "
                  "a CPU second times those CPUs, so other programs do not lower it. Coding is "
                  "Reed-Solomon 12+4, and TCP counts a byte that is both sent and received.");
    if (has_net)
        page_pair(&pairs, "Network",
                  "TCP payload is counted at the receiver. A node's capacity is measured one way "
                  "at a time. The lock-step mesh keeps every pair at one pace, which shows a thin "
                  "uplink.");
    if (s3_section_present(&result->s3))
        page_pair(&pairs, "S3", "Only operations that succeeded count as throughput.");
    if (ceiling_present(&result->ceiling))
        page_pair(&pairs, "Ceiling",
                  "Erasure coding spreads every object evenly, so each client byte puts a known "
                  "load on every drive and link. The ceiling is the lowest capacity over load "
                  "among them: the slowest part sets the pace. It holds for large objects, and a "
                  "live service stays somewhat below it.");
    if (result->drive.count || result->jbod.count || has_net)
        page_pair(
            &pairs, "Peers",
            "A part is compared with the median of the parts of its model, in its slower "
            "direction. A figure marked \"from\" another tool was made by that tool's method.");
    page_pair(&pairs, "Units",
              "Rates are decimal: 1 GB/s is 1,000,000,000 bytes a second, or 8 Gbit/s. MiB and GiB "
              "are powers of two.");
    page_pair(&pairs, "Options", options_text(result->options));
    page_pair(&pairs, "Made by", phrase_after("hwceil ", result->version));
    page_heading(page, "Method");
    page_pairs_draw(page, &pairs);
}

const struct section method_section = {.draw = draw};
