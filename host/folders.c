#include "host/folders.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/mounts.h"
#include "host/sysfs.h"

#define RECORDS "host/folders.def"
#include "result/record_declare.h"
#define RECORDS "host/folders.def"
#include "result/record_define.h"

/* The agent half */

static void look_at(const char *path, struct folder *folder)
{
    struct stat status;
    AUTO_FREE char *copy = xstrdup(path);
    if (lstat(path, &status) < 0 && errno == ENOENT) {
        path = dirname(copy);
        if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
            return;
        folder->parent = arena_text(path);
    }
    AUTO_FREE char *real = realpath(path, NULL);
    struct mount_entry mount = {0};
    if (!real || !mounts_find(NULL, real, &mount))
        return;
    folder->mount_point = mount.point;
    folder->unmounted = folder->parent && mounts_lacks_one(real, mount.point);
}

static int carry_out(struct agent *agent, void **state, const void *asked, void *answer,
                     struct error *err)
{
    (void)agent, (void)state, (void)err;
    const struct folders_request *request = asked;
    struct folders_reply *reply = answer;
    EACH(path, request->paths)
        look_at(path, APPEND(reply->folders));
    return 0;
}

const struct probe folders_probe = {.name = "folders",
                                    .request = folders_request_type,
                                    .reply = folders_reply_type,
                                    .step = carry_out};

/* The controller half */

/* Adds each folder that has one of the paths' mounts somewhere below it. */
static void add_folders_above_mounts(const struct folders_reply *reply, struct map *above)
{
    EACH(folder, reply->folders) {
        if (!folder->mount_point)
            continue;
        AUTO_FREE char *point = xstrdup(folder->mount_point);
        for (char *slash; (slash = strrchr(point, '/')) && slash[1];) {
            slash[slash == point] = '\0';
            map_add(above, point, NULL);
        }
    }
}

static int move_paths(struct targets *targets, struct target_host *host,
                      const struct folders_reply *reply, const struct map *above_mounts,
                      struct map *moved, struct error *err)
{
    for (size_t i = 0; i < host->paths.count && i < reply->folders.count; i++) {
        const struct folder *folder = reply->folders.items[i];
        char *path = host->paths.items[i];
        if (!folder->parent || !map_get(&targets->subfolders, host->name, path))
            continue;
        if (folder->unmounted || map_get(above_mounts, folder->mount_point, NULL))
            return error_set(err, ENOENT,
                             "%s does not exist, and no drive is mounted on %s, though %s; mount "
                             "it, or make the folder",
                             path, folder->parent,
                             folder->unmounted ? "/etc/fstab has one" : "other paths have theirs");
        if (strlist_has(&host->paths, folder->parent))
            return error_set(err, ENOENT, "%s does not exist, and %s is measured for another path",
                             path, folder->parent);
        map_put(moved, host->name, path, folder->parent);
        host->paths.items[i] = xstrdup(folder->parent);
        free(path);
    }
    return 0;
}

int folders_use_parents(struct job *job, struct targets *targets, struct error *err)
{
    if (!map_count(&targets->subfolders) || !sysfs_is_live(job->options->inventory.sysroot))
        return 0;
    AUTO_STEP struct step step = step_new(job, folders_probe.name, "checking the folders", 0);
    for (size_t i = 0; i < step.count; i++) {
        struct folders_request *request = step_request(&step, i);
        for (size_t path = 0; path < targets->hosts[i].paths.count; path++)
            PUSH(request->paths, arena_text(targets->hosts[i].paths.items[path]));
    }
    job_run(job, &step);
    int rc = job_require(job, &step, err);
    AUTO_MAP struct map above_mounts = {0}, moved = {0};
    for (size_t i = 0; i < step.count && rc == 0; i++)
        if (step.calls[i].reply)
            add_folders_above_mounts(step.calls[i].reply, &above_mounts);
    for (size_t i = 0; i < step.count && rc == 0; i++) {
        if (step.calls[i].reply)
            rc = move_paths(targets, &targets->hosts[i], step.calls[i].reply, &above_mounts, &moved,
                            err);
        if (rc < 0 && targets->remote)
            error_prefix(err, "%s", job_host_name(job, i));
    }
    if (rc < 0 || !map_count(&moved))
        return rc;
    targets_follow_moves(targets, &moved);
    return (int)map_count(&moved);
}
