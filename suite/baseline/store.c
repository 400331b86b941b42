#include "suite/baseline/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/file.h"
#include "core/subprocess.h"
#include "suite/baseline/run_file.h"

#define NAME_PREFIX "run-"

static uint64_t number_of(const char *name)
{
    if (!text_starts(name, NAME_PREFIX) || !text_ends(name, ".json"))
        return 0;
    const char *digits = name + strlen(NAME_PREFIX);
    size_t count = strspn(digits, "0123456789");
    return count <= 18 && count ? strtoull(digits, NULL, 10) : 0;
}

static int by_number(const struct dirent **a, const struct dirent **b)
{
    uint64_t x = number_of((*a)->d_name), y = number_of((*b)->d_name);
    return x != y ? (x > y) - (x < y) : strcmp((*a)->d_name, (*b)->d_name);
}

static void take_entry(struct store *store, struct run_file *file, const char *name, bool locked)
{
    /* A kill between a draft's last byte and its rename leaves it behind. */
    if (locked && file_is_draft(name))
        unlinkat(store->fd, name, 0);
    if (!number_of(name))
        return;
    store->last_number = number_of(name);
    AUTO_FREE char *path = xasprintf("%s/%s", store->folder, name);
    struct error err;
    int rc = run_file_read(file, path, &err);
    if (rc == 0)
        history_add(&store->history, name, file->bytes, &file->summary);
    else if (rc != -ENOENT) /* pruned since it was listed */
        strlist_add(&store->damaged, err.text);
}

static int make_with_parents(const void *folder, struct error *err)
{
    AUTO_FREE char *parent = xstrdup(folder);
    for (char *slash = parent; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(parent, 0755);
        *slash = '/';
    }
    if (mkdir(folder, 0755) == 0 || errno == EEXIST)
        return 0;
    int why = errno;
    return error_set(err, why, "%s", strerror(why));
}

static int make_folder(struct store *store, struct error *err)
{
    if (access(store->folder, F_OK) == 0)
        return 0;
    int rc = subprocess_run(make_with_parents, store->folder, FILE_PATIENCE_SECONDS, err);
    if (rc < 0)
        error_prefix(err, "cannot make --state-dir %s", store->folder);
    store->created = rc == 0;
    return rc;
}

static int lock_folder(struct store *store, struct error *err)
{
    if (faccessat(AT_FDCWD, store->folder, W_OK, AT_EACCESS) < 0)
        return error_system(err, errno, "cannot write to --state-dir %s", store->folder);
    if (flock(store->fd, LOCK_EX | LOCK_NB) == 0)
        return 0;
    store->created = false;
    if (errno == EWOULDBLOCK)
        return error_set(err, EBUSY, "another baseline run is using %s; wait for it to end",
                         store->folder);
    return error_system(err, errno, "cannot lock --state-dir %s", store->folder);
}

int store_open(struct store *store, const char *folder, enum store_mode mode, struct error *err)
{
    store->folder = arena_text(folder);
    int rc = mode == STORE_CREATE ? make_folder(store, err) : 0;
    if (rc < 0)
        return rc;
    store->fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->fd < 0 && errno == ENOENT && mode == STORE_READ)
        return 0;
    if (store->fd < 0)
        return error_system(err, errno, "cannot open --state-dir %s", folder);
    rc = mode == STORE_READ ? 0 : lock_folder(store, err);
    if (rc < 0)
        return rc;

    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, by_number);
    if (count < 0)
        return error_system(err, errno, "cannot list --state-dir %s", folder);
    AUTO_RUN_FILE struct run_file file = {0};
    for (int i = 0; i < count; i++) {
        take_entry(store, &file, entries[i]->d_name, mode != STORE_READ);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

int store_add(struct store *store, const struct result *result, struct error *err)
{
    AUTO_TEXT struct text name = {0};
    text_printf(&name, NAME_PREFIX "%06" PRIu64 "-", ++store->last_number);
    for (const char *at = result->started; *at; at++)
        if (strchr("0123456789TZ", *at))
            text_add_bytes(&name, at, 1);
    text_add(&name, ".json");
    AUTO_FREE char *path = xasprintf("%s/%s", store->folder, name.data);
    uint64_t bytes = 0;
    int rc = run_file_write(path, result, &bytes, err);
    if (rc == 0)
        history_add(&store->history, name.data, bytes, &result->summary);
    return rc;
}

size_t store_prune(const struct store *store, uint64_t most_runs, uint64_t most_bytes)
{
    const struct history *history = &store->history;
    const struct history_run *last_valid = history_last_valid(history);
    uint64_t runs = history->runs.count, bytes = 0;
    EACH(run, history->runs)
        bytes += run->file_bytes;
    EACH(run, history->runs) {
        bool spared =
            run->in_reference || run == last_valid || run_index + 1 == history->runs.count;
        bool past_limit = runs > most_runs || bytes > most_bytes;
        if (past_limit && !spared && unlinkat(store->fd, run->name, 0) == 0) {
            runs--;
            bytes -= run->file_bytes;
        }
    }
    return history->runs.count - runs;
}

void store_close(struct store *store)
{
    if (store->created)
        rmdir(store->folder);
    if (store->fd >= 0)
        close(store->fd);
    history_free(&store->history);
    strlist_free(&store->damaged);
    *store = STORE_INIT;
}
