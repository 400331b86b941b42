#include "suite/baseline/store.h"

#include <dirent.h>
#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/encoding.h"
#include "core/file.h"
#include "core/limits.h"
#include "core/random.h"
#include "core/subprocess.h"

#define NAME_PREFIX "run-"
#define HEAD_START "{\"checksum\":\""
#define HEAD_FORMAT HEAD_START "%016" PRIx64 "\","
#define HEAD_BYTES (sizeof HEAD_START - 1 + 16 + 2)

/* Tells an untouched file from any other. It is no defence against someone who means to forge one.
 */
static uint64_t checksum(const char *bytes, size_t length)
{
    uint64_t sum = length, word = 0;
    for (; length >= sizeof word; bytes += sizeof word, length -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        sum = ((sum << 23 | sum >> 41) ^ le64toh(word)) * 0x9e3779b97f4a7c15U;
    }
    word = 0;
    memcpy(&word, bytes, length);
    return random_mix(sum ^ le64toh(word));
}

static void encode(const json_t *doc, struct text *out)
{
    json_auto_t *rest = json_copy((json_t *)doc);
    json_auto_t *first = json_object();
    json_object_del(rest, "checksum");
    const char *const first_keys[] = {"format", "summary"};
    for (size_t i = 0; i < COUNT_OF(first_keys); i++) {
        json_object_set(first, first_keys[i], doc_get(doc, first_keys[i]));
        json_object_del(rest, first_keys[i]);
    }
    /* {A}\n and {B}\n become A,\nB}\n */
    AUTO_TEXT struct text body = {0};
    doc_dump(first, false, &body);
    size_t seam = body.length;
    doc_dump(rest, false, &body);
    body.data[seam - 2] = ',';
    body.data[seam] = ' ';
    text_printf(out, HEAD_FORMAT, checksum(body.data + 1, body.length - 1));
    text_add_bytes(out, body.data + 1, body.length - 1);
}

static json_t *parse_first_line(const struct text *file)
{
    if (file->length <= HEAD_BYTES)
        return NULL;
    AUTO_FREE char *head =
        xasprintf(HEAD_FORMAT, checksum(file->data + HEAD_BYTES, file->length - HEAD_BYTES));
    if (!text_starts(file->data, head))
        return NULL;
    size_t length = strcspn(file->data, "\n");
    AUTO_FREE char *line = xstrndup(file->data, length);
    line[length - 1] = '}';
    return json_loadb(line, length, 0, NULL);
}

static int read_run(const struct store *store, const char *name, bool whole, json_t **result,
                    uint64_t *file_bytes, struct error *err)
{
    AUTO_FREE char *path = xasprintf("%s/%s", store->folder, name);
    AUTO_TEXT struct text file = {0};
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(err, EINVAL, "%s is not a regular file", path);
    int rc = file_read(path, LIMIT_DOCUMENT_BYTES, &file, err);
    if (rc < 0)
        return rc;
    *file_bytes = file.length;
    json_auto_t *doc = whole ? NULL : parse_first_line(&file);
    if (!doc) {
        json_error_t why;
        if (encoding_normalise(&file, err) < 0) {
            error_prefix(err, "%s is damaged", path);
            return -EINVAL;
        }
        doc = json_loadb(file.data, file.length, 0, &why);
        if (!doc)
            return error_set(err, EINVAL, "%s is damaged: %s", path, why.text);
    }
    if (doc_int(doc, "format", 0) > DOC_FORMAT)
        return error_set(err, EINVAL, "%s has format %" PRId64 ", which needs a later hwceil", path,
                         doc_int(doc, "format", 0));
    if (!history_summary_is_sound(doc_get(doc, "summary")))
        return error_set(err, EINVAL, "%s is damaged: it has no sound summary of a baseline run",
                         path);
    *result = json_incref(doc);
    return 0;
}

int store_load(const struct store *store, const char *name, json_t **doc, struct error *err)
{
    uint64_t file_bytes = 0;
    int rc = read_run(store, name, true, doc, &file_bytes, err);
    if (rc == 0)
        json_object_del(*doc, "checksum");
    return rc;
}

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

static void take_entry(struct store *store, const char *name, bool locked)
{
    /* A kill between a draft's last byte and its rename leaves it behind. */
    if (locked && file_is_draft(name))
        unlinkat(store->fd, name, 0);
    if (!number_of(name))
        return;
    store->last_number = number_of(name);
    json_auto_t *doc = NULL;
    uint64_t file_bytes = 0;
    struct error err;
    int rc = read_run(store, name, false, &doc, &file_bytes, &err);
    if (rc == 0)
        history_add(&store->history, name, file_bytes, doc_get(doc, "summary"));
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
    store->folder = xstrdup(folder);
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
    for (int i = 0; i < count; i++) {
        take_entry(store, entries[i]->d_name, mode != STORE_READ);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

static int write_run(const struct store *store, const char *name, const json_t *doc,
                     uint64_t *file_bytes, struct error *err)
{
    AUTO_FREE char *path = xasprintf("%s/%s", store->folder, name);
    AUTO_TEXT struct text file = {0};
    encode(doc, &file);
    *file_bytes = file.length;
    return file_write_atomic(path, file.data, file.length, 0644, err);
}

int store_add(struct store *store, const json_t *doc, char **name, uint64_t *file_bytes,
              struct error *err)
{
    struct text text = {0};
    text_printf(&text, NAME_PREFIX "%06" PRIu64 "-", ++store->last_number);
    for (const char *at = doc_str(doc, "started", ""); *at; at++)
        if (strchr("0123456789TZ", *at))
            text_add_bytes(&text, at, 1);
    text_add(&text, ".json");
    *name = text_take(&text);
    return write_run(store, *name, doc, file_bytes, err);
}

int store_replace(const struct store *store, const char *name, const json_t *doc, struct error *err)
{
    uint64_t file_bytes = 0;
    return write_run(store, name, doc, &file_bytes, err);
}

size_t store_prune(const struct store *store, uint64_t most_runs, uint64_t most_bytes)
{
    const struct history *history = &store->history;
    const struct history_run *last_valid = history_last_valid(history);
    uint64_t runs = history->run_count, bytes = 0;
    for (size_t i = 0; i < history->run_count; i++)
        bytes += history->runs[i].file_bytes;
    for (size_t i = 0; i + 1 < history->run_count && (runs > most_runs || bytes > most_bytes);
         i++) {
        const struct history_run *run = &history->runs[i];
        if (!run->in_reference && run != last_valid && unlinkat(store->fd, run->name, 0) == 0) {
            runs--;
            bytes -= run->file_bytes;
        }
    }
    return history->run_count - runs;
}

void store_close(struct store *store)
{
    if (store->created)
        rmdir(store->folder);
    if (store->fd >= 0)
        close(store->fd);
    free(store->folder);
    history_free(&store->history);
    strlist_free(&store->damaged);
    *store = STORE_INIT;
}
