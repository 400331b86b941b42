#include "cli/command.h"
#include "report/report.h"

int cli_analyse(struct invocation *inv)
{
    if (inv->analysed)
        return 0;
    inv->analysed = true;
    /* A dry run measured nothing, and would fail every requirement. */
    if (doc_bool(inv->options, "dry_run"))
        return 0;
    return report_analyse(inv->doc, inv->options, &inv->err);
}
