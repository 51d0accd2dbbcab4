#include "base/table.h"

#include "base/str.h"
#include "base/utf8.h"

/* A longer cell pushes its own row aside rather than widening every row. */
enum { WIDEST_COLUMN = 80, GAP = 2 };

typedef struct TableCell {
    const char *text;
    size_t width;
    Style style;
} TableCell;

Table table_new(Arena *arena, const char *heading) {
    Table table = {.arena = arena};
    for (char *rest = arena_string(arena, heading); rest; table.columns++) {
        table_add(&table, "%s", str_split(&rest, '|'));
        table_style(&table, BOLD);
    }
    return table;
}

void table_add(Table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(table->arena, format, arguments);
    va_end(arguments);
    const TableCell cell = {text, utf8_length(text, strlen(text)), PLAIN};
    ARENA_PUSH(table->arena, table->cells, table->count, cell);
}

void table_style(Table *table, Style style) {
    table->cells[table->count - 1].style = style;
}

static void write_row(const Table *table, const TableCell *row, const size_t *widths, size_t indent, Text *out) {
    size_t padding = indent;
    for (size_t column = 0; column < table->columns; column++) {
        const TableCell *cell = &row[column];
        if (cell->width > 0) {
            text_repeat(out, ' ', padding);
            text_say(out, cell->style, "%s", cell->text);
            padding = 0;
        }
        padding += GAP + (cell->width < widths[column] ? widths[column] - cell->width : 0);
    }
    text_add_char(out, '\n');
}

void table_write(const Table *table, size_t indent, Text *out) {
    size_t *widths = arena_array(table->arena, table->columns, sizeof *widths);
    for (size_t i = 0; i < table->count; i++) {
        const size_t width = table->cells[i].width;
        if (width > widths[i % table->columns] && width <= WIDEST_COLUMN)
            widths[i % table->columns] = width;
    }
    for (size_t i = 0; i < table->count; i += table->columns)
        write_row(table, &table->cells[i], widths, indent, out);
}
