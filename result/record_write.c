/* Records to JSON, in the order of their tables. */
#include <math.h>

#include "core/doc.h"
#include "result/record.h"

#define LARGEST_INTEGER 9e18

/* NULL for NaN and infinity, which JSON cannot hold. */
static json_t *number_to_json(const struct field *field, double number)
{
    if (field->flags & FIELD_WHOLE || field->unit == UNIT_BYTES || field->unit == UNIT_NANOSECONDS)
        number = round(number);
    if (number == round(number) && fabs(number) < LARGEST_INTEGER)
        return json_integer((json_int_t)number);
    return json_real(number);
}

static json_t *numbers_to_json(const struct field *field, const struct numbers *numbers)
{
    if (field->flags & FIELD_BARE_ONE && numbers->count == 1)
        return number_to_json(field, numbers->items[0]);
    json_t *array = json_array();
    for (size_t i = 0; i < numbers->count; i++)
        json_array_append_new(array, number_to_json(field, numbers->items[i]));
    return array;
}

static json_t *item_to_json(const struct field *field, const void *item)
{
    if (field->kind == KIND_TEXTS)
        return doc_string(item);
    if (!(field->flags & FIELD_TUPLES))
        return record_to_json(field->type(), item);
    json_t *tuple = json_array();
    for (const struct field *part = field->type()->fields; part->name; part++)
        json_array_append_new(tuple, field_to_json(part, item));
    return tuple;
}

static json_t *list_to_json(const struct field *field, const struct list *list)
{
    if (field->flags & FIELD_KEYED) {
        const struct field *key = &field->type()->fields[0], *value = key + 1;
        json_t *object = json_object();
        EACH(item, *list)
            doc_set(object, *(const char **)field_in(key, item), field_to_json(value, item));
        return object;
    }
    json_t *array = json_array();
    EACH(item, *list)
        json_array_append_new(array, item_to_json(field, item));
    return array;
}

json_t *field_to_json(const struct field *field, const void *record)
{
    const void *member = field_in(field, record);
    switch (field->kind) {
    case KIND_FLAG:
        return json_boolean(*(const bool *)member);
    case KIND_COUNT:
        return json_integer((json_int_t)(*(const uint64_t *)member > INT64_MAX
                                             ? INT64_MAX
                                             : *(const uint64_t *)member));
    case KIND_NUMBER:
        return number_to_json(field, *(const double *)member);
    case KIND_NUMBERS:
        return numbers_to_json(field, member);
    case KIND_TEXT:
        return doc_string(*(const char *const *)member);
    case KIND_CHOICE:
        return doc_string(field->choices[*(const unsigned *)member]);
    case KIND_POINTER:
        return record_to_json(field->type(), *(void *const *)member);
    case KIND_NESTED:
    case KIND_INLINE:
        return record_to_json(field->type(), member);
    case KIND_RAW:
        return json_incref(*(json_t *const *)member);
    default:
        return list_to_json(field, member);
    }
}

static void write_fields(const struct record_type *type, const void *record, json_t *object)
{
    for (const struct field *field = type->fields; field->name; field++) {
        if (field->kind == KIND_INLINE)
            write_fields(field->type(), field_in(field, record), object);
        else if (!(field->flags & FIELD_INTERNAL) &&
                 (field->flags & FIELD_ALWAYS || field_present(field, record)))
            doc_set(object, field->name, field_to_json(field, record));
    }
    json_object_update_missing(object, ((const struct record_base *)record)->unknown);
}

json_t *record_to_json(const struct record_type *type, const void *record)
{
    json_t *object = json_object();
    write_fields(type, record, object);
    return object;
}
