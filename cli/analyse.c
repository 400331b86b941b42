#include "cli/command.h"
#include "cli/console.h"
#include "report/report.h"

void cli_echo_options(struct invocation *inv)
{
    json_auto_t *all = options_to_json(inv->options);
    inv->result->options =
        arena_json(opt_without(inv->command->groups, all, OPT_SECRET | OPT_LOCAL));
}

int cli_analyse(struct invocation *inv)
{
    /* A dry run measured nothing, and would fail every requirement. */
    if (inv->analysed || inv->options->run.dry_run)
        return 0;
    inv->analysed = true;
    return report_analyse(inv->result, inv->options, &inv->err);
}

int cli_record_status(struct result *result, int status)
{
    if (console_signals) {
        result->interrupted = (uint64_t)console_first_signal;
        status = 128 + console_first_signal;
    }
    SET(result, exit_status, (uint64_t)status);
    return status;
}

int cli_conclude(struct invocation *inv)
{
    bool strict = text_equal(inv->options->report.fail_on, "warn");
    const struct result *judged = inv->result->compare.b ? inv->result->compare.b : inv->result;
    int status = STATUS_OK;
    EACH(finding, judged->findings)
        if (finding->severity >= (strict ? SEVERITY_WARN : SEVERITY_FAIL))
            status = STATUS_FAILED;
    if (inv->result->incomplete || inv->unsaved)
        status = STATUS_INCOMPLETE;
    return cli_record_status(inv->result, status);
}
