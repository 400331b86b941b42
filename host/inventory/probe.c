#include <sys/stat.h>

#include "host/blockdev.h"
#include "host/inventory.h"
#include "host/inventory/watch.h"
#include "host/sysfs.h"

/* Long enough for the kernel to give up on a drive that does not answer for its health log. */
#define DEADLINE_SECONDS 180

const struct opt_row inventory_options[] = {
    {.name = "sysroot",
     .type = OPT_TEXT,
     .value = "DIR",
     .fallback = "/",
     .help = "read the inventory from a copy of /sys and /proc under DIR"},
    {0},
};

/* The controller half */

static struct step ask_every_host(struct job *job, const char *op)
{
    struct step step = step_new(job, inventory_probe.name, "inventory", 0);
    step.deadline_seconds = DEADLINE_SECONDS;
    step.cleanup = text_equal(op, "release");
    for (size_t host = 0; host < step.count; host++) {
        if (!job_host_alive(job, host))
            continue;
        json_t *paths = doc_array(step_request_json(&step, host, op), "paths");
        const struct strlist *given = &job->targets->hosts[host].paths;
        for (size_t i = 0; i < given->count; i++)
            json_array_append_new(paths, doc_string(given->items[i]));
    }
    job_run(job, &step);
    return step;
}

static int check(struct job *job, struct error *err)
{
    AUTO_STEP struct step step = ask_every_host(job, "check");
    return job_require(job, &step, err);
}

static void measure(struct job *job)
{
    AUTO_STEP struct step step = ask_every_host(job, "read");
    job_collect_json(job, &step, "io-error");
    for (size_t host = 0; host < step.count; host++) {
        json_t *read = doc_get(step.calls[host].received, "inventory");
        if (!json_is_object(read))
            continue;
        json_t *record = json_object();
        doc_set_str(record, "host", job_host_name(job, host));
        json_object_update_missing(record, read);
        json_array_append_new(doc_array(job->doc, "inventory"), record);
    }
}

/* A host that cannot be watched only lacks evidence, so failures here raise no finding. */
static void hold(struct job *job)
{
    struct step step = ask_every_host(job, "hold");
    step_free(&step);
}

static void release(struct job *job)
{
    AUTO_STEP struct step step = ask_every_host(job, "release");
    json_t *seen = json_object();
    for (size_t host = 0; host < step.count; host++)
        doc_set(seen, job_host_name(job, host),
                json_incref(doc_get(step.calls[host].received, "inventory")));
    DOC_EACH(record, doc_get(job->doc, "inventory"))
        watch_merge(record, doc_get(seen, doc_str(record, "host", "")));
    json_decref(seen);
}

/* The agent half */

static int check_root(const char *root, struct error *err)
{
    struct stat status;
    if (sysfs_is_live(root))
        return 0;
    if (stat(root, &status) < 0)
        return error_system(err, errno, "cannot read --sysroot %s", root);
    if (!S_ISDIR(status.st_mode))
        return error_set(err, ENOTDIR,
                         "--sysroot %s is not a folder; if it is an archive, unpack it first",
                         root);
    return 0;
}

static int check_paths(const char *root, const json_t *paths, struct error *err)
{
    int result = check_root(root, err);
    DOC_EACH(path, paths) {
        AUTO_BLOCKDEV struct blockdev dev = {0};
        if (result == 0 && json_is_string(path))
            result = blockdev_find(root, json_string_value(path), &dev, err);
    }
    return result;
}

static int carry_out(struct agent *agent, void **state, const json_t *request, json_t *reply,
                     struct error *err)
{
    const char *op = doc_str(request, "op", "");
    const char *root = doc_str(agent->options_json, "sysroot", "/");
    const json_t *paths = doc_get(request, "paths");
    if (text_equal(op, "check")) {
        if (!sysfs_exists(root, "/", "sys") && !sysfs_exists(root, "/", "proc") &&
            check_root(root, err) == 0)
            agent_notice(agent, "%s has no sys or proc folder, so everything is unknown", root);
        return check_paths(root, paths, err);
    }
    if (text_equal(op, "read")) {
        doc_set(reply, "inventory", inventory_read(root, paths));
    } else if (text_equal(op, "hold")) {
        watch_free(*state);
        *state = watch_start(root, paths);
    } else if (text_equal(op, "release")) {
        if (*state)
            doc_set(reply, "inventory", watch_end(*state));
        *state = NULL;
    } else {
        return error_set(err, EINVAL, "the inventory has no step called '%s'", op);
    }
    return 0;
}

static void finish(void *state)
{
    watch_free(state);
}

const struct probe inventory_probe = {
    .name = "inventory",
    .check = check,
    .measure = measure,
    .hold = hold,
    .release = release,
    .step_json = carry_out,
    .finish = finish,
};
