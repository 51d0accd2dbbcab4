#include "support/invariants.h"

#include "load/rule_list.h"
#include "training/jobs/checks.h"

enum { SHUFFLES = 3 };

static const char *described(Arena *arena, const Finding *finding) {
    return arena_format(arena, "%s %s %.200s (%.200s)", severity_name(finding->severity), finding->rule->name,
                        finding->place.pointer, finding->message);
}

void check_rule_statements(const Config *config, Text *faults) {
    for (size_t i = 0; i < config->findings.all_count; i++) {
        const Finding *finding = config->findings.all[i];
        const Rule *rule = finding->rule;
        if (finding->severity != rule->severity && !(rule->sometimes & (1U << finding->severity)))
            text_line(faults, "the rule does not state this severity: %s", described(faults->arena, finding));
        if (!rule_serves(rule, config->suite))
            text_line(faults, "no check of the suite lists this rule: %s", described(faults->arena, finding));
    }
}

/* Offsets are not compared, since writing IGNORE_KEY into the config moves them. */
static bool is_listed(const Findings *findings, const Finding *wanted) {
    for (size_t i = 0; i < findings->count; i++) {
        const Finding *finding = findings->items[i];
        if (finding->rule == wanted->rule && finding->severity >= wanted->severity &&
            finding->refused >= wanted->refused && finding->place.source->role == wanted->place.source->role &&
            str_equal(finding->place.pointer, wanted->place.pointer))
            return true;
    }
    return false;
}

static void compare_silenced(const Config *before, const Config *after, const Rule *rule, const char *how,
                             Text *faults) {
    for (size_t i = 0; i < before->findings.count; i++) {
        const Finding *finding = before->findings.items[i];
        if ((finding->rule != rule || finding->refused) && !is_listed(&after->findings, finding))
            text_line(faults, "%s %s hides %s", how, rule->name, described(faults->arena, finding));
    }
    for (size_t i = 0; i < after->findings.count; i++) {
        const Finding *finding = after->findings.items[i];
        if (finding->rule == rule && !finding->refused)
            text_line(faults, "%s %s leaves %s", how, rule->name, described(faults->arena, finding));
    }
    check_rule_statements(after, faults);
}

static void silence_by_option(const Config *before, Options options, Load load, const Rule *rule, Text *faults) {
    const RuleList given = options.ignored;
    options.ignored = (RuleList){0};
    for (size_t i = 0; i < given.count; i++)
        rule_list_add(before->arena, &options.ignored, given.items[i]);
    rule_list_add(before->arena, &options.ignored, rule);
    compare_silenced(before, load_config(before->arena, &options, &load), rule, "--ignore", faults);
}

static void silence_by_key(const Config *before, Options options, Load load, const Rule *rule, Text *faults) {
    Bytes *text = &load.files[SOURCE_CONFIG].file.content;
    if (!before->suite || text->bytes[0] != '{' || !json_first(before->root) || strstr(text->bytes, IGNORE_KEY))
        return;
    Text out = text_new(before->arena);
    text_printf(&out, "{\"" IGNORE_KEY "\": [\"%s\"],", rule->name);
    text_add_bytes(&out, text->bytes + 1, text->size - 1);
    *text = text_bytes(&out);
    compare_silenced(before, load_config(before->arena, &options, &load), rule, IGNORE_KEY, faults);
}

/* Runs `checks` on a loaded config once more, in just that order. */
static const char *verdict_with(const Config *loaded, Options *options, const Check *const *checks, size_t count) {
    Diag diag = {.arena = loaded->arena};
    Config config = *loaded;
    config.options = options;
    config.diag = &diag;
    for (size_t i = 0; i < count; i++)
        run_check(&config, checks[i]);
    const Findings findings = findings_list(&diag, options->ignored);
    if (findings.errors > 0)
        return "errors";
    return findings.warnings > 0 ? "warnings" : "no fault";
}

/* The reverse order swaps every pair of checks, and random orders follow. */
static void reorder_checks(const Config *config, Options *options, Text *faults) {
    const Check *const *const tables[] = {common_checks(config->suite), config->suite->checks};
    const Check **own = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const Check *const *check = tables[i]; check && *check; check++)
            ARENA_PUSH(config->arena, own, count, *check);
    }
    const Check **checks = arena_array(config->arena, count + 1, sizeof(const Check *));
    for (size_t i = 0; i < count; i++)
        checks[i] = own[count - 1 - i];
    const char *wanted = verdict_with(config, options, own, count);
    Random random = {config->root->end};
    for (int round = 0; round < SHUFFLES; round++) {
        const char *verdict = verdict_with(config, options, checks, count);
        if (!str_equal(verdict, wanted))
            text_line(faults, "the checks find %s, but in another order %s", wanted, verdict);
        for (size_t i = count; i > 1; i--) {
            const size_t other = random_below(&random, i);
            const Check *moved = checks[other];
            checks[other] = checks[i - 1];
            checks[i - 1] = moved;
        }
    }
}

void check_invariants(Options options, Load load, Text *faults) {
    Arena *arena = arena_new();
    const Config *config = load_config(arena, &options, &load);
    check_rule_statements(config, faults);
    RuleList reported = {0};
    for (size_t i = 0; i < config->findings.count; i++)
        rule_list_add(arena, &reported, config->findings.items[i]->rule);
    for (size_t i = 0; i < reported.count; i++) {
        silence_by_option(config, options, load, reported.items[i], faults);
        silence_by_key(config, options, load, reported.items[i], faults);
    }
    if (config->suite)
        reorder_checks(config, &options, faults);
    arena_free(arena);
}
