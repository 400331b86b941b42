#include "core/list.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"

static void *moved(const void *items, size_t count, size_t capacity, size_t item_bytes)
{
    void *room = arena_alloc(capacity * item_bytes);
    return count ? memcpy(room, items, count * item_bytes) : room;
}

void *list_add_slot(void *any_list)
{
    struct list *list = any_list;
    /* A slot that is in use beyond our end belongs to a copy of this list. */
    if (list->count >= list->capacity || list->items[list->count]) {
        list->capacity = 2 * list->count + 2;
        list->items = moved(list->items, list->count, list->capacity, sizeof(void *));
    }
    return &list->items[list->count++];
}

struct placed {
    void *item;
    size_t place;
    int (*compare)(const void *a, const void *b);
};

static int by_item_then_place(const void *a, const void *b)
{
    const struct placed *x = a, *y = b;
    int order = x->compare(x->item, y->item);
    return order ? order : (x->place > y->place) - (x->place < y->place);
}

void list_sort(void *any_list, int (*compare)(const void *a, const void *b))
{
    struct list *list = any_list;
    AUTO_FREE struct placed *all = xcalloc(list->count + 1, sizeof *all);
    for (size_t i = 0; i < list->count; i++)
        all[i] = (struct placed){list->items[i], i, compare};
    qsort(all, list->count, sizeof *all, by_item_then_place);
    list->capacity = list->count;
    list->items = arena_alloc(list->count * sizeof(void *));
    for (size_t i = 0; i < list->count; i++)
        list->items[i] = all[i].item;
}

bool texts_have(const struct texts *texts, const char *text)
{
    EACH(item, *texts)
        if (text_equal(item, text))
            return true;
    return false;
}

void numbers_add(struct numbers *numbers, double value)
{
    if (numbers->count >= numbers->capacity) {
        numbers->capacity = 2 * numbers->count + 8;
        numbers->items = moved(numbers->items, numbers->count, numbers->capacity, sizeof value);
    }
    numbers->items[numbers->count++] = value;
}
