#include "base/table.h"

#include "base/str.h"

/* A longer cell pushes its own row aside rather than widening every row. */
enum { WIDEST_COLUMN = 80, WIDEST_NUMBER = 8, GAP = 2, LEAST_ROOM_FOR_PROSE = 32 };

typedef struct TableCell {
    const char *text;
    size_t width;
    Style style;
} TableCell;

typedef struct {
    size_t width;
    bool starts_line; /* each row goes on in a line below, from this column */
} Column;

/* The columns of a cell once it is escaped. Not escaping plain ASCII saves 15% of the instructions of `show`. */
static size_t visible_width(Arena *arena, const char *text) {
    const char *plain = text;
    while (*plain >= ' ' && *plain <= '~' && *plain != '#')
        plain++;
    if (!*plain)
        return (size_t)(plain - text);
    Text visible = text_new(arena);
    text_add_visible(&visible, text, strlen(text));
    return display_width(text_string(&visible), visible.size);
}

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
    const TableCell cell = {text, visible_width(table->arena, text), PLAIN};
    ARENA_PUSH(table->arena, table->cells, table->count, cell);
}

void table_style(Table *table, Style style) {
    table->cells[table->count - 1].style = style;
}

static Column *measure_columns(const Table *table, size_t widest) {
    Column *columns = arena_array(table->arena, table->columns, sizeof *columns);
    for (size_t i = 0; i < table->count; i++) {
        const size_t width = table->cells[i].width;
        Column *column = &columns[i % table->columns];
        if (width > column->width && width <= widest)
            column->width = width;
    }
    return columns;
}

static size_t width_of(const Column *columns, size_t count) {
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        width += columns[i].width + (i ? GAP : 0);
    return width;
}

/* Spreads the columns of a table that is too wide over several lines a row. A first column of names gets a line of its
 * own. A table of up to three columns is left alone if only its last is too long, since that one wraps. */
static void fold_columns(Column *columns, size_t count, size_t room) {
    const bool ends_in_prose = count <= 3 && width_of(columns, count - 1) <= room;
    if (ends_in_prose || width_of(columns, count) <= room)
        return;
    for (size_t i = 1, first = 0; i < count; i++) {
        columns[i].starts_line =
            (i == 1 && columns[0].width > WIDEST_NUMBER) || GAP + width_of(columns + first, i + 1 - first) > room;
        first = columns[i].starts_line ? i : first;
    }
}

/* Whether a last cell that starts at `at` is better off in a line of its own than wrapped in what is left. */
static bool goes_below(const TableCell *cell, size_t at, size_t width) {
    const size_t word = strcspn(cell->text, " ");
    const bool word_fits_only_below = at + word > width && 2 * (size_t)GAP + word < width;
    return width && at + cell->width > width && (at + LEAST_ROOM_FOR_PROSE > width || word_fits_only_below);
}

static void write_row(const Table *table, const TableCell *row, const Column *columns, size_t indent, Text *out) {
    size_t written = 0, at = indent;
    bool below = false;
    for (size_t i = 0; i < table->columns; i++) {
        const TableCell *cell = &row[i];
        const bool last = i + 1 == table->columns;
        if (columns[i].starts_line || (last && i > 0 && goes_below(cell, at, text_width(out)))) {
            at = indent + (columns[i].starts_line ? GAP : 2 * GAP);
            below = true;
        }
        if (cell->width > 0) {
            if (below && written > 0) {
                text_add_char(out, '\n');
                written = 0;
            }
            below = false;
            text_repeat(out, ' ', at - written);
            if (last)
                text_mark(out, WRAP_ALIGN);
            text_say(out, cell->style, "%s", cell->text);
            written = at + cell->width;
        }
        at += GAP + (cell->width < columns[i].width ? columns[i].width : cell->width);
    }
    text_add_char(out, '\n');
}

bool table_fits(const Table *table, size_t indent, const Text *out) {
    return !text_width(out) || indent + width_of(measure_columns(table, SIZE_MAX), table->columns) <= text_width(out);
}

void table_write(const Table *table, size_t indent, Text *out) {
    table_write_with_notes(table, indent, NULL, NULL, out);
}

void table_write_with_notes(const Table *table, size_t indent, TableRowNotes *write_below, const void *data,
                            Text *out) {
    /* A few long labels must not take the room of every value. */
    const size_t taken = indent + GAP + LEAST_ROOM_FOR_PROSE;
    const bool tight = table->columns == 2 && text_width(out) > 2 * taken && !table_fits(table, indent, out);
    Column *columns = measure_columns(table, tight ? text_width(out) - taken : WIDEST_COLUMN);
    if (text_width(out))
        fold_columns(columns, table->columns, text_width(out) - indent);
    for (size_t i = 0; i < table->count; i += table->columns) {
        write_row(table, &table->cells[i], columns, indent, out);
        if (write_below && i > 0)
            write_below(data, i / table->columns - 1, out);
    }
}
