#include "suite/baseline/run_file.h"

#include <assert.h>
#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "core/doc.h"
#include "core/encoding.h"
#include "core/file.h"
#include "core/limits.h"
#include "core/random.h"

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

/* Takes the first line's fields out of `doc`. */
static int write_document(const char *path, json_t *doc, uint64_t *bytes, struct error *err)
{
    json_auto_t *first =
        json_pack("{sO* sO}", "format", doc_get(doc, "format"), "summary", doc_get(doc, "summary"));
    json_object_del(doc, "checksum");
    json_object_del(doc, "format");
    json_object_del(doc, "summary");
    /* {A}\n and {B}\n become A,\nB}\n */
    AUTO_TEXT struct text body = {0};
    doc_dump(first, false, &body);
    size_t seam = body.length;
    doc_dump(doc, false, &body);
    body.data[seam - 2] = ',';
    body.data[seam] = ' ';
    AUTO_TEXT struct text file = {0};
    text_printf(&file, HEAD_FORMAT, checksum(body.data + 1, body.length - 1));
    text_add_bytes(&file, body.data + 1, body.length - 1);
    *bytes = file.length;
    return file_write_atomic(path, file.data, file.length, 0644, err);
}

int run_file_write(const char *path, const struct result *result, uint64_t *bytes,
                   struct error *err)
{
    assert(result->summary.outcome.status && result->summary.outcome.started);
    json_auto_t *doc = result_to_json(result);
    return write_document(path, doc, bytes, err);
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

/* Borrows the tuple's strings. A drive's last two, its mount point and device, may be absent. */
static bool read_tuple(const struct record_type *type, const json_t *tuple, void *part)
{
    bool optional = false;
    for (size_t i = 0; type->fields[i].name; i++) {
        const json_t *value = json_array_get(tuple, i);
        void *member = field_in(&type->fields[i], part);
        if (type->fields[i].kind == KIND_NUMBER) {
            double rate = *(double *)member = json_number_value(value);
            if (!json_is_number(value) || rate < 0 || rate > LIMIT_BYTES_PER_SECOND)
                return false;
            optional = true;
        } else if (json_is_string(value) || optional) {
            *(const char **)member = json_is_string(value) ? json_string_value(value) : "";
        } else {
            return false;
        }
    }
    return true;
}

/* Fills the list `parts` with items of `room`, which grows to the most that any file has had. */
static bool read_parts(const struct record_type *type, const json_t *tuples, void *room,
                       void *parts)
{
    struct list *all = room, *used = parts;
    while (all->count < json_array_size(tuples))
        PUSH(*all, arena_alloc(type->bytes));
    *used = (struct list){.items = all->items, .count = json_array_size(tuples)};
    EACH(part, *used)
        if (!read_tuple(type, json_array_get(tuples, part_index), part))
            return false;
    return !tuples || json_is_array(tuples);
}

static bool read_summary(struct run_file *file, json_t *json)
{
    struct run_summary *summary = &file->summary;
    *summary = (struct run_summary){0};
    json_auto_t *rest = json_copy(json);
    json_object_del(rest, "drives");
    json_object_del(rest, "links");
    struct error ignored;
    return run_outcome_from_json(rest, &summary->outcome, &ignored) == 0 &&
           summary->outcome.status && summary->outcome.started &&
           read_parts(summary_drive_type(), doc_get(json, "drives"), &file->room.drives,
                      &summary->drives) &&
           read_parts(summary_link_type(), doc_get(json, "links"), &file->room.links,
                      &summary->links);
}

static int read_document(struct run_file *file, const char *path, bool whole, struct error *err)
{
    AUTO_TEXT struct text text = {0};
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(err, EINVAL, "%s is not a regular file", path);
    int rc = file_read(path, LIMIT_DOCUMENT_BYTES, &text, err);
    if (rc < 0)
        return rc;
    file->bytes = text.length;
    json_decref(file->json);
    file->json = whole ? NULL : parse_first_line(&text);
    if (!file->json) {
        json_error_t why;
        if (encoding_normalise(&text, err) < 0) {
            error_prefix(err, "%s is damaged", path);
            return -EINVAL;
        }
        file->json = json_loadb(text.data, text.length, 0, &why);
        if (!file->json)
            return error_set(err, EINVAL, "%s is damaged: %s", path, why.text);
    }
    int64_t format = doc_int(file->json, "format", 0);
    if (format > RESULT_FORMAT)
        return error_set(err, EINVAL, "%s has format %" PRId64 ", which needs a later hwceil", path,
                         format);
    if (!read_summary(file, doc_get(file->json, "summary")))
        return error_set(err, EINVAL, "%s is damaged: it has no sound summary of a baseline run",
                         path);
    return 0;
}

int run_file_read(struct run_file *file, const char *path, struct error *err)
{
    return read_document(file, path, false, err);
}

void run_file_free(struct run_file *file)
{
    json_decref(file->json);
    *file = (struct run_file){0};
}

int run_file_mark_accepted(const char *path, struct error *err)
{
    AUTO_RUN_FILE struct run_file file = {0};
    int rc = read_document(&file, path, true, err);
    if (rc < 0)
        return rc;
    json_object_set_new(doc_get(file.json, "summary"), "accepted", json_true());
    return write_document(path, file.json, &file.bytes, err);
}
