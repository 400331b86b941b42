/* The XML that S3 servers answer with, which is not trusted, and the little that we send. */
#pragma once

#include <stdint.h>

#include "core/text.h"

#define S3_TOKEN_BYTES 2048
#define S3_XML_NAMESPACE " xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\""

/* What any answer says. Fields that it lacks are empty. */
struct s3_answer {
    char root[48];
    char code[64], message[256], region[64]; /* of an error, or of a batch's first failure */
    char status[16];                         /* of versioning or object lock */
    char mode[16];                           /* of the bucket's default retention */
    char upload_id[S3_TOKEN_BYTES];
    char next_token[S3_TOKEN_BYTES]; /* for the next page of ListObjectsV2 */
    char last_key[S3_TOKEN_BYTES];
    bool truncated;
    uint64_t entries;  /* objects, versions, delete markers or uploads listed */
    uint64_t failures; /* keys that a batch could not delete */
    uint64_t locked;   /* those of them that the server says are under object lock */
    bool at_marker;    /* the entry being visited is a delete marker */
};

/* Gets each entry of a listing. `id` is its version or its upload, or empty. */
struct s3_visitor {
    void (*visit)(void *context, const char *key, const char *id);
    void *context;
};

/* False if it is not well-formed, has a DOCTYPE, or has a key or a token too long to be S3's. */
bool s3_xml_parse(const char *bytes, size_t length, const struct s3_visitor *visitor,
                  struct s3_answer *answer);

/* Appends <name>text</name>. */
void s3_xml_add(struct text *out, const char *name, const char *text);

/* Adds an object to the body of a DeleteObjects request. `version` may be empty. */
void s3_xml_add_deletion(struct text *out, const char *key, const char *version);
