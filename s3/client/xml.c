#include "s3/client/xml.h"

#include <ctype.h>
#include <expat.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define MOST_DEPTH 16

struct reader {
    XML_Parser parser;
    const struct s3_visitor *visitor;
    struct s3_answer *answer;
    unsigned depth;
    char text[S3_TOKEN_BYTES], key[S3_TOKEN_BYTES], id[S3_TOKEN_BYTES];
    size_t length;
    bool cut; /* `text` had no room for all of it */
};

#define KEEP(field, text) snprintf(field, sizeof(field), "%.*s", (int)sizeof(field) - 1, text)

static void on_start(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    struct reader *reader = context;
    if (++reader->depth == 1)
        KEEP(reader->answer->root, name);
    if (reader->depth == 2)
        *reader->key = *reader->id = '\0';
    if (reader->depth > MOST_DEPTH)
        XML_StopParser(reader->parser, XML_FALSE);
    reader->length = 0;
    reader->cut = false;
}

static void on_text(void *context, const char *text, int length)
{
    struct reader *reader = context;
    size_t room = sizeof reader->text - 1 - reader->length;
    size_t taken = (size_t)length < room ? (size_t)length : room;
    memcpy(reader->text + reader->length, text, taken);
    reader->length += taken;
    reader->cut |= taken < (size_t)length;
}

/* A key or a token that was cut short would name something else. */
static void keep_whole(struct reader *reader, char *field)
{
    if (reader->cut)
        XML_StopParser(reader->parser, XML_FALSE);
    else
        memcpy(field, reader->text, reader->length + 1);
}

static void end_section(struct reader *reader, const char *name)
{
    struct s3_answer *answer = reader->answer;
    if (text_equal(name, "Contents") || text_equal(name, "Version") ||
        text_equal(name, "DeleteMarker") || text_equal(name, "Upload")) {
        answer->entries++;
        answer->at_marker = text_equal(name, "DeleteMarker");
        memcpy(answer->last_key, reader->key, strlen(reader->key) + 1);
        if (reader->visitor)
            reader->visitor->visit(reader->visitor->context, reader->key, reader->id);
    } else if (text_equal(name, "Error")) {
        answer->failures++;
    } else if (text_equal(name, "IsTruncated")) {
        answer->truncated = text_equal(reader->text, "true");
    } else if (text_equal(name, "NextContinuationToken")) {
        keep_whole(reader, answer->next_token);
    } else if (text_equal(name, "UploadId")) {
        keep_whole(reader, answer->upload_id);
    } else if (text_equal(name, "Region")) {
        KEEP(answer->region, reader->text);
    } else if (text_equal(name, "Status") || text_equal(name, "ObjectLockEnabled")) {
        KEEP(answer->status, reader->text);
    }
}

static void on_end(void *context, const char *name)
{
    struct reader *reader = context;
    struct s3_answer *answer = reader->answer;
    unsigned depth = reader->depth--;
    reader->text[reader->length] = '\0';
    /* Only the words tell a lock from another refusal: MinIO's first, then AWS's. */
    if (depth == 3 && text_equal(name, "Message"))
        answer->locked += strstr(reader->text, "WORM") || strcasestr(reader->text, "object lock");
    if (text_equal(name, "Code") && !*answer->code)
        KEEP(answer->code, reader->text);
    else if (text_equal(name, "Message") && !*answer->message)
        KEEP(answer->message, reader->text);
    else if (text_equal(name, "Mode"))
        KEEP(answer->mode, reader->text);
    else if (depth == 2)
        end_section(reader, name);
    else if (depth == 3 && text_equal(name, "Key"))
        keep_whole(reader, reader->key);
    else if (depth == 3 && (text_equal(name, "VersionId") || text_equal(name, "UploadId")))
        keep_whole(reader, reader->id);
    reader->length = 0;
}

static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    XML_StopParser(((struct reader *)context)->parser, XML_FALSE);
}

bool s3_xml_parse(const char *bytes, size_t length, const struct s3_visitor *visitor,
                  struct s3_answer *answer)
{
    *answer = (struct s3_answer){0};
    /* Servers send spaces to keep the connection alive while they complete an upload. */
    for (; length && isspace((unsigned char)*bytes); length--)
        bytes++;
    if (!length || length > INT_MAX)
        return false;
    struct reader reader = {.parser = XML_ParserCreate(NULL), .visitor = visitor, .answer = answer};
    if (!reader.parser)
        return false;
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
    bool whole = XML_Parse(reader.parser, bytes, (int)length, XML_TRUE) == XML_STATUS_OK;
    XML_ParserFree(reader.parser);
    return whole;
}

void s3_xml_add(struct text *out, const char *name, const char *text)
{
    text_printf(out, "<%s>", name);
    while (*text) {
        size_t length = strcspn(text, "<>&\r");
        text_add_bytes(out, text, length);
        text += length;
        if (*text)
            text_printf(out, "&#%d;", *text++);
    }
    text_printf(out, "</%s>", name);
}

void s3_xml_add_deletion(struct text *out, const char *key, const char *version)
{
    text_add(out, "<Object>");
    s3_xml_add(out, "Key", key);
    if (*version)
        s3_xml_add(out, "VersionId", version);
    text_add(out, "</Object>");
}
