/* JSON to records. The tables nest to a fixed depth but for POINTER, which the parser bounds. */
#include <math.h>
#include <string.h>

#include "core/limits.h"
#include "result/record.h"

#define MOST_PATH_BYTES 4096 /* PATH_MAX */
#define MOST_COUNT 9e18      /* below 2^63, so it is written back as an integer */

static int read_object(const struct record_type *type, const json_t *object, void *record,
                       struct error *err);
static int read_member(const struct field *field, const json_t *value, void *record,
                       struct error *err);

/* An error's text begins with the way to the field, which each level adds to on the way out. */
#define within(err, format, step) error_set(err, EINVAL, format "%s", step, (err)->text)

static int read_number(const struct field *field, const json_t *value, double *number,
                       struct error *err)
{
    double most = field->unit == UNIT_SPEED ? LIMIT_BYTES_PER_SECOND : LIMIT_AMOUNT;
    double least = field->unit == UNIT_SIGNED ? -most : 0;
    *number = json_number_value(value);
    if (!json_is_number(value))
        return error_set(err, EINVAL, " must be a number");
    if (*number < least || *number > most)
        return error_set(err, EINVAL, " is %.6g; it must be from %.6g to %.6g", *number, least,
                         most);
    return 0;
}

static int read_count(const struct field *field, const json_t *value, uint64_t *count,
                      struct error *err)
{
    double number = 0;
    if (read_number(field, value, &number, err) < 0)
        return -EINVAL;
    if (json_is_integer(value))
        *count = (uint64_t)json_integer_value(value);
    else
        *count = (uint64_t)round(fmin(number, MOST_COUNT));
    return 0;
}

static int read_text(const struct field *field, const json_t *value, const char **text,
                     struct error *err)
{
    /* What names a part must be usable as a name. */
    bool required = (field->flags & FIELD_REQUIRED) == FIELD_REQUIRED;
    bool names_part = (required || (field->kind == KIND_TEXTS && field->flags & FIELD_STRICT)) &&
                      (field->privacy == PRIVACY_HOST || field->privacy == PRIVACY_PATH);
    size_t length = json_string_length(value);
    size_t most = field->privacy == PRIVACY_HOST ? LIMIT_HOST_NAME_BYTES : MOST_PATH_BYTES;
    if (names_part && (!length || length > most))
        return error_set(err, EINVAL, " must be text of 1 to %zu bytes", most);
    if (!json_is_string(value))
        return error_set(err, EINVAL, " must be text");
    *text = arena_text(json_string_value(value));
    return 0;
}

static int read_choice(const struct field *field, const json_t *value, unsigned *choice,
                       struct error *err)
{
    AUTO_TEXT struct text all = {0};
    for (unsigned i = !field->choices[0]; field->choices[i]; i++) {
        if (text_equal(json_string_value(value), field->choices[i])) {
            *choice = i;
            return 0;
        }
        if (all.length)
            text_add(&all, field->choices[i + 1] ? ", " : " or ");
        text_add(&all, field->choices[i]);
    }
    return error_set(err, EINVAL, " must be %s", text_string(&all));
}

static int read_tuple(const struct record_type *type, const json_t *tuple, void *record,
                      struct error *err)
{
    if (!json_is_array(tuple))
        return error_set(err, EINVAL, " must be an array");
    for (size_t i = 0; type->fields[i].name && i < json_array_size(tuple); i++)
        if (read_member(&type->fields[i], json_array_get(tuple, i), record, err) < 0)
            return within(err, "[%zu]", i);
    return 0;
}

static int read_keyed(const struct record_type *type, const json_t *object, struct list *list,
                      struct error *err)
{
    const char *key;
    json_t *value;
    if (!json_is_object(object))
        return error_set(err, EINVAL, " must be an object");
    json_object_foreach((json_t *)object, key, value) {
        void *item = PUSH(*list, arena_alloc(type->bytes));
        *(const char **)field_in(&type->fields[0], item) = arena_text(key);
        if (read_member(&type->fields[1], value, item, err) < 0)
            return within(err, ".%.255s", key);
    }
    return 0;
}

static int read_item(const struct field *field, const json_t *value, void *member,
                     struct error *err)
{
    if (field->kind == KIND_NUMBERS) {
        struct numbers *numbers = member;
        return read_number(field, value, &numbers->items[numbers->count++], err);
    }
    if (field->kind == KIND_TEXTS)
        return read_text(field, value, list_add_slot(member), err);
    void *item = PUSH(*(struct list *)member, arena_alloc(field->type()->bytes));
    if (field->flags & FIELD_TUPLES)
        return read_tuple(field->type(), value, item, err);
    return read_object(field->type(), value, item, err);
}

static int read_array(const struct field *field, const json_t *array, void *member,
                      struct error *err)
{
    bool bare = field->flags & FIELD_BARE_ONE && !json_is_array(array);
    size_t count = bare ? 1 : json_array_size(array);
    if (field->kind == KIND_NUMBERS)
        *(struct numbers *)member = (struct numbers){arena_alloc(count * sizeof(double)), 0, count};
    else
        *(struct list *)member = (struct list){0};
    if (field->flags & FIELD_KEYED)
        return read_keyed(field->type(), array, member, err);
    if (bare)
        return read_item(field, array, member, err);
    if (!json_is_array(array))
        return error_set(err, EINVAL, " must be an array");
    for (size_t i = 0; i < count; i++)
        if (read_item(field, json_array_get(array, i), member, err) < 0)
            return within(err, "[%zu]", i);
    return 0;
}

static int read_member(const struct field *field, const json_t *value, void *record,
                       struct error *err)
{
    void *member = field_in(field, record);
    if (field->has_offset)
        *field_mark(field, record) = true;
    switch (field->kind) {
    case KIND_FLAG:
        *(bool *)member = json_is_true(value);
        return json_is_boolean(value) ? 0 : error_set(err, EINVAL, " must be true or false");
    case KIND_COUNT:
        return read_count(field, value, member, err);
    case KIND_NUMBER:
        return read_number(field, value, member, err);
    case KIND_TEXT:
        return read_text(field, value, member, err);
    case KIND_CHOICE:
        return read_choice(field, value, member, err);
    case KIND_POINTER:
        *(void **)member = arena_alloc(field->type()->bytes);
        return read_object(field->type(), value, *(void **)member, err);
    case KIND_NESTED:
        return read_object(field->type(), value, member, err);
    case KIND_RAW:
        *(json_t **)member = arena_json(json_incref((json_t *)value));
        return json_is_object(value) ? 0 : error_set(err, EINVAL, " must be an object");
    default:
        return read_array(field, value, member, err);
    }
}

static void keep_unknown(struct record_base *base, const char *key, json_t *value)
{
    if (!base->unknown)
        base->unknown = arena_json(json_object());
    json_object_set(base->unknown, key, value);
}

/* One JSON object, whose keys may be spread over a record and its inline ones. */
struct reading {
    const json_t *object;
    struct record_base *outermost;
    size_t keys_known;
};

static int read_fields(const struct record_type *type, struct reading *reading, void *record,
                       struct error *err)
{
    for (const struct field *field = type->fields; field->name; field++) {
        if (field->kind == KIND_INLINE) {
            if (read_fields(field->type(), reading, field_in(field, record), err) < 0)
                return -EINVAL;
            continue;
        }
        json_t *value = NULL;
        if (!(field->flags & FIELD_INTERNAL))
            value = json_object_get(reading->object, field->name);
        reading->keys_known += value != NULL;
        if (!value || json_is_null(value)) {
            if ((field->flags & FIELD_REQUIRED) == FIELD_REQUIRED)
                return error_set(err, EINVAL, ".%s is missing", field->name);
        } else if (read_member(field, value, record, err) < 0) {
            if (field->flags & FIELD_STRICT)
                return within(err, ".%s", field->name);
            field_copy(type, field, record, NULL);
            keep_unknown(reading->outermost, field->name, value);
        }
    }
    return type->complete ? type->complete(record, err) : 0;
}

static int read_object(const struct record_type *type, const json_t *object, void *record,
                       struct error *err)
{
    if (!json_is_object(object))
        return error_set(err, EINVAL, " must be an object%s",
                         record_field(type, "series") ? " with bytes_per_second" : "");
    struct reading reading = {object, record, 0};
    reading.outermost->present = true;
    int rc = read_fields(type, &reading, record, err);
    if (rc < 0 || reading.keys_known == json_object_size(object))
        return rc;
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
        if (!record_field(type, key))
            keep_unknown(record, key, value);
    return 0;
}

int record_from_json(const struct record_type *type, const json_t *object, void *record,
                     struct error *err)
{
    struct error why;
    int rc = read_object(type, object, record, &why);
    return rc < 0 ? error_set(err, EINVAL, "%s", why.text + 1) : 0;
}
