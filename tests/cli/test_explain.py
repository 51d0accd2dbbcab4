"""What `explain RULE` says of a rule's severities, suites and evidence."""

from harness import CliTest


class ExplainTest(CliTest):
    def explained(self, rule, label):
        lines = self.cvsconf("explain", rule).stdout.splitlines()
        return [line.split(": ", 1)[1] for line in lines if line.startswith(label + ": ")]

    def test_the_suites_are_those_that_check_the_rule(self):
        self.assertEqual(self.explained("needs-primus", "Suites"), ["megatron"])
        self.assertEqual(self.explained("mesh-size", "Suites"), ["jaxmaxtext"])
        self.assertRegex(self.explained("container-access", "Suites")[0], "megatron.*jaxmaxtext")

    def test_evidence_names_its_source_and_whether_it_was_run(self):
        run, read = self.explained("needs-primus", "Evidence")
        self.assertRegex(run, r"^ROCm/Megatron-LM [0-9a-f]{8}, examples/llama/train_llama3.sh \(run without a GPU\)$")
        self.assertRegex(read, r"^ROCm/cvs [0-9a-f]{8}, \S+/megatron.rst \(only read\)$")

    def test_a_rule_about_cvsconf_needs_no_evidence(self):
        self.assertRegex(self.explained("unknown-rule", "Evidence")[0], "^none is needed")

    def test_every_severity_is_named(self):
        self.assertEqual(self.explained("older-format", "Severity"), ["error"])
        self.assertRegex(self.explained("host-token", "Severity")[0], "^error.*warning")
