#include <sys/stat.h>

#include "host/inventory/changes.h"
#include "host/inventory/inventory.h"
#include "host/inventory/link_sampler.h"
#include "host/inventory/reader.h"

/* Long enough for the kernel to give up on a drive that does not answer for its health log. */
#define DEADLINE_SECONDS 180

enum inventory_op { OP_CHECK, OP_READ, OP_HOLD, OP_RELEASE };
static const char *const op_names[] = {"check", "read", "hold", "release", NULL};

#define RECORDS "host/inventory/messages.def"
#include "result/record_declare.h"
#define RECORDS "host/inventory/messages.def"
#include "result/record_define.h"

const struct opt_row inventory_options[] = {
    {"sysroot", OPT_TEXT, "read the inventory from a copy of /sys and /proc under DIR",
     .value = "DIR", .fallback = "/"},
    {0},
};

/* The controller half */

static struct step ask_every_host(struct job *job, enum inventory_op op)
{
    struct step step = step_new(job, inventory_probe.name, "inventory", 0);
    step.deadline_seconds = DEADLINE_SECONDS;
    step.cleanup = op == OP_RELEASE;
    for (size_t host = 0; host < step.count; host++) {
        if (!job_host_alive(job, host))
            continue;
        struct inventory_request *request = step_request(&step, host);
        request->op = op;
        request->paths = sysfs_keep_all(&job->targets->hosts[host].paths);
    }
    job_run(job, &step);
    return step;
}

static int check(struct job *job, struct error *err)
{
    AUTO_STEP struct step step = ask_every_host(job, OP_CHECK);
    return job_require(job, &step, err);
}

static void measure(struct job *job)
{
    AUTO_STEP struct step step = ask_every_host(job, OP_READ);
    job_collect(job, &step, FINDING_IO_ERROR);
    for (size_t host = 0; host < step.count; host++) {
        const struct inventory_reply *reply = step.calls[host].reply;
        if (!reply || !reply->inventory)
            continue;
        reply->inventory->host = arena_text(job_host_name(job, host));
        PUSH(job->result->inventory, reply->inventory);
    }
}

/* A host that cannot be watched only lacks evidence, so failures here raise no finding. */
static void hold(struct job *job)
{
    struct step step = ask_every_host(job, OP_HOLD);
    step_free(&step);
}

static void release(struct job *job)
{
    AUTO_STEP struct step step = ask_every_host(job, OP_RELEASE);
    EACH(record, job->result->inventory) {
        size_t host = targets_find(job->targets, record->host);
        const struct inventory_reply *reply = host < step.count ? step.calls[host].reply : NULL;
        if (reply && reply->inventory)
            inventory_add_changes(record, reply->inventory, RISES_COPIED);
    }
}

/* The agent half. Its state is the sampler of a hold. */

static int check_paths(const char *root, const struct texts *paths, struct error *err)
{
    struct stat status;
    if (stat(sysfs_is_live(root) ? "/" : root, &status) < 0)
        return error_system(err, errno, "cannot read --sysroot %s", root);
    if (!S_ISDIR(status.st_mode))
        return error_set(err, ENOTDIR,
                         "--sysroot %s is not a folder; if it is an archive, unpack it first",
                         root);
    EACH(path, *paths) {
        struct blockdev dev = {0};
        int rc = blockdev_find(root, path, &dev, err);
        if (rc < 0)
            return rc;
    }
    return 0;
}

static void finish(void *state)
{
    link_sampler_stop(state);
}

static int carry_out(struct agent *agent, void **state, const void *asked, void *answer,
                     struct error *err)
{
    const struct inventory_request *request = asked;
    struct inventory_reply *reply = answer;
    const char *root = agent->options->inventory.sysroot ? agent->options->inventory.sysroot : "/";
    if (request->op == OP_CHECK)
        return check_paths(root, &request->paths, err);
    struct inventory_host *held = NULL;
    if (request->op != OP_READ) {
        held = link_sampler_stop(*state);
        *state = NULL;
    }
    struct inventory_host *now = inventory_read(root, &request->paths);
    now->host = arena_text(agent->host);
    if (request->op == OP_READ) {
        reply->inventory = now;
        if (*state)
            inventory_add_own_errors(link_sampler_host(*state), now);
    } else if (request->op == OP_HOLD) {
        *state = link_sampler_start(root, now);
    } else if (held) {
        inventory_add_changes(held, now, RISES_COUNTED);
        reply->inventory = held;
    }
    return 0;
}

const struct probe inventory_probe = {
    .name = "inventory",
    .request = inventory_request_type,
    .reply = inventory_reply_type,
    .check = check,
    .measure = measure,
    .hold = hold,
    .release = release,
    .step = carry_out,
    .finish = finish,
};
