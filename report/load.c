#include "report/load.h"

#include <string.h>

#include "core/encoding.h"
#include "core/file.h"
#include "core/limits.h"
#include "report/import/import.h"

/*
 * Parsed JSON can take a hundred times the room of its text. These are about twice what full
 * records of the most drives allowed come to.
 */
#define MOST_CONTAINERS 4000000
#define MOST_VALUES 80000000
#define MOST_PREAMBLE_BYTES 65536

/* The first line that opens an object, if it is near the top: progress lines may come before. */
static const char *find_object(const char *text)
{
    for (const char *line = text; line && line - text < MOST_PREAMBLE_BYTES;) {
        line += strspn(line, " \t\r\n");
        if (*line == '{')
            return line;
        line = strchr(line, '\n');
    }
    return NULL;
}

/* Ours have "format" with a number, first of all unless another program has sorted the keys. */
static bool names_our_format(const char *json)
{
    static const char key[] = "\"format\"";
    for (const char *at = json; (at = strstr(at, key));) {
        at += strlen(key);
        at += strspn(at, " \t\r\n");
        if (*at == ':' && strspn(at + 1 + strspn(at + 1, " \t\r\n"), "-0123456789"))
            return true;
    }
    return false;
}

static int check_size(const char *json, size_t length, struct error *err)
{
    size_t containers = 0, values = 0;
    for (size_t i = 0; i < length; i++) {
        containers += json[i] == '{' || json[i] == '[';
        values += json[i] == ',';
    }
    if (containers > MOST_CONTAINERS || values > MOST_VALUES)
        return error_set(err, EFBIG,
                         "it is past the limit of %d objects and arrays, or %d values, in a "
                         "document",
                         MOST_CONTAINERS, MOST_VALUES);
    return 0;
}

static int parse(const char *json, size_t length, json_t **doc, struct error *err)
{
    int rc = check_size(json, length, err);
    if (rc < 0)
        return rc;
    json_error_t why;
    *doc = json_loadb(json, length, JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK, &why);
    /* A prompt or a code fence may follow a pasted document, but nothing that could hold figures.
     */
    if (*doc && strpbrk(json + why.position, "{}\""))
        return error_set(err, EINVAL,
                         "more JSON follows the end of the document; keep one result in each file");
    if (*doc)
        return 0;
    if (json_error_code(&why) == json_error_premature_end_of_input ||
        (size_t)why.position >= length)
        return error_set(err, EINVAL, "the document is cut short on line %d; copy the whole file",
                         why.line);
    return error_set(err, EINVAL, "it is not valid JSON: line %d, column %d: %s", why.line,
                     why.column, why.text);
}

static int check_kind(const json_t *doc, struct error *err)
{
    double format = doc_real(doc, "format", 0);
    if (format > DOC_FORMAT)
        return error_set(err, EINVAL,
                         "it has format %.15g, and hwceil %s reads up to format %d; use a newer "
                         "hwceil",
                         format, doc_version(), DOC_FORMAT);
    if (format != DOC_FORMAT)
        return error_set(err, EINVAL, "it is not a hwceil document, which has \"format\": %d",
                         DOC_FORMAT);
    if (json_is_object(doc_get(doc, "error")))
        return error_set(err, EINVAL, "it holds no result, since that command was refused: %s",
                         doc_str(doc_get(doc, "error"), "message", "no reason is given"));
    if (doc_get(doc, "compare"))
        return error_set(err, EINVAL, "it is a comparison; give the two results it was made from");
    return 0;
}

/* Gives -ENOMSG for what does not claim to be one of our documents. */
static int read_ours(const struct text *raw, json_t **doc, struct error *err)
{
    /* JSON as we write it needs no cleaning, and a copy of a large document is costly. */
    AUTO_TEXT struct text copy = {0};
    const struct text *text = raw;
    if (raw->length < 2 || raw->data[0] != '{' || !raw->data[1]) {
        text_add_bytes(&copy, text_string(raw), raw->length);
        if (encoding_normalise(&copy, err) < 0)
            return -ENOMSG; /* it may be compressed; if not, the importer says what is wrong */
        text = &copy;
    }
    const char *json = find_object(text_string(text));
    if (!json || !names_our_format(json))
        return -ENOMSG;
    int rc = parse(json, text->length - (size_t)(json - text->data), doc, err);
    if (rc == 0 && !doc_get(*doc, "format")) {
        json_decref(*doc);
        *doc = NULL;
        return -ENOMSG;
    }
    return rc < 0 ? rc : check_kind(*doc, err);
}

static int read_theirs(const char *name, const struct text *raw, const json_t *options,
                       json_t **doc, struct error *err)
{
    struct result result = {.format = RESULT_FORMAT};
    int rc = import_file(name, raw, &options_of_json(options)->import, &result, err); /* LEGACY */
    *doc = result_to_json(&result);
    const char *json = rc == -ENOMSG ? find_object(text_string(raw)) : NULL;
    if (json && (strstr(json, "\"bytes_per_second\"") || strstr(json, "\"format\"")))
        return error_set(err, EINVAL,
                         "%s: it is not a hwceil document, which has \"format\": %d at its top "
                         "level",
                         name, DOC_FORMAT);
    return rc;
}

int load_buffer(const char *name, const struct text *raw, const json_t *options, json_t **doc,
                struct error *err)
{
    *doc = NULL;
    int rc = read_ours(raw, doc, err);
    bool named = false;
    if (rc == -ENOMSG) {
        rc = read_theirs(name, raw, options, doc, err);
        named = rc < 0;
    }
    if (rc == 0)
        rc = load_validate(*doc, err);
    if (rc == 0)
        return 0;
    if (!named)
        error_prefix(err, "%s", name);
    text_make_printable(err->text);
    json_decref(*doc);
    *doc = NULL;
    return rc;
}

int load_file(const char *path, const json_t *options, json_t **doc, struct error *err)
{
    AUTO_TEXT struct text raw = {0};
    *doc = NULL;
    int rc = file_read(path, LIMIT_DOCUMENT_BYTES, &raw, err);
    if (rc < 0)
        return rc;
    return load_buffer(text_equal(path, "-") ? "standard input" : path, &raw, options, doc, err);
}
