#include "report/findings.h"

#include <stdlib.h>

#include "core/units.h"

json_t *findings_mark_derived(json_t *finding)
{
    doc_set_bool(finding, "derived", true);
    return finding;
}

void findings_add_evidence(json_t *finding, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *sentence = xvasprintf(format, args);
    va_end(args);
    DOC_EACH(known, doc_get(finding, "evidence"))
        if (text_equal(json_string_value(known), sentence))
            return;
    json_array_append_new(doc_array(finding, "evidence"), doc_string(sentence));
}

void findings_describe_lag(struct text *out, double rate, double peers_rate, size_t peers)
{
    text_printf(out, "%.0f%% below its ", 100 * (1 - rate / peers_rate));
    if (peers == 1)
        text_add(out, "one peer");
    else
        text_printf(out, "%zu peers", peers);
    text_printf(out, ": %s against %s", units_rate(rate).text, units_rate(peers_rate).text);
}

void findings_drop_derived_json(json_t *doc)
{
    json_t *kept = json_array();
    DOC_EACH(finding, doc_get(doc, "findings"))
        if (!doc_bool(finding, "derived"))
            json_array_append(kept, finding);
    doc_set(doc, "findings", kept);
}

static bool seen_before(json_t *seen, const json_t *finding)
{
    AUTO_FREE char *key = json_dumps(finding, JSON_COMPACT | JSON_SORT_KEYS);
    if (!key)
        return false;
    bool known = doc_get(seen, key) != NULL;
    doc_set_bool(seen, key, true);
    return known;
}

bool findings_unfinished(const json_t *doc)
{
    return doc_bool(doc, "incomplete") || doc_get(doc, "interrupted");
}

void findings_conclude_json(json_t *doc)
{
    static const enum severity order[] = {SEVERITY_FAIL, SEVERITY_WARN, SEVERITY_INFO};
    static const char *const verdicts[] = {
        [SEVERITY_INFO] = "pass", [SEVERITY_WARN] = "warn", [SEVERITY_FAIL] = "fail"};
    json_auto_t *seen = json_object();
    json_t *sorted = json_array();
    for (size_t i = 0; i < COUNT_OF(order); i++)
        DOC_EACH(finding, doc_get(doc, "findings"))
            if (doc_severity(finding) == order[i] && !seen_before(seen, finding))
                json_array_append(sorted, finding);
    const char *verdict = verdicts[doc_severity(json_array_get(sorted, 0))];
    json_object_del(doc,
                    "findings"); /* so that they follow the ceiling, however often it is read */
    doc_set(doc, "findings", sorted);
    doc_set_str(doc, "verdict", findings_unfinished(doc) ? "incomplete" : verdict);
}
