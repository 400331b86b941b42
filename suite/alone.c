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

/* {host: {path: the drive's record}} */
static json_t *index_drives(const json_t *doc)
{
    json_t *index = json_object();
    DOC_EACH(node, doc_get(doc, "jbod")) {
        json_t *paths = doc_object(index, doc_str(node, "host", ""));
        DOC_EACH(drive, doc_get(node, "drives"))
            json_object_set(paths, doc_str(drive, "path", ""), drive);
    }
    return index;
}

static json_t *find_drive(const json_t *index, const json_t *request)
{
    return doc_get(doc_get(index, doc_str(request, "host", "")), doc_str(request, "path", ""));
}

/* Moves to `round` one request for each host. Options go to all alike, so their streams match. */
static json_t *take_round(json_t **waiting, const json_t *drives, struct targets *targets,
                          uint64_t *streams)
{
    json_t *round = json_array(), *later = json_array();
    *streams = doc_uint(find_drive(drives, json_array_get(*waiting, 0)), "streams", 1);
    DOC_EACH(request, *waiting) {
        const json_t *drive = find_drive(drives, request);
        size_t host = targets_find(targets, doc_str(request, "host", ""));
        if (!drive || host == targets->count)
            continue;
        bool fits = !targets->hosts[host].paths.count && doc_uint(drive, "streams", 1) == *streams;
        if (fits)
            strlist_add(&targets->hosts[host].paths, doc_str(request, "path", ""));
        json_array_append(fits ? round : later, request);
    }
    json_decref(*waiting);
    *waiting = later;
    return round;
}

void alone_measure(struct job *job, const json_t *requests, alone_result *take, void *context)
{
    json_auto_t *drives = index_drives(job->doc);
    json_auto_t *waiting = json_copy((json_t *)requests);
    while (json_array_size(waiting) && !job_interrupted(job)) {
        AUTO_TARGETS struct targets targets = {0};
        targets_copy_hosts(job->targets, &targets);
        uint64_t streams = 1;
        json_auto_t *round = take_round(&waiting, drives, &targets, &streams);
        json_auto_t *options = json_copy(job->options_json);
        doc_set_uint(options, "threads", streams);
        json_object_del(options, "sweep");

        struct job aside = alone_begin_aside(job);
        aside.targets = &targets;
        aside.options_json = options;
        aside.purpose = "alone";
        probe_measure(job_probe(job, "jbod"), &aside);
        json_auto_t *fresh = index_drives(aside.doc);
        DOC_EACH(request, job_interrupted(job) ? NULL : round)
            take(find_drive(drives, request), request, find_drive(fresh, request), context);
        alone_end_aside(job, &aside);
    }
}
