#include "report/render/table.h"

#include <assert.h>

void table_row(struct table *table)
{
    APPEND(table->rows);
}

struct cell *table_add(struct table *table, const char *title, unsigned flags, const char *text)
{
    assert(table->rows.count);
    struct row *row = table->rows.items[table->rows.count - 1];
    assert(row->count < TABLE_MOST_COLUMNS);
    if (table->rows.count == 1)
        table->columns[table->width++] = (struct column){title, flags};
    assert(text_equal(title, table->columns[row->count].title));
    row->cells[row->count].text = phrase_or(text, NULL);
    return &row->cells[row->count++];
}

struct cell *table_bar(struct table *table, double share, double mark)
{
    struct cell *cell = table_add(table, "", COLUMN_BAR | COLUMN_SPARE, NULL);
    cell->bar = share > 0 ? fmin(share, 1) : 0;
    cell->mark = mark > 0 ? fmin(mark, 1) : 0;
    return cell;
}

bool table_column_used(const struct table *table, size_t column)
{
    EACH(row, table->rows)
        if (row->cells[column].text || row->cells[column].bar > 0)
            return true;
    return false;
}

bool table_used_from(const struct table *table, size_t column)
{
    while (column < table->width && !table_column_used(table, column))
        column++;
    return column < table->width;
}
