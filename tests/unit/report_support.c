#include "tests/unit/report_support.h"

#include <stdio.h>
#include <stdlib.h>

#include "report/report.h"

json_t *sample_rate(double mb)
{
    return json_pack("{s:f}", "bytes_per_second", mb * MB);
}

static json_t *append(json_t *list)
{
    json_t *record = json_object();
    json_array_append_new(list, record);
    return record;
}

static void set_rates(json_t *record, double mb)
{
    doc_set(record, "write", sample_rate(mb));
    doc_set(record, "read", sample_rate(mb));
}

static json_t *append_drive(json_t *list, size_t index, double mb)
{
    json_t *drive = append(list);
    doc_set_format(drive, "path", "/d%zu", index + 1);
    set_rates(drive, mb);
    return drive;
}

json_t *sample_window(json_t *doc, const char *host, const double *mb, size_t count)
{
    json_t *window = append(doc_array(doc, "jbod"));
    doc_set_str(window, "host", host);
    for (size_t i = 0; i < count; i++)
        append_drive(doc_array(window, "drives"), i, mb[i]);
    return window;
}

void sample_singles(json_t *doc, const char *host, const double *mb, size_t count)
{
    for (size_t i = 0; i < count; i++)
        doc_set_str(append_drive(doc_array(doc, "drive"), i, mb[i]), "host", host);
}

json_t *sample_drive(const json_t *window, size_t drive)
{
    return json_array_get(doc_get(window, "drives"), drive - 1);
}

void sample_alone(json_t *window, size_t drive, double mb, bool retested)
{
    set_rates(doc_object(sample_drive(window, drive), "alone"), mb);
    doc_set_bool(sample_drive(window, drive), "retested", retested);
}

json_t *sample_nic(json_t *doc, const char *host, double tx_mb, double rx_mb)
{
    json_t *node = append(doc_array(doc_object(doc, "net"), "nodes"));
    doc_set_str(node, "host", host);
    doc_set(node, "tx", sample_rate(tx_mb));
    doc_set(node, "rx", sample_rate(rx_mb));
    return node;
}

json_t *sample_link(json_t *doc, const char *from, const char *to, double mb)
{
    json_t *link = sample_rate(mb);
    doc_set_str(link, "from", from);
    doc_set_str(link, "to", to);
    json_array_append_new(doc_array(doc_object(doc, "net"), "links"), link);
    return link;
}

void sample_lockstep(json_t *doc, double mb)
{
    doc_set(doc_object(doc, "net"), "lockstep", sample_rate(mb));
}

json_t *sample_cluster(size_t nodes, size_t drives, double drive_mb, double nic_mb)
{
    json_t *doc = unit_json("{'format': 1}");
    AUTO_FREE double *rates = xcalloc(drives + 1, sizeof *rates);
    for (size_t i = 0; i < drives; i++)
        rates[i] = drive_mb;
    for (size_t i = 1; i <= nodes; i++) {
        AUTO_FREE char *host = xasprintf("n%zu", i);
        if (drives)
            sample_window(doc, host, rates, drives);
        if (nic_mb > 0)
            sample_nic(doc, host, nic_mb, nic_mb);
    }
    return doc;
}

json_t *sample_node(const json_t *doc, size_t node)
{
    return json_array_get(doc_get(doc, "jbod"), node - 1);
}

struct result *sample_result(const json_t *doc)
{
    struct result *result = ARENA_NEW(struct result);
    struct error err = {0};
    int rc = result_from_json(doc, result, &err);
    ASSERT_TEXT(rc < 0 ? err.text : "", "");
    return result;
}

const struct options *sample_options(const char *json)
{
    struct options *options = ARENA_NEW(struct options);
    struct error err;
    CU_ASSERT(options_from_json(arena_json(unit_json(json)), options, &err) == 0);
    return options;
}

struct result *sample_analyse(json_t *doc, const char *options)
{
    static const char *const derived[] = {"ceiling", "no_ceiling", "what_if", "findings",
                                          "verdict"};
    struct result *result = sample_result(doc);
    struct error err = {0};
    int rc = report_analyse(result, sample_options(options), &err);
    ASSERT_TEXT(rc < 0 ? err.text : "", "");
    json_auto_t *written = result_to_json(result);
    for (size_t i = 0; i < COUNT_OF(derived); i++) {
        json_object_del(doc, derived[i]);
        json_object_set(doc, derived[i], json_object_get(written, derived[i]));
    }
    return result;
}

json_t *sample_at(const json_t *value, const char *path)
{
    AUTO_STRLIST struct strlist steps = {0};
    strlist_split(&steps, path, ".");
    for (size_t i = 0; i < steps.count; i++)
        value = json_is_array(value) ? json_array_get(value, strtoul(steps.items[i], NULL, 10))
                                     : doc_get(value, steps.items[i]);
    return (json_t *)value;
}

double sample_number(const json_t *value, const char *path)
{
    const json_t *number = sample_at(value, path);
    return json_is_number(number) ? json_number_value(number) : -1;
}

const char *sample_text(const json_t *value, const char *path)
{
    const char *text = json_string_value(sample_at(value, path));
    return text ? text : "(absent)";
}

const char *sample_blame(const json_t *doc)
{
    static const char *const keys[] = {"host", "path", "direction", "peer"};
    static char result[1024];
    AUTO_TEXT struct text text = {0};
    DOC_EACH(finding, doc_get(doc, "findings")) {
        if (text_equal(doc_str(finding, "severity", NULL), "info"))
            continue;
        text_printf(&text, "%s%s", text.length ? "; " : "", doc_str(finding, "code", ""));
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (doc_get(finding, keys[i]))
                text_printf(&text, " %s", doc_str(finding, keys[i], ""));
    }
    snprintf(result, sizeof result, "%s", text_string(&text));
    return result;
}

const json_t *sample_finding(const json_t *doc, const char *code)
{
    DOC_EACH(finding, doc_get(doc, "findings"))
        if (text_equal(doc_str(finding, "code", NULL), code))
            return finding;
    return NULL;
}
