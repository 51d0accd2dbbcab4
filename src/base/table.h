/* Rows of text in aligned columns. The first row is the heading. */
#ifndef CVSCONF_BASE_TABLE_H
#define CVSCONF_BASE_TABLE_H

#include "base/text.h"

typedef struct {
    Arena *arena;
    size_t columns;
    struct TableCell *cells;
    size_t count;
} Table;

/* `heading` names the columns, with "|" between them. */
Table table_new(Arena *arena, const char *heading);

/* Fills the next cell, row by row. */
void table_add(Table *table, const char *format, ...) PRINTF_LIKE(2, 3);

/* Styles the cell that was added last. */
void table_style(Table *table, Style style);

/* Whether each row would take one line. */
bool table_fits(const Table *table, size_t indent, const Text *out);

/* Where `out` has a width, a row that is too long for it takes several lines. */
void table_write(const Table *table, size_t indent, Text *out);

/* As table_write(), with the lines that `write_below` adds under each row. The row after the heading is number 0. */
typedef void TableRowNotes(const void *data, size_t row, Text *out);
void table_write_with_notes(const Table *table, size_t indent, TableRowNotes *write_below, const void *data, Text *out);

#endif
