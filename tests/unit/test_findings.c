/* What a finding that is not listed still does. */
#include "base/limits.h"
#include "commands/gate/gate.h"
#include "support/support.h"

static const Rule RULE_COVER = {.name = "cover"}, RULE_COVERED = {.name = "covered"};

/* An error at launch, which does not stop `gate`, covers a second finding. */
static Finding *report_covered(Diag *diag) {
    Source *source = source_new(diag->arena, "a.json", SOURCE_CONFIG, (FileRead){.content = bytes_of("[1, 2]")});
    diag->at_launch = true;
    finding_about(diag_error(diag, &RULE_COVER, (Place){source, 1, 2, "/0"}, "the cause"), source, false);
    return finding_explained_by(diag_error(diag, &RULE_COVERED, (Place){source, 4, 5, "/1"}, "its effect"), source);
}

TEST(a_covered_finding_stops_the_gate_only_if_it_makes_a_value_unusable) {
    for (size_t unusable = 0; unusable < 2; unusable++) {
        Diag diag = {.arena = arena};
        finding_assumed(report_covered(&diag))->makes_unusable = unusable;
        const Config config = {.findings = findings_list(&diag, (RuleList){0})};
        assert_int_equal(config.findings.count, 1);
        assert_false(config.findings.silenced_an_assumption);
        assert_int_equal(blocking_findings(arena, &config, false).count, unusable);
    }
}

enum { FLOOD = 10 * LIMIT_PRINTED_FINDINGS };

/* Reports FLOOD findings in a small file, and returns that file. */
static Source *flood(Diag *diag, const Rule *rule, cvsconf_severity severity) {
    Source *source = source_new(diag->arena, "a.json", SOURCE_CONFIG, (FileRead){.content = bytes_of("[1, 2]")});
    for (int i = 0; i < FLOOD; i++)
        diag_report(diag, rule, severity, (Place){source, 1, 2, arena_format(diag->arena, "/%d", i)}, "a fault");
    return source;
}

static const Rule *silenced_rule = &RULE_COVER;
static const RuleList SILENCED = {&silenced_rule, 1};

TEST(a_flood_hides_no_error) {
    Diag diag = {.arena = arena};
    const Place place = {flood(&diag, &RULE_COVER, CVSCONF_WARNING), 4, 5, ""};
    diag_error(&diag, &RULE_COVER, place, "of the flood's rule");
    diag_error(&diag, &RULE_COVERED, place, "of another rule");
    Findings findings = findings_list(&diag, (RuleList){0});
    assert_true(findings.incomplete && findings.count < FLOOD);
    assert_int_equal(findings.errors, 2);
    findings = findings_list(&diag, SILENCED);
    assert_false(findings.incomplete);
    assert_int_equal(findings.errors, 1);
}

TEST(a_dropped_finding_still_decides_the_verdict) {
    for (int flag = 0; flag < 6; flag++) {
        Diag diag = {.arena = arena};
        Source *source = flood(&diag, &RULE_COVER, CVSCONF_ERROR);
        Finding *dropped = diag_error(&diag, &RULE_COVER, (Place){source, 4, 5, ""}, "one more");
        assert_true(dropped->unstored);
        dropped->refused = flag % 3 == 0;
        dropped->makes_unusable = flag % 3 == 1;
        dropped->assumed = flag % 3 == 2;
        if (flag >= 3)
            diag_error(&diag, &RULE_COVER, (Place){source, 5, 6, ""}, "the last");
        const Config config = {.findings = findings_list(&diag, SILENCED)};
        assert_int_equal(config.findings.errors, flag % 3 == 0);
        assert_int_equal(blocking_findings(arena, &config, false).count, flag % 3 != 2);
        assert_int_equal(config.findings.silenced_an_assumption, flag % 3 == 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(a_covered_finding_stops_the_gate_only_if_it_makes_a_value_unusable),
        BENCH_TEST(a_flood_hides_no_error),
        BENCH_TEST(a_dropped_finding_still_decides_the_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
