/* The steps that judge a case: its findings, its plan and its verdict. */
#include "base/path.h"
#include "document/json/writer.h"
#include "runner/runner.h"

static const char *const SEVERITIES[] = {
    [CVSCONF_NOTE] = "note", [CVSCONF_WARNING] = "warning", [CVSCONF_ERROR] = "error", NULL};

bool is_finding(const Step *step) {
    return step->role == CONFIG && str_listed(step->verb, SEVERITIES);
}

bool is_expectation(const Step *step) {
    static const char *const OTHERS[] = {"passes", "plan", "valid", "invalid", NULL};
    return is_finding(step) || (step->role == CONFIG && str_listed(step->verb, OTHERS));
}

static const char *position_of(Arena *arena, const cvsconf_finding *finding) {
    return arena_format(arena, "%zu:%zu", cvsconf_finding_line(finding), cvsconf_finding_column(finding));
}

static const char *refusal_of(const cvsconf_finding *finding) {
    return cvsconf_finding_refused(finding) ? "refused" : "ignorable";
}

static const char *words_of(Arena *arena, const cvsconf_finding *finding) {
    return arena_format(arena, "%s | %s | %s", cvsconf_finding_message(finding), cvsconf_finding_note(finding),
                        cvsconf_finding_help(finding));
}

static bool is_at(const Trial *trial, const cvsconf_finding *finding, const char *place) {
    Arena *arena = trial->bench->arena;
    const Role role = is_letter(place[0]) ? role_named(cut_at(arena, &place, ":")) : CONFIG;
    const char *name = trial->files[role].name;
    const char *pointer = str_equal(place, "\"\"") ? "" : replace_all(arena, place, "%20", " ");
    return name && str_equal(path_name(cvsconf_finding_file(finding)), path_name(name)) &&
           (str_equal(pointer, "*") || str_equal(pointer, cvsconf_finding_pointer(finding)));
}

static bool matches(const Trial *trial, const cvsconf_finding *finding) {
    Arena *arena = trial->bench->arena;
    const char *phrases = expand_repeats(arena, trial->step->rest), *head = cut_at(arena, &phrases, " ~ ");
    bool same = str_equal(trial->step->verb, SEVERITIES[cvsconf_finding_severity(finding)]) &&
                str_equal(cut_at(arena, &head, " "), cvsconf_finding_rule(finding)) &&
                is_at(trial, finding, cut_at(arena, &head, " "));
    while (same && head[0]) {
        const char *word = cut_at(arena, &head, " ");
        same = str_equal(word, position_of(arena, finding)) || str_equal(word, refusal_of(finding));
    }
    while (same && phrases[0])
        same = strstr(words_of(arena, finding), cut_at(arena, &phrases, " ~ "));
    return same;
}

static bool claim_finding(const Trial *trial, const cvsconf_config *config, bool *claimed) {
    for (size_t i = 0; i < cvsconf_finding_count(config); i++) {
        if (!claimed[i] && matches(trial, cvsconf_finding_at(config, i)))
            return claimed[i] = true;
    }
    return false;
}

static void check_findings(Trial *trial, const Case *spec, const cvsconf_config *config) {
    Arena *arena = trial->bench->arena;
    bool *claimed = arena_array(arena, cvsconf_finding_count(config) + 1, sizeof *claimed);
    Text faults = text_new(arena);
    for (size_t i = 0; i < spec->count; i++) {
        const Step *step = trial->step = &spec->steps[i];
        if (is_finding(step) && !claim_finding(trial, config, claimed))
            text_line(&faults, "%s: missing: %s %s", step->where, step->verb, step->rest);
    }
    for (size_t i = 0; i < cvsconf_finding_count(config) && faults.size < 4096; i++) {
        const cvsconf_finding *finding = cvsconf_finding_at(config, i);
        if (!claimed[i])
            text_line(&faults, "unexpected: %s %s %s:%s %s %s ~ %s", SEVERITIES[cvsconf_finding_severity(finding)],
                      cvsconf_finding_rule(finding), cvsconf_finding_file(finding), cvsconf_finding_pointer(finding),
                      position_of(arena, finding), refusal_of(finding), words_of(arena, finding));
    }
    if (faults.size > 0)
        fail_test("%s", text_string(&faults));
}

static void check_plan(const Trial *trial, cvsconf_config *config) {
    Arena *arena = trial->bench->arena;
    const cvsconf_value *plan = NULL;
    if (cvsconf_config_plan(trial->bench->context, config, &plan) != CVSCONF_OK)
        fail_step(trial, cvsconf_error(trial->bench->context));
    const char *json = expand_repeats(arena, trial->step->rest);
    const cvsconf_value *actual = cvsconf_value_at(plan, cut_at(arena, &json, " "));
    const JsonNode *wanted = str_equal(json, "absent") ? NULL : json_parse_trusted(arena, "the case", bytes_of(json));
    if (actual && wanted ? json_fingerprint(actual) != json_fingerprint(wanted) : actual != wanted)
        fail_step(trial, str_concat(arena, "the plan has ", actual ? json_written(arena, actual) : "nothing", ""));
}

static bool is_rule(const char *name) {
    size_t index = 0;
    while (cvsconf_rule_name(index) && !str_equal(cvsconf_rule_name(index), name))
        index++;
    return cvsconf_rule_name(index);
}

static void check_passes(const Trial *trial, const cvsconf_config *config) {
    for (const char *rules = trial->step->rest; rules[0];) {
        const char *rule = cut_at(trial->bench->arena, &rules, " ");
        if (!is_rule(rule))
            fail_step(trial, "there is no such rule");
        for (size_t i = 0; i < cvsconf_finding_count(config); i++) {
            if (str_equal(cvsconf_finding_rule(cvsconf_finding_at(config, i)), rule))
                fail_step(trial, "the case also expects a finding of this rule");
        }
    }
}

void check_outcome(Trial *trial, const Case *spec, cvsconf_config *config) {
    check_findings(trial, spec, config);
    for (size_t i = 0; i < spec->count; i++) {
        const char *verb = (trial->step = &spec->steps[i])->verb;
        if (str_equal(verb, "plan"))
            check_plan(trial, config);
        else if (str_equal(verb, "passes"))
            check_passes(trial, config);
        else if (str_equal(verb, cvsconf_config_valid(config) ? "invalid" : "valid"))
            fail_step(trial, "the verdict is the other one");
    }
}

/* The first findings of a flood stand for the rest. */
enum { MAX_RECORDS = 30 };

static const char *file_label(const Trial *trial, const char *path) {
    static const char *const LABELS[] = {[CONFIG] = "", [THRESHOLDS] = "thresholds:", [CLUSTER] = "cluster:"};
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        if (trial->files[role].name && str_equal(path, trial->files[role].name))
            return LABELS[role];
    }
    return str_concat(trial->bench->arena, path, ":", "");
}

const char *finding_records(const Trial *trial, const char *title, const cvsconf_config *config) {
    Text out = text_new(trial->bench->arena);
    for (size_t i = 0; i < cvsconf_finding_count(config) && i < MAX_RECORDS; i++) {
        const cvsconf_finding *finding = cvsconf_finding_at(config, i);
        text_printf(&out, "\036%s\037[%s] %s%s\037%s\037%s\037%s\037", title, cvsconf_finding_rule(finding),
                    SEVERITIES[cvsconf_finding_severity(finding)], cvsconf_finding_refused(finding) ? ", refused" : "",
                    cvsconf_finding_note(finding), cvsconf_finding_help(finding), cvsconf_finding_message(finding));
        text_printf(&out, "%s%s %s-%zu:%zu", file_label(trial, cvsconf_finding_file(finding)),
                    cvsconf_finding_pointer(finding), position_of(trial->bench->arena, finding),
                    cvsconf_finding_end_line(finding), cvsconf_finding_end_column(finding));
        if (cvsconf_finding_fixable(finding))
            text_add(&out, " fix");
        for (const cvsconf_fix_edit *edit = cvsconf_finding_first_edit(finding); edit;
             edit = cvsconf_fix_edit_next(edit))
            text_printf(&out, " %s%zu-%zu=«%s»", file_label(trial, cvsconf_fix_edit_file(edit)),
                        cvsconf_fix_edit_start(edit), cvsconf_fix_edit_end(edit), cvsconf_fix_edit_text(edit));
        text_add_char(&out, '\035');
    }
    return text_string(&out);
}
