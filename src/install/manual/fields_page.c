/* Prints docs/fields.md from the library's field tables. A row that is the same in every suite stands once. */
#include <stdio.h>
#include <string.h>

#include "base/str.h"
#include "config/cluster_fields.h"
#include "suites/registry.h"
#include "training/limits/thresholds.h"
#include "type_name.h"

#define put(...) ((void)printf(__VA_ARGS__))

typedef enum { ALL_ROWS, SHARED_ROWS, OWN_ROWS } Rows;

typedef struct {
    Rows rows;
    const Block *blocks[64]; /* whose members are listed already */
    size_t block_count;
} Table;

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

static void write_default(const Field *field) {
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
    write_default(field);
    put(" | ");
    for (const char *c = field->about; c && *c; c++)
        put("%s%c", *c == '<' ? "\\" : "", *c);
    for (const char *const *choice = field->choices; choice && *choice; choice++)
        put("%s`%s`", choice > field->choices ? ", " : field->about ? ": " : "", *choice);
    put(" |\n");
}

/* Whether an earlier object of the table has these members too. If not, it remembers them. */
static bool is_repeated(Table *table, const Block *block) {
    for (size_t i = 0; i < table->block_count; i++) {
        if (table->blocks[i] == block)
            return true;
    }
    if (table->block_count < COUNT_OF(table->blocks))
        table->blocks[table->block_count++] = block;
    return false;
}

static void write_rows(Table *table, const Field *object, const char *path) {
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

static void write_table(const char *title, const Field *root, Rows rows) {
    put("\n## %s\n\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n", title);
    write_rows(&(Table){.rows = rows}, root, "");
}

int main(void) {
    put("# Fields\n\n`./dev docs` writes this page from the tables in the code, which `cvsconf schema` prints as JSON "
        "Schema. A config has\nthe fields of every suite and those of its own. "
        "[config-format.md](config-format.md#types) explains the types.\n");
    write_table("Every suite", training_suite_at(0)->root, SHARED_ROWS);
    const Suite *suite;
    for (size_t i = 0; (suite = suite_at(i)); i++)
        write_table(suite->name, suite->root, suite->training ? OWN_ROWS : ALL_ROWS);
    write_table("Threshold spec", &SPEC_FIELD, ALL_ROWS);
    write_table("Cluster file", &CLUSTER_ROOT, ALL_ROWS);
    return ferror(stdout) || fclose(stdout) != 0 ? 2 : 0;
}
