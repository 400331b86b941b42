#include "cli/command.h"
#include "cli/console.h"
#include "report/report.h"

int cli_analyse(struct invocation *inv)
{
    if (inv->analysed)
        return 0;
    inv->analysed = true;
    /* A dry run measured nothing, and would fail every requirement. */
    if (doc_bool(inv->options, "dry_run"))
        return 0;
    return report_analyse_json(inv->doc, inv->options, &inv->err);
}

int cli_record_status(json_t *doc, int status)
{
    if (console_signals) {
        doc_set_int(doc, "interrupted", console_first_signal);
        status = 128 + console_first_signal;
    }
    doc_set_int(doc, "exit_status", status);
    return status;
}

static bool has_failed(const json_t *doc, bool strict)
{
    DOC_EACH(finding, doc_get(doc, "findings"))
        if (doc_severity(finding) >= (strict ? SEVERITY_WARN : SEVERITY_FAIL))
            return true;
    return false;
}

int cli_conclude(struct invocation *inv)
{
    bool strict = text_equal(doc_str(inv->options, "fail_on", NULL), "warn");
    const json_t *after = doc_get(doc_get(inv->doc, "compare"), "b");
    int status = has_failed(after ? after : inv->doc, strict) ? STATUS_FAILED : STATUS_OK;
    if (doc_bool(inv->doc, "incomplete") || inv->unsaved)
        status = STATUS_INCOMPLETE;
    return cli_record_status(inv->doc, status);
}
