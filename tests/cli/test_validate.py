"""validate: its operands, exit statuses and output."""

import os
import pty
import subprocess

from harness import CVSCONF, CliTest, environment

ESCAPE = "\x1b["


class OperandTest(CliTest):
    def paths(self, *arguments, **options):
        return [file["path"] for file in self.json("validate", *arguments, **options)["files"]]

    def test_a_folder_is_searched_for_configs_alone(self):
        configs = [self.fixture(into="site/a"), self.fixture("megatron-distributed", into="site/b/c")]
        self.write("site/package.json", '{"name": "other"}')
        self.write("site/hosts.json", self.read(self.cluster()))
        self.assertEqual(self.paths("site"), configs)

    def test_a_broken_config_in_a_folder_is_not_passed_over(self):
        self.replace(self.fixture(), "true,", "true")
        self.assertEqual(self.paths(".", status=1), ["llama_single.json"])

    def test_companions_are_passed_over_only_beside_a_config(self):
        config, cluster = self.fixture(), self.cluster()
        self.assertEqual(self.paths(*self.files()), [config])
        findings = self.findings(cluster, "mi325x_threshold.json", status=1)
        self.assertEqual([finding["rule"] for finding in findings], ["not-a-config"])

    def test_a_line_to_type_names_no_file_for_stdin(self):
        config = self.read(self.fixture())
        line = "cvs run megatron_single --cluster_file cluster.json --config_file CONFIG"
        self.assertEqual(self.json("show", "-", stdin=config)["run_command"], line)
        self.assertIn(line, self.cvsconf("show", "-", stdin=config).stdout)
        older = '{"framework": "megatron_single"}'
        self.assertIn("cvsconf migrate CONFIG ", self.cvsconf("validate", "-", stdin=older, status=1).stdout)

    def test_a_missing_threshold_file_is_an_error_of_the_input(self):
        findings = self.findings(self.fixture(threshold_json="absent.json"), status=1)
        self.assertEqual([finding["rule"] for finding in findings], ["threshold-file"])

    def test_what_cvs_refuses_cannot_be_ignored(self):
        findings = self.findings(self.fixture(owner="lab", smoke={"owner": 1}), "--ignore=unknown-key", status=1)
        self.assertEqual([finding["pointer"] for finding in findings], ["/smoke/owner"])


class OutputTest(CliTest):
    def test_findings_are_in_file_order(self):
        config = self.fixture(gpu_name="MI200", threshold_json="absent.json", owner="<changeme>", smoke={"iters": 0})
        lines = [finding["line"] for finding in self.findings(config, status=1)]
        self.assertGreaterEqual(len(lines), 4)
        self.assertEqual(lines, sorted(lines))

    def test_only_1000_findings_are_printed(self):
        config = self.fixture(**{f"extra_{number}": 0 for number in range(1234)})
        text = self.cvsconf("validate", config).stdout
        self.assertEqual(text.count("[unknown-key]"), 1000)
        self.assertIn(": more findings are not shown, past the limit of 1000", text)
        report = self.json("validate", config)
        self.assertEqual((report["warnings"], len(report["files"][0]["diagnostics"])), (1234, 1000))

    def test_control_characters_never_come_out_raw(self):
        hidden = "\x1b[2J\x07\x7f\x9b\u202e"
        config = self.fixture(into=f"a{hidden}", gpu_name=hidden, threshold_json=hidden, **{hidden: 1})
        self.replace(config, '"llama"', f'"{hidden}"')
        for flags in (["validate", config, hidden], ["validate", config, hidden, "--format=json"], [hidden]):
            result = self.cvsconf(*flags, status=2)
            self.assertRegex(result.stdout + result.stderr, r"\A[\n -~]+\Z")

    def on_terminal(self, *flags, **env):
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        command = [CVSCONF, "validate", self.fixture(), *flags]
        subprocess.run(command, cwd=self.folder, env=environment(**env), stdout=terminal, check=True, timeout=120)
        return os.read(reader, 4096).decode()

    def test_colour_on_a_terminal(self):
        self.assertIn(ESCAPE, self.on_terminal())
        self.assertIn(ESCAPE, self.on_terminal("--color=always", NO_COLOR="1"))
        self.assertNotIn(ESCAPE, self.on_terminal(NO_COLOR="1"))
        self.assertNotIn(ESCAPE, self.on_terminal("--color=never"))
