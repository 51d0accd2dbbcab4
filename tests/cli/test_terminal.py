"""Text on a terminal of a given width, and in a pipe."""

import json
import os
import re
import shlex
import subprocess
import unicodedata
import unittest

from harness import CVSCONF, SUITES, environment
from runs import CELL, RunTest, log_path, steps

TOKEN = "hf_" + "a1B2" * 8


def columns(line):
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


class TerminalTest(RunTest):
    def assert_fits(self, text, width):
        """Only what may not be broken is longer: a path, a quoted command, a word of a shell line."""
        self.assertNotRegex(text, "[\x00-\x09]")
        for line in text.splitlines():
            if columns(line) > width:
                longest = max(re.findall(r"`[^`]*`|\S+", line), key=columns)
                self.assertGreater(columns(longest), width - 12, line)

    def test_commands_fit_and_lose_no_word(self):
        self.log(steps())
        self.limits(throughput_per_gpu={"kind": "min", "value": 123456.5})
        commands = [
            ("explain",),
            ("gate", self.config, "--logs", "logs"),
            ("diagnose", "logs"),
            ("layouts", self.config),
            ("edit", self.config, "--set", "no_such_key_at_all=1", "--diff"),
            ("validate", "there-is-no-such-file.json", "--nodes", "a very long way from a number of nodes"),
        ]
        for command in commands:
            piped = subprocess.run([CVSCONF, *command], cwd=self.folder, env=environment(), capture_output=True)
            for width in (50, 80, 120):
                with self.subTest(command=command, width=width):
                    text = self.screen(width, *command)
                    self.assert_fits(text, width)
                    if command[0] not in ("gate", "layouts"):
                        self.assertEqual(text.split(), (piped.stdout + piped.stderr).decode().split())

    def test_list_names_every_template(self):
        text = self.screen(80, "list")
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        names = [os.path.basename(entry["path"]) for entry in self.json("list")["templates"]]
        self.assertEqual(sorted(re.findall(r"[^\s/]+\.json", text)), sorted(names))
        self.assertEqual(len({name.split("_")[1] for name in names if name.startswith("mi3")}), len(SUITES))

    def test_columns_stands_in_for_an_unknown_size_but_not_in_a_pipe(self):
        self.assertEqual(self.screen(0, "explain", COLUMNS="60"), self.screen(60, "explain", COLUMNS="200"))
        self.assertEqual(self.screen(0, "explain", COLUMNS="-3"), self.screen(80, "explain"))
        self.assertEqual(self.cvsconf("explain", env={"COLUMNS": "40"}).stdout, self.screen(999, "explain"))

    def test_json_is_not_wrapped(self):
        self.assertEqual(
            json.loads(self.screen(30, "show", self.config, "--format", "json")), self.json("show", self.config)
        )
        self.assertEqual(self.screen(30, "schema", "megatron"), self.cvsconf("schema", "megatron").stdout)

    def test_a_wrapped_command_is_the_same_command(self):
        config = self.fixture(into="it's a  folder")
        piped = self.cvsconf("show", config).stdout.split("To run on the cluster\n")[1]
        wrapped = self.screen(60, "show", config).split("To run on the cluster\n")[1]
        self.assertIn("\\\n", wrapped)
        self.assertEqual(shlex.split(wrapped.replace("\\\n", "")), shlex.split(piped))

    def test_the_caret_stays_under_the_fault(self):
        wide = "\u6f22e\u0301" * 30
        self.replace(self.config, "{", f'{{"_a": "{wide}", "gpu_nam": 1, "_b": "{wide}",')
        for width in (30, 50, 80):
            lines = self.screen(width, "validate", self.config).splitlines()
            source, caret = next(pair for pair in zip(lines, lines[1:]) if re.match(r" +\| +\^", pair[1]))
            self.assertLessEqual(columns(source), width)
            self.assertEqual(columns(source[: source.index('"gpu_nam')]), caret.index("^"))

    def test_no_line_is_a_command_to_a_ci_runner(self):
        for folder in ("::error::x", "  ::error::x", "##[error]x", "a" * 45 + " ::error::x"):
            config = self.fixture(into=folder, gpu_nam=1)
            piped = self.cvsconf("validate", config, status=1).stdout
            for text in (piped, self.screen(50, "validate", config), self.screen(50, "diagnose", folder)):
                self.assertIn("error", text)
                self.assertNotRegex(text, r"(?m)^\s*::|##\[")

    def test_secrets_in_a_log_are_masked_in_every_format(self):
        self.log(
            steps()[:2000] + f"\nexport HF_TOKEN={TOKEN}\nRuntimeError: NCCL error with --password hunter22 {TOKEN}\n"
        )
        calls = [("gate", self.config, "--logs", "logs", "--format", kind) for kind in ("text", "json", "junit")]
        for call in calls + [("diagnose", log_path(CELL), "--format", kind) for kind in ("text", "json")]:
            text = self.cvsconf(*call, status=1).stdout
            self.assertIn("--password ********", text)
            self.assertNotIn(TOKEN, text)
            self.assertNotIn("hunter22", text)

    def test_the_limit_on_findings_keeps_the_only_error(self):
        self.replace(self.config, "{", "{" + "".join(f'"zzqx{number}": 1,\n' for number in range(1200)))
        text = self.read(self.config).rstrip()[:-1]
        self.write(self.config, text + ', "gpu_nam": 1}')
        report = self.json("validate", self.config, status=1)["files"][0]
        self.assertGreater(report["omitted"], 0)
        self.assertEqual([finding["severity"] for finding in report["diagnostics"]].count("error"), 1)
        for kind in ("text", "github", "sarif"):
            self.assertIn("gpu_nam", self.cvsconf("validate", self.config, "--format", kind, status=1).stdout)

    def test_a_site_says_once_what_its_configs_share(self):
        text = self.cvsconf("copy", "--all", "--output", "site", "--cluster_file", self.cluster()).stdout
        self.assertEqual(text.count("set MASTER_ADDR"), 1)
        self.assertRegex(text, r"\d+ configs  set MASTER_ADDR")


if __name__ == "__main__":
    unittest.main()
