/* cvsconf-fields-page documents the library's field tables. Without arguments it prints docs/reference/fields.md. With
 * PROSE FILE it writes the man page cvsconf(5). It runs at build time, and is not installed. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/str.h"
#include "cli/roff.h"
#include "config/cluster.h"
#include "suites/registry.h"
#include "training/limits/thresholds.h"

#define put(...) ((void)printf(__VA_ARGS__))

/* Without a default case, a new type is a compiler warning. */
static const char *type_name(FieldType type) {
    switch (type) {
    case FIELD_STRING_OR_NUMBER:
        return "string or number";
    case FIELD_STRING:
        return "string";
    case FIELD_BOOL:
    case FIELD_FLAG:
        return "bool";
    case FIELD_JSON_BOOL:
        return "true or false";
    case FIELD_BOOL_STRING:
    case FIELD_WORD_SWITCH:
        return "\"True\" or \"False\"";
    case FIELD_INT:
        return "int";
    case FIELD_NUMBER:
        return "number";
    case FIELD_COUNT:
        return "count";
    case FIELD_COUNT_STRING:
        return "count, quoted";
    case FIELD_SWITCH:
        return "switch";
    case FIELD_SCALAR:
        return "string, number or bool";
    case FIELD_STRING_OR_OBJECT:
        return "string or object";
    case FIELD_LIST:
        return "list";
    case FIELD_OBJECT:
        return "object";
    case FIELD_ANY:
        break;
    }
    return "any value";
}

/* docs/reference/fields.md, where a row that every suite has stands once */

typedef enum { ALL_ROWS, SHARED_ROWS, OWN_ROWS } RowFilter;

typedef struct {
    RowFilter rows;
    const Block *blocks[64]; /* whose members are listed already */
    size_t block_count;
} FieldTable;

static bool same_text(const char *a, const char *b) {
    return str_equal(a ? a : "", b ? b : "");
}

static bool same_row(const Field *a, const Field *b) {
    return a->type == b->type && (a->flags & FIELD_REQUIRED) == (b->flags & FIELD_REQUIRED) &&
           a->choices == b->choices && same_text(a->fallback, b->fallback) && same_text(a->about, b->about);
}

/* The row at a dotted path, or NULL. */
static const Field *field_at(const Field *field, const char *path) {
    while (field && *path) {
        char key[256];
        const size_t length = strcspn(path, ".");
        (void)snprintf(key, sizeof key, "%.*s", (int)length, path);
        field = field->block ? field_named(field, key) : NULL;
        path += length + (path[length] == '.');
    }
    return field;
}

static bool is_shared(const Field *field, const char *path) {
    const Suite *suite;
    for (size_t i = 0; (suite = training_suite_at(i)); i++) {
        const Field *other = field_at(suite->root, path);
        if (!other || !same_row(field, other))
            return false;
    }
    return true;
}

static void write_default_cell(const Field *field) {
    if (field->flags & FIELD_REQUIRED) {
        put("required");
    } else if (field->fallback && field->fallback[0]) {
        put("`");
        for (const char *c = field->fallback; *c; c++) {
            if (*c == ',' && field->type == FIELD_LIST)
                put("`, `");
            else
                put("%c", *c);
        }
        put("`");
    }
}

static void write_row(const Field *field, const char *path) {
    put("| `%s` | %s | ", path, type_name(field->type));
    write_default_cell(field);
    put(" | ");
    for (const char *c = field->about; c && *c; c++)
        put("%s%c", *c == '<' ? "\\" : "", *c);
    for (const char *const *choice = field->choices; choice && *choice; choice++)
        put("%s`%s`", choice > field->choices ? ", " : field->about ? ": " : "", *choice);
    put(" |\n");
}

/* Whether an earlier object of the table has these members too. If not, it remembers them. */
static bool is_repeated(FieldTable *table, const Block *block) {
    for (size_t i = 0; i < table->block_count; i++) {
        if (table->blocks[i] == block)
            return true;
    }
    if (table->block_count < COUNT_OF(table->blocks))
        table->blocks[table->block_count++] = block;
    return false;
}

static void write_rows(FieldTable *table, const Field *object, const char *path) {
    for (size_t i = 0; object->block && i < object->block->count; i++) {
        const Field *field = &object->block->fields[i];
        char name[256];
        (void)snprintf(name, sizeof name, "%s%s%s", path, path[0] ? "." : "", field->key);
        const bool lists_members = field->block && !is_repeated(table, field->block);
        /* An optional object says nothing that the rows of its members do not. */
        const bool has_row = !lists_members || field->flags & FIELD_REQUIRED;
        if (has_row && (table->rows == ALL_ROWS || (table->rows == SHARED_ROWS) == is_shared(field, name)))
            write_row(field, name);
        if (lists_members)
            write_rows(table, field, name);
        /* A config's only such items are the bodies of cells, which repeat the keys that they override. */
        if (field->item && table->rows == ALL_ROWS) {
            (void)snprintf(name + strlen(name), sizeof name - strlen(name), ".*");
            write_rows(table, field->item, name);
        }
    }
}

static void write_table(const char *title, const Field *root, RowFilter rows) {
    put("\n## %s\n\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n", title);
    write_rows(&(FieldTable){.rows = rows}, root, "");
}

static void write_markdown(void) {
    put("# Fields\n\n`./dev docs` writes this page from the tables in the code, which `cvsconf schema` prints as JSON "
        "Schema. A config has\nthe fields of every suite and those of its own. "
        "[training.md](../training.md#types) explains the types.\n");
    write_table("Every suite", training_suite_at(0)->root, SHARED_ROWS);
    const Suite *suite;
    for (size_t i = 0; (suite = suite_at(i)); i++)
        write_table(suite->name, suite->root, suite->training ? OWN_ROWS : ALL_ROWS);
    write_table("Threshold spec", &SPEC_FIELD, ALL_ROWS);
    write_table("Cluster file", &CLUSTER_ROOT, ALL_ROWS);
}

/* cvsconf(5): a page of prose, with the field tables after its marks */

#define MARK ".\\\" fields "

/* A list's items are set apart, so that a line can break between them. */
static void write_default(const Field *field) {
    put(".br\nDefault:\n");
    for (const char *rest = field->fallback; *rest;) {
        char item[256];
        size_t length = strcspn(rest, field->type == FIELD_LIST ? "," : "");
        length += rest[length] == ',';
        (void)snprintf(item, sizeof item, "%.*s", (int)length, rest);
        roff_literal(item);
        rest += length;
    }
}

static void write_field(const Field *field, const char *name) {
    put(".TP\n\\fB%s\\fR (%s%s)\n", name, type_name(field->type), field->flags & FIELD_REQUIRED ? ", required" : "");
    if (field->about)
        roff_prose(field->about);
    if (field->choices)
        put(".br\nOne of:\n");
    for (const char *const *choice = field->choices; choice && *choice; choice++)
        roff_literal(*choice);
    if (field->fallback && field->fallback[0])
        write_default(field);
}

static void write_members(const Field *object, const char *path) {
    for (size_t i = 0; object->block && i < object->block->count; i++) {
        const Field *field = &object->block->fields[i];
        char name[256];
        (void)snprintf(name, sizeof name, "%s%s%s", path, path[0] ? "." : "", field->key);
        write_field(field, name);
        write_members(field, name);
    }
}

static void write_heading(const char *suite_name) {
    put(".SH ");
    for (const char *c = suite_name; *c; c++)
        put("%c", toupper((unsigned char)*c));
    put(" CONFIG\n");
}

/* Writes the table that a mark asks for: a suite's by its name, that of a threshold's "spec" or of the "cluster" file,
 * or those of the "other suites", which have no section in the prose. `written` has a bit for each suite. */
static void write_marked_fields(const char *name, uint64_t *written) {
    if (str_equal(name, "spec"))
        write_members(&SPEC_FIELD, "");
    if (str_equal(name, "cluster"))
        write_members(&CLUSTER_ROOT, "");
    const Suite *suite;
    for (size_t i = 0; (suite = suite_at(i)); i++) {
        const bool is_other = str_equal(name, "other suites") && !(*written >> i & 1);
        if (!is_other && !str_equal(name, suite->name))
            continue;
        if (is_other)
            write_heading(suite->name);
        write_members(suite->root, "");
        *written |= UINT64_C(1) << i;
    }
}

static void write_man_page(void) {
    uint64_t written = 0;
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        put("%s", line);
        line[strcspn(line, "\n")] = '\0';
        if (str_starts(line, MARK))
            write_marked_fields(line + strlen(MARK), &written);
    }
}

int main(int count, char **arguments) {
    if (count == 1) {
        write_markdown();
    } else if (count == 3 && freopen(arguments[1], "r", stdin) && freopen(arguments[2], "w", stdout)) {
        write_man_page();
    } else {
        (void)fputs("usage: cvsconf-fields-page [PROSE FILE]\n", stderr);
        return 2;
    }
    return ferror(stdin) || ferror(stdout) || fclose(stdout) != 0 ? 2 : 0;
}
