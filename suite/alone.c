#include "suite/alone.h"

struct job alone_begin_aside(const struct job *job)
{
    struct job aside = *job;
    aside.doc = json_object();
    return aside;
}

void alone_end_aside(struct job *job, struct job *aside)
{
    if (doc_bool(aside->doc, "incomplete"))
        doc_mark_incomplete(job->doc);
    DOC_EACH(finding, doc_get(aside->doc, "findings")) {
        const char *code = doc_str(finding, "code", "");
        /* These two are about the set of paths, which a side measurement sees only a part of. */
        bool about_paths = text_equal(code, "os-disk") || text_equal(code, "shared-device");
        if (doc_severity(finding) == SEVERITY_FAIL && !about_paths)
            json_array_append(doc_array(job->doc, "findings"), finding);
    }
    json_decref(aside->doc);
    aside->doc = NULL;
}
