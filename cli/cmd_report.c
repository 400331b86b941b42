/* `report`: the ceiling and the findings of results that are already in files. */
#include "cli/command.h"
#include "report/import/import.h"
#include "report/load.h"
#include "report/report.h"

static int load_argument(const struct invocation *inv, const char *argument, json_t **doc,
                         struct error *err)
{
    json_auto_t *options = json_copy(inv->options);
    const char *file = argument;
    doc_set_bool(options, "only_file", inv->words.count == 1 || doc_bool(options, "compare"));
    struct import_options *labels = &options_of_json(options)->import; /* LEGACY */
    int rc = import_split_argument(argument, labels, &file, err);
    json_object_del(options, "name_pattern");
    json_object_update_new(options, import_options_to_json(labels));
    return rc < 0 ? rc : load_file(file, options, doc, err);
}

/* Records this command's options over the document's own, so that the result reads the same later.
 */
static void adopt(const struct invocation *inv, json_t *doc)
{
    json_object_update(doc_object(doc, "options"), doc_get(inv->doc, "options"));
    json_object_del(doc_get(doc, "options"), "compare");
    json_object_del(doc, "exit_status");
    if (!doc_get(doc, "version"))
        doc_set_str(doc, "version", doc_version());
    if (!doc_get(doc, "command"))
        doc_set_str(doc, "command", "report");
}

static int merge_files(struct invocation *inv)
{
    json_auto_t *docs = json_array();
    bool read_input = false;
    for (size_t i = 0; i < inv->words.count; i++) {
        bool is_input = text_equal(inv->words.items[i], "-");
        if (is_input && read_input)
            continue;
        read_input |= is_input;
        json_t *doc = NULL;
        int rc = load_argument(inv, inv->words.items[i], &doc, &inv->err);
        if (rc < 0)
            return rc;
        json_array_append_new(docs, doc);
    }
    json_t *merged = NULL;
    int rc = load_merge(docs, &merged, &inv->err);
    if (rc < 0)
        return rc;
    adopt(inv, merged);
    /* The exit status follows an inherited --fail-on, as the run's own did. */
    doc_set(inv->options, "fail_on", json_incref(doc_get(doc_get(merged, "options"), "fail_on")));
    json_decref(inv->doc);
    inv->doc = merged;
    return 0;
}

static int compare_files(struct invocation *inv)
{
    static const char *const sides[] = {"a", "b"};
    if (inv->words.count != COUNT_OF(sides))
        return error_set(&inv->err, EINVAL,
                         "--compare takes two files, not %zu; merge each side first with `hwceil "
                         "report FILE... -o SIDE.json`",
                         inv->words.count);
    json_t *compare = doc_object(inv->doc, "compare");
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        json_t *doc = NULL;
        int rc = load_argument(inv, inv->words.items[i], &doc, &inv->err);
        if (rc < 0)
            return rc;
        doc_set(compare, sides[i], doc);
        adopt(inv, doc);
        rc = report_analyse_json(doc, inv->options, &inv->err);
        if (rc < 0) {
            error_prefix(&inv->err, "%s", inv->words.items[i]);
            return rc;
        }
        json_array_append_new(doc_array(compare, "names"), doc_string(inv->words.items[i]));
    }
    inv->analysed = true;
    return 0;
}

static int run(struct invocation *inv)
{
    if (!inv->words.count)
        return error_set(&inv->err, EINVAL,
                         "report needs a FILE, or - for standard input; save one with `hwceil "
                         "qualify -o FILE.json`");
    return doc_bool(inv->options, "compare") ? compare_files(inv) : merge_files(inv);
}

static const struct opt_row own_options[] = {
    {"compare", OPT_FLAG, "show two files side by side, each judged by itself",
     .flags = OPT_NO_ENV},
    {0},
};

static const struct opt_group groups[] = {
    {"Files", own_options},
    {"Other tools' output", import_options},
    {"Cluster", report_layout_options},
    {"Drives", report_size_options},
    {"Verdict", report_verdict_options},
    {"Output", cli_output_options},
    {0},
};

const struct command cmd_report = {
    .name = "report",
    .usage = "FILE...",
    .summary = "merge saved results, and other tools' output, into a ceiling and findings",
    .details =
        "Reads hwceil's JSON documents and the output of dd, dperf, fio, iperf3, mc support perf\n"
        "and warp, in any order. Nothing is measured. An option that is left out keeps the value\n"
        "it had in the saved run.\n"
        "\n"
        "  hwceil report node*.json net.json -o report.html\n"
        "  hwceil report server.json --nodes 16 --nic 100Gbit --parity 4\n"
        "  hwceil report hardware.json s3.json\n"
        "  hwceil report --compare before.json after.json\n",
    .groups = groups,
    .run = run,
};
