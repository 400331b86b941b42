#include "suite/trial/agent.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cluster/launch.h"
#include "cluster/self.h"
#include "core/file.h"
#include "s3/client/client.h"
#include "suite/trial/drives.h"
#include "suite/trial/server.h"

static const char *const trial_op_names[] = {NULL,      "inspect", "open",   "start", "greet",
                                             "uncache", "stop",    "remove", NULL};

#define RECORDS "suite/trial/messages.def"
#include "result/record_define.h"

#define STOP_SECONDS 30 /* a killed process first finishes the I/O that it is in */
#define GREET_TIMEOUT_SECONDS 5

/* What lasts from step to step. */
struct host {
    const char *program;
    struct trial_drives drives;
    struct server *server; /* from its start until it has gone */
    uint64_t greetings;
};

static int inspect(struct host *self, struct agent *agent, const struct trial_request *request,
                   struct trial_reply *reply, struct error *err)
{
    const char *name = agent->options->trial.server;
    if (request->deployed) {
        AUTO_FREE char *own = self_binary_path(), *copy = xstrdup(name);
        name = arena_printf("%s/" LAUNCH_ALSO_FOLDER "/%s", dirname(own), basename(copy));
    }
    int rc = trial_drives_inspect(&self->drives, &request->paths, agent, &reply->items, err);
    return rc < 0 ? rc : server_find(name, &self->program, err);
}

/* Nothing is inherited: a MINIO_* variable could name real drives, a key service or an audit log.
 */
static void set_environment(struct strlist *environment, const struct s3_options *keys,
                            const struct trial_request *request, const char *home)
{
    const char *variables[] = {
        arena_printf("PATH=%s", getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin"),
        arena_printf("HOME=%s", home), /* it makes .minio there, and looks for certificates */
        arena_printf("MINIO_ROOT_USER=%s", keys->access_key),
        arena_printf("MINIO_ROOT_PASSWORD=%s", keys->secret_key),
        arena_printf("MINIO_STORAGE_CLASS_STANDARD=EC:%" PRIu64, request->parity),
        "MINIO_UPDATE=off",
        "MINIO_BROWSER=off",
        "MINIO_CALLHOME_ENABLE=off",
        /* Lifts its ban on the root filesystem. Unmounted drives were refused at inspection. */
        "MINIO_ROOTDISK_THRESHOLD_SIZE=1",
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        strlist_add(environment, variables[i]);
    if (request->volumes.count > 1)
        strlist_add(environment,
                    arena_printf("MINIO_ERASURE_SET_DRIVE_COUNT=%" PRIu64, request->set_size));
}

static int start(struct host *self, struct agent *agent, const struct trial_request *request,
                 struct error *err)
{
    const struct trial_drive *first = self->drives.items[0];
    AUTO_FREE int *locks = xcalloc(self->drives.count, sizeof *locks);
    EACH(drive, self->drives) {
        if (self->server || !drive->folder.name[0])
            return error_set(err, EINVAL, "the server cannot be started now");
        locks[drive_index] = drive->folder.lock_fd;
    }
    const char *home = arena_printf("%s/%s", first->real_path, first->folder.name);
    struct texts words = {0};
    PUSH(words, self->program);
    PUSH(words, "server");
    PUSH(words, "--address");
    PUSH(words, request->address);
    EACH(volume, request->volumes)
        PUSH(words, volume);
    if (request->config) {
        AUTO_CLOSE int fd =
            openat(first->folder.fd, "pools.yaml", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        int rc = fd < 0 ? -errno : file_write_all(fd, request->config, strlen(request->config));
        if (rc < 0)
            return error_system(err, -rc, "%s: cannot write the server's settings", first->path);
        PUSH(words, "--config");
        PUSH(words, "pools.yaml");
    }
    struct server_command command = {
        .folder = home, .locks = locks, .lock_count = self->drives.count};
    EACH(word, words)
        strlist_add(&command.arguments, word);
    set_environment(&command.environment, &agent->options->s3, request, home);
    int rc = server_start(&command, &self->server, err);
    strlist_free(&command.arguments);
    strlist_free(&command.environment);
    return rc;
}

/* Writes empty objects through this host's own server. Gives why that failed, or NULL. */
static const char *send_greetings(struct host *self, struct agent *agent,
                                  const struct trial_request *request)
{
    struct s3_config config;
    struct error err;
    if (s3_config_read(&config, agent->options, &err) < 0)
        return arena_text(err.text);
    config.options.timeout = GREET_TIMEOUT_SECONDS;
    AUTO_S3_CLIENT struct s3_client client;
    s3_client_init(&client, &config, agent);
    client.endpoint = request->self % config.endpoint_count;
    if (request->self == 0) {
        s3_client_begin(&client, "PUT", NULL);
        s3_client_send(&client, NULL); /* the objects show whether the bucket is there */
    }
    agent_sync(agent);
    for (uint64_t i = 0; i < request->objects; i++, self->greetings++) {
        AUTO_FREE char *key =
            xasprintf("from-%" PRIu64 "/%" PRIu64, request->self, self->greetings);
        s3_client_begin(&client, "PUT", key);
        s3_call_send_span(&client.call, (struct s3_span){0});
        if (!s3_client_send(&client, NULL))
            return arena_printf("a PUT fails: %s", client.call.now.failure);
    }
    return NULL;
}

/*
 * MinIO calls itself healthy once it has a quorum, and a server may take 15 s more to connect to
 * the other drives. Until then it raises each object's parity. So we wait for proof: every drive
 * holds an object from every server.
 */
static void greet(struct host *self, struct agent *agent, const struct trial_request *request,
                  struct trial_reply *reply)
{
    reply->waiting = send_greetings(self, agent, request);
    agent_sync(agent);
    reply->ended = server_ended(self->server);
    EACH(drive, self->drives) {
        for (uint64_t from = 0; from < request->servers && !reply->waiting; from++) {
            AUTO_FREE char *folder =
                xasprintf("drive/%s/from-%" PRIu64, agent->options->s3.bucket, from);
            if (faccessat(drive->folder.fd, folder, F_OK, 0))
                reply->waiting = arena_printf("not every server writes to %s", drive->path);
        }
    }
}

static int stop(struct host *self, struct agent *agent, struct trial_reply *reply,
                struct error *err)
{
    if (!self->server)
        return 0;
    double read_bytes = 0;
    if (trial_drives_read_bytes(self->drives, &read_bytes))
        SET(reply, read_bytes, read_bytes);
    /* All hosts look before any stops, or the logs would end with the loss of their peers. */
    struct texts keys = {0};
    PUSH(keys, agent->options->s3.access_key);
    PUSH(keys, agent->options->s3.secret_key);
    reply->ended = server_ended(self->server);
    reply->log = server_log(self->server, keys);
    agent_sync(agent);
    if (!server_stop(self->server, STOP_SECONDS))
        return error_set(
            err, ETIMEDOUT,
            "the server is killed, but stuck in the kernel; its folders go when it does");
    self->server = NULL;
    return 0;
}

int trial_agent_step(struct agent *agent, void **state, const void *asked, void *answer,
                     struct error *err)
{
    const struct trial_request *request = asked;
    struct trial_reply *reply = answer;
    if (!*state)
        *state = ARENA_NEW(struct host);
    struct host *self = *state;
    if ((request->op != TRIAL_INSPECT && !self->drives.count) ||
        (request->op == TRIAL_GREET && !self->server))
        return error_set(err, EINVAL, "this step of the trial is out of turn");
    switch (request->op) {
    case TRIAL_INSPECT:
        return inspect(self, agent, request, reply, err);
    case TRIAL_OPEN: {
        int rc = trial_drives_open(self->drives, agent, err);
        for (size_t i = 0; i < self->drives.count && rc == 0; i++)
            PUSH(reply->volumes, self->drives.items[i]->volume);
        return rc;
    }
    case TRIAL_START:
        return start(self, agent, request, err);
    case TRIAL_GREET:
        greet(self, agent, request, reply);
        break;
    case TRIAL_UNCACHE:
        return trial_drives_uncache(self->drives, agent, err);
    case TRIAL_STOP:
        return stop(self, agent, reply, err);
    case TRIAL_REMOVE:
        if (!self->server)
            trial_drives_remove(self->drives, agent);
        break;
    }
    return 0;
}

/* The folders are left to their janitors, who do not mind how long that takes. */
void trial_agent_finish(void *state)
{
    struct host *self = state;
    if (self->server)
        server_stop(self->server, 1);
}
