/* Runs that give no figure. Beside others they are findings; alone they refuse the file. */
#include "report/import/source.h"
#include "result/finding.h"

#define MOST_NAMED 20 /* a loop that failed a thousand times has only a few causes */

bool source_has_figures(const struct source *source)
{
    const struct result *result = source->result;
    return source->figures.count || result->net.links.count || result->net.nodes.count ||
           result->net.duplex.count || result->s3.operations.count;
}

static const char *if_printable(const char *key, const char *label)
{
    struct error ignored;
    return label && *label && labels_check(key, label, &ignored) == 0 ? arena_text(label) : NULL;
}

void source_leave_out(struct source *source, const char *host, const char *path)
{
    if (source->left_out++ >= MOST_NAMED)
        return;
    text_make_printable(source->err->text);
    if (!source->first_reason)
        source->first_reason = arena_text(source->err->text);
    finding_add(&source->result->findings, FINDING_LEFT_OUT, if_printable("host", host),
                if_printable("path", path), "a run is left out: %s", source->err->text);
}

void source_skip_failed(struct source *source, const char *host, const char *peer, const char *what,
                        const char *why)
{
    AUTO_FREE char *quoted = xasprintf("%.400s", why);
    text_make_printable(quoted);
    error_format(source->err, 0, "%s failed, so there is no figure: %s", what, quoted);
    source_leave_out(source, host, NULL);
    if (source->left_out > MOST_NAMED)
        return;
    const struct finding_list *findings = &source->result->findings;
    struct finding *finding = findings->items[findings->count - 1];
    finding->quoted = arena_text(quoted);
    if (finding->host)
        finding->peer = if_printable("peer", peer);
    else
        finding->host = if_printable("peer", peer);
}

int source_conclude(struct source *source)
{
    if (!source_has_figures(source))
        return source->left_out ? source_refuse(source, "%s", source->first_reason) : -ENOMSG;
    if (source->left_out > MOST_NAMED)
        finding_add(&source->result->findings, FINDING_LEFT_OUT, NULL, NULL,
                    "%zu more runs are left out", source->left_out - MOST_NAMED);
    return 0;
}
