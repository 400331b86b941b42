#include "cluster/wire.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "core/limits.h"
#include "core/units.h"

void wire_encode(struct text *out, const char *type, json_t *body)
{
    json_auto_t *message = json_pack("{ss}", "type", type);
    doc_set(message, "body", body);
    doc_dump(message, false, out);
}

void wire_feed(struct wire_reader *reader, const void *bytes, size_t length)
{
    text_drop(&reader->buffer, reader->start);
    reader->scanned -= reader->start;
    reader->start = 0;
    text_add_bytes(&reader->buffer, bytes, length);
}

ssize_t wire_read(struct wire_reader *reader, int fd)
{
    char chunk[65536];
    ssize_t got = read(fd, chunk, sizeof chunk);
    if (got > 0)
        wire_feed(reader, chunk, (size_t)got);
    return got;
}

int wire_next_line(struct wire_reader *reader, const char **line, struct error *err)
{
    char *data = reader->buffer.data;
    size_t left = reader->buffer.length - reader->scanned;
    char *end = left ? memchr(data + reader->scanned, '\n', left) : NULL;
    reader->scanned = end ? (size_t)(end - data) : reader->buffer.length;
    if (reader->scanned - reader->start > LIMIT_MESSAGE_BYTES)
        return error_set(err, EMSGSIZE, "sent a message larger than the limit of %s",
                         units_binary(LIMIT_MESSAGE_BYTES).text);
    if (!end)
        return 0;
    *end = '\0';
    *line = data + reader->start;
    reader->start = ++reader->scanned;
    return 1;
}

int wire_next_message(struct wire_reader *reader, json_t **message, struct error *err)
{
    const char *line = NULL;
    int rc = wire_next_line(reader, &line, err);
    if (rc <= 0)
        return rc;
    *message = json_loads(line, JSON_REJECT_DUPLICATES, NULL);
    if (doc_str(*message, "type", NULL))
        return 1;
    json_decref(*message);
    *message = NULL;
    return error_set(err, EPROTO, "sent something that is not a message: '%.60s'", line);
}

/* The parser bounds the depth. A list's items are checked under the list's name. */
// NOLINTNEXTLINE(misc-no-recursion)
static int check_figures(const char *name, json_t *value, struct error *err)
{
    int rc = 0;
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(value, key, member)
        rc = rc < 0 ? rc : check_figures(key, member, err);
    DOC_EACH(item, value)
        rc = rc < 0 ? rc : check_figures(name, item, err);
    if (rc < 0 || json_is_array(value))
        return rc;
    bool rate = text_equal(name, "bytes_per_second");
    bool amount = rate || text_equal(name, "bytes") || text_equal(name, "seconds");
    double number = json_number_value(value);
    if (rate && !json_is_number(value))
        return error_set(err, EPROTO, "sent a rate that is not a number");
    if (fabs(number) > (rate ? LIMIT_BYTES_PER_SECOND : LIMIT_AMOUNT) || (amount && number < 0))
        return error_set(err, EPROTO, "sent an impossible figure: %.60s is %g", name, number);
    return 0;
}

int wire_check_reply(json_t *reply, struct error *err)
{
    DOC_EACH(finding, doc_get(reply, "findings")) {
        const char *severity = doc_str(finding, "severity", "");
        if (!text_equal(severity, "info") && !text_equal(severity, "warn") &&
            !text_equal(severity, "fail"))
            return error_set(err, EPROTO, "sent a finding of no known severity");
    }
    return check_figures("", reply, err);
}
