/* What a finding that is not listed still does. */
#include "runs/judge/blocking.h"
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

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(a_covered_finding_stops_the_gate_only_if_it_makes_a_value_unusable)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
