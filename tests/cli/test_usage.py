"""Help, explain, usage errors, and the pages that the program's own tables write."""

import os
import re

from harness import ROOT, CliTest


class UsageTest(CliTest):
    def test_every_command_has_help_with_an_example(self):
        commands = re.findall(r"^## ([a-z-]+)$", (ROOT / "docs/commands.md").read_text(), re.MULTILINE)
        self.assertLessEqual({"list", "list-dirs", "copy", "validate", "show", "explain"}, set(commands))
        overview = self.cvsconf("--help").stdout
        for command in commands:
            self.assertIn(command, overview)
            self.assertRegex(self.cvsconf(command, "--help").stdout, rf"(?s)Example.*cvsconf {command}")

    def test_version(self):
        self.assertRegex(self.cvsconf("--version").stdout, r"\Acvsconf \d+\.\d+\.\d+\n\Z")

    def test_typos_get_a_suggestion(self):
        self.refused("valdiate", saying='"validate"')
        self.refused("validate", "a.json", "--strcit", saying="--strict")
        self.refused("validate", "a.json", "--format", "jsno", saying="json")
        self.refused("validate", "a.json", "--ignore", "unknown-keys", saying='"unknown-key"')
        self.refused("validate", "a.json", "--suite", "megatron-single", saying='"megatron_single"')
        self.refused("explain", "unkown-key", saying='"unknown-key"')

    def test_bad_usage(self):
        self.refused(saying="validate")
        self.refused("validate", saying="PATH")
        self.refused("show", "a.json", "b.json", saying="b.json")
        self.refused("validate", "a.json", "--nodes", saying="--nodes")
        self.refused("validate", "a.json", "--strict=yes", saying="--strict")
        self.refused("validate", "a.json", "--nodes=100001", saying="limit")
        self.refused("diagnose", "logs", "--nodes=2", saying="only beside --cluster_file")

    def test_several_folders_after_one_logs_flag(self):
        self.refused("calibrate", self.fixture(), "--logs", "a", "b", saying="put --logs before each folder")

    def test_flags_go_anywhere_until_two_dashes(self):
        self.write("--strict", self.read(self.fixture(owner="lab")))
        self.assertIn('"path": "--strict"', self.cvsconf("validate", "--format=json", "--", "--strict").stdout)

    def test_explain(self):
        self.assertIn("unknown-key", self.cvsconf("explain").stdout)
        self.assertRegex(
            self.cvsconf("explain", "unknown-key").stdout, r'(?s)"enforce_threshold":.*"enforce_thresholds":'
        )


class DocsTest(CliTest):
    def test_the_rule_reference_is_current(self):
        page = self.cvsconf("explain", "--format", "markdown").stdout
        self.assertTrue(page == (ROOT / "docs/rules.md").read_text(), "docs/rules.md is stale: run ./dev docs")

    def test_the_command_reference_is_current(self):
        self.cvsconf("reference", "page.md", program=os.environ["CVSCONF_GENERATE"])
        page = self.read("page.md")
        self.assertTrue(page == (ROOT / "docs/commands.md").read_text(), "docs/commands.md is stale: run ./dev docs")

    def test_the_example_program(self):
        example = os.environ["CVSCONF_EXAMPLE"]
        self.assertIn("MBS=2,GBS=128,PRECISION=BF16", self.cvsconf(self.fixture(), program=example).stdout)
        self.assertIn("MI200", self.cvsconf(self.fixture(gpu_name="MI200"), program=example, status=1).stdout)
