"""Help, the man page, the completions and the command reference agree, and each shell really completes."""

import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import CVSCONF, ROOT, SUITES, CliTest, environment

GENERATED = Path(CVSCONF).parent / "src/install"

# What is typed before the tab, and the one word that it becomes. The folder holds my.json, nights/ and nights.txt.
COMPLETED = {
    "vali": "validate",
    "config expl": "explain",
    "--vers": "--version",
    "validate --stri": "--strict",
    "validate my": "my.json",
    "validate --strict my": "my.json",
    "validate --cluster-file my": "my.json",
    "validate --ignore batch-spl": "batch-split",
    "explain batch-spl": "batch-split",
    "gate --format ju": "junit",
    "schema jax": "jaxmaxtext",
    "gate --logs nig": "nights",
    "copy --gpu MI35": "MI355X",
    "copy --gpu=MI35": "--gpu=MI355X",
    "copy mi355x_megatron_llama-3.1-8": "mi355x_megatron_llama-3.1-8b_single",
    "copy training/megatron/mi355x_megatron_llama-3.1-8": "training/megatron/mi355x_megatron_llama-3.1-8b_single.json",
    "list training/me": "training/megatron",
}
LEFT_ALONE = ["validate --nodes my", "explain my", "list --stri", "show --format ju"]

# Zsh completes only on a terminal.
ZSH_TYPIST = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -u -D; cvsconf() { print -r -- \$@[-1] >>words; }"
shift
for line; zpty -w shell "cvsconf $line"$'\t'
zpty -w shell exit
zpty -r shell >/dev/null
"""


def needs(tool):
    return unittest.skipUnless(shutil.which(tool), f"{tool} is not installed")


def generated(name):
    return (GENERATED / name).read_text()


def find_by_heading(text, heading, pattern):
    """Cuts `text` at each `heading`, whose group is its name, and finds `pattern` in each part."""
    parts = re.split(heading, text, flags=re.MULTILINE)
    return {name: set(re.findall(pattern, part, re.MULTILINE)) for name, part in zip(parts[1::2], parts[2::2])}


class Agreement(CliTest):
    def helped(self):
        names = re.findall(r"(?m)^  ([a-z-]+)  ", self.cvsconf("--help").stdout)
        return {name: set(re.findall(r"(?m)^  --([\w-]+)", self.cvsconf(name, "--help").stdout)) for name in names}

    def test_every_description_has_the_commands_and_flags_of_the_help(self):
        helped = self.helped()
        self.assertLessEqual({"strict", "cluster_file"}, helped["validate"])
        described = {
            "reference": ((ROOT / "docs/reference/commands.md").read_text(), r"^## (\S+)$", r"^\| `--([\w-]+)"),
            "man": (generated("cvsconf.1").replace("\\-", "-"), r"^\.SS (\S+)$", r"^\.B --([\w-]+)"),
            "bash": (generated("cvsconf.bash"), r"^    ([a-z-]+),\*,-\*\)", r"--([\w-]+) (?=[^\n]*' ;;\n.*,\*\))"),
            "zsh": (generated("_cvsconf"), r"^([a-z-]+)\)$", r'^ +"\*?--([\w-]+)'),
            "fish": (generated("cvsconf.fish"), r"_command_is -f -a (\S+)", r"' -l ([\w-]+)"),
        }
        for name, description in described.items():
            with self.subTest(name):
                found = find_by_heading(*description)
                self.assertEqual({command: flags - {"cluster-file"} for command, flags in found.items()}, helped)

    def test_every_completion_knows_every_template_and_rule(self):
        rules = re.findall(r"(?m)^#+ ([a-z0-9-]+)$", self.cvsconf("explain", "--format", "markdown").stdout)
        configs = [path for path in (ROOT / "configs").rglob("*.json") if not path.name.endswith("threshold.json")]
        self.assertTrue(rules and configs)
        names = {*rules, *(path.stem for path in configs)}
        for script in ("cvsconf.bash", "_cvsconf", "cvsconf.fish"):
            self.assertEqual(names - set(re.split(r"[\s'()]", generated(script))), set(), script)

    def test_every_suite_is_offered_and_described(self):
        schemas = re.search(r"schema,\*\) _cvsconf_offer '(.+)'", generated("cvsconf.bash"))[1]
        bring_up = [entry["suite"] for entry in self.json("list", "bring-up")["templates"]]
        self.assertCountEqual(schemas.split(), [*SUITES, *bring_up, "thresholds", "cluster"])
        for suite in SUITES:
            self.assertIn(f"{suite}_distributed", self.cvsconf("validate", "--help").stdout)
            self.assertIn(suite, self.cvsconf("schema", "--help").stdout.split("Flags:")[0])
            self.assertRegex(generated("cvsconf.5"), rf"(fields {suite}|SH {suite.upper()} CONFIG)\n\.TP")

    def test_the_library_takes_every_choice_that_is_offered(self):
        for command, flag in (("copy", "--gpu"), ("validate", "--suite")):
            choices = re.search(rf"{command},{flag},\*\) _cvsconf_offer '(.+)'", generated("cvsconf.bash"))[1]
            self.cvsconf(command, flag, "nonesuch", "--help", status=2)
            for choice in choices.split():
                self.cvsconf(command, flag, choice, "--help")


class Shells(CliTest):
    lines = [*COMPLETED, *LEFT_ALONE]

    def setUp(self):
        super().setUp()
        for path in ("my.json", "nights.txt", "nights/log"):
            self.write(path, "")

    def shell(self, *command, stdin=""):
        env = environment(HOME=str(self.folder), INPUTRC="/dev/null", TERM="dumb")
        options = dict(cwd=self.folder, env=env, capture_output=True, text=True, timeout=120, check=True)
        return subprocess.run(command, input=stdin, start_new_session=True, **options)

    def assert_completed(self, words):
        expected = {**COMPLETED, **{line: line.split()[-1] for line in LEFT_ALONE}}
        self.assertEqual(dict(zip(self.lines, (word.rstrip("/") for word in words))), expected)

    def test_bash(self):
        start = f"source '{GENERATED}/cvsconf.bash'; cvsconf() {{ echo \"${{*: -1}}\"; }}\n"
        typed = "".join(f"cvsconf {line}\t\n" for line in self.lines)
        self.assert_completed(self.shell("bash", "--norc", "-i", stdin=start + typed).stdout.splitlines())

    @needs("zsh")
    def test_zsh(self):
        self.shell("zsh", "-f", "-c", ZSH_TYPIST, "zsh", GENERATED, *self.lines)
        self.assert_completed(self.read("words").splitlines())

    @needs("fish")
    def test_fish(self):
        # Fish also offers loose matches; those that start with the word come first for a tab.
        script = """source $argv[1]
            for line in $argv[2..-1]
                set word (string split ' ' -- $line)[-1]
                set offers (complete -C "cvsconf $line" | cut -f 1 | string match -- "$word*"); or set offers $word
                echo $offers
            end"""
        result = self.shell("fish", "--no-config", "-c", script, "--", GENERATED / "cvsconf.fish", *self.lines)
        self.assertEqual(result.stderr, "")
        self.assert_completed(result.stdout.splitlines())


class ManPages(CliTest):
    @needs("mandoc")
    def test_they_have_no_warnings(self):
        lint = ["mandoc", "-Tlint", "-Wwarning", GENERATED / "cvsconf.1", GENERATED / "cvsconf.5"]
        result = subprocess.run(lint, capture_output=True, text=True)
        self.assertEqual((result.returncode, result.stdout + result.stderr), (0, ""))

    def test_the_format_page_has_the_fields_of_each_file(self):
        fields = find_by_heading(generated("cvsconf.5"), r"^\.SH (.+)$", r"^\\fB(\S+)\\fR \(")
        self.assertLessEqual({"paths.scripts_dir", "container.runtime.args.volumes"}, fields["MEGATRON CONFIG"])
        self.assertIn("train_params.maxtext_config.ici_fsdp_parallelism", fields["JAX MAXTEXT CONFIG"])
        self.assertEqual(fields["THRESHOLD FILE"], {"kind", "value", "tolerance_pct", "reference", "optional"})
