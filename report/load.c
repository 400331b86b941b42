#include "report/load.h"

#include <string.h>

#include "core/encoding.h"
#include "core/file.h"
#include "core/limits.h"
#include "report/import/import.h"
#include "report/settings.h"
#include "result/file.h"

static int read_ours(const struct text *raw, struct result *result, struct error *err)
{
    /* JSON as we write it needs no cleaning, and a copy of a large document is costly. */
    if (raw->length >= 2 && raw->data[0] == '{' && raw->data[1])
        return result_parse(raw, result, err);
    AUTO_TEXT struct text copy = {0};
    text_add_bytes(&copy, text_string(raw), raw->length);
    if (encoding_normalise(&copy, err) < 0)
        return -ENOMSG; /* it may be compressed; if not, the importer says what is wrong */
    return result_parse(&copy, result, err);
}

static int read_theirs(const char *name, const struct text *raw, int rest,
                       const struct import_options *labels, struct result *result,
                       struct error *err)
{
    *result = (struct result){.format = RESULT_FORMAT};
    int rc = import_stream(name, raw, rest, labels, result, err);
    const char *json = rc == -ENOMSG ? strchr(text_string(raw), '{') : NULL;
    if (json && (strstr(json, "\"bytes_per_second\"") || strstr(json, "\"format\"")))
        return error_set(err, EINVAL,
                         "%s: it is not a hwceil document, which has \"format\": %d at its top "
                         "level",
                         name, RESULT_FORMAT);
    return rc;
}

/* `rest` is -1, or has the rest of a file that is streamed. */
static int load(const char *name, const struct text *raw, int rest,
                const struct import_options *labels, struct result **result, struct error *err)
{
    struct result *read = ARENA_NEW(struct result);
    int rc = rest < 0 ? read_ours(raw, read, err) : -ENOMSG;
    bool named = false;
    if (rc == -ENOMSG) {
        rc = read_theirs(name, raw, rest, labels, read, err);
        named = rc < 0;
    }
    if (rc == 0)
        rc = settings_check(read->options, err);
    EACH(run, read->runs)
        rc = rc < 0 ? rc : settings_check(run->rest->options, err);
    if (rc == 0)
        rc = result_validate(read, err);
    *result = rc == 0 ? read : NULL;
    if (rc < 0 && !named)
        error_prefix(err, "%s", name);
    if (rc < 0)
        text_make_printable(err->text);
    return rc;
}

int load_buffer(const char *name, const struct text *raw, const struct import_options *labels,
                struct result **result, struct error *err)
{
    return load(name, raw, -1, labels, result, err);
}

int load_file(const char *path, const struct import_options *labels, struct result **result,
              struct error *err)
{
    AUTO_TEXT struct text raw = {0};
    *result = NULL;
    AUTO_CLOSE int fd = file_open(path, err);
    int rc = fd < 0 ? fd : file_read_some(fd, path, IMPORT_HEAD_BYTES, &raw, err);
    if (rc < 0)
        return rc;
    const char *name = text_equal(path, "-") ? "standard input" : path;
    if (raw.length >= IMPORT_HEAD_BYTES && import_can_stream(&raw))
        return load(name, &raw, fd, labels, result, err);
    if (raw.length >= IMPORT_HEAD_BYTES) /* else it has ended, and a terminal would ask again */
        rc = file_read_rest(fd, path, LIMIT_DOCUMENT_BYTES, &raw, err);
    return rc < 0 ? rc : load_buffer(name, &raw, labels, result, err);
}
