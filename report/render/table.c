#include "report/render/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/units.h"

struct table table_new(const struct column *columns)
{
    struct table table = {.columns = columns};
    while (columns[table.width].title)
        table.width++;
    return table;
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i].text);
    free(table->cells);
    table->cells = NULL;
    table->count = 0;
}

struct cell *table_text(struct table *table, const char *text)
{
    /* Room doubles whenever the count reaches a power of two. */
    if ((table->count & (table->count - 1)) == 0)
        table->cells = xreallocarray(table->cells, table->count * 2 + 1, sizeof *table->cells);
    struct cell *cell = &table->cells[table->count++];
    *cell = (struct cell){.text = text && *text ? xstrdup(text) : NULL};
    return cell;
}

struct cell *table_format(struct table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    return table_text(table, text);
}

struct cell *table_rate(struct table *table, double bytes_per_second)
{
    return table_text(table, bytes_per_second > 0 ? units_rate(bytes_per_second).text : NULL);
}

/* With the digits of a measurement, which units_bit_rate trims. */
struct cell *table_bit_rate(struct table *table, double bytes_per_second)
{
    if (!(bytes_per_second > 0))
        return table_text(table, NULL);
    struct units_text rate = units_rate(bytes_per_second * 8);
    return table_format(table, "%.*sbit/s", (int)strcspn(rate.text, "B"), rate.text);
}

struct cell *table_bytes(struct table *table, double bytes)
{
    return table_text(table, bytes > 0 ? units_decimal(bytes).text : NULL);
}

struct cell *table_latency(struct table *table, double ns)
{
    return table_text(table, ns > 0 ? units_duration(ns / 1e9).text : NULL);
}

struct cell *table_per_second(struct table *table, double events)
{
    if (!(events > 0))
        return table_text(table, NULL);
    return table_format(table, events < 100 || events > 1e12 ? "%.3g" : "%.0f", events);
}

struct cell *table_percent(struct table *table, double fraction)
{
    if (!(fraction > 0 && fraction < 1e6))
        return table_text(table, NULL);
    return table_format(table, fraction < 0.1 ? "%.1f%%" : "%.0f%%", fraction * 100);
}

struct cell *table_bar(struct table *table, double share, double mark)
{
    struct cell *cell = table_text(table, NULL);
    cell->bar = share > 0 ? fmin(share, 1) : 0;
    cell->mark = mark > 0 ? fmin(mark, 1) : 0;
    return cell;
}

struct cell *table_field(struct table *table, const json_t *record, const char *key)
{
    if (json_is_number(doc_get(record, key)))
        return table_format(table, "%.12g", doc_real(record, key, 0));
    return table_text(table, doc_str(record, key, NULL));
}

struct cell *table_change(struct table *table, double from, double to)
{
    if (!(from > 0 && to > 0))
        return table_text(table, NULL);
    double percent = round((to / from - 1) * 100);
    if (percent >= 1000)
        return table_format(table, to / from < 1e6 ? "%.0fx" : "%.2gx", to / from);
    return percent == 0 ? table_text(table, "0%") : table_format(table, "%+.0f%%", percent);
}

size_t table_rows(const struct table *table)
{
    return table->width ? table->count / table->width : 0;
}

const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
    return &table->cells[row * table->width + column];
}

bool table_column_used(const struct table *table, size_t column)
{
    for (size_t row = 0; row < table_rows(table); row++) {
        const struct cell *cell = table_cell(table, row, column);
        if (cell->text || cell->bar > 0)
            return true;
    }
    return false;
}
