#include "result/record.h"

#include <string.h>

void field_copy(const struct record_type *type, const struct field *field, void *into,
                const void *from)
{
    size_t bytes = (field[1].name ? field[1].offset : type->bytes) - field->offset;
    if (from)
        memcpy(field_in(field, into), field_in(field, from), bytes);
    else
        memset(field_in(field, into), 0, bytes);
    if (field->has_offset)
        *field_mark(field, into) = from && *field_mark(field, from);
}

bool field_present(const struct field *field, const void *record)
{
    const void *member = field_in(field, record);
    if (field->has_offset && *field_mark(field, record))
        return true;
    switch (field->kind) {
    case KIND_FLAG:
        return *(const bool *)member;
    case KIND_COUNT:
        return *(const uint64_t *)member != 0;
    case KIND_NUMBER:
        return *(const double *)member != 0;
    case KIND_CHOICE:
        return *(const unsigned *)member != 0;
    case KIND_NUMBERS:
        return ((const struct numbers *)member)->count > 0;
    case KIND_TEXTS:
    case KIND_LIST:
        return ((const struct list *)member)->count > 0;
    case KIND_NESTED:
    case KIND_INLINE:
        return record_present(field->type(), member);
    default:
        return *(void *const *)member != NULL;
    }
}

bool record_present(const struct record_type *type, const void *record)
{
    const struct record_base *base = record;
    if (!base || base->present)
        return base != NULL;
    for (const struct field *field = type->fields; field->name; field++)
        if (field_present(field, record))
            return true;
    return false;
}

const struct field *record_field(const struct record_type *type, const char *name)
{
    for (const struct field *field = type->fields; field->name; field++) {
        const struct field *found = NULL;
        if (field->kind == KIND_INLINE)
            found = record_field(field->type(), name);
        else if (!(field->flags & FIELD_INTERNAL) && strcmp(field->name, name) == 0)
            found = field;
        if (found)
            return found;
    }
    return NULL;
}

void *record_copy(const struct record_type *type, const void *record)
{
    return memcpy(arena_alloc(type->bytes), record, type->bytes);
}

void record_overlay(const struct record_type *type, void *into, const void *from)
{
    for (const struct field *field = type->fields; field->name; field++) {
        if (field->kind == KIND_INLINE)
            record_overlay(field->type(), field_in(field, into), field_in(field, from));
        else if (field_present(field, from))
            field_copy(type, field, into, from);
    }
    struct record_base *base = into;
    json_t *unknown = ((const struct record_base *)from)->unknown;
    if (unknown) {
        base->unknown = arena_json(base->unknown ? json_copy(base->unknown) : json_object());
        json_object_update(base->unknown, unknown);
    }
}
