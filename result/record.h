/*
 * A record is a struct with a table of its fields. One file describes both, and reading, writing,
 * checking and redacting follow from the table:
 *
 *   RECORD(name)                  struct name, and struct name_list
 *     FLAG(field)                 bool
 *     COUNT(field)                uint64_t
 *     NUMBER(field, UNIT)         double            NUMBERS: struct numbers
 *     TEXT(field, PRIVACY)        const char *      TEXTS: struct texts
 *     CHOICE(field, enum, names)  enum; `names` ends with NULL after its first item
 *     NESTED(type, field)         struct type       POINTER: struct type *, or NULL
 *     LIST(type, field)           struct type_list
 *     PAIR(type, array, a, b)     struct type a and b, which are also array[0] and array[1]
 *     INLINE(type, member)        struct type, whose fields stand in JSON as this record's own
 *     RAW(field)                  json_t *
 *   END(name)
 *
 * A last argument gives flags, between spaces (enum field_flags, without FIELD_). A header defines
 * RECORDS as the file's name and includes record_declare.h; one source file does the same with
 * record_define.h. Each record gets name_type(), name_present(), name_to_json() and
 * name_from_json().
 *
 * Zero-initialised, a record is empty. Zero, false, NULL and an empty list read as unknown and are
 * not written. Where zero or false is a result, assign it with SET and ask for it with HAS.
 * Strings and lists live in the arena: assign a literal, another record's string or arena_text().
 */
#pragma once

#include <stdint.h>

#include "core/error.h"
#include "core/list.h"
#include "core/text.h"

#define SET(record, field, value) ((record)->field = (value), (record)->has.field = true)
#define HAS(record, field) ((record)->has.field || (record)->field != 0)
#define UNSET(record, field) ((record)->field = 0, (record)->has.field = false)

enum field_kind {
    KIND_FLAG,
    KIND_COUNT,
    KIND_NUMBER,
    KIND_NUMBERS,
    KIND_TEXT,
    KIND_TEXTS,
    KIND_CHOICE,
    KIND_NESTED,
    KIND_POINTER,
    KIND_LIST,
    KIND_INLINE,
    KIND_RAW,
};

enum field_unit {
    UNIT_AMOUNT,      /* anything else that is not negative */
    UNIT_BYTES,       /* whole */
    UNIT_NANOSECONDS, /* whole */
    UNIT_SECONDS,
    UNIT_SPEED, /* bytes a second */
    UNIT_SIGNED,
};

/* What --redact does to a string. */
enum privacy {
    PRIVACY_HOST, /* these seven become pseudonyms of their kind */
    PRIVACY_PATH,
    PRIVACY_SERIAL,
    PRIVACY_WWN,
    PRIVACY_ENDPOINT,
    PRIVACY_BUCKET,
    PRIVACY_OTHER,   /* any other name of the user's */
    PRIVACY_WORDS,   /* free text, in which those names are replaced */
    PRIVACY_PUBLIC,  /* our own word or a vendor's, which must survive a host called "read" */
    PRIVACY_DROPPED, /* could hold anything */
};

enum field_flags {
    /* A bad value refuses the record. Without this it is kept unread, as an unknown field is. */
    FIELD_STRICT = 1 << 0,
    FIELD_REQUIRED = 1 << 1 | FIELD_STRICT,
    FIELD_ALWAYS = 1 << 2,   /* written even when zero or empty */
    FIELD_WHOLE = 1 << 3,    /* rounded when written */
    FIELD_BARE_ONE = 1 << 4, /* NUMBERS: a single one stands without brackets */
    FIELD_TUPLES = 1 << 5,   /* LIST: each item is an array of its fields' values */
    FIELD_KEYED = 1 << 6,    /* LIST: an object, of each item's first field to its second */
    FIELD_INTERNAL = 1 << 7, /* neither read nor written */
};

struct record_type;

struct field {
    const char *name; /* NULL ends a table */
    enum field_kind kind;
    unsigned flags;
    size_t offset, has_offset; /* the second is 0 for a kind that needs no mark */
    enum field_unit unit;
    enum privacy privacy;
    const struct record_type *(*type)(void);
    const char *const *choices;
};

struct record_type {
    const char *name;
    size_t bytes;
    const struct field *fields;
    /* Optional: completes a record that was just read, or refuses it. */
    int (*complete)(void *record, struct error *err);
};

/* The first member of every record. */
struct record_base {
    bool present;    /* it is there, even if it has no field */
    json_t *unknown; /* fields that the table lacks, which are written back as they came */
};

static inline void *field_in(const struct field *field, const void *record)
{
    return (char *)record + field->offset;
}

/* The mark that SET leaves. Only for a field with a `has_offset`. */
static inline bool *field_mark(const struct field *field, const void *record)
{
    return (bool *)record + field->has_offset;
}

/* Copies one field, which is not INLINE, with its mark. A `from` of NULL empties it. */
void field_copy(const struct record_type *type, const struct field *field, void *into,
                const void *from);

bool field_present(const struct field *field, const void *record);
bool record_present(const struct record_type *type, const void *record);

/* The field with this name, also if it is an inline record's; or NULL. */
const struct field *record_field(const struct record_type *type, const char *name);

/* In the arena. It shares its strings and the items of its lists. */
void *record_copy(const struct record_type *type, const void *record);

/* Copies over `into` each field that `from` has. */
void record_overlay(const struct record_type *type, void *into, const void *from);

/* Sets the fields that `object` has. An error begins with the way to the field: "a[2].b must". */
int record_from_json(const struct record_type *type, const json_t *object, void *record,
                     struct error *err);

json_t *record_to_json(const struct record_type *type, const void *record);
json_t *field_to_json(const struct field *field, const void *record);
