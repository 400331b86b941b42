/*
 * Growing lists in the arena. Zero-initialised, a list is empty. It holds pointers, never NULL, so
 * an item stays where it is. A list may be copied by assignment: adding to either, or sorting it,
 * leaves the other as it was.
 */
#pragma once

#include <stdbool.h>

#include "core/arena.h"

// NOLINTBEGIN(bugprone-macro-parentheses): a type takes none
#define LIST_OF(type)           \
    {                           \
        type **items;           \
        size_t count, capacity; \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Any list, for code that works on all kinds. */
struct __attribute__((may_alias)) list LIST_OF(void);

struct texts LIST_OF(const char);

/* Declares `item` and `item_index`, and walks the list. */
#define EACH(item, list)                                                                 \
    for (__typeof__ (*(list).items)(item) = NULL, *item##_at = &(item); item##_at;       \
         item##_at = NULL)                                                               \
        for (size_t item##_index = 0;                                                    \
             item##_index < (list).count && ((item) = (list).items[item##_index], true); \
             item##_index++)

/* Adds `item` at the end. A string is not copied. */
#define PUSH(list, item) (*(__typeof__((list).items))list_add_slot(&(list)) = (item))

/* Adds a new, empty item and gives it. */
#define APPEND(list) PUSH(list, arena_alloc(sizeof **(list).items))

void *list_add_slot(void *list);

/* `compare` gets two items, not pointers to them. Items that compare equal keep their order. */
void list_sort(void *list, int (*compare)(const void *a, const void *b));

bool texts_have(const struct texts *texts, const char *text);

/* Unlike a list, this holds the values themselves, so only one of its copies may grow. */
struct numbers {
    double *items;
    size_t count, capacity;
};

void numbers_add(struct numbers *numbers, double value);
