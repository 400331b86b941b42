/* Turns the file RECORDS into tables; see record.h. It is included once for each such file. */
#include "result/record.h"

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define STRICT | FIELD_STRICT
#define REQUIRED | FIELD_REQUIRED
#define ALWAYS | FIELD_ALWAYS
#define WHOLE | FIELD_WHOLE
#define BARE_ONE | FIELD_BARE_ONE
#define TUPLES | FIELD_TUPLES
#define KEYED | FIELD_KEYED
#define INTERNAL | FIELD_INTERNAL

#define ROW(field, of, ...) #field, KIND_##of, 0 __VA_ARGS__, .offset = offsetof(self, field)
#define MARKED(field, of, ...) ROW(field, of, __VA_ARGS__), .has_offset = offsetof(self, has.field)

#define RECORD(name) const struct record_type *name##_type(void) { \
    typedef struct name self;                                      \
    static const struct field fields[] = {
#define FLAG(field, ...) {MARKED(field, FLAG, __VA_ARGS__)},
#define COUNT(field, ...) {MARKED(field, COUNT, __VA_ARGS__)},
#define NUMBER(field, in, ...) {MARKED(field, NUMBER, __VA_ARGS__), .unit = UNIT_##in},
#define NUMBERS(field, in, ...) {MARKED(field, NUMBERS, __VA_ARGS__), .unit = UNIT_##in},
#define TEXT(field, of, ...) {ROW(field, TEXT, __VA_ARGS__), .privacy = PRIVACY_##of},
#define TEXTS(field, of, ...) {MARKED(field, TEXTS, __VA_ARGS__), .privacy = PRIVACY_##of},
#define CHOICE(field, type, names, ...) {MARKED(field, CHOICE, __VA_ARGS__), .choices = names},
#define NESTED(of, field, ...) {ROW(field, NESTED, __VA_ARGS__), .type = of##_type},
#define POINTER(of, field, ...) {ROW(field, POINTER, __VA_ARGS__), .type = of##_type},
#define LIST(of, field, ...) {MARKED(field, LIST, __VA_ARGS__), .type = of##_type},
#define PAIR(of, array, a, b, ...) NESTED(of, a, __VA_ARGS__) NESTED(of, b, __VA_ARGS__)
#define INLINE(of, member) {ROW(member, INLINE, ), .type = of##_type},
#define RAW(field, ...) {ROW(field, RAW, __VA_ARGS__)},
#define END(record, ...) {0}};                                                                  \
    static const struct record_type type = {                                                    \
        .name = #record, .bytes = sizeof(self), .fields = fields, __VA_ARGS__};                 \
    return &type; }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#include RECORDS
#include "result/record_undefine.h"
#undef RECORDS
