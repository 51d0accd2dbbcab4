/* The templates to which a suite points its older configs are those of its manifest. */
#include "commands/catalog.h"
#include "suites/registry.h"
#include "support/support.h"
#include "training/recognition.h"

static const char *name_of(Arena *arena, const Suite *suite, const ModelTemplates *row, bool distributed) {
    if (!(distributed ? row->distributed : row->single))
        return NULL;
    return arena_format(arena, "training/%s/%s_%s_%s_%s.json", suite->name, row->gpu_family, suite->name, row->model,
                        distributed ? "distributed" : "single");
}

static bool is_in_catalog(const char *path) {
    const Entry *entry = CATALOG;
    while (entry->file && !str_equal(entry->file->path, path))
        entry++;
    return entry->file;
}

TEST(each_row_names_templates_that_exist) {
    const Suite *suite;
    for (size_t i = 0; (suite = training_suite_at(i)); i++) {
        for (const ModelTemplates *row = suite->training->recognition->templates; row && row->model; row++) {
            for (int distributed = 0; distributed < 2; distributed++) {
                const char *path = name_of(arena, suite, row, distributed);
                if (path && !is_in_catalog(path))
                    fail_test("the Recognition of %s names %s, which no manifest has", suite->name, path);
            }
        }
    }
}

TEST(each_template_has_a_row) {
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        const Suite *suite = entry_suite(arena, entry);
        bool found = !suite->training->recognition->older_formats;
        for (const ModelTemplates *row = suite->training->recognition->templates; row && row->model; row++) {
            const char *path = name_of(arena, suite, row, entry->distributed);
            found |= path && str_equal(path, entry->file->path);
        }
        if (!found)
            fail_test("add %s to the templates in the Recognition of %s", entry->file->path, suite->name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(each_row_names_templates_that_exist),
                                       BENCH_TEST(each_template_has_a_row)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
