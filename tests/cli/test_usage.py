"""Help, the order of flags, and the pages that the program's own tables write."""

import os
import re

from harness import ROOT, CliTest


class UsageTest(CliTest):
    def test_every_command_has_help_with_an_example(self):
        commands = re.findall(r"^## ([a-z-]+)$", (ROOT / "docs/reference/commands.md").read_text(), re.MULTILINE)
        self.assertLessEqual({"list", "list-dirs", "copy", "validate", "show", "explain"}, set(commands))
        overview = self.cvsconf("--help").stdout
        for command in commands:
            self.assertIn(command, overview)
            self.assertRegex(self.cvsconf(command, "--help").stdout, rf"(?s)Example.*cvsconf {command}")

    def test_flags_go_anywhere_until_two_dashes(self):
        self.write("--strict", self.read(self.fixture(owner="lab")))
        self.assertIn('"path": "--strict"', self.cvsconf("validate", "--format=json", "--", "--strict").stdout)


class DocsTest(CliTest):
    def test_the_rule_reference_is_current(self):
        page = self.cvsconf("explain", "--format", "markdown").stdout
        self.assertTrue(
            page == (ROOT / "docs/reference/rules.md").read_text(), "docs/reference/rules.md is stale: run ./dev docs"
        )

    def test_every_rule_has_examples_that_fit_80_columns(self):
        for rule in re.findall(r"(?m)^## (\S+)$", self.cvsconf("explain", "--format", "markdown").stdout):
            examples = re.search(r"(?s)\nWrong:\n(.+\nRight:\n.+)\nSeverity: ", self.cvsconf("explain", rule).stdout)[1]
            self.assertEqual([line for line in examples.splitlines() if len(line) > 80], [], rule)

    def test_the_command_reference_is_current(self):
        self.cvsconf("reference", "page.md", program=os.environ["CVSCONF_GENERATE"])
        page = self.read("page.md")
        self.assertTrue(
            page == (ROOT / "docs/reference/commands.md").read_text(),
            "docs/reference/commands.md is stale: run ./dev docs",
        )

    def test_the_example_program(self):
        example = os.environ["CVSCONF_EXAMPLE"]
        self.assertIn("MBS=2,GBS=128,PRECISION=BF16", self.cvsconf(self.fixture(), program=example).stdout)
        self.assertIn("MI200", self.cvsconf(self.fixture(gpu_name="MI200"), program=example, status=1).stdout)
