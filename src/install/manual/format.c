/* Writes cvsconf(5) at build time: a page of prose, with the library's field tables in place of its marks. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/str.h"
#include "cli/generate/roff.h"
#include "config/cluster_fields.h"
#include "suites/registry.h"
#include "training/limits/thresholds.h"
#include "type_name.h"

#define MARK ".\\\" fields "
#define put(...) ((void)printf(__VA_ARGS__))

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
static void write_table(const char *name, uint64_t *written) {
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

int main(int count, char **arguments) {
    if (count != 3 || !freopen(arguments[1], "r", stdin) || !freopen(arguments[2], "w", stdout)) {
        (void)fputs("usage: cvsconf-format-manual PROSE FILE\n", stderr);
        return 2;
    }
    uint64_t written = 0;
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        put("%s", line);
        line[strcspn(line, "\n")] = '\0';
        if (str_starts(line, MARK))
            write_table(line + strlen(MARK), &written);
    }
    return ferror(stdin) || ferror(stdout) || fclose(stdout) != 0 ? 2 : 0;
}
