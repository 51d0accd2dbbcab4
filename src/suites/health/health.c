/* The health suite, which burns in each node by itself with AGFHC, TransferBench and RVS. */
#include "base/number.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/suggest.h"
#include "runs/read/patterns.h"
#include "suites/bring_up/bring_up.h"
#include "suites/health/fields.h"
#include "training/container/shell.h"
#include "training/jobs/shared_rules.h"
#include "training/limits/checks.h"

extern const Suite HEALTH_SUITE;

static const HealthFields *health_of(const Config *config) {
    return config_fields(config, &HEALTH_SUITE);
}

static bool is_absent(const Value *value) {
    return !value || value->state == VALUE_ABSENT;
}

/* ---- The runs, and the keys that only some of them read ---- */

enum { MAX_NEEDS = 3 };

typedef struct {
    const char *name, *block;
    const char *needs[MAX_NEEDS]; /* beside the block's required keys */
    size_t own;                   /* of an installer: so many of `needs` serve it alone, and show that it is meant */
} Run;

static const Run RUNS[] = {
    {"install_agfhc", "agfhc", {"package_tar_ball", "install_dir"}, 2},
    {"agfhc_cvs", "agfhc", {"hbm_test_duration"}, 0},
    {"csp_qual_agfhc", "agfhc", {"log_dir"}, 0},
    {"install_transferbench", "transferbench", {"git_install_path", "git_url", "git_tag"}, 3},
    {"transferbench_cvs", "transferbench", {NULL}, 0},
    {"install_rvs", "rvs", {"git_install_path", "config_path_mi300x", "config_path_default"}, 2},
    {"rvs_cvs", "rvs", {NULL}, 0},
};

static bool offers_run(const Config *config, const char *name) {
    const Run *run = RUNS;
    while (!str_equal(run->name, name))
        run++;
    const Value *block = value_member(config->self, run->block);
    bool complete = given(block);
    for (size_t i = 0; complete && i < MAX_NEEDS && run->needs[i]; i++)
        complete = given(value_member(block, run->needs[i]));
    return complete;
}

static void check_needs(const Config *config, const Run *run) {
    const Value *block = value_member(config->self, run->block);
    const char *effect = str_concat(config->arena, run->name, " would stop on an exception", "");
    bool meant = is_run_asked(config, run->name);
    if (meant && is_absent(block))
        report_missing(config->diag, CVSCONF_ERROR, config->self, field_named(config->self->field, run->block), effect);
    if (!given(block))
        return;
    for (size_t i = 0; i < run->own; i++)
        meant |= json_get(block->node, run->needs[i]) != NULL;
    for (size_t i = 0; i < MAX_NEEDS && run->needs[i] && (meant || !run->own); i++) {
        if (is_absent(value_member(block, run->needs[i])))
            report_missing(config->diag, error_if(meant), block, field_named(block->field, run->needs[i]), effect);
    }
}

static void check_runs(const Config *config) {
    for (size_t i = 0; i < COUNT_OF(RUNS); i++)
        check_needs(config, &RUNS[i]);
}

static const Check CHECK_RUNS = {.of_config = check_runs};

/* ---- Paths ---- */

static const Rule RULE_INSTALL_PATH = {
    .name = "install-path",
    .severity = CVSCONF_WARNING,
    .summary = "a program that is run from elsewhere than it is built",
    .why = "install_transferbench builds in the folder TransferBench under git_install_path, and transferbench_cvs "
           "runs the program in path. If they differ, the tests find no program, or measure another one.",
    .wrong = "\"git_install_path\": \"/opt/tools\", \"path\": \"/opt/tools\"",
    .right = "\"git_install_path\": \"/opt/tools\", \"path\": \"/opt/tools/TransferBench\"",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/tests/health/transferbench_cvs.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/tests/health/install/install_transferbench.py", ONLY_READ}},
};

static const Deletion LOGS = {.rule = &RULE_DELETED_FOLDER,
                              .action = "csp_qual_agfhc runs sudo rm -rf on log_dir",
                              .where = "on every node",
                              .example = "\"/root/agfhc_logs\"",
                              .word = "agfhc",
                              .flags = DELETION_AS_ROOT | DELETION_WANTS_WORD};

#define CLONE_DELETION(command, name)                                                                                  \
    {                                                                                                                  \
        .rule = &RULE_DELETED_FOLDER, .action = command " on git_install_path/" name,                                  \
        .example = "\"/home/{user-id}/INSTALL\"", .below = (name)                                                      \
    }

static const Deletion TRANSFERBENCH_CLONE = CLONE_DELETION("install_transferbench runs rm -rf", "TransferBench");
static const Deletion ROCBLAS_CLONE = CLONE_DELETION("install_rocblas runs sudo rm -rf", "rocBLAS");

static void check_rocblas_clone(const Config *config, const Value *block) {
    const JsonNode *node = given(block) ? json_get(block->node, "git_install_path") : NULL;
    if (!json_is(node, CVSCONF_STRING))
        return;
    Value *folder = schema_value(config->arena, &STRING_ITEM, block, node->text);
    folder->node = node;
    folder->key = node->key;
    check_deleted_in_file(config, &ROCBLAS_CLONE, folder, NULL);
}

static void check_built_program(const Config *config, const Value *path, const Value *parent) {
    Arena *arena = config->arena;
    const char *run = shell_value(arena, path), *folder = shell_value(arena, parent);
    const char *built = folder ? path_normal(arena, path_join(arena, folder, "TransferBench")) : NULL;
    if (!run || !built || str_equal(path_normal(arena, run), built))
        return;
    Finding *finding =
        config_report_exclusive(config, &RULE_INSTALL_PATH, CVSCONF_WARNING, path,
                                "the installer builds TransferBench in %s, but the tests would run it from %s",
                                quoted(arena, built), quoted(arena, run));
    finding_help(finding_explained_by(finding, parent), "write git_install_path with /TransferBench after it");
}

static void check_paths(const Config *config) {
    const HealthFields *health = health_of(config);
    const Agfhc *agfhc = &health->agfhc;
    const TransferBench *bench = &health->transferbench;
    const Rvs *rvs = &health->rvs;
    check_deleted_in_file(config, &LOGS, agfhc->log_dir, NULL);
    check_deleted_in_file(config, &TRANSFERBENCH_CLONE, bench->git_install_path, bench->path);
    check_rocblas_clone(config, health->rocblas);
    const Value *const pasted[] = {agfhc->path,           agfhc->package_tar_ball, agfhc->install_dir,
                                   bench->path,           bench->rocm_path,        rvs->path,
                                   rvs->git_install_path, rvs->config_path_mi300x, rvs->config_path_default,
                                   rvs->rocm_path};
    for (size_t i = 0; i < COUNT_OF(pasted); i++)
        check_shell_text(config, pasted[i]);
    check_built_program(config, bench->path, bench->git_install_path);
}

static const Check CHECK_PATHS = {
    .of_config = check_paths,
    .rules = {&RULE_DELETED_FOLDER, &RULE_INSTALL_PATH, &RULE_SHELL_TEXT, &RULE_SHELL_EXPANSION}};

/* ---- AGFHC and TransferBench ---- */

static void check_duration(const Config *config, const Value *duration) {
    if (duration->node && !duration->node->faulty && !is_three_numbers(duration->node->text, ':'))
        finding_help(config_error(config, &RULE_BAD_VALUE, duration,
                                  "hbm_test_duration must be hours:minutes:seconds, not %s; the HBM test would stop",
                                  node_in_message(config->arena, duration->node)),
                     "write all three in digits, such as \"00:05:00\" for five minutes");
}

static void check_tag(const Config *config, const Value *tag) {
    if (given(tag) && (str_listed(tag->text, STRINGS("main", "master", "develop", "HEAD")) ||
                       (strlen(tag->text) >= 7 && str_consists_of(tag->text, DIGITS "abcdef"))))
        finding_help(config_warning(config, &RULE_BAD_VALUE, tag,
                                    "%s looks like a branch or a commit; the installer fails unless it is a tag",
                                    quoted(config->arena, tag->text)),
                     "write %s", field_advice(config->arena, tag->field));
}

/* A count from 1, or a list such as "0-1,4". */
static bool is_cpu_count(Arena *arena, const char *text) {
    int64_t first, last;
    char *rest = str_trimmed(arena, text);
    if (parse_digits(rest, &first))
        return first > 0;
    while (rest) {
        char *end = str_trimmed(arena, str_split(&rest, ','));
        if (!parse_digits(str_split(&end, '-'), &first) || (end && (!parse_digits(end, &last) || last < first)))
            return false;
    }
    return true;
}

static void check_environment(const Config *config, const TransferBench *bench) {
    const Value *count = bench->num_cpu_devices, *env = json_is_truthy(bench->env->node) ? bench->env : bench->env_vars;
    if (given(count) && count->text[0] && !is_cpu_count(config->arena, count->text))
        finding_help(config_error(config, &RULE_BAD_VALUE, count,
                                  "%s is no count and no list of NUMA nodes; every TransferBench test would stop",
                                  node_in_message(config->arena, count->node)),
                     "write a count from 1, or a list such as \"0-1,4\"");
    JSON_EACH (variable, given(env) ? env->node : NULL) {
        if (!variable->faulty_key && (is_digit(variable->key[0]) || !str_is_alphanumeric(variable->key, "_")))
            finding_help(diag_error(config->diag, &RULE_BAD_VALUE, json_key_place(config->arena, variable),
                                    "%s is no name for a variable; every TransferBench test would stop",
                                    quoted(config->arena, variable->key)),
                         "use letters, digits and underscores, and no digit first");
    }
}

static void check_floors(const Config *config, const Floors *floors) {
    if (!given(floors->self))
        return;
    VALUE_EACH (floor, floors->self) {
        if (given(floor) && floor->field->type == FIELD_NUMBER && floor->number <= 0)
            finding_help(config_warning(config, &RULE_GATE_CANNOT_FAIL, floor,
                                        "%s is a minimum, so at %.40s any bandwidth passes", floor->key, floor->text),
                         "write %s", floor->field->about);
    }
    const Value *per_link = floors->gpu_to_gpu_a2a_per_link_min, *total = floors->gpu_to_gpu_a2a_rtotal;
    if (is_absent(per_link) && is_absent(floors->gpu_to_gpu_a2a_avg))
        report_missing(config->diag, error_if(is_absent(total)), floors->self, per_link->field,
                       is_absent(total) ? "so is gpu_to_gpu_a2a_rtotal, and the a2a test would fail in any CVS"
                                        : "from CVS 0.3 the a2a test would fail");
    else if (is_absent(total))
        finding_help(
            unless_misplaced(config_warning(config, &RULE_OLDER_CVS, total,
                                            "%s is missing; in CVS 0.2 the a2a test would stop on an exception",
                                            total->key),
                             total),
            "add \"%s\": %s", total->key, total->field->about);
}

static void check_values(const Config *config) {
    const HealthFields *health = health_of(config);
    check_duration(config, health->agfhc.hbm_test_duration);
    check_tag(config, health->transferbench.git_tag);
    check_environment(config, &health->transferbench);
    check_floors(config, &health->transferbench.results);
}

static const Check CHECK_VALUES = {.of_config = check_values, .rules = {&RULE_GATE_CANNOT_FAIL, &RULE_OLDER_CVS}};

/* ---- RVS ---- */

/* The row for levels 1 to 5, and then the six of level 0. */
static const char *const ROW_NAMES[] = {"level_config", "mem_test",    "gst_single",   "iet_stress",
                                        "pebb_single",  "pbqt_single", "babel_stream", NULL};
enum { LEVEL_ROW, ROWS = COUNT_OF(ROW_NAMES) - 1, DEFAULT_LEVEL = 4, MAX_LEVEL = 5, UNKNOWN_LEVEL = -1 };

/* Returns the level that runs. CVS takes what Python's int() makes of the value, and the default if that fails. */
static int check_level(const Config *config, const Value *level) {
    if (!given(level))
        return usable(level) ? DEFAULT_LEVEL : UNKNOWN_LEVEL;
    double number = level->node->number;
    const bool read = level->node->type != CVSCONF_STRING ||
                      (!strpbrk(level->text, ".eE") && parse_number(str_trimmed(config->arena, level->text), &number));
    const int runs = read && number > -1 && number < MAX_LEVEL + 1 ? (int)number : DEFAULT_LEVEL;
    if (!read || runs != number || level->node->type == CVSCONF_BOOL)
        finding_help(config_warning(config, &RULE_BAD_VALUE, level,
                                    "rvs_test_level must be a whole number from 0 to 5, not %s; CVS would run level %d",
                                    node_in_message(config->arena, level->node), runs),
                     "write %s", level->field->about);
    return runs;
}

/* The first set of characters that was meant as a word in brackets, as in [ERROR\s*], or NULL. `alone` says that it is
 * a whole alternative, which then matches any one of the word's letters. */
static const char *bracketed_word(Arena *arena, const char *text, bool *alone) {
    size_t depth = 0;
    for (const char *at = text; *at; at += 1 + (*at == '\\' && at[1])) {
        depth = *at == '(' ? depth + 1 : depth - (*at == ')' && depth);
        if (*at != '[')
            continue;
        const char *word = at + 1 + strspn(at + 1, " ");
        const size_t letters = strspn(word, LOWER_CASE UPPER_CASE);
        const char *end = word + letters + strspn(word + letters, " \\s*+:");
        if (letters >= 3 && *end == ']') {
            const char *next = end + (str_starts(end, "].*") ? 3 : 1);
            *alone = depth == 0 && (at == text || at[-1] == '|') && (!*next || *next == '|');
            if (*alone || (letters > 3 && !is_one_of(end[1], "*+?{")))
                return arena_copy(arena, at + 1, (size_t)(end - at) - 1);
        }
        at += strcspn(at, "]") - 1;
    }
    return NULL;
}

static void check_pattern(const Config *config, const Value *value, cvsconf_severity severity) {
    if (!given(value))
        return;
    Arena *arena = config->arena;
    const RegexVerdict pattern = regex_check(arena, value->text);
    bool alone = false;
    const char *word = bracketed_word(arena, value->text, &alone);
    if (pattern.fault)
        finding_help(config_report(config, &RULE_ERROR_PATTERN, severity, value,
                                   "in this regular expression %s; the test would stop once RVS has run",
                                   pattern.fault->what),
                     "%s", pattern.fault->help);
    else if (pattern.matches_empty)
        finding_help(config_report(config, &RULE_ERROR_PATTERN, severity, value,
                                   "this pattern matches empty text, and so any output; every node would fail"),
                     "delete a stray |, and give each alternative some text that must be there");
    else if (word)
        finding_help(config_report(config, &RULE_ERROR_PATTERN, alone ? severity : CVSCONF_WARNING, value,
                                   "the brackets around %s stand for any one of its letters; %s", quoted(arena, word),
                                   alone ? "every node would fail" : "the pattern would not match the word"),
                     "write \\\\[ and \\\\] for the brackets themselves");
    else if (strchr(value->text, '\b'))
        finding_help(config_warning(config, &RULE_ERROR_PATTERN, value,
                                    "to JSON, \\b is a backspace, so the pattern would miss the error"),
                     "for a word's edge, write \\\\b");
}

/* Reports the key of the other kind of row. One that is misspelt has a finding already. */
static void report_other_key(const Config *config, const Value *other, cvsconf_severity severity, const char *effect,
                             const char *help) {
    if (!other->node->faulty && str_equal(other->node->key, other->key))
        finding_help(diag_report(config->diag, &RULE_UNKNOWN_KEY, severity, json_key_place(config->arena, other->node),
                                 "CVS does not read %s in this row, so %s", other->key, effect),
                     "%s", help);
}

#define MISSES_PASS "a GPU that misses its target would pass"

static void report_no_patterns(const Config *config, const Value *at, const char *cause, const char *start,
                               const char *end) {
    finding_help(config_warning(config, &RULE_GATE_CANNOT_FAIL, at,
                                "%s, so only a crash of RVS would be noticed: " MISSES_PASS, cause),
                 "add %s\"fail_regex_patterns\": %s%s", start,
                 field_named(health_of(config)->rvs.tests->field->item, "fail_regex_patterns")->example, end);
}

static void check_level_row(const Config *config, const RvsRow *row, int level) {
    const Value *patterns = row->fail_regex_patterns;
    if (given(patterns) && patterns->first) {
        VALUE_EACH (pattern, patterns)
            check_pattern(config, pattern, error_if(level != 0));
    } else if (!is_absent(patterns) && !given(patterns)) {
        return;
    } else if (row->fail_regex_pattern) {
        report_other_key(config, row->fail_regex_pattern, error_if(level != 0), MISSES_PASS,
                         "write fail_regex_patterns, with a list of patterns");
    } else if (level > 0 && !json_has_faulty_key(row->self->node)) {
        report_no_patterns(config, patterns ? patterns : row->self, "level_config has no patterns", "", "");
    }
}

static void check_single_row(const Config *config, const RvsRow *row, int level) {
    const Value *pattern = row->fail_regex_pattern;
    if (pattern && !given(pattern) && !pattern->node->faulty)
        finding_help(config_error(config, &RULE_WRONG_TYPE, pattern,
                                  "fail_regex_pattern must be a string, not %s; the test would stop once RVS has run",
                                  node_in_message(config->arena, pattern->node)),
                     "write one pattern, with | between its alternatives");
    else if (!pattern && given(row->fail_regex_patterns))
        report_other_key(config, row->fail_regex_patterns, CVSCONF_ERROR, "only a bracketed ERROR would fail a node",
                         "write fail_regex_pattern, with one pattern that has | between its alternatives");
    check_pattern(config, pattern, CVSCONF_ERROR);
    if (level == 0 && !row->config_file && !json_has_faulty_key(row->self->node))
        report_missing(config->diag, CVSCONF_ERROR, row->self, field_named(row->self->field, "config_file"),
                       "that test would fail");
}

static size_t row_index(const char *name) {
    size_t index = 0;
    while (index < ROWS && !(name && str_equal(name, ROW_NAMES[index])))
        index++;
    return index;
}

/* Checks the first row of each name, and marks it in `seen`. Returns false if some row's name cannot be told. */
static bool check_named_rows(const Config *config, const Value *tests, int level, bool *seen) {
    bool legible = true;
    VALUE_EACH (item, tests) {
        const RvsRow *row = item->members;
        const size_t index = row_index(value_string(row->name));
        legible &= given(row->name);
        if (given(item) && !row->name && !json_has_faulty_key(item->node))
            report_missing(config->diag, CVSCONF_ERROR, item, field_named(item->field, "name"),
                           "a test that looks for its row would stop here");
        if (index == ROWS)
            continue;
        if (seen[index])
            finding_help(config_warning(config, &RULE_NO_EFFECT, row->name,
                                        "CVS reads only the first row for %s, and ignores this one", row->name->text),
                         "keep one of the two");
        else
            (index == LEVEL_ROW ? check_level_row : check_single_row)(config, row, level);
        seen[index] = true;
    }
    return legible;
}

/* A name that misspells one which is not `seen` stands for it, so that the row is not also missing. */
static void check_other_name(const Config *config, const Value *name, int level, bool *seen) {
    Arena *arena = config->arena;
    const char *meant = suggest(name->text, ROW_NAMES);
    const size_t index = row_index(meant);
    const bool replaces = meant && !seen[index] && is_near_miss(name->text, meant);
    const bool fails = replaces && index != LEVEL_ROW && level == 0;
    const bool ungated = replaces && index == LEVEL_ROW && level > 0;
    Finding *finding = config_report(config, replaces ? &RULE_BAD_VALUE : &RULE_NO_EFFECT, error_if(fails), name,
                                     "CVS has no test %s, and ignores this row%s", quoted(arena, name->text),
                                     fails     ? "; the test that lacks its row would fail"
                                     : ungated ? "; without level_config, " MISSES_PASS
                                               : "");
    finding_suggest(finding, replaces ? meant : NULL,
                    str_concat(arena, "delete it, or name it ", word_list(arena, ROW_NAMES, "or"), ""));
    if (replaces)
        seen[index] = true;
}

static void check_rvs(const Config *config) {
    const Rvs *rvs = &health_of(config)->rvs;
    const int level = check_level(config, rvs->rvs_test_level);
    if (level == 0 && is_absent(rvs->config_path_default))
        report_missing(config->diag, CVSCONF_ERROR, rvs->self, rvs->config_path_default->field,
                       "at level 0 each test would stop on an exception");
    bool seen[ROWS] = {0};
    const bool legible = check_named_rows(config, rvs->tests, level, seen);
    VALUE_EACH (item, rvs->tests) {
        const Value *name = ((const RvsRow *)item->members)->name;
        if (given(name) && row_index(name->text) == ROWS)
            check_other_name(config, name, level, seen);
    }
    if (!given(rvs->tests) || !legible)
        return;
    if (level > 0 && !seen[LEVEL_ROW])
        report_no_patterns(config, rvs->tests, "there is no row level_config", "{\"name\": \"level_config\", ", "}");
    const char *lacking[ROWS] = {0};
    size_t count = 0;
    for (size_t i = LEVEL_ROW + 1; i < ROWS && level == 0; i++) {
        if (!seen[i])
            lacking[count++] = ROW_NAMES[i];
    }
    if (count)
        finding_help(config_error(config, &RULE_MISSING_KEY, rvs->tests,
                                  "level 0 runs all six tests, and one without a row fails; there is none for %s",
                                  word_list(config->arena, lacking, "or")),
                     "add a row with the test's name and its config_file, or use a level from 1 to 5");
}

static const Check CHECK_RVS = {.of_config = check_rvs,
                                .rules = {&RULE_ERROR_PATTERN, &RULE_GATE_CANNOT_FAIL, &RULE_NO_EFFECT}};

const Suite HEALTH_SUITE = {
    BRING_UP_SUITE("health", "a config of CVS's health suite", HEALTH_BLOCK),
    .stage = STAGE_HEALTH,
    .run_names = STRINGS("install_agfhc", "agfhc_cvs", "csp_qual_agfhc", "install_transferbench", "transferbench_cvs",
                         "install_rvs", "rvs_cvs"),
    .checks = (const Check *const[]){&CHECK_RUNS, &CHECK_PATHS, &CHECK_VALUES, &CHECK_RVS, NULL},
    .offers_run = offers_run,
};
