/* Turns the file RECORDS into structs; see record.h. It is included once for each such file. */
#include "result/record.h"

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

/* First the marks of SET. Beside their values they would double a record's size with padding. */
#define RECORD(name) struct name##_marks { bool base;
#define FLAG(field, ...) bool field;
#define COUNT FLAG
#define NUMBER FLAG
#define NUMBERS FLAG
#define TEXT(...)
#define TEXTS FLAG
#define CHOICE FLAG
#define NESTED(...)
#define POINTER(...)
#define LIST(type, field, ...) bool field;
#define PAIR(...)
#define INLINE(...)
#define RAW(...)
#define END(...) };
#include RECORDS
#include "result/record_undefine.h"

#define RECORD(name) struct name { struct record_base base; struct name##_marks has;
#define FLAG(field, ...) bool field;
#define COUNT(field, ...) uint64_t field;
#define NUMBER(field, ...) double field;
#define NUMBERS(field, ...) struct numbers field;
#define TEXT(field, ...) const char *field;
#define TEXTS(field, ...) struct texts field;
#define CHOICE(field, type, ...) enum type field;
#define NESTED(type, field, ...) struct type field;
#define POINTER(type, field, ...) struct type *field;
#define LIST(type, field, ...) struct type##_list field;
#define PAIR(type, array, a, b, ...) union { struct { struct type a, b; }; struct type array[2]; };
#define INLINE(type, member) struct type member;
#define RAW(field, ...) json_t *field;
#define END(name, ...) };                                                                        \
    struct name##_list LIST_OF(struct name);                                                     \
    const struct record_type *name##_type(void);                                                 \
    static inline bool name##_present(const struct name *record)                                 \
        { return record_present(name##_type(), record); }                                        \
    static inline json_t *name##_to_json(const struct name *record)                              \
        { return record_to_json(name##_type(), record); }                                        \
    static inline int name##_from_json(const json_t *json, struct name *record, struct error *e) \
        { return record_from_json(name##_type(), json, record, e); }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#include RECORDS                    // NOLINT(readability-duplicate-include)
#include "result/record_undefine.h" // NOLINT(readability-duplicate-include)
#undef RECORDS
